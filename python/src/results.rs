//! From what host code returns to Python's values.

use pyo3::IntoPyObjectExt;
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::PyTuple;
use slang_compiler::ir::interpret::Values;
use slang_compiler::ir::layout::Layout;
use slang_compiler::ir::tensor::TensorKind;
use slang_compiler::ir::{Literal, Scalar, SlotKind, Type, TypeId, Types};

use crate::frameworks;
use crate::host::Memory;
use crate::signature::{Role, Signature};

/// `signature` has the result as its parameter. An aggregate becomes a tuple.
pub fn unpack<'py>(
    py: Python<'py>,
    types: &Types,
    signature: &Signature,
    values: &Values<Memory>,
) -> PyResult<Bound<'py, PyAny>> {
    let Some(result) = signature.interface.parameters.first() else { return Ok(py.None().into_bound(py)) };
    Unpacker { py, types, signature, values, next_slot: 0, next_resource: 0 }.value(result.ty)
}

struct Unpacker<'a, 'py> {
    py: Python<'py>,
    types: &'a Types,
    signature: &'a Signature,
    values: &'a Values<Memory>,
    next_slot: usize,
    next_resource: usize,
}

impl<'py> Unpacker<'_, 'py> {
    fn value(&mut self, ty: TypeId) -> PyResult<Bound<'py, PyAny>> {
        let slot = self.signature.interface.slots.get(self.next_slot).filter(|slot| slot.ty == ty);
        match (slot.map(|slot| slot.kind), &self.types[ty]) {
            (_, Type::Texture(_) | Type::Sampler { .. } | Type::String | Type::Device | Type::List) => {
                Err(PyTypeError::new_err(format!("Python cannot take a `{}`", self.types.display(ty))))
            }
            (Some(SlotKind::Buffer { .. }), _) => self.tensor(),
            (Some(SlotKind::Data { offset, layout }), _) => {
                self.next_slot += 1;
                self.data(layout, offset as usize)
            }
            (None, _) if matches!(self.types.tensor_kind(ty), Some(TensorKind::View | TensorKind::Torch)) => {
                self.tensor()
            }
            (None, _) => self.tuple(ty, |this, index| this.value(this.types.member(ty, index))),
        }
    }

    fn tuple(
        &mut self,
        ty: TypeId,
        mut member: impl FnMut(&mut Self, u32) -> PyResult<Bound<'py, PyAny>>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let members = (0..self.types.member_count(ty).unwrap_or(0)).map(|index| member(self, index));
        let members = members.collect::<PyResult<Vec<_>>>()?;
        PyTuple::new(self.py, members).map(Bound::into_any)
    }

    fn data(&mut self, layout: Layout, offset: usize) -> PyResult<Bound<'py, PyAny>> {
        let Type::Scalar(scalar) = self.types[layout.ty] else {
            return self.tuple(layout.ty, |this, index| {
                let (start, member) = layout.member(this.types, index);
                this.data(member, offset + start as usize)
            });
        };
        let (mut bytes, size) = ([0; 8], scalar.size() as usize);
        bytes[..size].copy_from_slice(&self.values.data[offset..][..size]);
        match Literal::from_bits(scalar, u64::from_le_bytes(bytes)) {
            truth if scalar == Scalar::Bool => truth.is_true().into_bound_py_any(self.py),
            number if scalar.is_float() => number.as_float().into_bound_py_any(self.py),
            number => number.as_int().into_bound_py_any(self.py),
        }
    }

    /// One that is not set is `None`, and one that was passed in is the caller's own object.
    fn tensor(&mut self) -> PyResult<Bound<'py, PyAny>> {
        let (resource, buffer) =
            (&self.signature.resources[self.next_resource], &self.values.buffers[self.next_resource]);
        self.next_resource += 1;
        self.next_slot += resource.slot_count();
        let Some(memory) = buffer else { return Ok(self.py.None().into_bound(self.py)) };
        let element = &resource.element;
        let mut shape: Vec<i64> = match resource.role {
            Role::Buffer if !memory.is_new => return Ok(memory.object.bind(self.py).clone()),
            Role::Buffer => vec![(memory.addresses.len() / element.stride.max(1) as usize) as i64],
            _ => {
                let view = resource.read(&self.values.data, memory.addresses.clone());
                view.sizes.iter().take(view.rank as usize).map(|&size| size.into()).collect()
            }
        };
        shape.extend(&element.shape);
        let function = if memory.is_new { "with_shape" } else { "reshaped" };
        frameworks(self.py)?.call_method1(function, (&memory.object, element.dtype.to_string(), shape))
    }
}
