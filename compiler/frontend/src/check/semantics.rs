//! System-value semantics: which stage has which, in which direction, and of what type.

use slang_diagnostics::Code;
use slang_ir::{KernelKind, SystemValue};
use slang_syntax::ast::{DeclKind, Name};

use super::Checker;
use crate::defs::DefId;
use crate::tree::Mode;
use crate::ty::{Head, Ty};

#[derive(Clone, Copy, PartialEq)]
enum Component {
    Integer,
    Float,
    Bool,
}

/// A semantic without its `sv_`, the stages that read it, those that write it, its component
/// type, and its most components. A stage is its first letter; `p` is also `fragment`.
const SYSTEM_VALUES: &[(&str, &str, &str, Component, i64)] = {
    use Component::*;
    &[
        ("dispatchthreadid", "cmat", "", Integer, 3),
        ("groupid", "cmat", "", Integer, 3),
        ("groupthreadid", "cmat", "", Integer, 3),
        ("groupindex", "cmat", "", Integer, 1),
        ("wavelaneindex", "cmatvphdg", "", Integer, 1),
        ("wavelanecount", "cmatvphdg", "", Integer, 1),
        ("position", "vphdg", "vhdgm", Float, 4),
        ("vertexid", "v", "", Integer, 1),
        ("instanceid", "vphdg", "vhdgm", Integer, 1),
        ("viewid", "vphdgm", "", Integer, 1),
        ("primitiveid", "phdg", "gm", Integer, 1),
        ("gsinstanceid", "g", "", Integer, 1),
        ("isfrontface", "p", "g", Bool, 1),
        ("sampleindex", "p", "", Integer, 1),
        ("coverage", "p", "p", Integer, 1),
        ("depth", "", "p", Float, 1),
        ("depthgreaterequal", "", "p", Float, 1),
        ("depthlessequal", "", "p", Float, 1),
        ("tessfactor", "d", "h", Float, 4),
        ("insidetessfactor", "d", "h", Float, 2),
        ("domainlocation", "d", "", Float, 3),
        ("outputcontrolpointid", "h", "", Integer, 1),
    ]
};

/// System values of which only the name is checked.
const OTHER_SYSTEM_VALUES: &str = "target clipdistance culldistance rendertargetarrayindex viewportarrayindex stencilref \
    innercoverage barycentrics shadingrate cullprimitive pointsize pointcoord drawindex deviceindex \
    startvertexlocation startinstancelocation vulkanvertexid vulkaninstanceid vulkansampleposition \
    quadlaneindex waveindex fragsize fraginvocationcount";

/// What a compute kernel gets for a semantic.
pub fn system_value(semantic: &str) -> Option<SystemValue> {
    Some(match semantic.to_ascii_lowercase().as_str() {
        "sv_dispatchthreadid" => SystemValue::DispatchThreadId,
        "sv_groupid" => SystemValue::GroupId,
        "sv_groupthreadid" => SystemValue::GroupThreadId,
        "sv_groupindex" => SystemValue::GroupIndex,
        "sv_wavelaneindex" => SystemValue::WaveLaneIndex,
        "sv_wavelanecount" => SystemValue::WaveLaneCount,
        _ => return None,
    })
}

/// `None` for a stage that we lack.
pub fn stage_named(name: &str) -> Option<KernelKind> {
    match name {
        "compute" => Some(KernelKind::Compute),
        "vertex" => Some(KernelKind::Vertex),
        "fragment" | "pixel" => Some(KernelKind::Fragment),
        _ => None,
    }
}

impl<'a> Checker<'a> {
    pub(super) fn check_semantics(&mut self, def: DefId) {
        let DeclKind::Function(function) = self.defs[def].kind() else { return };
        let stage = match self.defs[def].stage() {
            Some("fragment") => Some('p'),
            Some(
                stage @ ("compute" | "mesh" | "amplification" | "task" | "vertex" | "pixel" | "hull"
                | "domain" | "geometry"),
            ) => stage.chars().next(),
            Some(_) => return,
            None => self.defs[def].has_attribute("numthreads").then_some('c'),
        };
        let signature = self.signature(def);
        let params = signature.params.iter().map(|param| (param.semantic, param.ty, param.mode));
        let mut writes_depth = false;
        for (semantic, ty, mode) in params.chain([(function.semantic, signature.result, Mode::Out)]) {
            let Some((semantic, stage)) = semantic.zip(stage) else { continue };
            if self.holds_pair(ty) {
                self.error(
                    Code::InvalidEntryPoint,
                    semantic.span,
                    "a `DifferentialPair` cannot pass between stages",
                );
            }
            let is_depth = semantic.text.to_ascii_lowercase().starts_with("sv_depth");
            let fault = self
                .semantic_fault(semantic, stage, ty, mode)
                .or((is_depth && writes_depth).then_some("is a second depth output"));
            writes_depth |= is_depth;
            if let Some(fault) = fault {
                self.error(Code::InvalidEntryPoint, semantic.span, format!("`{}` {fault}", semantic.text));
            }
        }
    }

    fn holds_pair(&mut self, ty: Ty<'a>) -> bool {
        self.differentiates()
            && self
                .find_held(ty, |checker, part| checker.as_library_type(part, "DifferentialPair").is_some())
                .is_some()
    }

    pub fn semantic_fault(
        &mut self,
        semantic: Name<'a>,
        stage: char,
        mut ty: Ty<'a>,
        mode: Mode,
    ) -> Option<&'static str> {
        let lower = semantic.text.to_ascii_lowercase();
        let name = lower.strip_prefix("sv_")?.trim_end_matches(|c: char| c.is_ascii_digit());
        let Some(&(_, readers, writers, component, most)) =
            SYSTEM_VALUES.iter().find(|known| known.0 == name)
        else {
            return (!OTHER_SYSTEM_VALUES.split(' ').any(|known| known == name))
                .then_some("is not a system value");
        };
        if !(if mode == Mode::Out { writers } else { readers }).contains(stage) {
            return Some(if mode == Mode::Out {
                "is not an output of this stage"
            } else {
                "is not an input of this stage"
            });
        }
        while ty.head == Head::Array {
            ty = ty.args[0];
        }
        let numeric = self.numeric(ty)?;
        let scalar = numeric.component.as_scalar()?;
        let found = if scalar.is_float() {
            Component::Float
        } else if scalar.is_integer() {
            Component::Integer
        } else {
            Component::Bool
        };
        let fits = (found == component || (found, component) == (Component::Integer, Component::Bool))
            && numeric.count()? <= most;
        (!fits).then_some("cannot have this type")
    }
}
