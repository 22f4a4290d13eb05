//! WGSL.

use naga::back::wgsl::{WriterFlags, write_string};
use slang_abi::wgpu::Feature;
use slang_diagnostics::Diagnostic;
use slang_ir::{KernelKind, Target};

use super::{restore_entry_names, translate, unwritable};
use crate::features;
use crate::shader::Shader;

pub(super) fn write(shader: &Shader) -> Result<String, Diagnostic> {
    let (module, info) = translate(shader, Target::Wgsl)?;
    let body = write_string(&module, &info, WriterFlags::empty())
        .map_err(|error| unwritable(shader, Target::Wgsl, &error))?;
    let (mut text, used) = (String::new(), features::used(&shader.module));
    let uses = |wanted| used.iter().any(|&(feature, _)| feature == wanted);
    // The standard asks for this line, and naga does not write it.
    if uses(Feature::Waves) {
        text += "enable subgroups;\n";
    }
    // naga writes this one only if a declaration has the type.
    if uses(Feature::Float16) && !body.contains("enable f16;") {
        text += "enable f16;\n";
    }
    // Slang allows derivatives under any condition.
    if shader.module.kernels.values().any(|kernel| kernel.kind == KernelKind::Fragment) {
        text += "diagnostic(off, derivative_uniformity);\n";
    }
    text += &body;
    restore_entry_names(&text, entry_names(&body), shader, Target::Wgsl)
}

fn entry_names(text: &str) -> impl Iterator<Item = &str> {
    let is_entry =
        |piece: &&str| ["compute", "vertex", "fragment"].iter().any(|stage| piece.starts_with(stage));
    let starts = text.match_indices('@').map(|(at, _)| &text[at + 1..]).filter(is_entry);
    starts.filter_map(|rest| Some(rest.split_once("fn ")?.1.split_once('(')?.0))
}
