//! Entry points, and the inputs and outputs of their stages.

use rspirv::dr::Operand;
use rspirv::spirv::{self, Capability, Decoration, ExecutionMode, ExecutionModel, Op, StorageClass, Word};
use slang_ir::{
    BuiltIn, FragmentOp, Interpolation, Kernel, KernelKind, Literal, Port, Root, Sampling, Semantic, Space,
    Varying, walk,
};

use super::variables::Variable;
use super::{Output, bare, ids};

impl Output<'_> {
    /// Declares the inputs and outputs that a kernel uses.
    pub(super) fn ports(&mut self, kernel: &Kernel) -> Vec<Word> {
        let (module, mut declared) = (&self.shader.module, Vec::new());
        walk(&module.functions[kernel.function].body, &mut |inst| {
            inst.op.for_each_place(|place| {
                let Root::Global(id) = place.root else { return };
                let (varying, class) = match module.globals[id].space {
                    Space::Input(at) => (&kernel.signature.inputs[at as usize], StorageClass::Input),
                    Space::Output(at) => (&kernel.signature.outputs[at as usize], StorageClass::Output),
                    _ => return,
                };
                if !self.variables.contains_key(&id) {
                    let variable = self.port(varying, class, kernel.kind);
                    declared.push(variable.id);
                    self.variables.insert(id, variable);
                }
            });
        });
        declared
    }

    fn port(&mut self, varying: &Varying, class: StorageClass, kind: KernelKind) -> Variable {
        let mut ty = self.ty(varying.ty);
        // The mask has a word for each 32 samples.
        let element = (varying.port == Port::BuiltIn(BuiltIn::SampleMask)).then_some(0);
        if element.is_some() {
            let one = self.u32(1);
            ty = self.declare(Op::TypeArray, None, ids(&[ty, one]));
        }
        let id = self.variable(&varying.name, class, ty, None);
        if let Some(Semantic { name, index }) = &varying.semantic {
            self.annotate(
                id,
                Decoration::UserSemantic,
                if *index == 0 { name.clone() } else { format!("{name}{index}") },
            );
        }
        let scalar = self.shader.module.types.lanes(varying.ty).map(|(scalar, _)| scalar);
        let mut is_interpolated = true;
        match varying.port {
            Port::Location { location, index } => {
                self.decorate(id, Decoration::Location, Some(location));
                if index.is_some() {
                    self.decorate(id, Decoration::Index, index);
                }
                if scalar.is_some_and(|scalar| scalar.size() == 2) {
                    self.require(Capability::StorageInputOutput16);
                }
            }
            Port::BuiltIn(built_in) => {
                let (number, capability) = spelling(built_in, kind, varying.interpolation);
                self.decorate(id, Decoration::BuiltIn, Some(number as u32));
                self.require(capability);
                is_interpolated =
                    class == StorageClass::Input && scalar.is_some_and(|scalar| scalar.is_integer());
            }
        }
        let decorations = [
            (varying.interpolation == Interpolation::Flat, Decoration::Flat),
            (varying.interpolation == Interpolation::Linear, Decoration::NoPerspective),
            (varying.sampling == Sampling::Centroid, Decoration::Centroid),
            (varying.sampling == Sampling::Sample, Decoration::Sample),
        ];
        for (_, decoration) in decorations.into_iter().filter(|&(applies, _)| applies && is_interpolated) {
            self.decorate(id, decoration, None);
        }
        if varying.sampling == Sampling::Sample {
            self.require(Capability::SampleRateShading);
        }
        Variable { element, ..Variable::plain(id, class) }
    }

    pub(super) fn entry_point(&mut self, kernel: &Kernel, interface: &[Word]) {
        let function = Operand::IdRef(self.functions[&kernel.function]);
        let (model, mut modes) = match kernel.kind {
            KernelKind::Vertex => (ExecutionModel::Vertex, Vec::new()),
            KernelKind::Fragment => (ExecutionModel::Fragment, vec![ExecutionMode::OriginUpperLeft]),
            _ => (ExecutionModel::GLCompute, Vec::new()),
        };
        let entry = [model.into(), function.clone(), kernel.name.as_str().into()];
        self.module
            .entry_points
            .push(bare(Op::EntryPoint, entry.into_iter().chain(ids(interface)).collect()));

        if kernel.signature.early_tests && kernel.kind == KernelKind::Fragment {
            modes.push(ExecutionMode::EarlyFragmentTests);
        }
        for output in &kernel.signature.outputs {
            modes.extend_from_slice(match output.port {
                Port::BuiltIn(BuiltIn::Depth) => &[ExecutionMode::DepthReplacing],
                Port::BuiltIn(BuiltIn::DepthAtLeast) => {
                    &[ExecutionMode::DepthReplacing, ExecutionMode::DepthGreater]
                }
                Port::BuiltIn(BuiltIn::DepthAtMost) => {
                    &[ExecutionMode::DepthReplacing, ExecutionMode::DepthLess]
                }
                Port::BuiltIn(BuiltIn::StencilReference) => &[ExecutionMode::StencilRefReplacingEXT],
                _ => &[],
            });
        }
        let modes =
            modes.into_iter().map(|mode| bare(Op::ExecutionMode, vec![function.clone(), mode.into()]));
        self.module.execution_modes.extend(modes);
        if !kernel.kind.is_graphics() {
            self.group_size(kernel, function);
        }
    }

    fn group_size(&mut self, kernel: &Kernel, function: Operand) {
        let (size, replacements) = (kernel.group_size.unwrap_or([1; 3]), kernel.signature.group_size_ids);
        let (op, mode, size) = if replacements == [None; 3] {
            (Op::ExecutionMode, ExecutionMode::LocalSize, size.map(Operand::LiteralBit32))
        } else {
            let axes = [0, 1, 2].map(|axis| match replacements[axis] {
                Some(id) => self.specialization_constant(id, Literal::u32(size[axis]), "groupSize"),
                None => self.u32(size[axis]),
            });
            (Op::ExecutionModeId, ExecutionMode::LocalSizeId, axes.map(Operand::IdRef))
        };
        self.module.execution_modes.push(bare(op, [function, mode.into()].into_iter().chain(size).collect()));
    }

    pub(super) fn derivative(&mut self, op: FragmentOp) -> Op {
        if !matches!(op, FragmentOp::Dx | FragmentOp::Dy) {
            self.require(Capability::DerivativeControl);
        }
        match op {
            FragmentOp::Dx => Op::DPdx,
            FragmentOp::Dy => Op::DPdy,
            FragmentOp::DxCoarse => Op::DPdxCoarse,
            FragmentOp::DyCoarse => Op::DPdyCoarse,
            FragmentOp::DxFine => Op::DPdxFine,
            FragmentOp::DyFine => Op::DPdyFine,
            FragmentOp::Discard => unreachable!("it gives no value"),
        }
    }
}

