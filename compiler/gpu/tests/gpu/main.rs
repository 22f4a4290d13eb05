//! The GPU back ends, and the runtime's `wgpu` device.

mod bindings;
mod differential;
mod draw;
mod refusals;
mod runtime;
mod size;
mod stages;
mod support;
