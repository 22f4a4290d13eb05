//! The simulation of examples/galaxy.

use galaxy::{SOFTENING, Star};
use glam::Vec3;
use rayon::prelude::*;
use slang_runtime::Device;

use crate::{Result, expect_close, fastest};

const TIME: f32 = 0.05;
const STEPS: usize = 2;

fn advance(stars: &mut [Star]) {
    let sources: Vec<_> = stars.iter().map(|star| (Vec3::from(star.position), star.mass)).collect();
    stars.par_iter_mut().for_each(|star| {
        let own = Vec3::from(star.position);
        let pull = sources.iter().map(|&(position, mass)| {
            let square = position.distance_squared(own) + SOFTENING;
            (position - own) * (mass / (square * square.sqrt()))
        });
        let velocity = Vec3::from(star.velocity) + pull.sum::<Vec3>() * TIME;
        (star.position, star.velocity) = ((own + velocity * TIME).into(), velocity.into());
    });
}

pub fn compare(device: &Device, count: u32, rounds: u32) -> Result<[f64; 2]> {
    let start = galaxy::disc(count as usize);
    let (ours, moved) = fastest(
        rounds,
        || Ok(device.buffer(&start)?),
        |stars| {
            (0..STEPS).try_for_each(|_| galaxy::advance(device, stars, TIME))?;
            Ok(device.wait()?)
        },
    )?;
    let (theirs, expected) = fastest(
        rounds,
        || Ok(start.clone()),
        |stars| {
            (0..STEPS).for_each(|_| advance(stars));
            Ok(())
        },
    )?;
    let vectors = |stars: Vec<Star>| stars.into_iter().flat_map(|star| [star.position, star.velocity]);
    expect_close(
        &Vec::from_iter(vectors(moved.to_vec()?)),
        &Vec::from_iter(vectors(expected).map(Vec3::from)),
        1e-4,
    )?;
    Ok([ours, theirs])
}

#[test]
fn the_nearer_star_is_drawn_last() {
    let Some(device) = crate::tests::devices().find(|device| device.as_wgpu().is_some()) else { return };
    // All three are seen at one place. A fast star is yellow, and a slow one is blue.
    let star = |along: f32, speed| Star {
        position: [0.002, 0.4 * along - 0.003, -0.3 * along],
        mass: 1.0,
        velocity: [speed, 0.0, 0.0],
    };
    for (speeds, is_yellow) in [([0.0, 2.0, 0.0], true), ([2.0, 0.0, 2.0], false)] {
        let mut stars =
            device.buffer(&[star(0.0, speeds[0]), star(-1.0, speeds[1]), star(1.0, speeds[2])]).unwrap();
        let pixels: Vec<[u8; 4]> = galaxy::draw(&device, &mut stars).unwrap().read(0).unwrap();
        let lit: Vec<_> = pixels.into_iter().filter(|pixel| pixel[1] > 0).collect();
        assert!(matches!(lit[..], [[red, _, blue, _]] if (red > blue) == is_yellow), "{lit:?}");
    }
}
