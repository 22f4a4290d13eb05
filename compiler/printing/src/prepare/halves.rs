//! Keeps the `half`s of an expression in `float`s, and rounds each result there.
//!
//! Precondition:  host code.
//! Postcondition: the same behaviour. A `half` becomes its 16 bits only where more than arithmetic needs it.
//!
//! A `float` has more than twice the digits, so rounding its sum, product, quotient or root again
//! gives the nearest `half`. The other functions stay as they are.

use rustc_hash::FxHashMap;
use slang_diagnostics::Span;
use slang_ir::{Arg, Builder, FuncId, Function, Inst, Module, Op, Prim, Scalar, TypeId, ValueId};
use slang_passes::rewrite::{contains, expand_block, rebuild};
use slang_passes::{Side, remove_dead_code};

pub(super) fn compute_as_floats(module: &mut Module) {
    let users: Vec<_> =
        module.functions.ids().filter(|&id| has_arithmetic(module, &module.functions[id])).collect();
    if users.is_empty() {
        return;
    }
    let round = define_rounding(module);
    for id in users {
        let mut widener = Widener { round, floats: FxHashMap::default() };
        rebuild(module, id, |builder, body| {
            expand_block(builder, body, &mut |builder, inst| widener.inst(builder, inst))
        });
        remove_dead_code(module, id, Side::Host);
    }
}

fn is_half(module: &Module, function: &Function, value: ValueId) -> bool {
    matches!(module.types.lanes(function.type_of(value)), Some((Scalar::F16, _)))
}

fn has_arithmetic(module: &Module, function: &Function) -> bool {
    contains(
        &function.body,
        &mut |op| matches!(op, Op::Prim(_, operands) if is_half(module, function, operands[0])),
    )
}

/// Whether its `float` result has to be rounded. `None` if that could differ from the `half`'s.
fn needs_rounding(prim: Prim) -> Option<bool> {
    use Prim::*;
    match prim {
        Add | Sub | Mul | Div | Sqrt => Some(true),
        Neg | Abs | Min | Max | Floor | Ceil | Trunc | Round | Rem => Some(false),
        _ => prim.is_comparison().then_some(false),
    }
}

struct Widener {
    round: FuncId,
    /// For a `half` and a lane, a `float` that equals it and is defined no later.
    floats: FxHashMap<(ValueId, u32), ValueId>,
}

impl Widener {
    fn inst(&mut self, builder: &mut Builder, mut inst: Inst) {
        let is_half = |value| is_half(builder.module, &builder.function, value);
        match (&inst.op, inst.result) {
            (&Op::Prim(prim, ref operands), Some(result))
                if let (true, Some(rounds)) = (is_half(operands[0]), needs_rounding(prim)) =>
            {
                inst.op = self.by_lanes(builder, result, |this, builder, lane| {
                    let operands: Vec<_> = operands.iter().map(|&it| this.float(builder, it, lane)).collect();
                    let (exact, callee) = (builder.prim(prim, &operands), this.round);
                    let call = Op::Call { callee, args: vec![Arg::Value(exact)] };
                    if rounds { builder.value(call, TypeId::F32) } else { exact }
                });
            }
            (&Op::Select { condition, accept, reject }, Some(result)) if is_half(result) => {
                inst.op = self.by_lanes(builder, result, |this, builder, lane| {
                    let [accept, reject] = [accept, reject].map(|arm| this.float(builder, arm, lane));
                    let condition = component(builder, condition, lane);
                    builder.select(condition, accept, reject)
                });
            }
            (&Op::Convert(value), Some(result)) if is_half(value) => {
                inst.op =
                    self.by_lanes(builder, result, |this, builder, lane| this.float(builder, value, lane));
            }
            (Op::Construct(components), Some(result)) if is_half(result) => {
                for (&component, lane) in components.iter().zip(0..) {
                    let float = self.float(builder, component, 0);
                    self.floats.insert((result, lane), float);
                }
            }
            (&Op::Extract(vector, lane), Some(result))
                if let Some(&float) = self.floats.get(&(vector, lane)) =>
            {
                self.floats.insert((result, 0), float);
                inst.op = Op::Convert(float);
            }
            _ => {}
        }
        builder.append(inst);
    }

    /// The operation that gives `result`, each of whose components is a conversion of what `compute` gives.
    fn by_lanes(
        &mut self,
        builder: &mut Builder,
        result: ValueId,
        compute: impl Fn(&Self, &mut Builder, u32) -> ValueId,
    ) -> Op {
        let (scalar, lanes) = builder.lanes(result);
        let computed: Vec<_> = (0..lanes).map(|lane| compute(self, builder, lane)).collect();
        if scalar == Scalar::F16 {
            self.floats.extend(computed.iter().zip(0..).map(|(&float, lane)| ((result, lane), float)));
        }
        Op::Convert(builder.vector(&computed))
    }

    fn float(&self, builder: &mut Builder, half: ValueId, lane: u32) -> ValueId {
        self.floats.get(&(half, lane)).copied().unwrap_or_else(|| {
            let component = component(builder, half, lane);
            builder.convert(component, Scalar::F32)
        })
    }
}

fn component(builder: &mut Builder, value: ValueId, lane: u32) -> ValueId {
    if builder.lanes(value).1 == 1 { value } else { builder.extract(value, lane) }
}

/// Adds the function that rounds a `float` to the nearest `half`.
fn define_rounding(module: &mut Module) -> FuncId {
    /// The bits that a `float` has below those of a `half`.
    const EXTRA: u32 = (1 << 13) - 1;
    const LEAST_NORMAL: f32 = 1.0 / 16384.0;
    const LEAST_INFINITE: f32 = 65520.0;
    fn with(builder: &mut Builder, prim: Prim, value: ValueId, number: u32) -> ValueId {
        let number = builder.u32(number);
        builder.prim(prim, &[value, number])
    }

    let function = Function { builtin: true, ..Function::new("roundToHalf", TypeId::F32, Span::NONE) };
    let mut builder = Builder::new(module, function);
    let number = builder.function.new_param("number", TypeId::F32);
    let bits = builder.bitcast(number, Scalar::U32);

    // Zero, which is common, wraps around and goes the short way.
    let magnitude = with(&mut builder, Prim::And, bits, u32::MAX >> 1);
    let below = with(&mut builder, Prim::Sub, magnitude, 1);
    let is_small = with(&mut builder, Prim::Lt, below, LEAST_NORMAL.to_bits() - 1);
    let is_large = with(&mut builder, Prim::Ge, magnitude, LEAST_INFINITE.to_bits());
    let is_rare = builder.prim(Prim::Or, &[is_small, is_large]);
    builder.when(is_rare, |builder| {
        let half = builder.convert(number, Scalar::F16);
        let rounded = builder.convert(half, Scalar::F32);
        builder.effect(Op::Return(Some(rounded)));
    });

    // Just under half of the last place, and one more if that is odd, so that a tie goes to even.
    let kept = with(&mut builder, Prim::Shr, bits, EXTRA.count_ones());
    let terms = [with(&mut builder, Prim::Add, bits, EXTRA / 2), with(&mut builder, Prim::And, kept, 1)];
    let raised = builder.prim(Prim::Add, &terms);
    let rounded = with(&mut builder, Prim::And, raised, !EXTRA);
    let rounded = builder.bitcast(rounded, Scalar::F32);
    builder.effect(Op::Return(Some(rounded)));
    let function = builder.finish();
    module.functions.push(function)
}
