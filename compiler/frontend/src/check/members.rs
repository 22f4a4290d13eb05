//! What follows a dot: fields, methods, properties, nested names and swizzles.

use slang_diagnostics::{Code, Diagnostic};
use slang_syntax::ast::{DeclKind, Name};

use super::Checker;
use super::expressions::Meaning;
use super::lookup::{Candidate, Candidates};
use crate::defs::{DefId, DefList};
use crate::library::Key;
use crate::tree::{Expr, ExprKind};
use crate::ty::{Head, Item, Ty};

const EXTENSION_DISTANCE: u32 = 1;
const BLANKET_EXTENSION_DISTANCE: u32 = 2;
pub(super) const BASE_DISTANCE: u32 = 4;
const INTERFACE_DISTANCE: u32 = 500;

impl<'a> Checker<'a> {
    /// The members of `ty`, those that it has through interfaces too.
    pub fn members(&mut self, ty: Ty<'a>, name: &'a str) -> Candidates<'a> {
        let mut found = self.own_members(ty, name);
        for member in self.in_table(&self.defs.interface_members, name) {
            for conformance in self.conformances(ty, self.defs[member].parent) {
                // Of a generic parameter, its constraints say more than an extension of all such types.
                let distance = if conformance.source.is_none() { 0 } else { INTERFACE_DISTANCE };
                let args = self.list(&[conformance.interface.args, &[ty]].concat());
                found.push(Candidate { item: Item { def: member, args }, receiver: None, distance });
            }
        }
        found
    }

    /// The members that `ty`, its extensions and its base structs declare.
    pub(super) fn own_members(&mut self, ty: Ty<'a>, name: &'a str) -> Candidates<'a> {
        self.declare_from_library(Key::Member, name);
        let mut found = Candidates::new();
        if let Some(item) = ty.as_named().filter(|_| !self.is_interface(ty)) {
            let own = self.defs.named(item.def, name).iter();
            found.extend(own.map(|&def| Candidate {
                item: Item { def, args: item.args },
                receiver: None,
                distance: 0,
            }));
        }
        for member in self.in_table(&self.defs.extension_members, name) {
            let extension = self.defs[member].parent;
            if let Some(item) = self.apply_extension(extension, ty) {
                let target = self.type_of(extension);
                let distance =
                    if self.is_abstract(target) { BLANKET_EXTENSION_DISTANCE } else { EXTENSION_DISTANCE };
                found.push(Candidate {
                    item: Item { def: member, args: item.args },
                    receiver: None,
                    distance,
                });
            }
        }
        if let Some(base) = self.base_struct(ty).filter(|_| name != "__init") {
            let inherited = self.own_members(base, name).into_iter();
            found.extend(
                inherited.map(|member| Candidate { distance: member.distance + BASE_DISTANCE, ..member }),
            );
        }
        found
    }

    fn in_table(&self, table: &rustc_hash::FxHashMap<&'a str, DefList>, name: &'a str) -> DefList {
        table.get(name).cloned().unwrap_or_default()
    }

    pub(super) fn member(&mut self, base: Meaning<'a>, name: Name<'a>) -> Meaning<'a> {
        let (ty, receiver) = match base {
            Meaning::Namespace(namespace) => {
                if self.is_cursor(name) {
                    self.offer_namespace(namespace);
                }
                let found = self.namespace_members(namespace, name.text);
                if found.is_empty() {
                    let shown = self.defs[namespace].name().to_owned();
                    return Meaning::Value(self.no_such_member(shown, Some(namespace), name));
                }
                return self.meaning_of(found, name);
            }
            Meaning::Type(_) | Meaning::Generic(_) => (self.meaning_as_type(base, name.span), None),
            Meaning::Value(_) | Meaning::Overloads(_) => {
                let value = self.meaning_as_value(base, name.span);
                (value.ty, Some(value))
            }
        };
        if ty.has_error {
            return Meaning::Value(Expr::error(name.span));
        }
        if let Some(part) = receiver.and_then(|value| self.swizzle(value, name)) {
            return Meaning::Value(part);
        }
        if let Some(contents) = self.block_contents(ty) {
            let inner = receiver.map(|block| self.wrap(block, contents, |block| ExprKind::Field(block, 0)));
            return self.member(inner.map_or(Meaning::Type(contents), Meaning::Value), name);
        }
        if self.is_cursor(name) {
            self.offer_members(ty, receiver);
        }
        let mut found = self.members(ty, name.text);
        if let Some(pointer) = receiver.filter(|_| found.is_empty() && self.pointee(ty).is_some()) {
            let pointee = self.dereference(pointer, pointer.span);
            return self.member(Meaning::Value(pointee), name);
        }
        if found.is_empty()
            && self.buffer_access(ty).is_some()
            && matches!(name.text, "IncrementCounter" | "DecrementCounter")
        {
            return Meaning::Value(
                self.unsupported(name.span, "a buffer's counter; use an `AppendStructuredBuffer`"),
            );
        }
        if found.is_empty() {
            return Meaning::Value(self.no_such_member(
                self.show(ty),
                ty.as_named().map(|item| item.def),
                name,
            ));
        }
        // `Base.method()` inside a method is a call on `this`.
        let this = self.scope.this.map(|local| Expr {
            kind: ExprKind::Local(local),
            ty: self.scope.locals[local].ty,
            span: name.span,
        });
        let receiver = receiver.or_else(|| this.filter(|this| self.conforms(this.ty, ty)));
        let receiver = receiver.map(|receiver| self.alloc(receiver));
        found.iter_mut().for_each(|member| member.receiver = receiver);
        self.meaning_of(found, name)
    }

    fn no_such_member(&mut self, owner: String, scope: Option<DefId>, name: Name<'a>) -> Expr<'a> {
        let error = Diagnostic::error(Code::NoSuchMember, format!("`{owner}` has no member `{}`", name.text))
            .at(name.span);
        let error = error.suggest(name.text, scope.into_iter().flat_map(|scope| self.member_names(scope)));
        self.report(error);
        Expr::error(name.span)
    }

    /// The receiver of a member that needs one, as the type `this` which declares the member.
    pub(super) fn receiver_as(
        &mut self,
        receiver: Option<Expr<'a>>,
        this: Ty<'a>,
        name: Name<'a>,
    ) -> Result<Expr<'a>, Diagnostic> {
        let Some(mut receiver) = receiver else {
            let message =
                format!("`{}` is not static, so it needs a value of `{}`", name.text, self.show(this));
            return Err(Diagnostic::error(Code::WrongKindOfName, message).at(name.span));
        };
        if let ExprKind::Local(local) = receiver.kind {
            let span = if Some(local) == self.scope.this { name.span } else { receiver.span };
            receiver = Expr { ty: receiver.ty, ..self.use_local(local, span) };
        }
        Ok(self.upcast(receiver, this).map_or(receiver, |(base, _)| base))
    }

    pub(super) fn field(&mut self, candidate: Candidate<'a>, name: Name<'a>) -> Expr<'a> {
        let (item, mut receiver) = (candidate.item, candidate.receiver.copied());
        let owner = self.defs[item.def].parent;
        if !matches!(self.defs[owner].kind(), DeclKind::Struct(_)) {
            // It is reported where it is declared.
            return Expr::error(name.span);
        }
        let this = self.named(Item { def: owner, args: item.args });
        if let Some(&variable) = self.defs.block_variables.get(&item.def) {
            let block = self.global(Item { def: variable, args: &[] }, name);
            receiver = Some(self.wrap(block, this, |block| ExprKind::Field(block, 0)));
        }
        let ty = self.type_of(item.def);
        let (ty, index) = (self.instantiate(ty, item), self.field_index(item.def));
        let receiver = self.receiver_as(receiver, this, name);
        let field = receiver.map(|base| Expr {
            kind: ExprKind::Field(self.alloc(base), index),
            ty,
            span: base.span.to(name.span),
        });
        self.or_report(field, name.span)
    }

    pub(super) fn property(&mut self, candidate: Candidate<'a>, name: Name<'a>) -> Expr<'a> {
        let signature = self.signature(candidate.item.def);
        let mut args = Vec::new();
        if let Some((this, _)) = signature.this {
            let this = self.instantiate(this, candidate.item);
            let receiver = self.receiver_as(candidate.receiver.copied(), this, name);
            args.push(self.or_report(receiver, name.span));
        }
        let ty = self.instantiate(signature.result, candidate.item);
        Expr { kind: ExprKind::Accessor(self.alloc(candidate.item), self.list(&args)), ty, span: name.span }
    }

    /// The `get` or `set` of a property or subscript.
    pub fn accessor(&self, property: DefId, name: &'a str) -> Option<DefId> {
        self.defs.named(property, name).first().copied()
    }

    pub(super) fn swizzle(&mut self, base: Expr<'a>, name: Name<'a>) -> Option<Expr<'a>> {
        let span = base.span.to(name.span);
        if let Some(&[pack]) = self.as_library_type(base.ty, "Tuple") {
            return self.tuple_swizzle(base, pack, name);
        }
        let (component, lanes) = match base.ty.parts() {
            (Head::Matrix, &[component, rows, columns]) => {
                (component, matrix_lanes(name.text, rows.as_int()?, columns.as_int()?)?)
            }
            (Head::Vector, &[component, count]) => {
                (component, vector_lanes(name.text, count.as_int().unwrap_or(4))?)
            }
            _ => {
                let lanes = vector_lanes(name.text, 1)?;
                (self.numeric(base.ty).filter(|numeric| numeric.is_scalar())?.component, lanes)
            }
        };
        let ty = if lanes.len() == 1 { component } else { self.vector_of(component, lanes.len()) };
        Some(Expr { kind: ExprKind::Swizzle(self.alloc(base), self.list(&lanes)), ty, span })
    }

    /// `t._1`, or `t._1_0`, which is a tuple again.
    fn tuple_swizzle(&mut self, tuple: Expr<'a>, pack: Ty<'a>, name: Name<'a>) -> Option<Expr<'a>> {
        let indices: Vec<u8> = name
            .text
            .strip_prefix('_')?
            .split('_')
            .map(|digits| digits.parse().ok())
            .collect::<Option<_>>()?;
        let known = pack
            .args
            .iter()
            .take_while(|element| pack.head == Head::Pack && element.head != Head::Expand)
            .count();
        let types: Vec<_> = indices
            .iter()
            .map(|&index| pack.args[..known].get(usize::from(index)).copied())
            .collect::<Option<_>>()?;
        let elements = self.alloc(self.wrap(tuple, pack, |tuple| ExprKind::Field(tuple, 0)));
        let (kind, ty) = match indices[..] {
            [only] => (ExprKind::Field(elements, only.into()), types[0]),
            _ => {
                let pack = self.make(Head::Pack, &types);
                (ExprKind::Swizzle(elements, self.list(&indices)), self.library_type("Tuple", &[pack]))
            }
        };
        Some(Expr { kind, ty, span: tuple.span.to(name.span) })
    }
}

fn vector_lanes(name: &str, count: i64) -> Option<Vec<u8>> {
    let lanes = |letters: &str| {
        name.chars().map(|letter| letters[..count as usize].find(letter).map(|lane| lane as u8)).collect()
    };
    if name.len() > 4 { None } else { Option::or_else(lanes("xyzw"), || lanes("rgba")) }
}

/// `_m00_m11` counts from zero, and `_11_22` from one.
fn matrix_lanes(name: &str, rows: i64, columns: i64) -> Option<Vec<u8>> {
    let element = |part: &str| {
        let (row, column) = match *part.as_bytes() {
            [b'm', row, column] => (row.checked_sub(b'0')?, column.checked_sub(b'0')?),
            [row, column] => (row.checked_sub(b'1')?, column.checked_sub(b'1')?),
            _ => return None,
        };
        (i64::from(row) < rows && i64::from(column) < columns).then(|| row * columns as u8 + column)
    };
    name.strip_prefix('_')?
        .split('_')
        .map(element)
        .collect::<Option<Vec<_>>>()
        .filter(|lanes| lanes.len() <= 4)
}
