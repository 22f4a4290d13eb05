//! What a type's declaration says: its bases, its fields, and what `This` is inside it.

use slang_diagnostics::Code;
use slang_ir::Scalar;
use slang_syntax::ast::DeclKind;
use smallvec::SmallVec;

use super::Checker;
use super::limits::{MAX_BASES, MAX_CONTAINED};
use crate::defs::DefId;
use crate::ty::{Head, Item, Ty};

#[derive(Clone, Copy, Debug)]
pub struct Field<'a> {
    /// `None` for the base struct, which is the first field.
    pub def: Option<DefId>,
    pub ty: Ty<'a>,
    /// The width of a bit-field.
    pub bits: Option<u32>,
}

impl<'a> Checker<'a> {
    /// The type of a variable or value parameter, or the target of an alias or extension.
    pub fn type_of(&mut self, def: DefId) -> Ty<'a> {
        let known = self.memoized(
            |memo| &mut memo.types,
            def,
            |checker| match checker.defs[def].kind() {
                DeclKind::Variable(variable) => checker.variable_type(def, variable),
                DeclKind::Alias(target) => checker.within(def, |checker| checker.type_expression(target)),
                DeclKind::Extension(target, _) | DeclKind::ValueParam { ty: Some(target), .. } => {
                    let header =
                        if checker.defs[def].container().is_some() { def } else { checker.defs[def].parent };
                    checker.within_header(header, |checker| checker.type_expression(target))
                }
                DeclKind::ValueParam { ty: None, .. } => Ty::INT,
                _ => Ty::ERROR,
            },
        );
        known.unwrap_or_else(|| {
            self.report_cycle(def);
            Ty::ERROR
        })
    }

    /// Whether the target of an extension is being worked out, so that it cannot apply yet.
    pub(super) fn is_resolving(&self, extension: DefId) -> bool {
        matches!(self.memo.types.get(&extension), Some(None))
    }

    /// What `This` means inside a type, interface or extension.
    pub fn self_type(&mut self, container: DefId) -> Ty<'a> {
        match self.defs[container].kind() {
            DeclKind::Struct(_) | DeclKind::Enum(_) => {
                let item = self.own_item(container);
                return self.named(item);
            }
            DeclKind::Extension(..) => return self.type_of(container),
            _ => {}
        }
        let generics = self.defs[container].generics;
        self.param_term(generics[generics.len() - 1])
    }

    /// What stands after the `:` of a type, interface, extension or associated type.
    pub(super) fn bases(&mut self, def: DefId) -> &'a [Ty<'a>] {
        let written = match self.defs[def].kind() {
            DeclKind::AssociatedType(bounds) => bounds,
            _ => self.defs[def].container().map_or(&[][..], |container| container.bases),
        };
        if written.is_empty() {
            return &[];
        }
        let resolve = |checker: &mut Self| {
            let mut bases = Vec::new();
            for base in written {
                let ty = checker.within_header(def, |checker| checker.type_expression(base));
                if checker.derives_from(ty, def) {
                    checker.report_cycle(def);
                } else {
                    bases.push(ty);
                }
            }
            checker.list(&bases)
        };
        self.memoized(|memo| &mut memo.bases, def, resolve).unwrap_or_default()
    }

    /// Whether `ty` is `ancestor`, or has it among its bases at any depth.
    pub(super) fn derives_from(&mut self, ty: Ty<'a>, ancestor: DefId) -> bool {
        self.leads_to_base(ty, ancestor, &mut SmallVec::new())
    }

    fn leads_to_base(&mut self, ty: Ty<'a>, ancestor: DefId, seen: &mut SmallVec<[DefId; 16]>) -> bool {
        match ty.parts() {
            (Head::Both, both) => both.iter().any(|&part| self.leads_to_base(part, ancestor, seen)),
            (Head::Named(def), _) if def == ancestor => true,
            (Head::Named(_), _) if seen.len() == MAX_BASES => {
                let message = format!("a type has more bases than the limit of {MAX_BASES}");
                self.give_up(self.defs[seen[0]].span(), message);
                false
            }
            (Head::Named(def), _) if !seen.contains(&def) => {
                seen.push(def);
                self.bases(def).iter().any(|&base| self.leads_to_base(base, ancestor, seen))
            }
            _ => false,
        }
    }

    pub fn is_interface(&self, ty: Ty<'a>) -> bool {
        ty.head == Head::Both || ty.as_named().is_some_and(|item| self.defs[item.def].is_interface())
    }

    pub fn as_struct(&self, ty: Ty<'a>) -> Option<Item<'a>> {
        ty.as_named().filter(|item| matches!(self.defs[item.def].kind(), DeclKind::Struct(_)))
    }

    /// The integer type that holds the values of `ty`, if that is an enum.
    pub fn enum_scalar(&mut self, ty: Ty<'a>) -> Option<Scalar> {
        let item = ty.as_named().filter(|item| matches!(self.defs[item.def].kind(), DeclKind::Enum(_)))?;
        let stated = self.bases(item.def).iter().find_map(|&base| self.instantiate(base, item).as_scalar());
        Some(stated.unwrap_or(Scalar::I32))
    }

    pub(super) fn base_struct(&mut self, ty: Ty<'a>) -> Option<Ty<'a>> {
        let item = self.as_struct(ty)?;
        let base = *self.bases(item.def).iter().find(|&&base| self.as_struct(base).is_some())?;
        Some(self.instantiate(base, item))
    }

    /// What a `ConstantBuffer` or `ParameterBlock` holds, in its one field.
    pub(super) fn block_contents(&self, ty: Ty<'a>) -> Option<Ty<'a>> {
        ty.as_named().filter(|item| self.defs[item.def].has_attribute("__block")).map(|item| item.args[0])
    }

    /// The fields of a struct, in its own generic terms.
    pub fn fields(&mut self, def: DefId) -> &'a [Field<'a>] {
        let collect = |checker: &mut Self| {
            let this = checker.self_type(def);
            let mut fields: Vec<_> =
                checker.base_struct(this).map(|ty| Field { def: None, ty, bits: None }).into_iter().collect();
            for member in checker.defs[def].members.clone() {
                if checker.defs.is_field(member) {
                    let ty = checker.type_of(member);
                    fields.push(Field { def: Some(member), ty, bits: checker.bit_width(member, ty) });
                }
            }
            checker.list(&fields)
        };
        self.memoized(|memo| &mut memo.fields, def, collect).unwrap_or_else(|| {
            self.report_cycle(def);
            &[]
        })
    }

    /// The types of the fields of a struct, or of the elements of a pack.
    pub fn field_types(&mut self, ty: Ty<'a>) -> Option<Vec<Ty<'a>>> {
        if ty.head == Head::Pack {
            return Some(ty.args.to_vec());
        }
        let item = self.as_struct(ty)?;
        Some(self.fields(item.def).iter().map(|field| self.instantiate(field.ty, item)).collect())
    }

    /// The types of what a value holds directly: fields or elements. An object holds nothing itself.
    pub fn held_types(&mut self, ty: Ty<'a>) -> Vec<Ty<'a>> {
        match ty.head {
            Head::Array => vec![ty.args[0]],
            _ if self.is_class(ty) => Vec::new(),
            _ => self.field_types(ty).unwrap_or_default(),
        }
    }

    /// The first type that passes `test`, of `ty` and what a value of it holds at any depth.
    pub fn find_held(&mut self, ty: Ty<'a>, test: impl Fn(&Self, Ty<'a>) -> bool) -> Option<Ty<'a>> {
        let (mut pending, mut seen) = (vec![ty], rustc_hash::FxHashSet::default());
        // A struct that has no end is reported where it is declared.
        while let Some(part) = pending.pop().filter(|_| seen.len() < MAX_CONTAINED) {
            if test(self, part) {
                return Some(part);
            } else if seen.insert(part) {
                pending.extend(self.held_types(part).into_iter().rev());
            }
        }
        None
    }

    /// The position of a field, found without resolving the types of the others.
    pub(super) fn field_index(&mut self, field: DefId) -> u32 {
        let owner = self.defs[field].parent;
        let this = self.self_type(owner);
        let before = self.defs[owner].members.iter().take_while(|&&member| member != field);
        let count = before.filter(|&&member| self.defs.is_field(member)).count();
        count as u32 + u32::from(self.base_struct(this).is_some())
    }

    fn bit_width(&mut self, field: DefId, ty: Ty<'a>) -> Option<u32> {
        let DeclKind::Variable(variable) = self.defs[field].kind() else { return None };
        let written = variable.bits?;
        let width = self.within(field, |checker| checker.constant_expression(written, Ty::INT));
        let scalar = self.scalar_of(ty).filter(|scalar| !scalar.is_float());
        match (scalar, width.as_int()) {
            (Some(scalar), Some(bits)) if (0..=scalar.bits().into()).contains(&bits) => {
                return Some(bits as u32);
            }
            _ if ty.has_error || width.has_error => {}
            _ => drop(self.error(
                Code::InvalidDeclaration,
                written.span,
                "a bit-field needs an integer type that is at least as wide",
            )),
        }
        None
    }
}
