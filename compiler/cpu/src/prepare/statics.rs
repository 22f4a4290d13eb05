//! Makes each `static` a local of the kernel, unless its address is taken.
//!
//! Precondition:  everything is inlined.
//! Postcondition: only pointers' targets are `Space::Private`, and they start as zero. Any other
//!                initial value is a constant, which the kernel copies first.

use rustc_hash::{FxHashMap, FxHashSet};
use slang_ir::{Constant, FuncId, Global, Module, Op, Place, Root, Space, walk};
use slang_passes::rewrite::{for_each_root_mut, rebuild};

pub(super) fn statics_to_locals(module: &mut Module, kernel: FuncId) {
    rebuild(module, kernel, |builder, mut body| {
        let (mut homes, mut addressed) = (FxHashMap::default(), FxHashSet::default());
        walk(&body, &mut |inst| {
            if let Op::AddressOf(place) = &inst.op {
                addressed.insert(place.root);
            }
        });
        for id in builder.module.globals.ids() {
            let global = &mut builder.module.globals[id];
            if global.space != Space::Private {
                continue;
            }
            let (zeroed, is_zero) =
                (Global { initial: Constant::Zero, ..global.clone() }, global.initial == Constant::Zero);
            global.space = Space::Constant;
            let home = match addressed.contains(&Root::Global(id)) {
                true => Place::new(Root::Global(builder.module.globals.push(zeroed))),
                false => builder.temporary(zeroed.ty),
            };
            homes.insert(Root::Global(id), home.root);
            if !is_zero {
                let initial = builder.load(Place::new(Root::Global(id)));
                builder.store(home, initial);
            }
        }
        for_each_root_mut(&mut body, |root| *root = homes.get(root).copied().unwrap_or(*root));
        builder.block.append(&mut body);
    });
}
