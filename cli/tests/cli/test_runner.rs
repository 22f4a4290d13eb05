//! `test`: a right test passes, and nothing else does.

use crate::support::{Run, Scratch, devices};

fn compute(directive: &str, checks: &str) -> String {
    format!(
        "//TEST:COMPARE_COMPUTE{directive}
//TEST_INPUT:ubuffer(data=[1.5 2.5], stride=4):out,name=values
RWStructuredBuffer<float> values;
[numthreads(1, 1, 1)] void computeMain(uint3 id : SV_DispatchThreadID) {{ values[id.x] *= 2; }}
{checks}"
    )
}

fn program(body: &str, checks: &str) -> String {
    format!("//TEST:EXECUTABLE(filecheck=CHECK):\nexport int main() {{ {body} }}\n{checks}")
}

/// Runs `test`, and gives each row as `path:line device status`.
fn rows(scratch: &Scratch, command: &mut std::process::Command, status: i32) -> Vec<String> {
    command.args(["--json", "report.json"]).outcome().exits(status);
    let text = |row: &serde_json::Value, key: &str| row[key].as_str().unwrap().replace('\\', "/");
    let row = |row| {
        format!("{}:{} {} {}", text(row, "path"), row["line"], text(row, "device"), text(row, "status"))
    };
    let mut rows: Vec<_> = scratch.json("report.json")["tests"].as_array().unwrap().iter().map(row).collect();
    rows.sort();
    rows
}

#[test]
fn each_kind_of_expectation_can_pass_and_fail() {
    let (checked, typed) =
        ("(filecheck-buffer=CHECK):-cpu", ":-cpu -output-using-type -compute-dispatch 2,1,1");
    let hello = "//TEST:EXECUTABLE:\nexport int main() { printf(\"hello\\n\"); return 0; }";
    let report = "result code = 0\r\nstandard error = {\r\n}\r\nstandard output = {\r\nhello\r\n}\r\n";
    let scratch = Scratch::new(&[
        ("pass/bits.slang", &compute(checked, "// CHECK: 40400000\n// CHECK-NEXT: 40200000")),
        ("pass/close.slang", &compute(typed, "")),
        ("pass/close.slang.expected.txt", "type: float\n3.0001\n5\n"),
        ("pass/deep/hello.slang", hello),
        ("pass/deep/hello.slang.expected", report),
        ("pass/status.slang", &program("return 3;", "// CHECK: result code = 3")),
        ("pass/no_test.slang", "// TEST is only a word here.\n//DISABLE_TEST:EXECUTABLE:\nnonsense"),
        ("fail/bits.slang", &compute(checked, "// CHECK: 40A00000")),
        ("fail/far.slang", &compute(typed, "")),
        ("fail/far.slang.expected.txt", "type: float\n3.01\n"),
        ("fail/short.slang", &compute(typed, "")),
        ("fail/short.slang.expected.txt", "type: float\n3\n5\n7\n"),
        ("fail/no_checks.slang", &compute(checked, "")),
        ("fail/no_expectation.slang", &compute(typed, "")),
        ("fail/texture.slang", &compute(checked, "//TEST_INPUT:Texture2D(size=4):name=image\n// CHECK: 4")),
        ("fail/misnamed.slang", &compute(checked, "//TEST_INPUT:ubuffer(data=[1]):name=other\n// CHECK: 4")),
        ("fail/flag.slang", &compute(&format!("{checked} -xslang -obfuscate"), "// CHECK: 4")),
        ("fail/hello.slang", hello),
        ("fail/hello.slang.expected", &report.replace("hello", "bye")),
        ("fail/status.slang", &program("printf(\"fine\"); return 3;", "// CHECK: fine")),
        ("fail/wrong.slang", &program("return missing;", "// CHECK: result code")),
    ]);
    let passed = rows(&scratch, &mut scratch.command("test pass"), 0);
    assert!(passed.len() == 4 && passed.iter().all(|row| row.ends_with("passed")), "{passed:#?}");
    let failed = rows(&scratch, &mut scratch.command("test fail"), 1);
    assert!(failed.len() == 11 && failed.iter().all(|row| row.ends_with("failed")), "{failed:#?}");
}

