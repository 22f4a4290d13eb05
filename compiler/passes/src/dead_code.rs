//! Removes unused values, stores that nothing reads, empty branches and unused locals.
//!
//! Precondition:  any verified function.
//! Postcondition: every local is named by some place.

use slang_ir::{Block, FuncId, Function, Id, Inst, Module, Op, Place, Root, Step, Type, walk};

use crate::Side;
use crate::dead_items::compact;
use crate::rewrite::for_each_root_mut;

/// Removes what can affect neither the result of one function nor any memory outside it.
pub fn remove_dead_code(module: &mut Module, id: FuncId, side: Side) {
    let mut body = std::mem::take(&mut module.functions[id].body);
    let function = &module.functions[id];
    let mut sweep = Sweep {
        module,
        function,
        side,
        uses: vec![0; function.values.len()],
        locals: vec![LocalUse::default(); function.locals.len()],
        stretch: 0,
    };
    walk(&body, &mut |inst| sweep.count(&inst.op, 1));
    sweep.block(&mut body);
    let live: Vec<_> = sweep.locals.iter().map(|local| local.mentions > 0).collect();
    let function = &mut module.functions[id];
    if let Some(ids) = compact(&mut function.locals, &live) {
        for_each_root_mut(&mut body, |root| {
            if let Root::Local(local) = root {
                *local = ids[local.index()];
            }
        });
    }
    function.body = body;
}

#[derive(Clone, Copy, Default)]
struct LocalUse {
    mentions: i32,
    reads: i32,
    /// The stretch in which a later store replaces it before anything reads it.
    overwritten_in: u32,
}

struct Sweep<'a> {
    module: &'a Module,
    function: &'a Function,
    side: Side,
    uses: Vec<i32>,
    locals: Vec<LocalUse>,
    /// Numbers the runs of instructions without control flow.
    stretch: u32,
}

impl Sweep<'_> {
    fn count(&mut self, op: &Op, change: i32) {
        op.for_each_operand(|value| self.uses[value.index()] += change);
        op.for_each_place(|place| {
            if let Root::Local(local) = place.root {
                let local = &mut self.locals[local.index()];
                local.mentions += change;
                local.reads += if matches!(op, Op::Store(..)) { 0 } else { change };
            }
        });
    }

    /// Goes backwards, so that removing a use frees its operands in the same sweep.
    fn block(&mut self, block: &mut Block) {
        self.stretch += 1;
        let mut first_kept = block.len();
        for index in (0..block.len()).rev() {
            let inst = &mut block[index];
            inst.op.for_each_block_mut(|nested| self.block(nested));
            if self.is_dead(inst) {
                self.count(&inst.op, -1);
                continue;
            }
            inst.op.for_each_place(|place| {
                if let Root::Local(local) = place.root {
                    // On the host, a fault between two stores lets a cleanup see the first.
                    let replaces = matches!(inst.op, Op::Store(..))
                        && place.path.is_empty()
                        && self.side == Side::Device;
                    self.locals[local.index()].overwritten_in = if replaces { self.stretch } else { 0 };
                }
            });
            first_kept -= 1;
            block.swap(index, first_kept);
        }
        block.drain(..first_kept);
        self.stretch += 1;
    }

    fn is_dead(&self, inst: &Inst) -> bool {
        let is_unused = inst.result.is_some_and(|result| self.uses[result.index()] == 0);
        match &inst.op {
            Op::Load(place) | Op::AddressOf(place) => is_unused && !self.may_fault(place),
            Op::Store(place @ Place { root: Root::Local(local), .. }, _) => {
                let local = self.locals[local.index()];
                (local.reads == 0 || local.overwritten_in == self.stretch) && !self.may_fault(place)
            }
            Op::If { accept, reject, .. } => accept.is_empty() && reject.is_empty(),
            Op::Block { body, .. } => body.is_empty(),
            Op::Wave(..) | Op::Fragment(..) => is_unused,
            Op::Texture(op, _) => is_unused && !op.writes(),
            op => is_unused && op.is_pure(),
        }
    }

    fn may_fault(&self, place: &Place) -> bool {
        if self.side == Side::Device {
            return false;
        }
        if matches!(place.root, Root::Address(..) | Root::Item { .. }) {
            return true;
        }
        let types = &self.module.types;
        let mut ty = self.module.root_type(self.function, place.root);
        place.path.iter().any(|&step| match (step, &types[ty]) {
            (_, Type::Buffer(_)) => true,
            (Step::Field(index), _) => {
                ty = types.member(ty, index);
                false
            }
            (Step::Index(index), _) => {
                let length = types.member_count(ty).unwrap_or(0);
                ty = types.member(ty, 0);
                self.function.literal(index).is_none_or(|index| index.bits() >= length.into())
            }
        })
    }
}
