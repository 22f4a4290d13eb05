//! Kernels and host code as C++.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;

use rayon::prelude::*;

use crate::support::{Outcome, Run, Scratch, cargo_slang, has_cpp, has_wgpu, repository};

/// The folder of the runtime's C library, which cargo does not build for a test.
fn library_folder() -> &'static Path {
    static FOLDER: OnceLock<PathBuf> = OnceLock::new();
    FOLDER.get_or_init(|| {
        let folder = Path::new(env!("CARGO_BIN_EXE_cargo-slang")).parent().unwrap();
        let profile = folder.file_name().filter(|&name| name != "debug").unwrap_or("dev".as_ref());
        // With this package and its examples, the dependencies have the features that they were built with.
        let mut cargo = Command::new(env!("CARGO"));
        cargo
            .args(["build", "-p", "slang-runtime-c", "-p", "cargo-slang", "--lib", "--examples", "--profile"])
            .arg(profile);
        cargo.arg("--target-dir").arg(folder.parent().unwrap()).current_dir(repository()).outcome().exits(0);
        folder.into()
    })
}

/// Links C++ files of `scratch` into a program, and gives the command that runs it.
fn link(scratch: &Scratch, files: &[&str]) -> Command {
    let mut compiler = Command::new("c++");
    compiler
        .current_dir(scratch.path(""))
        .args(["-std=c++17", "-Wall", "-Wextra", "-Werror", "-o", "app"])
        .args(files);
    compiler.arg("-I").arg(repository().join("runtime/include")).arg("-L").arg(library_folder());
    compiler
        .args(["-lslang_runtime", "-Xlinker", "-rpath", "-Xlinker"])
        .arg(library_folder())
        .outcome()
        .exits(0);
    let mut app = Command::new(scratch.path("app"));
    app.current_dir(scratch.path("")).env_remove("SLANG_DEVICE");
    app
}

fn acceptance(name: &str) -> PathBuf {
    repository().join("tests/acceptance").join(name).with_extension("slang")
}

/// The program printed its `CHECK` lines, in order.
fn assert_checks(source: &Path, outcome: Outcome) {
    let (text, printed) = (std::fs::read_to_string(source).unwrap(), outcome.exits(0).stdout);
    let mut checks =
        text.lines().filter_map(|line| Some(line.split_once("// CHECK")?.1.split_once(": ")?.1)).peekable();
    assert!(checks.peek().is_some());
    let rest = checks.try_fold(printed.as_str(), |rest, check| Some(rest.split_once(check)?.1));
    assert!(rest.is_some(), "{} printed:\n{printed}", source.display());
}

#[test]
fn every_test_passes_as_cpp_unless_its_threads_meet() {
    if !has_cpp() {
        return;
    }
    let scratch = Scratch::new(&[]);
    let mut command = cargo_slang(repository());
    command
        .args(["test", "tests", "--device", "cpp", "--debug", "--timeout", "300", "--json"])
        .arg(scratch.path("report.json"))
        .outcome();
    let report = scratch.json("report.json");
    let (passed, others): (Vec<_>, Vec<_>) =
        report["tests"].as_array().unwrap().iter().partition(|row| row["status"] == "passed");
    assert!(passed.len() > 4 * others.len());
    for row in others {
        assert!(
            row["message"].as_str().unwrap().starts_with("error[E0900]: the `cpp` target has no "),
            "{row}"
        );
    }
}

#[test]
fn the_acceptance_programs_run_as_cpp_applications() {
    if !has_cpp() {
        return;
    }
    let names = [
        "generated_on_device",
        "in_place",
        "large_grid",
        "torch_beside_compute",
        "two_devices",
        "two_entry_points",
    ];
    names.par_iter().for_each(|name| {
        let scratch = Scratch::new(&[]);
        scratch
            .command("compile -target cpp -target cpu -heterogeneous -o app.cpp")
            .arg(acceptance(name))
            .outcome()
            .exits(0);
        assert_checks(&acceptance(name), link(&scratch, &["app.cpp"]).outcome());
    });
}

