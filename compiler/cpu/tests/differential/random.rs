//! Random programs, whose lanes part and meet again in every way that the language allows.

use std::fmt::Write;

use slang_ir::layout::Defaults;

use crate::harness::{Launch, Random, build, from_slang};

/// Set it to a number to try other programs.
const SEED_VARIABLE: &str = "SLANG_TEST_SEED";

#[derive(Clone, Copy, PartialEq)]
enum Flavour {
    Plain,
    Waves,
    Barriers,
}

#[derive(Clone, Copy)]
struct Context {
    depth: u32,
    can_break: bool,
    can_continue: bool,
    in_helper: bool,
    /// Whether the whole group is here.
    is_together: bool,
}

struct Writer {
    random: Random,
    flavour: Flavour,
    name: String,
    loops: usize,
}

impl Writer {
    fn pick(&mut self, options: &[&str]) -> String {
        options[self.random.below(options.len())].into()
    }

    fn variable(&mut self) -> String {
        self.pick(&["a", "b", "c", "d"])
    }

    fn uniform(&mut self) -> String {
        self.pick(&["n", "m", "0u", "1u", "2u", "3u", "7u", "16u", "32u", "100u", "(n / 2)", "input[m]"])
    }

    fn expression(&mut self, depth: u32) -> String {
        let choice = self.random.below(if depth == 0 { 8 } else { 20 });
        let mut operand = || self.expression(depth - 1);
        match choice {
            0..=2 => self.variable(),
            3..=4 => self.uniform(),
            5..=7 => self.pick(&["id.x", "id.x", "id.y", "me", "(id.x + 1)", "(id.x - 2)", "(id.x * 3)"]),
            8..=12 => {
                let (left, right) = (operand(), operand());
                format!(
                    "({left} {} {right})",
                    self.pick(&["+", "+", "-", "*", "^", "&", "|", "/", "%", ">>", "<<"])
                )
            }
            13 => format!("min({}, {})", operand(), operand()),
            14 => format!("uint(max(int({}), int({}) % 16))", operand(), operand()),
            15..=16 => format!("input[{}]", operand()),
            17 => format!("table[{} % 6]", operand()),
            18 => {
                format!("({1} ? {0} : {2})", operand(), self.condition(depth - 1), self.expression(depth - 1))
            }
            _ => format!("(input[{}] % 5)", operand()),
        }
    }

    fn condition(&mut self, depth: u32) -> String {
        let compare = self.pick(&["<", "<=", ">", ">=", "==", "!="]);
        match self.random.below(if depth == 0 { 5 } else { 7 }) {
            0 => format!("{} {compare} {}", self.uniform(), self.uniform()),
            1 => format!("id.x {compare} {}", self.uniform()),
            2 => format!("{} {compare} {}", self.expression(depth), self.expression(0)),
            3..=4 => {
                format!("(input[me] + {}) % {} == 0", self.expression(depth), self.pick(&["2", "3", "40"]))
            }
            _ => format!(
                "({}) {} ({})",
                self.condition(depth - 1),
                self.pick(&["&&", "||"]),
                self.condition(depth - 1)
            ),
        }
    }

    fn block(&mut self, context: Context) -> String {
        let context = Context { depth: context.depth.saturating_sub(1), ..context };
        let mut text: String = (0..1 + self.random.below(3)).map(|_| self.statement(context)).collect();
        match self.random.below(12) {
            _ if context.is_together => {}
            0..=2 if context.can_break => text += "break;\n",
            3..=4 if context.can_continue => text += "continue;\n",
            5 if context.in_helper => write!(text, "return {};", self.expression(1)).unwrap(),
            5 if self.flavour != Flavour::Barriers => text += "output[me * 2] = a ^ c; return;\n",
            _ => {}
        }
        format!("{{\n{text}}}\n")
    }

