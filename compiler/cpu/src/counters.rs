//! Finds the locals that count the trips of a loop.

use rustc_hash::FxHashMap;
use slang_ir::{Block, Function, LocalId, Op, Place, Prim, Root, ValueId, walk};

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
