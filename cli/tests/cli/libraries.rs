//! SPIR-V libraries with `link`, and stored modules with `-r`.

use std::process::Command;

use slang_test_support::direct::{Shader, gpu};

use crate::support::{Run, Scratch, has_tool, holds, validate_spirv};

const TONE: &str = "
float knee(float x) { return x / (1 + x); }
export float4 tint() { return float4(0.25, 0.5, 0.75, 1); }
export float compress(float x) { return 8 * knee(x); }";

const PIXEL: &str = r#"float4 tint(); [shader("pixel")] float4 shade() : SV_Target0 { return tint(); }"#;

/// A kernel that has `body` work on `x`, which is each of 0 1 3 7.
fn kernel(declarations: &str, body: &str) -> String {
    format!(
        r#"{declarations}
[vk::binding(1)] RWStructuredBuffer<float> values;
[shader("compute")] [numthreads(4, 1, 1)]
void compressAll(uint3 id : SV_DispatchThreadID) {{ float x = values[id.x]; {body} }}"#
    )
}

fn compressing() -> String {
    kernel("extern float compress(float x);", "values[id.x] = compress(x);")
}

/// Compiles each source to a library of its name.
fn libraries(sources: &[(&str, &str)]) -> Scratch {
    let scratch = Scratch::new(&[]);
    for (name, text) in sources {
        scratch.write(&format!("{name}.slang"), text);
        scratch
            .run(&format!("compile {name}.slang -target spirv -incomplete-library -o {name}.spv"))
            .exits(0);
    }
    scratch
}

fn tool(scratch: &Scratch, line: &str) {
    let mut words = line.split(' ');
    Command::new(words.next().unwrap()).args(words).current_dir(scratch.path("")).outcome().exits(0);
}

#[track_caller]
fn gives(scratch: &Scratch, file: &str, expected: [f32; 4]) {
    if !has_tool("spirv-val") {
        return;
    }
    validate_spirv(&scratch.path(file)).exits(0);
    let Some(gpu) = gpu() else { return };
    let words = scratch.read(file).as_chunks().0.iter().copied().map(u32::from_le_bytes).collect();
    let input = [0f32, 1.0, 3.0, 7.0].map(f32::to_le_bytes).concat();
    let output = gpu.run(Shader::Spirv(words), "main", [1; 3], &[0; 16], &[input]);
    assert_eq!(output[0].as_chunks().0.iter().copied().map(f32::from_le_bytes).collect::<Vec<_>>(), expected);
}

#[test]
fn both_linkers_link_our_libraries() {
    let scratch = libraries(&[("tone", TONE), ("pixel", PIXEL), ("kernel", &compressing())]);
    scratch.run("link kernel.spv tone.spv -o ours.spv").exits(0);
    gives(&scratch, "ours.spv", [0.0, 4.0, 6.0, 7.0]);
    assert!(!holds(&scratch.read("ours.spv"), b"tint"), "what is unused stays");
    if !has_tool("spirv-link") {
        return;
    }
    tool(&scratch, "spirv-link kernel.spv tone.spv --target-env vulkan1.1 -o theirs.spv");
    gives(&scratch, "theirs.spv", [0.0, 4.0, 6.0, 7.0]);
    scratch.run("link tone.spv pixel.spv -o ours.spv").exits(0);
    tool(&scratch, "spirv-link tone.spv pixel.spv --target-env vulkan1.1 -o theirs.spv");
    for file in ["ours.spv", "theirs.spv"] {
        validate_spirv(&scratch.path(file)).exits(0);
    }
}

#[test]
fn structs_references_statics_and_system_values_cross_libraries() {
    let shared = "struct Pair { float2x2 turn; bool flips; };";
    let steps = format!(
        "{shared} static float calls = 10; float half_of(float x);
        namespace steps {{ export void add(Pair pair, inout float sum, out uint lane) {{
            sum += half_of(pair.flips ? pair.turn[1][0] : 0) + calls++; lane = WaveGetLaneIndex(); }} }}"
    );
    let user = kernel(
        &format!("{shared} namespace steps {{ void add(Pair pair, inout float sum, out uint lane); }}"),
        "uint lanes[2]; Pair pair = { float2x2(0, 0, 2 * x, 0), true };
        steps::add(pair, values[id.x], lanes[0]); steps::add(pair, values[id.x], lanes[id.x % 2]);
        values[id.x] += 100 * lanes[0];",
    );
    let half = "export float half_of(float x) { return x / 2; }";
    let scratch = libraries(&[("steps", &steps), ("half", half), ("kernel", &user)]);
    scratch.run("link half.spv kernel.spv steps.spv -o out.spv").exits(0);
    gives(&scratch, "out.spv", [21.0, 124.0, 230.0, 342.0]);
}

#[test]
fn a_library_of_another_tool_links() {
    if !has_tool("spirv-as") {
        return;
    }
    let scratch = libraries(&[("kernel", &compressing())]);
    let text = r#"OpCapability Shader
OpCapability Linkage
%glsl = OpExtInstImport "GLSL.std.450"
OpMemoryModel Logical GLSL450
OpDecorate %f LinkageAttributes "compress" Export
%float = OpTypeFloat 32
%two = OpConstant %float 2
%signature = OpTypeFunction %float %float
%f = OpFunction %float None %signature
%x = OpFunctionParameter %float
%start = OpLabel
%least = OpExtInst %float %glsl FMin %x %two
OpReturnValue %least
OpFunctionEnd"#;
    scratch.write("other.spvasm", text);
    tool(&scratch, "spirv-as other.spvasm --target-env spv1.5 -o other.spv");
    scratch.run("link kernel.spv other.spv -o out.spv").exits(0);
    gives(&scratch, "out.spv", [0.0, 1.0, 2.0, 2.0]);
}

