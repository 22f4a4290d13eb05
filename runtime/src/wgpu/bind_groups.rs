//! The bind groups of earlier launches, since making one costs a driver more than a small launch does.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use super::sampling::Handle;
use crate::{Error, lock};

/// It bounds what is kept for kernels that are gone.
const MOST_KEPT: usize = 256;

/// All that a bind group is made of.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Bound {
    pub pipeline: wgpu::ComputePipeline,
    pub buffers: Vec<wgpu::Buffer>,
    /// The images and samplers, by their bindings.
    pub handles: Vec<(u32, Handle)>,
}

/// Clones share the groups.
#[derive(Clone, Default)]
pub(super) struct BindGroups(Arc<Mutex<HashMap<Bound, wgpu::BindGroup>>>);

impl BindGroups {
    pub fn get_or_make(
        &self,
        bound: &Bound,
        make: impl FnOnce() -> Result<wgpu::BindGroup, Error>,
    ) -> Result<wgpu::BindGroup, Error> {
        let mut groups = lock(&self.0);
        if let Some(known) = groups.get(bound) {
            return Ok(known.clone());
        }
        if groups.len() == MOST_KEPT {
            groups.clear();
        }
        make().inspect(|made| _ = groups.insert(bound.clone(), made.clone()))
    }

    /// A group keeps what it binds alive, so it must go with its buffer or image.
    pub fn forget(&self, buffer: &wgpu::Buffer, with_images: bool) {
        lock(&self.0)
            .retain(|bound, _| !bound.buffers.contains(buffer) && (!with_images || bound.handles.is_empty()));
    }

    pub fn clear(&self) {
        lock(&self.0).clear();
    }
}
