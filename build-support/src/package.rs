//! A compiled program as files: a manifest, and a name for each blob.

use std::collections::{BTreeMap, HashSet};
use std::env::consts::DLL_SUFFIX;

use rayon::prelude::*;
use slang_abi::KernelInfo;
use slang_abi::manifest::{BlobEntry, FORMAT_VERSION, KernelEntry, Location, Manifest};
use slang_compiler::cpu::{CpuKernel, InstructionSet};
use slang_compiler::{CompiledKernel, Target};

use crate::{Cache, Crate, Error, Nvrtc};

/// File systems limit a name to 255 bytes.
const LONGEST_STEM: usize = 100;

/// A CPU kernel that rustc has yet to compile.
#[derive(Clone, Debug)]
pub struct NativeKernel {
    /// The library that the manifest says it is in.
    pub file: String,
    /// Its name in that library.
    pub symbol: String,
    /// What its Rust is printed from.
    pub code: CpuKernel,
}

/// What a built program's folder holds, and what is still to be compiled for it.
#[derive(Clone, Debug)]
pub struct Package {
    /// It has no `main` until [`Package::add_main`].
    pub manifest: Manifest,
    /// The blobs that are ready, by file name.
    pub blobs: BTreeMap<String, Vec<u8>>,
    /// The CPU kernels.
    pub native: Vec<NativeKernel>,
    /// The source of each blob that [`Package::compile_cuda`] has yet to make, by file name.
    pub cuda: BTreeMap<String, String>,
    symbol_prefix: String,
}

impl Package {
    /// `owner` tells this program's symbols from those of any other that may be linked with it.
    pub fn new(name: &str, owner: &str, kernels: Vec<CompiledKernel>) -> Self {
        let manifest =
            Manifest { version: FORMAT_VERSION, name: name.into(), kernels: Vec::new(), main: None };
        // The readable part alone could be the same for two programs.
        let hash = blake3::hash(format!("{owner}\0{name}").as_bytes()).to_hex();
        let symbol_prefix = format!("slang_{}_{}_{}", identifier(owner), identifier(name), &hash[..8]);
        let mut package = Self {
            manifest,
            blobs: BTreeMap::new(),
            native: Vec::new(),
            cuda: BTreeMap::new(),
            symbol_prefix,
        };
        let mut stems = HashSet::new();
        for kernel in kernels {
            let mut stem: String = identifier(&kernel.name).chars().take(LONGEST_STEM).collect();
            // Some file systems ignore case.
            while !stems.insert(stem.to_ascii_lowercase()) {
                stem += &format!("_{}", stems.len());
            }
            package.add_kernel(kernel, &stem);
        }
        package
    }

    /// The prefix of every symbol, and the name of a static library of them.
    pub fn symbol_prefix(&self) -> &str {
        &self.symbol_prefix
    }

    /// Notes in the manifest that there is a library with `main`, and gives its file and symbol.
    pub fn add_main(&mut self) -> (String, String) {
        let (file, symbol) = (format!("main.host{DLL_SUFFIX}"), format!("{}_main", self.symbol_prefix));
        self.manifest.main = Some(Location { file: file.clone(), symbol: Some(symbol.clone()) });
        (file, symbol)
    }

    /// Has `compile` give the code of a kernel for the `cpu` device, under the symbol that it is handed.
    pub fn add_foreign_kernel<T, E>(
        &mut self,
        index: usize,
        compile: impl FnOnce(&str) -> Result<(T, KernelInfo), E>,
    ) -> Result<T, E> {
        let symbol = format!("{}_foreign_{index}", self.symbol_prefix);
        let (code, info) = compile(&symbol)?;
        let location = Location { file: format!("foreign{DLL_SUFFIX}"), symbol: Some(symbol) };
        self.manifest.kernels[index].blobs.insert(Target::Cpu.name().into(), BlobEntry { location, info });
        Ok(code)
    }

