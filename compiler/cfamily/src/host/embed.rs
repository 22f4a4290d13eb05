//! The files that host code becomes.

use slang_printing::writer::{Writer, emit};

use super::HostCode;
use crate::names::quoted;
use crate::printer::Frame;

/// The bytes of a blob on one line.
const LINE: usize = 64;

impl HostCode {
    /// Whether the program can be run by itself.
    pub fn has_main(&self) -> bool {
        self.main.is_some()
    }

    /// Adds the constant `shaders::<language>`, which the application may hand to a graphics API.
    pub fn add_shader_text(&mut self, language: &str, text: &[u8]) {
        self.declarations += &format!("namespace shaders {{\nextern const char {language}[];\n}}\n\n");
        let mut out = Writer::default();
        define_bytes(
            &format!("const char shaders::{language}"),
            text.split_inclusive(|&byte| byte == b'\n'),
            &mut out,
        );
        self.code += out.text();
    }

    /// What the rest of a C++ application includes.
    pub fn header(&self) -> String {
        header(&self.frame, &self.declarations)
    }

    /// A source file that holds the program, and has a `main` if the program does. `files` are the blobs
    /// that `manifest` names.
    pub fn embedded<'a>(
        &self,
        manifest: &[u8],
        files: impl IntoIterator<Item = (&'a str, &'a [u8])>,
    ) -> String {
        let (mut out, mut entries) = (Writer::default(), String::new());
        out.open("static const SlangProgram* program()");
        define_bytes(
            "static const char manifest_",
            manifest.split_inclusive(|&byte| byte == b'\n'),
            &mut out,
        );
        for (index, (name, bytes)) in files.into_iter().enumerate() {
            define_bytes(&format!("static const char blob{index}_"), bytes.chunks(LINE), &mut out);
            entries += &format!("\n    {{slang::lend({}), blob{index}_, {}}},", quoted(name), bytes.len());
        }
        emit!(out, "static const SlangProgram* const program_ = slang::embed(manifest_, {{{entries}\n}});");
        out.lines("return program_;");
        out.close_item();
        // The blobs come last, since nobody reads them.
        let contents = format!(
            "{}static const SlangProgram* program();\n\n{}{}",
            self.declarations,
            self.code,
            out.text()
        );
        let main = self.main.iter().map(|main| {
            format!("\n#ifndef SLANG_NO_MAIN\nint main() {{\n    return slang::run_main([] {{ return {main}; }});\n}}\n#endif\n")
        });
        self.frame.around(&contents) + &main.collect::<String>()
    }

    /// The source of a shared library that exports `main` as `symbol`, as the runtime calls it. It needs
    /// `slang_runtime.h` before it, and no library.
    ///
    /// # Panics
    /// If there is no `main`.
    pub fn standalone(&self, symbol: &str) -> String {
        let main = self.main.as_ref().expect("the program has a `main`");
        let mut out = Writer::default();
        out.lines("static const SlangProgram* program_;\nstatic const SlangProgram* program() { return program_; }\n");
        emit!(out, "{}{}", self.declarations, self.code);
        out.open(&format!("extern \"C\" SlangError* {symbol}(const SlangApi* api_, const SlangProgram* given_, int* status_)"));
        emit!(out, "slang::given_api = api_;\nprogram_ = given_;");
        emit!(out, "return slang::catch_fault([&] {{ *status_ = {main}; }});");
        out.close_item();
        format!("#define SLANG_GIVEN_API\n{}", self.frame.around(out.text()))
    }
}

pub(super) fn header(frame: &Frame, declarations: &str) -> String {
    format!(
        "#ifndef {0}_header_\n#define {0}_header_\n{1}#endif\n",
        frame.namespace,
        frame.around(declarations)
    )
}

fn define_bytes<'a>(head: &str, lines: impl Iterator<Item = &'a [u8]>, out: &mut Writer) {
    emit!(out, "{head}[] = \"\"");
    lines.for_each(|line| emit!(out, "    {}", quoted(line)));
    out.lines(";\n");
}
