//! The attributes of a declaration. Those that nothing here knows are hints, and are passed over.

use slang_diagnostics::Code;
use slang_syntax::ast::{Attribute, DeclKind};

use super::Checker;
use crate::defs::DefId;
use crate::ty::Ty;

/// What may stand only once on a declaration.
const SINGLE: [&str; 4] = ["numthreads", "wavesize", "anyvaluesize", "vk_binding"];

impl<'a> Checker<'a> {
    pub fn is_specialization_constant(&self, def: DefId) -> bool {
        ["vk_constant_id", "SpecializationConstant", "vk_specialization_constant"]
            .iter()
            .any(|name| self.defs[def].has_attribute(name))
    }

    pub(super) fn check_attributes(&mut self, def: DefId) {
        let attributes = self.defs[def].syntax.attributes;
        for (index, attribute) in attributes.iter().enumerate() {
            let name = attribute.name.text.to_ascii_lowercase();
            let is_repeated =
                attributes[..index].iter().any(|earlier| earlier.name.text.eq_ignore_ascii_case(&name));
            let fault = if is_repeated && SINGLE.contains(&name.as_str()) {
                Some("this attribute stands twice")
            } else {
                self.attribute_fault(def, &name, attribute)
            };
            if let Some(message) = fault {
                self.error(Code::InvalidAttribute, attribute.name.span, message);
            }
        }
    }

    fn attribute_fault(&mut self, def: DefId, name: &str, attribute: &Attribute<'a>) -> Option<&'static str> {
        let is_variable = matches!(self.defs[def].kind(), DeclKind::Variable(_));
        let is_requirement = self.defs.owner(def).is_some_and(|owner| self.defs[owner].is_interface())
            && !self.defs[def].has_body();
        match (name, attribute.args) {
            ("wavesize", [size]) => {
                let size = self.attribute_value(def, size).as_int()?;
                (!(4..=128).contains(&size) || size.count_ones() != 1)
                    .then_some("a wave size is a power of two from 4 to 128")
            }
            ("vk_constant_id" | "specializationconstant" | "vk_specialization_constant", _) => {
                let ty = self.type_of(def);
                (!is_variable || !ty.has_error && self.scalar_of(ty).is_none())
                    .then_some("a specialization constant must be a scalar or an enum")
            }
            ("vk_offset", _) if !self.defs.is_field(def) => Some("`vk::offset` belongs on a field"),
            ("derivativemember", _) if !self.defs.is_field(def) => {
                Some("`[DerivativeMember]` belongs on a field")
            }
            ("treatasdifferentiable", _) if is_requirement => {
                Some("only an implementation can be `[TreatAsDifferentiable]`")
            }
            ("maybedifferentiable", _) if !is_requirement => {
                Some("only a requirement can be `[MaybeDifferentiable]`")
            }
            ("derivativegrouplinear" | "derivativegroupquad", _) => {
                let sizes = self.defs[def].syntax.attribute("numthreads")?.args.iter();
                let sizes: Vec<_> =
                    sizes.map(|size| self.attribute_value(def, size).as_int()).collect::<Option<_>>()?;
                let is_whole = match name {
                    "derivativegrouplinear" => sizes.iter().product::<i64>() % 4 == 0,
                    _ => sizes.iter().take(2).all(|size| size % 2 == 0),
                };
                (!is_whole).then(|| {
                    self.invalid(def, "a group with derivatives must be whole sets of four threads")
                });
                None
            }
            ("mutating", _) if is_variable => Some("only a method can be `[mutating]`"),
            _ => {
                self.check_user_attribute(def, attribute);
                None
            }
        }
    }

    /// `[Name(a, b)]` gives the fields of a `struct NameAttribute`.
    fn check_user_attribute(&mut self, def: DefId, attribute: &Attribute<'a>) {
        if self.defs.is_library(def) {
            return;
        }
        let name = self.arena.alloc_str(&format!("{}Attribute", attribute.name.text));
        self.within_header(def, |checker| {
            let Some(found) = checker.visible(name).first().map(|candidate| candidate.item) else { return };
            if checker.defs[found.def].has_attribute("__AttributeUsage")
                && checker.defs[found.def].generics.is_empty()
            {
                let (ty, args): (Ty<'a>, _) = (checker.named(found), checker.values(attribute.args));
                if !args.iter().any(super::calls::has_error) {
                    checker.construct(ty, &args, attribute.name.span);
                }
            }
        });
    }
}
