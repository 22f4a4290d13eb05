//! Appends lane statements. It shares equal pure calls, and keeps 32-bit sums in the form
//! `register + literal`, which is how neighbouring addresses are recognized.

use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxBuildHasher;
use slang_ir::{Arena, Id, Literal, Prim, Scalar, eval};
use smallvec::SmallVec;

use super::{Args, Callee, Expr, Input, Operand, Reg, Stmt, Target, Ty, Var, storage};

/// A pure operation that is the same on a scalar and on each lane of a register.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) enum Operation {
    /// On operands of this type.
    Prim(Prim, Scalar),
    Select(Scalar),
    /// Between two numeric types.
    Convert(Scalar, Scalar),
    /// Between a float and an integer.
    Bitcast(Scalar, Scalar),
}

impl Operation {
    fn callee(self, on_lanes: bool) -> Callee {
        use Prim::*;
        let callee = match self {
            Self::Prim(prim @ (Neg | Not | Add | Sub | Mul | And | Or | Xor | Shl | Eq | Ne), scalar) => {
                Callee::scalar(prim.name(), storage(scalar))
            }
            Self::Prim(prim, scalar) => Callee::scalar(prim.name(), scalar),
            Self::Select(scalar) => Callee::scalar("select", storage(scalar)),
            Self::Convert(from, to) => Callee::scalar("convert", to).with(from.name()),
            Self::Bitcast(from, _) if from.is_float() => Callee::scalar("to_bits", from),
            Self::Bitcast(_, to) => Callee::scalar("from_bits", to),
        };
        Callee { on_lanes, ..callee }
    }

    pub fn result(self) -> Scalar {
        match self {
            Self::Prim(prim, _) if prim.is_comparison() => Scalar::Bool,
            Self::Prim(_, to) | Self::Select(to) | Self::Convert(_, to) | Self::Bitcast(_, to) => storage(to),
        }
    }

    /// The type of the operand at a position.
    pub fn operand(self, position: usize) -> Scalar {
        match self {
            Self::Select(_) if position == 0 => Scalar::Bool,
            Self::Prim(_, from) | Self::Select(from) | Self::Convert(from, _) | Self::Bitcast(from, _) => {
                from
            }
        }
    }

    fn evaluate(self, args: &[Operand]) -> Option<Operand> {
        let known =
            args.iter().enumerate().map(|(at, arg)| Some(Literal::from_bits(self.operand(at), arg.bits()?)));
        let known: SmallVec<[Literal; 3]> = known.collect::<Option<_>>()?;
        Some(Operand::new(match self {
            Self::Prim(prim, _) => eval::prim(prim, &known),
            Self::Select(_) => known[if known[0].is_true() { 1 } else { 2 }],
            Self::Convert(_, to) => known[0].convert(to),
            Self::Bitcast(_, to) => Literal::from_bits(to, known[0].bits()),
        }))
    }
}

/// What is known about a `u32` register.
#[derive(Clone, Copy)]
struct Fact {
    /// It is this register plus this number.
    sum: Option<(Reg, u32)>,
    trailing_zeros: u32,
    greatest: u32,
}

#[derive(Default)]
pub(crate) struct Emitter {
    /// The block being written.
    pub out: Vec<Stmt>,
    pub regs: Arena<Reg, Ty>,
    pub vars: Arena<Var, Ty>,
    /// How many values `Input::Chunk` has.
    pub chunks: u32,
    facts: Vec<Fact>,
    /// The pure expressions that are visible here, outermost first, each with the barriers before it.
    available: IndexMap<(u32, Expr), Reg, FxBuildHasher>,
    /// The conditions that a guard has passed on the way here.
    proven: IndexSet<Operand, FxBuildHasher>,
    barriers: u32,
    targets: usize,
}

/// A point in the block being written.
#[derive(Clone, Copy)]
pub(crate) struct Mark {
    out: usize,
    available: usize,
    proven: usize,
}

