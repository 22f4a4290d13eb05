//! Tells the build scripts of dependents which devices this runtime has, so that they compile
//! kernels for those alone. They see it as `DEP_SLANG_RUNTIME_DEVICES`, and the folder of the C header as
//! `DEP_SLANG_RUNTIME_INCLUDE`.

fn main() {
    let devices =
        [("wgpu", cfg!(feature = "wgpu")), ("cpu", cfg!(feature = "cpu")), ("cuda", cfg!(feature = "cuda"))];
    let enabled: Vec<_> = devices.into_iter().filter(|(_, enabled)| *enabled).map(|(name, _)| name).collect();
    println!("cargo::metadata=devices={}", enabled.join(","));
    println!(
        "cargo::metadata=include={}",
        std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("include").display()
    );
    println!("cargo::rerun-if-changed=build.rs");
}
