//! One function: its signature, its control flow, and the expression that stands for each value.

mod calls;
mod device;
mod host;
mod places;
mod pure;

use std::path::Path;

use rustc_hash::FxHashSet;
use slang_diagnostics::Span;
use slang_ir::{
    Arena, Block, Case, FuncId, Function, Id, Inst, Label, Literal, LocalId, Op, Passing, Scalar, TextureOp,
    TypeId, ValueId,
};
use slang_passes::rewrite::{ends_in_exit, size};
use slang_printing::uses::{Uses, is_continued, named_locals};
use slang_printing::values::{PrintsValues, Values};
use slang_printing::writer::{Writer, emit};

pub(crate) use calls::CALL_SITE;

use crate::expr::{Expr, list};
use crate::names::{Names, quoted};
use crate::printer::{Dialect, Printer};

/// In instructions.
const LONGEST_INLINED_FUNCTION: usize = 10_000;

struct Body<'a, 'p> {
    printer: &'p mut Printer<'a>,
    out: &'p mut Writer,
    id: FuncId,
    function: &'a Function,
    uses: Uses,
    names: Names,
    locals: Arena<LocalId, String>,
    params: Vec<String>,
    values: Values<Expr>,
    /// The enclosing loops and switches, innermost last: what a plain `break` would leave.
    breakable: Vec<Label>,
    /// The block with which the function ends, so that leaving it is a `return`.
    last_block: Option<Label>,
    /// The labels that a `goto` leaves.
    left: FxHashSet<Label>,
    /// That of the instruction being printed.
    span: Span,
    /// What the last `#line` said.
    line: Option<(&'a Path, u32)>,
}

impl Printer<'_> {
    /// The names of a function's own parameters, and their declarations.
    pub fn parameters(&mut self, id: FuncId, names: &mut Names) -> (Vec<String>, Vec<String>) {
        let params = &self.module.functions[id].params;
        let declare = |(position, param): (usize, &slang_ir::Param)| {
            let name = names.apart_from(&param.name, &self.items, &mut self.macros);
            let ty = match param.passing {
                Passing::Value(_) => self.parameter_type(param.ty),
                _ if self.effects.functions[id].writes[position] => self.memory_type(param.ty) + "&",
                _ => format!("const {}&", self.memory_type(param.ty)),
            };
            (name.clone(), format!("{ty} {name}"))
        };
        params.iter().enumerate().map(declare).unzip()
    }

    /// The head of a function's definition, and the names of its own parameters.
    pub fn signature(&mut self, id: FuncId, names: &mut Names) -> (String, Vec<String>) {
        for hidden in self.hidden.get(&id).into_iter().flatten() {
            names.reserve(&hidden.name);
        }
        let (params, own) = self.parameters(id, names);
        let hidden =
            self.hidden.get(&id).into_iter().flatten().map(|hidden| format!("{} {}", hidden.ty, hidden.name));
        let declarations = list(hidden.chain(own));
        let qualifiers = match self.dialect {
            // Both entry points of a kernel would hold a copy, and NVRTC would take twice as long.
            Dialect::Cuda if size(&self.module.functions[id].body) > LONGEST_INLINED_FUNCTION => {
                "static __device__ __noinline__"
            }
            // Only then can the compiler see what the kernel says of its buffers.
            Dialect::Cuda if self.hidden.contains_key(&id) => "static SLANG_INLINE",
            Dialect::Cuda => "static __device__",
            Dialect::Host if self.effects.functions[id].has_large_frame() => "[[gnu::noinline]] static",
            Dialect::Host | Dialect::Cpp if self.module.functions[id].builtin => "static inline",
            Dialect::Host | Dialect::Cpp => "static",
        };
        let result = self.type_name(self.module.functions[id].result);
        (format!("{qualifiers} {result} {}({declarations})", self.functions[id]), params)
    }