impl Emitter {
    pub fn push(&mut self, stmt: Stmt) {
        self.out.push(stmt);
    }

    pub fn mark(&self) -> Mark {
        Mark { out: self.out.len(), available: self.available.len(), proven: self.proven.len() }
    }

    /// Takes what was appended since `mark`, to be a block of its own.
    pub fn cut(&mut self, mark: Mark) -> Vec<Stmt> {
        self.available.truncate(mark.available);
        self.proven.truncate(mark.proven);
        self.out.split_off(mark.out)
    }

    pub fn new_target(&mut self) -> Target {
        self.targets += 1;
        Target::from_index(self.targets - 1)
    }

    pub fn is_proven(&self, condition: Operand) -> bool {
        condition == Operand::bool(true) || self.proven.contains(&condition)
    }

    /// Leaves `target` unless `condition` holds.
    pub fn guard(&mut self, condition: Operand, target: Target) {
        if !self.is_proven(condition) {
            self.proven.insert(condition);
            self.push(Stmt::If(condition, Vec::new(), vec![Stmt::Break(target)]));
        }
    }

    /// Nothing is shared across a barrier: computing it again costs less than keeping it in memory.
    pub fn barrier(&mut self) {
        self.barriers += 1;
        self.push(Stmt::Barrier);
    }

    fn new_reg(&mut self, ty: Ty) -> Reg {
        self.facts.push(Fact { sum: None, trailing_zeros: 0, greatest: u32::MAX });
        self.regs.push(ty)
    }

    /// An expression whose value may differ the next time.
    pub fn fresh(&mut self, expr: Expr, ty: Ty) -> Operand {
        let reg = self.new_reg(ty);
        self.push(Stmt::Let(reg, expr));
        Operand::Reg(reg)
    }

    fn shared(&mut self, expr: Expr, ty: Ty) -> Reg {
        let key = (self.barriers, expr);
        if let Some(&reg) = self.available.get(&key) {
            return reg;
        }
        let reg = self.new_reg(ty);
        self.push(Stmt::Let(reg, key.1.clone()));
        self.available.insert(key, reg);
        reg
    }

    pub fn input(&mut self, input: Input) -> Operand {
        let is_pointer = matches!(input, Input::Data | Input::Constants | Input::Scratch | Input::Buffer(_));
        let reg =
            self.shared(Expr::Input(input), if is_pointer { Ty::Pointer } else { Ty::Scalar(Scalar::U32) });
        if input == Input::Chunk {
            self.facts[reg.index()].greatest = self.chunks - 1;
        }
        Operand::Reg(reg)
    }

    pub fn get(&mut self, var: Var) -> Operand {
        self.fresh(Expr::Get(var), self.vars[var])
    }

    /// A call whose value depends on its arguments alone.
    pub fn pure(&mut self, callee: Callee, args: &[Operand], ty: Ty) -> Operand {
        Operand::Reg(self.shared(Expr::Call(callee, Args::from_slice(args)), ty))
    }

    /// A call that reads memory.
    pub fn read(&mut self, callee: Callee, args: &[Operand], ty: Ty) -> Operand {
        self.fresh(Expr::Call(callee, Args::from_slice(args)), ty)
    }

    pub fn effect(&mut self, callee: Callee, args: &[Operand]) {
        self.push(Stmt::Do(None, callee, Args::from_slice(args)));
    }

    /// A call that changes no result, and is not worth making twice.
    pub fn hint(&mut self, callee: Callee, args: &[Operand]) {
        let key = (self.barriers, Expr::Call(callee, Args::from_slice(args)));
        if !self.available.contains_key(&key) {
            let unused = self.new_reg(Ty::Pointer);
            self.available.insert(key, unused);
            self.effect(callee, args);
        }
    }

    pub fn effect_with_value(&mut self, callee: Callee, args: &[Operand], ty: Ty) -> Operand {
        let reg = self.new_reg(ty);
        self.push(Stmt::Do(Some(reg), callee, Args::from_slice(args)));
        Operand::Reg(reg)
    }

