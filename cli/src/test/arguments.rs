//! What the arguments of a `COMPARE_COMPUTE` directive ask for.

use slang_compiler::ir::layout::{Defaults, MatrixOrder};

/// The API that a directive is written for. It decides how the test's data is laid out.
#[derive(Clone, Copy)]
pub struct Backend {
    /// The device that runs the test unless `--device` is given. We may lack it.
    pub device: &'static str,
    pub layout: Defaults,
}

pub fn backend(arguments: &[String]) -> Backend {
    let with =
        |device, rules| Backend { device, layout: Defaults { matrix_order: MatrixOrder::RowMajor, ..rules } };
    let named = arguments.iter().find_map(|argument| match argument.as_str() {
        "-cpu" | "-llvm" => Some(with("cpu", Defaults::RUNTIME)),
        "-vk" | "-vulkan" | "-wgpu" | "-webgpu" => Some(with("wgpu", Defaults::SHADER)),
        "-cuda" => Some(with("cuda", Defaults::CUDA)),
        "-dx11" | "-dx12" | "-d3d11" | "-d3d12" => Some(with("direct3d", Defaults::DIRECT3D)),
        "-mtl" | "-metal" => Some(with("metal", Defaults::METAL)),
        _ => None,
    });
    named.unwrap_or(with("auto", Defaults::SHADER))
}

pub struct ComputeArguments {
    pub entry: String,
    /// In groups.
    pub dispatch: [u32; 3],
    pub output_using_type: bool,
    /// The test names features that a device may lack.
    pub needs_features: bool,
    pub compiler_flags: Vec<String>,
}

impl ComputeArguments {
    /// Arguments that only steer another harness's own back ends are passed over.
    pub fn new(arguments: &[String]) -> Result<Self, String> {
        let mut parsed = Self {
            entry: "computeMain".into(),
            dispatch: [1; 3],
            output_using_type: false,
            needs_features: false,
            compiler_flags: vec!["-D__SLANG__=1".into(), "-D__HLSL__=1".into()],
        };
        let mut words = arguments.iter().cloned();
        while let Some(word) = words.next() {
            let mut value = || words.next().ok_or_else(|| format!("`{word}` needs a value"));
            match word.as_str() {
                "-entry" => parsed.entry = value()?,
                "-output-using-type" => parsed.output_using_type = true,
                "-render-feature" | "-render-features" => parsed.needs_features = !value()?.is_empty(),
                "-compute-dispatch" => {
                    let counts: Option<Vec<u32>> =
                        value()?.split(',').map(|count| count.parse().ok()).collect();
                    let counts = counts.and_then(|counts| counts.try_into().ok());
                    parsed.dispatch =
                        counts.ok_or("`-compute-dispatch` takes three numbers, such as 2,1,1")?;
                }
                "-xslang" | "-Xslang" | "-compile-arg" => parsed.compiler_flags.push(value()?),
                "-Xslang..." => parsed.compiler_flags.extend(words.by_ref().take_while(|word| word != "-X.")),
                _ if word.starts_with("-D") || word.starts_with("-matrix-layout") => {
                    parsed.compiler_flags.push(word)
                }
                _ => {}
            }
        }
        Ok(parsed)
    }
}
