//! Each input numbers its resources alone, so two may have taken one slot.

use rspirv::dr::Operand;
use rspirv::spirv::{Decoration, Op, StorageClass, Word};
use rustc_hash::FxHashMap;

use crate::{Error, Linker, ids};

impl Linker<'_> {
    /// Variables of two inputs in one slot are one variable if they have one name and type, and else an error.
    pub fn share_resources(&mut self) -> Result<(), Error> {
        let module = &self.module;
        let numbers = |decoration| -> FxHashMap<Word, u32> {
            let numbered = ids::decorations(module, decoration).filter_map(|(id, operands)| match operands {
                &[Operand::LiteralBit32(number)] => Some((id, number)),
                _ => None,
            });
            numbered.collect()
        };
        let (sets, bindings) = (numbers(Decoration::DescriptorSet), numbers(Decoration::Binding));
        let (mut slots, mut replacements) = (FxHashMap::default(), FxHashMap::default());
        for variable in module.types_global_values.iter().filter(|value| value.class.opcode == Op::Variable) {
            let id = variable.result_id.unwrap_or(0);
            let slot = match bindings.get(&id) {
                Some(binding) => format!("at binding {binding} of set {}", sets.get(&id).unwrap_or(&0)),
                None if variable.operands.first() == Some(&StorageClass::PushConstant.into()) => {
                    "the push constants".into()
                }
                None => continue,
            };
            let (first, ty) = *slots.entry(slot.clone()).or_insert((id, variable.result_type));
            if self.input_of(first) == self.input_of(id) {
                continue;
            }
            if (ids::name(module, first), ty) != (ids::name(module, id), variable.result_type) {
                let describe = |id| format!("`{}` of `{}`", ids::name(module, id), self.input_of(id));
                return Err(Error::Collision { first: describe(first), second: describe(id), slot });
            }
            replacements.insert(id, first);
        }
        ids::replace(&mut self.module, &replacements);
        Ok(())
    }
}
