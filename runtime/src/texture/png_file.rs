//! Textures from and to PNG files. Values are kept as they are: nothing converts from or to sRGB.

use std::fs::File;
use std::io::BufReader;
use std::path::Path;

use half::f16;
use png::{BitDepth, ColorType, Transformations};

use super::{Encoding, Format, Shape, Texture, TextureInfo};
use crate::buffer::zeros;
use crate::{Device, Error, bulk};

impl Device {
    /// Makes a 2D texture of four `Unorm` channels, which have 16 bits if the file's do and else 8.
    pub fn load_png(&self, path: impl AsRef<Path>) -> Result<Texture<f32>, Error> {
        let path = path.as_ref();
        let failed = |cause: &dyn std::fmt::Display| Error::io("read", path, cause);
        let mut decoder =
            png::Decoder::new(BufReader::new(File::open(path).map_err(|cause| failed(&cause))?));
        // That leaves grey or colour, with alpha, in 8 or 16 bits.
        decoder.set_transformations(Transformations::EXPAND | Transformations::ALPHA);
        let mut reader = decoder.read_info().map_err(|cause| failed(&cause))?;
        let ((width, height), (color, depth)) = (reader.info().size(), reader.output_color_type());
        let format = Format { bits: depth as u32, ..Format::RGBA8_UNORM };
        let info = TextureInfo::new(Shape::D2, format, [width, height, 1]);
        info.check().map_err(|why| failed(&format!("it has {width} x {height} pixels, and {why}")))?;

        let mut texture = self.texture(info)?;
        let mut bytes = zeros::<u8>(reader.output_buffer_size().ok_or_else(|| failed(&"it is too large"))?)?;
        reader.next_frame(&mut bytes).map_err(|cause| failed(&cause))?;
        if depth == BitDepth::Sixteen {
            bytes.chunks_exact_mut(2).for_each(<[u8]>::reverse);
        }
        if color == ColorType::GrayscaleAlpha {
            let channel = depth as usize / 8;
            let pixels = bytes.chunks_exact(2 * channel).map(|pixel| pixel.split_at(channel));
            let mut colored = zeros(2 * bytes.len())?;
            let expanded = pixels.flat_map(|(grey, alpha)| [grey, grey, grey, alpha]).flatten();
            colored.iter_mut().zip(expanded).for_each(|(into, &byte)| *into = byte);
            bytes = colored;
        }
        texture.write(0, &bytes)?;
        Ok(texture)
    }
}

impl<C: crate::Channel> Texture<C> {
    /// Writes the finest level of a 2D texture. One channel is grey, and two are red and green.
    ///
    /// 16-bit `Unorm` channels keep their bits. Others are clamped to 8: floats from 0 to 1, and
    /// integers from 0 to 255.
    pub fn save_png(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        let path = path.as_ref();
        let failed = |cause: &dyn std::fmt::Display| Error::io("write", path, cause);
        let TextureInfo { shape, format, size: [width, height, _], layers, samples, .. } = self.info;
        if (shape, layers, samples) != (Shape::D2, 1, 1) {
            return Err(failed(&"a PNG file holds one 2D image"));
        }
        let is_wide = (format.encoding, format.bits) == (Encoding::Unorm, 16);
        let mut bytes = if format.encoding == Encoding::Unorm { self.read(0)? } else { self.narrowed()? };
        if is_wide {
            bytes.chunks_exact_mut(2).for_each(<[u8]>::reverse);
        }
        if format.channels == 2 {
            let blue = &[0; 2][..1 + usize::from(is_wide)];
            bytes =
                bytes.chunks_exact(2 * blue.len()).flat_map(|pair| [pair, blue]).flatten().copied().collect();
        }

        let mut file = Vec::new();
        let mut encoder = png::Encoder::new(&mut file, width, height);
        let colors = [ColorType::Grayscale, ColorType::Rgb, ColorType::Rgb, ColorType::Rgba];
        encoder.set_color(colors[format.channels as usize - 1]);
        encoder.set_depth(if is_wide { BitDepth::Sixteen } else { BitDepth::Eight });
        // The default level takes far longer than the kernels that made the picture.
        encoder.set_compression(png::Compression::Fast);
        let mut writer = encoder.write_header().map_err(|cause| failed(&cause))?;
        writer.write_image_data(&bytes).and_then(|()| writer.finish()).map_err(|cause| failed(&cause))?;
        std::fs::write(path, file).map_err(|cause| failed(&cause))
    }

    /// The finest level, with a byte for each channel.
    fn narrowed(&self) -> Result<Vec<u8>, Error> {
        let (level, format) = (self.level(0)?, self.info.format);
        let row_bytes = (level.size[0] * format.channels) as usize;
        let mut bytes = zeros(row_bytes * level.rows() as usize)?;
        self.raw.view(level.start as usize..level.end() as usize, |stored| {
            bulk::in_pieces(&mut bytes, row_bytes, |offset, rows| {
                let stored = stored.chunks_exact(level.pitch as usize).skip(offset / row_bytes);
                rows.chunks_exact_mut(row_bytes)
                    .zip(stored)
                    .for_each(|(row, stored)| narrow_row(format, stored, row));
            });
        })?;
        Ok(bytes)
    }
}

fn narrow_row(format: Format, stored: &[u8], row: &mut [u8]) {
    /// Each format gets a loop of its own, which can be vectorized.
    fn each<const N: usize>(format: Format, stored: &[u8], row: &mut [u8], narrow: impl Fn([u8; N]) -> u8) {
        let convert = |to: &mut [u8], from: &[u8]| {
            to.iter_mut().zip(from.as_chunks().0).for_each(|(byte, &channel)| *byte = narrow(channel));
        };
        if format.size() == format.stride() {
            return convert(row, stored);
        }
        let texels = row.chunks_exact_mut(format.channels as usize).zip(stored.chunks_exact(format.stride()));
        texels.for_each(|(to, from)| convert(to, from));
    }
    let scaled = |fraction: f32| (fraction * 255.0 + 0.5) as u8;

    let whole = |bits: u32| {
        let signed = (bits << (32 - format.bits)).cast_signed() >> (32 - format.bits);
        match format.encoding {
            Encoding::Snorm => scaled(signed as f32 / format.one() as f32),
            Encoding::Sint => signed.clamp(0, 255) as u8,
            _ => bits.min(255) as u8,
        }
    };
    match (format.encoding, format.bits) {
        (Encoding::Float, 16) => each(format, stored, row, |bytes| scaled(f16::from_le_bytes(bytes).into())),
        (Encoding::Float, _) => each(format, stored, row, |bytes| scaled(f32::from_le_bytes(bytes))),
        (_, 8) => each(format, stored, row, |[byte]| whole(byte.into())),
        (_, 16) => each(format, stored, row, |bytes| whole(u16::from_le_bytes(bytes).into())),
        _ => each(format, stored, row, |bytes| whole(u32::from_le_bytes(bytes))),
    }
}
