//! C++ identifiers for Slang names, which stay as they are wherever they can.

use std::collections::BTreeSet;

use slang_printing::names::UniqueNames;

/// C++'s keywords, the lower-case macros of common headers, and what printed code names without a scope.
const RESERVED: &str = "alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t \
    char16_t char32_t class compl concept const consteval constexpr constinit const_cast continue co_await \
    co_return co_yield decltype default delete do double dynamic_cast else enum explicit export extern false \
    float for friend goto if inline int long mutable namespace new noexcept not not_eq nullptr operator or \
    or_eq private protected public register reinterpret_cast requires return short signed sizeof static \
    static_assert static_cast struct switch template this thread_local throw true try typedef typeid typename \
    typeof union unsigned using virtual void volatile wchar_t while xor xor_eq \
    alloca assert be16toh be32toh be64toh defined errno far htobe16 htobe32 htobe64 htole16 htole32 htole64 \
    i386 issubnormal le16toh le32toh le64toh linux math_errhandling near offsetof stderr stdin stdout strdupa \
    strndupa unix va_arg va_copy va_end va_start \
    Array Bool blockDim blockIdx code gridDim half int8_t int16_t int64_t program shaders slang std thread threadIdx \
    uint uint8_t uint16_t uint64_t where \
    SlangApi SlangBuffer SlangError SlangProgram SlangStr memcpy";

/// Hands out identifiers that differ from each other and from all that is reserved.
#[derive(Clone)]
pub(crate) struct Names {
    taken: UniqueNames,
}

impl Names {
    /// For the items of a namespace.
    pub fn outermost() -> Self {
        Self { taken: UniqueNames::new(&RESERVED.split_whitespace().collect::<Vec<_>>()) }
    }

    /// For variables or fields, which [`Names::apart_from`] keeps from hiding an item.
    pub fn inner() -> Self {
        Self { taken: UniqueNames::default() }
    }

    pub fn take(&mut self, name: &str, macros: &mut Macros) -> String {
        self.apart_from(name, &Self::inner(), macros)
    }

    pub fn reserve(&mut self, name: &str) {
        self.taken.take(name, "_");
    }

    pub fn apart_from(&mut self, name: &str, outer: &Names, macros: &mut Macros) -> String {
        let name = self.taken.take_apart_from(&identifier(name), "_", &outer.taken);
        macros.note(&name);
        name
    }
}

/// The names that a header could have defined as macros.
#[derive(Default)]
pub(crate) struct Macros(BTreeSet<String>);

impl Macros {
    fn note(&mut self, name: &str) {
        let is_shouted = matches!(name.as_bytes(), [b'A'..=b'Z', b'A'..=b'Z' | b'0'..=b'9' | b'_', ..]);
        if is_shouted || name.starts_with("cuda") {
            self.0.insert(name.into());
        }
    }

    /// The lines that hide those macros, and the lines that bring them back.
    pub fn hide_and_restore(&self) -> (String, String) {
        let hide = self.0.iter().map(|name| format!("#pragma push_macro(\"{name}\")\n#undef {name}\n"));
        (hide.collect(), self.0.iter().map(|name| format!("#pragma pop_macro(\"{name}\")\n")).collect())
    }
}

/// Each run of other characters becomes one `_`. C++ reserves names with a leading or a double one,
/// and the prelude those that start with `SLANG_`.
pub fn identifier(name: &str) -> String {
    let words = name.split(|letter: char| !letter.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let name = words.collect::<Vec<_>>().join("_");
    let is_free = name.starts_with(|first: char| first.is_ascii_alphabetic()) && !name.starts_with("SLANG_");
    if is_free { name } else { format!("item{name}") }
}

/// A string literal that holds exactly `bytes`.
pub(crate) fn quoted(bytes: impl AsRef<[u8]>) -> String {
    let mut literal = String::from('"');
    for &byte in bytes.as_ref() {
        match byte {
            b'\n' => literal += "\\n",
            // Two question marks could start a trigraph.
            b'"' | b'\\' | b'?' => literal.extend(['\\', byte.into()]),
            b' '..=b'~' => literal.push(byte.into()),
            _ => literal.extend([
                '\\',
                (b'0' + (byte >> 6)).into(),
                (b'0' + (byte >> 3 & 7)).into(),
                (b'0' + (byte & 7)).into(),
            ]),
        }
    }
    literal + "\""
}
