//! Where each value of a flat function is defined, and how each of its loops counts.

use rustc_hash::FxHashMap;
use slang_diagnostics::Span;
use slang_ir::{Block, Function, Inst, Label, Literal, Op, Place, Prim, Root, Scalar, Types, ValueId, walk};
use slang_passes::rewrite::{contains, for_each_write};

/// The loops around something, outermost first.
pub(super) type Nest = smallvec::SmallVec<[Label; 4]>;

pub(super) struct Definition<'b> {
    pub inst: &'b Inst,
    pub nest: Nest,
    /// In the order of the source.
    position: usize,
}

/// A variable that is `start + trip * stride`, or less that, at the start of each trip.
#[derive(Clone, Copy)]
pub(super) struct Induction {
    pub label: Label,
    pub start: ValueId,
    pub step: Prim,
    pub stride: ValueId,
    /// The position of the store that steps it.
    stepped_at: usize,
}

pub(super) struct Loop {
    pub span: Span,
    /// The most trips that pass its test, if that is certain.
    pub most_trips: Option<u32>,
    /// It makes exactly that many.
    pub is_exact: bool,
    start: usize,
    inductions: FxHashMap<Root, Induction>,
    /// The least and greatest value of the variable that it tests.
    range: Option<(Root, Range)>,
}

type Range = (i128, i128);

pub(super) struct Survey<'b> {
    pub definitions: FxHashMap<ValueId, Definition<'b>>,
    pub loops: FxHashMap<Label, Loop>,
    last_writes: FxHashMap<Root, usize>,
    positions: FxHashMap<*const Inst, usize>,
}

/// Whether control may leave `inst` for anywhere but the next instruction.
pub(super) fn may_leave(inst: &Inst) -> bool {
    fn leaves(inst: &Inst, inside: &mut Vec<Label>) -> bool {
        let depth = inside.len();
        match inst.op {
            Op::Break(label) | Op::Continue(label) => return !inside.contains(&label),
            Op::Loop { label, .. } | Op::Switch { label, .. } | Op::Block { label, .. } => inside.push(label),
            _ => {}
        }
        let mut found = false;
        inst.op.for_each_block(|block| found = found || block.iter().any(|inst| leaves(inst, inside)));
        inside.truncate(depth);
        found
    }
    leaves(inst, &mut Vec::new())
}

/// For an `if` of which one side always leaves and the other never: its condition, and the value that stays.
pub(super) fn staying_condition(inst: &Inst) -> Option<(ValueId, bool)> {
    let Op::If { condition, accept, reject } = &inst.op else { return None };
    let fits = |leaves: &Block, stays: &Block| {
        slang_passes::rewrite::ends_in_exit(leaves) && !stays.iter().any(may_leave)
    };
    (fits(accept, reject) || fits(reject, accept)).then(|| (*condition, fits(reject, accept)))
}

/// The position of the instruction that first may leave a loop's body, unless it may also go on to the next trip.
pub(super) fn test_of(label: Label, body: &[Inst]) -> Option<usize> {
    let position = body.iter().position(may_leave)?;
    let mut continues = body[position].op == Op::Continue(label);
    body[position]
        .op
        .for_each_block(|block| continues |= contains(block, &mut |op| *op == Op::Continue(label)));
    (!continues).then_some(position)
}

impl<'b> Survey<'b> {
    pub fn new(types: &Types, function: &Function, body: &'b Block) -> Self {
        let mut survey = Self {
            definitions: FxHashMap::default(),
            loops: FxHashMap::default(),
            last_writes: FxHashMap::default(),
            positions: FxHashMap::default(),
        };
        survey.define(body, &Nest::new());
        survey.count_loops(types, function, body);
        survey
    }

    fn define(&mut self, block: &'b Block, nest: &Nest) {
        for inst in block {
            let position = self.positions.len();
            self.positions.insert(inst, position);
            self.definitions.extend(
                inst.result.map(|result| (result, Definition { inst, nest: nest.clone(), position })),
            );
            for_each_write(&inst.op, |place| _ = self.last_writes.insert(place.root, position));
            let mut inner = nest.clone();
            inner.extend(if let Op::Loop { label, .. } = inst.op { Some(label) } else { None });
            inst.op.for_each_block(|nested| self.define(nested, &inner));
        }
    }

