//! What lies outside a thread, and how a place is found in it.

use smallvec::SmallVec;

use super::datum::Datum;
use super::list::List;
use super::{Call, Outcome};
use crate::layout::Layout;
use crate::{AtomicOp, GlobalId, Module, Type, TypeId};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Touch {
    Read,
    Write,
    Atomic(AtomicOp),
}

/// What differs among folding, kernels and host code.
pub(super) trait World {
    const MAX_DEPTH: usize;

    /// Whether an index out of range is a fault. If not, reads give zero and writes are dropped.
    fn checks_range(&self) -> bool {
        true
    }

    /// Is told of an access that is about to be made. `calls` has the outermost first.
    fn observe(&mut self, _: Touch, _: &Address, _calls: impl Iterator<Item = Call>) -> Outcome {
        Ok(())
    }

    /// Whether a fault of range says what was indexed.
    fn names_memory(&self) -> bool {
        false
    }

    fn buffer_name(&self, _buffer: &Datum) -> Option<&str> {
        None
    }

    /// Accounts for work that is about to be done.
    fn spend(&mut self, _steps: u64) -> Outcome {
        Ok(())
    }

    /// Accounts for a value that is about to be made.
    fn allocate(&mut self, _ty: TypeId) -> Outcome {
        Ok(())
    }

    fn global(&mut self, id: GlobalId) -> Outcome<&mut Datum>;
    /// The buffers that pointers have been made to.
    fn pointed_buffers(&mut self) -> Outcome<&mut Vec<Datum>>;

    /// Where a buffer lies in this process, if pointers to it are to be real. Those outlast a run.
    fn address_of(&mut self, _buffer: &Datum) -> Option<u64> {
        None
    }

    /// The buffer that has a real address, and the offset of that.
    fn buffer_at(&mut self, _address: u64) -> Option<(Datum, usize)> {
        None
    }

    /// In bytes.
    fn size(&mut self, buffer: &Datum) -> Outcome<usize>;
    fn read(&mut self, buffer: &Datum, offset: usize, into: &mut [u8]) -> Outcome;
    fn write(&mut self, buffer: &Datum, offset: usize, bytes: &[u8]) -> Outcome;
}

#[derive(Clone, Copy)]
pub(super) enum Variable {
    /// A position among the locals of all of a thread's frames.
    Local(usize),
    Global(GlobalId),
}

/// A place whose indices are known.
#[derive(Clone)]
pub(super) enum Address {
    Variable {
        variable: Variable,
        path: SmallVec<[u32; 4]>,
    },
    Bytes {
        buffer: Datum,
        offset: usize,
        layout: Layout,
    },
    /// Some bytes of a part of a variable, which a pointer reads as another type.
    Punned {
        variable: Variable,
        path: SmallVec<[u32; 4]>,
        holder: Layout,
        offset: usize,
        layout: Layout,
    },
    Item {
        list: Datum,
        index: u32,
        path: SmallVec<[u32; 4]>,
    },
    /// Out of range.
    Nowhere,
}

/// The layout and stride of the elements of a buffer type.
pub(super) fn elements(module: &Module, buffer: TypeId) -> (Layout, u32) {
    let Type::Buffer(buffer) = module.types[buffer] else { unreachable!("the type was verified") };
    let layout = module.layout_of(buffer.element, buffer.rules);
    (layout, layout.extent(&module.types).stride())
}

pub(super) fn length(module: &Module, world: &mut impl World, buffer: &Datum, ty: TypeId) -> Outcome<u32> {
    count(world, buffer, elements(module, ty).1)
}

fn count(world: &mut impl World, buffer: &Datum, stride: u32) -> Outcome<u32> {
    if matches!(buffer, Datum::Nothing) {
        return Ok(0);
    }
    Ok(world.size(buffer)?.checked_div(stride as usize).unwrap_or(0) as u32)
}

pub(super) fn range_fault(index: u32, length: u32) -> String {
    format!("index {index} is out of range for a length of {length}")
}

