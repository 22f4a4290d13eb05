//! What `tests/debugging` cannot show of `printf` and `assert` in kernels.

use crate::support::{Scratch, devices};

fn launching(bodies: &[&str], threads: u32) -> Scratch {
    let launch = |body| format!("__GPU_FOREACH(device, grid, LAMBDA(uint3 id) {{ {body} }});\n");
    let source = format!(
        "export int main() {{ let device = Device.open(); let grid = uint3({threads}, 1, 1); let a = device.buffer<uint>({threads});\n{}return 0; }}",
        bodies.iter().map(launch).collect::<String>()
    );
    Scratch::new(&[("k.slang", &source)])
}

#[test]
fn output_that_does_not_fit_is_counted() {
    // A record is 4 + 4 * 16 words.
    let call = format!("printf(\"{}\\n\"{});", "%c".repeat(16), ", uint4(id.x % 10 + 48)".repeat(16));
    let scratch = launching(&[&call, "if (id.x == 0) printf(\"next\\n\");"], 31000);
    for device in devices() {
        let outcome = scratch.run(&format!("run k.slang --interpret --device {device}")).exits(0);
        assert_eq!(outcome.stdout.lines().count(), 30840 + 1, "{device}");
        assert!(outcome.stdout.ends_with("\nnext\n"));
        outcome.says("160 of the 31000 calls of `printf` in `main` are lost: one launch has room for 30840");
    }
}

#[test]
fn only_a_kernel_that_reports_gets_a_log() {
    let bodies = [
        "a[0] = 1;",
        "assert(sizeof(uint) == 4); a[1] = 1;",
        "assert(a[2] == 0);",
        "printf(\"%g\", a[3] * 0.5);",
    ];
    let scratch = launching(&bodies, 1);
    scratch.write("slang.toml", "[build]\ntargets = ['wgpu', 'check']\n[program.k]\nsource = 'k.slang'");
    scratch.run("build -o out").exits(0);
    let manifest = scratch.json("out/k/manifest.json");
    let buffers =
        |kernel: &serde_json::Value| kernel["blobs"]["wgpu"]["info"]["buffers"].as_array().unwrap().len();
    assert_eq!(manifest["kernels"].as_array().unwrap().iter().map(buffers).collect::<Vec<_>>(), [1, 1, 2, 2]);
}

#[test]
fn at_most_one_part_of_a_fused_kernel_reports() {
    let scratch = launching(&["a[id.x] = id.x;", "assert(a[id.x] != 5);", "assert(a[id.x] != 2);"], 8);
    let said = scratch.run("inspect k.slang").exits(0).stdout;
    assert!(said.contains("both may print or fail"), "{said}");
    for device in devices().into_iter().chain(["check"]) {
        let line = format!("run k.slang --interpret --device {device} --profile out.json");
        scratch.run(&line).exits(1).says("a[id.x] != 5").says("thread (5, 0, 0)");
        assert_eq!(scratch.json("out.json")["launches"][0]["kernel"], "main+main");
    }
}

#[test]
fn a_shader_for_another_runtime_drops_assertions_and_refuses_to_print() {
    let shader = |line| {
        format!(
            "RWStructuredBuffer<uint> a; [shader(\"compute\")] [numthreads(1, 1, 1)]\nvoid k() {{ {line} a[0] = 1; }}"
        )
    };
    let scratch = Scratch::new(&[
        ("plain.slang", &shader("")),
        ("asserts.slang", &shader("assert(a[1] == 0);")),
        ("prints.slang", &shader("printf(\"%u\", a[1]);")),
    ]);
    let wgsl = |file| scratch.run(&format!("compile {file}.slang -target wgsl"));
    wgsl("asserts").prints(&wgsl("plain").exits(0).stdout);
    wgsl("prints")
        .exits(1)
        .says("only for compute kernels that cargo-slang's runtime launches")
        .says("prints.slang:2:");
}

#[test]
fn a_kernel_has_no_strings_and_an_assertion_takes_a_literal() {
    launching(&["printf(\"%s\", device.name);"], 1).run("check k.slang").exits(1).says("k.slang:2:");
    launching(&["a[0] = format(\"%u\", id.x).length;"], 1).run("check k.slang").exits(1).says("host-only");
    launching(&["format(\"%u\", id.x);"], 1).run("check k.slang").exits(1).says("host-only");
    launching(&["assert(true, id.x);"], 1)
        .run("check k.slang")
        .exits(1)
        .says("assert(condition, \"message\")");
}
