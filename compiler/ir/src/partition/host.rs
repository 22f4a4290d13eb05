//! The host's share of a program.

use slang_diagnostics::{Diagnostic, Span};

use super::reach::Reach;
use super::{Target, check, extract, interface_of, parameters_of};
use crate::{
    Arena, Block, Builder, Export, ExportKind, Function, Global, Inst, Interface, KernelId, KernelKind,
    Literal, Module, Op, ParameterSource, Place, Prim, Root, Scalar, Space, Type, TypeId,
};

/// All that host code knows of a kernel.
#[derive(Clone, Debug)]
pub struct KernelDeclaration {
    /// Unique in the program.
    pub name: String,
    /// The kernel in the module that was partitioned.
    pub source: KernelId,
    /// What a launch must pass.
    pub interface: Interface,
    /// Whether it takes or follows a pointer, so that a launch may corrupt memory.
    pub uses_pointers: bool,
}

/// The exports that the host can run, a dispatch stub for each compute entry point, and what
/// those reach.
///
/// Its module has no kernels, device operations, initializers or `IfTarget`, and C++ or the application
/// defines its external functions.
/// An `Op::Launch` names one of [`HostPartition::kernels`] and passes all of its parameters.
#[derive(Clone, Debug)]
pub struct HostPartition {
    module: Module,
    kernels: Arena<KernelId, KernelDeclaration>,
}

impl HostPartition {
    /// Copies what the exports reach, or says what of that the host cannot run.
    pub fn new(source: &Module) -> Result<Self, Vec<Diagnostic>> {
        let runs_on_host = |export: &&Export| {
            export.kind != ExportKind::Anywhere
                || check::capabilities(source, &Reach::new(source, [export.function], Target::Host))
                    .is_empty()
        };
        let exports: Vec<_> = source.exports.iter().filter(runs_on_host).collect();
        let reach = Reach::new(source, exports.iter().map(|export| export.function), Target::Host);
        let kernels: Vec<_> = source
            .kernels
            .ids()
            .filter(|id| source.kernels[*id].kind == KernelKind::Compute || reach.launches.contains_key(id))
            .collect();

        let mut errors = check::capabilities(source, &reach);
        for &id in reach.launches.keys() {
            let device = Reach::new(source, [source.kernels[id].function], Target::Cpu);
            errors.extend(check::stale_statics(source, &reach, &device));
        }
        if !errors.is_empty() {
            return Err(errors);
        }

        let mut globals = reach.sorted_globals();
        globals.extend(kernels.iter().flat_map(|&id| parameters_of(source, id)));
        globals.sort_unstable();
        globals.dedup();
        let extracted = extract::extract(source, &reach, &globals);
        let declare = |&id: &KernelId| KernelDeclaration {
            name: source.kernels[id].name.clone(),
            source: id,
            interface: interface_of(source, id, parameters_of(source, id), &extracted),
            uses_pointers: Reach::new(source, [source.kernels[id].function], Target::Cpu)
                .uses_pointers(source),
        };
        let declarations = kernels.iter().map(declare).collect();
        let initializers = extracted.initializer_calls(source, &reach);
        let mut partition = Self { module: extracted.module, kernels: declarations };
        partition.module.boundary = source.boundary.clone();
        partition.module.exports = exports
            .iter()
            .map(|export| Export {
                name: export.name.clone(),
                function: extracted.functions[&export.function],
                kind: if export.kind == ExportKind::Main { ExportKind::Main } else { ExportKind::Host },
            })
            .collect();
        partition.initialize_once(initializers);
        for &id in kernels.iter().filter(|&&id| source.kernels[id].kind == KernelKind::Compute) {
            partition.add_dispatch_stub(source, id);
        }
        partition.complete_launches(&kernels);
        Ok(partition)
    }

    /// The host code. It has no kernel's code.
    pub fn module(&self) -> &Module {
        &self.module
    }

    /// The kernels, by the ids that its launches use.
    pub fn kernels(&self) -> &Arena<KernelId, KernelDeclaration> {
        &self.kernels
    }

    /// Hands the code to a back end's passes.
    pub fn into_parts(self) -> (Module, Arena<KernelId, KernelDeclaration>) {
        (self.module, self.kernels)
    }

    /// Makes the first export that a thread enters run `calls`.
    fn initialize_once(&mut self, calls: Block) {
        if calls.is_empty() {
            return;
        }
        let done = Place::new(Root::Global(self.module.globals.push(Global::new(
            "initialized",
            Span::NONE,
            TypeId::BOOL,
            Space::Private,
        ))));
        let function = Function { builtin: true, ..Function::new("initialize", TypeId::VOID, Span::NONE) };
        let mut builder = Builder::new(&mut self.module, function);
        let is_done = builder.load(done.clone());
        let is_due = builder.prim(Prim::Not, &[is_done]);
        builder.when(is_due, |builder| {
            let yes = builder.literal(Literal::bool(true));
            builder.store(done, yes);
            builder.block.extend(calls);
        });
        let function = builder.finish();
        let callee = self.module.functions.push(function);
        for export in &self.module.exports {
            let call = Inst { op: Op::Call { callee, args: Vec::new() }, result: None, span: Span::NONE };
            self.module.functions[export.function].body.insert(0, call);
        }
    }

    fn add_dispatch_stub(&mut self, source: &Module, id: KernelId) {
        let kernel = &source.kernels[id];
        let mut stub = Function::new(&kernel.name, TypeId::VOID, kernel.span);
        let device = stub.new_param("device", self.module.types.intern(Type::Device));
        let grid = stub.new_param("grid", TypeId::vector(Scalar::U32, 3));
        let params = &source.functions[kernel.function].params;
        let args = params.iter().map(|param| stub.new_param(&param.name, param.ty)).collect();
        stub.body.push(Inst {
            op: Op::Launch { kernel: id, device, grid, args },
            result: None,
            span: kernel.span,
        });
        let function = self.module.functions.push(stub);
        self.module.exports.push(Export { name: kernel.name.clone(), function, kind: ExportKind::Dispatch });
    }

    /// Points each launch at its declaration, and has it pass the global parameters too.
    fn complete_launches(&mut self, kernels: &[KernelId]) {
        let declarations = extract::renumber(kernels.iter().copied());
        for function in self.module.functions.values_mut() {
            let mut body = std::mem::take(&mut function.body);
            crate::walk_blocks_mut(&mut body, &mut |block| {
                for mut inst in std::mem::take(block) {
                    if let Op::Launch { kernel, args, .. } = &mut inst.op {
                        *kernel = declarations[kernel];
                        for parameter in &self.kernels[*kernel].interface.parameters {
                            let ParameterSource::Global(global) = parameter.source else { continue };
                            let value = function.new_value(parameter.ty);
                            let op = Op::Load(Place::new(Root::Global(global)));
                            block.push(Inst { op, result: Some(value), span: inst.span });
                            args.push(value);
                        }
                    }
                    block.push(inst);
                }
            });
            function.body = body;
        }
    }
}
