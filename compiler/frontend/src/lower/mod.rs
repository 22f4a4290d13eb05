//! Instantiation: IR for the roots of a checked program, and for every instance that they reach.

mod aggregates;
mod boundary;
mod calls;
mod descriptor_arrays;
mod differentiation;
mod dynamic;
mod entry_points;
mod expressions;
mod function;
mod globals;
mod intrinsics;
mod launches;
mod numeric;

pub mod outside;
mod pairs;
mod places;
mod print;
mod probe;
mod references;
mod roots;
mod shadows;
mod stage_io;
mod statements;
mod textures;

mod varyings;
mod words;

use std::collections::VecDeque;

use rustc_hash::{FxHashMap, FxHashSet};
use slang_autodiff::Direction;
use slang_diagnostics::{Code, Diagnostic, Span};
use slang_ir::{FuncId, Function, GlobalId, KernelId, Literal, Module};

use crate::Options;
use crate::check::{Checker, Substitution};
use crate::defs::ModuleId;
use crate::representation::{Representations, Unions};
use crate::tree::{Closure, LocalId};
use crate::ty::{Item, Ty};

/// The first fault ends the lowering of a function.
type Lowered<T> = Result<T, Diagnostic>;

/// The most functions that a program may have, which stops generics that recurse on a value.
const MAX_INSTANCES: usize = 250_000;
/// How often the sets of types behind interfaces may grow.
const MAX_ROUNDS: usize = 100;

/// A function of the IR, by what it is made from.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Instance<'a> {
    Function(Item<'a>),
    /// The initial value of a variable, field or parameter.
    Initializer(Item<'a>),
    Lambda(Ty<'a>),
    /// From the first type to the second.
    Conversion(Ty<'a>, Ty<'a>),
    Dispatch(dynamic::Dispatch<'a>),
    /// Calls what the user gives in place of a function's derivative, or of the function.
    Replacement(Item<'a>, crate::check::Replaced),
    /// The same derivative, as a derived function of [`slang_autodiff`].
    Adapter(Item<'a>, Direction),
}

enum Work<'a> {
    Instance(Instance<'a>),
    /// With the captures that are constants, and so are not passed.
    Launch(&'a Closure<'a>, Substitution<'a>, Vec<(LocalId, Literal)>),
}

/// What the functions of one module share while they are lowered.
#[derive(Default)]
struct Program<'a> {
    links_cpp: bool,
    host_roots: crate::HostRoots,
    representations: Representations<'a>,
    instances: FxHashMap<Instance<'a>, FuncId>,
    /// With the place in the user's code that first needs each.
    worklist: VecDeque<(FuncId, Work<'a>, Span)>,
    globals: FxHashMap<Item<'a>, GlobalId>,
    /// The globals that have an initializer, and the function that gives its value.
    initializers: Vec<(GlobalId, FuncId, bool)>,
    entry_points: FxHashMap<FuncId, launches::EntryPoint>,
    /// The function of each entry point.
    kernels: Vec<(KernelId, Item<'a>)>,
    /// Derivatives may still be written.
    differentiates: bool,
    rules: slang_autodiff::Rules,
    derived: FxHashMap<(FuncId, Direction), FuncId>,
    /// The types whose shadows `rules` knows.
    described: FxHashSet<Ty<'a>>,
    /// The user's own.
    forward_derivatives: Vec<FuncId>,
    errors: Vec<Diagnostic>,
    /// The work so far, in all rounds.
    steps: usize,
}

/// Faults go to the checker's diagnostics, and then the module is of no use.
pub fn program(checker: &mut Checker<'_>, root: ModuleId, options: &Options) -> Module {
    // The layout of an interface-typed value depends on every type that is stored in one, and those
    // are found by lowering. So a program that has such values is lowered until no more turn up.
    let mut unions = Unions::default();
    unions.registered = outside::registered(checker, options);
    let mut steps = 0;
    for _ in 0..MAX_ROUNDS {
        let mut module = Module { layout: options.layout, ..Module::default() };
        let mut program = Program {
            representations: Representations::new(options),
            links_cpp: options.links_cpp,
            steps,
            host_roots: options.host_roots,
            ..Program::default()
        };
        program.representations.unions = unions.clone();
        program.differentiates = checker.differentiates();
        let tentative = roots::add(&mut program, &mut module, checker, root, options);
        if program.differentiates && options.host_roots == crate::HostRoots::Evident {
            program.check_differentiable_functions(&mut module, checker);
        }
        program.drain(&mut module, checker);
        steps = program.steps;
        if checker.has_given_up() || !unions.absorb(&program.representations.unions) {
            if program.differentiates && program.errors.is_empty() && !checker.has_errors() {
                program.differentiate(&mut module, checker);
            }
            if program.errors.is_empty() && !checker.has_errors() {
                program.errors = globals::evaluate_initializers(&mut module, &program.initializers);
                program.errors.extend(launches::settle_kernels(&mut module, &program.entry_points));
                outside::describe_dynamic_types(&mut program, &mut module, checker);
                roots::keep_launching(&mut module, tentative);
                if options.has_application {
                    boundary::describe(&mut program, &mut module, checker, root);
                }
            }
            checker.diagnostics.append(&mut program.errors);
            return module;
        }
    }
    checker.error(
        Code::Limit,
        Span::NONE,
        format!("the types behind an interface still grow after {MAX_ROUNDS} rounds"),
    );
    Module::default()
}

impl<'a> Program<'a> {
    fn schedule(&mut self, module: &mut Module, work: Work<'a>, origin: Span) -> FuncId {
        let id = module.functions.push(Function::default());
        self.worklist.push_back((id, work, origin));
        id
    }

    fn instance(&mut self, module: &mut Module, instance: Instance<'a>, origin: Span) -> FuncId {
        if let Some(&known) = self.instances.get(&instance) {
            return known;
        }
        let id = self.schedule(module, Work::Instance(instance), origin);
        self.instances.insert(instance, id);
        id
    }

    fn drain(&mut self, module: &mut Module, checker: &mut Checker<'a>) {
        while let Some((id, work, origin)) = self.worklist.pop_front().filter(|_| !checker.has_given_up()) {
            if module.functions.len() > MAX_INSTANCES {
                let message = format!("the program has more functions than the limit of {MAX_INSTANCES}");
                return checker.give_up(origin, message + "; look for a generic that recurses without end");
            }
            match function::Lowering::new(module, checker, self, origin).work(id, work) {
                Ok(function) => module.functions[id] = function,
                // What made a type an error has been reported.
                Err(error) if error.code == Code::Internal && checker.has_errors() => {}
                Err(error) => self.errors.push(error),
            }
        }
    }
}
