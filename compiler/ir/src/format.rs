//! A `printf` format, parsed at compile time.

/// A part of a format.
#[derive(Clone, PartialEq, Debug)]
pub enum FormatPiece {
    /// Printed as it is.
    Text(String),
    /// Prints the next operand.
    Value(FormatSpec),
}

/// One conversion of C's `printf`.
///
/// The front end converts the operand to suit: `i64` for `d`; `u64` for `u`, `o`, `x`, `X` and `c`;
/// `f64` for `f`, `F`, `e`, `E`, `g` and `G`; `String` for `s`.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct FormatSpec {
    /// Any of `-`, `+`, space, `#` and `0`.
    pub flags: String,
    /// The 8 of `%8.3f`.
    pub width: Option<u32>,
    /// The 3 of `%8.3f`.
    pub precision: Option<u32>,
    /// The `f` of `%8.3f`.
    pub conversion: char,
}
