//! One function: its signature, its control flow, and the expression that stands for each value.

mod calls;
mod places;
mod pure;
mod sweeps;

use slang_diagnostics::Span;
use slang_ir::{
    Arena, Block, Case, FuncId, Function, Id, Inst, Label, Literal, LocalId, Op, Passing, TypeId, ValueId,
};
use slang_printing::uses::{Uses, is_continued, named_locals};
use slang_printing::values::{PrintsValues, Values};

use crate::Printer;
use crate::effects::FunctionEffects;
use crate::expr::Expr;
use crate::names::Names;
use crate::types::from_member;
use crate::writer::{Writer, emit};

struct Body<'a, 'p> {
    printer: &'p mut Printer<'a>,
    out: &'p mut Writer,
    function: &'a Function,
    returns_result: bool,
    /// A second copy of a loop would then take more stack than callers check for.
    has_large_frame: bool,
    uses: Uses,
    names: Names,
    locals: Arena<LocalId, String>,
    params: Vec<String>,
    values: Values<Expr>,
    /// The loops whose `Continue` must leave a block to reach the step.
    stepped: Vec<Label>,
    /// The statement that takes `fault` to each enclosing `OnFault`.
    handlers: Vec<String>,
    sweep: sweeps::Sweep,
}

pub(crate) const APPLICATION: &str = "application: &mut dyn Application";

/// What a call passes before the function's own arguments.
pub(crate) fn hidden_arguments(effects: &FunctionEffects) -> impl Iterator<Item = String> {
    let hidden = [
        (effects.uses_globals, "globals"),
        (effects.checks_stack, "stack"),
        (effects.uses_application, "application"),
    ];
    hidden.into_iter().filter(|(needed, _)| *needed).map(|(_, name)| name.to_owned())
}

impl Printer<'_> {
    /// The names of a function's own parameters, and their declarations.
    pub fn parameters(&mut self, id: FuncId, names: &mut Names) -> (Vec<String>, Vec<String>) {
        let params = self.module.functions[id].params.iter().zip(&self.effects.functions[id].writes);
        let declare = |(param, &written): (&slang_ir::Param, &bool)| {
            let name = names.snake_apart_from(&param.name, &self.items);
            let declaration = match param.passing {
                Passing::Value(_) => format!("{name}: {}", self.types.parameter_name(param.ty)),
                Passing::Reference if written => format!("{name}: &mut {}", self.types.name(param.ty)),
                Passing::Reference => format!("{name}: &{}", self.types.name(param.ty)),
            };
            (name, declaration)
        };
        params.map(declare).unzip()
    }

    /// The method call that gives a fault its place in the source.
    pub fn location(&self, span: Span) -> String {
        self.sources
            .location(span)
            .map_or(String::new(), |location| format!(".at({:?})", location.to_string()))
    }

    pub fn function(&mut self, id: FuncId, out: &mut Writer) {
        let function = &self.module.functions[id];
        let effects = self.effects.functions[id].clone();
        let mut names = Names::default();
        let (params, mut declarations) = self.parameters(id, &mut names);
        let hidden = [
            (effects.uses_globals, "globals: &mut Globals"),
            (effects.checks_stack, "stack: rt::Stack"),
            (effects.uses_application, APPLICATION),
        ];
        declarations
            .splice(..0, hidden.into_iter().filter(|(needed, _)| *needed).map(|(_, text)| text.to_owned()));
        let result = match (effects.faults, self.types.name(function.result)) {
            (true, name) => format!(" -> rt::Result<{name}>"),
            (false, _) if function.result == TypeId::VOID => String::new(),
            (false, name) => format!(" -> {name}"),
        };
        if effects.has_large_frame() {
            out.lines("#[inline(never)]");
        } else if function.builtin {
            out.lines("#[inline]");
        }
        out.open(&format!("fn {}({}){result}", self.functions[id], declarations.join(", ")));

        if function.external {
            match effects.uses_application {
                true => self.call_of_application(id, &params, out),
                false => self.call_of_cpp(id, &params, out),
            }
            return out.close_item();
        }

        let mut values = Values::new(function);
        for (param, name) in function.params.iter().zip(&params) {
            if let Passing::Value(value) = param.passing {
                let form = if self.types.is_borrowed(param.ty) { Expr::pointer } else { Expr::place };
                values[value] = Some(form(name.clone()));
            }
        }
        let mut body = Body {
            uses: Uses::new(function, &self.effects),
            printer: self,
            out,
            function,
            returns_result: effects.faults,
            has_large_frame: effects.has_large_frame(),
            names,
            locals: Arena::default(),
            params,
            values,
            stepped: Vec::new(),
            handlers: Vec::new(),
            sweep: sweeps::Sweep::default(),
        };
        if body.printer.effects.takes_addresses {
            body.expose_references(effects.uses_globals);
        }
        body.declare_locals();
        body.whole();
        out.close_item();
    }
}

