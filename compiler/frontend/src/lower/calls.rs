//! Calls: passing arguments, and finding the function.

use slang_diagnostics::Diagnostic;
use slang_ir::{Arg, Place, Root, Step, ValueId};

use super::function::Lowering;
use super::places::Lvalue;
use super::{Instance, Lowered};
use crate::tree::{Expr, ExprKind, JumpTarget, Mode};
use crate::ty::{Item, Ty};

pub(super) type Arguments<'a> = Vec<(Lvalue<'a>, Mode)>;

impl<'a> Lowering<'a, '_> {
    /// `outcome` is where a function that throws says whether it did.
    pub fn call(
        &mut self,
        callee: Item<'a>,
        args: &[Expr<'a>],
        outcome: Option<Place>,
    ) -> Lowered<Option<ValueId>> {
        let modes = self.checker.signature(callee.def).all().map(|(_, mode)| mode);
        let args = self.arguments(args, modes)?;
        let callee = self.checker.substitute_item(callee, &self.substitution);
        self.call_with(callee, args, outcome)
    }

    pub fn arguments(
        &mut self,
        args: &[Expr<'a>],
        modes: impl Iterator<Item = Mode>,
    ) -> Lowered<Arguments<'a>> {
        let evaluate = |(arg, mode)| {
            Ok((if mode == Mode::In { Lvalue::Value(self.value(arg)?) } else { self.lvalue(arg)? }, mode))
        };
        args.iter().zip(modes).map(evaluate).collect()
    }

    /// `callee` is concrete.
    pub fn call_with(
        &mut self,
        callee: Item<'a>,
        mut args: Arguments<'a>,
        outcome: Option<Place>,
    ) -> Lowered<Option<ValueId>> {
        let result = self.checker.signature(callee.def).result;
        let result = self.checker.instantiate(result, callee);
        if let Some(method) = self.texel_atomic(callee, &args) {
            return self.call_texel_atomic(method, args);
        }
        if let Some(name) =
            self.checker.intrinsic(callee.def).filter(|_| !self.checker.has_replacement(callee.def))
        {
            return self.intrinsic(name, callee, args, result);
        }
        args.extend(outcome.map(|place| (Lvalue::Place(place), Mode::InOut)));
        let instance = self.instance_for(callee)?;
        self.call_instance(instance, args, result)
    }

    pub fn instance_for(&mut self, callee: Item<'a>) -> Lowered<Instance<'a>> {
        let dispatch =
            if self.checker.derivative(callee.def).is_none() { self.dispatch_of(callee)? } else { None };
        Ok(match dispatch {
            Some(dispatch) => Instance::Dispatch(dispatch),
            None if self.checker.requirement_this(callee).is_some() => Instance::Function(callee),
            None => {
                Instance::Function(Item { def: self.checker.definition_of(callee.def), args: callee.args })
            }
        })
    }

    /// Calls the library's function of this name, of which there must be one.
    pub fn call_library(&mut self, name: &'a str, operands: &[ValueId]) -> Lowered<ValueId> {
        let callee = Item { def: self.checker.library_def(name), args: &[] };
        let result = self.call_with(
            callee,
            operands.iter().map(|&value| (Lvalue::Value(value), Mode::In)).collect(),
            None,
        )?;
        self.or_unit(result)
    }

    pub fn call_instance(
        &mut self,
        instance: Instance<'a>,
        args: Arguments<'a>,
        result: Ty<'a>,
    ) -> Lowered<Option<ValueId>> {
        let (mut passed, mut copies) = (Vec::with_capacity(args.len()), Vec::new());
        for (arg, mode) in args {
            let is_taken = |root: Root| {
                let is_same = |earlier: &Arg| matches!(earlier, Arg::Reference(place) if place.root == root);
                matches!(root, Root::Local(_) | Root::Param(_)) && passed.iter().any(is_same)
            };
            passed.push(match arg {
                _ if mode == Mode::In => Arg::Value(self.read(&arg)?),
                Lvalue::Place(place) if !is_taken(place.root) => Arg::Reference(place),
                _ => {
                    // An `out` argument is not read, which shows if that is a `get`.
                    let value = match arg {
                        Lvalue::Accessor(property, _) if mode == Mode::Out => {
                            let ty = self.parameters_of(property).1;
                            self.ir_type(ty).map(|ty| self.b.zero(ty))?
                        }
                        _ => self.read(&arg)?,
                    };
                    let copy = self.b.spill(value);
                    copies.push((arg, copy.clone()));
                    Arg::Reference(copy)
                }
            });
        }
        let (mut callee, result) = (self.instance(instance), self.result_type(result)?);
        if self.calls_are_constant {
            callee = self.constant_caller(callee, &passed, result);
        }
        let value = self.b.call(callee, passed, result);
        for (arg, copy) in copies {
            let changed = self.b.load(copy);
            self.write(&arg, changed)?;
        }
        Ok(value)
    }

    pub fn call_lambda(&mut self, args: &[Expr<'a>], result: Ty<'a>) -> Lowered<Option<ValueId>> {
        let (lambda, ty) = (self.value(&args[0])?, self.concrete(args[0].ty));
        let (closure, _) =
            self.checker.as_lambda(ty).ok_or_else(|| Diagnostic::internal("a lambda is missing"))?;
        let captured = closure.captures.len();
        let mut all: Arguments<'a> = (0..captured as u32)
            .map(|index| (Lvalue::Value(self.b.extract(lambda, index)), Mode::In))
            .collect();
        all.extend(
            self.arguments(&args[1..], closure.body.params[captured..].iter().map(|&(_, mode)| mode))?,
        );
        self.call_instance(Instance::Lambda(ty), all, result)
    }

    pub fn try_call(&mut self, call: &Expr<'a>, handler: Option<JumpTarget>) -> Lowered<Option<ValueId>> {
        let ExprKind::Call(&callee, args) = call.kind else {
            return Err(Diagnostic::internal("`try` is not on a call"));
        };
        let error = self.checker.signature(callee.def).throws.unwrap_or(Ty::ERROR);
        let error = self.checker.instantiate(error, callee);
        let outcome = self.outcome_type(error);
        let outcome = self.ir_type(outcome)?;
        let fine = self.b.zero(outcome);
        let outcome = self.b.spill(fine);
        let value = self.call(callee, args, Some(outcome.clone()))?;
        let failed = self.b.load(outcome.clone().then(Step::Field(0)));
        let rethrow = |this: &mut Self| {
            let error = this.b.load(outcome.then(Step::Field(1)));
            this.throw(error, handler)
        };
        self.branch(failed, rethrow, |_| Ok(()))?;
        Ok(value)
    }
}
