//! The files of the standard library. Those that few programs need are declared only for a program
//! that has a name which may be theirs.

pub struct Part {
    pub path: &'static str,
    pub text: &'static str,
    /// How the names start that it, or a part that builds on it, declares. Empty if it is always read.
    prefixes: &'static [&'static str],
}

macro_rules! part {
    ($file:literal $(, $prefix:literal)*) => {
        Part { path: concat!("<library>/", $file), text: include_str!(concat!("../../library/", $file)), prefixes: &[$($prefix),*] }
    };
}

/// A part with the macros that those about textures share.
macro_rules! texture_part {
    ($file:literal $(+ $end:literal)?, $prefixes:expr) => {
        Part {
            text: concat!(
                include_str!("../../library/texture_macros.slangh"),
                include_str!(concat!("../../library/", $file)),
                $(include_str!(concat!("../../library/", $end)))?
            ),
            prefixes: $prefixes,
            ..part!($file)
        }
    };
}

/// A part with the macros that those about tensors share.
macro_rules! tensor_part {
    ($file:literal, $prefixes:expr) => {
        Part {
            text: concat!(
                include_str!("../../library/tensor_macros.slangh"),
                include_str!(concat!("../../library/", $file))
            ),
            prefixes: $prefixes,
            ..part!($file)
        }
    };
}

/// The names that need tensors. Those of PyTorch's host code come last.
const TENSORS: &[&str] = &["TensorView", "DiffTensorView", "TorchTensor", "syncTorchCudaStream"];

/// The names that need textures. Those that host code makes them with come first.
#[rustfmt::skip]
const TEXTURES: &[&str] = &[
    "texture1D", "texture2D", "texture3D", "textureCube", "typedBuffer", "loadPng", "savePng", "sampler",
    "AddressMode", "Texture", "RWTexture", "WTexture", "DepthTexture", "_Texture", "Sampler", "Buffer", "RWBuffer",
    "ITexelElement", "CheckAccessFullyMapped", "SampleCmp", "Gather", "SubpassInput",
];
const HOST_TEXTURES: usize = 9;

#[rustfmt::skip]
const DIFFERENTIATION: &[&str] = &[
    "fwd_diff", "bwd_diff", "__fwd_diff", "__bwd_diff", "Differential", "Differentiable", "IDifferentiable", "diffPair",
    "detach", "updatePrimal", "updateDiff", "updatePair", "ForwardD", "BackwardD", "PrimalSubstitute",
    "DiffTensorView",
];

pub const PARTS: &[Part] = &[
    part!("core.slang"),
    part!("numbers.slang"),
    part!("math.slang"),
    part!("double.slang"),
    part!("bits.slang"),
    part!("linear.slang"),
    part!("buffers.slang"),
    part!("threads.slang"),
    part!("host.slang"),
    part!("pointers.slang"),
    part!("list.slang", "List"),
    part!("bfloat16.slang", "BFloat16"),
    Part { prefixes: DIFFERENTIATION, ..part!("differentiation.slang") },
    part!(
        "pointer_access.slang",
        "ConstBufferPointer",
        "MemoryScope",
        "loadCoherent",
        "storeCoherent",
        "loadAligned",
        "storeAligned"
    ),
    part!(
        "atomics.slang",
        "Atomic",
        "Interlocked",
        "MemoryOrder",
        "Append",
        "Consume",
        "ByteAddress",
        "RWByteAddress"
    ),
    part!("byte_buffers.slang", "ByteAddress", "RWByteAddress"),
    part!("waves.slang", "Wave", "Quad", "GroupMemoryBarrierWithWave", "AllMemoryBarrierWithWave"),
    part!("wave_masks.slang", "Wave", "GroupMemoryBarrierWithWave", "AllMemoryBarrierWithWave"),
    part!("fragments.slang", "ddx", "ddy", "fwidth", "clip"),
    part!(
        "other_stages.slang",
        "PointStream",
        "LineStream",
        "TriangleStream",
        "InputPatch",
        "OutputPatch",
        "OutputVertices",
        "OutputIndices",
        "OutputPrimitives",
        "SetMeshOutput",
        "DispatchMesh",
        "DispatchRays",
        "Ray",
        "RAY_FLAG",
        "BuiltInTriangle",
        "CallShader",
        "ReportHit",
        "IgnoreHit",
        "AcceptHit",
        "WorldRay",
        "ObjectRay",
        "InstanceI",
        "GeometryIndex",
        "PrimitiveIndex",
        "HitKind",
        "ObjectToWorld",
        "WorldToObject"
    ),
    Part { prefixes: TEXTURES, ..part!("texels.slang") },
    texture_part!("textures.slang", TEXTURES),
    texture_part!("texture_sampling.slang" + "texture_methods.slangh", &["Sampler", "sampler"]),
    texture_part!("texture_comparing.slang" + "texture_methods.slangh", &["SampleCmp"]),
    texture_part!("texture_gathers.slang" + "texture_methods.slangh", &["Gather"]),
    part!(
        "texel_atomics.slang",
        "RWTexture",
        "RWBuffer",
        "texture1D",
        "texture2D",
        "texture3D",
        "typedBuffer"
    ),
    Part { prefixes: TEXTURES.split_at(HOST_TEXTURES).0, ..part!("host_textures.slang") },
    part!("subpass_inputs.slang", "SubpassInput"),
    part!("cuda.slang", "cuda"),
    tensor_part!("tensors.slang", TENSORS),
    tensor_part!("diff_tensors.slang", &["DiffTensorView"]),
    tensor_part!("torch.slang", TENSORS.split_at(2).1),
];

impl Part {
    pub fn is_core(&self) -> bool {
        self.prefixes.is_empty()
    }

    /// Whether it may declare one of `names`, which are in order.
    pub fn may_declare(&self, names: &[&str]) -> bool {
        let first_from = |prefix| names.get(names.partition_point(|&name| name < prefix));
        self.prefixes.iter().any(|&prefix| first_from(prefix).is_some_and(|name| name.starts_with(prefix)))
    }

    pub fn is_differentiation(&self) -> bool {
        self.prefixes == DIFFERENTIATION
    }
}
