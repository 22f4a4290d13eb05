//! The work of a build script: finding out which programs are out of date, and building those.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use slang_compiler::Target;
use slang_compiler::diagnostics::Span;

use crate::cargo::{self, variable};
use crate::embed::{Embedder, MODULE_FILE};
use crate::resolve::CargoBuild;
use crate::stamp::{Inputs, Stamp, hash};
use crate::{Candidate, Error, LoadedProgram, Nvrtc, Project, nvrtc, project};

const STAMP_FILE: &str = "stamp.json";

/// Compiles the crate's Slang programs for `slang_runtime::include_program!`. Call it from `build.rs`.
///
/// The programs are those of `slang.toml` or, without one, each `src/*.slang` that no other imports
/// or includes. Warnings and errors go to cargo, and after an error the script ends.
pub fn build() {
    let jobs = variable("NUM_JOBS").ok().and_then(|jobs| jobs.parse().ok()).unwrap_or(0);
    // These threads hold and drop the IR, which is as deep as the source.
    let pool =
        rayon::ThreadPoolBuilder::new().num_threads(jobs).stack_size(slang_compiler::STACK_BYTES).build();
    let pool = pool.map_err(|cause| Error::Setup(format!("cannot start a thread: {cause}")));
    match pool.and_then(|pool| pool.install(build_programs)) {
        Ok(true) => return,
        Ok(false) => {}
        Err(error @ Error::Config(_)) => cargo::report("error", &error.to_string()),
        Err(error) => cargo::report("error", &format!("error: {error}")),
    }
    // The reported errors fail the build. After another status, cargo would also dump all of this output.
    std::process::exit(i32::from(variable("OUT_DIR").is_err()))
}

/// What a file's stamp keeps.
#[derive(Clone, Serialize, Deserialize)]
struct Outcome {
    /// Unset for a file that is only a part of some program.
    is_built: bool,
    /// The libraries that it was loaded with, if it needed any.
    libraries: Option<String>,
    warnings: String,
}

/// A candidate, as far as this run has needed to look at it.
struct Examined {
    stamp: Stamp<Outcome>,
    /// `None` if the stamp is an earlier run's, and still holds.
    loaded: Option<LoadedProgram>,
}

struct Script {
    project: Project,
    embedder: Embedder,
    /// Stands for all that the output of every program depends on.
    key: String,
}

/// Gives whether the Slang source was free of errors.
fn build_programs() -> Result<bool, Error> {
    let script = Script::new(CargoBuild::from_environment()?)?;
    let Script { project, embedder, .. } = &script;
    let candidates = &project.candidates;
    let examined: Vec<_> = candidates.par_iter().map(|candidate| script.examine(candidate)).collect();
    let is_program = match project.searched {
        Some(_) => project::roots(candidates, examined.iter().map(|file| file.stamp.inputs.existing())),
        None => vec![true; candidates.len()],
    };
    let programs = candidates.iter().zip(&is_program).filter(|(_, is_program)| **is_program);
    let names: Vec<_> = programs.map(|(program, _)| program.name.as_str()).collect();
    project.check_names(names.iter().copied())?;
    remove_dropped_programs(&embedder.build.out, &names)?;

    let finish = |(candidate, examined, is_program)| match is_program {
        true => script.build(candidate, examined),
        false => script.keep_part(candidate, examined).map(Ok),
    };
    let outcomes: Vec<_> =
        (candidates, examined, is_program).into_par_iter().map(finish).collect::<Result<_, _>>()?;
    // Programs that share a module have the same to say of it.
    let (mut inputs, mut said) = (Inputs::default(), BTreeSet::new());
    for outcome in &outcomes {
        let (level, text) = match outcome {
            Ok(stamp) => ("warning", &stamp.result.warnings),
            Err(errors) => ("error", errors),
        };
        text.split_inclusive("\n\n")
            .filter(|text| said.insert((level, *text)))
            .for_each(|text| cargo::report(level, text));
        inputs.0.extend(outcome.iter().flat_map(|stamp| stamp.inputs.0.clone()));
    }
    script.watch(inputs)?;
    cargo::instruct("rustc-link-search=native", &embedder.build.out)?;
    Ok(outcomes.iter().all(Result::is_ok))
}

impl Script {
    fn new(build: CargoBuild) -> Result<Self, Error> {
        let mut project = Project::at(Path::new(""))?;
        project.build = Some(build.clone());
        for Candidate { name, options, cpp, .. } in &mut project.candidates {
            *name = slang_compiler::host::module_name(name);
            (options.has_application, options.links_cpp) = (true, !cpp.is_empty());
        }
        let mut targets = project.targets.clone().unwrap_or_else(cargo::runtime_targets);
        // It stands in for whichever devices the project lists.
        if cargo::runtime_targets().contains(Target::Check) && !targets.contains(Target::Check) {
            targets.optional.push(Target::Check);
        }
        let mut settings = Vec::new();
        if targets.contains(Target::Cuda) {
            nvrtc::VARIABLES.iter().for_each(|name| println!("cargo::rerun-if-env-changed={name}"));
            settings.extend(nvrtc::VARIABLES.map(std::env::var_os));
        }
        if targets.optional.contains(&Target::Cuda)
            && let Err(missing) = Nvrtc::get()
        {
            cargo::report("warning", &format!("the kernels get no code for `cuda`: {missing}"));
            targets.optional.retain(|&target| target != Target::Cuda);
        }
        let embedder = Embedder {
            owner: format!("{}-{}", variable("CARGO_PKG_NAME")?, variable("CARGO_PKG_VERSION")?),
            has_graphics: targets.contains(Target::Wgpu) && cargo::runtime_targets().contains(Target::Wgpu),
            instruction_sets: cargo::instruction_sets()?,
            shader_targets: project.shader_targets.clone(),
            targets,
            build,
        };
        let parts = embedder.build.out.join("part-stamps");
        std::fs::create_dir_all(&parts).map_err(Error::io("create", &parts))?;
        // The compiler is a part of this executable.
        let compiler = std::env::current_exe()
            .and_then(std::fs::metadata)
            .and_then(|file| Ok((file.len(), file.modified()?)));
        let compiler = compiler.map_err(Error::io("read", Path::new("the build script")))?;
        Ok(Self { key: format!("{compiler:?} {embedder:?} {settings:?}"), project, embedder })
    }

