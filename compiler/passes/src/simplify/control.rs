//! Folds control flow, and keeps what is known about locals right across it.

use slang_ir::{Block, Case, Domain, Id, Inst, Label, LocalId, Op, Place, Prim, Root, ValueId, walk};
use smallvec::SmallVec;

use super::Simplifier;
use super::values::Expr;
use crate::rewrite::{ends_in_exit, for_each_write};

/// The longest arm that costs less to run always than to branch around.
const MAX_FLATTENED: usize = 6;

impl Simplifier<'_> {
    pub(super) fn branch(&mut self, condition: ValueId, mut accept: Block, mut reject: Block) {
        if let Some(known) = self.function.literal(condition) {
            return self.run(if known.is_true() { accept } else { reject });
        }
        if let Some(Expr::Prim(Prim::Not, operands)) = self.definition(condition) {
            return self.branch(operands[0], reject, accept);
        }
        // What follows a branch is the other arm's alone, if one arm leaves.
        let rest = match (ends_in_exit(&accept), ends_in_exit(&reject)) {
            (true, false) => std::mem::take(&mut reject),
            (false, true) => std::mem::take(&mut accept),
            _ => Block::new(),
        };
        let start = self.written.len();
        let accept = self.nested(accept);
        let middle = self.written.len();
        let reject = self.nested(reject);
        if self.side == super::Side::Device && self.can_flatten(&accept) && self.can_flatten(&reject) {
            self.flatten(condition, [accept, reject]);
        } else {
            for (arm, writes) in [(&accept, start..middle), (&reject, middle..self.written.len())] {
                if !ends_in_exit(arm) {
                    self.forget_writes(writes);
                }
            }
            self.push(Op::If { condition, accept, reject }, None);
        }
        self.run(rest);
    }

    /// Whether an arm only computes a little, and stores it in scalar locals.
    fn can_flatten(&self, arm: &Block) -> bool {
        let is_scalar_local = |place: &Place| match place.root {
            Root::Local(local) => {
                matches!(self.module.types.lanes(self.function.locals[local].ty), Some((_, 1)))
            }
            _ => false,
        };
        arm.len() <= MAX_FLATTENED
            && arm.iter().all(|inst| match &inst.op {
                Op::Load(place) | Op::Store(place, _) => is_scalar_local(place),
                Op::Prim(prim, _) => {
                    prim.domain() != Domain::Transcendental && !matches!(prim, Prim::Div | Prim::Rem)
                }
                Op::Select { .. } | Op::Convert(_) | Op::Bitcast(_) | Op::Extract(..) | Op::System(_) => true,
                _ => false,
            })
    }

    /// Runs both arms, and selects what they store. Their loads have no store before them to wait for.
    fn flatten(&mut self, condition: ValueId, arms: [Block; 2]) {
        let mut stores: SmallVec<[(LocalId, [Option<ValueId>; 2]); 2]> = SmallVec::new();
        for (side, arm) in arms.into_iter().enumerate() {
            for inst in arm {
                let Op::Store(Place { root: Root::Local(local), .. }, value) = inst.op else {
                    self.inst(inst);
                    continue;
                };
                let position = stores.iter().position(|(stored, _)| *stored == local).unwrap_or_else(|| {
                    stores.push((local, [None; 2]));
                    stores.len() - 1
                });
                stores[position].1[side] = Some(self.replacements.get(value));
            }
        }
        for (local, values) in stores {
            let ty = self.function.locals[local].ty;
            let [accept, reject] = values.map(|value| {
                value.unwrap_or_else(|| {
                    let result = self.function.new_value(ty);
                    self.load(Place::local(local), result)
                })
            });
            let value = self.evaluate(Expr::Select([condition, accept, reject]), ty, None);
            self.store(Place::local(local), value);
        }
    }

    pub(super) fn labelled(&mut self, label: Label, body: Block) {
        let (scope, span, start, writes) = (self.enter(), self.span, self.out.len(), self.written.len());
        self.run(body);
        self.exits[label.index()] -= drop_final_exits(&mut self.out, start, &Op::Break(label), false);
        if self.exits[label.index()] == 0 {
            return;
        }
        let mut body = self.out.split_off(start);
        self.leave(scope);
        self.forget_writes(writes..self.written.len());
        self.span = span;
        self.exits[label.index()] -= drop_final_exits(&mut body, 0, &Op::Break(label), true);
        if self.exits[label.index()] == 0 {
            self.out.append(&mut body);
        } else {
            self.push(Op::Block { label, body }, None);
        }
    }

    pub(super) fn repeat(&mut self, label: Label, body: Block, step: Block) {
        self.forget_writes_in(&body);
        self.forget_writes_in(&step);
        let mut body = self.nested(body);
        self.exits[label.index()] -= drop_final_exits(&mut body, 0, &Op::Continue(label), true);
        if ends_in_exit(&body) && !crate::rewrite::contains(&body, &mut |op| *op == Op::Continue(label)) {
            return self.push(Op::Block { label, body }, None);
        }
        let step = self.nested(step);
        self.push(Op::Loop { label, body, step }, None);
    }

    pub(super) fn switch(&mut self, label: Label, selector: ValueId, mut cases: Vec<Case>, default: Block) {
        if let Some(known) = self.function.literal(selector) {
            let taken = cases.into_iter().find(|case| case.values.contains(&known.bits()));
            return self.labelled(label, taken.map_or(default, |case| case.body));
        }
        let writes = self.written.len();
        for case in &mut cases {
            case.body = self.nested(std::mem::take(&mut case.body));
        }
        let default = self.nested(default);
        self.forget_writes(writes..self.written.len());
        self.push(Op::Switch { label, selector, cases, default }, None);
    }

    /// An operation that may start any of its blocks after any part of another.
    pub(super) fn opaque(&mut self, mut op: Op) {
        op.for_each_block_mut(|block| {
            let writes = self.written.len();
            *block = self.nested(std::mem::take(block));
            self.forget_writes(writes..self.written.len());
        });
        self.push(op, None);
    }

    fn forget_writes(&mut self, writes: std::ops::Range<usize>) {
        writes.for_each(|write| self.forget(self.written[write]));
    }

    fn forget_writes_in(&mut self, block: &Block) {
        walk(block, &mut |inst| {
            for_each_write(&inst.op, |place| {
                if let Root::Local(local) = place.root {
                    self.forget(local);
                }
            });
        });
    }
}

/// Removes and counts the copies of `exit` that only go where `block[start..]` would go anyway.
///
/// Looking into branches is right only once their writes have been forgotten: until then,
/// what is known after a branch counts on the arms that exit not getting there.
fn drop_final_exits(block: &mut Block, start: usize, exit: &Op, in_branches: bool) -> u32 {
    if block.len() == start {
        return 0;
    }
    let dropped = u32::from(block.pop_if(|last| last.op == *exit).is_some());
    match block[start..].last_mut() {
        Some(Inst { op: Op::If { accept, reject, .. }, .. }) if in_branches => {
            dropped + drop_final_exits(accept, 0, exit, true) + drop_final_exits(reject, 0, exit, true)
        }
        _ => dropped,
    }
}
