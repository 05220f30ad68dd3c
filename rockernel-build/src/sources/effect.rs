//! Tells whether code means something else under a `cfg` that holds only on the host.
//!
//! ```text
//! #[cfg(feature = "std")] impl std::error::Error for Failure {}   // adds an item
//! #[cfg(feature = "std")] Io(std::io::Error),                     // extends one
//! const N: u32 = if cfg!(feature = "std") { 2 } else { 1 };       // replaces code
//! ```
//!
//! A use of the `cfg` that is not known to be one of the first two counts as the third. Macros are not expanded, and
//! other crates are not read, so a glob may supply any name that the code beside it uses.

use std::cell::OnceCell;
use std::collections::BTreeSet;

use super::names::{Definitions, free_names, is_label};
use super::outline::{
    Element, Scope, Token, has, has_within, imported_names, starts_with, text_at,
};
use super::switch::{Side, Switch};

/// What a switch does to some code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Effect {
    /// It adds whole items at most. Code that compiles without them means the same with them.
    AddsItems,
    /// It adds a field, a variant or the arm for one.
    ExtendsItems,
    /// Code that the GPU has does something else on the host.
    Replaces,
}

/// A search of one package for the effects of one switch.
pub(super) struct Search<'a> {
    pub switch: &'a Switch<'a>,
    pub definitions: Definitions<'a>,
}

/// The scope in which an element stands.
struct Surroundings<'a> {
    elements: &'a [Element<'a>],
    /// Whether the GPU has a `use path::*` there, whose names an item can shadow.
    has_glob: bool,
    free_names: OnceCell<BTreeSet<&'a str>>,
}

impl Search<'_> {
    /// The greatest effect on the elements of a scope, and on all within them that the GPU may have.
    pub(super) fn effect(&self, elements: &[Element<'_>], is_under_glob: bool) -> Effect {
        let lacks_scope = self.switch.gpu_lacks_scope(elements);
        let mut on_gpu = elements.iter().filter(|each| !self.switch.gpu_lacks(each));
        let around = Surroundings {
            elements,
            has_glob: is_under_glob || on_gpu.any(Element::is_glob),
            free_names: OnceCell::new(),
        };
        let mut greatest = Effect::AddsItems;
        for element in elements {
            // Of a scope that the GPU lacks, only the inner attributes that decide so matter.
            if lacks_scope && !element.tokens.is_empty() {
                break;
            }
            greatest = greatest.max(self.effect_on(element, &around));
            if !self.switch.gpu_lacks(element) {
                let sees_glob = around.has_glob && element.keyword() != "mod";
                greatest = greatest.max(self.effect(&element.children(), sees_glob));
            }
        }
        greatest
    }

    fn effect_on(&self, element: &Element<'_>, around: &Surroundings<'_>) -> Effect {
        let words = self.switch.words();
        let words = Vec::from_iter(words.iter().map(String::as_str));
        let mut attributes = element.attributes.clone();
        attributes.retain(|attribute| has_within(attribute, &words));
        let on_host = self.switch.is_compiled(element, Side::Host);
        let on_gpu = self.switch.is_compiled(element, Side::Gpu);

        let has_cfg = attributes
            .iter()
            .any(|each| starts_with(each, &["cfg", "("]));
        if has_cfg && (on_host.is_none() || on_host != on_gpu) {
            return if on_gpu == Some(false) || on_host == Some(true) {
                self.effect_of_adding(element, around)
            } else {
                effect_of_removing(element)
            };
        }
        if on_gpu == Some(false) {
            return Effect::AddsItems;
        }
        // `test` is a common name, but `feature = "name"` is a predicate wherever it stands, as in `cfg_select!`.
        let mut calls = element.tokens.windows(3);
        if (self.switch.feature.is_some() && has(element.tokens, &words))
            || calls
                .any(|call| starts_with(call, &["cfg", "!"]) && has_within(&call[2].inner, &words))
        {
            return Effect::Replaces;
        }
        attributes.retain(|each| starts_with(each, &["cfg_attr", "("]));
        let effects = attributes
            .iter()
            .map(|each| effect_of_cfg_attr(&each[1].inner, &words, element));
        effects.max().unwrap_or(Effect::AddsItems)
    }

    /// The effect of an element that only the host has.
    fn effect_of_adding(&self, element: &Element<'_>, around: &Surroundings<'_>) -> Effect {
        let tokens = element.tokens;
        match (element.scope, element.keyword()) {
            (Scope::Module | Scope::Code, _) if self.shadows_a_glob(element, around) => {
                Effect::Replaces
            }
            _ if is_standard_import(element) => Effect::AddsItems,
            // An arm for a literal or for `_` takes values that the GPU has too.
            (Scope::List, _) if text_at(tokens, 0).starts_with(char::is_alphabetic) => {
                Effect::ExtendsItems
            }
            (Scope::Code, "") if is_label(tokens) => Effect::ExtendsItems,
            (Scope::List | Scope::Code, _) | (Scope::TraitImpl, "") => Effect::Replaces,
            (Scope::Macro, "") if starts_with(tokens, &["$", "item"]) => Effect::AddsItems,
            (Scope::Macro, "") if text_at(tokens, 1) == "!" => Effect::ExtendsItems,
            (Scope::Macro, "") => Effect::Replaces,
            (_, "impl")
                if has(tokens, &["Drop", "for"])
                    && !self
                        .definitions
                        .is_host_only_type(implementing_type(tokens)) =>
            {
                Effect::Replaces
            }
            (_, "impl") if !has(tokens, &["for"]) => {
                let members = element.children();
                let methods = members
                    .iter()
                    .filter(|member| member.scope == Scope::InherentImpl);
                let effects = methods.map(|method| self.effect_of_adding(method, around));
                effects.max().unwrap_or(Effect::AddsItems)
            }
            (_, "" | "crate" | "extern" | "impl") => Effect::AddsItems,
            _ if self.takes_a_name(element, around) => Effect::Replaces,
            _ => Effect::AddsItems,
        }
    }

    /// Whether an added item has a name that the GPU's code beside it may take from a glob.
    fn shadows_a_glob(&self, item: &Element<'_>, around: &Surroundings<'_>) -> bool {
        if !around.has_glob {
            return false;
        }
        let used = around
            .free_names
            .get_or_init(|| free_names(self.switch, around.elements));
        item.declared_names().iter().any(|name| used.contains(name))
    }

    /// Whether an added item may be chosen in place of one that the GPU has in the same package.
    fn takes_a_name(&self, item: &Element<'_>, around: &Surroundings<'_>) -> bool {
        let count = |name, scope| self.definitions.count_on_gpu(name, scope);
        let name = item.name();
        match (item.scope, item.keyword()) {
            (Scope::Trait, _) => false,
            // It overrides a default, unless the trait itself has it only on the host.
            (Scope::TraitImpl, _) => {
                let mut namesakes = self.definitions.named(name);
                !namesakes.any(|each| each.scope == Scope::Trait && !each.is_on_gpu)
            }
            (Scope::InherentImpl, _) => {
                count(name, Scope::Trait) + count(name, Scope::TraitImpl) > 0
            }
            (_, "macro_rules") => count(name, Scope::Module) > 0,
            _ if !around.has_glob => false,
            // One of the items of that name is the imported one itself.
            (_, "use") => imported_names(item.tokens)
                .into_iter()
                .any(|(name, is_renamed)| count(name, Scope::Module) > usize::from(!is_renamed)),
            _ => count(name, Scope::Module) > 0,
        }
    }
}

