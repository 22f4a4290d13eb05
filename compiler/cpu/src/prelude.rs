//! Finds the prelude functions that some kernels call, so that rustc sees no others.
//!
//! The prelude is the Rust in `prelude/`. A name such as `v_min_i32` is looked up in the instruction
//! set's files and then in the common ones, and in each as itself and then as a template:
//!
//! - The type at its end may be a class: `WORD` (32 bits), `INT`, `FLOAT` or `ANY`.
//! - What follows its first word, as in `atomic_min_i32`, may be `OP`.
//!
//! In a template, `T` is the type that holds the bits, `S` the type with its sign, `B` the unsigned and
//! `A` the atomic type of that size, and `V` a register of `T`. A `v_` function that nobody defines
//! applies its scalar namesake to each lane, so a set needs only those that it can do better.

use std::sync::OnceLock;

use rustc_hash::{FxHashMap, FxHashSet};
use slang_abi::cpu::InstructionSet;
use slang_ir::Scalar;

use crate::lanes::storage;

const COMMON: [&str; 4] = [
    include_str!("../prelude/scalar.rs"),
    include_str!("../prelude/lanes.rs"),
    include_str!("../prelude/locks.rs"),
    include_str!("../prelude/sums.rs"),
];
const X86: &str = include_str!("../prelude/x86.rs");
const CLASSES: [&str; 4] = ["WORD", "INT", "FLOAT", "ANY"];

pub(crate) struct Registers {
    /// The lanes of one.
    pub width: u32,
    /// How many a chunk should have: enough to hide latency, and few enough not to spill.
    pub interleaved: u32,
}

impl Registers {
    pub fn of(set: InstructionSet) -> Self {
        let (width, interleaved) = [(16, 4), (8, 2), (4, 2)][set as usize];
        Self { width, interleaved }
    }
}

/// The attribute that each function needs. `InstructionSet::is_available` tests the same features.
pub(crate) fn target_features(set: InstructionSet) -> String {
    let avx2 = "avx2,fma,f16c,bmi1,bmi2,lzcnt,popcnt";
    match set {
        InstructionSet::Avx512 => {
            format!("#[target_feature(enable = \"{avx2},avx512f,avx512dq,avx512cd,avx512bw,avx512vl\")] ")
        }
        InstructionSet::Avx2 => format!("#[target_feature(enable = \"{avx2}\")] "),
        InstructionSet::Portable => String::new(),
    }
}

/// One file of the prelude.
struct File {
    /// The imports and types before its first function.
    header: &'static str,
    functions: FxHashMap<&'static str, &'static str>,
}

impl File {
    /// A function starts a line, with any attribute on the same line, and ends where the next function or comment starts one.
    fn new(text: &'static str) -> Self {
        let lines = text.match_indices('\n').map(|(at, _)| at + 1);
        let starts: Vec<_> = lines
            .filter(|&at| ["fn ", "#[inline", "#[cold"].iter().any(|start| text[at..].starts_with(start)))
            .collect();
        let functions = starts.iter().enumerate().map(|(position, &start)| {
            let rest = &text[start..starts.get(position + 1).copied().unwrap_or(text.len())];
            let code = rest.split("\n//").next().unwrap_or(rest).trim_end();
            let name = code.split_once("fn ").and_then(|(_, rest)| rest.split_once('('));
            (name.expect("a function has a name").0, code)
        });
        Self { header: &text[..starts[0]], functions: functions.collect() }
    }
}

fn files(set: InstructionSet) -> &'static [File] {
    static FILES: [OnceLock<Vec<File>>; 3] = [const { OnceLock::new() }; 3];
    let own: &[_] = match set {
        InstructionSet::Avx512 => &[include_str!("../prelude/avx512.rs"), X86],
        InstructionSet::Avx2 => &[include_str!("../prelude/avx2.rs"), X86],
        InstructionSet::Portable => &[include_str!("../prelude/portable.rs")],
    };
    FILES[set as usize].get_or_init(|| own.iter().chain(&COMMON).map(|text| File::new(text)).collect())
}

/// The types of an instruction set, the functions in `wanted`, and those that they call.
pub(crate) fn definitions(set: InstructionSet, mut wanted: Vec<String>) -> String {
    let files = files(set);
    let mut text = format!("const W: usize = {};\n", Registers::of(set).width);
    let headers = files.iter().flat_map(|file| file.header.lines());
    text.extend(
        headers.filter(|line| !line.is_empty() && !line.starts_with("//")).flat_map(|line| [line, "\n"]),
    );
    let mut seen: FxHashSet<_> = wanted.iter().cloned().collect();
    let features = target_features(set);
    while let Some(name) = wanted.pop() {
        let code = define(set, &name).unwrap_or_else(|| panic!("the prelude lacks `{name}`"));
        let calls = words(&code).filter(|&(before, word, after)| {
            let is_ours = !word.starts_with('_') && split_type(word).is_some();
            is_ours && !before.ends_with(['.', ':']) && after.starts_with('(')
        });
        wanted.extend(calls.map(|(_, word, _)| word.to_owned()).filter(|word| seen.insert(word.clone())));
        text += &match code.split_once("] fn ").filter(|_| code.starts_with('#')) {
            // It cannot have features of its own, and gets those of its caller. A closure in it gets none.
            Some(("#[inline(always)", rest)) => format!("#[inline(always)] unsafe fn {rest}\n"),
            Some((attribute, rest)) => format!("{attribute}] {features}unsafe fn {rest}\n"),
            None => format!("#[inline] {features}unsafe {code}\n"),
        };
    }
    text
}

