//! The parameters and entry points of a shader, as the JSON that slangc's `-reflection-json` writes.

mod entry_points;

use serde_json::{Value, json};
use slang_diagnostics::Diagnostic;
use slang_ir::layout::{Layout, Rules};
use slang_ir::{
    Access, BufferType, Field, ImageFormat, KernelId, Module, ParameterSource, Partition, Scalar, Space,
    StructRole, StructType, Target, TextureAccess, TextureType, Type, TypeId, Types,
};

use super::scheme::Container;
use super::{
    Counts, Kind, Parameter, Plan, Position, Scheme, Scope, data_struct, data_type, has_data, is_plain,
};
use crate::Options;

pub(crate) fn reflect(
    module: &Module,
    ids: &[KernelId],
    target: Target,
    options: &Options,
) -> Result<Value, Diagnostic> {
    let plan = Plan::new(module, ids.iter().map(|&id| &module.kernels[id]), target, options)?;
    let mut mirror = Mirror { types: module.types.clone(), module };
    let mut placed = mirror.scope(&plan.globals).into_iter();
    let parameters = module.globals.values().filter_map(|global| match global.space {
        Space::Parameter(_) => placed.next(),
        Space::Specialization(index) => {
            let (kind, ty) = ("specializationConstant", mirror.numeric(global.ty));
            let ty = with(ty, "sizes", json!([{ "kind": kind, "value": 1 }]));
            Some(json!({ "name": global.name, "binding": { "kind": kind, "index": index }, "type": ty }))
        }
        _ => None,
    });
    let parameters: Vec<_> = parameters.collect();
    let entries = ids.iter().zip(&plan.entries).map(|(&id, scope)| {
        with(
            mirror.entry_point(&module.kernels[id], scope),
            "bindings",
            usage(module, id, target, &parameters),
        )
    });
    Ok(
        json!({ "parameters": parameters, "entryPoints": entries.collect::<Vec<_>>(), "bindlessSpaceIndex": plan.free_set }),
    )
}

/// The bindings of the global parameters again, each with whether a kernel reaches it.
fn usage(module: &Module, kernel: KernelId, target: Target, parameters: &[Value]) -> Vec<Value> {
    let partition = Partition::new(module, &[kernel], target).ok();
    let reached = partition
        .iter()
        .flat_map(|own| own.module().kernels.ids().flat_map(|id| &own.interface(id).parameters));
    let reached: Vec<_> =
        reached.filter(|own| matches!(own.source, ParameterSource::Global(_))).map(|own| &own.name).collect();
    let globals = module
        .globals
        .values()
        .filter(|global| matches!(global.space, Space::Parameter(_) | Space::Specialization(_)));
    let described = globals.zip(parameters).map(|(global, parameter)| {
        let bindings = parameter
            .get("binding")
            .into_iter()
            .chain(parameter["bindings"].as_array().into_iter().flatten());
        let bindings = bindings.map(|binding| {
            let is_tracked = Kind::ALL
                .into_iter()
                .any(|kind| kind != Kind::PushConstant && binding["kind"] == kind_name(kind));
            with_if(binding.clone(), "used", is_tracked.then(|| u32::from(reached.contains(&&global.name))))
        });
        with_bindings(json!({ "name": parameter["name"] }), bindings.collect())
    });
    described.collect()
}

struct Mirror<'m> {
    module: &'m Module,
    /// The module's, and the structs of plain data that are made on the way.
    types: Types,
}

/// How a part of a parameter is stored.
#[derive(Clone, Copy)]
struct Storage {
    scheme: Scheme,
    /// The offset and layout of its plain data.
    data: Option<(u32, Layout)>,
    /// What the numbers of its fields start at.
    start: Counts,
    /// How many elements the arrays around it have.
    repeats: u32,
}

fn with(mut object: Value, key: &str, value: impl Into<Value>) -> Value {
    object[key] = value.into();
    object
}

fn with_if(object: Value, key: &str, value: Option<impl Into<Value>>) -> Value {
    value.into_iter().fold(object, |object, value| with(object, key, value))
}

