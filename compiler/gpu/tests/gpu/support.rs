//! Compiling text, and what a test does when a tool or device is missing.

use std::collections::BTreeMap;
use std::io::Write;
use std::process::{Command, Stdio};

use slang_diagnostics::{SourceMap, render};
use slang_gpu::Options;
use slang_ir::layout::Defaults;
use slang_ir::{Module, Partition, Target};
use slang_runtime::manifest::{BlobEntry, FORMAT_VERSION, KernelEntry, Location, Manifest};
use slang_runtime::{Blob, Device, Program};
pub use slang_test_support::skip;

pub fn device() -> Option<Device> {
    Device::open_named("wgpu").inspect_err(|error| skip(&error.to_string())).ok()
}

pub fn compile(text: &str, layout: Defaults) -> Module {
    compile_with(text, &slang_frontend::Options { layout, ..Default::default() })
}

pub fn compile_with(text: &str, options: &slang_frontend::Options) -> Module {
    let mut sources = SourceMap::default();
    let file = sources.add("test.slang", text);
    let output = slang_frontend::compile(&mut sources, &[file], options);
    let messages: Vec<_> =
        output.diagnostics.iter().map(|diagnostic| render(diagnostic, &sources, false)).collect();
    output.module.unwrap_or_else(|| panic!("{}", messages.join("\n")))
}

pub fn partition(module: &Module, target: Target) -> Partition {
    Partition::new(module, &module.kernels.ids().collect::<Vec<_>>(), target).unwrap()
}

/// Fails unless a tool accepts `input`.
pub fn pipe_through(mut command: Command, input: &[u8]) {
    let Ok(mut tool) = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()
    else {
        return skip(&format!("{} is not installed", command.get_program().display()));
    };
    tool.stdin.take().unwrap().write_all(input).unwrap();
    let outcome = tool.wait_with_output().unwrap();
    let said = [outcome.stdout, outcome.stderr].concat();
    assert!(
        outcome.status.success(),
        "{}{}",
        String::from_utf8_lossy(&said),
        str::from_utf8(input).unwrap_or_default()
    );
}

/// SPIR-V that `spirv-val` has accepted.
pub fn spirv(module: &Module, options: &Options) -> Vec<u32> {
    let bytes = slang_gpu::spirv(partition(module, Target::Spirv), options).unwrap();
    let mut command = Command::new("spirv-val");
    command.args(["--target-env", "vulkan1.1", "-"]);
    pipe_through(command, &bytes);
    bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect()
}

/// WGSL, as naga reads it again.
pub fn wgsl(module: &Module, options: &Options) -> naga::Module {
    let text = slang_gpu::text(partition(module, Target::Wgsl), options).unwrap();
    // naga has the operations, but does not know the standard's line for them.
    let text = text.replace("enable subgroups;", "");
    let parsed =
        naga::front::wgsl::parse_str(&text).unwrap_or_else(|error| panic!("{}", error.emit_to_string(&text)));
    let mut validator =
        naga::valid::Validator::new(naga::valid::ValidationFlags::all(), naga::valid::Capabilities::all());
    validator.validate(&parsed).unwrap_or_else(|error| panic!("{}", error.emit_to_string(&text)));
    parsed
}

/// A program of the module's one kernel.
pub fn program(module: &Module) -> Program {
    let (bytes, info) = slang_gpu::wgpu_blob(partition(module, Target::Wgpu)).unwrap();
    let entry = BlobEntry { location: Location { file: String::new(), symbol: None }, info };
    let kernel = KernelEntry {
        title: "test".into(),
        source: String::new(),
        name: "test".into(),
        blobs: [("wgpu".into(), entry)].into(),
        refusals: BTreeMap::new(),
    };
    let manifest =
        Manifest { version: FORMAT_VERSION, name: "test".into(), kernels: vec![kernel], main: None };
    // SAFETY: the compiler made this blob for the manifest's only entry.
    unsafe { Program::new(manifest, |_| Ok(Blob::Bytes(bytes.clone().into()))) }.unwrap()
}
