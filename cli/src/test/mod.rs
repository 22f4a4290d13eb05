//! `cargo slang test`: finds the `//TEST` directives of files, runs them, and reports.
//!
//! Whatever touches a test's code happens in a worker process, so that a crash or a hang fails
//! that test alone. One worker compiles a batch of tests with a call of rustc, and then each test
//! runs in a worker of its own.

mod arguments;
mod bind;
mod builder;
mod directive;
mod dump;
mod filecheck;
mod find;
mod gradients;
mod inputs;
mod judge;
mod process;
mod textures;
mod worker;

use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::builder::PossibleValuesParser;
use indicatif::{ProgressBar, ProgressStyle};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use slang_build::{Cache, Error};

use crate::failure::{Failure, output};
use directive::Directive;
pub use process::WORKER_COMMAND;
pub use worker::work;

/// Larger batches spare few calls of rustc, and cost more when one fails.
const MOST_TESTS_IN_A_BATCH: usize = 32;

/// Runs kernels as C++ on the `cpu` device, and host code as C++ too.
const CPP: &str = "cpp";

/// Only compiles the kernels, to machine code for an NVIDIA GPU.
const NVRTC: &str = "nvrtc";

/// Runs our own SPIR-V on the `wgpu` device, in place of what naga makes.
const SPIRV: &str = "spirv";

fn device_names() -> impl Iterator<Item = &'static str> {
    crate::run_targets::device_names().chain([CPP, NVRTC, SPIRV])
}

#[derive(clap::Args)]
pub struct Arguments {
    /// Files, or folders to search. With :LINE, only the directive on that line runs
    #[arg(value_name = "PATH[:LINE]", default_value = "tests")]
    paths: Vec<PathBuf>,

    /// Run on this device in place of the directive's; repeat it for several
    #[arg(long, value_parser = PossibleValuesParser::new(device_names()))]
    device: Vec<String>,

    /// Run only the files whose path has this text; repeat it for several
    #[arg(long, value_name = "TEXT")]
    filter: Vec<String>,
    /// Run only the directives of this category, as in //TEST(NAME); repeat it for several
    #[arg(long, value_name = "NAME")]
    category: Vec<String>,
    /// Test the cargo-slang in this folder, or in its `release` or `debug` folder [default: this one]
    #[arg(long, value_name = "DIR")]
    bindir: Option<PathBuf>,
    /// Optimize host code, and take the release build under --bindir [default]
    #[arg(long, conflicts_with = "debug")]
    release: bool,
    /// Do not optimize host code, and take the debug build under --bindir
    #[arg(long)]
    debug: bool,
    /// Run host code this way [default: compiled for EXECUTABLE, interpreted for INTERPRET]
    #[arg(long)]
    host: Option<HostMode>,

    /// Fail a test that takes longer to compile or to run
    #[arg(long, value_name = "SECONDS", default_value_t = 60, value_parser = clap::value_parser!(u32).range(1..))]
    timeout: u32,

    /// Write each test's result to this file
    #[arg(long, value_name = "OUT")]
    json: Option<PathBuf>,
}

#[derive(clap::ValueEnum, Clone, Copy, PartialEq, Serialize, Deserialize)]
enum HostMode {
    Compiled,
    Interpreted,
    Cpp,
}

/// One directive on one device.
#[derive(Clone, Serialize, Deserialize)]
struct Test {
    path: PathBuf,
    directive: Directive,
    device: String,
    host: HostMode,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Status {
    Passed,
    Failed,
    Skipped,
}

#[derive(Clone, Serialize, Deserialize)]
struct Verdict {
    status: Status,
    message: String,
}

impl Verdict {
    const PASSED: Self = Self { status: Status::Passed, message: String::new() };

    fn failed(message: impl ToString) -> Self {
        Self { status: Status::Failed, message: message.to_string() }
    }

