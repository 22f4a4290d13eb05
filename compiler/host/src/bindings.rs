//! What a Rust crate sees of a program: typed functions over the runtime's own types.

use slang_ir::{Access, Export, ExportKind, Passing, Space, TextureAccess, Type, TypeId};

use crate::Printer;
use crate::names::Names;
use crate::writer::{Writer, emit};

impl Printer<'_> {
    /// `entries` names the function of `mod code` for each export.
    pub fn bindings(&mut self, entries: &[String]) -> String {
        let mut names = Names::default();
        let mut functions = Writer::default();
        for (export, entry) in self.module.exports.iter().zip(entries) {
            self.export_binding(export, &names.snake(&export.name), entry, &mut functions);
        }
        for (id, global) in
            self.module.globals.iter().filter(|(_, global)| matches!(global.space, Space::Parameter(_)))
        {
            let (ty, value) = self.incoming(global.ty, "value");
            let name = names.snake(&format!("set {}", global.name));
            emit!(
                functions,
                "/// Sets the shader parameter `{}` for this thread's launches.",
                global.name.escape_debug()
            );
            let body =
                format!("code::GLOBALS.with_borrow_mut(|globals| globals.{} = {value});", self.globals[id]);
            functions.module(&format!("pub fn {name}(value: {ty})"), &body);
        }

        let mut out = Writer::default();
        out.lines("use super::{code, rt, slang_runtime};\n");
        for ty in self.types.used.clone() {
            let name = self.types.name(ty);
            emit!(out, "pub use super::code::{name};");
            emit!(
                out,
                "impl ::std::default::Default for {name} {{\n    fn default() -> Self {{\n        Self::ZERO\n    }}\n}}"
            );
            if self.module.types.is_plain_data(ty) {
                emit!(out, "rt::plain_data!({name}, {});", self.types.size(ty));
            }
            out.lines("");
        }
        out.finish() + &functions.finish()
    }

    fn export_binding(&mut self, export: &Export, name: &str, entry: &str, out: &mut Writer) {
        let function = &self.module.functions[export.function];
        let mut names = Names::default();
        let (mut parameters, mut arguments) = (Vec::new(), Vec::new());
        for param in &function.params {
            let name = names.snake(&param.name);
            let (ty, argument) = match param.passing {
                Passing::Reference => (format!("&mut {}", self.types.name(param.ty)), name.clone()),
                Passing::Value(_) => {
                    let (ty, value) = self.incoming(param.ty, &name);
                    (ty, if self.types.is_borrowed(param.ty) { format!("&{value}") } else { value })
                }
            };
            parameters.push(format!("{name}: {ty}"));
            arguments.push(argument);
        }
        let call = format!("code::{entry}({})?", arguments.join(", "));
        let convert = |ty: String| (ty, format!("::std::convert::TryFrom::try_from({call})"));
        let (result, body) = match self.module.types[function.result] {
            Type::Buffer(_) => {
                convert(format!("slang_runtime::Buffer<{}>", self.types.element_name(function.result)))
            }
            Type::Texture(_) => convert("slang_runtime::Texture".into()),
            Type::Sampler { .. } => ("slang_runtime::Sampler".into(), format!("rt::sampler_of({call})")),
            Type::Device => convert("slang_runtime::Device".into()),
            Type::String => ("::std::string::String".into(), format!("Ok({call}.as_str().into())")),
            _ => (self.types.name(function.result), format!("Ok({call})")),
        };
        let slang_name = export.name.escape_debug();
        match export.kind {
            ExportKind::Dispatch => {
                emit!(out, "/// Launches `{slang_name}` over a grid of threads, and does not wait.")
            }
            _ => emit!(out, "/// Runs `{slang_name}`, and waits for its launches."),
        }
        let is_unsafe = self.effects.functions[export.function].is_unsafe;
        if is_unsafe {
            out.lines("///\n/// # Safety\n/// It uses pointers, and nothing checks that they are valid.");
        }
        let (safety, result) = (
            if is_unsafe { "unsafe " } else { "" },
            format!("::std::result::Result<{result}, slang_runtime::Error>"),
        );
        out.module(&format!("pub {safety}fn {name}({}) -> {result}", parameters.join(", ")), &body);
    }

    /// The type that Rust passes for a value, and how the variable `name` of that type becomes one.
    fn incoming(&mut self, ty: TypeId, name: &str) -> (String, String) {
        match self.module.types[ty] {
            Type::Buffer(buffer) => {
                let rust_type = format!("slang_runtime::Buffer<{}>", self.types.element_name(ty));
                match buffer.access {
                    Access::Read => (format!("&{rust_type}"), format!("rt::Handle::for_reading({name})")),
                    Access::ReadWrite => (format!("&mut {rust_type}"), format!("rt::Handle::from({name})")),
                }
            }
            Type::Texture(texture) => {
                let sign = if texture.access == TextureAccess::Read { "&" } else { "&mut " };
                (format!("{sign}slang_runtime::Texture"), format!("rt::Handle::of_texture({name})"))
            }
            Type::Sampler { .. } => ("slang_runtime::Sampler".into(), format!("{name}.bits()")),
            Type::Device => ("&slang_runtime::Device".into(), format!("rt::Device::from({name})")),
            Type::String => ("&str".into(), format!("rt::Text::from({name})")),
            _ => (self.types.name(ty), name.to_owned()),
        }
    }
}
