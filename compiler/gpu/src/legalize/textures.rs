//! Settles what a graphics API wants to know of each texture, and refuses what it cannot do.
//!
//! Precondition:  textures and samplers are bound.
//! Postcondition: only fragment kernels take derivatives. Offsets and gathered channels are literals.
//!                A storage image has its format, which SPIR-V may leave open. For naga, whatever is
//!                compared has a type that says so, and nothing else has.

use rustc_hash::{FxHashMap, FxHashSet};
use slang_diagnostics::{Code, Diagnostic, Span};
use slang_ir::{
    Builder, Detail, FuncId, GlobalId, ImageFormat, Inst, Literal, Lookup, Module, Op, Prim, Role, Root,
    Scalar, TextureAccess, TextureCall, TextureOp, TextureShape, TextureType, Type, ValueId, walk,
};
use slang_passes::rewrite::{contains, expand};
use slang_passes::{LoweredKernel, Side, optimize, reached_from, unroll_loops};

use super::Dialect;
use crate::shader::{Class, Shader, handle_sources};

/// What every Vulkan and WebGPU device allows.
const OFFSETS: std::ops::RangeInclusive<i128> = -8..=7;

/// Each round unrolls one level of a nest of loops.
const UNROLL_ROUNDS: usize = 3;

/// It comes before the other passes, since it may optimize a function again.
pub(super) fn rewrite(module: &mut Module, is_runtime: bool) {
    let is_texture = &mut |op: &Op| matches!(op, Op::Texture(..));
    let users: Vec<_> =
        module.functions.ids().filter(|&id| contains(&module.functions[id].body, is_texture)).collect();
    if users.is_empty() {
        return;
    }
    // Our runtime binds an image only to be sampled, and its sampler apart.
    for global in module.globals.values_mut().filter(|_| is_runtime) {
        if let Type::Texture(texture) = module.types[global.ty] {
            global.ty = module.types.intern(Type::Texture(TextureType {
                access: TextureAccess::Read,
                combined: false,
                ..texture
            }));
        }
    }
    retype_loads(module);
    let fragments = module.kernels.values().filter(|kernel| kernel.kind.may_be_fragment());
    let has_derivatives: FxHashSet<_> =
        reached_from(module, fragments.map(|kernel| kernel.function)).into_iter().collect();
    for id in users {
        for _ in 0..UNROLL_ROUNDS {
            if !calls(module, id).iter().any(|(call, _)| moves_at_run_time(module, id, call))
                || !unroll_loops(module, id)
            {
                break;
            }
            optimize(module, id, Side::Device);
        }
        expand(module, id, |builder, inst| {
            let (op, operands) = match &inst.op {
                Op::Texture(op, operands) if op.needs_hardware() => (op, operands),
                _ => {
                    builder.append(inst);
                    return None;
                }
            };
            let mut call = TextureCall::new(&builder.module.types, &builder.function, *op, operands);
            if op.takes_derivatives() && !has_derivatives.contains(&id) {
                if *op == TextureOp::LevelOfDetail {
                    let levels = [0.0, f32::MIN].map(|level| builder.literal(Literal::f32(level)));
                    return Some(builder.vector(&levels));
                }
                sample_finest_level(&mut call);
            }
            fold_offset(builder, &mut call);
            let operands = call.op.roles(call.texture).into_iter().map(|role| call[role]).collect();
            builder.append(Inst { op: Op::Texture(call.op, operands), ..inst });
            None
        });
    }
}

fn calls(module: &Module, id: FuncId) -> Vec<(TextureCall, Span)> {
    let (function, mut found) = (&module.functions[id], Vec::new());
    walk(&function.body, &mut |inst| {
        if let Op::Texture(op, operands) = &inst.op
            && op.needs_hardware()
        {
            found.push((TextureCall::new(&module.types, function, *op, operands), inst.span));
        }
    });
    found
}

fn is_fixed(function: &slang_ir::Function, offset: &[ValueId]) -> bool {
    offset.iter().all(|&axis| function.literal(axis).is_some_and(|known| OFFSETS.contains(&known.as_int())))
}

fn moves_at_run_time(module: &Module, id: FuncId, call: &TextureCall) -> bool {
    let function = &module.functions[id];
    call.offset(function).is_some_and(|offset| !is_fixed(function, &offset))
        && !reads_first_level(function, call)
}

fn reads_first_level(function: &slang_ir::Function, call: &TextureCall) -> bool {
    match call.op.lookup().and_then(Lookup::detail) {
        Some(Detail::Level) => call.nonzero(function, Role::Level).is_none(),
        detail => detail.is_none(),
    }
}

/// With derivatives of zero, the level is the finest that the clamp allows, whatever the bias.
fn sample_finest_level(call: &mut TextureCall) {
    if let TextureOp::Read(Lookup::Sample(detail) | Lookup::Compare(detail))
    | TextureOp::IsResident(Lookup::Sample(detail) | Lookup::Compare(detail)) = &mut call.op
    {
        *detail = Detail::Level;
    }
    call.operands.insert(0, (Role::Level, call[Role::MinLevel]));
}

/// In the first level, an offset that an instruction cannot hold is a step of the coordinate.
fn fold_offset(builder: &mut Builder, call: &mut TextureCall) {
    let offset = call.offset(&builder.function).filter(|offset| !is_fixed(&builder.function, offset));
    let Some(offset) = offset.filter(|_| reads_first_level(&builder.function, call)) else { return };
    let first = builder.literal(Literal::i32(0));
    let operands = [call[Role::Texture], first][..TextureOp::Size.roles(call.texture).len()].into();
    let size =
        builder.value(Op::Texture(TextureOp::Size, operands), TextureOp::Size.result_type(call.texture));
    let (size, mut coordinate) = (builder.components(size), builder.components(call[Role::Coordinate]));
    for (axis, &texels) in offset.iter().enumerate() {
        let ratio = [texels, size[axis]].map(|number| builder.convert(number, Scalar::F32));
        let step = builder.prim(Prim::Div, &ratio);
        coordinate[axis] = builder.prim(Prim::Add, &[coordinate[axis], step]);
        call.operands.insert(0, (Role::Offset(axis as u32), first));
    }
    call.operands.insert(0, (Role::Coordinate, builder.vector(&coordinate)));
}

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

fn retype_loads(module: &mut Module) {
    for id in module.functions.ids() {
        for (value, global) in handle_sources(module, &module.functions[id]) {
            module.functions[id].values[value].ty =
                module.root_type(&module.functions[id], Root::Global(global));
        }
    }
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
