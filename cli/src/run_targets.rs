//! What a program that runs at once needs to be compiled for. All else would only delay its start.

use std::collections::HashSet;

use slang_build::available_targets;
use slang_compiler::ir::{Function, HostOp, Inst, Op, TargetSet, walk};
use slang_compiler::{Module, Target, Targets};
use slang_runtime::Device;

/// The values of `--device`.
pub fn device_names() -> impl Iterator<Item = &'static str> {
    ["auto"].into_iter().chain(Device::names())
}

/// The targets to compile for, if `device` is the default one.
pub fn targets_for(module: &Module, device: Option<&str>) -> Targets {
    let mut targets = Targets::any();
    let chosen = device.and_then(Targets::named);
    if let Some(chosen) = chosen.filter(|&chosen| chosen == Target::Check || !opens_device_by_name(module)) {
        // The CPU interprets the blobs of `check` if there turns out to be no rustc.
        let optional = Vec::from_iter((chosen == Target::Cpu).then_some(Target::Check));
        return Targets { required: vec![chosen], optional };
    }
    if !module.kernels.is_empty() && Device::open_named("cuda").is_ok() {
        targets = available_targets();
    }
    // A kernel that the default device lacks may be meant for the named one.
    targets.optional.retain(|&target| Some(target) != chosen);
    targets.optional.splice(..0, chosen);
    targets
}

/// Leaves no target to the entry points that nothing launches, since only `main` will run.
pub fn skip_unlaunched(module: &mut Module) {
    let mut launched = HashSet::new();
    for function in module.functions.values() {
        walk(&function.body, &mut |inst| {
            if let Op::Launch { kernel, .. } = inst.op {
                launched.insert(kernel);
            }
        });
    }
    for id in module.kernels.ids().filter(|id| !launched.contains(id)) {
        module.kernels[id].targets = TargetSet::from_iter([]);
    }
}

/// Whether the module may open any device but the default one.
fn opens_device_by_name(module: &Module) -> bool {
    let is_open = |inst: &Inst| matches!(inst.op, Op::Host(HostOp::DeviceOpen, _));
    // The library's `Device.open` hands its argument on.
    let is_opener = |function: &Function| function.builtin && function.body.iter().any(is_open);
    module.functions.values().filter(|function| !is_opener(function)).any(|function| {
        let (mut defaults, mut found) = (Vec::new(), false);
        walk(&function.body, &mut |inst| {
            let opens = match &inst.op {
                Op::Call { callee, .. } => is_opener(&module.functions[*callee]),
                _ => is_open(inst),
            };
            if opens {
                inst.op.for_each_operand(|name| found |= !defaults.contains(name));
            } else if gives_default_name(module, inst) {
                defaults.extend(inst.result);
            }
        });
        found
    })
}

/// A default argument is a function that returns its value.
fn gives_default_name(module: &Module, inst: &Inst) -> bool {
    let is_default = |inst: &Inst| matches!(&inst.op, Op::Text(text) if text == "auto");
    let Op::Call { callee, .. } = inst.op else { return is_default(inst) };
    matches!(&module.functions[callee].body[..], [text, exit] if is_default(text) && exit.op == Op::Return(text.result))
}
