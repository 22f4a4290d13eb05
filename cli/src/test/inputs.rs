//! The `//TEST_INPUT:` lines, which give a kernel's parameters their values.

use half::f16;
use slang_compiler::Conformance;
use slang_runtime::Sampler;

use super::textures::{self, TestTexture};

/// The most that one buffer of a test may hold.
pub(super) const MAX_BUFFER_BYTES: u64 = 256 << 20;

/// How deeply values may nest.
const MAX_DEPTH: u32 = 64;

#[derive(Debug)]
pub struct Input {
    pub line: u32,
    /// Empty if the input goes by its position.
    pub path: Vec<Selector>,
    pub value: Value,
}

#[derive(Clone, Debug)]
pub enum Selector {
    Name(String),
    Index(u32),
}

#[derive(Clone, Debug)]
pub enum Value {
    /// One word, typed by its spelling.
    Word(u32),
    /// The raw bytes of a `uniform` or `cbuffer`.
    Bytes(Vec<u8>),
    Buffer(Vec<u8>),
    /// A `ubuffer` with the addresses of earlier ones, by name, at these offsets.
    Linked(Vec<u8>, Vec<(usize, String)>),
    /// A `ubuffer`, and the first value of its counter.
    Counted(Box<Value>, u32),
    /// With the sampler that it has if it is combined.
    Texture(TestTexture, Sampler),
    /// A value of the named type, which matters where an interface is wanted.
    New(String, Box<Value>),
    /// Members, each by name or by position.
    List(Vec<(Option<String>, Value)>),
    /// The buffer is printed after the launch.
    Out(Box<Value>),
}

/// What the lines of one file say.
#[derive(Default)]
pub struct Inputs {
    pub values: Vec<Input>,
    /// The types that come from outside, for the compiler.
    pub conformances: Vec<Conformance>,
    /// The generic arguments of the module, and then of the entry point.
    pub specializations: Vec<String>,
}

pub fn parse(text: &str) -> Result<Inputs, String> {
    let mut inputs = Inputs::default();
    for (text, line) in text.lines().zip(1..) {
        let entry =
            text.strip_prefix("//").and_then(|comment| comment.trim_start().strip_prefix("TEST_INPUT"));
        if let Some(rest) = entry.and_then(|entry| entry.trim_start().strip_prefix(':')) {
            let mut parser = Parser { rest, inputs: &mut inputs };
            if let Some((path, value)) = parser.entry().map_err(|error| at_line(line, &error))? {
                inputs.values.push(Input { line, path, value });
            }
        }
    }
    Ok(inputs)
}

pub fn at_line(line: u32, error: &str) -> String {
    format!("the input on line {line}: {error}")
}

pub(super) struct Parser<'a> {
    rest: &'a str,
    inputs: &'a mut Inputs,
}

impl<'a> Parser<'a> {
    /// What follows a whole entry is ignored.
    fn entry(&mut self) -> Result<Option<(Vec<Selector>, Value)>, String> {
        match self.peek() {
            "set" => {
                let path = self.next().and_then(|_| self.path())?;
                self.expect("=")?;
                return Ok(Some((path, self.value(0)?)));
            }
            "type_conformance" => {
                let ty = self.next().and_then(|_| self.type_name())?;
                let interface = Some(self.expect(":").and_then(|()| self.type_name())?);
                let id = self.eat("=").then(|| self.number()).transpose()?;
                self.inputs.conformances.push(Conformance { ty, interface, id });
                return Ok(None);
            }
            "globalSpecializationArg" | "global_type" | "entryPointSpecializationArg" | "type" => {
                let ty = self.next().and_then(|_| self.type_name())?;
                self.inputs.specializations.push(ty);
                return Ok(None);
            }
            // Calls on an interface value are always dispatched, so the type only has to be among those known.
            "globalExistentialType" | "entryPointExistentialType" => {
                let ty = self.next().and_then(|_| self.type_name())?;
                if ty != "__Dynamic" {
                    self.admit(ty);
                }
                return Ok(None);
            }
            _ => {}
        }
        let (mut path, mut value) = (Vec::new(), self.value(0)?);
        while self.eat(":") || self.eat(",") || matches!(self.peek(), "out" | "name") {
            if self.eat("out") {
                value = Value::Out(value.into());
            } else if self.eat("name") {
                self.eat("=");
                path = self.path()?;
            } else if !self.peek().is_empty() {
                return Err(format!("the attribute `{}` is not supported", self.peek()));
            }
        }
        Ok(Some((path, value)))
    }

