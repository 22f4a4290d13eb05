//! Crates that cargo builds. They share one target folder, and leave wgpu out, so that little is compiled twice.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;

use crate::support::{Outcome, Run, Scratch, repository};

const BUILD_SCRIPT: &str = "fn main() { slang_build::build(); }";

fn path_to(folder: &str) -> String {
    format!("path = {}", toml::Value::from(repository().join(folder).to_str().unwrap()))
}

fn plain_manifest(name: &str, dependencies: &str) -> String {
    format!(
        "[package]\nname = '{name}'\nversion = '1.0.0'\nedition = '2024'\n[dependencies]\n{dependencies}\n"
    )
}

/// The manifest of a crate that builds Slang.
fn manifest(name: &str, dependencies: &str) -> String {
    let runtime =
        format!("slang-runtime = {{ {}, default-features = false, features = ['cpu'] }}", path_to("runtime"));
    let build = format!("slang-build = {{ {} }}", path_to("build-support"));
    plain_manifest(name, &format!("{dependencies}\n{runtime}\n[build-dependencies]\n{build}"))
}

/// With the repository's lock, cargo needs nothing that it has not downloaded.
fn project(files: &[(&str, &str)]) -> Scratch {
    let scratch = Scratch::new(files);
    scratch.write("Cargo.lock", std::fs::read(repository().join("Cargo.lock")).unwrap());
    scratch
}

fn cargo(scratch: &Scratch, line: &str) -> Command {
    let mut command = Command::new(env!("CARGO"));
    command.current_dir(scratch.path("")).arg("--offline").args(line.split(' '));
    command.env("CARGO_TARGET_DIR", Path::new(env!("CARGO_TARGET_TMPDIR")).join("crates"));
    command
        .env("CARGO_PROFILE_DEV_DEBUG", "false")
        .env("CARGO_INCREMENTAL", "0")
        .env("CARGO_TERM_COLOR", "never")
        .env_remove("SLANG_DEVICE");
    command
}

fn messages(outcome: &Outcome) -> impl Iterator<Item = Value> {
    outcome.stdout.lines().filter_map(|line| serde_json::from_str(line).ok())
}

/// Builds a crate, and gives the folder of its programs.
fn output_folder(scratch: &Scratch, name: &str) -> PathBuf {
    let outcome = cargo(scratch, "build --message-format json").outcome().exits(0);
    let folder = |message: Value| {
        let id = message["package_id"].as_str()?;
        let is_own = id.contains(&format!("#{name}@")) || id.contains(&format!("/{name}#"));
        Some(Path::new(message["out_dir"].as_str().filter(|_| is_own)?).join("slang"))
    };
    messages(&outcome).find_map(folder).unwrap()
}

/// Every file under a folder, by its path from there.
fn contents(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let entries = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap());
    let files = entries.filter(|entry| !entry.path().is_symlink()).flat_map(|entry| match entry.path() {
        path if path.is_dir() => contents(&path)
            .into_iter()
            .map(|(file, bytes)| (Path::new(&entry.file_name()).join(file), bytes))
            .collect(),
        path => vec![(entry.file_name().into(), std::fs::read(path).unwrap())],
    });
    files.collect()
}

/// A program whose `main` prints what its kernel makes of `expression`.
fn printing(start: &str, expression: &str) -> String {
    format!(
        "{start}\nexport int main()\n{{\n    let device = Device.open();\n    let values = device.buffer<int>(1);\n    \
         __GPU_FOREACH(device, uint3(1, 1, 1), LAMBDA(uint3 id) {{ values[0] = {expression}; }});\n    \
         printf(\"%d \", values[0]);\n    return 0;\n}}\n"
    )
}

fn running(programs: &[&str], before: &str) -> String {
    let each = |form: fn(&&str) -> String| programs.iter().map(form).collect::<String>();
    format!(
        "{}pub fn main() {{ {before} {} }}",
        each(|name| format!("slang_runtime::include_program!({name});\n")),
        each(|name| format!("{name}::main().unwrap();"))
    )
}

#[test]
fn misuse_of_the_bindings_does_not_compile() {
    let source = include_str!("misuse.rs.txt");
    let scratch = project(&[
        ("Cargo.toml", &manifest("misuse", "")),
        ("build.rs", BUILD_SCRIPT),
        ("src/typed.slang", include_str!("../../../tests/rust/src/typed.slang")),
        ("src/raw.slang", "export int follow(int* pointer) { return *pointer; }"),
        ("src/lib.rs", source),
    ]);
    let outcome = cargo(&scratch, "build --message-format json").outcome().exits(101);
    let error = |message: Value| {
        let message = Some(&message["message"]).filter(|message| message["level"] == "error")?;
        let span = message["spans"].as_array()?.iter().find(|span| span["is_primary"] == true)?;
        Some((span["line_start"].as_u64()?, message["code"]["code"].as_str().unwrap_or_default().to_owned()))
    };
    let marks = source
        .lines()
        .zip(1..)
        .filter_map(|(line, number)| Some((number, line.split_once("//~ ")?.1.to_owned())));
    let found: BTreeMap<_, _> = messages(&outcome).filter_map(error).collect();
    assert_eq!(found, marks.collect(), "{}", outcome.stderr);
}

