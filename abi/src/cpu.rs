//! How the runtime calls a compiled CPU kernel.
