//! A program's vertex and fragment entry points, as one shader module for an application's own wgpu passes.
//!
//! Its blob is [`crate::wgpu::VERSION`] and then naga's `Module`, in postcard's format.

/// What the module declares.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct Stages {
    /// The vertex and fragment ones.
    pub entry_points: Vec<EntryPoint>,
    /// Those that some entry point uses, by group and then by binding.
    pub resources: Vec<Resource>,
}

/// One vertex or fragment shader.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct EntryPoint {
    /// What a pipeline's descriptor calls it.
    pub name: String,
    /// What a vertex entry point takes from vertex buffers, in the order of its declarations.
    pub attributes: Vec<Attribute>,
}

/// One input of a vertex shader.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Attribute {
    /// wgpu's `shader_location`.
    pub location: u32,
    /// `Float`, `Sint` or `Uint`, as wgpu's vertex formats start.
    pub kind: &'static str,
    /// Of one component.
    pub bits: u32,
    /// The number of components, from 1 to 4.
    pub lanes: u32,
}

/// Something that the application must bind.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub struct Resource {
    /// The number of its bind group.
    pub group: u32,
    /// Its number within the group.
    pub binding: u32,
    /// That of the shader parameter.
    pub name: String,
    /// What is bound there.
    pub kind: ResourceKind,
}

/// Which of wgpu's binding resources a [`Resource`] takes.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub enum ResourceKind {
    /// A uniform or storage buffer.
    Buffer,
    /// A view of a texture.
    Texture,
    /// A sampler, whether it compares or not.
    Sampler,
}
