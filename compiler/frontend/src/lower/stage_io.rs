//! Moves the parts of an entry point's varying parameters from the stage's inputs, and to its outputs.

use slang_diagnostics::{Code, Diagnostic};
use slang_ir::{
    BuiltIn, Declared, Global, Interpolation, KernelKind, Literal, Place, Port, Prim, Root, Sampling, Scalar,
    Space, Type, TypeId, ValueId, Varying,
};
use slang_syntax::ast::Modifiers;

use super::Lowered;
use super::function::Lowering;
use super::varyings::{Cut, Leaf, Route, built_in_type};
use crate::{Api, Options};

/// The inputs or the outputs of one entry point.
pub(super) struct Ports<'o> {
    kind: KernelKind,
    is_output: bool,
    options: &'o Options,
    pub varyings: Vec<Varying>,
    /// The global of each.
    places: Vec<Place>,
}

/// Gives each parameter its stated location, or else the first free run of them.
pub(super) fn assign_locations(cuts: &mut [(Cut, Place)]) {
    let mut taken: Vec<_> =
        cuts.iter().filter_map(|(cut, _)| Some(cut.stated?..cut.stated? + cut.size)).collect();
    for (cut, _) in cuts {
        let mut first = cut.stated.unwrap_or(0);
        while let Some(used) = taken
            .iter()
            .find(|used| cut.stated.is_none() && used.start < first + cut.size && first < used.end)
        {
            first = used.end;
        }
        taken.push(first..first + cut.size);
        for leaf in &mut cut.leaves {
            if let Route::Location { location, .. } = &mut leaf.route {
                *location += first;
            }
        }
        shift(&mut cut.declared, first);
    }
}

fn shift(declared: &mut Declared, by: u32) {
    for range in declared.locations.iter_mut().filter(|range| range.start < range.end) {
        *range = range.start + by..range.end + by;
    }
    declared.members.iter_mut().for_each(|member| shift(member, by));
}

impl<'o> Ports<'o> {
    pub fn new(kind: KernelKind, is_output: bool, options: &'o Options) -> Self {
        Self { kind, is_output, options, varyings: Vec::new(), places: Vec::new() }
    }

    /// Fills each place from the inputs, or copies it to the outputs.
    pub fn connect(&mut self, lowering: &mut Lowering<'_, '_>, cuts: &[(Cut, Place)]) -> Lowered<()> {
        let leaves = cuts.iter().flat_map(|(cut, place)| cut.leaves.iter().map(move |leaf| (leaf, place)));
        let is_distance = |leaf: &Leaf| {
            matches!(leaf.route, Route::BuiltIn(BuiltIn::ClipDistances | BuiltIn::CullDistances))
        };
        let (mut distances, others): (Vec<_>, Vec<_>) = leaves.partition(|(leaf, _)| is_distance(leaf));
        for (leaf, whole) in others {
            lowering.b.span = leaf.span;
            let place = place_of(lowering, leaf, whole);
            let parts =
                if leaf.column.is_some() { components_of(lowering, leaf, place) } else { vec![place] };
            if self.is_output {
                let parts: Vec<_> = parts.into_iter().map(|place| lowering.b.load(place)).collect();
                let value = lowering.b.vector(&parts);
                self.write(lowering, leaf, value)?;
            } else if let Some(value) = self.read(lowering, leaf)? {
                let value = lowering.reshape(value, leaf.ty)?;
                let values = if parts.len() > 1 { lowering.b.components(value) } else { [value][..].into() };
                parts.into_iter().zip(values).for_each(|(place, value)| lowering.b.store(place, value));
            }
        }
        distances.sort_by_key(|(leaf, _)| leaf.semantic.clone());
        distances
            .chunk_by(|a, b| a.0.route == b.0.route)
            .try_for_each(|group| self.connect_distances(lowering, group))
    }

    /// All of one kind share an array.
    fn connect_distances(
        &mut self,
        lowering: &mut Lowering<'_, '_>,
        group: &[(&Leaf, &Place)],
    ) -> Lowered<()> {
        let (first, Route::BuiltIn(built_in)) = (group[0].0, group[0].0.route) else { return Ok(()) };
        lowering.b.span = first.span;
        let parts: Vec<_> = group
            .iter()
            .flat_map(|(leaf, whole)| {
                let place = place_of(lowering, leaf, whole);
                components_of(lowering, leaf, place)
            })
            .collect();
        if parts.len() > 8 || parts.iter().any(|part| lowering.b.place_type(part) != TypeId::F32) {
            return Err(lowering.error(Code::InvalidEntryPoint, "these distances must be at most 8 `float`s"));
        }
        let ty = lowering.b.module.types.intern(Type::Array(TypeId::F32, parts.len() as u32));
        let array = self.port(lowering, first, Port::BuiltIn(built_in), ty)?;
        for (part, index) in parts.into_iter().zip(0..) {
            let element = lowering.b.member_place(array.clone(), index);
            let (from, to) = if self.is_output { (part, element) } else { (element, part) };
            let value = lowering.b.load(from);
            lowering.b.store(to, value);
        }
        Ok(())
    }

