//! slangc's flags, and the options that they stand for.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::{ArgAction, Args, FromArgMatches};
use slang_compiler::ir::layout::{Defaults, MatrixOrder, Rules};
use slang_compiler::{Conformance, HostRoots, Options, ShaderOptions};

use super::entry_points::EntryPoints;
use super::outputs::Format;
use super::profile::Profile;
use super::shifts::Shifts;
use crate::source_options::SourceOptions;

#[derive(clap::Args, Debug)]
#[command(args_override_self = true)]
pub struct Flags {
    /// What to make, such as spirv, wgsl, hlsl, metal, glsl, cuda, ptx or cpp [default: what the extension of -o says]
    #[arg(long, value_parser = super::outputs::target_named)]
    pub(super) target: Vec<Format>,

    /// Where to write it; give one for each target or for each entry point [default: standard output]
    #[arg(short, value_name = "FILE")]
    pub(super) output: Vec<PathBuf>,

    #[command(flatten)]
    pub(super) entry_points: EntryPoints,

    /// The next generic argument of the entry point before it
    #[arg(long, value_name = "TYPE")]
    specialize: Vec<String>,

    /// Let an interface-typed parameter hold this type
    #[arg(long, value_name = "TYPE:INTERFACE[=ID]", value_parser = conformance)]
    conformance: Vec<Conformance>,

    /// Such as spirv_1_5 or ps_6_0, which also names the stage
    #[arg(long, value_parser = Profile::parse)]
    profile: Vec<Profile>,

    #[arg(long, hide = true, value_parser = Profile::of_capabilities)]
    capability: Vec<Profile>,

    #[command(flatten)]
    source: SourceOptions,

    /// Link this .slang-module in, and let imports find it
    #[arg(short = 'r', value_name = "FILE")]
    pub(super) references: Vec<PathBuf>,
    /// The language of files without #language: legacy, 2025 or 2026
    #[arg(long, value_name = "VERSION", value_parser = language_version)]
    std: Option<u16>,

    /// Write the files that the outputs depend on, as a rule for make or ninja
    #[arg(long, value_name = "FILE")]
    pub(super) depfile: Option<PathBuf>,

    /// Write the parameters and entry points of the first target, with their bindings
    #[arg(long, value_name = "FILE", conflicts_with = "heterogeneous")]
    pub(super) reflection_json: Option<PathBuf>,

    /// Also check host code and compile launch bodies, with the runtime's layout and bindings
    #[arg(long)]
    pub(super) heterogeneous: bool,

    /// Make a SPIR-V library, for `link`: export `export` functions, and import those without a body
    #[arg(long, conflicts_with = "heterogeneous")]
    incomplete_library: bool,

    /// Store matrices row by row
    #[arg(long, overrides_with = "matrix_layout_column_major")]
    matrix_layout_row_major: bool,

    /// Store matrices column by column
    #[arg(long)]
    matrix_layout_column_major: bool,

    /// Lay out buffers as C does, with vectors aligned as their scalar
    #[arg(long, visible_aliases = ["fvk-use-scalar-layout", "force-glsl-scalar-layout"])]
    fvk_use_c_layout: bool,

    /// Lay out buffers as Direct3D does
    #[arg(long, conflicts_with = "fvk_use_c_layout")]
    fvk_use_dx_layout: bool,

    /// Pack bit-fields from the highest bit down, and only with others of their size
    #[arg(long)]
    msvc_style_bitfield_packing: bool,

    /// In SPIR-V, keep the name of a lone entry point in place of `main`
    #[arg(long)]
    fvk_use_entrypoint_name: bool,

    /// For Vulkan, negate the y of a vertex's SV_Position
    #[arg(long)]
    fvk_invert_y: bool,

    /// For Vulkan, give a fragment the w of SV_Position that Direct3D does
    #[arg(long)]
    fvk_use_dx_position_w: bool,

    #[command(flatten)]
    shifts: Shifts,

    /// For Vulkan, where the buffer of plain global parameters goes
    #[arg(long, num_args = 2, value_names = ["BINDING", "SET"], action = ArgAction::Set)]
    fvk_bind_globals: Vec<u32>,

    /// In SPIR-V, say which type and semantic each variable was declared with
    #[arg(long)]
    fspv_reflect: bool,

    /// With `precise`, no product is fused into a sum
    #[arg(long, alias = "floating-point-mode", value_name = "MODE", value_parser = ["default", "fast", "precise"])]
    pub(super) fp_mode: Option<String>,

    /// Fail if there is a warning
    #[arg(long, value_parser = ["all"])]
    pub(super) warnings_as_errors: Option<String>,

