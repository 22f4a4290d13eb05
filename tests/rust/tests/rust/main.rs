//! Slang programs as a Rust application meets them.

mod api;
mod bindings;
mod faults;
mod wgpu_application;

use std::io::Write;

use slang_runtime::Device;

/// Says that a device is left out, or fails if `SLANG_REQUIRE_TOOLS` is set.
fn skip(device: &str, reason: &dyn std::fmt::Display) {
    assert!(std::env::var_os("SLANG_REQUIRE_TOOLS").is_none(), "{reason}, and SLANG_REQUIRE_TOOLS is set");
    // Past the harness, which hides what a passing test prints.
    writeln!(std::io::stderr().lock(), "skipped `{device}`: {reason}").unwrap();
}

fn devices() -> Vec<Device> {
    let open = |name| Device::open_named(name).inspect_err(|error| skip(name, error));
    ["wgpu", "cpu"].into_iter().flat_map(open).collect()
}
