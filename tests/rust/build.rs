//! Besides the programs, it writes each Rust block of the docs to a file, for tests/rust/docs.rs.

use std::path::PathBuf;

fn main() -> std::io::Result<()> {
    slang_build::build();
    let (out, mut names) = (PathBuf::from(std::env::var_os("OUT_DIR").unwrap()), Vec::<String>::new());
    for block in slang_test_support::blocks().into_iter().filter(|block| block.language == "rust") {
        let page = block.page.file_stem().unwrap().display().to_string();
        let name = format!("{page}-{}.rs", names.iter().filter(|name| name.starts_with(&page)).count() + 1);
        let call = if block.text.contains("fn main()") { "main()?;" } else { "" };
        std::fs::write(out.join(&name), format!("{{\n{}{call}\n}}", block.text))?;
        names.push(name);
    }
    println!("cargo::rerun-if-changed=../../docs\ncargo::rustc-env=DOC_BLOCKS={}", names.join(" "));
    Ok(())
}
