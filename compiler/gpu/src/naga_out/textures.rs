//! Images and samplers, and the operations on them.

use naga::{
    Expression, ImageClass, ImageDimension, ImageQuery, MathFunction, SampleLevel, Statement, StorageAccess,
    StorageFormat, SwizzleComponent, TypeInner, VectorSize,
};
use slang_ir::{
    Detail, ImageFormat, Lookup, Role, Scalar, TextureAccess, TextureCall, TextureOp, TextureShape,
    TextureType, TypeId, ValueId,
};

use super::body::{Body, Value};
use super::types;

pub(super) fn image_type(texture: TextureType, format: Option<ImageFormat>) -> TypeInner {
    let multi = texture.multisampled;
    let class = match (format.map(storage_format), texture.access) {
        (Some(format), TextureAccess::Write) => ImageClass::Storage { format, access: StorageAccess::STORE },
        (Some(format), _) => {
            ImageClass::Storage { format, access: StorageAccess::LOAD | StorageAccess::STORE }
        }
        (None, _) if texture.depth => ImageClass::Depth { multi },
        (None, _) => ImageClass::Sampled { kind: types::scalar(texture.channel()).kind, multi },
    };
    let dim = match texture.shape {
        TextureShape::D1 | TextureShape::Buffer => ImageDimension::D1,
        TextureShape::D2 => ImageDimension::D2,
        TextureShape::D3 => ImageDimension::D3,
        TextureShape::Cube => ImageDimension::Cube,
    };
    TypeInner::Image { dim, arrayed: texture.arrayed, class }
}

fn storage_format(format: ImageFormat) -> StorageFormat {
    use StorageFormat::*;
    #[rustfmt::skip]
    const BY_SPIRV_NUMBER: [StorageFormat; 40] = [
        Bgra8Unorm, Rgba32Float, Rgba16Float, R32Float, Rgba8Unorm, Rgba8Snorm, Rg32Float, Rg16Float,
        Rg11b10Ufloat, R16Float, Rgba16Unorm, Rgb10a2Unorm, Rg16Unorm, Rg8Unorm, R16Unorm, R8Unorm,
        Rgba16Snorm, Rg16Snorm, Rg8Snorm, R16Snorm, R8Snorm, Rgba32Sint, Rgba16Sint, Rgba8Sint, R32Sint,
        Rg32Sint, Rg16Sint, Rg8Sint, R16Sint, R8Sint, Rgba32Uint, Rgba16Uint, Rgba8Uint, R32Uint,
        Rgb10a2Uint, Rg32Uint, Rg16Uint, Rg8Uint, R16Uint, R8Uint,
    ];
    BY_SPIRV_NUMBER[format.spirv_number() as usize]
}

impl Body<'_, '_> {
    /// `None` for a store.
    pub(super) fn texture(&mut self, op: TextureOp, operands: &[ValueId]) -> Option<Value> {
        let call = TextureCall::new(&self.out.shader.module.types, self.source, op, operands);
        let (texture, image) = (call.texture, self.value(call[Role::Texture]));
        let index = call.get(Role::Index).map(|index| self.value(index));
        let query = |query| Expression::ImageQuery { image, query };
        let lookup = match op {
            TextureOp::Read(lookup) => lookup,
            // These APIs have no sparse textures.
            TextureOp::IsResident(_) => {
                return Some(self.declare(Expression::Literal(naga::Literal::Bool(true))));
            }
            TextureOp::Count if texture.multisampled => {
                return Some(self.emit(query(ImageQuery::NumSamples)));
            }
            TextureOp::Count if texture.has_levels() => return Some(self.emit(query(ImageQuery::NumLevels))),
            TextureOp::Count => return Some(self.declare(Expression::Literal(naga::Literal::U32(1)))),
            TextureOp::Size => {
                let sides = self.emit(query(ImageQuery::Size { level: index }));
                if !texture.arrayed {
                    return Some(sides);
                }
                let components = vec![sides, self.emit(query(ImageQuery::NumLayers))];
                let ty = self.out.ty(op.result_type(texture));
                return Some(self.emit(Expression::Compose { ty, components }));
            }
            TextureOp::Store => {
                let ((coordinate, array_index), value) =
                    (self.locate(&call, Role::Position), self.value(call[Role::Value]));
                self.statements.push(Statement::ImageStore { image, coordinate, array_index, value });
                return None;
            }
            _ => unreachable!("{op:?} is in no legal shader"),
        };
        let expression = if lookup == Lookup::Load {
            let (coordinate, array_index) = self.locate(&call, Role::Position);
            let (sample, level) = if texture.multisampled { (index, None) } else { (None, index) };
            Expression::ImageLoad { image, coordinate, array_index, sample, level }
        } else {
            self.sample(&call, lookup, image)
        };
        let texel = self.emit(expression);
        if !texture.depth || !matches!(lookup, Lookup::Load | Lookup::Sample(_)) {
            return Some(texel);
        }
        let [zero, one] =
            [0.0, 1.0].map(|number| self.declare(Expression::Literal(naga::Literal::F32(number))));
        let ty = self.out.ty(op.result_type(texture));
        Some(self.emit(Expression::Compose { ty, components: vec![texel, zero, zero, one] }))
    }

