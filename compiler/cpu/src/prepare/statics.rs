//! Makes each `static` a local of the kernel.
//!
//! Precondition:  everything is inlined.
//! Postcondition: no global is `Space::Private`. What was one is now the constant that starts the local.

use rustc_hash::FxHashMap;
use slang_ir::{Constant, FuncId, Module, Place, Root, Space};
use slang_passes::rewrite::{for_each_root_mut, rebuild};

pub(super) fn statics_to_locals(module: &mut Module, kernel: FuncId) {
    rebuild(module, kernel, |builder, mut body| {
        let mut locals = FxHashMap::default();
        for id in builder.module.globals.ids() {
            let global = &mut builder.module.globals[id];
            if global.space != Space::Private {
                continue;
            }
            global.space = Space::Constant;
            let (ty, is_zero) = (global.ty, global.initial == Constant::Zero);
            let local = builder.temporary(ty);
            locals.insert(Root::Global(id), local.root);
            if !is_zero {
                let initial = builder.load(Place::new(Root::Global(id)));
                builder.store(local, initial);
            }
        }
        for_each_root_mut(&mut body, |root| *root = locals.get(root).copied().unwrap_or(*root));
        builder.block.append(&mut body);
    });
}
