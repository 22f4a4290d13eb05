//! Makes every exit one that a target has.
//!
//! Precondition:  any verified function.
//! Postcondition: there is no `Block`. `Break` names the innermost loop or switch, and `Continue` the
//!                innermost loop. A function with a result ends in `Return`.
//!
//! An exit from further inside sets a flag and breaks. The flag is tested after each construct on the way.

use rustc_hash::FxHashMap;
use slang_ir::{Block, Builder, Label, Literal, Op, Place, TypeId};
use slang_passes::rewrite::{ends_in_exit, rebuild};

use crate::shader::Shader;

pub(super) fn run(shader: &mut Shader) {
    for id in shader.module.functions.ids() {
        if shader.module.functions[id].external {
            continue;
        }
        let function = &shader.module.functions[id];
        if function.labels.is_empty() && (function.result == TypeId::VOID || ends_in_exit(&function.body)) {
            continue;
        }
        rebuild(&mut shader.module, id, |builder, body| {
            Exits::default().block(builder, body);
            if builder.function.result != TypeId::VOID {
                // It is never reached, but with flags a validator cannot tell.
                let zero = builder.zero(builder.function.result);
                builder.effect(Op::Return(Some(zero)));
            }
        });
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Exit {
    Break(Label),
    Continue(Label),
}

struct Construct {
    label: Label,
    is_loop: bool,
    /// The exits that go on after this construct has been left.
    passing: Vec<Exit>,
}

#[derive(Default)]
struct Exits {
    enclosing: Vec<Construct>,
    /// Each is true only while its exit is on its way.
    flags: FxHashMap<Exit, Place>,
}

impl Exits {
    fn block(&mut self, builder: &mut Builder, block: Block) {
        for mut inst in block {
            builder.span = inst.span;
            if let Op::Block { label, body } = inst.op {
                inst.op = Op::Switch { label, selector: builder.u32(0), cases: Vec::new(), default: body };
            }
            let own = match inst.op {
                Op::Break(label) => return self.leave(builder, Exit::Break(label), false),
                Op::Continue(label) => return self.leave(builder, Exit::Continue(label), false),
                Op::Loop { label, .. } => Some(Construct { label, is_loop: true, passing: Vec::new() }),
                Op::Switch { label, .. } => Some(Construct { label, is_loop: false, passing: Vec::new() }),
                _ => None,
            };
            let outer = self.enclosing.len();
            self.enclosing.extend(own);
            inst.op.for_each_block_mut(|nested| {
                let old = std::mem::take(nested);
                *nested = builder.nested(|builder| self.block(builder, old));
            });
            builder.append(inst);
            for exit in self.enclosing.split_off(outer).into_iter().flat_map(|own| own.passing) {
                let is_leaving = builder.load(self.flags[&exit].clone());
                builder.when(is_leaving, |builder| self.leave(builder, exit, true));
            }
        }
    }

    fn leave(&mut self, builder: &mut Builder, exit: Exit, is_flagged: bool) {
        let (op, label, reachable) = match exit {
            Exit::Break(label) => (Op::Break(label), label, self.enclosing.last()),
            Exit::Continue(label) => {
                (Op::Continue(label), label, self.enclosing.iter().rfind(|outer| outer.is_loop))
            }
        };
        let arrives = reachable.is_some_and(|reachable| reachable.label == label);
        if arrives == is_flagged {
            let flag = self.flags.entry(exit).or_insert_with(|| builder.temporary(TypeId::BOOL)).clone();
            let is_on_its_way = builder.literal(Literal::bool(!arrives));
            builder.store(flag, is_on_its_way);
        }
        let Some(innermost) = self.enclosing.last_mut().filter(|_| !arrives) else {
            return builder.effect(op);
        };
        if !innermost.passing.contains(&exit) {
            innermost.passing.push(exit);
        }
        builder.effect(Op::Break(innermost.label));
    }
}
