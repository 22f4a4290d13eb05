//! Refuses the resources that a kernel uses and its target cannot bind.
//!
//! Precondition:  `slangc_bindings` has run.

use rustc_hash::FxHashMap;
use slang_diagnostics::{Code, Diagnostic};
use slang_ir::{Root, Target, walk};
use slang_passes::reached_from;

use crate::shader::{Class, Shader};

pub(super) fn check(shader: &Shader, target: Target) -> Result<(), Diagnostic> {
    let module = &shader.module;
    for kernel in module.kernels.values() {
        let mut uses = indexmap::IndexMap::new();
        for function in reached_from(module, [kernel.function].into_iter()) {
            walk(&module.functions[function].body, &mut |inst| {
                inst.op.for_each_place(|place| {
                    if let Root::Global(id) = place.root {
                        uses.entry(id).or_insert(inst.span);
                    }
                });
            });
        }
        let mut places = FxHashMap::default();
        for (id, span, resource) in
            uses.into_iter().filter_map(|(id, span)| Some((id, span, shader.resources.get(&id)?)))
        {
            if resource.element.is_some() && target != Target::Spirv {
                let message =
                    format!("the `{}` target lacks arrays of buffers, textures or samplers", target.name());
                let error = Diagnostic::error(Code::Unsupported, message)
                    .primary(span, "an element of one is used here");
                return Err(error.help("declare each as a parameter of its own"));
            }
            if resource.attachment.is_some()
                && ((target, kernel.kind) != (Target::Spirv, slang_ir::KernelKind::Fragment)
                    || resource.element.is_some())
            {
                let message = "a subpass input must stand alone, and is only for fragment shaders of the `spirv` target";
                return Err(Diagnostic::error(Code::Unsupported, message).primary(span, "used here"));
            }
            let place = (resource.class != Class::PushConstant).then_some((resource.set, resource.binding));
            if let Some(first) =
                places.insert(place, id).filter(|_| place.is_none() || target == Target::Wgsl)
            {
                let what = if place.is_none() {
                    "two blocks of push constants"
                } else {
                    "two parameters with one binding"
                };
                let error =
                    Diagnostic::error(Code::InvalidEntryPoint, format!("`{}` uses {what}", kernel.name));
                return Err(error
                    .at(module.globals[id].span)
                    .secondary(module.globals[first].span, "the other is here"));
            }
        }
    }
    Ok(())
}
