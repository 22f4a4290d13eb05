//! The ids in instructions, and what annotates them.

use rspirv::dr::{Instruction, Module, Operand};
use rspirv::spirv::{Decoration, Op, Word};
use rustc_hash::FxHashMap;

/// The ids that an instruction uses.
pub fn used(instruction: &Instruction) -> impl Iterator<Item = Word> {
    instruction.result_type.into_iter().chain(instruction.operands.iter().filter_map(Operand::id_ref_any))
}

/// Changes each id that an instruction uses or defines.
pub fn rename(instruction: &mut Instruction, mut new: impl FnMut(Word) -> Word) {
    let own = instruction.result_id.iter_mut().chain(&mut instruction.result_type);
    own.chain(instruction.operands.iter_mut().filter_map(Operand::id_ref_any_mut))
        .for_each(|id| *id = new(*id));
}

/// What a name, decoration or execution mode is about.
pub fn target(instruction: &Instruction) -> Word {
    instruction.operands.first().and_then(Operand::id_ref_any).unwrap_or(0)
}

/// The target and the operands of each decoration of one kind.
pub fn decorations(module: &Module, wanted: Decoration) -> impl Iterator<Item = (Word, &[Operand])> {
    module.annotations.iter().filter_map(move |annotation| {
        match (annotation.class.opcode, &annotation.operands[..]) {
            (Op::Decorate, &[Operand::IdRef(id), Operand::Decoration(kind), ref rest @ ..])
                if kind == wanted =>
            {
                Some((id, rest))
            }
            _ => None,
        }
    })
}

/// The name that debug information gives an id, or else its number.
pub fn name(module: &Module, id: Word) -> String {
    let own = module.debug_names.iter().find_map(|name| match &name.operands[..] {
        [Operand::IdRef(named), Operand::LiteralString(text)] if *named == id => Some(text.clone()),
        _ => None,
    });
    own.unwrap_or_else(|| format!("%{id}"))
}

/// Removes what defines or annotates the ids that fail `is_kept`.
pub fn retain(module: &mut Module, is_kept: impl Fn(Word) -> bool) {
    let defines_kept = |instruction: &Instruction| match instruction.class.opcode {
        Op::TypeForwardPointer => is_kept(target(instruction)),
        _ => instruction.result_id.is_none_or(&is_kept),
    };
    module.types_global_values.retain(defines_kept);
    module.ext_inst_imports.retain(defines_kept);
    module.functions.retain(|function| function.def.iter().all(defines_kept));
    module.annotations.retain(|annotation| is_kept(target(annotation)));
    module.debug_names.retain(|name| is_kept(target(name)));
}

/// Removes each key's definition, and has its uses name its value.
pub fn replace(module: &mut Module, replacements: &FxHashMap<Word, Word>) {
    retain(module, |id| !replacements.contains_key(&id));
    let new = |id| replacements.get(&id).copied().unwrap_or(id);
    module.all_inst_iter_mut().for_each(|instruction| rename(instruction, new));
}

/// Numbers the ids from 1, without gaps.
pub fn compact(module: &mut Module) {
    let mut numbers = FxHashMap::default();
    for instruction in module.all_inst_iter_mut() {
        rename(instruction, |id| {
            let next = numbers.len() as Word + 1;
            *numbers.entry(id).or_insert(next)
        });
    }
    module.header.iter_mut().for_each(|header| header.bound = numbers.len() as Word + 1);
}
