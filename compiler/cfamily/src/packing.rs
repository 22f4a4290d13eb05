//! Values as bytes, in any layout.
//!
//! Most layouts are native, and the bytes are used as the C++ type. The others, such as a
//! column-major field or a std140 block, get a pair of functions that go member by member.

use slang_ir::Type;
use slang_ir::layout::Layout;
use slang_printing::writer::emit;

use crate::expr::Expr;
use crate::printer::Printer;

impl Printer<'_> {
    /// A statement that writes `value` at `address`.
    pub fn pack(&mut self, layout: Layout, address: &str, value: &Expr) -> String {
        match self.is_native(layout) {
            true => format!("{} = {value};", self.unpack(layout, address)),
            false => format!("{}({address}, {value});", self.packers(layout).0),
        }
    }

    /// The value at `address`. For a native layout it is a place.
    pub fn unpack(&mut self, layout: Layout, address: &str) -> Expr {
        match self.is_native(layout) {
            true => Expr::atom(format!("slang::at<{}>({address})", self.memory_type(layout.ty))),
            false => Expr::atom(format!("{}({address})", self.packers(layout).1)),
        }
    }

    /// The functions that pack and unpack. No Slang name becomes one that ends in `_`.
    fn packers(&mut self, layout: Layout) -> (String, String) {
        let names = |number: usize| (format!("pack{number}_"), format!("unpack{number}_"));
        if let Some(&number) = self.packers.get(&layout) {
            return names(number);
        }
        let types = &self.module.types;
        let members: Vec<_> = match types[layout.ty] {
            Type::Struct(_) => {
                let fields = layout.fields(types).zip(0..);
                let field = |((offset, field), index): ((u32, Layout), u32)| {
                    (String::new(), offset.to_string(), self.member_suffix(layout.ty, index), field)
                };
                fields.map(field).collect()
            }
            _ => {
                let (count, (stride, element)) = (types.member_count(layout.ty), layout.elements(types));
                let each = format!("for (uint i_ = 0; i_ < {}; i_++) ", count.unwrap_or(0));
                vec![(each, format!("i_ * {stride}"), "[i_]".into(), element)]
            }
        };
        let name = self.type_name(layout.ty);
        let (mut packing, mut unpacking) = (String::new(), format!("{name} value_;\n"));
        for (each, offset, suffix, member) in members {
            let (address, part) = (format!("at_ + {offset}"), Expr::atom(format!("value_{suffix}")));
            packing += &format!("{each}{}\n", self.pack(member, &address, &part));
            unpacking += &format!("{each}{part} = {};\n", self.unpack(member, &address));
        }
        let (pack, unpack) = names(self.packers.len());
        self.packers.insert(layout, self.packers.len());
        let out = &mut self.definitions;
        out.module(&format!("SLANG_INLINE void {pack}(uint8_t* at_, const {name}& value_)"), &packing);
        out.open(&format!("SLANG_INLINE {name} {unpack}(const uint8_t* at_)"));
        emit!(out, "{unpacking}return value_;");
        out.close_item();
        (pack, unpack)
    }
}
