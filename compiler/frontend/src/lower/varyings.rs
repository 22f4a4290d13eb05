//! Cuts the varying parameters and the result of an entry point into scalars and vectors, and says
//! where each comes from or goes.

use std::ops::Range;

use slang_diagnostics::{Code, Diagnostic, Span};
use slang_ir::layout::MatrixOrder;
use slang_ir::{BuiltIn, Declared, KernelKind, Scalar, Semantic, SystemValue, Type, TypeId};
use slang_syntax::ast::{Attribute, Decl, DeclKind, Modifiers, Name};

use super::Lowered;
use super::function::Lowering;
use crate::check::system_value;
use crate::defs::DefId;
use crate::tree::Mode;
use crate::ty::{Head, Ty};

/// Far more than any device has.
const MAX_LOCATIONS: u32 = 1024;

/// A parameter, result or field.
#[derive(Clone, Copy)]
pub(super) struct Written<'a> {
    pub name: Name<'a>,
    pub ty: Ty<'a>,
    pub semantic: Option<Name<'a>>,
    pub modifiers: Modifiers,
    pub attributes: &'a [Attribute<'a>],
    /// Where the arguments of the attributes are looked up.
    pub scope: DefId,
}

impl<'a> Written<'a> {
    pub fn new(decl: &Decl<'a>, ty: Ty<'a>, scope: DefId) -> Self {
        let semantic = match decl.kind {
            DeclKind::Variable(variable) => variable.semantic,
            DeclKind::Function(function) => function.semantic,
            _ => None,
        };
        Self { name: decl.name, ty, semantic, modifiers: decl.modifiers, attributes: decl.attributes, scope }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Route {
    /// The location counts from that of the parameter. `is_stated` if `[vk::location]` gave it.
    Location {
        location: u32,
        index: Option<u32>,
        is_stated: bool,
    },
    BuiltIn(BuiltIn),
    System(SystemValue),
}

/// A scalar or vector in a parameter or result.
#[derive(Clone)]
pub(super) struct Leaf {
    pub name: String,
    pub span: Span,
    /// The members that lead to it.
    pub path: Vec<u32>,
    /// Set if the path leads to a matrix, of which this is a column.
    pub column: Option<u32>,
    pub ty: TypeId,
    pub route: Route,
    pub semantic: Option<Semantic>,
    /// The innermost that say how it is interpolated.
    pub modifiers: Modifiers,
}

/// One parameter or result, in one direction.
pub(super) struct Cut {
    pub declared: Declared,
    pub leaves: Vec<Leaf>,
    /// Its `[vk::location]`.
    pub stated: Option<u32>,
    /// How many locations it takes.
    pub size: u32,
}

/// What a part takes over from the declarations around it.
#[derive(Clone)]
struct Context<'a> {
    name: String,
    span: Span,
    path: Vec<u32>,
    semantic: Option<Name<'a>>,
    modifiers: Modifiers,
    matrix_order: MatrixOrder,
    index: Option<u32>,
    is_stated: bool,
}

struct Cutter<'a, 'l, 'p> {
    lowering: &'l mut Lowering<'a, 'p>,
    kind: KernelKind,
    is_output: bool,
    leaves: Vec<Leaf>,
    /// How many leaves have had the present semantic.
    counted: u32,
    location: u32,
}

