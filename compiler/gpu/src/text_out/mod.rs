//! Writes the shading languages through naga.
//!
//! naga's text suits wgpu's own bindings. Each writer here gives it numbers that stand for the
//! declarations that slangc would write, and then puts those in.

mod glsl;
mod hlsl;
mod metal;
mod refusals;
mod wgsl;

use std::collections::BTreeSet;

use naga::valid::{FunctionInfo, ModuleInfo};
use naga::{AddressSpace, Expression, MemoryDecorations, StorageAccess};
use rustc_hash::FxHashMap;
use slang_diagnostics::{Code, Diagnostic, Span};
use slang_ir::{Kernel, KernelKind, Port, Semantic, Target};

use crate::naga_out;
use crate::shader::{Resource, Shader};

pub(crate) fn write(shader: Shader, target: Target) -> Result<String, Diagnostic> {
    refusals::check(&shader, target)?;
    match target {
        Target::Hlsl => hlsl::write(shader),
        Target::Metal => metal::write(shader),
        Target::Glsl => glsl::write(shader),
        _ => wgsl::write(&shader),
    }
}

/// The module that WGSL would be written from.
pub(crate) fn for_wgpu(shader: &Shader) -> Result<naga::Module, Diagnostic> {
    refusals::check(shader, Target::Wgsl)?;
    naga_out::translate(shader).map(|(module, _)| module)
}

fn language(target: Target) -> &'static str {
    match target {
        Target::Hlsl => "HLSL",
        Target::Metal => "Metal",
        Target::Glsl => "GLSL",
        _ => "WGSL",
    }
}

fn translate(shader: &Shader, target: Target) -> Result<(naga::Module, ModuleInfo), Diagnostic> {
    let (mut module, info) = naga_out::translate_with(shader, target == Target::Wgsl)?;
    if matches!(target, Target::Hlsl | Target::Glsl) && shader.orders_buffers() {
        for (_, global) in module.global_variables.iter_mut() {
            if matches!(global.space, AddressSpace::Storage { access } if access.contains(StorageAccess::STORE))
            {
                global.memory_decorations |= MemoryDecorations::COHERENT;
            }
        }
    }
    for (handle, function) in module.functions.iter_mut() {
        name_shared_members(function, &info[handle]);
    }
    for (index, entry) in module.entry_points.iter_mut().enumerate() {
        name_shared_members(&mut entry.function, info.get_entry_point(index));
    }
    Ok((module, info))
}

/// naga writes `(a + b).x` out again at each use, so a chain of those would grow exponentially.
fn name_shared_members(function: &mut naga::Function, info: &FunctionInfo) {
    for (handle, expression) in function.expressions.iter() {
        if let Expression::AccessIndex { base, .. } = *expression
            && info[handle].ref_count > 1
            && !function.expressions[base].needs_pre_emit()
        {
            function.named_expressions.insert(handle, "part".into());
        }
    }
}

/// What naga's writer says when it meets something that it cannot express.
fn unwritable(shader: &Shader, target: Target, error: &dyn std::error::Error) -> Diagnostic {
    let span = shader.module.kernels.values().next().map_or(Span::NONE, |kernel| kernel.span);
    Diagnostic::error(Code::Unsupported, format!("this cannot be written in {}: {error}", language(target)))
        .at(span)
}

/// Moves resource `n` of the result to binding `n` of set 0, since naga wants no two in one place.
fn number_resources(shader: &mut Shader) -> Vec<Resource> {
    let mut resources: Vec<_> = shader.resources.iter_mut().collect();
    resources.sort_unstable_by_key(|(id, _)| **id);
    let numbered = resources.into_iter().zip(0..).map(|((_, resource), binding)| {
        std::mem::replace(resource, Resource { set: 0, binding, element: None, ..*resource })
    });
    numbered.collect()
}

fn numbered(binding: usize) -> naga::ResourceBinding {
    naga::ResourceBinding { group: 0, binding: binding as u32 }
}

/// Moves what has semantic `n` of the result to location `n`. The order of locations stays.
fn number_semantics(shader: &mut Shader, with_attributes: bool) -> Vec<Semantic> {
    let mut ports = Vec::new();
    for kernel in shader.module.kernels.values_mut() {
        let is_vertex = kernel.kind == KernelKind::Vertex;
        let inputs = kernel.signature.inputs.iter_mut().filter(|_| with_attributes || !is_vertex);
        for varying in inputs.chain(kernel.signature.outputs.iter_mut().filter(|_| is_vertex)) {
            if let Port::Location { location, .. } = &mut varying.port {
                let unnamed = || Semantic { name: "LOCATION".into(), index: *location };
                ports.push(((*location, varying.semantic.clone().unwrap_or_else(unnamed)), location));
            }
        }
    }
    let keys = Vec::from_iter(ports.iter().map(|(key, _)| key.clone()).collect::<BTreeSet<_>>());
    for (key, location) in ports {
        *location = keys.partition_point(|known| *known < key) as u32;
    }
    keys.into_iter().map(|(_, semantic)| semantic).collect()
}

