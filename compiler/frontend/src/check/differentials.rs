//! Which types have derivatives, and the type of those.

use slang_diagnostics::{Code, Diagnostic};
use slang_syntax::ast::{self, Container, Decl, DeclKind, Modifiers, Name, Variable};

use super::Checker;
use crate::defs::{DefId, Defs};
use crate::ty::{Head, Ty};

/// What a parameter or result is paired with in a derivative.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Role {
    Constant,
    Value,
    Pointer,
}

impl Role {
    fn interface(self) -> &'static str {
        if self == Self::Pointer { "IDifferentiablePtrType" } else { "IDifferentiable" }
    }
}

impl<'a> Checker<'a> {
    /// Whether the program names anything of automatic differentiation.
    pub fn differentiates(&self) -> bool {
        self.defs.library.differentiates
    }

    pub fn role(&mut self, ty: Ty<'a>) -> Role {
        match ty.parts() {
            (Head::Expand, &[pattern, _]) => self.role(pattern),
            (Head::Pack, elements) => elements
                .iter()
                .map(|&ty| self.role(ty))
                .reduce(|a, b| if a == b { a } else { Role::Constant })
                .unwrap_or(Role::Value),
            _ if self.conforms_to_builtin(ty, Role::Value.interface()) => Role::Value,
            _ if self.differentiates() && self.conforms_to_builtin(ty, Role::Pointer.interface()) => {
                Role::Pointer
            }
            _ => Role::Constant,
        }
    }

    /// Applies `make` to a type, or to each of a pack.
    fn for_each_type(&mut self, ty: Ty<'a>, make: &impl Fn(&mut Self, Ty<'a>) -> Ty<'a>) -> Ty<'a> {
        let args: Vec<_> = match ty.parts() {
            (Head::Expand, &[pattern, over]) => vec![make(self, pattern), over],
            (Head::Pack, elements) => {
                elements.iter().map(|&element| self.for_each_type(element, make)).collect()
            }
            _ => return make(self, ty),
        };
        self.make(ty.head, &args)
    }

