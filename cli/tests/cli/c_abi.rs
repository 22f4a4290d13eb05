//! The C header describes the table that Rust defines.

use std::mem::offset_of;
use std::process::Command;

use slang_runtime::host::ffi::{self, Api, BufferHead, Piece, Str, Window};

use crate::support::{Run, Scratch, has_tool, repository};

/// C that asserts the size of a struct and the offset of each field.
macro_rules! layout {
    ($rust:ty, $c:literal: $($field:ident)*) => {
        [
            format!("sizeof({}) == {}", $c, size_of::<$rust>()),
            $(format!("offsetof({}, {}) == {}", $c, stringify!($field), offset_of!($rust, $field)),)*
        ].to_vec()
    };
}

#[test]
fn the_header_has_the_layout_of_the_rust_types() {
    if !has_tool("cc") {
        return;
    }
    let facts = [
        layout!(Str, "SlangStr": bytes length),
        layout!(ffi::File, "SlangFile": name bytes size),
        layout!(Window, "SlangWindow": start end),
        layout!(BufferHead, "SlangBuffer": data count readable writable),
        layout!(Piece, "SlangPiece": flags width precision conversion bits text),
        layout!(Api, "SlangApi":
            error_new error_locate error_kind error_message error_location error_free program_load program_embed program_kernel
            program_free device_open device_name device_wait buffer_create buffer_load buffer_save buffer_fill
            buffer_copy buffer_access buffer_retain buffer_release launch finish print format parse_int parse_float
            argument_count argument clock_seconds stack_remaining
            texture_create texture_load_png texture_save_png),
        vec![
            format!("SLANG_RUNTIME_VERSION == {}", slang_abi::manifest::FORMAT_VERSION),
            format!("sizeof(SlangTextureInfo) == {}", size_of::<[u32; 10]>()),
            format!("SLANG_SHAPE_BUFFER == {}", slang_runtime::Shape::Buffer as u32),
            format!("SLANG_FLOAT == {}", slang_runtime::Encoding::Float as u32),
            format!("SLANG_ERROR_RANGE == {}", ffi::ERROR_RANGE),
            format!("SLANG_ERROR_ALLOCATION == {}", ffi::ERROR_ALLOCATION),
            format!("SLANG_ERROR_RECURSION == {}", ffi::ERROR_RECURSION),
            format!("SLANG_ERROR_ASSERTION == {}", ffi::ERROR_ASSERTION),
            format!("SLANG_ERROR_ASSERTION == {}", slang_runtime::ErrorKind::Assertion as u32),
            format!("SLANG_ERROR_PROGRAM == {}", slang_runtime::ErrorKind::Program as u32),
        ],
    ];
    let assertions: String =
        facts.concat().iter().map(|fact| format!("_Static_assert({fact}, \"{fact}\");\n")).collect();
    let scratch = Scratch::new(&[("layout.c", &format!("#include <slang_runtime.h>\n{assertions}"))]);
    let mut cc = Command::new("cc");
    cc.args(["-std=c11", "-Wall", "-Wextra", "-Werror", "-fsyntax-only", "-I"])
        .arg(repository().join("runtime").join("include"));
    cc.arg(scratch.path("layout.c")).outcome().exits(0);
}
