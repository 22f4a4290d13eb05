//! Host code as C++, over the runtime's C ABI.
//!
//! The code is written in terms of a function `program()`. [`HostCode::embedded`] and
//! [`HostCode::standalone`] supply that in their two ways.

mod bridge;
mod embed;
mod exports;
mod foreign;
mod launches;

use slang_diagnostics::SourceMap;
use slang_ir::{ExportKind, GlobalId, HostPartition, Module, Space, TypeId};
use slang_printing::effects::Effects;
use slang_printing::prepare::{Prepared, prepare};
use slang_printing::writer::{Writer, emit};

use crate::function::CALL_SITE;
use crate::names::{Names, identifier};
use crate::prelude::Section;
use crate::printer::{Dialect, Frame, Hidden, Printer};
pub use bridge::{Bridge, bridge};

/// A program's host code.
#[derive(Clone, Debug)]
pub struct HostCode {
    frame: Frame,
    /// The functions that a C++ application calls or defines.
    declarations: String,
    /// The definitions of the former, and all that they reach.
    code: String,
    /// An expression that runs `main` and gives an `int`.
    main: Option<String>,
}

/// What a C++ application sees of a program, as it is printed.
struct Api {
    namespace: String,
    /// The name of each export.
    exports: Vec<String>,
    /// The function that sets each shader parameter.
    setters: Vec<(GlobalId, String)>,
    declarations: Writer,
}

/// The name of the function that opens a device for the program.
const OPEN_DEVICE: &str = "open_device";

/// Prints a host partition into the namespace `slang_<name>`. `sources` gives the source line of each fault.
pub fn host(partition: &HostPartition, name: &str, sources: &SourceMap) -> HostCode {
    let host = prepare(partition);
    let module = &host.module;
    let (mut printer, mut api) = Printer::for_host(&host, name, sources);
    for kernel in host.kernels.values() {
        let name = printer.items.take(&format!("launch_{}", kernel.name), &mut printer.macros);
        printer.launches.push(name);
    }
    for (id, function) in module.functions.iter() {
        if (function.builtin || function.external) && printer.effects.functions[id].faults {
            printer.hidden.insert(id, vec![Hidden { name: CALL_SITE.into(), ty: "const char*".into() }]);
        }
    }

    let mut out = Writer::default();
    out.lines("namespace code {\n");
    printer.host_globals(&mut out);
    for id in module.functions.ids() {
        emit!(out, "{};", printer.signature(id, &mut Names::inner()).0);
    }
    out.lines("");
    host.kernels.iter().for_each(|(id, kernel)| printer.launch_stub(id, kernel, &mut out));
    for (id, function) in module.functions.iter() {
        if function.external { printer.call_of_cpp(id, &mut out) } else { printer.function(id, &mut out) }
    }
    out.lines("} // namespace code\n");
    api.open_device(&mut out);
    (0..module.exports.len()).for_each(|position| printer.export(position, &mut api, &mut out));
    printer.setters(&mut api, &mut out);

    let main = api.main(module);
    let declarations = printer.declarations(&mut api);
    HostCode { frame: printer.frame(&api.namespace), declarations, code: out.finish(), main }
}

impl Api {
    fn open_device(&mut self, out: &mut Writer) {
        self.declarations.lines("// The name `auto` gives the best device that can run this program.");
        emit!(self.declarations, "slang::Device {OPEN_DEVICE}(const slang::String& name = \"auto\");\n");
        let head = format!("slang::Device {OPEN_DEVICE}(const slang::String& name)");
        out.module(&head, "return slang::Device::open(program(), name);");
    }

    fn main(&self, module: &Module) -> Option<String> {
        let mut exports = module.exports.iter().zip(&self.exports);
        let (export, name) = exports.find(|(export, _)| export.kind == ExportKind::Main)?;
        let call = format!("{}::{name}()", self.namespace);
        Some(if module.functions[export.function].result == TypeId::VOID {
            format!("({call}, 0)")
        } else {
            call
        })
    }
}

impl<'a> Printer<'a> {
    fn for_host(host: &'a Prepared, name: &str, sources: &'a SourceMap) -> (Self, Api) {
        let module = &host.module;
        let parameters =
            module.globals.iter().filter(|(_, global)| matches!(global.space, Space::Parameter(_)));
        let (parameters, setters): (Vec<_>, Vec<_>) =
            parameters.map(|(id, it)| (id, format!("set_{}", it.name))).unzip();
        let public = module.exports.iter().map(|export| &export.name).chain(&setters).map(String::as_str);
        let public: Vec<_> = [OPEN_DEVICE].into_iter().chain(public).collect();
        let (mut printer, mut public) =
            Self::new(module, sources, Dialect::Host, Effects::of_host(host), &public);
        printer.sections.insert(Section::Host);
        let setters = parameters.into_iter().zip(public.split_off(1 + module.exports.len())).collect();
        let namespace = format!("slang_{}", identifier(name));
        (printer, Api { namespace, exports: public.split_off(1), setters, declarations: Writer::default() })
    }

    fn host_globals(&mut self, out: &mut Writer) {
        for (id, global) in self.module.globals.iter() {
            let qualifier = if self.effects.per_thread.contains(&id) { "thread_local" } else { "const" };
            let (ty, initial) = (self.memory_type(global.ty), self.constant(global.ty, &global.initial));
            emit!(out, "static {qualifier} {ty} {} = {initial};\n", self.globals[id]);
        }
    }
}
