//! Does what `cargo slang compile src/triangle.slang -o triangle.wgsl` does.

use slang_compiler::{Compiler, ShaderOptions, ShaderTarget};

fn main() -> std::io::Result<()> {
    let (mut compiler, target) = (Compiler::default(), ShaderTarget::Wgsl);
    let module = compiler.load(&["src/triangle.slang"], &target.options());
    let text = module.and_then(|module| compiler.shader(&module, None, target, &ShaderOptions::default()));
    for source in compiler.sources.dependencies() {
        println!("cargo::rerun-if-changed={}", source.display());
    }
    let text = text.unwrap_or_else(|_| panic!("{}", compiler.take_messages(false)));
    let folder = std::env::var_os("OUT_DIR").expect("cargo runs this");
    std::fs::write(std::path::Path::new(&folder).join("triangle.wgsl"), text)
}
