//! The scalar types, and the struct that a program keeps in buffers.

use fastrand::Rng;

pub const INTEGERS: [&str; 12] = [
    "uint", "uint", "uint", "int", "int", "int", "uint64_t", "int64_t", "uint16_t", "int16_t", "uint8_t",
    "int8_t",
];

/// These hold only small whole numbers, so that contraction and the order of a sum change nothing.
pub const FLOATS: [&str; 4] = ["float", "float", "half", "double"];

pub fn pick<'a>(random: &mut Rng, options: &[&'a str]) -> &'a str {
    options[random.usize(..options.len())]
}

/// `value` is an integer.
pub fn convert(scalar: &str, value: &str) -> String {
    match scalar {
        "bool" => format!("(({value} & 1) != 0)"),
        _ if FLOATS.contains(&scalar) => format!("{scalar}(int({value}) % 8)"),
        _ => format!("{scalar}({value})"),
    }
}

/// Scalars of one type, and the way to them from an `Item@`.
#[derive(Clone)]
pub struct Field {
    pub path: String,
    pub scalar: &'static str,
    /// The length for each index that follows the path.
    pub lengths: Vec<u32>,
    /// An index past an array is defined, and one past a vector is not.
    pub is_array: bool,
}

impl Field {
    /// The way to each scalar.
    pub fn leaves(&self) -> Vec<String> {
        self.lengths.iter().fold(vec![self.path.clone()], |paths, &length| {
            paths.iter().flat_map(|path| (0..length).map(move |index| format!("{path}[{index}]"))).collect()
        })
    }
}

/// Declares a struct. Its fields' paths start with `prefix`.
fn structure(random: &mut Rng, name: &str, prefix: &str, last: &str) -> (String, Vec<Field>) {
    let (mut text, mut fields) = (format!("struct {name}\n{{\n"), Vec::new());
    for index in 0..random.usize(1..=3) {
        let scalar = match random.u8(..8) {
            0 => "bool",
            1..=2 => pick(random, &FLOATS),
            _ => pick(random, &INTEGERS),
        };
        let (rows, columns, form) = (random.u32(2..=4), random.u32(2..=3), random.u8(..7));
        let (declaration, lengths) = match form {
            0..=1 => (format!("vector<{scalar}, {rows}> f{index}"), vec![rows]),
            2 => (format!("matrix<{scalar}, {rows}, {columns}> f{index}"), vec![rows, columns]),
            3 => (format!("{scalar} f{index}[{rows}]"), vec![rows]),
            _ => (format!("{scalar} f{index}"), Vec::new()),
        };
        text += &format!("{declaration};\n");
        fields.push(Field { path: format!("{prefix}.f{index}"), scalar, lengths, is_array: form == 3 });
    }
    (text + last + "};\n", fields)
}

/// Declares `Item@`.
pub fn item(random: &mut Rng) -> (String, Vec<Field>) {
    if random.bool() {
        return structure(random, "Item@", "", "");
    }
    let (inner, inner_fields) = structure(random, "Inner@", ".inner", "");
    let (outer, fields) = structure(random, "Item@", "", "Inner@ inner;\n");
    (inner + &outer, [fields, inner_fields].concat())
}