    pub fn function(&mut self, id: FuncId, out: &mut Writer) {
        let function = &self.module.functions[id];
        let mut names = Names::inner();
        let (signature, params) = self.signature(id, &mut names);
        let mut values = Values::new(function);
        for (param, name) in function.params.iter().zip(&params) {
            if let Passing::Value(value) = param.passing {
                values[value] = Some(Expr::atom(name));
            }
        }
        let mut body = Body {
            uses: Uses::new(function, &self.effects),
            printer: self,
            out,
            id,
            function,
            names,
            locals: Arena::default(),
            params,
            values,
            breakable: Vec::new(),
            left: FxHashSet::default(),
            span: function.span,
            line: None,
            last_block: None,
        };
        body.open(&signature);
        body.declare_locals();
        match &function.body[..] {
            // An entry point that was inlined into its kernel.
            [before @ .., Inst { op: Op::Block { label, body: last }, .. }]
                if function.result == TypeId::VOID =>
            {
                body.last_block = Some(*label);
                before.iter().chain(last).for_each(|inst| body.inst(inst));
            }
            _ => body.block(&function.body),
        }
        if function.result != TypeId::VOID && !ends_in_exit(&function.body) {
            body.out.lines("return {}; // never reached");
        }
        out.close_item();
    }
}

impl Body<'_, '_> {
    /// Leaves out the locals that nothing names: they may be of a type that this side lacks.
    fn declare_locals(&mut self) {
        let named = named_locals(self.function);
        let active_lanes = self.printer.active_lanes.get(&self.id).copied();
        for (id, local) in self.function.locals.iter() {
            let mut name = String::new();
            if named[id] {
                name = self.fresh(local.name.as_deref().unwrap_or("local"));
                let initial = if active_lanes == Some(id) { " = thread.lanes" } else { "{}" };
                emit!(self.out, "{} {name}{initial};", self.printer.memory_type(local.ty));
            }
            self.locals.push(name);
        }
    }

    fn block(&mut self, block: &Block) {
        block.iter().for_each(|inst| self.inst(inst));
        self.values.end_block();
    }

    fn inst(&mut self, inst: &Inst) {
        self.span = inst.span;
        match &inst.op {
            // Host code holds a texture as its words, and a sampler as its bits.
            Op::Texture(TextureOp::Cast, operands) => {
                self.values[inst.result.expect("a cast has a result")] = Some(self.share(operands[0]));
            }
            op if op.is_pure() => self.pure(inst),
            Op::Load(place) => self.load(inst, place),
            Op::AddressOf(place) => self.address_of(inst, place),
            Op::Store(place, value) => self.store(place, *value),
            Op::Atomic { op, place, value } => self.atomic(inst, *op, place, *value),
            Op::Call { callee, args } => self.call(inst, *callee, args),
            Op::If { condition, accept, reject } => self.branch(*condition, accept, reject),
            Op::Loop { label, body, step } => self.repeat(*label, body, step),
            Op::Switch { label, selector, cases, default } => self.switch(*label, *selector, cases, default),
            Op::Block { label, body } => {
                self.nested("", body);
                self.land_after(*label);
            }
            Op::Break(label) if self.breakable.last() == Some(label) => self.statement("break;"),
            Op::Break(label) if self.last_block == Some(*label) => self.statement("return;"),
            Op::Break(label) => {
                self.left.insert(*label);
                self.statement(&format!("goto exit{};", label.index()));
            }
            Op::Continue(label) => self.statement(&format!("goto next{};", label.index())),
            Op::Return(None) => self.statement("return;"),
            Op::Return(Some(value)) => {
                let value = self.take(*value);
                self.statement(&format!("return {value};"));
            }
            _ if self.printer.is_host() => self.host_inst(inst),
            _ => self.device_inst(inst),
        }
    }

    /// Writes a line, after a `#line` if it comes from another line of the user's than the last.
    fn statement(&mut self, text: &str) {
        self.mark_line();
        self.out.lines(text);
    }

