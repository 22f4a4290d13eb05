//! The flags that say how source is read, which every command that compiles shares.

use std::path::PathBuf;

use slang_build::{LoadedProgram, Project, available_targets};
use slang_compiler::{HostRoots, Options, Targets};

use crate::Failure;

#[derive(clap::Args, Clone, Default, Debug)]
pub struct SourceOptions {
    /// Search this folder for includes and imports
    #[arg(short = 'I', value_name = "DIR")]
    pub include: Vec<PathBuf>,

    /// Define a macro
    #[arg(short = 'D', value_name = "NAME[=VALUE]")]
    pub define: Vec<String>,
}

impl SourceOptions {
    pub fn added_to(&self, mut options: Options) -> Options {
        options.include_dirs.extend(self.include.iter().cloned());
        options.defines.extend(self.define.iter().map(|define| {
            // As with slangc, a macro without a value is empty.
            let (name, value) = define.split_once('=').unwrap_or((define, ""));
            (name.to_owned(), value.to_owned())
        }));
        options
    }

    /// Loads each file as a program or, if there are none, the project in the current folder.
    pub fn load(
        &self,
        files: &[PathBuf],
        host_roots: HostRoots,
    ) -> Result<(Vec<LoadedProgram>, Targets), Failure> {
        // A check makes nothing that would have to be linked.
        let links_cpp = host_roots == HostRoots::Evident;
        if files.is_empty() {
            let mut project = Project::in_current_folder()?;
            project.options = self.added_to(Options { host_roots, links_cpp, ..project.options });
            return Ok((project.load()?, project.targets.unwrap_or_else(available_targets)));
        }
        let options = self.added_to(Options { host_roots, links_cpp, ..Options::default() });
        Ok((files.iter().map(|file| LoadedProgram::from_file(file, &options)).collect(), available_targets()))
    }
}
