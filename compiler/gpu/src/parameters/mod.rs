//! Where slangc puts each shader parameter. The bindings of a shader and its reflection both follow this.
//!
//! Stated places are reserved first. Plain global parameters share one uniform buffer, which comes
//! next. The other parameters follow in order, used or not, and then each entry point's, whose plain
//! data is a push constant in Vulkan. Each takes the first free run of numbers of each kind.

mod reflection;
mod scheme;

use std::ops::Range;

use rustc_hash::FxHashMap;
use slang_diagnostics::{Code, Diagnostic, Span};
use slang_ir::layout::Rules;
use slang_ir::{Binding, BindingKind, EntryParameter, Field, Kernel, Module, Space, Target, TypeId, Types};

use crate::Options;
pub(crate) use reflection::reflect;
pub use scheme::Kind;
pub(crate) use scheme::{Counts, Scheme, data_struct, data_type, has_data, is_plain, pushed_rules};

/// Moves the Vulkan bindings of one class of register, as `-fvk-t-shift` does.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Shift {
    /// One of Direct3D's four.
    pub class: Kind,
    /// Added to the number of each register.
    pub amount: u32,
    /// `None` for every set.
    pub set: Option<u32>,
}

/// For each kind, a set and a number in it.
#[derive(Clone, Copy, Default, Debug)]
pub(crate) struct Position {
    pub set: Counts,
    pub index: Counts,
}

#[derive(Clone, Debug)]
pub(crate) struct Parameter {
    pub name: String,
    pub span: Span,
    pub ty: TypeId,
    pub scheme: Scheme,
    pub counts: Counts,
    pub at: Position,
    stated: Option<Binding>,
    attachment: Option<u32>,
}

/// The buffer that the plain data of some parameters shares.
#[derive(Clone, Copy, Debug)]
pub(crate) struct SharedBuffer {
    pub kind: Kind,
    pub at: Position,
    pub rules: Rules,
}

/// The global parameters, or those of one entry point.
#[derive(Clone, Default, Debug)]
pub(crate) struct Scope {
    pub parameters: Vec<Parameter>,
    pub buffer: Option<SharedBuffer>,
    /// What reflection counts the numbers of its parameters from.
    pub start: Counts,
}

#[derive(Clone, Debug)]
pub(crate) struct Plan {
    pub globals: Scope,
    pub entries: Vec<Scope>,
    /// The first set that nothing uses.
    pub free_set: u32,
}

impl Parameter {
    fn new(
        name: &str,
        span: Span,
        ty: TypeId,
        stated: Option<Binding>,
        scheme: Scheme,
        types: &Types,
    ) -> Self {
        let is_descriptor = stated.is_some_and(|stated| stated.kind == BindingKind::Descriptor);
        let scheme = if is_descriptor { scheme.unshifted() } else { scheme };
        let mut own = Self {
            name: name.into(),
            span,
            ty,
            scheme,
            counts: scheme.counts(types, ty),
            at: Position::default(),
            stated,
            attachment: None,
        };
        if own.is_pushed() {
            let loose = || own.counts + Counts::one(has_data(types, ty).then_some(scheme.pushed()));
            own.counts = scheme.container(types, ty, true).map_or_else(loose, |container| container.counts);
        }
        own
    }

    pub fn is_pushed(&self) -> bool {
        self.stated.is_some_and(|stated| stated.kind == BindingKind::PushConstant)
    }

    /// The set and number that the user gave it, of each kind.
    fn stated_place(&self, kind: Kind) -> Option<(u32, u32)> {
        if kind == Kind::Attachment {
            return self.attachment.map(|index| (0, index));
        }
        let Binding { set, index, kind: how } = self.stated.filter(|_| !self.is_pushed())?;
        let set = if self.scheme.target == Target::Metal { 0 } else { set };
        match (kind, how) {
            // Of two registers for one binding, slangc takes the sampler's.
            (Kind::Slot, BindingKind::Register { sampler: Some(index) }) => Some((set, index)),
            _ if self.counts.kinds().next() == Some(kind) => {
                Some(if kind == Kind::Set { (0, set) } else { (set, index) })
            }
            (Kind::Sampler, BindingKind::Register { sampler }) if self.counts[kind] > 0 => {
                Some((set, sampler?))
            }
            _ => None,
        }
    }
}

