//! Writes WGSL through naga.

use naga::back::wgsl::{WriterFlags, write_string};
use naga::keywords::wgsl::{BUILTIN_IDENTIFIERS, RESERVED};
use slang_abi::wgpu::Feature;
use slang_diagnostics::{Code, Diagnostic};

use crate::shader::Shader;
use crate::{features, internal, naga_out};

pub(crate) fn write(shader: &Shader) -> Result<String, Diagnostic> {
    let mut text = String::new();
    for (feature, span) in features::used(&shader.module) {
        match feature {
            Feature::Float16 => {}
            // The standard asks for this line, and naga does not write it.
            Feature::Waves => text += "enable subgroups;\n",
            Feature::Float64 | Feature::Int64 | Feature::Int64Atomics => {
                return Err(Diagnostic::error(
                    Code::Unsupported,
                    format!("WGSL lacks {}", feature.description()),
                )
                .primary(span, "used here")
                .help("use a 32-bit type, or the `spirv` target"));
            }
        }
    }
    let (module, info) = naga_out::translate(shader)?;
    text += &write_string(&module, &info, WriterFlags::empty())
        .map_err(|error| internal("naga cannot write WGSL", &error))?;
    Ok(shader.module.kernels.values().fold(text, |text, kernel| restore_name(text, &kernel.name)))
}

/// naga adds `_` to a name that ends in a digit, but an application looks an entry point up by its own.
fn restore_name(text: String, name: &str) -> String {
    let words = || text.split(|c: char| !c.is_alphanumeric() && c != '_');
    let is_changed =
        name.ends_with(char::is_numeric) && !RESERVED.contains(&name) && !BUILTIN_IDENTIFIERS.contains(&name);
    if is_changed && words().all(|word| word != name) {
        return text.replacen(&format!(") \nfn {name}_("), &format!(") \nfn {name}("), 1);
    }
    text
}
