//! The `check` device: what it reports, and what it lets pass.

use crate::support::{Outcome, Run, Scratch, repository};

/// Runs `body` in two groups of 64 threads, over buffers of 128 elements. `body` is line 5.
fn program(declarations: &str, body: &str) -> String {
    format!(
        "groupshared uint tile[64]; {declarations}
[shader(\"compute\")] [numthreads(64, 1, 1)]
void kernel(uniform RWStructuredBuffer<uint> a, uniform StructuredBuffer<uint> b, uint3 id : SV_DispatchThreadID, uint own : SV_GroupIndex)
{{
{body}
}}
export int main()
{{
    let device = Device.open(\"cpu\");
    let a = device.buffer<uint>(128); var b = device.buffer<uint>(128);
    if (Args.count > 0) b = a;
    SETUP
    __GPU_FOREACH(device, uint3(128, 1, 1), LAMBDA(uint3 id) {{ kernel(a, b, id); }});
    printf(\"%s %u\\n\", device.name, a[0]);
    return 0;
}}"
    )
}

fn check_with(declarations: &str, setup: &str, body: &str, arguments: &str) -> Outcome {
    let source = program(declarations, body).replace("SETUP", setup);
    Scratch::new(&[("k.slang", &source)]).run(&format!("run k.slang --device check --interpret {arguments}"))
}

fn check(body: &str) -> Outcome {
    check_with("", "", body, "")
}

const SYNC: &str = "GroupMemoryBarrierWithGroupSync();";

#[test]
fn a_race_shows_both_threads_with_their_calls() {
    let helpers = "void put(RWStructuredBuffer<uint> to, uint at) { to[at] = 1; }";
    let source = program(helpers, "if (id.x == 3) put(a, 9); if (id.x == 70) a[0] = a[9];");
    let scratch = Scratch::new(&[("k.slang", &source.replace("SETUP", ""))]);
    let expected = "\
error: data race on `a[9]`
 --> k.slang:5:50
  |
5 | if (id.x == 3) put(a, 9); if (id.x == 70) a[0] = a[9];
  |                                                  ^
note: thread (70, 0, 0) of group (1, 0, 0) reads it
      in `kernel` at k.slang:5:50
      called from `__GPU_FOREACH` at k.slang:13:64
note: thread (3, 0, 0) of group (0, 0, 0) wrote it
      in `put` at k.slang:1:77
      called from `kernel` at k.slang:5:16
      called from `__GPU_FOREACH` at k.slang:13:64
help: no barrier orders two groups: make both atomic, or use two launches or two buffers
";
    for line in ["run k.slang --interpret", "run k.slang"] {
        let outcome = scratch.command(line).env("SLANG_DEVICE", "check").outcome().exits(1);
        assert_eq!((outcome.stderr.as_str(), outcome.stdout.as_str()), (expected, ""));
    }
    scratch.run("build k.slang -o out").exits(0);
    scratch.run("run out --device check").exits(1).says("in `put` at k.slang:1:77");
    scratch.run("run out --device cpu").exits(0);
}

#[test]
fn races_are_found_whichever_thread_runs_first() {
    for (body, place) in [
        ("a[0] += 1;", "`a[0]`"),
        ("a[7] = own;", "`a[7]`"),
        ("a[id.x] = a[(id.x + 1) % 128];", "`a[1]`"),
        ("if (id.x > 0) a[id.x] = a[id.x - 1];", "`a[1]`"),
        ("let first = a[0]; WaveActiveSum(first); if (id.x == 0) a[0] = 1;", "`a[0]`"),
        ("if (id.x == 0) a[0] = 0; AllMemoryBarrierWithGroupSync(); InterlockedAdd(a[0], 1);", "`a[0]`"),
        ("InterlockedAdd(a[0], 1); if (id.x == 127) a[1] = a[0];", "`a[0]`"),
        ("a[id.x] = 1; SYNC a[id.x ^ 1] = 2;", "`a[1]`"),
        ("tile[own] = 1; a[id.x] = tile[own / 2];", "`tile[0]`"),
        ("tile[own] = 1; GroupMemoryBarrier(); a[id.x] = tile[63 - own];", "`tile[63]`"),
        ("tile[own] = 1; DeviceMemoryBarrierWithGroupSync(); a[id.x] = tile[63 - own];", "`tile[63]`"),
        ("for (uint i = 0; i < 2; i++) { tile[own] = i; SYNC a[id.x] += tile[63 - own]; }", "`tile["),
    ] {
        check(&body.replace("SYNC", SYNC))
            .exits(1)
            .says(&format!("data race on {place}"))
            .says("--> k.slang:5:");
    }
    check(&format!("a[id.x] = 1; {SYNC} a[id.x ^ 1] = 2;")).says("orders only groupshared memory");

    let shifts = "a[id.x] = b[(id.x + 1) % 128];";
    check(shifts).prints("check 0\n");
    check_with("", "", shifts, "-- aliased").exits(1).says("data race on `a[1]`");
}

#[test]
fn a_report_names_the_part_of_the_memory() {
    let cell = "struct Cell { uint8_t low; uint8_t high; float3 at; } RWStructuredBuffer<Cell> cells;";
    let cells = |body| check_with(cell, "cells = device.buffer<Cell>(128);", body, "");
    cells("cells[id.x].low = 1; cells[id.x ^ 1].high = 2; cells[id.x].at.xy = 1; cells[id.x ^ 1].at.z = 2;")
        .exits(0);
    cells("cells[id.x].low = cells[id.x ^ 1].high;").exits(0);
    cells("cells[id.x / 2].high = 1;").exits(1).says("data race on `cells[0].high`");

    let bytes = |body| check_with("RWByteAddressBuffer bytes;", "bytes = a;", body, "");
    bytes("bytes.Store<uint16_t>(id.x * 2, bytes.Load<uint16_t>(id.x * 2) + 1);").prints("check 65537\n");
    bytes("bytes.Store(id.x / 2 * 4 + 8, 1);").exits(1).says("data race on byte 8 of `bytes`");

    let image =
        |body| check_with("RWTexture2D<float> image;", "image = device.texture2D<float>(16, 8);", body, "");
    image("image[uint2(id.x % 16, id.x / 16)] += 1;").exits(0);
    image("image[uint2(id.x % 16, 0)] = 1;").exits(1).says("data race on a texel of `image`");
    image("image[uint2(id.x, 0)] = 1;")
        .exits(1)
        .says("index 16 is out of range for a length of 16")
        .says("k.slang:5:");
}

#[test]
fn an_index_out_of_range_shows_its_thread() {
    for (body, message, thread) in [
        ("a[id.x + 1] = 1;", "cannot write `a`: index 128 is out of range for a length of 128", 127),
        ("a[id.x] = b[id.x - 1];", "cannot read `b`: index 4294967295 is out of range", 0),
        ("tile[id.x] = 1;", "cannot write `tile`: index 64 is out of range for a length of 64", 64),
        ("uint few[3] = { 1, 2, 3 }; a[id.x] = few[own];", "cannot read `few`: index 3", 3),
        ("InterlockedAdd(a[id.x * 2], 1);", "`a`: index 128 is out of range", 64),
    ] {
        check(body).exits(1).says(message).says(&format!("thread ({thread}, 0, 0)")).says("--> k.slang:5:");
    }
}

#[test]
fn groupshared_memory_must_be_written_by_each_group_before_it_is_read() {
    for (body, place, thread) in [
        ("if (own < 63) tile[own] = 1; SYNC a[id.x] = tile[own];", 63, 63),
        ("if (id.x < 64) tile[own] = 1; SYNC a[id.x] = tile[own];", 0, 64),
        ("InterlockedAdd(tile[5], 1);", 5, 0),
    ] {
        check(&body.replace("SYNC", SYNC))
            .exits(1)
            .says(&format!("uninitialized groupshared memory at `tile[{place}]`"))
            .says(&format!("thread ({thread}, 0, 0)"));
    }
}

#[test]
fn a_barrier_must_be_reached_by_the_whole_group() {
    for (body, count, other) in [
        ("if (own < 10) SYNC", 10, "thread (10, 0, 0) of group (0, 0, 0) has ended"),
        ("if (id.x >= 100) return; SYNC", 36, "thread (100, 0, 0) of group (1, 0, 0) has ended"),
        ("if (own % 2 == 0) SYNC else SYNC", 32, "thread (1, 0, 0) of group (0, 0, 0) waits in another"),
        ("for (uint i = 0; i <= own / 63; i++) SYNC", 1, "thread (0, 0, 0) of group (0, 0, 0) has ended"),
    ] {
        check(&body.replace("SYNC", SYNC))
            .exits(1)
            .says(&format!("reaches this barrier: {count} of its 64 threads"))
            .says(other)
            .says("--> k.slang:5:");
    }
}

#[test]
fn what_is_ordered_passes() {
    for (body, first) in [
        ("InterlockedAdd(a[0], b[0] + 1);", 128),
        ("tile[own] = own; SYNC a[id.x] = tile[63 - own];", 63),
        (
            "a[id.x] = own; AllMemoryBarrierWithGroupSync(); let v = a[id.x ^ 1]; AllMemoryBarrierWithGroupSync(); a[id.x] = v;",
            1,
        ),
        ("if (own == 0) tile[0] = 0; SYNC InterlockedAdd(tile[0], 1); SYNC a[id.x] = tile[0];", 64),
        ("tile[own] = own; GroupMemoryBarrierWithWaveSync(); a[id.x] = tile[own ^ 31];", 31),
        // The last group to finish adds up what all have written.
        (
            "if (own != 0) return; a[2 + id.x / 64] = 21; DeviceMemoryBarrier(); uint done; InterlockedAdd(a[1], 1, done); \
             if (done == 1) a[0] = a[2] + a[3];",
            42,
        ),
    ] {
        let outcome = check(&body.replace("SYNC", SYNC));
        assert_eq!(outcome.stderr, "", "{body}");
        outcome.prints(&format!("check {first}\n"));
    }
}

#[test]
fn a_pointer_outlasts_its_launch_and_is_checked_in_the_next() {
    let pointing = |body| {
        let setup = "let far = device.buffer<uint>(128); far.fill(7); kept = device.buffer<uint*>(1);
            __GPU_FOREACH(device, uint3(1, 1, 1), LAMBDA(uint3 id) { kept[0] = &far[0]; });";
        check_with("RWStructuredBuffer<uint*> kept;", setup, body, "")
    };
    pointing("a[id.x] = kept[0][id.x];").prints("check 7\n");
    pointing("kept[0][id.x / 2] = 1;").exits(1).says("data race on byte 0 of a buffer that a pointer names");
    pointing("kept[0][id.x + 1] = 1;")
        .exits(1)
        .says("is in no buffer or variable")
        .says("thread (127, 0, 0)");
}

#[test]
fn an_assertion_shows_its_calls() {
    check_with("void small(uint x) { assert(x < 70); }", "", "small(id.x);", "")
        .exits(1)
        .says("assertion failed: x < 70\n --> k.slang:1:")
        .says("thread (70, 0, 0) of group (1, 0, 0) fails\n      in `small` at k.slang:1:")
        .says("called from `kernel` at k.slang:5:1");
}

#[test]
fn names_and_text_survive_in_the_blob() {
    let declarations = "struct list { uint zero; }; struct f32x2 { list raw; }; static const float odd[2] = { 1.0 / 0.0, -0.0 };";
    let body = r#"f32x2 loop = { { 5 } }; a[id.x] = loop.raw.zero; if (id.x == 0) printf("\r\t\"// \\ %g %g\n", odd[own], odd[own + 1]);"#;
    check_with(declarations, "", body, "").prints("\r\t\"// \\ inf -0\ncheck 5\n");
}

#[test]
fn it_runs_a_kernel_that_requires_another_device() {
    let source =
        program("", "a[id.x] = 5;").replace("SETUP", "").replace("[shader", "[require(cuda)] [shader");
    Scratch::new(&[("k.slang", &source)]).run("run k.slang --device check --interpret").prints("check 5\n");
}

#[test]
fn it_is_silent_on_the_examples() {
    for example in ["examples/hello.slang", "examples/demo/src/demo.slang"] {
        let scratch = Scratch::new(&[]);
        let run = |device| {
            let mut command = scratch.command(&format!("run --interpret --device {device}"));
            command.arg(repository().join(example)).without_rustc().outcome().exits(0)
        };
        let checked = run("check");
        assert_eq!(
            (checked.stdout.replace("check", "cpu"), checked.stderr),
            (run("cpu").stdout, String::new())
        );
    }
}

#[test]
fn it_is_silent_on_the_benchmark_kernels() {
    let launches = [
        ("black_scholes", "256, 1", "x, x, x, y, 0.03, 0.25, 200"),
        ("blur", "16, 16", "x, y, 12"),
        ("hash", "256, 1", "keys, counts, 2, 200"),
        ("histogram", "2048, 1", "x, counts, 1000"),
        ("mandelbrot", "16, 16", "counts, 12, 8"),
        ("matmul_tiled", "32, 32", "x, x, y, 32"),
        ("nbody", "64, 1", "bodies, forces, 0.1, 64"),
        ("raymarch", "8, 8", "y, 7, 8"),
        ("reduce", "1024, 1", "x, y, 1000"),
        ("saxpy", "256, 1", "x, x, y, 2, 200"),
        ("spmv", "128, 1", "x, keys, x, y, 8, 100"),
    ];
    let folder = repository().join("bench/kernels");
    let is_kernel = |entry: &std::fs::DirEntry| entry.path().extension().is_some_and(|it| it == "slang");
    assert_eq!(std::fs::read_dir(&folder).unwrap().flatten().filter(is_kernel).count(), launches.len());
    for (name, grid, arguments) in launches {
        let source = format!(
            "#include \"{name}.slang\"
            export int main() {{
                let device = Device.open();
                let x = device.buffer<float>(1024); let y = device.buffer<float>(1024);
                let keys = device.buffer<uint>(1024); let counts = device.buffer<uint>(1024);
                let bodies = device.buffer<float4>(64); let forces = device.buffer<float4>(64);
                x.fill(0.5);
                __GPU_FOREACH(device, uint3({grid}, 1), LAMBDA(uint3 id) {{ {name}({arguments}, id); }});
                return 0;
            }}"
        );
        let scratch = Scratch::new(&[("main.slang", &source)]);
        let outcome = scratch.command("run main.slang --device check --interpret -I").arg(&folder).outcome();
        assert_eq!(outcome.exits(0).stderr, "", "{name}");
    }
}
