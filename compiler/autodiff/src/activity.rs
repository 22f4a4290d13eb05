//! Finds the values and locals of a flat function whose derivative may not be zero.

use slang_ir::{Function, Id, Inst, Module, Op, Place, Root, Scalar, ValueId, walk};

use crate::{Carrier, Direction, Rules, partials};

pub(crate) struct Activity {
    values: Vec<bool>,
    locals: Vec<bool>,
}

/// Where derivatives come from.
#[derive(Clone, Copy)]
pub(crate) enum Sources<'i> {
    Parameter,
    /// Also each call with a derivative of its own, which may fetch one from memory.
    ParameterAndCalls,
    Instruction(&'i Inst),
}

pub(crate) struct Flow<'f> {
    pub module: &'f Module,
    pub function: &'f Function,
    pub rules: &'f Rules,
    pub carrier: Carrier,
    pub direction: Direction,
}

impl Activity {
    pub fn value(&self, value: ValueId) -> bool {
        self.values.get(value.index()) == Some(&true)
    }

    pub fn root(&self, root: Root) -> bool {
        matches!(root, Root::Local(local) if self.locals.get(local.index()) == Some(&true))
    }
}

impl Flow<'_> {
    pub fn activity(&self, sources: Sources) -> Activity {
        let function = self.function;
        let mut activity = Activity {
            values: vec![false; function.values.len()],
            locals: vec![false; function.locals.len()],
        };
        if let (slang_ir::Passing::Value(input), false) =
            (function.params[0].passing, matches!(sources, Sources::Instruction(_)))
        {
            activity.values[input.index()] = self.carries(input);
        }
        // Values are defined before their uses, so only a local can carry news backwards.
        let mut has_grown = true;
        while std::mem::take(&mut has_grown) {
            walk(&function.body, &mut |inst| {
                let is_source = match sources {
                    Sources::Instruction(source) => std::ptr::eq(source, inst),
                    Sources::ParameterAndCalls => self.is_custom(&inst.op),
                    Sources::Parameter => false,
                };
                if !is_source && !self.passes_on(&activity, inst) {
                    return;
                }
                if let Some(result) = inst.result {
                    activity.values[result.index()] =
                        self.carries(result) || !is_source && !self.is_custom(&inst.op);
                }
                slang_passes::rewrite::for_each_write(&inst.op, |place| {
                    if let Root::Local(local) = place.root
                        && (matches!(inst.op, Op::Store(..)) && self.is_reached(place)
                            || self.place_carries(place))
                    {
                        has_grown |= !std::mem::replace(&mut activity.locals[local.index()], true);
                    }
                });
            });
        }
        activity
    }

    pub fn carries(&self, value: ValueId) -> bool {
        self.rules.shadows.carries(&self.module.types, self.function.type_of(value), self.carrier)
    }

    pub fn place_carries(&self, place: &Place) -> bool {
        let ty = self.module.place_type(self.function, place);
        self.is_reached(place) && self.rules.shadows.carries(&self.module.types, ty, self.carrier)
    }

    /// Whether the derivative of the root has a part for the place.
    pub fn is_reached(&self, place: &Place) -> bool {
        self.rules.shadows.is_reached(self.module, self.function, place, self.carrier)
    }

    /// Whether it is a call with a derivative of its own.
    pub fn is_custom(&self, op: &Op) -> bool {
        self.carrier == Carrier::Float
            && matches!(op, Op::Call { callee, .. } if self.rules.custom(*callee, self.direction).is_some())
    }

    /// Whether an operand has a derivative that is more than the bits of a word.
    pub fn takes_derivative(&self, activity: &Activity, op: &Op) -> bool {
        let mut found = false;
        op.for_each_operand(|value| found |= activity.value(*value) && self.carries(*value));
        if let Op::Call { .. } | Op::AddressOf(_) = op {
            op.for_each_place(|place| found |= activity.root(place.root) && self.place_carries(place));
        }
        found
    }

    fn passes_on(&self, activity: &Activity, inst: &Inst) -> bool {
        let (types, shadows) = (&self.module.types, &self.rules.shadows);
        let scalar = |value| types.lanes(self.function.type_of(value)).map(|(scalar, _)| scalar);
        let member =
            |whole, index| shadows.member_carries(types, self.function.type_of(whole), index, self.carrier);
        match (&inst.op, inst.result) {
            (Op::Prim(prim, operands), Some(result)) => {
                partials::varies(*prim)
                    && self.carries(result)
                    && operands.iter().any(|&value| activity.value(value))
            }
            (Op::Select { accept, reject, .. }, _) => activity.value(*accept) || activity.value(*reject),
            (Op::Convert(value), Some(result)) => {
                activity.value(*value) && self.carries(*value) && self.carries(result)
            }
            (Op::Bitcast(value), Some(result)) => {
                activity.value(*value) && matches!(scalar(result), Some(Scalar::F32 | Scalar::U32))
            }
            (Op::Construct(members), Some(result)) => {
                members.iter().zip(0..).any(|(&value, index)| activity.value(value) && member(result, index))
            }
            (Op::Extract(whole, index), _) => activity.value(*whole) && member(*whole, *index),
            (Op::Load(place), _) => activity.root(place.root) && self.is_reached(place),
            (Op::Store(_, value), _) => activity.value(*value),
            (op, _) => self.is_custom(op) && self.takes_derivative(activity, op),
        }
    }
}
