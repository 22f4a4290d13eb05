//! Pointers. The high half of one names a variable or a buffer, and the low half counts bytes in that.
//! In a kernel, a pointer into a buffer is its real address instead, as on the CPU.

use smallvec::SmallVec;

use super::Outcome;
use super::memory::{Address, Memory, Variable, World};
use crate::layout::{Layout, Rules};
use crate::{GlobalId, Id, Type, TypeId};

const LOCAL: u64 = 1;
const GLOBAL: u64 = 2;
const BUFFER: u64 = 3;

fn pointer(kind: u64, number: usize, offset: usize) -> u64 {
    (kind << 62 | (number as u64) << 32) + offset as u64
}

impl<W: World> Memory<'_, W> {
    /// `local_type` gives the type of the local at a position, if there is one.
    pub fn pointer_to(
        &mut self,
        address: Address,
        local_type: impl Fn(usize) -> Option<TypeId>,
    ) -> Outcome<u64> {
        if let Address::Bytes { buffer, offset, .. } = &address
            && let Some(start) = self.world.address_of(buffer)
        {
            return Ok(start + *offset as u64);
        }
        // Nothing that is folded at compile time may hold a pointer.
        let buffers = self.world.pointed_buffers()?;
        let (variable, path, inner) = match address {
            Address::Bytes { buffer, offset, .. } => {
                let number = buffers.iter().position(|known| known.is(&buffer)).unwrap_or_else(|| {
                    buffers.push(buffer);
                    buffers.len() - 1
                });
                return Ok(pointer(BUFFER, number, offset));
            }
            Address::Variable { variable, path } => (variable, path, 0),
            Address::Punned { variable, path, offset, .. } => (variable, path, offset),
            Address::Item { .. } | Address::Nowhere => return Ok(0),
        };
        let offset = inner + self.layout_of(variable, &local_type)?.at(&self.module.types, &path).0 as usize;
        Ok(match variable {
            Variable::Local(position) => pointer(LOCAL, position, offset),
            Variable::Global(id) => pointer(GLOBAL, id.index(), offset),
        })
    }

    /// The `ty` that a pointer names.
    pub fn follow(
        &mut self,
        pointer: u64,
        ty: TypeId,
        local_type: impl Fn(usize) -> Option<TypeId>,
    ) -> Outcome<Address> {
        let (types, layout) = (&self.module.types, self.module.layout_of(ty, Rules::C));
        let (number, mut offset) = ((pointer << 2 >> 34) as usize, pointer as u32 as usize);
        let size = layout.extent(types).size as usize;
        let invalid = || format!("the pointer {pointer:#x} is in no buffer or variable");
        let variable = match pointer >> 62 {
            LOCAL => Variable::Local(number),
            GLOBAL if number < self.module.globals.len() => Variable::Global(GlobalId::from_index(number)),
            _ if pointer == 0 => return Err("the pointer is null".into()),
            kind => {
                let found = match kind {
                    BUFFER => self.world.pointed_buffers()?.get(number).cloned().zip(Some(offset)),
                    _ => self.world.buffer_at(pointer),
                };
                let (buffer, offset) = found.ok_or_else(invalid)?;
                let fits = offset + size <= self.world.size(&buffer)?;
                return if fits { Ok(Address::Bytes { buffer, offset, layout }) } else { Err(invalid()) };
            }
        };
        let (mut holder, mut path) = (self.layout_of(variable, &local_type)?, SmallVec::new());
        if offset + size > holder.extent(types).size as usize {
            return Err(invalid());
        }
        while (holder, offset) != (layout, 0) {
            let holds = |&index: &u32| {
                let (start, member) = holder.member(types, index);
                start as usize <= offset && offset + size <= (start + member.extent(types).size) as usize
            };
            let inner = match &types[holder.ty] {
                Type::Struct(record) => (0..record.fields.len() as u32).find(holds),
                Type::Array(..) | Type::Vector(..) => {
                    (offset as u32).checked_div(holder.elements(types).0).filter(holds)
                }
                _ => None,
            };
            let Some(index) = inner else {
                return Ok(Address::Punned { variable, path, holder, offset, layout });
            };
            let start;
            (start, holder) = holder.member(types, index);
            offset -= start as usize;
            path.push(index);
        }
        Ok(Address::Variable { variable, path })
    }

    fn layout_of(
        &self,
        variable: Variable,
        local_type: &impl Fn(usize) -> Option<TypeId>,
    ) -> Outcome<Layout> {
        let ty = match variable {
            Variable::Local(position) => local_type(position).ok_or("a pointer outlives its variable")?,
            Variable::Global(id) => self.module.globals[id].ty,
        };
        Ok(self.module.layout_of(ty, Rules::C))
    }
}
