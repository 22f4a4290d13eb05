//! Runs each example beside a version in plain Rust with rayon, and compares their results and times.
//!
//! `cargo run --release -p slang-example-bench [DEVICE...]` prints the table. The tests only compare.

mod enhance;
mod integers;
mod path_tracer;
mod stars;

use std::time::Instant;

use slang_runtime::Device;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// It takes a size and a number of rounds, and gives the least seconds of the example and of plain Rust.
type Comparison = fn(&Device, u32, u32) -> Result<[f64; 2]>;

/// Each with what its size counts, and a small and a large size.
const EXAMPLES: [(&str, Comparison, &str, [u32; 2]); 5] = [
    ("path tracer", path_tracer::compare, "pixels wide", [80, 800]),
    ("image pipeline", enhance::compare, "pixels wide", [200, 3000]),
    ("prefix sum", integers::compare_scans, "values", [50_001, 16_000_001]),
    ("radix sort", integers::compare_sorts, "pairs", [20_001, 4_000_001]),
    ("n-body", stars::compare, "stars", [500, 8000]),
];

fn main() -> Result<()> {
    let names: Vec<_> = std::env::args().skip(1).collect();
    let devices = if names.is_empty() {
        vec![Device::open()]
    } else {
        names.iter().map(|name| Device::open_named(name)).collect()
    };
    println!(
        "| Example | Size | Device | Slang, ms | Rust with rayon, ms | Ratio |\n|---|---|---|--:|--:|--:|"
    );
    for device in devices {
        let device = device?;
        for (name, compare, unit, sizes) in EXAMPLES {
            for (size, rounds) in sizes.into_iter().zip([50, 5]) {
                let [ours, theirs] = compare(&device, size, rounds)?.map(|seconds| seconds * 1000.0);
                println!(
                    "| {name} | {size} {unit} | `{}` | {ours:.2} | {theirs:.2} | {:.1}x |",
                    device.name(),
                    theirs / ours
                );
            }
        }
    }
    Ok(())
}

/// Runs `work` on fresh input. It gives the least seconds, and the input as the last round left it.
fn fastest<T>(
    rounds: u32,
    input: impl Fn() -> Result<T>,
    work: impl Fn(&mut T) -> Result<()>,
) -> Result<(f64, T)> {
    let (mut least, mut last) = (f64::INFINITY, None);
    for _ in 0..rounds {
        let (state, started) = (last.insert(input()?), Instant::now());
        work(state)?;
        least = least.min(started.elapsed().as_secs_f64());
    }
    Ok((least, last.ok_or("there must be a round")?))
}

/// The mean difference must be at most `tolerance` times the mean size.
fn expect_close(ours: &[[f32; 3]], theirs: &[glam::Vec3], tolerance: f64) -> Result<()> {
    let differences = ours.iter().zip(theirs).map(|(&ours, theirs)| f64::from(theirs.distance(ours.into())));
    let share = differences.sum::<f64>() / theirs.iter().map(|it| f64::from(it.length())).sum::<f64>();
    if ours.len() == theirs.len() && share <= tolerance {
        Ok(())
    } else {
        Err(format!("the results differ by {share}").into())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    pub fn devices() -> impl Iterator<Item = Device> {
        ["cpu", "wgpu"].into_iter().filter_map(|name| {
            Device::open_named(name).map_err(|error| slang_test_support::skip(&error.to_string())).ok()
        })
    }

    #[test]
    fn each_example_agrees_with_plain_rust() {
        for device in devices() {
            for (name, compare, _, [small, _]) in EXAMPLES {
                compare(&device, small, 1)
                    .unwrap_or_else(|error| panic!("{name} on {}: {error}", device.name()));
            }
        }
    }
}
