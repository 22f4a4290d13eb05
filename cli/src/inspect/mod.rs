//! `cargo slang inspect`

mod layouts;

use std::path::PathBuf;

use slang_abi::stages::Stages;
use slang_abi::wgpu::buffer_binding;
use slang_build::LoadedProgram;
use slang_compiler::ir::{KernelDeclaration, SlotKind};
use slang_compiler::{CompiledKernel, CompiledProgram, Failed, Module, SourceMap, Target, Targets};

use crate::failure::{Failure, output, show};
use crate::source_options::{Purpose, SourceOptions};
use crate::table::columns;

#[derive(clap::Args)]
pub struct Arguments {
    /// The program [default: the programs of the crate in this folder]
    file: Option<PathBuf>,

    #[command(flatten)]
    source: SourceOptions,
}

pub fn run(arguments: &Arguments) -> Result<(), Failure> {
    let loaded = arguments.source.load(arguments.file.as_deref(), Purpose::Inspect)?;
    let (targets, mut outcome) = (loaded.targets(), Ok(()));
    for mut program in loaded.programs {
        let report = describe(&mut program, &targets);
        outcome = show(report, &mut program.compiler).and_then(output).and(outcome);
    }
    outcome
}

fn describe(loaded: &mut LoadedProgram, targets: &Targets) -> Result<String, Failed> {
    let stages = if targets.contains(Target::Wgpu) { loaded.stages()? } else { None };
    let module = loaded.module.as_ref().map_err(|&failed| failed)?;
    let program = loaded.compiler.program(module, targets)?;
    let functions = sides(module, &loaded.compiler.sources);
    let (module, sources) = (program.fused.as_ref().unwrap_or(module), &loaded.compiler.sources);
    let kernels = program.host.kernels().values().zip(&program.kernels);
    let sections = [
        ("functions", functions),
        ("kernels", kernels.map(|(declared, compiled)| kernel(module, declared, compiled)).collect()),
        ("fusion", fusion(&program, sources)),
        ("vertex and fragment shaders", stages.map_or(String::new(), |(_, stages)| graphics(&stages))),
        ("layouts", layouts::describe(&program.host)),
    ];
    let sections = sections.iter().filter(|(_, text)| !text.is_empty());
    let body: String = sections.map(|(title, text)| format!("{title}\n{}\n\n", text.trim_end())).collect();
    Ok(format!("program {}\n\n{body}", loaded.name))
}

fn sides(module: &Module, sources: &SourceMap) -> String {
    let rows = slang_compiler::sides(module, sources).into_iter().flat_map(|((span, name), reasons)| {
        let sides = ["host", "device"].into_iter().zip(reasons);
        sides.filter_map(move |(side, why)| Some([name.clone(), side.into(), why?, sources.line_name(span)]))
    });
    columns(2, &rows.collect::<Vec<_>>())
}

fn kernel(module: &Module, declared: &KernelDeclaration, compiled: &CompiledKernel) -> String {
    let blobs = [
        ("wgpu", compiled.wgpu.as_ref().map(|(_, info)| info)),
        ("cpu", compiled.cpu.as_ref().map(|kernel| &kernel.info)),
        ("cuda", compiled.cuda.as_ref().map(|(_, info)| info)),
    ];
    let blobs: Vec<_> = blobs.into_iter().filter_map(|(target, info)| Some((target, info?))).collect();
    let mut text = format!("  {} ({})\n", compiled.name, compiled.source);
    for (target, info) in &blobs {
        let [x, y, z] = info.group_size;
        let whole =
            if info.needs_whole_groups { "; it has a barrier, so the grid must be whole groups" } else { "" };
        text += &format!("    on {target}: groups of {x} x {y} x {z}{whole}\n");
    }
    text.extend(compiled.refusals.iter().map(|(target, why)| format!("    not on {target}: {why}\n")));
    let rows = declared.interface.slots.iter().map(|slot| {
        let passed = match slot.kind {
            SlotKind::Data { offset, layout } => {
                format!("launch data, bytes {offset}..{}", offset + layout.extent(&module.types).size)
            }
            SlotKind::Buffer { index, .. } => {
                let uses = || blobs.iter().map(|(_, info)| &info.buffers[index as usize]);
                let access = match (uses().any(|used| used.read), uses().any(|used| used.written)) {
                    (true, true) => ", read and written",
                    (true, false) => ", read",
                    (false, true) => ", written",
                    (false, false) => "",
                };
                format!("binding {}{access}", buffer_binding(index))
            }
        };
        [slot.name.clone(), module.types.display(slot.ty), passed]
    });
    text + &columns(4, &rows.collect::<Vec<_>>()) + "\n"
}

fn fusion(program: &CompiledProgram, sources: &SourceMap) -> String {
    let rows = program.fusion.iter().map(|decision| {
        let outcome = match &decision.refusal {
            None => "fused with the launch before it".into(),
            Some(why) => format!("not fused with the launch before it: {why}"),
        };
        [sources.line_name(decision.span), outcome]
    });
    columns(2, &rows.collect::<Vec<_>>())
}

fn graphics(stages: &Stages) -> String {
    let names: Vec<_> = stages.entry_points.iter().map(|entry| entry.name.as_str()).collect();
    let rows = stages.resources.iter().map(|resource| {
        let kind = format!("{:?}", resource.kind).to_lowercase();
        [resource.name.clone(), kind, format!("group {}, binding {}", resource.group, resource.binding)]
    });
    format!("  {}\n{}", names.join(", "), columns(4, &rows.collect::<Vec<_>>()))
}
