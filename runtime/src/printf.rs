//! C's `printf`, on a format that the compiler has already parsed.

use std::io::{IsTerminal, Write};
use std::sync::{LazyLock, Mutex};

use crate::{Error, ErrorKind, lock};

/// Output that is not for a terminal is gathered up to this size, as in C.
const GATHERED_BYTES: usize = 8 << 10;

static GATHERED: Mutex<Vec<u8>> = Mutex::new(Vec::new());
static IS_TERMINAL: LazyLock<bool> = LazyLock::new(|| std::io::stdout().is_terminal());

/// Past this many digits every `f64` goes on with zeros.
const EXACT_DIGITS: usize = 1100;

/// One conversion, such as `%-8.3f`.
#[derive(Clone, Copy, Debug)]
pub struct Spec<'a> {
    /// Any of `-`, `+`, space, `#` and `0`.
    pub flags: &'a str,
    /// The 8 of `%-8.3f`: the fewest characters to print.
    pub width: Option<u32>,
    /// The 3 of `%-8.3f`.
    pub precision: Option<u32>,
    /// The `f` of `%-8.3f`.
    pub conversion: char,
}

/// An argument, in the widest type that its conversion takes.
#[derive(Clone, Copy, Debug)]
pub enum Value<'a> {
    /// For `d`.
    Signed(i64),
    /// For `u`, `o`, `x`, `X` and `c`.
    Unsigned(u64),
    /// For `f`, `e`, `g` and their capitals.
    Float(f64),
    /// For `s`.
    Text(&'a str),
}

/// Writes to standard output, by the time of [`crate::library::finish`] at the latest. What this thread's
/// launches print comes first.
pub fn write_output(bytes: &[u8]) -> Result<(), Error> {
    crate::log::write_pending_output();
    let mut gathered = lock(&GATHERED);
    gathered.extend(bytes);
    if *IS_TERMINAL || gathered.len() >= GATHERED_BYTES { send(&mut gathered) } else { Ok(()) }
}

/// Writes what is gathered, and then `bytes`.
pub(crate) fn write_now(bytes: &[u8]) -> Result<(), Error> {
    let mut gathered = lock(&GATHERED);
    gathered.extend(bytes);
    send(&mut gathered)
}

fn send(gathered: &mut Vec<u8>) -> Result<(), Error> {
    if gathered.is_empty() {
        return Ok(());
    }
    let mut stdout = std::io::stdout().lock();
    let sent = stdout.write_all(gathered).and_then(|()| stdout.flush());
    gathered.clear();
    sent.map_err(|cause| Error::new(ErrorKind::Io, format!("cannot write to standard output: {cause}")))
}

