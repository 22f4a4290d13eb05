//! What a Rust crate sees of a program: typed functions, and the types and constants that go with them.

mod application;
mod convert;
mod docs;
pub(crate) mod stages;
mod types;

pub use docs::doc_comment;
use slang_diagnostics::Span;
use slang_ir::{Export, ExportKind, FuncId, Member, Passing, Space, TypeId};
pub(crate) use types::PublicTypes;
use types::{Source, is_bool};

use crate::Printer;
use crate::names::Names;
use crate::writer::{Writer, emit};

const FAULT: &str = "slang_runtime::Error";

impl Printer<'_> {
    /// `entries` names the function of `mod code` for each export.
    pub fn bindings(&mut self, entries: &[String]) -> String {
        let module = self.module;
        let mut functions = Writer::default();
        for member in module.boundary.data.iter().chain(&module.boundary.parameters) {
            if module.types.is_plain_data(member.ty) || module.types.element(member.ty).is_some() {
                self.lent_name(member.into(), None);
            }
        }
        for (member, value) in &module.boundary.constants {
            let ty = self.value_name(member.into());
            let value = match is_bool(member.into()) {
                true => self.types.constant(member.ty, value),
                false => self.public_constant(member.into(), value),
            };
            functions.lines(&self.documentation(member.span, &member.name));
            emit!(functions, "pub const {}: {ty} = {value};\n", self.public.names.shouty(&member.name));
        }
        self.application_trait(&mut functions);
        let mut names = Names::default();
        for (export, entry) in module.exports.iter().zip(entries) {
            self.export_binding(export, &names.snake(&export.name), entry, &mut functions);
        }
        self.setters(&mut names, &mut functions);
        functions.lines(
            "/// Opens the default device, and passes over one that cannot run this program's kernels.",
        );
        functions.module(
            &format!(
                "pub fn {}() -> ::std::result::Result<slang_runtime::Device, {FAULT}>",
                names.snake("open device")
            ),
            "rt::Device::open(super::program(), &rt::Text::Static(\"auto\"))?.to_device()",
        );

        let mut out = Writer::default();
        out.lines("use super::{code, rt, slang_runtime};\n");
        out.lines(self.public.definitions.text());
        out.finish() + &functions.finish()
    }

    /// Finds the structs that Slang hands to Rust.
    pub fn note_outgoing_types(&mut self) {
        let exports = self.module.exports.iter().map(|export| (export.function, false));
        let supplied = self.supplied.iter().map(|&(id, _)| (id, true));
        for (id, is_supplied) in exports.chain(supplied).collect::<Vec<_>>() {
            let (members, result) = self.signature(id);
            self.note_outgoing(result);
            for (member, param) in members.iter().zip(&self.module.functions[id].params) {
                if is_supplied || param.passing == Passing::Reference {
                    self.note_outgoing(member.into());
                }
            }
        }
    }

    /// The parameters and the result of a function.
    fn signature(&self, id: FuncId) -> (Vec<Member>, Source) {
        let function = &self.module.functions[id];
        let prototype = self.module.boundary.prototype_of(function);
        let described = prototype.map_or(&[][..], |prototype| &prototype.params);
        // A dispatch stub starts with a device and a grid, which the entry point does not declare.
        let added = function.params[..function.params.len() - described.len()].iter();
        let added = added.map(|param| Member {
            name: param.name.clone(),
            span: Span::NONE,
            ty: param.ty,
            named: None,
        });
        let result = Source { ty: function.result, named: prototype.and_then(|prototype| prototype.result) };
        (added.chain(described.iter().cloned()).collect(), result)
    }

    fn export_binding(&mut self, export: &Export, name: &str, entry: &str, out: &mut Writer) {
        let function = &self.module.functions[export.function];
        let effects = self.effects.functions[export.function].clone();
        let (members, result) = self.signature(export.function);
        let mut names = Names::new(&["application", "result"]);
        let (mut parameters, mut arguments) = (Vec::new(), Vec::new());
        let (mut before, mut after) = (Writer::default(), Writer::default());
        if effects.uses_application {
            parameters.push("application: &mut dyn Application".to_owned());
            arguments.push("application".to_owned());
        }
        for (member, param) in members.iter().zip(&function.params) {
            let (name, source) = (names.snake(&member.name), Source::from(member));
            if param.passing != Passing::Reference {
                parameters.push(format!("{name}: {}", self.lent_name(source, None)));
                let sign = if self.types.is_borrowed(param.ty) { "&" } else { "" };
                arguments.push(format!("{sign}{}", self.incoming(source, &name)));
                continue;
            }
            parameters.push(format!("{name}: &mut {}", self.value_name(source)));
            let is_plain = self.module.types.is_plain_data(param.ty);
            arguments.push(match () {
                _ if is_plain && self.is_shared_type(source) => name,
                _ if is_plain && param.ty != TypeId::BOOL => format!("rt::cast_mut({name})"),
                _ => {
                    emit!(before, "let mut _{name} = {};", self.incoming(source, &format!("*{name}")));
                    emit!(after, "*{name} = {};", self.outgoing(source, &format!("_{name}")));
                    format!("&mut _{name}")
                }
            });
        }

        docs::carried(self.sources, function.span).inspect(|comment| emit!(out, "{comment}\n///"));
        let slang_name = export.name.escape_debug();
        match export.kind {
            ExportKind::Dispatch => {
                emit!(out, "/// Launches `{slang_name}` over a grid of threads, and does not wait.")
            }
            _ => emit!(out, "/// Runs `{slang_name}`, and waits for its launches."),
        }
        if effects.is_unsafe {
            out.lines("///\n/// # Safety\n/// It uses pointers, and nothing checks that they are valid.");
        }
        let (safety, ty) = (if effects.is_unsafe { "unsafe " } else { "" }, self.value_name(result));
        let (parameters, arguments) = (parameters.join(", "), arguments.join(", "));
        let (before, after, result) = (before.finish(), after.finish(), self.outgoing(result, "result"));
        out.module(
            &format!("pub {safety}fn {name}({parameters}) -> ::std::result::Result<{ty}, {FAULT}>"),
            &format!("{before}let result = code::{entry}({arguments})?;\n{after}Ok({result})"),
        );
    }

    fn setters(&mut self, names: &mut Names, out: &mut Writer) {
        let module = self.module;
        for (id, global) in
            module.globals.iter().filter(|(_, global)| matches!(global.space, Space::Parameter(_)))
        {
            let mut described = module.boundary.parameters.iter();
            let member = described.find(|member| member.span == global.span && member.name == global.name);
            let source = Source { ty: global.ty, named: member.and_then(|member| member.named) };
            docs::carried(self.sources, global.span).inspect(|comment| emit!(out, "{comment}\n///"));
            emit!(
                out,
                "/// Sets the shader parameter `{}` for this thread's launches.",
                global.name.escape_debug()
            );
            let (name, ty) = (names.snake(&format!("set {}", global.name)), self.lent_name(source, None));
            let store = format!("globals.{} = {}", self.globals[id].clone(), self.incoming(source, "value"));
            out.module(&format!("pub fn {name}(value: {ty})"), &(self.with_globals("code::", &store) + ";"));
        }
    }
}
