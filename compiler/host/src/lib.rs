//! Turns Slang host code into Rust.
