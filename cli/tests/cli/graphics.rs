//! `compile` in a renderer's build. The places that are expected are those that slangc 2026.14 gives.

use serde_json::{Value, json};

use crate::support::{Scratch, devices, has_tool, holds, validate_spirv};

const SCENE: &str = r#"
struct Material { float4 tint; Texture2D albedo; SamplerState wrap; float weights[2]; }
struct Pushed { float4x4 model; uint index; }
uniform float time;
ParameterBlock<Material> material;
[vk::push_constant] ConstantBuffer<Pushed> pushed;
[vk::constant_id(3)] const int count = 4;
[vk::binding(5, 2)] RWStructuredBuffer<float> log : register(u4, space2);
Sampler2D shadow;
cbuffer Light { float3 direction : packoffset(c1); float power : packoffset(c0.y); }

struct Between { float4 position : SV_Position; nointerpolation float2 uv : TEXCOORD3; float3 normal : NORMAL; }

[shader("vertex")]
Between vs(float3 position : POSITION, float2x2 turn : TURN, [vk::location(7)] float2 uv : TEXCOORD1)
{
    return { mul(pushed.model, float4(position, time)), mul(turn, uv), direction * power };
}

[shader("fragment")]
float4 fs(Between b) : SV_Target
{
    log[0] = count;
    return material.albedo.Sample(material.wrap, b.uv) * material.weights[1] * shadow.Sample(b.uv) * b.normal.x;
}
"#;

fn reflection(source: &str, flags: &str) -> Value {
    let scratch = Scratch::new(&[("a.slang", source)]);
    scratch.run(&format!("compile a.slang -o a.out -reflection-json a.json {flags}")).exits(0);
    scratch.json("a.json")
}

/// Each as `name kind set:index`, or for plain data `name uniform offset`.
fn places(variables: &Value) -> Vec<String> {
    let places = variables.as_array().unwrap().iter().flat_map(|variable| {
        let bindings =
            variable.get("binding").into_iter().chain(variable["bindings"].as_array().into_iter().flatten());
        bindings.map(|binding| {
            let place = binding.get("offset").map_or_else(
                || format!("{}:{}", binding["space"].as_u64().unwrap_or(0), binding["index"]),
                Value::to_string,
            );
            format!("{} {} {place}", variable["name"].as_str().unwrap(), binding["kind"].as_str().unwrap())
        })
    });
    places.collect()
}

#[test]
fn reflection_says_where_everything_is() {
    let found = reflection(SCENE, "-target spirv");
    let expected = [
        "time uniform 0",
        "material subElementRegisterSpace 0:1",
        "pushed pushConstantBuffer 0:0",
        "count specializationConstant 0:3",
        "log descriptorTableSlot 2:5",
        "shadow descriptorTableSlot 0:1",
        "Light descriptorTableSlot 0:2",
    ];
    assert_eq!(places(&found["parameters"]), expected);
    let fields = |position: usize| places(&found["parameters"][position]["type"]["elementType"]["fields"]);
    let expected = [
        "tint uniform 0",
        "albedo descriptorTableSlot 0:1",
        "wrap descriptorTableSlot 0:2",
        "weights uniform 16",
    ];
    assert_eq!(fields(1), expected);
    assert_eq!(fields(6), ["direction uniform 16", "power uniform 4"]);

    let vertex = &found["entryPoints"][0];
    assert_eq!((&vertex["name"], &vertex["stage"]), (&json!("vs"), &json!("vertex")));
    assert_eq!(
        places(&vertex["parameters"]),
        ["position varyingInput 0:0", "turn varyingInput 0:1", "uv varyingInput 0:7"]
    );
    assert_eq!(
        places(&vertex["result"]["type"]["fields"]),
        ["uv varyingOutput 0:0", "normal varyingOutput 0:1"]
    );
    let uses_log = |entry: usize| &found["entryPoints"][entry]["bindings"][4]["binding"]["used"];
    assert_eq!([uses_log(0), uses_log(1)], [0, 1]);
}

