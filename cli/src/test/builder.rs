//! Compiles the machine code of many tests with few calls of rustc.

use std::path::PathBuf;
use std::time::Duration;

use slang_build::{Cache, Error};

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

impl Builder {
    pub fn build(&self, tests: &[(usize, Test)]) -> Result<Vec<Built>, Failure> {
        let (mut built, mut executables) = (Vec::new(), Vec::new());
        for (at, (slot, test)) in tests.iter().enumerate() {
            self.report(Progress::Compiling(at))?;
            let prepared = test.prepare(*slot).map(|prepared| executables.push((at, prepared.executable)));
            built.push(prepared.map(|()| Some(Libraries::default())));
        }
        let hosts: Vec<_> = executables.iter().filter(|(_, it)| it.host_module.is_some()).collect();
        self.link(&hosts, true, &mut built)?;
        let kernels: Vec<_> = executables.iter().filter(|(_, it)| !it.package.native.is_empty()).collect();
        self.link(&kernels, false, &mut built)?;
        Ok(built)
    }

    /// Makes one library of a group's host code, or of its kernels. If rustc fails, each half is tried alone.
    fn link(
        &self,
        group: &[&(usize, Executable)],
        is_host: bool,
        built: &mut [Built],
    ) -> Result<(), Failure> {
        let Some(&&(first, _)) = group.first() else { return Ok(()) };
        let step = Progress::Linking { first, count: group.len(), is_host };
        self.report(step)?;
        let code = match is_host {
            true => {
                host_crate(&group.iter().flat_map(|(_, it)| it.host_module.as_deref()).collect::<Vec<_>>())
            }
            false => kernel_crate(group.iter().flat_map(|(_, it)| &it.package.native))?,
        };
        let code = if is_host && !self.optimize { code.unoptimized() } else { code };
        let compiled = self.cache.compile(&code, Some(self.limit * step.allowance()));
        if matches!(compiled, Err(Error::Rustc(_))) && group.len() > 1 {
            return group
                .chunks(group.len().div_ceil(2))
                .try_for_each(|half| self.link(half, is_host, built));
        }
        for (at, _) in group {
            match (&mut built[*at], &compiled) {
                (Ok(Some(libraries)), Ok(path)) if is_host => libraries.host = Some(path.clone()),
                (Ok(Some(libraries)), Ok(path)) => libraries.kernels = Some(path.clone()),
                (result @ Ok(_), Err(Error::NoRustc)) => *result = Ok(None),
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