#[test]
fn a_users_text_stays_text_in_cpp() {
    if !has_cpp() {
        return;
    }
    let (scratch, name) = crate::ordinary_files::awkward_program();
    scratch.command("compile -target cpp -target cpu -heterogeneous -o app.cpp").arg(name).outcome().exits(0);
    let outcome = link(&scratch, &["app.cpp"]).outcome().exits(1).says(&format!("{name}:23:"));
    assert_eq!(outcome.stdout, crate::ordinary_files::AWKWARD_OUTPUT);
}

#[test]
fn embedded_gpu_code_runs_and_a_missing_target_is_named() {
    if !has_cpp() || !has_wgpu() {
        return;
    }
    let source = acceptance("two_entry_points");
    for flags in ["-target wgpu", "-target spirv -entry shiftAll -stage compute"] {
        let scratch = Scratch::new(&[]);
        scratch
            .command(&format!("compile -target cpp {flags} -heterogeneous -o app.cpp"))
            .arg(&source)
            .outcome()
            .exits(0);
        let mut app = link(&scratch, &["app.cpp"]);
        assert_checks(&source, app.env("SLANG_DEVICE", "wgpu").outcome());
        app.env("SLANG_DEVICE", "cpu")
            .outcome()
            .exits(1)
            .says("add `cpu` to the targets")
            .says("two_entry_points.slang:");
    }
}

#[test]
fn hlsl_beside_host_code_holds_no_host_code() {
    let scratch = Scratch::new(&[]);
    let compile = |flags: &str| {
        let line = format!("compile -target cpp -entry shiftAll -stage compute -heterogeneous {flags}");
        scratch.command(&line).arg(acceptance("two_entry_points")).outcome()
    };
    compile("-target hlsl -o app.cpp").exits(0);
    let source = scratch.text("app.cpp");
    let (host, embedded) = source.split_once("const char shaders::hlsl[]").unwrap();
    compile("-target hlsl -o app.cpp -o app.hlsl").exits(0);
    assert!(host.contains("424242") && !scratch.text("app.cpp").contains("shaders::hlsl"));
    for hlsl in [embedded.split_once("\n;").unwrap().0, &scratch.text("app.hlsl")] {
        assert!(
            hlsl.contains("void shiftAll(") && !hlsl.contains("424242") && !hlsl.contains("slang::"),
            "{hlsl}"
        );
    }
    for binary in ["dxbc", "dxil"] {
        compile(&format!("-target {binary} -o app.cpp")).exits(2).says("-target hlsl");
    }
}

#[test]
fn an_application_and_host_code_call_each_other() {
    if !has_cpp() {
        return;
    }
    let slang = r#"
        struct EOF { float NULL; int errno; }
        uniform float offset;
        __extern_cpp float weigh(String unit, inout EOF template);
        [shader("compute")] [numthreads(4, 1, 1)]
        void shift(uniform RWStructuredBuffer<float> values, uint3 id : SV_DispatchThreadID) { values[id.x] += offset; }
        export __extern_cpp int twice(int x) { return 2 * x; }
        export float total(StructuredBuffer<float> values, uint count)
        {
            EOF delete = { 0, 0 };
            for (uint i = 0; i < count; i++) delete.NULL += values[i];
            return weigh("k\"g??/\\", delete) + delete.errno;
        }"#;
    let application = r#"
        #include "my program.h"
        #undef EOF
        #undef NULL
        namespace program = slang_my_program;
        float weigh(const char* unit, program::EOF& sum) {
            printf("%s ", unit);
            sum.errno_2 = twice(50);
            return sum.NULL;
        }
        int main() {
            const slang::Device device = program::open_device("cpu");
            const auto values = device.buffer<float>(3);
            values.write(1) = 5;
            program::set_offset(0.5);
            program::shift(device, {3, 1, 1}, values);
            printf("%g\n", program::total(values, 3));
            try {
                program::total(values, 4);
            } catch (const slang::Fault& fault) {
                printf("%s at %s\n", fault.what(), fault.location.c_str());
            }
        }"#;
    let scratch = Scratch::new(&[("my program.slang", slang), ("main.cpp", application)]);
    let mut compile = scratch.command("compile -target cpp -target cpu -heterogeneous -o app.cpp -o");
    compile.args(["my program.h", "my program.slang"]).outcome().exits(0);
    link(&scratch, &["app.cpp", "main.cpp"])
        .outcome()
        .prints("k\"g??/\\ 106.5\nindex 3 is out of range for a length of 3 at my program.slang:11:61\n");
}