impl<'a> Lowering<'a, '_> {
    pub(super) fn cut(&mut self, written: Written<'a>, kind: KernelKind, is_output: bool) -> Lowered<Cut> {
        let outermost = Context {
            name: written.name.text.into(),
            span: written.name.span,
            path: Vec::new(),
            semantic: None,
            modifiers: Modifiers::default(),
            matrix_order: self.b.module.layout.matrix_order,
            index: None,
            is_stated: false,
        };
        let stated = self.stated_number(written.attributes, "vk_location", written.scope)?;
        let mut cutter =
            Cutter { lowering: self, kind, is_output, leaves: Vec::new(), counted: 0, location: 0 };
        let declared = cutter.declaration(written, Context { is_stated: stated.is_some(), ..outermost })?;
        Ok(Cut { declared, leaves: cutter.leaves, stated, size: cutter.location })
    }

    /// The first argument of an attribute, which counts something.
    pub(super) fn stated_number(
        &mut self,
        attributes: &[Attribute<'a>],
        name: &str,
        scope: DefId,
    ) -> Lowered<Option<u32>> {
        let attribute = attributes.iter().find(|attribute| attribute.name.text == name);
        attribute.map(|attribute| self.count_in(attribute, 0, scope)).transpose()
    }

    pub(super) fn count_in(
        &mut self,
        attribute: &Attribute<'a>,
        position: usize,
        scope: DefId,
    ) -> Lowered<u32> {
        let value =
            attribute.args.get(position).and_then(|arg| self.checker.attribute_value(scope, arg).as_int());
        let number = value.filter(|value| (0..1 << 30).contains(value)).map(|value| value as u32);
        let message = "this attribute takes numbers from 0 to 2^30 - 1";
        number.ok_or_else(|| Diagnostic::error(Code::InvalidAttribute, message).at(attribute.name.span))
    }

    /// Whether `written`, or any field of it, has a system value of compute kernels.
    pub(super) fn has_system_value(&mut self, written: Written<'a>) -> bool {
        let is_supplied =
            |field: Written<'a>| field.semantic.is_some_and(|name| system_value(name.text).is_some());
        is_supplied(written)
            || self.written_fields(written).into_iter().flatten().any(|field| self.has_system_value(field))
    }

    fn written_fields(&mut self, outer: Written<'a>) -> Option<Vec<Written<'a>>> {
        let item = self.checker.as_struct(outer.ty)?;
        let fields = self.checker.fields(item.def).iter().map(|field| {
            let ty = self.checker.instantiate(field.ty, item);
            match field.def {
                Some(def) => Written::new(self.checker.defs[def].syntax, ty, def),
                None => Written::new(
                    &Decl::new(Name { text: "base", ..outer.name }, DeclKind::Error),
                    ty,
                    item.def,
                ),
            }
        });
        Some(fields.collect())
    }
}

impl<'a> Cutter<'a, '_, '_> {
    fn declaration(&mut self, written: Written<'a>, mut context: Context<'a>) -> Lowered<Declared> {
        if !self.lowering.checker.defs.is_library(written.scope) {
            context.span = written.name.span;
        }
        let is_system =
            |name: &Name<'_>| name.text.get(..3).is_some_and(|start| start.eq_ignore_ascii_case("sv_"));
        // The semantic of a struct numbers its fields, whatever they call themselves.
        let own = written.semantic.filter(|own| context.semantic.is_none() || is_system(own));
        let outer_count = own.map(|_| std::mem::take(&mut self.counted));
        context.semantic = own.or(context.semantic);
        if written.modifiers.has(Modifiers::INTERPOLATION) {
            context.modifiers = written.modifiers;
        }
        if written.modifiers.has(Modifiers::ROW_MAJOR | Modifiers::COLUMN_MAJOR) {
            let by_rows = written.modifiers.has(Modifiers::ROW_MAJOR);
            context.matrix_order = if by_rows { MatrixOrder::RowMajor } else { MatrixOrder::ColumnMajor };
        }
        context.index =
            self.lowering.stated_number(written.attributes, "vk_index", written.scope)?.or(context.index);
        let declared = self.part(written, &context)?;
        self.counted = outer_count.unwrap_or(self.counted);
        Ok(declared)
    }

    fn part(&mut self, written: Written<'a>, context: &Context<'a>) -> Lowered<Declared> {
        let ty = self.lowering.ir_type(written.ty)?;
        let (first, semantic) = (self.location, self.semantic(context));
        let member = |index: u32, name: &dyn std::fmt::Display| Context {
            name: format!("{}_{name}", context.name),
            path: [&context.path[..], &[index]].concat(),
            ..context.clone()
        };
        let mut members = Vec::new();
        let has_bit_fields = self.lowering.program.representations.has_bit_fields(written.ty);
        match (self.lowering.b.module.types[ty].clone(), self.lowering.written_fields(written)) {
            (Type::Scalar(_) | Type::Vector(..), _) => self.leaf(written.ty, ty, None, context)?,
            (Type::Matrix { scalar, rows, columns }, _)
                if context.matrix_order == MatrixOrder::ColumnMajor =>
            {
                for column in 0..columns {
                    let context = Context { path: context.path.clone(), ..member(column, &column) };
                    self.leaf(written.ty, TypeId::vector(scalar, rows), Some(column), &context)?;
                }
            }
            (Type::Matrix { scalar, rows, columns }, _) => {
                for row in 0..rows {
                    self.leaf(written.ty, TypeId::vector(scalar, columns), None, &member(row, &row))?;
                }
            }
            (Type::Array(_, length), _) if written.ty.head == Head::Array && length <= MAX_LOCATIONS => {
                for index in 0..length {
                    let element =
                        self.part(Written { ty: written.ty.args[0], ..written }, &member(index, &index))?;
                    members.extend((index == 0).then_some(element));
                }
            }
            (Type::Struct(record), Some(fields))
                if !has_bit_fields && record.fields.len() == fields.len() =>
            {
                let (mut end, mut states) = (first, None);
                for (field, index) in fields.into_iter().zip(0..) {
                    let stated = self.lowering.stated_number(field.attributes, "vk_location", field.scope)?;
                    let (mut context, known) = (member(index, &field.name.text), self.leaves.len());
                    context.is_stated |= stated.is_some();
                    self.location = stated.map_or(end, |stated| first + stated);
                    members.push(self.declaration(field, context)?);
                    if self.leaves[known..].iter().any(|leaf| matches!(leaf.route, Route::Location { .. })) {
                        end = end.max(self.location);
                        if *states.get_or_insert(stated.is_some()) != stated.is_some() {
                            let message = "either every field with a location has `[vk::location]`, or none";
                            return Err(
                                Diagnostic::error(Code::InvalidEntryPoint, message).at(field.name.span)
                            );
                        }
                    }
                }
                self.location = end;
            }
            _ => {
                let message =
                    format!("a `{}` cannot pass between stages", self.lowering.checker.show(written.ty));
                let error = Diagnostic::error(Code::InvalidEntryPoint, message).at(context.span);
                return Err(error.help("mark the parameter `uniform` if the application sets it"));
            }
        }
        let mut locations: [Range<u32>; 2] = [0..0, 0..0];
        locations[usize::from(self.is_output)] = first..self.location;
        Ok(Declared {
            name: written.name.text.into(),
            ty,
            semantic,
            locations,
            index: context.index.unwrap_or(0),
            members,
        })
    }

    fn semantic(&self, context: &Context<'a>) -> Option<Semantic> {
        let text = context.semantic?.text;
        let name = text.trim_end_matches(|c: char| c.is_ascii_digit());
        let index = text[name.len()..].parse().unwrap_or(0u32).saturating_add(self.counted);
        Some(Semantic { name: name.to_ascii_uppercase(), index })
    }

    /// `whole` is the type that the user wrote, which may be a matrix.
    fn leaf(&mut self, whole: Ty<'a>, ty: TypeId, column: Option<u32>, context: &Context<'a>) -> Lowered<()> {
        let (semantic, span) =
            (self.semantic(context), context.semantic.map_or(context.span, |name| name.span));
        let invalid = |message: String| Err(Diagnostic::error(Code::InvalidEntryPoint, message).at(span));
        let written = context.semantic.map_or("", |name| name.text);
        if let Some(name) = context.semantic {
            let stage = ['c', 'v', 'p']
                [usize::from(self.kind.is_graphics()) + usize::from(self.kind == KernelKind::Fragment)];
            let mode = if self.is_output { Mode::Out } else { Mode::In };
            if let Some(fault) = self.lowering.checker.semantic_fault(name, stage, whole, mode) {
                return invalid(format!("`{written}` {fault}"));
            }
        }
        let system = semantic.as_ref().and_then(|semantic| semantic.name.strip_prefix("SV_"));
        let is_vertex_input = self.kind == KernelKind::Vertex && !self.is_output;
        let route = match (system_value(written), system) {
            (Some(value), _) => Route::System(value),
            _ if !self.kind.is_graphics() && context.semantic.is_none() => {
                return invalid("either every field of this has a system value, or none".into());
            }
            _ if !self.kind.is_graphics() => return invalid(format!("a compute kernel has no `{written}`")),
            (_, None) => self.next_location(ty, context),
            (_, Some("TARGET")) if self.kind == KernelKind::Fragment => self.next_location(ty, context),
            // Here these are like any other semantic.
            (_, Some("POSITION")) if is_vertex_input => self.next_location(ty, context),
            (_, Some("INSTANCEID")) if !is_vertex_input => self.next_location(ty, context),
            (_, Some(name)) => match built_in(name, self.kind, self.is_output) {
                Some(built_in) => Route::BuiltIn(built_in),
                None => {
                    let direction = if self.is_output { "output" } else { "input" };
                    return invalid(format!("`{written}` is not an {direction} of this stage"));
                }
            },
        };
        if self.location > MAX_LOCATIONS || self.leaves.len() > MAX_LOCATIONS as usize {
            let message = format!("a stage has at most {MAX_LOCATIONS} locations each way");
            return Err(Diagnostic::error(Code::Limit, message).at(context.span));
        }
        let Context { name, path, modifiers, .. } = context.clone();
        self.leaves.push(Leaf { name, span, path, column, ty, route, semantic, modifiers });
        self.counted += 1;
        Ok(())
    }

    fn next_location(&mut self, ty: TypeId, context: &Context<'a>) -> Route {
        let (scalar, lanes) = self.lowering.b.module.types.lanes(ty).unwrap_or((Scalar::F32, 1));
        let location = self.location;
        self.location += (scalar.size() * lanes).div_ceil(16);
        Route::Location { location, index: context.index, is_stated: context.is_stated }
    }
}

/// A semantic without its `SV_`, and where it stands: `v` and `f` for the inputs of the two stages,
/// `V` and `F` for their outputs.
const BUILT_INS: &[(&str, &str, BuiltIn)] = {
    use BuiltIn::*;
    &[
        ("POSITION", "Vf", Position),
        ("VERTEXID", "v", VertexId),
        ("INSTANCEID", "v", InstanceId),
        ("VULKANVERTEXID", "v", VertexIndex),
        ("VULKANINSTANCEID", "v", InstanceIndex),
        ("STARTVERTEXLOCATION", "v", BaseVertex),
        ("STARTINSTANCELOCATION", "v", BaseInstance),
        ("DRAWINDEX", "v", DrawIndex),
        ("DEVICEINDEX", "vf", DeviceIndex),
        ("VIEWID", "vf", ViewIndex),
        ("PRIMITIVEID", "f", PrimitiveId),
        ("RENDERTARGETARRAYINDEX", "Vf", Layer),
        ("VIEWPORTARRAYINDEX", "Vf", Viewport),
        ("POINTSIZE", "Vf", PointSize),
        ("POINTCOORD", "f", PointCoord),
        ("CLIPDISTANCE", "Vf", ClipDistances),
        ("CULLDISTANCE", "Vf", CullDistances),
        ("ISFRONTFACE", "f", FrontFacing),
        ("SAMPLEINDEX", "f", SampleIndex),
        ("VULKANSAMPLEPOSITION", "f", SamplePosition),
        ("COVERAGE", "fF", SampleMask),
        ("INNERCOVERAGE", "f", FullyCovered),
        ("BARYCENTRICS", "f", Barycentrics),
        ("SHADINGRATE", "Vf", ShadingRate),
        ("FRAGSIZE", "f", FragmentSize),
        ("FRAGINVOCATIONCOUNT", "f", FragmentInvocations),
        ("DEPTH", "F", Depth),
        ("DEPTHGREATEREQUAL", "F", DepthAtLeast),
        ("DEPTHLESSEQUAL", "F", DepthAtMost),
        ("STENCILREF", "F", StencilReference),
    ]
};

fn built_in(name: &str, kind: KernelKind, is_output: bool) -> Option<BuiltIn> {
    let place = if kind == KernelKind::Vertex { ['v', 'V'] } else { ['f', 'F'] }[usize::from(is_output)];
    BUILT_INS.iter().find(|row| row.0 == name && row.1.contains(place)).map(|row| row.2)
}

/// For an array of distances, the type of one.
pub(super) fn built_in_type(built_in: BuiltIn) -> TypeId {
    use BuiltIn::*;
    match built_in {
        Position => TypeId::vector(Scalar::F32, 4),
        Barycentrics => TypeId::vector(Scalar::F32, 3),
        PointCoord | SamplePosition => TypeId::vector(Scalar::F32, 2),
        PointSize | ClipDistances | CullDistances | Depth | DepthAtLeast | DepthAtMost => TypeId::F32,
        FrontFacing | FullyCovered => TypeId::BOOL,
        FragmentSize => TypeId::vector(Scalar::U32, 2),
        _ => TypeId::U32,
    }
}
