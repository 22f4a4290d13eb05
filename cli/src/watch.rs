//! `cargo slang run --watch`

use std::convert::Infallible;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, SystemTime};

use slang_build::Error;

use crate::failure::{Failure, tell};

/// Polling a program's few files costs little, and works on every file system.
const INTERVAL: Duration = Duration::from_millis(100);

fn states(files: &[PathBuf]) -> Vec<Option<(SystemTime, u64)>> {
    let state = |file: &PathBuf| file.metadata().and_then(|found| Ok((found.modified()?, found.len()))).ok();
    files.iter().map(state).collect()
}

/// Runs this command without `--watch`, and again whenever one of `files` changes. A process of its own
/// can be stopped in the middle of a program, and takes the program's libraries with it.
pub fn run(files: impl Fn() -> Vec<PathBuf>) -> Result<Infallible, Failure> {
    let mut arguments: Vec<_> = std::env::args_os().skip(1).collect();
    if let Some(flag) = arguments.iter().position(|argument| argument == "--watch") {
        arguments.remove(flag);
    }
    let own = std::env::current_exe().map_err(Error::io("find", Path::new("cargo-slang")))?;
    let failed = Error::io("run", &own);
    loop {
        let files = files();
        let mut known = states(&files);
        let (mut child, mut has_ended) =
            (Command::new(&own).args(&arguments).spawn().map_err(&failed)?, false);
        while states(&files) == known {
            if !has_ended && let Some(status) = child.try_wait().map_err(&failed)? {
                has_ended = true;
                tell(&format!("[{status}; waiting for a change]\n"));
            }
            std::thread::sleep(INTERVAL);
        }
        child.kill().and_then(|()| child.wait()).map_err(&failed)?;
        // An editor may save in several steps.
        while std::mem::replace(&mut known, states(&files)) != known {
            std::thread::sleep(INTERVAL);
        }
        tell("[changed; running again]\n");
    }
}
