//! The `cargo slang` command.

mod build;
mod check;
mod compile;
mod devices;
mod execute;
mod failure;
mod interpret;
mod link;
mod messages;
mod run;
mod source_options;
mod test;

use std::ffi::OsString;
use std::path::PathBuf;

use clap::{Parser, Subcommand};

use failure::Failure;

#[derive(Parser)]
#[command(name = "cargo-slang", bin_name = "cargo slang", version, about)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// How diagnostics are written to standard error
    #[arg(long, global = true, value_name = "FORMAT", value_enum, default_value_t)]
    message_format: messages::MessageFormat,
}

#[derive(Subcommand)]
enum Command {
    /// Build and run a program, with no cargo project
    Run(run::Arguments),
    /// Compile to SPIR-V, CUDA, C++ or a shading language, with slangc's flags
    Compile(Box<compile::Arguments>),
    /// Link SPIR-V libraries into a module for Vulkan
    Link(link::Arguments),
    /// Look for errors, and make no output
    Check(check::Arguments),
    /// Write a program's blobs, host code and manifest to a folder
    Build(build::Arguments),
    /// Run the //TEST directives of files
    Test(test::Arguments),
    /// List the devices, and why any is unavailable
    Devices,
    /// Does one job for `test`, in a process whose crash harms no other
    #[command(hide = true, name = test::WORKER_COMMAND)]
    Worker { folder: PathBuf },
}

fn main() {
    let Cli { command, message_format } = Cli::parse_from(arguments());
    message_format.install();
    let outcome = slang_compiler::with_deep_stack(|| match command {
        Command::Run(arguments) => run::run(arguments),
        Command::Compile(arguments) => compile::run(&arguments).map(|()| 0),
        Command::Link(arguments) => link::run(&arguments).map(|()| 0),
        Command::Check(arguments) => check::run(&arguments).map(|()| 0),
        Command::Build(arguments) => build::run(&arguments).map(|()| 0),
        Command::Test(arguments) => test::run(&arguments).map(|()| 0),
        Command::Worker { folder } => test::work(&folder).map(|()| 0),
        Command::Devices => devices::run().map(|()| 0),
    });
    std::process::exit(outcome.unwrap_or_else(Failure::report))
}

fn arguments() -> Vec<OsString> {
    let mut arguments: Vec<_> = std::env::args_os().collect();
    // Cargo runs `cargo slang X` as `cargo-slang slang X`.
    if arguments.get(1).is_some_and(|first| first == "slang") {
        arguments.remove(1);
    }
    if arguments.get(1).is_some_and(|first| first == "compile") {
        compile::respell(&mut arguments[2..]);
    }
    arguments
}
