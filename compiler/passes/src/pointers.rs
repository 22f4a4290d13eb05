//! Works out what pointers name, so that most need no address at all.

use rustc_hash::FxHashMap;
use slang_diagnostics::{Code, Diagnostic};
use slang_ir::layout::Rules;
use slang_ir::{
    Builder, FuncId, Global, Inst, Module, Op, Place, Prim, Root, Scalar, Space, Step, Target, ValueId, walk,
};

use crate::rewrite::{contains, expand, for_each_root_mut, rebuild};
use crate::{Side, optimize};

pub(crate) fn uses_pointers(module: &Module) -> bool {
    module.functions.values().any(|function| contains(&function.body, &mut |op| op.uses_pointer()))
}

/// Makes a `static` of each local whose address is taken, since other passes assume that only its own
/// name reaches a local. No kernel is recursive, so one copy for each thread is enough.
pub(crate) fn promote_addressed_locals(module: &mut Module, id: FuncId) {
    rebuild(module, id, |builder, mut body| {
        let mut promoted = FxHashMap::default();
        walk(&body, &mut |inst| {
            let Op::AddressOf(Place { root: root @ Root::Local(local), .. }) = inst.op else { return };
            promoted.entry(root).or_insert_with(|| {
                let slang_ir::Local { name, ty } = builder.function.locals[local].clone();
                let (name, space) = (name.unwrap_or_else(|| "local".into()), Space::Private);
                let global = Global::new(name, inst.span, ty, space);
                let (root, zero) = (Root::Global(builder.module.globals.push(global)), builder.zero(ty));
                builder.store(Place::new(root), zero);
                root
            });
        });
        for_each_root_mut(&mut body, |root| *root = promoted.get(root).copied().unwrap_or(*root));
        builder.block.append(&mut body);
    });
}

/// Replaces each access through a pointer whose origin is known with an access to that origin.
pub(crate) fn resolve_pointers(module: &mut Module, id: FuncId, target: Target) -> Result<(), Diagnostic> {
    while forward(module, id) {
        optimize(module, id, Side::Device);
    }
    let mut first = None;
    walk(&module.functions[id].body, &mut |inst| {
        // Where a pointer is followed says more than where it is made.
        let mut is_lacking = inst.op.uses_pointer();
        // Vulkan follows a device address, but gives none for a variable or a bound buffer.
        if target == Target::Spirv {
            is_lacking = matches!(&inst.op, Op::AddressOf(place) if !matches!(place.root, Root::Address(..)));
        }
        if is_lacking && first.is_none_or(|first: &Inst| matches!(first.op, Op::AddressOf(_))) {
            first = Some(inst);
        }
    });
    let Some(inst) = first.filter(|_| !target.has_pointers()) else { return Ok(()) };
    let lacked = if target == Target::Spirv { "pointers to variables or buffers" } else { "pointers" };
    let message =
        format!("the `{}` target has no {lacked}, and this one is known only at run time", target.name());
    Err(Diagnostic::error(Code::Unsupported, message).at(inst.span).help("use a buffer and an index"))
}

fn forward(module: &mut Module, id: FuncId) -> bool {
    let (mut origins, mut changed) = (Origins::default(), false);
    expand(module, id, |builder, mut inst| {
        inst.op.for_each_place_mut(|place| {
            if let Root::Address(pointer, ty) = place.root
                && let Some(origin) =
                    origins.places.get(&pointer).filter(|origin| builder.place_type(origin) == ty)
            {
                place.root = origin.root;
                place.path.insert_from_slice(0, &origin.path);
                changed = true;
            }
        });
        origins.note(builder, &inst);
        builder.append(inst);
        None
    });
    changed
}

#[derive(Default)]
struct Origins {
    /// What each pointer names.
    places: FxHashMap<ValueId, Place>,
    /// The values that are another times a number.
    products: FxHashMap<ValueId, (ValueId, u64)>,
}

impl Origins {
    fn note(&mut self, builder: &mut Builder, inst: &Inst) -> Option<()> {
        let result = inst.result?;
        match &inst.op {
            Op::AddressOf(place) => drop(self.places.insert(result, place.clone())),
            Op::Prim(Prim::Mul, factors) => {
                let with_number = |[value, number]: [usize; 2]| {
                    Some((factors[value], builder.function.literal(factors[number])?.bits()))
                };
                self.products.insert(result, with_number([0, 1]).or_else(|| with_number([1, 0]))?);
            }
            Op::Prim(Prim::Add, terms) => {
                let start = terms.iter().position(|term| self.places.contains_key(term))?;
                let moved = self.moved(builder, self.places[&terms[start]].clone(), terms[1 - start])?;
                self.places.insert(result, moved);
            }
            _ => {}
        }
        Some(())
    }

    /// The element that lies some bytes after another.
    fn moved(&self, builder: &mut Builder, mut element: Place, bytes: ValueId) -> Option<Place> {
        let layout = builder.module.layout_of(builder.place_type(&element), Rules::C);
        let stride = i64::from(layout.extent(&builder.module.types).stride());
        let Some(Step::Index(index)) = element.path.last_mut() else { return None };
        let steps = match builder.function.literal(bytes).map(|known| known.bits() as i64) {
            Some(known) => (known.checked_rem(stride)? == 0).then(|| builder.u32((known / stride) as u32))?,
            None if stride == 1 => bytes,
            None => self.products.get(&bytes).filter(|&&(_, number)| number == stride as u64)?.0,
        };
        let steps = builder.convert(steps, Scalar::U32);
        *index = builder.prim(Prim::Add, &[*index, steps]);
        Some(element)
    }
}
