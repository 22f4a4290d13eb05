//! Whether what a test did is what its file expects.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use similar::TextDiff;
use slang_build::Error;
use slang_compiler::diagnostics::read_text;

use super::{Test, Verdict, dump, filecheck};

/// The most lines of output that a failure shows.
const SHOWN_LINES: usize = 40;

/// What a test did, apart from what it printed.
#[derive(Default, Serialize, Deserialize)]
pub struct Observed {
    pub status: i32,
    /// The fault or the diagnostics. What a driver writes to standard error is no part of the test.
    pub errors: String,
    /// The output buffers of a kernel.
    pub dump: Option<String>,
}

pub fn judge(test: &Test, observed: &Observed, printed: &str) -> Verdict {
    let Observed { status, errors, dump } = observed;
    let report = format!(
        "result code = {status}\nstandard error = {{\n{errors}}}\nstandard output = {{\n{printed}}}\n"
    );
    let judged = match dump {
        Some(dump) => test.judge_dump(dump, &report),
        None => test.judge_report(observed, printed, &report),
    };
    match judged {
        Ok(()) => Verdict::PASSED,
        Err(mismatch) => Verdict::failed(mismatch.shown_with(dump.as_ref().unwrap_or(&report))),
    }
}

/// Why an output is wrong, and the whole of what is right if a file has that.
struct Mismatch(String, Option<String>);

impl From<String> for Mismatch {
    fn from(message: String) -> Self {
        Self(message, None)
    }
}

impl Mismatch {
    fn shown_with(self, output: &str) -> String {
        let tidy = |text: &str| {
            text.trim_end().lines().map(|line| format!("{}\n", line.trim_end())).collect::<String>()
        };
        let details = match self.1 {
            Some(expected) => TextDiff::configure()
                .timeout(std::time::Duration::from_secs(1))
                .diff_lines(&tidy(&expected), &tidy(output))
                .unified_diff()
                .header("expected", "actual")
                .to_string(),
            None => output.lines().map(|line| format!("| {line}\n")).collect(),
        };
        let shown: String = details.split_inclusive('\n').take(SHOWN_LINES).collect();
        format!("{}\n{shown}{}", self.0, if shown.len() < details.len() { "...\n" } else { "" })
    }
}

impl Test {
    fn judge_dump(&self, dump: &str, report: &str) -> Result<(), Mismatch> {
        if let Some(prefix) = self.directive.keys.get("filecheck") {
            filecheck::verify(&filecheck::checks(&self.source()?, prefix)?, report)?;
        }
        if let Some(prefix) = self.directive.keys.get("filecheck-buffer") {
            return Ok(filecheck::verify(&filecheck::checks(&self.source()?, prefix)?, dump)?);
        }
        match self.expected("expected.txt")? {
            Some(expected) => {
                dump::compare(dump, &expected).map_err(|message| Mismatch(message, Some(expected)))
            }
            None if self.directive.keys.contains_key("filecheck") => Ok(()),
            None => {
                Err("there is neither a `filecheck-buffer` key nor an .expected.txt file".to_owned().into())
            }
        }
    }

    fn judge_report(&self, observed: &Observed, printed: &str, report: &str) -> Result<(), Mismatch> {
        let first_error = observed.errors.lines().next().unwrap_or("no message");
        let failed = || format!("the result code is {}: {first_error}", observed.status);
        if let Some(prefix) = self.directive.keys.get("filecheck") {
            let source = self.source()?;
            let checks = filecheck::checks(&source, prefix)?;
            // A test that means to fail says so.
            let is_expected = |check: &filecheck::Check<'_>| {
                ["result code", "error"].iter().any(|words| check.pattern.starts_with(words))
            };
            if observed.status != 0 && !checks.iter().any(is_expected) {
                return Err(failed().into());
            }
            return Ok(filecheck::verify(&checks, report)?);
        }
        match self.expected("expected")? {
            Some(expected)
                if expected
                    .trim_end()
                    .lines()
                    .map(str::trim_end)
                    .eq(report.trim_end().lines().map(str::trim_end)) =>
            {
                Ok(())
            }
            Some(expected) => {
                Err(Mismatch("the output differs from the .expected file".into(), Some(expected)))
            }
            None if observed.status != 0 => Err(failed().into()),
            None if printed.is_empty() => Ok(()),
            None => {
                Err("there is output, but neither a `filecheck` key nor an .expected file".to_owned().into())
            }
        }
    }

    pub(super) fn source(&self) -> Result<String, String> {
        read_text(&self.path).map_err(|cause| Error::io("read", &self.path)(cause).to_string())
    }

    /// The directive's own file of expected output, or else the whole test's.
    fn expected(&self, extension: &str) -> Result<Option<String>, String> {
        let beside = |suffix: String| {
            let mut path = self.path.clone().into_os_string();
            path.push(suffix);
            PathBuf::from(path)
        };
        let paths = [format!(".{}.{extension}", self.directive.number), format!(".{extension}")].map(beside);
        let read =
            |path: PathBuf| read_text(&path).map_err(|cause| Error::io("read", &path)(cause).to_string());
        paths.into_iter().find(|path| path.exists()).map(read).transpose()
    }
}
