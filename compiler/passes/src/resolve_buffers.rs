//! Turns the handles that `simplify` could not follow into tags: buffers, textures and samplers.
//!
//! Precondition:  parameters are bound, and no handle enters or leaves a function (see `inline`).
//! Postcondition: no local or `static` holds a handle, no value is a buffer, and no place has a
//!                `Root::Buffer`. A texture or sampler is the load of a global, or an element from that on.
//!
//! A tag is the number of a handle's global, plus one; zero names nothing. An access through a tag is
//! a switch over the globals of that type whose handles the function takes. For an element of an array
//! without a length, the bits above those hold its index.

use rustc_hash::FxHashMap;
use slang_ir::{
    Access, Builder, Case, FuncId, GlobalId, Id, Inst, Module, Op, Place, Prim, Root, Space, StructType,
    TextureAccess, TextureOp, TextureType, Type, TypeId, Types, ValueId, walk,
};
use smallvec::SmallVec;

use crate::rewrite::{contains, expand};
use crate::texture_words::Views;

/// Returns the functions that it changed.
pub(crate) fn resolve_buffers(module: &mut Module, views: &Views) -> Vec<FuncId> {
    let changed: Vec<_> = module.functions.ids().filter(|&id| holds_handles(module, id)).collect();
    let mut tagged = FxHashMap::default();
    for &id in &changed {
        let has_elements =
            contains(&module.functions[id].body, &mut |op| matches!(op, Op::Texture(TextureOp::Element, _)));
        let mut resolver = Resolver {
            candidates: taken_handles(module, id, views),
            textures_convert: !views.is_empty(),
            tags: FxHashMap::default(),
            tag_bits: has_elements.then(|| (module.globals.len() as u32 + 1).ilog2() + 1),
            elements: FxHashMap::default(),
        };
        // Handles keep their types to the end, so the original of a replaced one can still say what it was.
        let old_values = module.functions[id].values.len();
        expand(module, id, |builder, inst| resolver.resolve(builder, inst));
        let Module { functions, types, .. } = module;
        let function = &mut functions[id];
        for value in function.values.values_mut().take(old_values) {
            value.ty = with_tags(types, value.ty, &mut tagged);
        }
        function.locals.values_mut().for_each(|local| local.ty = with_tags(types, local.ty, &mut tagged));
    }
    for global in module.globals.values_mut().filter(|global| !matches!(global.space, Space::Parameter(_))) {
        global.ty = with_tags(&mut module.types, global.ty, &mut tagged);
    }
    changed
}

fn is_tagged(ty: &Type) -> bool {
    matches!(ty, Type::Buffer(_) | Type::Texture(_) | Type::Sampler { .. })
}

fn holds_handles(module: &Module, id: FuncId) -> bool {
    let function = &module.functions[id];
    let mut found = function.locals.values().any(|local| !module.types.is_plain_data(local.ty));
    walk(&function.body, &mut |inst| {
        found =
            found || inst.result.is_some_and(|result| !module.types.is_plain_data(function.type_of(result)));
    });
    found
}

/// The shader parameter whose handle `op` loads.
fn handle_source(module: &Module, op: &Op) -> Option<GlobalId> {
    let Op::Load(Place { root: Root::Global(id), path }) = op else { return None };
    let global = &module.globals[*id];
    (matches!(global.space, Space::Parameter(_)) && path.is_empty() && is_tagged(&module.types[global.ty]))
        .then_some(*id)
}

/// Each global with its tag. A view has the tag of its texture or sampler.
fn taken_handles(module: &Module, id: FuncId, views: &Views) -> Vec<(u32, GlobalId)> {
    let mut taken = Vec::new();
    walk(&module.functions[id].body, &mut |inst| taken.extend(handle_source(module, &inst.op)));
    taken.sort_unstable();
    taken.dedup();
    let with_view = |global| {
        [Some(global), views.get(&global).copied()].into_iter().flatten().map(move |it| (tag_of(global), it))
    };
    taken.into_iter().flat_map(with_view).collect()
}

fn tag_of(global: GlobalId) -> u32 {
    global.index() as u32 + 1
}

