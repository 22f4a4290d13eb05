//! Loads only the used members of a struct, array or matrix.
//!
//! Precondition:  any verified function.
//! Postcondition: no such value is loaded only to have members extracted from it.

use rustc_hash::FxHashMap;
use slang_ir::{Builder, FuncId, Inst, Module, Op, Place, ValueId, walk};

use crate::rewrite::{expand_block, rebuild};

/// The members that are extracted from each value that has no other use.
type Extracts = FxHashMap<ValueId, Vec<(u32, ValueId)>>;

/// Where one function loads a whole value only to take members of it, loads those members instead.
pub(crate) fn narrow_loads(module: &mut Module, id: FuncId) {
    let function = &module.functions[id];
    let mut extracts = Extracts::default();
    walk(&function.body, &mut |inst| {
        let from_memory = match (&inst.op, inst.result) {
            (Op::Load(_), _) => true,
            (&Op::Extract(whole, index), Some(result)) => {
                extracts.get_mut(&whole).map(|members| members.push((index, result))).is_some()
            }
            _ if extracts.is_empty() => false,
            (op, _) => return op.for_each_operand(|value| _ = extracts.remove(value)),
        };
        if let Some(result) = inst.result.filter(|_| from_memory) {
            let ty = function.type_of(result);
            if module.types.lanes(ty).is_none() && module.types.member_count(ty).is_some() {
                extracts.insert(result, Vec::new());
            }
        }
    });
    // An unused load that is still here may fault.
    extracts.retain(|_, members| !members.is_empty());
    if extracts.is_empty() {
        return;
    }
    let mut narrowed = rustc_hash::FxHashSet::default();
    rebuild(module, id, |builder, body| {
        expand_block(builder, body, &mut |builder, inst| match (inst.op, inst.result) {
            (Op::Load(place), Some(result)) => load(builder, place, result, &extracts, &mut narrowed),
            (Op::Extract(whole, _), _) if narrowed.contains(&whole) => {}
            (op, _) => builder.append(Inst { op, ..inst }),
        });
    });
}

fn load(
    builder: &mut Builder,
    place: Place,
    result: ValueId,
    extracts: &Extracts,
    narrowed: &mut rustc_hash::FxHashSet<ValueId>,
) {
    let Some(members) = extracts.get(&result) else {
        return builder.append(Inst { op: Op::Load(place), result: Some(result), span: builder.span });
    };
    narrowed.insert(result);
    for &(index, member) in members {
        let place = builder.member_place(place.clone(), index);
        load(builder, place, member, extracts, narrowed);
    }
}
