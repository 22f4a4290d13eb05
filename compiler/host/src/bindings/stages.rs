//! What a Rust crate sees of the vertex and fragment entry points.

use slang_abi::stages::{Attribute, EntryPoint, ResourceKind, Stages};

use super::FAULT;
use crate::names::Names;
use crate::writer::{Writer, emit};

/// The contents of `mod graphics`. `file` holds the shaders.
pub(crate) fn print(stages: &Stages, file: &str) -> String {
    let mut out = Writer::default();
    out.lines("use super::slang_runtime::{self, graphics::Shaders, wgpu};\n");
    let mut names = Names::default();
    for EntryPoint { name, attributes } in &stages.entry_points {
        emit!(out, "/// The name of an entry point.\npub const {}: &str = {name:?};\n", names.shouty(name));
        // Narrower components would need padding, and some have no format.
        if !attributes.is_empty() && attributes.iter().all(|attribute| attribute.bits == 32) {
            vertex_layout(&names.shouty(&format!("{name} vertex")), attributes, &mut out);
        }
    }
    out.lines("/// Makes the module and the layouts, which all the entry points share.");
    out.module(
        &format!("pub fn shaders(device: &wgpu::Device) -> Result<Shaders, {FAULT}>"),
        &format!("Shaders::new(device, include_bytes!({file:?}))"),
    );
    for resources in stages.resources.chunk_by(|first, second| first.group == second.group) {
        let (group, mut names) = (resources[0].group, Names::default());
        let (mut fields, mut entries) = (Writer::default(), Writer::default());
        for resource in resources {
            let (field, binding) = (names.snake(&resource.name), resource.binding);
            let (ty, variant, copy) = match resource.kind {
                ResourceKind::Buffer => ("wgpu::BufferBinding<'a>", "Buffer", ".clone()"),
                ResourceKind::Texture => ("&'a wgpu::TextureView", "TextureView", ""),
                ResourceKind::Sampler => ("&'a wgpu::Sampler", "Sampler", ""),
            };
            emit!(fields, "/// Binding {binding}.\npub {field}: {ty},");
            emit!(entries, "    ({binding}, wgpu::BindingResource::{variant}(self.{field}{copy})),");
        }
        emit!(out, "/// The resources of bind group {group}.\n#[derive(Clone, Debug)]");
        out.module(&format!("pub struct Group{group}<'a>"), fields.text());
        out.open(&format!("impl Group{group}<'_>"));
        out.module(
            &format!("pub fn create(&self, shaders: &Shaders) -> Result<wgpu::BindGroup, {FAULT}>"),
            &format!("shaders.bind_group({group}, [\n{}])", entries.text()),
        );
        out.close_item();
    }
    out.finish()
}

fn vertex_layout(name: &str, attributes: &[Attribute], out: &mut Writer) {
    let format = |&Attribute { location, kind, lanes, .. }: &Attribute| match lanes {
        1 => format!("{location} => {kind}32"),
        _ => format!("{location} => {kind}32x{lanes}"),
    };
    let formats = attributes.iter().map(format).collect::<Vec<_>>().join(", ");
    out.lines(
        "/// One buffer that holds the entry point's inputs, packed in the order of their declarations.",
    );
    out.open(&format!("pub const {name}: wgpu::VertexBufferLayout<'static> = wgpu::VertexBufferLayout"));
    emit!(out, "array_stride: {},", attributes.iter().map(|attribute| 4 * attribute.lanes).sum::<u32>());
    emit!(out, "step_mode: wgpu::VertexStepMode::Vertex,\nattributes: &wgpu::vertex_attr_array![{formats}],");
    out.close(";\n");
}