    /// The address `count` scalars on from `pointer`. The count is a `u32`.
    pub fn advance(&mut self, pointer: Operand, count: Operand, scalar: Scalar) -> Operand {
        if count.bits() == Some(0) {
            return pointer;
        }
        self.pure(Callee::scalar("advance", scalar.unsigned()), &[pointer, count], Ty::Pointer)
    }

    /// As [`Self::advance`], for an offset that is in range. Offsets that differ by a number share the rest,
    /// so that LLVM sees which are equal, and makes the number a part of the instruction.
    pub fn address(&mut self, pointer: Operand, offset: Operand, scalar: Scalar) -> Operand {
        // No region has 2^32 bytes, so the base is then this near to the range, and is exact as an `i32`.
        let is_near = |number: u32| (number as i32).unsigned_abs() < 1 << 22 && scalar.size() >= 4;
        match self.as_sum(offset) {
            (Some(base), number) if is_near(number) => {
                [Operand::Reg(base), Operand::u32(number)].into_iter().fold(pointer, |from, count| {
                    self.pure(Callee::scalar("offset", scalar.unsigned()), &[from, count], Ty::Pointer)
                })
            }
            _ => self.advance(pointer, offset, scalar),
        }
    }

    pub fn on_lanes(&mut self, operation: Operation, args: &[Operand]) -> Operand {
        self.pure(operation.callee(true), args, Ty::Lanes(operation.result()))
    }

    pub fn on_scalars(&mut self, operation: Operation, args: &[Operand]) -> Operand {
        if let Some(known) = operation.evaluate(args) {
            return known;
        }
        let folded = match (operation, args) {
            (Operation::Prim(prim, Scalar::Bool), &[left, right]) => fold_logic(prim, left, right),
            (Operation::Prim(prim, scalar @ (Scalar::U32 | Scalar::I32)), &[left, right]) => {
                self.fold_word(prim, scalar, left, right)
            }
            (Operation::Select(_), &[condition, accept, reject]) => {
                condition.bits().map(|bit| if bit != 0 { accept } else { reject })
            }
            _ => None,
        };
        folded.unwrap_or_else(|| self.pure(operation.callee(false), args, Ty::Scalar(operation.result())))
    }

    pub fn prim(&mut self, prim: Prim, scalar: Scalar, left: Operand, right: Operand) -> Operand {
        self.on_scalars(Operation::Prim(prim, scalar), &[left, right])
    }

    pub fn word(&mut self, prim: Prim, left: Operand, right: Operand) -> Operand {
        self.prim(prim, Scalar::U32, left, right)
    }

    /// A `u32` as a register, if it needs one, plus a number.
    pub fn as_sum(&self, word: Operand) -> (Option<Reg>, u32) {
        match word {
            Operand::Literal(literal) => (None, literal.bits() as u32),
            Operand::Reg(reg) => {
                self.facts[reg.index()].sum.map_or((Some(reg), 0), |(base, number)| (Some(base), number))
            }
        }
    }

    pub fn sum(&mut self, base: Option<Reg>, number: u32) -> Operand {
        let Some(base) = base else { return Operand::u32(number) };
        if number == 0 {
            return Operand::Reg(base);
        }
        let zeros = self.facts[base.index()].trailing_zeros.min(number.trailing_zeros());
        let sum = self.word_with_zeros(Prim::Add, Operand::Reg(base), Operand::u32(number), zeros);
        self.facts[sum.index()].sum = Some((base, number));
        Operand::Reg(sum)
    }

    /// How many low bits of a `u32` are sure to be zero.
    pub fn trailing_zeros(&self, word: Operand) -> u32 {
        match word {
            Operand::Literal(literal) => (literal.bits() as u32).trailing_zeros(),
            Operand::Reg(reg) => self.facts[reg.index()].trailing_zeros,
        }
    }

    /// The most that a `u32` can be.
    pub fn greatest(&self, word: Operand) -> u32 {
        match word {
            Operand::Literal(literal) => literal.bits() as u32,
            Operand::Reg(reg) => self.facts[reg.index()].greatest,
        }
    }

