//! Pairs each `-o` with a target and an entry point.

use std::path::Path;

use slang_compiler::ShaderTarget;

use super::Flags;
use crate::failure::Failure;

/// Each target's names for `-target`, and the extensions that imply it.
const TARGETS: &[(ShaderTarget, &[&str], &[&str])] = &[
    (ShaderTarget::Spirv, &["spirv", "spv"], &["spv", "spirv"]),
    (ShaderTarget::Wgsl, &["wgsl"], &["wgsl"]),
    (ShaderTarget::Hlsl, &["hlsl"], &["hlsl"]),
    (ShaderTarget::Metal, &["metal"], &["metal"]),
    (ShaderTarget::Glsl, &["glsl"], &["glsl", "vert", "frag", "comp"]),
];

pub(super) fn target_named(name: &str) -> Result<ShaderTarget, String> {
    let name = name.to_ascii_lowercase();
    let found = TARGETS.iter().find(|(_, names, _)| names.contains(&name.as_str()));
    found.map(|&(target, ..)| target).ok_or_else(|| {
        needs_other_compiler(&name).unwrap_or_else(|| {
            let known: Vec<_> = TARGETS.iter().map(|(_, names, _)| names[0]).collect();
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
    /// `None` for all of them.
    pub entry: Option<&'a str>,
    pub path: Option<&'a Path>,
    /// The JSON that describes the shader, in place of the shader.
    pub is_reflection: bool,
}

impl Flags {
    /// An output for each `-target`, with no file.
    pub fn outputs_in_memory(&self) -> Vec<Output<'_>> {
        self.target
            .iter()
            .map(|&target| Output { target, entry: None, path: None, is_reflection: false })
            .collect()
    }

    pub fn outputs(&self) -> Result<Vec<Output<'_>>, Failure> {
        let mut outputs = self.shaders()?;
        if let Some(path) = &self.reflection_json {
            let target = self.target.first().copied().or(outputs.first().map(|output| output.target));
            let target = target.filter(|target| target.api().is_some());
            let target = target.ok_or(Failure::Usage(
                "`-reflection-json` needs a `-target` that is for a graphics API".into(),
            ))?;
            outputs.push(Output { target, entry: None, path: Some(path), is_reflection: true });
        }
        Ok(outputs)
    }

    fn shaders(&self) -> Result<Vec<Output<'_>>, Failure> {
        let usage = |message: &str| Err(Failure::Usage(message.into()));
        if self.no_codegen {
            return Ok(Vec::new());
        }
        if self.output.is_empty() {
            return match &self.target[..] {
                [] => usage("say what to make, with `-target` or `-o FILE`"),
                targets if targets.iter().all(|target| target.is_text()) => Ok(self.outputs_in_memory()),
                _ => usage("this target is binary, so it needs a file: add `-o FILE`"),
            };
        }
        let targets = self.output.iter().enumerate().map(|(position, path)| self.target_of(position, path));
        let targets = targets.collect::<Result<Vec<_>, _>>().map_err(Failure::Usage)?;
        if !self.target.iter().all(|target| targets.contains(target)) {
            return usage("each `-target` needs an `-o` of its own");
        }
        let (entries, mut outputs) = (&self.entry_points.0, Vec::new());
        for (position, (path, &target)) in self.output.iter().zip(&targets).enumerate() {
            let alike = |targets: &[ShaderTarget]| targets.iter().filter(|&&other| other == target).count();
            let entry = match alike(&targets) {
                1 => None,
                count if count == entries.len() => Some(entries[alike(&targets[..position])].name.as_str()),
                _ => return usage("a target takes one `-o`, or one for each `-entry`"),
            };
            outputs.push(Output { target, entry, path: Some(path), is_reflection: false });
        }
        Ok(outputs)
    }

    fn target_of(&self, position: usize, path: &Path) -> Result<ShaderTarget, String> {
        let extension = path.extension().unwrap_or_default().to_string_lossy().to_ascii_lowercase();
        let implied = TARGETS.iter().find(|(.., extensions)| extensions.contains(&extension.as_str()));
        let implied = implied.map(|&(target, ..)| target);
        let implied = implied.filter(|target| self.target.is_empty() || self.target.contains(target));
        implied.or(self.target.get(position).or(self.target.first()).copied()).ok_or_else(|| {
            needs_other_compiler(&extension).unwrap_or_else(|| {
                format!("the name `{}` does not tell the target: add `-target`", path.display())
            })
        })
    }
}
