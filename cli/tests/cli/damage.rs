//! Damaged files, killed builds and a machine that runs short: each is an error or is repaired, never a crash.

use std::path::MAIN_SEPARATOR;
use std::process::Command;

use slang_runtime::{ErrorKind, Program};

use crate::run::SCALE;
use crate::support::{Run, Scratch, has_tool, has_wgpu, note_skipped, repository};

/// Ways to spoil a file: empty, cut short, and with one bit changed.
fn spoiled(bytes: &[u8]) -> [Vec<u8>; 3] {
    let mut flipped = bytes.to_vec();
    flipped[bytes.len() / 2] ^= 1;
    [Vec::new(), bytes[..bytes.len() / 2].to_vec(), flipped]
}

fn files_in(scratch: &Scratch, folder: &str) -> Vec<String> {
    let entries = std::fs::read_dir(scratch.path(folder)).unwrap();
    entries.map(|entry| format!("{folder}{MAIN_SEPARATOR}{}", entry.unwrap().file_name().display())).collect()
}

#[test]
fn a_damaged_program_is_refused() {
    let scratch = Scratch::new(&[("scale.slang", SCALE)]);
    scratch.run("build scale.slang -o out").exits(0);
    let files: Vec<_> = files_in(&scratch, "out").into_iter().filter(|file| !file.ends_with(".rs")).collect();
    assert!(files.len() >= 8, "{files:?}");
    for file in &files {
        let whole = scratch.read(file);
        for bytes in spoiled(&whole).into_iter().take(if file.ends_with(".json") { 2 } else { 3 }) {
            scratch.write(file, bytes);
            scratch.run("run out --device cpu").exits(1).says("is damaged").says(file);
        }
        std::fs::remove_file(scratch.path(file)).unwrap();
        scratch.run("run out --device cpu").exits(1).says("cannot read").says(file);
        scratch.write(file, whole);
    }
    scratch.run("run out --device cpu").prints("cpu 3996\n");

    let (text, mut manifest) = (scratch.text("out/manifest.json"), scratch.json("out/manifest.json"));
    manifest["interface"] = (Program::INTERFACE ^ 1).into();
    scratch.write("out/manifest.json", manifest.to_string());
    scratch.run("run out").exits(1).says("is for another version of the runtime");
    scratch.write("out/manifest.json", text);

    // It is still JSON, but a kernel would take a buffer to be four times as long as it is.
    scratch.write(
        "out/manifest.json",
        scratch.text("out/manifest.json").replace("\"stride\": 4", "\"stride\": 1"),
    );
    assert_eq!(Program::load(scratch.path("out")).err().map(|error| error.kind()), Some(ErrorKind::Program));
    scratch.run("build scale.slang -o out").exits(0);
    scratch.run("run out --device cpu").prints("cpu 3996\n");
}

/// Windows lets nobody replace a library that is loaded.
#[cfg(unix)]
#[test]
fn a_folder_that_is_built_again_loads_as_the_new_program() {
    let scratch = Scratch::new(&[]);
    for status in [3, 4, 3] {
        scratch.write("a.slang", format!("export int main() {{ return {status}; }}"));
        scratch.run("build a.slang -o out").exits(0);
        assert_eq!(Program::load(scratch.path("out")).and_then(|program| program.run_main()), Ok(status));
    }
}

#[test]
fn a_damaged_cache_entry_is_compiled_again() {
    let scratch = Scratch::new(&[("scale.slang", SCALE)]);
    let run = || {
        scratch
            .command("run scale.slang --device cpu")
            .env("SLANG_CACHE_DIR", scratch.path("cache"))
            .outcome()
    };
    run().prints("cpu 3996\n");
    let libraries: Vec<_> =
        files_in(&scratch, "cache/compiled").into_iter().filter(|file| !file.ends_with(".crc")).collect();
    let whole: Vec<_> = libraries.iter().map(|file| scratch.read(file)).collect();
    assert_eq!(libraries.len(), 2);
    for way in [1, 2] {
        libraries.iter().zip(&whole).for_each(|(file, bytes)| scratch.write(file, &spoiled(bytes)[way]));
        run().prints("cpu 3996\n");
        assert!(libraries.iter().zip(&whole).all(|(file, bytes)| scratch.read(file) == *bytes));
    }
}

