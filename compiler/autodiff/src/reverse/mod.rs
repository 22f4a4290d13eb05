//! Reverse mode: the function runs once, with its effects, and then each instruction is undone in
//! the opposite order, handing the shadow of its result to its operands.

pub(crate) mod purity;
mod sums;
mod survey;
mod tape;

use slang_diagnostics::Code;
use slang_ir::{Arg, Block, Builder, FuncId, Inst, Label, Op, Passing, Place, Prim, TypeId, ValueId};
use slang_passes::{Side, optimize, unroll_loops};

use crate::activity::{Activity, Sources};
use crate::flatten::references;
use crate::forward::custom_input;
use crate::shadows::pack_values;
use crate::{Carrier, Derived, Deriver, Direction, Rules, partials};
use sums::{Sum, Sums, Term, whole};
use survey::{Nest, Survey, may_leave, staying_condition, test_of};
use tape::{Event, Tape, shallow};

impl Deriver<'_> {
    pub(crate) fn reverse(&mut self, id: FuncId) -> Derived<()> {
        loop {
            match self.undo_function(id) {
                // Writing out a loop may show how often it runs, or one inside it.
                Err(error) if error.code == Code::UnboundedLoop && unroll_loops(self.module, id) => {
                    optimize(self.module, id, Side::Host)
                }
                outcome => return outcome,
            }
        }
    }

    fn undo_function(&mut self, id: FuncId) -> Derived<()> {
        let activity =
            self.flow(id, Carrier::Float, Direction::Backward).activity(Sources::ParameterAndCalls);
        let mut function = self.module.functions[id].clone();
        let mut body = std::mem::take(&mut function.body);
        let output = body.pop_if(|inst| matches!(inst.op, Op::Return(_)));
        let survey = Survey::new(&self.module.types, &function, &body);
        let (Passing::Value(input), input_type) = (function.params[0].passing, function.params[0].ty) else {
            return Ok(());
        };
        let output_type = std::mem::replace(&mut function.result, input_type);
        let seed = function.new_param("seed", output_type);

        let rules = &self.rules;
        let mut pass = Reverse {
            rules,
            activity,
            tape: Tape::new(&survey, rules, purity::written_elements(self.module, id)),
            sums: Sums::new(&rules.shadows),
            nest: Nest::new(),
        };
        let mut builder = Builder::new(self.module, function);
        let seed = builder.spill(seed);
        let backward = builder.nested(|builder| {
            if let Some(Inst { op: Op::Return(Some(output)), .. }) = output {
                let seed = builder.load(seed.clone());
                pass.add(builder, output, whole(seed));
            }
            pass.block(builder, &body);
            let sum = pass.sums.take(builder, input);
            let shadow = pass.sums.total(builder, input_type, sum);
            builder.effect(Op::Return(Some(shadow)));
        });
        if let Some(error) = pass.tape.error {
            return Err(error);
        }
        pass.tape.replay(&mut builder, &body, &mut |builder, bound| {
            let poison = rules.shadows.poison(builder, output_type);
            builder.store(seed.clone(), poison);
            let message = format!(
                "this loop ran more than the {bound} times that its `[MaxIters]` allows, so its derivative is not known"
            );
            builder.effect(Op::Fail(Box::new(slang_ir::Failure { message, ..Default::default() })));
        });
        builder.block.extend(backward);
        self.module.functions[id] = builder.finish();
        Ok(())
    }
}

struct Reverse<'r, 'b> {
    rules: &'r Rules,
    activity: Activity,
    tape: Tape<'r, 'b>,
    sums: Sums<'r>,
    /// The loops of the forward pass around what is being undone.
    nest: Nest,
}

impl Reverse<'_, '_> {
    fn add(&mut self, builder: &mut Builder, to: ValueId, term: Term) {
        if self.activity.value(to) {
            self.sums.add(builder, to, term);
        }
    }

    fn nested(&mut self, builder: &mut Builder, undo: impl FnOnce(&mut Self, &mut Builder)) -> Block {
        builder.nested(|builder| {
            let outer = self.sums.enter();
            self.tape.known.push(Default::default());
            undo(self, builder);
            self.tape.known.pop();
            self.sums.leave(builder, outer);
        })
    }

    fn block(&mut self, builder: &mut Builder, block: &[Inst]) {
        let (certain, rest) =
            block.split_at(block.iter().position(may_leave).map_or(block.len(), |at| at + 1));
        if let Some(last) = certain.last().filter(|_| !rest.is_empty()) {
            let rest = self.nested(builder, |this, builder| this.block(builder, rest));
            self.if_passed(builder, last, rest);
        }
        certain.iter().rev().for_each(|inst| self.inst(builder, inst));
    }

