//! Tells the runtime that a loop has passed its `[MaxIters]`.

use slang_ir::{
    Access, BufferType, Builder, Constant, Global, HostOp, Op, Overrun, Place, Root, Space, Step, Target,
    Type, TypeId,
};

/// The builder's span is the loop's.
pub(crate) fn report(builder: &mut Builder, bound: u32) {
    let message = format!(
        "this loop ran more than the {bound} times that its `[MaxIters]` allows, so its derivative is not known"
    );
    let overrun = Overrun { span: builder.span, location: String::new(), message: message.clone() };
    let (overruns, span) = (&mut builder.module.overruns, builder.span);
    let position = overruns.iter().position(|known| *known == overrun).unwrap_or(overruns.len());
    overruns.extend((position == overruns.len()).then_some(overrun));

    let report = builder.module.overrun_report().unwrap_or_else(|| {
        let rules = slang_ir::layout::Rules::C;
        let ty = builder.module.types.intern(Type::Buffer(BufferType {
            element: TypeId::U32,
            access: Access::ReadWrite,
            rules,
            is_raw: false,
        }));
        let (name, space) = (Overrun::REPORT.into(), Space::Parameter(None));
        builder.module.globals.push(Global {
            name,
            span,
            ty,
            space,
            initial: Constant::Zero,
            initializer: None,
        })
    });
    let accept = builder.nested(|builder| {
        let text = builder.module.types.intern(Type::String);
        let message = builder.value(Op::Text(message), text);
        builder.effect(Op::Host(HostOp::Fail, [message][..].into()));
    });
    let reject = builder.nested(|builder| {
        let (buffer, first, number) = (
            builder.load(Place::new(Root::Global(report))),
            builder.u32(0),
            builder.u32(position as u32 + 1),
        );
        builder.store(Place::new(Root::Buffer(buffer)).then(Step::Index(first)), number);
    });
    builder.effect(Op::IfTarget { targets: [Target::Host].into_iter().collect(), accept, reject });
}
