//! Spells a [`Shader`] in SPIR-V. A matrix is an array of its rows.

mod body;
mod operations;
mod stage;
mod textures;
mod types;
mod variables;

use rspirv::binary::Assemble;
use rspirv::dr::{self, Instruction, Operand};
use rspirv::spirv::{self, Capability, Decoration, LinkageType, Op, Word};
use rustc_hash::FxHashMap;
use slang_ir::{FuncId, GlobalId, KernelKind, SystemValue};
use smallvec::SmallVec;

use crate::shader::Shader;

pub(crate) fn write(shader: &Shader, options: &crate::Options) -> Vec<u8> {
    let mut out = Output {
        shader,
        options,
        orders_buffers: shader.orders_buffers(),
        module: dr::Module::new(),
        code: Vec::new(),
        last_id: GLSL,
        interned: FxHashMap::default(),
        types: FxHashMap::default(),
        variables: FxHashMap::default(),
        descriptor_arrays: FxHashMap::default(),
        builtins: FxHashMap::default(),
        specializations: FxHashMap::default(),
        functions: FxHashMap::default(),
    };
    out.require(Capability::Shader);
    out.module.ext_inst_imports.push(Instruction::new(
        Op::ExtInstImport,
        None,
        Some(GLSL),
        vec!["GLSL.std.450".into()],
    ));
    out.set_addressing(spirv::AddressingModel::Logical);

    let ports: Vec<_> = shader.module.kernels.values().map(|kernel| out.ports(kernel)).collect();
    let mut inputs = FxHashMap::default();
    let mut functions = slang_passes::callees_first(&shader.module);
    // SPIR-V wants declarations before definitions.
    functions.sort_by_key(|&id| !shader.module.functions[id].external);
    for id in functions {
        inputs.insert(id, body::write(&mut out, id));
    }
    for (kernel, ports) in shader.module.kernels.values().zip(ports) {
        match kernel.kind {
            KernelKind::Export => {
                out.link(out.functions[&kernel.function], &kernel.title, LinkageType::Export)
            }
            _ => out.entry_point(kernel, &[&inputs[&kernel.function][..], &ports].concat()),
        }
    }

    // Zero is the generator that has no registered number.
    let mut header = dr::ModuleHeader { generator: 0, ..dr::ModuleHeader::new(out.last_id + 1) };
    header.set_version(1, 3);
    out.module.header = Some(header);
    out.module.assemble().into_iter().chain(out.code).flat_map(Word::to_le_bytes).collect()
}

/// The id of the `GLSL.std.450` instruction set.
const GLSL: Word = 1;

/// An opcode, a result type and operands.
type Declaration = (Op, Option<Word>, SmallVec<[Word; 4]>);

/// Types, constants and variables are added when they are first used.
struct Output<'s> {
    shader: &'s Shader,
    options: &'s crate::Options,
    orders_buffers: bool,
    /// All but the functions, which are assembled into `code` one by one to keep memory small.
    module: dr::Module,
    code: Vec<Word>,
    last_id: Word,
    /// What must not be declared twice.
    interned: FxHashMap<Declaration, Word>,
    types: FxHashMap<types::Key, Word>,
    variables: FxHashMap<GlobalId, variables::Variable>,
    /// By set, binding and the type of an element.
    descriptor_arrays: FxHashMap<(u32, u32, Word), Word>,
    /// By value, and whether it is a fragment's.
    builtins: FxHashMap<(SystemValue, bool), Word>,
    /// By id.
    specializations: FxHashMap<u32, Word>,
    functions: FxHashMap<FuncId, Word>,
}

fn bare(op: Op, operands: Vec<Operand>) -> Instruction {
    Instruction::new(op, None, None, operands)
}

fn ids(ids: &[Word]) -> Vec<Operand> {
    ids.iter().copied().map(Operand::IdRef).collect()
}