    /// Turns the CUDA sources into blobs. It needs NVRTC only if there are any.
    pub fn compile_cuda(&mut self) -> Result<(), Error> {
        let compile = |(file, source): (String, String)| Ok((file, Nvrtc::get()?.ptx(&source)?));
        let blobs: Result<Vec<_>, Error> =
            std::mem::take(&mut self.cuda).into_par_iter().map(compile).collect();
        blobs.map(|blobs| self.blobs.extend(blobs))
    }

    /// The bytes of each blob, and of the library `main`, by file name.
    pub fn compile_files(
        &mut self,
        main: Option<(String, Crate)>,
        cache: &Cache,
    ) -> Result<BTreeMap<String, Vec<u8>>, Error> {
        self.compile_cuda()?;
        let library = |kernel| Crate::kernel_library([kernel], &InstructionSet::ALL);
        let crates: Vec<_> =
            self.native.iter().map(|kernel| (kernel.file.clone(), library(kernel))).chain(main).collect();
        let compile = |(file, code): (String, Crate)| {
            let path = cache.compile(&code, None)?;
            Ok((file, std::fs::read(&path).map_err(Error::io("read", &path))?))
        };
        let mut files = crates.into_par_iter().map(compile).collect::<Result<BTreeMap<_, _>, Error>>()?;
        files.append(&mut self.blobs);
        Ok(files)
    }

    /// Takes out all that needs rustc. The `cpu` device gets the blobs of `check`, and interprets them.
    pub fn remove_native(&mut self, reason: &str) {
        self.native.clear();
        self.manifest.main = None;
        for kernel in &mut self.manifest.kernels {
            let Some((target, _)) = kernel.blobs.remove_entry(Target::Cpu.name()) else { continue };
            match kernel.blobs.get(Target::Check.name()).cloned() {
                Some(interpreted) => drop(kernel.blobs.insert(target, interpreted)),
                None => drop(kernel.refusals.insert(target, reason.into())),
            }
        }
    }

    /// The contents of the manifest's file.
    pub fn manifest_json(&self) -> Vec<u8> {
        serde_json::to_vec_pretty(&self.manifest).expect("a manifest is plain data")
    }

    fn add_kernel(&mut self, kernel: CompiledKernel, stem: &str) {
        let mut blobs = BTreeMap::new();
        for (target, blob) in [(Target::Wgpu.name(), kernel.wgpu), (Target::Check.name(), kernel.check)] {
            let Some((bytes, info)) = blob else { continue };
            let file = format!("{stem}.{target}");
            self.blobs.insert(file.clone(), bytes);
            blobs.insert(target.into(), BlobEntry { location: Location { file, symbol: None }, info });
        }
        if let Some((source, info)) = kernel.cuda {
            let file = format!("{stem}.ptx");
            self.cuda.insert(file.clone(), source);
            blobs.insert(
                Target::Cuda.name().into(),
                BlobEntry { location: Location { file, symbol: None }, info },
            );
        }
        if let Some(code) = kernel.cpu {
            let (file, symbol) =
                (format!("{stem}.cpu{DLL_SUFFIX}"), format!("{}_kernel_{stem}", self.symbol_prefix));
            let location = Location { file: file.clone(), symbol: Some(symbol.clone()) };
            blobs.insert(Target::Cpu.name().into(), BlobEntry { location, info: code.info.clone() });
            self.native.push(NativeKernel { file, symbol, code });
        }
        self.manifest.kernels.push(KernelEntry {
            name: kernel.name,
            title: kernel.title,
            source: kernel.source,
            blobs,
            refusals: kernel.refusals,
        });
    }
}

/// `text` with `_` for whatever cannot be in a symbol, a file name and a Rust identifier alike.
pub fn identifier(text: &str) -> String {
    text.replace(|letter: char| !letter.is_ascii_alphanumeric(), "_")
}
