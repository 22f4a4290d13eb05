//! Between the signatures of derivatives in Slang, which take pairs, and those of [`slang_autodiff`].

use slang_autodiff::{Carrier, Direction, pack, pack_values};
use slang_diagnostics::{Code, Diagnostic};
use slang_ir::{Arg, Function, Op, TypeId, ValueId};

use super::function::Lowering;
use super::places::Lvalue;
use super::shadows::Towards;
use super::{Instance, Lowered};
use crate::check::{Derivative, Role, backward_mode};
use crate::tree::Mode;
use crate::ty::{Head, Item, Ty};

/// A parameter of the primal function, or its result, which counts as `out`.
#[derive(Clone, Copy)]
pub(super) struct End<'a> {
    ty: Ty<'a>,
    id: TypeId,
    pub mode: Mode,
    pub role: Role,
}

pub(super) struct Ends<'a> {
    pub params: Vec<End<'a>>,
    pub result: Option<End<'a>>,
    /// Whether `I` comes with the shadows of its pointers.
    pub has_pointers: bool,
    pub input: TypeId,
    pub output: TypeId,
}

impl<'a> Lowering<'a, '_> {
    pub fn ends(&mut self, primal: Item<'a>, derivative: Derivative) -> Lowered<Ends<'a>> {
        let ((params, result, _), roles) = (self.parameters_of(primal), self.checker.roles(derivative));
        let all =
            params.iter().copied().chain((result != Ty::VOID).then_some((result, Mode::Out))).zip(roles);
        let end = |((ty, mode), role)| {
            if role == Role::Pointer && (mode != Mode::In || self.checker.differential(ty, role) != ty) {
                let message =
                    "a differentiable pointer must be an `in` parameter, and its own `Differential`";
                return Err(self.error(Code::Unsupported, message));
            }
            self.describe_shadow(ty)?;
            Ok(End { ty, id: self.ir_type(ty)?, mode, role })
        };
        let mut all = all.map(end).collect::<Lowered<Vec<_>>>()?;
        let types = &mut self.b.module.types;
        let output = pack(types, all.iter().filter(|end| end.mode != Mode::In).map(|end| end.id));
        let result = all.drain(params.len()..).next();
        let input = pack(types, all.iter().map(|end| end.id));
        let has_pointers = self.program.rules.shadows.carries(types, input, Carrier::Pointer);
        Ok(Ends {
            params: all,
            result,
            has_pointers,
            input: if has_pointers { pack(types, [input; 2]) } else { input },
            output,
        })
    }

    /// The value and the shadow in a pair. The derivative of a pack is a pack of pairs.
    fn split_pair(&mut self, end: End<'a>, pair: ValueId) -> Lowered<[ValueId; 2]> {
        if end.role == Role::Constant {
            return Ok([pair, self.b.zero(end.id)]);
        }
        if end.ty.head == Head::Pack {
            let parts = self.elements(end).map(|(index, element)| {
                let pair = self.b.extract(pair, index);
                self.split_pair(element, pair)
            });
            let parts = parts.collect::<Lowered<Vec<_>>>()?;
            return Ok([0, 1].map(|half| self.b.construct(end.id, parts.iter().map(|part| part[half]))));
        }
        let [value, derivative] = [0, 1].map(|field| self.b.extract(pair, field));
        match end.role {
            Role::Pointer => Ok([value, derivative]),
            _ => Ok([value, self.convert_derivative(Towards::Shadow, end.ty, Some(value), derivative)?]),
        }
    }

    fn join_pair(&mut self, end: End<'a>, [value, shadow]: [ValueId; 2]) -> Lowered<ValueId> {
        let members = match end.role {
            Role::Constant => return Ok(value),
            _ if end.ty.head == Head::Pack => {
                let pairs = self.elements(end).map(|(index, element)| {
                    let both = [value, shadow].map(|pack| self.b.extract(pack, index));
                    self.join_pair(element, both)
                });
                pairs.collect::<Lowered<_>>()?
            }
            Role::Pointer => vec![value, shadow],
            Role::Value => {
                vec![value, self.convert_derivative(Towards::Differential, end.ty, Some(value), shadow)?]
            }
        };
        let pair = self.checker.paired(end.ty, end.role);
        let pair = self.ir_type(pair)?;
        Ok(self.b.construct(pair, members))
    }

    fn elements(&self, pack: End<'a>) -> std::vec::IntoIter<(u32, End<'a>)> {
        let elements =
            pack.ty.args.iter().zip(0..).map(|(&ty, index)| {
                (index, End { ty, id: self.b.module.types.member(pack.id, index), ..pack })
            });
        elements.collect::<Vec<_>>().into_iter()
    }

    /// Calls the primal function again, if only its result tells which type a derivative is for.
    fn primal_result(
        &mut self,
        primal: Item<'a>,
        ends: &Ends<'a>,
        values: &[ValueId],
    ) -> Lowered<Option<ValueId>> {
        if !ends.result.is_some_and(|result| self.needs_primal(result.ty)) {
            return Ok(None);
        }
        let args = ends
            .params
            .iter()
            .zip(values)
            .map(|(end, &value)| (Lvalue::Place(self.b.spill(value)), end.mode))
            .collect();
        self.call_with(primal, args, None)
    }

    /// `I` from the values or shadows of the parameters. `pointers` has the shadows of those.
    fn pack_input(&mut self, ends: &Ends<'a>, members: &[ValueId], pointers: &[ValueId]) -> ValueId {
        let own = pack_values(&mut self.b, members);
        if !ends.has_pointers {
            return own;
        }
        let both = [own, pack_values(&mut self.b, pointers)];
        pack_values(&mut self.b, &both)
    }

    /// The members of `I` or, with a `half` of 1, the shadows of its pointers.
    fn unpack_input(&mut self, ends: &Ends<'a>, input: ValueId, half: u32) -> Vec<ValueId> {
        let input = if ends.has_pointers { self.b.extract(input, half) } else { input };
        (0..ends.params.len() as u32).map(|index| self.b.extract(input, index)).collect()
    }

    /// The body of `fwd_diff(f)` or `bwd_diff(f)`.
    pub fn derivative(&mut self, item: Item<'a>, derivative: Derivative) -> Lowered<()> {
        (self.b.function.builtin, self.b.span) = (true, self.origin);
        let (primal, is_forward) =
            (Item { def: derivative.primal, ..item }, derivative.direction == Direction::Forward);
        let (ends, mut params) = (self.ends(primal, derivative)?, self.declare_signature(item)?.into_iter());
        let mut next = || params.next().ok_or_else(|| Diagnostic::internal("a derivative lacks a parameter"));
        let (mut values, mut shadows, mut seeds, mut places) =
            (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        for &end in &ends.params {
            let place =
                (is_forward || backward_mode(end.mode, end.role).is_some()).then(&mut next).transpose()?;
            let [value, shadow] = match place.as_ref().map(|place| self.read(place)).transpose()? {
                Some(given) if is_forward || end.mode != Mode::Out => self.split_pair(end, given)?,
                Some(given) => {
                    [self.b.zero(end.id), self.convert_derivative(Towards::Shadow, end.ty, None, given)?]
                }
                None => [self.b.zero(end.id); 2],
            };
            values.push(value);
            shadows.push(shadow);
            seeds.extend((end.mode != Mode::In).then_some(shadow));
            places.push(place);
        }
        let input = self.pack_input(&ends, &values, &shadows);
        let callee = self.derived_function(primal, derivative.direction)?;
        if is_forward {
            let args = vec![Arg::Value(input), Arg::Value(self.pack_input(&ends, &shadows, &shadows))];
            let ty = pack(&mut self.b.module.types, [ends.output; 2]);
            let both = self.b.value(Op::Call { callee, args }, ty);
            let outputs = [0, 1].map(|half| self.b.extract(both, half));
            let written = ends.params.iter().zip(places).filter(|(end, _)| end.mode != Mode::In);
            for ((&end, place), index) in written.chain(ends.result.iter().map(|end| (end, None))).zip(0..) {
                let both = outputs.map(|all| self.b.extract(all, index));
                let pair = self.join_pair(end, both)?;
                match place {
                    Some(place) => self.write(&place, pair)?,
                    None => self.b.effect(Op::Return(Some(pair))),
                }
            }
            return Ok(());
        }
        match ends.result {
            Some(End { ty, role: Role::Value, .. }) => {
                let (seed, result) = (self.read(&next()?)?, self.primal_result(primal, &ends, &values)?);
                seeds.push(self.convert_derivative(Towards::Shadow, ty, result, seed)?);
            }
            result => seeds.extend(result.map(|end| self.b.zero(end.id))),
        }
        let args = vec![Arg::Value(input), Arg::Value(pack_values(&mut self.b, &seeds))];
        let found = self.b.value(Op::Call { callee, args }, ends.input);
        let found = self.unpack_input(&ends, found, 0);
        for (((&end, place), value), shadow) in ends.params.iter().zip(places).zip(values).zip(found) {
            if let Some(place) = place.filter(|_| backward_mode(end.mode, end.role) == Some(Mode::InOut)) {
                let pair = self.join_pair(end, [value, shadow])?;
                self.write(&place, pair)?;
            }
        }
        Ok(())
    }

    /// Calls a derivative of a function without outputs. Only its custom derivatives have any effect.
    pub fn call_derived_kernel(
        &mut self,
        primal: Item<'a>,
        direction: Direction,
        args: &[(Lvalue<'a>, Mode)],
    ) -> Lowered<()> {
        if !self.program.differentiates || !self.checker.is_differentiable(primal.def) {
            let message = format!("`{}` has no derivative", self.checker.defs[primal.def].name());
            return Err(self.error(Code::NotDifferentiable, message).help("mark it `[Differentiable]`"));
        }
        let ends = self.ends(primal, Derivative { primal: primal.def, direction, is_bound: false })?;
        if ends.has_pointers {
            return Err(
                self.error(Code::Unsupported, "a kernel's derivative cannot take a differentiable pointer")
            );
        }
        let values = args.iter().map(|(arg, _)| self.read(arg)).collect::<Lowered<Vec<_>>>()?;
        let (shadow, result) = match direction {
            Direction::Forward => (ends.input, pack(&mut self.b.module.types, [ends.output; 2])),
            Direction::Backward => (ends.output, ends.input),
        };
        let args = [pack_values(&mut self.b, &values), self.b.zero(shadow)].map(Arg::Value).into();
        let callee = self.derived_function(primal, direction)?;
        self.b.value(Op::Call { callee, args }, result);
        Ok(())
    }

    pub fn derived_function(&mut self, primal: Item<'a>, direction: Direction) -> Lowered<slang_ir::FuncId> {
        let instance = self.instance_for(primal)?;
        // A derivative of the user's own is all that runs.
        if let Instance::Function(item) = instance
            && self.checker.replacement(item, None).is_none()
            && self.checker.replacement(item, Some(direction)).is_some()
        {
            return Ok(self.instance(Instance::Adapter(item, direction)));
        }
        let key = (self.instance(instance), direction);
        let id = *self
            .program
            .derived
            .entry(key)
            .or_insert_with(|| self.b.module.functions.push(Function::default()));
        self.program.rules.wanted.insert(id, key);
        Ok(id)
    }

    /// The derived function that calls the user's own derivative of `primal`.
    pub fn adapter(&mut self, primal: Item<'a>, direction: Direction) -> Lowered<()> {
        self.describe(primal);
        self.b.function.builtin = true;
        let replacement = self
            .checker
            .replacement(primal, Some(direction))
            .ok_or_else(|| Diagnostic::internal("a derivative is missing"))?;
        let ends =
            self.ends(primal, Derivative { primal: primal.def, direction, is_bound: replacement.is_bound })?;
        let is_forward = direction == Direction::Forward;
        let input = self.b.function.new_param("input", ends.input);
        let given = self.b.function.new_param("shadow", if is_forward { ends.input } else { ends.output });
        let (values, pointers) = (self.unpack_input(&ends, input, 0), self.unpack_input(&ends, input, 1));
        let mut seeds = 0..;
        let mut seed = |this: &mut Self| this.b.extract(given, seeds.next().unwrap_or(0));
        let tangents = if is_forward { self.unpack_input(&ends, given, 0) } else { Vec::new() };
        let (mut args, mut places) = (Vec::new(), Vec::new());
        for (index, &end) in ends.params.iter().enumerate() {
            let shadow = match end.mode {
                _ if end.role == Role::Pointer => pointers[index],
                _ if is_forward => tangents[index],
                Mode::In => self.b.zero(end.id),
                _ => seed(self),
            };
            let arg = match (end.role, end.mode) {
                (Role::Value, Mode::Out) if !is_forward => {
                    self.convert_derivative(Towards::Differential, end.ty, None, shadow)?
                }
                _ => self.join_pair(end, [values[index], shadow])?,
            };
            let place = self.b.spill(arg);
            let mode = if is_forward { Some(end.mode) } else { backward_mode(end.mode, end.role) };
            args.extend(mode.map(|mode| (Lvalue::Place(place.clone()), mode)));
            places.push(mode.filter(|&mode| mode != Mode::In).map(|_| place));
        }
        if let Some(End { ty, role: Role::Value, .. }) = ends.result.filter(|_| !is_forward) {
            let (shadow, result) = (seed(self), self.primal_result(primal, &ends, &values)?);
            args.push((
                Lvalue::Value(self.convert_derivative(Towards::Differential, ty, result, shadow)?),
                Mode::In,
            ));
        }
        let result = self.call_instance(
            Instance::Replacement(primal, Some(direction)),
            args,
            replacement.body.result,
        )?;

        let (mut outputs, mut shadows) = (Vec::new(), Vec::new());
        let pairs: Vec<_> =
            places.into_iter().map(|place| place.map(|place| self.b.load(place))).chain([result]).collect();
        for (&end, pair) in ends.params.iter().chain(ends.result.iter().filter(|_| is_forward)).zip(pairs) {
            let [value, shadow] = match pair {
                Some(pair) => self.split_pair(end, pair)?,
                None if is_forward => continue,
                None => [self.b.zero(end.id); 2],
            };
            outputs.push(value);
            shadows.push(shadow);
        }
        let output = if is_forward {
            let both = [outputs, shadows].map(|members| pack_values(&mut self.b, &members));
            pack_values(&mut self.b, &both)
        } else {
            self.pack_input(&ends, &shadows, &shadows)
        };
        self.b.function.result = self.b.type_of(output);
        self.b.effect(Op::Return(Some(output)));
        Ok(())
    }
}