impl Body<'_, '_> {
    /// rustc assumes that nothing else reaches what a reference names, but a pointer may.
    fn expose_references(&mut self, has_globals: bool) {
        let references = self.function.params.iter().zip(&self.params);
        let references = references.filter(|(param, _)| param.passing == Passing::Reference);
        for name in references.map(|(_, name)| name.as_str()).chain(has_globals.then_some("globals")) {
            emit!(self.out, "rt::address(&raw const *{name});");
        }
    }

    /// Leaves out the locals that nothing names: they may be of a type that only kernels have.
    fn declare_locals(&mut self) {
        for (local, named) in self.function.locals.values().zip(named_locals(self.function).into_values()) {
            let name =
                if named { self.fresh(local.name.as_deref().unwrap_or("local")) } else { String::new() };
            if named {
                let types = &mut self.printer.types;
                emit!(self.out, "let mut {name}: {} = {};", types.name(local.ty), types.zero(local.ty));
            }
            self.locals.push(name);
        }
    }

    fn whole(&mut self) {
        let body = self.function.body.as_slice();
        match body.split_last() {
            Some((Inst { op: Op::Return(value), .. }, rest)) => {
                rest.iter().for_each(|inst| self.inst(inst));
                let result = self.result(*value);
                if !result.is_empty() {
                    self.out.lines(&result);
                }
            }
            _ => {
                self.block(&self.function.body);
                match (self.function.result, self.returns_result) {
                    (TypeId::VOID, true) => self.out.lines("Ok(())"),
                    (TypeId::VOID, false) => {}
                    _ => self.out.lines("unreachable!(\"every path returns\")"),
                }
            }
        }
    }

    fn block(&mut self, block: &Block) {
        block.iter().for_each(|inst| self.inst(inst));
        self.values.end_block();
    }

    fn inst(&mut self, inst: &Inst) {
        match &inst.op {
            op if op.is_pure() => self.pure(inst),
            Op::Load(place) => self.load(inst, place),
            Op::AddressOf(place) => self.address_of(inst, place),
            Op::Store(place, value) => self.store(place, *value, inst.span),
            Op::Atomic { op, place, value } => self.atomic(inst, *op, place, *value),
            Op::Call { callee, args } => self.call(inst, *callee, args),
            Op::Host(operation, operands) => self.host_op(inst, *operation, operands),
            Op::Fail(failure) => {
                let kind = if failure.is_assertion { "ASSERTION" } else { "RANGE" };
                self.conclude(inst, format!("rt::fail(rt::ffi::ERROR_{kind}, {:?})", failure.message), true)
            }
            Op::Print(pieces, operands) => self.print(inst, pieces, operands),
            Op::Launch { kernel, device, grid, args } => self.launch(inst, *kernel, [*device, *grid], args),
            Op::If { condition, accept, reject } => self.branch(*condition, accept, reject),
            Op::Loop { label, body, step } => self.repeat(*label, body, step),
            Op::Switch { label, selector, cases, default } => self.switch(*label, *selector, cases, default),
            Op::Block { label, body } => self.nested(&format!("'exit{}:", label.index()), body),
            Op::Break(label) => emit!(self.out, "break 'exit{};", label.index()),
            Op::Continue(label) if self.stepped.contains(label) => {
                emit!(self.out, "break 'next{};", label.index())
            }
            Op::Continue(label) => emit!(self.out, "continue 'exit{};", label.index()),
            Op::Return(value) => emit!(self.out, "{};", format!("return {}", self.result(*value)).trim_end()),
            Op::OnFault { body, cleanup } => self.on_fault(body, cleanup),
            other => unreachable!("a host partition has no {other:?}"),
        }
    }

    fn result(&mut self, value: Option<ValueId>) -> String {
        match (value.map(|value| self.owned(value)), self.returns_result) {
            (Some(value), true) => format!("Ok({value})"),
            (None, true) => "Ok(())".into(),
            (value, false) => value.unwrap_or_default(),
        }
    }

    fn open(&mut self, head: &str) {
        self.flush();
        self.out.open(head);
    }

    fn nested(&mut self, head: &str, block: &Block) {
        self.open(head);
        self.block(block);
        self.out.close("");
    }

    fn branch(&mut self, condition: ValueId, accept: &Block, reject: &Block) {
        let (is_passed, condition) = (self.sweep.passed.contains(&condition), self.take(condition));
        if is_passed {
            return;
        }
        if accept.is_empty() {
            return self.nested(&format!("if !{}", condition.operand()), reject);
        }
        self.open(&format!("if {}", condition.text()));
        self.block(accept);
        if !reject.is_empty() {
            self.out.reopen("else");
            self.block(reject);
        }
        self.out.close("");
    }

