//! Tokens, and a cursor over them.

use std::iter::Peekable;
use std::str::{Chars, FromStr};

use super::ParseError;
use super::names::{Keyword, is_word_char};

pub(super) type Parsed<T> = Result<T, ParseError>;

#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub(super) struct Name {
    pub text: String,
    /// The digits after `#`, which tell equal texts apart.
    pub copy: String,
}

#[derive(Clone, PartialEq, Debug)]
pub(super) enum Token {
    Word(Name),
    Quoted(Name),
    Sigil(char, Name),
    Number(String),
    Mark(char),
    Arrow,
    End,
}

pub(super) struct Cursor {
    tokens: Vec<(Token, u32)>,
    pub position: usize,
}

fn take_while(chars: &mut Peekable<Chars>, test: impl Fn(char) -> bool) -> String {
    std::iter::from_fn(|| chars.next_if(|&c| test(c))).collect()
}

fn name(chars: &mut Peekable<Chars>) -> Option<Name> {
    let mut text = String::new();
    if chars.next_if_eq(&'"').is_some() {
        while chars.next_if_eq(&'"').is_none() {
            text.push(match chars.next()? {
                '\\' => chars.next().map(|c| if c == 'n' { '\n' } else { c })?,
                c => c,
            });
        }
    } else {
        text = take_while(chars, is_word_char);
    }
    let copy = chars.next_if_eq(&'#').map(|_| take_while(chars, is_word_char)).unwrap_or_default();
    Some(Name { text, copy })
}

fn token(chars: &mut Peekable<Chars>, first: char) -> Option<Token> {
    if first == '"' {
        return name(chars).map(Token::Quoted);
    }
    if is_word_char(first) && !first.is_ascii_digit() {
        return name(chars).map(Token::Word);
    }
    chars.next();
    Some(match first {
        '%' | '$' | '&' | '@' | '\'' | '.' => Token::Sigil(first, name(chars)?),
        '-' if chars.next_if_eq(&'>').is_some() => Token::Arrow,
        '-' | '0'..='9' => Token::Number(format!(
            "{first}{}",
            take_while(chars, |c| is_word_char(c) || c == '.' || c == '-')
        )),
        _ => Token::Mark(first),
    })
}

impl Cursor {
    pub fn new(text: &str) -> Parsed<Self> {
        let mut tokens = Vec::new();
        let mut line = 0;
        for row in text.split('\n') {
            line += 1;
            let mut chars = row.chars().peekable();
            while let Some(&first) = chars.peek().filter(|&&c| c != '/') {
                if first.is_whitespace() {
                    chars.next();
                    continue;
                }
                let unclosed = || ParseError { line, message: "a string is not closed".into() };
                tokens.push((token(&mut chars, first).ok_or_else(unclosed)?, line));
            }
        }
        tokens.push((Token::End, line));
        Ok(Self { tokens, position: 0 })
    }

    pub fn peek(&self) -> &Token {
        &self.tokens[self.position.min(self.tokens.len() - 1)].0
    }

    pub fn next(&mut self) -> Token {
        let token = self.peek().clone();
        self.position += 1;
        token
    }

    /// An error at the token that was taken last.
    pub fn error(&self, message: impl Into<String>) -> ParseError {
        let last = self.position.clamp(1, self.tokens.len()) - 1;
        ParseError { line: self.tokens[last].1, message: message.into() }
    }

    pub fn expected(&self, what: &str, found: &Token) -> ParseError {
        self.error(format!("expected {what}, found {found:?}"))
    }

    pub fn eat_token(&mut self, token: &Token) -> bool {
        let found = self.peek() == token;
        self.position += usize::from(found);
        found
    }

    pub fn eat(&mut self, mark: char) -> bool {
        self.eat_token(&Token::Mark(mark))
    }

    pub fn eat_word(&mut self, word: &str) -> bool {
        let found = matches!(self.peek(), Token::Word(name) if name.text == word);
        self.position += usize::from(found);
        found
    }

    pub fn eat_keyword<K: Keyword>(&mut self) -> Option<K> {
        K::TABLE.iter().find(|row| self.eat_word(row.1)).map(|row| row.0)
    }

    pub fn mark(&mut self, mark: char) -> Parsed<()> {
        match self.next() {
            Token::Mark(found) if found == mark => Ok(()),
            found => Err(self.expected(&format!("`{mark}`"), &found)),
        }
    }

    pub fn keyword<K: Keyword>(&mut self) -> Parsed<K> {
        let word = self.name()?.text;
        K::from_keyword(&word).ok_or_else(|| self.error(format!("`{word}` means nothing here")))
    }

    /// A word, or text in quotes.
    pub fn name(&mut self) -> Parsed<Name> {
        match self.next() {
            Token::Word(name) | Token::Quoted(name) => Ok(name),
            found => Err(self.expected("a name", &found)),
        }
    }

    pub fn sigil(&mut self, sigil: char) -> Parsed<Name> {
        match self.next() {
            Token::Sigil(found, name) if found == sigil => Ok(name),
            found => Err(self.expected(&format!("`{sigil}name`"), &found)),
        }
    }

    pub fn number<N: FromStr>(&mut self) -> Parsed<N> {
        let token = self.next();
        let number = if let Token::Number(digits) = &token { digits.parse().ok() } else { None };
        number.ok_or_else(|| self.expected("a number", &token))
    }
}
