//! Images and samplers, and the operations on them.

use rspirv::dr::Operand;
use rspirv::spirv::{Capability, Decoration, Dim, ImageOperands, Op as Code, StorageClass, Word};
use slang_ir::{
    AtomicOp, Detail, ImageFormat, Lookup, Role, Scalar, TextureAccess, TextureCall, TextureOp, TextureShape,
    TextureType, Type, TypeId, ValueId,
};

use super::body::Body;
use super::{Output, bare, ids};
use crate::shader::{Class, Resource};

impl Output<'_> {
    /// The type of the variable of a texture or sampler.
    pub(super) fn handle_type(&mut self, ty: TypeId, resource: &Resource) -> Word {
        let Type::Texture(texture) = self.shader.module.types[ty] else {
            return self.intern(Code::TypeSampler, None, &[]);
        };
        let image = self.image_type(texture, resource);
        if texture.combined { self.intern(Code::TypeSampledImage, None, &[image]) } else { image }
    }

    fn image_type(&mut self, texture: TextureType, resource: &Resource) -> Word {
        use Capability::*;
        let is_storage = texture.access != TextureAccess::Read;
        let (dim, capabilities) = match texture.shape {
            _ if resource.attachment.is_some() => (Dim::DimSubpassData, Some([InputAttachment; 2])),
            TextureShape::D1 => (Dim::Dim1D, Some([Sampled1D, Image1D])),
            TextureShape::D2 => (Dim::Dim2D, None),
            TextureShape::D3 => (Dim::Dim3D, None),
            TextureShape::Cube => {
                (Dim::DimCube, texture.arrayed.then_some([SampledCubeArray, ImageCubeArray]))
            }
            TextureShape::Buffer => (Dim::DimBuffer, Some([SampledBuffer, ImageBuffer])),
        };
        let format = format_of(resource).map_or(0, ImageFormat::spirv_number);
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
            &[
                channel,
                dim as Word,
                depth,
                arrayed,
                multisampled,
                1 + Word::from(is_storage || resource.attachment.is_some()),
                format,
            ],
        )
    }
}

fn format_of(resource: &Resource) -> Option<ImageFormat> {
    if let Class::Handle(format) = resource.class { format } else { None }
}

impl<'s> Body<'_, 's> {
    fn resource(&self, handle: ValueId) -> &'s Resource {
        &self.out.shader.resources[&self.handles[&handle]]
    }

    /// Its index in an array without a length.
    fn descriptor_index(&self, handle: ValueId) -> Option<ValueId> {
        self.resource(handle)
            .element
            .filter(|element| element.count == 0)
            .and(self.descriptor_indices.get(&handle).copied())
    }

    /// Says of `id`, which comes from a handle, that it may differ among threads, if it may.
    fn divergent(&mut self, handle: ValueId, id: Word) -> Word {
        let is_variable =
            self.descriptor_index(handle).is_some_and(|index| self.source.literal(index).is_none());
        if is_variable && self.out.shader.module.has_divergent_descriptors {
            self.out.require(Capability::ShaderNonUniform);
            self.out.require(match self.out.shader.module.types[self.source.type_of(handle)] {
                Type::Texture(texture) => match (texture.shape, texture.access) {
                    (TextureShape::Buffer, TextureAccess::Read) => {
                        Capability::UniformTexelBufferArrayNonUniformIndexing
                    }
                    (TextureShape::Buffer, _) => Capability::StorageTexelBufferArrayNonUniformIndexing,
                    (_, TextureAccess::Read) => Capability::SampledImageArrayNonUniformIndexing,
                    _ => Capability::StorageImageArrayNonUniformIndexing,
                },
                _ => Capability::SampledImageArrayNonUniformIndexing,
            });
            if self.divergent_ids.insert(id) {
                self.out.decorate(id, Decoration::NonUniform, None);
            }
        }
        id
    }

    /// A pointer to a texture or sampler, and the type that it points to.
    fn handle_pointer(&mut self, handle: ValueId) -> (Word, Word) {
        let variable = self.out.global(self.handles[&handle]);
        let ty = self.out.handle_type(self.source.type_of(handle), self.resource(handle));
        let element = match (self.descriptor_index(handle), variable.element) {
            (Some(index), _) => self.value(index),
            (_, Some(element)) => self.out.u32(element),
            _ => return (variable.id, ty),
        };
        let pointer = self.out.pointer(StorageClass::UniformConstant, ty);
        let pointer = self.emit(Code::AccessChain, pointer, ids(&[variable.id, element]));
        (self.divergent(handle, pointer), ty)
    }

    fn handle(&mut self, handle: ValueId) -> Word {
        let (pointer, ty) = self.handle_pointer(handle);
        let loaded = self.emit(Code::Load, ty, ids(&[pointer]));
        self.divergent(handle, loaded)
    }

    /// The image, with its sampler if the operation takes one.
    fn image(&mut self, call: &TextureCall) -> Word {
        let texture = call[Role::Texture];
        let (loaded, ty) = (self.handle(texture), self.out.image_type(call.texture, self.resource(texture)));
        let image = match (call.get(Role::Sampler), call.texture.combined) {
            (None, true) => self.emit(Code::Image, ty, ids(&[loaded])),
            (Some(sampler), false) => {
                let (second, ty) =
                    (self.handle(sampler), self.out.intern(Code::TypeSampledImage, None, &[ty]));
                let joined = self.emit(Code::SampledImage, ty, ids(&[loaded, second]));
                self.divergent(sampler, joined)
            }
            _ => loaded,
        };
        self.divergent(texture, image)
    }

    /// The coordinate counts from the fragment's own pixel.
    fn read_attachment(&mut self, call: &TextureCall, ty: Word) -> Word {
        // A choice among textures has a case for each of its type, but no program can take this one.
        if call.op != TextureOp::Read(Lookup::Load) {
            return self.out.intern(Code::ConstantNull, Some(ty), &[]);
        }
        let mut operands = ids(&[self.image(call), self.out.splat(Scalar::I32, 2, 0)]);
        if call.texture.multisampled {
            operands.extend(self.image_operands(call));
        }
        self.emit(Code::ImageRead, ty, operands)
    }

    /// Zero for a store.
    pub(super) fn texture(&mut self, op: TextureOp, operands: &[ValueId]) -> Word {
        let call = TextureCall::new(&self.out.shader.module.types, self.source, op, operands);
        let (texture, ty) = (call.texture, self.out.ty(op.result_type(call.texture)));
        match op {
            _ if self.resource(call[Role::Texture]).attachment.is_some() => {
                return self.read_attachment(&call, ty);
            }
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
        let is_formatless =
            format_of(self.resource(call[Role::Texture])).is_none_or(|format| format.spirv_number() == 0);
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

    fn texel_atomic(&mut self, call: &TextureCall, atomic: AtomicOp<()>, ty: Word) -> Word {
        let sample = match call.get(Role::Index) {
            Some(sample) => self.value(sample),
            None => self.out.u32(0),
        };
        let operands =
            ids(&[self.handle_pointer(call[Role::Texture]).0, self.value(call[Role::Position]), sample]);
        let pointer = self.out.pointer(StorageClass::Image, ty);
        let pointer = self.emit(Code::ImageTexelPointer, pointer, operands);
        let op = atomic.expecting(|| call[Role::Expected]);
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
