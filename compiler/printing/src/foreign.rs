//! How calls cross between Slang host code and an application's C++.
//!
//! In a cargo build one side is Rust. A call then goes through a C function that takes an array of
//! pointers, one to each argument and a last one to room for the result, and gives a status.

use slang_diagnostics::{Code, Diagnostic};
use slang_ir::{Export, FuncId, Function, Id, Module, Param, Passing, Type, TypeId};

use crate::native::has_empty_part;

/// What the pointer to an argument names.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Wire {
    /// Plain data that the callee only reads.
    Data,
    /// Plain data that the callee may write.
    Reference,
    /// A `SlangStr`.
    Text,
    /// A buffer's or texture's handle, which the caller keeps.
    Buffer,
    /// A device's handle.
    Device,
}

/// How each argument crosses, or else the first type that cannot.
pub fn wires(module: &Module, function: &Function) -> Result<Vec<Wire>, TypeId> {
    let is_data = |ty| module.types.is_plain_data(ty) && !has_empty_part(module, ty);
    let wire = |param: &Param| match (param.passing, &module.types[param.ty]) {
        // Rust's and C++'s code keep a `bool` variable in different sizes.
        (Passing::Reference, _) if is_data(param.ty) && param.ty != TypeId::BOOL => Ok(Wire::Reference),
        (Passing::Reference, _) => Err(param.ty),
        (_, Type::String) => Ok(Wire::Text),
        (_, Type::Buffer(_) | Type::Texture(_)) => Ok(Wire::Buffer),
        (_, Type::Device) => Ok(Wire::Device),
        _ if is_data(param.ty) => Ok(Wire::Data),
        _ => Err(param.ty),
    };
    let wires = function.params.iter().map(wire).collect::<Result<_, _>>()?;
    if is_data(function.result) { Ok(wires) } else { Err(function.result) }
}

/// Refuses each `__extern_cpp` function that C++ cannot call or define.
pub fn check<'m>(module: &'m Module) -> Vec<Diagnostic> {
    let mut earlier: Vec<&Function> = Vec::new();
    let check = |function: &'m Function| {
        let Function { cpp_name, name, span, .. } = function;
        let same = earlier.iter().find(|other| other.cpp_name == *cpp_name).map(|other| other.span);
        earlier.push(function);
        if let Some(other) = same {
            let message = format!("two `__extern_cpp` functions are called `{}`", cpp_name.as_ref()?);
            return Some(
                Diagnostic::error(Code::Redefinition, message).at(*span).secondary(other, "the other one"),
            );
        }
        let ty = module.types.display(wires(module, function).err()?);
        let error = Diagnostic::error(
            Code::Unsupported,
            format!("`{name}` cannot pass a `{ty}` to or from C++ in this way"),
        );
        Some(error.at(*span).help(
            "a parameter may be plain data, a `String`, a buffer, a texture or a `Device`; the result must be plain \
             data, and so must an `out` or `inout` parameter, which cannot be a `bool`",
        ))
    };
    module.functions.values().filter(|function| function.cpp_name.is_some()).filter_map(check).collect()
}

/// The exports that C++ can call in a cargo build, each with its position among all.
pub fn callable_exports(module: &Module) -> impl Iterator<Item = (usize, &Export, Vec<Wire>)> {
    let exports = module.exports.iter().enumerate();
    exports.filter_map(|(position, export)| {
        Some((position, export, wires(module, &module.functions[export.function]).ok()?))
    })
}

/// The names of the C functions of one program.
#[derive(Clone, Copy)]
pub struct Symbols<'a>(pub &'a str);

impl Symbols<'_> {
    /// The symbol by which host code calls a function that C++ defines.
    pub fn import(self, function: FuncId) -> String {
        format!("{}_import_{}", self.0, function.index())
    }

    /// The symbol by which C++ calls the export at this position.
    pub fn export(self, position: usize) -> String {
        format!("{}_export_{position}", self.0)
    }

    /// It has no arguments, and its result is the program's handle.
    pub fn program(self) -> String {
        format!("{}_program", self.0)
    }
}
