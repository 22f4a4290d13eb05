//! Textures from and to PNG files. Values are kept as they are: nothing converts from or to sRGB.

use std::fs::File;
use std::io::BufReader;
use std::path::Path;

use half::f16;
use png::{BitDepth, ColorType, Transformations};

use super::{Encoding, Format, Shape, Texture, TextureInfo};
use crate::buffer::zeros;
use crate::{Device, Error};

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
        let mut bytes = self.read::<u8>(0)?;
        let is_wide = (format.encoding, format.bits) == (Encoding::Unorm, 16);
        if is_wide {
            bytes.chunks_exact_mut(2).for_each(<[u8]>::reverse);
        } else if format.encoding != Encoding::Unorm {
            bytes = bytes
                .chunks_exact(format.bits as usize / 8)
                .map(|channel| to_byte(format, channel))
                .collect();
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
        let mut writer = encoder.write_header().map_err(|cause| failed(&cause))?;
        writer.write_image_data(&bytes).and_then(|()| writer.finish()).map_err(|cause| failed(&cause))?;
        std::fs::write(path, file).map_err(|cause| failed(&cause))
    }
}

fn to_byte(format: Format, channel: &[u8]) -> u8 {
    let bits = channel.iter().rev().fold(0, |bits, &byte| bits << 8 | u32::from(byte));
    let signed = (bits << (32 - format.bits)).cast_signed() >> (32 - format.bits);
    let fraction = match format.encoding {
        Encoding::Uint => return bits.min(255) as u8,
        Encoding::Sint => return signed.clamp(0, 255) as u8,
        Encoding::Unorm => bits as f32 / format.one() as f32,
        Encoding::Snorm => signed as f32 / format.one() as f32,
        Encoding::Float if format.bits == 16 => f16::from_bits(bits as u16).to_f32(),
        Encoding::Float => f32::from_bits(bits),
    };
    (fraction * 255.0).round() as u8
}
