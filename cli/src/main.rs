//! The `cargo slang` command.

mod build;
mod check;
mod compile;
mod devices;
mod execute;
mod failure;
mod inspect;
mod interpret;
mod link;
mod messages;
mod new;
mod profile;
mod progress;
mod run;
mod run_targets;
mod source_options;
mod table;
mod test;
mod watch;

use std::ffi::OsString;
use std::path::PathBuf;

use clap::{CommandFactory, Parser, Subcommand};

use failure::Failure;

const EXAMPLES: &str = "\
Examples:
  cargo slang new demo && cd demo && cargo run    make a crate with a kernel, and run it
  cargo slang run app.slang --watch               run one file, and again after each edit
  cargo slang inspect app.slang                   see what runs on the host, and what on a device
  cargo slang compile blur.slang -o blur.spv      write SPIR-V";

const RUN_EXAMPLES: &str = "\
Examples:
  cargo slang run app.slang --device wgpu -- first second
  cargo slang run app.slang --profile
  cargo slang run target/slang/app --profile times.json";

const BUILD_EXAMPLES: &str = "\
Examples:
  cargo slang build
  cargo slang build app.slang -o dist && cargo slang run dist";

const COMPLETION_EXAMPLES: &str = "\
Examples:
  cargo slang completions bash > ~/.local/share/bash-completion/completions/cargo-slang
  cargo slang completions fish > ~/.config/fish/completions/cargo-slang.fish";

#[derive(Parser)]
#[command(name = "cargo-slang", bin_name = "cargo slang", version, about, after_help = EXAMPLES)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// How diagnostics are written to standard error
    #[arg(long, global = true, value_name = "FORMAT", value_enum, default_value_t)]
    message_format: messages::MessageFormat,
}

#[derive(Subcommand)]
enum Command {
    /// Make a crate with a Slang program
    New(new::Arguments),
    /// Build and run a program, with no cargo project
    #[command(after_help = RUN_EXAMPLES)]
    Run(run::Arguments),
    /// Compile to SPIR-V, CUDA, C++ or a shading language, with slangc's flags
    Compile(Box<compile::Arguments>),
    /// Link SPIR-V libraries into a module for Vulkan
    Link(link::Arguments),
    /// Look for errors, and make no output
    Check(check::Arguments),
    /// Write a program's blobs, host code and manifest to a folder
    #[command(after_help = BUILD_EXAMPLES)]
    Build(build::Arguments),
    /// Show what is host code and what is device code, and the bindings, layouts and fused launches
    Inspect(inspect::Arguments),
    /// Run the //TEST directives of files
    Test(test::Arguments),
    /// Serve an editor, by the Language Server Protocol on standard input and output
    Lsp {
        /// Changes nothing; some editors pass it
        #[arg(long)]
        stdio: bool,
    },
    /// List the devices, and why any is unavailable
    Devices,
    /// Print a script with which a shell completes `cargo-slang`
    #[command(after_help = COMPLETION_EXAMPLES)]
    Completions { shell: clap_complete::Shell },
    /// Does one job for `test`, in a process whose crash harms no other
    #[command(hide = true, name = test::WORKER_COMMAND)]
    Worker { folder: PathBuf },
}

fn main() {
    let Cli { command, message_format } = Cli::parse_from(arguments());
    message_format.install();
    let outcome = slang_compiler::with_deep_stack(|| match command {
        Command::New(arguments) => new::run(&arguments).map(|()| 0),
        Command::Inspect(arguments) => inspect::run(&arguments).map(|()| 0),
        Command::Completions { shell } => completions(shell).map(|()| 0),
        Command::Run(arguments) => run::run(arguments),
        Command::Compile(arguments) => compile::run(&arguments).map(|()| 0),
        Command::Link(arguments) => link::run(&arguments).map(|()| 0),
        Command::Check(arguments) => check::run(&arguments).map(|()| 0),
        Command::Build(arguments) => build::run(&arguments).map(|()| 0),
        Command::Test(arguments) => test::run(&arguments).map(|()| 0),
        Command::Worker { folder } => test::work(&folder).map(|()| 0),
        Command::Lsp { .. } => {
            slang_lsp::serve().map_err(|cause| Failure::Input(format!("cannot serve the editor: {cause}")))
        }
        Command::Devices => devices::run().map(|()| 0),
    });
    std::process::exit(outcome.unwrap_or_else(Failure::report))
}

fn completions(shell: clap_complete::Shell) -> Result<(), Failure> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "cargo-slang", &mut script);
    failure::output(script)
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
