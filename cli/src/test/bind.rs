//! Turns a test's inputs into the data and buffers of a launch, by the kernel's interface.

use slang_compiler::Module;
use slang_compiler::ir::layout::{Layout, MatrixOrder, Rules};
use slang_compiler::ir::{
    Interface, Kernel, ParameterSource, Scalar, SlotKind, Space, StructRole, Type, TypeId, Types,
};

use super::inputs::{Input, Selector, Value, at_line};
use super::textures::TestTexture;

#[derive(Default)]
pub struct Bound {
    pub data: Vec<u8>,
    pub buffers: Vec<TestBuffer>,
    /// For each buffer of the interface, the one of `buffers` that it is given, if any.
    pub slots: Vec<Option<usize>>,
}

pub struct TestBuffer {
    pub bytes: Vec<u8>,
    /// Set if it is one, and then there are no `bytes`.
    pub texture: Option<TestTexture>,
    pub is_output: bool,
    /// The kernel has a pointer to `bytes`, and no slot names them.
    pub is_pointed_to: bool,
    /// The type of its elements' components, unless they are structs.
    pub scalar: Option<Scalar>,
}

impl TestBuffer {
    fn address(&mut self) -> u64 {
        self.bytes.as_mut_ptr().expose_provenance() as u64
    }
}

/// A parameter, or a part of one.
#[derive(Clone)]
struct Node {
    /// `None` if the kernel does not reach the parameter.
    parameter: Option<u32>,
    path: Vec<u32>,
    layout: Layout,
}

struct Binder<'a> {
    module: &'a Module,
    types: &'a Types,
    interface: &'a Interface,
    bound: Bound,
    /// The address of the buffer that each pointer parameter so far has been given.
    addresses: Vec<(String, u64)>,
}

pub fn bind(
    module: &Module,
    kernel: &Kernel,
    interface: &Interface,
    inputs: &[Input],
) -> Result<Bound, String> {
    let globals = module.globals.values().filter(|global| matches!(global.space, Space::Parameter(_)));
    let own = module.functions[kernel.function].params.iter().map(|param| (&param.name, param.ty, false));
    let root = |(name, ty, is_global): (&String, TypeId, bool)| {
        let mut reached = interface.parameters.iter();
        let parameter = reached
            .position(|it| it.name == *name && matches!(it.source, ParameterSource::Global(_)) == is_global);
        let layout = module.layout_of(ty, module.layout.uniform);
        (name.clone(), Node { parameter: parameter.map(|index| index as u32), path: Vec::new(), layout })
    };
    let roots: Vec<_> = globals.map(|global| (&global.name, global.ty, true)).chain(own).map(root).collect();

    let bound = Bound {
        data: vec![0; interface.data_size as usize],
        slots: vec![None; interface.buffer_count as usize],
        ..Bound::default()
    };
    let mut binder = Binder { module, types: &module.types, interface, bound, addresses: Vec::new() };
    for slot in &interface.slots {
        if let (Type::Sampler { .. }, SlotKind::Data { offset, .. }) = (&module.types[slot.ty], slot.kind) {
            let unstated = slang_runtime::Sampler::default().bits().to_le_bytes();
            binder.bound.data[offset as usize..][..4].copy_from_slice(&unstated);
        }
    }
    for (position, input) in inputs.iter().enumerate() {
        let node = binder.find(&roots, position, &input.path);
        node.and_then(|node| binder.assign(&node, &input.value, false))
            .map_err(|error| at_line(input.line, &error))?;
        if let ([Selector::Name(name)], Some(buffer)) = (&input.path[..], binder.bound.buffers.last_mut()) {
            binder.addresses.push((name.clone(), buffer.address()));
        }
    }
    Ok(binder.bound)
}

