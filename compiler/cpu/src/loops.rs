//! What the body of a loop does: which locals count its trips, and whether it writes.

use rustc_hash::FxHashMap;
use slang_ir::{Block, Function, LocalId, Op, Place, Prim, Root, ValueId, walk};
use slang_passes::rewrite::contains;

/// For each local that a loop's body writes: the literal that it is raised by, if that is its only write.
pub(crate) fn counters(function: &Function, body: &Block) -> FxHashMap<LocalId, Option<u64>> {
    let mut steps = FxHashMap::default();
    // The values that are a local plus a number.
    let mut sums = FxHashMap::<ValueId, (LocalId, u64)>::default();
    walk(body, &mut |inst| match (&inst.op, inst.result) {
        (Op::Load(Place { root: Root::Local(local), path }), Some(result)) if path.is_empty() => {
            sums.insert(result, (*local, 0));
        }
        (Op::Prim(Prim::Add, terms), Some(result)) => {
            if let (Some(&(local, 0)), Some(step)) = (sums.get(&terms[0]), function.literal(terms[1])) {
                sums.insert(result, (local, step.bits()));
            }
        }
        (Op::Store(Place { root: Root::Local(local), .. }, value), _) => {
            let step = sums.get(value).filter(|(source, _)| source == local).map(|&(_, step)| step);
            steps.entry(*local).and_modify(|step| *step = None).or_insert(step);
        }
        _ => {}
    });
    steps
}

/// Whether `op` writes memory that outlasts its thread.
pub(crate) fn is_visible_write(op: &Op) -> bool {
    matches!(op, Op::Store(place, _) | Op::Atomic { place, .. } if !matches!(place.root, Root::Local(_)))
}

/// Whether memory that others see stays the same from trip to trip, and there is no inner loop.
pub(crate) fn only_reads(body: &Block) -> bool {
    !contains(body, &mut |op| is_visible_write(op) || matches!(op, Op::Loop { .. } | Op::Barrier(_)))
}