    fn key_of(&self, candidate: &Candidate) -> String {
        let mut candidate = candidate.clone();
        // An edit elsewhere in `slang.toml` moves these.
        let options = &mut candidate.options;
        options
            .constants
            .iter_mut()
            .chain(&mut options.instances)
            .for_each(|setting| setting.span = Span::NONE);
        hash(&format!("{} {candidate:?}", self.key))
    }

    /// Where the stamp of a program is, and where that of a part is. No program has a `-` in its name.
    fn stamp_files(&self, candidate: &Candidate) -> [PathBuf; 2] {
        let (out, source) = (&self.embedder.build.out, candidate.source.to_string_lossy());
        [out.join(&candidate.name).join(STAMP_FILE), out.join("part-stamps").join(hash(&source))]
    }

    fn libraries(&self) -> Option<String> {
        self.project.libraries().ok().map(|libraries| format!("{:?}", libraries.result))
    }

    fn examine(&self, candidate: &Candidate) -> Examined {
        let key = self.key_of(candidate);
        let known = self
            .stamp_files(candidate)
            .into_iter()
            .filter_map(|file| Stamp::<Outcome>::read_if_current(&file, &key));
        // Nothing tells us which headers C++ includes.
        let holds = |stamp: &Stamp<Outcome>| {
            candidate.cpp.is_empty()
                && (stamp.result.libraries.is_none() || stamp.result.libraries == self.libraries())
        };
        if let Some(stamp) = { known }.find(holds) {
            return Examined { stamp, loaded: None };
        }
        let loaded = self.project.load(candidate);
        Examined { stamp: self.stamp(key, &loaded, false), loaded: Some(loaded) }
    }

    fn stamp(&self, key: String, loaded: &LoadedProgram, is_built: bool) -> Stamp<Outcome> {
        let libraries = loaded.candidate.options.libraries.first().and_then(|_| self.libraries());
        let result = Outcome { is_built, libraries, warnings: String::new() };
        Stamp { key, inputs: Inputs::of_sources(&loaded.compiler.sources), result }
    }

    fn keep_part(
        &self,
        candidate: &Candidate,
        Examined { stamp, .. }: Examined,
    ) -> Result<Stamp<Outcome>, Error> {
        let stamp =
            Stamp { result: Outcome { is_built: false, warnings: String::new(), ..stamp.result }, ..stamp };
        stamp.write(&self.stamp_files(candidate)[1]).map(|()| stamp)
    }

    /// Gives the program's stamp, or else its diagnostics.
    fn build(
        &self,
        candidate: &Candidate,
        Examined { stamp, loaded }: Examined,
    ) -> Result<Result<Stamp<Outcome>, String>, Error> {
        if stamp.result.is_built {
            return Ok(Ok(stamp));
        }
        let mut loaded = loaded.unwrap_or_else(|| self.project.load(candidate));
        let [file, _] = self.stamp_files(candidate);
        // A build that is cut short must not leave the old stamp with new files.
        remove_if_present(&file)?;
        let outcome = self.embedder.embed(&mut loaded)?;
        let messages = loaded.compiler.take_messages(false);
        if outcome.is_err() {
            return Ok(Err(messages));
        }
        let mut stamp = self.stamp(stamp.key, &loaded, true);
        stamp.result.warnings = messages;
        stamp.write(&file).map(|()| Ok(stamp))
    }

    fn watch(&self, mut inputs: Inputs) -> Result<(), Error> {
        inputs.add(&self.project.config.path);
        inputs
            .0
            .extend(self.project.searched_libraries().into_iter().flat_map(|found| found.inputs.0.clone()));
        inputs.existing().chain(self.project.searched.as_deref()).try_for_each(cargo::watch)?;
        cargo::watch_missing(&inputs.missing().map(Path::to_owned).collect(), &self.embedder.build)
    }
}

/// Cargo keeps `OUT_DIR`, so without this a program whose source is gone could still be included.
fn remove_dropped_programs(out: &Path, programs: &[&str]) -> Result<(), Error> {
    let folders = std::fs::read_dir(out).map_err(Error::io("read", out))?.flatten();
    let dropped = folders.filter(|folder| programs.iter().all(|name| folder.file_name() != *name));
    dropped
        .flat_map(|folder| [STAMP_FILE, MODULE_FILE].map(|file| folder.path().join(file)))
        .try_for_each(|file| remove_if_present(&file))
}

fn remove_if_present(file: &Path) -> Result<(), Error> {
    if file.is_file() { std::fs::remove_file(file).map_err(Error::io("remove", file)) } else { Ok(()) }
}
