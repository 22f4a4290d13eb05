//! What each language lacks, or naga cannot write in it.

use slang_abi::wgpu::Feature;
use slang_diagnostics::{Code, Diagnostic, Span};
use slang_ir::{
    BuiltIn, Constant, Kernel, KernelKind, Op, Port, Scalar, Space, SystemValue, Target, Varying, walk,
};

use super::language;
use crate::shader::Shader;
use crate::{features, limits};

pub(super) fn check(shader: &Shader, target: Target) -> Result<(), Diagnostic> {
    let module = &shader.module;
    let limits =
        if target == Target::Wgsl { limits::WGSL } else { limits::Limits::of_text(language(target)) };
    limits.check(module)?;
    let lacks = |what: &str, span: Span| {
        let error =
            Diagnostic::error(Code::Unsupported, format!("the `{}` target lacks {what}", target.name()));
        Err(error.primary(span, "used here").help("the `spirv` target can do this"))
    };
    if let Some((feature, span)) =
        features::used(module).into_iter().find(|&(feature, _)| !has(target, feature))
    {
        return lacks(feature.description(), span);
    }
    for global in module.globals.values() {
        let is_plain = matches!(
            module.types.lanes(global.ty),
            Some((Scalar::Bool | Scalar::I32 | Scalar::U32 | Scalar::F32 | Scalar::F16, _))
        );
        let is_finite = !matches!(global.initial, Constant::Scalar(value) if !value.as_float().is_finite());
        if matches!(global.space, Space::Specialization(id) if id > u16::MAX.into() || !is_plain || !is_finite)
        {
            return lacks("specialization constants of this type, id or default", global.span);
        }
    }
    for kernel in module.kernels.values() {
        if let Some((what, span)) = lacked_operation(shader, kernel, target) {
            return lacks(what, span);
        }
        let inputs = shader.inputs_read(kernel).into_iter().map(|at| (&kernel.signature.inputs[at], false));
        let mut ports = inputs.chain(kernel.signature.outputs.iter().map(|output| (output, true)));
        if let Some((varying, _)) = ports.find(|&(varying, is_output)| !has_port(target, varying, is_output))
        {
            let name = varying.semantic.as_ref().map_or("", |semantic| &semantic.name);
            return lacks(&format!("`{name}` here"), varying.span);
        }
        if let Some(varying) = misplaced_blend_source(&kernel.signature.outputs) {
            return lacks("blend sources other than one pair at location 0", varying.span);
        }
        let ways = [&kernel.signature.inputs, &kernel.signature.outputs];
        if let Some(varying) = ways
            .into_iter()
            .filter(|_| matches!(target, Target::Hlsl | Target::Metal))
            .find_map(|way| repeated_semantic(way))
        {
            return lacks("two inputs, or two outputs, with one semantic", varying.span);
        }
        let is_position = |output: &Varying| output.port == Port::BuiltIn(BuiltIn::Position);
        if kernel.kind == KernelKind::Vertex && !kernel.signature.outputs.iter().any(is_position) {
            return lacks("vertex shaders without an `SV_Position`", kernel.span);
        }
        if kernel.signature.group_size_ids != [None; 3] {
            return lacks("group sizes that are specialization constants", kernel.span);
        }
        if kernel.signature.early_tests && target == Target::Wgsl {
            return lacks("`[earlydepthstencil]`", kernel.span);
        }
    }
    Ok(())
}

fn misplaced_blend_source(outputs: &[Varying]) -> Option<&Varying> {
    let mut colors = outputs.iter().filter(|output| matches!(output.port, Port::Location { .. }));
    let is_first = |output: &Varying| matches!(output.port, Port::Location { location: 0, .. });
    let is_pair = colors.clone().count() == 2 && colors.clone().all(is_first);
    colors.find(|output| !is_pair && matches!(output.port, Port::Location { index: Some(1..), .. }))
}

fn repeated_semantic(varyings: &[Varying]) -> Option<&Varying> {
    let mut seen = std::collections::BTreeSet::new();
    let mut located = varyings.iter().filter(|varying| matches!(varying.port, Port::Location { .. }));
    located.find(|varying| varying.semantic.as_ref().is_some_and(|semantic| !seen.insert(semantic)))
}

fn has(target: Target, feature: Feature) -> bool {
    match feature {
        Feature::Float16 => target != Target::Glsl,
        Feature::Float64 => matches!(target, Target::Hlsl | Target::Glsl),
        Feature::Int64 => matches!(target, Target::Hlsl | Target::Metal),
        Feature::Int64Atomics => target == Target::Hlsl,
        Feature::Waves => true,
        _ => false,
    }
}

fn has_port(target: Target, varying: &Varying, is_output: bool) -> bool {
    use {BuiltIn::*, Target::*};
    let Port::BuiltIn(built_in) = varying.port else { return true };
    match built_in {
        Position | VertexIndex | InstanceIndex | PrimitiveId | FrontFacing | SampleIndex | SampleMask
        | Depth => true,
        ViewIndex | Barycentrics | DepthAtLeast | DepthAtMost => target != Wgsl,
        ClipDistances => is_output && target != Hlsl,
        BaseVertex | BaseInstance | PointSize | PointCoord => matches!(target, Metal | Glsl),
        DrawIndex => target == Glsl,
        _ => false,
    }
}

fn lacked_operation(shader: &Shader, kernel: &Kernel, target: Target) -> Option<(&'static str, Span)> {
    let mut found = None;
    for function in slang_passes::reached_from(&shader.module, [kernel.function].into_iter()) {
        walk(&shader.module.functions[function].body, &mut |inst| {
            let what = match inst.op {
                Op::System(SystemValue::GroupCount) if target == Target::Hlsl => "the number of groups",
                Op::Wave(..) | Op::System(_) if kernel.kind == KernelKind::Vertex => {
                    "wave operations in a vertex shader"
                }
                Op::Barrier(_) if kernel.kind.is_graphics() => "barriers outside a compute kernel",
                _ => return,
            };
            found = found.or(Some((what, inst.span)));
        });
    }
    found
}