#[test]
fn three_programs_link_under_fat_lto_in_both_panic_modes() {
    let scratch = project(&[
        ("Cargo.toml", &manifest("linked", "linked-part = { path = \"part\" }")),
        ("build.rs", BUILD_SCRIPT),
        ("src/first.slang", &printing("", "1")),
        ("src/loop.slang", &printing("", "2")),
        ("src/main.rs", &running(&["first", "loop_"], "linked_part::main();")),
        ("part/Cargo.toml", &manifest("linked-part", "")),
        ("part/build.rs", BUILD_SCRIPT),
        ("part/src/first.slang", &printing("", "3")),
        ("part/src/lib.rs", &running(&["first"], "")),
    ]);
    for panic in ["unwind", "abort"] {
        let mut command = cargo(&scratch, "run");
        command
            .env("CARGO_PROFILE_DEV_LTO", "fat")
            .env("CARGO_PROFILE_DEV_PANIC", panic)
            .outcome()
            .prints("3 1 2 ");
    }
    let tree = cargo(&scratch, "tree --edges normal --prefix none").outcome().exits(0).stdout;
    assert!(tree.contains("slang-runtime") && !tree.contains("wgpu") && !tree.contains("naga"), "{tree}");
}

#[test]
fn a_vendored_crate_imports_modules_and_stays_untouched() {
    // The vendor folder stands for a repository that is never reached.
    let git = "git = 'file:///no/such/repository'";
    let config = format!(
        "[source.upstream]\n{git}\nreplace-with = 'vendored'\n[source.vendored]\ndirectory = 'vendor'"
    );
    let patches = format!(
        "slang-build = {{ {} }}\nslang-runtime = {{ {} }}",
        path_to("build-support"),
        path_to("runtime")
    );
    // `painter` knows `palette` by another name, and `palette` has a dependency of its own.
    let painter = format!(
        "colors = {{ package = 'palette', {git} }}\n\
         slang-runtime = {{ version = '*', default-features = false, features = ['cpu'] }}\n\
         [build-dependencies]\nslang-build = '*'\n[dev-dependencies]\nnever-downloaded = '1'"
    );
    let scratch = project(&[
        (
            "Cargo.toml",
            &plain_manifest(
                "gallery",
                &format!("painter = {{ {git} }}\n[workspace]\n[patch.crates-io]\n{patches}"),
            ),
        ),
        ("src/main.rs", "fn main() { painter::main(); }"),
        (".cargo/config.toml", &config),
        ("vendor/painter/Cargo.toml", &plain_manifest("painter", &painter)),
        ("vendor/painter/build.rs", BUILD_SCRIPT),
        ("vendor/painter/src/paint.slang", &printing("import colors.warm.reds;", "crimson()")),
        ("vendor/painter/src/lib.rs", &running(&["paint"], "")),
        ("vendor/palette/Cargo.toml", &plain_manifest("palette", &format!("tones = {{ {git} }}"))),
        ("vendor/palette/slang.toml", "[library]\nmodules = 'slang'"),
        (
            "vendor/palette/slang/warm/reds.slang",
            "import tones.base;\nimport palette.mix;\npublic int crimson() { return twice(base()); }",
        ),
        ("vendor/palette/slang/mix.slang", "public int twice(int tone) { return 2 * tone; }"),
        ("vendor/palette/src/lib.rs", ""),
        ("vendor/tones/Cargo.toml", &plain_manifest("tones", "")),
        ("vendor/tones/slang.toml", "[library]\nmodules = 'src'"),
        ("vendor/tones/src/base.slang", "public int base() { return 21; }"),
        ("vendor/tones/src/lib.rs", ""),
    ]);
    let mut lock = scratch.text("Cargo.lock");
    for name in ["painter", "palette", "tones"] {
        scratch.write(&format!("vendor/{name}/.cargo-checksum.json"), r#"{"files":{},"package":null}"#);
        let source = format!("git+file:///no/such/repository#{}", "0".repeat(40));
        lock += &format!("\n[[package]]\nname = '{name}'\nversion = '1.0.0'\nsource = '{source}'\n");
    }
    scratch.write("Cargo.lock", lock);
    let before = contents(&scratch.path("vendor"));
    cargo(&scratch, "run").outcome().prints("42 ");
    assert!(contents(&scratch.path("vendor")) == before, "the build wrote in the vendor folder");
}

#[test]
fn a_build_redoes_what_an_edit_changes_and_no_more() {
    let scratch = project(&[
        ("Cargo.toml", &manifest("edited", "")),
        ("build.rs", BUILD_SCRIPT),
        ("src/first.slang", &printing("import part;\n#ifndef MORE\n#define MORE 0\n#endif", "part() + MORE")),
        ("src/part.slang", "#include \"../common/value.h\"\npublic int part() { return VALUE; }"),
        ("common/value.h", "#define VALUE 1"),
        ("src/second.slang", &printing("", "2")),
        ("src/main.rs", &running(&["first", "second"], "")),
    ]);
    let out = output_folder(&scratch, "edited");
    let times = || {
        ["first", "second"]
            .map(|name| out.join(name).join("stamp.json").metadata().unwrap().modified().unwrap())
    };
    let rebuilt_after = |file: &str, text: &str, output: &str| {
        let before = times();
        scratch.write(file, text);
        cargo(&scratch, "run").outcome().prints(output);
        // The script does not even start when nothing has changed.
        let again = cargo(&scratch, "build --verbose").outcome().exits(0).stderr;
        assert!(again.contains("Fresh edited"), "{again}");
        [0, 1].map(|program| times()[program] != before[program])
    };
    assert_eq!(
        rebuilt_after("src/main.rs", &running(&["first", "second"], "print!(\"> \");"), "> 1 2 "),
        [false, false]
    );
    assert_eq!(rebuilt_after("src/second.slang", &printing("", "20"), "> 1 20 "), [false, true]);
    assert_eq!(rebuilt_after("common/value.h", "#define VALUE 10", "> 10 20 "), [true, false]);
    // Cargo has no way of its own to watch for these two files.
    scratch.write("far/more.h", "#define MORE 5");
    std::fs::create_dir(scratch.path("near")).unwrap();
    rebuilt_after("slang.toml", "[build]\ninclude = [\"near\", \"far\"]\ndefines = { MORE = 1 }", "> 11 20 ");
    scratch.write("slang.toml", "[build]\ninclude = [\"near\", \"far\"]");
    rebuilt_after("src/second.slang", &printing("#include \"more.h\"", "MORE"), "> 10 5 ");
    assert_eq!(rebuilt_after("near/more.h", "#define MORE 6", "> 10 6 "), [false, true]);

    scratch.write("src/second.slang", printing("#warning look here", "2"));
    cargo(&scratch, "build").outcome().exits(0).says("src/second.slang:1:").says("| #warning look here");
    scratch.write("src/main.rs", running(&["first", "second"], ""));
    cargo(&scratch, "build").outcome().exits(0).says("| #warning look here");
    scratch.write("src/second.slang", printing("", "nothing"));
    for _ in 0..2 {
        cargo(&scratch, "build")
            .outcome()
            .exits(101)
            .says("src/second.slang:6:")
            .says("values[0] = nothing;");
    }
    scratch.write("slang.toml", "[build]\ninclud = []");
    cargo(&scratch, "build").outcome().exits(101).says("slang.toml:2:1").says("did you mean `include`?");
    std::fs::remove_file(scratch.path("slang.toml")).unwrap();
    std::fs::remove_file(scratch.path("src/second.slang")).unwrap();
    cargo(&scratch, "build").outcome().exits(101).says("module.rs");
}

#[test]
fn the_example_workspace_runs_and_builds_the_same_anywhere() {
    let example = repository().join("examples").join("workspace");
    let copies = [0, 1].map(|copy| {
        let scratch = project(&[]);
        for folder in ["scene", "shapes"] {
            contents(&example.join(folder))
                .iter()
                .for_each(|(file, bytes)| scratch.write(&format!("{folder}/{}", file.display()), bytes));
        }
        let mut manifest = std::fs::read_to_string(example.join("Cargo.toml")).unwrap();
        for folder in ["build-support", "runtime"] {
            manifest = manifest.replace(&format!("path = \"../../{folder}\""), &path_to(folder));
        }
        // Another setting gives the second copy an output folder of its own.
        scratch.write("Cargo.toml", manifest + &format!("[profile.dev.package.scene]\nopt-level = {copy}\n"));
        cargo(&scratch, "run")
            .outcome()
            .prints(&std::fs::read_to_string(example.join("expected.txt")).unwrap().replace('\r', ""));
        scratch.run("check scene/src/canvas.slang shapes/slang/flat.slang").exits(0);
        let out = output_folder(&scratch, "scene");
        let mut files = contents(&out);
        files.retain(|file, _| !file.ends_with("stamp.json") && !file.ends_with("libraries.json"));
        (out, files)
    });
    let [(first_folder, first), (second_folder, second)] = copies;
    assert_ne!(first_folder, second_folder);
    assert!(first.keys().any(|file| file.extension().is_some_and(|kind| kind == "a" || kind == "lib")));
    assert!(first == second, "{first_folder:?} and {second_folder:?} differ");
}
