//! The operations that need only a frame's values and locals. They are most of what runs, so they have a loop
//! of their own.

use smallvec::SmallVec;

use super::datum::Datum;
use crate::{Function, Id, Inst, Literal, Op, Place, Root, Scalar, Step, Types, ValueId, eval};

pub(super) struct Straight<'a> {
    pub types: &'a Types,
    pub function: &'a Function,
    pub values: &'a mut [Datum],
    /// The function's own.
    pub locals: &'a mut [Datum],
}

impl Straight<'_> {
    /// Runs instructions until one needs more, and counts them.
    pub fn run(&mut self, insts: &[Inst]) -> usize {
        insts.iter().position(|inst| self.step(inst).is_none()).unwrap_or(insts.len())
    }

    #[inline(always)]
    fn step(&mut self, inst: &Inst) -> Option<()> {
        let Some(result) = inst.result else { return self.effect(&inst.op) };
        match inst.op {
            Op::Prim(prim, ref operands) => self.each(result, operands[0], |this, lane| {
                let operand = |position: usize| this.get(operands[position]).component(lane);
                match operands.len() {
                    1 => eval::prim(prim, &[operand(0)]),
                    2 => eval::prim(prim, &[operand(0), operand(1)]),
                    _ => eval::prim(prim, &[operand(0), operand(1), operand(2)]),
                }
            }),
            Op::Select { condition, accept, reject } => self.each(result, accept, |this, lane| {
                this.get(if this.get(condition).component(lane).is_true() { accept } else { reject })
                    .component(lane)
            }),
            Op::Convert(value) => {
                let scalar = self.scalar_of(result);
                self.each(result, value, |this, lane| this.get(value).component(lane).convert(scalar));
            }
            Op::Bitcast(value) => {
                let scalar = self.scalar_of(result);
                self.each(result, value, |this, lane| {
                    Literal::from_bits(scalar, this.get(value).component(lane).bits())
                });
            }
            Op::Construct(ref members) => {
                self.values[result.index()] =
                    Datum::aggregate(members.iter().map(|&member| self.get(member).clone()));
            }
            Op::Extract(value, index) => {
                let [into, whole] = self.values.get_disjoint_mut([result.index(), value.index()]).ok()?;
                into.clone_from(&whole.members()[index as usize]);
            }
            Op::Load(Place { root: Root::Local(local), ref path }) => {
                let mut part = &self.locals[local.index()];
                for &step in path {
                    part = part.members().get(index_of(self.values, step))?;
                }
                self.values[result.index()].clone_from(part);
            }
            _ => return None,
        }
        Some(())
    }

    #[inline(always)]
    fn effect(&mut self, op: &Op) -> Option<()> {
        match op {
            Op::Store(Place { root: Root::Local(local), path }, value) => {
                let mut part = &mut self.locals[local.index()];
                for &step in path {
                    part = part.members_mut().get_mut(index_of(self.values, step))?;
                }
                part.clone_from(&self.values[value.index()]);
                Some(())
            }
            Op::If { condition, accept, reject } => {
                if self.get(*condition).scalar().is_true() { accept } else { reject }.is_empty().then_some(())
            }
            _ => None,
        }
    }

    fn get(&self, value: ValueId) -> &Datum {
        &self.values[value.index()]
    }

    fn scalar_of(&self, value: ValueId) -> Scalar {
        self.types.lanes(self.function.type_of(value)).expect("the type was verified").0
    }

    /// Gives `result` as many components as `like` has.
    #[inline(always)]
    fn each(&mut self, result: ValueId, like: ValueId, component: impl Fn(&Self, usize) -> Literal) {
        let lanes = self.get(like).members().len();
        if lanes == 0 {
            let literal = component(self, 0);
            return self.values[result.index()].set_scalar(literal);
        }
        let components: SmallVec<[_; 4]> = (0..lanes).map(|lane| component(self, lane)).collect();
        self.values[result.index()].set_vector(&components);
    }
}

fn index_of(values: &[Datum], step: Step) -> usize {
    match step {
        Step::Field(index) => index as usize,
        Step::Index(index) => values[index.index()].as_u32() as usize,
    }
}