    fn admit(&mut self, ty: String) {
        self.inputs.conformances.push(Conformance { ty, interface: None, id: None });
    }

    /// A name, with what qualifies it and its generic arguments.
    fn type_name(&mut self) -> Result<String, String> {
        let (mut name, mut depth) = (self.next()?.to_owned(), 0);
        loop {
            match self.peek() {
                "<" => depth += 1,
                ">" => depth -= 1,
                "." => {}
                ":" if self.rest.starts_with("::") || name.ends_with(':') => {}
                _ if depth > 0 || name.ends_with(['.', ':']) => {}
                _ => return Ok(name),
            }
            name += self.next()?;
        }
    }

    fn path(&mut self) -> Result<Vec<Selector>, String> {
        let mut path = vec![Selector::Name(self.next()?.into())];
        loop {
            if self.eat(".") {
                path.push(Selector::Name(self.next()?.into()));
            } else if self.eat("[") {
                path.push(Selector::Index(self.number()?));
                self.expect("]")?;
            } else {
                return Ok(path);
            }
        }
    }

    fn value(&mut self, depth: u32) -> Result<Value, String> {
        if depth > MAX_DEPTH {
            return Err(format!("values nest more than {MAX_DEPTH} deep"));
        }
        if self.peek().starts_with(|first: char| first.is_ascii_digit() || first == '-') {
            return self.number().map(Value::Word);
        }
        match self.next()? {
            "{" => self.list("}", depth),
            "[" => self.list("]", depth),
            "out" => Ok(Value::Out(self.value(depth + 1)?.into())),
            "new" if !matches!(self.peek(), "{" | "[") => {
                let ty = self.type_name()?;
                self.admit(ty.clone());
                Ok(Value::New(ty, self.value(depth + 1)?.into()))
            }
            "new" | "dynamic" => self.value(depth + 1),
            "specialize" => {
                self.expect("(")?;
                while !self.eat(")") {
                    self.type_name().map(|ty| self.admit(ty))?;
                    self.eat(",");
                }
                self.value(depth + 1)
            }
            "ubuffer" => self.buffer(),
            "cbuffer" | "uniform" => match self.buffer()? {
                Value::Buffer(bytes) => Ok(Value::Bytes(bytes)),
                _ => Err("only a `ubuffer` has addresses or a counter".into()),
            },
            other => {
                textures::parse(other, self).unwrap_or_else(|| Err(format!("`{other}` is not supported")))
            }
        }
    }

    fn list(&mut self, end: &str, depth: u32) -> Result<Value, String> {
        let mut members = Vec::new();
        while !self.eat(end) {
            let start = self.rest;
            let name = self.next().ok().filter(|_| self.eat(":"));
            if name.is_none() {
                self.rest = start;
            }
            members.push((name.map(Into::into), self.value(depth + 1)?));
            self.eat(",");
        }
        Ok(Value::List(members))
    }

