//! Functions, places and control flow.

use rspirv::binary::Assemble;
use rspirv::dr::{self, Instruction, Operand};
use rspirv::spirv::{self, MemorySemantics, Op as Code, Scope, StorageClass, Word};
use rustc_hash::FxHashMap;
use slang_ir::{
    Arg, Barrier, Block, Case, Constant, FuncId, Function, GlobalId, Id, Inst, KernelKind, Op, Passing,
    Place, Root, Scalar, Step, Type, TypeId, ValueId,
};

use super::variables::Variable;
use super::{Output, bare, ids};

/// Adds a function whose callees are written, and gives the input variables that it reads.
pub(super) fn write(out: &mut Output, id: FuncId) -> Vec<Word> {
    let source = &out.shader.module.functions[id];
    let own = out.id();
    out.functions.insert(id, own);
    out.name(own, &source.name);
    let mut body = Body {
        source,
        function: dr::Function::new(),
        is_open: false,
        values: vec![0; source.values.len()],
        locals: vec![0; source.locals.len()],
        variables: Vec::new(),
        targets: vec![Targets::default(); source.labels.len()],
        inputs: Vec::new(),
        descriptor_indices: FxHashMap::default(),
        divergent_ids: Default::default(),
        is_fragment: out
            .shader
            .module
            .kernels
            .values()
            .any(|kernel| (kernel.function, kernel.kind) == (id, KernelKind::Fragment)),
        handles: crate::shader::handle_sources(&out.shader.module, source),
        out,
    };
    let mut signature = vec![body.out.ty(source.result)];
    for param in &source.params {
        let (mut ty, id) = (body.out.ty(param.ty), body.out.id());
        match param.passing {
            Passing::Value(value) => body.values[value.index()] = id,
            Passing::Reference => ty = body.out.pointer(StorageClass::Function, ty),
        }
        body.out.name(id, &param.name);
        signature.push(ty);
        body.function.parameters.push(Instruction::new(
            Code::FunctionParameter,
            Some(ty),
            Some(id),
            Vec::new(),
        ));
    }
    let ty = body.out.intern(Code::TypeFunction, None, &signature);
    let operands = vec![spirv::FunctionControl::NONE.into(), Operand::IdRef(ty)];
    body.function.def = Some(Instruction::new(Code::Function, Some(signature[0]), Some(own), operands));
    body.function.end = Some(bare(Code::FunctionEnd, Vec::new()));

    if source.external {
        body.out.link(own, &source.name, spirv::LinkageType::Import);
    } else {
        let entry = body.out.id();
        body.block(entry, &source.body);
        body.close(Code::Return, Vec::new());
        body.function.blocks[0].instructions.splice(..0, body.variables);
    }
    body.function.assemble_into(&mut body.out.code);
    body.inputs
}

/// Where the exits of a label go.
#[derive(Clone, Copy, Default)]
struct Targets {
    after: Word,
    step: Word,
}

pub(super) struct Body<'a, 's> {
    pub out: &'a mut Output<'s>,
    pub source: &'s Function,
    function: dr::Function,
    /// Whether the last basic block still needs its branch.
    is_open: bool,
    /// Zero for what has no id yet.
    values: Vec<Word>,
    locals: Vec<Word>,
    variables: Vec<Instruction>,
    targets: Vec<Targets>,
    pub inputs: Vec<Word>,
    /// Whether this is a fragment kernel's own function.
    pub is_fragment: bool,
    /// A texture or sampler is loaded where it is used, since SPIR-V keeps a sampled image in one block.
    pub handles: FxHashMap<ValueId, GlobalId>,
    pub descriptor_indices: FxHashMap<ValueId, ValueId>,
    /// What has been marked `NonUniform`.
    pub divergent_ids: rustc_hash::FxHashSet<Word>,
}

impl Body<'_, '_> {
    pub fn push(&mut self, instruction: Instruction) {
        self.function.blocks.last_mut().expect("a block is open").instructions.push(instruction);
    }

    pub fn emit(&mut self, code: Code, ty: Word, operands: Vec<Operand>) -> Word {
        let id = self.out.id();
        self.push(Instruction::new(code, Some(ty), Some(id), operands));
        id
    }

    fn open(&mut self, label: Word) {
        let label = Some(Instruction::new(Code::Label, None, Some(label), Vec::new()));
        self.function.blocks.push(dr::Block { label, instructions: Vec::new() });
        self.is_open = true;
    }

    /// Ends the basic block, unless an exit has.
    fn close(&mut self, code: Code, operands: Vec<Operand>) {
        if std::mem::take(&mut self.is_open) {
            self.push(bare(code, operands));
        }
    }

