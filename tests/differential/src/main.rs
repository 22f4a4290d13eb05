//! A long run. `cargo test` has a short one.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;
use slang_differential::{Outcome, Runner, generate, shrink};

/// Compares a device with the interpreter on random programs
#[derive(Parser)]
struct Arguments {
    /// The cargo-slang to test
    product: PathBuf,
    /// As for `cargo slang test`. SLANG_CPU_ISA chooses the instruction set of `cpu`
    #[arg(long)]
    device: String,
    /// The seed of the first program
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// How many seeds to try
    #[arg(long, default_value_t = 100)]
    count: u64,
    /// Where failing programs are written
    #[arg(long, default_value = ".")]
    out: PathBuf,
    /// Shrink this many of them
    #[arg(long, default_value_t = 3)]
    shrink: usize,
}

fn main() -> Outcome<ExitCode> {
    let arguments = Arguments::parse();
    let runner = Runner::new(arguments.product, &arguments.device)?;
    let (mut tried, mut failed, end) = (0, 0, arguments.seed + arguments.count);
    let round = 80 * rayon::current_num_threads();
    for first in (arguments.seed..end).step_by(round) {
        let seeds = first..end.min(first + round as u64);
        let programs: Vec<_> = seeds.map(generate).filter(|program| runner.can_run(program)).collect();
        tried += programs.len();
        for failure in runner.failures(&programs)? {
            let path = arguments.out.join(format!("{}-{}.slang", arguments.device, failure.program.seed));
            println!("FAILED {}: {}", path.display(), failure.message);
            failed += 1;
            std::fs::write(&path, &failure.file)?;
            if failed <= arguments.shrink {
                std::fs::write(&path, shrink(failure, |programs| runner.failures_alone(programs))?.file)?;
            }
        }
        println!("{}: {tried} programs, {failed} failed", arguments.device);
    }
    Ok(if failed == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
