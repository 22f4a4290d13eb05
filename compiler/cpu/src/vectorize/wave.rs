//! Wave operations. A kernel that has one runs in chunks of exactly one wave.

use slang_abi::cpu::WAVE_WIDTH;
use slang_ir::{Literal, Prim, Scalar, ValueId, WaveOp};

use super::Vectorizer;
use super::memory::Access;
use super::shape::Val;
use crate::lanes::{Callee, Input, Operand, Operation, Ty, storage};
use crate::regions::Region;

/// The scratch memory through which lanes read each other.
pub(super) const EXCHANGE_SIZE: u32 = WAVE_WIDTH * 8;

/// The value that leaves any other as it is.
pub(super) fn identity(prim: Prim, scalar: Scalar) -> Val {
    let literal = match prim {
        Prim::Min | Prim::Max if scalar.is_float() => Literal::from_float(scalar, f64::NAN),
        Prim::Min => Literal::from_int(scalar, Literal::integer_range(scalar).1),
        Prim::Max => Literal::from_int(scalar, Literal::integer_range(scalar).0),
        Prim::And => Literal::from_int(scalar, -1),
        Prim::Mul => Literal::from_int(scalar, 1),
        _ => Literal::from_float(scalar, -0.0),
    };
    Val::Uniform(Operand::new(literal))
}

impl Vectorizer<'_> {
    pub(super) fn wave(&mut self, op: WaveOp, operands: &[ValueId], scalar: Scalar) -> Val {
        if op == WaveOp::IsFirst {
            let (lane, first) = (self.lane_numbers(), self.first_lane());
            return self.word(Prim::Eq, &lane, &first);
        }
        let working = if scalar == Scalar::Bool { Scalar::U32 } else { scalar };
        let value = self.convert(&self.value(operands[0]), scalar, working);
        let result = match op {
            WaveOp::Reduce(prim) => Val::Uniform(self.reduce(prim, working, &value, &self.mask.clone())),
            WaveOp::Prefix(prim) => {
                let terms = self.select(&self.mask.clone(), &value, &identity(prim, working), working);
                let exchange = self.publish(terms, working);
                let start = Operand::new(Literal::from_int(working, (prim == Prim::Mul).into()));
                self.emit.effect(
                    Callee::scalar("prefix", exchange.scalar).with(prim.name()),
                    &[exchange.pointer, start],
                );
                self.load_from(&exchange)
            }
            _ if matches!(value, Val::Uniform(_)) => value,
            _ => {
                let source = if op == WaveOp::ReadLane { self.value(operands[1]) } else { self.first_lane() };
                let offset = self.word(Prim::Rem, &source, &Val::u32(WAVE_WIDTH));
                let exchange = self.publish(value, working);
                self.load_from(&Access { offset, ..exchange })
            }
        };
        self.convert(&result, working, scalar)
    }

    /// Combines the lanes of `mask`.
    pub(super) fn reduce(&mut self, prim: Prim, scalar: Scalar, value: &Val, mask: &Val) -> Operand {
        let terms = self.select(mask, value, &identity(prim, scalar), scalar);
        let lanes = self.combine(prim, scalar, &terms);
        self.emit.pure(
            Callee::lanes("reduce", scalar).with(prim.name()),
            &[lanes],
            Ty::Scalar(storage(scalar)),
        )
    }

    /// A bit for each lane that runs and votes true.
    pub(super) fn ballot(&mut self, vote: &Val) -> Operand {
        let votes = self.and(&self.mask.clone(), vote);
        (0..self.chunk.registers).fold(Operand::u32(0), |earlier, at| {
            let mask = self.register(&votes, at as usize, Scalar::Bool);
            let bits = self.emit.pure(Callee::lanes("bits", Scalar::Bool), &[mask], Ty::Scalar(Scalar::U32));
            let bits = self.emit.word(Prim::Shl, bits, Operand::u32(at * self.chunk.width));
            self.emit.word(Prim::Or, earlier, bits)
        })
    }

    fn first_lane(&mut self) -> Val {
        let running = self.ballot(&Val::bool(true));
        Val::Uniform(self.emit.on_scalars(Operation::Prim(Prim::TrailingZeros, Scalar::U32), &[running]))
    }

    /// Writes every lane of a value to memory, and gives the access by which each reads its own.
    fn publish(&mut self, value: Val, scalar: Scalar) -> Access {
        let scratch = self.emit.input(Input::Scratch);
        let exchange = Access {
            field: None,
            rows: None,
            region: Region::Shared,
            pointer: self.emit.advance(scratch, Operand::u32(self.kernel.regions.shared_size), Scalar::U8),
            scalar: storage(scalar),
            offset: self.lane_numbers(),
            valid: Val::bool(true),
            readable: Operand::u32(WAVE_WIDTH),
        };
        self.store_to(&exchange, value, Val::bool(true));
        exchange
    }
}
