//! Makes a read out of range give zero, and drops such a write.
//!
//! Precondition:  buffers are resolved, no reference argument has a path, and `simplify` has run.
//! Postcondition: every index that is used is in range, with one exception: element 0 of an empty
//!                buffer may be read, and the value ignored.
//!
//! Reads of scalars and vectors take no branch, so that a GPU can have many in flight.

use slang_ir::{Block, Builder, FuncId, Inst, Module, Op, Place, Prim, Step, ValueId};

use crate::ranges::Ranges;
use crate::rewrite::{Replacements, contains, ends_in_exit, rebuild};
use crate::{Side, simplify};

/// Guards each access of one function whose index may be out of range.
pub(crate) fn guard_bounds(module: &mut Module, id: FuncId) {
    let has_index = &mut |op: &Op| {
        let mut found = false;
        op.for_each_place(|place| found |= place.path.iter().any(|step| matches!(step, Step::Index(_))));
        found
    };
    if !contains(&module.functions[id].body, has_index) {
        return;
    }
    let sizes = module.kernels.values().map(|kernel| kernel.group_size);
    let group_size =
        sizes.reduce(|a, b| a.zip(b).map(|(a, b)| [0, 1, 2].map(|axis| a[axis].max(b[axis])))).flatten();
    let mut guarded = false;
    rebuild(module, id, |builder, body| {
        let ranges = Ranges::new(&builder.function, &body, group_size);
        let mut guards = Guards { ranges, replacements: Replacements::default(), guarded: false };
        guards.block(builder, body);
        guarded = guards.guarded;
    });
    if guarded {
        // Neighbouring guards share their lengths and comparisons.
        simplify(module, id, Side::Device);
    }
}

struct Guards {
    ranges: Ranges,
    replacements: Replacements,
    guarded: bool,
}

impl Guards {
    fn block(&mut self, builder: &mut Builder, block: Block) {
        let mark = self.ranges.mark();
        for mut inst in block {
            self.replacements.apply(&mut inst.op);
            self.ranges.define(&builder.function, &inst);
            if let Op::If { condition, accept, reject } = &mut inst.op {
                for (arm, truth) in [(&mut *accept, true), (&mut *reject, false)] {
                    let mark = self.ranges.mark();
                    self.ranges.assume(&builder.function, *condition, truth);
                    self.nested(builder, arm);
                    self.ranges.restore(mark);
                }
                if ends_in_exit(accept) != ends_in_exit(reject) {
                    self.ranges.assume(&builder.function, *condition, ends_in_exit(reject));
                }
            } else {
                inst.op.for_each_block_mut(|nested| self.nested(builder, nested));
            }
            builder.span = inst.span;
            self.access(builder, inst);
        }
        self.ranges.restore(mark);
    }

    fn nested(&mut self, builder: &mut Builder, block: &mut Block) {
        let old = std::mem::take(block);
        *block = builder.nested(|builder| self.block(builder, old));
    }

    fn access(&mut self, builder: &mut Builder, mut inst: Inst) {
        let ty = inst.result.map(|result| builder.type_of(result));
        let lanes =
            ty.and_then(|ty| builder.module.types.lanes(ty)).filter(|_| matches!(inst.op, Op::Load(_)));
        let in_range = match &mut inst.op {
            Op::Load(place) | Op::Store(place, _) | Op::Atomic { place, .. } => {
                self.check(builder, place, lanes.is_some())
            }
            _ => None,
        };
        let Some(in_range) = in_range else { return builder.append(inst) };
        self.guarded = true;
        let (Some(result), Some(ty)) = (inst.result, ty) else {
            return builder.when(in_range, |builder| builder.append(inst));
        };
        let zero = builder.zero(ty);
        let value = if let Some((_, lanes)) = lanes {
            builder.append(inst);
            let in_range = builder.splat(in_range, lanes);
            builder.select(in_range, result, zero)
        } else {
            let outcome = builder.spill(zero);
            builder.when(in_range, |builder| {
                builder.append(inst);
                builder.store(outcome.clone(), result);
            });
            builder.load(outcome)
        };
        self.replacements.insert(result, value);
    }

    /// Whether every index is in range, unless that is certain. With `redirect`, one that is not becomes 0.
    fn check(&mut self, builder: &mut Builder, place: &mut Place, redirect: bool) -> Option<ValueId> {
        let mut all = None;
        let mut ty = builder.module.root_type(&builder.function, place.root);
        for step in &mut place.path {
            let count = builder.module.types.member_count(ty);
            let index = match step {
                Step::Field(field) => {
                    ty = builder.module.types.member(ty, *field);
                    continue;
                }
                Step::Index(index) => index,
            };
            ty = builder.module.types.member(ty, 0);
            let length = match count {
                Some(count) if self.ranges.greatest(&builder.function, *index) < count => continue,
                Some(count) => builder.u32(count),
                None => builder.value(Op::BufferLength(Place::new(place.root)), slang_ir::TypeId::U32),
            };
            let in_range = builder.prim(Prim::Lt, &[*index, length]);
            if redirect {
                let first = builder.u32(0);
                *index = builder.select(in_range, *index, first);
            }
            all = Some(all.map_or(in_range, |all| builder.prim(Prim::And, &[all, in_range])));
        }
        all
    }
}
