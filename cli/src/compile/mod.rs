//! `cargo slang compile`, which takes slangc's command line.

mod depfile;
mod entry_points;
mod flags;
mod host_code;
#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod huge_pages;
mod outputs;
mod profile;
mod shifts;

use std::path::{Path, PathBuf};

use slang_build::Nvrtc;
use slang_compiler::diagnostics::Code;
use slang_compiler::ir::layout::Defaults;
use slang_compiler::{Compiler, Diagnostic, Failed, HostRoots, Module, Options, ShaderTarget, is_stored};

use crate::failure::{Failure, output, refuse_to_replace, show};
pub use flags::{Flags, respell};
use outputs::{Kind, Output};

#[derive(clap::Args)]
#[command(
    after_help = "Every flag may also be written with one dash, as for slangc: -target spirv -entry main"
)]
pub struct Arguments {
    /// The files of one module
    #[arg(value_name = "FILE", required = true)]
    pub files: Vec<PathBuf>,

    #[command(flatten)]
    pub flags: Flags,
}

pub fn run(Arguments { files, flags }: &Arguments) -> Result<(), Failure> {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    huge_pages::use_for(files);
    let mut compiler = Compiler::default();
    let (paths, made) = match &flags.output[..] {
        [path] if is_stored(path) && files.iter().any(|file| is_stored(file)) => {
            return Err(Failure::Usage(
                "a .slang-module is made from source; name other modules with `-r`".into(),
            ));
        }
        [path] if is_stored(path) => (
            vec![Some(path.as_path())],
            compiler.store(files, &flags.options_for(None)).map(|bytes| vec![bytes]),
        ),
        paths if paths.iter().any(|path| is_stored(path)) => {
            return Err(Failure::Usage("a .slang-module must be the only output".into()));
        }
        _ => {
            let outputs = flags.outputs()?;
            (outputs.iter().map(|wanted| wanted.path).collect(), flags.make(&mut compiler, files, &outputs))
        }
    };
    let mut written: Vec<_> = paths.into_iter().zip(show(made, &mut compiler)?).collect();
    if let Some(path) = &flags.depfile {
        let made: Vec<_> = written.iter().filter_map(|(path, _)| file(*path)).collect();
        written.push((Some(path), depfile::rules(&made, &compiler.sources).into_bytes()));
    }

    for path in written.iter().filter_map(|(path, _)| file(*path)) {
        refuse_to_replace(path, compiler.sources.dependencies())?;
    }
    written.into_iter().try_for_each(|(path, bytes)| match file(path) {
        Some(path) => Ok(std::fs::write(path, bytes).map_err(slang_build::Error::io("write", path))?),
        None => output(bytes),
    })
}

fn tool_failed(compiler: &mut Compiler, error: &dyn std::fmt::Display) -> Failed {
    compiler.diagnostics.push(Diagnostic::error(Code::OtherTool, error.to_string()));
    Failed
}

/// `None` for standard output.
fn file(path: Option<&Path>) -> Option<&Path> {
    path.filter(|path| path.as_os_str() != "-")
}

impl Flags {
    /// The bytes of each output. With no outputs, it only checks.
    pub fn make(
        &self,
        compiler: &mut Compiler,
        files: &[PathBuf],
        outputs: &[Output<'_>],
    ) -> Result<Vec<Vec<u8>>, Failed> {
        if outputs.is_empty() {
            let module = compiler.load(files, &self.options_for(None))?;
            compiler.check(&module)?;
        }
        // Layout is the front end's business, so targets that differ in it cannot share a module.
        let (mut modules, mut made) = (Vec::<(Options, Module)>::new(), Vec::new());
        for output in outputs {
            let options = self.options_for(Some(output.target));
            let position = modules.iter().position(|(known, _)| *known == options).unwrap_or(modules.len());
            if position == modules.len() {
                let mut module = compiler.load(files, &options)?;
                if self.fp_mode.as_deref() == Some("precise") {
                    module.functions.values_mut().for_each(|function| function.precise = true);
                }
                modules.push((options, module));
            }
            let (module, options) = (&modules[position].1, self.shader_options());
            made.push(match output.kind {
                Kind::Reflection => compiler.reflection(module, output.target, &options)?.into_bytes(),
                Kind::Ptx => {
                    let source = compiler.shader(module, output.entry, output.target, &options)?;
                    let ptx = Nvrtc::get().and_then(|nvrtc| nvrtc.ptx(&String::from_utf8_lossy(&source)));
                    ptx.map_err(|error| tool_failed(compiler, &error))?
                }
                _ if self.heterogeneous && output.target == ShaderTarget::Cpp => {
                    self.host_code(compiler, module, &files[0], output.kind, outputs)?.into_bytes()
                }
                _ => compiler.shader(module, output.entry, output.target, &options)?,
            });
        }
        // The process is about to end, which frees them faster.
        std::mem::forget(modules);
        if self.warnings_as_errors.is_some() && !compiler.diagnostics.is_empty() {
            let message = "there are warnings, and `-warnings-as-errors` is given";
            compiler.diagnostics.push(Diagnostic::error(Code::UserMessage, message));
            return Err(Failed);
        }
        Ok(made)
    }

    fn options_for(&self, target: Option<ShaderTarget>) -> Options {
        match target {
            _ if self.heterogeneous => {
                Options { links_cpp: true, ..self.options(Defaults::RUNTIME, HostRoots::All) }
            }
            Some(target) => Options { api: target.api(), ..self.options(target.layout(), HostRoots::None) },
            None => self.options(Defaults::SHADER, HostRoots::Evident),
        }
    }
}
