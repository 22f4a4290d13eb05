//! Refuses what a target cannot run, and shows how it was reached.

use rustc_hash::FxHashMap;
use slang_diagnostics::{Code, Diagnostic};

use super::Target;
use super::reach::{Reach, Use, walk_on};
use super::target::Refusal;
use crate::layout::MatrixOrder::ColumnMajor;
use crate::{FuncId, GlobalId, KernelKind, Module, Op, Root, Space, Type, TypeId};

/// Each user function gives at most one error: the rest would follow from the first.
pub(super) fn capabilities(module: &Module, reach: &Reach) -> Vec<Diagnostic> {
    let mut faults = Faults { module, reach, blamed: Vec::new(), found: Vec::new() };
    reach.for_each_inst(module, |here, inst| {
        if let Some(refusal) = reach.target.refusal(module, &module.functions[here.function], &inst.op) {
            // A string literal is only an operand: the operation that takes it says more.
            if !matches!(inst.op, Op::Text(_)) {
                faults.refuse(here, None, refusal);
            }
        }
    });
    for (&function, used) in &reach.functions {
        let declared = &module.functions[function];
        let is_linked = match reach.target {
            Target::Host => declared.cpp_name.is_some() || module.boundary.supplies(declared),
            target => target == Target::Spirv && module.is_library && !declared.builtin,
        };
        if declared.external && !is_linked {
            let error = if declared.builtin {
                Diagnostic::error(
                    Code::WrongTarget,
                    format!("the `{}` target lacks {}", reach.target.name(), declared.name),
                )
            } else if declared.cpp_name.is_some() || module.boundary.supplies(declared) {
                let owner = if declared.cpp_name.is_some() { "C++" } else { "the application's" };
                Diagnostic::error(
                    Code::WrongTarget,
                    format!("a kernel reaches `{}`, which is {owner} code", declared.name),
                )
                .help("compute it before the launch, and pass the result to the kernel")
            } else {
                Diagnostic::error(Code::MissingBody, format!("`{}` has no body", declared.name))
                    .secondary(declared.span, "declared here")
                    .help("in a cargo build, Rust can supply a host function that is neither generic nor a method")
                    .help("C++ can define an `__extern_cpp` function, with `-target cpp` or in a cargo build whose slang.toml lists `cpp` files")
            };
            faults.report(used.unwrap_or(Use { function, span: declared.span }), "needed here", error);
        }
    }
    if faults.found.is_empty() {
        faults.check_types();
    }
    if reach.target != Target::Host {
        faults.check_parameter_writes();
        faults.check_recursion();
    } else {
        faults.check_host_addresses();
    }
    faults.found
}

/// Refuses what one kernel reaches and its stage lacks.
pub(super) fn stage(module: &Module, reach: &Reach, kind: KernelKind) -> Vec<Diagnostic> {
    let mut faults = Faults { module, reach, blamed: Vec::new(), found: Vec::new() };
    reach.for_each_inst(module, |here, inst| {
        if let Some(refusal) = kind.refusal(module, &inst.op) {
            faults.refuse(here, None, refusal);
        }
    });
    faults.found
}

/// Shows how a kernel reaches the code that a back end's `error` points at.
pub(super) fn trace(module: &Module, reach: &Reach, error: Diagnostic) -> Diagnostic {
    let (span, mut found) = (error.span(), None);
    reach.for_each_inst(module, |here, _| found = found.or((here.span == span).then_some(here)));
    let Some(here) = found.filter(|_| !span.is_none()) else { return error };
    let label = error.primary.as_ref().map(|label| label.message.clone()).filter(|label| !label.is_empty());
    with_chain(module, reach, here, label.as_deref().unwrap_or("needed here"), error)
}

