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
mod packing;
mod types;

use slang_abi::manifest::FORMAT_VERSION;
use slang_abi::stages::Stages;
use slang_diagnostics::SourceMap;
use slang_ir::{Arena, ExportKind, FuncId, GlobalId, HostPartition, KernelId, Module, TypeId};

use slang_printing::foreign::Symbols;
use slang_printing::{effects, writer};

use bindings::PublicTypes;
pub use bindings::doc_comment;
use effects::Effects;
use names::Names;
pub use names::module_name;
use types::RustTypes;
use writer::{Writer, emit};

/// Generated code is not the user's to tidy, whichever lints their crate turns on.
const ALLOW_LINTS: &str = "#[allow(warnings, unused, missing_docs, missing_debug_implementations, \
    missing_copy_implementations, nonstandard_style, rust_2018_idioms, trivial_casts, trivial_numeric_casts, \
    unreachable_pub, unused_qualifications, unused_results, unconditional_recursion, clippy::all, \
    clippy::pedantic, clippy::nursery, clippy::restriction)]";

/// A program's host code.
#[derive(Clone, Debug)]
pub struct HostCode {
    /// The contents of `mod code`.
    code: String,
    /// The typed functions that a Rust crate calls.
    bindings: String,
    /// An expression that runs `main`, as an `rt::Result<i32>`.
    main: Option<String>,
}

