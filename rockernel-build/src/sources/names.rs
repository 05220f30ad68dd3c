//! Tells which names a package defines, and which names the GPU's code in one scope uses.

use std::collections::{BTreeMap, BTreeSet};

use super::outline::{Element, Scope, Token, starts_with, text_at};
use super::switch::Switch;

pub(super) struct Definition<'a> {
    pub keyword: &'a str,
    pub scope: Scope,
    pub is_on_gpu: bool,
}

/// The items of a package, by their names.
#[derive(Default)]
pub(super) struct Definitions<'a>(BTreeMap<&'a str, Vec<Definition<'a>>>);

impl<'a> Definitions<'a> {
    /// Adds the items of a scope, at every depth.
    pub(super) fn add(&mut self, switch: &Switch<'_>, elements: &[Element<'a>], is_on_gpu: bool) {
        let is_on_gpu = is_on_gpu && !switch.gpu_lacks_scope(elements);
        for element in elements {
            let is_on_gpu = is_on_gpu && !switch.gpu_lacks(element);
            if let Some(name) = element.defined_name() {
                self.0.entry(name).or_default().push(Definition {
                    keyword: element.keyword(),
                    scope: element.scope,
                    is_on_gpu,
                });
            }
            self.add(switch, &element.children(), is_on_gpu);
        }
    }

    pub(super) fn named(&self, name: &str) -> impl Iterator<Item = &Definition<'a>> {
        self.0.get(name).into_iter().flatten()
    }

    /// How many items of this name the GPU has in one kind of scope.
    pub(super) fn count_on_gpu(&self, name: &str, scope: Scope) -> usize {
        let items = self.named(name).filter(|item| item.scope == scope);
        items.filter(|item| item.is_on_gpu).count()
    }

    /// Whether the package declares a type of this name, and the GPU has none.
    pub(super) fn is_host_only_type(&self, name: &str) -> bool {
        const TYPES: [&str; 3] = ["enum", "struct", "union"];
        let mut is_declared = false;
        for item in self.named(name) {
            let is_type = TYPES.contains(&item.keyword);
            if item.is_on_gpu && (is_type || item.keyword == "type") {
                return false;
            }
            is_declared |= is_type;
        }
        is_declared
    }
}

/// The names that the GPU's code in a scope uses, and that it neither defines nor imports by name there.
pub(super) fn free_names<'a>(switch: &Switch<'_>, elements: &[Element<'a>]) -> BTreeSet<&'a str> {
    let mut used = BTreeSet::new();
    let mut declared = Vec::new();
    for element in elements.iter().filter(|each| !switch.gpu_lacks(each)) {
        used.extend(names_used_by(switch, element));
        if matches!(element.scope, Scope::Module | Scope::Code) {
            declared.extend(element.declared_names());
        }
    }
    for name in declared {
        used.remove(name);
    }
    used
}

fn names_used_by<'a>(switch: &Switch<'_>, element: &Element<'a>) -> BTreeSet<&'a str> {
    let tokens = element.tokens;
    match element.keyword() {
        "mod" | "crate" => return BTreeSet::new(),
        "use" => return BTreeSet::from([element.name()]),
        _ => {}
    }
    let mut children = element.children();
    if element.keyword() == "enum" {
        // Only the fields of its variants use names.
        children = Vec::from_iter(children.iter().flat_map(Element::children));
    }
    let mut used = free_names(switch, &children);
    let own_name = element.defined_name();
    for (index, token) in tokens.iter().enumerate() {
        if is_looked_up(tokens, index) && own_name != Some(token.text.as_str()) {
            used.insert(token.text.as_str());
        }
    }
    if element.keyword() == "fn" {
        let mut locals = Locals::default();
        locals.add(tokens, false);
        for name in locals.bound.difference(&locals.called) {
            used.remove(name);
        }
    }
    used
}

/// Whether a word is looked up in its scope, unlike a field, a method or the later parts of a path.
fn is_looked_up(tokens: &[Token], index: usize) -> bool {
    let before = |distance| {
        index
            .checked_sub(distance)
            .map_or("", |at| text_at(tokens, at))
    };
    match (before(2), before(1)) {
        _ if is_label(&tokens[index..]) => false,
        (":", ":") => before(3) == "self",
        (".", ".") => true,
        (_, "." | "$" | "'") => false,
        _ => true,
    }
}

/// Whether the tokens start as a field or a parameter does, with `name:`.
pub(super) fn is_label(tokens: &[Token]) -> bool {
    text_at(tokens, 1) == ":" && text_at(tokens, 2) != ":"
}

/// The lower-case words of a function that may be its variables.
#[derive(Default)]
struct Locals<'a> {
    bound: BTreeSet<&'a str>,
    /// Those that are called or start a path, as the second in `let sqrt = sqrt(x)`.
    called: BTreeSet<&'a str>,
}

impl<'a> Locals<'a> {
    fn add(&mut self, tokens: &'a [Token], mut is_pattern: bool) {
        for (index, token) in tokens.iter().enumerate() {
            let after = &tokens[index + 1..];
            match token.text.as_str() {
                "let" | "for" => is_pattern = true,
                "=" | "in" | ";" => is_pattern = false,
                "(" | "[" | "{" => self.add(&token.inner, is_pattern),
                word if !word.starts_with(char::is_lowercase) => {}
                word if matches!(text_at(after, 0), "(" | "!")
                    || starts_with(after, &[":", ":"]) =>
                {
                    self.called.insert(word);
                }
                word if is_pattern || is_label(&tokens[index..]) || text_at(after, 0) == "|" => {
                    self.bound.insert(word);
                }
                _ => {}
            }
        }
    }
}
