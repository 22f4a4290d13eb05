//! The lexer and the preprocessor.

#![no_main]

use slang_syntax::{Bump, Environment, Syntax};

libfuzzer_sys::fuzz_target!(init: slang_fuzz::catch_overflows(), |bytes: &[u8]| {
    let (mut sources, file) = slang_fuzz::source("input.slang", bytes);
    let (arena, mut diagnostics) = (Bump::new(), Vec::new());
    Syntax::new(&arena).preprocess(&mut sources, file, Environment::default(), &mut diagnostics);
    slang_fuzz::show(&diagnostics, &sources);
});
