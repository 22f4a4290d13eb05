//! The linker's reader of SPIR-V. A magic number in the middle of the input starts another module.

#![no_main]

use slang_link::{Input, link};

const MAGIC: [u8; 4] = 0x0723_0203_u32.to_le_bytes();

libfuzzer_sys::fuzz_target!(init: slang_fuzz::catch_overflows(), |bytes: &[u8]| {
    let second = bytes.chunks(4).skip(1).position(|word| word == MAGIC);
    let (first, second) = bytes.split_at(second.map_or(bytes.len(), |word| 4 * (word + 1)));
    let inputs = [Input { name: "first", bytes: first }, Input { name: "second", bytes: second }];
    if let Ok(linked) = link(&inputs[..if second.is_empty() { 1 } else { 2 }]) {
        assert!(linked.starts_with(&MAGIC));
    }
});
