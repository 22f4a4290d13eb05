//! The values of number, character and string literals.

use crate::ast::{FloatWidth, Literal};

pub(crate) fn number(text: &str) -> Result<Literal<'static>, &'static str> {
    let lower = text.to_ascii_lowercase().replace('_', "");
    let (radix, digits) = match lower.as_bytes() {
        [b'0', b'x', ..] => (16, &lower[2..]),
        [b'0', b'b', ..] => (2, &lower[2..]),
        _ => (10, lower.as_str()),
    };
    let is_float = match radix {
        16 => digits.contains(['.', 'p']),
        10 => digits.contains(['.', 'e', 'f', 'h', '#']),
        _ => false,
    };
    if is_float {
        return float(digits, radix).ok_or("this is not a valid floating-point literal");
    }
    let (digits, suffix) =
        digits.split_at(digits.find(|c: char| !c.is_ascii_hexdigit()).unwrap_or(digits.len()));
    let radix = if radix == 10 && digits.len() > 1 && digits.starts_with('0') { 8 } else { radix };
    let width = suffix.strip_prefix('u').or(suffix.strip_suffix('u'));
    let wide = match width.unwrap_or(suffix) {
        "" | "l" => false,
        "ll" | "z" => true,
        _ => return Err("this is not a valid suffix for an integer"),
    };
    let value = u64::from_str_radix(digits, radix).map_err(|error| match error.kind() {
        std::num::IntErrorKind::PosOverflow => "this integer does not fit in 64 bits",
        _ => "this is not a valid integer literal",
    })?;
    Ok(Literal::Integer { value, unsigned: width.is_some(), wide, decimal: radix == 10 })
}

fn float(text: &str, radix: u32) -> Option<Literal<'static>> {
    let (body, suffix) = match text.split_once("#inf") {
        Some((_, suffix)) => ("inf", suffix),
        None => text.split_at(text.rfind(|c: char| c.is_ascii_digit() || c == '.')? + 1),
    };
    let width = match suffix {
        "" => FloatWidth::Unstated,
        "f" => FloatWidth::Single,
        "h" | "hf" | "fh" => FloatWidth::Half,
        "l" | "lf" | "fl" => FloatWidth::Double,
        _ => return None,
    };
    let value = if radix == 16 { hex_float(body)? } else { body.parse().ok()? };
    Some(Literal::Float { value, width })
}

fn hex_float(text: &str) -> Option<f64> {
    let (mantissa, exponent) = text.split_once('p').unwrap_or((text, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let digits = u128::from_str_radix(&format!("{whole}{fraction}"), 16).ok()?;
    let exponent = exponent.parse::<i32>().ok()?.saturating_sub(4 * fraction.len() as i32);
    // In two steps, since the whole power may be out of range although the result is not.
    Some(digits as f64 * 2f64.powi(exponent / 2) * 2f64.powi(exponent - exponent / 2))
}

/// The code of a character literal: a byte, or a Unicode character.
pub(crate) fn character(literal: &str) -> Result<Literal<'static>, &'static str> {
    let bytes = unquoted_bytes(literal)?;
    let value = match (&bytes[..], str::from_utf8(&bytes).ok().and_then(|text| text.parse::<char>().ok())) {
        (&[byte], _) => byte.into(),
        (_, Some(only)) => only.into(),
        _ => return Err("a character literal holds one character"),
    };
    Ok(Literal::Integer { value, unsigned: true, wide: false, decimal: true })
}

/// The text between the quotes of a string literal.
pub(crate) fn unquote(literal: &str) -> Result<String, &'static str> {
    if let Some(raw) = literal.strip_prefix("R\"") {
        let delimiter = raw.find('(').unwrap_or(0);
        return Ok(raw[delimiter + 1..raw.len() - delimiter - 2].replace("\r\n", "\n"));
    }
    String::from_utf8(unquoted_bytes(literal)?).map_err(|_| "the escapes in this literal are not valid UTF-8")
}

fn unquoted_bytes(literal: &str) -> Result<Vec<u8>, &'static str> {
    let mut bytes = Vec::new();
    let mut rest = &literal[1..literal.len() - 1];
    while let Some((plain, escape)) = rest.split_once('\\') {
        bytes.extend(plain.as_bytes());
        rest = unescape(escape, &mut bytes).ok_or("this escape sequence is not valid")?;
    }
    bytes.extend(rest.as_bytes());
    Ok(bytes)
}

/// Appends the meaning of the escape that starts `text`, and gives what follows it.
fn unescape<'t>(text: &'t str, bytes: &mut Vec<u8>) -> Option<&'t str> {
    let digits = |text: &'t str, radix: u32, most: usize| {
        let length = text.chars().take(most).take_while(|c| c.is_digit(radix)).count();
        Some((u32::from_str_radix(&text[..length], radix).ok()?, &text[length..]))
    };
    let first = text.chars().next()?;
    let after = &text[first.len_utf8()..];
    let (code, rest) = match first {
        '\r' => return Some(after.strip_prefix('\n').unwrap_or(after)),
        '\n' => return Some(after),
        '0'..='7' => digits(text, 8, 3)?,
        'x' | 'u' | 'U' if after.starts_with('{') => {
            let (code, rest) = digits(&after[1..], 16, 8)?;
            (code, rest.strip_prefix('}')?)
        }
        'x' | 'U' => digits(after, 16, 8)?,
        'u' => digits(after, 16, 4)?,
        '\\' | '\'' | '"' | '?' => (first.into(), after),
        _ => (7 + "abtnvfr".find(first)? as u32, after),
    };
    match u8::try_from(code) {
        Ok(byte) if !matches!(first, 'u' | 'U') => bytes.push(byte),
        _ => bytes.extend(char::from_u32(code)?.encode_utf8(&mut [0; 4]).as_bytes()),
    }
    Some(rest)
}
