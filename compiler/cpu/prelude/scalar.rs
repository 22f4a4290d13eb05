// Operations on one scalar, for every instruction set. `src/prelude.rs` explains the templates.
//
// Every function of the prelude is printed as `unsafe`. The vectorizer calls one that touches memory
// only with an address in range, for each lane of its mask if it has one.
use core::mem::{transmute, zeroed};
use core::sync::atomic::Ordering::Relaxed;

fn neg_INT(a: T) -> T { a.wrapping_neg() }
fn add_INT(a: T, b: T) -> T { a.wrapping_add(b) }
fn sub_INT(a: T, b: T) -> T { a.wrapping_sub(b) }
fn mul_INT(a: T, b: T) -> T { a.wrapping_mul(b) }
fn mul_high_u32(a: u32, b: u32) -> u32 { (a as u64 * b as u64 >> 32) as u32 }
fn div_INT(a: T, b: T) -> T { if b == 0 { a } else { (a as S).wrapping_div(b as S) as T } }
fn rem_INT(a: T, b: T) -> T { if b == 0 { 0 } else { (a as S).wrapping_rem(b as S) as T } }
fn shl_INT(a: T, b: T) -> T { a.wrapping_shl(b as u32) }
fn shr_INT(a: T, b: T) -> T { (a as S).wrapping_shr(b as u32) as T }
fn min_INT(a: T, b: T) -> T { if (a as S) < (b as S) { a } else { b } }
fn max_INT(a: T, b: T) -> T { if (a as S) > (b as S) { a } else { b } }
fn abs_INT(a: T) -> T { (a as S).wrapping_abs() as T }
fn count_bits_u32(a: u32) -> u32 { a.count_ones() }
fn reverse_bits_u32(a: u32) -> u32 { a.reverse_bits() }
fn leading_zeros_u32(a: u32) -> u32 { a.leading_zeros() }
fn trailing_zeros_u32(a: u32) -> u32 { a.trailing_zeros() }

fn not_ANY(a: T) -> T { !a }
fn and_ANY(a: T, b: T) -> T { a & b }
fn or_ANY(a: T, b: T) -> T { a | b }
fn xor_ANY(a: T, b: T) -> T { a ^ b }
fn eq_ANY(a: T, b: T) -> bool { a == b }
fn ne_ANY(a: T, b: T) -> bool { a != b }
fn lt_ANY(a: T, b: T) -> bool { (a as S) < (b as S) }
fn le_ANY(a: T, b: T) -> bool { (a as S) <= (b as S) }
fn gt_ANY(a: T, b: T) -> bool { (a as S) > (b as S) }
fn ge_ANY(a: T, b: T) -> bool { (a as S) >= (b as S) }
fn select_ANY(c: bool, a: T, b: T) -> T { if c { a } else { b } }

// `src/lanes/merge_guards.rs` explains these.
fn run_below_u32(base: u32, number: u32, length: u32, limit: u32) -> bool { (base.wrapping_add(number) as i64) < limit as i64 - length as i64 }
fn run_at_most_WORD(base: u32, number: u32, length: u32, limit: u32) -> bool { base.wrapping_add(number) as S as i64 <= limit as S as i64 - length as i64 }
fn run_at_least_WORD(base: u32, number: u32, length: u32, limit: u32) -> bool {
    let first = base.wrapping_add(number) as S;
    first >= limit as S && first as i64 + length as i64 <= S::MAX as i64
}

fn neg_FLOAT(a: T) -> T { -a }
fn add_FLOAT(a: T, b: T) -> T { a + b }
fn sub_FLOAT(a: T, b: T) -> T { a - b }
fn mul_FLOAT(a: T, b: T) -> T { a * b }
fn div_FLOAT(a: T, b: T) -> T { a / b }
fn fma_FLOAT(a: T, b: T, c: T) -> T { a * b + c }
fn min_FLOAT(a: T, b: T) -> T { if a < b || b != b { a } else { b } }
fn max_FLOAT(a: T, b: T) -> T { if a > b || b != b { a } else { b } }
fn abs_FLOAT(a: T) -> T { a.abs() }
fn rsqrt_FLOAT(a: T) -> T { 1.0 / sqrt_FLOAT(a) }
fn to_bits_FLOAT(a: T) -> B { a.to_bits() }
fn from_bits_FLOAT(a: B) -> T { T::from_bits(a) }

// From this size on, a float has no fraction.
fn round_FLOAT(a: T) -> T {
    let whole = 1.0 / T::EPSILON;
    if a.abs() < whole { (a.abs() + whole - whole).copysign(a) } else { a }
}
fn floor_FLOAT(a: T) -> T { let near = round_FLOAT(a); if near > a { near - 1.0 } else { near } }
fn ceil_FLOAT(a: T) -> T { -floor_FLOAT(-a) }
fn trunc_FLOAT(a: T) -> T { floor_FLOAT(a.abs()).copysign(a) }

