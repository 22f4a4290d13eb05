//! The operations that give a value.

use rspirv::dr::Operand;
use rspirv::spirv::{
    Capability, Decoration, GlslStd450Op as Glsl, GroupOperation, MemorySemantics, Op as Code, Scope,
    StorageClass, Word,
};
use slang_ir::{AtomicOp, Constant, Op, Prim, Scalar, TypeId, ValueId, WaveOp};

use super::body::Body;
use super::{GLSL, ids};

/// The one of the three that suits a type.
fn by_kind<T>(scalar: Scalar, [float, signed, unsigned]: [T; 3]) -> T {
    match scalar {
        _ if scalar.is_float() => float,
        _ if scalar.is_signed() => signed,
        _ => unsigned,
    }
}

impl Body<'_, '_> {
    pub(super) fn operation(&mut self, op: &Op, result: ValueId) -> Word {
        let logical = self.source.type_of(result);
        let ty = self.out.ty(logical);
        let (code, operands) = match *op {
            Op::Prim(prim, ref operands) => return self.prim(prim, operands, ty),
            Op::Select { condition, accept, reject } => {
                (Code::Select, self.operands(&[condition, accept, reject]))
            }
            Op::Convert(value) => return self.convert(value, self.lanes(result).0, ty),
            Op::Bitcast(value) => (Code::Bitcast, self.operands(&[value])),
            Op::Zero => return self.out.constant(&Constant::Zero, logical),
            Op::Construct(ref members) => (Code::CompositeConstruct, self.operands(members)),
            Op::Extract(value, index) => {
                (Code::CompositeExtract, vec![Operand::IdRef(self.value(value)), index.into()])
            }
            Op::Load(ref place) => match self.out.specialization(place) {
                Some(constant) => return constant,
                None => (Code::Load, [ids(&[self.pointer(place).0]), self.alignment(place)].concat()),
            },
            Op::Fragment(op, ref operands) => (self.out.derivative(op), self.operands(operands)),
            Op::BufferLength(ref place) => {
                (Code::ArrayLength, vec![Operand::IdRef(self.pointer(place).0), 0u32.into()])
            }
            Op::Atomic { op, ref place, value } => {
                let pointer = self.pointer(place);
                self.atomic(op, pointer, value)
            }
            Op::System(value) => {
                let input = self.out.builtin(value, logical, self.is_fragment);
                self.inputs.push(input);
                (Code::Load, ids(&[input]))
            }
            Op::Wave(op, ref operands) => self.wave(op, operands),
            _ => unreachable!("{op:?} is in no legal shader"),
        };
        self.emit(code, ty, operands)
    }

    fn operands(&mut self, values: &[ValueId]) -> Vec<Operand> {
        values.iter().map(|&value| Operand::IdRef(self.value(value))).collect()
    }

    fn extended(&mut self, function: Glsl, ty: Word, mut operands: Vec<Operand>) -> Word {
        operands.splice(..0, [Operand::IdRef(GLSL), Operand::LiteralExtInstInteger(function as u32)]);
        self.emit(Code::ExtInst, ty, operands)
    }

    fn convert(&mut self, value: ValueId, to: Scalar, ty: Word) -> Word {
        let ((from, lanes), mut id) = (self.lanes(value), self.value(value));
        let code = match (from, to) {
            _ if from == to => return id,
            (Scalar::Bool, _) => {
                let [one, zero] = [1, 0].map(|number| self.out.splat(to, lanes, number));
                return self.emit(Code::Select, ty, ids(&[id, one, zero]));
            }
            (_, Scalar::Bool) => {
                let code = if from.is_float() { Code::FUnordNotEqual } else { Code::INotEqual };
                let zero = self.out.splat(from, lanes, 0);
                return self.emit(code, ty, ids(&[id, zero]));
            }
            _ if from.is_float() => by_kind(to, [Code::FConvert, Code::ConvertFToS, Code::ConvertFToU]),
            _ if to.is_float() => by_kind(from, [Code::FConvert, Code::ConvertSToF, Code::ConvertUToF]),
            _ if from.size() == to.size() => Code::Bitcast,
            _ if from.is_signed() => Code::SConvert,
            _ if !to.is_signed() => Code::UConvert,
            _ => {
                // The result of `OpUConvert` must be unsigned.
                let unsigned = self.out.ty(TypeId::vector(to.unsigned(), lanes));
                id = self.emit(Code::UConvert, unsigned, ids(&[id]));
                Code::Bitcast
            }
        };
        self.emit(code, ty, ids(&[id]))
    }

