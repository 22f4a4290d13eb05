//! What the compiler says about a program.

use crate::{Code, Span};

/// Whether a diagnostic stops the compilation.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Severity {
    /// No output is made.
    Error,
    /// The compilation goes on.
    Warning,
}

/// A remark on one piece of the source.
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub struct Label {
    /// What is underlined.
    pub span: Span,
    /// Printed beside the underline. It may be empty.
    pub message: String,
}

/// One finding. It is a pointer, so that a `Result` that holds one stays small.
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub struct Diagnostic(Box<Details>);

/// The contents of a [`Diagnostic`], which derefs to this.
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub struct Details {
    /// Whether it is an error.
    pub severity: Severity,
    /// Its kind, which stays the same when the wording changes.
    pub code: Code,
    /// The headline.
    pub message: String,
    /// Where the problem is, if it is in any one place.
    pub primary: Option<Label>,
    /// Other places that bear on it, such as an earlier declaration.
    pub secondary: Vec<Label>,
    /// Facts that explain it.
    pub notes: Vec<String>,
    /// Ways out.
    pub help: Vec<String>,
}

impl std::ops::Deref for Diagnostic {
    type Target = Details;

    fn deref(&self) -> &Details {
        &self.0
    }
}

impl Diagnostic {
    fn new(severity: Severity, code: Code, message: String) -> Self {
        let (secondary, notes, help) = Default::default();
        Self(Box::new(Details { severity, code, message, primary: None, secondary, notes, help }))
    }

    /// An error with a headline, and no place yet.
    pub fn error(code: Code, message: impl Into<String>) -> Self {
        Self::new(Severity::Error, code, message.into())
    }

    /// A warning with a headline, and no place yet.
    pub fn warning(code: Code, message: impl Into<String>) -> Self {
        Self::new(Severity::Warning, code, message.into())
    }

    /// A fault of the compiler itself.
    pub fn internal(what: &str) -> Self {
        Self::error(Code::Internal, format!("internal error: {what}"))
            .note("this is a fault of cargo-slang; please report it")
    }

    /// Says where the fault is.
    pub fn primary(mut self, span: Span, message: impl Into<String>) -> Self {
        self.0.primary = (!span.is_none()).then(|| Label { span, message: message.into() });
        self
    }

    /// Says where the fault is, when the message needs no label.
    pub fn at(self, span: Span) -> Self {
        self.primary(span, "")
    }

    /// Points at a related place, unless the span is [`Span::NONE`].
    pub fn secondary(mut self, span: Span, message: impl Into<String>) -> Self {
        if !span.is_none() {
            self.0.secondary.push(Label { span, message: message.into() });
        }
        self
    }

    /// Adds a fact that explains the problem.
    pub fn note(mut self, message: impl Into<String>) -> Self {
        self.0.notes.push(message.into());
        self
    }

    /// Adds a way out.
    pub fn help(mut self, message: impl Into<String>) -> Self {
        self.0.help.push(message.into());
        self
    }

    /// Adds "did you mean" if one of `names` is close to `wrong`.
    pub fn suggest<'n>(self, wrong: &str, names: impl IntoIterator<Item = &'n str>) -> Self {
        let lower = wrong.to_lowercase();
        let scored = names
            .into_iter()
            .filter(|name| !name.starts_with("__"))
            .map(|name| (strsim::osa_distance(&lower, &name.to_lowercase()), name));
        match scored.min_by_key(|&(distance, _)| distance) {
            Some((distance, name)) if distance <= wrong.len() / 3 => {
                self.help(format!("did you mean `{name}`?"))
            }
            _ => self,
        }
    }

    /// Moves every label to the span that `change` gives for it.
    pub fn map_spans(mut self, change: impl Fn(Span) -> Span) -> Self {
        let details = &mut *self.0;
        for label in details.primary.iter_mut().chain(&mut details.secondary) {
            label.span = change(label.span);
        }
        self
    }

    /// False for a warning.
    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }

    /// That of the primary label, or [`Span::NONE`].
    pub fn span(&self) -> Span {
        self.primary.as_ref().map_or(Span::NONE, |label| label.span)
    }
}
