//! The operations that give a value.

use naga::{
    AtomicFunction, BinaryOperator as Binary, CollectiveOperation, Expression, GatherMode,
    MathFunction as Math, Statement, SubgroupOperation, UnaryOperator as Unary,
};
use slang_ir::{AtomicOp, Op, Prim, Scalar, TypeId, ValueId, WaveOp};

use super::body::{Body, Value};
use super::types;

impl Body<'_, '_> {
    pub(super) fn operation(&mut self, op: &Op, result: ValueId) -> Value {
        let ty = self.source.type_of(result);
        let expression = match *op {
            Op::Prim(prim, ref operands) => self.prim(prim, operands),
            Op::Select { condition, accept, reject } => Expression::Select {
                condition: self.value(condition),
                accept: self.value(accept),
                reject: self.value(reject),
            },
            Op::Convert(value) => return self.convert(value, self.lanes(result).0),
            Op::Bitcast(value) if self.lanes(value).0.size() == 2 => return self.bitcast_half(value, result),
            Op::Bitcast(value) => Expression::Bitcast { expr: self.value(value), ty: self.out.ty(ty) },
            Op::Zero => {
                let ty = self.out.ty(ty);
                return self.declare(Expression::ZeroValue(ty));
            }
            Op::Construct(ref members) => Expression::Compose {
                ty: self.out.ty(ty),
                components: members.iter().map(|&member| self.value(member)).collect(),
            },
            Op::Extract(value, index) => Expression::AccessIndex { base: self.value(value), index },
            Op::Load(ref place) if !self.out.shader.module.types.is_plain_data(ty) => {
                return self.pointer(place);
            }
            Op::Load(ref place) => return self.load(place),
            Op::Fragment(op, ref operands) => self.derivative(op, operands[0]),
            Op::BufferLength(ref place) => Expression::ArrayLength(self.pointer(place)),
            Op::Atomic { op, ref place, value } => {
                let pointer = self.pointer(place);
                return self.atomic(op, pointer, value);
            }
            Op::System(value) => return self.system_value(value, ty),
            Op::Wave(op, ref operands) => return self.wave(op, operands, ty),
            _ => unreachable!("{op:?} is in no legal shader"),
        };
        self.emit(expression)
    }

    fn convert(&mut self, value: ValueId, to: Scalar) -> Value {
        let (mut expr, from, target) =
            (self.value(value), types::scalar(self.lanes(value).0), types::scalar(to));
        // naga's SPIR-V extends an integer by the sign of the new type, so the width changes first.
        if self.lanes(value).0.is_integer()
            && to.is_integer()
            && from.kind != target.kind
            && from.width < target.width
        {
            expr = self.emit(Expression::As { expr, target: naga::Scalar { kind: from.kind, ..target } });
        }
        if from == target { expr } else { self.emit(Expression::As { expr, target }) }
    }

    /// Between `f16` and `u16`, which is held in the low half of a `u32`.
    fn bitcast_half(&mut self, value: ValueId, result: ValueId) -> Value {
        let ((from, lanes), whole) = (self.lanes(value), self.value(value));
        let (pair, word) = (self.out.ty(TypeId::vector(Scalar::F16, 2)), self.out.ty(TypeId::U32));
        let components = (0..lanes).map(|index| {
            let expr =
                if lanes == 1 { whole } else { self.emit(Expression::AccessIndex { base: whole, index }) };
            if from == Scalar::F16 {
                let zero = self.declare(Expression::Literal(naga::Literal::F16(half::f16::ZERO)));
                let expr = self.emit(Expression::Compose { ty: pair, components: vec![expr, zero] });
                return self.emit(Expression::Bitcast { expr, ty: word });
            }
            let base = self.emit(Expression::Bitcast { expr, ty: pair });
            self.emit(Expression::AccessIndex { base, index: 0 })
        });
        let components: Vec<_> = components.collect();
        let ty = self.out.ty(self.source.type_of(result));
        if lanes == 1 { components[0] } else { self.emit(Expression::Compose { ty, components }) }
    }

