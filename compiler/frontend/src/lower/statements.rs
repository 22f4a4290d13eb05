//! Statements: control flow, `defer` and errors.

use slang_diagnostics::{Code, Diagnostic};
use slang_ir::{Block, Case, Function, Inst, Literal, Op, Prim, Scalar, Step, TypeId, ValueId};

use super::Lowered;
use super::function::{Jump, Lowering};
use crate::tree::{Catch, Expr, ExprKind, JumpTarget, LocalId, Loop, Section, Stmt};

const MAX_UNROLLED: i64 = 1 << 16;

impl<'a> Lowering<'a, '_> {
    pub fn statement(&mut self, statement: &Stmt<'a>) -> Lowered<()> {
        self.spend(1)?;
        match *statement {
            _ if self.b.has_exited() => {}
            Stmt::Block(statements) | Stmt::Inline(statements) => self.statements(statements)?,
            Stmt::Expr(expr) => drop(self.evaluate(expr)?),
            Stmt::Let(local, value) => self.declare(local, value)?,
            Stmt::If(condition, accept, reject) => {
                let condition = self.value(condition)?;
                self.branch(condition, |this| this.statement(accept), |this| this.statement(reject))?;
            }
            Stmt::IfTarget(targets, accept, reject) => {
                let (accept, reject) = (
                    self.nested(|this| this.statement(accept))?,
                    self.nested(|this| this.statement(reject))?,
                );
                self.b.effect(Op::IfTarget { targets, accept, reject });
            }
            Stmt::Unavailable(what, span) => {
                let lack =
                    Function { builtin: true, external: true, ..Function::new(what, TypeId::VOID, span) };
                let op = Op::Call { callee: self.b.module.functions.push(lack), args: Vec::new() };
                self.b.append(Inst { op, result: None, span });
            }
            Stmt::Discard(span) => {
                let op = Op::Fragment(slang_ir::FragmentOp::Discard, Default::default());
                self.b.append(Inst { op, result: None, span });
            }
            Stmt::Loop(repeat) => self.repeat(repeat)?,
            Stmt::Unrolled(counter, range, body) => {
                let [start, end] = range.map(|bound| self.concrete(bound).as_int().unwrap_or(0));
                if end.saturating_sub(start) > MAX_UNROLLED {
                    return Err(self.error(
                        Code::Limit,
                        format!("this is written out more often than the limit of {MAX_UNROLLED} times"),
                    ));
                }
                for index in start..end {
                    let index = self.b.literal(Literal::i32(index as i32));
                    self.define_as(counter, index);
                    self.statement(body)?;
                }
            }
            Stmt::Switch(target, selector, sections) => self.switch(target, selector, sections)?,
            Stmt::Break(target) => {
                let jump = self.leave_to(target)?;
                self.b.effect(Op::Break(jump.exit));
            }
            Stmt::Continue(target) => {
                let jump = self.leave_to(target)?;
                self.b.effect(jump.body.map_or(Op::Continue(jump.exit), Op::Break));
            }
            Stmt::Return(value) => {
                let value = value.map(|value| self.evaluate(value)).transpose()?.flatten();
                self.run_defers(0)?;
                self.b.effect(Op::Return(value.filter(|_| self.b.function.result != TypeId::VOID)));
            }
            Stmt::Defer(deferred) => self.statement(deferred)?,
            Stmt::Throw(error, handler) => {
                let error = self.value(error)?;
                self.throw(error, handler)?;
            }
            Stmt::Catch(catch) => self.catch(catch)?,
        }
        Ok(())
    }

    /// An `if`, of which only one side is lowered if the condition is known.
    pub fn branch(
        &mut self,
        condition: ValueId,
        accept: impl FnOnce(&mut Self) -> Lowered<()>,
        reject: impl FnOnce(&mut Self) -> Lowered<()>,
    ) -> Lowered<()> {
        match self.b.function.literal(condition) {
            Some(known) if known.is_true() => accept(self),
            Some(_) => reject(self),
            None => {
                let (accept, reject) = (self.nested(accept)?, self.nested(reject)?);
                self.b.effect(Op::If { condition, accept, reject });
                Ok(())
            }
        }
    }

    fn statements(&mut self, statements: &[Stmt<'a>]) -> Lowered<()> {
        for (index, statement) in statements.iter().enumerate() {
            match statement {
                Stmt::Defer(deferred) if !self.b.has_exited() => {
                    return self.defer(deferred, &statements[index + 1..]);
                }
                _ => self.statement(statement)?,
            }
        }
        Ok(())
    }

    /// The deferred code is written at each way out of `rest`, and once more for host faults.
    fn defer(&mut self, deferred: &'a Stmt<'a>, rest: &[Stmt<'a>]) -> Lowered<()> {
        let yes = self.b.literal(Literal::bool(true));
        let is_due = self.b.spill(yes);
        self.defers.push((deferred, is_due.clone()));
        let body = self.nested(|this| {
            this.statements(rest)?;
            this.run_defers(this.defers.len() - 1)
        })?;
        self.defers.pop();
        let cleanup = self.nested(|this| {
            let is_due = this.b.load(is_due);
            this.branch(is_due, |this| this.statement(deferred), |_| Ok(()))
        })?;
        self.b.effect(Op::OnFault { body, cleanup });
        Ok(())
    }

    /// Runs the `defer`s but for the first `keep`.
    fn run_defers(&mut self, keep: usize) -> Lowered<()> {
        self.spend(self.defers.len())?;
        let all = self.defers.clone();
        while self.defers.len() > keep
            && let Some((deferred, is_due)) = self.defers.pop()
        {
            let no = self.b.literal(Literal::bool(false));
            self.b.store(is_due, no);
            self.statement(deferred)?;
        }
        self.defers = all;
        Ok(())
    }

    fn leave_to(&mut self, target: JumpTarget) -> Lowered<Jump> {
        let jump =
            self.jumps.get(&target).cloned().ok_or_else(|| Diagnostic::internal("a jump has no target"))?;
        self.run_defers(jump.defers)?;
        Ok(jump)
    }

    fn open(&mut self, target: JumpTarget) -> &mut Jump {
        let jump =
            Jump { exit: self.b.function.new_label(), body: None, error: None, defers: self.defers.len() };
        self.jumps.entry(target).insert_entry(jump).into_mut()
    }

    fn declare(&mut self, local: LocalId, value: &Expr<'a>) -> Lowered<()> {
        // A local is zero to begin with, and storing a large zero is work for every later stage.
        if matches!(value.kind, ExprKind::Default(_)) && self.loop_depth == 0 {
            let (ty, ir_type) = (self.concrete(value.ty), self.ir_type(value.ty)?);
            if self.needs_memory(local, ir_type) && self.defaults_to_zero(ty) {
                self.allocate(local, ir_type);
                return Ok(());
            }
        }
        let value = self.value(value)?;
        self.define(local, value);
        Ok(())
    }

    fn repeat(&mut self, repeat: &Loop<'a>) -> Lowered<()> {
        let inner =
            (repeat.tests_last && repeat.body.jumps_to(repeat.target)).then(|| self.b.function.new_label());
        let jump = self.open(repeat.target);
        jump.body = inner;
        let label = jump.exit;
        let test = |this: &mut Self| {
            let Some(condition) = repeat.condition.as_ref().filter(|_| !this.b.has_exited()) else {
                return Ok(());
            };
            let goes_on = this.value(condition)?;
            let stops = this.b.prim(Prim::Not, &[goes_on]);
            let leave = |this: &mut Self| {
                this.b.effect(Op::Break(label));
                Ok(())
            };
            this.branch(stops, leave, |_| Ok(()))
        };
        self.loop_depth += 1;
        let body = self.nested(|this| {
            if !repeat.tests_last {
                test(this)?;
                return this.statement(&repeat.body);
            }
            match inner {
                Some(label) => {
                    let body = this.nested(|this| this.statement(&repeat.body))?;
                    this.b.effect(Op::Block { label, body });
                }
                None => this.statement(&repeat.body)?,
            }
            test(this)
        })?;
        let step =
            self.nested(|this| repeat.step.iter().try_for_each(|step| this.evaluate(step).map(drop)))?;
        self.loop_depth -= 1;
        let bound = repeat.bound.and_then(|bound| self.concrete(bound).as_int());
        self.b.function.labels[label] = bound.map(|bound| bound.max(0) as u32);
        self.b.append(Inst { op: Op::Loop { label, body, step }, result: None, span: repeat.span });
        Ok(())
    }

    fn switch(&mut self, target: JumpTarget, selector: &Expr<'a>, sections: &[Section<'a>]) -> Lowered<()> {
        let mut selector = self.value(selector)?;
        if self.b.type_of(selector) == TypeId::BOOL {
            selector = self.b.convert(selector, Scalar::U32);
        }
        let label = self.open(target).exit;
        let falls_through = sections
            .iter()
            .rev()
            .skip(1)
            .any(|section| !section.labels.is_empty() && section.body.can_complete());
        if !falls_through {
            return self
                .choose_section(label, selector, sections, |this, _, section| this.statement(&section.body));
        }
        // The switch only picks the first section to run. Each then runs if that is not a later one.
        let past_all = self.b.u32(sections.len() as u32);
        let (first, picking) = (self.b.spill(past_all), self.b.function.new_label());
        self.choose_section(picking, selector, sections, |this, index, _| {
            let index = this.b.u32(index);
            this.b.store(first.clone(), index);
            Ok(())
        })?;
        let first = self.b.load(first);
        let body = self.nested(|this| {
            sections.iter().zip(0..).try_for_each(|(section, index)| {
                let index = this.b.u32(index);
                let runs = this.b.prim(Prim::Le, &[first, index]);
                this.branch(runs, |this| this.statement(&section.body), |_| Ok(()))
            })
        })?;
        self.b.effect(Op::Block { label, body });
        Ok(())
    }

    fn choose_section(
        &mut self,
        label: slang_ir::Label,
        selector: ValueId,
        sections: &[Section<'a>],
        mut lower: impl FnMut(&mut Self, u32, &Section<'a>) -> Lowered<()>,
    ) -> Lowered<()> {
        let (mut cases, mut default) = (Vec::<Case>::new(), Block::new());
        let mut seen = rustc_hash::FxHashSet::default();
        for (section, index) in sections.iter().zip(0..).filter(|(section, _)| !section.labels.is_empty()) {
            let mut values = Vec::new();
            for case in section.labels.iter().flatten() {
                let value = self.value(case)?;
                let value = self
                    .b
                    .function
                    .literal(value)
                    .ok_or_else(|| Diagnostic::internal("a case is not constant"))?;
                values.push(value.convert(self.b.lanes(selector).0).bits());
            }
            if !values.iter().all(|&value| seen.insert(value)) {
                return Err(self.error(Code::Redefinition, "two cases of this `switch` have one value"));
            }
            let body = self.nested(|this| lower(this, index, section))?;
            if section.labels.iter().any(Option::is_none) {
                default = body
            } else {
                cases.push(Case { values, body })
            }
        }
        self.b.effect(Op::Switch { label, selector, cases, default });
        Ok(())
    }

    pub fn throw(&mut self, error: ValueId, handler: Option<JumpTarget>) -> Lowered<()> {
        if let Some(handler) = handler {
            let jump = self.leave_to(handler)?;
            jump.error.into_iter().for_each(|place| self.b.store(place, error));
            self.b.effect(Op::Break(jump.exit));
            return Ok(());
        }
        let outcome =
            self.thrown.clone().ok_or_else(|| Diagnostic::internal("a function throws without saying so"))?;
        let yes = self.b.literal(Literal::bool(true));
        self.b.store(outcome.clone().then(Step::Field(0)), yes);
        self.b.store(outcome.then(Step::Field(1)), error);
        self.run_defers(0)?;
        self.return_zero();
        Ok(())
    }

    fn catch(&mut self, catch: &Catch<'a>) -> Lowered<()> {
        let error = catch
            .error
            .map(|local| self.local(local).and_then(|lvalue| self.materialize(lvalue)))
            .transpose()?;
        let done = self.b.function.new_label();
        let jump = self.open(catch.target);
        jump.error = error;
        let failed = jump.exit;
        let body = self.nested(|this| {
            let body = this.nested(|this| {
                this.statement(&catch.body)?;
                this.b.effect(Op::Break(done));
                Ok(())
            })?;
            this.b.effect(Op::Block { label: failed, body });
            this.statement(&catch.handler)
        })?;
        self.b.effect(Op::Block { label: done, body });
        Ok(())
    }
}
