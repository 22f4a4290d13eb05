//! A kernel compiled for one device, one size of group, and what is known of its tensors.

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};

use pyo3::exceptions::PyRuntimeWarning;
use pyo3::prelude::*;
use slang_abi::cpu::InstructionSet;
use slang_abi::manifest::Location;
use slang_build::{Cache, Crate, Nvrtc, Package};
use slang_compiler::ir::tensor::{MAX_RANK, diff, view};
use slang_compiler::ir::{
    Builder, Inst, KernelId, KernelKind, Literal, Op, ParameterSource, Partition, Passing, Place, SystemValue,
};
use slang_compiler::{Module, Target, Targets, with_deep_stack};
use slang_passes::rewrite::{expand, rebuild};
use slang_passes::{Inline, Inliner, Side, callees_first, optimize};
use slang_runtime::{Blob, Device, Library};
use smallvec::SmallVec;

use crate::kernel::Kernel;
use crate::signature::Signature;
use crate::{frameworks, slang_error};

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Variant {
    pub place: crate::dlpack::Place,
    pub group_size: [u32; 3],
    /// This axis of the grid changes places with x, along which a CPU's lanes and a GPU's warps lie.
    pub lane_axis: usize,
    /// One for each resource.
    pub known: SmallVec<[Known; 8]>,
}

/// What the code may take for granted of a tensor.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Default)]
pub struct Known {
    /// Zero where the stride is left open.
    pub strides: [u8; MAX_RANK],
    /// Of a gradient.
    pub is_absent: bool,
    /// Of a gradient.
    pub is_exclusive: bool,
    /// Of a primal.
    pub drops_stores: bool,
}

