//! The state of lowering one function, and its parameters and locals.

use rustc_hash::FxHashMap;
use slang_diagnostics::{Code, Diagnostic, Span};
use slang_ir::{
    Block, Builder, FuncId, Function, Id, Label, Module, Op, Param, Passing, Place, Root, Type, TypeId,
    ValueId,
};
use slang_syntax::ast::{DeclKind, Modifiers};

use super::places::Lvalue;
use super::{Instance, Lowered, Program, Work};
use crate::check::{Checker, Substitution};

use crate::tree::{Body, JumpTarget, Local, LocalId, Mode, Stmt};
use crate::ty::{Head, Item, Ty};

/// Statements, expressions and values, in all instances together.
const MAX_STEPS: usize = 2_000_000;

/// Where `break`, `continue` or an error goes.
#[derive(Clone)]
pub(super) struct Jump {
    pub exit: Label,
    /// The block that `continue` leaves, for a loop that tests last.
    pub body: Option<Label>,
    /// Where a handler wants the error.
    pub error: Option<Place>,
    /// How many `defer`s stand outside.
    pub defers: usize,
}

pub(super) struct Lowering<'a, 'l> {
    pub b: Builder<'l>,
    pub checker: &'l mut Checker<'a>,
    pub program: &'l mut Program<'a>,
    pub substitution: Substitution<'a>,
    /// The place in the user's code that needs this function.
    pub origin: Span,
    /// The source of the function is the library's.
    in_library: bool,
    declared: &'a [Local<'a>],
    locals: Vec<Option<Lvalue<'a>>>,
    pub jumps: FxHashMap<JumpTarget, Jump>,
    /// Each with the flag that says whether it is still to run.
    pub defers: Vec<(&'a Stmt<'a>, Place)>,
    pub loop_depth: u32,
    /// It stands under a `no_diff`.
    pub calls_are_constant: bool,
    /// The parameter through which the function throws.
    pub thrown: Option<Place>,
}

impl<'a, 'l> Lowering<'a, 'l> {
    pub fn new(
        module: &'l mut Module,
        checker: &'l mut Checker<'a>,
        program: &'l mut Program<'a>,
        origin: Span,
    ) -> Self {
        Self {
            b: Builder::new(module, Function::new("", TypeId::VOID, origin)),
            checker,
            program,
            substitution: Substitution::default(),
            origin,
            in_library: false,
            declared: &[],
            locals: Vec::new(),
            jumps: FxHashMap::default(),
            defers: Vec::new(),
            loop_depth: 0,
            calls_are_constant: false,
            thrown: None,
        }
    }

    pub fn work(mut self, id: FuncId, work: Work<'a>) -> Lowered<Function> {
        match work {
            Work::Instance(Instance::Function(item)) => {
                self.describe(item);
                self.note_entry_point(id, item)?;
                self.function(item)?;
                if self.program.differentiates {
                    self.mark(id, item);
                }
            }
            Work::Instance(Instance::Replacement(item, replaces)) => self.replacement(item, replaces)?,
            Work::Instance(Instance::Adapter(item, direction)) => self.adapter(item, direction)?,
            Work::Instance(Instance::Initializer(item)) => {
                self.describe(item);
                let body = self
                    .checker
                    .body(item.def)
                    .ok_or_else(|| Diagnostic::internal("an initializer is missing"))?;
                self.substitution = self.checker.substitution(item);
                self.body(body, 0)?;
            }
            Work::Instance(Instance::Lambda(ty)) => {
                let (closure, owner) =
                    self.checker.as_lambda(ty).ok_or_else(|| Diagnostic::internal("a lambda is missing"))?;
                (self.b.function.name, self.b.function.span) = ("lambda".into(), closure.span);
                self.substitution = self.checker.substitution(owner);
                self.body(&closure.body, 0)?;
            }
            Work::Instance(Instance::Conversion(from, to)) => {
                (self.b.function.name, self.b.function.builtin) = (self.checker.show(to), true);
                let body = self.checker.conversion(from, to, self.origin);
                self.body(&body, 0)?;
            }
            Work::Instance(Instance::Dispatch(dispatch)) => self.dispatcher(dispatch)?,
            Work::Launch(closure, substitution, constants) => {
                self.substitution = substitution;
                self.launch_body(closure, &constants)?;
            }
        }
        self.program.steps += self.b.function.values.len();
        let mut function = self.b.finish();
        // Most blocks are short, and their spare room would be a third of a large module.
        slang_ir::walk_blocks_mut(&mut function.body, &mut Block::shrink_to_fit);
        Ok(function)
    }

