//! Which declaration each name stands for.

use rustc_hash::FxHashSet;
use slang_diagnostics::Span;

use super::{Analysis, Mention, Notes, Role, Target, touches};

/// A name, and a declaration that it stands for. One name may have several: in a macro, or as a
/// requirement of an interface, which stands for each member that meets it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub struct Link {
    /// [`Span::NONE`] if the name is written nowhere: `##` makes it, or the library asks for it.
    pub name: Span,
    /// The same as `name`, for the name in a declaration.
    pub declaration: Span,
    /// What sort of thing is declared.
    pub referent: Referent,
}

/// What a [`Link`] leads to, which says where its other uses can be.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub enum Referent {
    /// Only its own function can name it.
    Local,
    /// A declaration that other functions can name too.
    Definition,
    /// A whole file, as an import or include names it.
    File,
}

impl Analysis<'_, '_> {
    /// Those of the name at a span offset.
    pub fn links_at(&mut self, offset: u32) -> Vec<Link> {
        let mut links = self.links(Some(offset), |_| true);
        links.retain(|link| touches(link.name, offset));
        links
    }

    /// Those of every name that is one of `words`.
    pub fn links_of(&mut self, words: &[&str]) -> Vec<Link> {
        let mut links = self.links(None, |name| words.contains(&name));
        links.retain(|link| link.referent != Referent::File);
        links
    }

    fn links(&mut self, near: Option<u32>, is_wanted: impl Fn(&str) -> bool) -> Vec<Link> {
        let mut mentions = self.take_notes(Notes::default(), near).mentions;
        mentions.retain(|mention| is_wanted(mention.name.text));
        let key = |mention: &Mention<'_>| (mention.name.span, mention.name.text.as_ptr());
        let chosen: FxHashSet<_> =
            mentions.iter().filter(|mention| mention.role == Role::Uses).map(key).collect();
        mentions.retain(|mention| mention.role != Role::MayUse || !chosen.contains(&key(mention)));

        let (checker, trail) = (&self.checker, self.checker.trail());
        let link = |mention: &Mention<'_>, declaration: Span| {
            let is_users = matches!(mention.target, Target::Def(item) if !checker.defs.is_library(item.def));
            let unwritten =
                (is_users && self.sources.text(declaration) == mention.name.text).then_some(Span::NONE);
            let referent =
                if let Target::Local(_) = mention.target { Referent::Local } else { Referent::Definition };
            Some(Link { name: trail.spelling(mention.name.text).or(unwritten)?, declaration, referent })
        };
        let mut links: Vec<_> = mentions
            .iter()
            .filter_map(|mention| link(mention, checker.declaration(mention.target)?))
            .collect();
        let macros = trail
            .macros
            .iter()
            .map(|defined| (defined.name.text, defined.name.text))
            .chain(trail.macro_uses.iter().copied());
        links.extend(macros.filter(|(name, _)| is_wanted(name)).filter_map(|(name, defined)| {
            let name = trail.spelling(name).unwrap_or(Span::NONE);
            Some(Link { name, declaration: trail.spelling(defined)?, referent: Referent::Definition })
        }));
        links.extend(trail.files.iter().map(|&(name, declaration)| Link {
            name,
            declaration,
            referent: Referent::File,
        }));
        links.sort_unstable();
        links.dedup();
        links
    }
}
