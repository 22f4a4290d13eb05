//! Every `.slang` test under `tests/`, on every device.

use std::collections::BTreeSet;
use std::path::Path;

use rayon::prelude::*;
use slang_abi::cpu::{INSTRUCTION_SET_VARIABLE, InstructionSet};

use crate::support::{
    Run, Scratch, cargo_slang, has_tool, has_wgpu, note_skipped, repository, validate_spirv,
};

/// Only a directive that names a feature may be skipped.
const MAY_BE_SKIPPED: &str = "-render-feature";

fn run_all(arguments: &[&str], set: Option<InstructionSet>) {
    let scratch = Scratch::new(&[]);
    let mut command = cargo_slang(repository());
    command
        .args(["test", "tests", "--timeout", "300", "--json"])
        .arg(scratch.path("report.json"))
        .args(arguments);
    command.envs(set.map(|set| (INSTRUCTION_SET_VARIABLE, set.name())));
    let outcome = command.outcome();
    let unusual: Vec<_> = outcome.stdout.lines().filter(|line| !line.starts_with("passed")).collect();
    assert_eq!(outcome.status, Some(0), "\n{}\n{}", unusual.join("\n"), outcome.stderr);
    for row in scratch.json("report.json")["tests"].as_array().unwrap() {
        if row["status"] != "passed" {
            let text = std::fs::read_to_string(repository().join(row["path"].as_str().unwrap())).unwrap();
            let directive = text.lines().nth(row["line"].as_u64().unwrap() as usize - 1).unwrap();
            assert!(directive.contains(MAY_BE_SKIPPED), "{row}");
            note_skipped(&row.to_string());
        }
    }
}

fn run_on_cpu(set: InstructionSet) {
    if set.is_available() {
        run_all(&["--device", "cpu", "--host", "compiled"], Some(set));
    } else {
        note_skipped(&format!("this processor lacks {}", set.name()));
    }
}

#[test]
fn pass_with_avx512() {
    run_on_cpu(InstructionSet::Avx512);
}

#[test]
fn pass_with_avx2() {
    run_on_cpu(InstructionSet::Avx2);
}

#[test]
fn pass_with_portable_code() {
    run_on_cpu(InstructionSet::Portable);
}

#[test]
fn pass_with_interpreted_host_code() {
    run_all(&["--device", "cpu", "--host", "interpreted"], None);
}

#[test]
fn pass_on_wgpu() {
    if has_wgpu() {
        run_all(&["--device", "wgpu", "--host", "compiled"], None);
    }
}

#[test]
fn pass_on_check_unless_they_go_out_of_range_on_purpose() {
    let scratch = Scratch::new(&[]);
    let mut command = cargo_slang(repository());
    // `acceptance` has a grid of millions.
    let folders = ["autodiff", "debugging", "host", "language", "regressions", "textures"];
    command.arg("test").args(folders.map(|folder| format!("tests/{folder}")));
    command.args(["--device", "check", "--host", "interpreted", "--timeout", "300", "--json"]);
    command.arg(scratch.path("report.json")).without_rustc().outcome();
    let report = scratch.json("report.json");
    let (passed, others): (Vec<_>, Vec<_>) =
        report["tests"].as_array().unwrap().iter().partition(|row| row["status"] == "passed");
    assert!(passed.len() > 8 * others.len(), "{others:#?}");
    others.iter().for_each(|row| {
        assert!(row["message"].as_str().unwrap().contains("is out of range for a length"), "{row}")
    });
}

#[test]
fn give_valid_spirv() {
    if !has_tool("spirv-val") {
        return;
    }
    let mut jobs = BTreeSet::new();
    find_jobs(&repository().join("tests"), &mut jobs);
    let validate = |(path, flags, may_be_refused): &Job| {
        let scratch = Scratch::new(&[]);
        let compiled = scratch.command("compile -o out.spv").arg(path).args(flags).outcome();
        let has_no_kernel = compiled.stderr.contains("there is no entry point");
        if has_no_kernel || (*may_be_refused && compiled.stderr.contains("error[E0900]")) {
            return None;
        }
        let outcome =
            if compiled.status == Some(0) { validate_spirv(&scratch.path("out.spv")) } else { compiled };
        Some(if outcome.status == Some(0) {
            String::new()
        } else {
            format!("{path} {flags:?}\n{}\n", outcome.stderr)
        })
    };
    let failures: Vec<_> = jobs.par_iter().filter_map(validate).collect();
    assert!(failures.len() >= 6, "the acceptance programs alone have that many");
    assert!(failures.concat().is_empty(), "\n{}", failures.concat());
}

/// A file, the flags that one of its directives implies, and whether it may use what SPIR-V lacks.
type Job = (String, Vec<String>, bool);

fn find_jobs(folder: &Path, jobs: &mut BTreeSet<Job>) {
    for path in std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        if path.is_dir() {
            find_jobs(&path, jobs);
        } else if path.extension().is_some_and(|extension| extension == "slang") {
            let text = slang_compiler::diagnostics::read_text(&path).unwrap();
            for line in text.lines().filter(|line| line.starts_with("//TEST")) {
                let words: Vec<_> = line.split([':', ' ']).collect();
                let entry =
                    words.windows(2).find(|pair| pair[0] == "-entry").map_or("computeMain", |pair| pair[1]);
                let mut flags = match line {
                    _ if line.contains(":COMPARE_COMPUTE") => vec!["-entry", entry],
                    _ if line.contains(":EXECUTABLE") || line.contains(":INTERPRET") => {
                        vec!["-heterogeneous"]
                    }
                    _ => continue,
                };
                flags.extend(words.iter().filter(|word| word.starts_with("-D")));
                let flags = flags.into_iter().map(Into::into).collect();
                jobs.insert((path.to_str().unwrap().into(), flags, line.contains(MAY_BE_SKIPPED)));
            }
        }
    }
}