/// The last word of the path after `for` in an `impl`, or nothing if a macro supplies the type.
fn implementing_type(tokens: &[Token]) -> &str {
    let words = tokens.iter().map(|token| token.text.as_str());
    let path = words.skip_while(|word| *word != "for");
    let path = Vec::from_iter(path.take_while(|word| !["<", "where", "{"].contains(word)));
    match path[..] {
        [.., "for" | ":", name] => name,
        _ => "",
    }
}

/// The effect of an element that only the GPU has. It may make up for the prelude of `std`.
fn effect_of_removing(element: &Element<'_>) -> Effect {
    if is_standard_import(element) || starts_with(element.tokens, &["compile_error", "!"]) {
        Effect::AddsItems
    } else {
        Effect::Replaces
    }
}

/// `core`, `alloc` and `std` have the same item wherever they have the same name.
fn is_standard_import(element: &Element<'_>) -> bool {
    let is_standard = ["alloc", "core", "std"].contains(&element.name());
    match element.keyword() {
        "crate" => is_standard,
        "use" => {
            let names = imported_names(element.tokens);
            is_standard && !names.iter().any(|(_, is_renamed)| *is_renamed)
        }
        _ => false,
    }
}

fn effect_of_cfg_attr(arguments: &[Token], switch: &[&str], element: &Element<'_>) -> Effect {
    const HINTS: [&str; 13] = [
        "allow",
        "cold",
        "deny",
        "deprecated",
        "doc",
        "expect",
        "forbid",
        "ignore",
        "inline",
        "must_use",
        "test",
        "track_caller",
        "warn",
    ];
    let mut arguments = arguments.split(|token| token.text == ",");
    if !arguments
        .next()
        .is_some_and(|predicate| has_within(predicate, switch))
    {
        return Effect::AddsItems;
    }
    let effects = arguments.map(|attribute| match text_at(attribute, 0) {
        "cfg" | "cfg_attr" | "path" | "repr" => Effect::Replaces,
        // A macro may rewrite the function.
        name if element.keyword() == "fn" && !name.is_empty() && !HINTS.contains(&name) => {
            Effect::ExtendsItems
        }
        _ => Effect::AddsItems,
    });
    effects.max().unwrap_or(Effect::AddsItems)
}

