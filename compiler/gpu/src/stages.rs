//! Makes the blob of a program's vertex and fragment entry points.

use slang_abi::stages::{Attribute, EntryPoint, Resource, ResourceKind, Stages};
use slang_diagnostics::Diagnostic;
use slang_ir::{Kernel, KernelKind, Module, Partition, Port, Scalar, Target};

use crate::{Options, internal, legal_shader, text_out};

/// Compiles entry points for an application's own wgpu passes. [`slang_abi::stages`] has the format.
///
/// # Panics
/// Unless the partition is for [`Target::Wgsl`].
pub fn stages(partition: Partition) -> Result<(Vec<u8>, Stages), Diagnostic> {
    assert_eq!(partition.target(), Target::Wgsl);
    let source = partition.module();
    let entry_points = source.kernels.values().map(|kernel| entry_point(source, kernel)).collect();
    let module = text_out::for_wgpu(&legal_shader(partition, &Options::default())?)?;
    let resource = |(_, global): (_, &naga::GlobalVariable)| {
        let kind = match module.types[global.ty].inner {
            naga::TypeInner::Image { .. } => ResourceKind::Texture,
            naga::TypeInner::Sampler { .. } => ResourceKind::Sampler,
            _ => ResourceKind::Buffer,
        };
        let naga::ResourceBinding { group, binding } = global.binding?;
        Some(Resource { group, binding, name: global.name.clone().unwrap_or_default(), kind })
    };
    let mut resources: Vec<_> = module.global_variables.iter().filter_map(resource).collect();
    resources.sort();
    let blob = postcard::to_stdvec(&(slang_abi::wgpu::VERSION, &module))
        .map_err(|error| internal("cannot encode the shaders", &error))?;
    Ok((blob, Stages { entry_points, resources }))
}

fn entry_point(module: &Module, kernel: &Kernel) -> EntryPoint {
    let inputs = kernel.signature.inputs.iter().filter(|_| kernel.kind == KernelKind::Vertex);
    let attributes = inputs.filter_map(|input| {
        let Port::Location { location, .. } = input.port else { return None };
        let (scalar, lanes) = module.types.lanes(input.ty)?;
        let kind = match scalar {
            _ if scalar.is_float() => "Float",
            Scalar::I8 | Scalar::I16 | Scalar::I32 | Scalar::I64 => "Sint",
            _ => "Uint",
        };
        Some(Attribute { location, kind, bits: scalar.bits(), lanes })
    });
    EntryPoint { name: kernel.name.clone(), attributes: attributes.collect() }
}
