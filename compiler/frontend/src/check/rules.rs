//! What a declaration may be, and where it may stand.

use slang_diagnostics::Code;
use slang_syntax::ast::{DeclKind, Modifiers, Relation};

use super::Checker;
use crate::defs::DefId;
use crate::tree::{ExprKind, Stmt};
use crate::ty::{Head, Ty};

impl<'a> Checker<'a> {
    pub(super) fn check_rules(&mut self, def: DefId) {
        self.check_generic_parameters(def);
        if let Some(message) = self.misplacement(def).or_else(|| self.malformation(def)) {
            self.invalid(def, message);
        }
    }

    fn misplacement(&self, def: DefId) -> Option<&'static str> {
        let (own, parent) = (self.defs[def].kind(), self.defs.parent(def).kind());
        let in_namespace = matches!(parent, DeclKind::Namespace(_));
        Some(match (own, parent) {
            (DeclKind::Namespace(_) | DeclKind::Extension(..) | DeclKind::Interface(_), _)
                if !in_namespace =>
            {
                "this can stand only at the top of a file or namespace"
            }
            (DeclKind::AssociatedType(_), _) if !matches!(parent, DeclKind::Interface(_)) => {
                "only an interface has associated types"
            }
            (DeclKind::Struct(_) | DeclKind::Enum(_), DeclKind::Interface(_)) => {
                "an interface cannot declare a type; use `associatedtype`"
            }
            _ => return None,
        })
    }

    fn malformation(&mut self, def: DefId) -> Option<&'static str> {
        let parent = self.defs[def].parent;
        match self.defs[def].kind() {
            DeclKind::Variable(variable) if variable.value.is_some() => {
                self.misplaced_value(def).or_else(|| self.malformed_type(def))
            }
            DeclKind::Variable(_) => self.malformed_type(def),
            DeclKind::Function(accessor) if matches!(self.defs[parent].kind(), DeclKind::Property(_)) => {
                let lacks_body = |&other: &DefId| !self.defs[other].has_body();
                if accessor.params.len() > usize::from(self.defs[def].name() == "set") {
                    return Some("`set` takes one parameter, and the other accessors none");
                }
                let is_partial = accessor.body.is_some()
                    && self.defs.parent(parent).is_interface()
                    && self.defs[parent].members.iter().any(lacks_body);
                is_partial.then_some("either all accessors of a requirement have a default, or none")
            }
            DeclKind::Extension(..) => {
                let target = self.type_of(def);
                self.is_interface(target)
                    .then_some("an interface cannot be extended; write `extension<T : I> T`")
            }
            DeclKind::Struct(_) if self.defs[def].syntax.version >= 2026 => {
                let this = self.self_type(def);
                self.base_struct(this).map(|_| "from Slang 2026 on, a struct cannot derive from a struct")
            }
            DeclKind::Enum(_) => {
                let base = *self.bases(def).first()?;
                let is_integer = !base.is_generic
                    || self.is_interface(base)
                    || self.within(def, |checker| checker.has_bits(base));
                (!is_integer).then_some("an enum's values must be of a built-in integer type")
            }
            DeclKind::ValueParam { ty: None, .. } => Some("a generic value needs a type"),
            DeclKind::ValueParam { .. } => {
                let is_float = self.type_of(def).as_scalar().is_some_and(|scalar| scalar.is_float());
                is_float.then_some("a generic value must be an integer, a `bool` or an enum")
            }
            _ => None,
        }
    }

    fn misplaced_value(&mut self, def: DefId) -> Option<&'static str> {
        let variable = &self.defs[def];
        let is_global = matches!(self.defs.parent(def).kind(), DeclKind::Namespace(_));
        if self.defs.parent(def).is_interface() {
            return Some("a constant of an interface gets its value from each conforming type");
        }
        if is_global
            && variable.has(Modifiers::CONST)
            && !variable.has(Modifiers::STATIC | Modifiers::LET)
            && !self.is_specialization_constant(def)
        {
            return Some(
                "a global `const` is a shader parameter, which has no value of its own; write `static const`",
            );
        }
        let is_constant = is_global && (variable.has(Modifiers::CONST) || self.is_shader_parameter(def));
        let Stmt::Return(Some(value)) = self.body(def)?.code else { return None };
        (is_constant && self.reads_variable(value, &mut Vec::new()))
            .then_some("this value must be known at compile time; only a plain `static` may read variables")
    }

    /// Whether evaluating `value` plainly reads a global that is not constant.
    fn reads_variable(&mut self, value: &crate::tree::Expr<'a>, seen: &mut Vec<DefId>) -> bool {
        match value.kind {
            ExprKind::Global(item) => {
                !self.is_constant_variable(item.def)
                    && !self.is_specialization_constant(item.def)
                    && self.numeric(value.ty).is_some()
                    || self.is_shader_parameter(item.def) && self.block_contents(value.ty).is_some()
            }
            ExprKind::Index(buffer, _) if self.buffer_access(buffer.ty).is_some() => true,
            ExprKind::Field(part, _)
            | ExprKind::Swizzle(part, _)
            | ExprKind::Index(part, _)
            | ExprKind::Convert(part) => self.reads_variable(part, seen),
            ExprKind::Prim(_, parts) | ExprKind::Compose(parts) => {
                parts.iter().any(|part| self.reads_variable(part, seen))
            }
            ExprKind::Call(callee, args) if !seen.contains(&callee.def) => {
                seen.push(callee.def);
                let returned = self.body(callee.def).and_then(|body| {
                    if let Stmt::Block([Stmt::Return(value)]) = body.code { *value } else { None }
                });
                args.iter().chain(returned).any(|part| self.reads_variable(part, seen))
            }
            _ => false,
        }
    }

    fn malformed_type(&mut self, def: DefId) -> Option<&'static str> {
        let ty = self.type_of(def);
        if ty.head != Head::Array {
            return None;
        }
        if self.defs.is_field(def) && ty.args[1] == Ty::UNSIZED {
            return Some("an array in a struct needs a length");
        }
        self.find_held(ty, |checker, part| checker.as_library_type(part, "ParameterBlock").is_some())
            .map(|_| "a `ParameterBlock` cannot stand in an array")
    }

    fn check_generic_parameters(&mut self, def: DefId) {
        let params = self.defs[def].own_generics();
        let own = self.own_item(def).args;
        let mentions_later = |term: Ty<'a>, index: usize| {
            term.find(&mut |part| params[index + 1..].iter().any(|&later| part.head == Head::Param(later)))
                .is_some()
        };
        for (index, &param) in params.iter().enumerate() {
            let default = self.default_generic_argument(param, own).filter(|_| !self.is_variadic(param));
            if default.is_some() && matches!(self.defs[def].kind(), DeclKind::Extension(..)) {
                self.invalid(param, "the generics of an extension are inferred, so they have no defaults");
            } else if default.is_some_and(|default| mentions_later(default, index)) {
                self.invalid(param, "a default can use only the generic parameters before it");
            } else if self.is_variadic(param) && params[index..].iter().any(|&later| !self.is_variadic(later))
            {
                self.invalid(param, "variadic parameters must come last");
            }
        }
        for constraint in
            self.constraints(def).into_iter().filter(|constraint| constraint.relation == Relation::Conforms)
        {
            let position = params.iter().position(|&param| {
                constraint.subject.head == Head::Param(param)
                    && self.defs[param].span().start == constraint.span.start
            });
            if !constraint.subject.is_generic && !constraint.subject.has_error {
                self.error(
                    Code::InvalidDeclaration,
                    constraint.span,
                    "a constraint must be on a generic parameter",
                );
            } else if position.is_some_and(|index| mentions_later(constraint.bound, index)) {
                self.error(
                    Code::InvalidDeclaration,
                    constraint.span,
                    "this uses a generic parameter that comes after it; move it to a `where`",
                );
            }
        }
    }
}
