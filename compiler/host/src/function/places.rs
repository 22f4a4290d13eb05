//! Reading and writing variables and the elements of buffers.

use slang_diagnostics::Span;
use slang_ir::layout::{Layout, Rules};
use slang_ir::{AtomicOp, Inst, Place, Root, Step, TypeId, ValueId};
use slang_printing::native::{element_layout, is_native, reach};
use slang_printing::values::PrintsValues;

use super::Body;
use crate::effects::known_index;
use crate::expr::{self, Expr};
use crate::types::{from_member, to_member};
use crate::writer::emit;

/// A place whose indices into arrays have been checked.
pub(super) enum Located {
    Variable {
        expr: Expr,
        ty: TypeId,
        is_member: bool,
    },
    /// A part of an item of a list. `part` names it, where `item` is the whole.
    Item {
        list: String,
        index: String,
        item_type: String,
        part: Expr,
        ty: TypeId,
    },
    /// A part of an element, by its offset in bytes. What a pointer names is the one element of an `rt::Pointer`.
    Element {
        buffer: String,
        index: String,
        offset: String,
        layout: Layout,
    },
}

impl Body<'_, '_> {
    pub(super) fn load(&mut self, inst: &Inst, place: &Place) {
        let result = inst.result.expect("a load has a result");
        let located = self.locate(place, inst.span);
        let expr = self.read(&located, inst.span);
        if self.uses.stable.contains(&result) {
            self.values[result] = Some(expr);
        } else {
            self.bind(result, &expr);
        }
    }

    pub(super) fn store(&mut self, place: &Place, value: ValueId, span: Span) {
        let located = self.locate(place, span);
        let value = self.owned(value);
        self.write(&located, value, span);
    }

    /// Host code has one thread for each of its statics, and shares buffers with no running kernel.
    pub(super) fn atomic(&mut self, inst: &Inst, operation: AtomicOp, place: &Place, value: ValueId) {
        let located = self.locate(place, inst.span);
        let old = Expr::place(self.fresh("old"));
        emit!(self.out, "let {} = {};", old.text(), self.read(&located, inst.span).text());
        let ((scalar, _), value) = (self.lanes(value), self.take(value));
        let combine = |prim| expr::prim(prim, scalar, &[old.clone(), value.clone()]).text();
        let new = match operation {
            AtomicOp::CompareExchange { expected } => {
                format!(
                    "if {0} == {1} {{ {2} }} else {{ {0} }}",
                    old.text(),
                    self.take(expected).operand(),
                    value.text()
                )
            }
            _ => operation.prim().map_or_else(|| value.text(), combine),
        };
        self.write(&located, new, inst.span);
        if let Some(result) = inst.result {
            self.values[result] = Some(old);
        }
    }

    pub(super) fn locate(&mut self, place: &Place, span: Span) -> Located {
        let mut expr = match place.root {
            Root::Local(local) => Expr::place(self.locals[local].clone()),
            Root::Param(position) => Expr::pointer(self.params[position as usize].clone()),
            Root::Global(global) if self.printer.effects.per_thread.contains(&global) => {
                Expr::place(format!("globals.{}", self.printer.globals[global]))
            }
            Root::Global(global) => Expr::place(self.printer.globals[global].clone()),
            Root::Item { .. } => Expr::pointer("item".into()),
            Root::Address(pointer, ty) => {
                let layout = self.printer.module.layout_of(ty, Rules::C);
                let pointer = format!("rt::Pointer({})", self.share(pointer).text());
                return self.locate_bytes(pointer, "0".into(), layout, &place.path, span);
            }
            Root::Buffer(buffer) => {
                let [Step::Index(index), path @ ..] = &place.path[..] else {
                    unreachable!("a place in a buffer starts with an index")
                };
                let layout = element_layout(self.printer.module, self.function.type_of(buffer));
                let (buffer, index) = self.sweep.runs.get(&(buffer, *index)).cloned().unwrap_or_else(|| {
                    let handle = self.share(buffer).receiver();
                    (self.sweep.windows.get(&buffer).cloned().unwrap_or(handle), self.share(*index).text())
                });
                return self.locate_bytes(buffer, index, layout, path, span);
            }
        };
        let module = self.printer.module;
        let mut ty = module.root_type(self.function, place.root);
        for &step in &place.path {
            let (suffix, member) = match step {
                Step::Field(index) => (self.printer.types.member_suffix(ty, index), index),
                Step::Index(index) => (format!("[{}]", self.checked_index(ty, index, span)), 0),
            };
            (expr, ty) = (expr.member(&suffix), module.types.member(ty, member));
        }
        let Root::Item { list, index, ty: whole } = place.root else {
            return Located::Variable { expr, ty, is_member: !place.path.is_empty() };
        };
        let (list, index) = (self.share(list).receiver(), self.share(index).text());
        Located::Item { list, index, item_type: self.printer.types.member_name(whole), part: expr, ty }
    }

