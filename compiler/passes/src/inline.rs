//! Replaces calls with the bodies of their callees.
//!
//! Precondition:  device code, whose callees have been through this pass.
//! Postcondition: no call passes or returns a buffer or reaches a `static` that holds one, and a
//!                reference argument is a whole local or a whole reference parameter.

use rustc_hash::FxHashMap;
use slang_diagnostics::{Code, Diagnostic, Span};
use slang_ir::{
    Arg, Block, Builder, FuncId, Function, Id, Inst, Label, LocalId, Module, Op, Passing, Place, Root, Space,
    ValueId, walk_mut,
};

use crate::rewrite::{Replacements, contains, label_mut, rebuild, size};

/// The most instructions that inlining may add to one function.
const MAX_INSTRUCTIONS: usize = 250_000;

/// A library function up to this size costs less inlined than called.
const SMALL: usize = 48;

/// Which calls an [`Inliner`] replaces.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Inline {
    /// Every call, up to the limit on a function's size.
    Everything,
    /// What the postcondition takes, and small library functions.
    Required,
    /// Only what [`Inliner::choose`] names. The postcondition does not hold.
    Chosen,
}

#[derive(Clone, Copy)]
struct Summary {
    size: usize,
    always: bool,
}

/// Remembers what it has learnt about each callee.
pub struct Inliner {
    policy: Inline,
    summaries: FxHashMap<FuncId, Summary>,
    added: usize,
    replacements: Replacements,
}

impl Inliner {
    /// One inliner serves a whole module, and remembers what it learns of each callee.
    pub fn new(policy: Inline) -> Self {
        Self { policy, summaries: FxHashMap::default(), added: 0, replacements: Replacements::default() }
    }

    /// Has the calls of `callee` inlined, whatever the policy.
    pub fn choose(&mut self, module: &Module, callee: FuncId) {
        self.summaries
            .entry(callee)
            .or_insert_with(|| Summary { size: size(&module.functions[callee].body), always: true });
    }

    /// Inlines into one function. It is an error if that grows past the limit.
    pub fn inline_calls(&mut self, module: &mut Module, id: FuncId) -> Result<(), Diagnostic> {
        if !contains(&module.functions[id].body, &mut |op| matches!(op, Op::Call { .. })) {
            return Ok(());
        }
        (self.added, self.replacements) = Default::default();
        rebuild(module, id, |builder, body| self.block(builder, body, false));
        if self.added <= MAX_INSTRUCTIONS {
            return Ok(());
        }
        let Function { name, span, .. } = &module.functions[id];
        let message =
            format!("`{name}` has more than {MAX_INSTRUCTIONS} instructions once its calls are inlined");
        Err(Diagnostic::error(Code::Limit, message)
            .at(*span)
            .help("call large functions from a loop, not many times over"))
    }

    fn block(&mut self, builder: &mut Builder, block: Block, in_loop: bool) {
        builder.block.reserve(block.len());
        for mut inst in block {
            self.replacements.apply(&mut inst.op);
            if matches!(inst.op, Op::Call { callee, .. } if builder.module.functions[callee].external) {
                call_import(builder, inst);
                continue;
            }
            if let Op::Call { callee, args } = &inst.op
                && self.wants(builder.module, *callee, args)
            {
                builder.span = inst.span;
                if let (Some(old), Some(new)) = (inst.result, self.call(builder, *callee, args, in_loop)) {
                    self.replacements.insert(old, new);
                }
                continue;
            }
            let in_loop = in_loop || matches!(inst.op, Op::Loop { .. });
            inst.op.for_each_block_mut(|nested| {
                let old = std::mem::take(nested);
                *nested = builder.nested(|builder| self.block(builder, old, in_loop));
            });
            builder.append(inst);
        }
    }

    fn wants(&mut self, module: &Module, callee: FuncId, args: &[Arg]) -> bool {
        if self.policy == Inline::Chosen && !self.summaries.contains_key(&callee) {
            return false;
        }
        let summary = *self.summaries.entry(callee).or_insert_with(|| summarize(module, callee));
        let wanted = self.policy == Inline::Everything || summary.always || args.iter().any(is_awkward);
        self.added += if wanted { summary.size } else { 0 };
        wanted && self.added <= MAX_INSTRUCTIONS
    }

