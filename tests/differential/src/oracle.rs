//! What a program must print: its kernels on the interpreter, one at a time, with no pass before it.

use slang_compiler::ir::layout::Defaults;
use slang_compiler::ir::{Id, KernelId, Partition, SlotKind, Target, interpret};
use slang_compiler::{Compiler, Options};

use crate::Outcome;
use crate::program::{Program, buffer_arguments, buffer_parameters};

pub(crate) fn digest(program: &Program, wave_width: u32) -> Outcome<u32> {
    let (parameters, buffers) = (buffer_parameters("uniform "), buffer_arguments());
    let ends = format!(
        "[shader(\"compute\")] [numthreads(1, 1, 1)] void start({parameters}) {{ fill@({buffers}); }}
        [shader(\"compute\")] [numthreads(1, 1, 1)] void end({parameters}) {{ first[0] = digest@({buffers}); }}"
    );
    let (mut compiler, source) = (Compiler::default(), (program.declarations() + &ends).replace('@', "0"));
    let file = compiler.sources.add(format!("seed-{}.slang", program.seed), source);
    let module = compiler.compile(&[file], &Options { layout: Defaults::RUNTIME, ..Options::default() });
    let module = module.map_err(|_| compiler.take_messages(false))?;

    let mut memory = Vec::new();
    let mut run = |name: &str, grid, buffers: [usize; 5], numbers: [u32; 2]| -> Outcome<()> {
        let id =
            module.kernels.ids().find(|&id| module.kernels[id].name == name).ok_or("a kernel is missing")?;
        let partition =
            Partition::new(&module, &[id], Target::Cpu).map_err(|errors| errors[0].message.clone())?;
        let (id, module) = (KernelId::from_index(0), partition.module());
        let interface = partition.interface(id);
        for slot in interface.slots.iter().skip(memory.len()) {
            if let SlotKind::Buffer { ty, .. } = slot.kind {
                memory.push(vec![
                    0;
                    (module.layout_of(ty.element, ty.rules).extent(&module.types).stride() * program.length)
                        as usize
                ]);
            }
        }
        let mut data = numbers.map(u32::to_le_bytes).concat();
        data.resize(interface.data_size as usize, 0);
        let launch = interpret::Launch { grid, data: &data, buffers: &buffers, wave_width };
        Ok(interpret::kernel(&partition, id, &launch, &mut memory)?)
    };
    run("start", [1; 3], [0, 1, 2, 3, 4], [0; 2])?;
    for launch in &program.launches {
        run(
            &format!("kernel{}_0", launch.kernel),
            program.grid,
            [launch.input, launch.output, 2, 3, 4],
            launch.numbers,
        )?;
    }
    run("end", [1; 3], [0, 1, 2, 3, 4], [0; 2])?;
    Ok(u32::from_le_bytes(memory[0].as_chunks().0[0]))
}
