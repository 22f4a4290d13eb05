//! The value of each kind of expression.

use slang_diagnostics::{Code, Diagnostic};
use slang_ir::{Literal, Op, Prim, Scalar, TypeId, ValueId};

use super::function::Lowering;
use super::places::Lvalue;
use super::{Instance, Lowered};
use crate::check::Checker;
use crate::tree::{Expr, ExprKind, Mode, Update};
use crate::ty::{Head, Ty};

/// Whether evaluating `expr` needlessly is harmless, and cheaper than a branch around it.
fn is_cheap<'a>(checker: &Checker<'a>, expr: &Expr<'a>, depth: u32) -> bool {
    match expr.kind {
        ExprKind::Literal(_) | ExprKind::Const(_) | ExprKind::Local(_) => true,
        _ if depth == 0 => false,
        // There may be no object.
        ExprKind::Field(whole, _) if checker.is_class(whole.ty) => false,
        ExprKind::Field(operand, _) | ExprKind::Swizzle(operand, _) | ExprKind::Convert(operand) => {
            is_cheap(checker, operand, depth - 1)
        }
        ExprKind::Prim(Prim::Div | Prim::Rem, _) => false,
        ExprKind::Prim(_, operands) | ExprKind::Compose(operands) => {
            operands.iter().all(|operand| is_cheap(checker, operand, depth - 1))
        }
        ExprKind::Conditional(parts) => parts.iter().all(|part| is_cheap(checker, part, depth - 1)),
        _ => false,
    }
}

