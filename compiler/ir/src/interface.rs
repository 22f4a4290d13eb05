//! What a launch hands to a kernel: one block of bytes and a list of buffers.
//!
//! The host side packs and the device side unpacks by this one description. A texture is passed as
//! the buffer of its words, and a sampler as a `u32`.

use crate::layout::{Layout, Rules};
use crate::{BufferType, GlobalId, Kernel, Module, StructRole, TextureType, Type, TypeId};

/// The contract between the host code that packs a launch and the device that unpacks it.
#[derive(Clone, PartialEq, Debug, Default)]
pub struct Interface {
    /// The kernel's own parameters, then the global ones that it reaches.
    pub parameters: Vec<Parameter>,
    /// The parameters, cut into buffers and the largest pieces of plain data.
    pub slots: Vec<Slot>,
    /// The size of the block of plain data, a multiple of 16.
    pub data_size: u32,
    /// The number of slots that are buffers.
    pub buffer_count: u32,
}

/// One value that a launch passes.
#[derive(Clone, PartialEq, Debug)]
pub struct Parameter {
    /// As it is declared.
    pub name: String,
    /// It may mix plain data and handles.
    pub ty: TypeId,
    /// Where the kernel's code finds it.
    pub source: ParameterSource,
}

/// What a [`Parameter`] is to the kernel.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum ParameterSource {
    /// The parameter at this position of the kernel's function.
    Argument(u32),
    /// A global shader parameter.
    Global(GlobalId),
}

/// A part of a parameter that is passed as one thing.
#[derive(Clone, PartialEq, Debug)]
pub struct Slot {
    /// As the user would name it, such as `material.layers[1]`.
    pub name: String,
    /// An index into [`Interface::parameters`].
    pub parameter: u32,
    /// The members that lead from the parameter to the slot.
    pub path: Vec<u32>,
    /// As it is declared.
    pub ty: TypeId,
    /// Where it goes.
    pub kind: SlotKind,
}

/// Where a launch puts a [`Slot`].
#[derive(Clone, Copy, PartialEq, Debug)]
pub enum SlotKind {
    /// In the block of plain data.
    Data {
        /// In bytes, from the start of the block.
        offset: u32,
        /// How its bytes lie there.
        layout: Layout,
    },
    /// In the list of buffers.
    Buffer {
        /// Its position in the list.
        index: u32,
        /// The buffer that it is passed as.
        ty: BufferType,
    },
}

impl Interface {
    /// `globals` are the shader parameters that the kernel reaches.
    pub fn new(module: &Module, kernel: &Kernel, globals: impl Iterator<Item = GlobalId>) -> Self {
        let own = module.uniform_params(kernel).iter().zip(0..).map(|(param, position)| Parameter {
            name: param.name.clone(),
            ty: param.ty,
            source: ParameterSource::Argument(position),
        });
        let shared = globals.map(|id| {
            let global = &module.globals[id];
            Parameter { name: global.name.clone(), ty: global.ty, source: ParameterSource::Global(id) }
        });
        Self::of_parameters(module, own.chain(shared).collect())
    }

    /// For named values that cross to or from host code.
    pub fn of_values<'a>(module: &Module, values: impl IntoIterator<Item = (&'a str, TypeId)>) -> Self {
        let parameters = values.into_iter().zip(0..).map(|((name, ty), position)| Parameter {
            name: name.into(),
            ty,
            source: ParameterSource::Argument(position),
        });
        Self::of_parameters(module, parameters.collect())
    }

    fn of_parameters(module: &Module, parameters: Vec<Parameter>) -> Self {
        let mut interface = Interface::default();
        for (parameter, index) in parameters.iter().zip(0..) {
            let layout = module.layout_of(parameter.ty, module.layout.uniform);
            interface.cut(module, parameter.name.clone(), index, &mut Vec::new(), layout);
        }
        Interface { parameters, data_size: interface.data_size.next_multiple_of(16), ..interface }
    }

    /// Adds a global that is a buffer, after all others.
    pub fn append_buffer(&mut self, module: &Module, id: GlobalId) {
        let (name, ty) = (module.globals[id].name.clone(), module.globals[id].ty);
        let position = self.parameters.len() as u32;
        self.cut(module, name.clone(), position, &mut Vec::new(), module.layout_of(ty, Rules::C));
        self.parameters.push(Parameter { name, ty, source: ParameterSource::Global(id) });
    }

    fn cut(&mut self, module: &Module, name: String, parameter: u32, path: &mut Vec<u32>, layout: Layout) {
        let types = &module.types;
        let is_block = |ty: &Type| matches!(ty, Type::Struct(record) if record.role != StructRole::Plain);
        let kind = match &types[layout.ty] {
            &Type::Buffer(ty) => self.add_buffer(ty),
            Type::Texture(_) => self.add_buffer(TextureType::WORDS),
            Type::Sampler { .. } => self.add_data(module, module.layout_of(TypeId::U32, Rules::C)),
            _ if types.is_plain_data(layout.ty) && types.find_part(layout.ty, &is_block).is_none() => {
                self.add_data(module, layout)
            }
            _ => {
                for index in 0..types.member_count(layout.ty).unwrap_or(0) {
                    let (name, rules) = member_name_and_rules(&name, &types[layout.ty], index, layout.rules);
                    path.push(index);
                    self.cut(
                        module,
                        name,
                        parameter,
                        path,
                        Layout { rules, ..layout.member(types, index).1 },
                    );
                    path.pop();
                }
                return;
            }
        };
        self.slots.push(Slot { name, parameter, path: path.clone(), ty: layout.ty, kind });
    }

    fn add_buffer(&mut self, ty: BufferType) -> SlotKind {
        self.buffer_count += 1;
        SlotKind::Buffer { index: self.buffer_count - 1, ty }
    }

    fn add_data(&mut self, module: &Module, layout: Layout) -> SlotKind {
        let extent = layout.extent(&module.types);
        // Word alignment lets a target without small loads read each slot from whole words.
        let offset = self.data_size.next_multiple_of(extent.align.max(4));
        self.data_size = offset + extent.size;
        SlotKind::Data { offset, layout }
    }
}

fn member_name_and_rules(outer: &str, ty: &Type, index: u32, rules: Rules) -> (String, Rules) {
    let Type::Struct(record) = ty else { return (format!("{outer}[{index}]"), rules) };
    match record.role {
        StructRole::Plain => (format!("{outer}.{}", record.fields[index as usize].name), rules),
        StructRole::ConstantBuffer(rules) | StructRole::ParameterBlock(rules) => (outer.to_owned(), rules),
    }
}
