//! Runs compiled Slang programs on wgpu or on SIMD CPU threads.