    /// Parts a coordinate from its layer.
    fn locate(&mut self, call: &TextureCall, role: Role) -> (Value, Option<Value>) {
        let (vector, index) = (self.value(call[role]), call.texture.dimensions());
        if !call.texture.arrayed {
            return (vector, None);
        }
        let size = if index == 2 { VectorSize::Bi } else { VectorSize::Tri };
        let coordinate = self.emit(Expression::Swizzle { size, vector, pattern: SwizzleComponent::XYZW });
        let layer = self.emit(Expression::AccessIndex { base: vector, index });
        (coordinate, Some(if role == Role::Coordinate { self.nearest_integer(layer) } else { layer }))
    }

    fn nearest_integer(&mut self, arg: Value) -> Value {
        let expr =
            self.emit(Expression::Math { fun: MathFunction::Round, arg, arg1: None, arg2: None, arg3: None });
        self.emit(Expression::As { expr, target: naga::Scalar::I32 })
    }

    fn sample(&mut self, call: &TextureCall, lookup: Lookup, image: Value) -> Expression {
        let (coordinate, array_index) = self.locate(call, Role::Coordinate);
        // For `SampleLevel::Zero` without a comparison, naga's HLSL calls a method that does not exist.
        let is_exact = lookup == Lookup::Sample(Detail::Level);
        let given = if is_exact { call.get(Role::Level) } else { call.nonzero(self.source, Role::Level) };
        let given = given.map(|level| self.value(level));
        let level = match (lookup.detail(), given) {
            (Some(Detail::Implicit), None) => SampleLevel::Auto,
            (Some(Detail::Implicit), Some(bias)) => SampleLevel::Bias(bias),
            (Some(Detail::Level), Some(level)) if call.texture.depth => {
                SampleLevel::Exact(self.nearest_integer(level))
            }
            (Some(Detail::Level), Some(level)) => SampleLevel::Exact(level),
            (Some(Detail::Gradient), _) => SampleLevel::Gradient {
                x: self.value(call[Role::GradientX]),
                y: self.value(call[Role::GradientY]),
            },
            _ => SampleLevel::Zero,
        };
        let offset = call.offset(self.source).map(|axes| {
            let components: Vec<_> = axes.iter().map(|&axis| self.value(axis)).collect();
            let ty = self.out.ty(TypeId::vector(Scalar::I32, axes.len() as u32));
            if let [only] = components[..] { only } else { self.emit(Expression::Compose { ty, components }) }
        });
        let channel = call.get(Role::Channel).and_then(|channel| self.source.literal(channel));
        let gather = SwizzleComponent::XYZW[channel.map_or(0, |channel| channel.bits() as usize)];
        Expression::ImageSample {
            image,
            sampler: self.value(call[Role::Sampler]),
            gather: lookup.detail().is_none().then_some(gather),
            coordinate,
            array_index,
            offset,
            level,
            depth_ref: call.get(Role::Reference).map(|reference| self.value(reference)),
            clamp_to_edge: false,
        }
    }
}
