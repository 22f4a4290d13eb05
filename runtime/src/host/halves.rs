//! Host code computes a `half` as a `double`. These are short enough to inline, and round only once.

use super::f16;

const LEAST_NORMAL: f64 = 1.0 / 16384.0;

#[inline]
pub fn widen_half(number: f16) -> f64 {
    let bits = u64::from(number.to_bits());
    let (exponent, fraction) = (bits >> 10 & 31, bits & 1023);
    let magnitude = match exponent {
        0 => (fraction as f64 * (LEAST_NORMAL / 1024.0)).to_bits(),
        31 => 2047 << 52 | fraction << 42,
        _ => (exponent + 1008) << 52 | fraction << 42,
    };
    f64::from_bits(bits >> 15 << 63 | magnitude)
}

#[inline]
pub fn narrow_to_half(number: f64) -> f16 {
    let magnitude = number.abs();
    let bits = if magnitude < 65520.0 {
        let exponent = (magnitude.to_bits() >> 52).max(LEAST_NORMAL.to_bits() >> 52);
        // The last place of `large` is that of the result, so the sum does the rounding.
        let large = (exponent + 42) << 52;
        ((exponent - 1009) << 10) + ((magnitude + f64::from_bits(large)).to_bits() - large)
    } else if number.is_nan() {
        0x7e00
    } else {
        0x7c00
    };
    f16::from_bits((number.to_bits() >> 63 << 15 | bits) as u16)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_half_widens_exactly_and_is_nearest_between_its_midpoints() {
        for bits in (0..0x7c00).flat_map(|bits| [bits, bits | 0x8000]) {
            let (own, next) = (f16::from_bits(bits), f16::from_bits(bits + 1));
            assert_eq!(widen_half(own).to_bits(), f64::from(own.to_f32()).to_bits());
            let above = if next.is_finite() { widen_half(next) } else { 65536f64.copysign(widen_half(own)) };
            let middle = ((widen_half(own) + above) / 2.0).to_bits();
            let nearest = [widen_half(own).to_bits(), middle - 1, middle, middle + 1]
                .map(f64::from_bits)
                .map(narrow_to_half);
            assert_eq!(nearest.map(f16::to_bits), [bits, bits, bits + bits % 2, bits + 1]);
        }
        assert!(widen_half(narrow_to_half(f64::NAN)).is_nan());
        assert_eq!(widen_half(narrow_to_half(-1e300)), f64::NEG_INFINITY);
    }
}