    fn prim(&mut self, prim: Prim, operands: &[ValueId]) -> Expression {
        enum Spelling {
            Unary(Unary),
            Binary(Binary),
            Math(Math),
        }
        let spelling = match prim {
            Prim::Neg => Spelling::Unary(Unary::Negate),
            Prim::Not if self.lanes(operands[0]).0 == Scalar::Bool => Spelling::Unary(Unary::LogicalNot),
            Prim::Not => Spelling::Unary(Unary::BitwiseNot),
            Prim::Add => Spelling::Binary(Binary::Add),
            Prim::Sub => Spelling::Binary(Binary::Subtract),
            Prim::Mul => Spelling::Binary(Binary::Multiply),
            Prim::Div => Spelling::Binary(Binary::Divide),
            Prim::Rem => Spelling::Binary(Binary::Modulo),
            Prim::And => Spelling::Binary(Binary::And),
            Prim::Or => Spelling::Binary(Binary::InclusiveOr),
            Prim::Xor => Spelling::Binary(Binary::ExclusiveOr),
            Prim::Shl => Spelling::Binary(Binary::ShiftLeft),
            Prim::Shr => Spelling::Binary(Binary::ShiftRight),
            Prim::Eq => Spelling::Binary(Binary::Equal),
            Prim::Ne => Spelling::Binary(Binary::NotEqual),
            Prim::Lt => Spelling::Binary(Binary::Less),
            Prim::Le => Spelling::Binary(Binary::LessEqual),
            Prim::Gt => Spelling::Binary(Binary::Greater),
            Prim::Ge => Spelling::Binary(Binary::GreaterEqual),
            Prim::Min => Spelling::Math(Math::Min),
            Prim::Max => Spelling::Math(Math::Max),
            Prim::Abs => Spelling::Math(Math::Abs),
            Prim::Floor => Spelling::Math(Math::Floor),
            Prim::Ceil => Spelling::Math(Math::Ceil),
            Prim::Trunc => Spelling::Math(Math::Trunc),
            Prim::Round => Spelling::Math(Math::Round),
            Prim::Sqrt => Spelling::Math(Math::Sqrt),
            Prim::Rsqrt => Spelling::Math(Math::InverseSqrt),
            Prim::Fma => Spelling::Math(Math::Fma),
            Prim::Exp => Spelling::Math(Math::Exp),
            Prim::Exp2 => Spelling::Math(Math::Exp2),
            Prim::Log => Spelling::Math(Math::Log),
            Prim::Log2 => Spelling::Math(Math::Log2),
            Prim::Pow => Spelling::Math(Math::Pow),
            Prim::Sin => Spelling::Math(Math::Sin),
            Prim::Cos => Spelling::Math(Math::Cos),
            Prim::Tan => Spelling::Math(Math::Tan),
            Prim::Asin => Spelling::Math(Math::Asin),
            Prim::Acos => Spelling::Math(Math::Acos),
            Prim::Atan => Spelling::Math(Math::Atan),
            Prim::Atan2 => Spelling::Math(Math::Atan2),
            Prim::Sinh => Spelling::Math(Math::Sinh),
            Prim::Cosh => Spelling::Math(Math::Cosh),
            Prim::Tanh => Spelling::Math(Math::Tanh),
            Prim::CountBits => Spelling::Math(Math::CountOneBits),
            Prim::ReverseBits => Spelling::Math(Math::ReverseBits),
            Prim::LeadingZeros => Spelling::Math(Math::CountLeadingZeros),
            Prim::TrailingZeros => Spelling::Math(Math::CountTrailingZeros),
        };
        let first = self.value(operands[0]);
        match spelling {
            Spelling::Unary(op) => Expression::Unary { op, expr: first },
            Spelling::Binary(op @ (Binary::ShiftLeft | Binary::ShiftRight)) => {
                Expression::Binary { op, left: first, right: self.convert(operands[1], Scalar::U32) }
            }
            Spelling::Binary(op) => Expression::Binary { op, left: first, right: self.value(operands[1]) },
            Spelling::Math(fun) => {
                let [arg1, arg2] =
                    [1, 2].map(|position| operands.get(position).map(|&operand| self.value(operand)));
                Expression::Math { fun, arg: first, arg1, arg2, arg3: None }
            }
        }
    }

