//! Makes the function that is differentiated: one parameter, one `return`, and no call but those
//! that have a derivative of their own or none.

use slang_diagnostics::{Code, Diagnostic, Span};
use slang_ir::{
    Arg, Builder, FuncId, Function, Inst, Op, Passing, Place, Root, Step, TypeId, ValueId, walk, walk_mut,
};
use slang_passes::rewrite::expand;
use slang_passes::{Inline, Inliner, Side, optimize};

use crate::activity::Flow;
use crate::reverse::purity::{Purity, purity};
use crate::shadows::{ends, pack, pack_values};
use crate::{Carrier, Derived, Deriver, Direction, Marks, Treatment, lost};

/// A function `I -> O` that calls `callee`.
fn caller(module: &mut slang_ir::Module, callee: FuncId) -> Function {
    let Function { name, span, params, result, .. } = &module.functions[callee];
    let (name, span, params, result) = (name.clone(), *span, params.clone(), *result);
    let [input, output] = ends(&mut module.types, &module.functions[callee]);
    let mut builder = Builder::new(module, Function::new(name, output, span));
    let input = builder.function.new_param("input", input);
    let args =
        params.iter().zip(0..).map(|(param, index)| match (builder.extract(input, index), param.passing) {
            (value, Passing::Reference) => Arg::Reference(builder.spill(value)),
            (value, _) => Arg::Value(value),
        });
    let args: Vec<_> = args.collect();
    let result = builder.call(callee, args.clone(), result);
    let mut outputs: Vec<_> = references(&args).map(|place| builder.load(place.clone())).collect();
    outputs.extend(result);
    let output = pack_values(&mut builder, &outputs);
    builder.effect(Op::Return(Some(output)));
    builder.finish()
}

pub(crate) fn references(args: &[Arg]) -> impl Iterator<Item = &Place> {
    args.iter().filter_map(|arg| if let Arg::Reference(place) = arg { Some(place) } else { None })
}

