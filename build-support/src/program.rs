//! One program, from its source to all that the compiler makes of it.

use std::path::Path;

use slang_abi::stages::Stages;
use slang_compiler::{Compiler, Failed, HostRoots, Module, Options, ShaderOptions, ShaderTarget};

use crate::Candidate;

/// A program that has been through the front end.
pub struct LoadedProgram {
    /// That of its candidate.
    pub name: String,
    /// It has the program's sources and diagnostics.
    pub compiler: Compiler,
    /// The IR, unless there were errors.
    pub module: Result<Module, Failed>,
    /// With the libraries, if it needed any.
    pub candidate: Candidate,
}

/// All the entry points of a program, for a graphics API.
pub struct Shader {
    /// Its language.
    pub target: ShaderTarget,
    /// The name to write it under.
    pub file: String,
    /// The contents of the file.
    pub bytes: Vec<u8>,
}

impl LoadedProgram {
    /// Loads a file that belongs to no crate.
    pub fn from_file(source: &Path, options: &Options) -> Self {
        Self::new(Candidate::of_file(source, options.clone()), Compiler::default())
    }

    /// Runs the front end on the candidate. Any errors stay in `compiler`.
    pub fn new(candidate: Candidate, mut compiler: Compiler) -> Self {
        let module = compiler.load(&[&candidate.source], &candidate.options);
        Self { name: candidate.name.clone(), compiler, module, candidate }
    }

    /// Compiles it as `cargo slang compile` would, with slangc's layout and bindings.
    /// A program without entry points gives nothing.
    pub fn shaders(&mut self, targets: &[ShaderTarget]) -> Result<Vec<Shader>, Failed> {
        let compile = |&target: &ShaderTarget| {
            let module = self.reload(Options { layout: target.layout(), ..self.options_for(target) })?;
            if module.kernels.is_empty() {
                return Ok(None);
            }
            let options = ShaderOptions { keep_entry_name: true, ..ShaderOptions::default() };
            let bytes = self.compiler.shader(&module, None, target, &options)?;
            Ok(Some(Shader { target, file: format!("{}.{}", self.name, target.extensions()[0]), bytes }))
        };
        targets.iter().map(compile).filter_map(Result::transpose).collect()
    }

    /// Compiles its vertex and fragment entry points, if it has any. They get the layout of its kernels, so
    /// that one Rust struct and one buffer suit both.
    pub fn stages(&mut self) -> Result<Option<(Vec<u8>, Stages)>, Failed> {
        let entry_points = self.module.as_ref().map_err(|&failed| failed)?.boundary.stages.clone();
        if entry_points.is_empty() {
            return Ok(None);
        }
        let module = self.reload(Options { entry_points, ..self.options_for(ShaderTarget::Wgsl) })?;
        self.compiler.stages(&module).map(Some)
    }

    fn options_for(&self, target: ShaderTarget) -> Options {
        Options {
            api: target.api(),
            host_roots: HostRoots::None,
            has_application: false,
            ..self.candidate.options.clone()
        }
    }

    fn reload(&mut self, options: Options) -> Result<Module, Failed> {
        self.compiler.load(&[&self.candidate.source], &options)
    }
}