impl Scope {
    /// A field for each parameter. Those that are pushed by themselves have no data here.
    pub fn fields(&self) -> Vec<Field> {
        let field =
            |own: &Parameter| Field::new(&own.name, if own.is_pushed() { TypeId::VOID } else { own.ty });
        self.parameters.iter().map(field).collect()
    }

    fn has_data(&self, types: &Types) -> bool {
        self.parameters.iter().any(|own| !own.is_pushed() && has_data(types, own.ty))
    }
}

impl Plan {
    pub fn new<'m>(
        module: &'m Module,
        kernels: impl Iterator<Item = &'m Kernel>,
        target: Target,
        options: &Options,
    ) -> Result<Self, Diagnostic> {
        let (types, rules) = (&module.types, module.layout.uniform);
        let block_sets = target != Target::Metal && (target != Target::Hlsl || options.register_spaces);
        let mut scheme = Scheme { target, shifted: [false; 4], block_sets };
        let shifts = if scheme.is_vulkan() { &options.shifts[..] } else { &[] };
        shifts.iter().for_each(|shift| scheme.shifted[shift.class as usize] = true);

        let globals = module.globals.values().filter_map(|global| {
            let Space::Parameter(stated) = global.space else { return None };
            let attachment =
                module.attachments.iter().find(|(name, _)| *name == global.name).map(|&(_, index)| index);
            Some(Parameter {
                attachment,
                ..Parameter::new(&global.name, global.span, global.ty, stated, scheme, types)
            })
        });
        let mut globals = Scope { parameters: globals.collect(), ..Scope::default() };
        let mut entries: Vec<_> = kernels.map(|kernel| entry_scope(module, kernel, scheme)).collect();
        let mut numbers = Numbers { taken: FxHashMap::default(), default_set: 0, shifts, placed: Vec::new() };

        let global_kind = globals.has_data(types).then(|| scheme.kind(Kind::ConstantBuffer));
        let entry_kind =
            if scheme.is_vulkan() { Kind::PushConstant } else { scheme.kind(Kind::ConstantBuffer) };
        let stated_globals = options.globals_binding.filter(|_| scheme.is_vulkan() && global_kind.is_some());
        let every = || globals.parameters.iter().chain(entries.iter().flat_map(|entry| &entry.parameters));
        let needs_default_set = global_kind.is_some() && stated_globals.is_none()
            || entry_kind != Kind::PushConstant && entries.iter().any(|entry| entry.has_data(types))
            || every().any(|own| {
                own.counts.kinds().any(|kind| kind.is_in_set() && own.stated_place(kind).is_none())
            });
        let stated = every().flat_map(|own| {
            own.counts.kinds().filter_map(|kind| Some((kind, own.stated_place(kind)?, own.counts[kind])))
        });
        numbers.reserve(
            stated.chain(stated_globals.map(|place| (Kind::Slot, place, 1))).collect(),
            needs_default_set,
        );

        globals.buffer = global_kind.map(|kind| {
            let (kind, span) = (stated_globals.map_or(kind, |_| Kind::Slot), globals.parameters[0].span);
            SharedBuffer { kind, at: numbers.place(Counts::one(Some(kind)), span, |_| stated_globals), rules }
        });
        for own in &mut globals.parameters {
            own.at = numbers.place(own.counts, own.span, |kind| own.stated_place(kind));
        }
        for entry in &mut entries {
            let kind = entry.has_data(types).then_some(entry_kind);
            let rules = if entry_kind == Kind::PushConstant { pushed_rules(rules) } else { rules };
            numbers.place_entry(entry, kind, rules);
        }
        numbers.check_shifts()?;
        Ok(Self { globals, entries, free_set: numbers.take(Kind::Set, 0, 1) })
    }
}

fn entry_scope(module: &Module, kernel: &Kernel, scheme: Scheme) -> Scope {
    let mut stated = kernel.signature.parameters.iter().filter_map(|parameter| match parameter {
        EntryParameter::Uniform(stated) => Some(*stated),
        EntryParameter::Varying(_) => None,
    });
    // Here slangc takes a `register` only for the targets that have registers.
    let counts = |stated: &Binding| match stated.kind {
        BindingKind::Descriptor => true,
        BindingKind::Register { .. } => scheme.numbers_elements(),
        BindingKind::PushConstant => false,
    };
    let parameters = module.uniform_params(kernel).iter().map(|param| {
        Parameter::new(
            &param.name,
            kernel.span,
            param.ty,
            stated.next().flatten().filter(counts),
            scheme,
            &module.types,
        )
    });
    Scope { parameters: parameters.collect(), ..Scope::default() }
}

