//! The pipeline of examples/enhance.slang. The steps after the histogram are one loop, as a person would write them.

use glam::Vec3;
use rayon::prelude::*;
use slang_runtime::Device;

use crate::{Result, expect_close, fastest};

slang_runtime::include_program!(enhance);

const WEIGHTS: [f32; 5] = [0.0625, 0.25, 0.375, 0.25, 0.0625];

fn brightness(colour: Vec3) -> f32 {
    colour.dot(Vec3::new(0.2126, 0.7152, 0.0722))
}

fn level_of(colour: Vec3) -> usize {
    ((brightness(colour) * 256.0) as usize).min(255)
}

fn blur(from: &[Vec3], to: &mut [Vec3], width: usize, near: impl Fn(usize, usize, usize) -> usize + Sync) {
    to.par_chunks_mut(width).enumerate().for_each(|(y, row)| {
        for (x, pixel) in row.iter_mut().enumerate() {
            *pixel = (0..5).map(|tap| from[near(x, y, tap)] * WEIGHTS[tap]).sum();
        }
    });
}

fn enhance(pixels: &mut [Vec3], spare: &mut [Vec3], width: usize) {
    let (count, height) = (pixels.len(), pixels.len() / width);
    blur(pixels, spare, width, |x, y, tap| y * width + (x + tap).clamp(2, width + 1) - 2);
    blur(spare, pixels, width, |x, y, tap| ((y + tap).clamp(2, height + 1) - 2) * width + x);
    let count_levels = |chunk: &[Vec3]| {
        let mut counts = [0u32; 256];
        chunk.iter().for_each(|&colour| counts[level_of(colour)] += 1);
        counts
    };
    let counts = pixels
        .par_chunks(1 << 14)
        .map(count_levels)
        .reduce(|| [0; 256], |a, b| std::array::from_fn(|at| a[at] + b[at]));
    let targets: [f32; 256] =
        std::array::from_fn(|level| counts[..=level].iter().sum::<u32>() as f32 / count as f32);
    pixels.par_iter_mut().for_each(|pixel| {
        let light = (*pixel * (targets[level_of(*pixel)] / brightness(*pixel).max(0.001))).powf(2.2) * 2.0;
        *pixel = (light * (1.0 + light / 4.0) / (1.0 + light)).clamp(Vec3::ZERO, Vec3::ONE).powf(1.0 / 2.2);
    });
}

pub fn compare(device: &Device, width: u32, rounds: u32) -> Result<[f64; 2]> {
    let size = [width, width * 2 / 3];
    let colour = |at: u32| {
        let (x, y) = ((at % width) as f32, (at / width) as f32);
        [(x * 0.05).sin() * (y * 0.03).cos(), (x * y * 0.001).sin(), (at % 7) as f32 / 7.0]
            .map(|it| 0.3 + 0.25 * it)
    };
    let picture: Vec<_> = (0..size[0] * size[1]).map(colour).collect();
    let upload = || -> Result<_> {
        let buffer = device.buffer(&picture)?;
        buffer.move_to(device)?;
        Ok(device.wait().map(|()| buffer)?)
    };
    let input = || Ok((upload()?, upload()?));
    let (ours, (enhanced, _)) =
        fastest(rounds, input, |(pixels, spare)| Ok(enhance::enhance(device, pixels, spare, size)?))?;
    let plain: Vec<_> = picture.iter().copied().map(Vec3::from).collect();
    let (theirs, (expected, _)) = fastest(
        rounds,
        || Ok((plain.clone(), plain.clone())),
        |(pixels, spare)| {
            enhance(pixels, spare, width as usize);
            Ok(())
        },
    )?;
    expect_close(&enhanced.to_vec()?, &expected, 1e-3)?;
    Ok([ours, theirs])
}
