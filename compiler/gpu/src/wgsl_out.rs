//! Writes WGSL through naga.

use std::cell::LazyCell;

use naga::Expression;
use naga::back::wgsl::{WriterFlags, write_string};
use naga::keywords::wgsl::RESERVED;
use naga::valid::FunctionInfo;
use rustc_hash::FxHashSet;
use slang_abi::wgpu::Feature;
use slang_diagnostics::{Code, Diagnostic};
use slang_ir::Kernel;

use crate::shader::Shader;
use crate::{features, internal, limits, naga_out};

pub(crate) fn write(shader: &Shader) -> Result<String, Diagnostic> {
    limits::WGSL.check(&shader.module)?;
    let mut text = String::new();
    for (feature, span) in features::used(&shader.module) {
        match feature {
            Feature::Float16 => {}
            // The standard asks for this line, and naga does not write it.
            Feature::Waves => text += "enable subgroups;\n",
            Feature::Float64 | Feature::Int64 | Feature::Int64Atomics | Feature::Float32Atomics => {
                return Err(Diagnostic::error(
                    Code::Unsupported,
                    format!("WGSL lacks {}", feature.description()),
                )
                .primary(span, "used here")
                .help("use a 32-bit type, or the `spirv` target"));
            }
        }
    }
    let (mut module, info) = naga_out::translate(shader)?;
    for (handle, function) in module.functions.iter_mut() {
        name_shared_members(function, &info[handle]);
    }
    for (index, entry) in module.entry_points.iter_mut().enumerate() {
        name_shared_members(&mut entry.function, info.get_entry_point(index));
    }
    let written = write_string(&module, &info, WriterFlags::empty());
    restore_entry_names(text + &written.map_err(|error| internal("naga cannot write WGSL", &error))?, shader)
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

/// naga changes some names, such as those that end in a digit, but an application looks an entry
/// point up by its own.
fn restore_entry_names(text: String, shader: &Shader) -> Result<String, Diagnostic> {
    const ATTRIBUTE: &str = "@compute ";
    let mut pieces = text.split(ATTRIBUTE);
    let mut restored = pieces.next().unwrap_or_default().to_owned();
    let words =
        LazyCell::new(|| text.split(|c: char| !c.is_alphanumeric() && c != '_').collect::<FxHashSet<_>>());
    for (piece, Kernel { name, span, .. }) in pieces.zip(shader.module.kernels.values()) {
        let parts = piece.split_once("fn ").and_then(|(size, rest)| Some((size, rest.split_once('(')?)));
        let (size, (written, rest)) = parts.expect("a function follows its attributes");
        if written != name
            && (RESERVED.contains(&name.as_str()) || name.starts_with("__") || words.contains(name.as_str()))
        {
            return Err(Diagnostic::error(
                Code::Unsupported,
                format!("a WGSL entry point cannot be called `{name}`"),
            )
            .primary(*span, "the name means something else there")
            .help("rename the function"));
        }
        restored.extend([ATTRIBUTE, size, "fn ", name, "(", rest]);
    }
    Ok(restored)
}