    fn read(&mut self, lowering: &mut Lowering<'_, '_>, leaf: &Leaf) -> Lowered<Option<ValueId>> {
        let (is_vulkan, reciprocal_w) = (self.options.api == Some(Api::Vulkan), self.options.reciprocal_w);
        let mut built_in = |lowering: &mut Lowering<'_, '_>, built_in| {
            let place = self.port(lowering, leaf, Port::BuiltIn(built_in), built_in_type(built_in))?;
            Lowered::Ok(lowering.b.load(place))
        };
        let value = match leaf.route {
            Route::System(value) => lowering.system_value(value),
            // A struct that a vertex shader returns may be a fragment shader's parameter too.
            Route::BuiltIn(BuiltIn::PointSize) => return Ok(None),
            Route::BuiltIn(id @ (BuiltIn::VertexId | BuiltIn::InstanceId)) if is_vulkan => {
                let pair = match id {
                    BuiltIn::VertexId => [BuiltIn::VertexIndex, BuiltIn::BaseVertex],
                    _ => [BuiltIn::InstanceIndex, BuiltIn::BaseInstance],
                };
                let operands = [built_in(lowering, pair[0])?, built_in(lowering, pair[1])?];
                lowering.b.prim(Prim::Sub, &operands)
            }
            Route::BuiltIn(BuiltIn::VertexId) => built_in(lowering, BuiltIn::VertexIndex)?,
            Route::BuiltIn(BuiltIn::InstanceId) => built_in(lowering, BuiltIn::InstanceIndex)?,
            Route::BuiltIn(BuiltIn::Position) if is_vulkan && reciprocal_w => {
                let position = built_in(lowering, BuiltIn::Position)?;
                let (mut components, one) =
                    (lowering.b.components(position), lowering.b.literal(Literal::f32(1.0)));
                components[3] = lowering.b.prim(Prim::Div, &[one, components[3]]);
                lowering.b.vector(&components)
            }
            Route::BuiltIn(other) => built_in(lowering, other)?,
            Route::Location { .. } => {
                let place = self.location(lowering, leaf)?;
                lowering.b.load(place)
            }
        };
        fits(lowering, leaf, lowering.b.type_of(value))?;
        Ok(Some(value))
    }

    fn write(&mut self, lowering: &mut Lowering<'_, '_>, leaf: &Leaf, mut value: ValueId) -> Lowered<()> {
        let place = match leaf.route {
            Route::BuiltIn(built_in) => {
                self.port(lowering, leaf, Port::BuiltIn(built_in), built_in_type(built_in))?
            }
            _ => self.location(lowering, leaf)?,
        };
        let ty = lowering.b.place_type(&place);
        fits(lowering, leaf, ty)?;
        let (scalar, lanes) = lowering.b.module.types.lanes(ty).unwrap_or((Scalar::F32, 1));
        value = lowering.b.convert(value, scalar);
        let inverts = self.options.invert_y
            && self.options.api == Some(Api::Vulkan)
            && leaf.route == Route::BuiltIn(BuiltIn::Position);
        if inverts || lowering.b.type_of(value) != ty {
            let mut components = lowering.b.components(value);
            components.resize(lanes as usize, lowering.b.literal(Literal::zero(scalar)));
            if inverts {
                components[1] = lowering.b.prim(Prim::Neg, &[components[1]]);
            }
            value = lowering.b.vector(&components);
        }
        lowering.b.store(place, value);
        Ok(())
    }

    fn location(&mut self, lowering: &mut Lowering<'_, '_>, leaf: &Leaf) -> Lowered<Place> {
        let Route::Location { mut location, index, is_stated } = leaf.route else {
            unreachable!("it has a location")
        };
        let target = leaf.semantic.as_ref().filter(|semantic| self.is_output && semantic.name == "SV_TARGET");
        match (target, self.options.api) {
            (Some(target), Some(Api::Direct3d | Api::Metal)) if index.is_none() => location = target.index,
            (Some(target), Some(Api::WebGpu)) if !is_stated => location = target.index,
            (Some(target), _) if !is_stated && target.index != location => {
                let message =
                    format!("as with slangc, Vulkan gets `SV_Target{}` at location {location}", target.index);
                let warning = Diagnostic::warning(Code::InvalidEntryPoint, message).at(leaf.span);
                lowering
                    .checker
                    .diagnostics
                    .push(warning.help("outputs count in their order; `[vk::location]` moves one"));
            }
            _ => {}
        }
        let (scalar, lanes) = lowering.b.module.types.lanes(leaf.ty).unwrap_or((Scalar::F32, 1));
        let is_color = self.is_output && self.kind == KernelKind::Fragment;
        if is_color && (scalar.size() == 8 || index > Some(1)) {
            return Err(lowering.error(
                Code::InvalidEntryPoint,
                "a color has at most 32 bits a channel, and an index of 0 or 1",
            ));
        }
        let index = index.filter(|_| is_color);
        let scalar = match scalar {
            Scalar::Bool | Scalar::I8 => Scalar::I32,
            Scalar::U8 => Scalar::U32,
            other => other,
        };
        self.port(lowering, leaf, Port::Location { location, index }, TypeId::vector(scalar, lanes))
    }

