//! Values as bytes, in any layout.
//!
//! Most layouts are native: the Rust value's bytes are already right. The others, such as a
//! column-major field or a std140 block, get a pair of functions that go member by member.

use slang_ir::Type;
use slang_ir::layout::Layout;
use slang_printing::native::is_native;

use crate::types::RustTypes;
use crate::writer::emit;

impl RustTypes<'_> {
    /// A statement that writes `value`, as it lies in memory, into the `&mut [u8]` called `bytes`.
    pub fn pack(&mut self, layout: Layout, bytes: &str, offset: &str, value: &str) -> String {
        if is_native(self.module, layout) {
            format!("rt::put({bytes}, {offset}, {value});")
        } else {
            format!("_pack{}({bytes}, {offset}, {value});", self.packer(layout))
        }
    }

    /// An expression that reads a value from the `&[u8]` called `bytes`.
    pub fn unpack(&mut self, layout: Layout, bytes: &str, offset: &str) -> String {
        if is_native(self.module, layout) {
            format!("rt::take::<{}>({bytes}, {offset})", self.member_name(layout.ty))
        } else {
            format!("_unpack{}({bytes}, {offset})", self.packer(layout))
        }
    }

    /// The number of a layout's functions. No Slang name becomes one that starts with an underscore.
    fn packer(&mut self, layout: Layout) -> usize {
        if let Some(&number) = self.packers.get(&layout) {
            return number;
        }
        let types = &self.module.types;
        let (packing, unpacking) = if matches!(types[layout.ty], Type::Struct(_)) {
            let (mut statements, mut members) = (Vec::new(), Vec::new());
            for ((offset, field), index) in layout.fields(types).zip(0..) {
                let (offset, member) = (format!("at + {offset}"), self.member_suffix(layout.ty, index));
                statements.push(self.pack(field, "bytes", &offset, &format!("value{member}")));
                members.push(self.unpack(field, "bytes", &offset));
            }
            (statements.join("\n"), self.construct(layout.ty, members))
        } else {
            let (stride, element) = layout.elements(types);
            let offset = format!("at + index * {stride}");
            let statement = self.pack(element, "bytes", &offset, "value[index]");
            (
                format!("for index in 0..value.len() {{\n    {statement}\n}}"),
                format!("::std::array::from_fn(|index| {})", self.unpack(element, "bytes", &offset)),
            )
        };
        let (number, name) = (self.packers.len(), self.name(layout.ty));
        self.packers.insert(layout, number);
        let out = &mut self.definitions;
        out.module(&format!("fn _pack{number}(bytes: &mut [u8], at: usize, value: {name})"), &packing);
        emit!(out, "fn _unpack{number}(bytes: &[u8], at: usize) -> {name} {{\n    {unpacking}\n}}\n");
        number
    }
}