    fn repeat(&mut self, label: Label, body: &Block, step: &Block) {
        self.open(&format!("'exit{}: loop", label.index()));
        self.sweep(label, body, step);
        self.trip(label, body, step);
        self.out.close("");
    }

    fn trip(&mut self, label: Label, body: &Block, step: &Block) {
        if !step.is_empty() && is_continued(body, label) {
            self.stepped.push(label);
            self.nested(&format!("'next{}:", label.index()), body);
            self.stepped.pop();
        } else {
            self.block(body);
        }
        self.block(step);
    }

    fn switch(&mut self, label: Label, selector: ValueId, cases: &[Case], default: &Block) {
        let (scalar, _) = self.lanes(selector);
        let selector = self.take(selector);
        self.open(&format!("'exit{}:", label.index()));
        self.out.open(&format!("match {}", selector.text()));
        for case in cases.iter().filter(|case| !case.values.is_empty()) {
            let patterns =
                case.values.iter().map(|&bits| Expr::literal(Literal::from_bits(scalar, bits)).text());
            self.nested(&format!("{} =>", patterns.collect::<Vec<_>>().join(" | ")), &case.body);
        }
        self.nested("_ =>", default);
        self.out.close("");
        self.out.close("");
    }

    /// Labelled blocks and not a closure, since `body` may break, continue or return.
    fn on_fault(&mut self, body: &Block, cleanup: &Block) {
        let (depth, first) = (self.handlers.len(), self.fresh("first_fault"));
        self.open(&format!("'no_fault{depth}:"));
        self.out.open(&format!("let {first}: rt::Fault = 'fault{depth}:"));
        self.handlers.push(format!("break 'fault{depth} fault"));
        self.block(body);
        emit!(self.out, "break 'no_fault{depth};");
        self.out.close(";");
        // A second fault ends the cleanup, and the first goes on.
        self.handlers[depth] = format!("break 'cleanup{depth}");
        self.nested(&format!("'cleanup{depth}:"), cleanup);
        self.handlers.pop();
        emit!(self.out, "let fault = {first};");
        emit!(self.out, "{};", self.handlers.last().map_or("return Err(fault)", String::as_str));
        self.out.close("");
    }

    /// The value of `result`, which is an `rt::Result`. A fault leaves, with `span` as its location.
    fn unwrap(&self, result: &str, span: Span) -> Expr {
        let location = if self.function.builtin { String::new() } else { self.printer.location(span) };
        match self.handlers.last() {
            None => Expr::atom(format!("{result}{location}?")),
            Some(handler) => Expr::operator(format!(
                "match {result}{location} {{ Ok(value) => value, Err(fault) => {handler} }}"
            )),
        }
    }

    fn fresh(&mut self, name: &str) -> String {
        self.names.snake_apart_from(name, &self.printer.items)
    }

    fn lanes(&self, value: ValueId) -> (slang_ir::Scalar, u32) {
        self.function.lanes_of(&self.printer.module.types, value)
    }

    fn owned(&mut self, value: ValueId) -> String {
        self.take(value).owned(self.printer.types.is_copy(self.function.type_of(value)))
    }

    /// A value as a call passes it.
    fn argument(&mut self, value: ValueId) -> String {
        let expr = self.take(value);
        if self.printer.types.is_borrowed(self.function.type_of(value)) {
            expr.borrowed(false)
        } else {
            expr.text()
        }
    }
}

impl PrintsValues for Body<'_, '_> {
    type Expr = Expr;

    fn values(&mut self) -> &mut Values<Expr> {
        &mut self.values
    }

    fn uses(&self) -> &Uses {
        &self.uses
    }

    fn width(expr: &Expr) -> usize {
        expr.len()
    }

    fn literal(&mut self, value: ValueId) -> Option<Expr> {
        self.function.literal(value).map(Expr::literal)
    }

    fn declare(&mut self, value: ValueId, expr: &Expr) -> Expr {
        let name = self.fresh(&format!("v{}", value.index()));
        let is_copy = self.printer.types.is_copy(self.function.type_of(value));
        emit!(self.out, "let {name} = {};", expr.owned(is_copy));
        Expr::place(name)
    }

    fn member(&mut self, whole: ValueId, index: u32) -> Expr {
        let ty = self.function.type_of(whole);
        let member = self.share(whole).member(&self.printer.types.member_suffix(ty, index));
        from_member(self.printer.module.types.member(ty, index), member)
    }

    fn discard(&mut self, expr: &Expr) {
        emit!(self.out, "{};", expr.text());
    }
}
