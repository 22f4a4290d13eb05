//! Loads and stores: a scalar access, a plain vector access or a gather, as the index allows.
//!
//! No access is out of range. An index is either settled for the whole chunk, or its test joins the mask.

use slang_ir::{Id, Place, Prim, Root, Scalar, Step, ValueId};

use super::fields::Field;
use super::shape::{Parts, Val};
use super::{Vectorizer, buffers, scratch};
use crate::lanes::{Callee, Input, Operand, Stmt, Ty, storage};
use crate::regions::Region;

/// The widest stride, in scalars, at which whole registers are read and shuffled.
pub(super) const MAX_SHUFFLED_STRIDE: i32 = 8;

/// Up to this many scalars, testing each of a local's is faster than a gather or a scatter.
const MAX_TESTED_ROWS: u32 = 16;

/// In bytes.
const PREFETCH_DISTANCE: u32 = 4096;

pub(super) struct Access {
    pub region: Region,
    pub pointer: Operand,
    /// What is in memory: a `bool` is a `u32` there.
    pub scalar: Scalar,
    /// From the pointer, in scalars.
    pub offset: Val,
    /// The lanes whose indices are all in range.
    pub valid: Val,
    /// How many scalars from the pointer may be read, whatever the indices.
    pub readable: Operand,
    pub field: Option<Field>,
    /// For a small local: the offset of its first scalar, and how many it has. Each fills a register.
    pub rows: Option<(Val, u32)>,
}

pub(super) fn in_memory(scalar: Scalar) -> Scalar {
    if scalar == Scalar::Bool { Scalar::U32 } else { storage(scalar) }
}

