//! Statements, in which threads part and meet again in every way that the language allows.

use super::types::{INTEGERS, convert};
use super::{Flavour, Writer};
use crate::shrink::optional;

#[derive(Clone, Copy, Default)]
pub(super) struct Context {
    pub depth: u32,
    pub can_break: bool,
    pub can_continue: bool,
    pub in_helper: bool,
    /// Whether the whole group is here.
    pub is_together: bool,
}

const WAVES: [&str; 9] = [
    "WaveActiveSum(#)",
    "WavePrefixSum(#)",
    "WaveReadLaneFirst(#)",
    "WaveActiveMax(#)",
    "WaveActiveBitXor(#)",
    "WaveActiveBallot(# % 2 == 0).x",
    "WavePrefixCountBits(# % 3 == 0)",
    "uint(WaveActiveAnyTrue(# % 16 == 0))",
    "(WaveIsFirstLane() ? # : WaveGetLaneIndex())",
];

impl Writer {
    pub(super) fn block(&mut self, context: Context) -> String {
        let context = Context { depth: context.depth.saturating_sub(1), ..context };
        let text: String = (0..self.random.u8(1..=2)).map(|_| self.statement(context)).collect();
        let exit = match self.random.u8(..12) {
            _ if context.is_together => String::new(),
            0..=2 if context.can_break => "break;\n".into(),
            3..=4 if context.can_continue => "continue;\n".into(),
            5 if context.in_helper => format!("return {};\n", self.integer("uint", 1)),
            5 if self.flavour != Flavour::Barriers => "output[me] = v0;\nreturn;\n".into(),
            _ => String::new(),
        };
        format!("{{\n{text}{}}}\n", optional("", &exit))
    }

    pub(super) fn statement(&mut self, context: Context) -> String {
        let is_plain = context.depth == 0 || self.random.bool();
        optional("", &if is_plain { self.plain(context) } else { self.compound(context) })
    }

    fn plain(&mut self, context: Context) -> String {
        let ((variable, ty), word) = (self.variable(), self.integer("uint", 2));
        let is_special = self.random.u8(..3) == 0;
        match self.random.u8(..12) {
            _ if is_special && self.flavour == Flavour::Waves => {
                format!("{variable} += {ty}({});\n", self.pick(&WAVES).replace('#', &word))
            }
            _ if is_special && context.is_together => {
                let (other, barrier) = (
                    self.pick(&["lane + 1", "lane ^ 17", "n", "v0", "lane / 2"]),
                    "GroupMemoryBarrierWithGroupSync();",
                );
                format!(
                    "exchange@[lane] = {word};\n{barrier}\n{variable} += {ty}(exchange@[({other}) % THREADS@]);\n{barrier}\n"
                )
            }
            0 => format!("table[{} % 6] = {word};\n", self.integer("uint", 1)),
            1..=2 => {
                let (member, scalar) = self.member(1);
                let value = convert(scalar, &self.integer(ty, 2));
                format!("{}{member} = {value};\n", self.pick(&["own", "items[me]"]))
            }
            3 => match self.random.u8(..3) {
                0 => format!("own = samples[{}];\n", self.index(1)),
                1 => "own = items[me];\n".into(),
                _ => "items[me] = own;\n".into(),
            },
            4 if !context.in_helper && self.has_helper => {
                format!(
                    "v0 += helper@(input, output, tally, samples, items, n, m, id, table, own, v1, {word});\n"
                )
            }
            5 => format!("output[me] += {word};\n"),
            6 if !self.keeps_to_itself => format!("InterlockedAdd(tally[{}], {word});\n", self.index(1)),
            _ => {
                format!("{variable} {} {};\n", self.pick(&["=", "+=", "+=", "^=", "-="]), self.integer(ty, 2))
            }
        }
    }

    fn compound(&mut self, context: Context) -> String {
        let apart = Context { is_together: false, ..context };
        let in_loop = Context { can_break: true, can_continue: true, ..apart };
        let (counter, ty) = (format!("i{}", context.depth), self.pick(&INTEGERS));
        let bound = if self.random.bool() { self.uniform().into() } else { self.integer("uint", 1) };
        match self.random.u8(..11) {
            0..=2 if context.is_together => {
                let (bound, body) = (self.pick(&["2", "n % 3", "m"]), self.block(context));
                format!(
                    "for (uint {counter} = 0; {counter} < {bound}; {counter}++) if ({counter} != 1)\n{body}"
                )
            }
            0..=2 => format!("if ({})\n{}", self.condition(1), self.block(apart)),
            3..=4 => format!("if ({})\n{}else\n{}", self.condition(1), self.block(apart), self.block(apart)),
            5..=7 => {
                let (step, body) = (optional("", &format!("v0 += uint({counter});\n")), self.block(in_loop));
                format!(
                    "for ({ty} {counter} = 0, end = {ty}({bound} % 5); {counter} < end; {counter}++)\n{{\n{step}{body}}}\n"
                )
            }
            8 => {
                let (body, condition) = (self.block(in_loop), self.condition(0));
                format!("{{\nuint {counter} = 0;\ndo\n{body}while (++{counter} < 3 && {condition});\n}}\n")
            }
            _ => {
                let [first, second, last] = [0; 3].map(|_| self.block(Context { can_break: true, ..apart }));
                // No API says whether threads that enter by two labels are in one wave operation.
                let (label, exit) =
                    if self.flavour == Flavour::Waves { ("", "break;\n") } else { ("case 3:\n", "") };
                format!(
                    "switch ({bound} % 4)\n{{\ncase 0:\n{first}break;\ncase 1:\n{label}{second}{exit}default:\n{last}}}\n"
                )
            }
        }
    }
}
