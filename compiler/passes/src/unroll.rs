//! Writes out the loops that run a small number of times, known in advance.
//!
//! Precondition:  `simplify` has run. It must run again afterwards, to fold the tests that are copied.
//! Postcondition: the same behaviour.
//!
//! This is what turns an array that a loop indexes into registers.

use rustc_hash::FxHashMap;
use slang_ir::{
    Block, Builder, FuncId, Function, Inst, Label, Literal, LocalId, Module, Op, Place, Root, Step, ValueId,
    eval, walk, walk_mut,
};

use crate::rewrite::{contains, for_each_write, fresh_copy, rebuild, size};
use crate::{Side, optimize};

/// The most trips that are written out, and the most instructions that they may make.
#[derive(Clone, Copy)]
struct Budget {
    trips: usize,
    size: usize,
}

const USUAL: Budget = Budget { trips: 16, size: 256 };
/// For a loop that indexes a local or a constant, which may then leave memory.
const OVER_ARRAY: Budget = Budget { trips: 64, size: 1024 };
/// The most instructions that one run may add to a function.
const MAX_GROWTH: usize = 8192;
const MAX_LEVELS: usize = 3;

type Known = FxHashMap<LocalId, Literal>;

/// Unrolls a nest of loops from the inside, and optimizes after each level, for as long as that `is_wanted`.
pub fn unroll_nests(module: &mut Module, id: FuncId, side: Side, is_wanted: impl Fn(&Module) -> bool) {
    for _ in 0..MAX_LEVELS {
        if !is_wanted(module) || !unroll_loops(module, id) {
            break;
        }
        optimize(module, id, side);
    }
}

/// Unrolls innermost loops only. Returns whether there were any.
pub fn unroll_loops(module: &mut Module, id: FuncId) -> bool {
    let mut growth = 0;
    rebuild(module, id, |builder, mut body| {
        unroll_in(builder, &mut body, &mut growth);
        builder.block = body;
    });
    growth > 0
}

fn unroll_in(builder: &mut Builder, block: &mut Block, growth: &mut usize) {
    let mut known = Known::default();
    for inst in block {
        let before = *growth;
        inst.op.for_each_block_mut(|nested| unroll_in(builder, nested, growth));
        if let Op::Loop { label, body, step } = &inst.op
            && *growth == before
            && let budget = if indexes_array(builder, body) { OVER_ARRAY } else { USUAL }
            && let Some(trips) = count_trips(&builder.function, *label, body, step, known.clone(), budget)
            && let added = trips * (size(body) + size(step))
            && added <= budget.size
            && *growth + added <= MAX_GROWTH
        {
            *growth += added + 1;
            builder.span = inst.span;
            inst.op = unrolled(builder, *label, body, step, trips);
        }
        note_writes(&mut known, &inst.op, |value| builder.function.literal(value));
    }
}

fn note_writes(known: &mut Known, op: &Op, literal: impl Fn(ValueId) -> Option<Literal>) {
    forget_writes(known, op);
    if let Op::Store(Place { root: Root::Local(local), path }, value) = op
        && let Some(literal) = literal(*value).filter(|_| path.is_empty())
    {
        known.insert(*local, literal);
    }
}

fn forget_writes(known: &mut Known, op: &Op) {
    for_each_write(op, |place| {
        if let Root::Local(local) = place.root {
            known.remove(&local);
        }
    });
    op.for_each_block(|block| block.iter().for_each(|inst| forget_writes(known, &inst.op)));
}

/// Runs the loop on the locals that are known, and counts the whole trips before it is sure to leave.
fn count_trips(
    function: &Function,
    label: Label,
    body: &Block,
    step: &Block,
    mut known: Known,
    budget: Budget,
) -> Option<usize> {
    if known.is_empty() || size(body) > budget.size || contains(body, &mut |op| matches!(op, Op::Loop { .. }))
    {
        return None;
    }
    let continues = contains(body, &mut |op| *op == Op::Continue(label));
    let mut values = FxHashMap::default();
    for trips in 0..=budget.trips {
        values.clear();
        let mut may_have_continued = false;
        for (position, inst) in body.iter().chain(step).enumerate() {
            if continues && position == body.len() {
                body.iter().for_each(|inst| forget_writes(&mut known, &inst.op));
            }
            let literal = |value: ValueId| function.literal(value).or_else(|| values.get(&value).copied());
            if let Op::If { condition, accept, reject } = &inst.op
                && let Some(truth) = literal(*condition)
                && matches!(if truth.is_true() { accept } else { reject }.as_slice(), [only] if only.op == Op::Break(label))
                && !may_have_continued
            {
                return Some(trips);
            }
            inst.op.for_each_block(|block| {
                may_have_continued |= contains(block, &mut |op| *op == Op::Continue(label))
            });
            note_writes(&mut known, &inst.op, literal);
            if let Some(result) = inst.result
                && let Some(value) = evaluate(function, inst, &known, literal)
            {
                values.insert(result, value);
            }
        }
    }
    None
}

fn evaluate(
    function: &Function,
    inst: &Inst,
    known: &Known,
    literal: impl Fn(ValueId) -> Option<Literal>,
) -> Option<Literal> {
    match &inst.op {
        Op::Load(Place { root: Root::Local(local), .. }) => known.get(local).copied(),
        Op::Prim(prim, operands) => Some(eval::prim(
            *prim,
            &operands.iter().map(|&value| literal(value)).collect::<Option<Vec<_>>>()?,
        )),
        Op::Convert(value) => Some(literal(*value)?.convert(function.type_of(inst.result?).as_scalar()?)),
        _ => None,
    }
}

fn indexes_array(builder: &Builder, body: &Block) -> bool {
    let Builder { module, function, .. } = builder;
    let is_array = |root| match root {
        Root::Global(global) => module.globals[global].space == slang_ir::Space::Constant,
        root => matches!(root, Root::Local(_)),
    };
    let is_computed = |step: &Step| matches!(step, Step::Index(index) if function.literal(*index).is_none());
    let mut found = false;
    walk(body, &mut |inst| {
        inst.op.for_each_place(|place| found |= is_array(place.root) && place.path.iter().any(is_computed));
    });
    found
}

fn unrolled(builder: &mut Builder, label: Label, body: &Block, step: &Block, trips: usize) -> Op {
    let copies = builder.nested(|builder| {
        for trip in 0..=trips {
            let next = builder.function.new_label();
            let mut body = fresh_copy(&mut builder.function, body);
            walk_mut(&mut body, &mut |inst| {
                if inst.op == Op::Continue(label) {
                    inst.op = Op::Break(next);
                }
            });
            builder.effect(Op::Block { label: next, body });
            if trip < trips {
                fresh_copy(&mut builder.function, step).into_iter().for_each(|inst| builder.append(inst));
            }
        }
    });
    Op::Block { label, body: copies }
}
