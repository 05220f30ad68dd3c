//! Tells whether code means something else under a `cfg` that holds only on the host.
//!
//! ```text
//! #[cfg(feature = "std")] impl std::error::Error for Failure {}   // adds an item
//! #[cfg(feature = "std")] Io(std::io::Error),                     // extends one
//! const N: u32 = if cfg!(feature = "std") { 2 } else { 1 };       // replaces code
//! ```
//!
//! A use of the `cfg` that is not known to be one of the first two counts as the third. Macros are not expanded, and
//! names are looked up only within the package.

use std::collections::BTreeSet;

use super::outline::{
    Element, Scope, Token, has, has_within, split, starts_with, text_at, tokenize,
};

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

/// A `cfg` that holds for the host and not for the GPU.
pub(crate) struct Switch<'a> {
    /// The name of a feature, or `None` for `cfg(test)`.
    pub feature: Option<&'a str>,
    pub host_features: &'a BTreeSet<String>,
    pub gpu_features: &'a BTreeSet<String>,
}

#[derive(Clone, Copy, PartialEq)]
enum Side {
    Host,
    Gpu,
}

impl Switch<'_> {
    /// Its greatest effect on one file. `package` has the text of all the package's files.
    pub(super) fn effect(&self, text: &str, package: &[String]) -> Effect {
        if self.is_read_by_script(text) {
            return Effect::Replaces;
        }
        if !self.words().iter().all(|word| text.contains(word)) {
            return Effect::AddsItems;
        }
        let Some(tokens) = tokenize(text) else {
            return Effect::Replaces;
        };
        let elements = self.elements(&tokens);
        let effects = elements
            .iter()
            .map(|element| self.effect_on(element, package));
        effects.max().unwrap_or(Effect::AddsItems)
    }

    fn is_read_by_script(&self, text: &str) -> bool {
        self.feature.is_some_and(|name| {
            let variable = format!(
                "\"CARGO_FEATURE_{}\"",
                name.to_uppercase().replace('-', "_")
            );
            text.contains(&variable)
                || (text.contains("\"CARGO_CFG_FEATURE\"") && text.contains(&format!("\"{name}\"")))
        })
    }

    /// The tokens by which a predicate tests it.
    fn words(&self) -> Vec<String> {
        match self.feature {
            Some(name) => vec!["feature".to_owned(), "=".to_owned(), format!("\"{name}\"")],
            None => vec!["test".to_owned()],
        }
    }

    /// The elements of a file at every depth, except for the inside of those that the GPU lacks.
    fn elements<'a>(&self, file: &'a [Token]) -> Vec<Element<'a>> {
        let mut pending = split(file, Scope::Module);
        let mut all = Vec::new();
        while let Some(element) = pending.pop() {
            if self.is_compiled(&element, Side::Gpu) != Some(false) {
                pending.extend(element.children());
            }
            all.push(element);
        }
        all
    }

    fn effect_on(&self, element: &Element<'_>, package: &[String]) -> Effect {
        let words = self.words();
        let words = Vec::from_iter(words.iter().map(String::as_str));
        let mut attributes = element.attributes.clone();
        attributes.retain(|attribute| has_within(attribute, &words));
        let on_host = self.is_compiled(element, Side::Host);
        let on_gpu = self.is_compiled(element, Side::Gpu);

        let has_cfg = attributes
            .iter()
            .any(|each| starts_with(each, &["cfg", "("]));
        if has_cfg && (on_host.is_none() || on_host != on_gpu) {
            return if on_gpu == Some(false) || on_host == Some(true) {
                self.effect_of_adding(element, package)
            } else {
                effect_of_removing(element)
            };
        }
        if on_gpu == Some(false) {
            return Effect::AddsItems;
        }
        // `test` is a common name, but `feature = "name"` is a predicate wherever it stands, as in `cfg_select!`.
        let mut calls = element.tokens.windows(3);
        if (self.feature.is_some() && has(element.tokens, &words))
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
    fn effect_of_adding(&self, element: &Element<'_>, package: &[String]) -> Effect {
        let tokens = element.tokens;
        let is_field = text_at(tokens, 1) == ":" && text_at(tokens, 2) != ":";
        match (element.scope, element.keyword()) {
            _ if is_standard_import(element) => Effect::AddsItems,
            // An arm for a literal or for `_` takes values that the GPU has too.
            (Scope::List, _) if text_at(tokens, 0).starts_with(char::is_alphabetic) => {
                Effect::ExtendsItems
            }
            (Scope::Code, "") if is_field => Effect::ExtendsItems,
            (Scope::List | Scope::Code, _) | (Scope::TraitImpl, "") => Effect::Replaces,
            (Scope::Macro, "") if starts_with(tokens, &["$", "item"]) => Effect::AddsItems,
            (Scope::Macro, "") if text_at(tokens, 1) == "!" => Effect::ExtendsItems,
            (Scope::Macro, "") => Effect::Replaces,
            (_, "impl") if has(tokens, &["Drop", "for"]) => Effect::Replaces,
            (_, "impl") if !has(tokens, &["for"]) => {
                let members = element.children();
                let methods = members
                    .iter()
                    .filter(|member| member.scope == Scope::InherentImpl);
                let effects = methods.map(|method| self.effect_of_adding(method, package));
                effects.max().unwrap_or(Effect::AddsItems)
            }
            (_, "" | "crate" | "extern" | "impl") => Effect::AddsItems,
            _ if self.takes_a_name(element, package) => Effect::Replaces,
            _ => Effect::AddsItems,
        }
    }

    /// Whether an added item may be chosen in place of one that the GPU has.
    fn takes_a_name(&self, item: &Element<'_>, package: &[String]) -> bool {
        let count = |name, scope, is_on_gpu| self.count_items(package, name, scope, is_on_gpu);
        let name = item.name();
        match (item.scope, item.keyword()) {
            (Scope::Trait, _) => false,
            // It overrides a default, unless the trait itself has it only on the host.
            (Scope::TraitImpl, _) => count(name, Scope::Trait, false) == 0,
            (Scope::InherentImpl, _) => {
                count(name, Scope::Trait, true) + count(name, Scope::TraitImpl, true) > 0
            }
            (_, "macro_rules") => count(name, Scope::Module, true) > 0,
            _ if !item.is_beside_glob => false,
            // One of the items of that name is the imported one itself.
            (_, "use") => imported_names(item.tokens)
                .into_iter()
                .any(|(name, is_renamed)| {
                    count(name, Scope::Module, true) > usize::from(!is_renamed)
                }),
            _ => count(name, Scope::Module, true) > 0,
        }
    }

    /// How many items of this name a package has in one kind of scope, either on the GPU or only on the host.
    fn count_items(&self, package: &[String], name: &str, scope: Scope, is_on_gpu: bool) -> usize {
        if name == "_" {
            return 0;
        }
        let mut count = 0;
        for text in package.iter().filter(|text| text.contains(name)) {
            let tokens = tokenize(text).unwrap_or_default();
            for item in self.elements(&tokens) {
                let is_definition = !["", "crate", "impl", "use"].contains(&item.keyword());
                if is_definition && item.scope == scope && item.name() == name {
                    let is_absent = self.is_compiled(&item, Side::Gpu) == Some(false);
                    count += usize::from(is_absent != is_on_gpu);
                }
            }
        }
        count
    }

    /// `None` if that depends on more than features and `test`.
    fn is_compiled(&self, element: &Element<'_>, side: Side) -> Option<bool> {
        let cfgs = element
            .attributes
            .iter()
            .filter(|each| starts_with(each, &["cfg", "("]));
        all(cfgs.map(|cfg| self.holds(&cfg[1].inner, side)))
    }

    fn holds(&self, predicate: &[Token], side: Side) -> Option<bool> {
        let operands = predicate.get(1).map_or(&[][..], |group| &group.inner);
        let operands = operands.split(|token| token.text == ",");
        let operands = operands.filter(|operand| !operand.is_empty());
        let mut values = operands.map(|operand| self.holds(operand, side));
        match text_at(predicate, 0) {
            "all" => all(values),
            "any" => Some(!all(values.map(|value| Some(!value?)))?),
            "not" => Some(!values.next()??),
            "test" => Some(side == Side::Host && self.feature.is_none()),
            "doc" | "docsrs" => Some(false),
            "feature" => {
                let features = match side {
                    Side::Host => self.host_features,
                    Side::Gpu => self.gpu_features,
                };
                Some(features.contains(text_at(predicate, 2).trim_matches('"')))
            }
            _ => None,
        }
    }
}

/// Whether all hold, where `None` is a value that is not known.
fn all(values: impl Iterator<Item = Option<bool>>) -> Option<bool> {
    let values = Vec::from_iter(values);
    if values.contains(&Some(false)) {
        return Some(false);
    }
    (!values.contains(&None)).then_some(true)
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
        "use" => is_standard && !has_within(element.tokens, &["as"]),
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

/// The names that a `use` brings in, and whether it gives each with `as`.
fn imported_names(tokens: &[Token]) -> Vec<(&str, bool)> {
    let mut names = Vec::new();
    for path in tokens.split(|token| token.text == "," || token.text == ";") {
        match path.last() {
            Some(last) if last.text == "{" => names.extend(imported_names(&last.inner)),
            Some(last) => names.push((last.text.as_str(), has(path, &["as"]))),
            None => {}
        }
    }
    names
}

#[cfg(test)]
mod tests {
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
            let package = [text
                .replace("(IO", "(feature = \"io\"")
                .replace(" IO", " feature = \"io\"")];
            assert_eq!(switch.effect(&package[0], &package), expected, "{text}");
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
