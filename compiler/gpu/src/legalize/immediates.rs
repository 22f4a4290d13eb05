//! Takes the array out of push constants that are stored as words, since WGSL's immediates have no arrays.
//!
//! Precondition:  resources have their physical types.
//! Postcondition: such a block is a struct of words, which ends with the last one that may be read.

use std::sync::Arc;

use slang_ir::{Field, Function, Module, Op, Place, Root, Step, StructRole, StructType, Type, TypeId, walk};

use super::{rewrite_where, with};
use crate::shader::{Class, Shader};

pub(super) fn run(shader: &mut Shader) {
    let module = &mut shader.module;
    for (&id, _) in shader.resources.iter().filter(|(_, resource)| resource.class == Class::PushConstant) {
        let (ty, root) = (module.globals[id].ty, Root::Global(id));
        let Some(quads) = module.types.find_part(ty, &|part| matches!(part, Type::Array(..))) else {
            continue;
        };
        let (mut count, all) = (1, 4 * module.types.member_count(quads).unwrap_or(0));
        for function in module.functions.values() {
            walk(&function.body, &mut |inst| match &inst.op {
                Op::Load(place) if place.root == root => {
                    count = count.max(known_word(function, place).map_or(all, |word| word + 1))
                }
                _ => {}
            });
        }
        let fields = (0..count).map(|word| Field::new(format!("word{word}"), TypeId::U32)).collect();
        let record = StructType { name: module.types.display(ty), role: StructRole::Plain, fields };
        module.globals[id].ty = module.types.intern(Type::Struct(Arc::new(record)));
        read_words(module, root, count);
    }
}

fn known_word(function: &Function, place: &Place) -> Option<u32> {
    let [_, Step::Index(quad), Step::Index(lane)] = place.path[..] else { return None };
    Some((function.literal(quad)?.bits() * 4 + function.literal(lane)?.bits()) as u32)
}

fn read_words(module: &mut Module, root: Root, count: u32) {
    rewrite_where(
        module,
        |_, _, inst| matches!(&inst.op, Op::Load(place) if place.root == root),
        |builder, inst| {
            let Op::Load(place) = inst.op else { return None };
            let known = known_word(&builder.function, &place);
            let mut read = |word| builder.load(Place::new(root).then(Step::Field(word)));
            let (None, &[_, Step::Index(quad), Step::Index(lane)]) = (known, &place.path[..]) else {
                return known.map(read);
            };
            let words: Vec<_> = (0..count).map(&mut read).collect();
            let ty = builder.module.types.intern(Type::Array(TypeId::U32, count));
            let (words, first) = (builder.construct(ty, words), with(builder, slang_ir::Prim::Mul, quad, 4));
            let (copy, index) = (builder.spill(words), builder.prim(slang_ir::Prim::Add, &[first, lane]));
            Some(builder.load(copy.then(Step::Index(index))))
        },
    );
}
