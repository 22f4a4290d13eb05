fn main() {
    // The runtime defines the CUDA driver's functions, to see their status. PyTorch loads the driver itself,
    // whose definitions would otherwise take the place of ours.
    if std::env::var("CARGO_CFG_TARGET_OS").is_ok_and(|system| system == "linux") {
        println!("cargo::rustc-link-arg-cdylib=-Wl,-Bsymbolic-functions");
    }
}