    /// Counts statements and expressions, each time that one is written out.
    pub fn spend(&mut self, steps: usize) -> Lowered<()> {
        self.program.steps += steps;
        if self.program.steps + self.b.function.values.len() > MAX_STEPS {
            let message = format!("the program is larger than the limit of {MAX_STEPS} operations");
            self.checker.give_up(self.user_span(), message);
        }
        if self.checker.has_given_up() { Err(Diagnostic::internal("a limit was passed")) } else { Ok(()) }
    }

    /// Names the function for `item`.
    pub fn describe(&mut self, item: Item<'a>) {
        self.in_library = self.checker.defs.is_library(item.def);
        self.b.span = self.checker.defs[item.def].span();
        self.b.function.name = self.checker.show_item(item);
        self.b.function.span = self.b.span;
        self.b.function.builtin = self.in_library;
    }

    fn function(&mut self, item: Item<'a>) -> Lowered<()> {
        if let Some(derivative) = self.checker.derivative(item.def) {
            return self.derivative(item, derivative);
        }
        if let Some(name) = self.checker.intrinsic(item.def) {
            let (params, (declared, result, _)) = (self.declare_signature(item)?, self.parameters_of(item));
            let args = params.into_iter().zip(declared).map(|(param, (_, mode))| (param, mode)).collect();
            let value = self.intrinsic(name, item, args, result)?;
            self.b.effect(Op::Return(value));
            return Ok(());
        }
        let defs = &self.checker.defs;
        let is_free = item.args.is_empty() && matches!(defs.parent(item.def).kind(), DeclKind::Namespace(_));
        let is_cpp = self.program.links_cpp
            && is_free
            && defs[item.def].has(Modifiers::EXTERN_CPP)
            && !defs[item.def].has_attribute("TorchEntryPoint");
        // C++ has a `main` of its own.
        self.b.function.cpp_name =
            Some(defs[item.def].name()).filter(|&name| is_cpp && name != "main").map(Into::into);
        let found = if self.checker.requirement_this(item).is_some() {
            let found = self.checker.implementation(item);
            // A witness only forwards, unless it is the interface's own default.
            let default = self.checker.body(item.def);
            self.b.function.builtin |=
                !found.as_ref().zip(default).is_some_and(|((body, _), default)| std::ptr::eq(*body, default));
            Some(found.ok_or_else(|| {
                self.error(
                    Code::MissingRequirement,
                    format!("`{}` has no implementation", self.b.function.name),
                )
            })?)
        } else {
            self.checker.body(item.def).map(|body| (body, self.checker.substitution(item)))
        };
        match found {
            Some((body, substitution)) => {
                self.substitution = substitution;
                self.body(body, 0)
            }
            None => {
                self.b.function.external = true;
                self.declare_signature(item).map(drop)
            }
        }
    }

    /// Gives the function the parameters and result of `item`, and returns the parameters.
    pub fn declare_signature(&mut self, item: Item<'a>) -> Lowered<Vec<Lvalue<'a>>> {
        let (params, result, throws) = self.parameters_of(item);
        self.b.function.result = self.result_type(result)?;
        let params = params.into_iter().map(|(ty, mode)| self.parameter("", ty, mode)).collect();
        self.declare_thrown(throws)?;
        params
    }

    /// The parameters of `item`, `this` first; its result; and what it throws.
    pub fn parameters_of(&mut self, item: Item<'a>) -> (Vec<(Ty<'a>, Mode)>, Ty<'a>, Option<Ty<'a>>) {
        let signature = self.checker.signature(item.def);
        let mut instantiate = |ty| self.checker.instantiate(ty, item);
        (
            signature.all().map(|(ty, mode)| (instantiate(ty), mode)).collect(),
            instantiate(signature.result),
            signature.throws.map(instantiate),
        )
    }