// Remainders are exact. A small quotient of two `f32`, and its product with the divisor, are so in `f64`.
fn rem_f32(a: f32, b: f32) -> f32 {
    let (size, divisor) = (a.abs() as f64, b.abs() as f64);
    let quotient = size / divisor;
    let is_small = quotient < 67108864.0 && divisor < f64::INFINITY;
    let rest = if is_small { size - quotient as i32 as f64 * divisor } else { rem_f64(size, divisor) };
    (rest as f32).copysign(a)
}
fn rem_f64(a: f64, b: f64) -> f64 {
    let (mut rest, divisor) = (a.abs(), b.abs());
    if !(rest < f64::INFINITY && divisor > 0.0) {
        return f64::NAN;
    }
    let mut step = divisor;
    while step * 2.0 <= rest {
        step *= 2.0;
    }
    while rest >= divisor {
        if rest >= step {
            rest -= step;
        }
        step *= 0.5;
    }
    rest.copysign(a)
}

fn convert_f16_f32(a: u16) -> f32 {
    let shifted = (a as u32 & 0x7fff) << 13;
    // The factor moves the exponent's bias, and also normalizes a subnormal.
    let size = if a & 0x7c00 == 0x7c00 { shifted | 0x7f80_0000 } else { (f32::from_bits(shifted) * f32::from_bits(239 << 23)).to_bits() };
    f32::from_bits(size | (a as u32 & 0x8000) << 16)
}
fn convert_f32_f16(a: f32) -> u16 { convert_f64_f16(a as f64) }
fn convert_f64_f16(a: f64) -> u16 {
    let sign = (a.to_bits() >> 48) as u16 & 0x8000;
    if !(a.abs() < 65520.0) {
        return sign | if a != a { 0x7e00 } else { 0x7c00 };
    }
    // Adding a power of two whose last place is that of the result does the rounding.
    let exponent = max_u64(a.abs().to_bits() >> 52, 1023 - 14);
    let steps = (a.abs() + f64::from_bits(exponent + 42 << 52)).to_bits() as u16;
    sign | ((exponent - (1023 - 14) << 10) as u16).wrapping_add(steps)
}

fn advance_ANY(p: *mut u8, count: u32) -> *mut u8 { p.wrapping_add(count as usize * size_of::<T>()) }
fn offset_ANY(p: *mut u8, count: u32) -> *mut u8 { p.cast::<T>().wrapping_offset(count as i32 as isize).cast() }
fn load_ANY(p: *mut u8) -> T { p.cast::<T>().read_unaligned() }
fn store_ANY(p: *mut u8, a: T) { p.cast::<T>().write_unaligned(a) }
fn load_if_ANY(p: *mut u8, offset: u32, c: bool) -> T { if c { load_T(advance_T(p, offset)) } else { 0 as T } }
fn store_if_ANY(p: *mut u8, offset: u32, a: T, c: bool) { if c { store_T(advance_T(p, offset), a) } }
fn clear_u8(p: *mut u8, count: u32) { p.write_bytes(0, count as usize) }
fn starts_line_u8(p: *mut u8) -> bool { p.addr() % 64 == 0 }
fn are_apart_u8(p: *mut u8, size: u32, q: *mut u8, other_size: u32) -> bool { advance_u8(p, size) <= q || advance_u8(q, other_size) <= p }
// That is 32 MiB, the last cache of a large processor.
fn outgrows_caches_u32(words: u32, x: u32, y: u32, z: u32) -> bool { min_u32(words, x.saturating_mul(y).saturating_mul(z)) >= 8 << 20 }
fn fence_u32() { core::sync::atomic::fence(core::sync::atomic::Ordering::AcqRel) }

// What an atomic operation stores.
fn next_OP_ANY(old: T, a: T, expected: T) -> T { OP_ANY(old, a) }
fn next_exchange_ANY(old: T, a: T, expected: T) -> T { a }
fn next_compare_exchange_ANY(old: T, a: T, expected: T) -> T { if old == expected { a } else { old } }

// An atomic operation on memory that only this processor uses.
fn update_OP_ANY(p: *mut u8, a: T, expected: T) -> T {
    let old = load_T(p);
    store_T(p, next_OP_ANY(old, a, expected));
    old
}
fn atomic_add_INT(p: *mut u8, a: T, expected: T) -> T { A::from_ptr(p.cast()).fetch_add(a, Relaxed) }
fn atomic_OP_ANY(p: *mut u8, a: T, expected: T) -> T {
    let atomic = A::from_ptr(p.cast());
    let mut old = atomic.load(Relaxed);
    loop {
        let new: B = transmute(next_OP_ANY(transmute(old), a, expected));
        if new == old {
            return transmute(old);
        }
        match atomic.compare_exchange_weak(old, new, Relaxed, Relaxed) {
            Ok(_) => return transmute(old),
            Err(seen) => old = seen,
        }
    }
}

// Replaces each of a wave's values with `start` combined with those before it.
fn prefix_OP_ANY(p: *mut u8, start: T) {
    let (mut total, mut i) = (start, 0);
    while i < 32 {
        let own = load_T(advance_T(p, i));
        store_T(advance_T(p, i), total);
        total = OP_ANY(total, own);
        i += 1;
    }
}