    pub fn differential(&mut self, ty: Ty<'a>, role: Role) -> Ty<'a> {
        let interface = self.library_def(role.interface());
        let def = self.defs.named(interface, "Differential")[0];
        self.for_each_type(ty, &|checker, ty| checker.make(Head::Associated(def), &[ty]))
    }

    pub fn paired(&mut self, ty: Ty<'a>, role: Role) -> Ty<'a> {
        let name = match role {
            Role::Constant => return ty,
            Role::Value => "DifferentialPair",
            Role::Pointer => "DifferentialPtrPair",
        };
        self.for_each_type(ty, &|checker, ty| checker.library_type(name, &[ty]))
    }

    /// Whether `def` is the `Differential` of one of the library's interfaces.
    pub(super) fn is_differential(&self, def: DefId) -> bool {
        self.defs[def].name() == "Differential" && self.defs.is_library(def)
    }

    /// Whether a type is its own differential, however little else is known of it.
    pub(super) fn is_own_differential(&mut self, requirement: DefId, ty: Ty<'a>) -> bool {
        ty.head == Head::Associated(requirement)
            || self.numeric(ty).is_some_and(|numeric| {
                self.conforms_to_builtin(numeric.component, "__BuiltinFloatingPointType")
            })
    }

    /// The position of each field of a struct that has a derivative, and that one's name in the differential.
    pub fn differential_fields(&mut self, ty: Ty<'a>) -> Vec<(u32, &'a str)> {
        let source = self.library_conformance(ty, "IDifferentiable").and_then(|found| found.source);
        let (Some(item), Some((source, _))) = (self.as_struct(ty), source) else { return Vec::new() };
        // What counts is what the declaration knows, unless it speaks of any type.
        let declared = Some(self.self_type(source.def)).filter(|this| this.head == ty.head).unwrap_or(ty);
        let types = self.field_types(declared).unwrap_or_default();
        let fields = self.fields(item.def).iter().zip(types).zip(0..).filter_map(|((field, ty), index)| {
            let is_excluded = field.def.is_some_and(|def| self.defs[def].has(Modifiers::NO_DIFF));
            let carries = !is_excluded && self.within(source.def, |checker| checker.role(ty)) == Role::Value;
            carries.then(|| {
                (index, field.def.map_or("base", |def| self.derivative_member(def, source.def).text))
            })
        });
        fields.collect()
    }

    /// An extension may declare the field again, to give it the attribute.
    fn derivative_member(&self, field: DefId, source: DefId) -> Name<'a> {
        let own = self.defs[field].syntax.name;
        let declarations = self.defs.named(source, own.text).iter().chain([&field]);
        let stated = declarations
            .filter_map(|&def| self.defs[def].syntax.attribute("DerivativeMember")?.args.first())
            .next();
        match stated.map(|path| path.kind) {
            Some(ast::ExprKind::Member(_, name)) => name,
            _ => own,
        }
    }

    /// The position and type of a field, by the name that [`Self::differential_fields`] gives.
    pub fn field_named(&mut self, ty: Ty<'a>, name: &str) -> Option<(u32, Ty<'a>)> {
        let item = self.as_struct(ty)?;
        let fields = self.fields(item.def);
        let position =
            fields.iter().position(|field| field.def.map_or("base", |def| self.defs[def].name()) == name)?;
        Some((position as u32, self.instantiate(fields[position].ty, item)))
    }

    /// Declares the `Differential` that a struct, or an extension of one, leaves out.
    pub(super) fn declare_differential(&mut self, container: DefId) -> Option<DefId> {
        let this = self.self_type(container);
        let types = self.as_struct(this).and_then(|_| self.field_types(this))?;
        let fields = self.within(container, |checker| {
            let fields = checker.differential_fields(this).into_iter();
            fields
                .map(|(index, name)| (name, checker.differential(types[index as usize], Role::Value)))
                .collect::<Vec<_>>()
        });
        // Finding the fields may have asked for it already.
        if let Some(&known) = self.defs.named(container, "Differential").first() {
            return Some(known);
        }
        let span = self.defs[container].span();
        let expr = |kind| &*self.arena.alloc(ast::Expr { kind, span });
        let kind = if fields.iter().map(|(_, ty)| ty).eq(&types) {
            DeclKind::Alias(expr(ast::ExprKind::Name("This")))
        } else {
            let field = |&(text, _): &(&'a str, _)| {
                Decl::new(Name { text, span }, DeclKind::Variable(self.alloc(Variable::default())))
            };
            let members = self.list(&fields.iter().map(field).collect::<Vec<_>>());
            DeclKind::Struct(Container {
                bases: std::slice::from_ref(expr(ast::ExprKind::GlobalName("IDifferentiable"))),
                members,
            })
        };
        let def = self.defs.declare(
            self.alloc(Decl::new(Name { text: "Differential", span }, kind)),
            container,
            Defs::library(),
        );
        for (&member, (_, ty)) in self.defs[def].members.iter().zip(fields) {
            self.memo.types.insert(member, Some(ty));
        }
        Some(def)
    }

    /// Checks that the `Differential` of a type has a place for each derivative.
    pub(super) fn check_differential(&mut self, container: DefId) {
        let this = self.self_type(container);
        let source = self.library_conformance(this, "IDifferentiable").and_then(|found| found.source);
        let Some(item) =
            self.as_struct(this).filter(|_| source.is_some_and(|(source, _)| source.def == container))
        else {
            return;
        };
        let differential = self.differential(this, Role::Value);
        if differential.has_error || self.role(differential) != Role::Value {
            return;
        }
        let second = self.differential(differential, Role::Value);
        if self.reduce(second) != self.reduce(differential) && !second.has_error {
            let message =
                format!("`{}` cannot be a `Differential`, since it is not its own", self.show(differential));
            self.error(Code::NotDifferentiable, self.defs[container].span(), message);
        }
        for (index, name) in self.differential_fields(this) {
            let field = self.fields(item.def)[index as usize];
            let own = self.instantiate(field.ty, item);
            let wanted = self.differential(own, Role::Value);
            if self
                .field_named(differential, name)
                .is_none_or(|(_, found)| self.reduce(found) != self.reduce(wanted))
            {
                let span = field
                    .def
                    .map_or(self.defs[container].span(), |def| self.derivative_member(def, container).span);
                let message = format!(
                    "`{}` has no field `{} {name}` for this derivative",
                    self.show(differential),
                    self.show(wanted)
                );
                let error = Diagnostic::error(Code::NotDifferentiable, message).at(span);
                self.report(error.help(
                    "name another with `[DerivativeMember(Differential.name)]`, or mark the field `no_diff`",
                ));
            }
        }
    }
}
