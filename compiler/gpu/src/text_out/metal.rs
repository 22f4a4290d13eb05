//! The Metal Shading Language, version 2.4.

use naga::back::msl::{
    BindSamplerTarget, BindTarget, EntryPointResources, Options, PipelineOptions, write_string,
};
use slang_diagnostics::{Code, Diagnostic};
use slang_ir::{BuiltIn, Port, Target};

use super::{
    number_resources, number_semantics, numbered, replace_numbered, restore_entry_names, rewrite_lines,
    specialization_id, translate, unwritable,
};
use crate::shader::{Class, Shader};

/// Metal's last buffer. It holds the size in bytes of each other one, and is read only for a buffer's length.
const SIZES_BUFFER: u8 = 30;

pub(super) fn write(mut shader: Shader) -> Result<String, Diagnostic> {
    let (resources, semantics) = (number_resources(&mut shader), number_semantics(&mut shader, false));
    let (module, info) = translate(&shader, Target::Metal)?;
    let mut bound = EntryPointResources { sizes_buffer: Some(SIZES_BUFFER), ..Default::default() };
    for (_, global) in module.global_variables.iter() {
        let Some(at) = global.binding.map(|binding| binding.binding as usize) else { continue };
        let (index, mut target) = (resources[at].binding, BindTarget::default());
        let slot = |count: u8, things: &str| {
            u8::try_from(index).ok().filter(|&slot| slot < count).ok_or_else(|| {
                let name = global.name.as_deref().unwrap_or_default();
                Diagnostic::error(
                    Code::Limit,
                    format!("Metal has room for {count} {things}, and `{name}` is number {index}"),
                )
            })
        };
        match module.types[global.ty].inner {
            naga::TypeInner::Image { .. } => target.texture = Some(slot(128, "textures")?),
            naga::TypeInner::Sampler { .. } => {
                target.sampler = Some(BindSamplerTarget::Resource(slot(16, "samplers")?))
            }
            _ => target.buffer = Some(slot(SIZES_BUFFER, "buffers")?),
        }
        target.mutable = resources[at].class == Class::Storage { writable: true };
        bound.resources.insert(numbered(at), target);
    }
    let options = Options {
        lang_version: (2, 4),
        per_entry_point_map: module
            .entry_points
            .iter()
            .map(|entry| (entry.name.clone(), bound.clone()))
            .collect(),
        fake_missing_bindings: false,
        zero_initialize_workgroup_memory: false,
        force_loop_bounding: false,
        emit_int_div_checks: false,
        ..Options::default()
    };
    // Unless it is told so, naga leaves the size of a point out.
    let mut outputs = shader.module.kernels.values().flat_map(|kernel| &kernel.signature.outputs);
    let allow_and_force_point_size = outputs.any(|output| output.port == Port::BuiltIn(BuiltIn::PointSize));
    let pipeline = PipelineOptions { allow_and_force_point_size, ..Default::default() };
    let (mut text, written) = write_string(&module, &info, &options, &pipeline)
        .map_err(|error| unwritable(&shader, Target::Metal, &error))?;

    text = rewrite_lines(&text, function_constant);
    text = replace_numbered(&text, "[[user(loc", |at| match &semantics[at] {
        semantic if semantic.index == 0 => format!("[[user({}", semantic.name),
        semantic => format!("[[user({}_{}", semantic.name, semantic.index),
    });
    let names: Result<Vec<_>, _> = written.entry_point_names.iter().map(Result::as_deref).collect();
    let names = names.map_err(|error| unwritable(&shader, Target::Metal, error))?;
    restore_entry_names(&text, names, &shader, Target::Metal)
}

fn function_constant(line: &str) -> Option<String> {
    let (id, (declaration, default)) = (specialization_id(line)?, line.split_once(" = ")?);
    let (ty, given) = (declaration.rsplit_once(' ')?.0, format!("function_constant_{id}_value"));
    let chosen = format!("is_function_constant_defined({given}) ? {given} : {default}");
    Some(format!("{ty} {given} [[function_constant({id})]];\n{declaration} = {chosen}"))
}
