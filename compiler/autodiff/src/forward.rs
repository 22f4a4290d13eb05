//! Forward mode: beside each instruction of a flat function, one that computes its shadow.

use rustc_hash::FxHashMap;
use slang_ir::{Arg, Builder, FuncId, Function, Inst, Op, Passing, Place, Root, ValueId};
use slang_passes::rewrite::{expand_block, rebuild};

use crate::activity::{Activity, Sources};
use crate::flatten::references;
use crate::shadows::{add, pack, pack_values};
use crate::{Carrier, Deriver, Direction, Rules, partials};

impl Deriver<'_> {
    /// For pointers, the function keeps its result, and takes their shadows in its one parameter.
    pub(crate) fn forward(&mut self, id: FuncId, carrier: Carrier) {
        let activity = self.flow(id, carrier, Direction::Forward).activity(Sources::ParameterAndCalls);
        let rules = &mut self.rules;
        rebuild(self.module, id, |builder, body| {
            let mut pass = Forward {
                rules,
                carrier,
                activity,
                values: FxHashMap::default(),
                locals: FxHashMap::default(),
            };
            let ty = builder.function.params[0].ty;
            let Passing::Value(input) = builder.function.params[0].passing else { return };
            if carrier == Carrier::Float {
                pass.values.insert(input, builder.function.new_param("shadow", ty));
                builder.function.result = pack(&mut builder.module.types, [builder.function.result; 2]);
            } else if pass.activity.value(input) {
                builder.function.params.clear();
                let both = builder.function.new_param("input", pack(&mut builder.module.types, [ty; 2]));
                builder.append(Inst { op: Op::Extract(both, 0), result: Some(input), span: builder.span });
                pass.values.insert(input, builder.extract(both, 1));
            }
            expand_block(builder, body, &mut |builder, inst| pass.inst(builder, inst));
        });
    }
}

struct Forward<'r> {
    rules: &'r mut Rules,
    carrier: Carrier,
    activity: Activity,
    values: FxHashMap<ValueId, ValueId>,
    locals: FxHashMap<Root, Root>,
}

