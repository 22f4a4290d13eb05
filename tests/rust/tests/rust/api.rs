//! The runtime's Rust API, and the functions that `include_program!` declares.

use slang_runtime::{AddressMode, Device, Error, ErrorKind, Filter, Format, Sampler, Shape, TextureInfo};
use slang_rust_tests::particles::{self, Particle};
use slang_rust_tests::{images, services};

use crate::devices;

#[test]
fn structs_have_the_one_layout() -> Result<(), Error> {
    assert_eq!((size_of::<Particle>(), std::mem::offset_of!(Particle, position)), (32, 16));
    for device in devices() {
        let particle =
            |alive: bool, position| Particle { alive: alive.into(), mass: 0.1, position, ..Particle::ZERO };
        let mut all = device.buffer(&[particle(true, [1.0, 2.0, 3.0]), particle(false, [4.0, 5.0, 6.0])])?;
        let velocities = device.buffer(&[[2.0f32, 2.0, -2.0]; 2])?;
        particles::set_gravity(10.0);
        particles::advance(&device, [2, 1, 1], &mut all, &velocities, 0.5)?;
        assert_eq!(all.to_vec()?, [particle(true, [2.0, -2.0, 2.0]), particle(false, [4.0, 5.0, 6.0])]);
    }
    Ok(())
}

#[test]
fn a_buffer_follows_its_launches_between_devices_and_threads() -> Result<(), Error> {
    let devices = devices();
    let mut values = devices[0].buffer(&[1u32, 2, 3, 4, 5, 6, 7, 8])?;
    for device in &devices {
        std::thread::scope(|scope| {
            scope.spawn(|| particles::reverse_fours(device, [8, 1, 1], &mut values)).join().unwrap()
        })?;
        values.set(0, values.get(0)? + 10)?;
        particles::reverse_fours(&devices[0], [8, 1, 1], &mut values)?;
    }
    assert_eq!(values.to_vec()?, [1, 2, 3, 4 + 10 * devices.len() as u32, 5, 6, 7, 8]);
    Ok(())
}

#[test]
fn faults_are_values_and_the_device_stays_usable() -> Result<(), Error> {
    for device in devices() {
        let mut values = services::squares(&device, 6)?;
        let error = particles::reverse_fours(&device, [6, 1, 1], &mut values).unwrap_err();
        assert!(error.kind() == ErrorKind::Launch && error.message().contains("whole groups"), "{error}");

        let error = services::element(&values, 6).unwrap_err();
        assert_eq!(
            (error.kind(), error.message()),
            (ErrorKind::Range, "index 6 is out of range for a length of 6")
        );
        assert!(error.location().unwrap().contains("services.slang:25:"), "{error}");

        assert_eq!(device.zeroed_buffer::<[u8; 1 << 20]>(1 << 31).unwrap_err().kind(), ErrorKind::Allocation);
        assert_eq!(device.zeroed_buffer::<u8>(usize::MAX).unwrap_err().kind(), ErrorKind::Allocation);
        assert_eq!(values.write(5, &[1, 2]).unwrap_err().kind(), ErrorKind::Range);
        assert_eq!(values.copy_from(&device.buffer(&[1])?).unwrap_err().kind(), ErrorKind::Range);

        particles::reverse_fours(&device, [4, 1, 1], &mut values)?;
        assert_eq!(values.to_vec()?, [9, 4, 1, 0, 16, 25]);
        assert!(services::squares(&device, 0)?.to_vec()?.is_empty());
    }
    Ok(())
}

#[test]
fn deep_recursion_is_a_fault_on_any_thread() {
    assert_eq!(services::depth(1000), Ok(1000));
    assert_eq!(services::depth(u32::MAX).unwrap_err().kind(), ErrorKind::Recursion);
    assert_eq!(services::depth(3), Ok(3));
}

#[test]
fn statics_belong_to_their_thread() {
    assert_eq!([services::next_ticket(), services::next_ticket()], [Ok(10), Ok(11)]);
    assert_eq!(std::thread::spawn(services::next_ticket).join().unwrap(), Ok(10));
    assert_eq!(services::next_ticket(), Ok(12));
}

