//! Which directives the command line asks for, and on which devices.

use std::path::{Path, PathBuf};

use slang_build::{Error, source_files};
use slang_compiler::diagnostics::read_text;
use slang_runtime::Device;

use super::directive::{self, Directive, Kind};
use super::{Arguments, CPP, HostMode, Row, Test, Verdict, arguments, device_names};

impl Arguments {
    /// The tests to run, and the results that need no run.
    pub(super) fn find_tests(&self) -> (Vec<Test>, Vec<Row>) {
        let (mut tests, mut rows) = (Vec::new(), Vec::new());
        for given in &self.paths {
            let (root, line) = split_line(given);
            let mut refuse = |path: &Path, error: String| {
                let (path, line) = (path.display().to_string(), line.unwrap_or(0));
                rows.push(Row { path, line, device: "none".into(), verdict: Verdict::failed(error) });
            };
            let files = if root.is_dir() { source_files(root, true) } else { Ok(vec![root.into()]) };
            let files = files.map_err(|error| refuse(root, error.to_string())).unwrap_or_default();
            let is_wanted = |path: &PathBuf| {
                self.filter.is_empty() || self.filter.iter().any(|text| path.to_string_lossy().contains(text))
            };
            for path in files.into_iter().filter(is_wanted) {
                let directives =
                    read_text(&path).map_err(|cause| Error::io("read", &path)(cause).to_string());
                match directives.and_then(|text| directive::find(&text, line)) {
                    Ok(directives) => {
                        tests.extend(directives.iter().flat_map(|directive| self.tests_of(&path, directive)))
                    }
                    Err(error) => refuse(&path, error),
                }
            }
        }
        tests.retain(|test| {
            let reason = test.reason_to_skip();
            rows.extend(reason.as_ref().map(|reason| test.row(Verdict::skipped(reason))));
            reason.is_none()
        });
        (tests, rows)
    }

    fn tests_of(&self, path: &Path, directive: &Directive) -> Vec<Test> {
        let kind = directive.kind();
        let is_wanted =
            self.category.is_empty() || self.category.iter().any(|name| directive.categories.contains(name));
        let devices = match kind {
            _ if !is_wanted => Vec::new(),
            None | Some(Kind::Simple) => vec!["none"],
            _ if !self.device.is_empty() => self.device.iter().map(String::as_str).collect(),
            Some(Kind::Compute) => vec![arguments::backend(&directive.arguments).device],
            Some(Kind::Executable | Kind::Interpret) => vec!["auto"],
        };
        let host = self.host.unwrap_or(if kind == Some(Kind::Interpret) {
            HostMode::Interpreted
        } else {
            HostMode::Compiled
        });
        let test = |device: &str| {
            // A lone kernel is compiled for one target, so that must be known. A program chooses as it runs.
            let default =
                (device == "auto" && kind == Some(Kind::Compute)).then(Device::open).and_then(Result::ok);
            let device = default.map_or(device, |device| device.name()).to_owned();
            let host = if device == CPP { self.host.unwrap_or(HostMode::Cpp) } else { host };
            Test { path: path.into(), directive: directive.clone(), device, host }
        };
        devices.into_iter().map(test).collect()
    }
}

impl Test {
    fn reason_to_skip(&self) -> Option<String> {
        match self.directive.kind() {
            None => Some(format!("`{}` tests are not supported", self.directive.command)),
            Some(Kind::Simple) => None,
            Some(_) if device_names().any(|name| name == self.device) => None,
            Some(_) => Some(format!("there is no `{}` device; choose another with --device", self.device)),
        }
    }
}

/// Splits `PATH:LINE`, unless the whole is the name of a file.
fn split_line(given: &Path) -> (&Path, Option<u32>) {
    let split = given.to_str().and_then(|text| text.rsplit_once(':')).filter(|_| !given.exists());
    split.and_then(|(path, line)| Some((Path::new(path), Some(line.parse().ok()?)))).unwrap_or((given, None))
}