    fn prim(&mut self, prim: Prim, values: &[ValueId], ty: Word) -> Word {
        let ((scalar, lanes), operands) = (self.lanes(values[0]), self.operands(values));
        let logical = |of_bools, other| if scalar == Scalar::Bool { of_bools } else { other };
        let number = |float, integer| by_kind(scalar, [float, integer, integer]);
        let code = match prim {
            Prim::Neg => number(Code::FNegate, Code::SNegate),
            Prim::Not => logical(Code::LogicalNot, Code::Not),
            Prim::Add => number(Code::FAdd, Code::IAdd),
            Prim::Sub => number(Code::FSub, Code::ISub),
            Prim::Mul => number(Code::FMul, Code::IMul),
            Prim::Div => by_kind(scalar, [Code::FDiv, Code::SDiv, Code::UDiv]),
            Prim::Rem => by_kind(scalar, [Code::FRem, Code::SRem, Code::UMod]),
            Prim::And => logical(Code::LogicalAnd, Code::BitwiseAnd),
            Prim::Or => logical(Code::LogicalOr, Code::BitwiseOr),
            Prim::Xor => Code::BitwiseXor,
            Prim::Shl => Code::ShiftLeftLogical,
            Prim::Shr if scalar.is_signed() => Code::ShiftRightArithmetic,
            Prim::Shr => Code::ShiftRightLogical,
            Prim::Eq => logical(Code::LogicalEqual, number(Code::FOrdEqual, Code::IEqual)),
            Prim::Ne => logical(Code::LogicalNotEqual, number(Code::FUnordNotEqual, Code::INotEqual)),
            Prim::Lt => by_kind(scalar, [Code::FOrdLessThan, Code::SLessThan, Code::ULessThan]),
            Prim::Le => {
                by_kind(scalar, [Code::FOrdLessThanEqual, Code::SLessThanEqual, Code::ULessThanEqual])
            }
            Prim::Gt => by_kind(scalar, [Code::FOrdGreaterThan, Code::SGreaterThan, Code::UGreaterThan]),
            Prim::Ge => by_kind(
                scalar,
                [Code::FOrdGreaterThanEqual, Code::SGreaterThanEqual, Code::UGreaterThanEqual],
            ),
            Prim::CountBits => Code::BitCount,
            Prim::ReverseBits => Code::BitReverse,
            // Each search gives -1 for zero.
            Prim::LeadingZeros => {
                let operands =
                    [self.out.splat(scalar, lanes, 31), self.extended(Glsl::FindUMsb, ty, operands)];
                return self.emit(Code::ISub, ty, ids(&operands));
            }
            Prim::TrailingZeros => {
                let operands =
                    [self.out.splat(scalar, lanes, 32), self.extended(Glsl::FindILsb, ty, operands)];
                return self.extended(Glsl::UMin, ty, ids(&operands));
            }
            _ => return self.extended(library_function(prim, scalar), ty, operands),
        };
        let id = self.emit(code, ty, operands);
        if self.source.precise && scalar.is_float() && !prim.is_comparison() {
            self.out.decorate(id, Decoration::NoContraction, None);
        }
        id
    }

    pub(super) fn atomic(
        &mut self,
        op: AtomicOp,
        (pointer, class): (Word, StorageClass),
        value: ValueId,
    ) -> (Code, Vec<Operand>) {
        let scalar = self.lanes(value).0;
        if scalar.size() == 8 {
            self.out.require(Capability::Int64Atomics);
        }
        let scope = if class == StorageClass::Workgroup { Scope::Workgroup } else { Scope::Device };
        let (scope, relaxed) = (self.out.u32(scope as u32), self.out.u32(MemorySemantics::RELAXED.bits()));
        let value = self.value(value);
        let code = match op {
            AtomicOp::Add if scalar.is_float() => {
                self.out.require(Capability::AtomicFloat32AddEXT);
                Code::AtomicFAddEXT
            }
            AtomicOp::Add => Code::AtomicIAdd,
            AtomicOp::Min if scalar.is_signed() => Code::AtomicSMin,
            AtomicOp::Min => Code::AtomicUMin,
            AtomicOp::Max if scalar.is_signed() => Code::AtomicSMax,
            AtomicOp::Max => Code::AtomicUMax,
            AtomicOp::And => Code::AtomicAnd,
            AtomicOp::Or => Code::AtomicOr,
            AtomicOp::Xor => Code::AtomicXor,
            AtomicOp::Exchange => Code::AtomicExchange,
            AtomicOp::CompareExchange { expected } => {
                return (
                    Code::AtomicCompareExchange,
                    ids(&[pointer, scope, relaxed, relaxed, value, self.value(expected)]),
                );
            }
        };
        (code, ids(&[pointer, scope, relaxed, value]))
    }

