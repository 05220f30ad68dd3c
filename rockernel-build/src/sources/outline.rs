//! Splits Rust source into items, statements and fields, each with its attributes.
//!
//! It works on tokens and not on a syntax tree, so that it also sees into the bodies of macros.

use proc_macro2::{Delimiter, TokenStream, TokenTree};

/// A word, a literal or one sign. For a pair of brackets, the text is the opening one.
pub(super) struct Token {
    pub text: String,
    pub inner: Vec<Token>,
}

/// `None` if the text is not made of Rust's tokens.
pub(super) fn tokenize(text: &str) -> Option<Vec<Token>> {
    #[cfg(test)]
    super::tests::PARSES.with(|count| count.set(count.get() + 1));
    text.parse().ok().map(convert)
}

fn convert(stream: TokenStream) -> Vec<Token> {
    Vec::from_iter(stream.into_iter().map(|tree| match tree {
        TokenTree::Group(group) => Token {
            text: match group.delimiter() {
                Delimiter::Brace => "{".to_owned(),
                Delimiter::Bracket => "[".to_owned(),
                Delimiter::Parenthesis | Delimiter::None => "(".to_owned(),
            },
            inner: convert(group.stream()),
        },
        other => Token {
            text: other.to_string(),
            inner: Vec::new(),
        },
    }))
}

/// The text of one of the tokens, or nothing beyond their end.
pub(super) fn text_at(tokens: &[Token], index: usize) -> &str {
    tokens.get(index).map_or("", |token| &token.text)
}

pub(super) fn starts_with(tokens: &[Token], words: &[&str]) -> bool {
    let mut words = words.iter().enumerate();
    words.all(|(index, word)| text_at(tokens, index) == *word)
}

/// Whether the tokens have these words in a row, outside any brackets.
pub(super) fn has(tokens: &[Token], words: &[&str]) -> bool {
    (0..tokens.len()).any(|start| starts_with(&tokens[start..], words))
}

/// Whether they have them at any depth.
pub(super) fn has_within(tokens: &[Token], words: &[&str]) -> bool {
    has(tokens, words) || tokens.iter().any(|token| has_within(&token.inner, words))
}

/// The names that a `use` brings in, and whether it gives each with `as`. A glob and `as _` give none.
pub(super) fn imported_names(tokens: &[Token]) -> Vec<(&str, bool)> {
    let mut names = Vec::new();
    for path in tokens.split(|token| token.text == "," || token.text == ";") {
        let Some((last, before)) = path.split_last() else {
            continue;
        };
        match last.text.as_str() {
            "_" | "*" => {}
            "{" => {
                let parent = before.iter().rfind(|token| token.text != ":");
                for (name, is_renamed) in imported_names(&last.inner) {
                    match parent {
                        Some(parent) if name == "self" => names.push((parent.text.as_str(), false)),
                        _ => names.push((name, is_renamed)),
                    }
                }
            }
            name => names.push((name, has(path, &["as"]))),
        }
    }
    names
}

/// What an element is part of.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Scope {
    Module,
    /// The rules or the input of a macro, which may become items or statements.
    Macro,
    Trait,
    InherentImpl,
    TraitImpl,
    /// The fields or variants of a type, or the arms of a `match`.
    List,
    /// The statements and expressions of a function or a constant.
    Code,
}

/// An item, a statement or the like. An inner attribute is an element without tokens.
pub(super) struct Element<'a> {
    /// What is between the brackets of each.
    pub attributes: Vec<&'a [Token]>,
    pub tokens: &'a [Token],
    pub scope: Scope,
}

