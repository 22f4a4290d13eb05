//! The readers of a built program. The input is its manifest, a NUL, and the wgpu blob of its kernel.

#![no_main]

use std::sync::LazyLock;

use slang_abi::manifest::MANIFEST_FILE;
use slang_abi::wgpu::Blob;
use slang_runtime::Program;
use tempfile::TempDir;

static FOLDER: LazyLock<TempDir> = LazyLock::new(|| tempfile::tempdir().unwrap());

libfuzzer_sys::fuzz_target!(init: slang_fuzz::catch_overflows(), |bytes: &[u8]| {
    let mut parts = bytes.splitn(2, |&byte| byte == 0);
    let (manifest, blob) = (parts.next().unwrap_or_default(), parts.next().unwrap_or_default());
    std::fs::write(FOLDER.path().join(MANIFEST_FILE), manifest).unwrap();
    std::fs::write(FOLDER.path().join("saxpy.wgpu"), blob).unwrap();
    if let Err(error) = Program::load(FOLDER.path()) {
        assert!(!error.to_string().is_empty());
    }
    // A device decodes a blob only if its checksum is right, which a fuzzer would hardly ever get.
    drop(postcard::from_bytes::<Blob<naga::Module>>(blob));
});
