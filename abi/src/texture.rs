//! How the runtime keeps a texture, and the bits of a sampler. The library's `texels.slang` reads both.
//!
//! A texture is a buffer of words: a header, and then each mip level, slice by slice and row by row.
//!
//! | Words | Hold |
//! |---|---|
//! | 0 to 3 | the format: [`Encoding`], bits of a channel, channels, words of a texel |
//! | 4 to 9 | width, height, depth, layers, mip levels, samples |
//! | 16 to 31 | the first word of each level |
//! | 32 to 47 | the words from one row of each level to the next |
//!
//! A texel fills whole words, so that threads which write neighbours never share one.

use serde::{Deserialize, Serialize};

/// Rows start at multiples of this many bytes, as a copy into a GPU's image wants.
const ROW_ALIGNMENT: u64 = 256;

/// The words before the first mip level.
pub const HEADER_WORDS: usize = 64;

/// The longest side of anything but a typed buffer. It has 16 mip levels.
pub const MAX_SIDE: u32 = 1 << 15;

/// How the texels of a texture are addressed.
#[repr(u32)]
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Serialize, Deserialize)]
pub enum Shape {
    /// A row, as in `Texture1D`.
    D1,
    /// A picture, as in `Texture2D`.
    D2,
    /// A volume, as in `Texture3D`.
    D3,
    /// Six square faces, sampled by a direction.
    Cube,
    /// A typed buffer: one row, which cannot be sampled.
    Buffer,
}

impl Shape {
    /// Each stands at the position of its discriminant.
    pub const ALL: [Self; 5] = [Self::D1, Self::D2, Self::D3, Self::Cube, Self::Buffer];

    /// For messages, such as `a 2D texture`.
    pub fn description(self) -> &'static str {
        ["a 1D texture", "a 2D texture", "a 3D texture", "a cube texture", "a typed buffer"][self as usize]
    }
}

/// What the bits of a channel mean.
#[repr(u32)]
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Encoding {
    /// From 0 to 1.
    Unorm,
    /// From -1 to 1.
    Snorm,
    /// An unsigned integer.
    Uint,
    /// A signed integer.
    Sint,
    /// An IEEE float.
    Float,
}

impl Encoding {
    /// Each stands at the position of its number in a texture's header.
    pub const ALL: [Self; 5] = [Self::Unorm, Self::Snorm, Self::Uint, Self::Sint, Self::Float];
}

/// What one texel holds. All its channels are alike.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Format {
    /// What the bits of each channel mean.
    pub encoding: Encoding,
    /// Of one channel: 8 or 16 for `Unorm` and `Snorm`, 16 or 32 for `Float`, and any of those for integers.
    pub bits: u32,
    /// From 1 to 4.
    pub channels: u32,
}

impl Format {
    /// Four bytes that stand for 0 to 1: an ordinary picture.
    pub const RGBA8_UNORM: Self = Self { encoding: Encoding::Unorm, bits: 8, channels: 4 };
    /// Four `half`s.
    pub const RGBA16_FLOAT: Self = Self { encoding: Encoding::Float, bits: 16, channels: 4 };
    /// Four `float`s.
    pub const RGBA32_FLOAT: Self = Self { encoding: Encoding::Float, bits: 32, channels: 4 };
    /// One `float`.
    pub const R32_FLOAT: Self = Self { encoding: Encoding::Float, bits: 32, channels: 1 };
    /// One `uint`.
    pub const R32_UINT: Self = Self { encoding: Encoding::Uint, bits: 32, channels: 1 };

    fn exists(self) -> bool {
        let widths: &[u32] = match self.encoding {
            Encoding::Unorm | Encoding::Snorm => &[8, 16],
            Encoding::Float => &[16, 32],
            Encoding::Uint | Encoding::Sint => &[8, 16, 32],
        };
        widths.contains(&self.bits) && (1..=4).contains(&self.channels)
    }

    /// The bytes of a texel's own channels.
    pub fn size(self) -> usize {
        (self.bits / 8 * self.channels) as usize
    }

    /// The channels that a texel has room for. Those that the format lacks hold 0, 0 and 1.
    pub fn stored_channels(self) -> u32 {
        self.channels.next_power_of_two().max(32 / self.bits)
    }

