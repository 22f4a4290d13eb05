//! The blob of the `check` device: a kernel as it was written, with its calls and without guards.

use slang_abi::KernelInfo;
use slang_abi::check::{Blob, Place};
use slang_diagnostics::{Diagnostic, SourceMap};
use slang_ir::{Id, KernelId, Module, ParameterSource, Partition, Target, walk};
use slang_passes::Interpreted;

/// The device stands in for all of these, and takes the first that can run the kernel.
const STANDS_FOR: [Target; 3] = [Target::Cpu, Target::Cuda, Target::Wgpu];

/// It is `None` if the kernel is for no device of the runtime.
pub(crate) fn check_blob(
    module: &Module,
    id: KernelId,
    sources: &SourceMap,
) -> Result<Option<(Vec<u8>, KernelInfo)>, Vec<Diagnostic>> {
    let targets = STANDS_FOR.into_iter().filter(|&target| module.kernels[id].belongs_to(target));
    let mut partitions = targets.map(|target| Partition::new(module, &[id], target));
    let Some(first) = partitions.next() else { return Ok(None) };
    let partition = first.or_else(|errors| partitions.find_map(Result::ok).ok_or(errors))?;
    let Interpreted { module, interface, info } = slang_passes::prepare_interpreted(partition);

    let (mut places, mut files) = (Vec::new(), Vec::new());
    for function in module.functions.values().filter(|function| !function.builtin) {
        walk(&function.body, &mut |inst| {
            places.push(sources.location(inst.span).map(|location| {
                let known = files.iter().position(|&path| path == location.path);
                files.extend(known.is_none().then_some(location.path));
                let file = known.unwrap_or(files.len() - 1) as u32;
                Place { file, line: location.line, column: location.column }
            }));
        });
    }
    let parameters = interface.parameters.iter().filter_map(|parameter| match parameter.source {
        ParameterSource::Global(global) => Some(global.index() as u32),
        ParameterSource::Argument(_) => None,
    });
    let blob = Blob {
        code: module.to_string(),
        parameters: parameters.collect(),
        places,
        files: files.iter().map(|path| path.display().to_string()).collect(),
    };
    Ok(Some((blob.to_bytes(), info)))
}
