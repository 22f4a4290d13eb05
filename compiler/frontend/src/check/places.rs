//! Which expressions may be written.

use slang_diagnostics::{Code, Diagnostic};
use slang_ir::{Access, Id};
use slang_syntax::ast::Modifiers;

use super::Checker;
use crate::tree::{Expr, ExprKind, LocalId, Mode};
use crate::ty::Item;

fn refuse(place: &Expr<'_>, message: impl Into<String>) -> Diagnostic {
    Diagnostic::error(Code::NotAssignable, message).at(place.span)
}

impl<'a> Checker<'a> {
    /// For an `out` or `inout` argument, which may be converted on its way.
    pub(super) fn check_passable(&mut self, argument: &Expr<'a>) -> Result<(), Diagnostic> {
        match argument.kind {
            ExprKind::Convert(place) => self.check_writable(place),
            ExprKind::Aggregate(elements) if argument.ty.head == crate::ty::Head::Pack => {
                elements.iter().try_for_each(|(_, element)| self.check_passable(element))
            }
            _ => self.check_writable(argument),
        }
    }

    /// Also notes that the local at its root, if any, is written.
    pub(super) fn check_writable(&mut self, place: &Expr<'a>) -> Result<(), Diagnostic> {
        match place.kind {
            _ if place.ty.has_error => Ok(()),
            ExprKind::Local(local) => self.write_local(local, place),
            ExprKind::Global(item) => self.write_global(item, place),
            ExprKind::Pointee(pointer) => self.check_pointee_writable(pointer, place.span),
            ExprKind::Item(..) => Ok(()),
            ExprKind::Index(base, _) => match self.buffer_access(base.ty) {
                Some(Access::ReadWrite) => Ok(()),
                Some(Access::Read) => {
                    Err(refuse(place, "a `StructuredBuffer` is read-only").help("use a `RWStructuredBuffer`"))
                }
                None => self.check_writable(base),
            },
            ExprKind::Field(base, index) => {
                let field =
                    self.as_struct(base.ty).and_then(|item| self.fields(item.def)[index as usize].def);
                match field.filter(|&field| {
                    self.defs[field].has(Modifiers::CONST) && self.defs[self.scope.def].name() != "__init"
                }) {
                    Some(field) => {
                        Err(refuse(place, format!("the field `{}` is constant", self.defs[field].name())))
                    }
                    None if self.is_class(base.ty) => Ok(()),
                    None => self.check_writable(base),
                }
            }
            ExprKind::Swizzle(_, lanes) if (1..lanes.len()).any(|at| lanes[..at].contains(&lanes[at])) => {
                Err(refuse(place, "a swizzle that repeats a component cannot be written"))
            }
            ExprKind::Swizzle(base, _)
            | ExprKind::Retype(base)
            | ExprKind::Each(base)
            | ExprKind::Expand(base, _) => self.check_writable(base),
            ExprKind::Accessor(item, args) => {
                match self.accessor(item.def, "set").map(|setter| self.signature(setter).this) {
                    Some(Some((_, Mode::InOut))) => self.check_writable(&args[0]),
                    Some(_) => Ok(()),
                    None => Err(refuse(place, "this has no `set`")),
                }
            }
            ExprKind::Const(_) => Err(refuse(place, "a constant cannot be written")),
            _ => Err(refuse(place, "this is a temporary value, which cannot be written")),
        }
    }

    fn write_local(&mut self, local: LocalId, place: &Expr<'a>) -> Result<(), Diagnostic> {
        let declared = self.scope.locals[local];
        if let Some(closure) = self.scope.closures.iter().rfind(|closure| local.index() < closure.first_local)
        {
            let error = Diagnostic::error(
                Code::InvalidCapture,
                format!("cannot write to `{}`, which is captured by copy", declared.name),
            )
            .primary(place.span, "this write would be lost")
            .secondary(declared.span, "declared here");
            return Err(if closure.is_launch {
                error.help("write to a buffer, and read that after the launch")
            } else {
                error
            });
        }
        if !declared.mutable {
            return Err(match Some(local) == self.scope.this {
                true => refuse(place, "this method cannot change `this`").help("mark it `[mutating]`"),
                false => refuse(place, format!("`{}` is constant", declared.name))
                    .secondary(declared.span, "declared here"),
            });
        }
        self.scope.locals[local].assigned = true;
        Ok(())
    }

    /// Host code may write a shader parameter, so that is left for the partition to judge.
    fn write_global(&mut self, item: Item<'a>, place: &Expr<'a>) -> Result<(), Diagnostic> {
        let def = &self.defs[item.def];
        if def.has(Modifiers::CONST) {
            return Err(
                refuse(place, format!("`{}` is constant", def.name())).secondary(def.span(), "declared here")
            );
        }
        Ok(())
    }
}
