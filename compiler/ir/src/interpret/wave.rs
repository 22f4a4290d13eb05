//! What each wave operation gives.

use super::datum::Datum;
use crate::{Literal, Prim, WaveOp, eval};

/// An active thread of a wave.
pub(super) struct Lane {
    pub index: u32,
    pub operands: Vec<Datum>,
}

/// The result for `active[own]`. The lanes are in order.
pub(super) fn result(op: WaveOp, active: &[Lane], own: usize) -> Datum {
    let combine = |prim: Prim, lanes: &[Lane]| {
        Datum::vector(active[own].operands[0].components().zip(0..).map(|(sample, component)| {
            let terms = lanes.iter().map(|lane| lane.operands[0].component(component));
            let identity = Literal::from_int(sample.scalar(), (prim == Prim::Mul).into());
            terms.reduce(|sum, term| eval::prim(prim, &[sum, term])).unwrap_or(identity)
        }))
    };
    match op {
        WaveOp::Reduce(prim) => combine(prim, active),
        WaveOp::Prefix(prim) => combine(prim, &active[..own]),
        WaveOp::Ballot => {
            let votes = active.iter().filter(|lane| lane.operands[0].scalar().is_true());
            let mask = votes.fold(0u128, |mask, lane| mask | 1 << lane.index);
            Datum::aggregate([0, 32, 64, 96].map(|shift| Datum::u32((mask >> shift) as u32)))
        }
        WaveOp::ReadFirst => active[0].operands[0].clone(),
        WaveOp::ReadLane => {
            // Reading an inactive lane gives an unspecified value.
            let source = active.iter().find(|lane| lane.index == active[own].operands[1].as_u32());
            source.unwrap_or(&active[own]).operands[0].clone()
        }
        WaveOp::IsFirst => Datum::Scalar(Literal::bool(own == 0)),
    }
}
