//! HLSL, for shader model 6.

use indexmap::IndexSet;
use naga::back::hlsl::{BindTarget, Options, PipelineOptions, ShaderModel, Writer};
use slang_diagnostics::Diagnostic;
use slang_ir::Target;

use super::{
    is_in_name, number_resources, number_semantics, numbered, replace_numbered, restore_entry_names,
    rewrite_lines, translate, unwritable,
};
use crate::shader::{Resource, Shader};

pub(super) fn write(mut shader: Shader) -> Result<String, Diagnostic> {
    let (resources, semantics) = (number_resources(&mut shader), number_semantics(&mut shader, true));
    let (module, info) = translate(&shader, Target::Hlsl)?;
    let targets = (0..resources.len())
        .map(|at| (numbered(at), BindTarget { register: at as u32, ..Default::default() }));
    let options = Options {
        shader_model: ShaderModel::V6_6,
        binding_map: targets.collect(),
        zero_initialize_workgroup_memory: false,
        restrict_indexing: false,
        force_loop_bounding: false,
        ..Options::default()
    };
    let mut text = String::new();
    let written = Writer::new(&mut text, &options, &PipelineOptions::default()).write(&module, &info, None);
    let written = written.map_err(|error| unwritable(&shader, Target::Hlsl, &error))?;

    text = portable_zero_arrays(&rewrite_lines(&text, |line| {
        plain_sampler(line).or_else(|| listed_initializer(line))
    }));
    for class in ['b', 't', 'u', 's'] {
        text = replace_numbered(&text, &format!(" : register({class}"), |at| register(class, resources[at]));
    }
    text =
        replace_numbered(&text, " : LOC", |at| format!(" : {}{}", semantics[at].name, semantics[at].index));
    let names: Result<Vec<_>, _> = written.entry_point_names.iter().map(Result::as_deref).collect();
    let names = names.map_err(|error| unwritable(&shader, Target::Hlsl, error))?;
    restore_entry_names(&text, names, &shader, Target::Hlsl)
}

fn register(class: char, resource: Resource) -> String {
    let space = if resource.set == 0 { String::new() } else { format!(", space{}", resource.set) };
    format!(" : register({class}{}{space}", resource.binding)
}

/// naga takes each sampler from a heap, at an index that it reads from a buffer.
fn plain_sampler(line: &str) -> Option<String> {
    if !["nagaSamplerHeap[", "nagaComparisonSamplerHeap["].iter().any(|heap| line.contains(heap)) {
        return line.starts_with("StructuredBuffer<uint> nagaGroup").then(String::new);
    }
    let Some((declaration, source)) =
        line.strip_prefix("static const ").and_then(|rest| rest.split_once(" = "))
    else {
        return Some(String::new());
    };
    let index = source.rsplit('[').next()?.trim_end_matches([']', ';']);
    Some(format!("{declaration} : register(s{index});"))
}

/// naga fills a `static` by calls, which glslang takes for recursion. A list says the same.
fn listed_initializer(line: &str) -> Option<String> {
    let (declaration, value) = line.split_once(" = ").filter(|(declaration, value)| {
        declaration.starts_with("static ") && value.starts_with("Construct")
    })?;
    let (mut listed, mut closers) = (format!("{declaration} = "), Vec::new());
    for piece in value.split_inclusive(['(', ')']) {
        match (piece.strip_suffix('('), piece.strip_suffix(')')) {
            (Some(before), _) => {
                let callee = before.trim_end_matches(is_in_name).len();
                let constructor = before[callee..].starts_with("Construct").then_some(callee);
                closers.push(if constructor.is_some() { '}' } else { ')' });
                listed.extend(constructor.map_or([before, "("], |at| [&before[..at], "{"]));
            }
            (_, Some(before)) => listed.extend(before.chars().chain(closers.pop())),
            _ => listed += piece,
        }
    }
    Some(listed)
}

/// Only DXC and FXC can cast zero to an array, and glslang can cast it to a struct that holds one.
fn portable_zero_arrays(text: &str) -> String {
    let (mut arrays, mut changed) = (IndexSet::new(), String::new());
    for piece in text.split_inclusive("])0;") {
        let Some((before, ty)) = piece
            .strip_suffix(")0;")
            .and_then(|cast| cast.rsplit_once('('))
            .filter(|(_, ty)| ty.ends_with(']'))
        else {
            changed += piece;
            continue;
        };
        changed += &format!("{before}((ZeroArray_{}_Holder)0).value;", arrays.insert_full(ty).0);
    }
    let holders = arrays.iter().enumerate().filter_map(|(number, ty)| {
        let (element, lengths) = ty.split_at(ty.find('[')?);
        Some(format!("struct ZeroArray_{number}_Holder {{ {element} value{lengths}; }};\n"))
    });
    // naga declares its structs before anything else.
    let is_struct = |item: &&str| item.trim_start().starts_with("struct ");
    let end: usize = changed.split_inclusive("};\n").take_while(is_struct).map(str::len).sum();
    changed.insert_str(end, &holders.collect::<String>());
    changed
}