    pub(super) fn address_of(&mut self, inst: &Inst, place: &Place) {
        let address = match self.locate(place, inst.span) {
            Located::Variable { expr, .. } => Expr::atom(format!("rt::address(&raw mut {})", expr.text())),
            Located::Element { buffer, index, offset, .. } => {
                self.unwrap(&format!("{buffer}.address({index}, {offset})"), inst.span)
            }
            Located::Item { .. } => unreachable!("the partition refuses the address of an item"),
        };
        self.evaluate(inst, &address);
    }

    fn locate_bytes(
        &mut self,
        buffer: String,
        index: String,
        mut layout: Layout,
        path: &[Step],
        span: Span,
    ) -> Located {
        let types = &self.printer.module.types;
        let (mut fixed, mut varying) = (0, String::new());
        for &step in path {
            layout = match step {
                Step::Field(index) => {
                    let (offset, field) = layout.member(types, index);
                    fixed += offset;
                    field
                }
                Step::Index(index) => {
                    let (stride, element) = layout.elements(types);
                    varying += &format!(" + {} * {stride}", self.checked_index(layout.ty, index, span));
                    element
                }
            };
        }
        Located::Element { buffer, index, offset: format!("{fixed}{varying}"), layout }
    }

    /// A `usize` that is in range for `ty`.
    fn checked_index(&mut self, ty: TypeId, index: ValueId, span: Span) -> String {
        let length = self.printer.module.types.member_count(ty).expect("what is indexed has members");
        if let Some(known) = known_index(self.function, index, length) {
            return known.to_string();
        }
        let (name, check) = (self.fresh("at"), format!("rt::index({}, {length})", self.take(index).text()));
        emit!(self.out, "let {name} = {};", self.unwrap(&check, span).text());
        name
    }

    pub(super) fn read(&mut self, located: &Located, span: Span) -> Expr {
        match located {
            Located::Variable { expr, ty, is_member: true } => from_member(*ty, expr.clone()),
            Located::Variable { expr, .. } => expr.clone(),
            Located::Item { list, index, item_type, part, ty } => {
                let part = part.owned(self.printer.types.is_copy(*ty));
                from_member(
                    *ty,
                    self.unwrap(&format!("{list}.with({index}, |item: &mut {item_type}| {part})"), span),
                )
            }
            &Located::Element { ref buffer, ref index, ref offset, layout } => {
                if is_native(self.printer.module, layout) {
                    let name = self.printer.types.member_name(layout.ty);
                    from_member(
                        layout.ty,
                        self.unwrap(&format!("{buffer}.load::<{name}>({index}, {offset})"), span),
                    )
                } else {
                    let bytes = self.element_bytes(buffer, index, offset, layout, span).borrowed(false);
                    Expr::atom(self.printer.types.unpack(layout, &bytes, "0"))
                }
            }
        }
    }

    pub(super) fn write(&mut self, located: &Located, value: String, span: Span) {
        match located {
            Located::Variable { expr, ty, is_member } => {
                self.flush();
                emit!(
                    self.out,
                    "{} = {};",
                    expr.text(),
                    if *is_member { to_member(*ty, value) } else { value }
                );
            }
            Located::Item { list, index, item_type, part, ty } => {
                let change = format!("|item: &mut {item_type}| {} = {}", part.text(), to_member(*ty, value));
                emit!(self.out, "{};", self.unwrap(&format!("{list}.with({index}, {change})"), span).text());
            }
            &Located::Element { ref buffer, ref index, ref offset, layout } => {
                let mut value = to_member(layout.ty, value);
                if !is_native(self.printer.module, layout) {
                    // What lies in the gaps of the layout must be kept.
                    let bytes = self.fresh("bytes");
                    emit!(
                        self.out,
                        "let mut {bytes} = {};",
                        self.element_bytes(buffer, index, offset, layout, span).text()
                    );
                    self.out.lines(&self.printer.types.pack(layout, &format!("&mut {bytes}"), "0", &value));
                    value = bytes;
                }
                emit!(
                    self.out,
                    "{};",
                    self.unwrap(&format!("{buffer}.store({index}, {offset}, {value})"), span).text()
                );
            }
        }
    }

    fn element_bytes(&self, buffer: &str, index: &str, offset: &str, layout: Layout, span: Span) -> Expr {
        self.unwrap(
            &format!("{buffer}.load::<[u8; {}]>({index}, {offset})", reach(self.printer.module, layout)),
            span,
        )
    }
}
