//! The product as a user meets it: every test here runs the `cargo-slang` binary, except
//! `primitives`, which feeds IR to the host back end.

mod build;
mod c_abi;
mod cargo;
mod check_device;
mod compile;
mod cpp;
mod cuda;
mod damage;
mod differential;
mod docs;
mod gradients;
mod graphics;
mod kernel_output;
mod libraries;
mod limits;
mod lsp;
mod ordinary_files;
mod primitives;
mod project;
mod run;
mod slang_files;
mod support;
mod test_runner;
mod textures;
