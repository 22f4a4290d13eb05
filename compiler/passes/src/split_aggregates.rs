//! Splits a local that is used member by member into one local for each member.
//!
//! Precondition:  any verified function.
//! Postcondition: a place in a local has a path only from where that local is indexed at run time,
//!                passed by reference, a long array, or a vector whose components are only read.
//!
//! `simplify` follows whole locals only, so this is what lets it see through structs and arrays.

use slang_ir::{
    Builder, FuncId, Id, Inst, Local, LocalId, Module, Op, Operands, Place, Root, Step, Type, TypeId, ValueId,
};

use crate::rewrite::{expand_block, rebuild};

/// A longer array stays whole, since each copy of it would be a load and a store for each element.
const MAX_ELEMENTS: u32 = 64;

/// A local, or a part of one. The first nodes are the function's locals.
#[derive(Clone, Copy)]
struct Node {
    ty: TypeId,
    /// The node of the first member, once some place names a member.
    members: Option<usize>,
    stays_whole: bool,
    local: Option<LocalId>,
    origin: LocalId,
}

impl Node {
    fn new(ty: TypeId, origin: LocalId) -> Self {
        Self { ty, members: None, stays_whole: false, local: None, origin }
    }

    fn parts(self) -> Option<usize> {
        self.members.filter(|_| !self.stays_whole)
    }
}

/// Splits the locals of one function, so that stores to their members can be forwarded.
pub(crate) fn split_aggregates(module: &mut Module, id: FuncId) {
    if module.functions[id].locals.values().all(|local| module.types.member_count(local.ty).is_none()) {
        return;
    }
    rebuild(module, id, |builder, body| {
        let locals = builder.function.locals.iter();
        let mut tree =
            Tree(locals.map(|(id, local)| Node { local: Some(id), ..Node::new(local.ty, id) }).collect());
        slang_ir::walk(&body, &mut |inst| {
            inst.op.for_each_place(|place| tree.note(builder, place, &inst.op))
        });
        if tree.0.iter().all(|node| node.parts().is_none()) {
            builder.block = body;
        } else {
            expand_block(builder, body, &mut |builder, inst| tree.rewrite(builder, inst));
        }
    });
}

/// The member of a `ty` that `step` picks, if that is known and exists.
pub(crate) fn known_member(builder: &Builder, ty: TypeId, step: Step) -> Option<u32> {
    match step {
        Step::Field(index) => Some(index),
        Step::Index(index) => {
            let index = builder.function.literal(index)?.bits() as u32;
            (index < builder.module.types.member_count(ty)?).then_some(index)
        }
    }
}

struct Tree(Vec<Node>);

impl Tree {
    fn note(&mut self, builder: &Builder, place: &Place, op: &Op) {
        let Root::Local(local) = place.root else { return };
        let types = &builder.module.types;
        let mut at = local.index();
        for &step in &place.path {
            let ty = self.0[at].ty;
            let is_long = matches!(types[ty], Type::Array(_, length) if length > MAX_ELEMENTS);
            let Some(index) = known_member(builder, ty, step).filter(|_| !is_long) else {
                self.0[at].stays_whole = true;
                return;
            };
            if matches!((&types[ty], op), (Type::Vector(..), Op::Load(_))) {
                return;
            }
            if self.0[at].members.is_none() {
                self.0[at].members = Some(self.0.len());
                let count = types.member_count(ty).unwrap_or(0);
                self.0.extend((0..count).map(|index| Node::new(types.member(ty, index), local)));
            }
            at = self.0[at].members.unwrap_or(0) + index as usize;
        }
        self.0[at].stays_whole |= !matches!(op, Op::Load(_) | Op::Store(..));
    }

    fn rewrite(&mut self, builder: &mut Builder, mut inst: Inst) {
        let mut split = None;
        inst.op.for_each_place_mut(|place| {
            let Root::Local(local) = place.root else { return };
            let (mut at, mut depth) = (local.index(), 0);
            while let (Some(first), Some(&step)) = (self.0[at].parts(), place.path.get(depth)) {
                let index =
                    known_member(builder, self.0[at].ty, step).expect("a split part has known indices");
                (at, depth) = (first + index as usize, depth + 1);
            }
            match self.0[at].parts() {
                Some(first) => split = Some((at, first)),
                None => {
                    place.root = self.place(builder, at).root;
                    place.path.drain(..depth);
                }
            }
        });
        match (split, &inst.op) {
            (Some((at, _)), &Op::Store(_, value)) => self.store(builder, at, value),
            (Some((at, first)), _) => {
                let op = self.gather(builder, at, first);
                builder.append(Inst { op, ..inst });
            }
            (None, _) => builder.append(inst),
        }
    }

    fn place(&mut self, builder: &mut Builder, at: usize) -> Place {
        let Node { ty, origin, .. } = self.0[at];
        let locals = &mut builder.function.locals;
        Place::local(
            *self.0[at]
                .local
                .get_or_insert_with(|| locals.push(Local { name: locals[origin].name.clone(), ty })),
        )
    }

    fn member_count(&self, builder: &Builder, at: usize) -> u32 {
        builder.module.types.member_count(self.0[at].ty).unwrap_or(0)
    }

    /// Loads the parts of a split node, and gives the operation that joins them.
    fn gather(&mut self, builder: &mut Builder, at: usize, first: usize) -> Op {
        let members = (first..first + self.member_count(builder, at) as usize).map(|part| {
            let op = match self.0[part].parts() {
                Some(first) => self.gather(builder, part, first),
                None => Op::Load(self.place(builder, part)),
            };
            builder.value(op, self.0[part].ty)
        });
        Op::Construct(members.collect::<Operands>())
    }

    fn store(&mut self, builder: &mut Builder, at: usize, value: ValueId) {
        let Some(first) = self.0[at].parts() else {
            let place = self.place(builder, at);
            return builder.store(place, value);
        };
        for index in 0..self.member_count(builder, at) {
            let member = builder.extract(value, index);
            self.store(builder, first + index as usize, member);
        }
    }
}
