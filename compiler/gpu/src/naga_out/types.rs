//! Types and literals.

use std::num::NonZeroU32;

use naga::proc::{Alignment, TypeLayout};
use naga::{ArraySize, Handle, ScalarKind, Span, TypeInner, VectorSize};
use slang_ir::{Literal, Scalar, Type, TypeId};

use super::{Output, identifier};
use crate::legalize::holder;

pub(super) fn scalar(scalar: Scalar) -> naga::Scalar {
    let kind = match scalar {
        Scalar::Bool => return naga::Scalar::BOOL,
        _ if scalar.is_float() => ScalarKind::Float,
        _ if scalar.is_signed() => ScalarKind::Sint,
        _ => ScalarKind::Uint,
    };
    naga::Scalar { kind, width: holder(scalar).size() as u8 }
}

pub(super) fn literal(literal: Literal) -> naga::Literal {
    let (integer, bits) = (literal.as_int(), literal.bits());
    match holder(literal.scalar()) {
        Scalar::Bool => naga::Literal::Bool(literal.is_true()),
        Scalar::F16 => naga::Literal::F16(half::f16::from_bits(bits as u16)),
        Scalar::F32 => naga::Literal::F32(f32::from_bits(bits as u32)),
        Scalar::F64 => naga::Literal::F64(f64::from_bits(bits)),
        Scalar::I64 => naga::Literal::I64(integer as i64),
        Scalar::U64 => naga::Literal::U64(bits),
        Scalar::I32 => naga::Literal::I32(integer as i32),
        _ => naga::Literal::U32(bits as u32),
    }
}

impl Output<'_> {
    pub(super) fn ty(&mut self, id: TypeId) -> Handle<naga::Type> {
        if let Some(&known) = self.types.get(&id) {
            return known;
        }
        let types = &self.shader.module.types;
        let mut name = None;
        let inner = match &types[id] {
            &Type::Scalar(component) => TypeInner::Scalar(scalar(component)),
            &Type::Vector(component, lanes) => {
                let size = [VectorSize::Bi, VectorSize::Tri, VectorSize::Quad][lanes as usize - 2];
                TypeInner::Vector { size, scalar: scalar(component) }
            }
            Type::Struct(record) if self.shader.atomics.contains(&id) => TypeInner::Atomic(scalar(
                types.lanes(record.fields[0].ty).map_or(Scalar::U32, |(held, _)| held),
            )),
            Type::Struct(record) => {
                name = Some(identifier(&record.name));
                self.record(
                    record.fields.iter().map(|field| (identifier(&field.name), field.ty, None)).collect(),
                )
            }
            _ => {
                let (base, layout) = self.laid_out(types.member(id, 0));
                let size = types
                    .member_count(id)
                    .and_then(NonZeroU32::new)
                    .map_or(ArraySize::Dynamic, ArraySize::Constant);
                TypeInner::Array { base, size, stride: layout.to_stride() }
            }
        };
        *self.types.entry(id).or_insert(self.module.types.insert(naga::Type { name, inner }, Span::UNDEFINED))
    }

    pub(super) fn record(&mut self, fields: Vec<(String, TypeId, Option<naga::Binding>)>) -> TypeInner {
        let (mut members, mut end, mut alignment) = (Vec::new(), 0, Alignment::ONE);
        for (name, ty, binding) in fields {
            let (ty, layout) = self.laid_out(ty);
            let offset = layout.alignment.round_up(end);
            members.push(naga::StructMember { name: Some(name), ty, binding, offset });
            (end, alignment) = (offset + layout.size, alignment.max(layout.alignment));
        }
        TypeInner::Struct { members, span: alignment.round_up(end) }
    }

    fn laid_out(&mut self, id: TypeId) -> (Handle<naga::Type>, TypeLayout) {
        let ty = self.ty(id);
        // It fails on a type that is too large, which validation then reports.
        let layout = self.layouter.update(self.module.to_ctx()).map(|()| self.layouter[ty]);
        (ty, layout.unwrap_or(TypeLayout { size: 0, alignment: Alignment::ONE }))
    }
}
