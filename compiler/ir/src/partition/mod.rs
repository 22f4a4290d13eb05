//! Splits a program by target.
//!
//! A back end takes a [`Partition`] or a [`HostPartition`], and nothing outside this module can
//! make one. So an output holds what its roots reach, checked against its target, and no more.

mod check;
mod extract;
mod host;
mod linkage;
mod reach;
mod target;

use slang_diagnostics::Diagnostic;

pub use host::{HostPartition, KernelDeclaration};
pub use target::{Target, TargetSet};

use crate::{Id, Interface, Kernel, KernelId, KernelKind, Module, ParameterSource, Space};
use reach::Reach;

/// Some kernels, and what they reach on one device target.
///
/// It has no exports, host operations, recursion or initializers, and no `IfTarget` or `OnFault`.
/// Only a SPIR-V library has external functions. It keeps every global shader parameter, used or not, since bindings
/// depend on those. The type table and the tables of each function may hold unused entries.
#[derive(Clone, Debug)]
pub struct Partition {
    target: Target,
    module: Module,
    interfaces: Vec<Interface>,
}

impl Partition {
    /// The kernels of the result are `kernels`, in that order.
    ///
    /// # Panics
    /// If `target` is the host.
    pub fn new(source: &Module, kernels: &[KernelId], target: Target) -> Result<Self, Vec<Diagnostic>> {
        let reach = checked_reach(source, kernels, target)?;
        let is_parameter = |id| matches!(source.globals[id].space, Space::Parameter(_));
        let globals: Vec<_> =
            source.globals.ids().filter(|&id| is_parameter(id) || reach.globals.contains_key(&id)).collect();
        let mut extracted = extract::extract(source, &reach, &globals);
        let mut interfaces = Vec::new();
        for &id in kernels {
            let own = Reach::new(source, [source.kernels[id].function], target);
            let errors = check::stage(source, &own, source.kernels[id].kind);
            if !errors.is_empty() {
                return Err(errors);
            }
            let function = extracted.functions[&source.kernels[id].function];
            let calls = extracted.initializer_calls(source, &own);
            extracted.module.functions[function].body.splice(..0, calls);
            extracted.module.kernels.push(Kernel { function, ..source.kernels[id].clone() });
            interfaces.push(interface_of(source, id, parameters_of(source, id), &extracted));
        }
        Ok(Self { target, module: extracted.module, interfaces })
    }

    /// The errors that [`Partition::new`] gives for one kernel, without the cost of the copy.
    pub fn errors(source: &Module, kernel: KernelId, target: Target) -> Vec<Diagnostic> {
        checked_reach(source, &[kernel], target)
            .map_or_else(|errors| errors, |reach| check::stage(source, &reach, source.kernels[kernel].kind))
    }

    /// Moves a back end's `error` about these kernels into the user's code, and adds the calls that lead there.
    pub fn trace(source: &Module, kernels: &[KernelId], target: Target, error: Diagnostic) -> Diagnostic {
        let roots = kernels.iter().map(|&id| source.kernels[id].function);
        check::trace(source, &Reach::new(source, roots, target), error)
    }

    /// The target that is known to be able to run all of it.
    pub fn target(&self) -> Target {
        self.target
    }

    /// What its kernels reach, and nothing else.
    pub fn module(&self) -> &Module {
        &self.module
    }

    /// What a launch hands to a kernel of this partition. It is the same for every target.
    pub fn interface(&self, kernel: KernelId) -> &Interface {
        &self.interfaces[kernel.index()]
    }

    /// Hands the code, and the interface of each kernel, to a back end's passes.
    pub fn into_parts(self) -> (Module, Vec<Interface>) {
        (self.module, self.interfaces)
    }
}

fn checked_reach(source: &Module, kernels: &[KernelId], target: Target) -> Result<Reach, Vec<Diagnostic>> {
    assert_ne!(target, Target::Host, "host code goes in a HostPartition");
    let reach = Reach::new(source, kernels.iter().map(|&id| source.kernels[id].function), target);
    let mut errors = check::capabilities(source, &reach);
    if errors.is_empty() && source.is_library {
        errors = linkage::check(source, kernels, &reach);
    }
    if errors.is_empty() { Ok(reach) } else { Err(errors) }
}

impl Kernel {
    /// Whether an output for `target` has this kernel when none is asked for by name.
    pub fn belongs_to(&self, target: Target) -> bool {
        self.targets.contains(target)
            && match self.kind {
                KernelKind::Compute | KernelKind::Launch => true,
                KernelKind::Cuda => target == Target::Cuda,
                KernelKind::Vertex | KernelKind::Fragment => target.is_graphics(),
                KernelKind::Export => target == Target::Spirv,
            }
    }
}

/// The shader parameters that a kernel reaches on any device, so that one launch suits them all.
fn parameters_of(source: &Module, kernel: KernelId) -> Vec<crate::GlobalId> {
    if !source.globals.values().any(|global| matches!(global.space, Space::Parameter(_))) {
        return Vec::new();
    }
    let devices = Target::ALL.into_iter().filter(|&target| target != Target::Host);
    let reaches = devices.map(|target| Reach::new(source, [source.kernels[kernel].function], target));
    let mut parameters: Vec<_> =
        reaches.flat_map(|reach| reach.parameters(source).collect::<Vec<_>>()).collect();
    parameters.sort_unstable();
    parameters.dedup();
    parameters
}

fn interface_of(
    source: &Module,
    kernel: KernelId,
    globals: Vec<crate::GlobalId>,
    extracted: &extract::Extracted,
) -> Interface {
    let mut interface = Interface::new(source, &source.kernels[kernel], globals.into_iter());
    for parameter in &mut interface.parameters {
        if let ParameterSource::Global(global) = &mut parameter.source {
            *global = extracted.globals[global];
        }
    }
    interface
}
