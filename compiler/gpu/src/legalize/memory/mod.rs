//! Gives memory a physical type, which a target can declare and which puts each byte where the
//! layout rules say.
//!
//! Precondition:  parameters are bound, and atomics are on buffers or groupshared memory.
//! Postcondition: see [`Shader`]. For naga, every atomic is on the field of one of its `atomics`.
//!
//! The physical type mirrors the logical one (`shape`), so vectors stay vectors where they are
//! aligned. Only what that cannot express is an array of words (`words`).

mod access;
pub(super) mod addresses;
mod shape;
mod words;

use rustc_hash::FxHashMap;
use slang_diagnostics::{Code, Diagnostic};
use slang_ir::layout::{Layout, Rules};
use slang_ir::{
    Access, BufferType, Builder, Field, GlobalId, Inst, Module, Op, Place, Prim, Root, Space, Step, Target,
    Type, TypeId, Types, ValueId, walk,
};

use super::narrow_integers::holder;
use super::{Dialect, Profile, rewrite_where, with};
use crate::shader::{Class, Shader};
use access::Location;
pub(super) use access::load;
use shape::{AtomicPath, Shape, Shaper, Typed};
pub(super) use words::{Words, quads_type};

/// How a global is stored. For a buffer, this is about its elements.
enum Form {
    Typed(Shape),
    Words(Words),
}

struct Memory {
    logical: TypeId,
    form: Form,
}

pub(super) fn run(shader: &mut Shader, profile: Profile) -> Result<(), Diagnostic> {
    let atomics =
        if profile.dialect == Dialect::Naga { atomic_paths(&shader.module) } else { FxHashMap::default() };
    let element = |id: GlobalId| match shader.module.types[shader.module.globals[id].ty] {
        Type::Buffer(buffer) => Some((buffer.element, buffer.rules)),
        _ => None,
    };
    let mut needs = Vec::new();
    for id in shader.module.globals.ids().filter(|id| {
        shader.resources.get(id).is_some_and(|it| !matches!(it.class, Class::Handle(_)))
            || atomics.contains_key(id)
    }) {
        let mut kin = vec![id];
        if profile.mergeable_buffers && element(id).is_some() {
            kin.extend(shader.resources.keys().filter(|&&other| element(other) == element(id)));
        }
        let paths: Vec<_> = kin.iter().filter_map(|id| atomics.get(id)).flatten().cloned().collect();
        let mut classes = kin.iter().filter_map(|id| shader.resources.get(id).map(|resource| resource.class));
        needs.push((id, paths, classes.any(|class| class == Class::Storage { writable: true })));
    }
    let memories: FxHashMap<_, _> = (needs.into_iter())
        .map(|(id, paths, is_written)| (Root::Global(id), retype(shader, id, &paths, is_written, profile)))
        .collect();

    let mut refusal = Ok(());
    rewrite_where(
        &mut shader.module,
        |_, _, inst| {
            let mut found = false;
            inst.op.for_each_place(|place| found |= memories.contains_key(&place.root));
            found
        },
        |builder, inst| {
            let (Op::Load(place) | Op::Store(place, _) | Op::Atomic { place, .. } | Op::BufferLength(place)) =
                &inst.op
            else {
                unreachable!("a call with a reference to a global has been inlined")
            };
            let memory = &memories[&place.root];
            if let (Form::Words(_), &Op::Atomic { value, .. }) = (&memory.form, &inst.op)
                && builder.lanes(value).0.size() == 8
            {
                let message =
                    "a 64-bit atomic cannot share a buffer with 8- or 16-bit integers on this target";
                refusal = Err(Diagnostic::error(Code::Unsupported, message).at(inst.span));
                return Some(value);
            }
            rewrite(builder, memory, place, &inst)
        },
    );
    refusal
}