struct Numbers<'o> {
    /// By kind and set, in order. The sets themselves count as in set 0.
    taken: FxHashMap<(Kind, u32), Vec<Range<u32>>>,
    default_set: u32,
    shifts: &'o [Shift],
    /// The kind, set and bindings of all that is in a set, after shifting.
    placed: Vec<(Kind, u32, Range<u32>, Span)>,
}

impl Numbers<'_> {
    fn mark(&mut self, kind: Kind, set: u32, first: u32, count: u32) {
        let ranges = self.taken.entry((kind, set)).or_default();
        ranges
            .insert(ranges.partition_point(|range| range.start <= first), first..first.saturating_add(count));
    }

    fn take(&mut self, kind: Kind, set: u32, count: u32) -> u32 {
        let ranges = self.taken.get(&(kind, set)).into_iter().flatten();
        let first = ranges.fold(0u32, |first, used| {
            if used.start < first.saturating_add(count) { first.max(used.end) } else { first }
        });
        self.mark(kind, set, first, count);
        first
    }

    fn reserve(&mut self, stated: Vec<(Kind, (u32, u32), u32)>, needs_default_set: bool) {
        stated.iter().for_each(|&(kind, (set, first), count)| self.mark(kind, set, first, count));
        // Only a block that owns set 0 pushes the other parameters out of it.
        let is_owned = stated.iter().any(|&(kind, (_, first), _)| (kind, first) == (Kind::Set, 0));
        for &(_, (set, _), _) in stated.iter().filter(|(kind, ..)| kind.is_in_set()) {
            self.mark(Kind::Set, 0, set, 1);
        }
        match (needs_default_set, is_owned) {
            (true, true) => self.default_set = self.take(Kind::Set, 0, 1),
            (true, false) => self.mark(Kind::Set, 0, 0, 1),
            _ => {}
        }
    }

    fn place(&mut self, counts: Counts, span: Span, stated: impl Fn(Kind) -> Option<(u32, u32)>) -> Position {
        let mut at = Position::default();
        for kind in counts.kinds() {
            let is_in_set = kind.is_in_set();
            let set = if is_in_set { self.default_set } else { 0 };
            let (set, index) = stated(kind).unwrap_or_else(|| (set, self.take(kind, set, counts[kind])));
            let of_kind = || self.shifts.iter().rev().filter(|shift| shift.class == kind);
            let shift = of_kind()
                .find(|shift| shift.set == Some(set))
                .or_else(|| of_kind().find(|shift| shift.set.is_none()));
            let index = index.saturating_add(shift.map_or(0, |shift| shift.amount));
            (at.set[kind], at.index[kind]) = (set, index);
            self.placed
                .extend(is_in_set.then(|| (kind, set, index..index.saturating_add(counts[kind]), span)));
        }
        at
    }

    /// The parameters of an entry point that state no place share one run of each kind.
    fn place_entry(&mut self, entry: &mut Scope, buffer: Option<Kind>, rules: Rules) {
        let Some(span) = entry.parameters.first().map(|own| own.span) else { return };
        let unstated = entry.parameters.iter().filter(|own| own.stated.is_none());
        let mut next =
            self.place(unstated.fold(Counts::one(buffer), |sum, own| sum + own.counts), span, |_| None);
        entry.start = next.index;
        entry.buffer = buffer.map(|kind| SharedBuffer { kind, at: next, rules });
        next.index = next.index + Counts::one(buffer);
        for own in &mut entry.parameters {
            if own.stated.is_some() {
                own.at = self.place(own.counts, span, |kind| own.stated_place(kind));
            } else {
                (own.at, next.index) = (next, next.index + own.counts);
            }
        }
    }

    fn check_shifts(&self) -> Result<(), Diagnostic> {
        for (position, (kind, set, range, span)) in
            self.placed.iter().enumerate().filter(|_| !self.shifts.is_empty())
        {
            let meets = |(other_kind, other_set, other, _): &&(Kind, u32, Range<u32>, Span)| {
                other_kind != kind && other_set == set && other.start < range.end && range.start < other.end
            };
            if let Some((.., other, first)) = self.placed[..position].iter().find(meets) {
                let message = format!(
                    "the shifts put two parameters at binding {} of set {set}",
                    range.start.max(other.start)
                );
                let error = Diagnostic::error(Code::InvalidAttribute, message).at(*span);
                return Err(error.secondary(*first, "the other is here"));
            }
        }
        Ok(())
    }
}