#[test]
fn host_functions_take_and_give_rust_values() -> Result<(), Error> {
    assert_eq!(services::match_(services::Box { type_: 1, foo_bar: 2, foo_bar_2: 3 }, 100)?, 107);
    assert_eq!(services::greet("wörld")?, "hello, wörld");
    let mut value = 3.0;
    services::halve(&mut value)?;
    assert_eq!((value, particles::main()?, services::main()?), (1.5, 1, 2));
    Ok(())
}

#[test]
fn one_name_is_one_device() {
    assert_eq!(Device::open_named("cpu"), Device::open_named("cpu"));
    assert_eq!(Device::open_named("abacus").unwrap_err().kind(), ErrorKind::Device);
}

#[test]
fn kernels_and_host_functions_take_textures() -> Result<(), Error> {
    let filter = Sampler::new(Filter::Linear, AddressMode::Clamp);
    for device in devices() {
        let mut source = device.texture_2d(2, 1, Format::RGBA8_UNORM)?;
        let mut target = device.texture_2d(4, 1, Format { channels: 1, ..Format::RGBA8_UNORM })?;
        // The second round needs the GPU's image to follow the write.
        for (right, expected) in [(200, [0, 50, 150, 200]), (40, [0, 10, 30, 40])] {
            source.write(0, &[[0u8; 4], [right; 4]])?;
            images::resize(&device, [4, 1, 1], &source, filter, &mut target)?;
            assert_eq!(target.read::<u8>(0)?, expected);
        }
        assert!((images::red(&source, filter, 0.5)? - 20.0 / 255.0).abs() < 1e-6);
        assert_eq!(images::numbered(&device, 3, 2)?.read::<u32>(0)?, [0, 1, 2, 10, 11, 12]);

        let volume = device.texture(TextureInfo::new(Shape::D3, Format::RGBA8_UNORM, [2; 3]))?;
        let refusal = images::resize(&device, [4, 1, 1], &volume, filter, &mut target).unwrap_err();
        assert!(refusal.message().ends_with("`source` is a 2D texture, but got a 3D texture"), "{refusal}");
        assert_eq!(target.write(0, &[0u8; 3]).unwrap_err().kind(), ErrorKind::Range);
        assert_eq!(
            device.texture_2d::<f32>(0, 4, Format::R32_FLOAT).unwrap_err().kind(),
            ErrorKind::Allocation
        );
    }
    Ok(())
}

#[test]
fn a_large_picture_of_each_format_is_saved_as_bytes() -> Result<(), Error> {
    use slang_runtime::{Encoding, Format, Texture, f16};

    let (device, folder) = (Device::open_named("cpu")?, tempfile::tempdir().unwrap());
    let (path, [width, height]) = (folder.path().join("out.png"), [701, 300]);
    type Encode = fn(u8) -> u32;
    let formats: [(_, _, _, Encode); 5] = [
        (Encoding::Float, 32, 4, |byte| (f32::from(byte) / 255.0).to_bits()),
        (Encoding::Float, 16, 3, |byte| f16::from_f32(f32::from(byte) / 255.0).to_bits().into()),
        (Encoding::Snorm, 16, 4, |byte| u32::from(byte) * 32767 / 255),
        (Encoding::Uint, 32, 3, |byte| if byte == 255 { u32::MAX } else { byte.into() }),
        (Encoding::Sint, 16, 3, |byte| if byte == 0 { 0x8000 } else { byte.into() }),
    ];
    for (encoding, bits, channels, encode) in formats {
        let bytes: Vec<_> = (0..width * height * channels).map(|at| (at % 257) as u8).collect();
        let stored =
            bytes.iter().flat_map(|&byte| encode(byte).to_le_bytes().into_iter().take(bits as usize / 8));
        let mut picture: Texture = device.texture_2d(width, height, Format { encoding, bits, channels })?;
        picture.write(0, &Vec::from_iter(stored))?;
        picture.save_png(&path)?;
        let loaded: Vec<[u8; 4]> = device.load_png(&path)?.read(0)?;
        assert!(
            loaded.iter().flat_map(|pixel| &pixel[..channels as usize]).eq(&bytes),
            "{encoding:?} {bits}"
        );
    }
    Ok(())
}
