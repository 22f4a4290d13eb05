//! Generated Rust or C++, and the direct call of its compiler.

use std::env::consts::DLL_SUFFIX;
use std::fs::File;
use std::io::ErrorKind;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use slang_compiler::cpu::{self, Form, InstructionSet};
use slang_compiler::host;
use wait_timeout::ChildExt;

use crate::{Error, NativeKernel};

/// The linkers of Windows would put the time into a library.
const REPRODUCIBLE_LINK: Option<&str> = match (cfg!(windows), cfg!(target_env = "msvc")) {
    (true, true) => Some("-Clink-arg=/Brepro"),
    (true, false) => Some("-Clink-arg=-Wl,--no-insert-timestamp,--image-base=0x10000000"),
    (false, _) => None,
};

#[derive(Clone, Copy)]
enum Tool {
    Rustc,
    Cpp,
}

/// Generated Rust that needs no other crate, or generated C++ that needs no library.
pub struct Crate {
    /// The text of its one file.
    pub source: String,
    tool: Tool,
    pub(crate) flags: Vec<String>,
    pub(crate) suffix: &'static str,
}

impl Crate {
    /// A shared library of kernels, for this machine.
    pub fn kernel_library<'a>(
        kernels: impl IntoIterator<Item = &'a NativeKernel>,
        sets: &[InstructionSet],
    ) -> Self {
        Self::kernels(kernels, sets, Form::Library, DLL_SUFFIX)
    }

    /// An object file of a kernel, for a rustc target.
    pub(crate) fn kernel_object(kernel: &NativeKernel, sets: &[InstructionSet], target: &str) -> Self {
        let mut object = Self::kernels([kernel], sets, Form::Object, ".o");
        object.flags.push(format!("--target={target}"));
        object
    }

    /// A shared library of stand-alone host code. See [`host::standalone_crate`].
    pub fn host_library(support: &str, modules: &[&str]) -> Self {
        let flags = host::STANDALONE_FLAGS.iter().map(ToString::to_string).collect();
        Self {
            source: host::standalone_crate(support, modules),
            tool: Tool::Rustc,
            flags,
            suffix: DLL_SUFFIX,
        }
    }

    /// A shared library of C++.
    pub fn cpp_library(source: String) -> Self {
        let flags = ["-std=c++17", "-shared", "-fPIC", "-O2", "-ffp-contract=off"].map(String::from).into();
        Self { source, tool: Tool::Cpp, flags, suffix: DLL_SUFFIX }
    }

    /// The same without optimization, which compiles sooner.
    pub fn unoptimized(mut self) -> Self {
        self.flags.push(match self.tool {
            Tool::Rustc => "-Copt-level=0".into(),
            Tool::Cpp => "-O0".into(),
        });
        self
    }

    fn kernels<'a>(
        kernels: impl IntoIterator<Item = &'a NativeKernel>,
        sets: &[InstructionSet],
        form: Form,
        suffix: &'static str,
    ) -> Self {
        let named: Vec<_> =
            kernels.into_iter().map(|kernel| (kernel.symbol.as_str(), &kernel.code)).collect();
        let flags = cpu::CODEGEN_FLAGS.iter().chain(form.rustc_flags()).map(ToString::to_string).collect();
        Self { source: cpu::assemble(&named, sets, form), tool: Tool::Rustc, flags, suffix }
    }
}

pub(crate) fn run_compiler(
    code: &Crate,
    name: &str,
    output: &Path,
    scratch: &Path,
    time_limit: Option<Duration>,
) -> Result<(), Error> {
    let (source, messages) = (scratch.join("source.txt"), scratch.join("messages.txt"));
    std::fs::write(&source, &code.source).map_err(Error::io("write", &source))?;
    let (variable, usual, input, missing, refused): (_, _, &[&str], _, fn(_) -> _) = match code.tool {
        Tool::Rustc => (
            "RUSTC",
            "rustc",
            &["-", "--crate-name", name, "--cap-lints=allow"],
            Error::NoRustc,
            Error::Rustc,
        ),
        Tool::Cpp => ("CXX", "c++", &["-x", "c++", "-"], Error::NoCpp, Error::Cpp),
    };
    let program = std::env::var_os(variable).filter(|program| !program.is_empty()).unwrap_or(usual.into());
    let mut command = Command::new(&program);
    if code.suffix == DLL_SUFFIX && matches!(code.tool, Tool::Rustc) {
        command.args(REPRODUCIBLE_LINK);
    }
    // From standard input, the source has no path that could end up in the output.
    command.args(input).args(&code.flags).arg("-o").arg(output);
    command.stdin(File::open(&source).map_err(Error::io("read", &source))?).stdout(Stdio::null());
    command.stderr(File::create(&messages).map_err(Error::io("write", &messages))?);

    let failed = Error::io("run", Path::new(&program));
    let mut child = command
        .spawn()
        .map_err(|cause| if cause.kind() == ErrorKind::NotFound { missing } else { failed(cause) })?;
    let status = match time_limit {
        Some(limit) => child.wait_timeout(limit),
        None => child.wait().map(Some),
    };
    match status.map_err(&failed)? {
        Some(status) if status.success() => Ok(()),
        Some(status) => {
            let text =
                slang_compiler::diagnostics::read_text(&messages).map_err(Error::io("read", &messages))?;
            Err(refused(format!("{text}({status})")))
        }
        None => {
            child.kill().and_then(|()| child.wait()).map_err(&failed)?;
            Err(refused("it ran out of time".into()))
        }
    }
}
