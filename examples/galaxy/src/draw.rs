//! Draws the stars with plain wgpu. Their buffer holds the vertices, and the sorted list is the index buffer.

use std::error::Error;

use slang_runtime::{Buffer, Device, Shape};

use crate::Star;
use crate::stars::{self, graphics};

/// The picture has this many pixels each way.
pub const SIDE: u32 = 512;

const FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Rgba8Unorm;

/// `device` must be one of wgpu.
pub fn draw(device: &Device, galaxy: &mut Buffer<Star>) -> Result<slang_runtime::Texture, Box<dyn Error>> {
    let (gpu, queue) = device.as_wgpu().ok_or("drawing needs a wgpu device")?;
    let mut order = device.zeroed_buffer(galaxy.len())?;
    stars::order_by_depth(device, galaxy, &mut order)?;
    let (vertices, indices) = (galaxy.to_wgpu(device)?, order.to_wgpu(device)?);

    use wgpu::TextureUsages as Usages;
    let picture = gpu.create_texture(&wgpu::TextureDescriptor {
        label: None,
        size: wgpu::Extent3d { width: SIDE, height: SIDE, ..Default::default() },
        dimension: wgpu::TextureDimension::D2,
        format: FORMAT,
        usage: Usages::RENDER_ATTACHMENT | Usages::TEXTURE_BINDING | Usages::COPY_SRC | Usages::COPY_DST,
        mip_level_count: 1,
        sample_count: 1,
        view_formats: &[],
        texture_binding_view_dimension: None,
    });
    let (mut encoder, view) =
        (gpu.create_command_encoder(&Default::default()), picture.create_view(&Default::default()));
    let ops = wgpu::Operations { load: wgpu::LoadOp::Clear(wgpu::Color::BLACK), ..Default::default() };
    let attachment =
        wgpu::RenderPassColorAttachment { view: &view, depth_slice: None, resolve_target: None, ops };
    let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
        color_attachments: &[Some(attachment)],
        ..Default::default()
    });
    pass.set_pipeline(&pipeline(gpu)?);
    pass.set_vertex_buffer(0, vertices.slice(..));
    pass.set_index_buffer(indices.slice(..), wgpu::IndexFormat::Uint32);
    pass.draw_indexed(0..galaxy.len() as u32, 0, 0..1);
    drop(pass);
    queue.submit([encoder.finish()]);
    Ok(device.texture_from_wgpu(&picture, Shape::D2)?)
}

fn pipeline(gpu: &wgpu::Device) -> Result<wgpu::RenderPipeline, slang_runtime::Error> {
    let shaders = graphics::shaders(gpu)?;
    let blended = wgpu::ColorTargetState { blend: Some(wgpu::BlendState::ALPHA_BLENDING), ..FORMAT.into() };
    Ok(gpu.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
        label: Some("stars"),
        layout: Some(&shaders.pipeline_layout),
        vertex: shaders.vertex(graphics::PLACE, &[Some(graphics::PLACE_VERTEX)]),
        fragment: Some(shaders.fragment(graphics::SHADE, &[Some(blended)])),
        primitive: wgpu::PrimitiveState {
            topology: wgpu::PrimitiveTopology::PointList,
            ..Default::default()
        },
        depth_stencil: None,
        multisample: Default::default(),
        multiview_mask: None,
        cache: None,
    }))
}