    /// The options of a resource, as its contents.
    fn buffer(&mut self) -> Result<Value, String> {
        let (mut words, mut links, mut stride, mut count, mut counter) = (Vec::new(), Vec::new(), 0, 1, None);
        let mut format = None;
        if self.eat("(") {
            while !self.eat(")") {
                let option = self.next()?;
                if !matches!(option, "data" | "stride" | "count" | "counter" | "format") {
                    return Err(format!("the option `{option}` is not supported"));
                }
                self.expect("=")?;
                match option {
                    "stride" => stride = self.number()?,
                    "count" => count = self.number()?,
                    "format" => format = Some(textures::format_named(self.next()?)?),
                    "counter" => counter = Some(self.number()?),
                    _ => {
                        self.expect("[")?;
                        while !self.eat("]") {
                            if self.peek().starts_with(char::is_alphabetic) {
                                links.push((words.len() * 4, self.next()?.into()));
                                words.extend([0, 0]);
                            } else {
                                words.push(self.number()?);
                            }
                            self.eat(",");
                        }
                    }
                }
                self.eat(",");
            }
        }
        let size = u64::from(count) * u64::from(stride);
        if size > MAX_BUFFER_BYTES {
            return Err("the buffer is larger than the limit of 256 MiB".into());
        }
        let width = if matches!(stride, 1 | 2) { stride as usize } else { 4 };
        let mut bytes: Vec<u8> =
            words.iter().flat_map(|word| word.to_le_bytes().into_iter().take(width)).collect();
        bytes.resize(bytes.len().max(size as usize).next_multiple_of(4), 0);
        if let Some(format) = format {
            return Ok(Value::Texture(TestTexture::typed_buffer(format, bytes), Sampler::default()));
        }
        let elements = if links.is_empty() { Value::Buffer(bytes) } else { Value::Linked(bytes, links) };
        Ok(match counter {
            Some(count) => Value::Counted(elements.into(), count),
            None => elements,
        })
    }

    /// Numbers in brackets.
    pub fn words(&mut self) -> Result<Vec<u32>, String> {
        let mut words = Vec::new();
        self.expect("[")?;
        while !self.eat("]") {
            words.push(self.number()?);
            self.eat(",");
        }
        Ok(words)
    }

    /// An integer, or the bits of a number with a point or an exponent.
    pub fn number(&mut self) -> Result<u32, String> {
        let negative = self.eat("-");
        let text = self.next()?;
        let lower = text.to_ascii_lowercase();
        let integer = match lower.strip_prefix("0x") {
            Some(digits) => u64::from_str_radix(digits.trim_end_matches('u'), 16),
            None => lower.trim_end_matches('u').parse(),
        };
        if let Ok(integer) = integer {
            return Ok(if negative { integer.wrapping_neg() } else { integer } as u32);
        }
        let float = lower
            .trim_end_matches(['f', 'h'])
            .parse::<f64>()
            .ok()
            .filter(|_| text.starts_with(is_number_start));
        let float =
            float.ok_or_else(|| format!("`{text}` is not a number"))? * if negative { -1.0 } else { 1.0 };
        Ok(if lower.ends_with('h') {
            f16::from_f64(float).to_bits().into()
        } else {
            (float as f32).to_bits()
        })
    }

    /// The next word, number or sign. It is empty at the end.
    fn peek(&self) -> &'a str {
        let text = self.rest.trim_start();
        let is_number =
            text.strip_prefix('.').unwrap_or(text).starts_with(|first: char| first.is_ascii_digit());
        let mut previous = ' ';
        let is_inside = |letter: char| {
            let in_exponent = matches!((previous, letter), ('e' | 'E', '-' | '+')) && !text.starts_with("0x");
            previous = letter;
            letter.is_alphanumeric() || letter == '_' || is_number && (letter == '.' || in_exponent)
        };
        let length = text.len() - text.trim_start_matches(is_inside).len();
        &text[..length.max(text.chars().next().map_or(0, char::len_utf8))]
    }

    pub fn next(&mut self) -> Result<&'a str, String> {
        let token = self.peek();
        self.rest = &self.rest.trim_start()[token.len()..];
        if token.is_empty() { Err("it ends too early".into()) } else { Ok(token) }
    }

    pub fn eat(&mut self, token: &str) -> bool {
        self.peek() == token && self.next().is_ok()
    }

    pub fn expect(&mut self, token: &str) -> Result<(), String> {
        if self.eat(token) { Ok(()) } else { Err(format!("expected `{token}`, found `{}`", self.peek())) }
    }
}

fn is_number_start(letter: char) -> bool {
    letter.is_ascii_digit() || letter == '.'
}
