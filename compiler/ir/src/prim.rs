//! The table of primitives: the pure, component-wise operations that the library is written over.

use crate::Scalar;

/// The component types that a primitive takes.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Domain {
    /// Every scalar.
    Any,
    /// All but `bool`.
    Number,
    /// Signed and unsigned, of any width.
    Integer,
    /// Integers and `bool`.
    Bits,
    /// `f16`, `f32` and `f64`.
    Float,
    /// `f32`, and on the host `f64`. The library widens `half`, and in kernels it computes the
    /// `double` forms in Slang.
    Transcendental,
    /// `u32` only. The library builds the other widths from it.
    Word,
}

impl Domain {
    /// Whether the components of an operand may have this type.
    pub fn contains(self, scalar: Scalar) -> bool {
        match self {
            Self::Any => true,
            Self::Number => scalar != Scalar::Bool,
            Self::Integer => scalar.is_integer(),
            Self::Bits => !scalar.is_float(),
            Self::Float => scalar.is_float(),
            Self::Transcendental => matches!(scalar, Scalar::F32 | Scalar::F64),
            Self::Word => scalar == Scalar::U32,
        }
    }
}

macro_rules! primitives {
    ($($(#[$doc:meta])* $variant:ident $name:literal $arity:literal $domain:ident,)*) => {
        /// All operands have one scalar or vector type, which is also the result's, except that
        /// a comparison gives `bool` components. Integer arithmetic wraps. [`crate::eval`] is
        /// the reference for results.
        #[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
        pub enum Prim {
            $(
                #[doc = concat!("`", $name, "`, of arity ", $arity, ", on [`Domain::", stringify!($domain), "`].")]
                $(#[$doc])*
                $variant,
            )*
        }

        impl Prim {
            /// In the order of the table.
            pub const ALL: &[Prim] = &[$(Prim::$variant,)*];

            /// As `[__intrinsic]` and the IR's text spell it.
            pub fn name(self) -> &'static str {
                match self { $(Prim::$variant => $name,)* }
            }

            /// The inverse of [`Prim::name`].
            pub fn from_name(name: &str) -> Option<Prim> {
                match name { $($name => Some(Prim::$variant),)* _ => None }
            }

            /// The number of its operands.
            pub fn arity(self) -> usize {
                match self { $(Prim::$variant => $arity,)* }
            }

            /// The component types that it takes.
            pub fn domain(self) -> Domain {
                match self { $(Prim::$variant => Domain::$domain,)* }
            }
        }
    };
}

primitives! {
    Neg "neg" 1 Number,
    /// Flips every bit of an integer; negates a `bool`.
    Not "not" 1 Bits,
    Add "add" 2 Number,
    Sub "sub" 2 Number,
    Mul "mul" 2 Number,
    /// Integers truncate. `x / 0` is `x`, and so is `MIN / -1`, as in WGSL.
    Div "div" 2 Number,
    /// Has the sign of the dividend. For integers `x % 0` and `MIN % -1` are 0.
    Rem "rem" 2 Number,
    And "and" 2 Bits,
    Or "or" 2 Bits,
    Xor "xor" 2 Bits,
    /// The count is taken modulo the width.
    Shl "shl" 2 Integer,
    /// The count is taken modulo the width. Signed values keep their sign.
    Shr "shr" 2 Integer,
    Eq "eq" 2 Any,
    /// The one comparison that is true if an operand is NaN.
    Ne "ne" 2 Any,
    Lt "lt" 2 Number,
    Le "le" 2 Number,
    Gt "gt" 2 Number,
    Ge "ge" 2 Number,
    /// If one operand is NaN, the result is the other.
    Min "min" 2 Number,
    /// If one operand is NaN, the result is the other.
    Max "max" 2 Number,
    Abs "abs" 1 Number,
    Floor "floor" 1 Float,
    Ceil "ceil" 1 Float,
    Trunc "trunc" 1 Float,
    /// Ties go to the even neighbour.
    Round "round" 1 Float,
    Sqrt "sqrt" 1 Float,
    Rsqrt "rsqrt" 1 Float,
    /// `a * b + c`, rounded once where the device can.
    Fma "fma" 3 Float,
    Exp "exp" 1 Transcendental,
    Exp2 "exp2" 1 Transcendental,
    Log "log" 1 Transcendental,
    Log2 "log2" 1 Transcendental,
    Pow "pow" 2 Transcendental,
    Sin "sin" 1 Transcendental,
    Cos "cos" 1 Transcendental,
    Tan "tan" 1 Transcendental,
    Asin "asin" 1 Transcendental,
    Acos "acos" 1 Transcendental,
    Atan "atan" 1 Transcendental,
    Atan2 "atan2" 2 Transcendental,
    Sinh "sinh" 1 Transcendental,
    Cosh "cosh" 1 Transcendental,
    Tanh "tanh" 1 Transcendental,
    CountBits "count_bits" 1 Word,
    ReverseBits "reverse_bits" 1 Word,
    /// 32 for zero.
    LeadingZeros "leading_zeros" 1 Word,
    /// 32 for zero.
    TrailingZeros "trailing_zeros" 1 Word,
}

impl Prim {
    /// Whether its result has `bool` components, whatever its operands have.
    pub fn is_comparison(self) -> bool {
        matches!(self, Self::Eq | Self::Ne | Self::Lt | Self::Le | Self::Gt | Self::Ge)
    }
}
