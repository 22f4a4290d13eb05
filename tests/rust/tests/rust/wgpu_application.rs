//! Working beside an application's own wgpu code.

use slang_runtime::wgpu::util::{BufferInitDescriptor, DeviceExt};
use slang_runtime::wgpu::{self, BufferUsages, TextureUsages};
use slang_runtime::{
    AddressMode, Buffer, Device, Error, ErrorKind, Filter, Format, Matrix, Sampler, Shape, Texture,
};
use slang_rust_tests::stripes::{self, Corner, StyleUniforms, Uniforms, graphics};
use slang_rust_tests::{images, particles, risky, services};

use crate::{devices, skip};

struct Application {
    device: wgpu::Device,
    queue: wgpu::Queue,
}

impl Application {
    /// With wgpu's default features and limits.
    fn open() -> Option<(Self, Device)> {
        let instance = wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle().with_env());
        let adapter = pollster::block_on(instance.request_adapter(&Default::default()));
        let adapter = adapter.inspect_err(|error| skip(&error.to_string())).ok()?;
        let (device, queue) = pollster::block_on(adapter.request_device(&Default::default())).unwrap();
        let ours = Device::from_wgpu(&device, &queue).unwrap();
        Some((Self { device, queue }, ours))
    }

    fn buffer(&self, words: &[u32], usage: BufferUsages) -> wgpu::Buffer {
        let contents = slang_runtime::bytemuck::cast_slice(words);
        self.device.create_buffer_init(&BufferInitDescriptor { label: None, contents, usage })
    }

    fn texture(
        &self,
        texels: &[[u8; 4]],
        format: wgpu::TextureFormat,
        usage: TextureUsages,
    ) -> wgpu::Texture {
        let descriptor = wgpu::TextureDescriptor {
            label: None,
            size: wgpu::Extent3d { width: texels.len() as u32, ..Default::default() },
            dimension: wgpu::TextureDimension::D2,
            format,
            usage,
            mip_level_count: 1,
            sample_count: 1,
            view_formats: &[],
            texture_binding_view_dimension: None,
        };
        self.device.create_texture_with_data(
            &self.queue,
            &descriptor,
            Default::default(),
            texels.as_flattened(),
        )
    }

    /// Reads with wgpu alone, so it sees only what has reached the queue.
    fn fetch(&self, count: usize, copy: impl FnOnce(&mut wgpu::CommandEncoder, &wgpu::Buffer)) -> Vec<u32> {
        let mapped = self.buffer(&vec![0; count], BufferUsages::COPY_DST | BufferUsages::MAP_READ);
        let mut encoder = self.device.create_command_encoder(&Default::default());
        copy(&mut encoder, &mapped);
        encoder.map_buffer_on_submit(&mapped, wgpu::MapMode::Read, .., drop);
        self.queue.submit([encoder.finish()]);
        self.device.poll(wgpu::PollType::wait_indefinitely()).unwrap();
        slang_runtime::bytemuck::pod_collect_to_vec(&mapped.get_mapped_range(..).unwrap())
    }

    fn words(&self, buffer: &wgpu::Buffer) -> Vec<u32> {
        self.fetch(buffer.size() as usize / 4, |encoder, to| {
            encoder.copy_buffer_to_buffer(buffer, 0, to, 0, None)
        })
    }

    /// The one row of a texture of four bytes a texel.
    fn row(&self, texture: &wgpu::Texture) -> Vec<[u8; 4]> {
        let words = self.fetch(texture.width() as usize, |encoder, buffer| {
            let to = wgpu::TexelCopyBufferInfo { buffer, layout: Default::default() };
            encoder.copy_texture_to_buffer(texture.as_image_copy(), to, texture.size());
        });
        words.into_iter().map(u32::to_ne_bytes).collect()
    }
}

const COPIED: BufferUsages = BufferUsages::COPY_SRC.union(BufferUsages::COPY_DST);

#[test]
fn each_side_sees_the_others_writes_to_a_buffer() -> Result<(), Error> {
    let Some((application, device)) = Application::open() else { return Ok(()) };
    let theirs = application.buffer(&[1, 2, 3, 4], BufferUsages::STORAGE | COPIED);
    let mut ours = device.buffer(&[1u32, 2, 3, 4])?;
    for (native, mut shared) in
        [(theirs.clone(), device.buffer_from_wgpu(&theirs)?), (ours.to_wgpu(&device)?, ours)]
    {
        assert_eq!(shared.to_wgpu(&device)?, native);
        // Launches in a row are batched, unless they use what is shared.
        for _ in 0..3 {
            particles::reverse_fours(&device, [4, 1, 1], &mut shared)?;
        }
        assert_eq!(application.words(&native), [4, 3, 2, 1]);
        assert_eq!(services::element(&shared, 0)?, 4);
        application.queue.write_buffer(&native, 0, &9u32.to_ne_bytes());
        assert_eq!((services::element(&shared, 0)?, shared.to_vec()?), (9, vec![9, 3, 2, 1]));
        shared.set(1, 8)?;
        services::store(&mut shared, 2, 7)?;
        assert_eq!(application.words(&native), [9, 8, 7, 1]);
        particles::reverse_fours(&Device::open_named("cpu")?, [4, 1, 1], &mut shared)?;
        assert_eq!(application.words(&native), [1, 7, 8, 9]);
        shared.edit(|words| words.sort_by_key(|word| word % 7))?;
        assert_eq!(application.words(&native), [7, 1, 8, 9]);
        // What the application writes meanwhile must not change the slice.
        shared.view(|words| {
            application.queue.write_buffer(&native, 0, &2u32.to_ne_bytes());
            assert_eq!([shared.get(0), shared.get(0), Ok(words[0])], [Ok(7), Ok(7), Ok(7)]);
        })?;
        assert_eq!(shared.get(0)?, 2);
    }
    Ok(())
}

