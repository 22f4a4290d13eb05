//! Writes a loop a second time for when the parameters that it compares with 1 are all 1, as a tensor's last
//! stride mostly is.
//!
//! Precondition:  every value is a scalar.
//! Postcondition: the same behaviour.
//!
//! Without those branches, the loop's equal loads are shared and its rows can be streams.

use rustc_hash::FxHashMap;
use slang_ir::{
    Block, FuncId, Inst, Literal, Module, Op, Place, Prim, Root, Space, Step, Type, ValueId, walk, walk_mut,
};
use slang_passes::rewrite::{expand, fresh_copy, size};

use crate::loops::only_reads;

/// Bounds what rustc gets twice.
const LONGEST_LOOP: usize = 400;

/// Says whether any loop was written twice.
pub(super) fn unswitch(module: &mut Module, kernel: FuncId) -> bool {
    let (tests, mut changed) = (find_tests(module, kernel), false);
    if tests.is_empty() {
        return false;
    }
    expand(module, kernel, |builder, inst| {
        let (original, mut parameters) = (vec![inst], Vec::new());
        if matches!(&original[0].op, Op::Loop { body, step, .. } if only_reads(body) && only_reads(step)) {
            walk(&original, &mut |Inst { op, .. }| {
                let tested = if let Op::If { condition, .. } = op { tests.get(condition) } else { None };
                parameters.extend(tested.filter(|place| !parameters.contains(place)));
            });
        }
        if parameters.is_empty() || size(&original) > LONGEST_LOOP {
            original.into_iter().for_each(|inst| builder.append(inst));
            return None;
        }
        let (yes, one) = (builder.literal(Literal::bool(true)), builder.u32(1));
        let condition = parameters.into_iter().fold(yes, |all, place: &Place| {
            let value = builder.load(place.clone());
            let is_one = builder.prim(Prim::Eq, &[value, one]);
            builder.prim(Prim::And, &[all, is_one])
        });
        let mut accept: Block = original.clone();
        walk_mut(&mut accept, &mut |inst| match &mut inst.op {
            Op::If { condition, .. } if tests.contains_key(condition) => *condition = yes,
            _ => {}
        });
        let accept = fresh_copy(&mut builder.function, &accept);
        builder.effect(Op::If { condition, accept, reject: original });
        changed = true;
        None
    });
    changed
}

/// The values that say whether a `u32` among the parameters is 1, each with its place.
fn find_tests(module: &Module, kernel: FuncId) -> FxHashMap<ValueId, Place> {
    let function = &module.functions[kernel];
    let is_parameter = |place: &Place| {
        let Root::Global(id) = place.root else { return false };
        let is_fixed =
            |step: &Step| !matches!(step, Step::Index(index) if function.literal(*index).is_none());
        matches!(module.globals[id].space, Space::Parameter(_))
            && !matches!(module.types[module.globals[id].ty], Type::Buffer(_))
            && place.path.iter().all(is_fixed)
    };
    let (mut loads, mut tests) = (FxHashMap::default(), FxHashMap::default());
    walk(&function.body, &mut |Inst { op, result, .. }| match (op, *result) {
        (Op::Load(place), Some(result)) if is_parameter(place) => _ = loads.insert(result, place),
        (Op::Prim(Prim::Eq, pair), Some(result)) if function.literal(pair[1]) == Some(Literal::u32(1)) => {
            tests.extend(loads.get(&pair[0]).map(|&place| (result, place.clone())));
        }
        _ => {}
    });
    tests
}
