//! The compiler recurses as deeply as the source nests, so it brings its own stack.

use std::cell::Cell;

/// Only addresses, until they are used.
pub const STACK_BYTES: usize = if usize::BITS < 64 { 64 << 20 } else { 512 << 20 };

thread_local! {
    static IS_DEEP: Cell<bool> = const { Cell::new(false) };
}

/// Runs `work` on a stack that is deep enough for any input within the compiler's limits.
///
/// Each step of a [`crate::Compiler`] does this for itself. A caller that wraps all of its steps
/// starts one thread and not several, and also drops the IR on that stack.
pub fn with_deep_stack<R: Send>(work: impl FnOnce() -> R + Send) -> R {
    if IS_DEEP.get() {
        return work();
    }
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().name("slang".into()).stack_size(STACK_BYTES).spawn_scoped(
            scope,
            || {
                IS_DEEP.set(true);
                work()
            },
        );
        let thread = thread.expect("there is address space for the compiler's stack");
        thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}