#[test]
fn each_language_declares_what_slangc_does() {
    let scratch = Scratch::new(&[("a.slang", SCENE)]);
    let cases: [(&str, &[&str]); 5] = [
        (
            "wgsl",
            &[
                "@group(1) @binding(1)\nvar material_albedo",
                "@id(3) override count: i32 = 4i",
                "var<immediate>",
                "@location(7) uv",
            ],
        ),
        (
            "hlsl -profile sm_6_0",
            &[
                "log_ : register(u4, space2)",
                "material_wrap : register(s0, space1)",
                "Light : register(b2)",
                " : TEXCOORD3",
                " : TURN1",
            ],
        ),
        (
            "metal",
            &[
                "[[function_constant(3)]]",
                "[[attribute(7)]]",
                "[[user(TEXCOORD_3), flat]]",
                "[[buffer(4)]]",
                "[[texture(1)]]",
            ],
        ),
        (
            "glsl -entry vs",
            &["push_constant) uniform", "location = 7) in vec2", "set = 0, binding = 2) uniform"],
        ),
        (
            "glsl -entry fs",
            &[
                "layout(constant_id = 3)",
                "set = 1, binding = 2) uniform sampler ",
                "set = 0, binding = 1) uniform sampler2D",
            ],
        ),
    ];
    for (flags, declarations) in cases {
        let text = scratch.run(&format!("compile a.slang -target {flags}")).exits(0).stdout;
        declarations
            .iter()
            .for_each(|declaration| assert!(text.contains(declaration), "no `{declaration}` in\n{text}"));
    }
    scratch.run("compile a.slang -target glsl").exits(1).says("one entry point");
}

#[test]
fn one_call_makes_several_targets_and_a_depfile() {
    let scratch = Scratch::new(&[("a.slang", "#include \"the scene.h\""), ("the scene.h", SCENE)]);
    let flags = "-profile SPIRV_1_4 -emit-spirv-directly -fvk-use-entrypoint-name -fspv-reflect -fp-mode fast -O2 -g1";
    scratch.run(&format!("compile a.slang {flags} -entry vs -entry fs -stage pixel -o a.spv -o a.hlsl -o a.metal -depfile a.d")).exits(0);
    assert!(holds(&scratch.read("a.spv"), b"TEXCOORD3\0") && scratch.text("a.metal").contains("fragment "));
    let rules = scratch.text("a.d");
    assert_eq!(
        rules.lines().map(|rule| rule.split(':').next().unwrap()).collect::<Vec<_>>(),
        ["a.spv", "a.hlsl", "a.metal"]
    );
    assert!(
        rules.lines().all(|rule| rule.contains("a.slang ") && rule.ends_with("the\\ scene.h")),
        "{rules}"
    );
    if has_tool("spirv-val") {
        validate_spirv(&scratch.path("a.spv")).exits(0);
    }
    scratch.run("compile a.slang -target dxil -o a.dxil").exits(2).says("-target hlsl");
    scratch.run("compile a.slang -o a.dxbc").exits(2).says("-target hlsl");
}

