//! Pairs each `-o` with a target and an entry point.

use std::path::Path;

use slang_compiler::{ShaderTarget, Target};

use super::Flags;
use crate::failure::Failure;

/// What a `-target` names.
#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Format {
    File(ShaderTarget, Kind),
    /// Kernels for a device of our runtime, which only go inside host code.
    Blob(Target),
}

/// What is made for a target.
#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Kind {
    Code,
    /// The JSON that describes the code.
    Reflection,
    /// What NVRTC makes of the code.
    Ptx,
    /// The declarations of host code.
    Header,
}

const fn code(target: ShaderTarget) -> Format {
    Format::File(target, Kind::Code)
}

impl Format {
    fn all() -> impl Iterator<Item = Self> {
        let derived =
            [Self::File(ShaderTarget::Cuda, Kind::Ptx), Self::File(ShaderTarget::Cpp, Kind::Header)];
        let blobs = [Target::Wgpu, Target::Cpu, Target::Check].map(Self::Blob);
        ShaderTarget::ALL.map(code).into_iter().chain(derived).chain(blobs)
    }

    pub(super) fn name(self) -> &'static str {
        match self {
            Self::File(_, Kind::Ptx) => "ptx",
            Self::File(_, Kind::Header) => "hpp",
            Self::File(target, _) => target.names()[0],
            Self::Blob(device) => device.name(),
        }
    }

    fn is_called(self, name: &str) -> bool {
        name == self.name()
            || matches!(self, Self::File(target, Kind::Code) if target.names().contains(&name))
    }

    /// Those that imply it.
    fn extensions(self) -> &'static [&'static str] {
        match self {
            Self::File(_, Kind::Ptx) => &["ptx"],
            Self::File(_, Kind::Header) => &["h", "hpp"],
            Self::File(target, _) => target.extensions(),
            Self::Blob(_) => &[],
        }
    }

    fn output<'a>(self, entry: Option<&'a str>, path: Option<&'a Path>) -> Option<Output<'a>> {
        let Self::File(target, kind) = self else { return None };
        Some(Output { target, kind, entry, path })
    }
}

pub(super) fn target_named(name: &str) -> Result<Format, String> {
    let name = name.to_ascii_lowercase();
    Format::all().find(|format| format.is_called(&name)).ok_or_else(|| {
        needs_other_compiler(&name).unwrap_or_else(|| {
            let known: Vec<_> = Format::all().map(Format::name).collect();
            format!("the targets are {}", known.join(", "))
        })
    })
}

fn needs_other_compiler(name: &str) -> Option<String> {
    let (source, compiler) = match name.split('-').next()? {
        "dxil" => ("hlsl", "dxc"),
        "dxbc" => ("hlsl", "fxc"),
        "metallib" => ("metal", "Apple's `metal`"),
        _ => return None,
    };
    Some(format!(
        "cargo-slang does not write `{name}`: use `-target {source}`, and compile that with {compiler}"
    ))
}

/// One thing to make.
pub struct Output<'a> {
    pub target: ShaderTarget,
    pub kind: Kind,
    /// `None` for all of them.
    pub entry: Option<&'a str>,
    pub path: Option<&'a Path>,
}

impl Flags {
    /// An output for each `-target`, with no file.
    pub fn outputs_in_memory(&self) -> Vec<Output<'_>> {
        self.target.iter().filter_map(|format| format.output(None, None)).collect()
    }

    /// Whether host code is made, which holds every target that has no file of its own.
    fn embeds(&self, formats: &[Format]) -> bool {
        self.heterogeneous && formats.contains(&code(ShaderTarget::Cpp))
    }

    pub fn outputs(&self) -> Result<Vec<Output<'_>>, Failure> {
        let mut outputs = self.shaders()?;
        if !self.heterogeneous && outputs.iter().any(|output| output.kind == Kind::Header) {
            return Err(Failure::Usage("a header declares host code, so it needs `-heterogeneous`".into()));
        }
        if self.target.contains(&Format::Blob(Target::Wgpu))
            && self.target.contains(&code(ShaderTarget::Spirv))
        {
            return Err(Failure::Usage(
                "`wgpu` and `spirv` are both for the `wgpu` device: choose one".into(),
            ));
        }
        if let Some(path) = &self.reflection_json {
            let target = self.outputs_in_memory().first().or(outputs.first()).map(|output| output.target);
            let target = target.filter(|target| target.api().is_some());
            let target = target.ok_or(Failure::Usage(
                "`-reflection-json` needs a `-target` that is for a graphics API".into(),
            ))?;
            outputs.push(Output { target, entry: None, path: Some(path), kind: Kind::Reflection });
        }
        Ok(outputs)
    }

    fn shaders(&self) -> Result<Vec<Output<'_>>, Failure> {
        let usage = |message: &str| Err(Failure::Usage(message.into()));
        if self.no_codegen {
            return Ok(Vec::new());
        }
        let targets = self.output.iter().enumerate().map(|(position, path)| self.target_of(position, path));
        let targets = targets.collect::<Result<Vec<_>, _>>().map_err(Failure::Usage)?;
        let embeds = self.embeds(if targets.is_empty() { &self.target } else { &targets });
        let is_blob = |format: &&Format| matches!(format, Format::Blob(_));
        if let Some(blob) = targets.iter().chain(self.target.iter().filter(|_| !embeds)).find(is_blob) {
            let name = blob.name();
            return usage(&format!(
                "`{name}` only goes inside host code: use `-target cpp -target {name} -heterogeneous -o FILE.cpp`"
            ));
        }
        if self.output.is_empty() {
            return match &self.outputs_in_memory()[..] {
                [] => usage("say what to make, with `-target` or `-o FILE`"),
                _ if embeds => Ok(Vec::from_iter(code(ShaderTarget::Cpp).output(None, None))),
                outputs if outputs.iter().all(|output| output.target.is_text()) => {
                    Ok(self.outputs_in_memory())
                }
                _ => usage("this target is binary, so it needs a file: add `-o FILE`"),
            };
        }
        if !embeds && !self.target.iter().all(|target| targets.contains(target)) {
            return usage("each `-target` needs an `-o` of its own");
        }
        let (entries, mut outputs) = (&self.entry_points.0, Vec::new());
        for (position, (path, &target)) in self.output.iter().zip(&targets).enumerate() {
            let alike = |targets: &[Format]| targets.iter().filter(|&&other| other == target).count();
            let entry = match alike(&targets) {
                1 => None,
                count if count == entries.len() => Some(entries[alike(&targets[..position])].name.as_str()),
                _ => return usage("a target takes one `-o`, or one for each `-entry`"),
            };
            outputs.extend(target.output(entry, Some(path)));
        }
        Ok(outputs)
    }

    fn target_of(&self, position: usize, path: &Path) -> Result<Format, String> {
        let extension = path.extension().unwrap_or_default().to_string_lossy().to_ascii_lowercase();
        let implied = Format::all().find(|format| format.extensions().contains(&extension.as_str()));
        let is_header = |format| {
            matches!(format, Format::File(_, Kind::Header))
                && self.embeds(&self.target)
                && self.output.len() > 1
        };
        let implied =
            implied.filter(|&it| self.target.is_empty() || self.target.contains(&it) || is_header(it));
        implied.or(self.target.get(position).or(self.target.first()).copied()).ok_or_else(|| {
            needs_other_compiler(&extension).unwrap_or_else(|| {
                format!("the name `{}` does not tell the target: add `-target`", path.display())
            })
        })
    }
}
