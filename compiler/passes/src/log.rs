//! Turns `Print` and `Fail` into writes to the buffer that [`slang_abi::log`] describes.
//!
//! Precondition:  a kernel partition.
//! Postcondition: neither is left. The interface of a kernel that reached one ends in that buffer.

use rustc_hash::FxHashMap;
use slang_abi::log::{self, Log, Piece, Stored};
use slang_diagnostics::{Code, Diagnostic};
use slang_ir::layout::Rules;
use slang_ir::{
    Access, AtomicOp, BufferType, Builder, Failure, FormatPiece, FormatSpec, FuncId, Global, Interface,
    Literal, Module, Op, Place, Prim, Root, Scalar, Space, Step, SystemValue, Type, TypeId, ValueId, walk,
    walk_blocks_mut,
};

use crate::reached_from;
use crate::rewrite::{contains, expand};

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Listener {
    /// The application launches the kernels. `Fail` is dropped, and `Print` is refused.
    Nobody,
    Runtime,
    /// The same, but each `Fail` also stays, for the interpreter to show the calls that led there.
    Interpreter,
}

/// Gives each kernel's log, if it has one.
pub(crate) fn lower_to_log(
    module: &mut Module,
    interfaces: &mut [Interface],
    listener: Listener,
) -> Result<Vec<Option<Log>>, Diagnostic> {
    let reports = |id: &FuncId| {
        contains(&module.functions[*id].body, &mut |op| matches!(op, Op::Print(..) | Op::Fail(_)))
    };
    let reporters: Vec<_> = module.functions.ids().filter(reports).collect();
    if reporters.is_empty() || listener == Listener::Nobody {
        reporters.into_iter().try_for_each(|function| remove_reports(module, function))?;
        return Ok(vec![None; interfaces.len()]);
    }

    let words =
        BufferType { element: TypeId::U32, access: Access::ReadWrite, rules: Rules::C, is_raw: false };
    let (span, ty) = (module.functions[reporters[0]].span, module.types.intern(Type::Buffer(words)));
    let global = module.globals.push(Global::new(log::NAME, span, ty, Space::Parameter(None)));
    let (mut log, mut narrow) = (Log::default(), Vec::new());
    for &function in &reporters {
        narrow.push(survey(module, function, &mut log));
    }
    let mut formats = 0..;
    for (&function, narrow) in reporters.iter().zip(narrow) {
        expand(module, function, |builder, inst| {
            let writer =
                |builder: &mut Builder| Writer { buffer: builder.load(Place::new(Root::Global(global))) };
            match &inst.op {
                Op::Print(_, operands) => {
                    let values = operands.iter().map(|operand| *narrow.get(operand).unwrap_or(operand));
                    writer(builder).print(builder, &log, formats.next().expect("it has no end"), values);
                }
                Op::Fail(failure) => {
                    writer(builder).fail(builder, failure.number);
                    if listener == Listener::Interpreter {
                        builder.append(inst);
                    }
                }
                _ => builder.append(inst),
            }
            None
        });
    }
    let logs = module.kernels.values().zip(interfaces).map(|(kernel, interface)| {
        let reached = reached_from(module, std::iter::once(kernel.function));
        reached.iter().any(|function| reporters.contains(function)).then(|| {
            interface.append_buffer(module, global);
            log.clone()
        })
    });
    Ok(logs.collect())
}

fn remove_reports(module: &mut Module, id: FuncId) -> Result<(), Diagnostic> {
    let mut print = None;
    walk_blocks_mut(&mut module.functions[id].body, &mut |block| {
        block.retain(|inst| !matches!(inst.op, Op::Fail(_)));
        print = print.or(block.iter().find(|inst| matches!(inst.op, Op::Print(..))).map(|inst| inst.span));
    });
    print.map_or(Ok(()), |span| {
        Err(Diagnostic::error(
            Code::Unsupported,
            "`printf` is only for compute kernels that cargo-slang's runtime launches",
        )
        .primary(span, "nothing would read what this prints")
        .help(
            "start the kernel with `cargo slang run` or from a cargo build, or write the values to a buffer",
        ))
    })
}

