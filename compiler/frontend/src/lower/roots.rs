//! Where a program starts: its kernels, its host functions and its shader parameters.

use slang_diagnostics::{Code, Diagnostic, Span};
use slang_ir::{Export, ExportKind, Kernel, KernelKind, Module, Op};
use slang_syntax::ast::{DeclKind, Modifiers};

use super::function::Lowering;
use super::launches::reached_from;
use super::{Instance, Lowered, Program};
use crate::check::{Checker, stage_named};
use crate::defs::{Def, DefId, ModuleId};
use crate::settings::INSTANCE_ATTRIBUTE;
use crate::ty::{Item, Ty};
use crate::{HostRoots, Options};

/// Adds the roots. It returns the host functions that are roots only if they reach a launch.
pub(super) fn add<'a>(
    program: &mut Program<'a>,
    module: &mut Module,
    checker: &mut Checker<'a>,
    root: ModuleId,
    options: &Options,
) -> Vec<Export> {
    module.is_library = options.is_library;
    let specializations = super::outside::specializations(checker, options);
    let mut roots = Roots { program, module, checker, options, specializations, tentative: Vec::new() };
    let defs = &roots.checker.defs;
    let users: Vec<_> = defs.ids().filter(|&def| !defs.is_library(def)).collect();
    let may_launch = users.iter().any(|&def| matches!(defs[def].kind(), DeclKind::Function(f) if f.body.is_some_and(|b| b.mentions("__GPU_FOREACH"))));
    let is_free =
        |def: &DefId| defs[*def].has_body() && matches!(defs.parent(*def).kind(), DeclKind::Namespace(_));
    let functions: Vec<_> = users.iter().copied().filter(is_free).collect();

    for &def in &users {
        if roots.checker.is_shader_parameter(def) || roots.checker.is_specialized(def) {
            roots.attempt(def, |lowering| lowering.global(Item { def, args: &[] }).map(drop));
        }
    }
    if options.has_application {
        for def in super::boundary::constants(roots.checker, root) {
            roots.attempt(def, |lowering| lowering.global(Item { def, args: &[] }).map(drop));
        }
    }
    options.entry_points.iter().for_each(|name| roots.add_named(name, &functions, root));
    functions.into_iter().for_each(|def| roots.add_function(def, root, may_launch));
    users.into_iter().for_each(|def| roots.add_instance(def));
    roots.tentative
}

/// Makes roots of those functions that reach a launch.
pub(super) fn keep_launching(module: &mut Module, tentative: Vec<Export>) {
    for export in tentative {
        let mut launches = false;
        for function in reached_from(module, export.function) {
            slang_ir::walk(&module.functions[function].body, &mut |inst| {
                launches |= matches!(inst.op, Op::Launch { .. })
            });
        }
        module.exports.extend(launches.then_some(export));
    }
}

fn lacks(stage: Option<&str>) -> String {
    format!("cargo-slang does not support the `{}` stage", stage.unwrap_or_default())
}

fn kernel_kind(function: &Def<'_>) -> Option<KernelKind> {
    let DeclKind::Function(written) = function.kind() else { return None };
    let has_semantic = written
        .params
        .iter()
        .any(|param| matches!(param.kind, DeclKind::Variable(variable) if variable.semantic.is_some()));
    match function.stage() {
        _ if function.has_attribute("CudaKernel") => Some(KernelKind::Cuda),
        Some(stage) => stage_named(stage),
        None => (function.has_attribute("numthreads")
            || function.name() == "main" && has_semantic && written.semantic.is_none())
        .then_some(KernelKind::Compute),
    }
}

struct Roots<'a, 'r> {
    program: &'r mut Program<'a>,
    module: &'r mut Module,
    checker: &'r mut Checker<'a>,
    options: &'r Options,
    /// The generic arguments of the entry points.
    specializations: Vec<Ty<'a>>,
    tentative: Vec<Export>,
}

