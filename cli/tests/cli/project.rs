//! `slang.toml`, and the commands that show or make a project.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use crate::run::SCALE;
use crate::support::{Run, Scratch, holds};

const TUNABLE: &str = r#"
extern static const double kStep;
extern static const uint kCount = 1;
T twice<T : __BuiltinArithmeticType>(T value) { return value + value; }
[shader("compute")] [numthreads(N, 1, 1)]
void fill<T, let N : int>(uniform RWStructuredBuffer<T> values, uniform T value) { values[0] = value; }
export int main() { printf("%.17g %u %d\n", kStep, kCount, EXTRA); return 0; }
"#;

const PROGRAM: &str = "[build]\ndefines = { EXTRA = 1 }\n[program.app]\nsource = \"src/app.slang\"\n";

#[test]
fn the_config_sets_constants_and_instances_for_every_command() {
    let config = format!(
        "\u{feff}{PROGRAM}defines = {{ EXTRA = 2 }}\r\nconstants = {{ kStep = 0.1, kCount = \"2 * 4\" }}\r\n\
         instances = {{ fill_pairs = \"fill<float2, 32>\", double_int = \"twice<int>\" }}"
    );
    let scratch = Scratch::new(&[("slang.toml", &config), ("src/app.slang", TUNABLE)]);
    scratch.run("run src/app.slang").prints("0.10000000000000001 8 2\n");
    scratch
        .command("run app.slang -D EXTRA=3")
        .current_dir(scratch.path("src"))
        .outcome()
        .prints("0.10000000000000001 8 3\n");
    let report = scratch.command("inspect").current_dir(scratch.path("src")).outcome().exits(0).stdout;
    assert!(
        report.contains("fill_pairs") && report.contains("32 x 1 x 1") && report.contains("twice<int>"),
        "{report}"
    );
}

#[test]
fn errors_point_into_the_config() {
    let scratch = Scratch::new(&[("src/app.slang", TUNABLE)]);
    let valid = "constants = { kStep = 1 }\n";
    for (config, place, message) in [
        ("[biuld]".to_owned(), "1:2", "did you mean `build`?"),
        ("[build]\ntargets = [\"cpu\", \"wgpy\"]".into(), "2:19", "did you mean `wgpu`?"),
        ("[build]\ntargets = \"cpu\"".into(), "2:11", "expected a sequence"),
        ("[build]\ninclude = [\"nowhere\"]".into(), "2:12", "there is no folder `nowhere`"),
        ("[library]\nmodule = \"src\"".into(), "2:1", "did you mean `modules`?"),
        ("[program.app]\nsource = \"src/apps.slang\"".into(), "2:10", "did you mean `app.slang`?"),
        ("[program.app]".into(), "1:1", "missing key `source`"),
        ("[program.\"../a\"]\nsource = \"src/app.slang\"".into(), "1:10", "must be of letters"),
        ("[build".into(), "1:7", "expected `]`"),
        (format!("{PROGRAM}constants = {{ kStop = 1 }}"), "5:15", "did you mean `kStep`?"),
        (format!("{PROGRAM}constants = {{ kStep = [1] }}"), "5:23", "expected a finite number"),
        (format!("{PROGRAM}constants = {{ kStep = \"1; int x\" }}"), "5:15", "expected one expression"),
        (format!("{PROGRAM}constants = {{ kStep = \"float2(1)\" }}"), "5:15", "float2"),
        (format!("{PROGRAM}{valid}instances = {{ a = \"fill<int>\" }}"), "6:15", "needs an argument for `N`"),
        (format!("{PROGRAM}{valid}instances = {{ a = \"fil<int, 1>\" }}"), "6:15", "error"),
        (format!("{PROGRAM}{valid}instances = {{ a = \"twice<bool2x2>\" }}"), "6:15", "bool2x2"),
    ] {
        scratch.write("slang.toml", config);
        scratch.run("check").exits(1).says(&format!("slang.toml:{place}\n")).says(message);
    }
}

#[test]
fn builds_at_once_write_whole_and_equal_files() {
    let scratch = Scratch::new(&[
        ("slang.toml", "[build]\ntargets = [\"cpu\", \"spirv\", \"wgsl\"]"),
        ("src/scale.slang", SCALE),
    ]);
    let build = |line: &str, cache: &str| {
        scratch.command(line).env("SLANG_CACHE_DIR", scratch.path(cache)).spawn().unwrap()
    };
    for mut child in
        [build("build", "cache"), build("build", "cache"), build("build -o other", "other cache")]
    {
        assert!(child.wait().unwrap().success());
    }
    for entry in std::fs::read_dir(scratch.path("target/slang/scale")).unwrap() {
        let name = entry.unwrap().file_name().into_string().unwrap();
        assert!(
            scratch.read(&format!("target/slang/scale/{name}"))
                == scratch.read(&format!("other/scale/{name}")),
            "{name}"
        );
    }
    scratch.run("run target/slang/scale").prints("cpu 3996\n");
    assert!(scratch.text("other/scale/scale.wgsl").contains("fn scale("));
    assert!(holds(&scratch.read("other/scale/scale.spv"), b"scale\0"));
    scratch.write("slang.toml", "[build]\ntargets = [\"cpu\"]");
    scratch.run("build -o other").exits(0);
    assert!(!scratch.path("other/scale/scale.spv").exists());
}

