//! What an expression means: a value, a type, a namespace, or functions still to be chosen among.

use slang_diagnostics::{Code, Diagnostic, Span};
use slang_ir::{Literal, Scalar};
use slang_syntax::ast::{self, FloatWidth, Name};

use super::Checker;
use super::lookup::Overloads;
use crate::defs::{DefId, Defs};
use crate::tree::{Expr, ExprKind, Stmt};
use crate::ty::{Head, Item, Ty};

#[derive(Clone, Copy)]
pub enum Meaning<'a> {
    Value(Expr<'a>),
    Type(Ty<'a>),
    /// A generic type, still without the arguments of its own generics.
    Generic(Item<'a>),
    Namespace(DefId),
    Overloads(Overloads<'a>),
}

impl<'a> Checker<'a> {
    pub(super) fn value(&mut self, syntax: &ast::Expr<'a>) -> Expr<'a> {
        let meaning = self.meaning(syntax);
        self.meaning_as_value(meaning, syntax.span)
    }

    pub(super) fn values(&mut self, syntax: &[ast::Expr<'a>]) -> Vec<Expr<'a>> {
        syntax.iter().map(|syntax| self.value(syntax)).collect()
    }

    pub(super) fn type_expression(&mut self, syntax: &ast::Expr<'a>) -> Ty<'a> {
        let meaning = self.meaning(syntax);
        self.meaning_as_type(meaning, syntax.span)
    }

    pub(super) fn meaning_as_value(&mut self, meaning: Meaning<'a>, span: Span) -> Expr<'a> {
        let found = match meaning {
            Meaning::Value(value) if self.defs.has_equalities => {
                let ty = self.reduce(value.ty);
                return if ty == value.ty { value } else { self.wrap(value, ty, ExprKind::Retype) };
            }
            Meaning::Value(value) => return value,
            Meaning::Overloads(overloads) => return self.function_value(overloads),
            Meaning::Type(ty) if ty.has_error => return Expr::error(span),
            Meaning::Type(_) | Meaning::Generic(_) => "a type",
            Meaning::Namespace(_) => "a namespace",
        };
        self.error(Code::WrongKindOfName, span, format!("expected a value, found {found}"))
    }

    pub(super) fn meaning_as_type(&mut self, meaning: Meaning<'a>, span: Span) -> Ty<'a> {
        let found = match meaning {
            Meaning::Type(ty) => return ty,
            // Inside a generic type, its bare name is that type.
            Meaning::Generic(item) if self.defs.ancestors(self.scope.def).any(|def| def == item.def) => {
                let own = self.own_item(item.def).args;
                let written = item.args.len() + self.defs[item.def].own_generics().len();
                return self.named(Item { def: item.def, args: &own[..written] });
            }
            Meaning::Generic(item) if self.is_variadic(self.defs[item.def].own_generics()[0]) => {
                "a generic type without its arguments"
            }
            Meaning::Generic(item) => return self.apply_generic_type(item, &[], span),
            Meaning::Value(value) if value.ty.has_error => return Ty::ERROR,
            Meaning::Value(_) => "a value",
            Meaning::Namespace(_) => "a namespace",
            Meaning::Overloads(_) => "a function",
        };
        self.error(Code::WrongKindOfName, span, format!("expected a type, found {found}")).ty
    }

    pub(super) fn meaning(&mut self, syntax: &ast::Expr<'a>) -> Meaning<'a> {
        let meaning = self.nested(syntax.span, |checker| checker.meaning_by_kind(syntax));
        let meaning = meaning.unwrap_or(Meaning::Value(Expr::error(syntax.span)));
        if self.notes.is_some() {
            self.note_meaning(syntax, meaning);
        }
        meaning
    }

    fn meaning_by_kind(&mut self, syntax: &ast::Expr<'a>) -> Meaning<'a> {
        let span = syntax.span;
        Meaning::Value(match syntax.kind {
            ast::ExprKind::Name(text) => return self.lookup(Name { text, span }),
            ast::ExprKind::GlobalName(text) => {
                let (found, name) = (self.namespace_members(Defs::root(), text), Name { text, span });
                return if found.is_empty() { self.builtin_name(name) } else { self.meaning_of(found, name) };
            }
            ast::ExprKind::Member(base, name)
                if let Some(direction) = super::derivatives::direction_named(name.text) =>
            {
                return self.differentiate(direction, base, span);
            }
            ast::ExprKind::Member(base, name) => {
                let base = self.meaning(base);
                return self.member(base, name);
            }
            ast::ExprKind::Specialize(base, args) => return self.specialize(base, args, span),
            ast::ExprKind::Index(base, args) => return self.index_or_array(base, args, span),
            ast::ExprKind::Prefix("each", operand) => return self.each(operand, span),
            ast::ExprKind::Prefix("expand", pattern) => return self.expand(pattern, span),
            ast::ExprKind::Pointer(pointee) => return Meaning::Type(self.pointer_type(pointee)),
            ast::ExprKind::Prefix("new", operand) => self.new_object(operand, span),
            ast::ExprKind::FunctionType(params, result) => {
                let params: Vec<_> = params.iter().map(|param| self.type_expression(param)).collect();
                let args = [self.type_expression(result), self.make(Head::Pack, &params)];
                return Meaning::Type(self.library_type("IFunc", &args));
            }
            ast::ExprKind::Binary(operator, left, right) => return self.binary(operator, left, right, span),
            ast::ExprKind::Literal(literal) => self.literal(literal, span),
            ast::ExprKind::Call(ast::Expr { kind: ast::ExprKind::Name(name), .. }, [pack])
                if super::packs::part_named(name).is_some() =>
            {
                return self.pack_part(name, pack, span);
            }
            ast::ExprKind::Call(ast::Expr { kind: ast::ExprKind::Name("__packBranch"), .. }, args)
                if let Ok(parts) = args.try_into() =>
            {
                return Meaning::Type(self.pack_branch(parts));
            }
            ast::ExprKind::Call(ast::Expr { kind: ast::ExprKind::Name(name), .. }, [function])
                if let Some(direction) = super::derivatives::direction_named(name) =>
            {
                return self.differentiate(direction, function, span);
            }
            ast::ExprKind::Call(callee, args) => self.call(callee, args, span),
            ast::ExprKind::Tuple(elements) => self.tuple(elements, span),
            ast::ExprKind::Prefix(operator, operand) => self.prefix(operator, operand, span),
            ast::ExprKind::Postfix(operator, target) => {
                let target = self.value(target);
                self.update(operator, target, None, true, span)
            }
            ast::ExprKind::Conditional(parts) => {
                let parts = parts.each_ref().map(|part| self.value(part));
                self.conditional(parts, span)
            }
            ast::ExprKind::Cast(ty, operand) => {
                let (ty, operand) = (self.type_expression(ty), self.value(operand));
                if operand.ty == Ty::LIST || operand.ty.has_error {
                    self.convert(operand, ty)
                } else {
                    self.construct(ty, &[operand], span)
                }
            }
            ast::ExprKind::List(elements) => {
                let elements = self.values(elements);
                Expr { kind: ExprKind::List(self.list(&elements)), ty: Ty::LIST, span }
            }
            ast::ExprKind::Lambda(params, body) => self.lambda(params, body, span),
            ast::ExprKind::Unsupported(feature) => self.unsupported(span, feature),
            ast::ExprKind::Error => Expr::error(span),
        })
    }

    fn literal(&mut self, literal: ast::Literal<'a>, span: Span) -> Expr<'a> {
        let (value, scalar) = match literal {
            ast::Literal::Text(text) => {
                return Expr { kind: ExprKind::Text(text), ty: self.library_type("String", &[]), span };
            }
            ast::Literal::Bool(value) => (Literal::bool(value), Scalar::Bool),
            ast::Literal::Float { value, width } => match width {
                FloatWidth::Unstated => (Literal::from_float(Scalar::F64, value), Scalar::F32),
                FloatWidth::Half => (Literal::from_float(Scalar::F16, value), Scalar::F16),
                FloatWidth::Single => (Literal::from_float(Scalar::F32, value), Scalar::F32),
                FloatWidth::Double => (Literal::from_float(Scalar::F64, value), Scalar::F64),
            },
            ast::Literal::Integer { value, unsigned, wide, decimal } => {
                let allowed = [
                    (Scalar::I32, !unsigned && !wide),
                    (Scalar::U32, !wide && (unsigned || !decimal)),
                    (Scalar::I64, !unsigned),
                ];
                let fitting = allowed.into_iter().find(|&(scalar, allowed)| {
                    allowed && i128::from(value) <= Literal::integer_range(scalar).1
                });
                let scalar = fitting.map_or(Scalar::U64, |(scalar, _)| scalar);
                (Literal::from_bits(scalar, value), scalar)
            }
        };
        Expr { kind: ExprKind::Literal(value), ty: Ty::scalar(scalar), span }
    }

    fn prefix(&mut self, operator: &'a str, operand: &ast::Expr<'a>, span: Span) -> Expr<'a> {
        // The least integer of each width can be written, although its magnitude does not fit.
        if let (
            "-",
            ast::ExprKind::Literal(ast::Literal::Integer { value, unsigned: false, wide, decimal: true }),
        ) = (operator, operand.kind)
            && let Some(scalar) = [Scalar::I32, Scalar::I64]
                .into_iter()
                .skip(wide.into())
                .find(|scalar| value == 1 << (scalar.bits() - 1))
        {
            return Expr {
                kind: ExprKind::Literal(Literal::from_bits(scalar, value)),
                ty: Ty::scalar(scalar),
                span,
            };
        }
        if operator == "try" {
            self.scope.under_try = true;
            let call = self.value(operand);
            self.scope.under_try = false;
            let is_sound = call.ty.has_error || matches!(call.kind, ExprKind::Try(..));
            return if is_sound {
                call
            } else {
                self.error(Code::InvalidControlFlow, span, "`try` takes a call that may throw")
            };
        }
        let operand = self.value(operand);
        match operator {
            "no_diff" if matches!(operand.kind, ExprKind::Local(_)) => {
                let error =
                    Diagnostic::error(Code::InvalidOperands, "`no_diff` stands before a call or a subscript")
                        .at(span);
                self.or_report(
                    Err(error.help("for a value without its derivative, write `detach(value)`")),
                    span,
                )
            }
            "no_diff" if self.differentiates() && operand.ty != Ty::LIST => {
                self.wrap(operand, operand.ty, ExprKind::NoDiff)
            }
            "no_diff" => operand,
            "*" => self.dereference(operand, span),
            "&" => self.address_of(operand, span),
            "++" | "--" => self.update(operator, operand, None, false, span),
            _ => self.operator(operator, &[operand], span),
        }
    }

    fn binary(
        &mut self,
        operator: &'a str,
        left: &ast::Expr<'a>,
        right: &ast::Expr<'a>,
        span: Span,
    ) -> Meaning<'a> {
        let meaning = self.meaning(left);
        let left = match (operator, meaning) {
            ("&", Meaning::Type(first)) => {
                let second = self.type_expression(right);
                return Meaning::Type(self.make(Head::Both, &[first, second]));
            }
            ("is", Meaning::Type(ty)) => Expr { kind: ExprKind::Default(false), ty, span: left.span },
            _ => self.meaning_as_value(meaning, left.span),
        };
        if matches!(operator, "is" | "as") {
            let ty = self.type_expression(right);
            return Meaning::Value(self.type_test(left, ty, operator == "as", span));
        }
        let right = self.value(right);
        Meaning::Value(match operator {
            "=" => self.assign(left, right, span),
            "," => self.sequence(&[self.discard(left)], right),
            "==" | "!=" | "<=" | ">=" => self.operator(operator, &[left, right], span),
            _ if operator.ends_with('=') => self.update(operator, left, Some(right), false, span),
            _ => self.operator(operator, &[left, right], span),
        })
    }

    /// Evaluates a value for its effects.
    pub(super) fn discard(&self, value: Expr<'a>) -> Stmt<'a> {
        match value.kind {
            ExprKind::List(elements) => Stmt::Inline(
                self.list(&elements.iter().map(|&element| self.discard(element)).collect::<Vec<_>>()),
            ),
            _ => Stmt::Expr(self.alloc(value)),
        }
    }

    /// `value is ty`, or `value as ty`, which is an `Optional`.
    fn type_test(&mut self, value: Expr<'a>, ty: Ty<'a>, converts: bool, span: Span) -> Expr<'a> {
        if value.ty.has_error || ty.has_error {
            return Expr::error(span);
        }
        let is_optional = |checker: &mut Self| {
            let scopes: Vec<_> = checker.defs.ancestors(checker.scope.def).collect();
            scopes.into_iter().any(|def| {
                checker.constraints(def).iter().any(|c| c.optional && (c.subject, c.bound) == (value.ty, ty))
            })
        };
        if self.is_interface(ty) && (converts || !is_optional(self)) {
            let error = Diagnostic::error(
                Code::TypeMismatch,
                format!("`{}` is an interface, which no value has as its own type", self.show(ty)),
            );
            return self.or_report(
                Err(error.at(span).help("to ask whether `T` conforms to it, declare `where optional T : I`")),
                span,
            );
        }
        let may_differ = [value.ty, ty].iter().any(|ty| ty.is_generic) || self.is_abstract(value.ty);
        if !may_differ && self.as_struct(value.ty).is_some() && !self.conforms(value.ty, ty) {
            return self.error(
                Code::TypeMismatch,
                span,
                format!("a `{}` is never a `{}`", self.show(value.ty), self.show(ty)),
            );
        }
        if !converts {
            return Expr { kind: ExprKind::Is(self.alloc(value), ty), ty: Ty::BOOL, span };
        }
        let mut setup = Vec::new();
        let value = self.remember(value, &mut setup);
        let optional = self.library_type("Optional", &[ty]);
        let some = self.convert(self.wrap(value, ty, ExprKind::Retype), optional);
        let parts = [
            self.type_test(value, ty, false, span),
            some,
            Expr { kind: ExprKind::Default(false), ty: optional, span },
        ];
        self.sequence(&setup, Expr { kind: ExprKind::Conditional(self.alloc(parts)), ty: optional, span })
    }

    fn specialize(&mut self, base: &ast::Expr<'a>, args: &[ast::Expr<'a>], span: Span) -> Meaning<'a> {
        let (meaning, args) = (self.meaning(base), self.generic_args(args));
        match meaning {
            _ if args
                .iter()
                .any(|arg| matches!(arg, super::generics::GenericArg::Term(term) if term.has_error)) =>
            {
                Meaning::Value(Expr::error(span))
            }
            Meaning::Generic(item) => Meaning::Type(self.apply_generic_type(item, args, span)),
            Meaning::Overloads(overloads) => {
                Meaning::Overloads(Overloads { generics: Some(args), ..overloads })
            }
            Meaning::Value(Expr { ty, .. }) | Meaning::Type(ty) if ty.has_error => meaning,
            _ => Meaning::Value(self.error(Code::GenericArguments, base.span, "this is not generic")),
        }
    }

    fn index_or_array(&mut self, base: &ast::Expr<'a>, args: &[ast::Expr<'a>], span: Span) -> Meaning<'a> {
        let meaning = self.meaning(base);
        if !matches!(meaning, Meaning::Type(_) | Meaning::Generic(_)) {
            let (base, args) = (self.meaning_as_value(meaning, base.span), self.values(args));
            return Meaning::Value(self.index(base, &args, span));
        }
        let element = self.meaning_as_type(meaning, base.span);
        let length = match args {
            [] => Ty::UNSIZED,
            [length] => self.constant_expression(length, Ty::scalar(Scalar::I64)),
            _ => self.error(Code::Syntax, span, "an array type has one length").ty,
        };
        if length.as_int().is_some_and(|length| length < 0) || element == Ty::VOID {
            return Meaning::Value(self.error(
                Code::OutOfRange,
                span,
                "an array needs a type of element and a length that is not negative",
            ));
        }
        Meaning::Type(self.make(Head::Array, &[element, length]))
    }
}
