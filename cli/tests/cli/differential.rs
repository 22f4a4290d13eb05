//! A short run of the random programs. `slang-differential` makes a long one.

use std::ops::Range;

use slang_differential::{Runner, generate};

use crate::support::{cargo_slang, has_cpp, has_wgpu, note_skipped, repository};

fn compare(device: &str, instruction_set: &'static str, seeds: Range<u64>) {
    let command = move || {
        let mut command = cargo_slang(repository());
        command.env("SLANG_CPU_ISA", instruction_set);
        command
    };
    let runner = Runner::with_command(command, device).unwrap();
    let programs: Vec<_> = seeds.map(generate).filter(|program| runner.can_run(program)).collect();
    if let Some(failure) = runner.failures(&programs).unwrap().first() {
        panic!("{device}, {instruction_set}: {}\n{}", failure.message, failure.file);
    }
}

#[test]
fn each_instruction_set_matches_the_interpreter() {
    for (set, first) in slang_abi::cpu::InstructionSet::ALL.into_iter().zip((0..).step_by(10)) {
        match set.is_available() {
            true => compare("cpu", set.name(), first..first + 10),
            false => note_skipped(&format!("this processor lacks {}", set.name())),
        }
    }
}

#[test]
fn wgpu_and_our_spirv_match_the_interpreter() {
    if has_wgpu() {
        compare("wgpu", "portable", 0..20);
        compare("spirv", "portable", 20..30);
    }
}

#[test]
fn cpp_matches_the_interpreter() {
    if has_cpp() {
        compare("cpp", "portable", 0..15);
    }
}
