//! Puts the operations on textures in a form that a GPU has an instruction for.
//!
//! Precondition:  lowered kernels.
//! Postcondition: only fragment kernels take derivatives. An offset is a small literal wherever unrolling
//!                or a step of the coordinate can make it one.

use rustc_hash::FxHashSet;
use slang_diagnostics::Span;
use slang_ir::{
    Builder, Detail, FuncId, Inst, Literal, Lookup, Module, Op, Prim, Role, Root, Scalar, TextureAccess,
    TextureCall, TextureOp, TextureType, Type, ValueId, walk,
};
use slang_passes::rewrite::{contains, expand};
use slang_passes::{Side, reached_from, unroll_nests};

use crate::shader::{Shader, handle_sources};

/// What every Vulkan and WebGPU device allows.
const OFFSETS: std::ops::RangeInclusive<i128> = -8..=7;

/// It comes before the other passes, since it may optimize a function again.
pub(super) fn run(shader: &mut Shader, is_runtime: bool) {
    let module = &mut shader.module;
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
        unroll_nests(module, id, Side::Device, |module| {
            calls(module, id).iter().any(|(call, _)| moves_at_run_time(module, id, call))
        });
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

/// The operations of a function that a GPU's samplers or images do.
pub(super) fn calls(module: &Module, id: FuncId) -> Vec<(TextureCall, Span)> {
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

pub(super) fn moves_at_run_time(module: &Module, id: FuncId, call: &TextureCall) -> bool {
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

/// Gives each texture and sampler the type that its global now has.
pub(super) fn retype_loads(module: &mut Module) {
    for id in module.functions.ids() {
        for (value, global) in handle_sources(module, &module.functions[id]) {
            module.functions[id].values[value].ty =
                module.root_type(&module.functions[id], Root::Global(global));
        }
    }
}
