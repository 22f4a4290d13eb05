//! Expressions that turn the crate's values into those of `mod code`, and back.
//!
//! They are valid in both modules. A place may stand behind references, unless it is plain data.

use slang_ir::{Type, TypeId};

use super::types::{Source, is_bool};
use crate::Printer;

impl Printer<'_> {
    /// Whether both modules have the same type for some plain data.
    pub(super) fn is_shared_type(&self, source: Source) -> bool {
        let is_defined = |ty: &Type| matches!(ty, Type::Struct(_) | Type::Matrix { .. });
        source.named.is_none() && self.module.types.find_part(source.ty, &is_defined).is_none()
    }

    /// From the crate's value on its own.
    pub(super) fn incoming(&mut self, source: Source, place: &str) -> String {
        match source.ty {
            TypeId::BOOL if !is_bool(source) => format!("({place}).0.get()"),
            _ => self.incoming_member(source, place),
        }
    }

    /// To the crate's value on its own. It may use `?` on a `slang_runtime::Error`.
    pub(super) fn outgoing(&mut self, source: Source, place: &str) -> String {
        match source.ty {
            TypeId::BOOL if !is_bool(source) => format!("rt::cast(rt::Bool::new({place}))"),
            _ => self.outgoing_member(source, place),
        }
    }

    fn plain(&self, source: Source, place: &str) -> Option<String> {
        let converted =
            || if self.is_shared_type(source) { place.into() } else { format!("rt::cast({place})") };
        (source.ty == TypeId::VOID || self.module.types.is_plain_data(source.ty)).then(converted)
    }

    fn incoming_member(&mut self, source: Source, place: &str) -> String {
        if let Some(plain) = self.plain(source, place) {
            return plain;
        }
        let whole = place.trim_start_matches('*');
        match self.module.types[source.ty] {
            _ if self.is_object(source) => format!("{whole}.0.clone()"),
            Type::Struct(_) => {
                let members = match self.is_block(source.ty) {
                    true => vec![self.incoming_member(self.inner(source), place)],
                    false => (self.definition(source).fields.iter())
                        .map(|(field, source)| self.incoming_member(*source, &format!("{whole}.{field}")))
                        .collect(),
                };
                format!("super::code::{}", self.types.construct(source.ty, members))
            }
            Type::Array(..) => {
                let index = index_name(whole);
                let element = self.incoming_member(self.inner(source), &format!("{whole}[{index}]"));
                format!("::std::array::from_fn(|{index}| {element})")
            }
            Type::Buffer(_) => format!("rt::Handle::of_buffer(&{whole})"),
            Type::Texture(_) => format!("rt::Handle::of_texture(&{whole})"),
            Type::Sampler { .. } => format!("{whole}.bits()"),
            Type::Device => format!("rt::Device::of(&{whole})"),
            Type::String => format!("rt::Text::from(&{whole}[..])"),
            _ => format!("rt::List::clone(&{whole})"),
        }
    }

    fn outgoing_member(&mut self, source: Source, place: &str) -> String {
        if let Some(plain) = self.plain(source, place) {
            return plain;
        }
        let whole = place.trim_start_matches('*');
        match self.module.types[source.ty] {
            _ if self.is_object(source) => {
                format!("super::bindings::{}({whole}.clone())", self.owned_name(source))
            }
            _ if self.is_block(source.ty) => {
                let contents = format!("{whole}{}", self.types.member_suffix(source.ty, 0));
                self.outgoing_member(self.inner(source), &contents)
            }
            Type::Struct(_) => {
                let definition = self.definition(source);
                let fields = definition.fields.iter().zip(0..).map(|((field, member), index)| {
                    let place = format!("{whole}{}", self.types.member_suffix(source.ty, index));
                    format!("{field}: {}", self.outgoing_member(*member, &place))
                });
                format!(
                    "super::bindings::{} {{ {} }}",
                    definition.name,
                    fields.collect::<Vec<_>>().join(", ")
                )
            }
            Type::Array(..) => {
                let index = index_name(whole);
                let element = self.outgoing_member(self.inner(source), &format!("{whole}[{index}]"));
                format!("rt::try_array(|{index}| Ok({element}))?")
            }
            Type::Buffer(_) => format!("{whole}.to_buffer()?"),
            Type::Texture(_) => format!("{whole}.to_texture()?"),
            Type::Sampler { .. } => format!("rt::sampler_of({place})?"),
            Type::Device => format!("{whole}.to_device()?"),
            Type::String => format!("::std::string::String::from({whole}.as_str())"),
            _ => format!("{whole}.clone()"),
        }
    }
}

/// No Slang name becomes one that starts with an underscore.
fn index_name(array: &str) -> String {
    format!("_index{}", array.matches('[').count())
}