/// Where `include_program!` finds one blob.
pub enum EmbeddedBlob<'a> {
    /// A file beside the module's.
    File(&'a str),
    /// A symbol of the static library of kernels, and the name by which the manifest knows it.
    Symbol {
        /// The library, as the manifest names it.
        file: &'a str,
        /// The kernel's name in it.
        symbol: &'a str,
    },
}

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
    let module = partition.module();
    let effects = Effects::of_host(partition);
    let mut items = Names::new(&["program", "globals", "stack", "fault", "value", "item", "application"]);
    let functions = module.functions.values().map(|function| items.snake(&function.name)).collect();
    let launches =
        partition.kernels().values().map(|kernel| items.snake(&format!("launch {}", kernel.name))).collect();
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
    partition.kernels().iter().for_each(|(id, kernel)| printer.launch_stub(id, kernel, &mut out));
    printer.exports_to_cpp(&entries, &mut out);
    printer.global_definitions(&mut out);
    if !printer.supplied.is_empty() {
        out.lines("use super::bindings::Application;");
    }
    let mut bindings = printer.bindings(&entries);
    for ty in printer.types.used.clone().into_iter().filter(|&ty| module.types.is_plain_data(ty)) {
        bindings +=
            &format!("rt::plain_data!(code::{}, {});\n", printer.types.name(ty), printer.types.size(ty));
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

impl HostCode {
    /// Whether the program can be run by itself.
    pub fn has_main(&self) -> bool {
        self.main.is_some()
    }

    /// Adds `mod graphics`, for the shaders in a file beside the module's.
    pub fn add_stages(&mut self, stages: &Stages, file: &str) {
        self.add_module(
            "The vertex and fragment shaders.",
            "graphics",
            &bindings::stages::print(stages, file),
        );
    }

    /// Adds `mod shaders`, with a static for each of some files beside the module's: its name, its file,
    /// and whether it is text.
    pub fn add_shaders<'f>(&mut self, files: impl IntoIterator<Item = (&'f str, &'f str, bool)>) {
        let item = |(name, file, is_text): (&str, &str, bool)| {
            let (ty, kind) = if is_text { ("str", "str") } else { ("[u8]", "bytes") };
            format!("pub static {}: &{ty} = include_{kind}!({file:?});\n", name.to_uppercase())
        };
        let items: String = files.into_iter().map(item).collect();
        if !items.is_empty() {
            self.add_module("The entry points as `cargo slang compile` writes them.", "shaders", &items);
        }
    }

    fn add_module(&mut self, summary: &str, name: &str, contents: &str) {
        let mut out = Writer::default();
        out.module(&format!("\n/// {summary}\npub mod {name}"), contents);
        self.bindings += out.text();
    }

    /// The contents of a module that exports `main` as `symbol`, for [`standalone_crate`].
    ///
    /// # Panics
    /// If there is no `main`.
    pub fn standalone(&self, symbol: &str) -> String {
        let main = self.main.as_ref().expect("the program has a `main`");
        let mut out = Writer::default();
        out.lines("use super::rt;\n\nstatic PROGRAM: rt::ProgramSlot = rt::ProgramSlot::new();\n");
        out.lines("fn program() -> rt::Program {\n    PROGRAM.get()\n}\n");
        emit!(out, "#[unsafe(export_name = {symbol:?})]");
        out.open("unsafe extern \"C\" fn start(api: *const rt::ffi::Api, program: rt::ffi::Program, result: *mut i32) -> rt::ffi::Status");
        out.lines("// SAFETY: The runtime passes its table, this program and a place for the result.");
        emit!(out, "unsafe {{ PROGRAM.run_main(api, program, result, || {main}) }}");
        out.close_item();
        out.module("mod code", &self.code);
        out.finish()
    }

    /// The file that `include_program!` includes. `manifest` is a file beside it, and `library` is
    /// the static library that holds the symbols among `blobs`.
    pub fn embedded(&self, manifest: &str, library: &str, blobs: &[EmbeddedBlob<'_>]) -> String {
        let mut out = Writer::default();
        out.lines("// Generated by slang-build. Edit the Slang source instead.\n");
        emit!(out, "{ALLOW_LINTS}\npub use self::generated::bindings::*;\n\n{ALLOW_LINTS}");
        out.open("mod generated");
        out.lines("use super::slang_runtime;\nuse super::slang_runtime::host as rt;\n");
        emit!(
            out,
            "const _: () = assert!(rt::FORMAT_VERSION == {FORMAT_VERSION}, \"slang-build and slang-runtime differ in version\");\n"
        );

        let entry = |blob: &EmbeddedBlob<'_>| match blob {
            EmbeddedBlob::File(file) => {
                format!("    ({file:?}, slang_runtime::Blob::Bytes(include_bytes!({file:?})[..].into())),\n")
            }
            EmbeddedBlob::Symbol { file, symbol } => {
                format!("    ({file:?}, rt::linked_kernel!({library:?}, {symbol:?})),\n")
            }
        };
        out.open("fn program() -> rt::Program");
        out.lines(
            "static PROGRAM: ::std::sync::OnceLock<slang_runtime::Program> = ::std::sync::OnceLock::new();",
        );
        out.open("let program = PROGRAM.get_or_init(||");
        emit!(out, "let blobs = [\n{}];", blobs.iter().map(entry).collect::<String>());
        emit!(out, "rt::embed!(include_str!({manifest:?}), blobs)");
        out.close(");");
        out.lines("program.into()");
        out.close_item();
        out.module("pub mod bindings", &self.bindings);
        out.module("mod code", &self.code);
        out.close("");
        out.finish()
    }
}

/// The source of a shared library that holds some results of [`HostCode::standalone`].
/// `support` is `slang_runtime::host::standalone_source()`.
pub fn standalone_crate(support: &str, modules: &[&str]) -> String {
    let mut source = String::from("#![allow(warnings)]\n\n");
    for (index, module) in modules.iter().enumerate() {
        source += &format!("mod program_{index} {{\n{module}}}\n\n");
    }
    source + "mod rt {\n" + support + "}\n"
}

/// The rustc flags for [`standalone_crate`], besides the input and the output.
pub const STANDALONE_FLAGS: &[&str] = &[
    "--edition=2024",
    "--crate-type=cdylib",
    "-Copt-level=2",
    "-Cpanic=abort",
    "-Ccodegen-units=1",
    "-Cstrip=debuginfo",
];
