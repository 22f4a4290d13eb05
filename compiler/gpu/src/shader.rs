//! What the printers take.

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};
use slang_diagnostics::Span;
use slang_ir::layout::Rules;
use slang_ir::{
    Constant, Function, Global, GlobalId, ImageFormat, Inst, Kernel, Literal, Module, Op, Place, Root, Space,
    Type, TypeId, ValueId, walk,
};

/// A module that has been through [`crate::legalize::legalize`].
///
/// Each shader parameter that code names has a [`Resource`]. It is a buffer or a struct, without
/// `bool`s or matrices, and is loaded and stored only by scalars and vectors.
pub(crate) struct Shader {
    pub module: Module,
    pub resources: FxHashMap<GlobalId, Resource>,
    /// Structs of one scalar field, which stand for naga's atomic types.
    pub atomics: FxHashSet<TypeId>,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) struct Resource {
    pub class: Class,
    pub set: u32,
    pub binding: u32,
    /// Set if it is in an array of descriptors, whose elements have the same binding and type.
    pub element: Option<Element>,
    /// How its type is laid out.
    pub rules: Rules,
    /// Set for a subpass input.
    pub attachment: Option<u32>,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) enum Class {
    Storage {
        writable: bool,
    },
    Uniform,
    /// It has no set or binding.
    PushConstant,
    /// A texture or sampler. A storage image may have a format.
    Handle(Option<ImageFormat>),
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) struct Element {
    pub index: u32,
    /// Zero if the array has no length.
    pub count: u32,
}

/// The global that each texture and sampler of a function is the load of.
pub(crate) fn handle_sources(module: &Module, function: &Function) -> FxHashMap<ValueId, GlobalId> {
    let mut sources = FxHashMap::default();
    walk(&function.body, &mut |inst| {
        if let (Op::Load(place), Some(result)) = (&inst.op, inst.result)
            && let Root::Global(id) = place.root
            && matches!(module.types[module.globals[id].ty], Type::Texture(_) | Type::Sampler { .. })
        {
            sources.insert(result, id);
        }
        if let (Op::Texture(slang_ir::TextureOp::Element, operands), Some(result)) = (&inst.op, inst.result) {
            sources.insert(result, sources[&operands[0]]);
        }
    });
    sources
}

/// Where the first instruction is that passes `test`.
pub(crate) fn first_use(module: &Module, test: impl Fn(&Function, &Inst) -> bool) -> Option<Span> {
    let mut first = None;
    for function in module.functions.values() {
        walk(&function.body, &mut |inst| first = first.or_else(|| test(function, inst).then_some(inst.span)));
    }
    first
}

impl Shader {
    /// The value of a specialization constant that no pipeline sets.
    pub fn default_of(&self, constant: GlobalId) -> Literal {
        match &self.module.globals[constant] {
            &Global { initial: Constant::Scalar(literal), .. } => literal,
            global => Literal::zero(self.module.types.lanes(global.ty).expect("it is a scalar").0),
        }
    }

    /// Whether a barrier orders buffers. It does so across groups only for those that are coherent.
    pub fn orders_buffers(&self) -> bool {
        first_use(&self.module, |_, inst| matches!(inst.op, Op::Barrier(it) if it.buffers)).is_some()
    }

    /// The positions of the stage inputs that a kernel reads.
    pub fn inputs_read(&self, kernel: &Kernel) -> BTreeSet<usize> {
        let mut read = BTreeSet::new();
        walk(&self.module.functions[kernel.function].body, &mut |inst| {
            if let Op::Load(Place { root: Root::Global(id), .. }) = inst.op
                && let Space::Input(position) = self.module.globals[id].space
            {
                read.insert(position as usize);
            }
        });
        read
    }
}
