//! The textures, typed buffers and samplers among a test's inputs.

use half::f16;
use slang_compiler::ir::{Scalar, TextureShape, TextureType};
use slang_runtime::{
    AddressMode, Comparison, Device, Encoding, Error, Filter, Format, Sampler, Shape, Texture, TextureInfo,
};

use super::inputs::{MAX_BUFFER_BYTES, Parser, Value};

#[derive(Clone, Debug)]
pub struct TestTexture {
    pub info: TextureInfo,
    contents: Contents,
}

#[derive(Clone, Debug)]
enum Contents {
    Zero,
    One,
    Gradient,
    Chessboard,
    /// Those of the first levels, one after the other.
    Bytes(Vec<u8>),
}

/// Reads the options of a texture, a sampler or the two combined. `None` if `kind` is none of those.
pub(super) fn parse(kind: &str, parser: &mut Parser<'_>) -> Option<Result<Value, String>> {
    if kind == "Sampler" {
        return Some(options(Shape::D2, parser).map(|(_, sampler)| Value::Word(sampler.bits())));
    }
    let rest = kind.trim_start_matches("RW").strip_prefix("Texture")?;
    let shape = match rest.trim_start_matches("Sampler") {
        "1D" => Shape::D1,
        "2D" => Shape::D2,
        "3D" => Shape::D3,
        "Cube" => Shape::Cube,
        _ => return None,
    };
    Some(options(shape, parser).map(|(texture, sampler)| Value::Texture(texture, sampler)))
}

fn options(shape: Shape, parser: &mut Parser<'_>) -> Result<(TestTexture, Sampler), String> {
    let mut info = TextureInfo { levels: 0, ..TextureInfo::new(shape, Format::RGBA8_UNORM, [1; 3]) };
    let (mut contents, mut sampler, mut side) = (Contents::One, Sampler::default(), 4);
    let has_options = parser.eat("(");
    while has_options && !parser.eat(")") {
        let option = parser.next()?;
        if !matches!(option, "depth" | "depthCompare") {
            parser.expect("=")?;
        }
        match option {
            "depth" => info.format = Format::R32_FLOAT,
            "depthCompare" => sampler.comparison = Comparison::Less,
            "size" => side = parser.number()?,
            "arrayLength" => info.layers = info.layers.saturating_mul(parser.number()?.max(1)),
            "mipMaps" => info.levels = parser.number()?,
            "format" => info.format = format_named(parser.next()?)?,
            "data" => {
                contents = Contents::Bytes(parser.words()?.into_iter().flat_map(u32::to_le_bytes).collect())
            }
            "sampleCount" => {
                let counts = ["one", "two", "four", "eight", "sixteen", "thirtyTwo", "sixtyFour"];
                info.samples = 1 << position(parser, &counts)?;
            }
            "content" => {
                contents = match parser.next()? {
                    "zero" => Contents::Zero,
                    "one" => Contents::One,
                    "chessboard" => Contents::Chessboard,
                    _ => Contents::Gradient,
                }
            }
            "filteringMode" => {
                let filter = [Filter::Nearest, Filter::Linear][position(parser, &["point", "linear"])?];
                (sampler.magnify, sampler.minify, sampler.mip) = (filter, filter, filter);
            }
            "addressMode" => {
                use AddressMode::*;
                let mode = [Repeat, Mirror, Clamp, Border]
                    [position(parser, &["repeat", "mirror", "clamp", "border"])?];
                sampler.address = [mode; 3];
            }
            _ => return Err(format!("the option `{option}` is not supported")),
        }
        parser.eat(",");
    }
    info.size = match shape {
        Shape::D1 | Shape::Buffer => [side, 1, 1],
        Shape::D2 | Shape::Cube => [side, side, 1],
        Shape::D3 => [side; 3],
    };
    let most = if info.samples > 1 { 1 } else { info.full_levels() };
    info.levels = if info.levels == 0 { most } else { info.levels.min(most) };
    info.check()?;
    if info.byte_size() > MAX_BUFFER_BYTES {
        return Err("the texture is larger than the limit of 256 MiB".into());
    }
    Ok((TestTexture { info, contents }, sampler))
}

fn position(parser: &mut Parser<'_>, words: &[&str]) -> Result<usize, String> {
    let word = parser.next()?;
    words
        .iter()
        .position(|known| *known == word)
        .ok_or_else(|| format!("`{word}` is none of {}", words.join(", ")))
}

