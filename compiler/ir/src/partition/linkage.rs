//! Refuses what a SPIR-V library cannot export or import.

use rustc_hash::FxHashMap;
use slang_diagnostics::{Code, Diagnostic};

use super::check::with_chain;
use super::reach::Reach;
use crate::{FuncId, KernelId, KernelKind, Module, Op, SystemValue, TypeId};

const USE_A_MODULE: &str =
    "link it as a module instead: `-o name.slang-module`, and then `-r name.slang-module`";

pub(super) fn check(module: &Module, kernels: &[KernelId], reach: &Reach) -> Vec<Diagnostic> {
    let exports =
        kernels.iter().map(|&id| &module.kernels[id]).filter(|kernel| kernel.kind == KernelKind::Export);
    let exports: Vec<_> = exports.map(|kernel| kernel.function).collect();
    let imports = reach.functions.keys().filter(|&&id| module.functions[id].external);
    let (mut errors, mut symbols) = (Vec::new(), FxHashMap::default());
    for &id in exports.iter().chain(imports) {
        let function = &module.functions[id];
        let mut types = function.params.iter().map(|param| param.ty).chain([function.result]);
        let fault = if let Some(ty) = types.find(|&ty| ty != TypeId::VOID && !module.types.is_plain_data(ty))
        {
            format!("it takes or returns a `{}`", module.types.display(ty))
        } else if function.name.contains('<') {
            "it is generic".into()
        } else if symbols.insert(&function.name, id).is_some() {
            "it is overloaded".into()
        } else {
            errors.extend(needs_an_entry_point(module, id, reach));
            continue;
        };
        errors.push(refusal(module, id).primary(function.span, fault));
    }
    errors
}

fn refusal(module: &Module, id: FuncId) -> Diagnostic {
    let function = &module.functions[id];
    let verb = if function.external { "import" } else { "export" };
    Diagnostic::error(Code::Unsupported, format!("a SPIR-V library cannot {verb} `{}`", function.name))
        .help(USE_A_MODULE)
}

fn needs_an_entry_point(module: &Module, id: FuncId, all: &Reach) -> Option<Diagnostic> {
    let reach = Reach::new(module, [id], all.target);
    let initialized = reach.globals.iter().find(|(global, _)| module.globals[**global].initializer.is_some());
    let mut found =
        initialized.map(|(_, &used)| (used, "only an entry point can compute this variable's first value"));
    reach.for_each_inst(module, |here, inst| {
        if inst.op == Op::System(SystemValue::GroupSize) {
            found.get_or_insert((here, "only an entry point knows the group's size"));
        }
    });
    found.map(|(here, label)| with_chain(module, &reach, here, label, refusal(module, id)))
}
