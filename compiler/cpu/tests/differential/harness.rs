//! Builds, loads and runs the kernels of a module.

use std::process::Command;

use slang_abi::cpu::{self as abi, InstructionSet};
use slang_cpu::{CODEGEN_FLAGS, CpuKernel, Form};
use slang_diagnostics::SourceMap;
use slang_ir::layout::Defaults;
use slang_ir::{Id, KernelId, Module, Partition, Target, interpret};

/// SplitMix64.
pub struct Random(pub u64);

impl Random {
    pub fn next(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ mixed >> 31
    }

    pub fn bytes(&mut self, count: usize) -> Vec<u8> {
        (0..count).map(|_| self.next() as u8).collect()
    }
}

pub fn from_slang(source: &str, layout: Defaults) -> Module {
    let mut sources = SourceMap::default();
    let file = sources.add("test.slang", source);
    let output = slang_frontend::compile(
        &mut sources,
        &[file],
        &slang_frontend::Options { layout, ..Default::default() },
    );
    let errors = output.diagnostics.iter().map(|error| slang_diagnostics::render(error, &sources, false));
    output.module.unwrap_or_else(|| panic!("{}", errors.collect::<String>()))
}

pub struct Kernel {
    pub name: String,
    pub code: CpuKernel,
    partition: Partition,
    table: abi::Kernel,
}

pub struct Launch {
    pub grid: [u32; 3],
    /// Padded with zeros to the kernel's size.
    pub data: Vec<u8>,
    pub buffers: Vec<Vec<u8>>,
}

/// The instruction sets that this processor runs.
pub fn instruction_sets() -> Vec<InstructionSet> {
    let (available, missing): (Vec<_>, Vec<_>) =
        InstructionSet::ALL.into_iter().partition(|set| set.is_available());
    missing.iter().for_each(|set| println!("skipped {}: this processor lacks it", set.name()));
    available
}

pub fn build(module: &Module) -> Vec<Kernel> {
    build_for(module, &instruction_sets())
}

pub fn build_for(module: &Module, sets: &[InstructionSet]) -> Vec<Kernel> {
    let compiled = module.kernels.iter().map(|(id, kernel)| {
        let partition = Partition::new(module, &[id], Target::Cpu).unwrap();
        (kernel.name.clone(), slang_cpu::compile(partition.clone()).unwrap(), partition)
    });
    let compiled: Vec<_> = compiled.collect();
    let named: Vec<_> = compiled.iter().map(|(name, code, _)| (name.as_str(), code)).collect();
    let folder = tempfile::tempdir().unwrap();
    let (source, library) =
        (folder.path().join("kernels.rs"), folder.path().join(libloading::library_filename("kernels")));
    std::fs::write(&source, slang_cpu::assemble(&named, sets, Form::Library)).unwrap();
    let mut rustc = Command::new(std::env::var_os("RUSTC").unwrap_or("rustc".into()));
    let output = rustc
        .args(CODEGEN_FLAGS)
        .args(Form::Library.rustc_flags())
        .arg(&source)
        .arg("-o")
        .arg(&library)
        .output()
        .unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    // SAFETY: the library has no initializers, and is never unloaded.
    let library = Box::leak(Box::new(unsafe { libloading::Library::new(&library) }.unwrap()));
    let load = |(name, code, partition): (String, _, _)| {
        // SAFETY: `assemble` exported a static of this type under this name.
        let table = unsafe { **library.get::<*const abi::Kernel>(name.as_bytes()).unwrap() };
        Kernel { name, code, partition, table }
    };
    compiled.into_iter().map(load).collect()
}

/// Bytes between margins that show a write out of range.
struct Fenced {
    words: Vec<u64>,
    length: usize,
}

impl Fenced {
    const MARGIN: usize = 512;
    const PATTERN: u8 = 0xa5;

    fn new(bytes: &[u8]) -> Self {
        let words =
            vec![u64::from_ne_bytes([Self::PATTERN; 8]); (bytes.len() + 2 * Self::MARGIN).div_ceil(8)];
        let mut fenced = Self { words, length: bytes.len() };
        fenced.all()[Self::MARGIN..][..bytes.len()].copy_from_slice(bytes);
        fenced
    }