    fn call(
        &mut self,
        builder: &mut Builder,
        callee: FuncId,
        args: &[Arg],
        in_loop: bool,
    ) -> Option<ValueId> {
        let span = builder.span;
        let source = &builder.module.functions[callee];
        let (result_type, first_local) = (source.result, builder.function.locals.len());
        let mut body = copy_body(source, &mut builder.function, args, span);
        if in_loop {
            for local in (first_local..builder.function.locals.len()).map(LocalId::from_index) {
                let zero = builder.zero(builder.function.locals[local].ty);
                builder.store(Place::local(local), zero);
            }
        }

        let last = body.pop_if(|inst| matches!(inst.op, Op::Return(_)));
        let returns_early = contains(&body, &mut |op| matches!(op, Op::Return(_)));
        let has_result = result_type != slang_ir::TypeId::VOID;
        // Copied calls are looked at again: a reference parameter may have become an awkward place.
        if !returns_early && (last.is_some() || !has_result) {
            self.block(builder, body, in_loop);
            let Op::Return(value) = last?.op else { return None };
            return value.map(|value| self.replacements.get(value));
        }
        body.extend(last);
        let label = builder.function.new_label();
        let result = has_result.then(|| builder.temporary(result_type));
        returns_to_breaks(&mut body, label, result.as_ref());
        let body = builder.nested(|builder| self.block(builder, body, in_loop));
        builder.span = span;
        builder.effect(Op::Block { label, body });
        result.map(|place| builder.load(place))
    }
}

fn is_awkward(arg: &Arg) -> bool {
    matches!(arg, Arg::Reference(place) if !place.path.is_empty() || !matches!(place.root, Root::Local(_) | Root::Param(_)))
}

/// An import has no body to take an awkward place, so it works on a copy.
fn call_import(builder: &mut Builder, mut inst: Inst) {
    let Op::Call { args, .. } = &mut inst.op else { return };
    builder.span = inst.span;
    let mut copies = Vec::new();
    for arg in args.iter_mut().filter(|arg| is_awkward(arg)) {
        let Arg::Reference(place) = arg else { continue };
        let value = builder.load(place.clone());
        let copy = builder.spill(value);
        copies.push((std::mem::replace(place, copy.clone()), copy));
    }
    builder.append(inst);
    for (place, copy) in copies {
        let value = builder.load(copy);
        builder.store(place, value);
    }
}

fn summarize(module: &Module, id: FuncId) -> Summary {
    let function = &module.functions[id];
    let size = size(&function.body);
    let holds_buffer = |ty| !module.types.is_plain_data(ty);
    let is_buffer_static = |place: &Place| matches!(place.root, Root::Global(id) if module.globals[id].space == Space::Private && holds_buffer(module.globals[id].ty));
    let always = (function.builtin && size <= SMALL)
        || holds_buffer(function.result)
        || function.params.iter().any(|param| holds_buffer(param.ty))
        || contains(&function.body, &mut |op| {
            // Each stage samples in its own way.
            let mut found =
                module.kernels.len() > 1 && matches!(op, Op::Texture(op, _) if op.takes_derivatives());
            op.for_each_place(|place| found |= is_buffer_static(place));
            found
        });
    Summary { size, always }
}

/// The body of `source`, in terms of the values, locals and labels of `target`.
fn copy_body(source: &Function, target: &mut Function, args: &[Arg], call: Span) -> Block {
    target.precise |= source.precise;
    let first_local = target.locals.len();
    source.locals.values().for_each(|local| _ = target.locals.push(local.clone()));
    let mut labels = vec![None; source.labels.len()];
    let mut values = vec![None; source.values.len()];
    for (param, arg) in source.params.iter().zip(args) {
        if let (Passing::Value(param), Arg::Value(arg)) = (param.passing, arg) {
            values[param.index()] = Some(*arg);
        }
    }
    let mut body = source.body.clone();
    walk_mut(&mut body, &mut |inst| {
        let mut rename = |value: &mut ValueId| {
            *value = *values[value.index()].get_or_insert_with(|| target.values.push(source.values[*value]));
        };
        inst.op.for_each_operand_mut(&mut rename);
        inst.result.iter_mut().for_each(rename);
        if let Some(label) = label_mut(&mut inst.op) {
            *label = *labels[label.index()].get_or_insert_with(|| target.labels.push(source.labels[*label]));
        }
        inst.op.for_each_place_mut(|place| match place.root {
            Root::Local(local) => place.root = Root::Local(LocalId::from_index(first_local + local.index())),
            Root::Param(position) => {
                if let Arg::Reference(outer) = &args[position as usize] {
                    place.root = outer.root;
                    place.path.insert_from_slice(0, &outer.path);
                }
            }
            Root::Global(_) | Root::Buffer(_) | Root::Address(..) | Root::Item { .. } => {}
        });
        if source.builtin {
            inst.span = call;
        }
    });
    body
}

fn returns_to_breaks(body: &mut Block, label: Label, result: Option<&Place>) {
    slang_ir::walk_blocks_mut(body, &mut |block| {
        if let Some(Inst { op: Op::Return(value), span, .. }) =
            block.pop_if(|inst| matches!(inst.op, Op::Return(_)))
        {
            let store = result.zip(value).map(|(place, value)| Op::Store(place.clone(), value));
            block.extend(store.into_iter().chain([Op::Break(label)]).map(|op| Inst {
                op,
                result: None,
                span,
            }));
        }
    });
}