impl Output<'_> {
    fn id(&mut self) -> Word {
        self.last_id += 1;
        self.last_id
    }

    fn set_addressing(&mut self, model: spirv::AddressingModel) {
        self.module.memory_model =
            Some(bare(Op::MemoryModel, vec![model.into(), spirv::MemoryModel::GLSL450.into()]));
    }

    /// Allows a scalar or vector to be reached by its device address.
    fn use_addresses(&mut self, ty: slang_ir::TypeId) {
        self.set_addressing(spirv::AddressingModel::PhysicalStorageBuffer64);
        self.require(Capability::PhysicalStorageBufferAddresses);
        match self.shader.module.types.lanes(ty).map(|(scalar, _)| scalar.size()) {
            Some(1) => self.require(Capability::StorageBuffer8BitAccess),
            Some(2) => self.require(Capability::StorageBuffer16BitAccess),
            _ => {}
        }
    }

    fn extend(&mut self, name: &str) {
        let extension = bare(Op::Extension, vec![name.into()]);
        if !self.module.extensions.contains(&extension) {
            self.module.extensions.push(extension);
        }
    }

    fn require(&mut self, capability: Capability) {
        let operands = [Operand::Capability(capability)];
        if self.module.capabilities.iter().any(|known| known.operands == operands) {
            return;
        }
        self.module.capabilities.push(bare(Op::Capability, operands.into()));
        let extension = match capability {
            Capability::StorageBuffer8BitAccess => "SPV_KHR_8bit_storage",
            Capability::UniformAndStorageBuffer8BitAccess | Capability::StoragePushConstant8 => {
                return self.require(Capability::StorageBuffer8BitAccess);
            }
            Capability::PhysicalStorageBufferAddresses => "SPV_KHR_physical_storage_buffer",
            Capability::RuntimeDescriptorArray | Capability::ShaderNonUniform => {
                "SPV_EXT_descriptor_indexing"
            }
            Capability::AtomicFloat32AddEXT => "SPV_EXT_shader_atomic_float_add",
            _ => match stage::extension(capability) {
                Some(extension) => extension,
                None => return,
            },
        };
        self.extend(extension);
    }

    /// Declares a type, constant or variable.
    fn declare(&mut self, op: Op, ty: Option<Word>, operands: Vec<Operand>) -> Word {
        let id = self.id();
        self.module.types_global_values.push(Instruction::new(op, ty, Some(id), operands));
        id
    }

    /// Declares a type or constant, unless an equal one has been. Its operands are given as words.
    fn intern(&mut self, op: Op, ty: Option<Word>, words: &[Word]) -> Word {
        let key = (op, ty, words.into());
        self.interned.get(&key).copied().unwrap_or_else(|| {
            let id = self.declare(op, ty, words.iter().copied().map(Operand::LiteralBit32).collect());
            self.interned.insert(key, id);
            id
        })
    }

    fn decorate(&mut self, target: Word, decoration: Decoration, value: Option<u32>) {
        let operands =
            [Operand::IdRef(target), decoration.into()].into_iter().chain(value.map(Operand::LiteralBit32));
        self.module.annotations.push(bare(Op::Decorate, operands.collect()));
    }

    /// Tells reflection tools how a variable was declared, if that is asked for.
    fn annotate(&mut self, target: Word, decoration: Decoration, text: String) {
        if !self.options.annotate {
            return;
        }
        self.extend("SPV_GOOGLE_hlsl_functionality1");
        if decoration == Decoration::UserTypeGOOGLE {
            self.extend("SPV_GOOGLE_user_type");
        }
        self.module.annotations.push(bare(
            Op::DecorateString,
            vec![Operand::IdRef(target), decoration.into(), debug_name(&text)],
        ));
    }

    fn link(&mut self, function: Word, symbol: &str, linkage: LinkageType) {
        self.require(Capability::Linkage);
        let operands = vec![
            Operand::IdRef(function),
            Decoration::LinkageAttributes.into(),
            symbol.into(),
            linkage.into(),
        ];
        self.module.annotations.push(bare(Op::Decorate, operands));
    }

    fn name(&mut self, target: Word, name: &str) {
        self.module.debug_names.push(bare(Op::Name, vec![Operand::IdRef(target), debug_name(name)]));
    }
}

/// An instruction has at most 65535 words, and the name of a generic instance has no limit.
fn debug_name(name: &str) -> Operand {
    Operand::LiteralString(name.chars().take(1024).collect())
}
