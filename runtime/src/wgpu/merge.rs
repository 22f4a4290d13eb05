//! Makes two buffers of a kernel one.
//!
//! wgpu refuses to bind one buffer both for reading and for writing, and a driver assumes that two
//! bindings never overlap.

use naga::{AddressSpace, Expression, GlobalVariable, Handle, Module};

pub(super) fn global_at(module: &Module, binding: u32) -> Option<Handle<GlobalVariable>> {
    let mut globals = module.global_variables.iter();
    Some(globals.find(|(_, global)| global.binding.is_some_and(|at| at.binding == binding))?.0)
}

/// Sends each access of the buffer at binding `alias` to the one at `leader`. False if their types differ.
pub(super) fn merge(module: &mut Module, alias: u32, leader: u32) -> bool {
    let (Some(alias), Some(leader)) = (global_at(module, alias), global_at(module, leader)) else {
        return true;
    };
    let word = module.types.insert(
        naga::Type { name: None, inner: naga::TypeInner::Scalar(naga::Scalar::U32) },
        naga::Span::UNDEFINED,
    );
    let globals = &mut module.global_variables;
    if globals[alias].ty != globals[leader].ty {
        return false;
    }
    if let (AddressSpace::Storage { access: added }, AddressSpace::Storage { access }) =
        (globals[alias].space, &mut globals[leader].space)
    {
        *access |= added;
    }
    // An arena cannot lose an entry, so what is left is a variable that nothing uses.
    globals[alias] =
        GlobalVariable { space: AddressSpace::Private, binding: None, ty: word, ..globals[alias].clone() };
    let helpers = module.functions.iter_mut().map(|(_, function)| function);
    for function in helpers.chain(module.entry_points.iter_mut().map(|entry| &mut entry.function)) {
        for (_, expression) in function.expressions.iter_mut() {
            if *expression == Expression::GlobalVariable(alias) {
                *expression = Expression::GlobalVariable(leader);
            }
        }
    }
    true
}
