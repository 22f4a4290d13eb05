//! Textures. Each is a buffer of words, so it follows its launches from device to device as one does.

mod png_file;

use std::marker::PhantomData;

use bytemuck::Pod;
use slang_abi::texture::Level;
pub use slang_abi::texture::{
    AddressMode, Comparison, Encoding, Filter, Format, Sampler, Shape, TextureInfo,
};

use crate::{Device, Error, ErrorKind, RawBuffer};

/// An image or typed buffer that kernels sample, read and write, on any device.
///
/// `C` is what they see in each channel, whatever the format stores.
#[derive(Debug)]
pub struct Texture<C = Untyped> {
    raw: RawBuffer,
    info: TextureInfo,
    channel: PhantomData<C>,
}

/// `f32` for formats of floats and normalized integers, and `i32` or `u32` for those of integers.
pub trait Channel: Send + Sync + 'static {
    #[doc(hidden)]
    const ENCODINGS: &[Encoding];
}

/// The channel of a texture whose format is only known at run time.
#[derive(Debug)]
pub enum Untyped {}

impl Channel for Untyped {
    const ENCODINGS: &[Encoding] = &Encoding::ALL;
}

impl Channel for f32 {
    const ENCODINGS: &[Encoding] = &[Encoding::Unorm, Encoding::Snorm, Encoding::Float];
}

impl Channel for i32 {
    const ENCODINGS: &[Encoding] = &[Encoding::Sint];
}

impl Channel for u32 {
    const ENCODINGS: &[Encoding] = &[Encoding::Uint];
}

impl Device {
    /// Makes a texture of zeros.
    pub fn texture<C: Channel>(&self, info: TextureInfo) -> Result<Texture<C>, Error> {
        let [width, height, depth] = info.size;
        info.check().map_err(|why| {
            Error::new(
                ErrorKind::Allocation,
                format!("cannot make a texture of {width} x {height} x {depth}: {why}"),
            )
        })?;
        let raw = RawBuffer::allocate(self, 4, (info.byte_size() / 4) as usize, Some(info))?;
        raw.write(0, bytemuck::cast_slice(&info.header()))?;
        let texture = Texture::<Untyped> { raw, info, channel: PhantomData };
        if texture.has_spare_alpha() {
            for level in info.mip_levels() {
                texture.store(level, std::iter::repeat(&[][..]))?;
            }
        }
        texture.typed()
    }

    /// Makes a 2D texture of zeros, with one mip level.
    pub fn texture_2d<C: Channel>(
        &self,
        width: u32,
        height: u32,
        format: Format,
    ) -> Result<Texture<C>, Error> {
        self.texture(TextureInfo::new(Shape::D2, format, [width, height, 1]))
    }
}

impl<C: Channel> Texture<C> {
    /// The same texture with another type, if that suits its format.
    pub fn typed<D: Channel>(self) -> Result<Texture<D>, Error> {
        let (encoding, wanted) = (self.info.format.encoding, std::any::type_name::<D>());
        if !D::ENCODINGS.contains(&encoding) {
            let message = format!("the channels of a {encoding:?} format are not of the type `{wanted}`");
            return Err(Error::new(ErrorKind::Range, message));
        }
        Ok(Texture { raw: self.raw, info: self.info, channel: PhantomData })
    }

    /// The same memory as a launch takes it, for [`crate::Kernel::launch`].
    pub fn raw(&self) -> &RawBuffer {
        &self.raw
    }

    /// Its shape, size and format.
    pub fn info(&self) -> &TextureInfo {
        &self.info
    }

    /// The texels of a mip level, row by row and then slice by slice, without padding.
    ///
    /// `T` may be a channel, such as `u8`, or a whole texel, such as `[u8; 4]`.
    pub fn read<T: Pod>(&self, level: u32) -> Result<Vec<T>, Error> {
        let (level, format) = (self.level(level)?, self.info.format);
        let size = self.packed_size(level);
        if !size.is_multiple_of(size_of::<T>().max(1)) || size_of::<T>() == 0 {
            let message =
                format!("the level's {size} bytes are no whole number of {}-byte values", size_of::<T>());
            return Err(Error::new(ErrorKind::Range, message));
        }
        let mut values = crate::buffer::zeros(size / size_of::<T>())?;
        let rows =
            bytemuck::cast_slice_mut::<T, u8>(&mut values).chunks_exact_mut(self.packed_row(level).max(1));
        self.raw.view(level.start as usize..level.end() as usize, |stored| {
            for (row, stored) in rows.zip(stored.chunks_exact(level.pitch.max(1) as usize)) {
                if format.size() == format.stride() {
                    row.copy_from_slice(&stored[..row.len()]);
                    continue;
                }
                for (texel, stored) in row.chunks_exact_mut(format.size()).zip(stored.chunks(format.stride()))
                {
                    texel.copy_from_slice(&stored[..format.size()]);
                }
            }
        })?;
        Ok(values)
    }

