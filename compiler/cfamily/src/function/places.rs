//! Reading and writing variables and the elements of buffers.

use slang_ir::layout::{Layout, Rules};
use slang_ir::{AtomicOp, Inst, Place, Root, Space, Step, Type, TypeId, ValueId};
use slang_printing::effects::known_index;
use slang_printing::native::element_layout;
use slang_printing::values::PrintsValues;

use super::Body;
use crate::expr::Expr;
use crate::prelude::Section;
use crate::printer::Dialect;

/// A place. In host code, its indices into arrays have been checked.
pub(super) enum Located {
    Typed(Expr),
    /// An aggregate in a CUDA buffer, which can be moved this many bytes at a time.
    Wide(Expr, u32),
    /// Bytes in a layout that no C++ type has.
    Packed {
        address: String,
        layout: Layout,
    },
    /// What a pointer names, which may have been written as another type.
    Pointee {
        address: String,
        layout: Layout,
    },
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Purpose {
    Read,
    Write,
    /// Only its address is wanted.
    Point,
}

impl Body<'_, '_> {
    pub(super) fn load(&mut self, inst: &Inst, place: &Place) {
        let result = inst.result.expect("a load has a result");
        let located = self.locate(place, Purpose::Read);
        let expr = self.read(&located);
        let is_own = !self.is_reached_by_other_threads(place.root);
        if is_own && matches!(located, Located::Typed(_)) && self.uses.stable.contains(&result) {
            self.printer.type_name(self.function.type_of(result));
            self.values[result] = Some(expr);
        } else {
            self.bind(result, &expr);
        }
    }

    pub(super) fn store(&mut self, place: &Place, value: ValueId) {
        let located = self.locate(place, Purpose::Write);
        let value = self.take(value);
        let statement = self.write(&located, &value);
        self.flush();
        self.statement(&statement);
    }

    pub(super) fn atomic(&mut self, inst: &Inst, operation: AtomicOp, place: &Place, value: ValueId) {
        let is_cuda = self.printer.dialect == Dialect::Cuda;
        self.printer.sections.insert(if is_cuda { Section::CudaAtomics } else { Section::CppAtomics });
        let located = self.locate(place, Purpose::Write);
        let mut arguments = vec![match located {
            Located::Pointee { address, layout } => self.printer.unpack(layout, &address),
            located => self.read(&located),
        }];
        arguments.extend(operation.expected().map(|expected| self.take(expected)));
        arguments.push(self.take(value));
        self.flush();
        self.evaluate(inst, &Expr::call(&format!("slang::atomic_{}", operation.name()), &arguments));
    }

    pub(super) fn address_of(&mut self, inst: &Inst, place: &Place) {
        let address = match self.locate(place, Purpose::Point) {
            Located::Typed(expr) | Located::Wide(expr, _) => format!("&{expr}"),
            Located::Packed { address, .. } | Located::Pointee { address, .. } => address,
        };
        self.evaluate(inst, &Expr::atom(format!("reinterpret_cast<uint64_t>({address})")));
    }

    fn is_reached_by_other_threads(&self, root: Root) -> bool {
        let Root::Global(global) = root else { return false };
        let (global, types) = (&self.printer.module.globals[global], &self.printer.module.types);
        !self.printer.is_host()
            && (global.space == Space::Workgroup || matches!(types[global.ty], Type::Buffer(_)))
    }

    pub(super) fn root(&mut self, root: Root) -> Expr {
        match root {
            Root::Local(local) => Expr::atom(&self.locals[local]),
            Root::Param(position) => Expr::atom(&self.params[position as usize]),
            Root::Global(global) => Expr::atom(&self.printer.globals[global]),
            Root::Buffer(value) | Root::Address(value, _) => self.share(value),
            Root::Item { list, index, ty } => {
                let (ty, index) = (self.printer.memory_type(ty), self.share(index));
                self.share(list).member(&format!(".item<{ty}>({index}, {})", self.location()))
            }
        }
    }

