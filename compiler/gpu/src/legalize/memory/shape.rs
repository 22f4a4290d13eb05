//! Physical types that mirror logical ones.

use std::sync::Arc;

use rustc_hash::FxHashSet;
use slang_ir::layout::{Layout, MatrixOrder, Rules};
use slang_ir::{
    AtomicOp, Builder, Field, Place, Scalar, Step, StructRole, StructType, Type, TypeId, Types, ValueId,
};

use super::access::{self, Location, recast};

/// The fields that lead to a scalar, with `None` for an index.
pub(super) type AtomicPath = Vec<Option<u32>>;

/// More than any type needs. Every resource starts at a multiple of it.
const BASE_ALIGN: u32 = 32;

/// How a logical type is stored.
pub(super) struct Shape {
    pub ty: TypeId,
    kind: Kind,
}

enum Kind {
    /// It takes no bytes. Where a type is needed even so, it is `u32`.
    Nothing,
    /// A scalar or vector.
    Whole,
    /// In the first field of a struct, which pads it or marks it as atomic.
    Wrapped(Box<Shape>),
    /// A struct. Each logical field has its position among the physical ones.
    Fields(Vec<(u32, Shape)>),
    /// An array, also for a matrix by rows and for a vector that is not aligned.
    Elements(Box<Shape>),
    /// A matrix as an array of its columns.
    Columns(Box<Shape>),
}

pub(super) struct Shaper<'a> {
    pub types: &'a mut Types,
    /// By which the target will lay out the physical type.
    pub rules: Rules,
    pub atomic_paths: &'a [AtomicPath],
    /// Whether a float may be atomic. If not, it is stored as its bits.
    pub float_atomics: bool,
    pub atomics: &'a mut FxHashSet<TypeId>,
    /// Whether the target takes the offset of a field. If not, padding moves it.
    pub states_offsets: bool,
}

/// The greatest power of two that divides both.
fn common_align(align: u32, offset: u32) -> u32 {
    1 << (align | offset).trailing_zeros()
}

impl Shaper<'_> {
    pub fn whole(&mut self, layout: Layout) -> Shape {
        self.shape(layout, BASE_ALIGN, self.atomic_paths.iter().map(Vec::as_slice).collect())
    }

    /// The shape of the elements of a buffer.
    pub fn element(&mut self, layout: Layout) -> Shape {
        let paths = self.atomic_paths.iter().map(Vec::as_slice).collect();
        self.strided(layout, layout.extent(self.types).stride(), BASE_ALIGN, paths)
    }

    /// The struct that stands for an atomic scalar.
    pub fn atomic(&mut self, scalar: TypeId) -> TypeId {
        let mut record = Record::default();
        record.push(self, "atomic", scalar, 0);
        let ty = record.finish(self, "<atomic>", 0);
        self.atomics.insert(ty);
        ty
    }

    fn physical(&self, ty: TypeId) -> slang_ir::layout::Extent {
        Layout::new(ty, self.rules, MatrixOrder::RowMajor).extent(self.types)
    }

    /// The data starts at a multiple of `align`, and `atomics` start here.
    fn shape(&mut self, layout: Layout, align: u32, atomics: Vec<&[Option<u32>]>) -> Shape {
        let size = layout.extent(self.types).size;
        let below = |step| atomics.iter().filter_map(|path| path.strip_prefix(&[step])).collect::<Vec<_>>();
        let stored = |scalar| if scalar == Scalar::Bool { Scalar::U32 } else { scalar };
        match self.types[layout.ty].clone() {
            _ if size == 0 => Shape { ty: TypeId::U32, kind: Kind::Nothing },
            Type::Scalar(scalar) if atomics.is_empty() => {
                Shape { ty: TypeId::scalar(stored(scalar)), kind: Kind::Whole }
            }
            Type::Scalar(scalar) => {
                let ty = if scalar.is_float() && !self.float_atomics { TypeId::U32 } else { layout.ty };
                Shape { ty: self.atomic(ty), kind: Kind::Wrapped(Box::new(Shape { ty, kind: Kind::Whole })) }
            }
            Type::Vector(scalar, lanes) if atomics.is_empty() && align >= self.physical(layout.ty).align => {
                Shape { ty: TypeId::vector(stored(scalar), lanes), kind: Kind::Whole }
            }
            Type::Matrix { scalar, rows, columns } if layout.matrix_order == MatrixOrder::ColumnMajor => {
                let column = Layout { ty: TypeId::vector(scalar, rows), ..layout };
                // A single row makes each column a scalar, one index less deep.
                let depth = usize::from(rows > 1);
                let atomics = atomics.iter().map(|_| &[None][..depth]).collect();
                let column = self.strided(column, size / columns, align, atomics);
                Shape {
                    ty: self.types.intern(Type::Array(column.ty, columns)),
                    kind: Kind::Columns(Box::new(column)),
                }
            }
            Type::Struct(logical) => {
                let (mut record, mut fields) = (Record::default(), Vec::new());
                let mut placed: Vec<_> =
                    logical.fields.iter().zip(layout.fields(self.types)).zip(0..).collect();
                // Stated offsets may come in any order.
                placed.sort_by_key(|&((_, (offset, _)), _)| offset);
                for ((field, (offset, layout)), index) in placed {
                    let shape = self.shape(
                        layout,
                        common_align(common_align(align, size), offset),
                        below(Some(index)),
                    );
                    if !matches!(shape.kind, Kind::Nothing) {
                        // Padding would be part of a stage's range of push constants.
                        let stated = field.offset.filter(|_| self.states_offsets);
                        record.end = stated.unwrap_or(record.end);
                        record.push(self, &field.name, shape.ty, offset);
                        record.fields.last_mut().into_iter().for_each(|pushed| pushed.offset = stated);
                    }
                    fields.push((index, ((record.fields.len() as u32).saturating_sub(1), shape)));
                }
                fields.sort_by_key(|&(index, _)| index);
                let fields = fields.into_iter().map(|(_, field)| field).collect();
                Shape { ty: record.finish(self, &logical.name, size), kind: Kind::Fields(fields) }
            }
            _ => {
                let (stride, element) = layout.elements(self.types);
                let element = self.strided(element, stride, align, below(None));
                let count = self.types.member_count(layout.ty).unwrap_or(0);
                Shape {
                    ty: self.types.intern(Type::Array(element.ty, count)),
                    kind: Kind::Elements(Box::new(element)),
                }
            }
        }
    }

    /// The shape of elements that must be `stride` apart.
    fn strided(&mut self, layout: Layout, stride: u32, align: u32, atomics: Vec<&[Option<u32>]>) -> Shape {
        let shape = self.shape(layout, common_align(align, stride), atomics);
        let single = self.types.intern(Type::Array(shape.ty, 1));
        if self.physical(single).size >= stride {
            return shape;
        }
        let mut record = Record::default();
        record.push(self, "value", shape.ty, 0);
        Shape { ty: record.finish(self, "Padded", stride), kind: Kind::Wrapped(Box::new(shape)) }
    }
}

