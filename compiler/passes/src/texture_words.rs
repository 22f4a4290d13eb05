//! Lets kernels reach a texture as the words in which our runtime keeps it, and a sampler as its bits.
//!
//! Precondition:  parameters are bound.
//! Postcondition: no `HasWords` is left. With words, the global of a texture's slot is a buffer and
//!                that of a sampler's is a `u32`; `resolve_buffers` sends each `Cast` there.

use rustc_hash::FxHashMap;
use slang_diagnostics::{Code, Diagnostic};
use slang_ir::{Global, GlobalId, Literal, Module, Op, TextureOp, TextureType, Type, TypeId, walk};

use crate::rewrite::{contains, expand};
use crate::{Side, simplify};

/// For the global of each texture or sampler, that of its words or bits.
pub type Views = FxHashMap<GlobalId, GlobalId>;

pub(crate) fn choose_words(module: &mut Module, slots: &mut [Vec<GlobalId>], has_words: bool) -> Views {
    let mut views = Views::default();
    if !module.types.iter().any(|(_, ty)| matches!(ty, Type::Texture(_) | Type::Sampler { .. })) {
        return views;
    }
    let asks = |op: &Op| matches!(op, Op::Texture(TextureOp::HasWords, _));
    for id in module.functions.ids() {
        if contains(&module.functions[id].body, &mut |op| asks(op)) {
            expand(module, id, |builder, inst| {
                if asks(&inst.op) {
                    return Some(builder.literal(Literal::bool(has_words)));
                }
                builder.append(inst);
                None
            });
            // The body that is not wanted goes before anything is inlined into it.
            simplify(module, id, Side::Device);
        }
    }
    for slot in slots.iter_mut().flatten().filter(|_| has_words) {
        let ty = match module.types[module.globals[*slot].ty] {
            Type::Texture(_) => module.types.intern(Type::Buffer(TextureType::WORDS)),
            Type::Sampler { .. } => TypeId::U32,
            _ => continue,
        };
        let view = Global { ty, ..module.globals[*slot].clone() };
        *slot = *views.entry(*slot).or_insert_with(|| module.globals.push(view));
    }
    views
}

/// Refuses what only our runtime's textures can do.
pub(crate) fn refuse_casts(module: &Module) -> Result<(), Diagnostic> {
    let mut found = None;
    for function in module.functions.values() {
        walk(&function.body, &mut |inst| {
            found = found.or(matches!(inst.op, Op::Texture(TextureOp::Cast, _)).then_some(inst.span));
        });
    }
    found.map_or(Ok(()), |span| {
        Err(Diagnostic::error(
            Code::Unsupported,
            "a storage image has one mip level, and is no other kind of texture",
        )
        .primary(span, "only a texture of cargo-slang's runtime can do this")
        .help("declare another parameter of the kind that is needed, and bind the image to both"))
    })
}
