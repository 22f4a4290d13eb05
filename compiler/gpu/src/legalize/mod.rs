//! The passes that leave a printer nothing to decide, and their order.

mod arithmetic;
mod binding_uses;
mod empty_types;
mod exits;
mod float_to_int;
mod immediates;
mod memory;
mod narrow_integers;
mod non_finite;
mod precise;
mod runtime_bindings;
mod slangc_bindings;
mod switches;
mod system_values;
mod tail_breaks;
mod texture_calls;
mod textures;
mod waves;

use slang_diagnostics::Diagnostic;
use slang_ir::{Builder, Function, Inst, Literal, Module, Partition, Target, ValueId, walk};
use slang_passes::rewrite::expand;
use slang_passes::{Inline, Lowered, hoist_checks, lower_kernels};

use crate::parameters::Plan;
use crate::shader::Shader;
use memory::addresses;
pub(crate) use narrow_integers::holder;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) enum Dialect {
    Spirv,
    Naga,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) enum Convention {
    /// slangc's bindings. What the target leaves undefined stays so.
    Slangc,
    /// The bindings of [`slang_abi::wgpu`], and the same answer on every device.
    Runtime,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Profile {
    pub dialect: Dialect,
    pub target: Target,
    pub convention: Convention,
    /// Buffers of one element type must end up with one type.
    pub mergeable_buffers: bool,
    /// naga may use the adapter's float atomics on buffers. Otherwise those are compare-exchange loops.
    pub float_atomics: bool,
}

impl Profile {
    pub const fn new(target: Target, convention: Convention) -> Self {
        let dialect = if matches!(target, Target::Spirv) { Dialect::Spirv } else { Dialect::Naga };
        Self { dialect, target, convention, mergeable_buffers: false, float_atomics: false }
    }
}

#[derive(Clone)]
pub(crate) struct Input {
    pub lowered: Lowered,
    /// For slangc's convention.
    pub plan: Option<Plan>,
}

/// The most that WebGPU promises. With 64, an H100 spends most of a short kernel on starting groups.
const DEFAULT_GROUP_SIZE: [u32; 3] = [256, 1, 1];

pub(crate) fn lower(partition: Partition, profile: Profile) -> Result<Input, Diagnostic> {
    let is_runtime = profile.convention == Convention::Runtime;
    let options = slang_passes::Options {
        // The runtime binds a parameter differently for each kernel, so kernels cannot share code.
        inline: if is_runtime { Inline::Everything } else { Inline::Required },
        guard_bounds: is_runtime,
        has_log: is_runtime,
        default_group_size: DEFAULT_GROUP_SIZE,
    };
    let mut lowered = lower_kernels(partition, options)?;
    if is_runtime {
        hoist_checks(&mut lowered.module);
    }
    Ok(Input { lowered, plan: None })
}

pub(crate) fn legalize(input: Input, profile: Profile) -> Result<Shader, Diagnostic> {
    let Lowered { module, kernels } = input.lowered;
    let mut shader = Shader { module, resources: Default::default(), atomics: Default::default() };
    let (is_naga, is_runtime) = (profile.dialect == Dialect::Naga, profile.convention == Convention::Runtime);
    macro_rules! pass {
        ($name:ident($($argument:expr),*) $($fallible:tt)?) => {{
            $name::run(&mut shader, $($argument),*) $($fallible)?;
            slang_passes::check(&shader.module, stringify!($name));
        }};
    }

    pass!(texture_calls(is_runtime));
    slang_passes::remove_plain_atomics(&mut shader.module);
    pass!(arithmetic(profile));
    if let Some(plan) = &input.plan {
        pass!(slangc_bindings(&kernels, plan));
        binding_uses::check(&shader, profile.target)?;
    } else {
        pass!(float_to_int());
        pass!(runtime_bindings(&kernels));
    }
    pass!(textures(&kernels, profile.dialect)?);
    if is_naga {
        pass!(precise(is_runtime.then_some(&kernels[..]), profile.target)?);
    }
    pass!(waves(profile.dialect));
    pass!(system_values(profile.dialect)?);
    pass!(addresses(profile)?);
    pass!(memory(profile)?);
    if profile.target == Target::Wgsl {
        pass!(immediates());
    }
    pass!(empty_types());
    pass!(switches());
    if is_naga {
        pass!(narrow_integers());
        pass!(non_finite());
    }
    pass!(tail_breaks());
    pass!(exits());
    Ok(shader)
}

/// Hands each instruction that is `wanted` to `lower`, as [`expand`] does. A function without one
/// is not rebuilt.
fn rewrite_where(
    module: &mut Module,
    wanted: impl Fn(&Module, &Function, &Inst) -> bool,
    mut lower: impl FnMut(&mut Builder, Inst) -> Option<ValueId>,
) {
    for id in module.functions.ids() {
        let (function, mut found) = (&module.functions[id], false);
        walk(&function.body, &mut |inst| found = found || wanted(module, function, inst));
        if found {
            expand(module, id, |builder, inst| {
                if wanted(builder.module, &builder.function, &inst) {
                    return lower(builder, inst);
                }
                builder.append(inst);
                None
            });
        }
    }
}

/// `number` in each component of the type of `model`.
fn like(builder: &mut Builder, model: ValueId, number: i128) -> ValueId {
    let (scalar, lanes) = builder.lanes(model);
    let literal = builder.literal(Literal::from_int(scalar, number));
    builder.splat(literal, lanes)
}

/// `prim` of `value` and a number.
fn with(builder: &mut Builder, prim: slang_ir::Prim, value: ValueId, number: i128) -> ValueId {
    let number = like(builder, value, number);
    builder.prim(prim, &[value, number])
}
