//! The types, constants and traits that `include_program!` declares.

use slang_runtime::glam::{Affine3A, Mat3, Mat4, Vec3, Vec4};
use slang_runtime::{Buffer, Error, ErrorKind, Format, Matrix, Sampler};
use slang_rust_tests::typed::{self, Exposure, Falloff, Light, Material};

use crate::devices;

#[test]
fn enums_and_constants_have_their_values() -> Result<(), Error> {
    const SUN: Light = typed::K_SUN;
    assert_eq!((typed::K_LIGHT_COUNT, typed::K_SHADOWS), (6, true));
    assert_eq!(SUN, Light { power: 100.0, falloff: Falloff(3), on: true.into() });
    assert_eq!(typed::K_SKEW, Matrix::from_columns([[1.0, 4.0], [2.0, 5.0], [3.0, 6.0]]));
    assert_eq!([typed::Ok2::SELF.0, typed::Ok2::NONE.0], [0, 1]);
    for device in devices() {
        let mut lights = device.buffer(&[SUN, Light { falloff: Falloff::NONE, ..SUN }])?;
        typed::dim(&device, [2, 1, 1], &mut lights, Falloff::LINEAR)?;
        assert_eq!([lights.get(0)?.power, lights.get(1)?.power], [50.0, 100.0]);
    }
    Ok(())
}

#[test]
fn equality_and_debug_go_by_fields_and_cases() {
    use slang_rust_tests::particles::Particle;
    let dirty = Particle { _padding0: [1; 4], ..Particle::ZERO };
    assert!(dirty == Particle::ZERO && dirty != Particle { mass: 1.0, ..dirty });
    assert!(format!("{dirty:?}").ends_with(", mass: 0.0, position: [0.0, 0.0, 0.0] }"));
    assert_eq!(format!("{:?}", [Falloff::LINEAR, Falloff(9)]), "[LINEAR, Falloff(9)]");
}

#[test]
fn a_cuda_kernel_takes_tensors_of_buffers() -> Result<(), Error> {
    use typed::{DiffTensorViewFloat, TensorViewFloat};
    for device in devices() {
        let mut table = device.buffer(&[1.0f32, 2.0, 3.0, 4.0, 5.0, 6.0])?;
        let (mut sums, mut slopes) = (device.zeroed_buffer(2)?, device.zeroed_buffer(2)?);
        assert_eq!(TensorViewFloat::new(&mut table, &[2, 4]).unwrap_err().kind(), ErrorKind::Range);
        let pair = DiffTensorViewFloat::new(
            TensorViewFloat::new(&mut sums, &[2])?,
            TensorViewFloat::new(&mut slopes, &[2])?,
        );
        typed::sum_rows(&device, [2, 1, 1], &TensorViewFloat::new(&mut table, &[2, 3])?, &pair)?;
        assert_eq!(sums.to_vec()?, [6.0, 15.0]);
    }
    Ok(())
}

#[test]
fn doc_comments_are_carried_over() {
    let module = include_str!(concat!(env!("OUT_DIR"), "/slang/typed/module.rs"));
    let lines: Vec<_> = module.lines().map(str::trim).collect();
    for expected in [
        &["/// How a light falls off.", "#[repr(transparent)]"][..],
        &["/// Not at all.", "pub const NONE: Self = Self(0u32);"],
        &["/// With the distance.", "pub const LINEAR: Self = Self(3u32);"],
        &["#[cfg_attr(not(doctest), doc = \"this is no Rust\")]"],
        &["/// In lumen.", "pub power: f32,", "pub falloff: Falloff,"],
        &["/// Dims the lights that fall off in one way.", "///"],
        &["/// What a sensor says."],
    ] {
        let is_there = lines.windows(expected.len()).any(|found| found == expected);
        assert!(is_there, "{expected:?} is not in:\n{module}");
    }
}

