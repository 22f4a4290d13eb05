//! Gives the backward pass the values of the forward pass: it computes them again, or has them kept.

use rustc_hash::FxHashMap;
use slang_diagnostics::{Code, Diagnostic};
use slang_ir::{
    Arg, Block, Builder, FuncId, Inst, Label, Literal, Op, Place, Prim, Root, Step, Type, TypeId, ValueId,
};
use slang_passes::rewrite::{contains, size};

use super::purity::{Purity, never_changes, purity};
use super::survey::{Nest, Survey};
use crate::Rules;

/// The most bytes that one thread keeps for one value.
const MAX_BYTES: u64 = 1 << 26;
/// A call is made again up to this many instructions, and its result kept beyond.
const MAX_REPEATED: usize = 64;

/// A local with an element for each trip of the loops around what it records.
#[derive(Clone)]
struct Slot {
    root: Root,
    nest: Nest,
}

/// What the forward pass records, other than values.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Event {
    /// Whether control went on past an instruction.
    Passed(*const Inst),
    /// Whether a trip reached the step.
    Stepped(Label),
    /// How many trips went past this many instructions of the body.
    Trips(Label, usize),
    /// What the argument at this position held before the call.
    Argument(*const Inst, usize),
    Value(ValueId),
}

pub(super) struct Tape<'t, 'b> {
    pub survey: &'t Survey<'b>,
    rules: &'t Rules,
    /// The element types of the buffers that the forward pass writes.
    written: Vec<TypeId>,
    slots: FxHashMap<Event, Slot>,
    /// The trip that the backward pass is undoing, for each loop that it is in.
    pub trips: FxHashMap<Label, ValueId>,
    /// The values that are visible where the backward pass stands, innermost block last.
    pub known: Vec<FxHashMap<ValueId, ValueId>>,
    repeatable: FxHashMap<ValueId, bool>,
    /// For the loops that index a slot, the last trip that has room.
    last_trips: FxHashMap<Label, u32>,
    /// The forward pass's counter of each loop that has one.
    counters: FxHashMap<Label, Place>,
    pub error: Option<Diagnostic>,
}

impl<'t, 'b> Tape<'t, 'b> {
    pub fn new(survey: &'t Survey<'b>, rules: &'t Rules, written: Vec<TypeId>) -> Self {
        Self {
            survey,
            rules,
            written,
            slots: FxHashMap::default(),
            trips: FxHashMap::default(),
            known: vec![FxHashMap::default()],
            repeatable: FxHashMap::default(),
            last_trips: FxHashMap::default(),
            counters: FxHashMap::default(),
            error: None,
        }
    }

    /// What `value` was, on the trips that are being undone.
    pub fn primal(&mut self, builder: &mut Builder, value: ValueId) -> ValueId {
        let Some(definition) = self.survey.definitions.get(&value) else { return value };
        if let Some(&known) = self.known.iter().rev().find_map(|known| known.get(&value)) {
            return known;
        }
        let ty = builder.type_of(value);
        // Outside loops a number only takes a register.
        let is_kept = definition.nest.is_empty() && builder.module.types.lanes(ty).is_some();
        let found = if is_kept || !self.is_repeatable(builder, value) {
            self.read(builder, Event::Value(value), &definition.nest, ty)
        } else if let Some(induction) = self.survey.induction(value) {
            let [start, stride] =
                [induction.start, induction.stride].map(|value| self.primal(builder, value));
            let trip = builder.convert(self.trips[&induction.label], builder.lanes(start).0);
            let distance = builder.prim(Prim::Mul, &[trip, stride]);
            builder.prim(induction.step, &[start, distance])
        } else {
            let mut op = definition.inst.op.clone();
            op.for_each_operand_mut(|operand| *operand = self.primal(builder, *operand));
            builder.value(op, ty)
        };
        self.known.last_mut().map(|known| known.insert(value, found));
        found
    }