/// Each identifier or number, with the text before and after it.
fn words(code: &str) -> impl Iterator<Item = (&str, &str, &str)> {
    let is_part = |c: char| c.is_ascii_alphanumeric() || c == '_';
    let mut position = 0;
    std::iter::from_fn(move || {
        let start = position + code[position..].find(is_part)?;
        let before = &code[position..start];
        position = code[start..].find(|c| !is_part(c)).map_or(code.len(), |length| start + length);
        Some((before, &code[start..position], &code[position..]))
    })
}

fn split_type(name: &str) -> Option<(&str, Scalar)> {
    let (stem, ty) = name.rsplit_once('_')?;
    Some((stem, Scalar::from_name(ty)?))
}

fn define(set: InstructionSet, name: &str) -> Option<String> {
    let (stem, scalar) = split_type(name)?;
    let belongs =
        [scalar.size() == 4 && scalar != Scalar::Bool, scalar.is_integer(), scalar.is_float(), true];
    let classes = CLASSES.into_iter().zip(belongs).filter_map(|(class, belongs)| belongs.then_some(class));
    let endings: Vec<_> = [scalar.name()].into_iter().chain(classes).collect();
    let prefix = if stem.starts_with("v_") { 2 } else { 0 };
    let (general, op) = stem[prefix..]
        .split_once('_')
        .map_or((String::new(), ""), |(first, op)| (format!("{}{first}_OP", &stem[..prefix]), op));
    let template = files(set).iter().find_map(|file| {
        let mut names = [stem, &general]
            .into_iter()
            .flat_map(|stem| endings.iter().map(move |ending| format!("{stem}_{ending}")));
        names.find_map(|name| file.functions.get(name.as_str()))
    });
    match template {
        Some(template) => Some(instantiate(template, scalar, op)),
        None if prefix > 0 => Some(lift(set, name, &define(set, &name[prefix..])?)),
        None => Some(conversion(name, Scalar::from_name(op).filter(|_| general == "convert_OP")?, scalar)),
    }
}

fn instantiate(template: &str, scalar: Scalar, op: &str) -> String {
    let (mut code, mut rest) = (String::new(), template);
    for (before, word, after) in words(template) {
        code += before;
        code += &match word {
            "T" => storage(scalar).name().into(),
            "S" => scalar.name().into(),
            "B" => scalar.unsigned().name().into(),
            "A" => format!("core::sync::atomic::AtomicU{}", scalar.bits()),
            "V" => format!("V{}", storage(scalar).name()),
            _ if !word.contains('_') || word.starts_with('_') => word.into(),
            _ => {
                let parts = word.split('_').map(|part| match part {
                    "OP" => op,
                    "T" => storage(scalar).name(),
                    _ if CLASSES.contains(&part) => scalar.name(),
                    _ => part,
                });
                parts.collect::<Vec<_>>().join("_")
            }
        };
        rest = after;
    }
    code + rest
}

/// Rust's casts are the IR's conversions: they wrap, round to nearest or saturate, and NaN gives 0.
fn conversion(name: &str, from: Scalar, to: Scalar) -> String {
    let [from_bits, from, to, to_bits] = [storage(from), from, to, storage(to)].map(Scalar::name);
    format!("fn {name}(a: {from_bits}) -> {to_bits} {{ a as {from} as {to} as {to_bits} }}")
}

/// The function that applies a scalar one to each lane.
fn lift(set: InstructionSet, name: &str, scalar_code: &str) -> String {
    let signature =
        scalar_code.split_once('(').and_then(|(_, rest)| rest.split_once(" {")?.0.split_once(") -> "));
    let (params, result) = signature.expect("a scalar function has a signature");
    let params: Vec<_> = params.split(", ").filter_map(|param| param.split_once(": ")).collect();
    let list = |item: &dyn Fn(&str, &str) -> String| {
        params.iter().map(|(name, ty)| item(name, ty)).collect::<String>()
    };
    let lane = |at: &str| format!("{}({})", &name[2..], list(&|name, _| format!("{name}[{at}], ")));
    // Where every operation is one of these, unrolling their loops would be most of rustc's time.
    let lanes = match set {
        InstructionSet::Portable => {
            format!(
                "[{}]",
                (0..Registers::of(set).width).map(|at| lane(&at.to_string()) + ", ").collect::<String>()
            )
        }
        _ => format!(
            "{{ let mut lanes: [{result}; W] = zeroed(); let mut i = 0; while i < W {{ lanes[i] = {}; i += 1; }} lanes }}",
            lane("i")
        ),
    };
    format!(
        "fn {name}({}) -> V{result} {{ {}from_array_{result}({lanes}) }}",
        list(&|name, ty| format!("{name}: V{ty}, ")),
        list(&|name, ty| format!("let {name} = to_array_{ty}({name}); ")),
    )
}

#[test]
fn no_closure_keeps_an_intrinsic_from_being_inlined() {
    for file in InstructionSet::ALL.into_iter().flat_map(files) {
        let has_closure = |code: &&str| code.contains("= |") || code.contains("(|");
        assert_eq!(file.functions.values().copied().find(has_closure), None);
    }
}
