//! Entry points: the kernel that feeds one its arguments and passes on its results.

use slang_diagnostics::{Code, Diagnostic};
use slang_ir::{
    Binding, Declared, EntryParameter, FuncId, KernelKind, Op, Scalar, Signature, SystemValue, TargetSet,
    TypeId, ValueId,
};
use slang_syntax::ast::{self, DeclKind, Modifiers};

use super::Lowered;
use super::function::Lowering;
use super::launches::EntryPoint;
use super::places::Lvalue;
use super::stage_io::{Ports, assign_locations};
use super::varyings::Written;
use crate::Options;
use crate::check::targets_named;
use crate::representation::is_loose;
use crate::tree::Mode;
use crate::ty::{Item, Ty};

/// Vulkan, WebGPU and CUDA all stop here.
const MAX_GROUP_THREADS: i64 = 1024;

impl<'a> Lowering<'a, '_> {
    pub fn system_value(&mut self, value: SystemValue) -> ValueId {
        let is_scalar = matches!(
            value,
            SystemValue::GroupIndex | SystemValue::WaveLaneIndex | SystemValue::WaveLaneCount
        );
        self.b.value(Op::System(value), TypeId::vector(Scalar::U32, if is_scalar { 1 } else { 3 }))
    }

    /// Remembers the `[numthreads]` and `[require]` of a function for the launches that call it.
    pub fn note_entry_point(&mut self, id: FuncId, item: Item<'a>) -> Lowered<()> {
        if !self.checker.defs[item.def].syntax.attributes.is_empty() && !self.b.function.builtin {
            let entry = self.entry_point_attributes(item)?;
            self.program.entry_points.insert(id, entry);
        }
        Ok(())
    }

    pub fn entry_point_attributes(&mut self, item: Item<'a>) -> Lowered<EntryPoint> {
        let syntax = self.checker.defs[item.def].syntax;
        let required = syntax
            .attributes
            .iter()
            .filter(|attribute| attribute.name.text == "require")
            .flat_map(|attribute| attribute.args);
        let named: Vec<_> = required
            .filter_map(
                |arg| if let ast::ExprKind::Name(name) = arg.kind { targets_named(name) } else { None },
            )
            .collect();
        let targets =
            if named.is_empty() { TargetSet::ALL } else { named.into_iter().flatten().copied().collect() };
        let Some(attribute) = syntax.attribute("numthreads") else {
            return Ok(EntryPoint { group_size: None, targets, span: syntax.name.span });
        };
        let mut size = [1; 3];
        for (axis, arg) in size.iter_mut().zip(attribute.args) {
            let value = match self.checker.specialized_argument(item.def, arg) {
                Some(constant) => self.checker.default_of_specialized(constant),
                None => self.checker.attribute_value(item.def, arg),
            };
            *axis = self.checker.instantiate(value, item).as_int().unwrap_or(1);
        }
        let is_valid = size.iter().all(|axis| (1..=MAX_GROUP_THREADS).contains(axis))
            && size.iter().product::<i64>() <= MAX_GROUP_THREADS;
        if !is_valid || !(1..=3).contains(&attribute.args.len()) {
            let message = format!(
                "`numthreads` takes up to three sizes, for a group of 1 to {MAX_GROUP_THREADS} threads"
            );
            return Err(Diagnostic::error(Code::GroupSize, message).at(attribute.name.span));
        }
        Ok(EntryPoint { group_size: Some(size.map(|axis| axis as u32)), targets, span: attribute.name.span })
    }

    /// The body of the kernel for an entry point.
    pub fn entry_wrapper(
        &mut self,
        item: Item<'a>,
        kind: KernelKind,
        options: &Options,
    ) -> Lowered<Signature> {
        self.describe(item);
        self.b.function.builtin = true;
        let (syntax, checked) = (self.checker.defs[item.def].syntax, self.checker.signature(item.def));
        let DeclKind::Function(function) = syntax.kind else {
            return Err(Diagnostic::internal("an entry point is no function"));
        };
        if checked.this.is_some()
            || checked.throws.is_some()
            || checked.result != Ty::VOID && !kind.is_graphics()
        {
            let returns = if kind.is_graphics() { "" } else { "returns `void` and " };
            let message = format!("a kernel must be a function that {returns}does not throw");
            return Err(self.error(Code::InvalidEntryPoint, message));
        }

        let (mut args, mut sources, mut cuts) = (Vec::new(), Vec::new(), [Vec::new(), Vec::new()]);
        for (param, decl) in checked.params.iter().zip(function.params) {
            self.b.span = param.name.span;
            let written = Written::new(decl, self.checker.instantiate(param.ty, item), item.def);
            let is_varying = self.is_varying(written, kind)?;
            if param.mode != Mode::In && !(is_varying && kind.is_graphics()) {
                return Err(self
                    .error(Code::InvalidEntryPoint, "a kernel has no `out` parameters; write to a buffer"));
            }
            if !is_varying {
                self.admit(written.ty)?;
                self.note_formats(Some(syntax.name.text), param.name.text, decl.attributes, written.ty)?;
                args.push((self.parameter(param.name.text, written.ty, Mode::In)?, Mode::In));
                sources.push(Source::Uniform(self.stated_binding(decl, item.def)?));
                continue;
            }
            let ty = self.ir_type(written.ty)?;
            let (place, mut positions) = (self.b.temporary(ty), [None; 2]);
            for way in (0..2).filter(|&way| param.mode != [Mode::Out, Mode::In][way]) {
                positions[way] = Some(cuts[way].len());
                cuts[way].push((self.cut(written, kind, way == 1)?, place.clone()));
            }
            args.push((Lvalue::Place(place), param.mode));
            sources.push(Source::Varying(positions));
        }
        let mut result = None;
        if checked.result != Ty::VOID {
            let written = Written::new(syntax, self.checker.instantiate(checked.result, item), item.def);
            let ty = self.ir_type(written.ty)?;
            let place = result.insert(self.b.temporary(ty)).clone();
            cuts[1].push((self.cut(written, kind, true)?, place));
        }

        cuts.iter_mut().for_each(|cuts| assign_locations(cuts));
        let [mut inputs, mut outputs] = [false, true].map(|is_output| Ports::new(kind, is_output, options));
        inputs.connect(self, &cuts[0])?;
        self.b.span = self.b.function.span;
        if let Some(direction) = options.derived {
            self.call_derived_kernel(item, direction, &args)?;
        } else if let (Some(value), Some(place)) = (self.call_with(item, args, None)?, &result) {
            self.b.store(place.clone(), value);
        }
        outputs.connect(self, &cuts[1])?;
        let parameters = sources.into_iter().map(|source| match source {
            Source::Uniform(binding) => EntryParameter::Uniform(binding),
            Source::Varying(positions) => {
                let ways = positions
                    .into_iter()
                    .zip(&cuts)
                    .filter_map(|(at, cuts)| Some(cuts[at?].0.declared.clone()));
                EntryParameter::Varying(ways.reduce(merged).expect("a parameter goes in or out"))
            }
        });
        let mut group_size_ids = [None; 3];
        for (id, arg) in
            group_size_ids.iter_mut().zip(syntax.attribute("numthreads").map_or(&[][..], |size| size.args))
        {
            *id = self
                .checker
                .specialized_argument(item.def, arg)
                .map(|def| self.specialization_id(def))
                .transpose()?;
        }
        Ok(Signature {
            group_size_ids,
            inputs: inputs.varyings,
            outputs: outputs.varyings,
            parameters: parameters.collect(),
            result: result.and(cuts[1].last()).map(|(cut, _)| cut.declared.clone()),
            early_tests: syntax.attribute("earlydepthstencil").is_some(),
        })
    }

    /// In a compute kernel only system values are. Elsewhere plain data is, unless it is marked `uniform`.
    fn is_varying(&mut self, written: Written<'a>, kind: KernelKind) -> Lowered<bool> {
        if !kind.is_graphics() {
            return Ok(written.semantic.is_some() || self.has_system_value(written));
        }
        let ty = self.ir_type(written.ty)?;
        Ok(!written.modifiers.has(Modifiers::UNIFORM) && is_loose(&self.b.module.types, ty))
    }
}

enum Source {
    Uniform(Option<Binding>),
    /// Its positions among the inputs and the outputs.
    Varying([Option<usize>; 2]),
}

/// An `inout` parameter, from what it is as an input and as an output.
fn merged(input: Declared, output: Declared) -> Declared {
    let members = input.members.into_iter().zip(output.members).map(|(input, output)| merged(input, output));
    Declared {
        locations: [input.locations[0].clone(), output.locations[1].clone()],
        members: members.collect(),
        ..input
    }
}