    fn statement(&mut self, context: Context) -> String {
        let apart = Context { is_together: false, ..context };
        let (variable, value) = (self.variable(), self.expression(2));
        self.loops += 1;
        let counter = format!("i{}", self.loops);
        match self.random.below(if context.depth == 0 { 9 } else { 19 }) {
            0..=2 => format!("{variable} {} {value};\n", self.pick(&["=", "+=", "^="])),
            3 => format!("{variable} = {};\n", self.expression(0)),
            4 => format!("table[{} % 6] = {value};\n", self.expression(1)),
            5 if !context.in_helper => {
                format!("{variable} += {}_helper(input, n, m, id, me, b, table, a + 1);\n", self.name)
            }
            6 if !context.in_helper && self.random.below(3) == 0 => {
                format!("output[me * 2 + 1] += {value};\n")
            }
            7..=8 if self.flavour == Flavour::Waves => {
                let wave = self.pick(&[
                    "WaveActiveSum(@)",
                    "WavePrefixSum(@)",
                    "WaveReadLaneFirst(@)",
                    "WaveActiveMax(@)",
                    "WaveActiveBallot(@ % 2 == 0).x",
                ]);
                format!("{variable} = {};\n", wave.replace('@', &value))
            }
            7..=8 if context.is_together => format!(
                "exchange[own] = {value}; GroupMemoryBarrierWithGroupSync();
                {variable} += exchange[({}) % THREADS]; GroupMemoryBarrierWithGroupSync();\n",
                self.pick(&["own + 1", "own ^ 17", "n", "a", "own / 2"])
            ),
            5..=8 => format!("{variable} += {};\n", self.uniform()),
            9..=10 if context.is_together => {
                let bound = self.pick(&["2", "n % 3", "m"]);
                format!(
                    "for (uint {counter} = 0; {counter} < {bound}; {counter}++) if ({counter} != 1) {}",
                    self.block(context)
                )
            }
            9..=11 => format!("if ({}) {}", self.condition(1), self.block(apart)),
            12..=13 => format!("if ({}) {} else {}", self.condition(1), self.block(apart), self.block(apart)),
            14..=16 => {
                let bound = if self.random.below(2) == 0 { self.uniform() } else { value };
                let body = self.block(Context { can_break: true, can_continue: true, ..apart });
                format!(
                    "for (uint {counter} = 0, end = {bound} % 5; {counter} < end; {counter}++) {{ {variable} += {counter}; {body} }}\n"
                )
            }
            _ => {
                let [first, second, last] = [0; 3].map(|_| self.block(Context { can_break: true, ..apart }));
                format!(
                    "switch ({value} % 4) {{ case 0: {first} break; case 1: case 3: {second} default: {last} }}\n"
                )
            }
        }
    }

    fn kernel(&mut self, [x, y]: [u32; 2]) -> String {
        let context =
            Context { depth: 3, can_break: false, can_continue: false, in_helper: true, is_together: false };
        let helper = self.block(context);
        let context = Context { in_helper: false, is_together: self.flavour == Flavour::Barriers, ..context };
        let body: String = (0..4).map(|_| self.statement(context)).collect();
        format!(
            "uint {name}_helper(StructuredBuffer<uint> input, uint n, uint m, uint3 id, uint me, inout uint b, inout uint table[5], uint a) {{
                uint c = 1, d = id.x;
                {helper} return a + c + d;
            }}
            [shader(\"compute\")] [numthreads({x}, {y}, 1)]
            void {name}(uniform StructuredBuffer<uint> input, uniform RWStructuredBuffer<uint> output, uniform uint n, uniform uint m,
                    uint3 id : SV_DispatchThreadID, uint own : SV_GroupIndex) {{
                static const uint THREADS = {x} * {y};
                uint me = id.y * 200 + id.x, a = id.x, b = 0, c = n, d = input[me];
                uint table[5] = {{}};
                {body} output[me * 2] = a * 3 + b * 5 + {last} + table[1] + table[4];
            }}\n",
            name = self.name.clone(),
            last = self.pick(&["c", "d", "(c ^ d)"]),
        )
    }
}

fn compare_random_kernels(flavour: Flavour, count: u64, groups: &[[u32; 2]]) {
    let seed = std::env::var(SEED_VARIABLE).map_or(0, |seed| seed.parse::<u64>().unwrap());
    let sources: Vec<_> = (0..count)
        .map(|index| {
            let random = Random(seed * 3000 + flavour as u64 * 1000 + index);
            Writer { random, flavour, name: format!("kernel{index}"), loops: 0 }
                .kernel(groups[index as usize % groups.len()])
        })
        .collect();
    let module =
        from_slang(&format!("groupshared uint exchange[256];\n{}", sources.concat()), Defaults::RUNTIME);
    for (kernel, source) in build(&module).iter().zip(&sources) {
        let [x, y, _] = kernel.code.info.group_size;
        let (width, height) = if y == 1 { (150, 1) } else { (37, 5) };
        let grid = if flavour == Flavour::Barriers { [x * 2.min(200 / x), y, 1] } else { [width, height, 1] };
        for (n, m) in [(0u32, 1u32), (70, 3), (1000, 2)] {
            let buffers = [900, 2000].map(|words| Random(n.into()).bytes(words * 4)).into();
            kernel.compare(&Launch { grid, data: [n, m].map(u32::to_le_bytes).concat(), buffers }, source);
        }
    }
}

#[test]
fn divergent_programs_match_the_interpreter() {
    compare_random_kernels(Flavour::Plain, 16, &[[64, 1], [8, 8], [1, 1]]);
}

#[test]
fn divergent_waves_match_the_interpreter() {
    compare_random_kernels(Flavour::Waves, 6, &[[64, 1], [8, 8], [40, 1]]);
}

#[test]
fn programs_with_barriers_match_the_interpreter() {
    compare_random_kernels(Flavour::Barriers, 8, &[[128, 1], [16, 8], [75, 1], [5, 3]]);
}
