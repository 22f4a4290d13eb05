//! Output buffers as text, one value to a line, and the comparison of that with a file.

use slang_compiler::ir::{Literal, Scalar};
use slang_runtime::printf::{Spec, Value};

const TYPE_PREFIX: &str = "type: ";

/// Two floats match if they differ by less than this share of their magnitudes.
const TOLERANCE: f64 = 1e-4;

/// Prints values of `scalar` under a header, or else words in hexadecimal.
pub fn dump(bytes: &[u8], scalar: Option<Scalar>, out: &mut String) {
    if let Some(scalar) = scalar {
        *out += &format!("{TYPE_PREFIX}{}\n", type_name(scalar));
    }
    let scalar = scalar.filter(|&scalar| scalar != Scalar::Bool);
    for chunk in bytes.chunks_exact(scalar.map_or(4, Scalar::size) as usize) {
        let bits = chunk.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte));
        match scalar.map(|scalar| Literal::from_bits(scalar, bits)) {
            None => *out += &format!("{bits:X}"),
            Some(number) if number.scalar().is_integer() => *out += &number.as_int().to_string(),
            Some(number) => {
                let mut text = Vec::new();
                Spec { flags: "", width: None, precision: None, conversion: 'f' }
                    .format(Value::Float(number.as_float()), &mut text);
                out.extend(text.into_iter().map(char::from));
            }
        }
        out.push('\n');
    }
}

fn type_name(scalar: Scalar) -> &'static str {
    match scalar {
        Scalar::I32 => "int32_t",
        Scalar::U32 => "uint32_t",
        other => other.slang_name(),
    }
}

/// Compares a dump with the expected lines. More lines than those are allowed.
pub fn compare(actual: &str, expected: &str) -> Result<(), String> {
    if expected.trim().is_empty() {
        return Err("the file of expected output is empty".into());
    }
    let (mut actual, mut is_float) = (actual.lines(), false);
    for (wanted, line) in expected.trim_end().lines().map(str::trim).zip(1..) {
        let found = actual.next().ok_or_else(|| format!("the output ends before line {line}, `{wanted}`"))?;
        if let Some(name) = found.strip_prefix(TYPE_PREFIX) {
            is_float = Scalar::ALL.iter().any(|&scalar| scalar.is_float() && type_name(scalar) == name);
        }
        if found != wanted && !(is_float && are_close(found, wanted)) {
            return Err(format!("line {line} of the output is `{found}`, not `{wanted}`"));
        }
    }
    Ok(())
}

fn are_close(first: &str, second: &str) -> bool {
    let (Ok(a), Ok(b)) = (first.parse::<f64>(), second.parse::<f64>()) else { return false };
    a == b || (a - b).abs() < TOLERANCE * (a.abs() + b.abs())
}
