//! Writes a well-typed program that has one right result.
//!
//! A thread writes only its own elements, apart from sums by atomics. It may read out of range, divide
//! by zero and overflow, since all of that is defined.

mod expressions;
mod statements;
mod types;

use fastrand::Rng;

use crate::program::{Launch, Program, buffer_parameters};
use statements::Context;
use types::{Field, INTEGERS, convert};

#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Flavour {
    Plain,
    Waves,
    Barriers,
    /// Several short kernels in a row, which may be fused.
    Launches,
}

/// What expressions may call.
const GENERICS: &str = "T blend@<T : __BuiltinIntegerType>(T a, T b) { return (a ^ b) + (a & b) * T(3); }
struct Pair@<T : IInteger, let N : int> { T a; T b; T fold() { T sum = a; for (int i = 0; i < N; i++) sum = sum * a + b; return sum; } };
interface IStep@ { uint apply(uint x); };
struct Offset@ : IStep@ { uint amount; uint apply(uint x) { return x + amount; } };
struct Scale@ : IStep@ { uint8_t factor; int16_t2 rest; uint apply(uint x) { return x * factor + rest.y; } };
IStep@ choose@(uint x) { if (x % 2 == 0) return Offset@(x); return Scale@(uint8_t(x), int16_t2(1, int16_t(x))); }
";

const PARAMETERS: [&str; 7] = [
    "StructuredBuffer<uint> input",
    "RWStructuredBuffer<uint> output",
    "RWStructuredBuffer<uint> tally",
    "StructuredBuffer<Item@> samples",
    "RWStructuredBuffer<Item@> items",
    "uint n",
    "uint m",
];

