//! Which elements of which buffers a thread of a kernel touches.

use rustc_hash::FxHashMap;
use slang_ir::{
    Function, GlobalId, KernelId, Module, Op, ParameterSource, Partition, Place, Prim, Root, Slot, SlotKind,
    Space, Step, SystemValue, Target, TypeId, ValueId, walk,
};

use crate::rewrite::contains;
use crate::{LoweredKernel, Options, lower_kernels, reached_from};

/// Where a launch gets a parameter, with the members that lead into it.
#[derive(Clone, PartialEq, Eq, Debug)]
pub(super) enum Source {
    Argument(usize, Vec<u32>),
    Global(String, Vec<u32>),
}

/// An index, in terms of the thread's id.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(super) enum Reach {
    /// `id.x`
    Column,
    /// `id.y * length + id.x`
    RowsOf(u64),
    /// The same, where the length is the argument at this position.
    RowsOfArgument(usize),
    Anywhere,
}

#[derive(PartialEq)]
pub(super) struct Access {
    pub name: String,
    pub buffer: Source,
    pub element: TypeId,
    pub reach: Reach,
    pub writes: bool,
}

pub(super) struct Footprint {
    pub accesses: Vec<Access>,
    /// All that a launch binds.
    pub buffers: Vec<Source>,
    pub is_precise: bool,
    /// Whether it may print or fail.
    pub has_log: bool,
}

impl Footprint {
    /// The error says what the kernel does that rules out fusion.
    pub fn new(source: &Module, id: KernelId) -> Result<Self, &'static str> {
        let reached = reached_from(source, std::iter::once(source.kernels[id].function));
        let mut users =
            reached.iter().map(|&function| &source.functions[function]).filter(|function| !function.builtin);
        if users.any(|function| contains(&function.body, &mut |op| matches!(op, Op::IfTarget { .. }))) {
            return Err("differs between targets");
        }

        let partition = Partition::new(source, &[id], Target::Cpu).ok();
        let lowered = partition
            .and_then(|partition| lower_kernels(partition, Options::CPU).ok())
            .ok_or("has an error")?;
        let (module, kernel) = (&lowered.module, &lowered.kernels[0]);
        if kernel.slots != kernel.handles {
            return Err("uses a texture");
        }
        let function = &module.functions[module.kernels.values().next().ok_or("has an error")?.function];
        let mut reader = Reader { function, kernel, definitions: FxHashMap::default() };
        let (mut accesses, mut refusal) = (Vec::new(), None);
        walk(&function.body, &mut |inst| {
            reader.definitions.extend(inst.result.map(|result| (result, &inst.op)));
            inst.op.for_each_place(|place| {
                let Root::Global(global) = place.root else { return };
                if matches!(module.globals[global].space, Space::Private | Space::Workgroup) {
                    refusal = Some("has a `static` or groupshared variable");
                }
                let access = reader.access(global, place, !matches!(inst.op, Op::Load(_)));
                accesses.extend(access.filter(|access| !accesses.contains(access)));
            });
            match &inst.op {
                Op::Barrier(_) | Op::Wave(..) => refusal = Some("has a barrier or a wave operation"),
                op if op.uses_pointer() => refusal = Some("uses a pointer"),
                _ => {}
            }
        });
        let buffers =
            kernel.interface.slots.iter().filter(|slot| matches!(slot.kind, SlotKind::Buffer { .. }));
        let buffers = buffers.map(|slot| reader.source(slot)).collect();
        refusal.map_or(
            Ok(Self { accesses, buffers, is_precise: function.precise, has_log: kernel.info.log.is_some() }),
            Err,
        )
    }
}

struct Reader<'a> {
    function: &'a Function,
    kernel: &'a LoweredKernel,
    definitions: FxHashMap<ValueId, &'a Op>,
}

impl Reader<'_> {
    fn slot(&self, global: GlobalId) -> Option<&Slot> {
        Some(&self.kernel.interface.slots[self.kernel.slots.iter().position(|&slot| slot == global)?])
    }

    fn source(&self, slot: &Slot) -> Source {
        let parameter = &self.kernel.interface.parameters[slot.parameter as usize];
        match parameter.source {
            ParameterSource::Argument(position) => Source::Argument(position as usize, slot.path.clone()),
            ParameterSource::Global(_) => Source::Global(parameter.name.clone(), slot.path.clone()),
        }
    }

    fn access(&self, global: GlobalId, place: &Place, writes: bool) -> Option<Access> {
        let slot = self.slot(global).filter(|slot| slot.name != slang_abi::log::NAME)?;
        let (SlotKind::Buffer { ty, .. }, Some(&Step::Index(index))) = (slot.kind, place.path.first()) else {
            return None;
        };
        let reach =
            if self.is_id(index, 0) { Reach::Column } else { self.rows(index).unwrap_or(Reach::Anywhere) };
        Some(Access {
            name: slot.name.clone(),
            buffer: self.source(slot),
            element: ty.element,
            reach,
            writes,
        })
    }

    /// What computes a value, but for changes of sign.
    fn definition(&self, value: ValueId) -> Option<&Op> {
        let is_word = |value| matches!(self.function.type_of(value), TypeId::I32 | TypeId::U32);
        match self.definitions.get(&value).filter(|_| is_word(value))? {
            &&Op::Convert(from) => self.definition(from),
            op => Some(op),
        }
    }

    fn is_id(&self, value: ValueId, axis: u32) -> bool {
        let Some(&Op::Extract(mut whole, own)) = self.definition(value) else { return false };
        if let Some(&&Op::Convert(unsigned)) = self.definitions.get(&whole) {
            whole = unsigned;
        }
        own == axis && self.definitions.get(&whole) == Some(&&Op::System(SystemValue::DispatchThreadId))
    }

    /// The operand of `prim` that stands beside the id along `axis`.
    fn beside_id(&self, value: ValueId, prim: Prim, axis: u32) -> Option<ValueId> {
        let Op::Prim(own, operands) = self.definition(value)? else { return None };
        let position = operands.iter().position(|&operand| *own == prim && self.is_id(operand, axis))?;
        Some(operands[1 - position])
    }

    fn rows(&self, index: ValueId) -> Option<Reach> {
        let length = self.beside_id(self.beside_id(index, Prim::Add, 0)?, Prim::Mul, 1)?;
        if let Some(known) = self.function.literal(length) {
            return Some(Reach::RowsOf(known.bits()));
        }
        let Op::Load(Place { root: Root::Global(global), path }) = self.definition(length)? else {
            return None;
        };
        match self.source(self.slot(*global)?) {
            Source::Argument(position, members) if members.is_empty() && path.is_empty() => {
                Some(Reach::RowsOfArgument(position))
            }
            _ => None,
        }
    }
}
