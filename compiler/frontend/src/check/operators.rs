//! Operators. On numbers and enums they are a rule of the checker; on other types they are calls.

use slang_diagnostics::{Code, Diagnostic, Span};
use slang_ir::{Literal, Prim, eval};
use slang_syntax::ast::Name;

use super::Checker;
use super::lookup::{Candidate, Candidates, Overloads};
use super::numeric::Numeric;
use crate::tree::{Expr, ExprKind, Stmt, Update};
use crate::ty::Ty;

fn binary_prim(operator: &str) -> Option<Prim> {
    Some(match operator {
        "+" => Prim::Add,
        "-" => Prim::Sub,
        "*" => Prim::Mul,
        "/" => Prim::Div,
        "%" => Prim::Rem,
        "&" | "&&" => Prim::And,
        "|" | "||" => Prim::Or,
        "^" => Prim::Xor,
        "<<" => Prim::Shl,
        ">>" => Prim::Shr,
        "==" => Prim::Eq,
        "!=" => Prim::Ne,
        "<" => Prim::Lt,
        "<=" => Prim::Le,
        ">" => Prim::Gt,
        ">=" => Prim::Ge,
        _ => return None,
    })
}

impl<'a> Checker<'a> {
    /// A prefix operator with one operand, or an infix one with two.
    pub(super) fn operator(&mut self, operator: &'a str, operands: &[Expr<'a>], span: Span) -> Expr<'a> {
        if operands.iter().any(|operand| operand.ty.has_error) {
            return Expr::error(span);
        }
        self.try_operator(operator, operands, span).unwrap_or_else(|| {
            let types: Vec<_> =
                operands.iter().map(|operand| format!("`{}`", self.show(operand.ty))).collect();
            self.error(
                Code::InvalidOperands,
                span,
                format!("`{operator}` cannot be applied to {}", types.join(" and ")),
            )
        })
    }

    pub(super) fn try_operator(
        &mut self,
        operator: &'a str,
        operands: &[Expr<'a>],
        span: Span,
    ) -> Option<Expr<'a>> {
        let builtin = match *operands {
            [operand] => self.builtin_unary(operator, operand, span),
            [left, right] => self.builtin_binary(operator, left, right, span),
            _ => None,
        };
        if builtin.is_some() && (!self.defs.has_user_operators || self.defs.is_library(self.scope.def)) {
            return builtin;
        }
        self.declared_operator(operator, operands, builtin.is_some(), span).or(builtin).or_else(|| {
            match (operator, operands) {
                ("==" | "!=", &[left, right]) => {
                    self.memberwise_equality(left, right, operator == "!=", span)
                }
                _ => None,
            }
        })
    }

    /// With `must_be_exact`, only a user's operator that names its types and needs no conversion counts.
    fn declared_operator(
        &mut self,
        operator: &'a str,
        operands: &[Expr<'a>],
        must_be_exact: bool,
        span: Span,
    ) -> Option<Expr<'a>> {
        let name = Name { text: self.arena.alloc_str(&format!("operator{operator}")), span };
        let mut free = self.visible(name.text);
        let mut methods = Candidates::new();
        for operand in operands {
            free.extend(self.members(operand.ty, name.text));
        }
        free.retain(|candidate| {
            let def = candidate.item.def;
            let takes_any = |params: &[super::signatures::Param<'a>]| {
                params.iter().all(|param| matches!(param.ty.head, crate::ty::Head::Param(_)))
            };
            self.defs[def].is_function()
                && !(must_be_exact
                    && (self.defs.is_library(def)
                        || !self.defs[def].own_generics().is_empty()
                            && takes_any(self.signature(def).params)))
        });
        free.retain(|candidate| {
            let is_method = self.signature(candidate.item.def).this.is_some();
            methods.extend(
                is_method.then(|| Candidate { receiver: Some(self.alloc(operands[0])), ..*candidate }),
            );
            !is_method
        });
        let own = self.members(operands[0].ty, name.text);
        methods.retain(|method| own.iter().any(|member| member.item == method.item));
        for (candidates, args) in [(methods, &operands[1..]), (free, operands)] {
            if candidates.is_empty() {
                continue;
            }
            match self.choose(Overloads { name, candidates: self.list(&candidates), generics: None }, args) {
                Ok(chosen) if chosen.cost == 0 || !must_be_exact => {
                    let call = self.finish_call(chosen, span);
                    return Some(self.or_report(call, span));
                }
                Err(error) if error.code == Code::AmbiguousCall && !must_be_exact => {
                    return Some(self.or_report(Err(error), span));
                }
                _ => {}
            }
        }
        None
    }

    pub(super) fn prim(&self, prim: Prim, operands: &[Expr<'a>], ty: Ty<'a>, span: Span) -> Expr<'a> {
        Expr { kind: ExprKind::Prim(prim, self.list(operands)), ty, span }
    }

    fn cast(&self, value: Expr<'a>, to: Ty<'a>) -> Expr<'a> {
        if value.ty == to { value } else { self.wrap(value, to, ExprKind::Convert) }
    }

    /// An enum counts as its integer.
    fn operand(&mut self, ty: Ty<'a>) -> Option<Numeric<'a>> {
        let ty = self.enum_scalar(ty).map_or(ty, |scalar| Ty::scalar(scalar));
        self.numeric(ty)
    }

    fn builtin_unary(&mut self, operator: &str, operand: Expr<'a>, span: Span) -> Option<Expr<'a>> {
        let Numeric { component, shape } = self.operand(operand.ty)?;
        let (prim, component) = match operator {
            "+" => return Some(operand),
            "-" => (Prim::Neg, if component == Ty::BOOL { Ty::INT } else { component }),
            "!" => (Prim::Not, Ty::BOOL),
            "~" if self.has_bits(component) => (Prim::Not, component),
            _ => return None,
        };
        let ty = self.numeric_type(component, shape);
        if let (ExprKind::Literal(literal), Prim::Neg) = (operand.kind, prim)
            && ty == operand.ty
        {
            return Some(Expr { kind: ExprKind::Literal(eval::prim(prim, &[literal])), ty, span });
        }
        let result = self.prim(prim, &[self.cast(operand, ty)], ty, span);
        Some(if operator == "~" { self.cast(result, operand.ty) } else { result })
    }

    fn builtin_binary(
        &mut self,
        operator: &str,
        left: Expr<'a>,
        right: Expr<'a>,
        span: Span,
    ) -> Option<Expr<'a>> {
        let prim = binary_prim(operator)?;
        let (a, b) = (self.operand(left.ty)?, self.operand(right.ty)?);
        let (is_left_enum, is_right_enum) =
            (self.enum_scalar(left.ty).is_some(), self.enum_scalar(right.ty).is_some());
        if is_left_enum && is_right_enum && left.ty != right.ty {
            return None;
        }
        let is_logical = matches!(operator, "&&" | "||");
        let is_shift = matches!(prim, Prim::Shl | Prim::Shr);
        let is_bitwise = matches!(prim, Prim::And | Prim::Or | Prim::Xor);
        if (is_shift || is_bitwise && !is_logical)
            && !(self.has_bits(a.component) && self.has_bits(b.component))
        {
            return None;
        }
        let Numeric { mut component, shape } = match () {
            _ if is_logical => self
                .common_numeric(Numeric { component: Ty::BOOL, ..a }, Numeric { component: Ty::BOOL, ..b })?,
            _ if is_shift => self.common_numeric(a, Numeric { component: a.component, ..b })?,
            _ => self.common_numeric(a, b)?,
        };
        if component == Ty::BOOL && !prim.domain().contains(slang_ir::Scalar::Bool) {
            component = Ty::INT;
        }
        let ty = self.numeric_type(component, shape);
        let operands = [self.cast(left, ty), self.cast(right, ty)];
        if is_logical && shape == Ty::BOOL {
            return Some(self.short_circuit(operands[0], operands[1], prim == Prim::Or, span));
        }
        let result = if prim.is_comparison() { self.numeric_type(Ty::BOOL, shape) } else { ty };
        let result = self.prim(prim, &operands, result, span);
        Some(if is_left_enum && is_right_enum && is_bitwise && !is_logical {
            self.cast(result, left.ty)
        } else {
            result
        })
    }

    /// `left || right` if `settled_by` is true, and else `left && right`.
    pub(super) fn short_circuit(
        &self,
        left: Expr<'a>,
        right: Expr<'a>,
        settled_by: bool,
        span: Span,
    ) -> Expr<'a> {
        let settled = Expr { kind: ExprKind::Literal(Literal::bool(settled_by)), ty: Ty::BOOL, span };
        let parts = if settled_by { [left, settled, right] } else { [left, right, settled] };
        Expr { kind: ExprKind::Conditional(self.alloc(parts)), ty: Ty::BOOL, span }
    }

    pub(super) fn conditional(&mut self, [condition, accept, reject]: [Expr<'a>; 3], span: Span) -> Expr<'a> {
        if [condition, accept, reject].iter().any(|part| part.ty.has_error) {
            return Expr::error(span);
        }
        let joined = match (accept.ty == Ty::LIST, reject.ty == Ty::LIST) {
            (false, false) => self.join(accept.ty, reject.ty),
            (false, true) => Some(accept.ty),
            (true, false) => Some(reject.ty),
            (true, true) => None,
        };
        let Some(mut ty) = joined else {
            let message = format!(
                "the branches are a `{}` and a `{}`, which have no common type",
                self.show(accept.ty),
                self.show(reject.ty)
            );
            return self.error(Code::TypeMismatch, span, message);
        };
        let condition =
            match (self.numeric(condition.ty).filter(|numeric| !numeric.is_scalar()), self.numeric(ty)) {
                (Some(mask), Some(values)) => {
                    ty = self.numeric_type(values.component, mask.shape);
                    self.cast(condition, mask.shape)
                }
                _ => self.condition(condition),
            };
        let parts = [condition, self.convert(accept, ty), self.convert(reject, ty)];
        Expr { kind: ExprKind::Conditional(self.alloc(parts)), ty, span }
    }

    pub(super) fn assign(&mut self, target: Expr<'a>, value: Expr<'a>, span: Span) -> Expr<'a> {
        let value = self.check_writable(&target).map(|()| self.convert(value, target.ty));
        let value = self.or_report(value, span);
        Expr { kind: ExprKind::Assign(self.alloc(target), self.alloc(value)), ty: target.ty, span }
    }

    /// As in slangc, and unlike in C, `a op= b` computes in the type of `a`.
    fn in_type_of_target(&mut self, written: &str, operand: Expr<'a>, target: Ty<'a>) -> Expr<'a> {
        let (Some(own), Some(wanted)) = (self.operand(operand.ty), self.numeric(target)) else {
            return operand;
        };
        let (Some(from), Some(to)) = (own.component.as_scalar(), wanted.component.as_scalar()) else {
            return operand;
        };
        let drops_fraction = from.is_float() && !to.is_float();
        if from == to
            || to == slang_ir::Scalar::Bool
            || matches!(written, "<<=" | ">>=")
            || drops_fraction && matches!(written, "&=" | "|=" | "^=")
        {
            return operand;
        }
        if drops_fraction {
            let message = format!("as in slangc, this becomes `{}` before the `{written}`", to.slang_name());
            let warning = Diagnostic::warning(Code::TypeMismatch, message).at(operand.span);
            self.report(warning.help(format!(
                "to keep its fraction, write `a = {}(a {} b)`",
                self.show(target),
                &written[..1]
            )));
        }
        let ty = self.numeric_type(wanted.component, own.shape);
        match operand.kind {
            ExprKind::Literal(literal) => {
                Expr { kind: ExprKind::Literal(literal.convert(to)), ty, ..operand }
            }
            _ => self.cast(operand, ty),
        }
    }

    /// `target op= operand`, where `written` is `op=`; or `++target` and the like, without an operand.
    pub(super) fn update(
        &mut self,
        written: &'a str,
        target: Expr<'a>,
        operand: Option<Expr<'a>>,
        gives_old: bool,
        span: Span,
    ) -> Expr<'a> {
        if target.ty.has_error || operand.is_some_and(|operand| operand.ty.has_error) {
            return Expr::error(span);
        }
        if self.operand(target.ty).is_none() || self.defs.has_user_operators {
            // As in C++, the postfix form has a second parameter.
            let marker =
                gives_old.then_some(Expr { kind: ExprKind::Literal(Literal::i32(0)), ty: Ty::INT, span });
            let operands: Vec<_> = [target].into_iter().chain(operand).chain(marker).collect();
            let is_builtin = operands.iter().all(|operand| self.operand(operand.ty).is_some());
            if let Some(call) = self.declared_operator(written, &operands, is_builtin, span) {
                return call;
            }
        }
        if let Err(error) = self.check_writable(&target) {
            return self.or_report(Err(error), span);
        }
        let mut setup = Vec::new();
        let operand = operand.map(|operand| self.in_type_of_target(written, operand, target.ty));
        let operand = match operand {
            Some(literal @ Expr { kind: ExprKind::Literal(_) | ExprKind::List(_), .. }) => literal,
            Some(operand) => self.remember(operand, &mut setup),
            None => {
                let one = Expr { kind: ExprKind::Literal(Literal::i32(1)), ty: Ty::INT, span };
                if self.is_abstract(target.ty) { self.construct(target.ty, &[one], span) } else { one }
            }
        };
        let old = self.hidden_local(target.ty, target.span);
        let value = self.operator(
            &written[..written.len() - 1],
            &[Expr { kind: ExprKind::Local(old), ..target }, operand],
            span,
        );
        let value = match self.enum_scalar(target.ty) {
            Some(_) if !value.ty.has_error => self.cast(value, target.ty),
            _ => self.convert(value, target.ty),
        };
        let update = Update { target, setup: Stmt::Inline(self.list(&setup)), old, value, gives_old };
        Expr { kind: ExprKind::Update(self.alloc(update)), ty: target.ty, span }
    }
}
