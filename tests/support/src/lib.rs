//! What the tests of several crates share.

#[cfg(feature = "direct")]
pub mod direct;
mod docs;

use std::io::Write;

pub use docs::{Block, blocks};

/// Says that a test is skipped, or fails it if `SLANG_REQUIRE_TOOLS` is set.
pub fn skip(reason: &str) {
    assert!(std::env::var_os("SLANG_REQUIRE_TOOLS").is_none(), "{reason}, and SLANG_REQUIRE_TOOLS is set");
    note_skipped(reason);
}

/// For what no install can bring. It writes past the harness, which hides what a passing test prints.
pub fn note_skipped(reason: &str) {
    let test = std::thread::current().name().unwrap_or("a test").to_owned();
    writeln!(std::io::stderr().lock(), "skipped {test}: {reason}").expect("standard error is open");
}
