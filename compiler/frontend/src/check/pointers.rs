//! Pointers and classes: the values that name something else. Pointer arithmetic is in the library.

use slang_diagnostics::{Code, Diagnostic, Span};
use slang_syntax::ast::{self, Modifiers};

use super::Checker;
use super::expressions::Meaning;
use super::generics::GenericArg;
use crate::tree::{Expr, ExprKind, LocalId};
use crate::ty::{Item, Ty};

/// The values of the library's `Access` and `AddressSpace`.
const READ_WRITE: i64 = 0;
const READ: i64 = 1;
const DEVICE: i64 = 0;
const GROUP_SHARED: i64 = 1;

impl<'a> Checker<'a> {
    /// The type that a pointer type names.
    pub fn pointee(&self, ty: Ty<'a>) -> Option<Ty<'a>> {
        self.as_library_type(ty, "Ptr").map(|args| args[0])
    }

    pub fn is_class(&self, ty: Ty<'a>) -> bool {
        ty.as_named().is_some_and(|item| self.defs[item.def].has(Modifiers::CLASS))
    }

    /// `pointee*`
    pub(super) fn pointer_type(&mut self, pointee: &ast::Expr<'a>) -> Ty<'a> {
        let (target, generic) =
            (self.type_expression(pointee), Item { def: self.library_def("Ptr"), args: &[] });
        self.apply_generic_type(generic, &[GenericArg::Term(target)], pointee.span)
    }

    pub(super) fn dereference(&mut self, pointer: Expr<'a>, span: Span) -> Expr<'a> {
        match self.pointee(pointer.ty) {
            Some(ty) if ty == Ty::VOID => {
                self.error(Code::InvalidOperands, span, "a `void*` names no value; cast it first")
            }
            Some(ty) => Expr { kind: ExprKind::Pointee(self.alloc(pointer)), ty, span },
            None => self.operator("*", &[pointer], span),
        }
    }

    /// `pointer[index]`
    pub(super) fn pointer_element(&mut self, pointer: Expr<'a>, index: Expr<'a>, span: Span) -> Expr<'a> {
        let moved = self.call_library("__offset", &[pointer, index], span);
        self.dereference(moved, span)
    }

    pub(super) fn check_pointee_writable(&self, pointer: &Expr<'a>, span: Span) -> Result<(), Diagnostic> {
        match pointer.ty.args[1].as_int() {
            Some(READ_WRITE) | None => Ok(()),
            _ => Err(Diagnostic::error(Code::NotAssignable, "this pointer is read-only").at(span)),
        }
    }

    /// `&place`
    pub(super) fn address_of(&mut self, place: Expr<'a>, span: Span) -> Expr<'a> {
        let mut root = place;
        while let ExprKind::Field(whole, _) | ExprKind::Index(whole, _) | ExprKind::Swizzle(whole, [_]) =
            root.kind
            && self.buffer_access(whole.ty).is_none()
        {
            root = *whole;
        }
        let writable = self.check_writable(&place);
        let (access, space) = match (root.kind, writable) {
            _ if place.ty.has_error => return Expr::error(span),
            (ExprKind::Pointee(pointer), _) => (pointer.ty.args[1], pointer.ty.args[2]),
            (ExprKind::Index(..), Err(_)) => (self.terms.int(READ), self.terms.int(DEVICE)),
            (_, Err(error)) => {
                return self.or_report(Err(error.note("only what can be written has an address")), span);
            }
            (ExprKind::Global(item), _) if self.defs[item.def].has(Modifiers::GROUPSHARED) => {
                (self.terms.int(READ_WRITE), self.terms.int(GROUP_SHARED))
            }
            (ExprKind::Local(local), _) if self.is_groupshared_parameter(local) => {
                (self.terms.int(READ_WRITE), self.terms.int(GROUP_SHARED))
            }
            _ => (self.terms.int(READ_WRITE), self.terms.int(DEVICE)),
        };
        let layout = self.library_type("DefaultDataLayout", &[]);
        let ty = self.library_type("Ptr", &[place.ty, access, space, layout]);
        Expr { kind: ExprKind::AddressOf(self.alloc(place)), ty, span }
    }

    fn is_groupshared_parameter(&mut self, local: LocalId) -> bool {
        let (def, span) = (self.scope.def, self.scope.locals[local].span);
        self.defs[def].is_function()
            && self
                .signature(def)
                .params
                .iter()
                .any(|param| param.name.span == span && param.modifiers.has(Modifiers::GROUPSHARED))
    }

    /// Between a pointer and an integer, a `bool` or another pointer, and from `nullptr`.
    pub(super) fn convert_reference(
        &mut self,
        value: Expr<'a>,
        to: Ty<'a>,
        explicit: bool,
    ) -> Option<Expr<'a>> {
        let (source, target) = (self.pointee(value.ty), self.pointee(to));
        if self.as_library_type(value.ty, "NullPtr").is_some() && (target.is_some() || self.is_class(to)) {
            return Some(Expr { kind: ExprKind::Default(false), ty: to, span: value.span });
        }
        let is_integer = |ty: Ty<'a>| ty.as_scalar().is_some_and(|scalar| !scalar.is_float());
        let converts = match (source, target) {
            (Some(_), Some(target)) => explicit || target == Ty::VOID && value.ty.args[1..] == to.args[1..],
            (Some(_), None) => explicit && is_integer(to) || to == Ty::BOOL,
            (None, Some(_)) => explicit && is_integer(value.ty),
            (None, None) => false,
        };
        converts.then(|| self.wrap(value, to, ExprKind::Convert))
    }

    /// `new Class(arguments)`, which means the same without the `new`.
    pub(super) fn new_object(&mut self, operand: &ast::Expr<'a>, span: Span) -> Expr<'a> {
        let object = match self.meaning(operand) {
            Meaning::Type(ty) => self.construct(ty, &[], span),
            other => self.meaning_as_value(other, span),
        };
        if object.ty.has_error
            || self.is_class(object.ty)
            || self.as_library_type(object.ty, "List").is_some()
        {
            return object;
        }
        self.error(
            Code::TypeMismatch,
            span,
            format!("`new` makes an object of a class, and `{}` is none", self.show(object.ty)),
        )
    }

    /// The first type that exists only on the host and looks like plain data or a handle, in a value of `ty`.
    pub fn host_reference_in(&mut self, ty: Ty<'a>) -> Option<Ty<'a>> {
        self.find_held(ty, |checker, part| {
            checker.pointee(part).is_some()
                || checker.is_class(part)
                || checker.as_library_type(part, "List").is_some()
        })
    }
}
