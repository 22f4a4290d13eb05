//! The language server's questions, which the checker answers from what is left of broken code.
//! The length of the input picks the question, and the cursor is at its first `@` or else in its middle.

#![no_main]

use slang_compiler::editor::{CURSOR, analyze, outline};
use slang_compiler::{Options, with_deep_stack};

libfuzzer_sys::fuzz_target!(init: slang_fuzz::catch_overflows(), |bytes: &[u8]| {
    let at = bytes.iter().position(|&byte| byte == b'@').unwrap_or(bytes.len() / 2);
    let question = bytes.len() % 5;
    let inserted = [CURSOR, ";", "", "", ""][question].as_bytes();
    let (mut sources, file) =
        slang_fuzz::source("input.slang", &[&bytes[..at], inserted, &bytes[at..]].concat());
    let (offset, options) = (sources.file(file).start + at as u32, Options::default());
    with_deep_stack(|| {
        analyze(&mut sources, file, &options, |analysis| match question {
            0 => drop(analysis.complete(offset, "x")),
            1 => drop(analysis.open_call(offset)),
            2 => drop(analysis.describe(offset)),
            3 => drop(analysis.links_of(&["x", "value", "T"])),
            _ => drop(outline(analysis.sources, file, &options)),
        })
    })
});
