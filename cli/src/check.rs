//! `cargo slang check`

use std::path::PathBuf;

use slang_build::LoadedProgram;
use slang_compiler::HostRoots;

use crate::failure::{Failure, show};
use crate::source_options::SourceOptions;

#[derive(clap::Args)]
pub struct Arguments {
    /// Each is a program of its own [default: the programs of the crate in this folder]
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,

    #[command(flatten)]
    source: SourceOptions,
}

pub fn run(arguments: &Arguments) -> Result<(), Failure> {
    let (programs, _) = arguments.source.load(&arguments.files, HostRoots::Evident)?;
    let mut outcome = Ok(());
    for LoadedProgram { mut compiler, module, .. } in programs {
        outcome = show(module.and_then(|module| compiler.check(&module)), &mut compiler).and(outcome);
    }
    outcome
}
