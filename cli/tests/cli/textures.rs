//! PNG files, and what `compile` declares for textures and samplers.

use png::{BitDepth, ColorType};

use crate::support::{Run, Scratch, devices, has_tool, validate_spirv};

/// Prints each pixel of a file on a scale of 65535, and saves its negative.
const INVERT: &str = r#"
export int main()
{
    let device = Device.open();
    let image = device.loadPng(Args.get(0));
    for (uint x = 0; x < 2; x++)
    {
        let pixel = uint4(round(image[uint2(x, 0)] * 65535));
        printf("%x %x %x %x;", pixel.r, pixel.g, pixel.b, pixel.a);
    }
    __GPU_FOREACH(device, uint3(2, 1, 1), LAMBDA(uint3 id) { image[id.xy] = 1 - image[id.xy]; });
    image.savePng("out.png");
    return 0;
}"#;

/// Two pixels in a row.
fn encode(color: ColorType, depth: BitDepth, row: &[u8], transparency: &[u8]) -> Vec<u8> {
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, 2, 1);
    encoder.set_color(color);
    encoder.set_depth(depth);
    if color == ColorType::Indexed {
        encoder.set_palette(&[1, 2, 3, 4, 5, 6][..]);
    }
    if !transparency.is_empty() {
        encoder.set_trns(transparency);
    }
    encoder.write_header().unwrap().write_image_data(row).unwrap();
    file
}

fn decode(file: Vec<u8>) -> (ColorType, Vec<u8>) {
    let mut reader = png::Decoder::new(std::io::Cursor::new(file)).read_info().unwrap();
    let mut bytes = vec![0; reader.output_buffer_size().unwrap()];
    (reader.next_frame(&mut bytes).unwrap().color_type, bytes)
}

#[test]
fn every_kind_of_png_loads() {
    use {BitDepth::*, ColorType::*};
    let wide: Vec<u8> = (1..=16).collect();
    let kinds: [(_, _, &[u8], &[u8], _); 11] = [
        (Grayscale, One, &[0b0100_0000], &[], "0 0 0 ffff;ffff ffff ffff ffff;"),
        (Grayscale, Two, &[0b0110_0000], &[], "5555 5555 5555 ffff;aaaa aaaa aaaa ffff;"),
        (Grayscale, Four, &[0x1E], &[0, 1], "1111 1111 1111 0;eeee eeee eeee ffff;"),
        (Grayscale, Sixteen, &wide[..4], &[], "102 102 102 ffff;304 304 304 ffff;"),
        (GrayscaleAlpha, Eight, &wide[..4], &[], "101 101 101 202;303 303 303 404;"),
        (GrayscaleAlpha, Sixteen, &wide[..8], &[], "102 102 102 304;506 506 506 708;"),
        (Indexed, Two, &[0b0100_0000], &[9], "404 505 606 ffff;101 202 303 909;"),
        (Rgb, Eight, &wide[..6], &[0, 4, 0, 5, 0, 6], "101 202 303 ffff;404 505 606 0;"),
        (Rgb, Sixteen, &wide[..12], &[], "102 304 506 ffff;708 90a b0c ffff;"),
        (Rgba, Eight, &wide[..8], &[], "101 202 303 404;505 606 707 808;"),
        (Rgba, Sixteen, &wide, &[], "102 304 506 708;90a b0c d0e f10;"),
    ];
    let scratch = Scratch::new(&[("invert.slang", INVERT)]);
    for (color, depth, row, transparency, expected) in kinds {
        scratch.write("in.png", encode(color, depth, row, transparency));
        for device in devices() {
            scratch.run(&format!("run invert.slang --device {device} -- in.png")).prints(expected);
            if color == Rgba {
                assert_eq!(decode(scratch.read("out.png")), (Rgba, row.iter().map(|byte| !byte).collect()));
            }
        }
    }
    scratch.run("run invert.slang -- invert.slang").exits(1).says("cannot read `invert.slang`");
}

#[test]
fn floats_are_saved_clamped_and_opaque() {
    let program = r#"export void main() {
        let image = Device.open().texture2D<float3>(1, 1);
        image[uint2(0)] = float3(-1, 0.2, 3);
        image.savePng("out.png");
    }"#;
    let scratch = Scratch::new(&[("save.slang", program)]);
    scratch.run("run save.slang").exits(0);
    assert_eq!(decode(scratch.read("out.png")), (ColorType::Rgb, vec![0, 51, 255]));
}