impl Binder<'_> {
    fn find(&self, roots: &[(String, Node)], position: usize, path: &[Selector]) -> Result<Node, String> {
        let [Selector::Name(name), path @ ..] = path else {
            return roots
                .get(position)
                .map(|(_, node)| node.clone())
                .ok_or("there is no parameter at its position".into());
        };
        let is_named =
            |full: &str| full.strip_suffix(name.as_str()).is_some_and(|scope| scope.ends_with(['.', ':']));
        let root = roots
            .iter()
            .find(|(full, _)| full == name)
            .or_else(|| roots.iter().find(|(full, _)| is_named(full)));
        let (_, root) = root.ok_or_else(|| format!("there is no parameter `{name}`"))?;
        path.iter().try_fold(root.clone(), |node, selector| {
            let node = self.inside_blocks(node);
            Ok(self.member(&node, self.select(node.layout.ty, selector)?))
        })
    }

    fn select(&self, ty: TypeId, selector: &Selector) -> Result<u32, String> {
        let (found, wanted) = match (selector, &self.types[ty]) {
            (Selector::Name(name), Type::Struct(record)) => (
                record.fields.iter().position(|field| field.name == *name).map(|index| index as u32),
                name.clone(),
            ),
            (Selector::Name(name), _) => (None, name.clone()),
            (&Selector::Index(index), _) => (
                Some(index).filter(|&index| index < self.types.member_count(ty).unwrap_or(0)),
                index.to_string(),
            ),
        };
        found.ok_or_else(|| format!("`{}` has no member `{wanted}`", self.types.display(ty)))
    }

    fn member(&self, node: &Node, index: u32) -> Node {
        let mut layout = node.layout.member(self.types, index).1;
        if let Some(StructRole::ConstantBuffer(rules) | StructRole::ParameterBlock(rules)) = self.role(node) {
            layout.rules = rules;
        }
        Node { parameter: node.parameter, path: [&node.path[..], &[index]].concat(), layout }
    }

    fn role(&self, node: &Node) -> Option<StructRole> {
        if let Type::Struct(record) = &self.types[node.layout.ty] { Some(record.role) } else { None }
    }

    fn inside_blocks(&self, node: Node) -> Node {
        match self.role(&node) {
            None | Some(StructRole::Plain) => node,
            Some(_) => self.inside_blocks(self.member(&node, 0)),
        }
    }

    fn assign(&mut self, node: &Node, value: &Value, is_output: bool) -> Result<(), String> {
        let node = self.inside_blocks(node.clone());
        let (ty, count) = (node.layout.ty, self.types.member_count(node.layout.ty).unwrap_or(0));
        match value {
            Value::Out(value) => return self.assign(&node, value, true),
            Value::New(name, value) => {
                return self
                    .with_concrete(ty, name, value)
                    .and_then(|value| self.assign(&node, &value, is_output));
            }
            Value::Texture(_, sampler) if self.types.combined_texture(ty).is_some() => {
                self.assign(&self.member(&node, 0), value, is_output)?;
                return self.assign(&self.member(&node, 1), &Value::Word(sampler.bits()), false);
            }
            Value::Counted(elements, _) if count == 0 => return self.assign(&node, elements, is_output),
            // The library's buffers that have a counter are structs of two.
            Value::Counted(elements, first) => {
                self.assign(&self.member(&node, 0), elements, is_output)?;
                return self.assign(
                    &self.member(&node, 1),
                    &Value::Buffer(first.to_le_bytes().into()),
                    false,
                );
            }
            Value::Buffer(_) | Value::Linked(..) if ty == TypeId::scalar(Scalar::U64) => {
                let bytes = self.contents(node.layout, value)?;
                let mut buffer =
                    TestBuffer { bytes, texture: None, is_output, is_pointed_to: true, scalar: None };
                let address = Value::Bytes(buffer.address().to_le_bytes().into());
                self.bound.buffers.push(buffer);
                return self.assign(&node, &address, false);
            }
            _ => {}
        }
        if let Type::Buffer(buffer) = self.types[ty] {
            let bytes = self.contents(self.module.layout_of(buffer.element, buffer.rules), value)?;
            let scalar = self.component(buffer.element);
            self.give(&node, TestBuffer { bytes, texture: None, is_output, is_pointed_to: false, scalar });
            return Ok(());
        }
        if let Type::Texture(declared) = self.types[ty] {
            let texture = Some(TestTexture::for_parameter(declared, value)?);
            let scalar = Some(declared.scalar);
            self.give(
                &node,
                TestBuffer { bytes: Vec::new(), texture, is_output, is_pointed_to: false, scalar },
            );
            return Ok(());
        }
        if let Some((SlotKind::Data { offset, layout }, rest)) = self.slot_of(&node) {
            let (offset, layout) = rest.iter().fold((offset, layout), |(offset, layout), &index| {
                let (more, member) = layout.member(self.types, index);
                (offset + more, member)
            });
            let mut data = std::mem::take(&mut self.bound.data);
            let encoded = self.encode(layout, value, &mut data[offset as usize..]);
            self.bound.data = data;
            return encoded;
        }
        match value {
            Value::Buffer(_) => Err(format!("a `{}` cannot be given a buffer", self.types.display(ty))),
            // The kernel does not use it.
            _ if (self.types.is_plain_data(ty) || count == 0) && node.parameter.is_none() => Ok(()),
            Value::List(members) => self
                .each_member(ty, members)?
                .into_iter()
                .try_for_each(|(index, value)| self.assign(&self.member(&node, index), value, is_output)),
            Value::Bytes(bytes) => (0..count).try_for_each(|index| {
                let (offset, member) =
                    (node.layout.member(self.types, index).0 as usize, self.member(&node, index));
                if matches!(
                    self.types[member.layout.ty],
                    Type::Buffer(_) | Type::Texture(_) | Type::Sampler { .. }
                ) {
                    return Ok(());
                }
                self.assign(&member, &Value::Bytes(bytes.get(offset..).unwrap_or_default().into()), false)
            }),
            _ => Err(format!("a `{}` cannot be given a number", self.types.display(ty))),
        }
    }

    fn give(&mut self, node: &Node, buffer: TestBuffer) {
        if let Some((SlotKind::Buffer { index, .. }, _)) = self.slot_of(node) {
            self.bound.slots[index as usize] = Some(self.bound.buffers.len());
        }
        self.bound.buffers.push(buffer);
    }

    /// A value of the type `name` as a `ty`, which is that type or an interface.
    fn with_concrete(&self, ty: TypeId, name: &str, value: &Value) -> Result<Value, String> {
        let mut known = self.module.dynamic_types.iter().filter(|known| known.interface == ty).peekable();
        if known.peek().is_none() {
            return Ok(value.clone());
        }
        let spelled = |name: &str| name.replace(' ', "").replace("::", ".");
        let found = known.find(|known| spelled(&known.name) == spelled(name));
        let found = found.ok_or_else(|| format!("`{name}` is no `{}`", self.types.display(ty)))?;
        let mut content = value.clone();
        if self.types.member(ty, found.field) != found.ty {
            let layout = Layout::new(found.ty, Rules::C, MatrixOrder::RowMajor);
            let mut bytes = vec![0; layout.extent(self.types).size as usize];
            self.encode(layout, value, &mut bytes)?;
            content = Value::Bytes(bytes);
        }
        let Type::Struct(record) = &self.types[ty] else { unreachable!("an interface value is a struct") };
        let field = record.fields[found.field as usize].name.clone();
        Ok(Value::List(vec![(Some("id".into()), Value::Word(found.id)), (Some(field), content)]))
    }

    /// The slot that holds a node, and the members that lead from there to it.
    fn slot_of<'n>(&self, node: &'n Node) -> Option<(SlotKind, &'n [u32])> {
        let mut slots = self.interface.slots.iter().filter(|slot| Some(slot.parameter) == node.parameter);
        slots.find_map(|slot| Some((slot.kind, node.path.strip_prefix(slot.path.as_slice())?)))
    }

    fn each_member<'v>(
        &self,
        ty: TypeId,
        members: &'v [(Option<String>, Value)],
    ) -> Result<Vec<(u32, &'v Value)>, String> {
        let is_empty = |index| self.types.member_count(self.types.member(ty, index)) == Some(0);
        let (count, mut next) = (self.types.member_count(ty).unwrap_or(0), 0);
        let place = |(name, value): &'v (Option<String>, Value)| {
            // A member that holds nothing may be left out.
            while next < count && is_empty(next) && !matches!(value, Value::List(_) | Value::New(..)) {
                next += 1;
            }
            let index = self.select(ty, &name.clone().map_or(Selector::Index(next), Selector::Name))?;
            next = index + 1;
            Ok((index, value))
        };
        members.iter().map(place).collect()
    }

    /// The bytes of a buffer whose elements lie in `layout`.
    fn contents(&self, layout: Layout, value: &Value) -> Result<Vec<u8>, String> {
        match value {
            Value::Buffer(bytes) => Ok(bytes.clone()),
            Value::Texture(texture, _) if let Some(bytes) = texture.buffer_bytes() => Ok(bytes.into()),
            Value::Linked(bytes, links) => {
                links.iter().try_fold(bytes.clone(), |mut bytes, (offset, name)| {
                    let known = self.addresses.iter().find(|(known, _)| known == name);
                    let (_, address) =
                        known.ok_or_else(|| format!("no earlier buffer is called `{name}`"))?;
                    let word =
                        bytes.get_mut(*offset..offset + 8).ok_or("an address needs a stride of 4 or more")?;
                    word.copy_from_slice(&address.to_le_bytes());
                    Ok(bytes)
                })
            }
            Value::List(elements) => {
                let stride = layout.extent(self.types).stride() as usize;
                let mut bytes = vec![0; stride * elements.len()];
                for (index, (_, element)) in elements.iter().enumerate() {
                    self.encode(layout, element, &mut bytes[index * stride..])?;
                }
                Ok(bytes)
            }
            _ => Err("a buffer takes a `ubuffer` or a list of elements".into()),
        }
    }

    /// Writes plain data at the start of `into`.
    fn encode(&self, layout: Layout, value: &Value, into: &mut [u8]) -> Result<(), String> {
        let mut copy = |bytes: &[u8]| {
            let length = bytes.len().min(layout.extent(self.types).size as usize);
            into[..length].copy_from_slice(&bytes[..length]);
            Ok(())
        };
        match value {
            Value::Word(word) => copy(&word.to_le_bytes()),
            Value::Bytes(bytes) => copy(bytes),
            Value::List(members) => {
                self.each_member(layout.ty, members)?.into_iter().try_for_each(|(index, value)| {
                    let (offset, member) = layout.member(self.types, index);
                    self.encode(member, value, &mut into[offset as usize..])
                })
            }
            Value::New(name, value) => {
                self.encode(layout, &self.with_concrete(layout.ty, name, value)?, into)
            }
            _ => Err(format!("a `{}` cannot be given a buffer", self.types.display(layout.ty))),
        }
    }

    fn component(&self, ty: TypeId) -> Option<Scalar> {
        match self.types[ty] {
            Type::Scalar(scalar) | Type::Vector(scalar, _) | Type::Matrix { scalar, .. } => Some(scalar),
            _ => None,
        }
    }
}