    /// Runs `block` if control went on past `inst`.
    fn if_passed(&mut self, builder: &mut Builder, inst: &Inst, block: Block) {
        if block.is_empty() {
            return;
        }
        let (condition, stays) = match staying_condition(inst) {
            Some((condition, stays)) => (self.tape.primal(builder, condition), stays),
            None => (self.tape.read(builder, Event::Passed(inst), &self.nest, TypeId::BOOL), true),
        };
        let (accept, reject) = if stays { (block, Block::new()) } else { (Block::new(), block) };
        builder.effect(Op::If { condition, accept, reject });
    }

    /// The shadow of a place, if it has one.
    fn shadow(&mut self, builder: &mut Builder, place: &Place) -> Option<Place> {
        let has_shadow = self.activity.root(place.root)
            && self.rules.shadows.is_reached(builder.module, &builder.function, place, Carrier::Float);
        has_shadow.then(|| {
            let mut shadow =
                Place { root: self.sums.shadow_of(builder, place.root), path: place.path.clone() };
            shadow.for_each_operand_mut(|index| *index = self.tape.primal(builder, *index));
            shadow
        })
    }

    fn inst(&mut self, builder: &mut Builder, inst: &Inst) {
        builder.span = inst.span;
        let sum = inst.result.map(|result| self.sums.take(builder, result)).unwrap_or_default();
        match (&inst.op, inst.result) {
            (Op::Call { callee, args }, _) => self.call(builder, inst, *callee, args, sum),
            (Op::Store(place, value), _) => {
                if let Some(shadow) = self.shadow(builder, place) {
                    let term = whole(self.sums.clear(builder, shadow));
                    self.add(builder, *value, term);
                }
            }
            (Op::Block { body, .. }, _) => self.block(builder, body),
            (Op::Loop { label, body, step }, _) => self.repeat(builder, *label, body, step),
            (Op::If { .. } | Op::IfTarget { .. } | Op::Switch { .. }, _) => self.branch(builder, &inst.op),
            (op, Some(result)) if !sum.is_empty() => self.value(builder, op, result, sum),
            _ => {}
        }
    }

    fn value(&mut self, builder: &mut Builder, op: &Op, result: ValueId, sum: Sum) {
        let ty = builder.type_of(result);
        match op {
            Op::Load(place) => {
                if let Some(shadow) = self.shadow(builder, place) {
                    self.sums.add_into(builder, &shadow, sum);
                }
            }
            Op::Extract(whole, index) => {
                for mut term in sum {
                    term.path.insert(0, *index);
                    self.add(builder, *whole, term);
                }
            }
            Op::Construct(members) => {
                for Term { path, value } in sum {
                    for (&member, index) in members.iter().zip(0..) {
                        let carries = self.rules.shadows.member_carries(
                            &builder.module.types,
                            ty,
                            index,
                            Carrier::Float,
                        );
                        if carries
                            && self.activity.value(member)
                            && path.first().is_none_or(|&first| first == index)
                        {
                            let value = if path.is_empty() { builder.extract(value, index) } else { value };
                            self.add(
                                builder,
                                member,
                                Term { path: path.iter().skip(1).copied().collect(), value },
                            );
                        }
                    }
                }
            }
            &Op::Convert(operand) | &Op::Bitcast(operand) => {
                let (total, to) = (self.sums.total(builder, ty, sum), builder.lanes(operand).0);
                let back = if matches!(op, Op::Convert(_)) {
                    builder.convert(total, to)
                } else {
                    builder.bitcast(total, to)
                };
                self.add(builder, operand, whole(back));
            }
            _ => {
                let total = self.sums.total(builder, ty, sum);
                for (position, operand) in partials::operands(op).into_iter().enumerate() {
                    if self.activity.value(operand) {
                        let primal = &mut |builder: &mut Builder, value| self.tape.primal(builder, value);
                        let term = whole(partials::scale(builder, primal, op, result, position, total));
                        self.add(builder, operand, term);
                    }
                }
            }
        }
    }

