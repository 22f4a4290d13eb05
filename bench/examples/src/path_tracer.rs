//! The scene of examples/path-tracer.slang, with the same random numbers.

use glam::{Vec3, vec3};
use rayon::prelude::*;
use slang_runtime::Device;

use crate::{Result, expect_close, fastest};

slang_runtime::include_program!(path_tracer);

const SAMPLES: u32 = 8;

struct Random(u32);

impl Random {
    fn next(&mut self) -> f32 {
        self.0 = self.0.wrapping_mul(747_796_405).wrapping_add(2_891_336_453);
        let word = (self.0 ^ self.0 >> 16).wrapping_mul(0x7FEB_352D);
        ((word ^ word >> 15) >> 8) as f32 / 16_777_216.0
    }

    fn direction(&mut self) -> Vec3 {
        let z = 2.0 * self.next() - 1.0;
        (glam::Vec2::from_angle(std::f32::consts::TAU * self.next()) * (1.0 - z * z).sqrt()).extend(z)
    }
}

enum Material {
    Matte(Vec3),
    Metal(Vec3, f32),
    Glass(f32),
}

impl Material {
    /// The new direction, and the share of light.
    fn scatter(&self, direction: Vec3, normal: Vec3, random: &mut Random) -> (Vec3, Vec3) {
        match *self {
            Self::Matte(colour) => ((normal + 0.999 * random.direction()).normalize(), colour),
            Self::Metal(colour, roughness) => {
                let turned = (direction.reflect(normal) + roughness * random.direction()).normalize();
                (turned, if turned.dot(normal) > 0.0 { colour } else { Vec3::ZERO })
            }
            Self::Glass(index) => {
                let (facing, ratio) =
                    if direction.dot(normal) < 0.0 { (normal, 1.0 / index) } else { (-normal, index) };
                let (bent, head_on) =
                    (direction.refract(facing, ratio), ((index - 1.0) / (index + 1.0)).powi(2));
                let reflects =
                    random.next() < head_on + (1.0 - head_on) * (1.0 + direction.dot(facing)).powi(5);
                (if reflects || bent == Vec3::ZERO { direction.reflect(facing) } else { bent }, Vec3::ONE)
            }
        }
    }
}

/// A centre, a radius and a material.
type Sphere = (Vec3, f32, Material);

fn scene() -> Vec<Sphere> {
    let large = [
        (vec3(0.0, -100.0, 0.0), 100.0, Material::Matte(Vec3::splat(0.5))),
        (vec3(-2.1, 0.98, 0.0), 1.0, Material::Matte(vec3(0.7, 0.2, 0.15))),
        (Vec3::Y, 1.0, Material::Glass(1.5)),
        (vec3(2.1, 0.98, 0.0), 1.0, Material::Metal(vec3(0.85, 0.75, 0.5), 0.05)),
    ];
    let small = (0..12u8).map(|at| {
        let angle = f32::from(at) * 30f32.to_radians() + 0.26;
        let colour = 0.5 + 0.4 * (angle + vec3(0.0, 2.0, 4.0)).map(f32::cos);
        let material = if at % 2 == 0 { Material::Matte(colour) } else { Material::Metal(colour, 0.2) };
        (vec3(3.8 * angle.cos(), 0.24, 2.4 * angle.sin()), 0.3, material)
    });
    large.into_iter().chain(small).collect()
}

fn sky(direction: Vec3) -> Vec3 {
    let sun = ((direction.dot(vec3(-0.48, 0.8, -0.36)) - 0.9) / 0.08).clamp(0.0, 1.0);
    Vec3::splat(0.7).lerp(vec3(0.25, 0.4, 0.8), (direction.y * 2.0).clamp(0.0, 1.0))
        + sun * sun * (3.0 - 2.0 * sun) * vec3(6.0, 5.0, 4.0)
}

fn trace(spheres: &[Sphere], mut origin: Vec3, mut direction: Vec3, random: &mut Random) -> Vec3 {
    let mut share = Vec3::ONE;
    for _ in 0..8 {
        let (mut nearest, mut hit) = (f32::INFINITY, None);
        for sphere @ (centre, radius, _) in spheres {
            let along = (centre - origin).dot(direction);
            let square = along * along - centre.distance_squared(origin) + radius * radius;
            if square >= 0.0 {
                let distance =
                    Some(along - square.sqrt()).filter(|&near| near > 0.002).unwrap_or(along + square.sqrt());
                if distance > 0.002 && distance < nearest {
                    (nearest, hit) = (distance, Some(sphere));
                }
            }
        }
        let Some((centre, _, material)) = hit else { return share * sky(direction) };
        origin += nearest * direction;
        let (turned, kept) = material.scatter(direction, (origin - centre).normalize(), random);
        (direction, share) = (turned, share * kept);
    }
    Vec3::ZERO
}

fn render(light: &mut [Vec3], [width, height]: [u32; 2]) {
    let (spheres, side) = (scene(), width as f32);
    light.par_iter_mut().zip(0..width * height).for_each(|(light, pixel)| {
        for sample in 0..SAMPLES {
            let mut random =
                Random(pixel.wrapping_mul(0x9E37_79B9).wrapping_add(sample.wrapping_mul(0x85EB_CA6B)));
            let x = (pixel % width) as f32 + random.next() - side / 2.0;
            let y = (pixel / width) as f32 + random.next() - height as f32 / 2.0;
            *light += trace(
                &spheres,
                vec3(0.0, 2.2, -8.0),
                vec3(x / side, -y / side - 0.16, 0.85).normalize(),
                &mut random,
            );
        }
    });
}

pub fn compare(device: &Device, width: u32, rounds: u32) -> Result<[f64; 2]> {
    let size = [width, width * 2 / 5];
    let count = (size[0] * size[1]) as usize;
    let (ours, light) = fastest(
        rounds,
        || Ok(device.zeroed_buffer(count)?),
        |light| Ok(path_tracer::add_samples(device, light, size, 0, SAMPLES)?),
    )?;
    let (theirs, expected) = fastest(
        rounds,
        || Ok(vec![Vec3::ZERO; count]),
        |light| {
            render(light, size);
            Ok(())
        },
    )?;
    // A few paths part ways after a rounding. Other random numbers would make the pictures differ by a tenth.
    expect_close(&light.to_vec()?, &expected, 0.005)?;
    Ok([ours, theirs])
}
