//! Puts the inputs into one module, and then declares each type and constant once.

use rspirv::binary::Assemble;
use rspirv::dr::{self, Instruction, Module, ModuleHeader, Operand};
use rspirv::spirv::{AddressingModel, Decoration, Op, Word};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::{Error, Input, Linker, ids};

/// SPIR-V's own limit.
const MAX_BOUND: Word = 4_194_303;

/// The faults on which rspirv panics.
fn hazard(bytes: &[u8]) -> Option<&'static str> {
    let words: Vec<_> = bytes.as_chunks().0.iter().map(|&word| Word::from_le_bytes(word)).collect();
    let mut rest = words.get(5..).filter(|_| words[0] == rspirv::spirv::MAGIC_NUMBER)?;
    while let Some(&first) = rest.first() {
        let Some(instruction) = rest.split_off(..(first as usize >> 16).max(1)) else {
            return Some("it ends in the middle of an instruction");
        };
        // rspirv reads the operands of these only where they stand alone.
        let is_special = |&word: &Word| {
            let special = [Op::Constant, Op::SpecConstant, Op::SpecConstantOp, Op::Switch];
            special.iter().any(|&op| op as u16 == word as u16)
        };
        if first as u16 == Op::SpecConstantOp as u16 && instruction.get(3).is_some_and(is_special) {
            return Some("an `OpSpecConstantOp` has an operation that it cannot have");
        }
    }
    None
}

pub fn merge<'a>(inputs: &[Input<'a>]) -> Result<Linker<'a>, Error> {
    let mut linker = Linker { module: Module::new(), inputs: Vec::new() };
    let (mut first, mut version) = (0, (1, 0));
    for input in inputs {
        let unreadable = |cause: String| Error::Unreadable { input: input.name.into(), cause };
        if let Some(cause) = hazard(input.bytes) {
            return Err(unreadable(cause.into()));
        }
        let mut module = dr::load_bytes(input.bytes).map_err(|error| unreadable(error.to_string()))?;
        let header = module.header.clone().ok_or_else(|| unreadable("it has no header".into()))?;
        let defined: FxHashSet<_> =
            module.all_inst_iter().filter_map(|instruction| instruction.result_id).collect();
        if module.all_inst_iter().flat_map(ids::used).any(|id| !defined.contains(&id))
            || defined.iter().any(|&id| id == 0 || id >= header.bound.min(MAX_BOUND))
        {
            return Err(unreadable("an id is not defined, or is out of bounds".into()));
        }
        module.all_inst_iter_mut().for_each(|instruction| ids::rename(instruction, |id| first + id));
        linker.inputs.push((input.name, first));
        linker.append(module).map_err(|cause| Error::Unsupported { input: input.name.into(), cause })?;
        (first, version) =
            (first + defined.into_iter().max().unwrap_or(0) + 1, version.max(header.version()));
        if first > MAX_BOUND {
            let cause = "the inputs together pass SPIR-V's limit of 4,194,303 ids";
            return Err(Error::Unsupported { input: input.name.into(), cause });
        }
    }
    if let Some((id, _)) =
        ids::decorations(&linker.module, Decoration::BufferBlock).find(|_| version >= (1, 4))
    {
        let cause = "it has a `BufferBlock`, which the SPIR-V version of another input no longer allows";
        return Err(Error::Unsupported { input: linker.input_of(id), cause });
    }
    // Zero is the generator that has no registered number.
    let mut header = ModuleHeader { generator: 0, ..ModuleHeader::new(first) };
    header.set_version(version.0, version.1);
    linker.module.header = Some(header);
    Ok(linker)
}

impl Linker<'_> {
    fn append(&mut self, mut other: Module) -> Result<(), &'static str> {
        if other.annotations.iter().any(|annotation| annotation.class.opcode == Op::DecorationGroup) {
            return Err("it has decoration groups, which `spirv-opt --flatten-decorations` removes");
        }
        let all = &mut self.module;
        let model = other.memory_model.take().ok_or("it has no memory model")?;
        let agreed = all.memory_model.get_or_insert(model.clone());
        if agreed.operands.get(1) != model.operands.get(1) {
            return Err("its memory model differs from that of the first input");
        }
        if agreed.operands.first() == Some(&Operand::AddressingModel(AddressingModel::Logical)) {
            *agreed = model;
        }
        for (known, more) in
            [(&mut all.capabilities, other.capabilities), (&mut all.extensions, other.extensions)]
        {
            for instruction in more {
                if !known.contains(&instruction) {
                    known.push(instruction);
                }
            }
        }
        all.ext_inst_imports.append(&mut other.ext_inst_imports);
        all.entry_points.append(&mut other.entry_points);
        all.execution_modes.append(&mut other.execution_modes);
        all.debug_string_source.append(&mut other.debug_string_source);
        all.debug_names.append(&mut other.debug_names);
        all.annotations.append(&mut other.annotations);
        all.types_global_values.append(&mut other.types_global_values);
        all.functions.append(&mut other.functions);
        Ok(())
    }

    /// Two declarations are one if their words and their decorations are. So are two of one built-in variable.
    pub fn share_declarations(&mut self) {
        let module = &self.module;
        let mut decorations: FxHashMap<Word, Vec<Vec<Word>>> = FxHashMap::default();
        for annotation in &module.annotations {
            let mut words = annotation.assemble();
            words.remove(1);
            decorations.entry(ids::target(annotation)).or_default().push(words);
        }
        let builtins: FxHashSet<_> =
            ids::decorations(module, Decoration::BuiltIn).map(|(id, _)| id).collect();
        let is_forward = |declared: &&Instruction| declared.class.opcode == Op::TypeForwardPointer;
        let recursive: FxHashSet<_> =
            module.types_global_values.iter().filter(is_forward).map(ids::target).collect();

        let (mut known, mut replacements) = (FxHashMap::default(), FxHashMap::default());
        for declaration in module.ext_inst_imports.iter().chain(&module.types_global_values) {
            let Some(id) = declaration.result_id.filter(|id| !recursive.contains(id)) else { continue };
            let mut own = decorations.remove(&id).unwrap_or_default();
            let is_distinct = match declaration.class.opcode {
                Op::Variable => !builtins.contains(&id),
                Op::ExtInst => true,
                _ => false,
            };
            if !is_distinct {
                let mut words = Instruction { result_id: None, ..declaration.clone() };
                ids::rename(&mut words, |id| replacements.get(&id).copied().unwrap_or(id));
                own.sort_unstable();
                let first = *known.entry((words.assemble(), own)).or_insert(id);
                replacements.extend((first != id).then_some((id, first)));
            }
        }
        ids::replace(&mut self.module, &replacements);
    }
}