    fn atomic(&mut self, op: AtomicOp, pointer: Value, operand: ValueId) -> Value {
        let fun = match op {
            AtomicOp::Add => AtomicFunction::Add,
            AtomicOp::Min => AtomicFunction::Min,
            AtomicOp::Max => AtomicFunction::Max,
            AtomicOp::And => AtomicFunction::And,
            AtomicOp::Or => AtomicFunction::InclusiveOr,
            AtomicOp::Xor => AtomicFunction::ExclusiveOr,
            AtomicOp::Exchange => AtomicFunction::Exchange { compare: None },
            AtomicOp::CompareExchange { expected } => {
                return self.compare_exchange(pointer, expected, operand);
            }
        };
        let (value, ty) = (self.value(operand), self.out.ty(self.source.type_of(operand)));
        let result = self.declare(Expression::AtomicResult { ty, comparison: false });
        self.statements.push(Statement::Atomic { pointer, fun, value, result: Some(result) });
        result
    }

    /// naga's may fail spuriously, so it is tried until it succeeds or sees another value.
    fn compare_exchange(&mut self, pointer: Value, expected: ValueId, operand: ValueId) -> Value {
        let outcome =
            naga::PredeclaredType::AtomicCompareExchangeWeakResult(types::scalar(self.lanes(operand).0));
        let ty = self.out.module.generate_predeclared_type(outcome);
        let (expected, value) = (self.value(expected), self.value(operand));
        let seen = self.variable(Some("seen"), self.source.type_of(operand));
        let body = self.nested(|this| {
            let base = this.declare(Expression::AtomicResult { ty, comparison: true });
            let fun = AtomicFunction::Exchange { compare: Some(expected) };
            this.statements.push(Statement::Atomic { pointer, fun, value, result: Some(base) });
            let [old, exchanged] = [0, 1].map(|index| this.emit(Expression::AccessIndex { base, index }));
            let differs = this.emit(Expression::Binary { op: Binary::NotEqual, left: old, right: expected });
            let condition =
                this.emit(Expression::Binary { op: Binary::InclusiveOr, left: exchanged, right: differs });
            let accept =
                naga::Block::from_vec(vec![Statement::Store { pointer: seen, value: old }, Statement::Break]);
            this.statements.push(Statement::If { condition, accept, reject: naga::Block::new() });
        });
        self.statements.push(Statement::Loop { body, continuing: naga::Block::new(), break_if: None });
        self.emit(Expression::Load { pointer: seen })
    }

    fn wave(&mut self, op: WaveOp, operands: &[ValueId], ty: TypeId) -> Value {
        let (argument, lane) = (self.value(operands[0]), operands.get(1).map(|&lane| self.value(lane)));
        let ty = self.out.ty(ty);
        let result = self.declare(match op {
            WaveOp::Ballot => Expression::SubgroupBallotResult,
            _ => Expression::SubgroupOperationResult { ty },
        });
        let collective = |prim, collective_op| {
            let op = match prim {
                Prim::Add => SubgroupOperation::Add,
                Prim::Mul => SubgroupOperation::Mul,
                Prim::Min => SubgroupOperation::Min,
                Prim::Max => SubgroupOperation::Max,
                Prim::And => SubgroupOperation::And,
                Prim::Or => SubgroupOperation::Or,
                _ => SubgroupOperation::Xor,
            };
            Statement::SubgroupCollectiveOperation { op, collective_op, argument, result }
        };
        self.statements.push(match op {
            WaveOp::Reduce(prim) => collective(prim, CollectiveOperation::Reduce),
            WaveOp::Prefix(prim) => collective(prim, CollectiveOperation::ExclusiveScan),
            WaveOp::Ballot => Statement::SubgroupBallot { result, predicate: Some(argument) },
            _ => Statement::SubgroupGather {
                mode: lane.map_or(GatherMode::BroadcastFirst, GatherMode::Shuffle),
                argument,
                result,
            },
        });
        result
    }
}
