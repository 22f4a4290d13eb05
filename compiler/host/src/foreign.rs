//! Rust's side of the calls to and from C++, which `slang_printing::foreign` describes.

use slang_ir::{FuncId, TypeId};
use slang_printing::foreign::{Wire, callable_exports, wires};

use crate::Printer;
use crate::writer::{Writer, emit};

impl Printer<'_> {
    /// The body of a function that C++ defines.
    pub fn call_of_cpp(&mut self, id: FuncId, params: &[String], out: &mut Writer) {
        let function = &self.module.functions[id];
        let symbol = self.cpp.expect("C++ is linked").import(id);
        let wires = wires(self.module, function).expect("the signature was checked");
        let mut pointers = Vec::new();
        for ((name, param), wire) in params.iter().zip(&function.params).zip(wires) {
            match wire {
                Wire::Text => emit!(out, "let {name} = rt::ffi::Str::new({name}.as_str());"),
                Wire::Buffer => emit!(out, "let {name} = {name}.bind();"),
                Wire::Data | Wire::Reference | Wire::Device => {}
            }
            pointers.push(match wire {
                Wire::Reference => format!("(&raw mut *{name}).cast()"),
                Wire::Data if self.types.is_borrowed(param.ty) => {
                    format!("(&raw const *{name}).cast_mut().cast()")
                }
                _ => format!("(&raw const {name}).cast_mut().cast()"),
            });
        }
        let zero =
            if function.result == TypeId::VOID { "()".into() } else { self.types.zero(function.result) };
        emit!(out, "let mut value = {zero};");
        pointers.push("(&raw mut value).cast()".into());
        let mut call = format!("rt::call_cpp!({symbol:?}, [{}])", pointers.join(", "));
        if self.effects.functions[id].uses_globals {
            call = format!("rt::lend_globals(&LENT_GLOBALS, globals, || {call})");
        }
        emit!(out, "{call}?;\nOk(value)");
    }

    /// `entries` names the function of each export.
    pub fn exports_to_cpp(&mut self, entries: &[String], out: &mut Writer) {
        let Some(symbols) = self.cpp else { return };
        emit!(out, "rt::export_to_cpp!({:?}, |values| Ok(values.give(0, program())));\n", symbols.program());
        for (position, export, wires) in callable_exports(self.module) {
            if self.effects.functions[export.function].uses_application {
                let (symbol, name) = (symbols.export(position), &export.name);
                emit!(out, "rt::export_to_cpp!({symbol:?}, |_| Err(rt::needs_application({name:?})));\n");
                continue;
            }
            let params = &self.module.functions[export.function].params;
            let argument = |(index, (param, wire)): (usize, (&slang_ir::Param, Wire))| match wire {
                Wire::Text => format!("&values.text({index})"),
                Wire::Buffer => format!("&values.buffer({index})"),
                Wire::Reference => format!("values.reference({index})"),
                _ if self.types.is_borrowed(param.ty) => format!("&values.copy({index})"),
                _ => format!("values.copy({index})"),
            };
            let arguments: Vec<_> = params.iter().zip(wires).enumerate().map(argument).collect();
            let call = format!("{}({})?", entries[position], arguments.join(", "));
            emit!(
                out,
                "rt::export_to_cpp!({:?}, |values| Ok(values.give({}, {call})));\n",
                symbols.export(position),
                params.len()
            );
        }
    }
}