    fn call(&mut self, builder: &mut Builder, inst: &Inst, callee: FuncId, args: &[Arg], sum: Sum) {
        let cleared = references(args)
            .map(|place| (place, self.shadow(builder, place).map(|shadow| self.sums.clear(builder, shadow))));
        let cleared: Vec<_> = cleared.collect();
        let Some(backward) = self.rules.custom(callee, Direction::Backward) else { return };
        let seeds = cleared
            .into_iter()
            .map(|(place, seed)| seed.unwrap_or_else(|| builder.zero(builder.place_type(place))));
        let mut seeds: Vec<_> = seeds.collect();
        seeds.extend(inst.result.map(|result| self.sums.total(builder, builder.type_of(result), sum)));
        let inputs = args.iter().enumerate().map(|(position, arg)| match arg {
            Arg::Value(value) => self.tape.primal(builder, *value),
            Arg::Reference(place) => self.tape.read(
                builder,
                Event::Argument(inst, position),
                &self.nest,
                builder.place_type(place),
            ),
        });
        let inputs: Vec<_> = inputs.collect();
        let input = custom_input(builder, backward, &inputs);
        let passed = vec![Arg::Value(input), Arg::Value(pack_values(builder, &seeds))];
        let mut shadows = builder.value(Op::Call { callee: backward, args: passed }, builder.type_of(input));
        let mut args = args;
        if self.rules.shadows.carries(&builder.module.types, builder.type_of(input), Carrier::Pointer) {
            (shadows, args) = (builder.extract(shadows, 0), &args[..args.len() - 1]);
        }
        for (arg, index) in args.iter().zip(0..) {
            let term = whole(builder.extract(shadows, index));
            match arg {
                Arg::Value(value) => self.add(builder, *value, term),
                Arg::Reference(place) => {
                    if let Some(shadow) = self.shadow(builder, place) {
                        self.sums.add_into(builder, &shadow, [term].into());
                    }
                }
            }
        }
    }

    fn branch(&mut self, builder: &mut Builder, source: &Op) {
        let mut undone = Vec::new();
        source.for_each_block(|block| {
            undone.push(self.nested(builder, |this, builder| this.block(builder, block)))
        });
        if undone.iter().all(Block::is_empty) {
            return;
        }
        let (mut op, mut undone) = (shallow(source), undone.into_iter());
        op.for_each_block_mut(|block| *block = undone.next().unwrap_or_default());
        op.for_each_operand_mut(|value| *value = self.tape.primal(builder, *value));
        if let Op::Switch { label, .. } = &mut op {
            *label = builder.function.new_label();
        }
        builder.effect(op);
    }

    fn repeat(&mut self, builder: &mut Builder, label: Label, body: &Block, step: &Block) {
        let (left, trip) = (builder.temporary(TypeId::U32), builder.function.new_value(TypeId::U32));
        self.tape.trips.insert(label, trip);
        self.nest.push(label);
        // A test that has nothing to undo is left out, with the trip that fails it.
        let skipped = test_of(label, body)
            .map(|at| at + 1)
            .filter(|&end| !body[..end].iter().any(|inst| self.has_work(inst)))
            .unwrap_or(0);
        let undone = self.nested(builder, |this, builder| {
            let accept = this.nested(builder, |this, builder| this.block(builder, step));
            if body[skipped..].iter().any(may_leave) && !accept.is_empty() {
                let condition = this.tape.read(builder, Event::Stepped(label), &this.nest, TypeId::BOOL);
                builder.effect(Op::If { condition, accept, reject: Block::new() });
            } else {
                builder.block.extend(accept);
            }
            this.block(builder, &body[skipped..]);
        });
        self.nest.pop();
        if undone.is_empty() {
            return;
        }
        let repeat = &self.tape.survey.loops[&label];
        let trips = match repeat.most_trips.filter(|_| repeat.is_exact && skipped > 0) {
            Some(trips) => builder.u32(trips),
            None => self.tape.read(builder, Event::Trips(label, skipped), &self.nest, TypeId::U32),
        };
        builder.store(left.clone(), trips);
        let label = builder.function.new_label();
        let body = builder.nested(|builder| {
            let (remaining, zero, one) = (builder.load(left.clone()), builder.u32(0), builder.u32(1));
            let is_done = builder.prim(Prim::Eq, &[remaining, zero]);
            builder.when(is_done, |builder| builder.effect(Op::Break(label)));
            builder.append(Inst {
                op: Op::Prim(Prim::Sub, [remaining, one][..].into()),
                result: Some(trip),
                span: builder.span,
            });
            builder.store(left, trip);
            builder.block.extend(undone);
        });
        builder.effect(Op::Loop { label, body, step: Block::new() });
    }

    /// Whether undoing `inst` may take any instruction.
    fn has_work(&self, inst: &Inst) -> bool {
        let mut found = inst.result.is_some_and(|result| self.activity.value(result))
            || matches!(inst.op, Op::Call { callee, .. } if self.rules.custom(callee, Direction::Backward).is_some());
        slang_passes::rewrite::for_each_write(&inst.op, |place| found |= self.activity.root(place.root));
        inst.op.for_each_block(|block| found = found || block.iter().any(|inst| self.has_work(inst)));
        found
    }
}
