//! The targets, and what each can run.

use crate::{Barrier, Function, KernelKind, Module, Op, Root, Scalar, Space, SystemValue, Type, TypeId};

/// What code is compiled for.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Target {
    /// The code that launches kernels, as Rust or C++.
    Host,
    /// SIMD kernels.
    Cpu,
    /// The runtime's portable GPU blob.
    Wgpu,
    /// A SPIR-V module for an application's own Vulkan.
    Spirv,
    /// WGSL source.
    Wgsl,
    /// HLSL source.
    Hlsl,
    /// Source in Metal's shading language.
    Metal,
    /// GLSL source.
    Glsl,
    /// CUDA kernels.
    Cuda,
    /// The interpreter. It runs what another target would, so it has no partitions and is in no set.
    Check,
}

impl Target {
    /// Every target but `Check`.
    pub const ALL: [Target; 9] = [
        Self::Host,
        Self::Cpu,
        Self::Wgpu,
        Self::Spirv,
        Self::Wgsl,
        Self::Hlsl,
        Self::Metal,
        Self::Glsl,
        Self::Cuda,
    ];

    /// In lower case, as the command line and the manifest spell it.
    pub fn name(self) -> &'static str {
        ["host", "cpu", "wgpu", "spirv", "wgsl", "hlsl", "metal", "glsl", "cuda", "check"][self as usize]
    }

    /// Whether its output is for a graphics API, which has vertex and fragment stages.
    pub fn is_graphics(self) -> bool {
        matches!(self, Self::Spirv | Self::Wgsl | Self::Hlsl | Self::Metal | Self::Glsl)
    }

    /// Whether a pointer may be any address. Elsewhere the compiler must be able to tell what it names.
    pub fn has_pointers(self) -> bool {
        matches!(self, Self::Host | Self::Cpu | Self::Cuda)
    }

    /// Whether it samples textures in hardware. The others work on their words.
    pub fn has_samplers(self) -> bool {
        self == Self::Wgpu || self.is_graphics()
    }

    /// Why this target cannot run `op`, if it cannot.
    pub(super) fn refusal(self, module: &Module, function: &Function, op: &Op) -> Option<Refusal> {
        let (host, double) = (self == Target::Host, TypeId::scalar(Scalar::F64));
        match op {
            Op::Host(..) | Op::Text(_) | Op::Launch { .. } if !host => Some(Refusal::NeedsHost),
            Op::Print(..) if !host && module.is_library => Some(Refusal::NeedsHost),
            Op::System(_) | Op::Barrier(_) | Op::Wave(..) if host => Some(Refusal::NeedsDevice),
            Op::Fragment(..) if !self.is_graphics() => Some(Refusal::NeedsFragment),
            Op::Texture(op, _) if op.needs_hardware() && !self.has_samplers() => Some(Refusal::NeedsDevice),
            Op::Atomic { value, .. } if !self.has_pointers() && function.type_of(*value) == double => {
                Some(Refusal::AtomicDouble)
            }
            _ => (host && names_groupshared(module, op)).then_some(Refusal::NeedsDevice),
        }
    }

    /// The part of `ty` that this target cannot hold, and why.
    pub(super) fn type_refusal(self, module: &Module, ty: TypeId) -> Option<(TypeId, Refusal)> {
        let refusal = |ty: &Type| match ty {
            Type::Device | Type::String | Type::List if self != Target::Host => Some(Refusal::NeedsHost),
            _ => None,
        };
        let part = module.types.find_part(ty, &|ty| refusal(ty).is_some())?;
        Some((part, refusal(&module.types[part])?))
    }
}

impl KernelKind {
    /// Why a kernel of this kind cannot run `op` on any target, if it cannot.
    pub(super) fn refusal(self, module: &Module, op: &Op) -> Option<Refusal> {
        match op {
            Op::Fragment(..) if !self.may_be_fragment() => Some(Refusal::NeedsFragment),
            _ if !self.is_graphics() => None,
            Op::System(SystemValue::WaveLaneIndex | SystemValue::WaveLaneCount) => None,
            Op::System(_) | Op::Barrier(Barrier { sync: true, .. } | Barrier { buffers: false, .. }) => {
                Some(Refusal::NeedsGroup)
            }
            _ => names_groupshared(module, op).then_some(Refusal::NeedsGroup),
        }
    }
}

fn names_groupshared(module: &Module, op: &Op) -> bool {
    let mut shared = false;
    op.for_each_place(|place| {
        shared |= matches!(place.root, Root::Global(id) if module.globals[id].space == Space::Workgroup);
    });
    shared
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(super) enum Refusal {
    NeedsHost,
    NeedsDevice,
    NeedsFragment,
    NeedsGroup,
    AtomicDouble,
}

/// Some of [`Target::ALL`], as one bit for each.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Default)]
pub struct TargetSet(u16);

impl TargetSet {
    /// No restriction.
    pub const ALL: TargetSet = TargetSet((1 << Target::ALL.len()) - 1);

    /// Always false for [`Target::Check`].
    pub fn contains(self, target: Target) -> bool {
        self.0 & (1 << target as u8) != 0
    }

    /// In the order of [`Target::ALL`].
    pub fn iter(self) -> impl Iterator<Item = Target> {
        Target::ALL.into_iter().filter(move |&target| self.contains(target))
    }
}

impl FromIterator<Target> for TargetSet {
    fn from_iter<I: IntoIterator<Item = Target>>(targets: I) -> Self {
        Self(targets.into_iter().fold(0, |bits, target| bits | 1 << target as u8))
    }
}