#[test]
fn a_build_that_stops_among_its_files_is_finished_by_the_next() {
    // The folder in the way stops it where a signal could: after some blobs, and before the manifest.
    let scratch = Scratch::new(&[("scale.slang", SCALE), ("out/scale.wgpu/in the way", "")]);
    scratch.run("build scale.slang -o out").exits(1).says("scale.wgpu");
    assert!(scratch.path("out/scale.check").exists());
    std::fs::remove_dir_all(scratch.path("out/scale.wgpu")).unwrap();
    scratch.run("run out").exits(1).says("manifest.json");

    scratch.write("scale.slang", "export int main() { return 5; }");
    scratch.run("build scale.slang -o out").exits(0);
    scratch.run("run out").exits(5);
    assert_eq!(files_in(&scratch, "out").len(), 3, "the manifest, and the host code as source and compiled");
}

#[cfg(unix)]
#[test]
fn a_build_that_is_killed_while_rustc_writes_leaves_nothing_to_trip_over() {
    use std::os::unix::fs::PermissionsExt;

    let killer = "#!/bin/sh\nfor last; do :; done\necho half > \"$last\"\nkill -9 $PPID\n";
    let scratch = Scratch::new(&[("a.slang", "export int main() { return 6; }"), ("rustc", killer)]);
    std::fs::set_permissions(scratch.path("rustc"), PermissionsExt::from_mode(0o700)).unwrap();
    let run = || {
        let mut command = scratch.command("run a.slang");
        command.env("SLANG_CACHE_DIR", scratch.path("cache"));
        command
    };
    assert_eq!(run().env("RUSTC", scratch.path("rustc")).outcome().status, None);
    let left = scratch.path(&files_in(&scratch, "cache/compiled")[0]);
    std::fs::File::open(&left).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
    run().outcome().exits(6);
    assert!(!left.exists());
}

const ALLOCATES: &str = r#"export int main()
{
    let device = Device.open();
    let big = device.buffer<float4x4[1024]>(uint(Args.get(0).toInt()));
    __GPU_FOREACH(device, uint3(1, 1, 1), LAMBDA(uint3 id) { big[0][0] = 1; });
    return 0;
}"#;

#[test]
fn a_buffer_that_is_too_large_is_an_error() {
    let scratch = Scratch::new(&[("a.slang", ALLOCATES)]);
    let run = |device: &str, count: u32| {
        scratch.run(&format!("run a.slang --interpret --device {device} -- {count}"))
    };
    // 128 TiB, which is all that a process can address.
    run("check", i32::MAX as u32).exits(1).says("out of memory").says("a.slang:4:");
    if has_wgpu() && slang_runtime::Device::open_named("wgpu").unwrap().is_emulated() {
        let limit = "`big` of `main_launch` has 209715200 bytes, past this adapter's limit of 134217728";
        run("wgpu", 3200).exits(1).says(limit).says("max_storage_buffer_binding_size").says("a.slang:5:");
    }
}

#[test]
fn the_cpu_works_alone_if_no_thread_can_start() {
    let scratch = Scratch::new(&[("scale.slang", SCALE)]);
    scratch.run("build scale.slang -o out").exits(0);
    let mut command = scratch.command("run out --device cpu");
    command.env("RUST_MIN_STACK", (1u64 << 60).to_string()).outcome().prints("cpu 3996\n");
}

#[test]
fn the_edge_cases_of_the_cpu_are_clean_under_valgrind() {
    if !cfg!(target_os = "linux") {
        return note_skipped("valgrind needs Linux");
    }
    if !has_tool("valgrind") {
        return;
    }
    let scratch = Scratch::new(&[]);
    scratch.command("build -o out").arg(repository().join("tests/host/edges.slang")).outcome().exits(0);
    // valgrind hides AVX-512, so the runtime picks AVX2 where there is that.
    for set in [None, Some("portable")] {
        let mut command = Command::new("valgrind");
        command.args(["--quiet", "--error-exitcode=9", "--leak-check=full", "--show-leak-kinds=definite"]);
        command.args(["--errors-for-leak-kinds=definite", env!("CARGO_BIN_EXE_cargo-slang"), "run"]);
        command.arg(scratch.path("out")).args(["--device", "cpu"]);
        command.envs(set.map(|set| (slang_abi::cpu::INSTRUCTION_SET_VARIABLE, set)));
        let outcome = command.outcome().exits(0);
        assert!(outcome.stdout.ends_with("wrong 0\n"), "{outcome:?}");
    }
}
