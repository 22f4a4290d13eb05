//! `-profile` and `-capability`. Most say what a target allows, and we use no more than a shader needs.

#[derive(Clone, Copy, Default, Debug)]
pub struct Profile {
    /// As `ps_6_0` names one.
    pub stage: Option<&'static str>,
    /// A discarded fragment goes on as a helper.
    pub demotes: bool,
    /// It is a shader model that has register spaces.
    pub has_spaces: bool,
    pub is_library: bool,
}

const STAGES: [(&str, &str); 8] = [
    ("cs", "compute"),
    ("vs", "vertex"),
    ("ps", "fragment"),
    ("gs", "geometry"),
    ("hs", "hull"),
    ("ds", "domain"),
    ("ms", "mesh"),
    ("as", "amplification"),
];

impl Profile {
    /// A profile, and then any capabilities, with `+` between them.
    pub fn parse(text: &str) -> Result<Self, String> {
        let text = text.to_ascii_lowercase();
        let name = text.split('+').next().unwrap_or_default();
        let family = name.split('_').next().unwrap_or_default();
        let stage = STAGES.iter().find(|(short, _)| *short == family).map(|(_, stage)| *stage);
        if matches!(name, "spirv_1_0" | "spirv_1_1" | "spirv_1_2") {
            return Err("cargo-slang writes SPIR-V 1.3, which needs `spirv_1_3` or later".into());
        }
        if stage.is_none() && !matches!(family, "spirv" | "sm" | "dx" | "glsl" | "metallib" | "lib") {
            return Err("expected a profile such as `spirv_1_5`, `glsl_450`, `sm_6_6` or `ps_6_0`".into());
        }
        let is_shader_model = !matches!(family, "spirv" | "glsl" | "metallib");
        let has_spaces = is_shader_model && name.split_once('_').is_some_and(|(_, version)| version >= "5_1");
        Ok(Self { stage, has_spaces, is_library: family == "lib", ..Self::of_capabilities(&text)? })
    }

    pub fn of_capabilities(text: &str) -> Result<Self, String> {
        let demotes = |name: &str| name == "spirv_1_6" || name.replace('_', "").contains("demotetohelper");
        Ok(Self { demotes: text.to_ascii_lowercase().split('+').any(demotes), ..Self::default() })
    }
}
