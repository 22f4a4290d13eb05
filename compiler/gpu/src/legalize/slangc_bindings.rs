//! Gives shader parameters the sets, bindings and offsets of a [`Plan`].
//!
//! Precondition:  lowered kernels.
//! Postcondition: code names only resources: buffers, textures, samplers, and blocks that hold the plain data.

use rustc_hash::FxHashMap;
use slang_diagnostics::Span;
use slang_ir::layout::Rules;
use slang_ir::{
    Access, Field, Global, GlobalId, Id, Op, ParameterSource, Place, Root, Space, Type, TypeId, Types,
};
use slang_passes::LoweredKernel;

use super::rewrite_where;
use crate::parameters::{
    Counts, Kind, Parameter, Plan, Position, Scheme, Scope, data_struct, data_type, has_data, is_plain,
    pushed_rules,
};
use crate::shader::{Class, Element, Resource, Shader};

pub(super) fn run(shader: &mut Shader, kernels: &[LoweredKernel], plan: &Plan) {
    let module = &shader.module;
    // The parameters that the user declared come before those that lowering adds.
    let declared: Vec<_> =
        module.globals.ids().filter(|&id| matches!(module.globals[id].space, Space::Parameter(_))).collect();
    let mut slots = FxHashMap::default();
    for (id, kernel) in module.kernels.ids().zip(kernels) {
        for (slot, &global) in kernel.interface.slots.iter().zip(&kernel.slots) {
            let owner = match kernel.interface.parameters[slot.parameter as usize].source {
                ParameterSource::Global(global) => {
                    (None, declared.partition_point(|&earlier| earlier < global))
                }
                ParameterSource::Argument(position) => (Some(id.index()), position as usize),
            };
            slots.insert((owner, slot.path.clone()), global);
        }
    }
    let mut binder = Binder { shader, slots, moved: FxHashMap::default() };
    binder.bind_scope(&plan.globals, None, ["GlobalParams", "globalParams"]);
    for (kernel, scope) in plan.entries.iter().enumerate() {
        binder.bind_scope(scope, Some(kernel), ["EntryPointParams", "entryPointParams"]);
    }

    let moved = binder.moved;
    rewrite_where(
        &mut shader.module,
        |_, _, inst| matches!(inst.op, Op::Load(Place { root: Root::Global(slot), .. }) if moved.contains_key(&slot)),
        |builder, inst| {
            let Op::Load(Place { root: Root::Global(slot), path: steps }) = inst.op else { return None };
            let Data { block, path } = &moved[&slot];
            let mut place = path
                .iter()
                .fold(Place::new(Root::Global(*block)), |place, &index| builder.member_place(place, index));
            place.path.extend(steps);
            Some(builder.load(place))
        },
    );
}

/// The kernel whose parameter it is, unless it is global, and its position among those.
type Owner = (Option<usize>, usize);

/// Where plain data lies: the members that lead to it from a block.
#[derive(Clone)]
struct Data {
    block: GlobalId,
    path: Vec<u32>,
}

impl Data {
    fn member(&self, index: u32) -> Self {
        Self { block: self.block, path: [&self.path[..], &[index]].concat() }
    }
}

/// A part of a parameter, on the way to its slots.
#[derive(Clone)]
struct Part {
    name: String,
    span: Span,
    ty: TypeId,
    scheme: Scheme,
    key: (Owner, Vec<u32>),
    /// `None` if the part holds no plain data outside blocks.
    data: Option<Data>,
    /// Its place among the elements of all arrays around it.
    element: Option<Element>,
}

impl Part {
    fn member(&self, index: u32, ty: TypeId, data: Option<Data>) -> Self {
        Self { ty, data, key: (self.key.0, [&self.key.1[..], &[index]].concat()), ..self.clone() }
    }

    /// Moves `next` past things of which each element has `counts`.
    fn advance(&self, next: &mut Position, counts: Counts) {
        let sets = next.index[Kind::Set].saturating_add(counts[Kind::Set]);
        next.index =
            next.index + self.scheme.repeated(counts, self.element.map_or(1, |element| element.count));
        next.index[Kind::Set] = sets;
    }

