//! Cuts text into tokens.

use slang_diagnostics::Span;

use crate::token::{Kind, Token};

/// The bytes between the quote and the parenthesis of a raw string. C++ allows 16.
const MAX_DELIMITER: usize = 64;

#[derive(Clone)]
pub(crate) struct Lexer<'a> {
    text: &'a str,
    at: usize,
    /// The span offset of the text.
    base: u32,
}

impl<'a> Lexer<'a> {
    pub fn new(text: &'a str, base: u32) -> Self {
        Self { text, at: 0, base }
    }

    /// The next token. At the end it is `Kind::End`, again and again.
    pub fn next(&mut self) -> Token<'a> {
        let before = self.at;
        let starts_line = self.skip_blanks() || before == 0;
        let start = self.at;
        let kind = self.scan();
        Token {
            kind,
            text: &self.text[start..self.at],
            span: Span { start: self.base + start as u32, end: self.base + self.at as u32 },
            starts_line: starts_line || kind == Kind::End,
            follows_space: start > before,
            painted: false,
            version: 0,
        }
    }

    fn byte(&self, ahead: usize) -> u8 {
        self.text.as_bytes().get(self.at + ahead).copied().unwrap_or(0)
    }

    fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    /// The length of the backslash and line break that stand here, or 0.
    fn continuation(&self) -> usize {
        match (self.byte(0), self.byte(1), self.byte(2)) {
            (b'\\', b'\r', b'\n') => 3,
            (b'\\', b'\n' | b'\r', _) => 2,
            _ => 0,
        }
    }

    /// Skips spaces and comments, and says whether a line ended.
    fn skip_blanks(&mut self) -> bool {
        let mut line_ended = false;
        loop {
            match self.byte(0) {
                b' ' | b'\t' | 0x0b | 0x0c => self.at += 1,
                b'\n' | b'\r' => {
                    line_ended = true;
                    self.at += 1;
                }
                b'\\' if self.continuation() > 0 => self.at += self.continuation(),
                b'/' if self.byte(1) == b'/' => {
                    while self.at < self.text.len() && !matches!(self.byte(0), b'\n' | b'\r') {
                        self.at += self.continuation().max(1);
                    }
                }
                b'/' if self.byte(1) == b'*' => match self.rest()[2..].find("*/") {
                    Some(length) => self.at += length + 4,
                    None => return line_ended,
                },
                0x80.. => {
                    match self.rest().chars().next().filter(|&c| c.is_whitespace() || c == '\u{feff}') {
                        Some(blank) => self.at += blank.len_utf8(),
                        None => return line_ended,
                    }
                }
                _ => return line_ended,
            }
        }
    }

    fn scan(&mut self) -> Kind {
        match self.byte(0) {
            _ if self.at == self.text.len() => Kind::End,
            b'R' if self.byte(1) == b'"' => self.raw_text(),
            b'a'..=b'z' | b'A'..=b'Z' | b'_' | b'$' => self.name(),
            b'0'..=b'9' => self.number(),
            b'.' if self.byte(1).is_ascii_digit() => self.number(),
            b'"' => self.quoted(b'"', Kind::Text),
            b'\'' => self.quoted(b'\'', Kind::Character),
            b'/' if self.byte(1) == b'*' => {
                self.at = self.text.len();
                Kind::Invalid
            }
            0x80.. if self.rest().starts_with(char::is_alphabetic) => self.name(),
            _ => self.punctuation(),
        }
    }

    fn name(&mut self) -> Kind {
        loop {
            match self.byte(0) {
                b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'_' | b'$' => self.at += 1,
                0x80.. => match self.rest().chars().next().filter(|c| c.is_alphanumeric()) {
                    Some(letter) => self.at += letter.len_utf8(),
                    None => return Kind::Name,
                },
                _ => return Kind::Name,
            }
        }
    }

    fn number(&mut self) -> Kind {
        let hex = self.byte(0) == b'0' && matches!(self.byte(1), b'x' | b'X');
        let exponent = if hex { b'p' } else { b'e' };
        let mut has_point = false;
        loop {
            match (self.byte(0), self.byte(1)) {
                (letter, b'+' | b'-') if letter.to_ascii_lowercase() == exponent => self.at += 2,
                (b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'_', _) => self.at += 1,
                // `1.xxx` is a swizzle.
                (b'.', next) if !has_point && !matches!(next, b'x' | b'r') => {
                    has_point = true;
                    self.at += 1;
                }
                (b'#', b'I') if self.rest().starts_with("#INF") => self.at += 1,
                _ => return Kind::Number,
            }
        }
    }

    fn quoted(&mut self, quote: u8, kind: Kind) -> Kind {
        self.at += 1;
        while self.at < self.text.len() {
            match self.byte(0) {
                b'\n' | b'\r' => break,
                b'\\' if self.byte(1).is_ascii() && self.byte(1) != 0 => {
                    self.at += self.continuation().max(2)
                }
                byte => {
                    self.at += 1;
                    if byte == quote {
                        return kind;
                    }
                }
            }
        }
        Kind::Invalid
    }

    fn raw_text(&mut self) -> Kind {
        let Some(open) = self.rest().bytes().take(MAX_DELIMITER + 3).position(|byte| byte == b'(') else {
            self.at += 2;
            return Kind::Invalid;
        };
        let close = format!("){}\"", &self.rest()[2..open]);
        let length = self.rest()[open..].find(&close).map(|inner| open + inner + close.len());
        self.at += length.unwrap_or(self.rest().len());
        if length.is_some() { Kind::Text } else { Kind::Invalid }
    }

    fn punctuation(&mut self) -> Kind {
        self.at += match (self.byte(0), self.byte(1), self.byte(2)) {
            (b'<', b'<', b'=') | (b'.', b'.', b'.') => 3,
            (b'+' | b'-' | b'*' | b'/' | b'%' | b'&' | b'|' | b'^' | b'<' | b'=' | b'!', b'=', _) => 2,
            (b'-' | b'=', b'>', _) => 2,
            (first @ (b'+' | b'-' | b'&' | b'|' | b'<' | b':' | b'#'), second, _) if first == second => 2,
            (
                b'!' | b'#' | b'%' | b'&' | b'('..=b'/' | b':'..=b'?' | b'[' | b']' | b'^' | b'{'..=b'~',
                ..,
            ) => 1,
            _ => {
                self.at += self.rest().chars().next().map_or(1, char::len_utf8);
                return Kind::Invalid;
            }
        };
        Kind::Punctuation
    }
}