    fn mark_line(&mut self) {
        let sources = self.printer.sources;
        // The library's files are on nobody's disk.
        let is_users = sources.file_of(self.span).is_some_and(|file| sources.file(file).on_disk);
        let location = sources.location(self.span).filter(|_| is_users);
        let Some(location) = location.filter(|it| self.line != Some((it.path, it.line))) else { return };
        match self.line.replace((location.path, location.line)) {
            Some((path, _)) if path == location.path => {
                self.out.directive(&format!("#line {}", location.line))
            }
            _ => self.out.directive(&format!(
                "#line {} {}",
                location.line,
                quoted(location.path.to_string_lossy().as_bytes())
            )),
        }
    }

    fn open(&mut self, head: &str) {
        self.flush();
        self.mark_line();
        self.out.open(head);
    }

    fn nested(&mut self, head: &str, block: &Block) {
        self.open(head);
        self.block(block);
        self.out.close("");
    }

    fn land_after(&mut self, label: Label) {
        if self.left.contains(&label) {
            emit!(self.out, "exit{}:;", label.index());
        }
    }

    fn branch(&mut self, condition: ValueId, accept: &Block, reject: &Block) {
        let condition = self.take(condition);
        if accept.is_empty() {
            return self.nested(&format!("if (!{})", condition.operand()), reject);
        }
        self.open(&format!("if ({condition})"));
        self.block(accept);
        if !reject.is_empty() {
            self.out.reopen("else");
            self.block(reject);
        }
        self.out.close("");
    }

    fn repeat(&mut self, label: Label, body: &Block, step: &Block) {
        self.open("while (true)");
        self.breakable.push(label);
        if is_continued(body, label) {
            // A `goto` may not pass a declaration that stays in scope.
            self.nested("", body);
            emit!(self.out, "next{}:;", label.index());
        } else {
            self.block(body);
        }
        self.block(step);
        self.breakable.pop();
        self.out.close("");
        self.land_after(label);
    }

    fn switch(&mut self, label: Label, selector: ValueId, cases: &[Case], default: &Block) {
        let scalar = self.lanes(selector).0;
        let selector = self.take(selector);
        self.open(&format!("switch ({selector})"));
        self.breakable.push(label);
        let head = |case: &Case| {
            let values = case.values.iter().map(|&bits| Expr::literal(Literal::from_bits(scalar, bits)));
            values.map(|value| format!("case {value}:")).collect::<Vec<_>>().join(" ")
        };
        let cases = cases.iter().filter(|case| !case.values.is_empty()).map(|case| (head(case), &case.body));
        for (head, body) in cases.chain([("default:".into(), default)]) {
            self.out.open(&head);
            self.block(body);
            if !ends_in_exit(body) {
                self.out.lines("break;");
            }
            self.out.close("");
        }
        self.breakable.pop();
        self.out.close("");
        self.land_after(label);
    }

    fn fresh(&mut self, name: &str) -> String {
        self.names.apart_from(name, &self.printer.items, &mut self.printer.macros)
    }

    fn lanes(&self, value: ValueId) -> (Scalar, u32) {
        self.function.lanes_of(&self.printer.module.types, value)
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
        self.function.literal(value).map(|literal| self.printer.literal(literal))
    }

    fn declare(&mut self, value: ValueId, expr: &Expr) -> Expr {
        let ty = self.printer.type_name(self.function.type_of(value));
        let name = self.fresh(&format!("v{}", value.index()));
        self.statement(&format!("const {ty} {name} = {expr};"));
        Expr::atom(name)
    }

    fn member(&mut self, whole: ValueId, index: u32) -> Expr {
        self.share(whole).member(&self.printer.member_suffix(self.function.type_of(whole), index))
    }

    fn discard(&mut self, expr: &Expr) {
        self.statement(&format!("{expr};"));
    }
}
