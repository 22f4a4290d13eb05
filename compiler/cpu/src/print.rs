//! Prints lane programs as Rust.

use std::fmt::{Display, Formatter, Result, Write};

use rustc_hash::FxHashSet;
use slang_abi::cpu::{InstructionSet, VERSION};
use slang_ir::{Id, Scalar};

use crate::lanes::{Callee, Expr, Frames, Input, Operand, Program, Stmt, Ty, Var, walk};
use crate::prelude::{self, target_features};
use crate::vectorize::vectorize;
use crate::{CpuKernel, Form};

/// The types of `slang_abi::cpu`, which generated code cannot depend on.
const ABI: &str = include_str!("../prelude/abi.rs");

/// Writes Rust that exports each kernel as a [`slang_abi::cpu::Kernel`] static with the given symbol name.
///
/// The x86 instruction sets are left out when the text is compiled for another architecture.
pub fn assemble(kernels: &[(&str, &CpuKernel)], sets: &[InstructionSet], form: Form) -> String {
    let mut text = String::new();
    write_crate(&mut text, kernels, sets, form).expect("a string takes any text");
    text
}

fn write_crate(
    out: &mut String,
    kernels: &[(&str, &CpuKernel)],
    sets: &[InstructionSet],
    form: Form,
) -> Result {
    out.push_str(match form {
        Form::Object => "#![no_std]\n",
        // Elsewhere a shared library must link the system's own, and `std` knows which those are.
        Form::Library => {
            "#![cfg_attr(target_os = \"linux\", no_std)]\n#[cfg(target_os = \"linux\")]\n#[panic_handler]\n\
             fn never_called(_: &core::panic::PanicInfo) -> ! { loop {} }\n"
        }
        Form::Module => "",
    });
    writeln!(out, "#[allow(warnings, unsafe_op_in_unsafe_fn, clippy::all)]\nmod kernels {{\n{ABI}")?;
    for (index, (symbol, kernel)) in kernels.iter().enumerate() {
        let constants = &kernel.regions.constants;
        writeln!(
            out,
            "static CONSTANTS_{index}: Aligned<{}> = Aligned(*b\"{}\");",
            constants.len(),
            constants.escape_ascii()
        )?;
        let variants = InstructionSet::ALL.map(|set| match sets.contains(&set) {
            true => format!("{}::kernel_{index}::VARIANT", set.name()),
            false => "ABSENT".into(),
        });
        writeln!(out, "#[unsafe(export_name = {symbol:?})]")?;
        writeln!(
            out,
            "pub static KERNEL_{index}: Kernel = Kernel {{ version: {VERSION}, variants: [{}] }};",
            variants.join(", ")
        )?;
    }
    for set in InstructionSet::ALL.into_iter().filter(|set| sets.contains(set)) {
        write_set(out, kernels, set)?;
    }
    writeln!(out, "}}")
}

fn write_set(out: &mut String, kernels: &[(&str, &CpuKernel)], set: InstructionSet) -> Result {
    if set != InstructionSet::Portable {
        writeln!(out, "#[cfg(not(target_arch = \"x86_64\"))]\nmod {} {{", set.name())?;
        for index in 0..kernels.len() {
            writeln!(out, "pub mod kernel_{index} {{ pub use super::super::ABSENT as VARIANT; }}")?;
        }
        writeln!(out, "}}\n#[cfg(target_arch = \"x86_64\")]")?;
    }
    writeln!(out, "mod {} {{\nuse super::*;", set.name())?;
    writeln!(
        out,
        "#[inline(never)] {}unsafe fn outlined<R>(run: impl FnOnce() -> R) -> R {{ run() }}",
        target_features(set)
    )?;
    let (mut callees, mut seen) = (Vec::new(), FxHashSet::default());
    for (index, (_, kernel)) in kernels.iter().enumerate() {
        let program = vectorize(kernel, set);
        for phase in program.phases.iter().chain([&program.before, &program.after]) {
            walk(phase, &mut |stmt| match stmt {
                Stmt::Let(_, Expr::Call(callee, _)) | Stmt::Do(_, callee, _) if seen.insert(*callee) => {
                    callees.push(callee.to_string())
                }
                _ => {}
            });
        }
        write!(out, "{}", KernelText { kernel, program: &program, index, set })?;
    }
    writeln!(out, "{}}}", prelude::definitions(set, callees))
}

