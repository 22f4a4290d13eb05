//! Settles what a graphics API wants to know of each texture, and refuses what it cannot do.
//!
//! Precondition:  `texture_calls` has run, and textures and samplers are bound.
//! Postcondition: offsets and gathered channels are literals. A storage image has its format, which SPIR-V
//!                may leave open. For naga, whatever is compared has a type that says so, and nothing else has.

use rustc_hash::FxHashMap;
use slang_diagnostics::{Code, Diagnostic, Span};
use slang_ir::{
    Detail, FuncId, GlobalId, ImageFormat, Lookup, Module, Role, TextureAccess, TextureCall, TextureOp,
    TextureShape, TextureType, Type,
};
use slang_passes::LoweredKernel;

use super::Dialect;
use super::texture_calls::{calls, moves_at_run_time, retype_loads};
use crate::shader::{Class, Shader, handle_sources};

/// How the code uses a texture or sampler.
#[derive(Default)]
struct Usage {
    compares: bool,
    /// Where it is sampled without a comparison.
    filters: Option<Span>,
    has_atomics: bool,
}

pub(super) fn run(
    shader: &mut Shader,
    kernels: &[LoweredKernel],
    dialect: Dialect,
) -> Result<(), Diagnostic> {
    if !shader.resources.values().any(|resource| matches!(resource.class, Class::Handle(_))) {
        return Ok(());
    }
    let module = &mut shader.module;
    let mut usages = FxHashMap::<GlobalId, Usage>::default();
    for id in module.functions.ids() {
        let sources = handle_sources(module, &module.functions[id]);
        for (call, span) in calls(module, id) {
            if let Some(lack) = lack(module, id, &call, dialect) {
                return Err(Diagnostic::error(Code::Unsupported, lack).at(span));
            }
            let compares = call.op.lookup().is_some_and(Lookup::compares);
            for handle in [Role::Texture, Role::Sampler].into_iter().filter_map(|role| call.get(role)) {
                let usage = usages.entry(sources[&handle]).or_default();
                usage.compares |= compares;
                usage.filters = usage.filters.or(call.get(Role::Sampler).filter(|_| !compares).map(|_| span));
                usage.has_atomics |= matches!(call.op, TextureOp::Atomic(_));
            }
        }
    }
    let stated = stated_formats(module, kernels);
    for (id, usage) in usages {
        let global = &mut module.globals[id];
        match module.types[global.ty] {
            Type::Texture(texture) if texture.access != TextureAccess::Read => {
                // slangc leaves the format of floats open.
                let is_needed = dialect == Dialect::Naga
                    || usage.has_atomics
                    || !(texture.scalar.is_float() || texture.lanes == 3);
                let format = stated.get(&id).copied().or(is_needed.then(|| ImageFormat::natural(texture)));
                if format.is_some_and(|format| format.channel() != texture.channel()) {
                    let message = format!("the format of `{}` does not hold its kind of number", global.name);
                    return Err(Diagnostic::error(Code::InvalidAttribute, message).at(global.span));
                }
                shader.resources.entry(id).and_modify(|resource| resource.class = Class::Handle(format));
            }
            Type::Texture(texture) if dialect == Dialect::Naga && usage.compares => {
                global.ty = module.types.intern(Type::Texture(TextureType { depth: true, ..texture }))
            }
            Type::Sampler { .. } if dialect == Dialect::Naga => {
                if let Some(span) = usage.filters.filter(|_| usage.compares) {
                    let message = format!(
                        "on this target `{}` cannot sample both with a comparison and without",
                        global.name
                    );
                    return Err(Diagnostic::error(Code::Unsupported, message).at(span));
                }
                global.ty = module.types.intern(Type::Sampler { compares: usage.compares })
            }
            _ => {}
        }
    }
    retype_loads(module);
    for id in module.functions.ids().filter(|_| dialect == Dialect::Naga) {
        if let Some((_, span)) =
            calls(module, id).into_iter().find(|(call, _)| is_lacking_for_depth(module, id, call))
        {
            return Err(Diagnostic::error(
                Code::Unsupported,
                "this target cannot read a depth texture in this way",
            )
            .at(span));
        }
    }
    Ok(())
}

