//! GLSL 4.60 for Vulkan. naga writes OpenGL's, which has no sets, push constants or separate samplers.

use naga::back::glsl::{Options, PipelineOptions, ReflectionInfo, Version, Writer, WriterFlags};
use slang_diagnostics::{Code, Diagnostic};
use slang_ir::Target;

use super::{
    number_resources, numbered, replace_numbered, rewrite_lines, specialization_id, translate, unwritable,
};
use crate::shader::{Class, Resource, Shader};

/// What naga writes for OpenGL, and Vulkan's words for it.
const SPELLINGS: [(&str, &str); 4] = [
    ("(uint(gl_InstanceID) + uint(gl_BaseInstanceARB))", "uint(gl_InstanceIndex)"),
    ("uint(gl_VertexID)", "uint(gl_VertexIndex)"),
    ("= gl_SampleMaskIn;", "= uint(gl_SampleMaskIn[0]);"),
    ("push_constant) readonly buffer", "push_constant) uniform"),
];

pub(super) fn write(mut shader: Shader) -> Result<String, Diagnostic> {
    if let Some(second) = shader.module.kernels.values().nth(1) {
        let error = Diagnostic::error(Code::InvalidEntryPoint, "a GLSL file holds one entry point");
        return Err(error
            .primary(second.span, "this is the second")
            .help("give each its own `-entry NAME -o FILE`"));
    }
    let resources = number_resources(&mut shader);
    // A read-only buffer has the layout of push constants.
    for resource in shader.resources.values_mut().filter(|resource| resource.class == Class::PushConstant) {
        resource.class = Class::Storage { writable: false };
    }
    let (module, info) = translate(&shader, Target::Glsl)?;
    // naga has eight bits for a binding, so only those in use are numbered.
    let used: Vec<_> = module
        .global_variables
        .iter()
        .filter_map(|(_, global)| Some(global.binding?.binding as usize))
        .collect();
    if used.len() > 256 {
        return Err(Diagnostic::error(Code::Limit, "a GLSL shader may use at most 256 resources"));
    }
    let options = Options {
        version: Version::Desktop(460),
        writer_flags: WriterFlags::DRAW_PARAMETERS | WriterFlags::TEXTURE_SHADOW_LOD,
        binding_map: used.iter().map(|&at| numbered(at)).zip(0..=u8::MAX).collect(),
        zero_initialize_workgroup_memory: false,
    };
    let entry = &module.entry_points[0];
    let pipeline =
        PipelineOptions { shader_stage: entry.stage, entry_point: entry.name.clone(), multiview: None };
    let mut text = String::new();
    let written = Writer::new(&mut text, &module, &info, &options, &pipeline, Default::default())
        .and_then(|mut writer| writer.write())
        .map_err(|error| unwritable(&shader, Target::Glsl, &error))?;

    text = rewrite_lines(&text, |line| {
        line.starts_with("layout(")
            .then(|| replace_numbered(line, "binding = ", |at| place(resources[used[at]])))
    });
    text = separate_samplers(&text, &module, &written, &resources);
    // naga asks for it only if there is a wave operation too.
    if text.contains("gl_Subgroup") {
        text = with_extension(&text, "GL_KHR_shader_subgroup_basic");
    }
    text = SPELLINGS.iter().fold(text, |text, (theirs, ours)| text.replace(theirs, ours));
    Ok(rewrite_lines(&text, |line| {
        let mask = line.trim_start().strip_prefix("gl_SampleMask = ").and_then(|rest| rest.strip_suffix(';'));
        let mask = mask.map(|value| format!("    gl_SampleMask[0] = int({value});"));
        mask.or_else(|| Some(format!("layout(constant_id = {}) {line}", specialization_id(line)?)))
    }))
}

fn place(resource: Resource) -> String {
    match resource.class {
        Class::PushConstant => "push_constant".into(),
        _ => format!("set = {}, binding = {}", resource.set, resource.binding),
    }
}

/// naga joins each texture with its sampler. Unless they share a binding, the joined name becomes a macro.
fn separate_samplers(
    text: &str,
    module: &naga::Module,
    written: &ReflectionInfo,
    resources: &[Resource],
) -> String {
    let resource = |global: naga::Handle<naga::GlobalVariable>| {
        module.global_variables[global].binding.map(|binding| resources[binding.binding as usize])
    };
    let (mut samplers, mut needs_extension) = (Vec::new(), false);
    let text = rewrite_lines(text, |line| {
        let (start, name) = line.strip_prefix("layout(")?.strip_suffix(';')?.rsplit_once(' ')?;
        let (mapping, (start, joined)) = (written.texture_mapping.get(name)?, start.rsplit_once(' ')?);
        let texture =
            joined.contains("sampler").then(|| joined.replace("sampler", "texture").replace("Shadow", ""))?;
        let is_combined = |other: &Resource| {
            matches!(other.class, Class::Handle(_))
                && resource(mapping.texture).map(place) == Some(place(*other))
        };
        if resources.iter().filter(|other| is_combined(other)).count() > 1 {
            return None;
        }
        let Some((handle, sampler)) = mapping.sampler.and_then(|handle| Some((handle, resource(handle)?)))
        else {
            needs_extension = true;
            return Some(format!("layout({start} {texture} {name};"));
        };
        let (own, kind) = (
            format!("_sampler_{}", handle.index()),
            if joined.ends_with("Shadow") { "samplerShadow" } else { "sampler" },
        );
        let mut lines = vec![format!("layout({start} {texture} {name}_texture;")];
        if !samplers.contains(&handle) {
            samplers.push(handle);
            lines.push(format!("layout({}) uniform {kind} {own};", place(sampler)));
        }
        lines.push(format!("#define {name} {joined}({name}_texture, {own})"));
        Some(lines.join("\n"))
    });
    if needs_extension { with_extension(&text, "GL_EXT_samplerless_texture_functions") } else { text }
}

fn with_extension(text: &str, name: &str) -> String {
    if text.contains(name) {
        text.into()
    } else {
        text.replacen('\n', &format!("\n#extension {name} : require\n"), 1)
    }
}