impl Vectorizer<'_> {
    pub(super) fn buffer_length(&mut self, root: Root) -> Val {
        let index = self.kernel.regions.buffer_of(root).expect("only a buffer has a length");
        Val::Uniform(self.emit.input(Input::Length(index)))
    }

    /// The bytes of private memory that one chunk has.
    fn private_size(&self) -> u32 {
        self.kernel.regions.private_size * self.chunk.width * self.chunk.registers
    }

    fn private_memory(&mut self) -> Operand {
        let mut offset = Operand::u32(scratch::private_offset(self.kernel, self.facts, self.chunk));
        if self.chunk.takes_turns {
            let chunk = self.emit.input(Input::Chunk);
            let earlier = self.emit.word(Prim::Mul, chunk, Operand::u32(self.private_size()));
            offset = self.emit.word(Prim::Add, offset, earlier);
        }
        let scratch = self.emit.input(Input::Scratch);
        self.emit.advance(scratch, offset, Scalar::U8)
    }

    pub(super) fn clear_private_memory(&mut self) {
        if self.private_size() > 0 {
            let args = [self.private_memory(), Operand::u32(self.private_size())];
            self.emit.effect(Callee::scalar("clear", Scalar::U8), &args);
        }
    }

    pub(super) fn access(&mut self, place: &Place, scalar: Scalar) -> Access {
        let (kernel, size) = (self.kernel, scalar.size());
        let (types, location) = (&kernel.module.types, kernel.regions.locations[&place.root]);
        let is_interleaved = location.region == Region::Private && matches!(place.root, Root::Local(_));
        let copies = if location.region == Region::Private { self.chunk.width } else { 1 };
        let spread = if is_interleaved { copies } else { 1 };
        let (mut layout, mut bytes) = (location.layout, 0);
        let (mut offset, mut valid) = (Val::u32(0), Val::bool(true));
        let (mut element, mut rows) = (None, None);
        for (depth, step) in place.path.iter().enumerate() {
            let (index, stride, length);
            match (*step, location.region, depth) {
                (Step::Field(field), ..) => {
                    let (start, member) = layout.member(types, field);
                    (bytes, layout) = (bytes + start, member);
                    continue;
                }
                (Step::Index(value), Region::Buffer(buffer), 0) => {
                    valid = self.within_bounds(value);
                    (index, stride) = (self.unbounded(value), layout.extent(types).stride());
                    length = self.emit.input(Input::Length(buffer));
                }
                (Step::Index(value), ..) => {
                    (index, length) =
                        (self.value(value), Operand::u32(types.member_count(layout.ty).unwrap_or(0)));
                    (stride, layout) = layout.elements(types);
                }
            }
            self.keep_below(&index, &Val::Uniform(length), &mut valid);
            let scaled = self.word(Prim::Mul, &index, &Val::u32(stride / size * spread));
            offset = self.word(Prim::Add, &offset, &scaled);
            if depth == 0 && matches!(location.region, Region::Buffer(_)) && index.stride() == Some(1) {
                element = Some(scaled)
                    .filter(|_| size == 4 && (2..=MAX_SHUFFLED_STRIDE as u32).contains(&(stride / size)));
            }
        }
        offset = self.word(Prim::Add, &offset, &Val::u32((location.offset * copies + bytes * spread) / size));
        let field = element.and_then(|element| {
            let position = self.word(Prim::Sub, &offset, &element).known()? as u32;
            (position < element.stride()? as u32).then_some(Field { element, position })
        });

        let fixed = |bytes: u32| Operand::u32(bytes / size);
        let (pointer, readable) = match location.region {
            // Indices that come from data are too seldom close together to test for it.
            Region::Buffer(buffer) if matches!(place.path[0], Step::Index(index) if self.facts.is_data[index.index()]) => {
                (self.emit.input(Input::Buffer(buffer)), fixed(0))
            }
            Region::Buffer(buffer) => {
                let readable = buffers::length_in(self.emit, kernel, buffer, scalar);
                (self.emit.input(Input::Buffer(buffer)), readable)
            }
            Region::Data => (self.emit.input(Input::Data), fixed(kernel.info.data_size)),
            Region::Constants => {
                (self.emit.input(Input::Constants), fixed(kernel.regions.constants.len() as u32))
            }
            Region::Shared => (self.emit.input(Input::Scratch), fixed(kernel.regions.shared_size)),
            Region::Private => {
                let per_register = kernel.regions.private_size / size * copies;
                let per_lane = if is_interleaved {
                    1
                } else {
                    location.layout.extent(types).size.next_multiple_of(8) / size
                };
                let lanes = Val::linear(
                    self.each_register(|_, register| Operand::u32(register as u32 * per_register)),
                    per_lane as i32,
                );
                offset = self.word(Prim::Add, &offset, &lanes);
                let count = location.layout.extent(types).size / size;
                if is_interleaved && count <= MAX_TESTED_ROWS {
                    rows = Some((
                        self.word(Prim::Add, &lanes, &Val::u32(location.offset * copies / size)),
                        count,
                    ));
                }
                (self.private_memory(), fixed(0))
            }
        };
        Access {
            region: location.region,
            pointer,
            scalar: in_memory(scalar),
            offset,
            valid,
            readable,
            field,
            rows,
        }
    }

    /// What a tensor's index is for the lanes that are [`Self::within_bounds`]. Any other index is itself.
    pub(super) fn unbounded(&self, index: ValueId) -> Val {
        self.value(self.facts.bounded.get(&index).map_or(index, |bounded| bounded.index))
    }

    pub(super) fn within_bounds(&mut self, index: ValueId) -> Val {
        let mut valid = Val::bool(true);
        for pair in self.facts.bounded.get(&index).iter().flat_map(|bounded| &bounded.limits) {
            let [index, limit] = pair.map(|value| self.value(value));
            self.keep_below(&index, &limit, &mut valid);
        }
        valid
    }

    /// Takes from `valid` the lanes whose index is not below `limit`.
    fn keep_below(&mut self, index: &Val, limit: &Val, valid: &mut Val) {
        if !matches!(*limit, Val::Uniform(limit) if self.settle_range(index, limit)) {
            let in_range = self.word(Prim::Lt, index, limit);
            *valid = self.and(valid, &in_range);
        }
    }

    /// The address of the first lane of each register. All lanes must be in range.
    fn addresses(&mut self, access: &Access, offset: &Val) -> Parts {
        self.each_register(|this, at| this.emit.address(access.pointer, offset.base(at), access.scalar))
    }

    pub(super) fn load(&mut self, place: &Place, scalar: Scalar) -> Val {
        let mut access = self.access(place, scalar);
        access.field = self.readable_field(&access);
        self.prefetch(&access);
        let value = self.load_from(&access);
        if scalar == Scalar::Bool { self.convert(&value, Scalar::U32, scalar) } else { value }
    }

    /// Asks for what a later chunk will read. A chunk's work is too long for the processor to run ahead to it.
    fn prefetch(&mut self, access: &Access) {
        // The first field of an element asks for all of it.
        let is_first = access.offset.stride() == Some(1)
            || access.field.as_ref().is_some_and(|field| field.position == 0);
        if let (Region::Buffer(_), Some(stride), true) = (access.region, access.offset.stride(), is_first)
            && self.chunk.registers > 1
            && self.registers_are_adjacent(&access.offset, stride as u32)
        {
            let (size, (base, first)) = (access.scalar.size(), self.emit.as_sum(access.offset.base(0)));
            // Neighbours in a stencil then ask for the same lines.
            let line = 64 / size;
            let start = self.emit.sum(base, first.wrapping_add(line / 2) / line * line);
            let start = self.emit.address(access.pointer, start, access.scalar);
            for bytes in (0..self.chunk.width * self.chunk.registers * stride as u32 * size).step_by(64) {
                let address = self.emit.advance(start, Operand::u32(PREFETCH_DISTANCE + bytes), Scalar::U8);
                self.emit.hint(Callee::scalar("prefetch", Scalar::U8), &[address]);
            }
        }
    }

    fn registers_are_adjacent(&self, ramp: &Val, stride: u32) -> bool {
        let (base, first) = self.emit.as_sum(ramp.base(0));
        (1..self.chunk.registers).all(|at| {
            self.emit.as_sum(ramp.base(at as usize))
                == (base, first.wrapping_add(at * self.chunk.width * stride))
        })
    }

    pub(super) fn load_from(&mut self, access: &Access) -> Val {
        let &Access { pointer, scalar, ref offset, ref valid, readable, .. } = access;
        let never_changes = matches!(access.region, Region::Data | Region::Constants);
        let stride = offset.stride().filter(|stride| (0..=MAX_SHUFFLED_STRIDE).contains(stride));
        let is_scalar = stride == Some(0) && valid.stride() == Some(0);
        // All fields of an element then share their loads.
        let start = access.field.as_ref().map_or(offset, |field| &field.element);
        let addresses = (stride.is_some() && valid.is(true)).then(|| self.addresses(access, start));
        let mut done: Vec<(Parts, Operand)> = Vec::new();
        let parts = self.each_register(|this, at| {
            let (stem, args): (_, &[_]) = match (stride, &addresses) {
                (Some(0 | 1), Some(addresses)) => ("load", &[addresses[at]]),
                (Some(stride), Some(addresses)) => match &access.field {
                    Some(field) => (
                        "load_field",
                        &[addresses[at], Operand::u32(stride as u32), Operand::u32(field.position)],
                    ),
                    None => ("load_strided", &[addresses[at], Operand::u32(stride as u32)]),
                },
                _ if is_scalar => ("load_if", &[pointer, offset.base(at), valid.base(at)]),
                (Some(1), None) => {
                    ("load_masked", &[pointer, offset.base(at), this.register(valid, at, Scalar::Bool)])
                }
                (Some(stride @ 2..), None) => {
                    let valid = this.register(valid, at, Scalar::Bool);
                    ("load_strided_masked", &[pointer, offset.base(at), Operand::u32(stride as u32), valid])
                }
                _ => {
                    let mask = this.and(&this.mask.clone(), valid);
                    let (offsets, mask) =
                        (this.register(offset, at, Scalar::U32), this.register(&mask, at, Scalar::Bool));
                    match &access.rows {
                        Some((first, count)) => {
                            ("load_rows", &[pointer, first.base(at), Operand::u32(*count), offsets, mask])
                        }
                        None => ("gather", &[pointer, readable, offsets, mask]),
                    }
                }
            };
            if let Some((_, same)) = done.iter().find(|(earlier, _)| earlier[..] == *args) {
                return *same;
            }
            let (callee, ty) = match is_scalar {
                true => (Callee::scalar(stem, scalar), Ty::Scalar(scalar)),
                false => (Callee::lanes(stem, scalar), Ty::Lanes(scalar)),
            };
            let part = if never_changes {
                this.emit.pure(callee, args, ty)
            } else {
                this.emit.read(callee, args, ty)
            };
            done.push((Parts::from_slice(args), part));
            part
        });
        if is_scalar { Val::linear(parts, 0) } else { Val::Varying(parts) }
    }

    /// Also notes that the chunk can no longer retreat, if others can see the write.
    pub(super) fn write_access(&mut self, place: &Place, scalar: Scalar) -> (Access, Val) {
        let access = self.access(place, scalar);
        if access.region != Region::Private {
            self.retreat = None;
        }
        let mask = self.and(&self.mask.clone(), &access.valid);
        (access, mask)
    }

    pub(super) fn store(&mut self, place: &Place, value: &Val, scalar: Scalar) {
        let (access, mask) = self.write_access(place, scalar);
        let value =
            if scalar == Scalar::Bool { self.convert(value, scalar, Scalar::U32) } else { value.clone() };
        if !self.hold_store(&access, &value, &mask) {
            self.store_to(&access, value, mask);
        }
    }

    pub(super) fn store_to(&mut self, access: &Access, mut value: Val, mut mask: Val) {
        let &Access { pointer, scalar, ref offset, ref valid, .. } = access;
        if let (Val::Uniform(offset), Val::Uniform(value)) = (offset, &value) {
            let args = [pointer, *offset, *value, self.any(&mask)];
            return self.emit.effect(Callee::scalar("store_if", scalar), &args);
        }
        let stride = offset.stride().filter(|stride| (0..=MAX_SHUFFLED_STRIDE).contains(stride));
        // Writing back what is there is safe where no other processor writes, and is faster than a mask.
        let is_own = matches!(access.region, Region::Shared | Region::Private);
        if is_own && stride == Some(1) && valid.is(true) && !mask.is(true) && self.registers_are_apart(offset)
        {
            let old = self.load_from(access);
            (value, mask) = (self.select(&mask, &value, &old, scalar), Val::bool(true));
        }
        let addresses = (stride == Some(1) && mask.is(true)).then(|| self.addresses(access, offset));
        if let Some(addresses) = &addresses
            && let Some(passes) = self.passes_caches(access, addresses[0])
        {
            // With a branch for each register, LLVM would undo their interleaving.
            let values = self.each_register(|this, at| this.register(&value, at, scalar));
            let [direct, usual] = ["store_direct", "store"].map(|stem| {
                let store = |(&address, &value)| {
                    Stmt::Do(None, Callee::lanes(stem, scalar), [address, value][..].into())
                };
                addresses.iter().zip(&values).map(store).collect()
            });
            return self.emit.push(Stmt::If(passes, direct, usual));
        }
        for at in 0..self.chunk.registers as usize {
            let (value, mask) = (self.register(&value, at, scalar), self.register(&mask, at, Scalar::Bool));
            let (stem, args): (_, &[_]) = match (stride, &addresses) {
                (_, Some(addresses)) => ("store", &[addresses[at], value]),
                (Some(0), _) => ("store_last", &[pointer, offset.base(at), value, mask]),
                (Some(1), _) => ("store_masked", &[pointer, offset.base(at), value, mask]),
                (Some(stride), _) => {
                    ("store_strided", &[pointer, offset.base(at), Operand::u32(stride as u32), value, mask])
                }
                (None, _) if let Some((first, count)) = &access.rows => {
                    let offsets = self.register(offset, at, Scalar::U32);
                    ("store_rows", &[pointer, first.base(at), Operand::u32(*count), offsets, value, mask])
                }
                (None, _) => ("scatter", &[pointer, self.register(offset, at, Scalar::U32), value, mask]),
            };
            self.emit.effect(Callee::lanes(stem, scalar), args);
        }
    }

    /// Whether to store whole registers straight to memory, which spares reading what they replace.
    fn passes_caches(&mut self, access: &Access, start: Operand) -> Option<Operand> {
        let Region::Buffer(buffer) = access.region else { return None };
        let is_result = self.loop_depth == 0 && !self.kernel.info.buffers[buffer as usize].read;
        let fills_lines = access.scalar.size() == 4
            && self.chunk.registers > 1
            && self.registers_are_adjacent(&access.offset, 1);
        (is_result && fills_lines && self.facts.orders_nothing).then(|| {
            let is_large = buffers::outgrows_caches(self.emit, self.kernel, buffer);
            let is_aligned =
                self.emit.pure(Callee::scalar("starts_line", Scalar::U8), &[start], Ty::Scalar(Scalar::Bool));
            self.emit.prim(Prim::And, Scalar::Bool, is_large, is_aligned)
        })
    }

    /// Whether the registers of a ramp are sure to have no lane in common.
    fn registers_are_apart(&self, ramp: &Val) -> bool {
        let sums: Vec<_> =
            (0..self.chunk.registers as usize).map(|at| self.emit.as_sum(ramp.base(at))).collect();
        let step = |pair: &[(_, u32)]| pair[1].1.wrapping_sub(pair[0].1);
        sums.windows(2)
            .all(|pair| pair[0].0 == pair[1].0 && (self.chunk.width..1 << 26).contains(&step(pair)))
    }
}