    fn port(
        &mut self,
        lowering: &mut Lowering<'_, '_>,
        leaf: &Leaf,
        port: Port,
        ty: TypeId,
    ) -> Lowered<Place> {
        let same = |port| match port {
            Port::Location { location, index } => Port::Location { location, index: index.or(Some(0)) },
            Port::BuiltIn(BuiltIn::DepthAtLeast | BuiltIn::DepthAtMost) => Port::BuiltIn(BuiltIn::Depth),
            other => other,
        };
        if let Some(known) = self.varyings.iter().position(|known| same(known.port) == same(port)) {
            if !self.is_output && matches!(port, Port::BuiltIn(_)) {
                return Ok(self.places[known].clone());
            }
            let error =
                lowering.error(Code::InvalidEntryPoint, "two parts of this entry point are in one place");
            return Err(error.secondary(self.varyings[known].span, "the first is here"));
        }
        let position = self.varyings.len() as u32;
        let space = if self.is_output { Space::Output(position) } else { Space::Input(position) };
        let (name, span) = (leaf.name.clone(), leaf.span);
        let global = Global::new(name.clone(), span, ty, space);
        self.places.push(Place::new(Root::Global(lowering.b.module.globals.push(global))));

        let has = |modifier| leaf.modifiers.has(modifier);
        let is_exact = matches!(lowering.b.module.types.lanes(ty), Some((scalar, _)) if !matches!(scalar, Scalar::F16 | Scalar::F32));
        let is_between = self.is_output == (self.kind == KernelKind::Vertex);
        let (interpolation, sampling) = match () {
            _ if !is_between => Default::default(),
            _ if is_exact || has(Modifiers::FLAT) => (Interpolation::Flat, Sampling::Center),
            _ => (
                if has(Modifiers::NO_PERSPECTIVE) {
                    Interpolation::Linear
                } else {
                    Interpolation::Perspective
                },
                match (has(Modifiers::SAMPLE), has(Modifiers::CENTROID)) {
                    (true, _) => Sampling::Sample,
                    (_, true) => Sampling::Centroid,
                    _ => Sampling::Center,
                },
            ),
        };
        self.varyings.push(Varying {
            name,
            span,
            ty,
            port,
            semantic: leaf.semantic.clone(),
            interpolation,
            sampling,
        });
        Ok(self.places[position as usize].clone())
    }
}

/// A leaf may have fewer components than its port.
fn fits(lowering: &Lowering<'_, '_>, leaf: &Leaf, port: TypeId) -> Lowered<()> {
    let types = &lowering.b.module.types;
    if types.lanes(leaf.ty).map(|own| own.1) <= types.lanes(port).map(|port| port.1) {
        return Ok(());
    }
    Err(lowering
        .error(Code::InvalidEntryPoint, format!("this semantic cannot be a `{}`", types.display(leaf.ty))))
}

/// For a column, it is the place of the matrix.
fn place_of(lowering: &mut Lowering<'_, '_>, leaf: &Leaf, whole: &Place) -> Place {
    leaf.path.iter().fold(whole.clone(), |place, &index| lowering.b.member_place(place, index))
}

fn components_of(lowering: &mut Lowering<'_, '_>, leaf: &Leaf, place: Place) -> Vec<Place> {
    let lanes = lowering.b.module.types.lanes(leaf.ty).map_or(1, |(_, lanes)| lanes);
    let components = (0..lanes).map(|lane| {
        let mut place = place.clone();
        if lanes > 1 || leaf.column.is_some() {
            place = lowering.b.member_place(place, lane);
        }
        // The row of a matrix with one column is a scalar.
        let is_vector = lowering.b.module.types.element(lowering.b.place_type(&place)).is_some();
        leaf.column
            .filter(|_| is_vector)
            .into_iter()
            .fold(place, |row, column| lowering.b.member_place(row, column))
    });
    components.collect()
}
