//! The Slang code in the docs, and the examples that are single files.

use rayon::prelude::*;
use slang_test_support::{Block, blocks};

use crate::support::{Run, Scratch, repository};

/// A folder with the picture that some programs read.
fn folder() -> Scratch {
    let scratch = Scratch::new(&[]);
    scratch.write("photo.png", std::fs::read(repository().join("docs/spheres.png")).unwrap());
    scratch
}

/// A `console` block after it has a command for it, and all that the command prints.
fn try_block(block: &Block, next: Option<&Block>) {
    let scratch = folder();
    if let Some(console) = next.filter(|next| next.language == "console") {
        let (command, expected) =
            console.text.strip_prefix("$ cargo slang ").unwrap().split_once('\n').unwrap();
        scratch.write(command.split(' ').find(|word| word.ends_with(".slang")).unwrap(), &block.text);
        let outcome = scratch.command(command).env("SLANG_DEVICE", "cpu").outcome();
        return assert_eq!(outcome.stdout + &outcome.stderr, expected, "in {}", block.page.display());
    }
    scratch.write("app.slang", &block.text);
    let command = match () {
        () if block.text.contains("//TEST") => "test app.slang --device cpu",
        () if block.text.contains("int main()") => "run app.slang --device cpu",
        // A module may leave bodies to others.
        () => "compile app.slang -o app.slang-module",
    };
    let outcome = scratch.run(command);
    assert!(outcome.status == Some(0), "in {}:\n{}{outcome:?}", block.page.display(), block.text);
}

#[test]
fn each_slang_block_compiles_and_prints_what_the_docs_say() {
    let blocks = blocks();
    let own: Vec<_> = (0..blocks.len()).filter(|&at| blocks[at].language == "slang").collect();
    assert!(own.len() > 10);
    own.into_par_iter().for_each(|at| try_block(&blocks[at], blocks.get(at + 1)));
}

/// bench/examples compares what they compute with plain Rust.
#[test]
fn the_examples_write_their_pictures() {
    for (example, arguments, picture, size, sign) in [
        ("path-tracer", "40 12", "spheres.png", (40, 16), "\r8 of 12 samples\r12 of 12"),
        ("enhance", "photo.png out.png", "out.png", (800, 320), "enhance+enhance+enhance+enhance"),
    ] {
        let (scratch, source) =
            (folder(), repository().join("examples").join(example).with_extension("slang"));
        let outcome = scratch
            .command("run --device cpu --profile times.json")
            .arg(source)
            .arg("--")
            .args(arguments.split(' '))
            .outcome();
        let (printed, bytes) = (outcome.exits(0).stdout, std::io::Cursor::new(scratch.read(picture)));
        assert_eq!(png::Decoder::new(bytes).read_info().unwrap().info().size(), size);
        assert!((printed + &scratch.text("times.json")).contains(sign), "{example}");
    }
}