impl<'a> Lowering<'a, '_> {
    pub fn value(&mut self, expr: &Expr<'a>) -> Lowered<ValueId> {
        let value = self.evaluate(expr)?;
        self.or_unit(value)
    }

    pub fn values(&mut self, exprs: &[Expr<'a>]) -> Lowered<slang_ir::Operands> {
        exprs.iter().map(|expr| self.value(expr)).collect()
    }

    /// Generic code may keep the result of a `void` function.
    pub fn or_unit(&mut self, value: Option<ValueId>) -> Lowered<ValueId> {
        value.map_or_else(|| self.ir_type(Ty::VOID).map(|unit| self.b.zero(unit)), Ok)
    }

    /// Runs `lower` with `expr` as the present place in the source.
    pub fn at<T>(&mut self, expr: &Expr<'a>, lower: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.b.span;
        self.b.span = if expr.span.is_none() { outer } else { expr.span };
        let result = lower(self);
        self.b.span = outer;
        result
    }

    /// `None` for what is `void`.
    pub fn evaluate(&mut self, expr: &Expr<'a>) -> Lowered<Option<ValueId>> {
        self.at(expr, |this| this.spend(1).and_then(|()| this.evaluate_here(expr)))
    }

    fn evaluate_here(&mut self, expr: &Expr<'a>) -> Lowered<Option<ValueId>> {
        Ok(Some(match expr.kind {
            ExprKind::Error | ExprKind::List(_) => {
                return Err(Diagnostic::internal("an expression has no type"));
            }
            ExprKind::Literal(literal) => self.constant(literal, expr.ty)?,
            ExprKind::Const(term) if self.concrete(term).head == Head::Pack => {
                let (elements, ty) = (self.concrete(term).args, self.concrete(expr.ty));
                let values = elements
                    .iter()
                    .zip(ty.args)
                    .map(|(&term, &ty)| self.value(&Expr { kind: ExprKind::Const(term), ty, ..*expr }));
                let (values, ty) = (values.collect::<Lowered<Vec<_>>>()?, self.ir_type(ty)?);
                self.b.construct(ty, values)
            }
            ExprKind::Part(part, pack) => {
                let (value, length) = (self.value(pack)?, self.concrete(pack.ty).args.len());
                let kept =
                    part.range(length).ok_or_else(|| self.error(Code::OutOfRange, "this pack is empty"))?;
                let (kept, ty): (Vec<_>, _) =
                    (kept.map(|index| self.b.extract(value, index as u32)).collect(), self.ir_type(expr.ty)?);
                if part.is_element() { kept[0] } else { self.b.construct(ty, kept) }
            }
            ExprKind::CallOnTypeOf(&callee, args) => return self.call_on_type_of(callee, args),
            ExprKind::Const(term) => {
                let known = self.concrete(term).as_literal();
                self.constant(
                    known.ok_or_else(|| self.error(Code::NotConstant, "this constant has no value"))?,
                    expr.ty,
                )?
            }
            ExprKind::Text(text) => {
                let ty = self.ir_type(expr.ty)?;
                self.b.value(Op::Text(text.into()), ty)
            }
            ExprKind::Default(_) if expr.ty == Ty::VOID => return Ok(None),
            ExprKind::Default(runs_init) => self.default(expr.ty, runs_init)?,
            ExprKind::DefaultArgument(param) => {
                let param = self.checker.substitute_item(param, &self.substitution);
                return self.call_instance(Instance::Initializer(param), Vec::new(), expr.ty);
            }
            ExprKind::System(value) => self.system_value(value),
            ExprKind::Local(_)
            | ExprKind::Global(_)
            | ExprKind::Field(..)
            | ExprKind::Swizzle(..)
            | ExprKind::Index(..)
            | ExprKind::Accessor(..)
            | ExprKind::Pointee(_)
            | ExprKind::Item(..)
            | ExprKind::Each(_) => {
                let lvalue = self.lvalue(expr)?;
                self.read(&lvalue)?
            }
            ExprKind::AddressOf(place) => self.address_of(place)?,
            ExprKind::Call(&callee, args) => return self.call(callee, args, None),
            ExprKind::CallLambda(args) => return self.call_lambda(args, expr.ty),
            ExprKind::Try(call, handler) => return self.try_call(call, handler),
            ExprKind::Prim(prim, operands) => {
                let operands = self.values(operands)?;
                self.apply(prim, &operands)?
            }
            ExprKind::Convert(operand) => {
                let to = self.ir_type(expr.ty)?;
                let value = match (operand.kind, self.scalar_in(to)) {
                    // Straight from what was written, so that `0.1` is the nearest `double` too.
                    (ExprKind::Literal(literal), Some(scalar)) if scalar.is_float() => {
                        self.b.literal(literal.convert(scalar))
                    }
                    _ => self.value(operand)?,
                };
                self.reshape(value, to)?
            }
            ExprKind::Compose(parts) => {
                let (parts, ty) = (self.values(parts)?, self.ir_type(expr.ty)?);
                let components: Vec<_> = parts.into_iter().flat_map(|part| self.flatten(part)).collect();
                self.compose(&components, ty)?
            }
            ExprKind::Aggregate(members) => self.aggregate(expr.ty, members)?,
            ExprKind::Retype(operand) => {
                let (value, from, to) =
                    (self.value(operand)?, self.concrete(operand.ty), self.concrete(expr.ty));
                self.retype(value, from, to)?
            }
            ExprKind::NoDiff(operand) => return self.no_diff(operand),
            ExprKind::Promised(operand) => {
                let conversion = Instance::Conversion(self.concrete(operand.ty), self.concrete(expr.ty));
                let args = vec![(Lvalue::Value(self.value(operand)?), Mode::In)];
                return self.call_instance(conversion, args, expr.ty);
            }
            ExprKind::Is(operand, ty) => self.is(operand, ty)?,
            ExprKind::Lambda(closure) => {
                let captured = closure
                    .captures
                    .iter()
                    .map(|&(local, _)| self.local(local).and_then(|local| self.read(&local)));
                let captured = captured.collect::<Lowered<Vec<_>>>()?;
                let ty = self.ir_type(expr.ty)?;
                self.b.construct(ty, captured)
            }
            ExprKind::Expand(pattern, over) => {
                let elements = self.for_each_element(over, |this| this.value(pattern))?;
                let ty = self.ir_type(expr.ty)?;
                self.b.construct(ty, elements)
            }
            ExprKind::Conditional(parts) => return self.conditional(parts, expr.ty),
            ExprKind::Assign(target, value) => {
                let (target, value) = (self.lvalue(target)?, self.value(value)?);
                self.write(&target, value)?;
                value
            }
            ExprKind::Update(update) => self.update(update)?,
            ExprKind::Sequence(statements, value) => {
                statements.iter().try_for_each(|statement| self.statement(statement))?;
                return self.evaluate(value);
            }
            ExprKind::Print((pieces, args)) => return self.print(pieces, args, expr.ty),
            ExprKind::Assert(condition, message) => return self.assert(condition, message).map(|()| None),
            ExprKind::StaticAssert(condition, message) => {
                let condition = self.value(condition)?;
                return match self.b.function.literal(condition) {
                    Some(known) if known.is_true() => Ok(None),
                    Some(_) => {
                        Err(self.error(Code::StaticAssertion, format!("static assertion failed: {message}")))
                    }
                    None => Err(self.error(
                        Code::NotConstant,
                        "the condition of `static_assert` is not a compile-time constant",
                    )),
                };
            }
            ExprKind::Dispatch(operands) => return self.dispatch_kernel(operands).map(|()| None),
            ExprKind::Launch(operands, closure) => return self.launch(operands, closure).map(|()| None),
        }))
    }

    fn constant(&mut self, literal: Literal, ty: Ty<'a>) -> Lowered<ValueId> {
        let ty = self.ir_type(ty)?;
        let scalar = self
            .scalar_in(ty)
            .ok_or_else(|| self.error(Code::Unsupported, "a generic value must be a scalar or an enum"))?;
        Ok(self.b.literal(literal.convert(scalar)))
    }

    /// Runs `lower` once for each element of the pack that the variadic parameter `over` stands for.
    pub fn for_each_element<T>(
        &mut self,
        over: Ty<'a>,
        mut lower: impl FnMut(&mut Self) -> Lowered<T>,
    ) -> Lowered<Vec<T>> {
        let count = self.substitution.argument(over).map_or(0, |pack| pack.args.len());
        let outer = self.substitution.element;
        let results = (0..count).map(|index| {
            self.substitution.element = Some(index);
            lower(self)
        });
        let results = results.collect();
        self.substitution.element = outer;
        results
    }

    fn conditional(
        &mut self,
        [condition, accept, reject]: &[Expr<'a>; 3],
        ty: Ty<'a>,
    ) -> Lowered<Option<ValueId>> {
        let test = self.value(condition)?;
        if let Some(known) = self.b.function.literal(test) {
            return self.evaluate(if known.is_true() { accept } else { reject });
        }
        let result = self.result_type(ty)?;
        // The derivative of the side that is not taken may be NaN.
        let is_eager = self
            .b
            .module
            .types
            .lanes(result)
            .is_some_and(|(scalar, _)| !scalar.is_float() || !self.program.differentiates)
            && is_cheap(self.checker, accept, 3)
            && is_cheap(self.checker, reject, 3);
        if is_eager || condition.ty != Ty::BOOL {
            let (accept, reject) = (self.value(accept)?, self.value(reject)?);
            let known = |value| {
                self.b
                    .function
                    .literal(value)
                    .filter(|literal| literal.scalar() == Scalar::Bool)
                    .map(Literal::is_true)
            };
            return Ok(Some(match (known(accept), known(reject)) {
                (_, Some(false)) => self.b.prim(Prim::And, &[test, accept]),
                (Some(true), _) => self.b.prim(Prim::Or, &[test, reject]),
                _ => self.select(test, accept, reject)?,
            }));
        }
        let place = (result != TypeId::VOID).then(|| self.b.temporary(result));
        let arm = |this: &mut Self, expr| match (this.evaluate(expr)?, &place) {
            (Some(value), Some(place)) => {
                this.b.store(place.clone(), value);
                Ok(())
            }
            _ => Ok(()),
        };
        self.branch(test, |this| arm(this, accept), |this| arm(this, reject))?;
        Ok(place.map(|place| self.b.load(place)))
    }

    fn update(&mut self, update: &Update<'a>) -> Lowered<ValueId> {
        let target: Lvalue<'a> = self.lvalue(&update.target)?;
        self.statement(&update.setup)?;
        let old = self.read(&target)?;
        self.define_as(update.old, old);
        let new = self.value(&update.value)?;
        self.write(&target, new)?;
        Ok(if update.gives_old { old } else { new })
    }
}