impl Variant {
    /// The code stays loaded until the process ends, since a GPU's stream or graph may still hold it.
    pub fn compile(&self, kernel: &Kernel, device: &Device) -> PyResult<&'static slang_runtime::Kernel> {
        let program = &kernel.program;
        let package = |targets: &[Target], inlines: bool| {
            let targets = Targets { required: targets.into(), optional: Vec::new() };
            let compiled = with_deep_stack(|| {
                let module = self.specialize(program.module.clone(), kernel.id, &kernel.signature);
                let (module, id) =
                    inlines.then(|| inlined(&module, kernel.id)).flatten().unwrap_or((module, kernel.id));
                program.compile(|compiler| compiler.kernel(&module, id, &targets))
            });
            compiled.map(|compiled| Package::new("kernel", "python", vec![compiled]))
        };
        let target = Targets::named(device.name()).expect("each device has a target");
        let (mut built, mut library) = (package(&[target], false)?, None);
        let cache = || Cache::of_user().map_err(slang_error);
        if let Some(architecture) = device.cuda_architecture() {
            let folders: Vec<PathBuf> =
                Python::attach(|py| frameworks(py)?.call_method0("nvrtc_folders")?.extract())?;
            let nvrtc = Nvrtc::get_preferring(&folders).map_err(slang_error)?;
            for (file, source) in std::mem::take(&mut built.cuda) {
                let image = cache()?.cuda_image(nvrtc, &source, architecture, &program.settings.cuda_flags);
                built.blobs.insert(file, image.map_err(slang_error)?);
            }
        } else if !built.native.is_empty() {
            let (set, cache) = (InstructionSet::in_use().map_err(slang_error)?, cache()?);
            match cache.compile(&Crate::kernel_library(&built.native, &[set]), None) {
                Err(missing @ slang_build::Error::NoRustc) => {
                    warn_of_interpreter()?;
                    built = package(&[target, Target::Check], true)?;
                    built.remove_native(&missing.to_string());
                }
                path => library = Some(Library::open(&path.map_err(slang_error)?).map_err(slang_error)?),
            }
        }
        let blob_at = |location: &Location| match library.zip(location.symbol.as_ref()) {
            Some((library, symbol)) => library.symbol(symbol),
            None => Ok(Blob::Bytes(built.blobs[&location.file].clone().into())),
        };
        // SAFETY: The library and the blobs were compiled from this package.
        let loaded =
            unsafe { slang_runtime::Program::new(built.manifest.clone(), blob_at) }.map_err(slang_error)?;
        Ok(&Box::leak(Box::new(loaded)).kernels()[0])
    }

    fn specialize(&self, mut module: Module, id: KernelId, signature: &Signature) -> Module {
        let kernel = &mut module.kernels[id];
        (kernel.kind, kernel.group_size) = (KernelKind::Compute, Some(self.group_size));
        let function = kernel.function;
        rebuild(&mut module, function, |builder, mut body| {
            (0..builder.function.params.len())
                .for_each(|position| self.set_known_fields(builder, position, signature));
            builder.block.append(&mut body);
        });
        for function in module.functions.ids().filter(|_| self.lane_axis != 0) {
            expand(&mut module, function, |builder, inst| self.swap_axes(builder, inst));
        }
        module
    }

    /// Has the kernel go on with a copy of a parameter, in which those fields are constants.
    fn set_known_fields(&self, builder: &mut Builder, position: usize, signature: &Signature) {
        let mut fields: Vec<(Vec<u32>, Literal)> = Vec::new();
        for (resource, known) in signature.resources.iter().zip(&self.known) {
            let slot = &signature.interface.slots[resource.slot];
            if signature.interface.parameters[slot.parameter as usize].source
                != ParameterSource::Argument(position as u32)
            {
                continue;
            }
            let mut set = |height: usize, path: &[u32], value| {
                fields.push(([&slot.path[..slot.path.len() - height], path].concat(), value))
            };
            for (&stride, dimension) in known.strides.iter().zip(0..).filter(|(stride, _)| **stride != 0) {
                set(1, &[view::STRIDES, dimension], Literal::u32(stride.into()));
            }
            if known.is_absent {
                set(1, &[view::SIZES, 0], Literal::u32(0));
            }
            if let Some(flag) = resource.role.flag() {
                set(
                    2,
                    &[flag],
                    Literal::bool(if flag == diff::DROPS_STORES {
                        known.drops_stores
                    } else {
                        known.is_exclusive
                    }),
                );
            }
        }
        let (Passing::Value(old), false) = (builder.function.params[position].passing, fields.is_empty())
        else {
            return;
        };
        let given = builder.function.new_value(builder.type_of(old));
        builder.function.params[position].passing = Passing::Value(given);
        let copy = builder.spill(given);
        for (path, value) in fields {
            let place =
                path.into_iter().fold(copy.clone(), |place: Place, index| builder.member_place(place, index));
            let value = builder.literal(value);
            builder.store(place, value);
        }
        builder.append(Inst { op: Op::Load(copy), result: Some(old), span: builder.span });
    }

    fn swap_axes(&self, builder: &mut Builder, inst: Inst) -> Option<slang_compiler::ir::ValueId> {
        use SystemValue::{DispatchThreadId, GroupId, GroupSize, GroupThreadId};
        let has_axes = matches!(inst.op, Op::System(DispatchThreadId | GroupId | GroupSize | GroupThreadId));
        let (Some(result), true) = (inst.result, has_axes) else {
            builder.append(inst);
            return None;
        };
        let real = builder.value(inst.op, builder.type_of(result));
        let mut components = builder.components(real);
        components.swap(0, self.lane_axis);
        Some(builder.vector(&components))
    }
}

/// The kernel as one function, which the interpreter runs far sooner than a tensor's layers of calls.
/// It is `None` if that would change what a launch passes, as it does if a shader parameter turns out unused.
fn inlined(source: &Module, id: KernelId) -> Option<(Module, KernelId)> {
    let (mut module, interfaces) = Partition::new(source, &[id], Target::Cpu).ok()?.into_parts();
    let mut inliner = Inliner::new(Inline::Everything);
    for function in callees_first(&module) {
        inliner.inline_calls(&mut module, function).ok()?;
        optimize(&mut module, function, Side::Host);
    }
    let id = module.kernels.ids().next()?;
    let is_same =
        Partition::new(&module, &[id], Target::Cpu).ok()?.interface(id).slots == interfaces[0].slots;
    is_same.then_some((module, id))
}

fn warn_of_interpreter() -> PyResult<()> {
    static HAS_WARNED: AtomicBool = AtomicBool::new(false);
    if HAS_WARNED.swap(true, Ordering::Relaxed) {
        return Ok(());
    }
    let message = c"rustc was not found, so Slang kernels on the CPU are interpreted, which is about a thousand \
        times slower. For SIMD code, install Rust (https://rustup.rs) and put rustc on PATH, or name it in RUSTC.";
    Python::attach(|py| PyErr::warn(py, &py.get_type::<PyRuntimeWarning>(), message, 1))
}
