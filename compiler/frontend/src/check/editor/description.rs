//! What a name is, in the words of a declaration.

use slang_diagnostics::Span;
use slang_syntax::ast::{DeclKind, Modifiers};

use super::{Analysis, Notes, Role, Target, touches};
use crate::check::Checker;
use crate::outline::Kind;
use crate::ty::{Item, Ty};

/// What an editor shows for the name under the pointer.
pub struct Description {
    /// Of the name that was asked about.
    pub span: Span,
    /// What the name stands for.
    pub kind: Kind,
    /// Such as `float3 Ray.origin`.
    pub code: String,
    /// Where it is declared, if anywhere.
    pub declaration: Option<Span>,
    /// For a struct of plain data: a table that has its type, and its layout.
    pub layout: Option<(slang_ir::Types, slang_ir::layout::Layout)>,
}

impl Analysis<'_, '_> {
    /// The name at a span offset.
    pub fn describe(&mut self, offset: u32) -> Option<Description> {
        let mentions = self.take_notes(Notes::default(), Some(offset)).mentions;
        let trail = self.checker.trail();
        let here = |text| trail.spelling(text).filter(|&span| touches(span, offset));
        let uses = trail.macro_uses.iter().copied();
        let mut macros =
            uses.chain(trail.macros.iter().map(|defined| (defined.name.text, defined.name.text)));
        if let Some((span, defined)) = macros.find_map(|(name, defined)| Some((here(name)?, defined))) {
            let code = format!(
                "#define {}",
                trail.macros.iter().find(|other| std::ptr::eq(other.name.text, defined))?.text
            );
            return Some(Description {
                span,
                kind: Kind::Macro,
                code,
                declaration: trail.spelling(defined),
                layout: None,
            });
        }
        let mentions: Vec<_> =
            mentions.iter().filter_map(|mention| Some((mention, here(mention.name.text)?))).collect();
        let &(best, span) = mentions.iter().min_by_key(|(mention, _)| mention.role)?;
        // The last is of `Pair<float>`, where the first is of `Pair`.
        let given = mentions.iter().rev().find_map(|(mention, _)| match (mention.target, mention.role) {
            (Target::Type(ty), Role::Gives) => Some(ty),
            _ => None,
        });
        let checker = &mut self.checker;
        let (kind, code) = checker.declaration_text(best.name.text, best.target)?;
        let ty = given.or_else(|| match best.target {
            Target::Def(item) if matches!(kind, Kind::Struct | Kind::Alias) => {
                let item = checker.with_own_generics(item);
                Some(checker.type_of_item(item))
            }
            _ => None,
        });
        let layout = ty.filter(|&ty| !ty.is_generic && checker.as_struct(ty).is_some());
        let layout = layout.and_then(|ty| crate::representation::Representations::plain_layout(checker, ty));
        Some(Description { span, kind, code, declaration: checker.declaration(best.target), layout })
    }
}

impl<'a> Checker<'a> {
    pub(super) fn declaration_text(&mut self, name: &str, target: Target<'a>) -> Option<(Kind, String)> {
        let item = match target {
            Target::Def(item) => item,
            Target::Local(local) => {
                let value = self.value_text(local.constant, local.ty);
                return Some((Kind::Variable, format!("{} {name}{value}", self.show(local.ty))));
            }
            Target::Value(ty) => return Some((Kind::Field, format!("{} {name}", self.show(ty)))),
            Target::Type(ty) => return Some((Kind::Struct, self.show(ty))),
        };
        let (def, syntax) = (item.def, self.defs[item.def].syntax);
        let kind = Kind::of(syntax, self.defs.owner(def).is_some())?;
        let item = self.with_own_generics(item);
        let modifiers = [
            (Modifiers::UNIFORM, "uniform "),
            (Modifiers::GROUPSHARED, "groupshared "),
            (Modifiers::STATIC, "static "),
            (Modifiers::CONST, "const "),
        ];
        let modifiers: String =
            modifiers.iter().filter(|(flag, _)| syntax.modifiers.has(*flag)).map(|(_, word)| *word).collect();
        let text = match syntax.kind {
            DeclKind::TypeParam { .. } => name.into(),
            DeclKind::ValueParam { .. } => format!("let {name} : {}", self.show_type_of(def, item)),
            DeclKind::Function(_) => self.callable(item).label,
            DeclKind::Property(_) => {
                let result = self.signature(def).result;
                let ty = self.instantiate(result, item);
                format!("property {} {}", self.show(ty), self.show_item(item))
            }
            DeclKind::Variable(_) => {
                let ty = self.type_of(def);
                let value = self.constant_value(item);
                format!(
                    "{} {}{}",
                    self.show_type_of(def, item),
                    self.show_item(item),
                    self.value_text(value, ty)
                )
            }
            DeclKind::EnumCase(_) => {
                let value = self.constant_value(item);
                self.show_item(item) + &self.value_text(value, Ty::INT)
            }
            DeclKind::Alias(_) => {
                format!("typealias {} = {}", self.show_item(item), self.show_type_of(def, item))
            }
            _ => {
                let keyword = match kind {
                    Kind::Class => "class",
                    Kind::Enum => "enum",
                    Kind::Interface => "interface",
                    Kind::Namespace => "namespace",
                    Kind::TypeParameter => "associatedtype",
                    _ => "struct",
                };
                let bases: Vec<_> = self.bases(def).iter().map(|&base| self.show(base)).collect();
                let colon = if bases.is_empty() { "" } else { " : " };
                format!("{keyword} {}{colon}{}", self.show_item(item), bases.join(", "))
            }
        };
        Some((kind, modifiers + &text))
    }

    /// The generics that have no argument yet stand for themselves.
    pub(super) fn with_own_generics(&mut self, item: Item<'a>) -> Item<'a> {
        let own = self.own_item(item.def).args;
        Item {
            args: self.list(&[item.args, own.get(item.args.len()..).unwrap_or_default()].concat()),
            ..item
        }
    }

    fn show_type_of(&mut self, def: crate::defs::DefId, item: Item<'a>) -> String {
        let ty = self.type_of(def);
        let ty = self.instantiate(ty, item);
        self.show(ty)
    }

    /// ` = ` and the value, if it is known.
    fn value_text(&self, value: Option<Ty<'a>>, ty: Ty<'a>) -> String {
        match (value.and_then(Ty::as_literal), ty) {
            (None, _) => String::new(),
            (Some(value), _) if ty == Ty::BOOL => format!(" = {}", value.as_int() != 0),
            (Some(value), _) if ty == Ty::FLOAT => format!(" = {:?}", value.as_float() as f32),
            (Some(value), _) if value.scalar().is_float() => format!(" = {:?}", value.as_float()),
            (Some(value), _) => {
                format!(" = {}", ty.as_scalar().map_or(value, |scalar| value.convert(scalar)).as_int())
            }
        }
    }
}
