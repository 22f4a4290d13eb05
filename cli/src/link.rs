//! `cargo slang link`

use std::path::PathBuf;

use slang_build::Error;
use slang_link::Input;

use crate::failure::{Failure, refuse_to_replace};

#[derive(clap::Args)]
pub struct Arguments {
    /// SPIR-V modules, of which at least one has an entry point
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
    /// Where to write the linked module
    #[arg(short, value_name = "OUT")]
    output: PathBuf,
}

pub fn run(Arguments { files, output }: &Arguments) -> Result<(), Failure> {
    refuse_to_replace(output, files.iter().map(PathBuf::as_path))?;
    let read = |file: &PathBuf| {
        Ok((file.display().to_string(), std::fs::read(file).map_err(Error::io("read", file))?))
    };
    let contents = files.iter().map(read).collect::<Result<Vec<_>, Error>>()?;
    let inputs: Vec<_> = contents.iter().map(|(name, bytes)| Input { name, bytes }).collect();
    let linked = slang_link::link(&inputs).map_err(|error| Failure::Input(error.to_string()))?;
    Ok(std::fs::write(output, linked).map_err(Error::io("write", output))?)
}
