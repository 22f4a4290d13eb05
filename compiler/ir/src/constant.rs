//! Values that are known at compile time.

use half::f16;

use crate::Scalar;

/// A scalar constant.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Literal {
    scalar: Scalar,
    bits: u64,
}

impl Literal {
    /// Keeps as many low bits as the type has. Any bit makes a `bool` true.
    pub fn from_bits(scalar: Scalar, bits: u64) -> Self {
        let kept = bits & (u64::MAX >> (64 - scalar.bits()));
        Self { scalar, bits: if scalar == Scalar::Bool { u64::from(kept != 0) } else { kept } }
    }

    /// The number `value` in any type, wrapped or rounded to fit.
    pub fn from_int(scalar: Scalar, value: i128) -> Self {
        match scalar {
            Scalar::Bool => Self::bool(value != 0),
            // Through f64 it would round twice.
            Scalar::F32 => Self::f32(value as f32),
            Scalar::F16 | Scalar::F64 => Self::from_float(scalar, value as f64),
            _ => Self::from_bits(scalar, value as u64),
        }
    }

    /// The number `value` in any type. Integers truncate and saturate, and NaN gives 0.
    pub fn from_float(scalar: Scalar, value: f64) -> Self {
        match scalar {
            Scalar::Bool => Self::bool(value != 0.0),
            Scalar::F16 => Self::from_bits(scalar, f16::from_f32(round_to_odd(value)).to_bits().into()),
            Scalar::F32 => Self::f32(value as f32),
            Scalar::F64 => Self::from_bits(scalar, value.to_bits()),
            _ => {
                let (least, greatest) = Self::integer_range(scalar);
                Self::from_int(scalar, (value as i128).clamp(least, greatest))
            }
        }
    }

    /// The least and the greatest value of an integer type.
    pub fn integer_range(scalar: Scalar) -> (i128, i128) {
        let count = 1i128 << scalar.bits();
        if scalar.is_signed() { (-count / 2, count / 2 - 1) } else { (0, count - 1) }
    }

    /// `0`, `0.0` or `false`.
    pub fn zero(scalar: Scalar) -> Self {
        Self { scalar, bits: 0 }
    }

    /// A `bool`, whose bits are 0 or 1.
    pub fn bool(value: bool) -> Self {
        Self { scalar: Scalar::Bool, bits: value.into() }
    }

    /// A `uint`.
    pub fn u32(value: u32) -> Self {
        Self { scalar: Scalar::U32, bits: value.into() }
    }

    /// An `int`.
    pub fn i32(value: i32) -> Self {
        Self::from_bits(Scalar::I32, value as u64)
    }

    /// A `float`, with exactly these bits.
    pub fn f32(value: f32) -> Self {
        Self { scalar: Scalar::F32, bits: value.to_bits().into() }
    }

    /// Its type.
    pub fn scalar(self) -> Scalar {
        self.scalar
    }

    /// The bits, extended with zeros.
    pub fn bits(self) -> u64 {
        self.bits
    }

    /// The value of an integer or `bool`.
    pub fn as_int(self) -> i128 {
        let unused = 64 - self.scalar.bits();
        if self.scalar.is_signed() {
            ((self.bits << unused) as i64 >> unused).into()
        } else {
            self.bits.into()
        }
    }

    /// The value of any literal, rounded if it is a large 64-bit integer.
    pub fn as_float(self) -> f64 {
        match self.scalar {
            Scalar::F16 => f16::from_bits(self.bits as u16).into(),
            Scalar::F32 => f32::from_bits(self.bits as u32).into(),
            Scalar::F64 => f64::from_bits(self.bits),
            _ => self.as_int() as f64,
        }
    }

    /// The value of a `bool`.
    pub fn is_true(self) -> bool {
        self.bits != 0
    }

    /// What [`crate::Op::Convert`] gives.
    pub fn convert(self, to: Scalar) -> Self {
        if self.scalar.is_float() {
            Self::from_float(to, self.as_float())
        } else {
            Self::from_int(to, self.as_int())
        }
    }
}

/// The initial value of a global. Its type is the global's.
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub enum Constant {
    /// The zero value of any type.
    Zero,
    /// The value of a global of a scalar type.
    Scalar(Literal),
    /// One constant for each member of a vector, matrix, array or struct.
    Aggregate(Vec<Constant>),
}

/// The `f32` next to `value` whose last bit is set, unless one is exact. Rounding that to a narrower
/// type gives what rounding `value` would.
fn round_to_odd(value: f64) -> f32 {
    let near = value as f32;
    match f64::from(near).partial_cmp(&value) {
        _ if near.to_bits() & 1 == 1 => near,
        Some(std::cmp::Ordering::Less) => near.next_up(),
        Some(std::cmp::Ordering::Greater) => near.next_down(),
        _ => near,
    }
}
