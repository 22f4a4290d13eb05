//! The reader of `.slang-module` files.

#![no_main]

use slang_compiler::{Compiler, Options};

libfuzzer_sys::fuzz_target!(init: slang_fuzz::catch_overflows(), |bytes: &[u8]| {
    let (sources, file) = slang_fuzz::source("input.slang-module", bytes);
    let mut compiler = Compiler { sources, ..Compiler::default() };
    let outcome = compiler.compile(&[file], &Options::default());
    assert_eq!(outcome.is_err(), compiler.diagnostics.iter().any(|found| found.is_error()));
    slang_fuzz::show(&compiler.diagnostics, &compiler.sources);
});