fn stated_formats(module: &Module, kernels: &[LoweredKernel]) -> FxHashMap<GlobalId, ImageFormat> {
    let mut found = FxHashMap::default();
    for (kernel, lowered) in module.kernels.values().zip(kernels).filter(|_| !module.formats.is_empty()) {
        for (slot, &global) in lowered.interface.slots.iter().zip(&lowered.slots) {
            let name: String = slot.name.split(['[', ']']).step_by(2).collect();
            let source = lowered.interface.parameters[slot.parameter as usize].source;
            let owner = matches!(source, slang_ir::ParameterSource::Argument(_)).then_some(&kernel.title);
            let stated = module
                .formats
                .iter()
                .find(|stated| stated.name == name && stated.entry_point.as_ref() == owner);
            found.extend(stated.map(|stated| (global, stated.format)));
        }
    }
    found
}

/// Why the target cannot do this, if it cannot.
fn lack(module: &Module, id: FuncId, call: &TextureCall, dialect: Dialect) -> Option<String> {
    let (function, texture, lookup) = (&module.functions[id], call.texture, call.op.lookup());
    let is_gather = matches!(lookup, Some(Lookup::Gather | Lookup::GatherCompare));
    let is_flat = matches!(texture.shape, TextureShape::D2 | TextureShape::Cube);
    let name = || format!("a `{}`", module.types.display(function.type_of(call[Role::Texture])));
    let is_known = |role| call.get(role).is_none_or(|value| function.literal(value).is_some());
    let lacked = match () {
        _ if moves_at_run_time(module, id, call) => {
            return Some("beyond the first mip level, an offset must be a constant from -8 to 7".into());
        }
        _ if !is_known(Role::Channel) => "gathers of a channel that is no constant".into(),
        _ if call.get(Role::Sampler).is_some() && !texture.has_levels() => format!("sampling of {}", name()),
        _ if is_gather && !is_flat => format!("gathers from {}", name()),
        _ if lookup.is_some_and(Lookup::compares)
            && (texture.shape == TextureShape::D3 || !texture.scalar.is_float()) =>
        {
            format!("comparisons with {}", name())
        }
        _ if dialect == Dialect::Spirv => return None,
        _ if texture.shape == TextureShape::Buffer => "typed buffers; use a `StructuredBuffer`".into(),
        _ if texture.multisampled && (texture.arrayed || texture.access != TextureAccess::Read)
            || texture.shape == TextureShape::D1 && texture.arrayed =>
        {
            format!("the type of {}", name())
        }
        _ if matches!(call.op, TextureOp::Atomic(_)) => "atomics on texels".into(),
        _ if call.op == TextureOp::LevelOfDetail => "`CalculateLevelOfDetail`".into(),
        _ if call.nonzero(function, Role::MinLevel).is_some() => "a clamp on the mip level".into(),
        _ if matches!(lookup, Some(Lookup::Sample(_))) && !texture.scalar.is_float() => {
            format!("sampling of {}", name())
        }
        _ if texture.shape == TextureShape::D1
            && lookup == Some(Lookup::Sample(Detail::Implicit))
            && call.nonzero(function, Role::Level).is_some() =>
        {
            format!("a bias for {}", name())
        }
        _ => return None,
    };
    Some(format!("this target lacks {lacked}"))
}

fn is_lacking_for_depth(module: &Module, id: FuncId, call: &TextureCall) -> bool {
    let is_set = |role| call.nonzero(&module.functions[id], role).is_some();
    let is_lacking = match call.op.lookup() {
        Some(Lookup::Sample(Detail::Gradient) | Lookup::Compare(Detail::Gradient)) => true,
        Some(Lookup::Sample(Detail::Implicit) | Lookup::Compare(_)) => is_set(Role::Level),
        _ => is_set(Role::Channel),
    };
    call.texture.depth && (is_lacking || !matches!(call.texture.shape, TextureShape::D2 | TextureShape::Cube))
}
