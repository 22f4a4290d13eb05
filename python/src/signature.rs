//! Where the buffers and tensors of some parameters lie in the bytes and the list that a launch passes.

use slang_compiler::Module;
use slang_compiler::ir::tensor::{MAX_RANK, TensorKind, diff, view};
use slang_compiler::ir::{Interface, SlotKind, Type};

use crate::element::{Element, View};

pub struct Signature {
    pub interface: Interface,
    /// One for each buffer of the interface.
    pub resources: Vec<Resource>,
}

pub struct Resource {
    /// As the user would name it.
    pub name: String,
    /// The position of its slot. The other fields of a tensor have the slots after it.
    pub slot: usize,
    pub role: Role,
    pub element: Element,
    /// In the plain data, by the number of each field of a tensor.
    offsets: [usize; FIELD_COUNT],
}

const FIELD_COUNT: usize = view::RANK as usize + 1;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Role {
    Buffer,
    View,
    /// The values of a `DiffTensorView`. The next resource is its `Gradient`.
    Primal,
    Gradient,
}

impl Signature {
    pub fn new(module: &Module, interface: Interface) -> Self {
        let mut resources = Vec::new();
        for (position, slot) in interface.slots.iter().enumerate() {
            let SlotKind::Buffer { ty, .. } = slot.kind else { continue };
            let (types, whole) = (&module.types, interface.parameters[slot.parameter as usize].ty);
            let ancestor = |height: usize| {
                let path = &slot.path[..slot.path.len().checked_sub(height)?];
                Some(path.iter().fold(whole, |ty, &index| types.member(ty, index)))
            };
            let kind = |height| types.tensor_kind(ancestor(height)?);
            let (role, height) = match (kind(1), kind(2)) {
                (None, _) => (Role::Buffer, 0),
                (_, Some(TensorKind::Diff)) if slot.path[slot.path.len() - 2] == diff::PRIMAL => {
                    (Role::Primal, 2)
                }
                (_, Some(TensorKind::Diff)) => (Role::Gradient, 2),
                (_, outer) => (Role::View, 1 + usize::from(outer.is_some())),
            };
            let name = slot.name.rsplitn(height + 1, '.').last().unwrap_or_default();
            let is_bool = role != Role::Buffer
                && matches!(ancestor(1).map(|ty| &types[ty]), Some(Type::Struct(record)) if holds_bools(&record.name));
            resources.push(Resource {
                name: if role == Role::Gradient { format!("{name}.grad") } else { name.into() },
                slot: position,
                role,
                element: Element::of(module, ty, is_bool),
                offsets: std::array::from_fn(|field| {
                    match interface.slots.get(position + field).map(|slot| slot.kind) {
                        Some(SlotKind::Data { offset, .. }) => offset as usize,
                        _ => 0,
                    }
                }),
            });
        }
        Self { interface, resources }
    }
}

/// Whether a tensor's name says that it is of `bool`, `bool3`, `bool2x2` or arrays of them. The IR has only their bytes.
fn holds_bools(tensor: &str) -> bool {
    let shape = tensor.split_once('<').and_then(|(_, element)| element.strip_prefix("bool"));
    shape.is_some_and(|shape| !shape.contains(|letter: char| letter.is_alphabetic() && letter != 'x'))
}

impl Resource {
    pub fn slot_count(&self) -> usize {
        if self.role == Role::Buffer { 1 } else { FIELD_COUNT }
    }

    /// Sets the fields of a tensor.
    pub fn write(&self, data: &mut [u8], view: &View) {
        let fields = [
            (view::SIZES, &view.sizes[..]),
            (view::STRIDES, &view.strides),
            (view::START, &[view.start]),
            (view::RANK, &[view.rank]),
        ];
        for (field, words) in fields {
            let places = data[self.offsets[field as usize]..].as_chunks_mut().0.iter_mut();
            places.zip(words).for_each(|(bytes, word)| *bytes = word.to_le_bytes());
        }
    }

    pub fn read(&self, data: &[u8], addresses: std::ops::Range<usize>) -> View {
        let word = |field: u32, index: usize| {
            u32::from_le_bytes(data[self.offsets[field as usize]..].as_chunks().0[index])
        };
        let [sizes, strides] = [view::SIZES, view::STRIDES]
            .map(|field| std::array::from_fn::<_, MAX_RANK, _>(|index| word(field, index)));
        View { addresses, sizes, strides, start: word(view::START, 0), rank: word(view::RANK, 0) }
    }
}

impl Role {
    /// The field of a `DiffTensorView` that is about this half of it.
    pub fn flag(self) -> Option<u32> {
        match self {
            Self::Primal => Some(diff::DROPS_STORES),
            Self::Gradient => Some(diff::IS_EXCLUSIVE),
            Self::Buffer | Self::View => None,
        }
    }
}
