//! Expressions. None has an effect, so the order of their operands does not matter.

use super::Writer;
use super::types::{FLOATS, INTEGERS, convert};
use crate::shrink::optional;

const UNIFORMS: [&str; 10] = ["n", "m", "0u", "1u", "2u", "3u", "7u", "32u", "(n / 2)", "(m + 99)"];
const IDS: [&str; 7] = ["id.x", "id.x", "id.y", "me", "(id.x + 1)", "(id.x - 2)", "(id.x * 3)"];
#[rustfmt::skip]
const EDGES: [&str; 12] = [
    "0", "1", "-1", "127", "-128", "255", "-32768", "65535", "0x7FFFFFFF", "0x80000000u", "(1ull << 63)",
    "0x123456789ABCDEFull",
];
const OPERATORS: [&str; 11] = ["+", "+", "-", "*", "^", "&", "|", "/", "%", ">>", "<<"];

impl Writer {
    pub(super) fn uniform(&mut self) -> &'static str {
        self.pick(&UNIFORMS)
    }

    pub(super) fn variable(&mut self) -> (String, &'static str) {
        let index = self.random.usize(..self.variables.len());
        (format!("v{index}"), self.variables[index])
    }

    /// An expression of the integer type `ty`.
    pub(super) fn integer(&mut self, ty: &str, depth: u32) -> String {
        let text =
            if depth == 0 || self.random.u8(..4) == 0 { self.leaf() } else { self.operation(ty, depth - 1) };
        optional(&format!("{ty}(1)"), &format!("{ty}({text})"))
    }

    fn leaf(&mut self) -> String {
        match self.random.u8(..10) {
            0..=3 => self.variable().0,
            4 => self.uniform().into(),
            5..=6 => self.pick(&IDS).into(),
            7 => self.pick(&EDGES).into(),
            _ => "input[me]".into(),
        }
    }

    /// It is of any type that converts to `ty`.
    fn operation(&mut self, ty: &str, depth: u32) -> String {
        let [a, b, c] = [0; 3].map(|_| self.integer(ty, depth));
        match self.random.u8(..24) {
            0..=6 => format!("{a} {} {b}", self.pick(&OPERATORS)),
            7 => format!("{}({a}, {b})", self.pick(&["min", "max"])),
            8 => format!("{}({a})", self.pick(&["-", "~", "abs"])),
            9 => {
                let function = self.pick(&["countbits", "firstbithigh", "firstbitlow", "reversebits"]);
                format!("{function}({}({a}))", self.pick(&["uint", "uint64_t"]))
            }
            10..=11 => {
                let other = self.pick(&INTEGERS);
                self.integer(other, depth + 1)
            }
            12 => format!("{} ? {a} : {b}", self.condition(depth)),
            13 if !self.keeps_to_itself => format!("input[{}]", self.index(depth)),
            13..=14 => format!("table[{} % 6]", self.integer("uint", depth)),
            15 => format!("samples[{}]{}", self.index(depth), self.member(depth).0),
            16 => format!("{}{}", self.pick(&["own", "items[me]"]), self.member(depth).0),
            17 => format!("blend@({a}, {b})"),
            18 => format!("Pair@<{ty}, {}>({a}, {b}).fold()", self.random.u8(1..4)),
            19 => format!("choose@(uint({a})).apply(uint({b}))"),
            20 => {
                let (operator, part) = (self.pick(&OPERATORS), self.pick(&["x", "zyx.y", "z"]));
                format!("(vector<{ty}, 3>({a}, {b}, 3) {operator} vector<{ty}, 3>({c}).xzy).{part}")
            }
            21 => format!("dot(vector<{ty}, 2>({a}, {b}), vector<{ty}, 2>({c}, 5))"),
            _ => self.floats([a, b, c]),
        }
    }

    fn floats(&mut self, operands: [String; 3]) -> String {
        let ty = self.pick(&FLOATS);
        let [a, b, c] = operands.map(|operand| convert(ty, &operand));
        let matrix = format!("matrix<{ty}, 2, 3>({a}, 1, {b}, -2, 3, 0)");
        match self.random.u8(..5) {
            0 => format!("{a} * {b} - {c}"),
            1 => format!("floor({a} * 0.25) + max({b}, {c})"),
            2 => format!("mul({matrix}, vector<{ty}, 3>({c}, 2, 1)).{}", self.pick(&["x", "y"])),
            3 => format!("mul(vector<{ty}, 2>(1, {c}), {matrix}).{}", self.pick(&["x", "z"])),
            _ => format!("transpose({matrix})[me % 3][n % 2]"),
        }
    }

    /// Mostly in range.
    pub(super) fn index(&mut self, depth: u32) -> String {
        match self.random.u8(..4) {
            0 => self.pick(&IDS).into(),
            1 => self.uniform().into(),
            _ => format!("{}{}", self.integer("uint", depth), self.pick(&[" % 200", " % 200", " & 63", ""])),
        }
    }

    /// The way from an `Item@` to a scalar, and that scalar's type.
    pub(super) fn member(&mut self, depth: u32) -> (String, &'static str) {
        let field = self.fields[self.random.usize(..self.fields.len())].clone();
        let index = |&length: &u32| match self.random.bool() {
            true => format!("[{}]", self.random.u32(..length)),
            false => format!("[{} % {}]", self.integer("uint", depth), length + u32::from(field.is_array)),
        };
        (field.path + &field.lengths.iter().map(index).collect::<String>(), field.scalar)
    }

    pub(super) fn condition(&mut self, depth: u32) -> String {
        let (compare, ty) = (self.pick(&["<", "<=", ">", ">=", "==", "!="]), self.pick(&INTEGERS));
        let text = match self.random.u8(..if depth == 0 { 6 } else { 8 }) {
            0 => format!("{} {compare} {}", self.uniform(), self.uniform()),
            1 => format!("id.x {compare} {}", self.uniform()),
            2..=3 => format!("{} {compare} {}", self.integer(ty, depth), self.integer(ty, 0)),
            4..=5 => format!(
                "(input[me] + {}) % {} == 0",
                self.integer("uint", depth),
                self.pick(&["2", "3", "40"])
            ),
            _ => format!(
                "{} {} {}",
                self.condition(depth - 1),
                self.pick(&["&&", "||"]),
                self.condition(depth - 1)
            ),
        };
        optional("true", &format!("({text})"))
    }
}