impl<'a> Roots<'a, '_> {
    fn attempt(&mut self, def: DefId, lower: impl FnOnce(&mut Lowering<'a, '_>) -> Lowered<()>) {
        let span: Span = self.checker.defs[def].span();
        let result = lower(&mut Lowering::new(self.module, self.checker, self.program, span));
        self.program.errors.extend(result.err());
    }

    /// An entry point that the caller names.
    fn add_named(&mut self, name: &str, functions: &[DefId], root: ModuleId) {
        let named = functions.iter().copied().filter(|&def| self.checker.defs[def].name() == name);
        match named.min_by_key(|&def| {
            (self.checker.defs[def].module != root, kernel_kind(&self.checker.defs[def]).is_none())
        }) {
            Some(def) => {
                let declared = &self.checker.defs[def];
                let stage = self.options.stages.get(name).map(String::as_str).or(declared.stage());
                match stage.map_or(Some(kernel_kind(declared).unwrap_or(KernelKind::Compute)), stage_named) {
                    Some(kind) => self.add_kernel(def, kind),
                    None => self
                        .program
                        .errors
                        .push(Diagnostic::error(Code::Unsupported, lacks(stage)).at(declared.span())),
                }
            }
            None => self.program.errors.push(Diagnostic::error(
                Code::InvalidEntryPoint,
                format!("there is no function `{name}` to be an entry point"),
            )),
        }
    }

    /// Makes a root of a free function, if its declaration asks for that.
    fn add_function(&mut self, def: DefId, root: ModuleId, may_launch: bool) {
        let declared = &self.checker.defs[def];
        let is_torch = declared.has_attribute("TorchEntryPoint");
        let is_for_python = self.options.host_roots == HostRoots::Python;
        if declared.module != root
            && !(is_for_python && (is_torch || declared.has_attribute("AutoPyBindCUDA")))
            || !declared.generics.is_empty()
            || self.options.entry_points.iter().any(|name| name == declared.name())
        {
            return;
        }
        match kernel_kind(declared) {
            Some(kind)
                if kind.is_graphics()
                    && self.options.api.is_none()
                    && self.options.host_roots != HostRoots::Evident => {}
            Some(kind) if self.options.entry_points.is_empty() => self.add_kernel(def, kind),
            None if declared.stage().is_some()
                && self.options.api.is_some()
                && self.options.entry_points.is_empty() =>
            {
                let warning = Diagnostic::warning(Code::Unsupported, lacks(declared.stage()));
                self.checker
                    .diagnostics
                    .push(warning.primary(declared.span(), "this entry point is left out"));
            }
            None if is_torch && (is_for_python || self.options.host_roots == HostRoots::Evident) => {
                let (item, name, span) = (Item { def, args: &[] }, declared.name(), declared.span());
                self.add_host_function(item, name, span);
            }
            None if is_torch || is_for_python => {}
            None if self.options.is_library && declared.has(Modifiers::EXPORT) => self.add_symbol(def),
            None if self.options.host_roots != HostRoots::None && declared.stage().is_none() => {
                self.add_export(def, self.options.host_roots, may_launch)
            }
            _ => {}
        }
    }

    /// If `def` stands for an instance that the caller asks for, makes that a kernel or an export.
    fn add_instance(&mut self, def: DefId) {
        let (name, syntax) = (self.checker.defs[def].name(), self.checker.defs[def].syntax);
        let Some(written) = syntax.attribute(INSTANCE_ATTRIBUTE) else { return };
        let Some(item) = self.checker.function_instance(def, &written.args[0]) else { return };
        match kernel_kind(&self.checker.defs[item.def]) {
            Some(kind) if kind.is_graphics() => {
                let error =
                    Diagnostic::error(Code::Unsupported, "only compute and host functions have instances");
                self.program
                    .errors
                    .push(error.at(syntax.name.span).help("call it from an entry point that is not generic"));
            }
            Some(kind) if self.options.entry_points.is_empty() => self.add_kernel_of(item, name, kind),
            None if self.options.host_roots != HostRoots::None => {
                self.add_host_function(item, name, syntax.name.span)
            }
            _ => {}
        }
    }

    fn add_host_function(&mut self, item: Item<'a>, name: &str, span: Span) {
        let function = self.program.instance(self.module, Instance::Function(item), span);
        self.module.exports.push(Export { name: name.into(), function, kind: ExportKind::Host });
    }

    fn add_kernel(&mut self, def: DefId, kind: KernelKind) {
        let first = self.options.first_specializations.get(self.checker.defs[def].name());
        let arguments = self.specializations.get(first.copied().unwrap_or(0)..).unwrap_or_default();
        match self.checker.entry_instance(def, arguments) {
            Ok(item) => self.add_kernel_of(item, self.checker.defs[def].name(), kind),
            Err(error) => self.program.errors.push(error),
        }
    }

    fn add_kernel_of(&mut self, item: Item<'a>, name: &str, kind: KernelKind) {
        let options = self.options;
        self.attempt(item.def, |lowering| {
            let span = lowering.checker.defs[item.def].span();
            let entry = lowering.entry_point_attributes(item)?;
            let signature = match &options.probed[..] {
                [] => lowering.entry_wrapper(item, kind, options)?,
                directions => lowering.gradient_probe(item, directions).map(|()| Default::default())?,
            };
            let body = std::mem::take(&mut lowering.b.block);
            let function = lowering
                .b
                .module
                .functions
                .push(slang_ir::Function { body, ..std::mem::take(&mut lowering.b.function) });
            let group_size = entry.group_size.or((kind == KernelKind::Compute).then_some([1; 3]));
            // An application launches it as it does an entry point, in groups that the back end chooses.
            let kind =
                if kind == KernelKind::Cuda && options.has_application { KernelKind::Compute } else { kind };
            let id = lowering.b.module.kernels.push(Kernel {
                name: name.into(),
                title: name.into(),
                span,
                kind,
                function,
                group_size,
                targets: entry.targets,
                signature,
            });
            lowering.program.kernels.push((id, item));
            Ok(())
        });
    }

    fn add_symbol(&mut self, def: DefId) {
        let (item, span) = (Item { def, args: &[] }, self.checker.defs[def].span());
        let (title, function) = (
            self.checker.show_item(item),
            self.program.instance(self.module, Instance::Function(item), span),
        );
        self.module.kernels.push(Kernel {
            name: title.clone(),
            title,
            span,
            kind: KernelKind::Export,
            function,
            group_size: None,
            targets: slang_ir::TargetSet::ALL,
            signature: Default::default(),
        });
    }

    fn add_export(&mut self, def: DefId, roots: HostRoots, may_launch: bool) {
        let declared = &self.checker.defs[def];
        let (name, span, is_exported) =
            (declared.name(), declared.span(), declared.has(Modifiers::EXPORT | Modifiers::EXTERN_CPP));
        let name = match &self.options.main {
            Some(main) if main == name => "main",
            Some(_) if name == "main" => return,
            _ => name,
        };
        let (kind, is_certain) = match name {
            "main" if matches!(declared.kind(), DeclKind::Function(written) if written.semantic.is_some()) => {
                return;
            }
            "main" => (ExportKind::Main, is_exported || roots == HostRoots::All),
            _ if is_exported => (ExportKind::Anywhere, true),
            _ if declared.has(Modifiers::PUBLIC) => (ExportKind::Host, false),
            _ => return,
        };
        if !is_certain && !may_launch {
            return;
        }
        let signature = self.checker.signature(def);
        if kind == ExportKind::Main
            && (!signature.params.is_empty()
                || ![Ty::VOID, Ty::INT].contains(&signature.result)
                || signature.throws.is_some())
        {
            let error = Diagnostic::error(
                Code::InvalidEntryPoint,
                "`main` must take no parameters, and return `int` or `void`",
            )
            .at(span);
            return self
                .program
                .errors
                .push(error.help("`Args.count` and `Args.get(i)` give the program's arguments"));
        }
        let function = self.program.instance(self.module, Instance::Function(Item { def, args: &[] }), span);
        let exports = if is_certain { &mut self.module.exports } else { &mut self.tentative };
        exports.push(Export { name: name.into(), function, kind });
    }
}
