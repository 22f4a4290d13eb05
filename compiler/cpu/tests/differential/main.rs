//! Compiles kernels with rustc for each instruction set, and compares what they do with the interpreter.

mod arithmetic;
mod harness;
mod kernels;
