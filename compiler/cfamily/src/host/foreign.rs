//! The `__extern_cpp` functions, which are global and have C's linkage.

use slang_ir::{FuncId, Id, Type, TypeId};
use slang_printing::writer::{Writer, emit};

use super::Api;
use crate::expr::list;
use crate::names::Names;
use crate::printer::Printer;

impl Printer<'_> {
    /// The names of the parameters, and their declarations, in which a `String` is a C string.
    pub(super) fn cpp_parameters(&mut self, id: FuncId) -> (Vec<String>, String) {
        let (names, declarations) = self.parameters(id, &mut Names::inner());
        let params = self.module.functions[id].params.iter().zip(&names).zip(declarations);
        let declarations =
            list(params.map(|((param, name), declaration)| match self.module.types[param.ty] {
                Type::String => format!("const char* {name}"),
                _ => declaration,
            }));
        (names, declarations)
    }

    /// A call of a function that C++ defines. `arguments` have the types of host code.
    pub(super) fn cpp_call(&self, id: FuncId, arguments: Vec<String>) -> String {
        let function = &self.module.functions[id];
        let arguments = function.params.iter().zip(arguments).map(|(param, argument)| {
            if self.module.types[param.ty] == Type::String { argument + ".c_str()" } else { argument }
        });
        format!("::{}({})", function.cpp_name.as_deref().expect("C++ defines it"), list(arguments))
    }

    /// What host code calls in place of such a function. It turns any exception into a fault.
    pub(super) fn call_of_cpp(&mut self, id: FuncId, out: &mut Writer) {
        let (signature, params) = self.signature(id, &mut Names::inner());
        let (result, call) = (self.module.functions[id].result, self.cpp_call(id, params));
        let checked =
            |statement: &str| format!("slang::check(slang::catch_fault([&] {{ {statement}; }}), where);");
        out.module(
            &signature,
            &match result {
                TypeId::VOID => checked(&call),
                _ => format!(
                    "{} result_{{}};\n{}\nreturn result_;",
                    self.type_name(result),
                    checked(&format!("result_ = {call}"))
                ),
            },
        );
    }

    /// All the declarations, which start and end inside the namespace.
    ///
    /// A definition takes C's linkage only from an earlier declaration in its own scope, so the
    /// `__extern_cpp` functions are declared outside, by types that are named inside.
    pub(super) fn declarations(&mut self, api: &mut Api) -> String {
        let (namespace, mut global) = (&api.namespace, Writer::default());
        for (id, function) in self.module.functions.iter() {
            let is_visible =
                function.external || self.module.exports.iter().any(|export| export.function == id);
            let Some(name) = function.cpp_name.as_ref().filter(|_| is_visible) else { continue };
            let (ty, result) = (format!("Signature{}_", id.index()), self.type_name(function.result));
            let owner = if function.external { "The application" } else { "Slang" };
            emit!(
                api.declarations,
                "// {owner} defines `{name}`.\nusing {ty} = {result}({});\n",
                self.cpp_parameters(id).1
            );
            emit!(global, "extern \"C\" {namespace}::{ty} {name};");
        }
        if !global.text().is_empty() {
            emit!(
                api.declarations,
                "}} // namespace {namespace}\n\n{}\nnamespace {namespace} {{\n",
                global.text()
            );
        }
        api.declarations.text().into()
    }
}
