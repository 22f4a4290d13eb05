//! Makes one test before a loop do for the range checks inside it.
//!
//! Precondition:  `guard_bounds` has run.
//! Postcondition: the same behaviour.
//!
//! Where the greatest index of an access can be worked out before the loop, the loop is written twice:
//! without that check for the threads whose greatest indices are in range, and as it was for the rest.

use rustc_hash::{FxHashMap, FxHashSet};
use slang_ir::{
    Block, Builder, FuncId, Inst, Literal, Module, Op, Prim, Root, Scalar, Space, Step, Type, ValueId, walk,
    walk_blocks_mut, walk_mut,
};

use crate::ranges::Ranges;
use crate::rewrite::{contains, ends_in_exit, fresh_copy, rebuild, size};
use crate::{Side, check, optimize, reached_from};

/// A longer loop gains too little from it.
const LONGEST_LOOP: usize = 600;

/// How far back the making of an index is followed.
const DEPTH: u32 = 12;

/// Runs on every function, and optimizes again those that it changes.
pub fn hoist_checks(module: &mut Module) {
    for id in module.functions.ids() {
        if hoist_in_function(module, id) {
            optimize(module, id, Side::Device);
        }
    }
    check(module, "hoist_checks");
}

/// Returns whether any loop was written twice.
fn hoist_in_function(module: &mut Module, id: FuncId) -> bool {
    if !contains(&module.functions[id].body, &mut |op| matches!(op, Op::Loop { .. })) {
        return false;
    }
    let mut changed = false;
    rebuild(module, id, |builder, body| {
        let (ranges, lengths) = (Ranges::new(&builder.function, &body, None), FxHashSet::default());
        let mut facts = Facts { ranges, lengths };
        walk(&body, &mut |inst| {
            facts.ranges.define(&builder.function, inst);
            facts.lengths.extend(inst.result.filter(|_| matches!(inst.op, Op::BufferLength(_))));
        });
        changed = hoist_in(builder, body, &facts);
    });
    changed
}

/// What holds in the whole function.
struct Facts {
    ranges: Ranges,
    /// The values that are the length of a buffer.
    lengths: FxHashSet<ValueId>,
}

fn hoist_in(builder: &mut Builder, block: Block, facts: &Facts) -> bool {
    let mut changed = false;
    for inst in block {
        let is_loop = matches!(inst.op, Op::Loop { .. });
        let mut whole = vec![inst];
        if is_loop
            && size(&whole) <= LONGEST_LOOP
            && !threads_meet(builder.module, &whole)
            && write_twice(builder, &whole, facts)
        {
            changed = true;
            continue;
        }
        whole[0].op.for_each_block_mut(|nested| {
            let old = std::mem::take(nested);
            *nested = builder.nested(|builder| changed |= hoist_in(builder, old, facts));
        });
        builder.block.append(&mut whole);
    }
    changed
}

/// Threads that wait for each other must be in the same copy of a loop.
fn threads_meet(module: &Module, block: &Block) -> bool {
    let (mut callees, mut meets) = (Vec::new(), |op: &Op| matches!(op, Op::Barrier(_) | Op::Wave(..)));
    walk(block, &mut |inst| {
        if let Op::Call { callee, .. } = inst.op {
            callees.push(callee);
        }
    });
    let bodies = reached_from(module, callees.into_iter()).into_iter().map(|id| &module.functions[id].body);
    bodies.chain([block]).any(|body| contains(body, &mut meets))
}

/// Appends nothing unless a check can be left out.
fn write_twice(builder: &mut Builder, whole: &Block, facts: &Facts) -> bool {
    let mut inside = FxHashMap::default();
    walk(whole, &mut |inst| inside.extend(inst.result.map(|result| (result, &inst.op))));
    let (copies, limits, checks) = Default::default();
    let mut bounds = Bounds { facts, inside, copies, limits, checks };
    builder.span = whole[0].span;
    let mut before = builder.nested(|builder| bounds.scan(builder, whole));
    let tests: Vec<_> = bounds.checks.iter().map(|&(_, test)| test).collect();
    if tests.is_empty() {
        return false;
    }
    builder.block.append(&mut before);
    let condition = tests[1..].iter().fold(tests[0], |all, &test| builder.prim(Prim::And, &[all, test]));
    let accept = without_checks(builder, whole, &bounds.checks.iter().map(|&(check, _)| check).collect());
    builder.effect(Op::If { condition, accept, reject: whole.clone() });
    true
}

