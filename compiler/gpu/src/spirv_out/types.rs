//! Types and constants.

use rspirv::dr::Operand;
use rspirv::spirv::{Capability, Decoration, Op, StorageClass, Word};
use slang_ir::layout::{Layout, MatrixOrder, Rules};
use slang_ir::{Constant, Literal, Scalar, Type, TypeId};

use super::{Output, bare, debug_name, ids};

/// Vulkan wants offsets and strides on the types of resources and on no others, so a struct or array
/// is declared once for each way that it is used.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Key {
    ty: TypeId,
    rules: Option<Rules>,
    /// The whole of a resource. A buffer is then a struct that holds its elements.
    is_block: bool,
}

impl Output<'_> {
    pub(super) fn ty(&mut self, ty: TypeId) -> Word {
        self.laid_out(ty, None)
    }

    pub(super) fn laid_out(&mut self, ty: TypeId, rules: Option<Rules>) -> Word {
        let rules = rules.filter(|_| self.shader.module.types.lanes(ty).is_none());
        self.keyed(Key { ty, rules, is_block: false })
    }

    pub(super) fn block(&mut self, ty: TypeId, rules: Rules) -> Word {
        self.keyed(Key { ty, rules: Some(rules), is_block: true })
    }

    pub(super) fn pointer(&mut self, class: StorageClass, pointee: Word) -> Word {
        self.intern(Op::TypePointer, None, &[class as Word, pointee])
    }

    fn keyed(&mut self, key: Key) -> Word {
        if let Some(&known) = self.types.get(&key) {
            return known;
        }
        let types = &self.shader.module.types;
        let layout = |ty| key.rules.map(|rules| Layout::new(ty, rules, MatrixOrder::RowMajor));
        let id = match &types[key.ty] {
            Type::Void => self.intern(Op::TypeVoid, None, &[]),
            &Type::Scalar(scalar) => self.scalar(scalar),
            &Type::Vector(scalar, lanes) => {
                let component = self.scalar(scalar);
                self.intern(Op::TypeVector, None, &[component, lanes])
            }
            Type::Struct(record) => {
                let fields: Vec<_> =
                    record.fields.iter().map(|field| self.laid_out(field.ty, key.rules)).collect();
                let id = self.declare(Op::TypeStruct, None, ids(&fields));
                self.name(id, &record.name);
                for (field, index) in record.fields.iter().zip(0..) {
                    let operands =
                        vec![Operand::IdRef(id), Operand::LiteralBit32(index), debug_name(&field.name)];
                    self.module.debug_names.push(bare(Op::MemberName, operands));
                }
                for ((offset, _), index) in
                    layout(key.ty).into_iter().flat_map(|layout| layout.fields(types)).zip(0..)
                {
                    self.place_member(id, index, offset);
                }
                id
            }
            Type::Buffer(buffer) => {
                let element = self.laid_out(buffer.element, key.rules);
                let elements = self.declare(Op::TypeRuntimeArray, None, ids(&[element]));
                let stride = layout(buffer.element).map(|layout| layout.extent(types).stride());
                self.decorate(elements, Decoration::ArrayStride, stride);
                let id = self.declare(Op::TypeStruct, None, ids(&[elements]));
                self.place_member(id, 0, 0);
                id
            }
            _ => {
                let element = self.laid_out(types.member(key.ty, 0), key.rules);
                let length = self.u32(types.member_count(key.ty).unwrap_or(0));
                let id = self.declare(Op::TypeArray, None, ids(&[element, length]));
                if let Some(layout) = layout(key.ty) {
                    self.decorate(id, Decoration::ArrayStride, Some(layout.elements(types).0));
                }
                id
            }
        };
        if key.is_block {
            self.decorate(id, Decoration::Block, None);
        }
        *self.types.entry(key).or_insert(id)
    }

    fn place_member(&mut self, record: Word, index: u32, offset: u32) {
        let operands = vec![Operand::IdRef(record), index.into(), Decoration::Offset.into(), offset.into()];
        self.module.annotations.push(bare(Op::MemberDecorate, operands));
    }

    fn scalar(&mut self, scalar: Scalar) -> Word {
        match scalar {
            Scalar::Bool => return self.intern(Op::TypeBool, None, &[]),
            Scalar::I8 | Scalar::U8 => self.require(Capability::Int8),
            Scalar::I16 | Scalar::U16 => self.require(Capability::Int16),
            Scalar::I64 | Scalar::U64 => self.require(Capability::Int64),
            Scalar::F16 => self.require(Capability::Float16),
            Scalar::F64 => self.require(Capability::Float64),
            Scalar::I32 | Scalar::U32 | Scalar::F32 => {}
        }
        if scalar.is_float() {
            self.intern(Op::TypeFloat, None, &[scalar.bits()])
        } else {
            self.intern(Op::TypeInt, None, &[scalar.bits(), scalar.is_signed().into()])
        }
    }

    pub(super) fn u32(&mut self, value: u32) -> Word {
        self.literal(Literal::u32(value))
    }

    pub(super) fn literal(&mut self, literal: Literal) -> Word {
        let ty = Some(self.ty(TypeId::scalar(literal.scalar())));
        // A narrow signed constant is extended by its sign.
        let bits = literal.as_int() as u64;
        match literal.scalar() {
            Scalar::Bool if literal.is_true() => self.intern(Op::ConstantTrue, ty, &[]),
            Scalar::Bool => self.intern(Op::ConstantFalse, ty, &[]),
            scalar if scalar.size() == 8 => {
                self.intern(Op::Constant, ty, &[bits as Word, (bits >> 32) as Word])
            }
            _ => self.intern(Op::Constant, ty, &[bits as Word]),
        }
    }

    /// `number` in each component of a scalar or vector type.
    pub(super) fn splat(&mut self, scalar: Scalar, lanes: u32, number: i128) -> Word {
        let component = self.literal(Literal::from_int(scalar, number));
        if lanes == 1 {
            return component;
        }
        let ty = self.ty(TypeId::vector(scalar, lanes));
        self.intern(Op::ConstantComposite, Some(ty), &[component; 4][..lanes as usize])
    }

    pub(super) fn constant(&mut self, constant: &Constant, ty: TypeId) -> Word {
        let (types, id) = (&self.shader.module.types, Some(self.ty(ty)));
        match constant {
            Constant::Zero => self.intern(Op::ConstantNull, id, &[]),
            Constant::Scalar(literal) => self.literal(*literal),
            Constant::Aggregate(members) => {
                let members = members
                    .iter()
                    .zip(0..)
                    .map(|(member, index)| self.constant(member, types.member(ty, index)));
                let members: Vec<_> = members.collect();
                self.intern(Op::ConstantComposite, id, &members)
            }
        }
    }
}
