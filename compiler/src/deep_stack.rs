//! The compiler recurses as deeply as the source nests, so it brings its own stack.

/// Only addresses, until they are used.
pub const STACK_BYTES: usize = if usize::BITS < 64 { 64 << 20 } else { 512 << 20 };

/// Runs `work` on a stack that is deep enough for any input within the compiler's limits.
///
/// Each step of a [`crate::Compiler`] does this for itself. A caller that wraps all of its steps
/// maps one stack and not several, and also drops the IR on that stack.
pub fn with_deep_stack<R>(work: impl FnOnce() -> R) -> R {
    stacker::maybe_grow(STACK_BYTES / 8 * 7, STACK_BYTES, work)
}
