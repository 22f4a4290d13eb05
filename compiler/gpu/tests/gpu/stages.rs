//! Vertex and fragment shaders: the pixels that they draw, and whether glslang takes their GLSL and HLSL.

use std::path::PathBuf;
use std::process::Command;

use slang_frontend::Api;
use slang_gpu::Options;
use slang_ir::layout::Defaults;
use slang_ir::{KernelKind, Module, Partition, Target};
use slang_test_support::direct::{Shader, gpu};

use crate::draw::{CLEAR, SIDE, draw};
use crate::support::{compile_with, pipe_through, spirv, wgsl};

/// The pixel at a column and row, worked out from the shader's source.
type Pixel = fn(f32, f32) -> [f32; 4];

/// Where the middle of a pixel lies, from 0 to 1.
fn middle(at: f32) -> f32 {
    (at + 0.5) / SIDE as f32
}

pub const PAIRS: [(&str, Pixel); 12] = [
    ("position", |x, y| [middle(x), middle(y), x + 0.5, y + 0.5]),
    ("flat", |_, _| [10.0, -10.0, 1.0, 4.0]),
    ("perspective", |x, _| {
        // The far vertex has a weight of u / 2 on the screen, a w of 3, and the value 2.
        let far = middle(x) / 2.0;
        let inverse_w = 1.0 - far + far / 3.0;
        let corrected = far * 2.0 / 3.0 / inverse_w;
        [corrected, middle(x), corrected, inverse_w]
    }),
    ("derivatives", |_, y| [0.125, 3.0, y + 0.5, 7.0]),
    ("discard", |x, y| if x % 3.0 == 0.0 || y >= 5.0 { CLEAR } else { [x % 3.0; 4] }),
    ("uniforms", |x, y| {
        // In std140 the columns start at word 0, the rows at 12, `three` at 20 and the list at 24.
        let row = 12.0 + 4.0 * (y % 2.0);
        [4.0 * (x % 3.0) + y % 2.0, row + 2.0 * (row + 2.0), 22.0 + 23.0, 24.0 + 4.0 * (x % 2.0)]
    }),
    ("push_constants", |x, _| [9.0, 16.0 + x % 4.0, 3.0, 7.0]),
    ("texture", |x, y| [x, y, y, 6.0].map(|at| (at / 2.0).floor() * 60.0)),
    ("aggregates", |x, y| {
        [4.0, if x % 2.0 == 0.0 { 4.0 } else { middle(y) }, 10.0 * (y % 2.0 + 1.0) + x % 3.0, 0.0]
    }),
    ("indices", |_, _| [8.0, 1.0, 1.0, 0.0]),
    ("depth", |x, _| if x < 4.0 { [7.0; 4] } else { CLEAR }),
    ("specialization", |_, _| [1.5, 6.0, -1.0, 0.0]),
];

fn load(name: &str, api: Api, layout: Defaults) -> Module {
    let folder = PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("tests/gpu/stages");
    let options =
        slang_frontend::Options { layout, api: Some(api), include_dirs: vec![folder], ..Default::default() };
    compile_with(&format!("#include \"{name}.slang\""), &options)
}

fn assert_draws(name: &str, pixels: Vec<[f32; 4]>, expected: Pixel) {
    assert_eq!(pixels.len() as u32, SIDE * SIDE);
    for (found, at) in pixels.into_iter().zip(0..) {
        let (x, y) = ((at % SIDE) as f32, (at / SIDE) as f32);
        let is_close =
            found.iter().zip(expected(x, y)).all(|(found, expected)| (found - expected).abs() < 1e-3);
        assert!(is_close, "{name} at ({x}, {y}): {found:?} is not {:?}", expected(x, y));
    }
}

#[test]
fn spirv_draws_the_right_pixels() {
    for (name, expected) in PAIRS {
        let words = spirv(&load(name, Api::Vulkan, Defaults::SHADER), &Options::default());
        gpu()
            .into_iter()
            .for_each(|gpu| assert_draws(name, draw(gpu, Shader::Spirv(words.clone()), &[]), expected));
    }
}

#[test]
fn wgsl_draws_the_right_pixels() {
    for (name, expected) in PAIRS {
        let module = Box::new(wgsl(&load(name, Api::WebGpu, Defaults::SHADER), &Options::default()));
        gpu()
            .into_iter()
            .for_each(|gpu| assert_draws(name, draw(gpu, Shader::Wgsl(module.clone()), &[]), expected));
    }
}

#[test]
fn a_pipeline_can_replace_specialization_constants() {
    let Some(gpu) = gpu() else { return };
    let module = wgsl(&load("specialization", Api::WebGpu, Defaults::SHADER), &Options::default());
    let pixels = draw(gpu, Shader::Wgsl(module.into()), &[("5", 4.0), ("0", 2.0), ("6", 0.0)]);
    assert_draws("specialization", pixels, |_, _| [8.0, 8.0, 1.0, 0.0]);
}

#[test]
fn a_demoted_fragment_draws_nothing() {
    let (name, expected) = PAIRS[4];
    let words =
        spirv(&load(name, Api::Vulkan, Defaults::SHADER), &Options { demote: true, ..Options::default() });
    gpu()
        .into_iter()
        .for_each(|gpu| assert_draws(name, draw(gpu, Shader::Spirv(words.clone()), &[]), expected));
}

#[test]
fn glslang_takes_glsl_and_hlsl() {
    for (target, api, layout) in
        [(Target::Glsl, Api::Vulkan, Defaults::SHADER), (Target::Hlsl, Api::Direct3d, Defaults::DIRECT3D)]
    {
        for module in PAIRS.map(|(name, _)| load(name, api, layout)) {
            for (id, kernel) in module.kernels.iter() {
                let text =
                    slang_gpu::text(Partition::new(&module, &[id], target).unwrap(), &Options::default())
                        .unwrap();
                let mut command = Command::new("glslangValidator");
                command.args([
                    "--stdin",
                    "-S",
                    if kernel.kind == KernelKind::Vertex { "vert" } else { "frag" },
                ]);
                command.args([
                    "--target-env",
                    "vulkan1.1",
                    "-o",
                    &format!("{}/stage.spv", env!("CARGO_TARGET_TMPDIR")),
                ]);
                if target == Target::Hlsl {
                    command.args(["-D", "-e", &kernel.name]);
                }
                pipe_through(command, text.as_bytes());
            }
        }
    }
}

/// The text that naga writes is edited afterwards, by words that a user's names may have too.
#[test]
fn names_like_nagas_own_words_stay() {
    let source = "RWStructuredBuffer<int> values;
        int pick(int LOC7, bool first) { return select(first, 3, LOC7); }
        [shader(\"compute\")] [numthreads(1, 1, 1)] void run(uint3 id : SV_DispatchThreadID)
        {
            int binding = 5;
            for (int i = 0; i < values[1]; i++) binding += values[binding];
            values[0] = pick(binding, id.x > 2);
        }";
    let module = crate::support::compile(source, Defaults::SHADER);
    for (target, wanted) in [(Target::Glsl, " binding = 5;"), (Target::Hlsl, " : LOC7_)")] {
        let text = slang_gpu::text(crate::support::partition(&module, target), &Options::default()).unwrap();
        assert!(text.contains(wanted), "{text}");
    }
}
