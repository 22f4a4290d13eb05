//! Gives each `Fail` what only the source text knows.

use slang_diagnostics::SourceMap;
use slang_ir::{Module, Op, walk_mut};

/// The most letters of its condition that an assertion quotes.
const LONGEST_QUOTE: usize = 200;

pub(crate) fn describe(module: &mut Module, sources: &SourceMap) {
    let mut count = 0;
    for function in module.functions.values_mut() {
        walk_mut(&mut function.body, &mut |inst| {
            let Op::Fail(failure) = &mut inst.op else { return };
            count += 1;
            failure.number = count;
            failure.location = sources.location(inst.span).map(|place| place.to_string()).unwrap_or_default();
            if failure.is_assertion {
                let words = sources.text(inst.span).split_whitespace().collect::<Vec<_>>().join(" ");
                let quote: String = words.chars().take(LONGEST_QUOTE).collect();
                let said = if failure.message.is_empty() { &quote } else { &failure.message };
                failure.message = format!("assertion failed: {said}");
            }
        });
    }
}
