//! Runs programs on a device, through `cargo slang test`.

use std::path::{Path, PathBuf};
use std::process::Command;

use rayon::prelude::*;

use crate::program::{Program, test_file};
use crate::{Flavour, Outcome, oracle};

/// Opening a device takes as long as running many programs.
const PROGRAMS_IN_A_FILE: usize = 20;

const WIDTH_PROBE: &str = r#"//TEST:EXECUTABLE(filecheck=CHECK):
export int main()
{
    let device = Device.open();
    let width = device.buffer<uint>(1);
    __GPU_FOREACH(device, uint3(1, 1, 1), LAMBDA(uint3 id) { width[0] = WaveGetLaneCount(); });
    printf("width %u.\n", width[0]);
    return 0;
}
"#;

pub struct Runner {
    command: Box<dyn Fn() -> Command + Sync>,
    device: String,
    /// `None` if the device has neither waves nor barriers.
    wave_width: Option<u32>,
}

pub struct Failure {
    pub program: Program,
    /// A test of that program alone.
    pub file: String,
    pub message: String,
}

impl Runner {
    pub fn new(product: PathBuf, device: &str) -> Outcome<Self> {
        Self::with_command(move || Command::new(&product), device)
    }

    /// `command` starts cargo-slang.
    pub fn with_command(command: impl Fn() -> Command + Sync + 'static, device: &str) -> Outcome<Self> {
        let mut runner = Self { command: Box::new(command), device: device.into(), wave_width: None };
        let mut last = String::new();
        for width in [32, 8, 16, 64, 4, 128].into_iter().filter(|_| device != "cpp") {
            match runner.run(&[format!("{WIDTH_PROBE}// CHECK: width {width}.\n")])?.remove(0) {
                Some(message) => last = message,
                None => {
                    runner.wave_width = Some(width);
                    return Ok(runner);
                }
            }
        }
        if last.is_empty() {
            Ok(runner)
        } else {
            Err(format!("the width of a wave is unknown: {last}").into())
        }
    }

    pub fn can_run(&self, program: &Program) -> bool {
        self.wave_width.is_some() || !matches!(program.flavour, Flavour::Waves | Flavour::Barriers)
    }

    /// The programs that differ from the interpreter, or that the device fails on.
    pub fn failures(&self, programs: &[Program]) -> Outcome<Vec<Failure>> {
        let programs = self.with_digests(programs)?;
        let batches: Vec<_> = programs.chunks(PROGRAMS_IN_A_FILE).collect();
        let verdicts = self.run(&batches.iter().map(|batch| test_file(batch)).collect::<Vec<_>>())?;
        let mut failures = Vec::new();
        for (batch, message) in batches.into_iter().zip(verdicts) {
            let Some(message) = message else { continue };
            let alone = self.run_alone(batch)?;
            if alone.is_empty() {
                let message = format!("only together with the following programs: {message}");
                failures.push(Failure { program: batch[0].0.clone(), file: test_file(batch), message });
            }
            failures.extend(alone);
        }
        Ok(failures)
    }

    /// As [`Runner::failures`], where most are expected to fail.
    pub fn failures_alone(&self, programs: &[Program]) -> Outcome<Vec<Failure>> {
        self.run_alone(&self.with_digests(programs)?)
    }

    fn with_digests<'p>(&self, programs: &'p [Program]) -> Outcome<Vec<(&'p Program, u32)>> {
        let width = self.wave_width.unwrap_or(1);
        let digest = |program| oracle::digest(program, width).map(|digest| (program, digest));
        programs.par_iter().map(digest).collect()
    }

    fn run_alone(&self, programs: &[(&Program, u32)]) -> Outcome<Vec<Failure>> {
        let files: Vec<_> = programs.chunks(1).map(test_file).collect();
        let verdicts = self.run(&files)?.into_iter().zip(files).zip(programs);
        let failure = |((message, file), &(program, _)): ((Option<_>, _), &(&Program, _))| {
            Some(Failure { program: program.clone(), file, message: message? })
        };
        Ok(verdicts.filter_map(failure).collect())
    }

    /// For each file, why it did not pass.
    fn run(&self, files: &[String]) -> Outcome<Vec<Option<String>>> {
        let folder = tempfile::tempdir()?;
        let (tests, report) = (folder.path().join("tests"), folder.path().join("report.json"));
        std::fs::create_dir(&tests)?;
        for (index, file) in files.iter().enumerate() {
            std::fs::write(tests.join(format!("{index}.slang")), file)?;
        }
        let mut command = (self.command)();
        command.arg("test").arg(&tests).arg("--json").arg(&report).args([
            "--timeout",
            "600",
            "--device",
            &self.device,
        ]);
        if self.device != "cpp" {
            command.args(["--host", "interpreted"]);
        }
        let output = command.env("SLANG_CACHE_DIR", folder.path().join("cache")).output()?;
        let report =
            std::fs::read(report).map_err(|_| String::from_utf8_lossy(&output.stderr).into_owned())?;
        let report: serde_json::Value = serde_json::from_slice(&report)?;
        let mut verdicts = vec![Some("it did not run".to_owned()); files.len()];
        for row in report["tests"].as_array().into_iter().flatten() {
            let stem = row["path"].as_str().and_then(|path| Path::new(path).file_stem()?.to_str());
            let message = || row["message"].as_str().unwrap_or_default().trim_end().into();
            verdicts[stem.unwrap_or_default().parse::<usize>()?] = (row["status"] != "passed").then(message);
        }
        Ok(verdicts)
    }
}