/// A copy in which the checks are known to pass.
fn without_checks(builder: &mut Builder, original: &Block, checks: &FxHashSet<ValueId>) -> Block {
    let (mut block, passes) = (original.clone(), builder.literal(Literal::bool(true)));
    walk_blocks_mut(&mut block, &mut |block| {
        block.retain(|inst| inst.result.is_none_or(|result| !checks.contains(&result)))
    });
    walk_mut(&mut block, &mut |inst| {
        inst.op.for_each_operand_mut(|value| *value = if checks.contains(value) { passes } else { *value })
    });
    fresh_copy(&mut builder.function, &block)
}

/// Appends, before a loop, upper bounds of the values inside it. A bound is a `u32` on a value's bits.
struct Bounds<'a> {
    facts: &'a Facts,
    /// What defines each value of the loop.
    inside: FxHashMap<ValueId, &'a Op>,
    /// The same value before the loop, if it is the same in every round.
    copies: FxHashMap<ValueId, Option<ValueId>>,
    /// What is known at this point: a value is less than a limit, or else equal to it unless it is strict.
    limits: Vec<(ValueId, ValueId, bool)>,
    /// Each check that can be left out, with the test that allows it.
    checks: Vec<(ValueId, ValueId)>,
}

impl Bounds<'_> {
    fn scan(&mut self, builder: &mut Builder, block: &Block) {
        let known = self.limits.len();
        for inst in block {
            if let Op::If { condition, accept, reject } = &inst.op {
                for (arm, truth) in [(accept, true), (reject, false)] {
                    let known = self.limits.len();
                    self.assume(builder, *condition, truth);
                    self.scan(builder, arm);
                    self.limits.truncate(known);
                }
                if ends_in_exit(accept) != ends_in_exit(reject) {
                    self.assume(builder, *condition, ends_in_exit(reject));
                }
            } else {
                self.consider(builder, inst);
                inst.op.for_each_block(|nested| self.scan(builder, nested));
            }
        }
        self.limits.truncate(known);
    }

    fn consider(&mut self, builder: &mut Builder, inst: &Inst) -> Option<()> {
        let Op::Prim(Prim::Lt, operands) = &inst.op else { return None };
        let greatest = self
            .facts
            .lengths
            .contains(&operands[1])
            .then(|| self.bound(builder, operands[0], 0, DEPTH))??;
        let length = self.invariant(builder, operands[1])?;
        self.checks.push((inst.result?, builder.prim(Prim::Lt, &[greatest, length])));
        Some(())
    }

    fn assume(&mut self, builder: &Builder, condition: ValueId, truth: bool) {
        let Some(&Op::Prim(prim, ref operands)) = self.inside.get(&condition).copied() else { return };
        let (less, greater, strict) = match (prim, truth) {
            (Prim::And, true) | (Prim::Or, false) => {
                return operands.iter().for_each(|&it| self.assume(builder, it, truth));
            }
            (Prim::Not, _) => return self.assume(builder, operands[0], !truth),
            (Prim::Lt, true) | (Prim::Ge, false) => (operands[0], operands[1], true),
            (Prim::Le, true) | (Prim::Gt, false) => (operands[0], operands[1], false),
            (Prim::Gt, true) | (Prim::Le, false) => (operands[1], operands[0], true),
            (Prim::Ge, true) | (Prim::Lt, false) => (operands[1], operands[0], false),
            _ => return,
        };
        if self.orders_as_bits(builder, less) {
            self.limits.push((less, greater, strict));
        }
    }

    /// Whether the value is unsigned or never negative, so that what is greater also has greater bits.
    fn orders_as_bits(&self, builder: &Builder, value: ValueId) -> bool {
        let are_natural = |value| {
            let bounds = self.facts.ranges.components(&builder.function, value);
            bounds[..builder.lanes(value).1 as usize].iter().all(|&bound| i32::try_from(bound).is_ok())
        };
        match (builder.lanes(value).0, self.inside.get(&value)) {
            (Scalar::U32, _) => true,
            (Scalar::I32, Some(Op::Prim(Prim::Max, operands))) => operands.iter().copied().any(are_natural),
            (Scalar::I32, _) => are_natural(value),
            _ => false,
        }
    }

    fn bound(&mut self, builder: &mut Builder, value: ValueId, lane: u32, depth: u32) -> Option<ValueId> {
        let (depth, (scalar, _)) =
            (depth.checked_sub(1)?, builder.module.types.lanes(builder.type_of(value))?);
        if !matches!(scalar, Scalar::U32 | Scalar::I32) {
            return None;
        }
        if let Some(same) = self.invariant(builder, value) {
            let component = builder.components(same)[lane as usize];
            return Some(builder.bitcast(component, Scalar::U32));
        }
        let limits: Vec<_> = self.limits.iter().rev().filter(|(less, ..)| *less == value).copied().collect();
        for (_, limit, strict) in limits {
            if let Some(limit) = self.bound(builder, limit, 0, depth) {
                // If it wraps, nothing is less than the limit, and any bound is right.
                let operands = [limit, builder.u32(strict.into())];
                return Some(builder.prim(Prim::Sub, &operands));
            }
        }
        match self.inside[&value] {
            &Op::Convert(from) | &Op::Bitcast(from) => self.bound(builder, from, lane, depth),
            &Op::Extract(vector, lane) => self.bound(builder, vector, lane, depth),
            Op::Construct(members) => self.bound(builder, members[lane as usize], 0, depth),
            Op::Prim(prim @ (Prim::Add | Prim::Mul), operands) => {
                let terms = [
                    self.bound(builder, operands[0], lane, depth)?,
                    self.bound(builder, operands[1], lane, depth)?,
                ];
                let terms = terms.map(|term| builder.convert(term, Scalar::U64));
                // What may wrap has the greatest bound.
                let operands = [
                    builder.prim(*prim, &terms),
                    builder.literal(Literal::from_int(Scalar::U64, u32::MAX.into())),
                ];
                let saturated = builder.prim(Prim::Min, &operands);
                Some(builder.convert(saturated, Scalar::U32))
            }
            Op::Prim(Prim::Min, operands) => [[0, 1], [1, 0]].into_iter().find_map(|[other, limit]| {
                let is_ordered = self.orders_as_bits(builder, operands[other]);
                is_ordered.then(|| self.bound(builder, operands[limit], lane, depth))?
            }),
            _ => None,
        }
    }

    fn invariant(&mut self, builder: &mut Builder, value: ValueId) -> Option<ValueId> {
        let Some(&op) = self.inside.get(&value) else { return Some(value) };
        if let Some(&known) = self.copies.get(&value) {
            return known;
        }
        let mut is_same = match op {
            Op::Load(place) => {
                let is_parameter = matches!(place.root, Root::Global(id)
                    if matches!(builder.module.globals[id].space, Space::Parameter(_))
                        && !matches!(builder.module.types[builder.module.globals[id].ty], Type::Buffer(_)));
                is_parameter
                    && place.path.iter().all(|step| match *step {
                        Step::Field(_) => true,
                        Step::Index(index) => builder.function.literal(index).is_some(),
                    })
            }
            op => op.is_pure(),
        };
        let mut op = op.clone();
        op.for_each_operand_mut(|operand| {
            match is_same.then(|| self.invariant(builder, *operand)).flatten() {
                Some(same) => *operand = same,
                None => is_same = false,
            }
        });
        let same = is_same.then(|| builder.value(op, builder.type_of(value)));
        *self.copies.entry(value).or_insert(same)
    }
}
