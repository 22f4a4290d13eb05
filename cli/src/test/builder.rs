//! Compiles the machine code of many tests with few calls of a compiler.

use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use slang_build::{Cache, Crate, Error};

use super::process::{Built, Progress, write_json};
use super::{Test, Verdict};
use crate::Failure;
use crate::execute::{Executable, Libraries, host_crate, kernel_crate};

pub struct Builder {
    pub cache: Cache,
    /// The time for one test.
    pub limit: Duration,
    pub optimize: bool,
    /// The file that tells the parent process what is being done.
    pub progress: PathBuf,
}

/// What one library holds.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Part {
    Host,
    Kernels,
    CppHost,
    CppKernels,
}

impl Part {
    fn is_in(self, executable: &Executable) -> bool {
        self.source(executable).is_some() || self == Self::Kernels && !executable.package.native.is_empty()
    }

    fn source(self, executable: &Executable) -> Option<&str> {
        match self {
            Self::Host => executable.host_module.as_deref(),
            Self::CppHost => executable.cpp_host.as_deref(),
            Self::CppKernels => executable.cpp_kernels.as_deref(),
            Self::Kernels => None,
        }
    }

    fn code<'a>(self, group: impl Iterator<Item = &'a Executable> + Clone) -> Result<Crate, Failure> {
        let sources: Vec<_> = group.clone().filter_map(|executable| self.source(executable)).collect();
        match self {
            Self::Host => Ok(host_crate(&sources)),
            Self::Kernels => kernel_crate(group.flat_map(|executable| &executable.package.native)),
            Self::CppHost => {
                Ok(Crate::cpp_library(slang_runtime::host::C_HEADER.to_owned() + &sources.concat()))
            }
            Self::CppKernels => Ok(Crate::cpp_library(sources.concat())),
        }
    }
}

impl Builder {
    pub fn build(&self, tests: &[(usize, Test)]) -> Result<Vec<Built>, Failure> {
        let (mut built, mut executables) = (Vec::new(), Vec::new());
        for (at, (slot, test)) in tests.iter().enumerate() {
            self.report(Progress::Compiling(at))?;
            let prepared = test.prepare(*slot).map(|prepared| executables.push((at, prepared.executable)));
            built.push(prepared.map(|()| Some(Libraries::default())));
        }
        for part in [Part::Host, Part::Kernels, Part::CppHost, Part::CppKernels] {
            let group: Vec<_> = executables.iter().filter(|(_, it)| part.is_in(it)).collect();
            self.link(&group, part, &mut built)?;
        }
        Ok(built)
    }

    /// Makes one library of one part of a group's tests. If the compiler fails, each half is tried alone.
    fn link(&self, group: &[&(usize, Executable)], part: Part, built: &mut [Built]) -> Result<(), Failure> {
        let Some(&&(first, _)) = group.first() else { return Ok(()) };
        let step = Progress::Linking { first, count: group.len(), part };
        self.report(step)?;
        let code = part.code(group.iter().map(|(_, it)| it))?;
        let code = if part != Part::Kernels && !self.optimize { code.unoptimized() } else { code };
        let compiled = self.cache.compile(&code, Some(self.limit * step.allowance()));
        if matches!(compiled, Err(Error::Rustc(_) | Error::Cpp(_))) && group.len() > 1 {
            return group.chunks(group.len().div_ceil(2)).try_for_each(|half| self.link(half, part, built));
        }
        for (at, _) in group {
            match (&mut built[*at], &compiled) {
                (Ok(Some(libraries)), Ok(path)) if matches!(part, Part::Host | Part::CppHost) => {
                    libraries.host = Some(path.clone())
                }
                (Ok(Some(libraries)), Ok(path)) => libraries.kernels = Some(path.clone()),
                (result @ Ok(_), Err(Error::NoRustc)) => *result = Ok(None),
                (result @ Ok(_), Err(missing @ Error::NoCpp)) => *result = Err(Verdict::skipped(missing)),
                (result @ Ok(_), Err(error)) => *result = Err(Verdict::failed(error)),
                _ => {}
            }
        }
        Ok(())
    }

    fn report(&self, step: Progress) -> Result<(), Error> {
        write_json(&self.progress, &step).map_err(Error::io("write", &self.progress))
    }
}
