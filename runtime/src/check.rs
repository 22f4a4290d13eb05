//! The `check` device, which interprets a kernel's IR and reports what it does wrong.
//!
//! The `cpu` device runs the same blobs, without the checks, where there was no rustc to compile them.

use std::cell::Cell;
use std::ops::Range;

use slang_abi::KernelInfo;
use slang_abi::check::{Blob, Place};
use slang_abi::cpu::WAVE_WIDTH;
use slang_abi::log::Log;
use slang_ir::interpret::{self, Buffers, Call, Finding, Witness};
use slang_ir::{GlobalId, Id, Interface, KernelId, Module, Span, walk_mut};

use crate::backend::{Backend, Binding, Code, DeviceMemory, Launch, LoadedKernel, Storage};
use crate::{Error, ErrorKind};

/// Reading IR recurses as deep as its brackets nest. This is the most stack that one level takes.
const STACK_PER_LEVEL: usize = 64 << 10;

pub(crate) fn open() -> Result<Box<dyn Backend>, Error> {
    Ok(Box::new(Check))
}

struct Check;

impl Backend for Check {
    fn description(&self) -> String {
        "an interpreter that reports races and accesses out of range".into()
    }

    fn is_emulated(&self) -> bool {
        true
    }

    fn memory(&self) -> Option<&dyn DeviceMemory> {
        None
    }

    fn load(&self, name: &str, code: Code<'_>, _info: &KernelInfo) -> Result<LoadedKernel, Error> {
        Interpreted::load(name, code)
    }

    fn launch(&self, launch: &Launch<'_>) -> Result<(), Error> {
        let kernel: &Interpreted = launch.kernel.downcast_ref().expect("this back end loaded the kernel");
        kernel.run(launch, true)
    }
}

/// A kernel whose spans start at a position in `places`, counted from 1.
pub(crate) struct Interpreted {
    module: Module,
    interface: Interface,
    places: Vec<Option<Place>>,
    files: Vec<String>,
}

impl Interpreted {
    pub fn load(name: &str, code: Code<'_>) -> Result<LoadedKernel, Error> {
        let blob = match code {
            Code::Bytes(bytes) => Blob::from_bytes(bytes),
            Code::Native(_) => None,
        };
        let read = blob.map_or(Err("it is not a blob of IR".into()), |blob| {
            stacker::grow((nesting(&blob.code) + 16) * STACK_PER_LEVEL, || Self::read(blob))
        });
        let damaged = |why| Error::new(ErrorKind::Program, format!("the IR of `{name}` is damaged: {why}"));
        Ok(Box::new(read.map_err(damaged)?))
    }

    fn read(Blob { code, parameters, places, files }: Blob) -> Result<Self, Box<dyn std::error::Error>> {
        let mut module = slang_ir::text::parse(&code)?;
        slang_ir::verify(&module)?;
        let mut count = 0;
        for function in module.functions.values_mut().filter(|function| !function.builtin) {
            walk_mut(&mut function.body, &mut |inst| {
                count += 1;
                inst.span = Span { start: count, end: count };
            });
        }
        let is_whole = count as usize == places.len()
            && places.iter().flatten().all(|place| (place.file as usize) < files.len())
            && parameters.iter().all(|&global| (global as usize) < module.globals.len());
        let kernel = module.kernels.values().next().filter(|_| is_whole).ok_or("its parts do not match")?;
        let parameters = parameters.iter().map(|&global| GlobalId::from_index(global as usize));
        Ok(Self { interface: Interface::new(&module, kernel, parameters), module, places, files })
    }

    pub fn run(&self, launch: &Launch<'_>, checks: bool) -> Result<(), Error> {
        let cells = |binding: &Binding<'_>| {
            let Storage::Host(start) = binding.storage else {
                unreachable!("the interpreter has no memory of its own")
            };
            // SAFETY: The bytes are the launch's until it returns, and cells may be named more than once.
            unsafe { std::slice::from_raw_parts(start.as_ptr().cast::<Cell<u8>>(), binding.size) }
        };
        let holding = |address| {
            let Range { start, end } = crate::buffer::host_memory_holding(address)?;
            // SAFETY: It is a buffer's memory. Whoever passes a pointer to a kernel keeps that alive.
            Some(unsafe { std::slice::from_raw_parts(std::ptr::with_exposed_provenance(start), end - start) })
        };
        let memory = Buffers { passed: launch.buffers.iter().map(cells).collect(), holding: &holding };
        let buffers: Vec<_> = launch.buffers.iter().map(|binding| binding.first_name).collect();
        let log = launch.info.log.as_ref();
        let launch = interpret::Launch {
            grid: launch.grid,
            data: launch.data,
            buffers: &buffers,
            wave_width: WAVE_WIDTH,
        };
        let code = interpret::Code {
            module: &self.module,
            kernel: KernelId::from_index(0),
            interface: &self.interface,
        };
        code.run(&launch, memory, checks).map_err(|finding| self.report(finding, log))
    }

    fn location(&self, call: &Call) -> Option<String> {
        let Place { file, line, column } = (*self.places.get(call.span.start.checked_sub(1)? as usize)?)?;
        Some(format!("{}:{line}:{column}", self.files[file as usize]))
    }

    fn report(&self, Finding { mut message, witnesses, help, failure }: Finding, log: Option<&Log>) -> Error {
        for Witness { thread: [x, y, z], group: [i, j, k], action, calls } in &witnesses {
            message += &format!("\nnote: thread ({x}, {y}, {z}) of group ({i}, {j}, {k}) {action}");
            let known = calls.iter().filter_map(|call| Some((call, self.location(call)?)));
            for (depth, (call, location)) in known.enumerate() {
                let (relation, name) = (
                    if depth == 0 { "in" } else { "called from" },
                    &self.module.functions[call.function].name,
                );
                message += &format!("\n      {relation} `{name}` at {location}");
            }
        }
        message.extend(help.map(|help| format!("\nhelp: {help}")));
        let kind = match log.iter().flat_map(|log| &log.failures).find(|known| Some(known.number) == failure)
        {
            Some(failure) if failure.is_assertion => ErrorKind::Assertion,
            Some(_) => ErrorKind::Range,
            None => ErrorKind::Check,
        };
        let error = Error::new(kind, message);
        match witnesses.iter().flat_map(|witness| &witness.calls).find_map(|call| self.location(call)) {
            Some(location) => error.at(&location),
            None => error,
        }
    }
}

fn nesting(code: &str) -> usize {
    let depths = code.bytes().scan(0usize, |depth, byte| {
        *depth = match byte {
            b'{' | b'[' => *depth + 1,
            b'}' | b']' => depth.saturating_sub(1),
            _ => *depth,
        };
        Some(*depth)
    });
    depths.max().unwrap_or(0)
}
