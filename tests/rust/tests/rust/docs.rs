//! Runs the Rust blocks of the docs, each among the variables that it speaks of.

use std::collections::HashMap;

use slang_runtime::wgpu::{self, util::DeviceExt};
use slang_runtime::{Device, Format, Sampler};
use slang_rust_tests::images;

slang_runtime::include_program!(demo);

type Outcome = Result<(), Box<dyn std::error::Error>>;

macro_rules! block {
    ($name:literal) => {
        include!(concat!(env!("OUT_DIR"), "/", $name))
    };
}

#[test]
fn every_block_is_run_here() {
    for name in env!("DOC_BLOCKS").split(' ') {
        assert!(include_str!("docs.rs").contains(&format!("block!(\"{name}\")")), "{name} is not run");
    }
}

#[test]
fn slang_from_rust() -> Outcome {
    struct Station {
        readings: HashMap<&'static str, f32>,
    }
    let mut station = Station { readings: [("north", 1.0), ("south", 2.5)].into() };
    block!("rust-1.rs");
    block!("rust-2.rs");
    Ok(())
}

#[test]
fn textures() -> Outcome {
    let (device, path) = (Device::open()?, concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/spheres.png"));
    block!("textures-1.rs");
    Ok(())
}

#[test]
fn wgpu_applications() -> Outcome {
    let Some(device) = crate::devices().into_iter().find(|device| device.as_wgpu().is_some()) else {
        return Ok(());
    };
    let (gpu, queue) = device.as_wgpu().map(|(gpu, queue)| (gpu.clone(), queue.clone())).unwrap();
    let (count, time_step, usage) =
        (1, 0.5, wgpu::BufferUsages::STORAGE | wgpu::BufferUsages::COPY_SRC | wgpu::BufferUsages::COPY_DST);
    let contents = slang_runtime::bytemuck::cast_slice(&[1.0f32, 4.0]);
    let vertex_buffer =
        gpu.create_buffer_init(&wgpu::util::BufferInitDescriptor { label: None, contents, usage });
    block!("wgpu-applications-1.rs");
    assert_eq!(device.buffer_from_wgpu::<f32>(&vertex_buffer)?.to_vec()?, [3.0, 4.0]);

    let mut texture = device.texture_2d::<f32>(2, 2, Format::RGBA8_UNORM)?;
    let (view, sampler) =
        (texture.to_wgpu(&device)?.create_view(&Default::default()), gpu.create_sampler(&Default::default()));
    let mut pass = gpu.create_render_bundle_encoder(&wgpu::RenderBundleEncoderDescriptor {
        color_formats: &[Some(wgpu::TextureFormat::Rgba8Unorm)],
        sample_count: 1,
        ..Default::default()
    });
    block!("wgpu-applications-2.rs");
    Ok(())
}