struct KernelText<'a> {
    kernel: &'a CpuKernel,
    program: &'a Program,
    index: usize,
    set: InstructionSet,
}

impl Display for KernelText<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        let &Self { kernel, program, index, set } = self;
        let (tile, scratch_size) = (program.tile, program.scratch_size);
        let (data_size, buffers) = (kernel.info.data_size, kernel.info.buffers.len());
        // The references tell rustc that buffers overlap neither the arguments nor scratch memory.
        writeln!(
            f,
            "pub mod kernel_{index} {{
use super::*;
pub const VARIANT: Variant = Variant {{ entry: Some(entry), tile: {tile:?}, scratch_size: {scratch_size} }};
unsafe extern \"C\" fn entry(launch: *const Launch, scratch: *mut u8, first: u64, end: u64) {{
    let launch = &*launch;
    run(launch.grid, &*launch.data.cast(), &*launch.buffers.cast(), &mut *scratch.cast(), first, end)
}}
{}unsafe fn run(grid: [u32; 3], data: &[u8; {data_size}], buffers: &[Buffer; {buffers}], scratch: &mut Aligned<{scratch_size}>, first: u64, end: u64) {{
let (data, scratch) = (data.as_ptr().cast_mut(), scratch.0.as_mut_ptr());
let constants = CONSTANTS_{index}.0.as_ptr().cast_mut();
{{\n{}}}
let mut tiles = Tiles::new(grid, {tile:?}, first, end);
while let Some((columns, y, z)) = tiles.next_row() {{
for x in columns {{
let tile = [x, y, z];",
            target_features(set),
            from_fn(|f| self.block(f, &program.before))
        )?;
        match program.frames {
            Some(frames) => self.phases(f, frames)?,
            None => self.phase(f, &program.phases[0])?,
        }
        writeln!(f, "}}\n}}\n{}}}\n}}", from_fn(|f| self.block(f, &program.after)))
    }
}

impl KernelText<'_> {
    /// Each round runs every chunk that has not ended up to its next barrier.
    fn phases(&self, f: &mut Formatter<'_>, Frames { offset, size, count }: Frames) -> Result {
        writeln!(
            f,
            "let mut next = [0u32; {count}];
let mut running = {count}u32;
while running > 0 {{
let mut chunk = 0u32;
while chunk < {count} {{
let frame = scratch.add({offset} + chunk as usize * {size});
let mut phase = *next.get_unchecked(chunk as usize);
*next.get_unchecked_mut(chunk as usize) = 'turn: loop {{
match phase {{"
        )?;
        for (number, phase) in self.program.phases.iter().enumerate() {
            writeln!(f, "{number} => {{")?;
            self.phase(f, phase)?;
            writeln!(f, "running -= 1;\n}}")?;
        }
        writeln!(f, "_ => {{}}\n}}\nbreak u32::MAX;\n}};\nchunk += 1;\n}}\n}}")
    }

    fn phase(&self, f: &mut Formatter<'_>, block: &[Stmt]) -> Result {
        for var in variables(block) {
            writeln!(f, "let mut v{}: {} = zeroed();", var.index(), self.program.vars[var])?;
        }
        self.block(f, block)
    }

    fn block(&self, f: &mut Formatter<'_>, block: &[Stmt]) -> Result {
        block.iter().try_for_each(|stmt| self.stmt(f, stmt))
    }

    fn stmt(&self, f: &mut Formatter<'_>, stmt: &Stmt) -> Result {
        let block = |block| from_fn(move |f| self.block(f, block));
        match stmt {
            Stmt::Let(reg, expr) => {
                write!(f, "let r{} = ", reg.index())?;
                match expr {
                    Expr::Input(input) => writeln!(f, "{input};"),
                    Expr::Get(var) => writeln!(f, "v{};", var.index()),
                    Expr::Call(callee, args) => writeln!(f, "{};", call(*callee, args)),
                    Expr::Restore(offset) => {
                        writeln!(f, "*frame.add({offset}).cast::<{}>();", self.program.regs[*reg])
                    }
                }
            }
            Stmt::Do(Some(reg), callee, args) => {
                writeln!(f, "let r{} = {};", reg.index(), call(*callee, args))
            }
            Stmt::Do(None, callee, args) => writeln!(f, "{};", call(*callee, args)),
            Stmt::Set(var, value) => writeln!(f, "v{} = {value};", var.index()),
            Stmt::If(condition, accept, reject) if accept.is_empty() => {
                writeln!(f, "if !{condition} {{\n{}}}", block(reject))
            }
            Stmt::If(condition, accept, reject) => {
                writeln!(f, "if {condition} {{\n{}}} else {{\n{}}}", block(accept), block(reject))
            }
            Stmt::Block(target, body) => writeln!(f, "'l{}: {{\n{}}}", target.index(), block(body)),
            Stmt::Loop(target, body) => writeln!(f, "'l{}: loop {{\n{}}}", target.index(), block(body)),
            Stmt::Break(target) => writeln!(f, "break 'l{};", target.index()),
            Stmt::Save(offset, reg) => {
                writeln!(f, "*frame.add({offset}).cast::<{}>() = r{};", self.program.regs[*reg], reg.index())
            }
            Stmt::Goto(phase) => writeln!(f, "phase = {phase};\ncontinue 'turn;"),
            Stmt::Yield(phase) => writeln!(f, "break 'turn {phase};"),
            Stmt::Outlined(regs, body) => {
                let regs: String = regs.iter().map(|reg| format!("r{}, ", reg.index())).collect();
                let vars: String = variables(body).iter().map(|var| format!("v{}, ", var.index())).collect();
                writeln!(
                    f,
                    "let ({regs});\n({regs}{vars}) = outlined(move || {{\n{}({regs}{vars})\n}});",
                    block(body)
                )
            }
            Stmt::Barrier => unreachable!("barriers have become phases"),
        }
    }
}

/// Those that a block names, in order.
fn variables(block: &[Stmt]) -> Vec<Var> {
    let mut vars = Vec::new();
    walk(block, &mut |stmt| {
        if let Stmt::Set(var, _) | Stmt::Let(_, Expr::Get(var)) = stmt {
            vars.push(*var);
        }
    });
    vars.sort_unstable();
    vars.dedup();
    vars
}

/// Text that a closure writes.
fn from_fn(write: impl Fn(&mut Formatter<'_>) -> Result) -> impl Display {
    struct Text<F>(F);
    impl<F: Fn(&mut Formatter<'_>) -> Result> Display for Text<F> {
        fn fmt(&self, f: &mut Formatter<'_>) -> Result {
            self.0(f)
        }
    }
    Text(write)
}

fn call(callee: Callee, args: &[Operand]) -> impl Display {
    from_fn(move |f| {
        write!(f, "{callee}(")?;
        args.iter()
            .enumerate()
            .try_for_each(|(at, arg)| write!(f, "{}{arg}", if at == 0 { "" } else { ", " }))?;
        write!(f, ")")
    })
}

impl Display for Ty {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        match self {
            Self::Scalar(scalar) => write!(f, "{}", scalar.name()),
            Self::Lanes(scalar) => write!(f, "V{}", scalar.name()),
            Self::Pointer => write!(f, "*mut u8"),
        }
    }
}

impl Display for Input {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        match self {
            Self::Tile(axis) => write!(f, "tile[{axis}]"),
            Self::Grid(axis) => write!(f, "grid[{axis}]"),
            Self::Chunk => write!(f, "chunk"),
            Self::Data => write!(f, "data"),
            Self::Constants => write!(f, "constants"),
            Self::Scratch => write!(f, "scratch"),
            Self::Buffer(index) => write!(f, "buffers[{index}].data"),
            Self::Length(index) => write!(f, "buffers[{index}].length"),
        }
    }
}

impl Display for Operand {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        let literal = match self {
            Self::Reg(reg) => return write!(f, "r{}", reg.index()),
            Self::Literal(literal) => literal,
        };
        let (name, number) = (literal.scalar().name(), literal.as_float());
        match literal.scalar() {
            Scalar::Bool => write!(f, "{}", literal.is_true()),
            Scalar::F32 if number.is_finite() => write!(f, "{:?}{name}", number as f32),
            Scalar::F64 if number.is_finite() => write!(f, "{number:?}{name}"),
            Scalar::F32 | Scalar::F64 => write!(f, "{name}::from_bits({:#x})", literal.bits()),
            _ => write!(f, "{}{name}", literal.bits()),
        }
    }
}
