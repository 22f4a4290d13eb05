//! Tells [`slang_autodiff`] what the source says of each function and type, and runs it.

use slang_autodiff::{Direction, Marks, Treatment};
use slang_diagnostics::{Diagnostic, Span};
use slang_ir::{
    Arg, Block, Builder, Domain, FuncId, Function, Module, Op, Param, Passing, Place, Root, Scalar, TypeId,
    ValueId,
};
use slang_passes::rewrite::{Replacements, contains};

use super::function::Lowering;
use super::places::Lvalue;
use super::{Instance, Lowered, Program};
use crate::check::{Checker, Replaced};
use crate::tree::{Expr, Mode};
use crate::ty::Item;

impl<'a> Program<'a> {
    /// Has each differentiable function searched for lost derivatives, even if nothing calls it.
    pub fn check_differentiable_functions(&mut self, module: &mut Module, checker: &mut Checker<'a>) {
        let defs = &checker.defs;
        let is_plain =
            |&def: &_| !defs.is_library(def) && defs[def].has_body() && defs[def].generics.is_empty();
        for def in defs.ids().filter(is_plain).filter(|&def| checker.has_differentiable_body(def)) {
            let id = self.instance(module, Instance::Function(Item { def, args: &[] }), defs[def].span());
            self.rules.checked.push(id);
        }
    }

    /// Writes the derivatives, once every function is lowered.
    pub fn differentiate(&mut self, module: &mut Module, checker: &mut Checker<'a>) {
        if !self.rules.wanted.is_empty() || !self.rules.checked.is_empty() {
            let types = self.representations.types();
            let mut lowering = Lowering::new(module, checker, self, Span::NONE);
            let outcome = types.into_iter().try_for_each(|ty| lowering.describe_shadow(ty));
            self.errors.extend(outcome.err());
            for id in &self.forward_derivatives {
                self.rules.marks.entry(*id).or_default().treatment = Treatment::Body;
            }
            self.errors.extend(slang_autodiff::differentiate(module, std::mem::take(&mut self.rules)));
        }
        self.differentiates = false;
        for id in module.functions.ids() {
            let function = &module.functions[id];
            if contains(&function.body, &mut |op| is_wide(module, function, op)) {
                let mut lowering = Lowering::new(module, checker, self, function.span);
                lowering.b.function = std::mem::take(&mut lowering.b.module.functions[id]);
                let body = std::mem::take(&mut lowering.b.function.body);
                let outcome = lowering.lower_doubles(body, &mut Replacements::default());
                module.functions[id] = lowering.b.finish();
                self.errors.extend(outcome.err());
            }
        }
        self.drain(module, checker);
    }
}

/// Whether kernels get the operation from the library, which had to wait for its derivative.
fn is_wide(module: &Module, function: &Function, op: &Op) -> bool {
    matches!(op, Op::Prim(prim, operands) if prim.domain() == Domain::Transcendental
        && matches!(module.types.lanes(function.type_of(operands[0])), Some((Scalar::F64, _))))
}

impl<'a> Lowering<'a, '_> {
    fn lower_doubles(&mut self, block: Block, replacements: &mut Replacements) -> Lowered<()> {
        for mut inst in block {
            replacements.apply(&mut inst.op);
            self.b.span = inst.span;
            if let (Op::Prim(prim, operands), Some(result), true) =
                (&inst.op, inst.result, is_wide(self.b.module, &self.b.function, &inst.op))
            {
                replacements.insert(result, self.apply(*prim, operands)?);
                continue;
            }
            let mut outcome = Ok(());
            inst.op.for_each_block_mut(|nested| {
                match self.nested(|this| this.lower_doubles(std::mem::take(nested), replacements)) {
                    Ok(lowered) => *nested = lowered,
                    Err(error) => outcome = Err(error),
                }
            });
            outcome?;
            self.b.append(inst);
        }
        Ok(())
    }

    pub fn mark(&mut self, id: FuncId, item: Item<'a>) {
        let checker = &mut *self.checker;
        let is_marked = |name| checker.is_marked(item.def, &[name]);
        let recompute = [("PreferRecompute", true), ("PreferCheckpoint", false)]
            .into_iter()
            .find(|(name, _)| is_marked(name));
        let is_made_up = self.b.function.builtin && !self.b.function.external;
        let treatment = match checker.has_differentiable_body(item.def) || is_made_up {
            _ if is_marked("TreatAsDifferentiable") => Treatment::Constant,
            true if !self.b.function.external => Treatment::Body,
            _ => Treatment::Opaque,
        };
        let mut excluded = checker.exclusions(item.def);
        let constant_result = excluded.pop() == Some(true);
        let constant_params = (0..excluded.len()).filter(|&position| excluded[position]).collect();
        let mut marks = Marks {
            treatment,
            constant_params,
            constant_result,
            recompute: recompute.map(|(_, prefers)| prefers),
            ..Marks::default()
        };
        if self.checker.has_replacement(item.def) {
            [marks.forward, marks.backward, marks.substitute] =
                [Some(Direction::Forward), Some(Direction::Backward), None].map(|replaces| {
                    self.checker.replacement(item, replaces)?;
                    Some(self.instance(replaces.map_or(Instance::Replacement(item, None), |direction| {
                        Instance::Adapter(item, direction)
                    })))
                });
        }
        self.program.rules.marks.insert(id, marks);
    }

    pub fn replacement(&mut self, primal: Item<'a>, replaces: Replaced) -> Lowered<()> {
        self.describe(primal);
        self.b.function.builtin = true;
        let replacement = self
            .checker
            .replacement(primal, replaces)
            .ok_or_else(|| Diagnostic::internal("a replacement is missing"))?;
        self.body(replacement.body, 0)?;
        // It may be transposed or differentiated again, without saying so.
        for inst in self.b.block.iter().filter(|_| replaces == Some(Direction::Forward)) {
            self.program.forward_derivatives.extend(if let Op::Call { callee, .. } = inst.op {
                Some(callee)
            } else {
                None
            });
        }
        Ok(())
    }

    pub fn no_diff(&mut self, operand: &Expr<'a>) -> Lowered<Option<ValueId>> {
        let outer = std::mem::replace(&mut self.calls_are_constant, true);
        let value = self.evaluate(operand);
        self.calls_are_constant = outer;
        let Some(value) = value? else { return Ok(None) };
        let ty = self.concrete(operand.ty);
        let detach = Item { def: self.checker.library_def("detach"), args: self.checker.list(&[ty]) };
        self.call_instance(Instance::Function(detach), vec![(Lvalue::Value(value), Mode::In)], ty)
    }

    /// A function that calls `callee`, and has no derivative.
    pub fn constant_caller(&mut self, callee: FuncId, args: &[Arg], result: TypeId) -> FuncId {
        let mut function = Function { builtin: true, ..Function::new("no_diff", result, self.b.span) };
        let own = args.iter().zip(0..).map(|(arg, position)| match arg {
            Arg::Value(value) => Arg::Value(function.new_param("", self.b.type_of(*value))),
            Arg::Reference(place) => {
                function.params.push(Param {
                    name: String::new(),
                    ty: self.b.place_type(place),
                    passing: Passing::Reference,
                });
                Arg::Reference(Place::new(Root::Param(position)))
            }
        });
        let args = own.collect();
        let mut builder = Builder::new(self.b.module, function);
        let value = builder.call(callee, args, result);
        builder.effect(Op::Return(value));
        let function = builder.finish();
        let id = self.b.module.functions.push(function);
        self.program.rules.marks.insert(id, Marks { treatment: Treatment::Constant, ..Marks::default() });
        id
    }
}
