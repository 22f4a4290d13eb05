//! What a kernel's `.toml` says: its launch, its inputs, and the checksum of its output.

use serde::Deserialize;

#[derive(Deserialize)]
pub struct Manifest {
    pub entry: String,
    pub output: String,
    /// Relative, on the checksum.
    pub tolerance: f64,
    pub small: Launch,
    pub large: Launch,
}

#[derive(Deserialize)]
pub struct Launch {
    /// In threads.
    pub grid: [u32; 3],
    pub checksum: f64,
    pub params: Vec<Param>,
}

#[derive(Deserialize)]
#[serde(untagged)]
pub enum Param {
    Scalar { scalar: Element, value: f64 },
    Buffer(Buffer),
}

#[derive(Deserialize)]
pub struct Buffer {
    pub name: String,
    buffer: Element,
    pub length: u32,
    #[serde(flatten)]
    fill: Fill,
}

#[derive(Deserialize, Clone, Copy, PartialEq)]
#[serde(rename_all = "lowercase")]
pub enum Element {
    Uint,
    Float,
    Float4,
}

#[derive(Deserialize)]
#[serde(tag = "fill", rename_all = "lowercase")]
enum Fill {
    Zero,
    Uniform { range: [f32; 2] },
    Modulo { modulus: u32 },
}

impl Element {
    pub fn bits_of(self, value: f64) -> u32 {
        if self == Self::Uint { value as u32 } else { (value as f32).to_bits() }
    }
}

impl Buffer {
    /// Its first contents, if it is the parameter at `position`.
    pub fn words(&self, position: usize) -> Vec<u32> {
        let seed = (position as u32 + 1).wrapping_mul(0x9E37_79B9);
        let word = |index: u32| match (&self.fill, scramble(index.wrapping_add(seed))) {
            (Fill::Zero, _) => 0,
            (Fill::Uniform { range: [low, high] }, bits) => {
                (low + (bits >> 8) as f32 * ((high - low) / 16_777_216.0)).to_bits()
            }
            (Fill::Modulo { modulus }, bits) => bits % modulus,
        };
        (0..self.length * if self.buffer == Element::Float4 { 4 } else { 1 }).map(word).collect()
    }

    /// A sum of the components, with weights that tell their order.
    pub fn checksum(&self, words: &[u32]) -> f64 {
        let number = |word: u32| {
            if self.buffer == Element::Uint { f64::from(word) } else { f32::from_bits(word).into() }
        };
        words.iter().zip((1..=251).cycle()).map(|(&word, weight)| number(word) * f64::from(weight)).sum()
    }
}

fn scramble(bits: u32) -> u32 {
    let bits = (bits ^ bits >> 16).wrapping_mul(0x85EB_CA6B);
    let bits = (bits ^ bits >> 13).wrapping_mul(0xC2B2_AE35);
    bits ^ bits >> 16
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_inputs_of_saxpy_give_its_checksum() {
        let Manifest { small, tolerance, .. } =
            toml::from_str(include_str!("../../kernels/saxpy.toml")).unwrap();
        let [
            Param::Buffer(x),
            Param::Buffer(y),
            Param::Buffer(result),
            Param::Scalar { value: alpha, .. },
            ..,
        ] = &small.params[..]
        else {
            panic!("saxpy takes three buffers and then a number");
        };
        let pairs = x.words(0).into_iter().zip(y.words(1));
        let sums: Vec<_> =
            pairs.map(|(x, y)| (*alpha as f32 * f32::from_bits(x) + f32::from_bits(y)).to_bits()).collect();
        assert!((result.checksum(&sums) / small.checksum - 1.0).abs() <= tolerance);
    }
}
