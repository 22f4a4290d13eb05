//! `cargo slang compile`, which takes slangc's command line.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use clap::{ArgAction, Args, FromArgMatches, ValueEnum};
use slang_compiler::diagnostics::Code;
use slang_compiler::ir::layout::{Defaults, MatrixOrder, Rules};
use slang_compiler::{Compiler, Diagnostic, Failed, HostRoots, Options, ShaderOptions, ShaderTarget};

use crate::failure::{Failure, output, show};
use crate::source_options::SourceOptions;

#[derive(clap::Args)]
#[command(
    after_help = "Every flag may also be written with one dash, as for slangc: -target spirv -entry main"
)]
pub struct Arguments {
    /// The files of one module
    #[arg(value_name = "FILE", required = true)]
    pub files: Vec<PathBuf>,

    #[command(flatten)]
    pub flags: Flags,
}

#[derive(clap::Args, Debug)]
#[command(args_override_self = true)]
pub struct Flags {
    /// What to make [default: what the extension of -o says]
    #[arg(long)]
    target: Vec<Format>,

    /// Where to write it; give one for each target or for each entry point [default: standard output]
    #[arg(short, value_name = "FILE")]
    output: Vec<PathBuf>,

    /// Compile only this function, which needs no [shader] attribute [default: every entry point]
    #[arg(long, value_name = "NAME")]
    pub entry: Vec<String>,

    /// The stage of the entry points
    #[arg(long, value_parser = ["compute"])]
    stage: Vec<String>,

    #[command(flatten)]
    source: SourceOptions,

    /// Also check host code and compile launch bodies, with the runtime's layout and bindings
    #[arg(long)]
    heterogeneous: bool,

    /// Store matrices row by row
    #[arg(long, overrides_with = "matrix_layout_column_major")]
    matrix_layout_row_major: bool,

    /// Store matrices column by column
    #[arg(long)]
    matrix_layout_column_major: bool,

    /// Lay out buffers as C does, with vectors aligned as their scalar
    #[arg(long, visible_aliases = ["fvk-use-scalar-layout", "force-glsl-scalar-layout"])]
    fvk_use_c_layout: bool,

    /// In SPIR-V, keep the name of a lone entry point in place of `main`
    #[arg(long)]
    fvk_use_entrypoint_name: bool,

    /// Fail if there is a warning
    #[arg(long, value_parser = ["all"])]
    warnings_as_errors: Option<String>,

    /// Look for errors, and make no output
    #[arg(long, alias = "skip-codegen")]
    no_codegen: bool,

    #[command(flatten)]
    _ignored: Ignored,
}

/// slangc's flags that cannot change what a program computes or how it is bound.
#[derive(clap::Args, Debug)]
struct Ignored {
    #[arg(short = 'O', short_alias = 'g', hide = true, action = ArgAction::Append)]
    levels: Vec<String>,

    #[arg(short = 'W', hide = true)]
    warnings: Vec<String>,

    #[arg(long = "profile", hide = true, aliases = [
        "capability", "warnings-disable", "line-directive-mode", "module-name", "diagnostic-color",
    ])]
    settings: Vec<String>,

    #[arg(long, hide = true, value_parser = ["slang", "hlsl"])]
    lang: Vec<String>,

    #[arg(long = "emit-spirv-directly", hide = true, action = ArgAction::Count, aliases = [
        "emit-spirv-via-glsl", "skip-spirv-validation", "ignore-capabilities", "minimum-slang-optimization",
        "disable-non-essential-validations", "validate-ir", "verbose-paths", "experimental-feature",
    ])]
    switches: u8,
}

#[derive(ValueEnum, Clone, Copy, PartialEq, Debug)]
enum Format {
    #[value(alias = "spv")]
    Spirv,
    Wgsl,
}

impl From<Format> for ShaderTarget {
    fn from(format: Format) -> Self {
        match format {
            Format::Spirv => Self::Spirv,
            Format::Wgsl => Self::Wgsl,
        }
    }
}

/// One thing to make.
pub struct Output<'a> {
    pub target: ShaderTarget,
    /// `None` for all of them.
    entry: Option<&'a str>,
    pub path: Option<&'a Path>,
}

/// Turns slangc's spelling into clap's: a long flag gets a second dash, and a bare level a value.
pub fn respell(arguments: &mut [OsString]) {
    for argument in arguments.iter_mut().take_while(|argument| *argument != "--") {
        let Some(flag) = argument.to_str().and_then(|text| text.strip_prefix('-')) else { continue };
        if flag == "O" || flag == "g" {
            argument.push("1");
        } else if flag.len() > 1 && !flag.starts_with(['-', 'D', 'I', 'O', 'W', 'g']) {
            *argument = format!("--{flag}").into();
        }
    }
}