    fn wave(&mut self, op: WaveOp, values: &[ValueId]) -> (Code, Vec<Operand>) {
        let mut operands = ids(&[self.out.u32(Scope::Subgroup as u32)]);
        let (code, capability) = match op {
            WaveOp::Reduce(prim) | WaveOp::Prefix(prim) => {
                let kind = if op == WaveOp::Reduce(prim) {
                    GroupOperation::Reduce
                } else {
                    GroupOperation::ExclusiveScan
                };
                operands.push(kind.into());
                (collective(prim, self.lanes(values[0]).0), Capability::GroupNonUniformArithmetic)
            }
            WaveOp::Ballot => (Code::GroupNonUniformBallot, Capability::GroupNonUniformBallot),
            WaveOp::ReadFirst => (Code::GroupNonUniformBroadcastFirst, Capability::GroupNonUniformBallot),
            WaveOp::ReadLane => (Code::GroupNonUniformShuffle, Capability::GroupNonUniformShuffle),
            WaveOp::IsFirst => (Code::GroupNonUniformElect, Capability::GroupNonUniform),
        };
        self.out.require(capability);
        operands.extend(self.operands(values));
        (code, operands)
    }
}

fn collective(prim: Prim, scalar: Scalar) -> Code {
    use Code::*;
    match prim {
        Prim::Add => by_kind(scalar, [GroupNonUniformFAdd, GroupNonUniformIAdd, GroupNonUniformIAdd]),
        Prim::Mul => by_kind(scalar, [GroupNonUniformFMul, GroupNonUniformIMul, GroupNonUniformIMul]),
        Prim::Min => by_kind(scalar, [GroupNonUniformFMin, GroupNonUniformSMin, GroupNonUniformUMin]),
        Prim::Max => by_kind(scalar, [GroupNonUniformFMax, GroupNonUniformSMax, GroupNonUniformUMax]),
        Prim::And => GroupNonUniformBitwiseAnd,
        Prim::Or => GroupNonUniformBitwiseOr,
        _ => GroupNonUniformBitwiseXor,
    }
}

fn library_function(prim: Prim, scalar: Scalar) -> Glsl {
    match prim {
        Prim::Min => by_kind(scalar, [Glsl::NMin, Glsl::SMin, Glsl::UMin]),
        Prim::Max => by_kind(scalar, [Glsl::NMax, Glsl::SMax, Glsl::UMax]),
        Prim::Abs if scalar.is_float() => Glsl::FAbs,
        Prim::Abs => Glsl::SAbs,
        Prim::Floor => Glsl::Floor,
        Prim::Ceil => Glsl::Ceil,
        Prim::Trunc => Glsl::Trunc,
        Prim::Round => Glsl::RoundEven,
        Prim::Sqrt => Glsl::Sqrt,
        Prim::Rsqrt => Glsl::InverseSqrt,
        Prim::Fma => Glsl::Fma,
        Prim::Exp => Glsl::Exp,
        Prim::Exp2 => Glsl::Exp2,
        Prim::Log => Glsl::Log,
        Prim::Log2 => Glsl::Log2,
        Prim::Pow => Glsl::Pow,
        Prim::Sin => Glsl::Sin,
        Prim::Cos => Glsl::Cos,
        Prim::Tan => Glsl::Tan,
        Prim::Asin => Glsl::Asin,
        Prim::Acos => Glsl::Acos,
        Prim::Atan => Glsl::Atan,
        Prim::Atan2 => Glsl::Atan2,
        Prim::Sinh => Glsl::Sinh,
        Prim::Cosh => Glsl::Cosh,
        Prim::Tanh => Glsl::Tanh,
        _ => unreachable!("`{}` has an instruction of its own", prim.name()),
    }
}
