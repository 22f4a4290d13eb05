//! Draws a textured triangle off screen. The build makes the module, the layouts and the bind group's type.

use std::error::Error;

use wgpu::util::{BufferInitDescriptor, DeviceExt};
use wgpu::{BufferUsages, TextureUsages};

slang_runtime::include_program!(triangle);
use self::triangle::graphics;

/// The picture has this many pixels each way. A row is then as long as wgpu wants those of a copy to be.
pub const SIDE: u32 = 256;

/// Red and green above blue and white.
const CHECKERS: [[u8; 4]; 4] = [[255, 0, 0, 255], [0, 255, 0, 255], [0, 0, 255, 255], [255; 4]];

/// A position and a texture coordinate for each. The texture would just cover the picture.
const CORNERS: [[f32; 4]; 3] = [[0.0, 1.0, 0.5, 0.0], [-1.0, -1.0, 0.0, 1.0], [1.0, -1.0, 1.0, 1.0]];

const FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Rgba8Unorm;

pub fn open() -> Result<(wgpu::Device, wgpu::Queue), Box<dyn Error>> {
    let instance = wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle().with_env());
    let adapter = pollster::block_on(instance.request_adapter(&Default::default()))?;
    Ok(pollster::block_on(adapter.request_device(&Default::default()))?)
}

/// The picture as RGBA bytes, row by row from the top.
pub fn draw(device: &wgpu::Device, queue: &wgpu::Queue) -> Result<Vec<u8>, Box<dyn Error>> {
    let shaders = graphics::shaders(device)?;
    let pipeline = pipeline(device, &shaders);
    let checkers = texture(2, TextureUsages::TEXTURE_BINDING);
    let checkers =
        device.create_texture_with_data(queue, &checkers, Default::default(), CHECKERS.as_flattened());
    let (checkers, nearest) =
        (checkers.create_view(&Default::default()), device.create_sampler(&Default::default()));
    let group = graphics::Group0 { checkers: &checkers, nearest: &nearest }.create(&shaders)?;
    let buffer = |contents: &[u8], usage| {
        device.create_buffer_init(&BufferInitDescriptor { label: None, contents, usage })
    };
    let picture =
        device.create_texture(&texture(SIDE, TextureUsages::RENDER_ATTACHMENT | TextureUsages::COPY_SRC));

    let mut encoder = device.create_command_encoder(&Default::default());
    let view = picture.create_view(&Default::default());
    let ops = wgpu::Operations { load: wgpu::LoadOp::Clear(wgpu::Color::BLACK), ..Default::default() };
    let attachment =
        wgpu::RenderPassColorAttachment { view: &view, depth_slice: None, resolve_target: None, ops };
    let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
        color_attachments: &[Some(attachment)],
        ..Default::default()
    });
    pass.set_pipeline(&pipeline);
    pass.set_bind_group(0, &group, &[]);
    pass.set_vertex_buffer(0, buffer(bytemuck::cast_slice(&CORNERS), BufferUsages::VERTEX).slice(..));
    pass.draw(0..3, 0..1);
    drop(pass);

    let pixels =
        buffer(&vec![0; (4 * SIDE * SIDE) as usize], BufferUsages::COPY_DST | BufferUsages::MAP_READ);
    let layout = wgpu::TexelCopyBufferLayout { bytes_per_row: Some(4 * SIDE), ..Default::default() };
    encoder.copy_texture_to_buffer(
        picture.as_image_copy(),
        wgpu::TexelCopyBufferInfo { buffer: &pixels, layout },
        picture.size(),
    );
    // If this fails, so does `get_mapped_range`.
    encoder.map_buffer_on_submit(&pixels, wgpu::MapMode::Read, .., drop);
    queue.submit([encoder.finish()]);
    device.poll(wgpu::PollType::wait_indefinitely())?;
    Ok(pixels.get_mapped_range(..)?.to_vec())
}

fn pipeline(device: &wgpu::Device, shaders: &slang_runtime::graphics::Shaders) -> wgpu::RenderPipeline {
    device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
        label: Some("triangle"),
        layout: Some(&shaders.pipeline_layout),
        vertex: shaders.vertex(graphics::PLACE, &[Some(graphics::PLACE_VERTEX)]),
        fragment: Some(shaders.fragment(graphics::SHADE, &[Some(FORMAT.into())])),
        primitive: Default::default(),
        depth_stencil: None,
        multisample: Default::default(),
        multiview_mask: None,
        cache: None,
    })
}

fn texture(side: u32, usage: TextureUsages) -> wgpu::TextureDescriptor<'static> {
    wgpu::TextureDescriptor {
        label: None,
        size: wgpu::Extent3d { width: side, height: side, ..Default::default() },
        dimension: wgpu::TextureDimension::D2,
        format: FORMAT,
        usage,
        mip_level_count: 1,
        sample_count: 1,
        view_formats: &[],
        texture_binding_view_dimension: None,
    }
}