impl Deriver<'_> {
    /// A new flat function `I -> O` for `primal`, which loses no derivative by accident.
    pub(crate) fn root(&mut self, primal: FuncId, direction: Direction) -> Derived<FuncId> {
        let root = caller(self.module, primal);
        let root = self.module.functions.push(root);
        self.inline_calls(root, direction)?;
        if !self.rules.shadows.pointers.is_empty() {
            self.forward(root, Carrier::Pointer);
        }
        // The second round splits what the first has found to be indexed by constants.
        (0..2).for_each(|_| optimize(self.module, root, Side::Host));
        lost::check(&self.flow(root, Carrier::Float, direction))?;
        Ok(root)
    }

    pub(crate) fn flow(&self, id: FuncId, carrier: Carrier, direction: Direction) -> Flow<'_> {
        Flow {
            module: self.module,
            function: &self.module.functions[id],
            rules: &self.rules,
            carrier,
            direction,
        }
    }

    fn flat_copy(&mut self, id: FuncId, direction: Direction, at: Span) -> Derived<FuncId> {
        match self.flat.get(&(id, direction)) {
            Some(Some(known)) => return known.clone(),
            Some(None) => {
                let message = format!(
                    "`{}` is recursive, so it cannot be differentiated",
                    self.module.functions[id].name
                );
                return Err(Diagnostic::error(Code::Unsupported, message).at(at));
            }
            None => self.flat.insert((id, direction), None),
        };
        let copy = self.module.functions.push(self.module.functions[id].clone());
        self.detach_constants(copy, &self.rules.marks.get(&id).cloned().unwrap_or_default());
        let made = self.inline_calls(copy, direction).map(|()| copy);
        self.flat.insert((id, direction), Some(made.clone()));
        made
    }

    fn inline_calls(&mut self, id: FuncId, direction: Direction) -> Derived<()> {
        let mut calls = Vec::new();
        walk(&self.module.functions[id].body, &mut |inst| {
            if let Op::Call { callee, .. } = inst.op {
                calls.push((callee, inst.span));
            }
        });
        let (mut inliner, mut callees) = (Inliner::new(Inline::Chosen), Vec::new());
        for (callee, span) in calls {
            let (callee, is_inlined) = self.callee(callee, direction, span)?;
            if is_inlined {
                inliner.choose(self.module, callee);
            }
            callees.push(callee);
        }
        let mut callees = callees.into_iter();
        walk_mut(&mut self.module.functions[id].body, &mut |inst| {
            if let Op::Call { callee, .. } = &mut inst.op {
                *callee = callees.next().unwrap_or(*callee);
            }
        });
        inliner.inline_calls(self.module, id)?;
        // That would take pointers apart.
        if self.rules.shadows.pointers.is_empty() {
            optimize(self.module, id, Side::Host);
        }
        Ok(())
    }

    /// What derived code calls in place of `id`, and whether it is to be inlined.
    fn callee(&mut self, mut id: FuncId, direction: Direction, at: Span) -> Derived<(FuncId, bool)> {
        self.write(id)?;
        if self.derived.get(&id) == Some(&Direction::Backward) {
            let error = Diagnostic::error(
                Code::Unsupported,
                "code that calls `bwd_diff` cannot be differentiated again",
            );
            return Err(error.at(at).help("use `fwd_diff` for the inner derivative"));
        }
        id = self.rules.marks.get(&id).and_then(|marks| marks.substitute).unwrap_or(id);
        let marks = self.rules.marks.get(&id).cloned().unwrap_or_default();
        if let (Direction::Backward, None, Some(forward)) = (direction, marks.backward, marks.forward) {
            // A forward derivative usually calls its primal function, for the value alone.
            self.rules
                .marks
                .insert(id, Marks { treatment: Treatment::Opaque, forward: None, ..marks.clone() });
            let backward = Some(self.transposed(id, forward)?);
            self.rules.marks.insert(id, Marks { backward, ..marks.clone() });
        }
        let is_leaf = marks.treatment != Treatment::Body || self.module.functions[id].external;
        if is_leaf || self.rules.custom(id, direction).is_some() {
            return Ok((id, false));
        }
        let copy = self.flat_copy(id, direction, at)?;
        let is_checkpoint = direction == Direction::Backward && marks.recompute == Some(true);
        if !is_checkpoint || purity(self.module, copy, &[]) == Purity::Writes {
            return Ok((copy, true));
        }
        if !self.rules.marks.contains_key(&copy) {
            let backward = Some(self.derive(copy, direction)?);
            self.rules.marks.insert(copy, Marks { backward, recompute: Some(true), ..Marks::default() });
        }
        Ok((copy, false))
    }

    /// The backward function that a user's forward one implies: that is linear in the shadow that it takes.
    fn transposed(&mut self, id: FuncId, forward: FuncId) -> Derived<FuncId> {
        let (input, pair) =
            (self.module.functions[forward].params[0].ty, self.module.functions[forward].result);
        let (output, span) = (self.module.types.member(pair, 0), self.module.functions[id].span);
        let linear = self.module.functions.push(self.module.functions[forward].clone());
        self.rules.marks.insert(linear, Marks { constant_params: vec![0], ..Marks::default() });
        let derived = self.derive(linear, Direction::Backward)?;
        let both = pack(&mut self.module.types, [input, input]);
        if self.module.functions[derived].result != both {
            let message = "a function of differentiable pointers needs its own `[BackwardDerivative]`";
            return Err(Diagnostic::error(Code::Unsupported, message).at(span));
        }

        let mut builder =
            Builder::new(self.module, Function { builtin: true, ..Function::new("transposed", input, span) });
        let (given, seed) =
            (builder.function.new_param("input", input), builder.function.new_param("seed", output));
        let (no_input, no_output) = (builder.zero(input), builder.zero(output));
        let (inputs, seeds) =
            (pack_values(&mut builder, &[given, no_input]), pack_values(&mut builder, &[no_output, seed]));
        let args = vec![Arg::Value(inputs), Arg::Value(pack_values(&mut builder, &[seeds]))];
        let shadows = builder.value(Op::Call { callee: derived, args }, both);
        let shadow = builder.extract(shadows, 1);
        builder.effect(Op::Return(Some(shadow)));
        let function = builder.finish();
        Ok(self.module.functions.push(function))
    }

    /// Passes what carries no derivative through a call, which later passes cannot see through.
    fn detach_constants(&mut self, id: FuncId, marks: &Marks) {
        let Self { module, rules, helpers, .. } = self;
        let crate::Rules { marks: all_marks, shadows, .. } = rules;
        let mut detach = |builder: &mut Builder, value: ValueId, is_sink: bool| {
            let (ty, types) = (builder.type_of(value), &builder.module.types);
            if ![Carrier::Float, Carrier::Pointer]
                .into_iter()
                .any(|carrier| shadows.carries(types, ty, carrier))
            {
                return value;
            }
            let callee = *helpers.entry((ty, is_sink)).or_insert_with(|| {
                let mut identity = Function { builtin: true, ..Function::new("detach", ty, Span::NONE) };
                let op = Op::Return(Some(identity.new_param("value", ty)));
                identity.body.push(Inst { op, result: None, span: Span::NONE });
                let (id, treatment) = (
                    builder.module.functions.push(identity),
                    if is_sink { Treatment::Sink } else { Treatment::Constant },
                );
                all_marks.insert(id, Marks { treatment, ..Marks::default() });
                id
            });
            builder.value(Op::Call { callee, args: vec![Arg::Value(value)] }, ty)
        };
        let is_constant = |builder: &Builder, place: &Place| {
            let mut ty = builder.module.root_type(&builder.function, place.root);
            let is_param =
                matches!(place.root, Root::Param(at) if marks.constant_params.contains(&(at as usize)));
            let is_field = place.path.iter().any(|step| {
                let (whole, index) = (ty, if let Step::Field(index) = step { *index } else { 0 });
                ty = builder.module.types.member(whole, index);
                shadows.constant_fields.contains(&(whole, index))
            });
            matches!(place.root, Root::Local(_) | Root::Param(_)) && (is_param || is_field)
        };
        let params = module.functions[id].params.clone();
        let is_constant_value = |value: ValueId| {
            marks.constant_params.iter().any(|&at| params[at].passing == Passing::Value(value))
        };
        expand(module, id, |builder, mut inst| {
            inst.op.for_each_operand_mut(|value| {
                if is_constant_value(*value) {
                    *value = detach(builder, *value, false);
                }
            });
            let is_detached = match &mut inst.op {
                // Derived code runs no clean-up after a fault.
                Op::OnFault { body, .. } => {
                    std::mem::take(body).into_iter().for_each(|inst| builder.append(inst));
                    return None;
                }
                Op::Load(place) => is_constant(builder, place),
                Op::Extract(whole, index) => {
                    shadows.constant_fields.contains(&(builder.type_of(*whole), *index))
                }
                Op::Store(place, value) if is_constant(builder, place) => {
                    let is_param = matches!(place.root, Root::Param(at) if marks.constant_params.contains(&(at as usize)));
                    *value = detach(builder, *value, !is_param && !builder.function.builtin);
                    false
                }
                Op::Construct(members) => {
                    let ty = inst.result.map_or(TypeId::VOID, |result| builder.type_of(result));
                    // A value may be viewed through an interface that is not differentiable.
                    let is_union =
                        members.iter().any(|&member| shadows.payloads.contains(&builder.type_of(member)));
                    for (member, index) in members.iter_mut().zip(0..) {
                        if shadows.constant_fields.contains(&(ty, index)) {
                            *member = detach(builder, *member, !builder.function.builtin && !is_union);
                        }
                    }
                    false
                }
                Op::Return(Some(value)) if marks.constant_result => {
                    *value = detach(builder, *value, false);
                    false
                }
                _ => false,
            };
            let result = inst.result.filter(|_| is_detached);
            let mut passed = Vec::new();
            if let Op::Call { args, .. } = &inst.op {
                passed.extend(references(args).filter(|place| is_constant(builder, place)).cloned());
            }
            let mut detach_in_place = |builder: &mut Builder| {
                for place in &passed {
                    let value = builder.load(place.clone());
                    let detached = detach(builder, value, false);
                    (detached != value).then(|| builder.store(place.clone(), detached));
                }
            };
            detach_in_place(builder);
            builder.append(inst);
            detach_in_place(builder);
            result.map(|result| detach(builder, result, false))
        });
    }
}
