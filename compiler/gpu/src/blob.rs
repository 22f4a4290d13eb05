//! Makes the wgpu blob: a kernel, in each form that a launch or an adapter may call for.

use slang_abi::wgpu::{Blob, Feature, VERSION, Variant};
use slang_diagnostics::Diagnostic;
use slang_ir::{Op, Root, SlotKind, Space, TypeId};

use crate::legalize::{Convention, Input, Profile, legalize};
use crate::shader::first_use;
use crate::{features, internal, limits, naga_out};

pub(crate) const PROFILE: Profile = Profile::new(slang_ir::Target::Wgpu, Convention::Runtime);

pub(crate) fn write(input: Input) -> Result<Vec<u8>, Diagnostic> {
    let mut variants = Vec::new();
    if has_float_atomics(&input) {
        let mut native = variant(input.clone(), Profile { float_atomics: true, ..PROFILE })?;
        native.features.push(Feature::Float32Atomics);
        variants.push(native);
    }
    variants.push(variant(input, PROFILE)?);
    encode(variants)
}

/// A blob whose code is our own SPIR-V.
pub(crate) fn write_passthrough(input: Input) -> Result<Vec<u8>, Diagnostic> {
    let shader = legalize(input.clone(), Profile::new(slang_ir::Target::Spirv, Convention::Runtime))?;
    limits::SPIRV.check(&shader.module)?;
    let bytes = crate::spirv_out::write(&shader, &crate::Options::default());
    let spirv = Some(bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect());
    let float_atomics = has_float_atomics(&input);
    let mut variant = Variant { spirv, mergeable: None, ..variant(input, PROFILE)? };
    variant.features.extend(float_atomics.then_some(Feature::Float32Atomics));
    encode(vec![variant])
}

fn encode(variants: Vec<Variant<naga::Module>>) -> Result<Vec<u8>, Diagnostic> {
    postcard::to_stdvec(&Blob { version: VERSION, variants })
        .map_err(|error| internal("cannot encode the wgpu blob", &error))
}

fn variant(input: Input, profile: Profile) -> Result<Variant<naga::Module>, Diagnostic> {
    let second = may_alias(&input).then(|| input.clone());
    let shader = legalize(input, profile)?;
    limits::SPIRV.check(&shader.module)?;
    // Only atomics make the types of two such buffers differ.
    let mergeable = second.filter(|_| !shader.atomics.is_empty()).map(|input| {
        let shader = legalize(input, Profile { mergeable_buffers: true, ..profile })?;
        naga_out::translate(&shader).map(|(module, _)| module)
    });
    Ok(Variant {
        features: features::used(&shader.module).into_iter().map(|(feature, _)| feature).collect(),
        module: naga_out::translate(&shader)?.0,
        mergeable: mergeable.transpose()?,
        spirv: None,
    })
}

/// Whether two buffers have one element type.
fn may_alias(input: &Input) -> bool {
    let slots = input.lowered.kernels.iter().flat_map(|kernel| &kernel.interface.slots);
    let mut elements = slots
        .filter_map(|slot| if let SlotKind::Buffer { ty, .. } = slot.kind { Some(ty.element) } else { None });
    let mut seen = rustc_hash::FxHashSet::default();
    !elements.all(|element| seen.insert(element))
}

/// In a buffer, where some adapters can do them without a loop.
fn has_float_atomics(input: &Input) -> bool {
    let module = &input.lowered.module;
    let first = first_use(module, |function, inst| {
        let Op::Atomic { place, value, .. } = &inst.op else { return false };
        let in_buffer =
            matches!(place.root, Root::Global(id) if matches!(module.globals[id].space, Space::Parameter(_)));
        in_buffer && function.type_of(*value) == TypeId::F32
    });
    first.is_some()
}
