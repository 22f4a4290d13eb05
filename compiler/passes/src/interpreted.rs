//! The little that a kernel needs before the runtime's interpreter gets it.

use slang_abi::KernelInfo;
use slang_ir::interpret::{Code, DEFAULT_GROUP_SIZE};
use slang_ir::{HostOp, Id, Inst, Interface, KernelId, Module, Op, Partition, Passing, SlotKind};

use crate::log::{Listener, lower_to_log};
use crate::{check, kernel_info, narrow_loads};

/// The library calls this empty function where it finds an index to be out of range by itself.
const NOTE_INDEX: &str = "__noteIndex";

/// One kernel, ready for the `check` device.
pub struct Interpreted {
    /// The kernel, and what it reaches.
    pub module: Module,
    /// What a launch passes.
    pub interface: Interface,
    /// What the runtime needs in order to launch it.
    pub info: KernelInfo,
}

/// `partition` has one kernel.
pub fn prepare_interpreted(partition: Partition) -> Interpreted {
    let (kernel, (mut module, mut interfaces)) = (KernelId::from_index(0), partition.into_parts());
    let logs = lower_to_log(&mut module, &mut interfaces, Listener::Interpreter);
    let (interface, log) =
        (interfaces.remove(0), logs.expect("nothing is refused with a listener").remove(0));
    module.kernels[kernel].group_size.get_or_insert(DEFAULT_GROUP_SIZE);
    // A member that is loaded but never used takes part in no race.
    module.functions.ids().for_each(|function| narrow_loads(&mut module, function));
    for function in
        module.functions.values_mut().filter(|function| function.builtin && function.name == NOTE_INDEX)
    {
        let operands = function.params.iter().filter_map(|param| match param.passing {
            Passing::Value(value) => Some(value),
            Passing::Reference => None,
        });
        let op = Op::Host(HostOp::CheckIndex, operands.collect());
        function.body = vec![Inst { op, result: None, span: function.span }];
    }
    check(&module, "prepare_interpreted");

    let mut info = KernelInfo { log, ..kernel_info::declared(&module, kernel, &interface) };
    let code = Code { module: &module, kernel, interface: &interface };
    let slots = interface.slots.iter().filter(|slot| matches!(slot.kind, SlotKind::Buffer { .. }));
    for (used, slot) in info.buffers.iter_mut().zip(slots) {
        (used.read, used.written) = (true, code.may_write(slot));
    }
    Interpreted { module, interface, info }
}
