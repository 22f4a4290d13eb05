//! Prints the least time of a launch from Rust, for a small and a large grid. `run.py` builds it.

use std::time::{Duration, Instant};

use slang_runtime::{Device, Error};

slang_runtime::include_program!(mandelbrot);
slang_runtime::include_program!(saxpy);

fn time(case: &str, mut launch: impl FnMut() -> Result<(), Error>) -> Result<(), Error> {
    let (first, mut least) = (Instant::now(), Duration::MAX);
    while first.elapsed() < Duration::from_millis(500) {
        let started = Instant::now();
        launch()?;
        least = least.min(started.elapsed());
    }
    println!("{case}: {}", least.as_secs_f64());
    Ok(())
}

fn main() -> Result<(), Error> {
    let device = Device::open_named("cpu")?;
    for side in [64, 1024] {
        let mut counts = device.zeroed_buffer((side * side) as usize)?;
        time(&format!("mandelbrot {side} x {side}"), || {
            mandelbrot::mandelbrot(&device, [side, side, 1], &mut counts, side, 256)
        })?;
    }
    for count in [62_500, 16_000_000] {
        let values = vec![1.0; count as usize];
        let (x, y, mut sums) = (device.buffer(&values)?, device.buffer(&values)?, device.buffer(&values)?);
        time(&format!("saxpy {count}"), || {
            saxpy::saxpy(&device, [count, 1, 1], &x, &y, &mut sums, 2.5, count)
        })?;
    }
    Ok(())
}
