//! The formats that `[format]` can give a storage image.

use crate::{Scalar, TextureType};

/// The format of a storage image, as `[format]` names it.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct ImageFormat(u8);

impl ImageFormat {
    /// In the order of SPIR-V's numbers, whose zero stands for any format that it has no name for.
    const NAMES: [&str; 40] = [
        "bgra8",
        "rgba32f",
        "rgba16f",
        "r32f",
        "rgba8",
        "rgba8_snorm",
        "rg32f",
        "rg16f",
        "r11f_g11f_b10f",
        "r16f",
        "rgba16",
        "rgb10_a2",
        "rg16",
        "rg8",
        "r16",
        "r8",
        "rgba16_snorm",
        "rg16_snorm",
        "rg8_snorm",
        "r16_snorm",
        "r8_snorm",
        "rgba32i",
        "rgba16i",
        "rgba8i",
        "r32i",
        "rg32i",
        "rg16i",
        "rg8i",
        "r16i",
        "r8i",
        "rgba32ui",
        "rgba16ui",
        "rgba8ui",
        "r32ui",
        "rgb10_a2ui",
        "rg32ui",
        "rg16ui",
        "rg8ui",
        "r16ui",
        "r8ui",
    ];

    /// It also takes DXC's spellings, which have no underscores.
    pub fn from_name(name: &str) -> Option<Self> {
        let name = if name == "r11g11b10f" { "r11f_g11f_b10f" } else { name };
        let is_named = |known: &&str| *known == name || known.replace('_', "") == name;
        Self::NAMES.iter().position(is_named).map(|number| Self(number as u8))
    }

    /// The format that holds the texels of a texture as they are.
    pub fn natural(texture: TextureType) -> Self {
        let channels = ["r", "rg", "rgba", "rgba"][texture.lanes as usize - 1];
        let kind = match texture.channel() {
            Scalar::F32 => "f",
            Scalar::I32 => "i",
            _ => "ui",
        };
        Self::from_name(&format!("{channels}{}{kind}", texture.scalar.bits()))
            .expect("each texel has a format")
    }

    /// As `[format]` spells it, such as `rgba8`.
    pub fn name(self) -> &'static str {
        Self::NAMES[self.0 as usize]
    }

    /// Its value in SPIR-V's `ImageFormat`.
    pub fn spirv_number(self) -> u32 {
        self.0.into()
    }

    /// What a shader reads its channels as: `f32`, `i32` or `u32`.
    pub fn channel(self) -> Scalar {
        match self.name() {
            name if name.ends_with("ui") => Scalar::U32,
            name if name.ends_with('i') => Scalar::I32,
            _ => Scalar::F32,
        }
    }
}

/// A `[format]`. It belongs to a shader parameter and not to its type, which functions share.
#[derive(Clone, PartialEq, Debug)]
pub struct StatedFormat {
    /// The entry point whose parameter it is, unless that is global.
    pub entry_point: Option<String>,
    /// The [`crate::Slot::name`], without its indices.
    pub name: String,
    /// The one that is stated.
    pub format: ImageFormat,
}