    fn skipped(message: impl ToString) -> Self {
        Self { status: Status::Skipped, message: message.to_string() }
    }
}

/// A row of the JSON report.
#[derive(Serialize)]
struct Row {
    path: String,
    line: u32,
    device: String,
    #[serde(flatten)]
    verdict: Verdict,
}

pub fn run(arguments: &Arguments) -> Result<(), Failure> {
    let (tests, mut rows) = arguments.find_tests();
    if tests.is_empty() && rows.is_empty() {
        let filtered = if arguments.filter.is_empty() && arguments.category.is_empty() {
            ""
        } else {
            " that passes the filters"
        };
        return Err(Failure::Input(format!("there is no //TEST directive in the given paths{filtered}")));
    }
    rows.iter().try_for_each(print_row)?;

    let cache = Cache::of_user()?;
    let workers = process::Workers {
        program: arguments.compiler()?,
        cache: cache.folder().into(),
        limit: Duration::from_secs(arguments.timeout.into()),
        optimize: !arguments.debug,
    };
    // It draws only on a terminal.
    let style =
        ProgressStyle::with_template("{bar:40} {pos}/{len} tests, {elapsed}").expect("the template is valid");
    let progress = ProgressBar::new(tests.len() as u64).with_style(style);
    progress.enable_steady_tick(Duration::from_millis(500));
    let batch_size = tests.len().div_ceil(rayon::current_num_threads()).clamp(1, MOST_TESTS_IN_A_BATCH);
    let run_batch = |batch: &[Test]| -> Result<Vec<Row>, Failure> {
        let built = workers.build(batch);
        let run_test = |(slot, (test, built))| {
            let row = Test::row(
                test,
                Result::map_or_else(built, |verdict| verdict, |libraries| workers.run(test, slot, libraries)),
            );
            progress.inc(1);
            progress.suspend(|| print_row(&row)).map(|()| row)
        };
        batch.par_iter().zip(built).enumerate().map(run_test).collect()
    };
    let batches: Vec<_> = tests.par_chunks(batch_size).map(run_batch).collect::<Result<_, _>>()?;
    progress.finish_and_clear();
    rows.extend(batches.into_iter().flatten());

    if let Some(path) = &arguments.json {
        let json = format!("{:#}\n", serde_json::json!({ "tests": rows }));
        std::fs::write(path, json).map_err(Error::io("write", path))?;
    }
    let count = |status| rows.iter().filter(|row| row.verdict.status == status).count();
    let [passed, failed, skipped] = [Status::Passed, Status::Failed, Status::Skipped].map(count);
    output(format!("\n{passed} passed, {failed} failed, {skipped} skipped\n"))?;
    if failed == 0 { Ok(()) } else { Err(Failure::Reported) }
}

fn print_row(row: &Row) -> Result<(), Failure> {
    let Row { path, line, device, verdict } = row;
    let word = match verdict.status {
        Status::Passed => "passed ",
        Status::Failed => "FAILED ",
        Status::Skipped => "skipped",
    };
    let details: String = verdict.message.trim_end().lines().map(|line| format!("    {line}\n")).collect();
    output(format!("{word} {path}:{line} ({device})\n{details}"))
}

impl Test {
    fn row(&self, verdict: Verdict) -> Row {
        Row {
            path: self.path.display().to_string(),
            line: self.directive.line,
            device: self.device.clone(),
            verdict,
        }
    }
}

impl Arguments {
    /// The program that compiles and runs the tests.
    fn compiler(&self) -> Result<PathBuf, Failure> {
        let Some(folder) = &self.bindir else {
            return Ok(std::env::current_exe().map_err(Error::io("find", Path::new("cargo-slang")))?);
        };
        let name = format!("cargo-slang{}", std::env::consts::EXE_SUFFIX);
        let paths =
            [folder.join(if self.debug { "debug" } else { "release" }).join(&name), folder.join(name)];
        let missing = || format!("there is neither `{}` nor `{}`", paths[0].display(), paths[1].display());
        paths.iter().find(|path| path.is_file()).cloned().ok_or_else(|| Failure::Input(missing()))
    }
}
