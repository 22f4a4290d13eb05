//! Host code's conversions of `half`. They round only once, and are short and without jumps, so that loops vectorize.

use super::f16;

/// The bits that a `float` has below those of a `half`.
const EXTRA_DIGITS: u32 = 13;
/// What turns the exponent of a `half` into a `float`'s.
const BIAS: u32 = (127 - 15) << 23;
const LEAST_NORMAL: f32 = 1.0 / 16384.0;

#[inline]
pub fn widen_half(number: f16) -> f32 {
    let bits = u32::from(number.to_bits());
    let moved = (bits & 0x7fff) << EXTRA_DIGITS;
    let subnormal = (f32::from_bits(moved + LEAST_NORMAL.to_bits()) - LEAST_NORMAL).to_bits();
    let normal = moved + if bits & 0x7c00 == 0x7c00 { 2 * BIAS } else { BIAS };
    f32::from_bits(bits >> 15 << 31 | if bits & 0x7c00 == 0 { subnormal } else { normal })
}

#[inline]
pub fn narrow_to_half(number: f32) -> f16 {
    let magnitude = number.abs();
    let bounded = if magnitude < 65536.0 { magnitude } else { 65536.0 };
    let exponent = (if bounded > LEAST_NORMAL { bounded } else { LEAST_NORMAL }).to_bits() & 0xff << 23;
    // The last place of `large` is that of the result, so the sum does the rounding.
    let large = exponent + (EXTRA_DIGITS << 23);
    let steps = (bounded + f32::from_bits(large)).to_bits() - large;
    let bits = ((exponent - LEAST_NORMAL.to_bits()) >> EXTRA_DIGITS) + steps;
    f16::from_bits((number.to_bits() >> 31 << 15 | u32::from(number.is_nan()) << 9 | bits) as u16)
}

#[inline]
pub fn narrow_double_to_half(number: f64) -> f16 {
    // The digits that a `float` lacks go into its last one, which is enough to break a tie.
    const LACKING: u64 = (1 << 29) - 1;
    let bits = number.to_bits();
    narrow_to_half(f64::from_bits(bits & !LACKING | u64::from(bits & LACKING != 0) << 29) as f32)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_half_widens_exactly_and_is_nearest_between_its_midpoints() {
        for bits in (0..0x7c00).flat_map(|bits| [bits, bits | 0x8000]) {
            let (own, next) = (widen_half(f16::from_bits(bits)), widen_half(f16::from_bits(bits + 1)));
            assert_eq!(own.to_bits(), f16::from_bits(bits).to_f32().to_bits());
            let middle = (own + if next.is_finite() { next } else { 65536f32.copysign(own) }) / 2.0;
            let expected = [bits, bits, bits + bits % 2, bits + 1];
            let floats = [own.to_bits(), middle.to_bits() - 1, middle.to_bits(), middle.to_bits() + 1];
            assert_eq!(floats.map(|it| narrow_to_half(f32::from_bits(it)).to_bits()), expected);
            let [own, middle] = [own, middle].map(|it| f64::from(it).to_bits());
            let doubles = [own, middle - 1, middle, middle + 1].map(f64::from_bits);
            assert_eq!(doubles.map(|it| narrow_double_to_half(it).to_bits()), expected);
        }
        assert!(widen_half(narrow_double_to_half(f64::NAN)).is_nan());
        assert_eq!(widen_half(narrow_double_to_half(-1e300)), f32::NEG_INFINITY);
    }
}
