//! Running the binary, and what a test does when a tool is missing.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;

use slang_runtime::Device;
pub use slang_test_support::{note_skipped, skip};

pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

pub fn has_tool(name: &str) -> bool {
    Command::new(name)
        .arg("--version")
        .output()
        .inspect_err(|_| skip(&format!("{name} is not installed")))
        .is_ok()
}

/// The tests give `c++` the flags of a Unix toolchain.
pub fn has_cpp() -> bool {
    if cfg!(windows) {
        note_skipped("C++ is linked here only as on Unix");
    }
    !cfg!(windows) && has_tool("c++")
}

pub fn has_wgpu() -> bool {
    Device::open_named("wgpu").inspect_err(|error| skip(&error.to_string())).is_ok()
}

/// The names of the devices that this machine has.
pub fn devices() -> Vec<&'static str> {
    if has_wgpu() { vec!["cpu", "wgpu"] } else { vec!["cpu"] }
}

pub fn validate_spirv(module: &Path) -> Outcome {
    Command::new("spirv-val").args(["--target-env", "vulkan1.3"]).arg(module).outcome()
}

/// The binary, with a cache that the tests share and no settings from outside.
pub fn cargo_slang(folder: &Path) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_cargo-slang"));
    command
        .current_dir(folder)
        .env("SLANG_CACHE_DIR", Path::new(env!("CARGO_TARGET_TMPDIR")).join("slang-cache"));
    // The mock driver pays no heed to this, and a real one has a check of its own in `bench/gpu`.
    command.env("CUDA_VISIBLE_DEVICES", "");
    command.env_remove("SLANG_DEVICE").env_remove("CARGO_TARGET_DIR");
    command
}

/// A temporary folder of files. Its name has a space, as users' do.
pub struct Scratch(tempfile::TempDir);

impl Scratch {
    pub fn new(files: &[(&str, &str)]) -> Self {
        let scratch = Self(tempfile::Builder::new().prefix("slang test ").tempdir().unwrap());
        files.iter().for_each(|(name, text)| scratch.write(name, text));
        scratch
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), contents).unwrap();
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.path(name)).unwrap()
    }

    pub fn text(&self, name: &str) -> String {
        String::from_utf8(self.read(name)).unwrap()
    }

    pub fn json(&self, name: &str) -> serde_json::Value {
        serde_json::from_slice(&self.read(name)).unwrap()
    }

    /// The binary, with the words of `line` as arguments.
    pub fn command(&self, line: &str) -> Command {
        let mut command = cargo_slang(self.0.path());
        command.args(line.split_whitespace().map(OsStr::new));
        command
    }

    pub fn run(&self, line: &str) -> Outcome {
        self.command(line).outcome()
    }
}

#[derive(Debug)]
pub struct Outcome {
    /// `None` after a signal.
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

pub trait Run {
    fn outcome(&mut self) -> Outcome;

    /// As on a machine with no Rust.
    fn without_rustc(&mut self) -> &mut Self;
}

impl Run for Command {
    fn outcome(&mut self) -> Outcome {
        let output = self.output().unwrap();
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        Outcome { status: output.status.code(), stdout: text(&output.stdout), stderr: text(&output.stderr) }
    }

    fn without_rustc(&mut self) -> &mut Self {
        self.env("RUSTC", repository().join("no such rustc"))
    }
}

impl Outcome {
    #[track_caller]
    pub fn exits(self, status: i32) -> Self {
        assert_eq!(self.status, Some(status), "\nstdout:\n{}\nstderr:\n{}", self.stdout, self.stderr);
        self
    }

    /// It succeeded, with exactly this output.
    #[track_caller]
    pub fn prints(self, expected: &str) {
        assert_eq!(self.exits(0).stdout, expected);
    }

    #[track_caller]
    pub fn says(self, words: &str) -> Self {
        assert!(self.stderr.contains(words), "{words:?} is not in:\n{}", self.stderr);
        self
    }
}

pub fn holds(bytes: &[u8], part: &[u8]) -> bool {
    bytes.windows(part.len()).any(|window| window == part)
}
