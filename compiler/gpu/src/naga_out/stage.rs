//! The inputs of a vertex or fragment kernel, which are arguments, and its outputs, which are a struct.

use naga::{Binding, DerivativeAxis, DerivativeControl, Expression, Handle, Span};
use slang_ir::{
    BuiltIn, FragmentOp, Interpolation, Kernel, KernelKind, Port, Sampling, Signature, ValueId, Varying,
};

use super::body::{Body, Value};
use super::{Output, identifier};

#[derive(Default)]
pub(super) struct Ports {
    /// `None` for a built-in that is not read.
    pub inputs: Vec<Option<Value>>,
    /// The variable that holds the outputs.
    pub outputs: Option<Value>,
}

impl Body<'_, '_> {
    pub(super) fn declare_ports(&mut self, kernel: &Kernel) {
        let (signature, read) = (&kernel.signature, self.out.shader.inputs_read(kernel));
        let is_vertex = kernel.kind == KernelKind::Vertex;
        for (position, input) in signature.inputs.iter().enumerate() {
            let is_wanted = read.contains(&position) || !matches!(input.port, Port::BuiltIn(_));
            let argument = is_wanted.then(|| {
                let ty = self.out.ty(input.ty);
                self.argument(&input.name, ty, Some(binding(input, !is_vertex, false)))
            });
            self.ports.inputs.push(argument);
        }
        if !signature.outputs.is_empty() {
            let ty = self.out.outputs_type(kernel);
            self.function.result = Some(naga::FunctionResult { ty, binding: None });
            let variable = naga::LocalVariable { name: Some("outputs".into()), ty, init: None };
            let variable = self.function.local_variables.append(variable, Span::UNDEFINED);
            self.ports.outputs = Some(self.declare(Expression::LocalVariable(variable)));
        }
    }

    pub(super) fn derivative(&mut self, op: FragmentOp, operand: ValueId) -> Expression {
        use FragmentOp::*;
        let axis = if matches!(op, Dx | DxCoarse | DxFine) { DerivativeAxis::X } else { DerivativeAxis::Y };
        let ctrl = match op {
            DxCoarse | DyCoarse => DerivativeControl::Coarse,
            DxFine | DyFine => DerivativeControl::Fine,
            _ => DerivativeControl::None,
        };
        Expression::Derivative { axis, ctrl, expr: self.value(operand) }
    }
}

impl Output<'_> {
    fn outputs_type(&mut self, kernel: &Kernel) -> Handle<naga::Type> {
        let outputs = &kernel.signature.outputs;
        let blends =
            outputs.iter().any(|output| matches!(output.port, Port::Location { index: Some(1..), .. }));
        let members = outputs.iter().map(|output| {
            let name = identifier(output.name.strip_prefix(&kernel.name).unwrap_or(&output.name));
            let binding = binding(output, kernel.kind == KernelKind::Vertex, blends);
            (if name.is_empty() { "result".into() } else { name }, output.ty, Some(binding))
        });
        let inner = self.record(members.collect());
        let name = Some(format!("{}_Outputs", identifier(&kernel.name)));
        self.module.types.insert(naga::Type { name, inner }, Span::UNDEFINED)
    }
}

pub(super) fn early_depth_test(signature: &Signature) -> Option<naga::EarlyDepthTest> {
    let conservative = signature.outputs.iter().find_map(|output| match output.port {
        Port::BuiltIn(BuiltIn::DepthAtLeast) => Some(naga::ConservativeDepth::GreaterEqual),
        Port::BuiltIn(BuiltIn::DepthAtMost) => Some(naga::ConservativeDepth::LessEqual),
        _ => None,
    });
    let allowed = conservative.map(|conservative| naga::EarlyDepthTest::Allow { conservative });
    signature.early_tests.then_some(naga::EarlyDepthTest::Force).or(allowed)
}

fn binding(varying: &Varying, is_interpolated: bool, blends: bool) -> Binding {
    use naga::BuiltIn as Theirs;
    let built_in = match varying.port {
        Port::BuiltIn(built_in) => built_in,
        Port::Location { location, index } => {
            let interpolation = match varying.interpolation {
                Interpolation::Perspective => naga::Interpolation::Perspective,
                Interpolation::Linear => naga::Interpolation::Linear,
                Interpolation::Flat => naga::Interpolation::Flat,
            };
            let sampling = match varying.sampling {
                Sampling::Center => None,
                Sampling::Centroid => Some(naga::Sampling::Centroid),
                Sampling::Sample => Some(naga::Sampling::Sample),
            };
            let (interpolation, blend_src) =
                (is_interpolated.then_some(interpolation), blends.then(|| index.unwrap_or(0)));
            return Binding::Location { location, interpolation, sampling, blend_src, per_primitive: false };
        }
    };
    Binding::BuiltIn(match built_in {
        BuiltIn::Position => Theirs::Position { invariant: false },
        BuiltIn::VertexIndex => Theirs::VertexIndex,
        BuiltIn::InstanceIndex => Theirs::InstanceIndex,
        BuiltIn::BaseVertex => Theirs::BaseVertex,
        BuiltIn::BaseInstance => Theirs::BaseInstance,
        BuiltIn::DrawIndex => Theirs::DrawIndex,
        BuiltIn::ViewIndex => Theirs::ViewIndex,
        BuiltIn::PrimitiveId => Theirs::PrimitiveIndex,
        BuiltIn::PointSize => Theirs::PointSize,
        BuiltIn::PointCoord => Theirs::PointCoord,
        BuiltIn::ClipDistances => Theirs::ClipDistances,
        BuiltIn::FrontFacing => Theirs::FrontFacing,
        BuiltIn::SampleIndex => Theirs::SampleIndex,
        BuiltIn::SampleMask => Theirs::SampleMask,
        BuiltIn::Barycentrics => {
            Theirs::Barycentric { perspective: varying.interpolation != Interpolation::Linear }
        }
        BuiltIn::Depth | BuiltIn::DepthAtLeast | BuiltIn::DepthAtMost => Theirs::FragDepth,
        other => unreachable!("{other:?} has been refused"),
    })
}
