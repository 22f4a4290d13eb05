//! Turns Slang kernels into SPIR-V, WGSL and wgpu blobs.
