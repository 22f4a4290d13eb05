//! Ports of the kernels in bench/kernels, with the same algorithms and groups. Their range checks stay on.

use cubecl::prelude::*;

#[cube(launch)]
pub fn saxpy(x: &[f32], y: &[f32], result: &mut [f32], alpha: f32, n: u32) {
    if ABSOLUTE_POS_X < n {
        let i = ABSOLUTE_POS_X as usize;
        result[i] = alpha * x[i] + y[i];
    }
}

#[cube]
fn normal_cdf(x: f32) -> f32 {
    let t: f32 = 1.0f32 / (x.abs() * 0.2316419f32 + 1.0f32);
    let series = (t * 1.3302745f32 - 1.821256f32) * t + 1.781478f32;
    let series = ((series * t - 0.35656378f32) * t + 0.31938154f32) * t;
    let tail = f32::exp(x * x * -0.5f32) * series * 0.3989423f32;
    select(x > 0.0f32, 1.0f32 - tail, tail)
}

#[cube(launch)]
pub fn black_scholes(
    spots: &[f32],
    strikes: &[f32],
    years: &[f32],
    result: &mut [f32],
    rate: f32,
    volatility: f32,
    n: u32,
) {
    if ABSOLUTE_POS_X < n {
        let i = ABSOLUTE_POS_X as usize;
        let (spot, strike, time) = (spots[i], strikes[i], years[i]);
        let spread = volatility * time.sqrt();
        let d1 = ((spot / strike).ln() + (rate + 0.5 * volatility * volatility) * time) / spread;
        result[i] = spot * normal_cdf(d1) - strike * (-rate * time).exp() * normal_cdf(d1 - spread);
    }
}

#[cube(launch)]
pub fn blur(image: &[f32], result: &mut [f32], size: u32) {
    if ABSOLUTE_POS_X < size && ABSOLUTE_POS_Y < size {
        let mut total = 0.0f32;
        #[unroll]
        for tap in 0..25usize {
            let weight = comptime!(
                [1.0f32, 4.0, 6.0, 4.0, 1.0][tap / 5] * [1.0f32, 4.0, 6.0, 4.0, 1.0][tap % 5] / 256.0
            );
            let x = (ABSOLUTE_POS_X as i32 + comptime!(tap as i32 % 5 - 2)).clamp(0, size as i32 - 1);
            let y = (ABSOLUTE_POS_Y as i32 + comptime!(tap as i32 / 5 - 2)).clamp(0, size as i32 - 1);
            total += image[(y * size as i32 + x) as usize] * weight;
        }
        result[(ABSOLUTE_POS_Y * size + ABSOLUTE_POS_X) as usize] = total;
    }
}

#[cube(launch)]
pub fn hash(keys: &[u32], result: &mut [u32], rounds: u32, n: u32) {
    if ABSOLUTE_POS_X < n {
        let mut low = keys[ABSOLUTE_POS_X as usize];
        let mut high = ABSOLUTE_POS_X;
        for salt in 0..rounds {
            low = (low ^ (low >> 15)) * 0x2C1B_3C6D + high;
            let (left, right) = (high << 13, high >> 19);
            high = (left | right) ^ (low + salt);
        }
        result[ABSOLUTE_POS_X as usize] = low ^ high;
    }
}

#[cube(launch)]
pub fn mandelbrot(result: &mut [u32], size: u32, limit: u32) {
    if ABSOLUTE_POS_X < size && ABSOLUTE_POS_Y < size {
        let step = 2.5 / size as f32;
        let (real, imaginary) =
            ((ABSOLUTE_POS_X as f32 + 0.5) * step - 2.0, (ABSOLUTE_POS_Y as f32 + 0.5) * step - 1.25);
        let mut x = real;
        let mut y = imaginary;
        let mut count = 0u32;
        while count < limit {
            if x * x + y * y > 4.0 {
                break;
            }
            let next = x * x - y * y + real;
            y = 2.0 * x * y + imaginary;
            x = next;
            count += 1;
        }
        result[(ABSOLUTE_POS_Y * size + ABSOLUTE_POS_X) as usize] = count;
    }
}

#[cube(launch)]
pub fn spmv(values: &[f32], columns: &[u32], x: &[f32], result: &mut [f32], per_row: u32, rows: u32) {
    if ABSOLUTE_POS_X < rows {
        let first = (ABSOLUTE_POS_X * per_row) as usize;
        let mut total = 0.0f32;
        for k in first..first + per_row as usize {
            total += values[k] * x[columns[k] as usize];
        }
        result[ABSOLUTE_POS_X as usize] = total;
    }
}

#[cube(launch)]
pub fn reduce(values: &[f32], result: &mut [f32], n: u32) {
    let mut partial = Shared::<[f32]>::new_slice(256usize);
    let local = UNIT_POS_X as usize;
    partial[local] = 0.0;
    if ABSOLUTE_POS_X < n {
        partial[local] = values[ABSOLUTE_POS_X as usize];
    }
    sync_cube();
    let mut stride = 128usize;
    while stride > 0 {
        if local < stride {
            let other = partial[local + stride];
            partial[local] += other;
        }
        sync_cube();
        stride /= 2;
    }
    if local == 0 {
        result[CUBE_POS_X as usize] = partial[0];
    }
}

#[cube(launch)]
pub fn matmul_tiled(a: &[f32], b: &[f32], result: &mut [f32], n: u32) {
    let mut tile_a = Shared::<[f32]>::new_slice(256usize);
    let mut tile_b = Shared::<[f32]>::new_slice(256usize);
    let (x, y, n) = (UNIT_POS_X as usize, UNIT_POS_Y as usize, n as usize);
    let (column, row) = (ABSOLUTE_POS_X as usize, ABSOLUTE_POS_Y as usize);
    let mut total = 0.0f32;
    for tile in 0..n / 16 {
        tile_a[y * 16 + x] = a[row * n + tile * 16 + x];
        tile_b[y * 16 + x] = b[(tile * 16 + y) * n + column];
        sync_cube();
        for k in 0..16usize {
            total += tile_a[y * 16 + k] * tile_b[k * 16 + x];
        }
        sync_cube();
    }
    result[row * n + column] = total;
}
