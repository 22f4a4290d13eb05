//! Draws one triangle with plain wgpu, with the same resources for every shader.

use slang_test_support::direct::{Gpu, Shader};
use wgpu::util::DeviceExt;
use wgpu::{BindingResource, BindingType, BufferUsages, TextureFormat, TextureUsages};

/// The picture has this many pixels each way.
pub const SIDE: u32 = 8;
/// What is left where nothing is drawn.
pub const CLEAR: [f32; 4] = [-1.0; 4];

/// Three `float4`s for each vertex: see `stages/common.slangh`.
const VERTICES: [[f32; 12]; 3] = [
    [-1., 1., 0., 1., 0., 0., 0., 0., 10., 0., 0., 0.],
    [3., 1., 0., 1., 2., 0., 0., 0., 20., 0., 0., 0.],
    [-1., -3., 0., 1., 0., 2., 0., 0., 30., 0., 0., 0.],
];

/// Draws instances 0 and 1 with `vs` and `fs`, over a depth of 0.5, and gives the pixels row by row.
pub fn draw(gpu: &Gpu, shader: Shader, constants: &[(&str, f64)]) -> Vec<[f32; 4]> {
    let (device, module) = (&gpu.0, gpu.module(shader, &["vs", "fs"]));
    let numbers: Vec<_> = (0..64).map(|number| number as f32).collect();
    let (layout, group) = resources(gpu, bytemuck::cast_slice(&numbers));
    let layout = wgpu::PipelineLayoutDescriptor {
        label: None,
        bind_group_layouts: &[Some(&layout)],
        immediate_size: 128,
    };
    let compilation_options = wgpu::PipelineCompilationOptions { constants, ..Default::default() };
    let attributes = wgpu::vertex_attr_array![0 => Float32x4, 1 => Float32x4, 2 => Float32x4];
    let vertex =
        wgpu::VertexBufferLayout { array_stride: 48, step_mode: Default::default(), attributes: &attributes };
    let pipeline = device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
        label: None,
        layout: Some(&device.create_pipeline_layout(&layout)),
        vertex: wgpu::VertexState {
            module: &module,
            entry_point: Some("vs"),
            compilation_options: compilation_options.clone(),
            buffers: &[Some(vertex)],
        },
        fragment: Some(wgpu::FragmentState {
            module: &module,
            entry_point: Some("fs"),
            compilation_options,
            targets: &[Some(TextureFormat::Rgba32Float.into())],
        }),
        depth_stencil: Some(wgpu::DepthStencilState {
            format: TextureFormat::Depth32Float,
            depth_write_enabled: Some(false),
            depth_compare: Some(wgpu::CompareFunction::Less),
            stencil: Default::default(),
            bias: Default::default(),
        }),
        primitive: Default::default(),
        multisample: Default::default(),
        multiview_mask: None,
        cache: None,
    });

    let usage = TextureUsages::RENDER_ATTACHMENT | TextureUsages::COPY_SRC;
    let [color, depth] = [TextureFormat::Rgba32Float, TextureFormat::Depth32Float]
        .map(|format| device.create_texture(&square(SIDE, format, usage)));
    let [color_view, depth_view] = [&color, &depth].map(|texture| texture.create_view(&Default::default()));
    let [r, g, b, a] = CLEAR.map(f64::from);
    let mut encoder = device.create_command_encoder(&Default::default());
    let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
        color_attachments: &[Some(wgpu::RenderPassColorAttachment {
            view: &color_view,
            depth_slice: None,
            resolve_target: None,
            ops: wgpu::Operations {
                load: wgpu::LoadOp::Clear(wgpu::Color { r, g, b, a }),
                ..Default::default()
            },
        })],
        depth_stencil_attachment: Some(wgpu::RenderPassDepthStencilAttachment {
            view: &depth_view,
            depth_ops: Some(wgpu::Operations { load: wgpu::LoadOp::Clear(0.5), ..Default::default() }),
            stencil_ops: None,
        }),
        ..Default::default()
    });
    pass.set_pipeline(&pipeline);
    pass.set_bind_group(0, &group, &[]);
    pass.set_immediates(0, bytemuck::cast_slice(&numbers[..32]));
    pass.set_vertex_buffer(0, gpu.buffer(bytemuck::cast_slice(&VERTICES), BufferUsages::VERTEX).slice(..));
    pass.draw(0..3, 0..2);
    drop(pass);

    let row = wgpu::COPY_BYTES_PER_ROW_ALIGNMENT;
    let pixels = gpu.buffer(&vec![0; (row * SIDE) as usize], BufferUsages::COPY_DST | BufferUsages::COPY_SRC);
    let layout = wgpu::TexelCopyBufferLayout { bytes_per_row: Some(row), ..Default::default() };
    encoder.copy_texture_to_buffer(
        color.as_image_copy(),
        wgpu::TexelCopyBufferInfo { buffer: &pixels, layout },
        color.size(),
    );
    gpu.finish(encoder, &[pixels])[0]
        .chunks(row as usize)
        .flat_map(|row| bytemuck::pod_collect_to_vec(&row[..16 * SIDE as usize]))
        .collect()
}

/// `numbers` as a uniform buffer at 0 and as a storage buffer at 3, with a texture and a sampler between.
fn resources(gpu: &Gpu, numbers: &[u8]) -> (wgpu::BindGroupLayout, wgpu::BindGroup) {
    let Gpu(device, queue) = gpu;
    let numbers = gpu.buffer(numbers, BufferUsages::UNIFORM | BufferUsages::STORAGE);
    let texels: Vec<u8> = (0..16).flat_map(|at| [at % 4 * 60, at / 4 * 60, 0, 255]).collect();
    let texture = square(4, TextureFormat::Rgba8Unorm, TextureUsages::TEXTURE_BINDING);
    let view = device
        .create_texture_with_data(queue, &texture, Default::default(), &texels)
        .create_view(&Default::default());
    let sampler = device.create_sampler(&Default::default());
    let buffer = |ty| {
        (
            BindingType::Buffer { ty, has_dynamic_offset: false, min_binding_size: None },
            numbers.as_entire_binding(),
        )
    };
    let texture = BindingType::Texture {
        sample_type: Default::default(),
        view_dimension: Default::default(),
        multisampled: false,
    };
    let bound = [
        buffer(wgpu::BufferBindingType::Uniform),
        (texture, BindingResource::TextureView(&view)),
        (BindingType::Sampler(wgpu::SamplerBindingType::Filtering), BindingResource::Sampler(&sampler)),
        buffer(wgpu::BufferBindingType::Storage { read_only: true }),
    ];
    gpu.bind(bound, wgpu::ShaderStages::VERTEX_FRAGMENT)
}

fn square(side: u32, format: TextureFormat, usage: TextureUsages) -> wgpu::TextureDescriptor<'static> {
    wgpu::TextureDescriptor {
        label: None,
        size: wgpu::Extent3d { width: side, height: side, depth_or_array_layers: 1 },
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format,
        usage,
        view_formats: &[],
        texture_binding_view_dimension: None,
    }
}
