//! Sets, bindings, offsets and names. What is expected is what slangc 2026.14 gives.

use std::collections::BTreeMap;

use rspirv::dr::Operand;
use rspirv::spirv::{Decoration, Op, StorageClass};
use slang_gpu::Options;
use slang_ir::layout::Defaults;

use crate::support::{compile, spirv, wgsl};

const PARAMETERS: &str = r#"
struct Material { float3 color; StructuredBuffer<float> table; float gloss; }
struct Scene { float4 sun; RWStructuredBuffer<float> log; ConstantBuffer<Material> floor; }
RWStructuredBuffer<float> first;
uniform float time;
[[vk::binding(2)]] RWStructuredBuffer<float> fixed;
StructuredBuffer<float> unused;
ConstantBuffer<Material> wall;
ParameterBlock<Scene> scene;
uniform Material loose;
[[vk::binding(0, 1)]] RWStructuredBuffer<float> other;
uniform float2x3 turn;

[shader("compute")] [numthreads(4, 1, 1)]
void pass1(uniform float3 shift, uniform RWStructuredBuffer<float> result, uniform float weights[2])
{
    result[0] = shift.x + weights[1] + time + first[0] + fixed[0] + wall.gloss + wall.table[0] + scene.sun.x + scene.log[0]
        + scene.floor.gloss + scene.floor.table[0] + loose.gloss + loose.table[0] + other[0] + turn[1][2];
}

[shader("compute")] [numthreads(4, 1, 1)]
void second(uniform RWStructuredBuffer<float> copy, uniform float scale) { copy[0] = scale * time + first[0]; }
"#;

/// Each variable as `name set:binding` or `name push`, each struct as `name [offsets]`, and each entry point.
fn describe(words: &[u32]) -> Vec<String> {
    let module = rspirv::dr::load_words(words).unwrap();
    let mut decorations = BTreeMap::<_, Vec<u32>>::new();
    for annotation in &module.annotations {
        if let [Operand::IdRef(id), .., Operand::Decoration(kind), Operand::LiteralBit32(value)] =
            annotation.operands[..]
        {
            decorations.entry((id, kind)).or_default().push(value);
        }
    }
    let is_pushed = |id| {
        let mut variables =
            module.types_global_values.iter().filter(|declared| declared.class.opcode == Op::Variable);
        variables.any(|variable| {
            variable.result_id == Some(id) && variable.operands[0] == StorageClass::PushConstant.into()
        })
    };
    let named = module.debug_names.iter().filter_map(|name| {
        let [Operand::IdRef(id), Operand::LiteralString(name)] = &name.operands[..] else { return None };
        match [Decoration::DescriptorSet, Decoration::Binding, Decoration::Offset]
            .map(|kind| decorations.get(&(*id, kind)))
        {
            [Some(set), Some(binding), _] => Some(format!("{name} {}:{}", set[0], binding[0])),
            [.., Some(offsets)] => Some(format!("{name} {offsets:?}")),
            _ => is_pushed(*id).then(|| format!("{name} push")),
        }
    });
    named
        .chain(
            module
                .entry_points
                .iter()
                .map(|entry| format!("entry {}", entry.operands[2].unwrap_literal_string())),
        )
        .collect()
}

#[track_caller]
fn assert_same(mut found: Vec<String>, expected: &str) {
    let mut expected: Vec<_> = expected.split(';').map(str::trim).collect();
    found.sort();
    expected.sort();
    assert_eq!(found, expected);
}

#[test]
fn spirv_has_slangcs() {
    assert_same(
        describe(&spirv(&compile(PARAMETERS, Defaults::SHADER), &Options::default())),
        "globalParams 0:0; first 0:1; fixed 0:2; wall 0:4; wall.table 0:5; loose.table 0:6; result 0:7; copy 0:8; other 1:0;
         scene 2:0; scene.log 2:1; scene_floor 2:2; scene.floor.table 2:3; entryPointParams push; entryPointParams push;
         GlobalParams [0, 16, 32]; Material [0, 12]; Material [0, 12]; Scene [0]; EntryPointParams [0, 12]; EntryPointParams [0];
         entry pass1; entry second",
    );
}

#[test]
fn wgsl_has_slangcs() {
    let module = wgsl(&compile(PARAMETERS, Defaults::SHADER), &Options::default());
    let globals = module.global_variables.iter().map(|(_, global)| {
        format!(
            "{} {}:{}",
            global.name.as_ref().unwrap(),
            global.binding.unwrap().group,
            global.binding.unwrap().binding
        )
    });
    assert_same(
        globals.chain(module.entry_points.iter().map(|entry| format!("entry {}", entry.name))).collect(),
        "globalParams 0:0; first 0:1; fixed 0:2; wall 0:4; wall_table 0:5; loose_table 0:6; entryPointParams_1 0:7; result 0:8;
         entryPointParams 0:9; copy 0:10; other 1:0; scene 2:0; scene_log 2:1; scene_floor 2:2; scene_floor_table 2:3;
         entry pass1; entry second",
    );
}

#[test]
fn an_array_of_buffers_is_one_binding_and_a_lone_entry_point_is_main() {
    let text = r#"
        StructuredBuffer<float> layers[3];
        RWStructuredBuffer<float> result;
        [shader("compute")] [numthreads(4, 1, 1)]
        void blend(uint3 id : SV_DispatchThreadID) { uint count, stride; layers[1].GetDimensions(count, stride); result[id.x] = layers[id.y][count - 1]; }"#;
    assert_same(
        describe(&spirv(&compile(text, Defaults::SHADER), &Options::default())),
        "layers 0:0; result 0:1; entry main",
    );
}

#[test]
fn a_parameter_block_takes_set_zero_if_nothing_else_does() {
    let text = r#"
        struct Outputs { RWStructuredBuffer<float> values; }
        ParameterBlock<Outputs> outputs;
        [shader("compute")] [numthreads(1, 1, 1)] void fill(uniform float value) { outputs.values[0] = value; }"#;
    let expected = "outputs.values 0:0; entryPointParams push; EntryPointParams [0]; entry main";
    assert_same(describe(&spirv(&compile(text, Defaults::SHADER), &Options::default())), expected);
}

#[test]
fn heterogeneous_kernels_each_have_the_runtimes() {
    let (module, options) =
        (compile(PARAMETERS, Defaults::RUNTIME), Options { heterogeneous: true, ..Options::default() });
    let found = describe(&spirv(&module, &options));
    for expected in
        ["pass1_launch 0:0", "result 0:1", "first 0:2", "fixed 0:3", "second_launch 0:0", "copy 0:1"]
    {
        assert!(found.iter().any(|line| line == expected), "{expected} is not in {found:?}");
    }
    assert_eq!(wgsl(&module, &options).entry_points.len(), 2);
}