    /// [`Texture::read`], for any executor. The caller's thread does not wait for the device.
    pub async fn read_async<T: Pod + Send>(&self, level: u32) -> Result<Vec<T>, Error> {
        self.raw.read_with(move |raw| Texture::try_from(raw.clone())?.read(level)).await
    }

    /// Replaces a mip level with texels that lie as [`Texture::read`] gives them.
    pub fn write<T: Pod>(&mut self, level: u32, texels: &[T]) -> Result<(), Error> {
        let (level, bytes) = (self.level(level)?, bytemuck::cast_slice::<T, u8>(texels));
        if bytes.len() != self.packed_size(level) {
            let message =
                format!("cannot write {} bytes to a level of {}", bytes.len(), self.packed_size(level));
            return Err(Error::new(ErrorKind::Range, message));
        }
        self.store(level, bytes.chunks_exact(self.packed_row(level).max(1)))
    }

    /// An empty row leaves the texels' own channels as they are.
    fn store<'a>(&self, level: Level, rows: impl Iterator<Item = &'a [u8]>) -> Result<(), Error> {
        let format = self.info.format;
        let one = format.one().to_le_bytes();
        let alpha = if self.has_spare_alpha() { &one[..format.bits as usize / 8] } else { &[] };
        self.raw.edit(level.start as usize..level.end() as usize, |stored| {
            for (stored, row) in stored.chunks_exact_mut(level.pitch.max(1) as usize).zip(rows) {
                if format.size() == format.stride() {
                    stored[..row.len()].copy_from_slice(row);
                    continue;
                }
                let mut texels = row.chunks_exact(format.size());
                for stored in stored.chunks_exact_mut(format.stride()) {
                    let texel = texels.next().unwrap_or_default();
                    stored[..texel.len()].copy_from_slice(texel);
                    stored[format.stride() - alpha.len()..].copy_from_slice(alpha);
                }
            }
        })
    }

    /// Whether a GPU would find a fourth channel that the format lacks, and which must hold 1.
    fn has_spare_alpha(&self) -> bool {
        self.info.format.channels < 4 && self.info.format.stored_channels() == 4
    }

    fn level(&self, number: u32) -> Result<Level, Error> {
        self.info.mip_levels().nth(number as usize).ok_or_else(|| {
            Error::new(ErrorKind::Range, format!("there is no mip level {number} among {}", self.info.levels))
        })
    }

    fn packed_row(&self, level: Level) -> usize {
        level.size[0] as usize * self.info.samples as usize * self.info.format.size()
    }

    fn packed_size(&self, level: Level) -> usize {
        self.packed_row(level) * level.rows() as usize
    }
}

impl TryFrom<RawBuffer> for Texture {
    type Error = Error;

    fn try_from(raw: RawBuffer) -> Result<Self, Error> {
        let info =
            *raw.texture().ok_or_else(|| Error::new(ErrorKind::Range, "the buffer is not a texture"))?;
        Ok(Self { raw, info, channel: PhantomData })
    }
}

/// A texture's description as the C ABI and compiled host code give it.
impl Texture {
    #[doc(hidden)]
    pub fn from_words(device: &Device, words: [u32; 10]) -> Result<Self, Error> {
        let [shape, encoding, bits, channels, width, height, depth, layers, levels, samples] = words;
        let known = Shape::ALL.get(shape as usize).zip(Encoding::ALL.get(encoding as usize));
        let (&shape, &encoding) = known.ok_or_else(|| {
            Error::new(ErrorKind::Allocation, "the shape or encoding of the texture is unknown")
        })?;
        let format = Format { encoding, bits, channels };
        device.texture(TextureInfo { shape, format, size: [width, height, depth], layers, levels, samples })
    }
}