    /// The bytes from one texel to the next.
    pub fn stride(self) -> usize {
        (self.bits / 8 * self.stored_channels()) as usize
    }

    /// The bits of a channel that holds 1.
    pub fn one(self) -> u32 {
        match self.encoding {
            Encoding::Unorm => (1 << self.bits) - 1,
            Encoding::Snorm => (1 << (self.bits - 1)) - 1,
            Encoding::Uint | Encoding::Sint => 1,
            Encoding::Float if self.bits == 16 => 0x3C00,
            Encoding::Float => 1f32.to_bits(),
        }
    }
}

/// The shape, size and format of a texture.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct TextureInfo {
    /// Which axes it has.
    pub shape: Shape,
    /// That of every texel.
    pub format: Format,
    /// 1 along the axes that the shape lacks.
    pub size: [u32; 3],
    /// Each face of a cube is one, in the order +X, -X, +Y, -Y, +Z, -Z.
    pub layers: u32,
    /// The number of mip levels, counting the full-sized one.
    pub levels: u32,
    /// Of each texel: 1 unless it is multisampled.
    pub samples: u32,
}

/// Where one mip level lies, in bytes.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Level {
    /// From the start of the header.
    pub start: u64,
    /// From one row to the next, with padding.
    pub pitch: u64,
    /// The width, the height and the number of slices: layers, or steps in depth.
    pub size: [u32; 3],
}

impl Level {
    /// The rows of all its slices.
    pub fn rows(self) -> u64 {
        u64::from(self.size[1]) * u64::from(self.size[2])
    }

    /// The offset just past its last row.
    pub fn end(self) -> u64 {
        self.start + self.pitch * self.rows()
    }
}

impl TextureInfo {
    /// One layer, or one cube, with one mip level.
    pub fn new(shape: Shape, format: Format, size: [u32; 3]) -> Self {
        Self { shape, format, size, layers: if shape == Shape::Cube { 6 } else { 1 }, levels: 1, samples: 1 }
    }

    /// The number of mip levels that ends in a single texel.
    pub fn full_levels(&self) -> u32 {
        self.size.into_iter().fold(1, u32::max).ilog2() + 1
    }

    /// Says why there is no such texture. The other methods take it that there is.
    pub fn check(&self) -> Result<(), String> {
        let [width, height, depth] = self.size;
        let is_image = self.shape != Shape::Buffer;
        let fits_shape = match self.shape {
            Shape::D1 => height == 1 && depth == 1,
            Shape::D2 => depth == 1,
            Shape::D3 => self.layers == 1,
            Shape::Cube => width == height && depth == 1 && self.layers.is_multiple_of(6),
            Shape::Buffer => [height, depth, self.layers, self.levels] == [1; 4],
        };
        let may_multisample = self.shape == Shape::D2 && self.levels == 1;
        let Format { encoding, bits, channels } = self.format;
        Err(match () {
            _ if !self.format.exists() => {
                format!("there is no format of {channels} {bits}-bit {encoding:?} channels")
            }
            _ if is_image
                && [width, height, depth, self.layers].iter().any(|side| !(1..=MAX_SIDE).contains(side)) =>
            {
                format!("each side, and the number of layers, must be from 1 to {MAX_SIDE}")
            }
            _ if !fits_shape => format!("the size does not suit {}", self.shape.description()),
            _ if !(1..=self.full_levels()).contains(&self.levels) => {
                format!("it can have from 1 to {} mip levels", self.full_levels())
            }
            _ if !(1..=if may_multisample { 64 } else { 1 }).contains(&self.samples) => {
                "only a 2D texture of one mip level has several samples, and at most 64".into()
            }
            _ if self.byte_size() >= 1 << 32 => "it must take less than 4 GiB".into(),
            _ => return Ok(()),
        })
    }