/// Finds each `static` that host code writes and a kernel uses: the kernel has its own copy.
pub(super) fn stale_statics(module: &Module, host: &Reach, kernel: &Reach) -> Vec<Diagnostic> {
    let mut writes = FxHashMap::default();
    host.for_each_inst(module, |here, inst| {
        for_each_written_global(&inst.op, |id| {
            if module.globals[id].space == Space::Private
                && module.globals[id].initializer != Some(here.function)
            {
                writes.entry(id).or_insert(here.span);
            }
        });
    });
    let stale = kernel.globals.iter().filter_map(|(id, &used)| {
        let name = &module.globals[*id].name;
        let error =
            Diagnostic::error(Code::StaleStatic, format!("a kernel reads `{name}`, which host code writes"))
                .secondary(*writes.get(id)?, "host code writes it here")
                .help(format!(
                    "declare `{name}` as `uniform` instead of `static`, so that each launch copies it"
                ));
        Some(with_chain(module, kernel, used, "the kernel would see the initial value here", error))
    });
    stale.collect()
}

fn for_each_written_global(op: &Op, mut visit: impl FnMut(GlobalId)) {
    if !matches!(op, Op::Load(_) | Op::BufferLength(_)) {
        op.for_each_place(|place| {
            if let Root::Global(id) = place.root {
                visit(id);
            }
        });
    }
}

struct Faults<'a> {
    module: &'a Module,
    reach: &'a Reach,
    blamed: Vec<FuncId>,
    found: Vec<Diagnostic>,
}

