fn main() -> Result<(), Box<dyn std::error::Error>> {
    slang_build::build();
    let module = naga::front::wgsl::parse_str(include_str!("src/step.wgsl"))?;
    Ok(std::fs::write(std::env::var("OUT_DIR")? + "/step.naga", postcard::to_stdvec(&module)?)?)
}
