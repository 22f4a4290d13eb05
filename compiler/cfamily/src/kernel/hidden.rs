//! Hands each function the parts of its thread's state that it reaches, as parameters.
//!
//! CUDA has no global that each thread has its own copy of, and it knows most about a buffer that
//! comes from a parameter of the kernel.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;
use slang_ir::{FuncId, GlobalId, Op, ParameterSource, Root, Slot, Space, walk};
use slang_passes::LoweredKernel;

use crate::names::Names;
use crate::printer::{Hidden, Printer};

impl Printer<'_> {
    /// Gives the globals of every kind that each function reaches.
    pub(super) fn pass_globals(
        &mut self,
        kernels: &[LoweredKernel],
    ) -> FxHashMap<FuncId, BTreeSet<GlobalId>> {
        self.name_hidden(kernels);
        let (mut reached, mut with_thread) = (FxHashMap::<_, BTreeSet<_>>::default(), BTreeSet::new());
        for id in slang_passes::callees_first(self.module) {
            let (mut globals, mut needs_thread) = (BTreeSet::new(), false);
            walk(&self.module.functions[id].body, &mut |inst| {
                inst.op.for_each_place(|place| {
                    if let Root::Global(global) = place.root {
                        globals.insert(global);
                    }
                });
                match inst.op {
                    Op::System(_) | Op::Wave(..) => needs_thread = true,
                    Op::Call { callee, .. } => {
                        globals.extend(&reached[&callee]);
                        needs_thread |= with_thread.contains(&callee);
                    }
                    _ => {}
                }
            });
            let thread =
                needs_thread.then(|| Hidden { name: "thread".into(), ty: "const slang::Thread&".into() });
            let hidden: Vec<_> = thread
                .into_iter()
                .chain(globals.iter().filter_map(|&global| self.as_parameter(global)))
                .collect();
            if !hidden.is_empty() {
                self.hidden.insert(id, hidden);
            }
            with_thread.extend(needs_thread.then_some(id));
            reached.insert(id, globals);
        }
        reached
    }

    /// No function sees the own parameters of two kernels, so those may have one name.
    fn name_hidden(&mut self, kernels: &[LoweredKernel]) {
        let own_slots = |kernel: &LoweredKernel| -> Vec<GlobalId> {
            let LoweredKernel { interface, slots, .. } = kernel;
            let source = |slot: &Slot| interface.parameters[slot.parameter as usize].source;
            let own = interface
                .slots
                .iter()
                .zip(slots)
                .filter(|(slot, _)| matches!(source(slot), ParameterSource::Argument(_)));
            own.map(|(_, &global)| global).collect()
        };
        let own: Vec<_> = kernels.iter().map(own_slots).collect();
        let is_common =
            |id: &GlobalId| self.globals[*id].is_empty() && !own.iter().any(|own| own.contains(id));
        let common: Vec<_> = self.module.globals.ids().filter(is_common).collect();
        let mut name_all = |globals: &[GlobalId], mut names: Names| {
            for &id in globals {
                self.globals[id] =
                    names.apart_from(&self.module.globals[id].name, &self.items, &mut self.macros);
            }
            names
        };
        let names = name_all(&common, Names::inner());
        own.iter().for_each(|own| drop(name_all(own, names.clone())));
    }

    fn as_parameter(&mut self, id: GlobalId) -> Option<Hidden> {
        let global = &self.module.globals[id];
        let ty = match (global.space, self.slot_layouts.get(&id)) {
            (Space::Private, _) => self.memory_type(global.ty) + "&",
            (Space::Parameter(_), Some(&layout)) => format!("const {}&", self.stored_type(layout)),
            (Space::Parameter(_), None) => self.type_name(global.ty),
            _ => return None,
        };
        Some(Hidden { name: self.globals[id].clone(), ty })
    }
}