    /// From the largest down. Each has half the sides of the one before.
    pub fn mip_levels(&self) -> impl Iterator<Item = Level> {
        let mut start = 4 * HEADER_WORDS as u64;
        let Self { size, layers, samples, format, .. } = *self;
        (0..self.levels).map(move |number| {
            let [width, height, depth] = size.map(|side| (side >> number).max(side.min(1)));
            let row = u64::from(width) * u64::from(samples) * format.stride() as u64;
            let level = Level {
                start,
                pitch: row.next_multiple_of(ROW_ALIGNMENT),
                size: [width, height, depth * layers],
            };
            start = level.end();
            level
        })
    }

    /// Of the whole buffer, with the header and the padding.
    pub fn byte_size(&self) -> u64 {
        self.mip_levels().last().map_or(0, Level::end)
    }

    /// The words that the buffer starts with, as the table of this module lists them.
    pub fn header(&self) -> [u32; HEADER_WORDS] {
        let Self { format, size: [width, height, depth], layers, levels, samples, .. } = *self;
        let mut header = [0; HEADER_WORDS];
        header[..4].copy_from_slice(&[
            format.encoding as u32,
            format.bits,
            format.channels,
            format.stride() as u32 / 4,
        ]);
        header[4..10].copy_from_slice(&[width, height, depth, layers, levels, samples]);
        for (number, level) in self.mip_levels().enumerate() {
            (header[16 + number], header[32 + number]) = ((level.start / 4) as u32, (level.pitch / 4) as u32);
        }
        header
    }
}

/// How a sample between texels, or between mip levels, is found.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Filter {
    /// The closest one is taken.
    Nearest,
    /// The neighbours are blended by their distances.
    Linear,
}

/// What lies outside the coordinates from 0 to 1.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum AddressMode {
    /// The texture is tiled.
    Repeat,
    /// The texture is tiled, and every other copy is flipped.
    Mirror,
    /// The nearest edge.
    Clamp,
    /// Zeros.
    Border,
}

/// When a comparison of a value with a depth passes. Its bits stand for less, equal and greater.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Comparison {
    /// Nothing passes.
    Never,
    /// `value < depth`
    Less,
    /// `value == depth`
    Equal,
    /// `value <= depth`
    LessEqual,
    /// `value > depth`
    Greater,
    /// `value != depth`
    NotEqual,
    /// `value >= depth`
    GreaterEqual,
    /// Everything passes.
    Always,
}

/// How a texture is sampled. It is a plain value, which suits every device.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Sampler {
    /// Between texels, where the texture is enlarged.
    pub magnify: Filter,
    /// Between texels, where the texture is shrunk.
    pub minify: Filter,
    /// Between mip levels.
    pub mip: Filter,
    /// For each of the three axes.
    pub address: [AddressMode; 3],
    /// For a `SamplerComparisonState`.
    pub comparison: Comparison,
}

impl Default for Sampler {
    fn default() -> Self {
        Self::new(Filter::Linear, AddressMode::Repeat)
    }
}

impl Sampler {
    /// One filter for every purpose, and one mode for every axis. It compares by [`Comparison::Less`].
    pub fn new(filter: Filter, address: AddressMode) -> Self {
        Self {
            magnify: filter,
            minify: filter,
            mip: filter,
            address: [address; 3],
            comparison: Comparison::Less,
        }
    }

    /// What a launch passes. Zero is a sampler that is not set.
    pub fn bits(&self) -> u32 {
        let [u, v, w] = self.address.map(|mode| mode as u32);
        let filters = (self.magnify as u32) << 1 | (self.minify as u32) << 2 | (self.mip as u32) << 3;
        1 | filters | u << 4 | v << 6 | w << 8 | (self.comparison as u32) << 10
    }

    /// `None` if it is not set.
    pub fn from_bits(bits: u32) -> Option<Self> {
        use {AddressMode::*, Comparison::*};
        let field = |shift: u32, mask: u32| (bits >> shift & mask) as usize;
        let [magnify, minify, mip] =
            [1, 2, 3].map(|shift| [Filter::Nearest, Filter::Linear][field(shift, 1)]);
        let address = [4, 6, 8].map(|shift| [Repeat, Mirror, Clamp, Border][field(shift, 3)]);
        let comparison =
            [Never, Less, Equal, LessEqual, Greater, NotEqual, GreaterEqual, Always][field(10, 7)];
        (bits & 1 != 0).then_some(Self { magnify, minify, mip, address, comparison })
    }
}