/// Whether a global of the first type can be what a value of the second names.
fn fits(global: &Type, wanted: &Type, textures_convert: bool) -> bool {
    match (global, wanted) {
        (Type::Buffer(global), Type::Buffer(wanted)) => {
            (global.element, global.rules) == (wanted.element, wanted.rules)
                && (wanted.access == Access::Read || global.access == wanted.access)
        }
        (Type::Texture(global), Type::Texture(wanted))
            if textures_convert && global.access == TextureAccess::ReadWrite =>
        {
            TextureType { access: wanted.access, ..*global } == *wanted
        }
        _ => global == wanted,
    }
}

/// A tag, and the type of what it names.
type Choice = (ValueId, TypeId);

type Operation<'a> = &'a dyn Fn(&mut Builder, &[GlobalId]) -> Op;

struct Resolver {
    candidates: Vec<(u32, GlobalId)>,
    /// Only an `RWTexture` of our runtime can stand for another kind.
    textures_convert: bool,
    tags: FxHashMap<ValueId, ValueId>,
    /// Set if a tag may have an index above its bits.
    tag_bits: Option<u32>,
    /// The two parts of the tags that are known to have one.
    elements: FxHashMap<ValueId, [ValueId; 2]>,
}

impl Resolver {
    fn tag(&self, handle: ValueId) -> ValueId {
        self.tags.get(&handle).copied().unwrap_or(handle)
    }

    fn with_index(&mut self, builder: &mut Builder, first: ValueId, index: ValueId) -> ValueId {
        // `first` may still have the type of a handle.
        let (slot, bits) = (builder.temporary(TypeId::U32), builder.u32(self.tag_bits.unwrap_or(0)));
        builder.store(slot.clone(), first);
        let parts = [builder.load(slot), builder.prim(Prim::Shl, &[index, bits])];
        let tag = builder.prim(Prim::Or, &parts);
        self.elements.insert(tag, [first, index]);
        tag
    }

    /// Takes the index out of each choice that may have one.
    fn split_indices(&self, builder: &mut Builder, choices: &mut [Choice]) -> SmallVec<[Option<ValueId>; 2]> {
        let split = |(tag, _): &mut Choice| {
            let bits = self.tag_bits?;
            let [first, index] = self.elements.get(tag).copied().unwrap_or_else(|| {
                let (slot, mask, bits) =
                    (builder.temporary(TypeId::U32), builder.u32((1 << bits) - 1), builder.u32(bits));
                let whole = builder.function.literal(*tag).map(|_| *tag).unwrap_or_else(|| {
                    builder.store(slot.clone(), *tag);
                    builder.load(slot)
                });
                [builder.prim(Prim::And, &[whole, mask]), builder.prim(Prim::Shr, &[whole, bits])]
            });
            *tag = first;
            Some(index)
        };
        choices.iter_mut().map(split).collect()
    }