    /// Whether it can be computed again from what is kept, at most, for the loops around its own.
    fn is_repeatable(&mut self, builder: &Builder, value: ValueId) -> bool {
        let Some(definition) = self.survey.definitions.get(&value) else { return true };
        if let Some(&known) = self.repeatable.get(&value) {
            return known;
        }
        let mut holds = match &definition.inst.op {
            Op::Load(_) if self.survey.induction(value).is_some() => true,
            Op::Load(Place { root: root @ Root::Local(_), .. }) => self.survey.is_final(value, *root),
            // Host code may assign to a shader parameter.
            Op::Load(place) => {
                never_changes(builder.module, &builder.function, place, &self.written)
                    && self.survey.is_final(value, place.root)
            }
            Op::Call { callee, args } => {
                args.iter().all(|arg| matches!(arg, Arg::Value(_))) && self.may_call_again(builder, *callee)
            }
            op => op.is_pure(),
        };
        definition.inst.op.for_each_operand(|&operand| {
            let is_outer = self
                .survey
                .definitions
                .get(&operand)
                .is_some_and(|known| known.nest.len() < definition.nest.len());
            holds = holds && (is_outer || self.is_repeatable(builder, operand));
        });
        self.repeatable.insert(value, holds);
        holds
    }

    fn may_call_again(&self, builder: &Builder, callee: FuncId) -> bool {
        let module = &*builder.module;
        match (
            self.rules.marks.get(&callee).and_then(|marks| marks.recompute),
            purity(module, callee, &self.written),
        ) {
            (Some(prefers), purity) => prefers && purity != Purity::Writes,
            (None, Purity::Pure) => {
                let mut bodies = slang_passes::reached_from(module, [callee].into_iter())
                    .into_iter()
                    .map(|id| &module.functions[id].body);
                let cost = |body| {
                    if contains(body, &mut |op| matches!(op, Op::Loop { .. })) {
                        None
                    } else {
                        Some(size(body))
                    }
                };
                bodies
                    .try_fold(0, |total, body| Some(total + cost(body)?))
                    .is_some_and(|total| total <= MAX_REPEATED)
            }
            (None, _) => false,
        }
    }

    /// Has the forward pass record an event inside the loops of `nest`, and reads it.
    pub fn read(&mut self, builder: &mut Builder, event: Event, nest: &Nest, ty: TypeId) -> ValueId {
        if !self.slots.contains_key(&event) {
            let (mut whole, mut bytes) = (
                ty,
                u64::from(
                    builder
                        .module
                        .layout_of(ty, slang_ir::layout::Rules::C)
                        .extent(&builder.module.types)
                        .size,
                ),
            );
            for &label in nest.iter().rev() {
                let length = self.last_trip(builder, label).saturating_add(1);
                bytes = bytes.max(1).saturating_mul(length.into());
                if bytes > MAX_BYTES {
                    let message = format!(
                        "the backward pass would keep more than the limit of {MAX_BYTES} bytes for one value of this loop"
                    );
                    self.error.get_or_insert(
                        Diagnostic::error(Code::Limit, message).at(self.survey.loops[&label].span),
                    );
                }
                whole = builder.module.types.intern(Type::Array(whole, length));
            }
            self.slots.insert(event, Slot { root: builder.temporary(whole).root, nest: nest.clone() });
        }
        let place = self.element(builder, event, |tape, _, label| tape.trips[&label]);
        builder.load(place)
    }

    /// The trip that fails the test has room too.
    fn last_trip(&mut self, builder: &Builder, label: Label) -> u32 {
        let repeat = &self.survey.loops[&label];
        let bound = repeat.most_trips.or(builder.function.labels[label]).unwrap_or_else(|| {
            let error = Diagnostic::error(
                Code::UnboundedLoop,
                "the backward pass must know how often this loop can run",
            );
            self.error.get_or_insert(error.at(repeat.span).help("write `[MaxIters(count)]` before it"));
            0
        });
        *self.last_trips.entry(label).or_insert(bound)
    }

    fn element(
        &mut self,
        builder: &mut Builder,
        event: Event,
        trip: impl Fn(&mut Self, &mut Builder, Label) -> ValueId,
    ) -> Place {
        let Slot { root, nest } = self.slots[&event].clone();
        nest.into_iter().fold(Place::new(root), |place, label| {
            let mut index = trip(self, builder, label);
            if self.survey.loops[&label].most_trips.is_none() {
                let last = builder.u32(self.last_trips[&label]);
                index = builder.prim(Prim::Min, &[index, last]);
            }
            place.then(Step::Index(index))
        })
    }

    /// Records an event, if the backward pass reads it.
    fn record(
        &mut self,
        builder: &mut Builder,
        event: Event,
        value: impl FnOnce(&mut Self, &mut Builder) -> ValueId,
    ) {
        if self.slots.contains_key(&event) {
            let value = value(self, builder);
            let place = self
                .element(builder, event, |tape, builder, label| builder.load(tape.counters[&label].clone()));
            builder.store(place, value);
        }
    }

