//! From a compiled program to one that runs in this process: what `run` and `test` share.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use slang_abi::cpu::InstructionSet;
use slang_build::{Crate, NativeKernel, Package};
use slang_compiler::ir::{ExportKind, FuncId, HostPartition};
use slang_compiler::{CompiledProgram, Compiler, Failed, Module, SourceMap, Target, cfamily, host};
use slang_runtime::{Blob, Error, ErrorKind, Library, Program};

use crate::Failure;

/// A program whose machine code is yet to be compiled.
pub struct Executable {
    pub package: Package,
    pub host: HostPartition,
    /// Stand-alone host code, unless that is to be interpreted.
    pub host_module: Option<String>,
    /// C++ that stands in for `host_module`.
    pub cpp_host: Option<String>,
    /// C++ that stands in for the SIMD kernels.
    pub cpp_kernels: Option<String>,
}

/// Where the machine code of an [`Executable`] is.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Libraries {
    pub host: Option<PathBuf>,
    pub kernels: Option<PathBuf>,
}

pub fn host_crate(modules: &[&str]) -> Crate {
    Crate::host_library(slang_runtime::host::standalone_source(), modules)
}

/// The kernels, for the one instruction set that this process will use.
pub fn kernel_crate<'a>(kernels: impl IntoIterator<Item = &'a NativeKernel>) -> Result<Crate, Failure> {
    Ok(Crate::kernel_library(kernels, &[InstructionSet::in_use().map_err(Failure::Input)?]))
}

impl Executable {
    /// `owner` keeps the symbols of programs in one library apart.
    pub fn new(name: &str, owner: &str, program: CompiledProgram) -> Self {
        Self {
            package: Package::new(name, owner, program.kernels),
            host: program.host,
            host_module: None,
            cpp_host: None,
            cpp_kernels: None,
        }
    }

    pub fn main(&self) -> Result<FuncId, Failure> {
        let main = self.host.module().exports.iter().find(|export| export.kind == ExportKind::Main);
        let missing =
            || Failure::Input("the program has no `main` to run; add `export int main() { ... }`".into());
        main.map(|export| export.function).ok_or_else(missing)
    }

    /// Has `main` compiled, and not interpreted.
    pub fn print_host(&mut self, sources: &SourceMap) -> Result<(), Failure> {
        self.main()?;
        let (_, symbol) = self.package.add_main();
        self.host_module = Some(host::print(&self.host, sources).standalone(&symbol));
        Ok(())
    }

    /// Has `main` compiled as C++.
    pub fn print_cpp_host(&mut self, sources: &SourceMap) -> Result<(), Failure> {
        self.main()?;
        let (_, symbol) = self.package.add_main();
        self.cpp_host =
            Some(cfamily::host(&self.host, self.package.symbol_prefix(), sources).standalone(&symbol));
        Ok(())
    }

    /// Has the `cpu` device run the kernels as C++. `module` is what the program was compiled from.
    pub fn print_cpp_kernels(&mut self, compiler: &mut Compiler, module: &Module) -> Result<(), Failed> {
        let kernels = self.host.kernels().values().enumerate();
        for (index, kernel) in
            kernels.filter(|(_, kernel)| module.kernels[kernel.source].belongs_to(Target::Cpu))
        {
            let source = self
                .package
                .add_foreign_kernel(index, |symbol| compiler.cpp_kernel(module, kernel.source, symbol))?;
            *self.cpp_kernels.get_or_insert_default() += &source;
        }
        Ok(())
    }

    /// Goes on without rustc: host code is interpreted, and so are kernels on the CPU.
    pub fn do_without_rustc(&mut self) {
        self.host_module = None;
        self.package.remove_native(&slang_build::Error::NoRustc.to_string());
    }

    pub fn load(&self, libraries: &Libraries) -> Result<Program, Error> {
        let open = |path: &Option<PathBuf>| path.as_deref().map(Library::open).transpose();
        let (host, kernels) = (open(&libraries.host)?, open(&libraries.kernels)?);
        let manifest = &self.package.manifest;
        let blob_at = |location: &slang_runtime::manifest::Location| {
            let Some(symbol) = &location.symbol else {
                return Ok(Blob::Bytes(self.package.blobs[&location.file].clone().into()));
            };
            let library = if manifest.main.as_ref() == Some(location) { host } else { kernels };
            library
                .ok_or_else(|| Error::new(ErrorKind::Program, "the program was not compiled"))?
                .symbol(symbol)
        };
        // SAFETY: The libraries were compiled from this package, under its symbols.
        unsafe { Program::new(manifest.clone(), blob_at) }
    }

    /// Runs `main` of a program from [`Executable::load`], and gives its result.
    pub fn run(&self, main: FuncId, program: &Program, sources: &SourceMap) -> Result<i32, Error> {
        match self.package.manifest.main {
            Some(_) => program.run_main(),
            None => crate::interpret::run(&self.host, main, program, sources),
        }
    }
}

/// A fault as the user sees it, with its line if `sources` has the file.
pub fn describe_fault(fault: &Error, sources: &SourceMap) -> String {
    let excerpt = || {
        let (rest, column) = fault.location()?.rsplit_once(':')?;
        let (path, line) = rest.rsplit_once(':')?;
        let text =
            sources.file(sources.find(path.as_ref())?).text.lines().nth(line.parse::<usize>().ok()? - 1)?;
        let indent = text.chars().take(column.parse::<usize>().ok()? - 1);
        let indent: String = indent.map(|letter| if letter == '\t' { letter } else { ' ' }).collect();
        let margin = " ".repeat(line.len());
        Some(format!("{margin} |\n{line} | {text}\n{margin} | {indent}^\n"))
    };
    let text = format!("error: {fault}\n");
    let head = text.split_inclusive('\n').take(2).map(str::len).sum();
    format!("{}{}{}", &text[..head], excerpt().unwrap_or_default(), &text[head..])
}
