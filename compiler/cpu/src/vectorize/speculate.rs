//! Assumes what holds away from the edges of a grid or buffer, and tests it once for the whole chunk.
//!
//! Until a chunk has written anything it can still retreat, and run the general version instead. So
//! the fast version may take it that all lanes pass `id.x < n`, that a clamp leaves a linear index
//! alone, and that the index is in range.

use slang_ir::{Prim, Scalar};
use smallvec::SmallVec;

use super::Vectorizer;
use super::shape::Val;
use crate::lanes::{Callee, Operand, RUN_AT_LEAST, RUN_AT_MOST, RUN_BELOW, Reg, Ty};

/// Bases that are further apart are treated separately.
const MAX_DISTANCE: u32 = 1 << 22;

/// Some lanes lie from `base + low` to `length` more, unless that wraps.
#[derive(Clone, Copy)]
struct Run {
    base: Option<Reg>,
    low: u32,
    length: u32,
}

impl Vectorizer<'_> {
    /// Runs that hold all lanes of a 32-bit value, unless it is varying.
    fn cover(&self, value: &Val) -> Option<SmallVec<[Run; 1]>> {
        let reach = value.stride()? * (self.chunk.width as i32 - 1);
        let mut runs = SmallVec::<[Run; 1]>::new();
        for register in 0..self.chunk.registers as usize {
            let (base, number) = self.emit.as_sum(value.base(register));
            let own =
                Run { base, low: number.wrapping_add_signed(reach.min(0)), length: reach.unsigned_abs() };
            let distance = |run: &Run| own.low.wrapping_sub(run.low) as i32;
            let Some(home) =
                runs.iter().position(|run| run.base == base && distance(run).unsigned_abs() <= MAX_DISTANCE)
            else {
                runs.push(own);
                continue;
            };
            let (run, distance) = (runs[home], distance(&runs[home]));
            let end = (run.length as i32).max(distance + own.length as i32);
            runs[home] = Run {
                base,
                low: run.low.wrapping_add_signed(distance.min(0)),
                length: (end - distance.min(0)) as u32,
            };
        }
        Some(runs)
    }

    /// Whether every lane of an index is sure to be below `length`, or is assumed to be from here on.
    pub(super) fn settle_range(&mut self, index: &Val, length: Operand) -> bool {
        let Some(runs) = self.cover(index) else { return false };
        let tests = runs.into_iter().map(|run| {
            let low = self.emit.sum(run.base, run.low);
            if length
                .bits()
                .is_some_and(|length| u64::from(self.emit.greatest(low)) + u64::from(run.length) < length)
            {
                return Operand::bool(true);
            }
            match (low.bits(), length.bits()) {
                (Some(_), Some(_)) => Operand::bool(false),
                _ => self.test_run(RUN_BELOW, Scalar::U32, run, length),
            }
        });
        let tests: SmallVec<[Operand; 4]> = tests.collect();
        self.assume(&tests)
    }

    fn test_run(&mut self, test: &'static str, scalar: Scalar, run: Run, limit: Operand) -> Operand {
        let base = run.base.map_or(Operand::u32(0), Operand::Reg);
        let args = [base, Operand::u32(run.low), Operand::u32(run.length), limit];
        self.emit.pure(Callee::scalar(test, scalar), &args, Ty::Scalar(Scalar::Bool))
    }

    /// Retreats unless all conditions hold. Gives false if it cannot, and they are not known to.
    fn assume(&mut self, conditions: &[Operand]) -> bool {
        match self.retreat {
            Some(retreat) if !conditions.contains(&Operand::bool(false)) => {
                conditions.iter().for_each(|&condition| self.emit.guard(condition, retreat));
                true
            }
            _ => conditions.iter().all(|&condition| self.emit.is_proven(condition)),
        }
    }

    /// A more exact shape for the result of a primitive than it always has.
    pub(super) fn speculate(
        &mut self,
        prim: Prim,
        scalar: Scalar,
        operands: &[Val],
        feeds_index: bool,
    ) -> Option<Val> {
        let (value, other, is_swapped) = match operands {
            _ if self.retreat.is_none() || !matches!(scalar, Scalar::I32 | Scalar::U32) => return None,
            [value @ Val::Linear { .. }, Val::Uniform(other)] => (value, *other, false),
            [Val::Uniform(other), value @ Val::Linear { .. }] => (value, *other, true),
            _ => return None,
        };
        let stride = value.stride()?;
        let [run @ Run { base: Some(_), .. }] = self.cover(value)?[..] else { return None };
        let [low, high] = [0, run.length].map(|more| self.emit.sum(run.base, run.low.wrapping_add(more)));
        let no_wrap = self.emit.prim(Prim::Le, scalar, low, high);
        match prim {
            // A bound that changes in a loop would pass through the chunk sooner or later.
            _ if prim.is_comparison() && self.loop_depth > 0 => None,
            Prim::Eq | Prim::Ne => {
                let distance = self.emit.word(Prim::Sub, other, low);
                let is_outside = self.emit.word(Prim::Gt, distance, Operand::u32(run.length));
                self.assume(&[is_outside]).then(|| Val::bool(prim == Prim::Ne))
            }
            Prim::Lt | Prim::Le | Prim::Gt | Prim::Ge => {
                let [first, last] = [low, high].map(|end| {
                    if is_swapped {
                        self.emit.prim(prim, scalar, other, end)
                    } else {
                        self.emit.prim(prim, scalar, end, other)
                    }
                });
                let ends_agree = self.emit.prim(Prim::Eq, Scalar::Bool, first, last);
                self.assume(&[no_wrap, ends_agree]).then_some(Val::Uniform(first))
            }
            _ if !feeds_index => None,
            Prim::Min | Prim::Max => {
                let test = if prim == Prim::Min { RUN_AT_MOST } else { RUN_AT_LEAST };
                let is_kept = self.test_run(test, scalar, run, other);
                self.assume(&[is_kept]).then(|| value.clone())
            }
            Prim::Div | Prim::Rem
                if stride == 1 && !is_swapped && (scalar == Scalar::I32 || other.bits().is_none()) =>
            {
                self.within_one_row(prim, value, run, other)
            }
            _ => None,
        }
    }

    /// Assumes that all lanes have one quotient, as they do in a long row of a flattened image.
    fn within_one_row(&mut self, prim: Prim, value: &Val, run: Run, divisor: Operand) -> Option<Val> {
        if divisor.bits().is_some_and(|divisor| !divisor.is_multiple_of(u64::from(run.length) + 1)) {
            return None;
        }
        let low = self.emit.sum(run.base, run.low);
        let [quotient, remainder] = [Prim::Div, Prim::Rem].map(|prim| self.emit.word(prim, low, divisor));
        // Below these limits, signed and unsigned division agree.
        let either = self.emit.word(Prim::Or, low, divisor);
        let is_small = self.emit.word(Prim::Lt, either, Operand::u32(i32::MAX as u32 - run.length));
        let last = self.emit.word(Prim::Add, remainder, Operand::u32(run.length));
        let fits = self.emit.word(Prim::Lt, last, divisor);
        if !self.assume(&[is_small, fits]) {
            return None;
        }
        if prim == Prim::Div {
            return Some(Val::Uniform(quotient));
        }
        let distance = self.word(Prim::Sub, value, &Val::Uniform(low));
        Some(self.word(Prim::Add, &distance, &Val::Uniform(remainder)))
    }
}