    fn op(&self, value: ValueId) -> Option<&'b Op> {
        self.definitions.get(&value).map(|definition| &definition.inst.op)
    }

    /// Whether the local that `value` is a load of still holds the same once the function has run.
    pub fn is_final(&self, value: ValueId, root: Root) -> bool {
        let Definition { nest, position, .. } = &self.definitions[&value];
        let start = nest.first().map_or(*position, |label| self.loops[label].start);
        self.last_writes.get(&root).is_none_or(|&written| written < start)
    }

    /// The induction that `value` is a load of, before it is stepped.
    pub fn induction(&self, value: ValueId) -> Option<Induction> {
        let Definition { inst, nest, position } = self.definitions.get(&value)?;
        let Op::Load(Place { root, .. }) = &inst.op else { return None };
        let induction = nest.iter().rev().find_map(|label| self.loops.get(label)?.inductions.get(root))?;
        (*position < induction.stepped_at).then_some(*induction)
    }

    fn count_loops(&mut self, types: &Types, function: &Function, block: &'b Block) {
        for (index, inst) in block.iter().enumerate() {
            if let Op::Loop { label, body, step } = &inst.op {
                let start = self.positions[&(inst as *const _)];
                let inductions = self.inductions(types, function, &block[..index], inst);
                let found = Loop {
                    span: inst.span,
                    most_trips: None,
                    is_exact: false,
                    start,
                    inductions,
                    range: None,
                };
                self.loops.insert(*label, found);
                if let Some((trips, is_exact, range)) = self.trips(types, function, *label, body) {
                    let mut exits = body.iter().chain(step).filter(|inst| ends_loop(inst, *label));
                    let is_exact = is_exact && exits.nth(1).is_none();
                    self.loops.entry(*label).and_modify(|found| {
                        (found.most_trips, found.is_exact, found.range) = (Some(trips), is_exact, Some(range))
                    });
                }
            }
            inst.op.for_each_block(|nested| self.count_loops(types, function, nested));
        }
    }

    fn inductions(
        &self,
        types: &Types,
        function: &Function,
        before: &[Inst],
        repeat: &Inst,
    ) -> FxHashMap<Root, Induction> {
        let Op::Loop { label, body, step } = &repeat.op else { return FxHashMap::default() };
        let mut writes = FxHashMap::<Root, u32>::default();
        for block in [body, step] {
            walk(block, &mut |inst| {
                for_each_write(&inst.op, |place| *writes.entry(place.root).or_default() += 1)
            });
        }
        let is_inside =
            |value: &ValueId| self.definitions.get(value).is_some_and(|known| known.nest.contains(label));
        let induction = |inst: &Inst| {
            let Op::Store(place @ Place { root: Root::Local(_), .. }, next) = &inst.op else { return None };
            let Op::Prim(step @ (Prim::Add | Prim::Sub), operands) = self.op(*next)? else { return None };
            let is_own =
                |value: &ValueId| is_inside(value) && self.op(*value) == Some(&Op::Load(place.clone()));
            let stride = match operands[..] {
                [old, stride] if is_own(&old) => stride,
                [stride, old] if is_own(&old) && *step == Prim::Add => stride,
                _ => return None,
            };
            let is_integer =
                matches!(types.lanes(function.type_of(stride)), Some((scalar, 1)) if scalar.is_integer());
            let Op::Store(_, start) = before.iter().rfind(|inst| writes_to(inst, place.root))?.op else {
                return None;
            };
            let stepped_at = self.positions[&(inst as *const _)];
            (is_integer && place.path.is_empty() && writes[&place.root] == 1 && !is_inside(&stride))
                .then_some((place.root, Induction { label: *label, start, step: *step, stride, stepped_at }))
        };
        let continues = contains(body, &mut |op| *op == Op::Continue(*label));
        body.iter().filter(|_| !continues).chain(step).filter_map(induction).collect()
    }

    /// The most trips, whether the test allows exactly those, and the range of the variable that it tests.
    fn trips(
        &self,
        types: &Types,
        function: &Function,
        label: Label,
        body: &Block,
    ) -> Option<(u32, bool, (Root, Range))> {
        let (mut condition, mut stays) = staying_condition(&body[test_of(label, body)?])?;
        while let Op::Prim(Prim::Not, operands) = self.op(condition)? {
            (condition, stays) = (operands[0], !stays);
        }
        let Op::Prim(test, operands) = self.op(condition)? else { return None };
        let own = operands
            .iter()
            .position(|&value| self.induction(value).is_some_and(|found| found.label == label))?;
        let (induction, limit) =
            (self.induction(operands[own])?, self.range(function, *operands.get(1 - own)?)?);
        let Op::Load(variable) = self.op(operands[own])? else { return None };
        let (start, scalar) =
            (self.range(function, induction.start)?, types.lanes(function.type_of(induction.start))?.0);
        let stride = function
            .literal(induction.stride)?
            .convert(if scalar.bits() == 64 { Scalar::I64 } else { Scalar::I32 })
            .as_int();
        let stride = if induction.step == Prim::Sub { -stride } else { stride };
        let distance = if stride > 0 { limit.1 - start.0 } else { start.1 - limit.0 };
        let is_known = start.0 == start.1 && limit.0 == limit.1;
        // Whether it stays while the variable is short of the limit, and while it is at it.
        let holds = |variable: i32| {
            let pair = [Literal::i32(variable), Literal::i32(0)];
            test.is_comparison()
                && slang_ir::eval::prim(*test, &[pair[own], pair[1 - own]]).is_true() == stays
        };
        let sign = stride.signum() as i32;
        let trips = match (holds(-sign), holds(0), holds(sign)) {
            (true, false, false) => (distance + stride.abs() - 1).max(0) / stride.abs(),
            (true, true, false) => (distance + stride.abs()).max(0) / stride.abs(),
            (true, false, true) if is_known && distance >= 0 && distance % stride == 0 => {
                distance / stride.abs()
            }
            _ => return None,
        };
        let range = (start.0.min(start.1 + trips * stride), start.1.max(start.0 + trips * stride));
        let range = if stride > 0 { (start.0, range.1) } else { (range.0, start.1) };
        let (least, greatest) = Literal::integer_range(scalar);
        (least <= range.0 && range.1 <= greatest).then_some((
            trips.try_into().ok()?,
            is_known,
            (variable.root, range),
        ))
    }

    fn range(&self, function: &Function, value: ValueId) -> Option<Range> {
        if let Some(literal) = function.literal(value) {
            return literal.scalar().is_integer().then(|| (literal.as_int(), literal.as_int()));
        }
        let whole =
            Literal::integer_range(function.type_of(value).as_scalar().filter(|scalar| scalar.is_integer())?);
        let of = |value: &ValueId| self.range(function, *value);
        let range = match self.op(value)? {
            Op::Load(place) => {
                self.loops[&self.induction(value)?.label].range.filter(|(root, _)| *root == place.root)?.1
            }
            Op::Convert(operand) => of(operand)?,
            Op::Prim(Prim::Add, operands) => {
                of(&operands[0]).zip(of(&operands[1])).map(|(a, b)| (a.0 + b.0, a.1 + b.1))?
            }
            Op::Prim(Prim::Sub, operands) => {
                of(&operands[0]).zip(of(&operands[1])).map(|(a, b)| (a.0 - b.1, a.1 - b.0))?
            }
            Op::Prim(Prim::Min, operands) => {
                (whole.0, operands.iter().filter_map(of).map(|range| range.1).min()?)
            }
            _ => return None,
        };
        (whole.0 <= range.0 && range.1 <= whole.1).then_some(range)
    }
}

fn writes_to(inst: &Inst, root: Root) -> bool {
    let writes = |op: &Op| {
        let mut found = false;
        for_each_write(op, |place| found |= place.root == root);
        found
    };
    let mut found = writes(&inst.op);
    inst.op.for_each_block(|block| found = found || contains(block, &mut |op| writes(op)));
    found
}

/// Whether `inst`, which stands directly in a loop, may end it.
fn ends_loop(inst: &Inst, label: Label) -> bool {
    let mut copy = vec![inst.clone()];
    slang_ir::walk_blocks_mut(&mut copy, &mut |block| block.retain(|inst| inst.op != Op::Continue(label)));
    copy.iter().any(may_leave)
}
