//! Times one kernel on CubeCL's wgpu runtime, for bench/harness/peer_cubecl.py.
//!
//! The arguments are the kernel, the runs, three group counts, three group sizes, the position of the output, and the
//! kernel's parameters: a number, or the file of a buffer. It rewrites the output's file, and prints the least seconds.

mod kernels;

use std::time::Instant;

use cubecl::prelude::*;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let (name, rest) = arguments.split_first().ok_or("the kernel's name is missing")?;
    let (numbers, parameters) = rest.split_at_checked(8).ok_or("some numbers are missing")?;
    let numbers = numbers.iter().map(|number| number.parse()).collect::<Result<Vec<u32>, _>>()?;
    let client = cubecl::Device::vulkan(Default::default())?.client();
    let upload = |path| std::fs::read(path).map(|bytes| (client.create_from_slice(&bytes), bytes.len() / 4));
    let buffers: Vec<_> = parameters.iter().map_while(|path| upload(path).ok()).collect();
    // SAFETY: The length is that of the buffer.
    let buffer =
        |index: usize| unsafe { BufferArg::from_raw_parts(buffers[index].0.clone(), buffers[index].1) };

    let mut least = f64::INFINITY;
    for _ in 0..numbers[0] {
        let groups = CubeCount::Static(numbers[1], numbers[2], numbers[3]);
        let size = CubeDim::new_3d(numbers[4], numbers[5], numbers[6]);
        macro_rules! launch {
            ($kernel:ident, [$($buffer:literal),*], [$($number:literal),*]) => {
                kernels::$kernel::launch(&client, groups, size, $(buffer($buffer),)* $(parameters[$number].parse()?),*)
            };
        }
        let started = Instant::now();
        match name.as_str() {
            "black_scholes" => launch!(black_scholes, [0, 1, 2, 3], [4, 5, 6]),
            "blur" => launch!(blur, [0, 1], [2]),
            "hash" => launch!(hash, [0, 1], [2, 3]),
            "mandelbrot" => launch!(mandelbrot, [0], [1, 2]),
            "matmul_tiled" => launch!(matmul_tiled, [0, 1, 2], [3]),
            "reduce" => launch!(reduce, [0, 1], [2]),
            "saxpy" => launch!(saxpy, [0, 1, 2], [3, 4]),
            "spmv" => launch!(spmv, [0, 1, 2, 3], [4, 5]),
            _ => return Err(format!("there is no port of {name}").into()),
        }
        cubecl::future::block_on(client.sync())?;
        least = least.min(started.elapsed().as_secs_f64());
    }
    let output = numbers[7] as usize;
    std::fs::write(&parameters[output], &*client.read_one_unchecked(buffers[output].0.clone()))?;
    println!("seconds {least}");
    Ok(())
}
