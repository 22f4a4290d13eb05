//! What the entry points reach.

use rspirv::dr::{Module, Operand};
use rspirv::spirv::{BuiltIn, Decoration, Op, StorageClass, Word};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::{Error, Linker, ids};

/// For each id, those that it needs. A function needs all that it holds and uses.
struct Graph(FxHashMap<Word, Vec<Word>>);

impl Graph {
    fn new(module: &Module) -> Self {
        let mut needs: FxHashMap<Word, Vec<Word>> = FxHashMap::default();
        for declaration in &module.types_global_values {
            needs.entry(declaration.result_id.unwrap_or(0)).or_default().extend(ids::used(declaration));
        }
        for annotation in &module.annotations {
            needs.entry(ids::target(annotation)).or_default().extend(ids::used(annotation).skip(1));
        }
        for function in &module.functions {
            let inside = function
                .all_inst_iter()
                .flat_map(|instruction| ids::used(instruction).chain(instruction.result_id));
            needs.entry(function.def_id().unwrap_or(0)).or_default().extend(inside);
        }
        Self(needs)
    }

    fn reach(&self, roots: impl IntoIterator<Item = Word>) -> FxHashSet<Word> {
        let (mut pending, mut seen): (Vec<_>, _) = (roots.into_iter().collect(), FxHashSet::default());
        while let Some(id) = pending.pop() {
            if seen.insert(id) {
                pending.extend(self.0.get(&id).into_iter().flatten());
            }
        }
        seen
    }
}

impl Linker<'_> {
    pub fn remove_unused(&mut self, missing: &[(Word, String)]) -> Result<(), Error> {
        let module = &self.module;
        // A constant with this decoration sets the group size, although nothing names it.
        let sizes = ids::decorations(module, Decoration::BuiltIn)
            .filter(|(_, kind)| *kind == [BuiltIn::WorkgroupSize.into()]);
        let roots = module.entry_points.iter().chain(&module.execution_modes).flat_map(ids::used);
        let live = Graph::new(module).reach(roots.chain(sizes.map(|(id, _)| id)));
        if let Some((id, symbol)) = missing.iter().find(|(id, _)| live.contains(id)) {
            return Err(Error::Missing { symbol: symbol.clone(), input: self.input_of(*id) });
        }
        ids::retain(&mut self.module, |id| live.contains(&id));
        Ok(())
    }

    /// Lists in each entry point the variables that it now reaches through other inputs.
    pub fn complete_interfaces(&mut self) -> Result<(), Error> {
        self.check_recursion()?;
        let (graph, module) = (Graph::new(&self.module), &mut self.module);
        let lists_all = module.header.as_ref().is_some_and(|header| header.version() >= (1, 4));
        let varying = [StorageClass::Input, StorageClass::Output].map(Operand::StorageClass);
        let listed: Vec<_> = module
            .types_global_values
            .iter()
            .filter(|value| {
                value.class.opcode == Op::Variable && (lists_all || varying.contains(&value.operands[0]))
            })
            .filter_map(|variable| variable.result_id)
            .collect();
        for entry in &mut module.entry_points {
            let reached = graph.reach(ids::used(entry));
            entry.operands.truncate(3);
            entry
                .operands
                .extend(listed.iter().filter(|id| reached.contains(id)).map(|&id| Operand::IdRef(id)));
        }
        Ok(())
    }

    fn check_recursion(&self) -> Result<(), Error> {
        let calls = self.module.functions.iter().map(|function| {
            let calls =
                function.all_inst_iter().filter(|instruction| instruction.class.opcode == Op::FunctionCall);
            (function.def_id().unwrap_or(0), calls.map(ids::target).collect())
        });
        let graph = Graph(calls.collect());
        let recursive =
            graph.0.iter().filter(|(id, callees)| graph.reach(callees.iter().copied()).contains(id));
        match recursive.map(|(&id, _)| id).min() {
            Some(id) => Err(Error::Recursion { symbol: ids::name(&self.module, id) }),
            None => Ok(()),
        }
    }
}
