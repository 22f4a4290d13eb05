//! From Python's values to the bytes and the memory that a launch passes.

use std::ops::Range;

use pyo3::exceptions::{PyOverflowError, PyTypeError};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyTuple};
use slang_compiler::ir::layout::Layout;
use slang_compiler::ir::tensor::TensorKind;
use slang_compiler::ir::{Literal, Scalar, SlotKind, StructRole, Type, TypeId, Types};
use smallvec::SmallVec;

use crate::TensorError;
use crate::dlpack::{Place, Tensor, current_stream};
use crate::element::View;
use crate::signature::{Resource, Role, Signature};

/// All that a launch needs, and none of it Python's.
pub struct Packed {
    pub data: SmallVec<[u8; 512]>,
    /// One for each resource.
    pub memory: SmallVec<[Range<usize>; 8]>,
    pub is_read_only: SmallVec<[bool; 8]>,
    pub place: Place,
    /// A `CUstream`.
    pub stream: usize,
}

pub struct Arguments<'py> {
    pub packed: Packed,
    /// For each resource, unless it is a gradient that is left out.
    pub tensors: SmallVec<[Option<Loan<'py>>; 8]>,
    /// The resource that says where the launch runs.
    pub leader: Option<usize>,
}

/// An object, and what keeps its memory in place.
type Loan<'py> = (Bound<'py, PyAny>, Tensor);

type Members<'py> = SmallVec<[Bound<'py, PyAny>; 4]>;

impl<'py> Arguments<'py> {
    /// `values` has one for each parameter.
    pub fn pack<'v>(
        types: &Types,
        signature: &Signature,
        values: impl Iterator<Item = &'v Bound<'py, PyAny>>,
    ) -> PyResult<Self>
    where
        'py: 'v,
    {
        let data = SmallVec::from_elem(0, signature.interface.data_size as usize);
        let packed = Packed {
            data,
            memory: SmallVec::new(),
            is_read_only: SmallVec::new(),
            place: Place::Cpu,
            stream: 0,
        };
        let mut arguments = Self { packed, tensors: SmallVec::new(), leader: None };
        let mut packer = Packer { types, signature, next_slot: 0, arguments: &mut arguments };
        for (parameter, value) in signature.interface.parameters.iter().zip(values) {
            packer.value(parameter.ty, value, &parameter.name)?;
        }
        if let (Place::Cuda(ordinal), Some(leader)) = (arguments.packed.place, arguments.leading_tensor()) {
            arguments.packed.stream = current_stream(leader, ordinal)?;
        }
        Ok(arguments)
    }

    pub fn leading_tensor(&self) -> Option<&Bound<'py, PyAny>> {
        self.tensors[self.leader?].as_ref().map(|(object, _)| object)
    }
}

struct Packer<'a, 'py> {
    types: &'a Types,
    signature: &'a Signature,
    next_slot: usize,
    arguments: &'a mut Arguments<'py>,
}

impl<'a, 'py> Packer<'a, 'py> {
    /// `name` is that of the whole parameter.
    fn value(&mut self, ty: TypeId, value: &Bound<'py, PyAny>, name: &str) -> PyResult<()> {
        let slot = self.signature.interface.slots.get(self.next_slot).filter(|slot| slot.ty == ty);
        match (slot.map(|slot| slot.kind), &self.types[ty]) {
            (_, Type::Texture(_) | Type::Sampler { .. } | Type::String | Type::Device | Type::List) => Err(
                PyTypeError::new_err(format!("`{name}`: Python cannot pass a `{}`", self.types.display(ty))),
            ),
            (Some(SlotKind::Buffer { .. }), _) => self.tensor(Some(value)).map(drop),
            (Some(SlotKind::Data { offset, layout }), _) => {
                self.next_slot += 1;
                self.data(layout, offset as usize, value, name)
            }
            (None, _) => match self.types.tensor_kind(ty) {
                Some(TensorKind::View | TensorKind::Torch) => self.tensor(Some(value)).map(drop),
                Some(TensorKind::Diff) => self.diff_tensor(value),
                None => {
                    let members = members(self.types, ty, value, name)?;
                    members.iter().zip(0..).try_for_each(|(member, index)| {
                        self.value(self.types.member(ty, index), member, name)
                    })
                }
            },
        }
    }

