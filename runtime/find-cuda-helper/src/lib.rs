//! Stands in for the crate by which cust's build scripts find and link the CUDA driver.
//! slang-runtime loads the driver when a program runs, so there is nothing to find.

pub fn include_cuda() {}