#[test]
fn a_link_that_cannot_work_names_the_symbol() {
    let scratch = libraries(&[
        ("kernel", &compressing()),
        ("tone", TONE),
        ("twin", "export float compress(float x) { return x; }"),
        ("wrong", "export float compress(int x) { return x; }"),
        ("there", "float back(float x); export float compress(float x) { return back(x); }"),
        ("back", "float compress(float x); export float back(float x) { return compress(x); }"),
    ]);
    for others in ["", "tone.spv twin.spv", "wrong.spv", "there.spv back.spv"] {
        scratch.run(&format!("link kernel.spv {others} -o out.spv")).exits(1).says("`compress`");
    }
    scratch.run("link tone.spv -o out.spv").exits(1).says("entry point");
    scratch.write("cut.spv", &scratch.read("tone.spv")[..50]);
    for broken in ["cut.spv", "tone.slang"] {
        scratch.run(&format!("link kernel.spv {broken} -o out.spv")).exits(1).says(broken);
    }
    assert!(!scratch.path("out.spv").exists());
}

#[test]
fn a_constant_operation_of_the_wrong_kind_is_not_valid() {
    // OpConstant, OpSpecConstant, OpSpecConstantOp and OpSwitch, each inside an OpSpecConstantOp.
    for inner in [43, 50, 52, 251] {
        let words = [0x0723_0203_u32, 0x0001_0000, 0, 9, 0, 8 << 16 | 52, 1, 2, inner, 3, 4, 5, 6];
        let scratch = Scratch::new(&[]);
        scratch.write("a.spv", words.map(u32::to_le_bytes).as_flattened());
        scratch.run("link a.spv -o b.spv").exits(1).says("an operation that it cannot have");
    }
}

#[test]
fn what_spirv_cannot_share_is_refused() {
    for (text, cause) in [
        ("export float first(StructuredBuffer<float> all) { return all[0]; }", "takes or returns"),
        ("export int f(int x) { return x; } export float f(float x) { return x; }", "overloaded"),
        ("T pick<T>(T x); export int f() { return pick(1); }", "generic"),
        ("uniform int n; static int twice = 2 * n; export int f() { return twice; }", "first value"),
        ("export uint f() { return WorkgroupSize().x; }", "group's size"),
    ] {
        let scratch = Scratch::new(&[("a.slang", text)]);
        scratch.run("compile a.slang -profile lib_6_6 -o a.spv").exits(1).says(cause).says(".slang-module");
    }
    let scratch = Scratch::new(&[("tone.slang", TONE), ("kernel.slang", &compressing())]);
    scratch
        .run("compile kernel.slang -o a.spv")
        .exits(1)
        .says("`compress` has no body")
        .says("kernel.slang:4:");
    scratch.run("compile tone.slang -incomplete-library -o a.wgsl").exits(1).says("only SPIR-V");
}

#[test]
fn a_stored_module_carries_generics_resources_macros_and_includes() {
    let module = r#"#include "parts/scale.slang"
        extern static const float offset;
        public T twice<T : IArithmetic>(T x) { return x + x; }
        export float fetch(RWStructuredBuffer<float> all, uint at) { return all[at] * SCALE + offset; }"#;
    let user = kernel(
        "import maths; export static const float offset = 1; extern float fetch(RWStructuredBuffer<float> all, uint at);",
        "values[id.x] = twice(fetch(values, id.x));",
    );
    let made = Scratch::new(&[("maths.slang", module), ("parts/scale.slang", "#define SCALE (FACTOR + 1)")]);
    made.run("compile maths.slang -DFACTOR=2 -o maths.slang-module").exits(0);
    let scratch = Scratch::new(&[("kernel.slang", &user)]);
    scratch.write("stored/maths.slang-module", made.read("maths.slang-module"));
    for way in ["-r stored/maths.slang-module", "-I stored"] {
        scratch.run(&format!("compile kernel.slang {way} -o out.spv")).exits(0);
        gives(&scratch, "out.spv", [2.0, 8.0, 20.0, 44.0]);
    }
}

/// Users have files like this one, so it must never be written again.
#[test]
fn version_1_of_a_stored_module_opens() {
    let stored = include_str!("tone-version-1.slang-module");
    let scratch = Scratch::new(&[
        ("kernel.slang", &compressing()),
        ("tone.slang-module", stored),
        ("later.slang-module", &stored.replace("\"version\": 1", "\"version\": 999")),
        ("slangc.slang-module", "RIFF\0\0\0\0SLmc"),
    ]);
    scratch.run("compile kernel.slang -r tone.slang-module -o out.spv").exits(0);
    gives(&scratch, "out.spv", [0.0, 4.0, 6.0, 7.0]);
    scratch.run("compile kernel.slang -r later.slang-module -o out.spv").exits(1).says("999");
    scratch
        .run("compile kernel.slang -r slangc.slang-module -o out.spv")
        .exits(1)
        .says("slangc.slang-module");
}