/// The parts of each global that atomics reach. The index into a buffer is left out.
fn atomic_paths(module: &Module) -> FxHashMap<GlobalId, Vec<AtomicPath>> {
    let mut found = FxHashMap::<_, Vec<_>>::default();
    for function in module.functions.values() {
        walk(&function.body, &mut |inst| {
            let Op::Atomic { place: Place { root: Root::Global(id), path }, .. } = &inst.op else { return };
            let inside = &path[usize::from(module.globals[*id].space != Space::Workgroup)..];
            let path = inside
                .iter()
                .map(|&step| if let Step::Field(index) = step { Some(index) } else { None })
                .collect();
            let paths = found.entry(*id).or_default();
            if !paths.contains(&path) {
                paths.push(path);
            }
        });
    }
    found
}

fn retype(
    shader: &mut Shader,
    id: GlobalId,
    atomic_paths: &[AtomicPath],
    is_written: bool,
    profile: Profile,
) -> Memory {
    let dialect = profile.dialect;
    let Shader { module, resources, atomics } = shader;
    let (logical, resource) = (module.globals[id].ty, resources.get_mut(&id));
    let buffer = if let Type::Buffer(buffer) = module.types[logical] { Some(buffer) } else { None };
    let class = resource.as_ref().map(|resource| resource.class);
    let rules = resource.as_ref().map_or(Rules::Std430, |resource| resource.rules);
    let mut layout = module.layout_of(buffer.map_or(logical, |buffer| buffer.element), rules);
    // Many a uniform buffer is the same under all rules, and can then keep the names of its fields.
    if class == Some(Class::Uniform)
        && agree(&module.types, layout, Layout { rules: Rules::Std140, ..layout })
    {
        layout.rules = Rules::Std140;
    }
    let rules = layout.rules;
    let is_narrow = |ty: &Type| matches!(*ty, Type::Scalar(scalar) | Type::Vector(scalar, _) | Type::Matrix { scalar, .. } if holder(scalar) != scalar);
    let needs_words = resource.as_ref().is_some_and(|resource| {
        (resource.class == Class::Uniform && rules != Rules::Std140)
            || matches!(rules, Rules::Direct3d | Rules::Metal)
            || has_odd_offsets(&module.types, layout)
            || (resource.class == Class::PushConstant
                && profile.target == Target::Wgsl
                && needs_arrays(&module.types, layout))
            || (dialect == Dialect::Naga && module.types.find_part(layout.ty, &is_narrow).is_some())
    });
    // naga has one set of rules, and takes explicit padding for the other.
    let physical_rules = match (dialect, rules) {
        (Dialect::Spirv, _) if needs_words => Rules::Std140,
        (Dialect::Spirv, Rules::Std140) => Rules::Std140,
        _ => Rules::Std430,
    };
    let float_atomics = profile.float_atomics && buffer.is_some();
    let mut shaper = Shaper {
        types: &mut module.types,
        rules: physical_rules,
        atomic_paths,
        float_atomics,
        atomics,
        states_offsets: dialect == Dialect::Spirv,
    };
    let (mut ty, form) = match (needs_words, buffer) {
        (false, _) => {
            let shape = if buffer.is_some() { shaper.element(layout) } else { shaper.whole(layout) };
            (shape.ty, Form::Typed(shape))
        }
        // A store of less than a word must not undo another thread's store to the rest of it.
        (true, Some(_)) if is_written => {
            (shaper.atomic(TypeId::U32), Form::Words(Words::in_buffer(id, layout, true)))
        }
        (true, Some(_)) => (TypeId::U32, Form::Words(Words::in_buffer(id, layout, false))),
        (true, None) => {
            let size = layout.extent(&module.types).size;
            let name = module.types.display(logical);
            (quads_type(&mut module.types, &name, size), Form::Words(Words::in_quads(id, 0, layout)))
        }
    };
    if let Some(resource) = resource {
        resource.rules = physical_rules;
        // naga has no atomics in read-only memory.
        if !atomic_paths.is_empty() || (needs_words && is_written) {
            resource.class = Class::Storage { writable: true };
        }
    }
    if buffer.is_some() {
        ty = module.types.intern(Type::Buffer(BufferType {
            element: ty,
            access: Access::ReadWrite,
            rules: physical_rules,
            is_raw: buffer.is_some_and(|buffer| buffer.is_raw),
        }));
    }
    module.globals[id].ty = ty;
    Memory { logical, form }
}