/// One binding stands alone, and several in a list.
fn with_bindings(object: Value, mut bindings: Vec<Value>) -> Value {
    match bindings.len() {
        0 => object,
        1 => with(object, "binding", bindings.remove(0)),
        _ => with(object, "bindings", bindings),
    }
}

fn kind_name(kind: Kind) -> &'static str {
    match kind {
        Kind::ConstantBuffer => "constantBuffer",
        Kind::ShaderResource => "shaderResource",
        Kind::UnorderedAccess => "unorderedAccess",
        Kind::Sampler => "samplerState",
        Kind::Slot => "descriptorTableSlot",
        Kind::PushConstant => "pushConstantBuffer",
        Kind::Attachment => "inputAttachmentIndex",
        Kind::Set => "subElementRegisterSpace",
    }
}

fn numbered(kind: &str, set: u32, index: u32, count: u32) -> Value {
    let binding = with_if(json!({ "kind": kind, "index": index }), "space", (set != 0).then_some(set));
    with_if(binding, "count", (count != 1).then_some(count))
}

/// slangc leaves out generic arguments, and has no name for the contents of a `cbuffer`.
fn struct_name(record: &StructType) -> Option<&str> {
    let name = record.name.split('<').next()?.rsplit(['.', ':']).next()?;
    (!name.contains(' ')).then_some(name)
}