/// The extension that a capability of the stages comes from.
pub(super) fn extension(capability: Capability) -> Option<&'static str> {
    Some(match capability {
        Capability::ShaderViewportIndexLayerEXT => "SPV_EXT_shader_viewport_index_layer",
        Capability::FragmentFullyCoveredEXT => "SPV_EXT_fragment_fully_covered",
        Capability::FragmentBarycentricKHR => "SPV_KHR_fragment_shader_barycentric",
        Capability::FragmentShadingRateKHR => "SPV_KHR_fragment_shading_rate",
        Capability::FragmentDensityEXT => "SPV_EXT_fragment_invocation_density",
        Capability::StencilExportEXT => "SPV_EXT_shader_stencil_export",
        Capability::DemoteToHelperInvocation => "SPV_EXT_demote_to_helper_invocation",
        _ => return None,
    })
}

fn spelling(
    built_in: BuiltIn,
    kind: KernelKind,
    interpolation: Interpolation,
) -> (spirv::BuiltIn, Capability) {
    use {Capability::*, spirv::BuiltIn as Theirs};
    let is_vertex = kind == KernelKind::Vertex;
    match built_in {
        BuiltIn::Position if is_vertex => (Theirs::Position, Shader),
        BuiltIn::Position => (Theirs::FragCoord, Shader),
        BuiltIn::VertexId | BuiltIn::VertexIndex => (Theirs::VertexIndex, Shader),
        BuiltIn::InstanceId | BuiltIn::InstanceIndex => (Theirs::InstanceIndex, Shader),
        BuiltIn::BaseVertex => (Theirs::BaseVertex, DrawParameters),
        BuiltIn::BaseInstance => (Theirs::BaseInstance, DrawParameters),
        BuiltIn::DrawIndex => (Theirs::DrawIndex, DrawParameters),
        BuiltIn::DeviceIndex => (Theirs::DeviceIndex, DeviceGroup),
        BuiltIn::ViewIndex => (Theirs::ViewIndex, MultiView),
        BuiltIn::PrimitiveId => (Theirs::PrimitiveId, Geometry),
        BuiltIn::Layer => (Theirs::Layer, if is_vertex { ShaderViewportIndexLayerEXT } else { Geometry }),
        BuiltIn::Viewport => {
            (Theirs::ViewportIndex, if is_vertex { ShaderViewportIndexLayerEXT } else { MultiViewport })
        }
        BuiltIn::PointSize => (Theirs::PointSize, Shader),
        BuiltIn::PointCoord => (Theirs::PointCoord, Shader),
        BuiltIn::ClipDistances => (Theirs::ClipDistance, ClipDistance),
        BuiltIn::CullDistances => (Theirs::CullDistance, CullDistance),
        BuiltIn::FrontFacing => (Theirs::FrontFacing, Shader),
        BuiltIn::SampleIndex => (Theirs::SampleId, SampleRateShading),
        BuiltIn::SamplePosition => (Theirs::SamplePosition, SampleRateShading),
        BuiltIn::SampleMask => (Theirs::SampleMask, Shader),
        BuiltIn::FullyCovered => (Theirs::FullyCoveredEXT, FragmentFullyCoveredEXT),
        BuiltIn::Barycentrics if interpolation == Interpolation::Linear => {
            (Theirs::BaryCoordNoPerspKHR, FragmentBarycentricKHR)
        }
        BuiltIn::Barycentrics => (Theirs::BaryCoordKHR, FragmentBarycentricKHR),
        BuiltIn::ShadingRate if is_vertex => (Theirs::PrimitiveShadingRateKHR, FragmentShadingRateKHR),
        BuiltIn::ShadingRate => (Theirs::ShadingRateKHR, FragmentShadingRateKHR),
        BuiltIn::FragmentSize => (Theirs::FragSizeEXT, FragmentDensityEXT),
        BuiltIn::FragmentInvocations => (Theirs::FragInvocationCountEXT, FragmentDensityEXT),
        BuiltIn::Depth | BuiltIn::DepthAtLeast | BuiltIn::DepthAtMost => (Theirs::FragDepth, Shader),
        BuiltIn::StencilReference => (Theirs::FragStencilRefEXT, StencilExportEXT),
    }
}