const SIDES: &str = r#"struct Cell { uint8_t kind; float heat; }
float warmer(float heat) { return heat + 1; }
void report(float heat) { printf("%g\n", warmer(heat)); }
export int main()
{
    let device = Device.open();
    let cells = device.buffer<Cell>(8);
    let sums = device.buffer<float>(8);
    __GPU_FOREACH(device, uint3(8, 1, 1), LAMBDA(uint3 id) { sums[id.x] = warmer(cells[id.x].heat); });
    __GPU_FOREACH(device, uint3(8, 1, 1), LAMBDA(uint3 id) { sums[id.x] *= 2; });
    __GPU_FOREACH(device, uint3(4, 1, 1), LAMBDA(uint3 id) { cells[id.x].heat = sums[7]; });
    report(sums[0]);
    return 0;
}"#;

#[test]
fn inspect_says_who_runs_where_and_why() {
    let report = Scratch::new(&[("a.slang", SIDES)]).run("inspect a.slang").exits(0).stdout;
    let lines: Vec<_> =
        report.lines().map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ")).collect();
    for expected in [
        "main host the program starts here a.slang:4",
        "report host `main` calls it a.slang:3",
        "warmer host `report` calls it a.slang:2",
        "warmer device the launch at a.slang:9 calls it a.slang:2",
        "sums RWStructuredBuffer<float> binding 2, read",
        "a.slang:10 fused with the launch before it",
        "a.slang:11 not fused with the launch before it: ",
        "Cell: 8 bytes, aligned to 4",
        "1 3 (padding)",
        "4 4 heat float",
    ] {
        assert!(lines.iter().any(|line| line.starts_with(expected)), "{expected:?} is not in:\n{report}");
    }
    assert!(!lines.iter().any(|line| line.starts_with("report device")), "{report}");
}

#[test]
fn a_profile_without_a_file_is_a_table() {
    let outcome =
        Scratch::new(&[("scale.slang", SCALE)]).run("run scale.slang --device cpu --profile").exits(0);
    let rows: Vec<Vec<_>> = outcome.stderr.lines().map(|line| line.split_whitespace().collect()).collect();
    assert_eq!((rows.len(), &rows[0][..3]), (2, &["kernel", "device", "launches"][..]), "{rows:?}");
    assert_eq!((&rows[1][..3], &rows[1][6..]), (&["scale", "cpu", "2"][..], &["100%", "scale.slang:14"][..]));
}

#[test]
fn watch_runs_again_after_each_edit() {
    let program = "import part;\nexport int main() { printf(\"%d\\n\", part()); return 0; }";
    let scratch = Scratch::new(&[("app.slang", program)]);
    let mut command = scratch.command("run app.slang --watch --interpret");
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let mut said = BufReader::new(child.stderr.take().unwrap()).lines().map(Result::unwrap);
    let mut wait = || said.find(|line| line.contains("waiting for a change")).unwrap();
    // The first run fails, since the module is missing.
    wait();
    for value in [1, 22] {
        scratch.write("part.slang", format!("public int part() {{ return {value}; }}"));
        wait();
    }
    child.kill().unwrap();
    assert_eq!(String::from_utf8(child.wait_with_output().unwrap().stdout).unwrap(), "1\n22\n");
}

#[test]
fn new_points_at_this_checkout_and_replaces_nothing() {
    let scratch = Scratch::new(&[("taken/notes.txt", "mine")]);
    scratch.run("new demo --cuda").exits(0);
    let manifest: toml::Table = scratch.text("demo/Cargo.toml").parse().unwrap();
    let runtime = &manifest["dependencies"]["slang-runtime"];
    assert_eq!(runtime["path"].as_str(), crate::support::repository().join("runtime").to_str());
    assert_eq!(runtime["features"][0].as_str(), Some("cuda"));
    assert_eq!(manifest["profile"]["dev"]["package"]["slang-runtime"]["opt-level"].as_integer(), Some(3));
    let helper = manifest["patch"]["crates-io"]["find_cuda_helper"]["path"].as_str().unwrap();
    assert!(scratch.text(&format!("demo/{helper}/src/lib.rs")).contains("fn include_cuda"));
    scratch.run("run demo/src/kernels.slang").prints("from Slang: 998001\n");
    scratch.run("new taken").exits(1).says("already exists");
    assert!(!scratch.path("taken/build.rs").exists());
}

#[test]
fn colour_and_completions_are_there_on_request() {
    let scratch = Scratch::new(&[("wrong.slang", "int x = y;")]);
    for line in ["check wrong.slang", "run folder/.."] {
        assert!(
            !scratch
                .command(line)
                .env_remove("CARGO_TERM_COLOR")
                .outcome()
                .exits(1)
                .stderr
                .contains('\u{1b}')
        );
        scratch.command(line).env("CARGO_TERM_COLOR", "always").outcome().exits(1).says("\u{1b}[");
    }
    assert!(scratch.run("completions bash").exits(0).stdout.contains("--watch"));
    assert!(scratch.run("--help").exits(0).stdout.contains("cargo slang new demo"));
}