    pub(super) fn locate(&mut self, place: &Place, purpose: Purpose) -> Located {
        let module = self.printer.module;
        let (mut ty, mut expr) = (module.root_type(self.function, place.root), self.root(place.root));
        if matches!(place.root, Root::Address(..)) {
            let address = match self.printer.is_host() && purpose != Purpose::Point {
                true => format!("slang::non_null({expr}, {})", self.location()),
                false => format!("reinterpret_cast<uint8_t*>({expr})"),
            };
            let (address, layout) = self.follow_bytes(address, module.layout_of(ty, Rules::C), &place.path);
            return match self.printer.is_native(layout) {
                true => Located::Pointee { address, layout },
                false => Located::Packed { address, layout },
            };
        }
        let (mut path, mut stored) = (place.path.as_slice(), None);
        if let (Type::Buffer(buffer), [Step::Index(index), rest @ ..]) = (&module.types[ty], path) {
            let index = self.share(*index);
            expr = expr.member(&match (self.printer.is_host(), purpose) {
                (false, _) => format!("[{index}]"),
                (true, Purpose::Read) => format!(".read({index}, {})", self.location()),
                (true, Purpose::Point) => format!(".expose({index}, {})", self.location()),
                (true, Purpose::Write) => format!(".write({index}, {})", self.location()),
            });
            let layout = element_layout(module, ty);
            if let Some(align) = self.printer.wide_alignment(layout) {
                return self.follow_aligned(expr, layout, align, rest);
            }
            (stored, ty, path) = (Some(layout), buffer.element, rest);
        } else if let Root::Global(global) = place.root {
            stored = self.printer.slot_layouts.get(&global).copied();
        }
        match stored.filter(|&layout| !self.printer.is_stored_as_is(layout)) {
            Some(layout) => {
                let (address, layout) = self.follow_bytes(format!("{expr}.bytes"), layout, path);
                Located::Packed { address, layout }
            }
            None => Located::Typed(self.follow_typed(expr, ty, path, "")),
        }
    }

    fn follow_aligned(
        &mut self,
        element: Expr,
        layout: Layout,
        element_align: u32,
        path: &[Step],
    ) -> Located {
        self.printer.sections.insert(Section::Aligned);
        let types = &self.printer.module.types;
        // The lowest bit of all the terms of an address is what it is aligned to.
        let (terms, part) = path.iter().fold((element_align, layout), |(terms, layout), &step| {
            let (offset, member) = match step {
                Step::Field(index) => layout.member(types, index),
                Step::Index(_) => layout.elements(types),
            };
            (terms | offset, member)
        });
        match 1 << (terms | part.extent(types).size).trailing_zeros() {
            align if align > self.printer.own_alignment(part.ty).max(4) => {
                Located::Wide(self.follow_typed(element, layout.ty, path, ""), align)
            }
            // Neighbouring scalars are merged only if no call stands between them and the aligned type.
            _ => {
                let element = Expr::atom(format!("slang::aligned<{element_align}>({element}).value"));
                Located::Typed(self.follow_typed(element, layout.ty, path, ".items"))
            }
        }
    }

    fn follow_typed(&mut self, mut expr: Expr, mut ty: TypeId, path: &[Step], before_index: &str) -> Expr {
        for &step in path {
            let (suffix, member) = match step {
                Step::Field(index) => (self.printer.member_suffix(ty, index), index),
                Step::Index(index) => (format!("{before_index}[{}]", self.index(ty, index)), 0),
            };
            (expr, ty) = (expr.member(&suffix), self.printer.module.types.member(ty, member));
        }
        expr
    }

    fn follow_bytes(&mut self, mut address: String, mut layout: Layout, path: &[Step]) -> (String, Layout) {
        let types = &self.printer.module.types;
        for &step in path {
            let (offset, member) = match step {
                Step::Field(index) => {
                    let (offset, field) = layout.member(types, index);
                    (offset.to_string(), field)
                }
                Step::Index(index) => {
                    let (stride, element) = layout.elements(types);
                    (format!("{} * {stride}", self.index(layout.ty, index)), element)
                }
            };
            (address, layout) = (format!("{address} + {offset}"), member);
        }
        (address, layout)
    }

    /// An index into `ty`, which host code checks here.
    fn index(&mut self, ty: TypeId, index: ValueId) -> String {
        let length = self.printer.module.types.member_count(ty).expect("what is indexed has members");
        if let Some(known) = known_index(self.function, index, length) {
            return known.to_string();
        }
        let index = self.share(index);
        if self.printer.is_host() {
            self.statement(&format!("slang::check_index({index}, {length}, {});", self.location()));
        }
        index.operand()
    }

    pub(super) fn read(&mut self, located: &Located) -> Expr {
        match located {
            Located::Typed(expr) => expr.clone(),
            Located::Wide(expr, align) => Expr::atom(format!("slang::load<{align}>({expr})")),
            Located::Packed { address, layout } => self.printer.unpack(*layout, address),
            Located::Pointee { address, layout } => {
                Expr::atom(format!("{}({address})", self.copier("read", *layout)))
            }
        }
    }

    /// The statement that writes `value`.
    pub(super) fn write(&mut self, located: &Located, value: &Expr) -> String {
        match located {
            Located::Typed(expr) => format!("{expr} = {value};"),
            Located::Wide(expr, align) => format!("slang::store<{align}>({expr}, {value});"),
            Located::Packed { address, layout } => self.printer.pack(*layout, address, value),
            Located::Pointee { address, layout } => {
                format!("{}({address}, {value});", self.copier("write", *layout))
            }
        }
    }

    fn copier(&mut self, name: &str, layout: Layout) -> String {
        self.printer.sections.insert(Section::Pointers);
        format!("slang::{name}<{}>", self.printer.memory_type(layout.ty))
    }
}
