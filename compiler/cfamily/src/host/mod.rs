//! Host code as C++, over the runtime's C ABI.
//!
//! The code is written in terms of a function `program()`. [`HostCode::embedded`] and
//! [`HostCode::standalone`] supply that in their two ways.

mod embed;
mod exports;
mod launches;

use slang_diagnostics::SourceMap;
use slang_ir::{ExportKind, HostPartition, Space, TypeId};
use slang_printing::effects::Effects;
use slang_printing::writer::{Writer, emit};

use crate::function::CALL_SITE;
use crate::names::{Names, identifier};
use crate::prelude::Section;
use crate::printer::{Dialect, Frame, Hidden, Printer};

/// A program's host code.
#[derive(Clone, Debug)]
pub struct HostCode {
    frame: Frame,
    /// The functions that a C++ application calls.
    declarations: String,
    /// Their definitions, and all that they reach.
    code: String,
    /// An expression that runs `main` and gives an `int`.
    main: Option<String>,
}

/// The name of the function that opens a device for the program.
const OPEN_DEVICE: &str = "open_device";

/// Prints a host partition into the namespace `slang_<name>`. `sources` gives the source line of each fault.
pub fn host(partition: &HostPartition, name: &str, sources: &SourceMap) -> HostCode {
    let module = partition.module();
    let parameters: Vec<_> =
        module.globals.ids().filter(|&id| matches!(module.globals[id].space, Space::Parameter(_))).collect();
    let setters: Vec<_> = parameters.iter().map(|&id| format!("set_{}", module.globals[id].name)).collect();
    let public: Vec<_> =
        module.exports.iter().map(|export| &export.name).chain(&setters).map(String::as_str).collect();
    let public = [&[OPEN_DEVICE], &public[..]].concat();
    let (mut printer, public) =
        Printer::new(module, sources, Dialect::Host, Effects::of_host(partition), &public);
    let (exports, setters) = public[1..].split_at(module.exports.len());
    printer.sections.insert(Section::Host);
    for kernel in partition.kernels().values() {
        let name = printer.items.take(&format!("launch_{}", kernel.name), &mut printer.macros);
        printer.launches.push(name);
    }
    for (id, function) in module.functions.iter() {
        if function.builtin && printer.effects.functions[id].faults {
            printer.hidden.insert(id, vec![Hidden { name: CALL_SITE.into(), ty: "const char*".into() }]);
        }
    }

    let (mut declarations, mut out) = (Writer::default(), Writer::default());
    out.lines("namespace code {\n");
    printer.host_globals(&mut out);
    for id in module.functions.ids() {
        emit!(out, "{};", printer.signature(id, &mut Names::inner()).0);
    }
    out.lines("");
    partition.kernels().iter().for_each(|(id, kernel)| printer.launch_stub(id, kernel, &mut out));
    module.functions.ids().for_each(|id| printer.function(id, &mut out));
    out.lines("} // namespace code\n");

    emit!(declarations, "// The name `auto` gives the best device that can run this program.");
    emit!(declarations, "slang::Device {OPEN_DEVICE}(const slang::String& name = \"auto\");\n");
    out.module(
        &format!("slang::Device {OPEN_DEVICE}(const slang::String& name)"),
        "return slang::Device::open(program(), name);",
    );
    for (export, name) in module.exports.iter().zip(exports) {
        printer.export(export, name, &mut declarations, &mut out);
    }
    for (&id, name) in parameters.iter().zip(setters) {
        printer.setter(id, name, &mut declarations, &mut out);
    }

    let namespace = format!("slang_{}", identifier(name));
    let main = module.exports.iter().zip(exports).find(|(export, _)| export.kind == ExportKind::Main);
    let main = main.map(|(export, name)| match module.functions[export.function].result {
        TypeId::VOID => format!("({namespace}::{name}(), 0)"),
        _ => format!("{namespace}::{name}()"),
    });
    HostCode {
        frame: printer.frame(&namespace),
        declarations: declarations.finish(),
        code: out.finish(),
        main,
    }
}

impl Printer<'_> {
    fn host_globals(&mut self, out: &mut Writer) {
        for (id, global) in self.module.globals.iter() {
            let qualifier = if self.effects.per_thread.contains(&id) { "thread_local" } else { "const" };
            let (ty, initial) = (self.memory_type(global.ty), self.constant(global.ty, &global.initial));
            emit!(out, "static {qualifier} {ty} {} = {initial};\n", self.globals[id]);
        }
    }
}