    fn branch(&mut self, target: Word) {
        self.close(Code::Branch, ids(&[target]));
    }

    pub fn value(&mut self, value: ValueId) -> Word {
        if let (0, Some(literal)) = (self.values[value.index()], self.source.literal(value)) {
            self.values[value.index()] = self.out.literal(literal);
        }
        self.values[value.index()]
    }

    pub fn lanes(&self, value: ValueId) -> (Scalar, u32) {
        self.source.lanes_of(&self.out.shader.module.types, value)
    }

    fn root(&mut self, root: Root) -> Variable {
        let id = match root {
            Root::Global(id) => return self.out.global(id),
            Root::Param(position) => {
                self.function.parameters[position as usize].result_id.unwrap_or_default()
            }
            Root::Local(id) if self.locals[id.index()] != 0 => self.locals[id.index()],
            Root::Local(id) => {
                let local = &self.source.locals[id];
                let (ty, zero, own) =
                    (self.out.ty(local.ty), self.out.constant(&Constant::Zero, local.ty), self.out.id());
                let pointer = self.out.pointer(StorageClass::Function, ty);
                let operands = vec![StorageClass::Function.into(), Operand::IdRef(zero)];
                self.variables.push(Instruction::new(Code::Variable, Some(pointer), Some(own), operands));
                local.name.iter().for_each(|name| self.out.name(own, name));
                self.locals[id.index()] = own;
                own
            }
            Root::Address(address, ty) => {
                let (class, pointee, address) =
                    (StorageClass::PhysicalStorageBuffer, self.out.ty(ty), self.value(address));
                self.out.use_addresses(ty);
                let pointer = self.out.pointer(class, pointee);
                return Variable::plain(self.emit(Code::ConvertUToPtr, pointer, ids(&[address])), class);
            }
            Root::Buffer(_) | Root::Item { .. } => unreachable!("buffers have been resolved"),
        };
        Variable::plain(id, StorageClass::Function)
    }

    /// For the root of a buffer, it points to the struct that holds the elements.
    pub fn pointer(&mut self, place: &Place) -> (Word, StorageClass) {
        let (module, root) = (&self.out.shader.module, self.root(place.root));
        let mut chain = vec![root.id];
        chain.extend(root.element.map(|index| self.out.u32(index)));
        if matches!(module.types[module.root_type(self.source, place.root)], Type::Buffer(_))
            && !place.path.is_empty()
        {
            chain.push(self.out.u32(0));
        }
        chain.extend(place.path.iter().map(|&step| match step {
            Step::Field(index) => self.out.u32(index),
            Step::Index(index) => self.value(index),
        }));
        if chain.len() == 1 {
            return (root.id, root.class);
        }
        let pointee = match (module.place_type(self.source, place), root.rules) {
            (ty, Some(rules)) if place.path.is_empty() => self.out.block(ty, rules),
            (ty, rules) => self.out.laid_out(ty, rules),
        };
        let ty = self.out.pointer(root.class, pointee);
        (self.emit(Code::AccessChain, ty, ids(&chain)), root.class)
    }

    /// The operands that an access by address must have.
    pub fn alignment(&self, place: &Place) -> Vec<Operand> {
        let Root::Address(_, ty) = place.root else { return Vec::new() };
        let size = self.out.shader.module.types.lanes(ty).map_or(1, |(scalar, _)| scalar.size());
        vec![spirv::MemoryAccess::ALIGNED.into(), size.into()]
    }

    fn block(&mut self, label: Word, block: &Block) {
        self.open(label);
        block.iter().for_each(|inst| self.inst(inst));
    }

    fn arm(&mut self, label: Word, block: &Block, next: Word) {
        self.block(label, block);
        self.branch(next);
    }