impl Forward<'_> {
    fn shadow(&self, builder: &mut Builder, value: ValueId) -> ValueId {
        self.values.get(&value).copied().unwrap_or_else(|| builder.zero(builder.type_of(value)))
    }

    fn place(&mut self, builder: &mut Builder, place: &Place) -> Option<Place> {
        let has_shadow = self.activity.root(place.root)
            && self.rules.shadows.is_reached(builder.module, &builder.function, place, self.carrier);
        has_shadow.then(|| {
            let ty = builder.module.root_type(&builder.function, place.root);
            let root = *self.locals.entry(place.root).or_insert_with(|| builder.temporary(ty).root);
            Place { root, path: place.path.clone() }
        })
    }

    /// The value and the shadow that an argument has before the call.
    fn argument(&mut self, builder: &mut Builder, arg: &Arg) -> (ValueId, ValueId) {
        match arg {
            Arg::Value(value) => (*value, self.shadow(builder, *value)),
            Arg::Reference(place) => {
                let value = builder.load(place.clone());
                let shadow = self.place(builder, place).map(|shadow| builder.load(shadow));
                (value, shadow.unwrap_or_else(|| self.shadow(builder, value)))
            }
        }
    }

    fn inst(&mut self, builder: &mut Builder, inst: Inst) {
        match &inst.op {
            Op::Return(Some(value)) if self.carrier == Carrier::Float => {
                let both = [*value, self.shadow(builder, *value)];
                let both = pack_values(builder, &both);
                return builder.effect(Op::Return(Some(both)));
            }
            Op::Call { callee, args } => return self.call(builder, *callee, args, inst.result),
            Op::Store(place, value) => {
                if let Some(place) = self.place(builder, place) {
                    let shadow = self.shadow(builder, *value);
                    builder.store(place, shadow);
                }
            }
            _ => {}
        }
        let Some(result) = inst.result.filter(|&result| self.activity.value(result)) else {
            return builder.append(inst);
        };
        let mut op = inst.op.clone();
        builder.append(inst);
        let shadow = match &mut op {
            Op::Load(place) => self.place(builder, place).map(|place| builder.load(place)),
            Op::Prim(..) => {
                let active = partials::operands(&op)
                    .into_iter()
                    .enumerate()
                    .filter_map(|(at, value)| Some((at, *self.values.get(&value)?)));
                let terms: Vec<_> = active
                    .map(|(at, shadow)| {
                        partials::scale(builder, &mut |_, value| value, &op, result, at, shadow)
                    })
                    .collect();
                terms.into_iter().reduce(|a, b| add(builder, a, b))
            }
            Op::Select { condition, accept, reject } => {
                let [accept, reject] = [*accept, *reject].map(|value| self.shadow(builder, value));
                Some(builder.select(*condition, accept, reject))
            }
            // The others only move their operands.
            _ => {
                op.for_each_operand_mut(|value| *value = self.shadow(builder, *value));
                Some(builder.value(op, builder.type_of(result)))
            }
        };
        self.values.extend(shadow.map(|shadow| (result, shadow)));
    }

    fn call(&mut self, builder: &mut Builder, mut callee: FuncId, args: &[Arg], result: Option<ValueId>) {
        let (marks, mut passed) = (self.rules.marks.get(&callee).cloned().unwrap_or_default(), args.to_vec());
        if let (Some(forward), Carrier::Float) = (marks.forward, self.carrier) {
            return self.custom(builder, forward, args, result);
        }
        let holds_pointer = |param: &slang_ir::Param| {
            self.rules.shadows.carries(&builder.module.types, param.ty, Carrier::Pointer)
        };
        if self.carrier == Carrier::Pointer
            && marks.forward.or(marks.backward).is_some()
            && builder.module.functions[callee].params.iter().any(holds_pointer)
        {
            let shadows: Vec<_> = args.iter().map(|arg| self.argument(builder, arg).1).collect();
            let shadows = pack_values(builder, &shadows);
            passed.push(Arg::Value(shadows));
            callee = with_shadows(builder, callee, builder.type_of(shadows));
            self.rules.marks.insert(callee, marks);
        }
        builder.append(Inst { op: Op::Call { callee, args: passed }, result, span: builder.span });
        for place in references(args) {
            if let Some(shadow) = self.place(builder, place) {
                let zero = builder.zero(builder.place_type(&shadow));
                builder.store(shadow, zero);
            }
        }
    }

    fn custom(&mut self, builder: &mut Builder, forward: FuncId, args: &[Arg], result: Option<ValueId>) {
        let (values, shadows): (Vec<_>, Vec<_>) = args.iter().map(|arg| self.argument(builder, arg)).unzip();
        let inputs = [values, shadows].map(|members| Arg::Value(custom_input(builder, forward, &members)));
        let both = builder.value(
            Op::Call { callee: forward, args: inputs.into() },
            builder.module.functions[forward].result,
        );
        let ([outputs, shadows], mut index) = ([0, 1].map(|index| builder.extract(both, index)), 0);
        for place in references(args) {
            for (place, from) in [(Some(place.clone()), outputs), (self.place(builder, place), shadows)] {
                let value = builder.extract(from, index);
                place.into_iter().for_each(|place| builder.store(place, value));
            }
            index += 1;
        }
        if let Some(value) = result {
            builder.append(Inst { op: Op::Extract(outputs, index), result, span: builder.span });
            self.values.insert(value, builder.extract(shadows, index));
        }
    }
}

/// The first argument of a derived function. If that takes the shadows of pointers, those are the last of `args`.
pub(crate) fn custom_input(builder: &mut Builder, derived: FuncId, args: &[ValueId]) -> ValueId {
    let plain = pack_values(builder, args);
    match args.split_last() {
        Some((&shadows, own)) if builder.type_of(plain) != builder.module.functions[derived].params[0].ty => {
            let own = pack_values(builder, own);
            pack_values(builder, &[own, shadows])
        }
        _ => plain,
    }
}

/// A function that takes one more argument than `callee`, which only its derivatives use.
fn with_shadows(builder: &mut Builder, callee: FuncId, shadows: slang_ir::TypeId) -> FuncId {
    let mut function: Function = builder.module.functions[callee].clone();
    function.new_param("shadows", shadows);
    builder.module.functions.push(function)
}