    pub fn parameter(&mut self, name: &str, ty: Ty<'a>, mode: Mode) -> Lowered<Lvalue<'a>> {
        let ty = self.ir_type(ty)?;
        if mode == Mode::In {
            return Ok(Lvalue::Value(self.b.function.new_param(name, ty)));
        }
        self.b.function.params.push(Param { name: name.into(), ty, passing: Passing::Reference });
        Ok(Lvalue::Place(Place::new(Root::Param(self.b.function.params.len() as u32 - 1))))
    }

    /// A function that throws has a last parameter: whether it did, and the error.
    pub fn outcome_type(&mut self, error: Ty<'a>) -> Ty<'a> {
        let error = self.concrete(error);
        self.checker.make(Head::Pack, &[Ty::BOOL, error])
    }

    fn declare_thrown(&mut self, throws: Option<Ty<'a>>) -> Lowered<()> {
        if let Some(error) = throws {
            let outcome = self.outcome_type(error);
            if let Lvalue::Place(place) = self.parameter("outcome", outcome, Mode::InOut)? {
                self.thrown = Some(place);
            }
        }
        Ok(())
    }

    pub fn open_locals(&mut self, body: &Body<'a>) {
        self.declared = body.locals;
        self.locals.resize(body.locals.len(), None);
    }

    /// The first `bound` parameters have their values already.
    pub fn body(&mut self, body: &Body<'a>, bound: usize) -> Lowered<()> {
        self.open_locals(body);
        self.b.function.precise = body.precise;
        self.b.function.result = self.result_type(body.result)?;
        for &(local, mode) in &body.params[bound..] {
            let Local { name, ty, .. } = body.locals[local.index()];
            match self.parameter(name, ty, mode)? {
                Lvalue::Value(value) => self.define(local, value),
                place => self.locals[local.index()] = Some(place),
            }
        }
        self.declare_thrown(body.throws)?;
        self.statement(&body.code)?;
        if self.b.function.result != TypeId::VOID {
            self.return_zero();
        }
        Ok(())
    }

    pub fn return_zero(&mut self) {
        let result = self.b.function.result;
        let zero = (result != TypeId::VOID).then(|| self.b.zero(result));
        self.b.effect(Op::Return(zero));
    }

    /// A local that is never written is just its value, unless it may be indexed at run time.
    pub fn needs_memory(&self, local: LocalId, ty: TypeId) -> bool {
        self.declared[local.index()].assigned
            || self.b.module.types.find_part(ty, &|part| matches!(part, Type::Array(..))).is_some()
    }

    pub fn define(&mut self, local: LocalId, value: ValueId) {
        let ty = self.b.type_of(value);
        if self.needs_memory(local, ty) {
            let place = self.allocate(local, ty);
            self.b.store(place, value);
        } else {
            self.define_as(local, value);
        }
    }

    /// Makes the local stand for `value`, even if the source steps it.
    pub fn define_as(&mut self, local: LocalId, value: ValueId) {
        self.locals[local.index()] = Some(Lvalue::Value(value));
    }

    pub fn allocate(&mut self, local: LocalId, ty: TypeId) -> Place {
        let name = Some(self.declared[local.index()].name).filter(|name| !name.is_empty()).map(String::from);
        let place = Place::local(self.b.function.locals.push(slang_ir::Local { name, ty }));
        self.locals[local.index()] = Some(Lvalue::Place(place.clone()));
        place
    }

    pub fn local(&mut self, local: LocalId) -> Lowered<Lvalue<'a>> {
        if let Some(known) = &self.locals[local.index()] {
            return Ok(known.clone());
        }
        // Its declaration stands in a part of a `switch` that never runs.
        let ty = self.ir_type(self.declared[local.index()].ty)?;
        Ok(Lvalue::Place(self.allocate(local, ty)))
    }

    /// A type or constant of the generic body, in this instance.
    pub fn concrete(&mut self, ty: Ty<'a>) -> Ty<'a> {
        self.checker.substitute(ty, &self.substitution)
    }

    pub fn ir_type(&mut self, ty: Ty<'a>) -> Lowered<TypeId> {
        let ty = self.concrete(ty);
        let lowered = self.program.representations.ir_type(self.checker, &mut self.b.module.types, ty);
        lowered.map_err(|error| self.locate(error))
    }

    pub fn result_type(&mut self, ty: Ty<'a>) -> Lowered<TypeId> {
        if self.concrete(ty) == Ty::VOID { Ok(TypeId::VOID) } else { self.ir_type(ty) }
    }

    /// The present place in the user's code.
    pub fn user_span(&self) -> Span {
        if self.in_library { self.origin } else { self.b.span }
    }

    fn locate(&self, error: Diagnostic) -> Diagnostic {
        let error = error.at(self.user_span());
        if self.in_library || self.origin == self.b.span || !self.b.function.name.contains('<') {
            return error;
        }
        error.secondary(self.origin, format!("`{}` is required from here", self.b.function.name))
    }

    pub fn error(&self, code: Code, message: impl Into<String>) -> Diagnostic {
        self.locate(Diagnostic::error(code, message))
    }

    pub fn instance(&mut self, instance: Instance<'a>) -> FuncId {
        let origin = self.user_span();
        self.program.instance(self.b.module, instance, origin)
    }

    /// Collects what `lower` appends as a block of its own.
    pub fn nested(&mut self, lower: impl FnOnce(&mut Self) -> Lowered<()>) -> Lowered<Block> {
        let outer = std::mem::take(&mut self.b.block);
        lower(self)?;
        Ok(std::mem::replace(&mut self.b.block, outer))
    }
}
