//! What the preprocessor notes for an editor, and for no compilation.

use slang_diagnostics::Span;

use crate::ast::Name;

/// What preprocessing would otherwise leave no trace of.
#[derive(Default)]
pub struct Trail<'a> {
    /// The text of each file that was read, with its span offset. Tokens are slices of these.
    pub(crate) texts: Vec<(&'a str, u32)>,
    /// One for each `#define` that was read.
    pub macros: Vec<DefinedMacro<'a>>,
    /// Each use of a macro's name, and the name in its definition.
    pub macro_uses: Vec<(&'a str, &'a str)>,
    /// Each name of a file or module, and the start of that file.
    pub files: Vec<(Span, Span)>,
    /// The names that the parser may never get: those in macros, and in sections that an `#if` leaves out.
    pub skipped: Vec<Name<'a>>,
}

/// One `#define`.
pub struct DefinedMacro<'a> {
    /// As the definition writes it.
    pub name: Name<'a>,
    /// Of its whole `#define`.
    pub extent: Span,
    /// What follows `#define`.
    pub text: String,
}

impl Trail<'_> {
    /// Where the text of a token is written, which for a token of a macro is not its span.
    /// `None` for text that the compiler made up.
    pub fn spelling(&self, token: &str) -> Option<Span> {
        let (_, base, offset) = self.find(token)?;
        Some(Span { start: base + offset as u32, end: base + (offset + token.len()) as u32 })
    }

    pub(crate) fn is_at_margin(&self, token: &str) -> bool {
        self.find(token).is_some_and(|(text, _, offset)| text[..offset].ends_with('\n'))
    }

    fn find(&self, token: &str) -> Option<(&str, u32, usize)> {
        self.texts.iter().filter(|_| !token.is_empty()).find_map(|&(text, base)| {
            let offset = token.as_ptr().addr().checked_sub(text.as_ptr().addr())?;
            (offset < text.len()).then_some((text, base, offset))
        })
    }
}