#[test]
fn repeated_launches_get_their_own_buffers_and_arguments() -> Result<(), Error> {
    let Some((_, device)) = Application::open() else { return Ok(()) };
    for start in 0..3 {
        let mut values = device.buffer(&[start, 10])?;
        for threads in [1, 1, 2, 2, 1] {
            risky::bump(&device, [threads, 1, 1], &mut values)?;
            device.wait()?;
        }
        assert_eq!(values.to_vec()?, [start + 5, 12]);
    }
    Ok(())
}

#[test]
fn textures_pass_both_ways() -> Result<(), Error> {
    let Some((application, device)) = Application::open() else { return Ok(()) };
    let filter = Sampler::new(Filter::Linear, AddressMode::Clamp);
    // Without `COPY_SRC` it can only be sampled in place.
    let theirs = application.texture(
        &[[0; 4], [200; 4]],
        wgpu::TextureFormat::Rgba8Unorm,
        TextureUsages::TEXTURE_BINDING,
    );
    let source = device.texture_from_wgpu(&theirs, Shape::D2)?;
    let mut target = device.texture_2d(4, 1, Format::RGBA8_UNORM)?;
    target.write(0, &[[5u8; 4]; 4])?;
    let native = target.to_wgpu(&device)?;
    assert_eq!(application.row(&native), [[5; 4]; 4]);
    images::resize(&device, [3, 1, 1], &source, filter, &mut target)?;
    assert_eq!(application.row(&native), [[0; 4], [50; 4], [150; 4], [5; 4]]);

    application.queue.write_texture(native.as_image_copy(), &[51; 16], Default::default(), native.size());
    assert_eq!(target.read::<u8>(0)?, [51; 16]);
    assert!((images::red(&target, filter, 0.5)? - 0.2).abs() < 1e-6);
    Ok(())
}

#[test]
fn misuse_is_an_error_and_no_panic() -> Result<(), Error> {
    let (Some((application, device)), Some((_, other))) = (Application::open(), Application::open()) else {
        return Ok(());
    };
    assert_eq!(Device::from_wgpu(&application.device, &application.queue)?, device);
    assert_ne!(device, other);
    let vertices = application.buffer(&[0; 4], BufferUsages::VERTEX);
    assert_eq!(device.buffer_from_wgpu::<[u32; 3]>(&vertices).unwrap_err().kind(), ErrorKind::Range);
    assert_eq!(
        Device::open_named("cpu")?.buffer_from_wgpu::<u32>(&vertices).unwrap_err().kind(),
        ErrorKind::Device
    );
    let mut unfit = device.buffer_from_wgpu(&vertices)?;
    let refusal = particles::reverse_fours(&device, [4, 1, 1], &mut unfit).unwrap_err();
    assert!(refusal.message().contains("STORAGE"), "{refusal}");
    assert!(unfit.to_vec().unwrap_err().message().contains("COPY_SRC"));
    assert_eq!(unfit.to_wgpu(&other).unwrap_err().kind(), ErrorKind::Device);
    let srgb =
        application.texture(&[[0; 4]], wgpu::TextureFormat::Rgba8UnormSrgb, TextureUsages::TEXTURE_BINDING);
    assert!(
        device.texture_from_wgpu::<f32>(&srgb, Shape::D2).unwrap_err().message().contains("Rgba8UnormSrgb")
    );

    let mut values = device.buffer(&[1, 2, 3, 4])?;
    for device in [&device, &other, &device] {
        particles::reverse_fours(device, [4, 1, 1], &mut values)?;
    }
    assert_eq!(values.to_vec()?, [4, 3, 2, 1]);
    Ok(())
}

#[test]
fn readback_is_a_future_that_any_thread_can_finish() -> Result<(), Error> {
    fn is_send<T: Send + Sync>() {}
    is_send::<(Device, Buffer<f32>, Texture<f32>, Error)>();
    for device in devices() {
        let mut values = device.buffer(&[1u32, 2, 3, 4])?;
        particles::reverse_fours(&device, [4, 1, 1], &mut values)?;
        let future = values.to_vec_async();
        let read = std::thread::scope(|scope| scope.spawn(|| pollster::block_on(future)).join().unwrap());
        assert_eq!(read?, [4, 3, 2, 1]);
        assert_eq!(pollster::block_on(images::numbered(&device, 2, 1)?.read_async::<u32>(0))?, [0, 1]);
    }
    Ok(())
}