    fn resolve(&mut self, builder: &mut Builder, mut inst: Inst) -> Option<ValueId> {
        let result_type = inst.result.map(|result| builder.type_of(result));
        let mut choices = SmallVec::<[Choice; 2]>::new();
        let mut choose = |handle| choices.push((self.tag(handle), builder.type_of(handle)));
        match &inst.op {
            Op::Texture(TextureOp::Cast, operands) if result_type == Some(TypeId::U32) => {
                choices.push((self.tag(operands[0]), TypeId::U32))
            }
            Op::Texture(op, operands) if op.needs_hardware() => {
                let is_handle = |value: &ValueId| is_tagged(&builder.module.types[builder.type_of(*value)]);
                operands.iter().copied().take_while(is_handle).for_each(choose)
            }
            op => op.for_each_place(|place| {
                if let Root::Buffer(handle) = place.root {
                    choose(handle);
                }
            }),
        }
        inst.op.for_each_operand_mut(|value| *value = self.tag(*value));
        if choices.is_empty() {
            let tag = match &inst.op {
                Op::View(tag) => Some(*tag),
                Op::Texture(TextureOp::Cast, operands) => Some(operands[0]),
                Op::Texture(TextureOp::Element, operands) => {
                    Some(self.with_index(builder, operands[0], operands[1]))
                }
                op => handle_source(builder.module, op).map(|global| builder.u32(tag_of(global))),
            };
            match inst.result.zip(tag) {
                Some((handle, tag)) => _ = self.tags.insert(handle, tag),
                None => builder.append(inst),
            }
            return None;
        }

        let indices = self.split_indices(builder, &mut choices);
        let access = |builder: &mut Builder, globals: &[GlobalId]| {
            let whole = |global: &GlobalId| Place::new(Root::Global(*global));
            let mut op = inst.op.clone();
            match &mut op {
                Op::Texture(TextureOp::Cast, _) => return Op::Load(whole(&globals[0])),
                Op::Texture(_, operands) => {
                    for ((operand, global), &index) in operands.iter_mut().zip(globals).zip(&indices) {
                        let first = builder.load(whole(global));
                        let element =
                            index.map(|index| Op::Texture(TextureOp::Element, [first, index][..].into()));
                        *operand =
                            element.map_or(first, |element| builder.value(element, builder.type_of(first)));
                    }
                }
                op => op.for_each_place_mut(|place| place.root = Root::Global(globals[0])),
            }
            op
        };
        self.dispatch(builder, &choices, &mut Vec::new(), result_type, &access)
    }

    /// Performs `access` on the globals that `choices` name. `chosen` are those of the first few.
    fn dispatch(
        &self,
        builder: &mut Builder,
        choices: &[Choice],
        chosen: &mut Vec<GlobalId>,
        result: Option<TypeId>,
        access: Operation<'_>,
    ) -> Option<ValueId> {
        let Some(&(selector, wanted)) = choices.get(chosen.len()) else {
            let op = access(builder, chosen);
            return match result {
                Some(ty) => Some(builder.value(op, ty)),
                None => {
                    builder.effect(op);
                    None
                }
            };
        };
        let (module, known) = (&*builder.module, builder.function.literal(selector));
        let is_possible = |&(tag, global): &(u32, GlobalId)| {
            known.is_none_or(|known| known.bits() == tag.into())
                && fits(
                    &module.types[module.globals[global].ty],
                    &module.types[wanted],
                    self.textures_convert,
                )
        };
        let possible: Vec<_> = self.candidates.iter().copied().filter(is_possible).collect();
        let mut with = |builder: &mut Builder, global| {
            chosen.push(global);
            let value = self.dispatch(builder, choices, chosen, result, access);
            chosen.pop();
            value
        };
        if let (Some(_), &[(_, only)]) = (known, &possible[..]) {
            return with(builder, only);
        }
        let outcome = result.map(|ty| {
            let zero = builder.zero(ty);
            builder.spill(zero)
        });
        let cases = possible.into_iter().map(|(tag, global)| {
            let body = builder.nested(|builder| {
                if let Some((value, outcome)) = with(builder, global).zip(outcome.clone()) {
                    builder.store(outcome, value);
                }
            });
            Case { values: vec![tag.into()], body }
        });
        let cases = cases.collect();
        let label = builder.function.new_label();
        builder.effect(Op::Switch { label, selector, cases, default: Vec::new() });
        outcome.map(|place| builder.load(place))
    }
}

/// The type with a `u32` in place of each handle.
fn with_tags(types: &mut Types, ty: TypeId, done: &mut FxHashMap<TypeId, TypeId>) -> TypeId {
    if types.is_plain_data(ty) {
        return ty;
    }
    if let Some(&tagged) = done.get(&ty) {
        return tagged;
    }
    let tagged = match types[ty].clone() {
        handle if is_tagged(&handle) => TypeId::U32,
        Type::Array(element, length) => {
            let element = with_tags(types, element, done);
            types.intern(Type::Array(element, length))
        }
        Type::Struct(record) => {
            let mut record = StructType::clone(&record);
            record.fields.iter_mut().for_each(|field| field.ty = with_tags(types, field.ty, done));
            types.intern(Type::Struct(record.into()))
        }
        _ => ty,
    };
    done.insert(ty, tagged);
    tagged
}
