//! Refuses a flat function that drops a derivative without saying so.

use slang_diagnostics::{Code, Diagnostic};
use slang_ir::{Arg, FuncId, Inst, Op, Root, walk};

use crate::Treatment;
use crate::activity::{Activity, Flow, Sources};
use crate::flatten::references;

pub(crate) fn check(flow: &Flow) -> Result<(), Diagnostic> {
    let (activity, mut first) = (flow.activity(Sources::Parameter), None);
    walk(&flow.function.body, &mut |inst| {
        if first.is_none() && flow.takes_derivative(&activity, &inst.op) {
            first = refusal(flow, &activity, inst);
        }
    });
    first.map_or(Ok(()), Err)
}

fn refusal(flow: &Flow, activity: &Activity, inst: &Inst) -> Option<Diagnostic> {
    let error = |message: &str| Diagnostic::error(Code::LostDerivative, message).at(inst.span);
    let stored = || {
        error("a derivative is lost here, in a place that is not differentiable")
            .help("to drop it on purpose, write `detach(value)`")
    };
    match &inst.op {
        Op::Store(place, _) if !matches!(place.root, Root::Local(_)) => Some(stored()),
        Op::AddressOf(_) => Some(
            error("a derivative would be lost through this pointer").help("pass the variable as `inout`"),
        ),
        Op::Atomic { .. } => Some(stored()),
        Op::Texture(op, _) if op.writes() => Some(stored()),
        op if flow.is_custom(op) => None,
        Op::Call { callee, args } => match flow.rules.treatment(*callee) {
            Treatment::Sink => Some(stored()),
            Treatment::Opaque if expects_derivative(flow, activity, *callee, args) && matters(flow, inst) => {
                let callee = &flow.module.functions[*callee];
                let error =
                    error(&format!("a derivative is lost in `{}`, which is not differentiable", callee.name));
                Some(error.help("mark the function `[Differentiable]`, or write `no_diff` before the call"))
            }
            _ => None,
        },
        Op::Wave(..) | Op::Fragment(..) | Op::Texture(..) | Op::Host(..) if matters(flow, inst) => Some(
            error("a derivative is lost in this operation, which has none")
                .help("write `no_diff` before the call"),
        ),
        _ => None,
    }
}

/// Whether the call passes a derivative, and could give one, where its callee does not say `no_diff`.
fn expects_derivative(flow: &Flow, activity: &Activity, callee: FuncId, args: &[Arg]) -> bool {
    let marks = &flow.rules.marks[&callee];
    let args = args.iter().enumerate().filter(|(position, _)| !marks.constant_params.contains(position));
    let args: Vec<_> = args.map(|(_, arg)| arg.clone()).collect();
    (!marks.constant_result || references(&args).next().is_some())
        && flow.takes_derivative(activity, &Op::Call { callee, args })
}

/// Whether what `source` gives reaches an output, or a call with a derivative of its own.
fn matters(flow: &Flow, source: &Inst) -> bool {
    let (reached, mut found): (Activity, _) = (flow.activity(Sources::Instruction(source)), false);
    walk(&flow.function.body, &mut |inst| {
        found |= (matches!(inst.op, Op::Return(_)) || flow.is_custom(&inst.op))
            && flow.takes_derivative(&reached, &inst.op);
    });
    found
}
