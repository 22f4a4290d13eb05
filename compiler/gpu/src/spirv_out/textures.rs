//! Images and samplers, and the operations on them.

use rspirv::dr::Operand;
use rspirv::spirv::{Capability, Dim, ImageOperands, Op as Code, StorageClass, Word};
use slang_ir::{
    AtomicOp, Detail, GlobalId, ImageFormat, Lookup, Role, Scalar, TexelAtomic, TextureAccess, TextureCall,
    TextureOp, TextureShape, TextureType, Type, TypeId, ValueId,
};

use super::body::Body;
use super::{Output, bare, ids};
use crate::shader::Class;

impl Output<'_> {
    /// The type of the variable of a texture or sampler.
    pub(super) fn handle_type(&mut self, ty: TypeId, format: Option<ImageFormat>) -> Word {
        let Type::Texture(texture) = self.shader.module.types[ty] else {
            return self.intern(Code::TypeSampler, None, &[]);
        };
        let image = self.image_type(texture, format);
        if texture.combined { self.intern(Code::TypeSampledImage, None, &[image]) } else { image }
    }

    fn image_type(&mut self, texture: TextureType, format: Option<ImageFormat>) -> Word {
        use Capability::*;
        let is_storage = texture.access != TextureAccess::Read;
        let (dim, capabilities) = match texture.shape {
            TextureShape::D1 => (Dim::Dim1D, Some([Sampled1D, Image1D])),
            TextureShape::D2 => (Dim::Dim2D, None),
            TextureShape::D3 => (Dim::Dim3D, None),
            TextureShape::Cube => {
                (Dim::DimCube, texture.arrayed.then_some([SampledCubeArray, ImageCubeArray]))
            }
            TextureShape::Buffer => (Dim::DimBuffer, Some([SampledBuffer, ImageBuffer])),
        };
        let format = format.map_or(0, ImageFormat::spirv_number);
        let needs = [
            capabilities.map(|pair| pair[usize::from(is_storage)]),
            (is_storage && texture.multisampled).then_some(StorageImageMultisample),
            (is_storage && texture.multisampled && texture.arrayed).then_some(ImageMSArray),
            (!matches!(format, 0..=5 | 21..=24 | 30..=33)).then_some(StorageImageExtendedFormats),
        ];
        needs.into_iter().flatten().for_each(|capability| self.require(capability));
        let channel = self.ty(TypeId::scalar(texture.channel()));
        // 2 leaves open whether it holds depths.
        let depth = if texture.depth { 1 } else { 2 };
        let (arrayed, multisampled) = (texture.arrayed.into(), texture.multisampled.into());
        self.intern(
            Code::TypeImage,
            None,
            &[channel, dim as Word, depth, arrayed, multisampled, 1 + Word::from(is_storage), format],
        )
    }

    fn format(&self, id: GlobalId) -> Option<ImageFormat> {
        if let Class::Handle(format) = self.shader.resources[&id].class { format } else { None }
    }
}

impl Body<'_, '_> {
    /// A pointer to a texture or sampler, and the type that it points to.
    fn handle_pointer(&mut self, handle: ValueId) -> (Word, Word) {
        let global = self.handles[&handle];
        let (variable, format) = (self.out.global(global), self.out.format(global));
        let ty = self.out.handle_type(self.source.type_of(handle), format);
        let Some(element) = variable.element else { return (variable.id, ty) };
        let (pointer, element) = (self.out.pointer(StorageClass::UniformConstant, ty), self.out.u32(element));
        (self.emit(Code::AccessChain, pointer, ids(&[variable.id, element])), ty)
    }

    fn handle(&mut self, handle: ValueId) -> Word {
        let (pointer, ty) = self.handle_pointer(handle);
        self.emit(Code::Load, ty, ids(&[pointer]))
    }

    /// The image, with its sampler if the operation takes one.
    fn image(&mut self, call: &TextureCall) -> Word {
        let (loaded, format) =
            (self.handle(call[Role::Texture]), self.out.format(self.handles[&call[Role::Texture]]));
        let ty = self.out.image_type(call.texture, format);
        match (call.get(Role::Sampler), call.texture.combined) {
            (None, true) => self.emit(Code::Image, ty, ids(&[loaded])),
            (Some(sampler), false) => {
                let (sampler, ty) =
                    (self.handle(sampler), self.out.intern(Code::TypeSampledImage, None, &[ty]));
                self.emit(Code::SampledImage, ty, ids(&[loaded, sampler]))
            }
            _ => loaded,
        }
    }

