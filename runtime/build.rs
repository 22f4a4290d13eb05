//! Tells the build scripts of dependents which devices this runtime has, so that they compile
//! kernels for those alone. They see it as `DEP_SLANG_RUNTIME_DEVICES`, and the folder of the C header as
//! `DEP_SLANG_RUNTIME_INCLUDE`.

fn main() {
    let is_dev = std::env::var_os("PROFILE").is_some_and(|profile| profile == "debug");
    let has_check = cfg!(feature = "check") || cfg!(feature = "dev-check") && is_dev;
    println!("cargo::rustc-check-cfg=cfg(has_check)");
    if has_check {
        println!("cargo::rustc-cfg=has_check");
    }
    let devices = [
        ("wgpu", cfg!(feature = "wgpu")),
        ("cpu", cfg!(feature = "cpu")),
        ("cuda", cfg!(feature = "cuda")),
        ("check", has_check),
    ];
    let enabled: Vec<_> = devices.into_iter().filter(|(_, enabled)| *enabled).map(|(name, _)| name).collect();
    println!("cargo::metadata=devices={}", enabled.join(","));
    println!(
        "cargo::metadata=include={}",
        std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("include").display()
    );
    println!("cargo::rerun-if-changed=build.rs");
}
