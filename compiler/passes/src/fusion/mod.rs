//! Launch fusion: neighbouring launches over one grid become one, so that their data is fetched once.
//!
//! Each thread then runs the bodies in order. That gives the same results if, of the memory which one
//! body writes and another uses, each thread touches only its own element.

mod footprint;
mod rounding;
mod values;

use rustc_hash::FxHashMap;
use slang_diagnostics::Span;
use slang_ir::{
    Arg, Block, Builder, Function, Inst, Kernel, KernelId, Literal, Module, Op, Operands, TypeId, ValueId,
    walk, walk_blocks_mut,
};

use footprint::{Footprint, Reach, Source};
pub(crate) use rounding::round_at_stores;
use values::HostValues;

/// Bounds the size of a fused kernel.
const MAX_LAUNCHES: usize = 8;
/// WebGPU promises no more to one kernel.
const MAX_BUFFERS: usize = 8;

/// What became of a launch that follows another in its block.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct Decision {
    /// Of the later launch.
    pub span: Span,
    /// Why it is not fused with the one before it, if it is not.
    pub refusal: Option<String>,
}

/// Whether [`fuse_launches`] has anything to look at.
pub fn has_neighbouring_launches(module: &Module) -> bool {
    let has_two =
        |block: &Block| block.iter().filter(|inst| matches!(inst.op, Op::Launch { .. })).count() > 1;
    module.kernels.len() > 1
        && module.functions.values().any(|function| {
            let mut found = has_two(&function.body);
            walk(&function.body, &mut |inst| inst.op.for_each_block(|nested| found |= has_two(nested)));
            found
        })
}

/// Fused kernels are added to the module, and those that it had keep their ids.
pub fn fuse_launches(module: &mut Module) -> Vec<Decision> {
    let mut fuser = Fuser { footprints: FxHashMap::default(), decisions: Vec::new() };
    for id in module.functions.ids() {
        if !crate::rewrite::contains(&module.functions[id].body, &mut |op| matches!(op, Op::Launch { .. })) {
            continue;
        }
        let zero = module.functions[id].new_literal(Literal::u32(0));
        let (mut values, mut body) = (HostValues::new(module, id), module.functions[id].body.clone());
        walk_blocks_mut(&mut body, &mut |block| fuser.block(module, &mut values, zero, block));
        module.functions[id].body = body;
    }
    fuser.decisions.sort_by_key(|decision| decision.span.start);
    fuser.decisions.dedup();
    fuser.decisions
}

#[derive(Clone)]
struct Launch {
    kernel: KernelId,
    device: ValueId,
    grid: ValueId,
    args: Operands,
    span: Span,
    /// In its block.
    position: usize,
}

struct Fuser {
    footprints: FxHashMap<KernelId, Result<Footprint, &'static str>>,
    decisions: Vec<Decision>,
}

impl Fuser {
    fn block(&mut self, module: &mut Module, values: &mut HostValues, zero: ValueId, block: &mut Block) {
        let (mut runs, mut is_interrupted) = (Vec::<Vec<Launch>>::new(), false);
        values.forget_loads();
        for (position, inst) in block.iter().enumerate() {
            let &Op::Launch { kernel, device, grid, ref args } = &inst.op else {
                is_interrupted |= !values.note(inst);
                continue;
            };
            let launch = Launch { kernel, device, grid, args: args.clone(), span: inst.span, position };
            let Some(run) = runs.last_mut() else {
                (runs, is_interrupted) = (vec![vec![launch]], false);
                continue;
            };
            let refusal = match std::mem::take(&mut is_interrupted) {
                true => Some("host code with effects runs between them".into()),
                false => self.check(module, values, run, &launch).err(),
            };
            if refusal.is_some() {
                runs.push(vec![launch])
            } else {
                run.push(launch)
            }
            self.decisions.push(Decision { span: inst.span, refusal });
        }
        for run in runs.into_iter().rev().filter(|run| run.len() > 1) {
            let (last, earlier) = run.split_last().expect("a run has launches");
            block[last.position] = fuse(module, values, zero, &run);
            earlier.iter().rev().for_each(|launch| drop(block.remove(launch.position)));
        }
    }