struct Writer {
    random: Rng,
    flavour: Flavour,
    fields: Vec<Field>,
    /// The types of `v0`, which is a `uint`, `v1` and so on.
    variables: [&'static str; 4],
    /// The position of a thread's own elements.
    me: String,
    has_helper: bool,
    /// The kernel touches no other thread's elements, so its input and output may be one buffer.
    keeps_to_itself: bool,
}

pub fn generate(seed: u64) -> Program {
    let mut random = Rng::with_seed(seed);
    let flavour = [Flavour::Plain, Flavour::Waves, Flavour::Plain, Flavour::Barriers, Flavour::Launches]
        [seed as usize % 5];
    let shapes: &[([u32; 2], [u32; 2])] = match flavour {
        Flavour::Waves => &[([64, 1], [150, 1]), ([32, 1], [96, 1]), ([128, 1], [131, 1])],
        Flavour::Barriers => {
            &[([128, 1], [128, 1]), ([16, 4], [32, 4]), ([75, 1], [150, 1]), ([5, 3], [15, 6])]
        }
        _ => &[([64, 1], [150, 1]), ([8, 8], [37, 4]), ([1, 1], [70, 1]), ([32, 2], [70, 2])],
    };
    let (group, [width, height]) = shapes[random.usize(..shapes.len())];
    let length = width * height + random.u32(..8) - 3;
    let (item, fields) = types::item(&mut random);
    let variables =
        [0, 1, 2, 3].map(|index| if index == 0 { "uint" } else { types::pick(&mut random, &INTEGERS) });
    let me = if height == 1 { "id.x".into() } else { format!("id.y * {width} + id.x") };
    let has_helper = flavour != Flavour::Launches && random.bool();
    let mut writer = Writer { random, flavour, fields, variables, me, has_helper, keeps_to_itself: false };

    let mut declarations = item + GENERICS + &writer.host_functions(length);
    if flavour == Flavour::Barriers {
        declarations += &format!(
            "static const uint THREADS@ = {};\ngroupshared uint exchange@[THREADS@];\n",
            group[0] * group[1]
        );
    }
    if has_helper {
        declarations += &writer.helper();
    }
    let mut launches = Vec::new();
    for kernel in 0..if flavour == Flavour::Launches { writer.random.usize(2..=3) } else { 1 } {
        writer.keeps_to_itself = flavour == Flavour::Launches && writer.random.u8(..5) > 0;
        declarations += &writer.kernel(kernel, group);
        let random = &mut writer.random;
        let input = random.usize(..2);
        let output = if writer.keeps_to_itself { random.usize(..2) } else { 1 - input };
        launches.push(Launch {
            kernel,
            input,
            output,
            numbers: [[0, 5, 70, 1000][random.usize(..4)], random.u32(1..4)],
        });
    }
    Program { seed, flavour, declarations, grid: [width, height, 1], length, launches }
}

impl Writer {
    fn pick(&mut self, options: &[&'static str]) -> &'static str {
        types::pick(&mut self.random, options)
    }

    /// `fill@` and `digest@` go field by field, so host code and kernels must agree on the layout.
    fn host_functions(&self, length: u32) -> String {
        let (mut fill, mut digest) = (String::new(), String::new());
        for field in &self.fields {
            for leaf in field.leaves() {
                fill += &format!("item{leaf} = {};\n", convert(field.scalar, "next@(state)"));
                digest += &format!("state += uint64_t(int64_t(item{leaf})); next@(state);\n");
            }
        }
        let (parameters, each) = (buffer_parameters(""), format!("for (uint i = 0; i < {length}; i++)"));
        format!(
            "uint64_t next@(inout uint64_t state) {{ state = (state ^ state >> 29) * 0x5851F42D4C957F2Dull + 1; return state ^ state >> 32; }}
            void fill@({parameters})\n{{\nuint64_t state = 1;\n{each}\n{{
                Item@ item;\n{fill}samples[i] = item;\nitems[{length} - 1 - i] = item;
                first[i] = uint(next@(state));\nsecond[i] = uint(next@(state) % 50);\n}}\n}}
            uint digest@({parameters})\n{{\nuint64_t state = 1;\n{each}\n{{
                let item = items[i];\n{digest}state += first[i] + (uint64_t(second[i]) << 32); next@(state);
                state += tally[i];\n}}\nreturn uint(next@(state));\n}}\n"
        )
    }

    /// Declares the variables from `first` on.
    fn locals(&self, first: usize) -> String {
        let starts = ["id.x", "input[me]", "n", "input[me] * 0x9E3779B97F4A7C15ull"];
        let declare =
            |index: usize| format!("{0} v{index} = {0}({1});\n", self.variables[index], starts[index]);
        format!("uint me = {};\n", self.me) + &(first..starts.len()).map(declare).collect::<String>()
    }

    fn helper(&mut self) -> String {
        let body = self.block(Context { depth: 3, in_helper: true, ..Context::default() });
        let (shared, locals, ty) = (PARAMETERS.join(", "), self.locals(2), self.variables[1]);
        format!(
            "uint helper@({shared}, uint3 id, inout uint table[5], inout Item@ own, inout {ty} v1, uint v0)
            {{\n{locals}{body}return v0 + uint(v2) + uint(v3);\n}}\n"
        )
    }

    fn kernel(&mut self, index: usize, [x, y]: [u32; 2]) -> String {
        let (count, depth) = if self.flavour == Flavour::Launches { (2, 1) } else { (4, 3) };
        let context = Context { depth, is_together: self.flavour == Flavour::Barriers, ..Context::default() };
        let body: String = (0..count).map(|_| self.statement(context)).collect();
        let (parameters, locals) = (PARAMETERS.map(|it| format!("uniform {it}")).join(", "), self.locals(0));
        let lane = if context.is_together { ", uint lane : SV_GroupIndex" } else { "" };
        let kept = if self.random.bool() { "items[me] = own;\n" } else { "" };
        format!(
            "[shader(\"compute\")] [numthreads({x}, {y}, 1)]
            void kernel{index}_@({parameters}, uint3 id : SV_DispatchThreadID{lane})
            {{\n{locals}uint table[5] = {{}};\nItem@ own = {{}};\n{body}{kept}\
            uint64_t all = uint64_t(v1) * 3 + uint64_t(v2) * 5 + uint64_t(v3) * 7;
            output[me] ^= v0 + uint(all) + uint(all >> 32) + table[1] + table[4];\n}}\n"
        )
    }
}
