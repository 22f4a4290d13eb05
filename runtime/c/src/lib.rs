//! The library that `include/slang_runtime.h` declares.

use runtime as _;