    fn inst(&mut self, inst: &Inst) {
        match (&inst.op, inst.result) {
            (Op::Call { callee, args }, result) => {
                let mut operands = vec![self.out.functions[callee]];
                operands.extend(args.iter().map(|arg| match arg {
                    Arg::Value(value) => self.value(*value),
                    Arg::Reference(place) => self.pointer(place).0,
                }));
                let ty = self.out.ty(result.map_or(TypeId::VOID, |result| self.source.type_of(result)));
                let id = self.emit(Code::FunctionCall, ty, ids(&operands));
                result.iter().for_each(|result| self.values[result.index()] = id);
            }
            (Op::Load(_), Some(result)) if self.handles.contains_key(&result) => {}
            (Op::Texture(slang_ir::TextureOp::Element, operands), Some(result)) => {
                _ = self.descriptor_indices.insert(result, operands[1])
            }
            (Op::Texture(op, operands), result) => {
                let id = self.texture(*op, operands);
                result.iter().for_each(|result| self.values[result.index()] = id);
            }
            (op, Some(result)) => self.values[result.index()] = self.operation(op, result),
            (Op::Store(place, value), _) => {
                let mut operands = ids(&[self.pointer(place).0, self.value(*value)]);
                operands.extend(self.alignment(place));
                self.push(bare(Code::Store, operands));
            }
            (Op::If { condition, accept, reject }, _) => {
                let (condition, first, after) = (self.value(*condition), self.out.id(), self.out.id());
                let second = if reject.is_empty() { after } else { self.out.id() };
                self.select_until(after);
                self.close(Code::BranchConditional, ids(&[condition, first, second]));
                self.arm(first, accept, after);
                if second != after {
                    self.arm(second, reject, after);
                }
                self.open(after);
            }
            (Op::Loop { label, body, step: step_block }, _) => {
                let [header, first, step, after] = [(); 4].map(|()| self.out.id());
                self.targets[label.index()] = Targets { after, step };
                self.branch(header);
                self.open(header);
                let control = spirv::LoopControl::NONE.into();
                self.push(bare(Code::LoopMerge, vec![Operand::IdRef(after), Operand::IdRef(step), control]));
                self.branch(first);
                self.arm(first, body, step);
                self.arm(step, step_block, header);
                self.open(after);
            }
            (Op::Switch { label, selector, cases, default }, _) => {
                self.targets[label.index()].after = self.out.id();
                self.switch(*selector, cases, default, self.targets[label.index()].after);
            }
            (Op::Break(label), _) => self.branch(self.targets[label.index()].after),
            (Op::Continue(label), _) => self.branch(self.targets[label.index()].step),
            (Op::Return(None), _) => self.close(Code::Return, Vec::new()),
            (Op::Return(Some(value)), _) => {
                let value = self.value(*value);
                self.close(Code::ReturnValue, ids(&[value]));
            }
            (Op::Fragment(..), _) => self.discard(),
            (Op::Barrier(barrier), _) => self.barrier(*barrier),
            (op, _) => unreachable!("{op:?} is in no legal shader"),
        }
    }

    fn select_until(&mut self, after: Word) {
        self.push(bare(
            Code::SelectionMerge,
            vec![Operand::IdRef(after), spirv::SelectionControl::NONE.into()],
        ));
    }

    fn switch(&mut self, selector: ValueId, cases: &[Case], default: &Block, after: Word) {
        let labels: Vec<_> = cases.iter().map(|_| self.out.id()).collect();
        let otherwise = self.out.id();
        let mut operands = ids(&[self.value(selector), otherwise]);
        for (case, &label) in cases.iter().zip(&labels) {
            operands.extend(
                case.values
                    .iter()
                    .flat_map(|&bits| [Operand::LiteralBit32(bits as u32), Operand::IdRef(label)]),
            );
        }
        self.select_until(after);
        self.close(Code::Switch, operands);
        cases.iter().zip(labels).for_each(|(case, label)| self.arm(label, &case.body, after));
        self.arm(otherwise, default, after);
        self.open(after);
    }

    fn discard(&mut self) {
        if self.out.options.demote {
            self.out.require(spirv::Capability::DemoteToHelperInvocation);
            return self.push(bare(Code::DemoteToHelperInvocation, Vec::new()));
        }
        // `OpKill` ends its block, and what follows must still be reachable on paper.
        let (always, kill, after) =
            (self.out.literal(slang_ir::Literal::bool(true)), self.out.id(), self.out.id());
        self.select_until(after);
        self.close(Code::BranchConditional, ids(&[always, kill, after]));
        self.open(kill);
        self.close(Code::Kill, Vec::new());
        self.open(after);
    }

    fn barrier(&mut self, barrier: Barrier) {
        let mut semantics = MemorySemantics::ACQUIRE_RELEASE;
        semantics.set(MemorySemantics::UNIFORM_MEMORY, barrier.buffers);
        // Vulkan wants an order to come with a kind of memory.
        semantics.set(MemorySemantics::WORKGROUP_MEMORY, barrier.groupshared || !barrier.buffers);
        let reach = if barrier.buffers { Scope::Device } else { Scope::Workgroup };
        let operands =
            [Scope::Workgroup as u32, reach as u32, semantics.bits()].map(|number| self.out.u32(number));
        self.push(match barrier.sync {
            true => bare(Code::ControlBarrier, ids(&operands)),
            false => bare(Code::MemoryBarrier, ids(&operands[1..])),
        });
    }
}
