//! `-target cpp -heterogeneous`: host code as C++, with the code of the other targets inside it.

use std::path::Path;

use slang_build::{Cache, Package};
use slang_compiler::{Compiler, Failed, Module, ShaderTarget, Target, Targets, cfamily};

use super::outputs::{Format, Kind, Output};
use super::{Flags, tool_failed};

impl Flags {
    /// The source or the header of the program that is named after `file`.
    pub(super) fn host_code(
        &self,
        compiler: &mut Compiler,
        module: &Module,
        file: &Path,
        kind: Kind,
        outputs: &[Output<'_>],
    ) -> Result<String, Failed> {
        let (mut required, mut texts) = (Vec::new(), Vec::new());
        for &format in &self.target {
            match format {
                Format::Blob(device) => required.push(device),
                Format::File(ShaderTarget::Spirv, _) => required.push(Target::Spirv),
                Format::File(ShaderTarget::Cuda, _) => required.push(Target::Cuda),
                Format::File(target, _)
                    if target == ShaderTarget::Cpp || outputs.iter().any(|it| it.target == target) => {}
                // Our runtime cannot run it, but the application may.
                Format::File(target, _) => texts
                    .push((format.name(), compiler.shader(module, None, target, &self.shader_options())?)),
            }
        }
        let name = file.file_stem().unwrap_or_default().to_string_lossy();
        let program = compiler.program(module, &Targets { required, optional: Vec::new() })?;
        let mut code = cfamily::host(&program.host, &name, &compiler.sources);
        texts.iter().for_each(|(language, text)| code.add_shader_text(language, text));
        if kind == Kind::Header {
            return Ok(code.header());
        }
        let mut package = Package::new(&name, "cpp", program.kernels);
        let files = Cache::of_user().and_then(|cache| package.compile_files(None, &cache));
        let files = files.map_err(|error| tool_failed(compiler, &error))?;
        Ok(code.embedded(
            &package.manifest_json(),
            files.iter().map(|(name, bytes)| (name.as_str(), bytes.as_slice())),
        ))
    }
}