/// Adds what a function reports to `log`. The operands of `Print` are 64-bit, which not every GPU has, so it
/// also gives the smaller value that each was widened from.
fn survey(module: &Module, id: FuncId, log: &mut Log) -> FxHashMap<ValueId, ValueId> {
    let (function, mut narrow) = (&module.functions[id], FxHashMap::default());
    let scalar = |value: ValueId| module.types.lanes(function.type_of(value)).map(|(scalar, _)| scalar);
    walk(&function.body, &mut |inst| match (&inst.op, inst.result) {
        (&Op::Convert(from), Some(to)) => {
            let is_exact =
                |(from, to): (Scalar, Scalar)| from.size() <= 4 && (to.is_float() || !from.is_float());
            narrow.extend(scalar(from).zip(scalar(to)).is_some_and(is_exact).then_some((to, from)));
        }
        (Op::Print(pieces, operands), _) => {
            let mut scalars =
                operands.iter().filter_map(|operand| scalar(*narrow.get(operand).unwrap_or(operand)));
            let piece = |piece: &FormatPiece| match piece.clone() {
                FormatPiece::Text(text) => Piece::Text(text),
                FormatPiece::Value(FormatSpec { flags, width, precision, conversion }) => {
                    let stored = stored(scalars.next().expect("a partition has no strings"));
                    Piece::Value { flags, width, precision, conversion, stored }
                }
            };
            log.formats.push(pieces.iter().map(piece).collect());
        }
        (Op::Fail(failure), _) => {
            let Failure { is_assertion, message, location, number } = Failure::clone(failure);
            log.failures.push(log::Failure { number, is_assertion, message, location });
        }
        _ => {}
    });
    narrow
}

fn stored(scalar: Scalar) -> Stored {
    match scalar {
        _ if scalar.size() == 8 => Stored::Wide,
        _ if scalar.is_float() => Stored::F32,
        _ if scalar.is_signed() => Stored::I32,
        _ => Stored::U32,
    }
}

/// The words that stand for a scalar in a record.
fn words_of(builder: &mut Builder, value: ValueId) -> Vec<ValueId> {
    match stored(builder.lanes(value).0) {
        Stored::I32 | Stored::U32 => vec![builder.convert(value, Scalar::U32)],
        Stored::F32 => {
            let float = builder.convert(value, Scalar::F32);
            vec![builder.bitcast(float, Scalar::U32)]
        }
        Stored::Wide => {
            let (bits, half) =
                (builder.bitcast(value, Scalar::U64), builder.literal(Literal::from_int(Scalar::U64, 32)));
            let high = builder.prim(Prim::Shr, &[bits, half]);
            vec![builder.convert(bits, Scalar::U32), builder.convert(high, Scalar::U32)]
        }
    }
}

struct Writer {
    buffer: ValueId,
}

impl Writer {
    fn word(&self, index: ValueId) -> Place {
        Place::new(Root::Buffer(self.buffer)).then(Step::Index(index))
    }

    /// Updates a word of the header, and gives its old value.
    fn update(&self, builder: &mut Builder, op: AtomicOp, word: u32, operand: u32) -> ValueId {
        let (place, value) = (self.word(builder.u32(word)), builder.u32(operand));
        builder.value(Op::Atomic { op, place, value }, TypeId::U32)
    }

    fn store(&self, builder: &mut Builder, start: ValueId, words: impl IntoIterator<Item = ValueId>) {
        for (word, offset) in words.into_iter().zip(0..) {
            let index = with(builder, Prim::Add, start, offset);
            builder.store(self.word(index), word);
        }
    }

    fn fail(&self, builder: &mut Builder, number: u32) {
        let expected = builder.u32(0);
        let old = self.update(builder, AtomicOp::CompareExchange { expected }, log::FAILURE, number);
        let is_first = with(builder, Prim::Eq, old, 0);
        builder.when(is_first, |builder| {
            let (start, id) = (builder.u32(log::FAILURE + 1), thread_id(builder));
            self.store(builder, start, id);
        });
    }

    fn print(&self, builder: &mut Builder, log: &Log, format: u32, values: impl Iterator<Item = ValueId>) {
        let number = self.update(builder, AtomicOp::Add, log::CALLS, 1);
        let fits = with(builder, Prim::Lt, number, log.capacity());
        builder.when(fits, |builder| {
            let mut words = vec![builder.u32(format)];
            words.extend(thread_id(builder));
            words.extend(values.flat_map(|value| words_of(builder, value)));
            let offset = with(builder, Prim::Mul, number, log.record_words());
            let start = with(builder, Prim::Add, offset, log::HEADER_WORDS);
            self.store(builder, start, words);
        });
        let carries = with(builder, Prim::Eq, number, u32::MAX);
        builder.when(carries, |builder| _ = self.update(builder, AtomicOp::Add, log::CALLS + 1, 1));
    }
}

fn with(builder: &mut Builder, prim: Prim, value: ValueId, number: u32) -> ValueId {
    let number = builder.u32(number);
    builder.prim(prim, &[value, number])
}

fn thread_id(builder: &mut Builder) -> slang_ir::Operands {
    let id = builder.value(Op::System(SystemValue::DispatchThreadId), TypeId::vector(Scalar::U32, 3));
    builder.components(id)
}