/// Whether two layouts of one type put every scalar in the same place.
fn agree(types: &Types, one: Layout, other: Layout) -> bool {
    let same =
        |(one, other): ((u32, Layout), (u32, Layout))| one.0 == other.0 && agree(types, one.1, other.1);
    match types[one.ty] {
        Type::Struct(_) => one.fields(types).zip(other.fields(types)).all(same),
        Type::Array(..) | Type::Matrix { .. } | Type::Vector(..) => {
            same((one.elements(types), other.elements(types)))
        }
        _ => one.extent(types).size == other.extent(types).size,
    }
}

/// Whether any field in a layout, given with its offset, passes `test`.
fn any_field(types: &Types, layout: Layout, test: &impl Fn(&Field, u32, Layout) -> bool) -> bool {
    match &types[layout.ty] {
        Type::Struct(record) => (record.fields.iter().zip(layout.fields(types)))
            .any(|(field, (offset, own))| test(field, offset, own) || any_field(types, own, test)),
        Type::Array(..) => any_field(types, layout.elements(types).1, test),
        _ => false,
    }
}

/// Whether the user has put a field where no target would.
fn has_odd_offsets(types: &Types, layout: Layout) -> bool {
    any_field(types, layout, &|field, offset, own| {
        field.offset.is_some() && offset % own.extent(types).align.max(4) != 0
    })
}

/// Whether the physical type could have an array, which a vector becomes unless it is aligned.
fn needs_arrays(types: &Types, layout: Layout) -> bool {
    let is_array = |ty: &Type| matches!(ty, Type::Array(..) | Type::Matrix { .. });
    layout.rules != Rules::Std430 || types.find_part(layout.ty, &is_array).is_some()
}

fn rewrite(builder: &mut Builder, memory: &Memory, place: &Place, inst: &Inst) -> Option<ValueId> {
    let whole = Place::new(place.root);
    let Type::Buffer(BufferType { element, .. }) = builder.module.types[memory.logical] else {
        return match &memory.form {
            Form::Typed(shape) => {
                access(builder, Typed::new(whole, shape), memory.logical, &place.path, inst)
            }
            Form::Words(words) => access(builder, words.clone(), memory.logical, &place.path, inst),
        };
    };
    let [Step::Index(index), ref path @ ..] = place.path[..] else {
        let length = builder.value(Op::BufferLength(whole), TypeId::U32);
        let Form::Words(words) = &memory.form else { return Some(length) };
        let bytes = with(builder, Prim::Mul, length, 4);
        return Some(with(builder, Prim::Div, bytes, words.stride(builder).max(1).into()));
    };
    match &memory.form {
        Form::Typed(shape) => {
            access(builder, Typed::new(whole.then(Step::Index(index)), shape), element, path, inst)
        }
        Form::Words(words) => {
            let start = words.clone().advanced(builder, index, words.stride(builder));
            access(builder, start, element, path, inst)
        }
    }
}

fn access(
    builder: &mut Builder,
    start: impl Location,
    ty: TypeId,
    path: &[Step],
    inst: &Inst,
) -> Option<ValueId> {
    let (location, ty) = access::follow(builder, start, ty, path);
    match inst.op {
        Op::Store(_, value) => {
            access::store(builder, location, value);
            None
        }
        Op::Atomic { op, value, .. } => Some(location.atomic(builder, op, value)),
        _ => Some(load(builder, location, ty, &[])),
    }
}