    /// Zero for a store.
    pub(super) fn texture(&mut self, op: TextureOp, operands: &[ValueId]) -> Word {
        let call = TextureCall::new(&self.out.shader.module.types, self.source, op, operands);
        let (texture, ty) = (call.texture, self.out.ty(op.result_type(call.texture)));
        match op {
            TextureOp::Atomic(atomic) => return self.texel_atomic(&call, atomic, ty),
            TextureOp::Count if !texture.multisampled && !texture.has_levels() => return self.out.u32(1),
            _ => {}
        }
        let mut operands = ids(&[self.image(&call)]);
        let leading = [Role::Position, Role::Coordinate, Role::Value, Role::Channel, Role::Reference];
        operands.extend(
            leading
                .into_iter()
                .filter_map(|role| call.get(role))
                .map(|value| Operand::IdRef(self.value(value))),
        );
        let is_formatless = self
            .out
            .format(self.handles[&call[Role::Texture]])
            .is_none_or(|format| format.spirv_number() == 0);
        let Some(lookup) = op.lookup() else {
            if op == TextureOp::Store {
                if is_formatless {
                    self.out.require(Capability::StorageImageWriteWithoutFormat);
                }
                operands.extend(self.image_operands(&call));
                self.push(bare(Code::ImageWrite, operands));
                return 0;
            }
            self.out.require(Capability::ImageQuery);
            operands.extend(call.get(Role::Index).map(|level| Operand::IdRef(self.value(level))));
            let code = match op {
                TextureOp::Size if texture.has_levels() => Code::ImageQuerySizeLod,
                TextureOp::Size => Code::ImageQuerySize,
                TextureOp::Count if texture.multisampled => Code::ImageQuerySamples,
                TextureOp::Count => Code::ImageQueryLevels,
                _ => Code::ImageQueryLod,
            };
            return self.emit(code, ty, operands);
        };
        if texture.access != TextureAccess::Read && is_formatless {
            self.out.require(Capability::StorageImageReadWithoutFormat);
        }
        operands.extend(self.image_operands(&call));
        let [dense, sparse] = lookup_codes(lookup, texture);
        if op == TextureOp::Read(lookup) {
            return self.emit(dense, ty, operands);
        }
        self.out.require(Capability::SparseResidency);
        let members = [TypeId::U32, TextureOp::Read(lookup).result_type(texture)].map(|ty| self.out.ty(ty));
        let pair = self.out.intern(Code::TypeStruct, None, &members);
        let pair = self.emit(sparse, pair, operands);
        let residency =
            self.emit(Code::CompositeExtract, members[0], vec![Operand::IdRef(pair), 0u32.into()]);
        self.emit(Code::ImageSparseTexelsResident, ty, ids(&[residency]))
    }

    /// The optional operands: a mask, and then each in the order of its bit.
    fn image_operands(&mut self, call: &TextureCall) -> Vec<Operand> {
        let (mut mask, mut words) = (ImageOperands::empty(), Vec::new());
        let mut add = |bit, word: Option<Word>| {
            mask |= word.map_or(ImageOperands::empty(), |_| bit);
            words.extend(word);
        };
        let (source, detail) = (self.source, call.op.lookup().and_then(Lookup::detail));
        let (index, is_multisampled) = (call.get(Role::Index), call.texture.multisampled);
        let (bias, level) = match detail {
            Some(Detail::Implicit) => (call.nonzero(source, Role::Level), None),
            _ => (None, call.get(Role::Level).or(index.filter(|_| !is_multisampled))),
        };
        add(ImageOperands::BIAS, bias.map(|value| self.value(value)));
        add(ImageOperands::LOD, level.map(|value| self.value(value)));
        for gradient in [Role::GradientX, Role::GradientY] {
            add(ImageOperands::GRAD, call.get(gradient).map(|value| self.value(value)));
        }
        let offset = call.offset(source).map(|axes| {
            let components: Vec<_> = axes.iter().map(|&axis| self.value(axis)).collect();
            let ty = self.out.ty(TypeId::vector(Scalar::I32, axes.len() as u32));
            if let [only] = components[..] {
                only
            } else {
                self.out.intern(Code::ConstantComposite, Some(ty), &components)
            }
        });
        add(ImageOperands::CONST_OFFSET, offset);
        add(ImageOperands::SAMPLE, index.filter(|_| is_multisampled).map(|value| self.value(value)));
        let clamp = call.nonzero(source, Role::MinLevel).inspect(|_| self.out.require(Capability::MinLod));
        add(ImageOperands::MIN_LOD, clamp.map(|value| self.value(value)));
        (!mask.is_empty()).then_some(Operand::ImageOperands(mask)).into_iter().chain(ids(&words)).collect()
    }

    fn texel_atomic(&mut self, call: &TextureCall, atomic: TexelAtomic, ty: Word) -> Word {
        let sample = match call.get(Role::Index) {
            Some(sample) => self.value(sample),
            None => self.out.u32(0),
        };
        let operands =
            ids(&[self.handle_pointer(call[Role::Texture]).0, self.value(call[Role::Position]), sample]);
        let pointer = self.out.pointer(StorageClass::Image, ty);
        let pointer = self.emit(Code::ImageTexelPointer, pointer, operands);
        let op = match atomic {
            TexelAtomic::Add => AtomicOp::Add,
            TexelAtomic::Min => AtomicOp::Min,
            TexelAtomic::Max => AtomicOp::Max,
            TexelAtomic::And => AtomicOp::And,
            TexelAtomic::Or => AtomicOp::Or,
            TexelAtomic::Xor => AtomicOp::Xor,
            TexelAtomic::Exchange => AtomicOp::Exchange,
            TexelAtomic::CompareExchange => AtomicOp::CompareExchange { expected: call[Role::Expected] },
        };
        let (code, operands) = self.atomic(op, (pointer, StorageClass::Image), call[Role::Value]);
        self.emit(code, ty, operands)
    }
}

/// The instruction, and its form for sparse images.
fn lookup_codes(lookup: Lookup, texture: TextureType) -> [Code; 2] {
    use Code::*;
    match lookup {
        Lookup::Load if texture.access == TextureAccess::Read => [ImageFetch, ImageSparseFetch],
        Lookup::Load => [ImageRead, ImageSparseRead],
        Lookup::Sample(Detail::Implicit) => [ImageSampleImplicitLod, ImageSparseSampleImplicitLod],
        Lookup::Sample(_) => [ImageSampleExplicitLod, ImageSparseSampleExplicitLod],
        Lookup::Compare(Detail::Implicit) => [ImageSampleDrefImplicitLod, ImageSparseSampleDrefImplicitLod],
        Lookup::Compare(_) => [ImageSampleDrefExplicitLod, ImageSparseSampleDrefExplicitLod],
        Lookup::Gather => [ImageGather, ImageSparseGather],
        Lookup::GatherCompare => [ImageDrefGather, ImageSparseDrefGather],
    }
}
