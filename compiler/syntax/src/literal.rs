//! The values of number, character and string literals.

use std::cmp::Ordering;

use crate::ast::{FloatWidth, Literal};

pub(crate) const NOT_UTF8: &str = "this is not valid UTF-8; save the file as UTF-8";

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
    let value = if radix == 16 { hex_float(body, width)? } else { decimal_float(body, width)? };
    Some(Literal::Float { value, width })
}

/// The nearest `double`, moved off a tie where rounding it again to `float` would go the wrong way.
fn decimal_float(text: &str, width: FloatWidth) -> Option<f64> {
    let (wide, narrow) = (text.parse::<f64>().ok()?, text.parse::<f32>().ok()?);
    Some(match narrow.total_cmp(&(wide as f32)) {
        _ if matches!(width, FloatWidth::Half | FloatWidth::Double) => wide,
        Ordering::Less => wide.next_down(),
        Ordering::Equal => wide,
        Ordering::Greater => wide.next_up(),
    })
}

/// Digits that the type cannot hold are dropped, not rounded.
fn hex_float(text: &str, width: FloatWidth) -> Option<f64> {
    let (mantissa, exponent) = text.split_once('p').unwrap_or((text, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let all = format!("0{}", format!("{whole}{fraction}").trim_start_matches('0'));
    let (kept, dropped) = all.split_at(all.len().min(16));
    let digits = u64::from_str_radix(kept, 16).ok()?;
    let exponent =
        exponent.parse::<i32>().ok()?.saturating_add(4 * (dropped.len() as i32 - fraction.len() as i32));
    let (precision, least_exponent) = match width {
        FloatWidth::Half => (11, -24),
        FloatWidth::Single | FloatWidth::Unstated => (24, -149),
        FloatWidth::Double => (53, -1074),
    };
    let excess = (64 - digits.leading_zeros() as i32 - precision)
        .max(i32::saturating_sub(least_exponent, exponent))
        .max(0);
    let (digits, exponent) = (digits.checked_shr(excess as u32).unwrap_or(0), exponent + excess);
    // In two steps, since the whole power may be out of range although the result is not.
    Some(if digits == 0 {
        0.0
    } else {
        digits as f64 * 2f64.powi(exponent / 2) * 2f64.powi(exponent - exponent / 2)
    })
}

/// Reading a file puts U+FFFD for each byte that is no text. Whoever means that character writes `\ufffd`.
fn readable(literal: &str) -> Result<&str, &'static str> {
    if literal.contains('\u{fffd}') { Err(NOT_UTF8) } else { Ok(literal) }
}

/// The code of a character literal: a byte, or a Unicode character.
pub(crate) fn character(literal: &str) -> Result<Literal<'static>, &'static str> {
    let inner = &readable(literal)?[1..literal.len() - 1];
    let code = match inner.strip_prefix('\\') {
        Some(escape) => unescape(escape).filter(|(_, rest)| rest.is_empty()).map(|(code, _)| code),
        None => inner.parse::<char>().ok().map(u32::from),
    };
    let value = code.ok_or("a character literal holds one character or escape")?.into();
    Ok(Literal::Integer { value, unsigned: true, wide: false, decimal: true })
}

/// The text between the quotes of a string literal.
pub(crate) fn unquote(literal: &str) -> Result<String, &'static str> {
    if let Some(raw) = readable(literal)?.strip_prefix("R\"") {
        let delimiter = raw.find('(').unwrap_or(0);
        return Ok(raw[delimiter + 1..raw.len() - delimiter - 2].replace("\r\n", "\n"));
    }
    let mut bytes = Vec::new();
    let mut rest = &literal[1..literal.len() - 1];
    while let Some((plain, escape)) = rest.split_once('\\') {
        bytes.extend(plain.as_bytes());
        if let Some(next_line) = escape.strip_prefix("\r\n").or(escape.strip_prefix(['\n', '\r'])) {
            rest = next_line;
            continue;
        }
        let code;
        (code, rest) = unescape(escape).ok_or("this escape sequence is not valid")?;
        match (u8::try_from(code), char::from_u32(code)) {
            (Ok(byte), _) if !escape.starts_with(['u', 'U']) => bytes.push(byte),
            (_, Some(character)) => bytes.extend(character.encode_utf8(&mut [0; 4]).as_bytes()),
            _ => return Err("this escape sequence is no character"),
        }
    }
    bytes.extend(rest.as_bytes());
    String::from_utf8(bytes).map_err(|_| "the escapes in this literal are not valid UTF-8")
}

/// The code of the escape that starts `text`, and what follows it.
fn unescape<'t>(text: &'t str) -> Option<(u32, &'t str)> {
    let digits = |text: &'t str, radix: u32, most: usize| {
        let length = text.chars().take(most).take_while(|c| c.is_digit(radix)).count();
        Some((u32::from_str_radix(&text[..length], radix).ok()?, &text[length..]))
    };
    let first = text.chars().next()?;
    let after = &text[first.len_utf8()..];
    Some(match first {
        '0'..='7' => digits(text, 8, 3)?,
        'x' | 'u' | 'U' if after.starts_with('{') => {
            let (code, rest) = digits(&after[1..], 16, usize::MAX)?;
            (code, rest.strip_prefix('}')?)
        }
        'x' | 'U' => digits(after, 16, 8)?,
        'u' => digits(after, 16, 4)?,
        '\\' | '\'' | '"' | '?' => (first.into(), after),
        _ => (7 + "abtnvfr".find(first)? as u32, after),
    })
}