    /// Takes the next place of a kind.
    fn take(&self, next: &mut Position, kind: Kind, class: Class, rules: Rules) -> Resource {
        let mut resource = Resource {
            class,
            set: next.set[kind],
            binding: next.index[kind],
            element: self.element,
            rules,
            attachment: None,
        };
        if let Some(element) = resource.element.take_if(|_| self.scheme.numbers_elements()) {
            resource.binding = resource.binding.saturating_add(element.index);
        }
        self.advance(next, Counts::one(Some(kind)));
        resource
    }
}

fn class_of(buffer: Kind) -> Class {
    if buffer == Kind::PushConstant { Class::PushConstant } else { Class::Uniform }
}

struct Binder<'s> {
    shader: &'s mut Shader,
    slots: FxHashMap<(Owner, Vec<u32>), GlobalId>,
    moved: FxHashMap<GlobalId, Data>,
}

impl Binder<'_> {
    fn types(&mut self) -> &mut Types {
        &mut self.shader.module.types
    }

    fn bind_scope(&mut self, scope: &Scope, kernel: Option<usize>, [type_name, name]: [&str; 2]) {
        let fields = scope.fields();
        let block =
            scope.buffer.zip(data_struct(self.types(), type_name, fields.clone())).map(|(buffer, ty)| {
                let (class, set, binding) =
                    (class_of(buffer.kind), buffer.at.set[buffer.kind], buffer.at.index[buffer.kind]);
                let resource =
                    Resource { class, set, binding, element: None, rules: buffer.rules, attachment: None };
                Data { block: self.block(name, scope.parameters[0].span, ty, resource), path: Vec::new() }
            });
        for (position, (own, data)) in
            scope.parameters.iter().zip(self.field_data(block, &fields)).enumerate()
        {
            let Parameter { name, span, ty, scheme, mut at, .. } = own.clone();
            let mut part =
                Part { name, span, ty, scheme, key: ((kernel, position), Vec::new()), data, element: None };
            if own.is_pushed() && scheme.container(self.types(), ty, true).is_none() {
                let rules = pushed_rules(self.shader.module.layout.uniform);
                part.data =
                    self.data_block(&part, &Field::new(&own.name, ty), &mut at, scheme.pushed(), rules);
            }
            self.bind(part, &mut at, own.is_pushed());
        }
    }

    /// Where the data of each field lies, if that of their struct lies at `whole`.
    fn field_data(&mut self, whole: Option<Data>, fields: &[Field]) -> Vec<Option<Data>> {
        let mut positions = 0..;
        let mut place =
            |ty| whole.as_ref().filter(|_| has_data(self.types(), ty))?.member(positions.next()?).into();
        fields.iter().map(|field| place(field.ty)).collect()
    }

    fn block(&mut self, name: &str, span: Span, ty: TypeId, resource: Resource) -> GlobalId {
        let space = Space::Parameter(None);
        let block = Global::new(name, span, ty, space);
        let block = self.shader.module.globals.push(block);
        self.shader.resources.insert(block, resource);
        block
    }

    /// Binds the buffer for the plain data of `contents`.
    fn data_block(
        &mut self,
        part: &Part,
        contents: &Field,
        next: &mut Position,
        kind: Kind,
        rules: Rules,
    ) -> Option<Data> {
        let resource = part.take(next, kind, class_of(kind), rules);
        let mut ty = data_type(self.types(), contents.ty)?;
        let is_whole = matches!(self.types()[ty], Type::Struct(_)) && contents.matrix_order.is_none();
        if !is_whole {
            ty = data_struct(self.types(), &format!("{}_block", part.name), vec![contents.clone()])?;
        }
        Some(Data {
            block: self.block(&part.name, part.span, ty, resource),
            path: if is_whole { Vec::new() } else { vec![0] },
        })
    }

    /// Binds the resources in `part` from `next` on.
    fn bind(&mut self, part: Part, next: &mut Position, is_pushed: bool) {
        let (slot, scheme) = (self.slots.get(&part.key).copied(), part.scheme);
        match (self.types()[part.ty].clone(), scheme.descriptor(self.types(), part.ty)) {
            (Type::Struct(combined), Some(kind)) => {
                let resource = part.take(next, kind, Class::Handle(None), Rules::C);
                let halves = combined
                    .fields
                    .iter()
                    .zip(0..)
                    .filter_map(|(field, index)| self.slots.get(&part.member(index, field.ty, None).key));
                self.shader.resources.extend(halves.map(|&slot| (slot, resource)));
            }
            (ty, Some(kind)) => {
                let (class, rules) = match ty {
                    Type::Buffer(buffer) => {
                        (Class::Storage { writable: buffer.access == Access::ReadWrite }, buffer.rules)
                    }
                    _ => (Class::Handle(None), Rules::C),
                };
                let resource = part.take(next, kind, class, rules);
                self.shader.resources.extend(slot.map(|slot| (slot, resource)));
            }
            _ if is_plain(self.types(), part.ty) => match (slot, part.data) {
                (Some(slot), Some(data)) => _ = self.moved.insert(slot, data),
                // It takes no bytes, so there is nothing to bind.
                (Some(slot), None) => self.shader.module.globals[slot].space = Space::Constant,
                (None, _) => {}
            },
            (Type::Array(ty, length), _) => {
                let (each, outer) =
                    (scheme.counts(self.types(), ty), part.element.unwrap_or(Element { index: 0, count: 1 }));
                for index in 0..length {
                    let (mut own, data) = (*next, part.data.as_ref().map(|data| data.member(index)));
                    own.index[Kind::Set] += index * each[Kind::Set];
                    let element =
                        Some(Element { index: outer.index * length + index, count: outer.count * length });
                    self.bind(Part { element, ..part.member(index, ty, data) }, &mut own, false);
                }
                part.advance(next, scheme.repeated(each, length));
            }
            _ if let Some(ty) = self.types().unsized_element(part.ty) => self.bind(
                Part { element: Some(Element { index: 0, count: 0 }), ..part.member(0, ty, None) },
                next,
                false,
            ),
            (Type::Struct(record), _) if self.types().is_subpass_input(part.ty) => {
                let texture = part.member(0, record.fields[0].ty, None);
                let (slot, attachment) =
                    (self.slots.get(&texture.key).copied(), Some(next.index[Kind::Attachment]));
                next.index[Kind::Attachment] += 1;
                self.bind(texture, next, false);
                slot.and_then(|slot| self.shader.resources.get_mut(&slot))
                    .into_iter()
                    .for_each(|bound| bound.attachment = attachment);
            }
            (Type::Struct(record), _) => match scheme.container(self.types(), part.ty, is_pushed) {
                Some(container) => {
                    let (mut part, mut inside) = (Part { scheme: container.scheme, ..part }, *next);
                    part.advance(next, container.counts);
                    if container.has_set {
                        for kind in Kind::ALL.into_iter().filter(|kind| kind.is_in_set()) {
                            (inside.set[kind], inside.index[kind]) = (inside.index[Kind::Set], 0);
                        }
                        inside.index[Kind::Set] += 1;
                        part.element = None;
                    }
                    let contents = &record.fields[0];
                    let data = container.buffer.and_then(|kind| {
                        self.data_block(&part, contents, &mut inside, kind, container.rules)
                    });
                    self.bind(part.member(0, contents.ty, data), &mut inside, false);
                }
                None => {
                    for ((field, data), index) in
                        record.fields.iter().zip(self.field_data(part.data.clone(), &record.fields)).zip(0..)
                    {
                        let name = format!("{}_{}", part.name, field.name);
                        self.bind(Part { name, ..part.member(index, field.ty, data) }, next, false);
                    }
                }
            },
            _ => {}
        }
    }
}
