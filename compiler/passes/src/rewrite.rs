//! What passes use to rebuild a function.

use rustc_hash::FxHashMap;
use slang_ir::{
    Block, Builder, FuncId, Function, Id, Inst, Label, Module, Op, Place, Root, ValueId, walk, walk_mut,
};

/// Takes a function out of its module, and puts it back with the body that `build` appends.
pub fn rebuild(module: &mut Module, id: FuncId, build: impl FnOnce(&mut Builder, Block)) {
    let mut function = std::mem::take(&mut module.functions[id]);
    let body = std::mem::take(&mut function.body);
    let mut builder = Builder::new(module, function);
    build(&mut builder, body);
    module.functions[id] = builder.finish();
}

/// Hands each instruction of `block` to `expand`, which appends it or what replaces it.
/// Nested blocks have been expanded by then.
pub fn expand_block(builder: &mut Builder, block: Block, expand: &mut impl FnMut(&mut Builder, Inst)) {
    builder.block.reserve(block.len());
    for mut inst in block {
        inst.op.for_each_block_mut(|nested| {
            let old = std::mem::take(nested);
            *nested = builder.nested(|builder| expand_block(builder, old, expand));
        });
        builder.span = inst.span;
        expand(builder, inst);
    }
}

/// Rebuilds a function instruction by instruction, as [`expand_block`] does. Where `expand` returns
/// a value, that stands for the instruction's result from then on.
pub fn expand(
    module: &mut Module,
    id: FuncId,
    mut expand: impl FnMut(&mut Builder, Inst) -> Option<ValueId>,
) {
    rebuild(module, id, |builder, body| {
        let mut replacements = Replacements::default();
        expand_block(builder, body, &mut |builder, mut inst| {
            replacements.apply(&mut inst.op);
            if let (Some(old), Some(new)) = (inst.result, expand(builder, inst)) {
                replacements.insert(old, new);
            }
        });
    });
}

/// Values that stand for others.
#[derive(Default)]
pub struct Replacements(Vec<Option<ValueId>>);

impl Replacements {
    /// Has `new` stand for `old` from now on.
    pub fn insert(&mut self, old: ValueId, new: ValueId) {
        if self.0.len() <= old.index() {
            self.0.resize(old.index() + 1, None);
        }
        self.0[old.index()] = Some(new);
    }

    /// What stands for a value: itself, unless it was replaced.
    pub fn get(&self, value: ValueId) -> ValueId {
        self.0.get(value.index()).copied().flatten().unwrap_or(value)
    }

    /// Updates the operands of `op` itself.
    pub fn apply(&self, op: &mut Op) {
        op.for_each_operand_mut(|value| *value = self.get(*value));
    }
}

/// The label that `op` declares or names.
pub(crate) fn label_mut(op: &mut Op) -> Option<&mut Label> {
    match op {
        Op::Loop { label, .. }
        | Op::Switch { label, .. }
        | Op::Block { label, .. }
        | Op::Break(label)
        | Op::Continue(label) => Some(label),
        _ => None,
    }
}

/// The places that `op` itself may write.
pub fn for_each_write<'a>(op: &'a Op, visit: impl FnMut(&'a Place)) {
    if !matches!(op, Op::Load(_) | Op::BufferLength(_)) {
        op.for_each_place(visit);
    }
}

/// Visits the root of every place in a block, at any depth.
pub fn for_each_root_mut(block: &mut Block, mut visit: impl FnMut(&mut Root)) {
    walk_mut(block, &mut |inst| inst.op.for_each_place_mut(|place| visit(&mut place.root)));
}

/// Whether any instruction, at any depth, passes `test`.
pub fn contains(block: &Block, test: &mut impl FnMut(&Op) -> bool) -> bool {
    block.iter().any(|inst| {
        let mut found = test(&inst.op);
        inst.op.for_each_block(|nested| found = found || contains(nested, test));
        found
    })
}

/// Counts instructions at any depth.
pub fn size(block: &Block) -> usize {
    let mut count = 0;
    walk(block, &mut |_| count += 1);
    count
}

/// Whether the last instruction is itself an exit. Nested blocks are not searched.
pub fn ends_in_exit(block: &Block) -> bool {
    block.last().is_some_and(|inst| inst.op.is_exit())
}

/// A copy with its own results and labels.
pub fn fresh_copy(function: &mut Function, block: &Block) -> Block {
    let mut copy = block.clone();
    let (mut values, mut labels) = (FxHashMap::default(), FxHashMap::default());
    walk_mut(&mut copy, &mut |inst| {
        inst.op.for_each_operand_mut(|value| *value = values.get(value).copied().unwrap_or(*value));
        if let Some(result) = &mut inst.result {
            let fresh = function.new_value(function.type_of(*result));
            values.insert(std::mem::replace(result, fresh), fresh);
        }
        let declares = !inst.op.is_exit();
        if let Some(label) = label_mut(&mut inst.op) {
            if declares {
                labels.insert(*label, function.labels.push(function.labels[*label]));
            }
            *label = labels.get(label).copied().unwrap_or(*label);
        }
    });
    copy
}