#[test]
fn a_parameter_block_borrows_its_resources() -> Result<(), Error> {
    for device in devices() {
        let mut albedo = device.texture_2d(1, 1, Format::RGBA8_UNORM)?;
        albedo.write(0, &[255u8, 0, 255, 255])?;
        let (low, high) = (device.buffer(&[1.0])?, device.buffer(&[2.0])?);
        let mut colors = device.zeroed_buffer(1)?;
        typed::set_material(&Material {
            albedo: &albedo,
            filter: Sampler::default(),
            tint: [1.0, 2.0, 3.0, 4.0],
            weights: [&low, &high],
            colors: &mut colors,
        });
        typed::set_exposure(Exposure { gain: 10.0 });
        typed::shade(&device, [1, 1, 1])?;
        assert_eq!(colors.get(0)?, [30.0, 0.0, 90.0, 120.0]);
    }
    Ok(())
}

#[test]
fn glam_matrices_multiply_as_they_do_in_rust() -> Result<(), Error> {
    let matrix = Mat4::from_cols_array(&std::array::from_fn(|index| index as f32));
    let point = Vec4::new(1.0, 10.0, 100.0, 1000.0);
    for device in devices() {
        let mut points = device.buffer(&[point.into()])?;
        typed::transform(&device, [1, 1, 1], matrix.into(), &mut points)?;
        assert_eq!(Vec4::from(points.get(0)?), matrix * point);
    }
    let (affine, small) = (Affine3A::from_mat4(matrix), Mat3::from_mat4(matrix));
    let placed = typed::place(affine.into(), point.truncate().into())?;
    assert_eq!(Vec3::from(placed), affine.transform_point3(point.truncate()));
    assert_eq!(Mat3::from(typed::square(small.into())?), small * small);
    Ok(())
}

#[test]
fn a_struct_that_comes_back_owns_its_resources() -> Result<(), Error> {
    let mut table = typed::make_table(&devices()[0], "lights")?;
    let (mut light, mut last) = (Light::ZERO, Falloff::NONE);
    typed::rename(&mut table, &mut light, &mut last)?;
    assert_eq!((table.title.as_str(), light.on.get(), last), ("lights!", true, Falloff::LINEAR));
    assert_eq!(table.columns[1].to_vec()?, [Falloff::NONE, Falloff::LINEAR]);

    let counter: typed::Counter = typed::make_counter(4)?;
    assert_eq!([typed::step(&counter)?, typed::step(&counter.clone())?], [5, 6]);
    Ok(())
}

struct Station {
    is_online: bool,
}

impl typed::Application for Station {
    fn measure(&mut self, sensor: &str, falloff: Falloff) -> Result<f32, Error> {
        assert_eq!((sensor, falloff), ("north", Falloff::LINEAR));
        if !self.is_online {
            return Err(Error::new(ErrorKind::Io, "the sensor is offline"));
        }
        // The program is entered again, and its statics are those of the call under way.
        typed::set_exposure(Exposure::ZERO);
        Ok(1000.0 * typed::survey_count()? as f32)
    }

    fn calibrate(&mut self, light: &mut Light, samples: &mut Buffer<f32>) -> Result<(), Error> {
        light.power *= 2.0;
        samples.set(1, 0.5)
    }
}

#[test]
fn the_application_supplies_functions_through_a_trait() {
    let device = &devices()[0];
    assert_eq!(typed::survey(&mut Station { is_online: true }, device), Ok(1200.5));
    let error = typed::survey(&mut Station { is_online: false }, device).unwrap_err();
    assert_eq!((error.kind(), error.message()), (ErrorKind::Io, "the sensor is offline"));
    assert!(error.location().is_some_and(|location| location.contains("typed.slang:")), "{error}");
}

#[test]
fn a_texture_has_the_type_of_its_format() {
    let refusal = devices()[0].texture_2d::<f32>(1, 1, Format::R32_UINT).unwrap_err();
    assert_eq!(refusal.message(), "the channels of a Uint format are not of the type `f32`");
}
