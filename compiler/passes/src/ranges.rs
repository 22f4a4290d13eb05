//! Upper bounds of 32-bit integers, as far as one walk forwards can tell.
//!
//! A bound is on the bits as a `u32`, so a signed value with a small bound is also not negative.

use slang_ir::{
    Block, Function, Id, Inst, Local, LocalId, Op, Place, Prim, Root, SystemValue, TypeId, ValueId, walk,
};

use crate::rewrite::for_each_write;

const UNKNOWN: u32 = u32::MAX;
const SIGNED_MAX: u32 = i32::MAX as u32;

#[derive(Clone, Copy)]
enum Fact {
    None,
    /// An integer or a vector, with the greatest value of each component.
    AtMost([u32; 4]),
    /// A `bool`: if it is `when`, the value is less than the limit, or else equal to it if not `strict`.
    Compares {
        when: bool,
        value: ValueId,
        limit: ValueId,
        strict: bool,
    },
    And(ValueId, ValueId),
}

pub(crate) struct Ranges {
    facts: Vec<Fact>,
    trail: Vec<(ValueId, Fact)>,
    counters: Vec<bool>,
    /// The greatest value of each local that only ever shrinks from a literal.
    shrinking: Vec<u32>,
    group_size: Option<[u32; 3]>,
}

impl Ranges {
    /// `group_size` is the greatest of any kernel that may run the function.
    pub fn new(function: &Function, body: &Block, group_size: Option<[u32; 3]>) -> Self {
        let facts = vec![Fact::None; function.values.len()];
        let (counters, shrinking) = (find_counters(function, body), find_shrinking(function, body));
        Self { facts, trail: Vec::new(), counters, shrinking, group_size }
    }

    pub fn greatest(&self, function: &Function, value: ValueId) -> u32 {
        self.components(function, value)[0]
    }

    pub fn components(&self, function: &Function, value: ValueId) -> [u32; 4] {
        match (function.literal(value), self.facts.get(value.index())) {
            (Some(literal), _) if is_word(function.type_of(value)) => [literal.bits() as u32; 4],
            (None, Some(&Fact::AtMost(bounds))) => bounds,
            _ => [UNKNOWN; 4],
        }
    }

    /// Learns about the result of the next instruction.
    pub fn define(&mut self, function: &Function, inst: &Inst) {
        let Some(result) = inst.result else { return };
        let ty = function.type_of(result);
        let of = |value| self.components(function, value);
        self.facts[result.index()] = match inst.op {
            Op::Prim(Prim::And, ref operands) if ty == TypeId::BOOL => Fact::And(operands[0], operands[1]),
            Op::Prim(prim, ref operands) if ty == TypeId::BOOL && is_word(function.type_of(operands[0])) => {
                compares(function, prim, operands)
            }
            _ if !is_word(ty) => Fact::None,
            Op::Prim(prim, ref operands) if operands.len() == 2 => {
                let (left, right) = (of(operands[0]), of(operands[1]));
                let known = function.literal(operands[1]).map(|literal| literal.bits() as u32);
                let signed = is_signed(ty);
                Fact::AtMost(std::array::from_fn(|lane| bound(prim, signed, left[lane], right[lane], known)))
            }
            Op::Convert(value) | Op::Bitcast(value) => Fact::AtMost(of(value)),
            Op::Select { accept, reject, .. } => {
                Fact::AtMost(std::array::from_fn(|lane| of(accept)[lane].max(of(reject)[lane])))
            }
            Op::Extract(vector, lane) if is_word(function.type_of(vector)) => {
                Fact::AtMost([of(vector)[lane as usize]; 4])
            }
            Op::Construct(ref members) => Fact::AtMost(std::array::from_fn(|lane| {
                members.get(lane).map_or(UNKNOWN, |&member| of(member)[0])
            })),
            Op::Load(Place { root: Root::Local(local), .. }) => {
                let counted = if self.counters[local.index()] { SIGNED_MAX } else { UNKNOWN };
                Fact::AtMost([counted.min(self.shrinking[local.index()]); 4])
            }
            Op::System(value) => match (value, self.group_size) {
                (SystemValue::GroupThreadId, Some([x, y, z])) => {
                    Fact::AtMost([x, y, z, 1].map(|size| size.wrapping_sub(1)))
                }
                (SystemValue::GroupIndex, Some(size)) => {
                    Fact::AtMost([size.into_iter().fold(1, u32::saturating_mul).wrapping_sub(1); 4])
                }
                _ => Fact::None,
            },
            _ => Fact::None,
        };
    }

    /// Takes `condition` to be `truth`, until `restore`.
    pub fn assume(&mut self, function: &Function, condition: ValueId, truth: bool) {
        self.facts.resize(function.values.len(), Fact::None);
        match self.facts[condition.index()] {
            Fact::And(left, right) if truth => {
                [left, right].into_iter().for_each(|part| self.assume(function, part, true))
            }
            Fact::Compares { when, value, limit, strict } if when == truth => {
                let (old, limit) = (self.greatest(function, value), self.greatest(function, limit));
                if !is_signed(function.type_of(value)) || old.max(limit) <= SIGNED_MAX {
                    let fact = Fact::AtMost([old.min(limit.saturating_sub(strict.into())); 4]);
                    self.trail.push((value, std::mem::replace(&mut self.facts[value.index()], fact)));
                }
            }
            _ => {}
        }
    }

    pub fn mark(&self) -> usize {
        self.trail.len()
    }

    pub fn restore(&mut self, mark: usize) {
        self.trail.drain(mark..).rev().for_each(|(value, fact)| self.facts[value.index()] = fact);
    }
}

