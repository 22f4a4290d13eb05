//! Indented lines of code.

/// Writes formatted lines.
#[macro_export]
macro_rules! emit {
    ($writer:expr, $($format:tt)*) => {{
        let text = format!($($format)*);
        $writer.lines(&text)
    }};
}
pub use crate::emit;

/// Deeper code is not indented further, so that the text stays linear in the size of the program.
const MAX_INDENT: usize = 32;

/// Source text that is being written, and how deep in braces its end is.
#[derive(Default)]
pub struct Writer {
    text: String,
    depth: usize,
}

impl Writer {
    /// Writes `text` and ends the line. String literals in it must hold no raw line break.
    pub fn lines(&mut self, text: &str) {
        for line in text.split('\n') {
            if !line.is_empty() {
                self.text.extend(std::iter::repeat_n("    ", self.depth.min(MAX_INDENT)));
            }
            self.text += line;
            self.text.push('\n');
        }
    }

    /// Writes a line that starts in the first column.
    pub fn directive(&mut self, text: &str) {
        self.text.extend([text, "\n"]);
    }

    /// Writes `head {`, and indents what follows.
    pub fn open(&mut self, head: &str) {
        self.lines(format!("{head} {{").trim_start());
        self.depth += 1;
    }

    /// Ends the innermost block with `}` and `tail`.
    pub fn close(&mut self, tail: &str) {
        self.depth -= 1;
        emit!(self, "}}{tail}");
    }

    /// Closes a block and leaves an empty line.
    pub fn close_item(&mut self) {
        self.close("\n");
    }

    /// Closes a block and opens the next on the same line.
    pub fn reopen(&mut self, head: &str) {
        self.close(&format!(" {head} {{"));
        self.depth += 1;
    }

    /// Writes a whole item: `head`, and `contents` indented in braces.
    pub fn module(&mut self, head: &str, contents: &str) {
        self.open(head);
        self.lines(contents.trim_end());
        self.close_item();
    }

    /// What has been written so far.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// Gives up all that has been written.
    pub fn finish(self) -> String {
        self.text
    }
}
