//! Slang programs as a Rust application meets them.

mod api;
mod bindings;
mod docs;
mod faults;
mod wgpu_application;

use slang_runtime::Device;
use slang_test_support::skip;

fn devices() -> Vec<Device> {
    let open = |name| Device::open_named(name).inspect_err(|error| skip(&error.to_string()));
    ["wgpu", "cpu"].into_iter().flat_map(open).collect()
}
