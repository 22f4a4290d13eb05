//! A program's vertex and fragment entry points, as one shader module for an application's own wgpu passes.
//!
//! Its blob is [`crate::wgpu::VERSION`] and then naga's `Module`, in postcard's format.

/// What the module declares.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct Stages {
    pub entry_points: Vec<EntryPoint>,
    /// Those that some entry point uses, by group and then by binding.
    pub resources: Vec<Resource>,
}

#[derive(Clone, PartialEq, Eq, Debug)]
pub struct EntryPoint {
    pub name: String,
    /// What a vertex entry point takes from vertex buffers, in the order of its declarations.
    pub attributes: Vec<Attribute>,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Attribute {
    pub location: u32,
    /// `Float`, `Sint` or `Uint`, as wgpu's vertex formats start.
    pub kind: &'static str,
    pub bits: u32,
    pub lanes: u32,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub struct Resource {
    pub group: u32,
    pub binding: u32,
    pub name: String,
    pub kind: ResourceKind,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub enum ResourceKind {
    Buffer,
    Texture,
    Sampler,
}
