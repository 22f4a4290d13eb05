//! Prints a JSON object: for each comparison, the least seconds that each side took.
//! With the argument `features`, it runs features.slang instead.

mod host_loops;
mod plain_wgpu;

use std::time::Instant;

use serde_json::{Value, json};
use slang_runtime::Device;

use plain_wgpu::PlainWgpu;

slang_runtime::include_program!(features);
slang_runtime::include_program!(programs);

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

const ROUNDS: usize = 15;

fn main() -> Result<()> {
    if std::env::args().any(|argument| argument == "features") {
        std::process::exit(features::main()?);
    }
    let (cpu, gpu) = (Device::open_named("cpu")?, Device::open_named("wgpu")?);
    let results = json!({
        "adapter": gpu.description(),
        "small_launches": small_launches(&gpu)?,
        "fusion": { "cpu": fusion(&cpu)?, "wgpu": fusion(&gpu)? },
        "host_loops": { "small": host_loops::measure(&cpu, 1 << 14)?, "large": host_loops::measure(&cpu, 1 << 24)? },
    });
    println!("{results:#}");
    Ok(())
}

/// The sides take turns, so that a busy moment slows them alike.
fn fastest<const N: usize>(mut sides: [&mut dyn FnMut() -> Result<()>; N]) -> Result<[f64; N]> {
    let mut least = [f64::INFINITY; N];
    for _ in 0..ROUNDS {
        for (side, least) in sides.iter_mut().zip(&mut least) {
            let started = Instant::now();
            side()?;
            *least = least.min(started.elapsed().as_secs_f64());
        }
    }
    Ok(least)
}

fn expect_same<T: PartialEq>(ours: &[T], theirs: &[T]) -> Result<()> {
    if ours == theirs { Ok(()) } else { Err("the sides of a comparison give different results".into()) }
}

fn small_launches(device: &Device) -> Result<Value> {
    const LAUNCHES: u32 = 1000;
    let start: Vec<u32> = (0..256).collect();
    let (mut ours, each, batched) = (
        device.buffer(&start)?,
        PlainWgpu::new(device, &start, LAUNCHES)?,
        PlainWgpu::new(device, &start, LAUNCHES)?,
    );
    let [slang, submit_each, one_pass] = fastest([
        &mut || Ok(programs::small_launches(device, &mut ours, LAUNCHES)?),
        &mut || each.submit_each(),
        &mut || batched.submit_one_pass(),
    ])?;
    for peer in [each, batched] {
        expect_same(&ours.to_vec()?, &device.buffer_from_wgpu(&peer.values)?.to_vec()?)?;
    }
    Ok(json!({ "slang": slang, "submit_each": submit_each, "one_pass": one_pass }))
}

fn fusion(device: &Device) -> Result<Value> {
    let start: Vec<_> = (0..1 << 24).map(|index| (index % 1000) as f32 / 1000.0).collect();
    let (mut fused, mut separate) = (device.buffer(&start)?, device.buffer(&start)?);
    let [slang, with_waits] =
        fastest([&mut || Ok(programs::launches_in_a_row(device, &mut fused)?), &mut || {
            Ok(programs::launches_with_waits(device, &mut separate)?)
        }])?;
    expect_same(&fused.to_vec()?, &separate.to_vec()?)?;
    Ok(json!({ "slang": slang, "with_waits": with_waits }))
}