    /// Look for errors, and make no output
    #[arg(long, alias = "skip-codegen")]
    pub(super) no_codegen: bool,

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

    #[arg(long = "warnings-disable", hide = true, aliases = ["line-directive-mode", "module-name", "diagnostic-color"])]
    settings: Vec<String>,

    #[arg(long, hide = true, value_parser = ["slang", "hlsl"])]
    lang: Vec<String>,

    #[arg(long = "emit-spirv-directly", hide = true, action = ArgAction::Count, aliases = [
        "emit-spirv-via-glsl", "skip-spirv-validation", "ignore-capabilities", "minimum-slang-optimization",
        "disable-non-essential-validations", "validate-ir", "verbose-paths", "experimental-feature", "no-mangle",
        "fvk-use-gl-layout", "parameter-blocks-use-register-spaces", "disable-source-map",
    ])]
    switches: u8,
}

fn language_version(text: &str) -> Result<u16, &'static str> {
    match text {
        "legacy" | "default" | "2018" => Ok(0),
        "2025" => Ok(2025),
        "2026" | "latest" => Ok(2026),
        _ => Err("the versions are legacy, 2025, 2026 and latest"),
    }
}

fn conformance(text: &str) -> Result<Conformance, &'static str> {
    let (names, id) = text.split_once('=').map_or((text, None), |(names, id)| (names, Some(id)));
    let is_separator = |&at: &usize| !names[..at].ends_with(':') && !names[at + 1..].starts_with(':');
    let separator =
        names.match_indices(':').map(|(at, _)| at).find(is_separator).ok_or("expected TYPE:INTERFACE")?;
    let id = id.map(|id| id.parse().map_err(|_| "the id is no number")).transpose()?;
    Ok(Conformance { ty: names[..separator].into(), interface: Some(names[separator + 1..].into()), id })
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

impl Flags {
    /// Parses flags that come from a test's directive.
    pub fn parse(words: &[String]) -> Result<Self, String> {
        let mut words: Vec<OsString> = words.iter().map(Into::into).collect();
        respell(&mut words);
        let command = Self::augment_args(clap::Command::new("compile").no_binary_name(true));
        let flags = command.try_get_matches_from(words).and_then(|matches| Self::from_arg_matches(&matches));
        flags.map_err(|error| error.to_string().lines().next().unwrap_or_default().replace("'--", "'-"))
    }

    /// The front end's options, where `layout` is what the flags start from.
    pub fn options(&self, mut layout: Defaults, host_roots: HostRoots) -> Options {
        // The `-fvk` flags leave HLSL and Metal alone.
        let has_own_rules = matches!(layout.uniform, Rules::Direct3d | Rules::Metal);
        if self.fvk_use_c_layout && !has_own_rules {
            (layout.storage, layout.uniform) = (Rules::C, Rules::C);
        } else if self.fvk_use_dx_layout && !has_own_rules {
            (layout.storage, layout.uniform) = (Rules::C, Rules::Direct3d);
        }
        if self.matrix_layout_row_major {
            layout.matrix_order = MatrixOrder::RowMajor;
        } else if self.matrix_layout_column_major {
            layout.matrix_order = MatrixOrder::ColumnMajor;
        }
        let entries = &self.entry_points.0;
        self.source.added_to(Options {
            layout,
            host_roots,
            is_library: host_roots == HostRoots::None
                && (self.incomplete_library || self.profile.iter().any(|profile| profile.is_library)),
            invert_y: self.fvk_invert_y,
            reciprocal_w: self.fvk_use_dx_position_w,
            entry_points: entries.iter().map(|entry| entry.name.clone()).collect(),
            stages: entries
                .iter()
                .filter_map(|entry| Some((entry.name.clone(), entry.stage.clone()?)))
                .collect(),
            references: self.references.clone(),
            language_version: self.std.unwrap_or(0),
            msvc_bit_fields: self.msvc_style_bitfield_packing,
            specializations: self.specialize.clone(),
            first_specializations: entries
                .iter()
                .map(|entry| (entry.name.clone(), entry.earlier_arguments))
                .collect(),
            conformances: self.conformance.clone(),
            ..Options::default()
        })
    }

    pub(super) fn shader_options(&self) -> ShaderOptions {
        ShaderOptions {
            heterogeneous: self.heterogeneous,
            keep_entry_name: self.fvk_use_entrypoint_name,
            demote: self.profile.iter().chain(&self.capability).any(|profile| profile.demotes),
            register_spaces: self.profile.iter().any(|profile| profile.has_spaces),
            annotate: self.fspv_reflect,
            shifts: self.shifts.0.clone(),
            globals_binding: self.fvk_bind_globals.last_chunk().map(|&[binding, set]| (set, binding)),
        }
    }
}