/// A struct that is padded wherever the target's own rules would place a field too early.
#[derive(Default)]
struct Record {
    fields: Vec<Field>,
    end: u32,
    align: u32,
}

impl Record {
    fn push(&mut self, shaper: &Shaper, name: &str, ty: TypeId, offset: u32) {
        let extent = shaper.physical(ty);
        self.pad(extent.align, offset);
        self.fields.push(Field::new(name, ty));
        (self.end, self.align) = (offset + extent.size, self.align.max(extent.align));
    }

    fn pad(&mut self, align: u32, offset: u32) {
        while self.end.next_multiple_of(align) < offset {
            self.fields.push(Field::new("padding", TypeId::U32));
            self.end = self.end.next_multiple_of(4) + 4;
        }
    }

    fn finish(mut self, shaper: &mut Shaper, name: &str, size: u32) -> TypeId {
        self.pad(if shaper.rules == Rules::Std140 { self.align.max(16) } else { self.align }, size);
        let record = StructType { name: name.into(), role: StructRole::Plain, fields: self.fields };
        shaper.types.intern(Type::Struct(Arc::new(record)))
    }
}

/// A location in memory that has a [`Shape`].
#[derive(Clone)]
pub(super) struct Typed<'s> {
    place: Place,
    shape: &'s Shape,
    /// Set for a row of a matrix that is stored by columns. `place` is then still the matrix.
    row: Option<Step>,
}

impl<'s> Typed<'s> {
    pub fn new(mut place: Place, mut shape: &'s Shape) -> Self {
        while let Kind::Wrapped(inner) = &shape.kind {
            (place, shape) = (place.then(Step::Field(0)), inner);
        }
        Self { place, shape, row: None }
    }

    fn in_column(&self, builder: &mut Builder, shape: &'s Shape, column: Step, row: Step) -> Self {
        let column = Self::new(self.place.clone().then(column), shape);
        let is_scalar = matches!(builder.module.types[column.shape.ty], Type::Scalar(_));
        if is_scalar { column } else { column.member(builder, row) }
    }
}

impl Location for Typed<'_> {
    fn member(self, builder: &mut Builder, step: Step) -> Self {
        match (&self.shape.kind, step, self.row) {
            (Kind::Fields(fields), Step::Field(index), _) => {
                let (position, shape) = &fields[index as usize];
                Self::new(self.place.then(Step::Field(*position)), shape)
            }
            (Kind::Elements(element), ..) => Self::new(self.place.then(step), element),
            (Kind::Columns(column), _, Some(row)) => self.in_column(builder, column, step, row),
            // With one column, a row is a scalar.
            (Kind::Columns(column), ..) if builder.module.types.member_count(self.shape.ty) == Some(1) => {
                let first = Step::Index(builder.u32(0));
                self.in_column(builder, column, first, step)
            }
            (Kind::Columns(_), ..) => Self { row: Some(step), ..self },
            (Kind::Whole, ..) => Self { place: self.place.then(step), ..self },
            _ => self,
        }
    }

    fn load_whole(&self, builder: &mut Builder, ty: TypeId) -> Option<ValueId> {
        match self.shape.kind {
            Kind::Nothing => Some(builder.zero(ty)),
            Kind::Whole => {
                let stored = builder.load(self.place.clone());
                Some(recast(builder, stored, ty))
            }
            _ => None,
        }
    }

    fn store_whole(&self, builder: &mut Builder, value: ValueId) -> bool {
        if let Kind::Whole = self.shape.kind {
            let stored = recast(builder, value, builder.place_type(&self.place));
            builder.store(self.place.clone(), stored);
        }
        matches!(self.shape.kind, Kind::Whole | Kind::Nothing)
    }

    fn atomic(&self, builder: &mut Builder, op: AtomicOp, value: ValueId) -> ValueId {
        match self.shape.kind {
            Kind::Nothing => builder.zero(builder.type_of(value)),
            _ => access::atomic(builder, op, self.place.clone(), value),
        }
    }
}