pub fn run(arguments: &Arguments) -> Result<(), Failure> {
    let outputs = arguments.flags.outputs()?;
    let mut compiler = Compiler::default();
    let made = arguments.flags.make(&mut compiler, &arguments.files, &outputs);
    for (wanted, bytes) in outputs.iter().zip(show(made, &mut compiler)?) {
        let Some(path) = wanted.path.filter(|path| path.as_os_str() != "-") else {
            output(bytes)?;
            continue;
        };
        let is_input = |real| {
            compiler.sources.dependencies().any(|input| input.canonicalize().is_ok_and(|input| input == real))
        };
        if path.canonicalize().is_ok_and(is_input) {
            return Err(Failure::Usage(format!("the output `{}` is one of the inputs", path.display())));
        }
        std::fs::write(path, bytes).map_err(slang_build::Error::io("write", path))?;
    }
    Ok(())
}

impl Flags {
    /// The front end's options, where `layout` is what the flags start from.
    pub fn options(&self, mut layout: Defaults, host_roots: HostRoots) -> Options {
        if self.fvk_use_c_layout {
            (layout.storage, layout.uniform) = (Rules::C, Rules::C);
        }
        if self.matrix_layout_row_major {
            layout.matrix_order = MatrixOrder::RowMajor;
        } else if self.matrix_layout_column_major {
            layout.matrix_order = MatrixOrder::ColumnMajor;
        }
        self.source.added_to(Options {
            layout,
            host_roots,
            entry_points: self.entry.clone(),
            ..Options::default()
        })
    }

    /// Parses flags that come from a test's directive.
    pub fn parse(words: &[String]) -> Result<Self, String> {
        let mut words: Vec<OsString> = words.iter().map(Into::into).collect();
        respell(&mut words);
        let command = Self::augment_args(clap::Command::new("compile").no_binary_name(true));
        let flags = command.try_get_matches_from(words).and_then(|matches| Self::from_arg_matches(&matches));
        flags.map_err(|error| error.to_string().lines().next().unwrap_or_default().replace("'--", "'-"))
    }

    /// An output for each `-target`, with no file.
    pub fn outputs_in_memory(&self) -> Vec<Output<'_>> {
        self.target.iter().map(|&format| Output { target: format.into(), entry: None, path: None }).collect()
    }

    /// Pairs each `-o` with a target and, if there are several for one target, with an entry point.
    pub fn outputs(&self) -> Result<Vec<Output<'_>>, Failure> {
        let usage = |message: &str| Err(Failure::Usage(message.into()));
        if self.no_codegen {
            return Ok(Vec::new());
        }
        if self.output.is_empty() {
            return match self.target[..] {
                [Format::Wgsl] => Ok(vec![Output { target: ShaderTarget::Wgsl, entry: None, path: None }]),
                [] => usage("say what to make, with `-target spirv`, `-target wgsl` or `-o FILE`"),
                _ => usage("SPIR-V is binary, so it needs a file: add `-o FILE`"),
            };
        }
        let mut formats = Vec::new();
        for (position, path) in self.output.iter().enumerate() {
            let by_extension =
                path.extension().and_then(|extension| Format::from_str(extension.to_str()?, true).ok());
            let named = by_extension.filter(|format| self.target.is_empty() || self.target.contains(format));
            let Some(format) = named.or(self.target.get(position).or(self.target.first()).copied()) else {
                return usage(&format!(
                    "the name `{}` does not tell the target: add `-target`",
                    path.display()
                ));
            };
            formats.push(format);
        }
        if !self.target.iter().all(|format| formats.contains(format)) {
            return usage("each `-target` needs an `-o` of its own");
        }
        let mut outputs = Vec::new();
        for (position, (path, &format)) in self.output.iter().zip(&formats).enumerate() {
            let alike = |formats: &[Format]| formats.iter().filter(|&&other| other == format).count();
            let entry = match alike(&formats) {
                1 => None,
                count if count == self.entry.len() => Some(self.entry[alike(&formats[..position])].as_str()),
                _ => return usage("a target takes one `-o`, or one for each `-entry`"),
            };
            outputs.push(Output { target: format.into(), entry, path: Some(path) });
        }
        Ok(outputs)
    }

    /// The bytes of each output. With no outputs, it only checks.
    pub fn make(
        &self,
        compiler: &mut Compiler,
        files: &[PathBuf],
        outputs: &[Output<'_>],
    ) -> Result<Vec<Vec<u8>>, Failed> {
        let options = match (self.heterogeneous, outputs.is_empty()) {
            (true, _) => self.options(Defaults::RUNTIME, HostRoots::All),
            (false, true) => self.options(Defaults::SHADER, HostRoots::Evident),
            (false, false) => self.options(Defaults::SHADER, HostRoots::None),
        };
        let module = compiler.load(files, &options)?;
        if outputs.is_empty() {
            compiler.check(&module)?;
        }
        let options = ShaderOptions {
            heterogeneous: self.heterogeneous,
            keep_entry_name: self.fvk_use_entrypoint_name,
        };
        let made =
            outputs.iter().map(|output| compiler.shader(&module, output.entry, output.target, &options));
        let made = made.collect::<Result<_, _>>()?;
        // The process is about to end, which frees it faster.
        std::mem::forget(module);
        if self.warnings_as_errors.is_some() && !compiler.diagnostics.is_empty() {
            let message = "there are warnings, and `-warnings-as-errors` is given";
            compiler.diagnostics.push(Diagnostic::error(Code::UserMessage, message));
            return Err(Failed);
        }
        Ok(made)
    }
}