#[test]
fn a_line_picks_a_directive_and_the_flag_a_device() {
    let text = compute("(filecheck-buffer=CHECK):-cuda\n//TEST:REFLECTION:", "// CHECK: 40400000");
    let scratch = Scratch::new(&[("a.slang", &text)]);
    assert_eq!(
        rows(&scratch, &mut scratch.command("test a.slang"), 0),
        ["a.slang:1 cuda skipped", "a.slang:2 none skipped"]
    );
    let (mut command, devices) = (scratch.command("test a.slang:1"), devices());
    command.args(devices.iter().flat_map(|device| ["--device", device]));
    let expected: Vec<_> = devices.iter().map(|device| format!("a.slang:1 {device} passed")).collect();
    assert_eq!(rows(&scratch, &mut command, 0), expected);
    assert_eq!(
        rows(&scratch, &mut scratch.command("test a.slang:3 b.slang"), 1),
        ["a.slang:3 none failed", "b.slang:0 none failed"]
    );
    Scratch::new(&[("tests/a.slang", "")]).run("test").exits(1).says("no //TEST directive");
}

#[test]
fn filters_and_categories_pick_tests() {
    let test = |categories| {
        program("return 0;", "// CHECK: result code = 0")
            .replace(":EXECUTABLE", &format!("{categories}:INTERPRET"))
    };
    let scratch = Scratch::new(&[
        ("t/apple.slang", &test("(smoke,fruit)")),
        ("t/pear.slang", &test("(fruit)")),
        ("t/stone.slang", &test("")),
    ]);
    for (flags, files) in [
        ("--filter pear --filter stone", "pear stone"),
        ("--category fruit", "apple pear"),
        ("--category smoke --debug", "apple"),
        ("--category fruit --filter pear --release", "pear"),
    ] {
        let expected: Vec<_> = files.split(' ').map(|file| format!("t/{file}.slang:1 auto passed")).collect();
        assert_eq!(rows(&scratch, &mut scratch.command(&format!("test t {flags}")), 0), expected);
    }
    let folder = std::path::Path::new(env!("CARGO_BIN_EXE_cargo-slang")).parent().unwrap();
    assert_eq!(rows(&scratch, scratch.command("test t --bindir").arg(folder), 0).len(), 3);
    scratch.run("test t --bindir t").exits(1).says("cargo-slang");
}

#[test]
fn a_test_that_hangs_fails_alone() {
    let interpreted = |body| program(body, "// CHECK: done").replace("EXECUTABLE", "INTERPRET");
    let scratch = Scratch::new(&[
        ("a.slang", &interpreted("while (Args.count == 0) {} printf(\"done\"); return 0;")),
        ("b.slang", &interpreted("printf(\"done\"); return 0;")),
    ]);
    let rows = rows(&scratch, &mut scratch.command("test a.slang b.slang --timeout 5"), 1);
    assert_eq!(rows, ["a.slang:1 auto failed", "b.slang:1 auto passed"]);
}

/// The wrapper stands for a rustc that cannot compile one test's code.
#[cfg(unix)]
#[test]
fn a_test_that_rustc_refuses_fails_alone() {
    use std::os::unix::fs::PermissionsExt;

    let printing = |word| program(&format!("printf(\"{word}\"); return 0;"), &format!("// CHECK: {word}"));
    let scratch = Scratch::new(&[
        ("rustc", "#!/bin/sh\nsed 's/\"poison\"/poison/' | rustc \"$@\"\n"),
        ("t/a.slang", &printing("one")),
        ("t/b.slang", &printing("poison")),
        ("t/c.slang", &printing("three")),
    ]);
    std::fs::set_permissions(scratch.path("rustc"), std::fs::Permissions::from_mode(0o755)).unwrap();
    let mut command = scratch.command("test t");
    command.env("RUSTC", scratch.path("rustc")).env("RAYON_NUM_THREADS", "1");
    assert_eq!(
        rows(&scratch, &mut command, 1),
        ["t/a.slang:1 auto passed", "t/b.slang:1 auto failed", "t/c.slang:1 auto passed"]
    );
}

#[test]
fn without_rustc_host_code_and_cpu_kernels_are_interpreted() {
    let scratch = Scratch::new(&[
        ("t/host.slang", &program("printf(\"hello\"); return 0;", "// CHECK: hello")),
        ("t/kernel.slang", &compute("(filecheck-buffer=CHECK):-cpu", "// CHECK: 40400000")),
    ]);
    let mut command = scratch.command("test t");
    command.env("SLANG_CACHE_DIR", scratch.path("cache")).without_rustc();
    assert_eq!(
        rows(&scratch, &mut command, 0),
        ["t/host.slang:1 auto passed", "t/kernel.slang:1 cpu passed"]
    );
}