impl Spec<'_> {
    /// Appends `value` as C would print it. A NaN has no sign, since devices differ on that.
    pub fn format(&self, value: Value<'_>, out: &mut Vec<u8>) {
        let may_zero_pad = self.precision.is_none();
        match value {
            Value::Signed(number) => {
                let digits = self.least_digits(number.unsigned_abs().to_string());
                self.pad(self.sign(number < 0), digits.as_bytes(), may_zero_pad, out);
            }
            Value::Unsigned(code) if self.conversion == 'c' => self.pad("", &[code as u8], false, out),
            Value::Unsigned(number) => {
                let (prefix, digits) = self.unsigned(number);
                self.pad(prefix, digits.as_bytes(), may_zero_pad, out);
            }
            Value::Float(number) => {
                let mut digits = self.float(number.abs());
                if self.conversion.is_ascii_uppercase() {
                    digits.make_ascii_uppercase();
                }
                let sign = self.sign(number.is_sign_negative() && !number.is_nan());
                self.pad(sign, digits.as_bytes(), number.is_finite(), out);
            }
            Value::Text(text) => {
                let length = self.precision.map_or(text.len(), |most| text.len().min(most as usize));
                self.pad("", &text.as_bytes()[..length], false, out);
            }
        }
    }

    fn has(&self, flag: char) -> bool {
        self.flags.contains(flag)
    }

    fn sign(&self, negative: bool) -> &'static str {
        match negative {
            true => "-",
            false if self.has('+') => "+",
            false if self.has(' ') => " ",
            false => "",
        }
    }

    fn pad(&self, prefix: &str, body: &[u8], may_zero_pad: bool, out: &mut Vec<u8>) {
        let spare = (self.width.unwrap_or(0) as usize).saturating_sub(prefix.len() + body.len());
        let [before, zeros, after] = match self.has('-') {
            true => [0, 0, spare],
            false if may_zero_pad && self.has('0') => [0, spare, 0],
            false => [spare, 0, 0],
        };
        out.extend(std::iter::repeat_n(b' ', before));
        out.extend(prefix.bytes());
        out.extend(std::iter::repeat_n(b'0', zeros));
        out.extend(body);
        out.extend(std::iter::repeat_n(b' ', after));
    }

    fn least_digits(&self, digits: String) -> String {
        match self.precision {
            Some(0) if digits == "0" => String::new(),
            Some(least) => "0".repeat((least as usize).saturating_sub(digits.len())) + &digits,
            None => digits,
        }
    }

    fn unsigned(&self, number: u64) -> (&'static str, String) {
        let digits = self.least_digits(match self.conversion {
            'o' => format!("{number:o}"),
            'x' => format!("{number:x}"),
            'X' => format!("{number:X}"),
            _ => number.to_string(),
        });
        let prefix = match self.conversion {
            _ if !self.has('#') => "",
            'o' if !digits.starts_with('0') => "0",
            'x' if number != 0 => "0x",
            'X' if number != 0 => "0X",
            _ => "",
        };
        (prefix, digits)
    }

    fn float(&self, number: f64) -> String {
        if !number.is_finite() {
            return if number.is_nan() { "nan" } else { "inf" }.into();
        }
        let precision = self.precision.unwrap_or(6) as usize;
        let (mut digits, exponent) = match self.conversion.to_ascii_lowercase() {
            'e' => scientific(number, precision),
            'g' => self.general(number, precision.max(1)),
            _ => (fixed(number, precision), None),
        };
        if self.has('#') && !digits.contains('.') {
            digits.push('.');
        }
        match exponent {
            Some(exponent) => format!("{digits}e{exponent:+03}"),
            None => digits,
        }
    }

    fn general(&self, number: f64, significant: usize) -> (String, Option<i64>) {
        let (mut digits, mut exponent) = scientific(number, significant - 1);
        if let Some(small) = exponent.take_if(|exponent| (-4..significant as i64).contains(exponent)) {
            digits = fixed(number, (significant as i64 - 1 - small) as usize);
        }
        if !self.has('#') && digits.contains('.') {
            digits.truncate(digits.trim_end_matches('0').trim_end_matches('.').len());
        }
        (digits, exponent)
    }
}

/// Rust rounds the exact value, with ties to even, as C does.
fn fixed(number: f64, precision: usize) -> String {
    let exact = precision.min(EXACT_DIGITS);
    format!("{number:.exact$}") + &"0".repeat(precision - exact)
}

fn scientific(number: f64, precision: usize) -> (String, Option<i64>) {
    let exact = precision.min(EXACT_DIGITS);
    let text = format!("{number:.exact$e}");
    let (digits, exponent) = text.split_once('e').expect("scientific notation has an exponent");
    (digits.to_owned() + &"0".repeat(precision - exact), exponent.parse().ok())
}

/// The text of a `printf` that the interpreter runs.
#[cfg(has_check)]
pub fn interpreted(
    format: &[slang_ir::FormatPiece],
    operands: &[slang_ir::interpret::Printed<'_>],
) -> Vec<u8> {
    use slang_ir::interpret::Printed;
    use slang_ir::{FormatPiece, FormatSpec};

    let (mut text, mut operands) = (Vec::new(), operands.iter());
    for piece in format {
        match piece {
            FormatPiece::Text(plain) => text.extend(plain.bytes()),
            &FormatPiece::Value(FormatSpec { ref flags, width, precision, conversion }) => {
                let value = match *operands.next().expect("each conversion has an operand") {
                    Printed::Signed(number) => Value::Signed(number),
                    Printed::Unsigned(number) => Value::Unsigned(number),
                    Printed::Float(number) => Value::Float(number),
                    Printed::Text(text) => Value::Text(text),
                };
                Spec { flags, width, precision, conversion }.format(value, &mut text);
            }
        }
    }
    text
}
