//! Turns Slang kernels into SIMD Rust.
