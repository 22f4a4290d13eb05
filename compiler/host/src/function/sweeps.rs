//! Loops that walk along buffers, one element in each trip.
//!
//! Such a loop is written twice. An inner copy makes as many trips as fit in the windows that the host
//! has open, with no test of its own, so rustc can vectorize it. The outer copy makes the one trip that
//! widens a window or faults.

use rustc_hash::{FxHashMap, FxHashSet};
use slang_ir::{Block, HostOp, Inst, Label, Op, Place, Prim, Root, Step, TypeId, ValueId, walk};
use slang_printing::uses::is_continued;
use slang_printing::values::PrintsValues;

use super::Body;
use crate::writer::emit;

/// A longer loop gains too little to be compiled twice.
const LONGEST_LOOP: usize = 400;

/// A buffer, and an index into it.
pub(super) type Element = (ValueId, ValueId);

#[derive(Clone, Copy, PartialEq)]
enum Change {
    None,
    OneMore,
}

/// What the inner copy of a loop settles before its first trip.
#[derive(Default)]
struct Plan {
    /// The elements that each trip touches, and whose index is one more in the next.
    elements: Vec<Element>,
    /// The buffers that each trip touches somewhere else.
    others: Vec<ValueId>,
    /// The conditions that end the loop, each with the value that counts up and its limit.
    tests: Vec<[ValueId; 3]>,
}

/// The variables that stand for a [`Plan`], while the inner copy is written.
#[derive(Default)]
pub(super) struct Sweep {
    /// The `rt::Run` that holds each element, and the position in it.
    pub runs: FxHashMap<Element, (String, String)>,
    /// The `rt::Windows` of each other buffer.
    pub windows: FxHashMap<ValueId, String>,
    /// The conditions whose `If` does nothing in any trip.
    pub passed: FxHashSet<ValueId>,
}

fn element_of(place: &Place) -> Option<Element> {
    match (place.root, place.path.first()) {
        (Root::Buffer(buffer), Some(&Step::Index(index))) => Some((buffer, index)),
        _ => None,
    }
}

/// The instruction of `block` that defines a value.
fn source(block: &Block, value: ValueId) -> Option<&Op> {
    block.iter().find(|inst| inst.result == Some(value)).map(|inst| &inst.op)
}

/// For an `If` that does nothing while one value is less than another, and else leaves the loop: its
/// condition, and those two values.
fn exit_test(body: &Block, inst: &Inst, label: Label) -> Option<[ValueId; 3]> {
    let Op::If { condition, accept, reject } = &inst.op else { return None };
    let (test, is_negated) = match source(body, *condition)? {
        Op::Prim(Prim::Not, inner) => (source(body, inner[0])?, true),
        test => (test, false),
    };
    let Op::Prim(prim @ (Prim::Lt | Prim::Le | Prim::Gt | Prim::Ge), sides) = test else { return None };
    let accepts = matches!(prim, Prim::Lt | Prim::Le) != is_negated;
    let (taken, exit) = if accepts { (accept, reject) } else { (reject, accept) };
    (taken.is_empty() && exit.last()?.op == Op::Break(label)).then(|| [*condition, sides[0], sides[1]])
}

impl Body<'_, '_> {
    /// Writes the inner copy of a loop, if that has any use.
    pub(super) fn sweep(&mut self, label: Label, body: &Block, step: &Block) {
        let Plan { elements, others, tests } = self.plan(label, body, step).unwrap_or_default();
        if elements.is_empty() || self.has_large_frame {
            return;
        }
        let wanted =
            elements.iter().flat_map(|&(buffer, index)| [buffer, index]).chain(others.iter().copied());
        self.compute_early(
            body,
            wanted.chain(tests.iter().flat_map(|&[_, counter, limit]| [counter, limit])).collect(),
        );
        let mut written = FxHashSet::default();
        walk(body, &mut |inst| {
            if !matches!(inst.op, Op::Load(_)) {
                inst.op.for_each_place(|place| written.extend(element_of(place)));
            }
        });
        let (trip, mut trips) = (self.fresh("trip"), "usize::MAX".to_owned());
        for element @ (buffer, index) in elements {
            let (run, buffer, index) = (self.fresh("run"), self.share(buffer), self.share(index));
            let writes = written.contains(&element);
            emit!(self.out, "let {run} = {}.run({}, {writes});", buffer.receiver(), index.text());
            trips += &format!(".min({run}.length())");
            self.sweep.runs.insert(element, (run, trip.clone()));
        }
        for buffer in others {
            let (windows, handle) = (self.fresh("windows"), self.share(buffer).receiver());
            emit!(self.out, "let {windows} = {handle}.windows();");
            self.sweep.windows.insert(buffer, windows);
        }
        // rustc vectorizes a loop with one exit more readily.
        for [condition, counter, limit] in tests {
            let [counter, limit] = [counter, limit].map(|value| self.share(value).text());
            trips += &format!(".min((i64::from({limit}) - i64::from({counter})).max(0) as usize)");
            self.sweep.passed.insert(condition);
        }
        self.open(&format!("for {trip} in 0..{trips}"));
        self.trip(label, body, step);
        self.out.close("");
        self.sweep = Sweep::default();
    }