impl Faults<'_> {
    fn refuse(&mut self, here: Use, ty: Option<TypeId>, refusal: Refusal) {
        let chain = self.reach.chain(here);
        let library_call = chain.get(user_depth(self.module, &chain) + 1);
        let subject = match (ty, library_call) {
            (Some(ty), _) => format!("`{}`", self.module.types.display(ty)),
            (None, Some(call)) => format!("`{}`", self.module.functions[call.function].name),
            (None, None) => "this".into(),
        };
        let (message, label, help) = match refusal {
            Refusal::NeedsHost => (
                "a kernel reaches host-only code".into(),
                format!("{subject} exists only on the host"),
                "compute it before the launch, and pass the result to the kernel",
            ),
            Refusal::NeedsDevice => (
                "host code reaches device-only code".into(),
                format!("{subject} exists only in a kernel"),
                "run it inside `__GPU_FOREACH`",
            ),
            Refusal::NeedsFragment => (
                "code outside the fragment stage reaches fragment-only code".into(),
                format!("{subject} exists only in a fragment shader"),
                "only fragments have neighbouring pixels, and can be discarded",
            ),
            Refusal::NeedsGroup => (
                "a vertex or fragment shader reaches compute-only code".into(),
                format!("{subject} needs a group of threads"),
                "move it to a compute kernel",
            ),
            Refusal::AtomicDouble => (
                format!("the `{}` target has no atomics on a `double`", self.reach.target.name()),
                format!("{subject} needs one"),
                "use a `float`, or run it on the CPU or on CUDA",
            ),
        };
        self.report(here, &label, Diagnostic::error(Code::WrongTarget, message).help(help));
    }

    fn report(&mut self, here: Use, label: &str, error: Diagnostic) {
        let chain = self.reach.chain(here);
        let blamed = chain[user_depth(self.module, &chain)].function;
        if !self.blamed.contains(&blamed) {
            self.blamed.push(blamed);
            self.found.push(with_chain(self.module, self.reach, here, label, error));
        }
    }

    /// Reports the first value or variable whose type the target cannot hold.
    fn check_types(&mut self) {
        let (module, reach) = (self.module, self.reach);
        let mut first = None;
        let mut note = |here: Use, ty: TypeId| {
            if first.is_none() && module.types.lanes(ty).is_none() {
                first = reach.target.type_refusal(module, ty).map(|refusal| (here, refusal));
            }
        };
        for &function in reach.functions.keys() {
            let declared = &module.functions[function];
            declared.params.iter().for_each(|param| note(Use { function, span: declared.span }, param.ty));
        }
        reach.for_each_inst(module, |here, inst| {
            let function = &module.functions[here.function];
            inst.result.iter().for_each(|&result| note(here, function.type_of(result)));
            inst.op.for_each_place(|place| note(here, module.root_type(function, place.root)));
        });
        if let Some((here, (ty, refusal))) = first {
            self.refuse(here, Some(ty), refusal);
        }
    }

    /// The host keeps its variables as its own language does, which for these is not as a pointer expects.
    fn check_host_addresses(&mut self) {
        let (module, reach) = (self.module, self.reach);
        let is_reordered = |ty: &Type| match ty {
            Type::Struct(record) => record.fields.iter().any(|field| field.matrix_order == Some(ColumnMajor)),
            ty => matches!(ty, Type::Matrix { .. }) && module.layout.matrix_order == ColumnMajor,
        };
        reach.for_each_inst(module, |here, inst| {
            let Op::AddressOf(place) = &inst.op else { return };
            let ty = module.root_type(&module.functions[here.function], place.root);
            let label = match place.root {
                Root::Address(..) | Root::Buffer(_) => return,
                Root::Item { .. } => "it is in a class or a `List`, which may move it",
                _ if ty == TypeId::BOOL => "a lone `bool` has one byte on the host; put it in a struct",
                _ if module.types.find_part(ty, &is_reordered).is_some() => "it holds a column-major matrix",
                _ => return,
            };
            self.report(
                here,
                label,
                Diagnostic::error(Code::Unsupported, "host code cannot take this address"),
            );
        });
    }

    fn check_parameter_writes(&mut self) {
        let (module, reach) = (self.module, self.reach);
        reach.for_each_inst(module, |here, inst| {
            for_each_written_global(&inst.op, |id| {
                // A path into a bound buffer names its elements, which may be written.
                let global = &module.globals[id];
                let mut is_element = false;
                inst.op.for_each_place(|place| {
                    is_element |= !place.path.is_empty() && matches!(module.types[global.ty], Type::Buffer(_))
                });
                if matches!(global.space, Space::Parameter(_)) && !is_element {
                    let error = Diagnostic::error(
                        Code::NotAssignable,
                        format!("a kernel cannot write the shader parameter `{}`", global.name),
                    )
                    .help("declare it `static` for a variable that each thread has, or write to a buffer");
                    self.report(here, "written here", error);
                }
            });
        });
    }

    fn check_recursion(&mut self) {
        let (module, reach) = (self.module, self.reach);
        let calls_of = |function: FuncId| {
            let mut calls = Vec::new();
            walk_on(&module.functions[function].body, reach.target, &mut |inst| {
                if let Op::Call { callee, .. } = inst.op {
                    calls.push((callee, inst.span));
                }
            });
            (function, calls)
        };
        // True while a function is on the stack, false once it is done.
        let mut open = FxHashMap::default();
        for &start in reach.functions.keys() {
            if open.contains_key(&start) {
                continue;
            }
            open.insert(start, true);
            let mut stack = vec![calls_of(start)];
            while let Some((function, calls)) = stack.last_mut() {
                let function = *function;
                let Some((callee, span)) = calls.pop() else {
                    open.insert(function, false);
                    stack.pop();
                    continue;
                };
                match open.get(&callee) {
                    Some(true) => {
                        let name = &module.functions[callee].name;
                        let error = Diagnostic::error(Code::KernelRecursion, "a kernel cannot be recursive")
                            .help("use a loop, with an array as its stack if it needs one");
                        self.report(Use { function, span }, &format!("`{name}` is called again here"), error);
                    }
                    Some(false) => {}
                    None => {
                        open.insert(callee, true);
                        stack.push(calls_of(callee));
                    }
                }
            }
        }
    }
}

/// The position of the last step of `chain` that is in the user's code.
fn user_depth(module: &Module, chain: &[Use]) -> usize {
    chain.iter().rposition(|step| !module.functions[step.function].builtin).unwrap_or(0)
}

/// Points `error` at the last place in the user's code on the way to `here`, and at each call before it.
pub(super) fn with_chain(
    module: &Module,
    reach: &Reach,
    here: Use,
    label: &str,
    mut error: Diagnostic,
) -> Diagnostic {
    let mut chain = reach.chain(here);
    chain.truncate(user_depth(module, &chain) + 1);
    let blamed = chain[chain.len() - 1].span;
    chain.retain(|step| !module.functions[step.function].builtin);
    let name = |step: &Use| module.functions[step.function].name.as_str();
    for pair in chain.windows(2) {
        error = error.secondary(pair[0].span, format!("`{}` calls `{}`", name(&pair[0]), name(&pair[1])));
    }
    if chain.len() > 1 {
        error = error.note(format!("reached by {}", chain.iter().map(name).collect::<Vec<_>>().join(" -> ")));
    }
    error.primary(blamed, label)
}
