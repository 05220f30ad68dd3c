//! Reads the first word of an expression, since debug information does not say which expressions are loops.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::scopes::Position;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Expression {
    Loop,
    Other,
    /// A procedural macro wrote it, and it has the position of the macro's call. Or its file cannot be read.
    Unknown,
}

/// The source files, each read once.
pub(super) struct Sources<'a> {
    /// What relative paths start from.
    root: &'a Path,
    files: HashMap<PathBuf, String>,
}

impl<'a> Sources<'a> {
    pub(super) fn new(root: &'a Path) -> Self {
        Self {
            root,
            files: HashMap::new(),
        }
    }

    pub(super) fn expression(&mut self, position: &Position) -> Expression {
        let text = self.files.entry(position.file.clone()).or_insert_with(|| {
            std::fs::read_to_string(self.root.join(&position.file)).unwrap_or_default()
        });
        text_from(text, position.line, position.column).map_or(Expression::Unknown, classify)
    }
}

/// A file's text from a position on.
fn text_from(text: &str, line: usize, column: usize) -> Option<&str> {
    // rustc does not count a byte order mark.
    let text = text.trim_start_matches('\u{feff}');
    let earlier = text.split_inclusive('\n').take(line.checked_sub(1)?);
    let start = earlier.map(str::len).sum::<usize>() + column.checked_sub(1)?;
    text.get(start..).filter(|rest| !rest.is_empty())
}

/// What kind of expression `text` starts with.
fn classify(text: &str) -> Expression {
    let mut text = skip_blanks(text);
    while let Some(inner) = text.strip_prefix('(') {
        text = skip_blanks(inner);
    }
    // In a macro's definition, a label may be a metavariable.
    if let Some(name) = text.strip_prefix(['\'', '$']) {
        match after_label(name) {
            Some(rest) => text = rest,
            // A label without a colon was passed to a macro, which may have put it on a loop.
            None if text.starts_with('\'') && !is_character(name) => return Expression::Unknown,
            None => return Expression::Other,
        }
    }
    let (word, _) = split_word(text);
    if matches!(word, "loop" | "while" | "for") {
        Expression::Loop
    } else if names_a_macro(text) {
        Expression::Unknown
    } else {
        Expression::Other
    }
}

/// What follows a name and a single colon, if `text` starts with those.
fn after_label(text: &str) -> Option<&str> {
    let (_, rest) = split_word(text);
    let rest = rest.strip_prefix(':')?;
    (!rest.starts_with(':')).then(|| skip_blanks(rest))
}

/// Whether the text after a quote is the rest of a character literal.
fn is_character(text: &str) -> bool {
    text.chars().take(2).any(|c| c == '\'')
}

/// Whether `text` starts with an attribute, a macro's call, or a name in a list of derives.
fn names_a_macro(text: &str) -> bool {
    if text.starts_with('#') {
        return true;
    }
    let (word, mut rest) = split_word(text);
    while let Some(segment) = rest.strip_prefix("::") {
        (_, rest) = split_word(skip_blanks(segment));
    }
    let is_path = !matches!(word, "if" | "match" | "return" | "break") && rest != text;
    let is_call = rest.starts_with('!') && !rest.starts_with("!=");
    let is_derive = word.starts_with(char::is_uppercase) && rest.starts_with([',', ')']);
    is_path && (is_call || is_derive)
}

/// The identifier or keyword that `text` starts with, and what follows from the next token on.
fn split_word(text: &str) -> (&str, &str) {
    let rest = text.trim_start_matches(|c: char| c.is_alphanumeric() || c == '_');
    (&text[..text.len() - rest.len()], skip_blanks(rest))
}

/// Skips white space and comments.
fn skip_blanks(text: &str) -> &str {
    let text = text.trim_start();
    let comment = match text.get(..2) {
        Some("//") => text.split_once('\n'),
        Some("/*") => text.split_once("*/"),
        _ => None,
    };
    comment.map_or(text, |(_, rest)| skip_blanks(rest))
}

#[cfg(test)]
mod tests {
    use super::Expression::{Loop, Other, Unknown};
    use super::{classify, text_from};

    #[test]
    fn loops_are_known_by_their_first_word() {
        for (text, expected) in [
            ("loop{", Loop),
            ("while let Some(x) = y {", Loop),
            ("(for x in y {", Loop),
            ("'outer: // why\n  loop {", Loop),
            ("$label : loop {", Loop),
            ("'block: { loop {", Other),
            ("loop_count(3)", Other),
            ("format != 2", Other),
            ("if !done {", Other),
            ("!done", Other),
            ("$crate::f()", Other),
            ("'a' == c", Other),
            ("'outer, body }", Unknown),
            ("::tools::repeat! { x }", Unknown),
            ("#[repeat]", Unknown),
            ("Retry, Clone)]", Unknown),
        ] {
            assert_eq!(classify(text), expected, "{text}");
        }
    }

    #[test]
    fn columns_count_bytes() {
        let text = "\u{feff}a\r\n/* é */ loop";
        assert_eq!(text_from(text, 2, 10), Some("loop"));
        assert!(text_from(text, 1, 1).is_some_and(|rest| rest.starts_with('a')));
        assert_eq!(text_from(text, 3, 1), None);
        assert_eq!(text_from(text, 2, 0), None);
    }
}