#[cfg(test)]
mod tests {
    use std::path::PathBuf;

    use super::super::effects;
    use super::Effect::*;
    use super::*;

    /// In each text, `IO` stands for the test of a feature that only the host has. Both sides have `alloc`.
    #[track_caller]
    fn assert_effect(expected: Effect, texts: &[&str]) {
        let switch = Switch {
            feature: Some("io"),
            host_features: &BTreeSet::from(["alloc".to_owned(), "io".to_owned()]),
            gpu_features: &BTreeSet::from(["alloc".to_owned()]),
        };
        for text in texts {
            let text = text
                .replace("(IO", "(feature = \"io\"")
                .replace(" IO", " feature = \"io\"");
            let found = effects(&[(PathBuf::from("lib.rs"), text.clone())], &switch);
            assert_eq!(found, [expected], "{text}");
        }
    }

    #[test]
    fn items_and_standard_imports_leave_other_code_as_it_is() {
        assert_effect(
            AddsItems,
            &[
                "#[cfg(IO)] pub mod io;",
                "#![cfg_attr(not(IO), no_std)] #[cfg(IO)] extern crate std;",
                "#[cfg(not(IO))] #[macro_use] extern crate alloc; #[cfg(not(IO))] use alloc::{vec, vec::Vec};",
                "#[cfg(IO)] impl std::error::Error for E { fn source(&self) {} }",
                "#[cfg(all(not(unix), IO))] #[inline] pub(crate) const unsafe fn f() {}",
                "#[cfg(not(any(IO, feature = \"alloc\")))] fn f() {}",
                "#[cfg(not(feature = \"other\"))] fn f() {}",
                "/// #[cfg(not(IO))]\n/* cfg!(IO) */ fn f() {}",
                "#[cfg_attr(IO, derive(Debug))] #[cfg_attr(docsrs, doc(cfg(IO)))] struct S;",
                "impl S { #[cfg(IO)] pub fn new() {} } impl T { fn new() {} }",
                "trait T { #[cfg(IO)] fn save(); } impl T for S { #[cfg(IO)] fn save() {} }",
                "use a::*; mod io { pub fn save() {} } #[cfg(IO)] pub use io::save;",
                "#[cfg(test)] mod tests { fn f() { #[cfg(IO)] g(); } }",
                "macro_rules! m { ($t:ty) => { #[cfg(IO)] impl Write for $t {} } }",
            ],
        );
    }

    #[test]
    fn fields_and_variants_extend_an_item() {
        assert_effect(
            ExtendsItems,
            &[
                "struct S { a: u8, #[cfg(IO)] pub b: u8 }",
                "enum E { A, #[cfg(IO)] B(u8) } fn f() { match e { E::A => 1, #[cfg(IO)] E::B(_) => 2 } }",
                "fn f() -> S { S { a: 1, #[cfg(IO)] b: 2 } }",
                "#[cfg_attr(IO, rewrite)] fn f() {}",
            ],
        );
    }

    #[test]
    fn any_other_use_replaces_code() {
        assert_effect(
            Replaces,
            &[
                "#[cfg(not(any(unix, IO)))] fn f() {}",
                "const N: u32 = if cfg!(IO) { 2 } else { 1 };",
                "cfg_select! { IO => { const N: u32 = 2; } _ => { const N: u32 = 1; } }",
                "cfg_if! { if #[cfg(IO)] { fn f() {} } else { fn f() {} } }",
                "#[cfg_attr(IO, path = \"io.rs\")] mod a;",
                "env::var(\"CARGO_FEATURE_IO\")",
                "fn f() { #[cfg(IO)] mode = 2; }",
                "fn f() { #[cfg(IO)] #[allow(unused)] publish(x); }",
                "fn f() { #[cfg(IO)] unsafe { g() } }",
                "fn f() { #[cfg(IO)] const N: u32 = 2; }",
                "fn f() { match x { #[cfg(IO)] 0 => 2, _ => 1 } }",
                "const TABLE: &[u8] = &[1, #[cfg(IO)] TWO];",
                "macro_rules! m { () => { #[cfg(IO)] used += 1; } }",
                "#[cfg(IO)] impl<T> Drop for S<T> {}",
                "trait T { const N: u32 = 1; } impl T for S { #[cfg(IO)] const N: u32 = 2; }",
                "trait T { fn get() {} } #[cfg(IO)] impl S { fn get() {} }",
                "mod a { pub const N: u32 = 1; } use a::*; #[cfg(IO)] const N: u32 = 2;",
                "mod a { pub fn f() {} } mod b { pub fn f() {} } use a::*; #[cfg(IO)] use b::{f};",
                "#[cfg(not(IO))] use core::primitive::u8 as Word;",
            ],
        );
    }
}
