//! The code in the manual.

use std::path::{Path, PathBuf};

pub struct Block {
    pub page: PathBuf,
    pub language: String,
    pub text: String,
}

/// The fenced blocks of the README and of each page in docs, in order.
pub fn blocks() -> Vec<Block> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let pages = std::fs::read_dir(root.join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let mut pages: Vec<_> = pages.filter(|page| page.extension() == Some("md".as_ref())).collect();
    pages.sort();
    let mut blocks = Vec::new();
    for page in [root.join("README.md")].into_iter().chain(pages) {
        for fenced in std::fs::read_to_string(&page).unwrap().split("\n```").skip(1).step_by(2) {
            let (language, text) = fenced.split_once('\n').unwrap();
            blocks.push(Block { page: page.clone(), language: language.into(), text: format!("{text}\n") });
        }
    }
    blocks
}