    fn check(
        &mut self,
        module: &Module,
        values: &HostValues,
        run: &[Launch],
        next: &Launch,
    ) -> Result<(), String> {
        let require = |holds: bool, refusal: &str| if holds { Ok(()) } else { Err(refusal.to_owned()) };
        require(values.are_same(run[0].device, next.device), "they may be on different devices")?;
        require(values.are_same(run[0].grid, next.grid), "their grids may differ")?;
        require(run.len() < MAX_LAUNCHES, "one kernel holds no more launches")?;
        for launch in run.iter().chain([next]) {
            self.footprints.entry(launch.kernel).or_insert_with(|| Footprint::new(module, launch.kernel));
        }
        let footprint = |launch: &Launch| {
            self.footprints[&launch.kernel].as_ref().map_err(|why| format!("one of them {why}"))
        };
        let (own, kernel) = (footprint(next)?, &module.kernels[next.kernel]);
        let mut buffers: Vec<_> = own.buffers.iter().map(|source| (next, source)).collect();
        for launch in run {
            let (other, earlier) = (footprint(launch)?, &module.kernels[launch.kernel]);
            let sizes = earlier.group_size.zip(kernel.group_size);
            require(sizes.is_none_or(|(a, b)| a == b), "their group sizes differ")?;
            require(earlier.targets == kernel.targets, "they require different targets")?;
            require(other.is_precise == own.is_precise, "only one of them is `precise`")?;
            require(!(other.has_log && own.has_log), "both may print or fail, which must come in order")?;
            for (a, b) in other.accesses.iter().flat_map(|a| own.accesses.iter().map(move |b| (a, b))) {
                let are_apart = a.element != b.element
                    || launch
                        .value(&a.buffer)
                        .zip(next.value(&b.buffer))
                        .is_some_and(|(a, b)| values.are_apart(a, b));
                let are_own =
                    launch.keeps_to_itself(a.reach, values) && next.keeps_to_itself(b.reach, values);
                if (a.writes || b.writes) && !are_apart && !are_own {
                    let other = if a.name == b.name { String::new() } else { format!(" or `{}`", b.name) };
                    return Err(format!("a thread may use another thread's element of `{}`{other}", a.name));
                }
            }
            for source in &other.buffers {
                if !buffers
                    .iter()
                    .any(|&(user, known)| is_same_buffer(values, (user, known), (launch, source)))
                {
                    buffers.push((launch, source));
                }
            }
        }
        require(buffers.len() <= MAX_BUFFERS, "together they have too many buffers")
    }
}

fn is_same_buffer(
    values: &HostValues,
    (a, first): (&Launch, &Source),
    (b, second): (&Launch, &Source),
) -> bool {
    match (first, second) {
        (Source::Argument(at, path), Source::Argument(other_at, other_path)) => {
            path == other_path && values.are_same(a.args[*at], b.args[*other_at])
        }
        _ => first == second,
    }
}

impl Launch {
    /// The host's value for a parameter of the kernel, if that is a whole argument.
    fn value(&self, source: &Source) -> Option<ValueId> {
        match source {
            Source::Argument(position, path) if path.is_empty() => Some(self.args[*position]),
            _ => None,
        }
    }

    /// Whether the index is the thread's own place in this launch's grid.
    fn keeps_to_itself(&self, reach: Reach, values: &HostValues) -> bool {
        let Some([width, height, depth]) = values.components(self.grid) else { return false };
        values.number(depth) == Some(1)
            && match reach {
                Reach::Column => values.number(height) == Some(1),
                Reach::RowsOf(length) => values.number(width) == Some(length),
                Reach::RowsOfArgument(position) => values.are_same(width, self.args[position]),
                Reach::Anywhere => false,
            }
    }
}

/// Adds the kernel for a run, and gives its launch.
fn fuse(module: &mut Module, values: &HostValues, zero: ValueId, run: &[Launch]) -> Inst {
    let (span, mut args) = (run[0].span, Operands::new());
    let function = Function { builtin: true, ..Function::new("__GPU_FOREACH", TypeId::VOID, span) };
    let (mut builder, mut params) = (Builder::new(module, function), Vec::new());
    for launch in run {
        let callee = builder.module.functions[builder.module.kernels[launch.kernel].function].clone();
        let passed = callee.params.iter().zip(&launch.args).map(|(param, &arg)| {
            // One name for one buffer lets a body take what the one before wrote from a register.
            let known = args.iter().position(|&other| values.are_same(other, arg));
            Arg::Value(match known.filter(|_| !builder.module.types.is_plain_data(param.ty)) {
                Some(position) => params[position],
                None => {
                    args.push(arg);
                    params.push(builder.function.new_param(&param.name, param.ty));
                    params[params.len() - 1]
                }
            })
        });
        let args = passed.collect();
        // Nothing may call a kernel's own function.
        let callee = builder.module.functions.push(callee);
        builder.span = launch.span;
        builder.effect(Op::Call { callee, args });
    }
    builder.function.new_param(rounding::ZERO, TypeId::U32);
    args.push(zero);
    let function = builder.finish();
    let parts: Vec<_> = run.iter().map(|launch| &module.kernels[launch.kernel]).collect();
    let is_free = |name: &String| module.kernels.values().all(|kernel| kernel.name != *name);
    let kernel = Kernel {
        name: (1..)
            .map(|number| format!("{}_fused{number}", parts[0].name))
            .find(is_free)
            .unwrap_or_default(),
        title: parts.iter().map(|part| part.title.as_str()).collect::<Vec<_>>().join("+"),
        group_size: parts.iter().find_map(|part| part.group_size),
        function: module.functions.push(function),
        ..parts[0].clone()
    };
    let op =
        Op::Launch { kernel: module.kernels.push(kernel), device: run[0].device, grid: run[0].grid, args };
    Inst { op, result: None, span }
}
