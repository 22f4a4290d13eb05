//! `compile`, with slangc's command line.

use crate::support::{Scratch, has_tool, holds, validate_spirv};

const TWO: &str = r#"
RWStructuredBuffer<float2x3> results;

[shader("compute")] [numthreads(1, 1, 1)]
void alpha() { results[0][0][1] = 1; }

[numthreads(1, 1, 1)]
void unmarked() { results[1][1][0] = 2; }
"#;

#[test]
fn the_target_comes_from_the_flag_or_the_extension() {
    let scratch = Scratch::new(&[("two.slang", TWO)]);
    let printed = scratch.run("compile two.slang -target wgsl").exits(0).stdout;
    assert!(printed.contains("fn alpha("), "{printed}");
    scratch.run("compile two.slang -o a.wgsl").exits(0);
    scratch.run("compile two.slang -target wgsl -o b.txt").exits(0);
    scratch.run("compile two.slang -target spirv -o c.spv -target wgsl -o c.wgsl").exits(0);
    for file in ["a.wgsl", "b.txt", "c.wgsl"] {
        assert_eq!(scratch.text(file), printed);
    }
    if has_tool("spirv-val") {
        validate_spirv(&scratch.path("c.spv")).exits(0);
    }
}

#[test]
fn each_entry_point_can_have_its_own_output() {
    let scratch = Scratch::new(&[("two.slang", TWO)]);
    scratch.run("compile two.slang -entry alpha -stage compute -o a.wgsl -entry unmarked -stage compute -o u.wgsl").exits(0);
    assert!(scratch.text("a.wgsl").contains("alpha") && !scratch.text("a.wgsl").contains("unmarked"));
    assert!(scratch.text("u.wgsl").contains("unmarked") && !scratch.text("u.wgsl").contains("alpha"));
    scratch.run("compile two.slang -entry absent -o x.spv").exits(1).says("absent");
    assert!(!scratch.path("x.spv").exists());
}

#[test]
fn flags_change_the_output_or_cannot_matter() {
    let scratch = Scratch::new(&[("two.slang", TWO)]);
    let with = |flags: &str| {
        scratch.run(&format!("compile two.slang -entry alpha -o out.spv {flags}")).exits(0);
        scratch.read("out.spv")
    };
    let plain = with("");
    assert!(
        with("-O0 -O -g -g2 -profile spirv_1_5 -emit-spirv-directly -skip-spirv-validation -Wno-30056")
            == plain
    );
    assert!(with("-matrix-layout-row-major -matrix-layout-column-major") == plain);
    assert!(with("-matrix-layout-row-major") != plain);
    assert!(with("-matrix-layout-row-major -fvk-use-scalar-layout") != with("-matrix-layout-row-major"));
    assert!(holds(&plain, b"main\0") && !holds(&with("-fvk-use-entrypoint-name"), b"main\0"));
}

#[test]
fn includes_and_macros_come_from_the_command_line() {
    let source = "#include \"size.h\"\n[shader(\"compute\")] [numthreads(WIDTH, HEIGHT, 1)] void run() {}";
    let scratch = Scratch::new(&[("a.slang", source), ("headers/size.h", "#define WIDTH 7")]);
    for flags in ["-Iheaders -DHEIGHT=3", "-I headers -D HEIGHT=3"] {
        assert!(
            scratch
                .run(&format!("compile a.slang -target wgsl {flags}"))
                .exits(0)
                .stdout
                .contains("(7, 3, 1)")
        );
    }
}

#[test]
fn what_we_lack_is_refused() {
    let scratch = Scratch::new(&[("two.slang", TWO), ("none.slang", "int unused() { return 1; }")]);
    for flags in [
        "",
        "-target spirv",
        "-target dxil -o out.dxil",
        "-o out.txt",
        "-o out.spv -stage tiles",
        "-o out.spv -preserve-params",
        "-o out.spv -obfuscate",
        "-o out.spv -target wgsl -target spirv",
        "-o a.spv -o b.spv",
        "-target wgsl -o two.slang",
    ] {
        scratch.run(&format!("compile two.slang {flags}")).exits(2);
    }
    assert_eq!(scratch.text("two.slang"), TWO);
    assert_eq!(std::fs::read_dir(scratch.path("")).unwrap().count(), 2);
    scratch.run("compile none.slang -o out.spv").exits(1).says("no entry point");
}

#[test]
fn host_code_is_only_partitioned_if_it_is_asked_for() {
    let source = format!("{TWO}\nexport int main() {{ GroupMemoryBarrierWithGroupSync(); return 0; }}");
    let scratch = Scratch::new(&[("mixed.slang", &source)]);
    scratch.run("compile mixed.slang -o out.spv").exits(0);
    scratch
        .run("compile mixed.slang -o out.spv -heterogeneous")
        .exits(1)
        .says("host code reaches device-only code");
}