/// Reads `RGBA8Unorm`, `D32Float` or the older `R_UInt32`.
pub(super) fn format_named(name: &str) -> Result<Format, String> {
    let upper = name.to_ascii_uppercase().replace('_', "");
    let bits = upper.matches(char::is_numeric).collect::<String>().parse().ok();
    let letters = upper.replace(char::is_numeric, "");
    let layouts = [("RGBA", 4), ("RGB", 3), ("RG", 2), ("R", 1), ("D", 1)];
    let format = layouts.into_iter().find_map(|(prefix, channels)| {
        let encoding = match letters.strip_prefix(prefix)? {
            "UNORM" => Encoding::Unorm,
            "SNORM" => Encoding::Snorm,
            "UINT" => Encoding::Uint,
            "SINT" | "INT" => Encoding::Sint,
            "FLOAT" => Encoding::Float,
            _ => return None,
        };
        Some(Format { encoding, bits: bits.filter(|bits| [8, 16, 32].contains(bits))?, channels })
    });
    format.ok_or_else(|| format!("the format `{name}` is not supported"))
}

impl TestTexture {
    pub fn typed_buffer(format: Format, bytes: Vec<u8>) -> Self {
        let count = (bytes.len() / format.size()) as u32;
        Self {
            info: TextureInfo::new(Shape::Buffer, format, [count, 1, 1]),
            contents: Contents::Bytes(bytes),
        }
    }

    pub fn buffer_bytes(&self) -> Option<&[u8]> {
        match &self.contents {
            Contents::Bytes(bytes) if self.info.shape == Shape::Buffer => Some(bytes),
            _ => None,
        }
    }

    /// A `ubuffer` without a format holds the texels of a typed buffer as they are declared.
    pub fn for_parameter(declared: TextureType, value: &Value) -> Result<Self, String> {
        match value {
            Value::Texture(texture, _) => Ok(texture.clone()),
            Value::Buffer(bytes) if declared.shape == TextureShape::Buffer => {
                let encoding = match declared.channel() {
                    Scalar::F32 => Encoding::Float,
                    Scalar::I32 => Encoding::Sint,
                    _ => Encoding::Uint,
                };
                let format = Format { encoding, bits: declared.scalar.bits(), channels: declared.lanes };
                Ok(Self::typed_buffer(format, bytes.clone()))
            }
            _ => Err("a texture takes a `Texture2D` or its like".into()),
        }
    }

    /// For a parameter that has no input.
    pub fn blank(shape: Shape) -> Self {
        Self { info: TextureInfo::new(shape, Format::RGBA8_UNORM, [1; 3]), contents: Contents::Zero }
    }

    pub fn make(&self, device: &Device) -> Result<Texture, Error> {
        let (mut texture, format) = (device.texture(self.info)?, self.info.format);
        let mut given = if let Contents::Bytes(bytes) = &self.contents { &bytes[..] } else { &[] };
        for (level, number) in self.info.mip_levels().zip(0..) {
            let [width, height, slices] = level.size;
            let mut bytes = Vec::new();
            for (y, slice) in (0..slices).flat_map(|slice| (0..height).map(move |y| (y, slice))) {
                let z = if self.info.shape == Shape::D3 { slice } else { 0 };
                for x in (0..width).flat_map(|x| std::iter::repeat_n(x, self.info.samples as usize)) {
                    let channels = self.texel([x, y, z], width).into_iter().take(format.channels as usize);
                    bytes.extend(channels.flat_map(|byte| {
                        encode(format, byte).to_le_bytes().into_iter().take(format.bits as usize / 8)
                    }));
                }
            }
            let taken = given.split_off(..bytes.len().min(given.len())).unwrap_or_default();
            bytes[..taken.len()].copy_from_slice(taken);
            texture.write(number, &bytes)?;
        }
        Ok(texture)
    }

    fn texel(&self, position: [u32; 3], side: u32) -> [u8; 4] {
        let is_integer = matches!(self.info.format.encoding, Encoding::Uint | Encoding::Sint);
        let full = if is_integer { 1 } else { 255 };
        match self.contents {
            Contents::Zero | Contents::Bytes(_) => [0; 4],
            Contents::One => [full; 4],
            Contents::Gradient => {
                let [x, y, z] = position.map(|at| (at as f32 / (side - 1) as f32 * f32::from(full)) as u8);
                [x, y, z, full]
            }
            Contents::Chessboard if position.iter().filter(|&&at| at < side / 2).count() % 2 == 1 => {
                [full; 4]
            }
            Contents::Chessboard if is_integer => [0; 4],
            Contents::Chessboard => [128, 128, 128, 255],
        }
    }
}

/// Integer formats hold the byte itself, and the others its share of 255.
fn encode(format: Format, byte: u8) -> u32 {
    let share = f32::from(byte) / 255.0;
    match format.encoding {
        Encoding::Uint | Encoding::Sint => byte.into(),
        Encoding::Unorm | Encoding::Snorm => (share * format.one() as f32).round() as u32,
        Encoding::Float if format.bits == 16 => f16::from_f32(share).to_bits().into(),
        Encoding::Float => share.to_bits(),
    }
}
