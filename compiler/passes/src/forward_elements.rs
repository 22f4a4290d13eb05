//! Keeps the element of a buffer that a thread has just read or written in a value.
//!
//! Precondition:  buffers are resolved, and out of range a read gives zero and a write is dropped.
//! Postcondition: in a stretch without control flow, no element is read twice or read back, and no write
//!                is overwritten unread.
//!
//! Two buffers of one element type may be one buffer. A value that is read back passes through its range test.

use slang_ir::{Block, Builder, FuncId, Inst, Module, Op, Place, Prim, Root, Step, Type, TypeId, ValueId};

use crate::rewrite::{Replacements, rebuild};

/// Bounds the work on a long stretch.
const MAX_KNOWN: usize = 16;

struct Known {
    place: Place,
    element: TypeId,
    value: ValueId,
    /// Whether the value was written, which only happened if the index is in range.
    is_written: bool,
    /// The position of that write, until something may have read it.
    unread: Option<usize>,
}

/// Says whether anything changed.
pub fn forward_elements(module: &mut Module, id: FuncId) -> bool {
    let mut forwarder = Forwarder::default();
    rebuild(module, id, |builder, body| forwarder.block(builder, body));
    forwarder.changed
}

#[derive(Default)]
struct Forwarder {
    replacements: Replacements,
    changed: bool,
}

/// The element type of the buffer that a place lies in.
fn element_of(builder: &Builder, place: &Place) -> Option<TypeId> {
    let Root::Global(global) = place.root else { return None };
    let Type::Buffer(buffer) = builder.module.types[builder.module.globals[global].ty] else { return None };
    Some(buffer.element)
}

fn is_followed(builder: &Builder, place: &Place) -> bool {
    place.path.iter().skip(1).all(|step| matches!(step, Step::Field(_)))
        && builder.module.types.lanes(builder.place_type(place)).is_some()
}

impl Forwarder {
    fn block(&mut self, builder: &mut Builder, block: Block) {
        let (mut known, mut dead) = (Vec::<Known>::new(), Vec::new());
        for mut inst in block {
            self.replacements.apply(&mut inst.op);
            builder.span = inst.span;
            match (&inst.op, inst.result) {
                (Op::Load(place), Some(value)) if let Some(element) = element_of(builder, place) => {
                    if let Some(earlier) = known.iter().find(|earlier| earlier.place == *place) {
                        self.replacements.insert(value, read_back(builder, earlier));
                        self.changed = true;
                        continue;
                    }
                    known
                        .iter_mut()
                        .filter(|other| other.element == element)
                        .for_each(|other| other.unread = None);
                    let own = Known { place: place.clone(), element, value, is_written: false, unread: None };
                    known.extend(is_followed(builder, place).then_some(own));
                }
                (&Op::Store(ref place, value), _) if let Some(element) = element_of(builder, place) => {
                    dead.extend(
                        known
                            .iter()
                            .find(|earlier| earlier.place == *place)
                            .and_then(|earlier| earlier.unread),
                    );
                    known.retain(|other| other.element != element);
                    let unread = Some(builder.block.len());
                    let own = Known { place: place.clone(), element, value, is_written: true, unread };
                    known.extend(is_followed(builder, place).then_some(own));
                }
                (op @ (Op::Load(_) | Op::Store(..)), _) if !op.uses_pointer() => {}
                (op, _) if op.is_pure() => {}
                _ => known.clear(),
            }
            known.drain(..known.len().saturating_sub(MAX_KNOWN));
            inst.op.for_each_block_mut(|nested| {
                let old = std::mem::take(nested);
                *nested = builder.nested(|builder| self.block(builder, old));
            });
            builder.append(inst);
        }
        self.changed |= !dead.is_empty();
        dead.sort_unstable();
        let mut positions = 0..;
        builder.block.retain(|_: &Inst| positions.next().is_some_and(|at| dead.binary_search(&at).is_err()));
    }
}

fn read_back(builder: &mut Builder, known: &Known) -> ValueId {
    let (true, Some(&Step::Index(index))) = (known.is_written, known.place.path.first()) else {
        return known.value;
    };
    let length = builder.value(Op::BufferLength(Place::new(known.place.root)), TypeId::U32);
    let in_range = builder.prim(Prim::Lt, &[index, length]);
    let (in_range, zero) =
        (builder.splat(in_range, builder.lanes(known.value).1), builder.zero(builder.type_of(known.value)));
    builder.select(in_range, known.value, zero)
}
