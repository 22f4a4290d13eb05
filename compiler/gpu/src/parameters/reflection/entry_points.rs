//! An entry point, with its varying inputs and outputs.

use serde_json::{Value, json};
use slang_ir::{BuiltIn, Declared, EntryParameter, Kernel, KernelKind, Port, Sampling, Type, Varying};

use super::{Mirror, numbered, struct_name, with, with_bindings, with_if};
use crate::parameters::Scope;

impl Mirror<'_> {
    pub(super) fn entry_point(&mut self, kernel: &Kernel, scope: &Scope) -> Value {
        let stage = match kernel.kind {
            KernelKind::Vertex => "vertex",
            KernelKind::Fragment => "fragment",
            _ => "compute",
        };
        let mut uniforms = self.scope(scope).into_iter();
        let parameters = kernel.signature.parameters.iter().filter_map(|parameter| match parameter {
            EntryParameter::Uniform(_) => uniforms.next(),
            EntryParameter::Varying(declared) => {
                Some(with(self.varying(declared, [0; 2], stage), "name", declared.name.as_str()))
            }
        });
        let parameters: Vec<_> = parameters.collect();
        let entry = with_if(
            json!({ "name": kernel.name, "stage": stage }),
            "parameters",
            (!parameters.is_empty()).then_some(parameters),
        );
        let result = kernel.signature.result.as_ref().map(|result| self.varying(result, [0; 2], stage));
        let size = kernel.group_size.filter(|_| !kernel.kind.is_graphics()).map(Vec::from);
        let is_per_sample = |input: &Varying| {
            input.sampling == Sampling::Sample || input.port == Port::BuiltIn(BuiltIn::SampleIndex)
        };
        let entry = with_if(
            entry,
            "usesAnySampleRateInput",
            kernel.signature.inputs.iter().any(is_per_sample).then_some(true),
        );
        with_if(with_if(entry, "result", result), "threadGroupSize", size)
    }

    /// Its locations count from `start`, those of the struct that it is in.
    fn varying(&self, declared: &Declared, start: [u32; 2], stage: &str) -> Value {
        let bindings = ways(declared).map(|(way, kind, range)| {
            numbered(kind, declared.index, range.start - start[way], range.len() as u32)
        });
        let bindings: Vec<_> = bindings.collect();
        let mut described = with_if(
            json!({ "type": self.varying_type(declared, stage) }),
            "stage",
            (!bindings.is_empty()).then_some(stage),
        );
        if let Some(semantic) = &declared.semantic {
            described = with(described, "semanticName", semantic.name.as_str());
            described = with_if(described, "semanticIndex", (semantic.index != 0).then_some(semantic.index));
        }
        with_bindings(described, bindings)
    }

    fn varying_type(&self, declared: &Declared, stage: &str) -> Value {
        let described = match &self.types[declared.ty] {
            Type::Struct(record) => {
                let start = declared.locations.clone().map(|range| range.start);
                let fields = declared
                    .members
                    .iter()
                    .map(|field| with(self.varying(field, start, stage), "name", field.name.as_str()));
                with_if(
                    json!({ "kind": "struct", "fields": fields.collect::<Vec<_>>() }),
                    "name",
                    struct_name(record),
                )
            }
            Type::Array(_, length) => {
                let element = declared.members.first().map(|element| self.varying_type(element, stage));
                with_if(json!({ "kind": "array", "elementCount": length }), "elementType", element)
            }
            _ => self.numeric(declared.ty),
        };
        let sizes = ways(declared).map(|(_, kind, range)| json!({ "kind": kind, "value": range.len() }));
        with(described, "sizes", sizes.collect::<Value>())
    }
}

/// The directions in which it has any locations.
fn ways(declared: &Declared) -> impl Iterator<Item = (usize, &'static str, std::ops::Range<u32>)> {
    let ways = ["varyingInput", "varyingOutput"].into_iter().zip(declared.locations.clone()).enumerate();
    ways.map(|(way, (kind, range))| (way, kind, range)).filter(|(.., range)| !range.is_empty())
}