    /// The right operand of a shift is a literal.
    fn word_with_zeros(&mut self, prim: Prim, left: Operand, right: Operand, trailing_zeros: u32) -> Reg {
        let call = Expr::Call(Callee::scalar(prim.name(), Scalar::U32), Args::from_slice(&[left, right]));
        let reg = self.shared(call, Ty::Scalar(Scalar::U32));
        let (left, right) = (self.greatest(left), self.greatest(right));
        let greatest = match prim {
            Prim::Add => left.saturating_add(right),
            Prim::Mul => left.saturating_mul(right),
            Prim::And => left.min(right),
            Prim::Shr => left >> (right % 32),
            _ => u32::MAX,
        };
        let fact = &mut self.facts[reg.index()];
        fact.trailing_zeros = trailing_zeros.min(32);
        fact.greatest = greatest & u32::MAX.unbounded_shl(trailing_zeros);
        reg
    }

    fn fold_word(&mut self, prim: Prim, scalar: Scalar, left: Operand, right: Operand) -> Option<Operand> {
        let ((a, m), (b, n)) = (self.as_sum(left), self.as_sum(right));
        let zeros = |base: Option<Reg>| base.map_or(32, |base| self.facts[base.index()].trailing_zeros);
        let (a_zeros, b_zeros) = (zeros(a), zeros(b));
        let base = |base: Option<Reg>| base.map_or(Operand::u32(0), Operand::Reg);
        // Then the sum has no carries, so each term can be masked or shifted by itself.
        let is_disjoint = u64::from(m) >> a_zeros == 0;
        let (new_base, number) = match (prim, a, b) {
            (Prim::Add, only, None) | (Prim::Add, None, only) => (only, m.wrapping_add(n)),
            (Prim::Sub, only, None) => (only, m.wrapping_sub(n)),
            (Prim::Sub, ..) if a == b => (None, m.wrapping_sub(n)),
            (Prim::Add | Prim::Sub, ..) => {
                let number = if prim == Prim::Add { m.wrapping_add(n) } else { m.wrapping_sub(n) };
                (Some(self.word_with_zeros(prim, base(a), base(b), a_zeros.min(b_zeros))), number)
            }
            (Prim::Mul | Prim::And, None, _) => return Some(self.word(prim, right, left)),
            (Prim::Mul, _, None) if n <= 1 => return Some(if n == 0 { right } else { left }),
            (Prim::Mul, _, None) => (
                Some(self.word_with_zeros(prim, base(a), right, a_zeros + n.trailing_zeros())),
                m.wrapping_mul(n),
            ),
            (Prim::Mul, ..) => (
                Some(self.word_with_zeros(
                    prim,
                    left,
                    right,
                    self.trailing_zeros(left) + self.trailing_zeros(right),
                )),
                0,
            ),
            (Prim::And, _, None) if u64::from(n) >> a_zeros == 0 => (None, m & n),
            (Prim::And, _, None) if is_disjoint => {
                (Some(self.word_with_zeros(prim, base(a), right, a_zeros.max(n.trailing_zeros()))), m & n)
            }
            (Prim::Shr, _, None) if is_disjoint && scalar == Scalar::U32 => (
                Some(self.word_with_zeros(prim, base(a), right, a_zeros.saturating_sub(n % 32))),
                m >> (n % 32),
            ),
            _ => return None,
        };
        Some(self.sum(new_base, number))
    }
}

fn fold_logic(prim: Prim, left: Operand, right: Operand) -> Option<Operand> {
    let neutral = match prim {
        Prim::And => 1,
        Prim::Or => 0,
        _ => return None,
    };
    match (left.bits(), right.bits()) {
        (Some(bit), _) => Some(if bit == neutral { right } else { left }),
        (_, Some(bit)) => Some(if bit == neutral { left } else { right }),
        _ => (left == right).then_some(left),
    }
}
