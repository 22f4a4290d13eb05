//! The prefix sum and the sort of examples/parallel.

use rayon::prelude::*;
use slang_runtime::Device;

use crate::{Result, fastest};

slang_runtime::include_program!(library);

/// Some of them are equal.
fn numbers(count: u32) -> Vec<u32> {
    let scramble = |bits: u32| (bits ^ bits >> 15).wrapping_mul(0x85EB_CA6B);
    (0..count).map(|index| scramble(scramble(index % (count - count / 8)))).collect()
}

/// The values are on the device when the clock starts.
fn upload(device: &Device, values: &[u32]) -> Result<slang_runtime::Buffer<u32>> {
    let buffer = device.buffer(values)?;
    buffer.move_to(device)?;
    device.wait()?;
    Ok(buffer)
}

fn prefix_sum(values: &mut [u32]) {
    const CHUNK: usize = 1 << 14;
    let sum = |chunk: &[u32]| chunk.iter().copied().fold(0, u32::wrapping_add);
    let scan = |(values, mut total): (&mut [u32], u32)| {
        values.iter_mut().for_each(|value| (*value, total) = (total, total.wrapping_add(*value)));
    };
    let mut starts: Vec<_> = values.par_chunks(CHUNK).map(sum).collect();
    scan((&mut starts, 0));
    values.par_chunks_mut(CHUNK).zip(starts).for_each(scan);
}

pub fn compare_scans(device: &Device, count: u32, rounds: u32) -> Result<[f64; 2]> {
    let values = numbers(count);
    let (ours, scanned) =
        fastest(rounds, || upload(device, &values), |values| Ok(library::scan(device, values)?))?;
    let (theirs, expected) = fastest(
        rounds,
        || Ok(values.clone()),
        |values| {
            prefix_sum(values);
            Ok(())
        },
    )?;
    if scanned.to_vec()? == expected { Ok([ours, theirs]) } else { Err("the sums differ".into()) }
}

pub fn compare_sorts(device: &Device, count: u32, rounds: u32) -> Result<[f64; 2]> {
    let (keys, values) = (numbers(count), Vec::from_iter(0..count));
    let input = || Ok((upload(device, &keys)?, upload(device, &values)?));
    let (ours, sorted) = fastest(rounds, input, |(keys, values)| Ok(library::sort(device, keys, values)?))?;
    let pairs = || Ok(keys.iter().copied().zip(0..count).collect::<Vec<_>>());
    let (theirs, expected) = fastest(rounds, pairs, |pairs| {
        pairs.par_sort_by_key(|&(key, _)| key);
        Ok(())
    })?;
    let sorted = sorted.0.to_vec()?.into_iter().zip(sorted.1.to_vec()?);
    if sorted.eq(expected) { Ok([ours, theirs]) } else { Err("the orders differ".into()) }
}

#[test]
fn lengths_at_the_edges_of_runs_and_tiles_work() {
    for device in crate::tests::devices() {
        for count in [0, 1, 8, 9, 64, 4096, 4097] {
            compare_scans(&device, count, 1).unwrap();
            compare_sorts(&device, count, 1).unwrap();
        }
    }
}
