//! The flags that say how source is read, which every command that compiles shares.

use std::path::{Path, PathBuf};

use slang_build::{Candidate, LoadedProgram, Project, available_targets};
use slang_compiler::{HostRoots, Options, ShaderTarget, Targets};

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

/// Why a command loads a program.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Check,
    Inspect,
    /// To be run without an application around it.
    Build,
}

/// Programs, and what their crate builds them for.
pub struct Loaded {
    pub programs: Vec<LoadedProgram>,
    targets: Option<Targets>,
    pub shader_targets: Vec<ShaderTarget>,
    /// The folder of their crate, if they have one.
    pub root: Option<PathBuf>,
}

impl Loaded {
    pub fn targets(&self) -> Targets {
        self.targets.clone().unwrap_or_else(available_targets)
    }

    fn of(project: Project, programs: Vec<LoadedProgram>) -> Self {
        let root = Some(project.root().into());
        Self { programs, root, targets: project.targets, shader_targets: project.shader_targets }
    }
}

impl SourceOptions {
    pub fn added_to(&self, mut options: Options) -> Options {
        options.include_dirs.extend(self.include.iter().cloned());
        for define in &self.define {
            // As with slangc, a macro without a value is empty.
            let (name, value) = define.split_once('=').unwrap_or((define, ""));
            options.defines.retain(|(known, _)| known != name);
            options.defines.push((name.to_owned(), value.to_owned()));
        }
        options
    }

    /// Loads a file or, without one, the programs of the crate around the current folder.
    pub fn load(&self, file: Option<&Path>, purpose: Purpose) -> Result<Loaded, Failure> {
        let mut project = Project::around(file.and_then(Path::parent).unwrap_or(Path::new("")))?;
        let adjust = |candidate: &mut Candidate, is_in_crate: bool| {
            if purpose != Purpose::Build {
                *candidate = candidate.clone().for_check(is_in_crate);
            }
            let options = &mut candidate.options;
            *options = self.added_to(std::mem::take(options));
            if purpose == Purpose::Inspect {
                (options.host_roots, options.has_application) = (HostRoots::All, true);
            }
        };
        let Some(file) = file else {
            project.candidates.iter_mut().for_each(|candidate| adjust(candidate, true));
            let mut programs = project.load_programs()?;
            if purpose == Purpose::Check {
                let mut modules = project.shipped_modules()?;
                modules.iter_mut().for_each(|module| adjust(module, true));
                programs.extend(project.load_all(&modules, true));
            }
            return Ok(Loaded::of(project, programs));
        };
        let Some(mut candidate) = project.candidate_for(file)? else {
            let mut alone = Candidate::of_file(file, Options::default());
            adjust(&mut alone, false);
            let programs = vec![LoadedProgram::from_file(file, &alone.options)];
            return Ok(Loaded { programs, targets: None, shader_targets: Vec::new(), root: None });
        };
        adjust(&mut candidate, true);
        let program = project.load(&candidate);
        Ok(Loaded::of(project, vec![program]))
    }
}
