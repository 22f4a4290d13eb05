//! The wgpu blob, and how the runtime binds it.
