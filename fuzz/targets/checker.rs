//! What `cargo slang check` does: checking, instantiation and the partition.

#![no_main]

use slang_compiler::diagnostics::Code;
use slang_compiler::{Compiler, HostRoots, Options, with_deep_stack};

libfuzzer_sys::fuzz_target!(init: slang_fuzz::catch_overflows(), |bytes: &[u8]| {
    with_deep_stack(|| {
        let (sources, file) = slang_fuzz::source("input.slang", bytes);
        let mut compiler = Compiler { sources, ..Compiler::default() };
        let options = Options { host_roots: HostRoots::Evident, ..Options::default() };
        let outcome = compiler.compile(&[file], &options).and_then(|module| compiler.check(&module));
        assert_eq!(outcome.is_err(), compiler.diagnostics.iter().any(|found| found.is_error()));
        assert_eq!(compiler.diagnostics.iter().find(|found| found.code == Code::Internal), None);
        slang_fuzz::show(&compiler.diagnostics, &compiler.sources);
    })
});
