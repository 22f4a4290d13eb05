//! Starts workers, and turns their crashes and hangs into verdicts.
//!
//! A job, its progress and its result are files in a folder of its own, so that standard output
//! is left to the test.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use wait_timeout::ChildExt;

use super::builder::Part;
use super::judge::{Observed, judge};
use super::{Test, Verdict};
use crate::execute::Libraries;

pub const WORKER_COMMAND: &str = "test-worker";
pub const JOB_FILE: &str = "job.json";
pub const PROGRESS_FILE: &str = "progress.json";
pub const RESULT_FILE: &str = "result.json";

/// A test that prints more loses its output stream, and so fails.
const MAX_OUTPUT_BYTES: u64 = 16 << 20;

/// A test's slot is its place in its batch, which makes its symbols unique there.
#[derive(Serialize, Deserialize)]
pub enum Job {
    /// Gives a [`Built`] for each test.
    Build { tests: Vec<(usize, Test)>, cache: PathBuf, limit: Duration, optimize: bool },
    /// Gives a `Result<Observed, Verdict>`.
    Run { test: Test, slot: usize, built: Native },
}

/// What rustc made for a test. It is `None` if there is no rustc.
pub type Native = Option<Libraries>;
pub type Built = Result<Native, Verdict>;

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Progress {
    /// The test at this place in the job is being compiled.
    Compiling(usize),
    /// This many tests, from this place on, are being compiled into one library.
    Linking { first: usize, count: usize, part: Part },
}

impl Progress {
    /// How many times the limit for one test this step may take.
    pub fn allowance(self) -> u32 {
        match self {
            Self::Compiling(_) => 1,
            Self::Linking { count, .. } => 1 + count as u32 / 8,
        }
    }
}

struct Lost {
    message: String,
    progress: Option<Progress>,
}

/// How workers are started.
pub struct Workers {
    /// The compiler under test.
    pub program: PathBuf,
    pub cache: PathBuf,
    /// The time that one may go without progress.
    pub limit: Duration,
    /// Whether host code is optimized.
    pub optimize: bool,
}

impl Workers {
    /// Compiles the machine code of a batch.
    pub fn build(&self, batch: &[Test]) -> Vec<Built> {
        let mut built: Vec<Built> = batch.iter().map(|_| Ok(Some(Libraries::default()))).collect();
        let mut groups = vec![
            batch.iter().cloned().enumerate().filter(|(_, test)| test.may_need_rustc()).collect::<Vec<_>>(),
        ];
        while let Some(mut tests) = groups.pop().filter(|tests| !tests.is_empty()) {
            let (cache, limit, optimize) = (self.cache.clone(), self.limit, self.optimize);
            match self.start::<Vec<Built>>(&Job::Build { tests: tests.clone(), cache, limit, optimize }) {
                Ok((results, _)) => {
                    tests.iter().zip(results).for_each(|((slot, _), result)| built[*slot] = result)
                }
                Err(lost) if tests.len() == 1 => built[tests[0].0] = Err(Verdict::failed(lost.message)),
                // The test that stopped the compiler is left out of the next try.
                Err(Lost { message, progress: Some(Progress::Compiling(at)) }) => {
                    built[tests.remove(at).0] = Err(Verdict::failed(message));
                    groups.push(tests);
                }
                Err(_) => groups.extend([tests.split_off(tests.len() / 2), tests]),
            }
        }
        built
    }

    pub fn run(&self, test: &Test, slot: usize, built: Native) -> Verdict {
        match self.start::<Result<Observed, Verdict>>(&Job::Run { test: test.clone(), slot, built }) {
            Ok((Ok(observed), printed)) => judge(test, &observed, &printed),
            Ok((Err(verdict), _)) => verdict,
            Err(lost) => Verdict::failed(lost.message),
        }
    }

    /// Has a worker do a job, and gives its result and what it printed.
    fn start<R: DeserializeOwned>(&self, job: &Job) -> Result<(R, String), Lost> {
        let limit = self.limit;
        let unable = |cause: std::io::Error| Lost {
            message: format!("cannot start a worker: {cause}"),
            progress: None,
        };
        let folder = tempfile::tempdir().map_err(unable)?;
        write_json(&folder.path().join(JOB_FILE), job).map_err(unable)?;
        let mut command = Command::new(&self.program);
        command
            .arg(WORKER_COMMAND)
            .arg(folder.path())
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        let mut child = command.spawn().map_err(unable)?;
        let (stdout, stderr) = child.stdout.take().zip(child.stderr.take()).expect("both are piped");

        let progress = || read_json(&folder.path().join(PROGRESS_FILE)).ok();
        let (status, printed, errors) = std::thread::scope(|scope| {
            let (printed, errors) = (scope.spawn(|| capture(stdout)), scope.spawn(|| capture(stderr)));
            let (mut step, mut waits) = (None, 0);
            let status = loop {
                let waited = child.wait_timeout(limit);
                waits = if std::mem::replace(&mut step, progress()) == step { waits + 1 } else { 0 };
                match waited {
                    Ok(Some(status)) => break Some(status),
                    // The worker gets one wait more than rustc, so that it can end that itself.
                    Ok(None) if step.is_some_and(|step: Progress| waits <= step.allowance()) => {}
                    _ => break child.kill().and_then(|()| child.wait()).ok().and(None),
                }
            };
            (status, printed.join().unwrap_or_default(), errors.join().unwrap_or_default())
        });
        let message = match (status, read_json(&folder.path().join(RESULT_FILE))) {
            (Some(status), Ok(result)) if status.success() => return Ok((result, printed)),
            (Some(status), _) => format!("it crashed ({status}): {}", errors.trim()),
            (None, _) => format!("it did not end within {} s", limit.as_secs()),
        };
        Err(Lost { message, progress: progress() })
    }
}

fn capture(stream: impl Read) -> String {
    let mut bytes = Vec::new();
    // After an error, what was read so far is all there is.
    let _ = stream.take(MAX_OUTPUT_BYTES).read_to_end(&mut bytes);
    String::from_utf8_lossy(&bytes).into_owned()
}

pub fn write_json(path: &Path, value: &impl Serialize) -> std::io::Result<()> {
    std::fs::write(path, serde_json::to_vec(value)?)
}

pub fn read_json<T: DeserializeOwned>(path: &Path) -> std::io::Result<T> {
    Ok(serde_json::from_slice(&std::fs::read(path)?)?)
}