fn is_signed(ty: TypeId) -> bool {
    (1..=4).any(|lanes| ty == TypeId::vector(slang_ir::Scalar::I32, lanes))
}

/// Whether the type is made of 32-bit integers.
fn is_word(ty: TypeId) -> bool {
    is_signed(ty) || (1..=4).any(|lanes| ty == TypeId::vector(slang_ir::Scalar::U32, lanes))
}

fn compares(function: &Function, prim: Prim, operands: &[ValueId]) -> Fact {
    let (less, greater, strict) = match prim {
        Prim::Lt | Prim::Le => (operands[0], operands[1], prim == Prim::Lt),
        Prim::Gt | Prim::Ge => (operands[1], operands[0], prim == Prim::Gt),
        _ => return Fact::None,
    };
    match function.literal(less) {
        Some(_) => Fact::Compares { when: false, value: greater, limit: less, strict: !strict },
        None => Fact::Compares { when: true, value: less, limit: greater, strict },
    }
}

/// `known` is the right operand, if that is a literal.
fn bound(prim: Prim, signed: bool, left: u32, right: u32, known: Option<u32>) -> u32 {
    match prim {
        Prim::And => left.min(right),
        Prim::Add => left.saturating_add(right),
        Prim::Mul => left.saturating_mul(right),
        _ if signed && left.max(right) > SIGNED_MAX => UNKNOWN,
        Prim::Min => left.min(right),
        Prim::Max => left.max(right),
        Prim::Rem => left.min(right.saturating_sub(1)),
        Prim::Div => left / known.unwrap_or(1).max(1),
        Prim::Shr => left >> (known.unwrap_or(0) % 32),
        _ => UNKNOWN,
    }
}

/// Bounds the scalar locals that are set only to literals that are not negative, or to a quotient or a
/// right shift of themselves, as the stride of a tree reduction is.
fn find_shrinking(function: &Function, body: &Block) -> Vec<u32> {
    let is_scalar = |local: &Local| [TypeId::U32, TypeId::I32].contains(&local.ty);
    let mut greatest: Vec<_> =
        function.locals.values().map(|it| if is_scalar(it) { 0 } else { UNKNOWN }).collect();
    let natural =
        |value| function.literal(value).map(|it| it.bits()).filter(|&bits| bits <= SIGNED_MAX.into());
    // For each value, the local that was no less when it was read.
    let mut sources = vec![None; function.values.len()];
    walk(body, &mut |inst| {
        if let Some(result) = inst.result {
            sources[result.index()] = match &inst.op {
                Op::Load(place) => Some(place.root),
                Op::Prim(Prim::Shr, operands) => sources[operands[0].index()],
                Op::Prim(Prim::Div, operands) if natural(operands[1]).is_some() => {
                    sources[operands[0].index()]
                }
                _ => None,
            };
        }
        for_each_write(&inst.op, |place| {
            let Root::Local(local) = place.root else { return };
            let bound = match inst.op {
                Op::Store(_, value) if sources[value.index()] == Some(place.root) => 0,
                Op::Store(_, value) => natural(value).map_or(UNKNOWN, |bits| bits as u32),
                _ => UNKNOWN,
            };
            greatest[local.index()] = greatest[local.index()].max(bound);
        });
    });
    greatest
}

/// Finds the `i32` locals that are never negative: they are set only to such literals, and raised by
/// one in the step of a loop that starts by leaving unless they are less than something.
fn find_counters(function: &Function, body: &Block) -> Vec<bool> {
    let is_small =
        |value| function.literal(value).is_some_and(|literal| literal.bits() <= u64::from(SIGNED_MAX / 2));
    // The writes that are not of a small literal, less those that are a guarded step.
    let mut unexplained = vec![0i32; function.locals.len()];
    walk(body, &mut |inst| {
        for_each_write(&inst.op, |place| {
            if let Root::Local(local) = place.root {
                unexplained[local.index()] +=
                    i32::from(!matches!(inst.op, Op::Store(_, value) if is_small(value)));
            }
        });
        if let Op::Loop { body, step, .. } = &inst.op
            && let Some(local) = guarded_counter(function, body, step)
        {
            unexplained[local.index()] -= 1;
        }
    });
    function
        .locals
        .values()
        .zip(unexplained)
        .map(|(local, writes)| local.ty == TypeId::I32 && writes == 0)
        .collect()
}

fn guarded_counter(function: &Function, body: &Block, step: &Block) -> Option<LocalId> {
    let [load, add, Inst { op: Op::Store(place @ Place { root: Root::Local(local), .. }, stored), .. }] =
        step.as_slice()
    else {
        return None;
    };
    let loads_counter = |inst: &Inst, value| {
        inst.result == Some(value) && matches!(&inst.op, Op::Load(from) if from == place)
    };
    let Op::Prim(Prim::Add, terms) = &add.op else { return None };
    let adds_one = add.result == Some(*stored)
        && loads_counter(load, terms[0])
        && function.literal(terms[1])?.bits() == 1;

    let head = &body[..body.iter().position(|inst| inst.result.is_none())? + 1];
    let Op::If { condition, accept, reject } = &head.last()?.op else { return None };
    let Op::Prim(Prim::Lt, sides) = &head.iter().find(|inst| inst.result == Some(*condition))?.op else {
        return None;
    };
    let leaves = accept.is_empty() && matches!(reject.as_slice(), [Inst { op: Op::Break(_), .. }]);
    let mut is_written = false;
    walk(body, &mut |inst| for_each_write(&inst.op, |written| is_written |= written.root == place.root));
    (adds_one && leaves && !is_written && head.iter().any(|inst| loads_counter(inst, sides[0])))
        .then_some(*local)
}
