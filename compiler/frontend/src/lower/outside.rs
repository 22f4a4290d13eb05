//! The types that the caller of the compiler names, and what it needs to pass values of them.

use slang_ir::{DynamicType, Module};

use super::Program;
use crate::Options;
use crate::check::Checker;
use crate::defs::Defs;
use crate::representation::Registered;
use crate::ty::Ty;

fn alias(role: &str, index: usize) -> String {
    format!("__{role}{index}")
}

/// Source text that gives each of those types a name, so that it is checked as any other.
pub fn aliases(options: &Options) -> Option<String> {
    let conformances = options.conformances.iter().enumerate();
    let named = conformances
        .flat_map(|(index, known)| {
            [("conformer", index, Some(&known.ty)), ("interface", index, known.interface.as_ref())]
        })
        .chain(options.specializations.iter().enumerate().map(|(index, ty)| ("argument", index, Some(ty))));
    let text: String = named
        .filter_map(|(role, index, ty)| Some(format!("typealias {} = {};\n", alias(role, index), ty?)))
        .collect();
    (!text.is_empty()).then_some(text)
}

fn aliased<'a>(checker: &mut Checker<'a>, role: &str, index: usize) -> Option<Ty<'a>> {
    let def = *checker.defs.named(Defs::root(), checker.arena.alloc_str(&alias(role, index))).last()?;
    Some(checker.type_of(def))
}

pub(super) fn registered<'a>(checker: &mut Checker<'a>, options: &Options) -> Vec<Registered<'a>> {
    let conformances = options.conformances.iter().enumerate();
    conformances
        .filter_map(|(index, known)| {
            Some(Registered {
                ty: aliased(checker, "conformer", index)?,
                interface: aliased(checker, "interface", index),
                id: known.id,
            })
        })
        .collect()
}

pub(super) fn specializations<'a>(checker: &mut Checker<'a>, options: &Options) -> Vec<Ty<'a>> {
    (0..options.specializations.len()).filter_map(|index| aliased(checker, "argument", index)).collect()
}

pub(super) fn describe_dynamic_types<'a>(
    program: &mut Program<'a>,
    module: &mut Module,
    checker: &mut Checker<'a>,
) {
    let representations = &mut program.representations;
    for union in representations.unions.external.clone() {
        for (member, id) in representations.unions.members(checker, union) {
            let types = [union, member].map(|ty| representations.ir_type(checker, &mut module.types, ty));
            if let ([Ok(interface), Ok(ty)], Some(field)) =
                (types, representations.content_field(union, member))
            {
                module.dynamic_types.push(DynamicType {
                    interface,
                    name: checker.show(member),
                    ty,
                    id,
                    field,
                });
            }
        }
    }
}