#[test]
fn an_application_calls_a_kernel_directly() {
    if !has_cpp() {
        return;
    }
    let slang = "[numthreads(2, 2, 1)]
        void fill(uniform RWStructuredBuffer<int> cells, uniform int step, uint3 id : SV_DispatchThreadID) { cells[id.y * 3 + id.x] = step * int(id.x + id.y); }";
    let application = r#"
        #include <stdio.h>
        extern "C" void fill(int* cells, unsigned count, int step, unsigned x, unsigned y, unsigned z);
        int main() {
            int cells[7] = {};
            fill(cells, 7, 10, 3, 2, 1);
            for (int cell : cells) printf("%d ", cell);
        }"#;
    let scratch = Scratch::new(&[("fill.slang", slang), ("main.cpp", application)]);
    scratch.run("compile fill.slang -o fill.cpp").exits(0);
    link(&scratch, &["fill.cpp", "main.cpp"]).outcome().prints("0 10 20 10 20 30 0 ");
}

#[test]
fn what_cpp_cannot_supply_is_refused() {
    let scratch = Scratch::new(&[
        ("result.slang", "__extern_cpp String name(); export int main() { return int(name().length); }"),
        (
            "kernel.slang",
            "__extern_cpp int f(); [numthreads(1, 1, 1)] void k(uniform RWStructuredBuffer<int> b) { b[0] = f(); }",
        ),
    ]);
    scratch.run("compile result.slang -target cpp -heterogeneous").exits(1).says("cannot pass a `String`");
    scratch.run("run result.slang").exits(1).says("`name` has no body").says("slang.toml");
    scratch.run("check kernel.slang").exits(1).says("which is C++ code");
    scratch.run("compile kernel.slang -target cpu -o k.cpp").exits(2).says("only goes inside host code");
}

#[test]
fn a_cpp_application_gets_the_check_device() {
    if !has_cpp() {
        return;
    }
    let racy = "export int main() { let device = Device.open(); let a = device.buffer<uint>(1);
        __GPU_FOREACH(device, uint3(2, 1, 1), LAMBDA(uint3 id) { a[0] = id.x; }); return 0; }";
    let scratch = Scratch::new(&[("racy.slang", racy)]);
    scratch.run("compile racy.slang -heterogeneous -target cpp -target check -o racy.cpp").exits(0);
    let outcome = link(&scratch, &["racy.cpp"]).env("SLANG_DEVICE", "check").outcome();
    outcome.exits(1).says("data race on `a[0]`\n --> racy.slang:2:66\nnote: thread (1, 0, 0)");
}

#[test]
fn the_application_in_the_docs_runs() {
    if !has_cpp() {
        return;
    }
    let blocks: Vec<_> =
        slang_test_support::blocks().into_iter().filter(|block| block.language == "cpp").collect();
    let [application] = &blocks[..] else { panic!("each C++ block of the docs needs a test") };
    let kernel =
        include_str!("../../../examples/demo/src/demo.slang").split("export int main").next().unwrap();
    let scratch = Scratch::new(&[("app.slang", kernel), ("main.cpp", &application.text)]);
    scratch.run("compile app.slang -target cpp -target cpu -heterogeneous -o app.cpp -o app.h").exits(0);
    link(&scratch, &["app.cpp", "main.cpp"]).outcome().exits(0);
}
