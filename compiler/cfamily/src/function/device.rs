//! The operations that only kernels have.

use slang_ir::{Barrier, Inst, Literal, Op, Prim, Scalar, SystemValue, TypeId, ValueId, WaveOp};
use slang_printing::values::PrintsValues;

use super::Body;
use crate::expr::{self, Expr};
use crate::prelude::Section;
use crate::printer::Dialect;

pub(super) fn system_value(value: SystemValue) -> Expr {
    Expr::atom(match value {
        SystemValue::DispatchThreadId => "thread.dispatch_thread_id",
        SystemValue::GroupId => "thread.group_id",
        SystemValue::GroupThreadId => "thread.group_thread_id",
        SystemValue::GroupIndex => "thread.group_index",
        SystemValue::GroupSize => "thread.group_size",
        SystemValue::GroupCount => "thread.group_count",
        // Warps are cut from the threads of a block in this order.
        SystemValue::WaveLaneIndex => "(thread.group_index % 32)",
        SystemValue::WaveLaneCount => "32u",
    })
}

impl Body<'_, '_> {
    pub(super) fn device_inst(&mut self, inst: &Inst) {
        match &inst.op {
            Op::Barrier(barrier) => self.barrier(*barrier),
            Op::Wave(operation, operands) => {
                let result = inst.result.expect("a wave operation has a result");
                let expr = self.wave(result, *operation, operands);
                self.bind(result, &expr);
            }
            other => unreachable!("a lowered kernel has no {other:?}"),
        }
    }

    fn barrier(&mut self, barrier: Barrier) {
        self.statement(match self.printer.dialect {
            Dialect::Cuda if barrier.sync => "__syncthreads();",
            Dialect::Cuda if barrier.buffers => "__threadfence();",
            Dialect::Cuda => "__threadfence_block();",
            _ => "__atomic_thread_fence(__ATOMIC_SEQ_CST);",
        });
    }

    fn wave(&mut self, result: ValueId, operation: WaveOp, operands: &[ValueId]) -> Expr {
        self.printer.sections.insert(Section::Waves);
        let lanes = self.locals[self.printer.active_lanes[&self.id]].clone();
        let lane = system_value(SystemValue::WaveLaneIndex);
        let scalar = self.lanes(result).0;
        let name = self.printer.type_name(TypeId::scalar(scalar));
        let combine = |prim| {
            let combined = expr::prim(prim, scalar, &[Expr::atom("a_"), Expr::atom("b_")]);
            format!("[]({name} a_, {name} b_) {{ return {combined}; }}")
        };
        // The arguments of the prelude's function, before and after the value.
        let (function, before, after) = match operation {
            WaveOp::IsFirst => return Expr::operator(format!("{lane} == slang::first_lane({lanes})")),
            WaveOp::Ballot => {
                let votes = Expr::atom(format!("__ballot_sync({lanes}, {})", self.take(operands[0])));
                let none = Expr::literal(Literal::zero(Scalar::U32));
                let words = [votes, none.clone(), none.clone(), none];
                return self.printer.construct(self.function.type_of(result), &words);
            }
            WaveOp::ReadFirst => ("read", lanes.clone(), format!("slang::first_lane({lanes})")),
            WaveOp::ReadLane => ("read", lanes, self.share(operands[1]).to_string()),
            WaveOp::Reduce(prim) => ("reduce", format!("{lanes}, {lane}"), combine(prim)),
            WaveOp::Prefix(prim) => {
                let identity = Expr::literal(Literal::from_int(scalar, (prim == Prim::Mul).into()));
                ("prefix", format!("{lanes}, {lane}"), format!("{identity}, {}", combine(prim)))
            }
        };
        self.each_lane(result, &operands[..1], |value| {
            Expr::atom(format!("slang::wave_{function}<{name}>({before}, {}, {after})", value[0]))
        })
    }
}