impl Mirror<'_> {
    fn scope(&mut self, scope: &Scope) -> Vec<Value> {
        let whole = scope.buffer.zip(data_struct(&mut self.types, "", scope.fields()));
        let data = self.field_data(
            whole.map(|(buffer, ty)| self.module.layout_of(ty, buffer.rules)),
            &scope.fields(),
            false,
        );
        scope
            .parameters
            .iter()
            .zip(data)
            .map(|(parameter, data)| self.parameter(parameter, scope.start, data))
            .collect()
    }

    fn parameter(&mut self, parameter: &Parameter, start: Counts, data: Option<(u32, Layout)>) -> Value {
        let (mut at, mut ty, scheme) = (parameter.at, parameter.ty, parameter.scheme);
        for kind in parameter.counts.kinds().filter(|&kind| parameter.stated_place(kind).is_none()) {
            at.index[kind] -= start[kind];
        }
        if parameter.is_pushed() && scheme.container(&self.types, ty, true).is_none() {
            let (role, fields) =
                (StructRole::ConstantBuffer(self.module.layout.uniform), vec![Field::new("", ty)]);
            ty = self.types.intern(Type::Struct(StructType { name: String::new(), role, fields }.into()));
        }
        let described = match scheme.container(&self.types, ty, parameter.is_pushed()) {
            Some(container) => self.container(ty, container),
            None => self.ty(ty, Storage { scheme, data, start: Counts::default(), repeats: 1 }),
        };
        let name = parameter.name.rsplit(['.', ':']).next();
        let described = with_if(
            json!({ "name": name, "type": described }),
            "format",
            self.format(parameter).map(ImageFormat::name),
        );
        with_bindings(described, self.bindings(parameter.counts, at, data))
    }

    /// slangc gives a texture of integers the format of its texels, and leaves that of floats open.
    fn format(&self, parameter: &Parameter) -> Option<ImageFormat> {
        let stated = self.module.formats.iter().find(|stated| stated.name == parameter.name);
        stated.map(|stated| stated.format).or_else(|| match self.types[parameter.ty] {
            Type::Texture(texture) if !texture.scalar.is_float() && texture.lanes != 3 => {
                Some(ImageFormat::natural(texture))
            }
            _ => None,
        })
    }

    /// `is_whole` if the struct of data has every field, and not only those with any bytes.
    fn field_data(
        &self,
        whole: Option<Layout>,
        fields: &[Field],
        is_whole: bool,
    ) -> Vec<Option<(u32, Layout)>> {
        let mut placed = whole.into_iter().flat_map(|whole| whole.fields(&self.types));
        let data = fields.iter().map(|field| {
            let has_data = has_data(&self.types, field.ty);
            (is_whole || has_data).then(|| placed.next()).flatten().filter(|_| has_data)
        });
        data.collect()
    }

    fn bindings(&self, counts: Counts, at: Position, data: Option<(u32, Layout)>) -> Vec<Value> {
        let uniform = data.map(|(offset, layout)| {
            let has_elements = matches!(self.types[layout.ty], Type::Array(..) | Type::Vector(..));
            let stride = if has_elements { layout.elements(&self.types).0 } else { 0 };
            json!({ "kind": "uniform", "offset": offset, "size": layout.extent(&self.types).size, "elementStride": stride })
        });
        counts
            .kinds()
            .map(|kind| numbered(kind_name(kind), at.set[kind], at.index[kind], counts[kind]))
            .chain(uniform)
            .collect()
    }

    fn sizes(&self, counts: Counts, data: Option<Layout>) -> Value {
        let uniform = data.map(|layout| layout.extent(&self.types));
        let uniform = uniform
            .map(|extent| json!({ "kind": "uniform", "value": extent.size, "alignment": extent.align }));
        counts
            .kinds()
            .map(|kind| json!({ "kind": kind_name(kind), "value": counts[kind] }))
            .chain(uniform)
            .collect()
    }

    fn ty(&mut self, ty: TypeId, storage: Storage) -> Value {
        let (scheme, layout) = (storage.scheme, storage.data.map(|(_, layout)| layout));
        if let Some(container) = scheme.container(&self.types, ty, false) {
            return self.container(ty, container);
        }
        let described = match (self.types[ty].clone(), self.types.combined_texture(ty)) {
            (Type::Texture(texture), _) | (_, Some(texture)) => self.texture(texture),
            (Type::Sampler { .. }, _) => json!({ "kind": "samplerState" }),
            (Type::Buffer(buffer), _) => self.buffer(buffer, scheme),
            (Type::Array(element, length), _) => {
                let data = layout.map(|layout| layout.elements(&self.types));
                let repeats = storage.repeats.saturating_mul(length);
                let element = self.ty(element, Storage { data, repeats, ..storage });
                let array = json!({ "kind": "array", "elementCount": length, "elementType": element });
                with_if(array, "uniformStride", data.map(|(stride, _)| stride))
            }
            _ if let Some(element) = self.types.unsized_element(ty) => {
                json!({ "kind": "array", "elementCount": 0, "elementType": self.ty(element, storage) })
            }
            _ if self.types.is_subpass_input(ty) => {
                json!({ "kind": "resource", "baseShape": "textureSubpass" })
            }
            (Type::Struct(record), _) => self.record(ty, &record, storage),
            _ => self.numeric(ty),
        };
        with(described, "sizes", self.sizes(scheme.counts(&self.types, ty), layout))
    }

    fn record(&mut self, ty: TypeId, record: &StructType, storage: Storage) -> Value {
        let (scheme, name) = (storage.scheme, struct_name(record));
        let access = [("AppendStructuredBuffer", "append"), ("ConsumeStructuredBuffer", "consume")]
            .into_iter()
            .find(|known| Some(known.0) == name);
        if let Some(((_, access), field)) = access.zip(record.fields.first())
            && let Type::Buffer(buffer) = self.types[field.ty]
        {
            return with(self.buffer(buffer, scheme), "access", access);
        }
        if let (Some("Atomic"), [value]) = (name, &record.fields[..]) {
            return self.numeric(value.ty);
        }
        let data = self.field_data(
            storage.data.map(|(_, layout)| layout),
            &record.fields,
            is_plain(&self.types, ty),
        );
        let mut at = Position { index: storage.start, ..Position::default() };
        let fields = record.fields.iter().zip(data).map(|(field, data)| {
            let counts = scheme.counts(&self.types, field.ty);
            let described = self.ty(field.ty, Storage { data, start: Counts::default(), ..storage });
            at.set[Kind::Set] = at.index[Kind::Set] - storage.start[Kind::Set];
            let bindings = self.bindings(counts, at, data);
            at.index = at.index + scheme.repeated(counts, storage.repeats);
            with_bindings(json!({ "name": field.name, "type": described }), bindings)
        });
        with_if(json!({ "kind": "struct", "fields": fields.collect::<Vec<_>>() }), "name", name)
    }

    fn container(
        &mut self,
        ty: TypeId,
        Container { buffer, has_set, rules, scheme, counts }: Container,
    ) -> Value {
        let Type::Struct(record) = self.types[ty].clone() else { unreachable!("a block is a struct") };
        let contents = &record.fields[0];
        let order = contents.matrix_order.unwrap_or(self.module.layout.matrix_order);
        let data = data_type(&mut self.types, contents.ty).map(|ty| (0, Layout::new(ty, rules, order)));
        let own = Counts::one(buffer) + Counts::one(has_set.then_some(Kind::Set));
        let storage = Storage { scheme, data, start: Counts::default(), repeats: 1 };
        let after = Position { index: own, ..Position::default() };
        let element = json!({ "type": self.ty(contents.ty, storage) });
        json!({
            "kind": if matches!(record.role, StructRole::ParameterBlock(_)) { "parameterBlock" } else { "constantBuffer" },
            "elementType": self.ty(contents.ty, Storage { start: own, ..storage }),
            "containerVarLayout": with_bindings(json!({}), self.bindings(own, Position::default(), None)),
            "elementVarLayout": with_bindings(element, self.bindings(scheme.counts(&self.types, contents.ty), after, data)),
            "sizes": self.sizes(counts, None),
        })
    }

    fn buffer(&mut self, buffer: BufferType, scheme: Scheme) -> Value {
        let shape = if buffer.is_raw { "byteAddressBuffer" } else { "structuredBuffer" };
        let described = json!({ "kind": "resource", "baseShape": shape });
        let element = (!buffer.is_raw).then(|| self.element(buffer.element, buffer.rules, scheme));
        with_if(
            with_if(described, "resultType", element),
            "access",
            (buffer.access == Access::ReadWrite).then_some("readWrite"),
        )
    }

    fn element(&mut self, ty: TypeId, rules: Rules, scheme: Scheme) -> Value {
        let data = has_data(&self.types, ty).then(|| (0, self.module.layout_of(ty, rules)));
        self.ty(ty, Storage { scheme, data, start: Counts::default(), repeats: 1 })
    }

    fn texture(&self, texture: TextureType) -> Value {
        let shape =
            ["texture1D", "texture2D", "texture3D", "textureCube", "textureBuffer"][texture.shape as usize];
        let texel = self.numeric(TypeId::vector(texture.scalar, texture.lanes));
        let access = match texture.access {
            TextureAccess::Read => None,
            TextureAccess::ReadWrite => Some("readWrite"),
            TextureAccess::Write => Some("write"),
        };
        let described =
            with_if(json!({ "kind": "resource", "baseShape": shape, "resultType": texel }), "access", access);
        let flags = [
            ("array", texture.arrayed),
            ("multisample", texture.multisampled),
            ("combined", texture.combined),
        ];
        flags
            .into_iter()
            .fold(described, |described, (key, is_set)| with_if(described, key, is_set.then_some(true)))
    }

    fn numeric(&self, ty: TypeId) -> Value {
        let scalar = |scalar: Scalar| {
            let family = if scalar.is_float() {
                "float"
            } else if scalar.is_signed() {
                "int"
            } else {
                "uint"
            };
            let name =
                if scalar == Scalar::Bool { "bool".into() } else { format!("{family}{}", scalar.bits()) };
            json!({ "kind": "scalar", "scalarType": name })
        };
        match self.types[ty] {
            Type::Scalar(own) => scalar(own),
            Type::Vector(own, lanes) => {
                json!({ "kind": "vector", "elementCount": lanes, "elementType": scalar(own) })
            }
            Type::Matrix { scalar: own, rows, columns } => {
                json!({ "kind": "matrix", "rowCount": rows, "columnCount": columns, "elementType": scalar(own) })
            }
            _ => json!({ "kind": "pointer" }),
        }
    }
}