/// Replaces each `prefix` that a whole number follows, and that number. naga puts `_` after a name of the
/// user's that ends in a digit.
fn replace_numbered(text: &str, prefix: &str, mut replacement: impl FnMut(usize) -> String) -> String {
    let mut pieces = text.split(prefix);
    let mut replaced = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let rest = piece.trim_start_matches(|c: char| c.is_ascii_digit());
        match piece[..piece.len() - rest.len()].parse() {
            Ok(number) if !rest.starts_with(is_in_name) => replaced.extend([&replacement(number), rest]),
            _ => replaced.extend([prefix, piece]),
        }
    }
    replaced
}

fn is_in_name(letter: char) -> bool {
    letter.is_alphanumeric() || letter == '_'
}

/// Where `rewrite` gives something for a line, that takes its place. An empty text removes it.
fn rewrite_lines(text: &str, mut rewrite: impl FnMut(&str) -> Option<String>) -> String {
    let lines = text.lines().filter_map(|line| match rewrite(line) {
        Some(new) if new.is_empty() => None,
        new => Some(new.unwrap_or_else(|| line.to_owned()) + "\n"),
    });
    lines.collect()
}

/// The id of the specialization constant that a line declares.
fn specialization_id(line: &str) -> Option<u32> {
    let name = line.split(' ').nth(2).filter(|_| line.starts_with("const"))?;
    name.strip_prefix(naga_out::SPECIALIZATION_PREFIX)?.split('_').next()?.parse().ok()
}

/// naga changes some names, such as those that end in a digit, but an application looks an entry
/// point up by its own.
fn restore_entry_names<'a>(
    text: &str,
    written: impl IntoIterator<Item = &'a str>,
    shader: &Shader,
    target: Target,
) -> Result<String, Diagnostic> {
    let mut changed = Vec::new();
    for (written, kernel) in written.into_iter().zip(shader.module.kernels.values()) {
        if written != kernel.name {
            changed.push((written, entry_name(written, kernel, target)?, kernel));
        }
    }
    if changed.is_empty() {
        return Ok(text.into());
    }
    let mut wanted = FxHashMap::default();
    for (_, name, kernel) in &changed {
        if wanted.insert(name.as_str(), kernel).is_some() {
            return Err(name_is_taken(name, kernel, target));
        }
    }
    if let Some((name, kernel)) =
        text.split(|letter| !is_in_name(letter)).find_map(|word| wanted.get_key_value(word))
    {
        return Err(name_is_taken(name, kernel, target));
    }
    let names: FxHashMap<_, _> = changed.iter().map(|(written, name, _)| (*written, name)).collect();
    let mut restored = String::with_capacity(text.len());
    for piece in text.split_inclusive('(') {
        let last_word = piece.strip_suffix('(').and_then(|piece| piece.rsplit_once(' '));
        match last_word.and_then(|(before, word)| Some((before, names.get(word)?))) {
            Some((before, name)) => restored.extend([before, " ", name, "("]),
            None => restored += piece,
        }
    }
    Ok(restored)
}

/// What to call an entry point that naga has called `written`.
fn entry_name(written: &str, kernel: &Kernel, target: Target) -> Result<String, Diagnostic> {
    let name = &kernel.name;
    let is_keyword = match target {
        Target::Wgsl => naga::keywords::wgsl::RESERVED.contains(&name.as_str()),
        _ => !name.ends_with(|c: char| c.is_ascii_digit()) && written.strip_suffix('_') == Some(name),
    };
    match (name.starts_with("__"), is_keyword) {
        (false, false) => Ok(name.clone()),
        // This is what slangc does with `main`, `vertex` and `fragment`.
        (false, true) if target == Target::Metal => Ok(format!("{name}_0")),
        _ => Err(name_is_taken(name, kernel, target)),
    }
}

fn name_is_taken(name: &str, kernel: &Kernel, target: Target) -> Diagnostic {
    let message = format!("a {} entry point cannot be called `{name}`", language(target));
    Diagnostic::error(Code::Unsupported, message)
        .primary(kernel.span, "the name means something else there")
        .help("rename the function")
}
