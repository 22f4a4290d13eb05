//! Walks over blocks, and over the parts of one operation.

use crate::{Arg, AtomicOp, Block, Inst, Op, Place, Root, Step, ValueId};

/// Calls `visit` on every instruction, each before those nested in it.
pub fn walk<'a>(block: &'a Block, visit: &mut impl FnMut(&'a Inst)) {
    for inst in block {
        visit(inst);
        inst.op.for_each_block(|nested| walk(nested, visit));
    }
}

/// Calls `visit` on every instruction, each before those nested in it.
pub fn walk_mut(block: &mut Block, visit: &mut impl FnMut(&mut Inst)) {
    for inst in block {
        visit(inst);
        inst.op.for_each_block_mut(|nested| walk_mut(nested, visit));
    }
}

/// Calls `visit` on every block, each after those nested in it.
pub fn walk_blocks_mut(block: &mut Block, visit: &mut impl FnMut(&mut Block)) {
    for inst in block.iter_mut() {
        inst.op.for_each_block_mut(|nested| walk_blocks_mut(nested, visit));
    }
    visit(block);
}

/// Writes the shared and the mutable form of each visitor from one definition.
macro_rules! visitors {
    ($blocks:ident, $places:ident, $operands:ident $(, $mutable:tt)?) => {
        impl Place {
            /// The values in the root, and the indices.
            pub fn $operands<'a>(&'a $($mutable)? self, mut visit: impl FnMut(&'a $($mutable)? ValueId)) {
                match & $($mutable)? self.root {
                    Root::Buffer(handle) | Root::Address(handle, _) => visit(handle),
                    Root::Item { list, index, .. } => [list, index].into_iter().for_each(&mut visit),
                    Root::Local(_) | Root::Param(_) | Root::Global(_) => {}
                }
                for step in & $($mutable)? self.path {
                    if let Step::Index(index) = step {
                        visit(index);
                    }
                }
            }
        }

        impl Op {
            /// The blocks directly inside this operation.
            pub fn $blocks<'a>(&'a $($mutable)? self, mut visit: impl FnMut(&'a $($mutable)? Block)) {
                match self {
                    Op::If { accept: first, reject: second, .. }
                    | Op::IfTarget { accept: first, reject: second, .. }
                    | Op::Loop { body: first, step: second, .. }
                    | Op::OnFault { body: first, cleanup: second } => {
                        visit(first);
                        visit(second);
                    }
                    Op::Switch { cases, default, .. } => {
                        for case in cases {
                            visit(& $($mutable)? case.body);
                        }
                        visit(default);
                    }
                    Op::Block { body, .. } => visit(body),
                    _ => {}
                }
            }

            /// The places that this operation itself names.
            pub fn $places<'a>(&'a $($mutable)? self, mut visit: impl FnMut(&'a $($mutable)? Place)) {
                match self {
                    Op::Load(place)
                    | Op::Store(place, _)
                    | Op::Atomic { place, .. }
                    | Op::BufferLength(place)
                    | Op::AddressOf(place) => visit(place),
                    Op::Call { args, .. } => {
                        for arg in args {
                            if let Arg::Reference(place) = arg {
                                visit(place);
                            }
                        }
                    }
                    _ => {}
                }
            }

            /// The values that this operation itself uses, those in its places included.
            pub fn $operands<'a>(&'a $($mutable)? self, mut visit: impl FnMut(&'a $($mutable)? ValueId)) {
                match self {
                    Op::Prim(_, operands)
                    | Op::Construct(operands)
                    | Op::Wave(_, operands)
| Op::Fragment(_, operands)
                    | Op::Texture(_, operands)
                    | Op::Host(_, operands)
                    | Op::Print(_, operands) => operands.into_iter().for_each(visit),
                    Op::Select { condition, accept, reject } => [condition, accept, reject].into_iter().for_each(visit),
                    Op::Convert(value)
                    | Op::Bitcast(value)
                    | Op::Extract(value, _)
                    | Op::View(value)
                    | Op::If { condition: value, .. }
                    | Op::Switch { selector: value, .. }
                    | Op::Return(Some(value)) => visit(value),
                    Op::Load(place) | Op::BufferLength(place) | Op::AddressOf(place) => place.$operands(visit),
                    Op::Store(place, value) => {
                        place.$operands(&mut visit);
                        visit(value);
                    }
                    Op::Atomic { op, place, value } => {
                        place.$operands(&mut visit);
                        if let AtomicOp::CompareExchange { expected } = op {
                            visit(expected);
                        }
                        visit(value);
                    }
                    Op::Call { args, .. } => {
                        for arg in args {
                            match arg {
                                Arg::Value(value) => visit(value),
                                Arg::Reference(place) => place.$operands(&mut visit),
                            }
                        }
                    }
                    Op::Launch { device, grid, args, .. } => [device, grid].into_iter().chain(args).for_each(visit),
                    Op::Zero
                    | Op::Loop { .. }
                    | Op::Block { .. }
                    | Op::Break(_)
                    | Op::Continue(_)
                    | Op::Return(None)
                    | Op::IfTarget { .. }
                    | Op::OnFault { .. }
                    | Op::System(_)
                    | Op::Barrier(_)
                    | Op::Fail(_)
                    | Op::Text(_) => {}
                }
            }
        }
    };
}

visitors!(for_each_block, for_each_place, for_each_operand);
visitors!(for_each_block_mut, for_each_place_mut, for_each_operand_mut, mut);
