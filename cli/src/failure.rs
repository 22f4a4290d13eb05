//! How a command ends badly, and how it talks to the user.

use std::io::Write;
use std::path::Path;

use slang_compiler::{Compiler, Failed};

use crate::messages;

#[derive(Debug)]
pub enum Failure {
    /// The user has been told already.
    Reported,
    /// Something is wrong with the input or the environment.
    Input(String),
    /// The command line is wrong.
    Usage(String),
}

impl Failure {
    /// Prints the failure, and gives the exit status.
    pub fn report(self) -> i32 {
        if !matches!(self, Self::Reported) {
            tell(&messages::plain_error(&self.to_string()));
        }
        if matches!(self, Self::Usage(_)) { 2 } else { 1 }
    }
}

impl std::fmt::Display for Failure {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Reported => Ok(()),
            Self::Input(message) | Self::Usage(message) => f.write_str(message),
        }
    }
}

impl From<Failed> for Failure {
    fn from(_: Failed) -> Self {
        Self::Reported
    }
}

impl From<slang_build::Error> for Failure {
    fn from(error: slang_build::Error) -> Self {
        match error {
            slang_build::Error::Config(mut compiler) => {
                tell(&messages::take(&mut compiler));
                Self::Reported
            }
            _ => Self::Input(error.to_string()),
        }
    }
}

impl From<slang_runtime::Error> for Failure {
    fn from(error: slang_runtime::Error) -> Self {
        Self::Input(error.to_string())
    }
}

/// Writes to standard error. If that is closed, there is nobody left to tell.
pub fn tell(text: &str) {
    let _ = std::io::stderr().write_all(text.as_bytes());
}

/// Writes to standard output.
pub fn output(bytes: impl AsRef<[u8]>) -> Result<(), Failure> {
    let mut stdout = std::io::stdout().lock();
    let written = stdout.write_all(bytes.as_ref()).and_then(|()| stdout.flush());
    written.map_err(|cause| Failure::Input(format!("cannot write to standard output: {cause}")))
}

/// Prints the compiler's diagnostics so far, and passes on the outcome of its last step.
pub fn show<T>(outcome: Result<T, Failed>, compiler: &mut Compiler) -> Result<T, Failure> {
    if !compiler.diagnostics.is_empty() {
        tell(&messages::take(compiler));
    }
    Ok(outcome?)
}

/// Fails if writing `output` would destroy one of `inputs`.
pub fn refuse_to_replace<'a>(
    output: &Path,
    mut inputs: impl Iterator<Item = &'a Path>,
) -> Result<(), Failure> {
    if output
        .canonicalize()
        .is_ok_and(|real| inputs.any(|input| input.canonicalize().is_ok_and(|input| input == real)))
    {
        return Err(Failure::Usage(format!("the output `{}` is one of the inputs", output.display())));
    }
    Ok(())
}
