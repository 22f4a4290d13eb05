//! Stars that pull on each other. Rust drives the kernels, and plain wgpu draws from their buffers.

mod draw;

use slang_runtime::{Buffer, Device, Error};

pub use draw::{SIDE, draw};

slang_runtime::include_program!(stars);
pub use stars::{SOFTENING, Star};

/// A disc of stars of total mass 1, each on its way around the middle.
pub fn disc(count: usize) -> Vec<Star> {
    let star = |index: usize| {
        let [radius, turn, height] =
            [0.819_172_5, 0.671_043_6, 0.549_700_5].map(|step| (index as f64 * step).fract() as f32);
        let (sine, cosine) = (turn * std::f32::consts::TAU).sin_cos();
        let speed = (radius / (radius * radius + SOFTENING).sqrt()).sqrt();
        Star {
            position: [radius * cosine, radius * sine, (height - 0.5) * 0.1],
            mass: 1.0 / count as f32,
            velocity: [-speed * sine, speed * cosine, 0.0],
        }
    };
    (0..count).map(star).collect()
}

/// It only queues the work, if the device is a GPU.
pub fn advance(device: &Device, galaxy: &mut Buffer<Star>, time: f32) -> Result<(), Error> {
    let grid = [galaxy.len() as u32, 1, 1];
    stars::accelerate(device, grid, galaxy, time)?;
    stars::drift(device, grid, galaxy, time)
}
