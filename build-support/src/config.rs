//! `slang.toml`, and errors that point into it.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use slang_compiler::diagnostics::{Code, Span, read_text};
use slang_compiler::{Compiler, Diagnostic, Setting, ShaderTarget, Target, Targets};
use toml::{Spanned, Value};

use crate::{Error, identifier};

/// The name of a project's settings, which lie at its root.
pub const CONFIG_FILE: &str = "slang.toml";

type Table<T> = BTreeMap<Spanned<String>, T>;

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub(crate) struct Tables {
    pub build: Build,
    pub program: Table<Program>,
    pub library: Option<Library>,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, default, expecting = "a table")]
pub(crate) struct Build {
    targets: Option<Spanned<Vec<Spanned<String>>>>,
    pub include: Vec<Spanned<PathBuf>>,
    pub defines: Table<Spanned<Value>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table such as `[program.demo]`")]
pub(crate) struct Program {
    pub source: Spanned<PathBuf>,
    #[serde(default)]
    pub defines: Table<Spanned<Value>>,
    #[serde(default)]
    pub constants: Table<Spanned<Value>>,
    #[serde(default)]
    pub instances: Table<Spanned<Value>>,
    #[serde(default)]
    pub cpp: Vec<Spanned<PathBuf>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table")]
pub(crate) struct Library {
    pub modules: Spanned<PathBuf>,
}

/// A crate's `slang.toml`. One that is missing reads as an empty one.
pub(crate) struct Config {
    pub path: PathBuf,
    text: String,
    pub tables: Tables,
}

impl Config {
    pub fn read(root: &Path) -> Result<Self, Error> {
        let path = root.join(CONFIG_FILE);
        let text = match read_text(&path) {
            Err(cause) if cause.kind() == std::io::ErrorKind::NotFound => String::new(),
            read => read.map_err(Error::io("read", &path))?,
        };
        let config = Self { path, text, tables: Tables::default() };
        match toml::from_str(&config.text) {
            Ok(tables) => Ok(Self { tables, ..config }),
            Err(cause) => Err(config.refuse(config.explain(&cause))),
        }
    }

    /// A compiler in which the spans of [`Config::settings`] lie in this file.
    pub fn compiler(&self) -> Compiler {
        let mut compiler = Compiler::default();
        compiler.sources.add(&self.path, self.text.as_str());
        compiler
    }

    /// The devices that it lists, if it has a list, and the other targets.
    pub fn targets(&self) -> Result<(Option<Targets>, Vec<ShaderTarget>), Error> {
        let Some(names) = &self.tables.build.targets else { return Ok((None, Vec::new())) };
        if names.get_ref().is_empty() {
            return Err(self.refuse(
                error(names.span(), "there is no target").help("leave the key out for the default"),
            ));
        }
        let (mut required, mut shaders) = (Vec::new(), Vec::new());
        for name in names.get_ref() {
            let (span, name) = (name.span(), name.get_ref());
            let languages = ShaderTarget::ALL.into_iter().filter(|target| target.api().is_some());
            match (Targets::named(name), languages.clone().find(|target| target.names()[0] == name)) {
                (Some(device), _) => required.extend((!required.contains(&device)).then_some(device)),
                (_, Some(shader)) => shaders.extend((!shaders.contains(&shader)).then_some(shader)),
                (None, None) => {
                    let devices = Targets::DEVICES.into_iter().map(Target::name);
                    let known: Vec<_> = devices.chain(languages.map(|target| target.names()[0])).collect();
                    let note = format!("the targets are `{}`", known.join("`, `"));
                    return Err(self.refuse(
                        error(span, format!("`{name}` is not a target")).note(note).suggest(name, known),
                    ));
                }
            }
        }
        Ok((Some(Targets { required, optional: Vec::new() }), shaders))
    }

    /// Each entry of a table, with its value as Slang text.
    pub fn settings(&self, table: &Table<Spanned<Value>>) -> Result<Vec<Setting>, Error> {
        let setting = |(name, value): (_, &Spanned<Value>)| {
            let text = match value.get_ref() {
                Value::String(text) if !text.contains(['\n', '\r']) => text.clone(),
                Value::Integer(number) => number.to_string(),
                Value::Float(number) if number.is_finite() => format!("{number:?}"),
                Value::Boolean(truth) => truth.to_string(),
                _ => {
                    let message = "expected a finite number, a boolean, or one line of Slang in a string";
                    return Err(self.refuse(error(value.span(), message)));
                }
            };
            Ok(Setting { name: self.name(name)?, text, span: span(name.span().start..value.span().end) })
        };
        table.iter().map(setting).collect()
    }

    pub fn name(&self, name: &Spanned<String>) -> Result<String, Error> {
        let text = name.get_ref();
        if identifier(text) == *text && text.starts_with(|first: char| !first.is_ascii_digit()) {
            return Ok(text.clone());
        }
        let message =
            format!("the name `{text}` must be of letters, digits and `_`, and not start with a digit");
        Err(self.refuse(error(name.span(), message)))
    }

    pub fn file(&self, written: &Spanned<PathBuf>) -> Result<PathBuf, Error> {
        self.existing(written, "file", Path::is_file)
    }

    pub fn folder(&self, written: &Spanned<PathBuf>) -> Result<PathBuf, Error> {
        self.existing(written, "folder", Path::is_dir)
    }

    fn existing(
        &self,
        written: &Spanned<PathBuf>,
        kind: &str,
        exists: fn(&Path) -> bool,
    ) -> Result<PathBuf, Error> {
        let path = self.path.parent().unwrap_or(Path::new("")).join(written.get_ref());
        if exists(&path) {
            return Ok(path);
        }
        let neighbours =
            std::fs::read_dir(Path::new(".").join(&path).with_file_name("")).into_iter().flatten();
        let neighbours: Vec<_> =
            neighbours.filter_map(|entry| entry.ok()?.file_name().into_string().ok()).collect();
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let missing = error(written.span(), format!("there is no {kind} `{}`", path.display()));
        Err(self.refuse(
            missing.suggest(&name, neighbours.iter().map(String::as_str).filter(|other| *other != name)),
        ))
    }

    fn explain(&self, cause: &toml::de::Error) -> Diagnostic {
        let (message, place) = (cause.message().replace(" field `", " key `"), cause.span().unwrap_or(0..0));
        // serde's message lists the keys that the table has.
        let expected = message.strip_prefix("unknown key").and_then(|rest| rest.rsplit_once(", expected"));
        let keys = expected.into_iter().flat_map(|(_, keys)| keys.split('`').skip(1).step_by(2));
        error(place.clone(), &message).suggest(self.text.get(place).unwrap_or_default(), keys)
    }

    fn refuse(&self, error: Diagnostic) -> Error {
        Error::Config(Box::new(Compiler { diagnostics: vec![error], ..self.compiler() }))
    }
}

/// The first file of a compiler starts at 1.
fn span(bytes: Range<usize>) -> Span {
    Span { start: bytes.start as u32 + 1, end: bytes.end as u32 + 1 }
}

fn error(bytes: Range<usize>, message: impl Into<String>) -> Diagnostic {
    Diagnostic::error(Code::InvalidConfig, message).at(span(bytes))
}