#[test]
fn a_render_pass_draws_what_a_kernel_wrote() -> Result<(), Error> {
    let Some((application, device)) = Application::open() else { return Ok(()) };
    let mut paints = device.zeroed_buffer(2)?;
    stripes::mix(&device, [1; 3], &mut paints)?;
    // The matrix moves the triangle onto the right pixel of two.
    let corners =
        [[0.0, -3.0], [3.0, 0.0], [0.0, 3.0]].map(|[x, y]| Corner { position: [x - 5.0, y], paint: 1 });
    let uniforms = Uniforms { lift: 0.2, placement: Matrix::from_rows([[1.0, 0.0, 5.0], [0.0, 1.0, 0.0]]) };
    let style = StyleUniforms { level: 0.4, tint: [3.0, 1.0, 0.0] };
    let [paints, corners, uniforms, style] = [
        paints.to_wgpu(&device)?,
        device.buffer(&corners)?.to_wgpu(&device)?,
        device.buffer(&[uniforms])?.to_wgpu(&device)?,
        device.buffer(&[style])?.to_wgpu(&device)?,
    ];
    let format = wgpu::TextureFormat::Rgba8Unorm;
    let pattern = application
        .texture(&[[255; 4]], format, TextureUsages::TEXTURE_BINDING)
        .create_view(&Default::default());

    let shaders = graphics::shaders(&application.device)?;
    let groups = [
        graphics::Group0 {
            global_params: uniforms.as_entire_buffer_binding(),
            paints: paints.as_entire_buffer_binding(),
        }
        .create(&shaders)?,
        graphics::Group1 { style: style.as_entire_buffer_binding(), style_pattern: &pattern }
            .create(&shaders)?,
    ];
    let pipeline = application.device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
        label: None,
        layout: Some(&shaders.pipeline_layout),
        vertex: wgpu::VertexState {
            module: &shaders.module,
            entry_point: Some(graphics::PLACE),
            compilation_options: Default::default(),
            buffers: &[Some(graphics::PLACE_VERTEX)],
        },
        fragment: Some(wgpu::FragmentState {
            module: &shaders.module,
            entry_point: Some(graphics::SHADE),
            compilation_options: Default::default(),
            targets: &[Some(format.into())],
        }),
        primitive: Default::default(),
        depth_stencil: None,
        multisample: Default::default(),
        multiview_mask: None,
        cache: None,
    });
    let mut picture = device.texture_2d::<f32>(2, 1, Format::RGBA8_UNORM)?;
    let view = &picture.to_wgpu(&device)?.create_view(&Default::default());
    let attachment = wgpu::RenderPassColorAttachment {
        view,
        depth_slice: None,
        resolve_target: None,
        ops: Default::default(),
    };
    let mut encoder = application.device.create_command_encoder(&Default::default());
    let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
        color_attachments: &[Some(attachment)],
        ..Default::default()
    });
    pass.set_pipeline(&pipeline);
    groups.iter().zip(0..).for_each(|(group, index)| pass.set_bind_group(index, group, &[]));
    pass.set_vertex_buffer(0, corners.slice(..));
    pass.draw(0..3, 0..1);
    drop(pass);
    application.queue.submit([encoder.finish()]);
    assert_eq!(picture.read::<[u8; 4]>(0)?, [[0; 4], [204, 153, 51, 153]]);
    Ok(())
}

#[test]
fn a_missing_feature_is_named() -> Result<(), Error> {
    let Some((_application, device)) = Application::open() else { return Ok(()) };
    let error = slang_rust_tests::risky::halve(&device, [1; 3], &mut device.buffer(&[1.0])?).unwrap_err();
    assert!(
        error.kind() == ErrorKind::Launch && error.message().contains("`halve` needs `double`"),
        "{error}"
    );
    Ok(())
}

#[test]
fn a_lost_device_is_an_error_at_each_use() -> Result<(), Error> {
    let Some((application, device)) = Application::open() else { return Ok(()) };
    let (mut values, cpu) = (device.buffer(&[1, 2])?, Device::open_named("cpu")?);
    let bump = |device, values: &mut _| slang_rust_tests::risky::bump_below(device, [2, 1, 1], values, 99);
    bump(&device, &mut values)?;
    application.device.destroy();

    // Host code on another thread has nothing to do with this device.
    std::thread::spawn(slang_runtime::library::finish).join().unwrap()?;
    let launched = bump(&device, &mut values).and_then(|()| device.wait());
    let outcomes =
        [launched, values.to_vec().map(drop), device.buffer(&[1u32]).map(drop), bump(&cpu, &mut values)];
    for error in outcomes.map(Result::unwrap_err) {
        assert!(error.kind() == ErrorKind::Device && error.message().contains("lost"), "{error:?}");
    }
    values.fill(5)?;
    bump(&cpu, &mut values)?;
    assert_eq!(values.to_vec()?, [6, 6]);
    Ok(())
}
