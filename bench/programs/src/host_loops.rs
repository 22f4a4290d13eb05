//! Loops over a buffer in Slang, and the same over a slice in Rust.

use std::hint::black_box;

use serde_json::{Value, json};
use slang_runtime::Device;

use crate::{Result, expect_same, fastest, programs};

pub fn measure(device: &Device, count: u32) -> Result<Value> {
    let words: Vec<_> = (0..count).map(|index| index.wrapping_mul(0x9e37_79b9) >> 8).collect();
    let terms: Vec<_> = words.iter().map(|&word| word as f32).collect();
    let (word_buffer, term_buffer) = (device.buffer(&words)?, device.buffer(&terms)?);
    let row = |[slang, rust]: [f64; 2]| json!({ "slang": slang, "rust": rust });

    let (mut sums, mut sum_buffer) = (terms.clone(), device.buffer(&terms)?);
    let add_scaled = fastest([
        &mut || Ok(programs::add_scaled(&mut sum_buffer, &term_buffer, black_box(0.3))?),
        &mut || {
            let factor = black_box(0.3);
            sums.iter_mut().zip(black_box(&terms)).for_each(|(sum, term)| *sum += factor * term);
            Ok(())
        },
    ])?;
    expect_same(&sum_buffer.to_vec()?, &sums)?;

    let (mut ours, mut theirs) = (0, 0);
    let total = fastest([
        &mut || {
            ours = programs::total(&word_buffer)?;
            Ok(())
        },
        &mut || {
            theirs = black_box(&words).iter().copied().fold(0, u32::wrapping_add);
            Ok(())
        },
    ])?;
    expect_same(&[ours], &[theirs])?;

    let (mut counts, mut count_buffer) = (vec![0u32; 256], device.zeroed_buffer(256)?);
    let count_bytes =
        fastest([&mut || Ok(programs::count_bytes(&word_buffer, &mut count_buffer)?), &mut || {
            let counts = black_box(&mut counts[..]);
            black_box(&words).iter().for_each(|word| counts[(word & 255) as usize] += 1);
            Ok(())
        }])?;
    expect_same(&count_buffer.to_vec()?, &counts)?;

    Ok(json!({ "add_scaled": row(add_scaled), "total": row(total), "count_bytes": row(count_bytes) }))
}
