//! Matches imports with exports.

use rspirv::dr::Operand;
use rspirv::spirv::{Capability, Decoration, LinkageType, Op, Word};
use rustc_hash::FxHashMap;

use crate::{Error, Linker, ids};

impl Linker<'_> {
    /// Gives the imports that nothing exports, which matter only if they are used.
    pub fn resolve_symbols(&mut self) -> Result<Vec<(Word, String)>, Error> {
        self.check_entry_points()?;
        let symbols: Vec<_> = ids::decorations(&self.module, Decoration::LinkageAttributes)
            .filter_map(|(id, operands)| match operands {
                [Operand::LiteralString(name), Operand::LinkageType(kind)] => Some((id, name, *kind)),
                _ => None,
            })
            .collect();
        let mut exports = FxHashMap::default();
        for &(id, name, kind) in symbols.iter().filter(|symbol| symbol.2 != LinkageType::Import) {
            let first = *exports.entry(name).or_insert(id);
            if first != id && kind == LinkageType::Export {
                return Err(self.duplicate(name, first, id));
            }
        }
        let types = self.types_of_symbols();
        let (mut replacements, mut missing) = (FxHashMap::default(), Vec::new());
        for &(id, name, _) in &symbols {
            match exports.get(name) {
                None => missing.push((id, name.clone())),
                Some(&export) if types.get(&id) != types.get(&export) => {
                    let (importer, exporter) = (self.input_of(id), self.input_of(export));
                    return Err(Error::Mismatch { symbol: name.clone(), importer, exporter });
                }
                Some(&export) => replacements.extend((export != id).then_some((id, export))),
            }
        }
        let module = &mut self.module;
        ids::replace(module, &replacements);
        module
            .annotations
            .retain(|annotation| !annotation.operands.contains(&Decoration::LinkageAttributes.into()));
        module.capabilities.retain(|capability| capability.operands != [Capability::Linkage.into()]);
        module.extensions.retain(|extension| extension.operands != ["SPV_KHR_linkonce_odr".into()]);
        Ok(missing)
    }

    fn check_entry_points(&self) -> Result<(), Error> {
        let mut seen = FxHashMap::default();
        for entry in &self.module.entry_points {
            if let [Operand::ExecutionModel(stage), Operand::IdRef(id), Operand::LiteralString(name), ..] =
                &entry.operands[..]
                && let Some(first) = seen.insert((stage, name), *id)
            {
                return Err(self.duplicate(name, first, *id));
            }
        }
        if seen.is_empty() { Err(Error::NoEntryPoint) } else { Ok(()) }
    }

    fn duplicate(&self, symbol: &str, first: Word, second: Word) -> Error {
        Error::Duplicate { symbol: symbol.into(), first: self.input_of(first), second: self.input_of(second) }
    }

    /// The type of each function and global variable.
    fn types_of_symbols(&self) -> FxHashMap<Word, Word> {
        let definitions = self.module.functions.iter().flat_map(|function| &function.def);
        let functions =
            definitions.filter_map(|def| Some((def.result_id?, def.operands.get(1)?.id_ref_any()?)));
        let variables =
            self.module.types_global_values.iter().filter(|value| value.class.opcode == Op::Variable);
        functions
            .chain(variables.filter_map(|variable| variable.result_id.zip(variable.result_type)))
            .collect()
    }
}
