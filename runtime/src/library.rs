//! The small parts of the host library: arguments, the clock and numbers from text.

use std::sync::OnceLock;
use std::time::Instant;

use crate::{Device, Error, ErrorKind};

static ARGUMENTS: OnceLock<Vec<String>> = OnceLock::new();

/// Sets what `Args` gives, in place of the arguments of this process. Fails once `Args` has been used.
pub fn set_arguments(arguments: Vec<String>) -> Result<(), Vec<String>> {
    ARGUMENTS.set(arguments)
}

/// What `Args` gives: the program's arguments, without its own name.
pub fn arguments() -> &'static [String] {
    ARGUMENTS
        .get_or_init(|| std::env::args_os().skip(1).map(|text| text.to_string_lossy().into_owned()).collect())
}

/// `Args.get`
pub fn argument(index: u32) -> Result<&'static str, Error> {
    let all = arguments();
    let missing = || format!("there is no argument {index}: the program was given {}", all.len());
    all.get(index as usize).map(String::as_str).ok_or_else(|| Error::new(ErrorKind::Range, missing()))
}

/// `Clock.seconds`: the time since the first call, on a clock that never goes back.
pub fn clock_seconds() -> f64 {
    static START: OnceLock<Instant> = OnceLock::new();
    START.get_or_init(Instant::now).elapsed().as_secs_f64()
}

/// `String.toInt`
pub fn parse_int(text: &str) -> Result<i32, Error> {
    parse(text, "an `int`")
}

/// `String.toFloat`
pub fn parse_float(text: &str) -> Result<f32, Error> {
    parse(text, "a `float`")
}

fn parse<T: std::str::FromStr>(text: &str, wanted: &str) -> Result<T, Error> {
    text.trim().parse().map_err(|_| Error::new(ErrorKind::Parse, format!("{text:?} is not {wanted}")))
}

/// What exported host code does before it returns: it waits for its launches, so that their faults
/// are its own, and for what it printed.
pub fn finish() -> Result<(), Error> {
    let flushed =
        crate::log::settle().and(crate::printf::write_now(&[])).and(crate::RawBuffer::close_shared_windows());
    Device::busy().map(|device| device.wait()).fold(flushed, Result::and)
}
