//! What the compiler says about a program.

use crate::{Code, Span};

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Severity {
    Error,
    Warning,
}

#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub struct Label {
    pub span: Span,
    pub message: String,
}

/// One finding. It is a pointer, so that a `Result` that holds one stays small.
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub struct Diagnostic(Box<Details>);

#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub struct Details {
    pub severity: Severity,
    pub code: Code,
    pub message: String,
    pub primary: Option<Label>,
    pub secondary: Vec<Label>,
    pub notes: Vec<String>,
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

    pub fn error(code: Code, message: impl Into<String>) -> Self {
        Self::new(Severity::Error, code, message.into())
    }

    pub fn warning(code: Code, message: impl Into<String>) -> Self {
        Self::new(Severity::Warning, code, message.into())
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

    pub fn secondary(mut self, span: Span, message: impl Into<String>) -> Self {
        if !span.is_none() {
            self.0.secondary.push(Label { span, message: message.into() });
        }
        self
    }

    pub fn note(mut self, message: impl Into<String>) -> Self {
        self.0.notes.push(message.into());
        self
    }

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

    pub fn map_spans(mut self, change: impl Fn(Span) -> Span) -> Self {
        let details = &mut *self.0;
        for label in details.primary.iter_mut().chain(&mut details.secondary) {
            label.span = change(label.span);
        }
        self
    }

    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }

    pub fn span(&self) -> Span {
        self.primary.as_ref().map_or(Span::NONE, |label| label.span)
    }
}
