//! Launches. The body of a `__GPU_FOREACH` becomes a kernel, whose parameters are what it captures.

use rustc_hash::{FxHashMap, FxHashSet};
use slang_diagnostics::{Code, Diagnostic, Span};
use slang_ir::{
    Arg, FuncId, Function, HostOp, Id, Inst, Kernel, KernelKind, Literal, Module, Op, Operands, SystemValue,
    TargetSet, Type, TypeId, ValueId,
};

use super::function::Lowering;
use super::{Lowered, Work};
use crate::HostRoots;
use crate::tree::{Closure, Expr, ExprKind, LocalId, Mode};

impl<'a> Lowering<'a, '_> {
    pub fn launch(&mut self, [device, grid]: &[Expr<'a>; 2], closure: &'a Closure<'a>) -> Lowered<()> {
        let (device, grid) = (self.value(device)?, self.value(grid)?);
        let (mut args, mut constants) = (Operands::new(), Vec::new());
        for &(local, used) in closure.captures {
            let value = self.local(local).and_then(|local| self.read(&local))?;
            let ty = self.concrete(closure.body.locals[local.index()].ty);
            let reference = self.checker.host_reference_in(ty).map(|part| self.checker.show(part));
            let types = &self.b.module.types;
            let handle = types.find_part(self.b.type_of(value), &|ty| {
                matches!(ty, Type::String | Type::Device | Type::List)
            });
            if let Some(part) = reference.or(handle.map(|part| types.display(part))) {
                let name = closure.body.locals[local.index()].name;
                let error =
                    Diagnostic::error(Code::InvalidCapture, format!("a kernel cannot capture `{name}`"))
                        .primary(used, format!("this `{part}` exists only on the host"));
                return Err(error.help("compute what the kernel needs before the launch"));
            }
            match self.b.function.literal(value) {
                Some(literal) => constants.push((local, literal)),
                None => args.push(value),
            }
        }
        let span = self.b.span;
        let function = self.program.schedule(
            self.b.module,
            Work::Launch(closure, self.substitution.clone(), constants),
            span,
        );
        self.start_kernel(self.b.function.name.clone(), function, [device, grid], args);
        Ok(())
    }

    /// `__dispatch_kernel`. Its kernel starts with [`Kernel::GROUP_SIZE`], and its grid counts groups.
    pub fn dispatch_kernel(&mut self, [groups, size, call]: &[Expr<'a>; 3]) -> Lowered<()> {
        if self.program.host_roots == HostRoots::All {
            let error = self.error(
                Code::WrongTarget,
                "only a `[TorchEntryPoint]` function can reach `__dispatch_kernel`",
            );
            return Err(error.help("call the kernel inside `__GPU_FOREACH`"));
        }
        let ExprKind::Call(&callee, written) = call.kind else {
            return Err(Diagnostic::internal("a dispatch calls no kernel"));
        };
        let groups = self.value(groups)?;
        let args =
            [size].into_iter().chain(written).map(|arg| self.value(arg)).collect::<Lowered<Operands>>()?;
        let callee = self.checker.substitute_item(callee, &self.substitution);
        let (name, params) =
            (self.checker.defs[callee.def].name(), self.checker.signature(callee.def).params);
        let mut function = Function { builtin: true, ..Function::new(name, TypeId::VOID, self.b.span) };
        let names = [Kernel::GROUP_SIZE]
            .into_iter()
            .chain(params.iter().map(|param| param.name.text).chain(std::iter::repeat("")));
        let own: Vec<_> = names
            .zip(&args)
            .map(|(name, &arg)| Arg::Value(function.new_param(name, self.b.type_of(arg))))
            .collect();
        let callee = self.instance_for(callee).map(|instance| self.instance(instance))?;
        function.body.push(Inst {
            op: Op::Call { callee, args: own[1..].into() },
            result: None,
            span: self.b.span,
        });
        let function = self.b.module.functions.push(function);
        let [text, device] = [Type::String, Type::Device].map(|ty| self.b.module.types.intern(ty));
        let default = self.b.value(Op::Text("auto".into()), text);
        let device = self.b.value(Op::Host(HostOp::DeviceOpen, [default][..].into()), device);
        self.start_kernel(name.into(), function, [device, groups], args);
        Ok(())
    }

    /// The name is made unique, and the rest is settled, once the kernel's calls are known.
    fn start_kernel(&mut self, name: String, function: FuncId, [device, grid]: [ValueId; 2], args: Operands) {
        let kernel = Kernel {
            title: name.clone(),
            name,
            span: self.b.span,
            kind: KernelKind::Launch,
            function,
            group_size: None,
            targets: TargetSet::ALL,
            signature: Default::default(),
        };
        let kernel = self.b.module.kernels.push(kernel);
        self.b.effect(Op::Launch { kernel, device, grid, args });
    }

    pub fn launch_body(&mut self, closure: &'a Closure<'a>, constants: &[(LocalId, Literal)]) -> Lowered<()> {
        self.b.function.name = "__GPU_FOREACH".into();
        self.open_locals(&closure.body);
        for &(local, _) in closure.captures {
            let declared = closure.body.locals[local.index()];
            let value = match constants.iter().find(|(constant, _)| *constant == local) {
                Some(&(_, literal)) => self.b.literal(literal),
                None => self
                    .parameter(declared.name, declared.ty, Mode::In)
                    .and_then(|param| self.read(&param))?,
            };
            self.define(local, value);
        }
        let id = self.system_value(SystemValue::DispatchThreadId);
        self.define(closure.body.params[closure.captures.len()].0, id);
        self.body(&closure.body, closure.body.params.len())
    }
}

/// What a kernel needs to know of an entry point that it calls.
#[derive(Clone, Copy)]
pub(super) struct EntryPoint {
    pub group_size: Option<[u32; 3]>,
    pub targets: TargetSet,
    pub span: Span,
}

/// The functions that `root` reaches, itself first.
pub(super) fn reached_from(module: &Module, root: FuncId) -> Vec<FuncId> {
    let (mut order, mut seen) = (vec![root], FxHashSet::from_iter([root]));
    let mut next = 0;
    while let Some(&function) = order.get(next) {
        slang_ir::walk(&module.functions[function].body, &mut |inst| match inst.op {
            Op::Call { callee, .. } if seen.insert(callee) => order.push(callee),
            _ => {}
        });
        next += 1;
    }
    order
}

/// Gives each launch the group size, targets and title of the entry point that it calls, and each
/// kernel a name of its own.
pub(super) fn settle_kernels(
    module: &mut Module,
    entry_points: &FxHashMap<FuncId, EntryPoint>,
) -> Vec<Diagnostic> {
    let (mut errors, mut names) = (Vec::new(), FxHashSet::default());
    for id in module.kernels.ids() {
        let mut kernel = module.kernels[id].clone();
        if kernel.kind == KernelKind::Launch {
            let mut first = None;
            for function in reached_from(module, kernel.function) {
                let Some(entry) = entry_points.get(&function) else { continue };
                kernel.targets =
                    kernel.targets.iter().filter(|&target| entry.targets.contains(target)).collect();
                let Some(size) = entry.group_size else { continue };
                let &mut (agreed, stated) = first.get_or_insert_with(|| {
                    kernel.title = module.functions[function].name.clone();
                    (size, entry.span)
                });
                kernel.group_size = Some(agreed);
                if size != agreed {
                    let error = Diagnostic::error(
                        Code::GroupSize,
                        "this launch calls entry points with different group sizes",
                    )
                    .at(kernel.span);
                    errors.push(
                        error
                            .secondary(stated, format!("{agreed:?} here"))
                            .secondary(entry.span, format!("{size:?} here")),
                    );
                }
            }
            kernel.name = format!("{}_launch", kernel.title);
        } else if kernel.kind == KernelKind::Export {
            // Nothing may call a kernel's own function.
            kernel.function = module.functions.push(module.functions[kernel.function].clone());
        }
        let stem: String =
            kernel.name.chars().map(|c| if c.is_ascii_alphanumeric() { c } else { '_' }).collect();
        let numbered = (2..).map(|number| format!("{stem}{number}"));
        kernel.name = std::iter::once(stem.clone())
            .chain(numbered)
            .find(|name| names.insert(name.clone()))
            .unwrap_or_default();
        module.kernels[id] = kernel;
    }
    errors
}