    /// Writes the instructions of `body` that `wanted` is computed by.
    fn compute_early(&mut self, body: &Block, mut wanted: FxHashSet<ValueId>) {
        let mut needed = Vec::new();
        for inst in body.iter().rev() {
            if inst.result.is_some_and(|result| wanted.contains(&result)) {
                inst.op.for_each_operand(|&operand| _ = wanted.insert(operand));
                needed.push(inst);
            }
        }
        needed.into_iter().rev().for_each(|inst| self.inst(inst));
    }

    fn plan(&self, label: Label, body: &Block, step: &Block) -> Option<Plan> {
        let mut roots = self.writes_of_simple_loop(body, step)?;
        let (block, ending) = match body.len() {
            length if step.is_empty() && !is_continued(body, label) => {
                (body, &body[length.saturating_sub(1)..])
            }
            _ => (step, &step[..]),
        };
        let counters: Vec<_> = ending.iter().filter_map(|inst| self.counted(block, inst)).collect();
        let counters: Vec<_> = counters.into_iter().filter(|root| roots[root] == 1).collect();
        roots.retain(|root, _| !counters.contains(root));

        // A value from outside the loop is not listed.
        let mut changes = FxHashMap::<ValueId, Option<Change>>::default();
        let mut plan = Plan::default();
        for inst in body {
            let of = |value: &ValueId| changes.get(value).copied().unwrap_or(Some(Change::None));
            if let Op::Load(place) | Op::Store(place, _) = &inst.op
                && let Some(element @ (buffer, index)) = element_of(place)
                && of(&buffer) == Some(Change::None)
            {
                match of(&index) == Some(Change::OneMore) {
                    true if !plan.elements.contains(&element) => plan.elements.push(element),
                    false if !plan.others.contains(&buffer) => plan.others.push(buffer),
                    _ => {}
                }
            }
            if let Some(test @ [condition, counter, limit]) = exit_test(body, inst, label)
                && self.uses.counts[condition] == 1
                && (of(&counter), of(&limit)) == (Some(Change::OneMore), Some(Change::None))
            {
                plan.tests.push(test);
            }
            let Some(result) = inst.result else { continue };
            let mut is_fixed = true;
            inst.op.for_each_operand(|value| is_fixed &= of(value) == Some(Change::None));
            let change = match &inst.op {
                Op::Load(place) if counters.contains(&place.root) => Some(Change::OneMore),
                Op::Load(Place {
                    root: root @ (Root::Local(_) | Root::Param(_) | Root::Global(_)),
                    path,
                }) => {
                    let cannot_fault = path.iter().all(|step| matches!(step, Step::Field(_)));
                    (cannot_fault && !roots.contains_key(root)).then_some(Change::None)
                }
                op if op.is_pure() && is_fixed => Some(Change::None),
                _ if !self.is_word(result) => None,
                Op::Convert(value) | Op::Bitcast(value) if self.is_word(*value) => of(value),
                Op::Prim(prim, terms) if terms.len() == 2 => match (prim, of(&terms[0]), of(&terms[1])) {
                    (Prim::Add | Prim::Sub, change, Some(Change::None))
                    | (Prim::Add, Some(Change::None), change) => change,
                    _ => None,
                },
                _ => None,
            };
            changes.insert(result, change);
        }
        Some(plan)
    }

    /// How many instructions write each root. `None` unless the loop is short, innermost, and can
    /// neither close a window nor write a variable unseen.
    fn writes_of_simple_loop(&self, body: &Block, step: &Block) -> Option<FxHashMap<Root, u32>> {
        let effects = &self.printer.effects;
        let (mut writes, mut size, mut is_simple) = (FxHashMap::default(), 0, !effects.takes_addresses);
        for block in [body, step] {
            walk(block, &mut |inst| {
                size += 1;
                effects.for_each_written(&inst.op, |root| *writes.entry(root).or_default() += 1);
                is_simple &= match inst.op {
                    Op::Call { callee, .. } => {
                        !effects.functions[callee].faults && !effects.functions[callee].uses_globals
                    }
                    Op::Host(operation, _) => matches!(operation, HostOp::CheckIndex | HostOp::ListLength),
                    Op::Loop { .. } | Op::Launch { .. } | Op::Print(..) | Op::Fail(_) => false,
                    _ => true,
                };
            });
        }
        (is_simple && size <= LONGEST_LOOP).then_some(writes)
    }

    /// The local that `inst`, an instruction of `block`, raises by one.
    fn counted(&self, block: &Block, inst: &Inst) -> Option<Root> {
        let Op::Store(place @ Place { root: Root::Local(_), path }, sum) = &inst.op else { return None };
        let Op::Prim(Prim::Add, terms) = source(block, *sum)? else { return None };
        let counts = path.is_empty()
            && self.is_word(*sum)
            && matches!(source(block, terms[0])?, Op::Load(old) if old == place)
            && self.function.literal(terms[1])?.bits() == 1;
        counts.then_some(place.root)
    }

    fn is_word(&self, value: ValueId) -> bool {
        matches!(self.function.type_of(value), TypeId::U32 | TypeId::I32)
    }
}
