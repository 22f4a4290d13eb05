//! rustc parses recursively, and overflows its stack at some hundreds of nested blocks.

use slang_diagnostics::{Code, Diagnostic};
use slang_ir::{Block, Function};

const MAX_NESTING: usize = 500;

/// For any function that is printed as Rust.
pub fn check_nesting(function: &Function) -> Result<(), Diagnostic> {
    check(&function.body, 0)
}

fn check(block: &Block, depth: usize) -> Result<(), Diagnostic> {
    block.iter().try_for_each(|inst| {
        let mut outcome = Ok(());
        inst.op.for_each_block(|nested| {
            if outcome.is_ok() && depth == MAX_NESTING {
                let message = format!("host code and CPU kernels allow at most {MAX_NESTING} nested blocks");
                let error = Diagnostic::error(Code::Limit, message).at(inst.span);
                outcome = Err(error.help("each `else if` nests one deeper; a `switch` does not"));
            } else if outcome.is_ok() {
                outcome = check(nested, depth + 1);
            }
        });
        outcome
    })
}