#[test]
fn shifts_and_layouts_move_parameters() {
    let source = "struct S { float a; float3 b; float2 c[2]; float d; }
        RWStructuredBuffer<int> u; Texture2D first; Texture2D stated : register(t0); ConstantBuffer<S> c; int loose;
        [shader(\"compute\")] [numthreads(1, 1, 1)] void main() {}";
    let shifted = reflection(source, "-target spirv -fvk-t-shift 10 all -fvk-b-shift 20 0");
    let expected = [
        "u descriptorTableSlot 0:0",
        "first shaderResource 0:11",
        "stated shaderResource 0:10",
        "c constantBuffer 0:21",
    ];
    assert_eq!(places(&shifted["parameters"])[..4], expected);
    for (flags, offsets) in [
        ("spirv", [0, 16, 32, 64]),
        ("spirv -fvk-use-scalar-layout", [0, 4, 16, 32]),
        ("spirv -fvk-use-dx-layout", [0, 4, 16, 40]),
        ("hlsl", [0, 4, 16, 40]),
        ("metal", [0, 16, 32, 48]),
    ] {
        let found = reflection(source, &format!("-target {flags}"));
        let offset = |field: usize| {
            found["parameters"][3]["type"]["elementType"]["fields"][field]["binding"]["offset"].clone()
        };
        assert_eq!([0, 1, 2, 3].map(offset), offsets, "{flags}");
    }
}

#[test]
fn what_a_stage_or_target_lacks_shows_the_calls() {
    let cases = [
        ("vertex", "spirv", "ddx(x)", "fragment-only"),
        ("fragment", "spirv", "shared", "compute-only"),
        ("fragment", "metal", "float(double(x) / 3)", "lacks `double`"),
        ("fragment", "glsl", "half(x) / 3", "lacks `half`"),
    ];
    for (stage, target, value, message) in cases {
        let source = format!(
            "groupshared float shared;\nfloat inner(float x) {{ return {value}; }}\nfloat outer(float x) {{ return inner(x); }}
            float4 main(float x) : {} {{ return outer(x); }}",
            if stage == "vertex" { "SV_Position" } else { "SV_Target" }
        );
        let scratch = Scratch::new(&[("a.slang", &source)]);
        let outcome =
            scratch.run(&format!("compile a.slang -stage {stage} -target {target} -o a.out")).exits(1);
        outcome.says(message).says("a.slang:2:").says("main -> outer -> inner");
        assert!(!scratch.path("a.out").exists());
    }
}

#[test]
fn wrong_interfaces_are_refused() {
    for (declarations, message) in [
        (
            "float4 main([vk::location(1)] float a, [vk::location(1)] float b) : SV_Target { return a + b; }",
            "in one place",
        ),
        (
            "struct S { [vk::location(1)] float a; float b; } float4 main(S s) : SV_Target { return s.a; }",
            "or none",
        ),
        ("float4 main(uint id : SV_VertexID) : SV_Target { return id; }", "not an input of this stage"),
        ("double main() : SV_Target { return 1; }", "at most 32 bits"),
        ("[vk::binding(-1)] Texture2D t; float4 main() : SV_Target { return t[0]; }", "numbers from 0"),
        (
            "struct S { float4 a; [vk::offset(8)] float b; } S s; float4 main() : SV_Target { return s.b; }",
            "overlaps",
        ),
        (
            "[vk::push_constant] float a; float4 main(uniform float b) : SV_Target { return a + b; }",
            "two blocks of push constants",
        ),
    ] {
        Scratch::new(&[("a.slang", declarations)])
            .run("compile a.slang -profile ps_6_0 -o a.spv")
            .exits(1)
            .says(message);
    }
}

const MIXED: &str = r#"
struct Point { float4 position : SV_Position; }
[shader("vertex")] Point place(float4 position) { return { position }; }
[shader("fragment")] float4 shade(Point at) : SV_Target { return ddx(at.position); }

[shader("geometry")] [maxvertexcount(3)]
void grow(triangle Point corners[3], inout TriangleStream<Point> stream) { stream.Append(corners[0]); }
[shader("raygeneration")] void cast() { NotEvenDeclared(); }

export int main()
{
    let device = Device.open();
    let values = device.buffer<int>(1);
    __GPU_FOREACH(device, uint3(1, 1, 1), LAMBDA(uint3 id) { values[0] = 42; });
    printf("%d\n", values[0]);
    return 0;
}
"#;

#[test]
fn stages_do_not_disturb_each_other_or_a_program() {
    let scratch = Scratch::new(&[("a.slang", MIXED)]);
    let outcome =
        scratch.run("compile a.slang -target wgsl").exits(0).says("`geometry` stage").says("is left out");
    assert!(outcome.stdout.contains("fn place(") && outcome.stdout.contains("fn shade("));
    scratch
        .run("compile a.slang -target wgsl -entry grow")
        .exits(1)
        .says("does not support the `geometry` stage");
    for device in devices() {
        scratch.run(&format!("run a.slang --device {device}")).prints("42\n");
    }
}

#[test]
fn the_spirv_device_runs_our_own_spirv() {
    let source = "//TEST:COMPARE_COMPUTE(filecheck-buffer=CHECK):-vk -output-using-type
//TEST_INPUT:ubuffer(data=[20], stride=4):out,name=values
RWStructuredBuffer<int> values;
[numthreads(1, 1, 1)] void computeMain() { __target_switch { case spirv: values[0] += 3; break; default: break; } }
// CHECK: 23";
    if crate::support::has_wgpu() {
        let scratch = Scratch::new(&[("a.slang", source)]);
        scratch.run("test a.slang --device spirv --json a.json").exits(0);
        assert_eq!(scratch.json("a.json")["tests"][0]["status"], "passed");
        scratch.run("test a.slang --device wgpu").exits(1);
    }
}

const VULKAN_ONLY: &str = r#"
struct Node { bool flag; float3 at; float2x2 turn; Node* next; uint count; }
struct Pushed { [vk::offset(64)] Node* first; }
[vk::push_constant] Pushed pushed;
Texture2D textures[];
Sampler2D combined[];
Texture2D plain;
SamplerState wrap;
[vk::input_attachment_index(2)] SubpassInput color;
[vk::constant_id(4)] const uint width = 32;

[shader("fragment")]
float4 fs(float2 uv : UV, uint which : WHICH) : SV_Target
{
    let chosen = uv.x > 0.5 ? textures[NonUniformResourceIndex(which)] : plain;
    return chosen.Sample(wrap, uv) + combined[which].Sample(uv) + color.SubpassLoad();
}

[shader("compute")] [numthreads(width, 2, 1)]
void cs(uint id : SV_DispatchThreadID)
{
    let node = pushed.first[id].next;
    node.turn[1] = node.flag ? node.at.xy : 0;
    InterlockedAdd(node.count, width);
}
"#;

#[test]
fn spirv_has_what_only_vulkan_can_do() {
    let scratch = Scratch::new(&[("a.slang", VULKAN_ONLY)]);
    scratch.run("compile a.slang -o a.spv").exits(0);
    let words = words(&scratch, "a.spv");
    // The first word of `OpDecorate` or `OpMemberDecorate`, and the last ones.
    let has = |opcode: u32, last: &[u32]| {
        let length = last.len() + 2;
        words.windows(length).any(|found| found[0] == (length as u32) << 16 | opcode && found.ends_with(last))
    };
    let (spec_id, offset, input_attachment_index, non_uniform) = (1, 35, 43, 5300);
    assert!(has(71, &[spec_id, 4]) && has(71, &[input_attachment_index, 2]) && has(71, &[non_uniform]));
    assert!(has(72, &[0, offset, 64]));
    if has_tool("spirv-val") {
        let mut validator = std::process::Command::new("spirv-val");
        assert!(
            validator
                .args(["--target-env", "vulkan1.3"])
                .arg(scratch.path("a.spv"))
                .status()
                .unwrap()
                .success()
        );
    }
    for target in ["wgsl", "hlsl", "metal", "glsl -entry fs", "glsl -entry cs"] {
        scratch.run(&format!("compile a.slang -target {target}")).exits(1).says("E0900");
    }
}

#[test]
fn each_entry_point_has_its_own_generic_arguments() {
    let source = "RWStructuredBuffer<uint> sizes;
        void one<T>() { sizes[0] = 100 + sizeof(T); } void two<T>() { sizes[0] = 200 + sizeof(T); }";
    let scratch = Scratch::new(&[("a.slang", source)]);
    let text = scratch
        .run("compile a.slang -target wgsl -entry one -specialize half -entry two -specialize float3")
        .exits(0)
        .stdout;
    assert!(text.contains("102u") && text.contains("212u"), "{text}");
}

#[test]
fn a_device_barrier_makes_writable_buffers_coherent() {
    let source = "StructuredBuffer<uint> given; globallycoherent RWStructuredBuffer<uint> sums;
        [numthreads(2, 1, 1)] void main(uint id : SV_DispatchThreadID) {
            sums[id] = given[id]; BARRIER(); sums[id + 2] = sums[1 - id];
        }";
    let scratch = Scratch::new(&[("a.slang", source)]);
    for (barrier, count) in [("DeviceMemoryBarrierWithGroupSync", 1), ("GroupMemoryBarrierWithGroupSync", 0)]
    {
        let compile = |flags: &str| {
            scratch.run(&format!("compile a.slang -entry main -DBARRIER={barrier} {flags}")).exits(0).stdout
        };
        assert_eq!(compile("-target hlsl").matches("globallycoherent RWByteAddressBuffer").count(), count);
        assert_eq!(compile("-target glsl").matches("coherent buffer").count(), count);
        compile("-o a.spv");
        let (decorate, coherent) = (3 << 16 | 71, 23);
        let found =
            words(&scratch, "a.spv").windows(3).filter(|it| [it[0], it[2]] == [decorate, coherent]).count();
        assert_eq!(found, count);
    }
}

fn words(scratch: &Scratch, file: &str) -> Vec<u32> {
    scratch.read(file).as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect()
}