    fn all(&mut self) -> &mut [u8] {
        // SAFETY: these are the bytes of the vector.
        unsafe { std::slice::from_raw_parts_mut(self.words.as_mut_ptr().cast(), self.words.len() * 8) }
    }

    fn start(&mut self) -> *mut u8 {
        self.words.as_mut_ptr().cast::<u8>().wrapping_add(Self::MARGIN)
    }

    fn into_bytes(mut self, what: &str) -> Vec<u8> {
        let range = Self::MARGIN..Self::MARGIN + self.length;
        let is_intact =
            self.all().iter().enumerate().all(|(at, &byte)| range.contains(&at) || byte == Self::PATTERN);
        assert!(is_intact, "{what} wrote out of range");
        self.all()[range].to_vec()
    }
}

impl Kernel {
    fn data(&self, launch: &Launch) -> Vec<u8> {
        let mut data = launch.data.clone();
        data.resize(self.code.info.data_size as usize, 0);
        data
    }

    /// Gives the buffers afterwards.
    pub fn run(&self, set: InstructionSet, launch: &Launch) -> Vec<Vec<u8>> {
        let variant = self.table.variants[set as usize];
        let mut memory: Vec<_> = launch.buffers.iter().map(|bytes| Fenced::new(bytes)).collect();
        let buffers = memory.iter_mut().zip(&self.code.info.buffers);
        let buffers = buffers.map(|(memory, used)| abi::Buffer {
            data: memory.start(),
            length: memory.length as u32 / used.stride,
        });
        let (buffers, data): (Vec<_>, _) = (buffers.collect(), self.data(launch));
        assert_eq!(buffers.len(), self.code.info.buffers.len());
        let record = abi::Launch { grid: launch.grid, data: data.as_ptr(), buffers: buffers.as_ptr() };
        let mut scratch = Fenced::new(&Random(1).bytes(variant.scratch_size as usize + abi::SCRATCH_ALIGN));
        let start = scratch.start();
        let start = start.wrapping_add(start.align_offset(abi::SCRATCH_ALIGN));
        let tiles = (0..3).map(|axis| u64::from(launch.grid[axis].div_ceil(variant.tile[axis]))).product();
        for range in [0..tiles / 3, tiles / 3..tiles] {
            // SAFETY: the set is available, and the launch and scratch memory were made for this variant.
            unsafe { variant.entry.unwrap()(&record, start, range.start, range.end) };
        }
        let what = format!("`{}` on {}", self.name, set.name());
        scratch.into_bytes(&what);
        memory.into_iter().map(|memory| memory.into_bytes(&what)).collect()
    }

    pub fn interpret(&self, launch: &Launch) -> Vec<Vec<u8>> {
        let (mut memory, data) = (launch.buffers.clone(), self.data(launch));
        let buffers: Vec<_> = (0..memory.len()).collect();
        let record = interpret::Launch {
            grid: launch.grid,
            data: &data,
            buffers: &buffers,
            wave_width: abi::WAVE_WIDTH,
        };
        interpret::kernel(&self.partition, KernelId::from_index(0), &record, &mut memory).unwrap();
        memory
    }

    /// Requires every instruction set to leave the bytes that the interpreter does.
    pub fn compare(&self, launch: &Launch, context: &str) {
        let expected = self.interpret(launch);
        for set in instruction_sets() {
            for ((actual, expected), used) in
                self.run(set, launch).iter().zip(&expected).zip(&self.code.info.buffers)
            {
                if let Some(at) =
                    actual.iter().zip(expected).position(|(actual, expected)| actual != expected)
                {
                    let element = at / used.stride as usize;
                    let bytes = element * used.stride as usize..(element + 1) * used.stride as usize;
                    let (name, grid, actual, expected) =
                        (&self.name, launch.grid, &actual[bytes.clone()], &expected[bytes]);
                    panic!(
                        "`{name}` on {} over {grid:?}: {}[{element}] is {actual:?}, not {expected:?}\n{context}",
                        set.name(),
                        used.name
                    );
                }
            }
        }
    }
}
