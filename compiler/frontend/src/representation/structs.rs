//! The fields of a struct, with its bit-fields packed into words.

use std::sync::Arc;

use slang_diagnostics::{Code, Diagnostic};
use slang_ir::layout::MatrixOrder;
use slang_ir::{Field, Scalar, StructRole, StructType, Type, TypeId, Types};
use slang_syntax::ast::Modifiers;

use super::{Built, Position, Representations, offsets};
use crate::check::Checker;
use crate::ty::{Item, Ty};

impl<'a> Representations<'a> {
    pub(super) fn build_struct(
        &mut self,
        checker: &mut Checker<'a>,
        types: &mut Types,
        ty: Ty<'a>,
        item: Item<'a>,
        role: StructRole,
    ) -> Built<(Type, u64)> {
        if checker.defs[item.def].has(Modifiers::EXTERN) && checker.defs[item.def].members.is_empty() {
            return Err(Diagnostic::error(
                Code::MissingBody,
                format!("no module exports the type `{}`", checker.show(ty)),
            ));
        }
        let (mut fields, mut positions, mut total) = (Vec::<Field>::new(), Vec::new(), 0);
        // The word that the last bit-fields went into, and how many of its bits they use.
        let mut word: Option<(Scalar, u32)> = None;
        for field in checker.fields(item.def) {
            let field_type = checker.instantiate(field.ty, item);
            let (mut id, scalars) = self.measure(checker, types, field_type)?;
            let mut bits = None;
            match (field.bits, types.lanes(id)) {
                (Some(width), Some((scalar, _))) => {
                    let own = if scalar == Scalar::Bool { Scalar::U8 } else { scalar.unsigned() };
                    let shared = word
                        .filter(|&(word, _)| word == own || !self.msvc_bit_fields)
                        .map(|(word, used)| (word.max(own), used))
                        .filter(|(word, used)| width > 0 && used + width <= word.bits());
                    fields.truncate(fields.len() - usize::from(shared.is_some()));
                    let (holder, used) = shared.unwrap_or((own, 0));
                    let offset = if self.msvc_bit_fields { holder.bits() - used - width } else { used };
                    (word, bits, id) =
                        (Some((holder, used + width)), Some((offset, width)), TypeId::scalar(holder));
                }
                _ => word = None,
            }
            let offset = field.def.and_then(|def| offsets::stated(checker, def));
            let def = field.def.map(|def| &checker.defs[def]);
            let orders = [
                (Modifiers::ROW_MAJOR, MatrixOrder::RowMajor),
                (Modifiers::COLUMN_MAJOR, MatrixOrder::ColumnMajor),
            ];
            let matrix_order = orders
                .into_iter()
                .find(|&(modifier, _)| def.is_some_and(|def| def.has(modifier)))
                .map(|(_, order)| order);
            positions.push(Position { index: fields.len() as u32, bits });
            fields.push(Field {
                name: def.map_or("base", |def| def.name().trim_start_matches("__")).into(),
                ty: id,
                matrix_order,
                offset,
            });
            total += scalars;
        }
        if positions.iter().any(|position| position.bits.is_some()) {
            self.packed.insert(ty, positions);
        }
        let exported = checker.defs[item.def].syntax.attribute("PyExport").filter(|_| self.is_for_python);
        let name = exported.and_then(|attribute| attribute.args.first()?.as_text());
        let name = name.map_or_else(|| checker.show(ty), String::from);
        let record = Type::Struct(Arc::new(StructType { name, role, fields }));
        offsets::check(checker, types, &record, item.def, self.layout)?;
        Ok((record, total))
    }
}
