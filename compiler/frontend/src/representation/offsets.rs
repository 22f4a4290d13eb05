//! Fields that say where they lie, by `[vk::offset]` or `packoffset`.

use slang_diagnostics::{Code, Diagnostic};
use slang_ir::layout::{Defaults, Layout};
use slang_ir::{Type, Types};
use slang_syntax::ast::DeclKind;

use super::Built;
use crate::Api;
use crate::check::Checker;
use crate::defs::DefId;

/// Programs that our runtime runs have one layout, which no annotation changes.
pub fn stated(checker: &mut Checker<'_>, field: DefId) -> Option<u32> {
    let syntax = checker.defs[field].syntax;
    let DeclKind::Variable(variable) = syntax.kind else { return None };
    let api = checker.api?;
    let attribute = syntax.attribute("vk_offset").filter(|_| api == Api::Vulkan);
    let offset =
        attribute.and_then(|attribute| checker.attribute_value(field, attribute.args.first()?).as_int());
    offset.map(|offset| offset.clamp(0, MAX_OFFSET.into()) as u32).or(variable.offset)
}

const MAX_OFFSET: u32 = 1 << 20;

/// Refuses fields that would overlap, or split a scalar.
pub fn check(
    checker: &Checker<'_>,
    types: &mut Types,
    ty: &Type,
    def: DefId,
    defaults: Defaults,
) -> Built<()> {
    let Type::Struct(record) = ty else { return Ok(()) };
    if record.fields.iter().all(|field| field.offset.is_none()) {
        return Ok(());
    }
    let layout = Layout::new(types.intern(ty.clone()), defaults.uniform, defaults.matrix_order);
    let mut placed: Vec<_> = layout.fields(types).zip(&record.fields).collect();
    placed.sort_by_key(|((offset, _), _)| *offset);
    let mut end = 0;
    for ((offset, layout), field) in placed {
        let natural = Layout { rules: slang_ir::layout::Rules::C, ..layout }.extent(types).align;
        let fault = match () {
            _ if offset < end => "overlaps another field",
            _ if offset % natural != 0 => "is not aligned",
            _ if field.offset == Some(MAX_OFFSET) => "is past the limit of stated offsets",
            _ => {
                end = offset + layout.extent(types).size;
                continue;
            }
        };
        let own = checker.defs[def].members.iter().find(|&&member| checker.defs[member].name() == field.name);
        let message = format!("`{}`, at offset {offset}, {fault}", field.name);
        return Err(
            Diagnostic::error(Code::InvalidAttribute, message).at(checker.defs[*own.unwrap_or(&def)].span())
        );
    }
    Ok(())
}