/// The elements at the top of some tokens.
pub(super) fn split(mut tokens: &[Token], scope: Scope) -> Vec<Element<'_>> {
    let mut elements = Vec::new();
    while !tokens.is_empty() {
        let mut attributes = Vec::new();
        let mut len = 0;
        if starts_with(tokens, &["#", "!", "["]) {
            attributes.push(&tokens[2].inner[..]);
            tokens = &tokens[3..];
        } else {
            while starts_with(tokens, &["#", "["]) {
                attributes.push(&tokens[1].inner[..]);
                tokens = &tokens[2..];
            }
            while len < tokens.len() && !starts_with(&tokens[len..], &["#", "["]) {
                len += 1;
                if matches!(text_at(tokens, len - 1), ";" | "{") {
                    break;
                }
            }
        }
        elements.push(Element {
            attributes,
            tokens: &tokens[..len],
            scope,
        });
        tokens = &tokens[len..];
    }
    elements
}

impl<'a> Element<'a> {
    /// The keyword that says which kind of item it is, or nothing if it is no item.
    pub(super) fn keyword(&self) -> &'a str {
        self.item().0
    }

    /// The name of an item, or the first word of the path that it imports.
    pub(super) fn name(&self) -> &'a str {
        let mut words = self.item().1.iter().map(|token| token.text.as_str());
        words
            .find(|word| !["mut", "!", ":"].contains(word))
            .unwrap_or_default()
    }

    /// The name that it gives to an item of its own.
    pub(super) fn defined_name(&self) -> Option<&'a str> {
        let is_named = !["", "crate", "extern", "impl", "use"].contains(&self.keyword());
        Some(self.name()).filter(|name| is_named && *name != "_")
    }

    /// The names that it defines or imports.
    pub(super) fn declared_names(&self) -> Vec<&'a str> {
        match self.keyword() {
            "use" => Vec::from_iter(imported_names(self.tokens).iter().map(|(name, _)| *name)),
            _ => Vec::from_iter(self.defined_name()),
        }
    }

    pub(super) fn is_glob(&self) -> bool {
        self.keyword() == "use" && has_within(self.tokens, &["*"])
    }

    /// The keyword, and the tokens after it.
    fn item(&self) -> (&'a str, &'a [Token]) {
        const QUALIFIERS: [&str; 8] = [
            "(", "async", "const", "default", "extern", "pub", "safe", "unsafe",
        ];
        const KEYWORDS: [&str; 11] = [
            "enum",
            "fn",
            "impl",
            "macro_rules",
            "mod",
            "static",
            "struct",
            "trait",
            "type",
            "union",
            "use",
        ];
        let qualifiers = self.tokens.iter().take_while(|token| {
            QUALIFIERS.contains(&token.text.as_str()) || token.text.starts_with('"')
        });
        let (qualifiers, rest) = self.tokens.split_at(qualifiers.count());
        match text_at(rest, 0) {
            keyword if KEYWORDS.contains(&keyword) => (keyword, &rest[1..]),
            "crate" if has(qualifiers, &["extern"]) => ("crate", &rest[1..]),
            "{" if has(qualifiers, &["extern"]) => ("extern", rest),
            word if word != "{" && has(qualifiers, &["const"]) => ("const", rest),
            _ => ("", self.tokens),
        }
    }

    /// The elements between its brackets.
    pub(super) fn children(&self) -> Vec<Element<'a>> {
        let groups = self.tokens.iter().filter(|token| !token.inner.is_empty());
        Vec::from_iter(groups.flat_map(|group| split(&group.inner, self.scope_within(group))))
    }

    fn scope_within(&self, group: &Token) -> Scope {
        match (self.keyword(), group.text.as_str()) {
            ("mod" | "extern", "{") => Scope::Module,
            ("trait", "{") => Scope::Trait,
            ("impl", "{") if has(self.tokens, &["for"]) => Scope::TraitImpl,
            ("impl", "{") => Scope::InherentImpl,
            ("struct" | "enum" | "union", _) => Scope::List,
            ("macro_rules", _) => Scope::Macro,
            ("", _) if !matches!(self.scope, Scope::Code | Scope::List) => Scope::Macro,
            _ if has(&group.inner, &["=", ">"]) => Scope::List,
            _ => Scope::Code,
        }
    }
}
