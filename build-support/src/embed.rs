//! Writes what `include_program!` includes and links for one program.

use rayon::prelude::*;
use slang_abi::cpu::InstructionSet;
use slang_abi::manifest::MANIFEST_FILE;
use slang_compiler::host::{self, EmbeddedBlob};
use slang_compiler::{Failed, ShaderTarget, Targets, cfamily};

use crate::resolve::CargoBuild;
use crate::{Cache, Crate, Error, LoadedProgram, NativeKernel, Package, cpp, write_atomically};

/// What `include_program!` includes.
pub(crate) const MODULE_FILE: &str = "module.rs";

const STAGES_FILE: &str = "stages.naga";

#[derive(Debug)]
pub(crate) struct Embedder {
    pub build: CargoBuild,
    /// Tells the crate's symbols from those of any other.
    pub owner: String,
    pub targets: Targets,
    pub instruction_sets: &'static [InstructionSet],
    pub shader_targets: Vec<ShaderTarget>,
    /// Whether vertex and fragment entry points are compiled for wgpu.
    pub has_graphics: bool,
}

impl Embedder {
    /// It gives [`Failed`] for an error among the program's diagnostics.
    pub fn embed(&self, loaded: &mut LoadedProgram) -> Result<Result<(), Failed>, Error> {
        let Ok(module) = &loaded.module else { return Ok(Err(Failed)) };
        let program = loaded.compiler.program(module, &self.targets);
        let stages = if self.has_graphics { loaded.stages() } else { Ok(None) };
        let (Ok(program), Ok(stages), Ok(shaders)) = (program, stages, loaded.shaders(&self.shader_targets))
        else {
            return Ok(Err(Failed));
        };
        let (name, sources, cpp) = (&loaded.name, &loaded.compiler.sources, &loaded.candidate.cpp);
        let folder = self.build.out.join(name);
        std::fs::create_dir_all(&folder).map_err(Error::io("create", &folder))?;
        let write = |file: &str, bytes: &[u8]| write_atomically(&folder.join(file), bytes);

        let mut package = Package::new(name, &self.owner, program.kernels);
        let (native, prefix) = (std::mem::take(&mut package.native), package.symbol_prefix().to_owned());
        let (archived, for_cuda) = rayon::join(|| self.archive(&native, &prefix), || package.compile_cuda());
        archived.and(for_cuda)?;
        if !cpp.is_empty() {
            cpp::build(&package, &cfamily::bridge(&program.host, name, &prefix, sources), cpp, &folder)?;
        }
        write(MANIFEST_FILE, &package.manifest_json())?;
        package.blobs.iter().try_for_each(|(file, bytes)| write(file, bytes))?;

        let mut code = host::print_beside_cpp(&program.host, sources, cpp.first().map(|_| prefix.as_str()));
        if let Some((blob, stages)) = stages {
            write(STAGES_FILE, &blob)?;
            code.add_stages(&stages, STAGES_FILE);
        }
        shaders.iter().try_for_each(|shader| write(&shader.file, &shader.bytes))?;
        code.add_shaders(
            shaders
                .iter()
                .map(|shader| (shader.target.names()[0], shader.file.as_str(), shader.target.is_text())),
        );
        let files = package.blobs.keys().map(|file| EmbeddedBlob::File(file));
        let symbols =
            native.iter().map(|kernel| EmbeddedBlob::Symbol { file: &kernel.file, symbol: &kernel.symbol });
        let module = code.embedded(MANIFEST_FILE, &prefix, &files.chain(symbols).collect::<Vec<_>>());
        write(MODULE_FILE, module.as_bytes()).map(Ok)
    }

    /// Each kernel is an object of its own, so they compile at once, and an edit redoes only those it changes.
    fn archive(&self, kernels: &[NativeKernel], library: &str) -> Result<(), Error> {
        if kernels.is_empty() {
            return Ok(());
        }
        // No program has this name, since it is not an identifier.
        let cache = Cache::trusting(self.build.out.join("compiled-kernels"))?;
        let compile = |kernel| {
            cache.compile(&Crate::kernel_object(kernel, self.instruction_sets, &self.build.target), None)
        };
        let objects: Vec<_> = kernels.par_iter().map(compile).collect::<Result<_, _>>()?;
        // An archive, unlike a bare object, travels inside an rlib to whatever links that.
        let archived = cc::Build::new()
            .cargo_metadata(false)
            .out_dir(&self.build.out)
            .objects(objects)
            .try_compile(library);
        archived.map_err(|error| Error::Setup(format!("cannot archive the CPU kernels: {error}")))
    }
}