    fn resource(&self) -> &'a Resource {
        &self.signature.resources[self.arguments.tensors.len()]
    }

    fn diff_tensor(&mut self, value: &Bound<'py, PyAny>) -> PyResult<()> {
        let name = &self.resource().name;
        let (primal, gradient) = match value.cast::<PyTuple>() {
            Err(_) => (value.clone(), None),
            Ok(pair) if (1..=2).contains(&pair.len()) => {
                (pair.get_item(0)?, pair.iter().nth(1).filter(|it| !it.is_none()))
            }
            Ok(_) => {
                return Err(PyTypeError::new_err(format!(
                    "`{name}` must be a tensor, `(value,)` or `(value, grad)`"
                )));
            }
        };
        let (primal, derivatives) = (self.tensor(Some(&primal))?, self.tensor(gradient.as_ref())?);
        // Its two flags stay false.
        self.next_slot += 2;
        if primal.is_broadcast() {
            return Err(TensorError::new_err(format!(
                "`{name}`: a `DiffTensorView` cannot be broadcast; make it contiguous"
            )));
        }
        if gradient.is_some() && primal.sizes != derivatives.sizes {
            let [own, other] = [&primal, &derivatives].map(|view| &view.sizes[..view.rank as usize]);
            return Err(TensorError::new_err(format!(
                "`{name}` has the shape {own:?}, but its grad has {other:?}"
            )));
        }
        Ok(())
    }

    fn tensor(&mut self, value: Option<&Bound<'py, PyAny>>) -> PyResult<View> {
        let resource = self.resource();
        let (name, mut view, mut loan) = (&resource.name, View::ABSENT, None);
        if let Some(value) = value {
            let refuse = |why: String| TensorError::new_err(format!("`{name}`: {why}"));
            let tensor = Tensor::of(value).map_err(|cause| refuse(cause.value(value.py()).to_string()))?;
            let tensor = tensor.ok_or_else(|| mismatch(name, "a tensor", value))?;
            let place =
                tensor.place().ok_or_else(|| refuse("its device is neither the CPU nor CUDA".into()))?;
            match resource.role {
                Role::Buffer => view.addresses = resource.element.buffer(&tensor).map_err(refuse)?,
                _ => view = resource.element.view(&tensor).map_err(refuse)?,
            }
            self.agree_on(place, view.addresses.is_empty())?;
            loan = Some((value.clone(), tensor));
        }
        let Arguments { packed, tensors, .. } = self.arguments;
        self.next_slot += resource.slot_count();
        if resource.role != Role::Buffer {
            resource.write(&mut packed.data, &view);
        }
        packed.memory.push(view.addresses.clone());
        packed.is_read_only.push(loan.as_ref().is_some_and(|(_, tensor)| tensor.is_read_only));
        tensors.push(loan);
        Ok(view)
    }

    /// An empty tensor, which often stands for none, has a say only if all are empty.
    fn agree_on(&mut self, place: Place, is_empty: bool) -> PyResult<()> {
        let (name, Arguments { packed, tensors, leader }) = (&self.resource().name, &mut *self.arguments);
        match *leader {
            Some(_) if is_empty || place == packed.place => {
                if !is_empty && leader.is_some_and(|leader| packed.memory[leader].is_empty()) {
                    *leader = Some(tensors.len());
                }
            }
            Some(first) if !packed.memory[first].is_empty() => {
                let (other, known) = (&self.signature.resources[first].name, packed.place);
                return Err(TensorError::new_err(format!(
                    "`{name}` is on the device {place}, but `{other}` is on {known}"
                )));
            }
            _ => (*leader, packed.place) = (Some(tensors.len()), place),
        }
        Ok(())
    }

    fn data(&mut self, layout: Layout, offset: usize, value: &Bound<'py, PyAny>, name: &str) -> PyResult<()> {
        if let Type::Scalar(scalar) = self.types[layout.ty] {
            let (bytes, size) = (literal(scalar, value, name)?.bits().to_le_bytes(), scalar.size() as usize);
            self.arguments.packed.data[offset..][..size].copy_from_slice(&bytes[..size]);
            return Ok(());
        }
        members(self.types, layout.ty, value, name)?.iter().zip(0..).try_for_each(|(member, index)| {
            let (start, layout) = layout.member(self.types, index);
            self.data(layout, offset + start as usize, member, name)
        })
    }
}

fn literal(scalar: Scalar, value: &Bound<'_, PyAny>, name: &str) -> PyResult<Literal> {
    let wrong = |_| mismatch(name, &format!("a `{}`", scalar.slang_name()), value);
    if scalar.is_float() {
        return Ok(Literal::from_float(scalar, value.extract().map_err(wrong)?));
    }
    if let (Scalar::Bool, Ok(truth)) = (scalar, value.extract()) {
        return Ok(Literal::bool(truth));
    }
    let number =
        value.extract::<i64>().map(i128::from).or_else(|_| value.extract::<i128>()).map_err(wrong)?;
    let (least, greatest) = Literal::integer_range(scalar);
    if !(least..=greatest).contains(&number) {
        return Err(PyOverflowError::new_err(format!(
            "`{name}`: {number} does not fit in a `{}`",
            scalar.slang_name()
        )));
    }
    Ok(Literal::from_int(scalar, number))
}

/// One value for each member of a vector, matrix, array or struct.
fn members<'py>(types: &Types, ty: TypeId, value: &Bound<'py, PyAny>, name: &str) -> PyResult<Members<'py>> {
    let count = types.member_count(ty).unwrap_or(0) as usize;
    let shown = || types.display(ty);
    match (&types[ty], value.cast::<PyDict>()) {
        (Type::Struct(record), _) if record.role != StructRole::Plain => {
            Ok([value.clone()].into_iter().collect())
        }
        (Type::Struct(record), Ok(given)) => {
            let fields = record.fields.iter().filter_map(|field| given.get_item(&field.name).transpose());
            let fields = fields.collect::<PyResult<Members<'_>>>()?;
            if (fields.len(), given.len()) != (count, count) {
                let names: Vec<_> = record.fields.iter().map(|field| &field.name).collect();
                let message =
                    format!("`{name}`: a `{}` has the fields {names:?}, but got {}", shown(), given.keys());
                return Err(PyTypeError::new_err(message));
            }
            Ok(fields)
        }
        (_, dictionary) => {
            let items = value.try_iter().ok().filter(|_| dictionary.is_err());
            let items =
                items.ok_or_else(|| mismatch(name, &format!("a tuple for a `{}`", shown()), value))?;
            let items = items.take(count + 1).collect::<PyResult<Members<'_>>>()?;
            if items.len() != count {
                let given = if items.len() > count { "more".into() } else { items.len().to_string() };
                return Err(PyTypeError::new_err(format!(
                    "`{name}`: a `{}` has {count} members, but got {given}",
                    shown()
                )));
            }
            Ok(items)
        }
    }
}

fn mismatch(name: &str, wanted: &str, value: &Bound<'_, PyAny>) -> PyErr {
    let given = value.get_type().name().map_or_else(|_| "object".into(), |name| name.to_string());
    PyTypeError::new_err(format!("`{name}`: expected {wanted}, but got a value of type `{given}`"))
}