/// All that one thread can load and store.
pub(super) struct Memory<'a, W> {
    pub module: &'a Module,
    pub locals: &'a mut [Datum],
    pub world: &'a mut W,
}

impl<W: World> Memory<'_, W> {
    fn variable(&mut self, variable: Variable) -> Outcome<&mut Datum> {
        match variable {
            Variable::Local(position) => Ok(&mut self.locals[position]),
            Variable::Global(id) => self.world.global(id),
        }
    }

    fn out_of_range(&self, index: u32, length: u32) -> Outcome<Address> {
        if self.world.checks_range() { Err(range_fault(index, length)) } else { Ok(Address::Nowhere) }
    }

    fn with_item<T>(list: &Datum, index: u32, visit: impl FnOnce(&mut Datum) -> T) -> Outcome<T> {
        let mut items = List::of(list)?.0.borrow_mut();
        let length = items.len() as u32;
        items.get_mut(index as usize).map(visit).ok_or_else(|| range_fault(index, length))
    }

    /// An element of `buffer`, whose type is `ty`.
    pub fn element(&mut self, buffer: Datum, ty: TypeId, index: u32) -> Outcome<Address> {
        let (layout, stride) = elements(self.module, ty);
        let length = count(self.world, &buffer, stride)?;
        if index >= length {
            return self.out_of_range(index, length);
        }
        Ok(Address::Bytes { buffer, offset: index as usize * stride as usize, layout })
    }

    /// Moves `address`, where there is a `ty`, to a member of that.
    pub fn enter_member(&mut self, address: &mut Address, ty: TypeId, index: u32) -> Outcome {
        let Some(count) = self.module.types.member_count(ty) else {
            let buffer = self.load(address, ty)?;
            return self.element(buffer, ty, index).map(|element| *address = element);
        };
        if index >= count {
            return self.out_of_range(index, count).map(|nowhere| *address = nowhere);
        }
        match address {
            Address::Variable { path, .. } | Address::Item { path, .. } => path.push(index),
            Address::Bytes { offset, layout, .. } | Address::Punned { offset, layout, .. } => {
                let start;
                (start, *layout) = layout.member(&self.module.types, index);
                *offset += start as usize;
            }
            Address::Nowhere => {}
        }
        Ok(())
    }

    pub fn load(&mut self, address: &Address, ty: TypeId) -> Outcome<Datum> {
        let types = &self.module.types;
        match address {
            Address::Variable { variable, path } => Ok(self.variable(*variable)?.at(path).clone()),
            Address::Bytes { buffer, offset, layout } => {
                Datum::decode(types, *layout, *offset, &mut |offset, into| {
                    self.world.read(buffer, offset, into)
                })
            }
            &Address::Punned { variable, ref path, holder, offset, layout } => {
                let bytes = self.variable(variable)?.at(path).bytes(types, holder)?;
                Datum::decode_from(types, layout, &bytes[offset..])
            }
            Address::Item { list, index, path } => {
                Self::with_item(list, *index, |item| item.at(path).clone())
            }
            Address::Nowhere => Ok(Datum::zero(types, ty)),
        }
    }

    pub fn store(&mut self, address: &Address, datum: Datum) -> Outcome {
        match address {
            Address::Variable { variable, path } => *self.variable(*variable)?.at_mut(path) = datum,
            Address::Bytes { buffer, offset, layout } => {
                let mut write = |offset, bytes: &[u8]| self.world.write(buffer, offset, bytes);
                datum.encode(&self.module.types, *layout, *offset, &mut write)?;
            }
            &Address::Punned { variable, ref path, holder, offset, layout } => {
                let types = &self.module.types;
                let whole = self.variable(variable)?.at_mut(path);
                let mut bytes = whole.bytes(types, holder)?;
                datum.encode_into(types, layout, &mut bytes[offset..])?;
                *whole = Datum::decode_from(types, holder, &bytes)?;
            }
            Address::Item { list, index, path } => {
                Self::with_item(list, *index, |item| *item.at_mut(path) = datum)?
            }
            Address::Nowhere => {}
        }
        Ok(())
    }
}
