//! The text form of a [`Module`](crate::Module): `to_string` prints it and [`parse`] reads it.
//!
//! ```
//! let module = slang_ir::text::parse(r#"
//!     layout(std430, std140, column_major)       // storage, uniform, matrices; the default is C's
//!     struct Pair { low: f32, high: f32x3, turn: f32x2x2 row_major }
//!     struct "ConstantBuffer<Pair>" constant_buffer(std140) { value: Pair }
//!
//!     constant @table: [i32; 2] = {-1i32, 4i32}
//!     private @count: u32 = 3
//!     workgroup @tile: [f32; 64]
//!     parameter @pairs: buffer<Pair, std430> binding(0, 1)
//!
//!     fn @bump(&total: f32, %by: f32) -> f32 precise {
//!         %old = load &total
//!         %new = add %old, %by
//!         store &total, %new
//!         return %old
//!     }
//!
//!     fn @sum(%out: rw_buffer<f32>) {
//!         var $i: u32
//!         var $total: f32
//!         %pairs = load @pairs
//!         loop 'next {
//!             %i = load $i
//!             %done = ge %i, 4
//!             if %done { break 'next }
//!             %low = load %pairs[%i].low
//!             %ignored = call @bump($total, %low)
//!         } step {
//!             %j = load $i
//!             %k = add %j, 1
//!             store $i, %k
//!         }
//!         %id = system dispatch_thread_id
//!         %x = extract %id, 0
//!         %float: f32 = convert %x
//!         %old = atomic add %out[0], %float
//!     }
//!
//!     kernel sum = @sum compute group(64, 1, 1)
//! "#).unwrap();
//! slang_ir::verify(&module).unwrap();
//! assert!(module.to_string().contains("store &total"));
//! ```
//!
//! | Spelling | Meaning |
//! |---|---|
//! | `%v`, `$v`, `&v`, `@v`, `'v` | a value, a local, a reference parameter, a global or function, a label |
//! | `@"any text"`, `@f#2` | a name that is no identifier, and the second thing of one name |
//! | `1`, `1.5`, `true`, `-1i64`, `bits(f32, 2139095040)` | literals: `u32`, `f32`, `bool`, the suffix's type, any bits |
//! | `%v: T = op` | the type is needed only where the operands do not tell it |
//! | `switch 'l %v { case 1, 2 { } default { } }`, `block 'l { }` | |
//! | `if_target(cpu, wgpu) { } else { }`, `try { } on_fault { }` | |
//! | `barrier(groupshared, buffers, sync)`, `wave reduce add %v`, `wave is_first()` | |
//! | `atomic compare_exchange(%expected) @a, %v`, `length %buffer` | |
//! | `host clock_seconds()`, `text "a"`, `print("x = ", spec("0", 8, _, "x") %v)` | |
//! | `fail 1 "message" "a.slang:2:3"`, `fail assertion 2 "" ""` | |
//! | `launch sum(%device, %grid, %argument)`, `export main = @main main` | |
//!
//! A struct is declared before its use. Spans are not kept.

mod lexer;
mod names;
mod parse;
mod parse_body;
mod print;
#[cfg(test)]
mod tests;

pub use parse::parse;

/// The first mistake in a module's text.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct ParseError {
    /// From 1.
    pub line: u32,
    /// What is wrong there.
    pub message: String,
}

impl std::fmt::Display for ParseError {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "line {}: {}", self.line, self.message)
    }
}

impl std::error::Error for ParseError {}
