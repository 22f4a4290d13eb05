//! Source that has been through the front end.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use pyo3::prelude::*;
use slang_compiler::diagnostics::{Span, read_text};
use slang_compiler::ir::layout::Defaults;
use slang_compiler::{Compiler, Diagnostic, Direction, Failed, HostRoots, Module, Options};

use crate::slang_error;

pub struct Settings {
    pub path: PathBuf,
    /// For NVRTC.
    pub cuda_flags: Vec<String>,
}

pub struct Program {
    pub settings: Arc<Settings>,
    pub options: Options,
    pub module: Module,
    /// It keeps the text of each file as it was first read.
    compiler: Arc<Mutex<Compiler>>,
}

fn lock(compiler: &Mutex<Compiler>) -> MutexGuard<'_, Compiler> {
    compiler.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Program {
    /// Also gives the warnings.
    pub fn load(
        settings: Settings,
        defines: Vec<(String, String)>,
        include_dirs: Vec<PathBuf>,
    ) -> PyResult<(Self, String)> {
        let options = Options {
            defines,
            include_dirs,
            layout: Defaults::RUNTIME,
            host_roots: HostRoots::Python,
            ..Options::default()
        };
        Self::new(settings.into(), options, Arc::default())
    }

    /// The same source again, with a derivative of one kernel as its only kernel.
    pub fn derive(&self, kernel: &str, direction: Direction) -> PyResult<Self> {
        let options = Options {
            entry_points: vec![kernel.into()],
            derived: Some(direction),
            host_roots: HostRoots::None,
            ..self.options.clone()
        };
        Self::new(self.settings.clone(), options, self.compiler.clone()).map(|(program, _)| program)
    }

    fn new(
        settings: Arc<Settings>,
        options: Options,
        compiler: Arc<Mutex<Compiler>>,
    ) -> PyResult<(Self, String)> {
        let (module, messages) = {
            let mut compiler = lock(&compiler);
            (compiler.load(&[&settings.path], &options), compiler.take_messages(false).trim_end().to_owned())
        };
        let module = module.map_err(|Failed| slang_error(&messages))?;
        Ok((Self { settings, options, module, compiler }, messages))
    }

    /// Whether loading it again would read the same text.
    pub fn is_current(&self) -> bool {
        let sources = &lock(&self.compiler).sources;
        let is_same = |path| {
            sources
                .find(path)
                .is_some_and(|file| read_text(path).is_ok_and(|text| *text == *sources.file(file).text))
        };
        sources.dependencies().all(is_same) && !sources.missed().iter().any(|path| path.is_file())
    }

    pub fn compile<T>(&self, step: impl FnOnce(&mut Compiler) -> Result<T, Failed>) -> PyResult<T> {
        let mut compiler = lock(&self.compiler);
        let (result, messages) = (step(&mut compiler), compiler.take_messages(false));
        result.map_err(|Failed| slang_error(messages.trim_end()))
    }

    pub fn error(&self, errors: impl IntoIterator<Item = Diagnostic>) -> PyErr {
        let mut compiler = lock(&self.compiler);
        compiler.diagnostics.extend(errors);
        slang_error(compiler.take_messages(false).trim_end())
    }

    /// A fault of host code.
    pub fn fault(&self, message: &str, span: Span) -> PyErr {
        match lock(&self.compiler).sources.location(span) {
            Some(location) => slang_error(format!("{message}\n --> {location}")),
            None => slang_error(message),
        }
    }
}
