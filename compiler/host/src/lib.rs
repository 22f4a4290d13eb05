//! Turns Slang host code into Rust.
//!
//! The code is written in terms of a module `rt`, which is `slang_runtime::host`, and a function
//! `program()`. [`HostCode::embedded`] and [`HostCode::standalone`] supply those in their two ways.

#![warn(missing_docs)]

mod bindings;
mod exports;
mod expr;
mod foreign;
mod function;
mod globals;
mod launches;
mod names;
mod outputs;
mod packing;
mod types;

use slang_diagnostics::SourceMap;
use slang_ir::{Arena, ExportKind, FuncId, GlobalId, HostPartition, KernelId, Module, TypeId};

use slang_printing::foreign::Symbols;
use slang_printing::prepare::prepare;
use slang_printing::{effects, native, writer};

use bindings::PublicTypes;
pub use bindings::doc_comment;
use effects::Effects;
use names::Names;
pub use names::module_name;
pub use outputs::{EmbeddedBlob, HostCode, STANDALONE_FLAGS, standalone_crate};
use types::RustTypes;
use writer::Writer;

/// What every part of the printer shares.
struct Printer<'a> {
    module: &'a Module,
    sources: &'a SourceMap,
    effects: Effects,
    types: RustTypes<'a>,
    /// Every function's name, which no variable may hide.
    items: Names,
    functions: Arena<FuncId, String>,
    globals: Arena<GlobalId, String>,
    launches: Arena<KernelId, String>,
    /// Set if C++ is linked.
    cpp: Option<Symbols<'a>>,
    public: PublicTypes,
    /// The functions that the application supplies, with the names of their methods.
    supplied: Vec<(FuncId, String)>,
}

/// Prints a host partition. `sources` gives the source line of each fault.
///
/// # Panics
/// If it has a function that C++ defines.
pub fn print(partition: &HostPartition, sources: &SourceMap) -> HostCode {
    print_beside_cpp(partition, sources, None)
}

/// The same for a program that calls C++ and is called by it, through symbols that start with `cpp_prefix`.
pub fn print_beside_cpp(
    partition: &HostPartition,
    sources: &SourceMap,
    cpp_prefix: Option<&str>,
) -> HostCode {
    let host = prepare(partition);
    let (module, effects) = (&host.module, Effects::of_host(&host));
    let mut items = Names::new(&["program", "globals", "stack", "fault", "value", "item", "application"]);
    let functions = module.functions.values().map(|function| items.snake(&function.name)).collect();
    let launches =
        host.kernels.values().map(|kernel| items.snake(&format!("launch {}", kernel.name))).collect();
    let entries: Vec<_> =
        module.exports.iter().map(|export| items.snake(&format!("enter {}", export.name))).collect();
    let globals = globals::names(module, &effects);
    let mut methods = Names::default();
    let supplied = module.functions.iter().filter(|(_, function)| module.boundary.supplies(function));
    let supplied = supplied.map(|(id, function)| (id, methods.snake(&function.name))).collect();
    let mut printer = Printer {
        module,
        sources,
        effects,
        types: RustTypes::new(module),
        items,
        functions,
        globals,
        launches,
        cpp: cpp_prefix.map(Symbols),
        public: PublicTypes::default(),
        supplied,
    };
    printer.note_outgoing_types();

    let mut out = Writer::default();
    for (export, name) in module.exports.iter().zip(&entries) {
        printer.export(export, name, &mut out);
    }
    module.functions.ids().for_each(|id| printer.function(id, &mut out));
    host.kernels.iter().for_each(|(id, kernel)| printer.launch_stub(id, kernel, &mut out));
    printer.exports_to_cpp(&entries, &mut out);
    printer.global_definitions(&mut out);
    if !printer.supplied.is_empty() {
        out.lines("use super::bindings::Application;");
    }
    let mut bindings = printer.bindings(&entries);
    for ty in printer.types.used.clone().into_iter().filter(|&ty| module.types.is_plain_data(ty)) {
        bindings +=
            &format!("rt::plain_data!(code::{}, {});\n", printer.types.name(ty), native::size(module, ty));
    }
    let main = module.exports.iter().zip(&entries).find(|(export, _)| export.kind == ExportKind::Main);
    let main = main.map(|(export, entry)| match module.functions[export.function].result {
        TypeId::VOID => format!("code::{entry}().map(|()| 0)"),
        _ => format!("code::{entry}()"),
    });
    let code = format!(
        "use super::{{program, rt}};\nuse super::rt::At as _;\n\n{}{}",
        printer.types.finish(),
        out.finish()
    );
    HostCode { code, bindings, main }
}