    fn record_flag(&mut self, builder: &mut Builder, event: Event, flag: bool) {
        self.record(builder, event, |_, builder| builder.literal(Literal::bool(flag)));
    }

    /// Appends the forward pass. `overrun` is called where a loop has no room for another trip.
    pub fn replay(
        &mut self,
        builder: &mut Builder,
        block: &[Inst],
        overrun: &mut impl FnMut(&mut Builder, u32),
    ) {
        for inst in block {
            builder.span = inst.span;
            self.record_flag(builder, Event::Passed(inst), false);
            let mut op = match &inst.op {
                Op::Loop { label, body, step } => self.replay_loop(builder, *label, body, step, overrun),
                op => shallow(op),
            };
            if let Op::Call { args, .. } = &op {
                for (position, arg) in args.iter().enumerate() {
                    if let Arg::Reference(place) = arg {
                        self.record(builder, Event::Argument(inst, position), |_, builder| {
                            builder.load(place.clone())
                        });
                    }
                }
            } else if !matches!(op, Op::Loop { .. }) {
                let mut sources = Vec::new();
                inst.op.for_each_block(|source| sources.push(source));
                let mut sources = sources.into_iter();
                op.for_each_block_mut(|nested| {
                    *nested = builder.nested(|builder| {
                        self.replay(builder, sources.next().map_or(&[], Vec::as_slice), overrun)
                    });
                });
            }
            builder.append(Inst { op, ..*inst });
            inst.result
                .into_iter()
                .for_each(|result| self.record(builder, Event::Value(result), |_, _| result));
            self.record_flag(builder, Event::Passed(inst), true);
        }
    }

    fn replay_loop(
        &mut self,
        builder: &mut Builder,
        label: Label,
        body: &Block,
        step: &Block,
        overrun: &mut impl FnMut(&mut Builder, u32),
    ) -> Op {
        let counted_at = (0..=body.len()).find(|&at| self.slots.contains_key(&Event::Trips(label, at)));
        let (trips, span) = (Event::Trips(label, counted_at.unwrap_or(0)), builder.span);
        let (zero, one) = (builder.u32(0), builder.u32(1));
        let counter = builder.spill(zero);
        let is_counted = counted_at.is_some() || self.last_trips.contains_key(&label);
        self.counters.insert(label, counter.clone());
        self.record(builder, trips, |_, _| zero);
        let next = |builder: &mut Builder| {
            let trip = builder.load(counter.clone());
            builder.prim(Prim::Add, &[trip, one])
        };
        let body = builder.nested(|builder| {
            if let Some(&last) =
                self.last_trips.get(&label).filter(|_| self.survey.loops[&label].most_trips.is_none())
            {
                let operands = [builder.load(counter.clone()), builder.u32(last)];
                let is_past = builder.prim(Prim::Gt, &operands);
                builder.span = span;
                builder.when(is_past, |builder| overrun(builder, last));
            }
            self.record_flag(builder, Event::Stepped(label), false);
            let (test, rest) = body.split_at(counted_at.unwrap_or(0));
            self.replay(builder, test, overrun);
            self.record(builder, trips, |_, builder| next(builder));
            self.replay(builder, rest, overrun);
        });
        let step = builder.nested(|builder| {
            self.record_flag(builder, Event::Stepped(label), true);
            self.replay(builder, step, overrun);
            if is_counted {
                let trip = next(builder);
                builder.store(counter.clone(), trip);
            }
        });
        Op::Loop { label, body, step }
    }
}

/// A copy whose blocks are empty.
pub(super) fn shallow(op: &Op) -> Op {
    let empty = Block::new;
    match op {
        &Op::If { condition, .. } => Op::If { condition, accept: empty(), reject: empty() },
        &Op::IfTarget { targets, .. } => Op::IfTarget { targets, accept: empty(), reject: empty() },
        &Op::Block { label, .. } => Op::Block { label, body: empty() },
        Op::Switch { label, selector, cases, .. } => {
            let cases = cases
                .iter()
                .map(|case| slang_ir::Case { values: case.values.clone(), body: empty() })
                .collect();
            Op::Switch { label: *label, selector: *selector, cases, default: empty() }
        }
        op => op.clone(),
    }
}
