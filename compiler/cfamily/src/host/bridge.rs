//! C++'s side of a cargo build, where host code is Rust. `slang_printing::foreign` describes the calls.

use slang_diagnostics::SourceMap;
use slang_ir::{FuncId, HostPartition, Param, Type, TypeId};
use slang_printing::foreign::{Symbols, Wire, callable_exports, wires};
use slang_printing::prepare::prepare;
use slang_printing::writer::{Writer, emit};

use crate::expr::list;
use crate::printer::Printer;

/// The two C++ files that let an application's C++ and Slang host code call each other.
#[derive(Clone, Debug)]
pub struct Bridge {
    /// What the application's C++ is compiled against.
    pub header: String,
    /// The definitions of what that declares. It needs the header before it.
    pub source: String,
}

/// `prefix` starts the symbols that the program's Rust was printed with.
pub fn bridge(partition: &HostPartition, name: &str, prefix: &str, sources: &SourceMap) -> Bridge {
    let host = prepare(partition);
    let (module, symbols) = (&host.module, Symbols(prefix));
    let (mut printer, mut api) = Printer::for_host(&host, name, sources);
    let declare = |symbol: &str| format!("extern \"C\" SlangError* {symbol}(void* const* values_)");
    let mut out = Writer::default();
    emit!(out, "{};\n", declare(&symbols.program()));
    out.module(
        "static const SlangProgram* program()",
        &format!(
            "const SlangProgram* result_;\nslang::call_rust({}, {{&result_}});\nreturn result_;",
            symbols.program()
        ),
    );
    api.open_device(&mut out);

    for (position, export, wires) in callable_exports(module) {
        let (function, symbol) = (&module.functions[export.function], symbols.export(position));
        emit!(out, "{};\n", declare(&symbol));
        let names = printer.open_export(position, &mut api, &mut out);
        let pointers = names.iter().zip(wires).map(|(name, wire)| match wire {
            Wire::Data | Wire::Reference | Wire::Device => format!("slang::wire({name})"),
            Wire::Text => format!("slang::wire(slang::lend({name}))"),
            Wire::Buffer => format!("slang::wire({name}.raw())"),
        });
        let is_void = function.result == TypeId::VOID;
        emit!(
            out,
            "{} result_{{}};",
            if is_void { "char".into() } else { printer.type_name(function.result) }
        );
        emit!(out, "slang::call_rust({symbol}, {{{}}});", list(pointers.chain(["&result_".into()])));
        out.lines(if is_void { "return;" } else { "return result_;" });
        out.close_item();
    }
    for (id, _) in module.functions.iter().filter(|(_, function)| function.external) {
        let body = format!("return slang::catch_fault([&] {{ {}; }});", printer.call_for_rust(id));
        out.module(&declare(&symbols.import(id)), &body);
    }

    let declarations = printer.declarations(&mut api);
    let frame = printer.frame(&api.namespace);
    Bridge { header: super::embed::header(&frame, &declarations), source: frame.again_around(out.text()) }
}

impl Printer<'_> {
    /// A call of a function that C++ defines, with the arguments and the result in `values_`.
    fn call_for_rust(&mut self, id: FuncId) -> String {
        let function = &self.module.functions[id];
        let value = |ty: &str, index: usize| format!("(*static_cast<{ty}*>(values_[{index}]))");
        let wires = wires(self.module, function).expect("the signature was checked");
        let argument =
            |(index, (param, wire)): (usize, (&Param, Wire))| match (wire, self.type_name(param.ty)) {
                (Wire::Text, _) => format!("slang::keep{}", value("SlangStr", index)),
                (Wire::Buffer, ty) => format!("{ty}::share{}", value("const SlangBuffer*", index)),
                (_, ty) => value(&ty, index),
            };
        let arguments = function.params.iter().zip(wires).enumerate().map(argument).collect();
        let call = self.cpp_call(id, arguments);
        match self.module.types[function.result] {
            Type::Void => call,
            _ => format!("{} = {call}", value(&self.type_name(function.result), function.params.len())),
        }
    }
}