const DECLARED: &str = r#"
struct Targets { [format("rgba8")] RWTexture2D<float4> color; WTexture2D<float4> plain; }
Sampler2D combined;
Texture2D<float> shadow;
SamplerComparisonState nearer;
ParameterBlock<Targets> targets;

[shader("compute")] [numthreads(1, 1, 1)]
void paint([vk::image_format("r32i")] uniform RWTexture2D<int> marks)
{
    targets.color[0] = combined.SampleLevel(0, 1, int2(1, -1));
    targets.plain.Store(0, shadow.SampleCmpLevelZero(nearer, 0, 0.5));
    marks[0] = 1;
}"#;

#[test]
fn wgsl_parts_a_combined_sampler_and_gives_each_image_a_format() {
    let scratch = Scratch::new(&[("paint.slang", DECLARED)]);
    scratch.run("compile paint.slang -o out.wgsl").exits(0);
    let text = scratch.text("out.wgsl").split_whitespace().collect::<Vec<_>>().join(" ");
    for declaration in [
        "@group(0) @binding(0) var combined_texture: texture_2d<f32>;",
        "@group(0) @binding(1) var combined_sampler: sampler;",
        "@group(0) @binding(2) var shadow: texture_depth_2d;",
        "@group(0) @binding(3) var nearer: sampler_comparison;",
        "@group(0) @binding(4) var marks: texture_storage_2d<r32sint,read_write>;",
        "@group(1) @binding(0) var targets_color: texture_storage_2d<rgba8unorm,read_write>;",
        "@group(1) @binding(1) var targets_plain: texture_storage_2d<rgba32float,write>;",
    ] {
        assert!(text.contains(declaration), "no `{declaration}` in {text}");
    }
}

#[test]
fn spirv_binds_a_combined_sampler_once_and_leaves_a_format_open() {
    if !has_tool("spirv-val") || !has_tool("spirv-dis") {
        return;
    }
    let scratch = Scratch::new(&[("paint.slang", DECLARED)]);
    scratch.run("compile paint.slang -o out.spv").exits(0);
    validate_spirv(&scratch.path("out.spv")).exits(0);
    let text = std::process::Command::new("spirv-dis").arg(scratch.path("out.spv")).outcome().stdout;
    for line in [
        "OpDecorate %combined_texture Binding 0",
        "OpDecorate %shadow Binding 1",
        "OpDecorate %marks Binding 3",
        "OpTypeImage %float 2D 2 0 0 2 Rgba8",
        "OpTypeImage %float 2D 2 0 0 2 Unknown",
        "OpCapability StorageImageWriteWithoutFormat",
    ] {
        assert!(text.contains(line), "no `{line}` in {text}");
    }
    assert!(!text.contains("combined_sampler"), "{text}");
}

#[test]
fn a_chosen_texture_is_never_a_storage_image() {
    let source = "RWTexture2D<float4> sum; Texture2D<float4> terms[2];
        [shader(\"compute\")] [numthreads(1, 1, 1)] void add(uint3 id : SV_DispatchThreadID) { sum[id.xy] = terms[id.z].Load(0); }";
    let text = Scratch::new(&[("a.slang", source)]).run("compile a.slang -o a.spv -o a.hlsl -o a.metal");
    assert_eq!(text.exits(0).stderr, "");
}

#[test]
fn what_an_image_cannot_do_is_refused() {
    for (declarations, statement, message) in [
        ("Texture2D t;", "t[0] = 1;", "error"),
        ("[format(\"rgb9\")] RWTexture2D t;", "t[0] = 1;", "expected the name of a format"),
        ("[format(\"r32ui\")] RWTexture2D t;", "t[0] = 1;", "does not hold its kind of number"),
        (
            "RWTexture2D t; SamplerState s;",
            "t[0] = t.SampleLevel(s, 0, 0);",
            "lacks sampling of a `RWTexture2D<float4>`",
        ),
        ("RWTexture2D t;", "t.mips[1][0] = 1;", "a storage image has one mip level"),
        (
            "Texture2D t; SamplerState s; RWTexture2D o; int2 by;",
            "o[0] = t.SampleLevel(s, 0, 1, by);",
            "must be a constant",
        ),
        ("RWTexture2D<float> t;", "InterlockedMax(t[0], 1.0);", "does not take a texel of `float`"),
    ] {
        let source = format!(
            "{declarations} [shader(\"compute\")] [numthreads(1, 1, 1)] void run() {{ {statement} }}"
        );
        Scratch::new(&[("a.slang", &source)]).run("compile a.slang -o out.spv").exits(1).says(message);
    }
}
