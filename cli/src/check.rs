//! `cargo slang check`

use std::path::PathBuf;

use slang_build::LoadedProgram;

use crate::failure::{Failure, show};
use crate::source_options::{Purpose, SourceOptions};

#[derive(clap::Args)]
pub struct Arguments {
    /// Each is a program of its own [default: the programs of the crate in this folder]
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,

    #[command(flatten)]
    source: SourceOptions,
}

pub fn run(arguments: &Arguments) -> Result<(), Failure> {
    let files = arguments.files.iter().map(|file| Some(file.as_path()));
    let mut outcome = Ok(());
    for file in files.chain(arguments.files.is_empty().then_some(None)) {
        for LoadedProgram { mut compiler, module, .. } in
            arguments.source.load(file, Purpose::Check)?.programs
        {
            outcome = show(module.and_then(|module| compiler.check(&module)), &mut compiler).and(outcome);
        }
    }
    outcome
}
