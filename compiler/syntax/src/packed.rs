//! Tokens in a form that a program can embed, and read without the lexer or the preprocessor.

use std::ops::Range;

use rustc_hash::FxHashMap;
use slang_diagnostics::Span;

use crate::token::{Kind, Token};
use crate::{Syntax, Tokens};

const KINDS: [Kind; 6] =
    [Kind::Name, Kind::Number, Kind::Text, Kind::Character, Kind::Punctuation, Kind::Invalid];

/// Of one token: its text and its span as 32-bit ranges, its kind, and what precedes it.
const BYTES: usize = 18;

/// Packs tokens in a build script.
#[derive(Default)]
pub struct Packer {
    /// The tokens so far, which point into `texts`.
    pub bytes: Vec<u8>,
    /// The spellings of the tokens, each once.
    pub texts: String,
    known: FxHashMap<String, u32>,
}

impl Packer {
    /// Where `text` is in [`Packer::texts`].
    pub fn text(&mut self, text: &str) -> Range<u32> {
        let start = *self.known.entry(text.into()).or_insert_with(|| {
            self.texts += text;
            (self.texts.len() - text.len()) as u32
        });
        start..start + text.len() as u32
    }

    /// Appends the tokens of a file that starts at the span offset `base`, and says where in [`Packer::bytes`].
    pub fn add(&mut self, tokens: Tokens<'_>, base: u32) -> Range<u32> {
        let start = self.bytes.len() as u32;
        for token in tokens.0 {
            let Some(kind) = KINDS.iter().position(|&kind| kind == token.kind) else { continue };
            let text = self.text(token.text);
            let words = [text.start, text.end, token.span.start - base, token.span.end - base];
            self.bytes.extend(words.into_iter().flat_map(u32::to_le_bytes));
            self.bytes.extend([kind as u8, u8::from(token.starts_line) | u8::from(token.follows_space) << 1]);
        }
        start..self.bytes.len() as u32
    }
}

impl<'a> Syntax<'a> {
    /// The tokens that some of a [`Packer`]'s bytes stand for, if their file now starts at `base`.
    pub fn unpack(&self, bytes: &[u8], texts: &'a str, base: u32) -> Tokens<'a> {
        let packed = bytes.as_chunks::<BYTES>().0;
        let unpack = |packed: &[u8; BYTES]| {
            let word = |index: usize| u32::from_le_bytes(packed.as_chunks().0[index]);
            let span = Span { start: base + word(2), end: base + word(3) };
            let token =
                Token::new(KINDS[packed[16] as usize], &texts[word(0) as usize..word(1) as usize], span);
            Token { starts_line: packed[17] & 1 != 0, follows_space: packed[17] & 2 != 0, ..token }
        };
        Tokens(self.arena.alloc_slice_fill_iter(packed.iter().map(unpack)))
    }
}
