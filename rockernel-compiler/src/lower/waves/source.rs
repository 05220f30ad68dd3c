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
        let text = (self.files.entry(position.file.clone())).or_insert_with(|| {
            std::fs::read_to_string(self.root.join(&position.file)).unwrap_or_default()
        });
        from(text, position.line, position.column).map_or(Expression::Unknown, classify)
    }
}

/// A file's text from a position on.
fn from(text: &str, line: usize, column: usize) -> Option<&str> {
    // rustc does not count a byte order mark.
    let text = text.trim_start_matches('\u{feff}');
    let earlier = text.split_inclusive('\n').take(line.checked_sub(1)?);
    let start = earlier.map(str::len).sum::<usize>() + column.checked_sub(1)?;
    text.get(start..).filter(|rest| !rest.is_empty())
}

fn classify(text: &str) -> Expression {
    let mut text = skip_blanks(text);
    while let Some(inner) = text.strip_prefix('(') {
        text = skip_blanks(inner);
    }
    // In a macro's definition, a label may be a metavariable.
    if let Some(name) = text.strip_prefix(['\'', '$']) {
        match split_word(name).1.strip_prefix(':') {
            Some(rest) if !rest.starts_with(':') => text = skip_blanks(rest),
            // This is the label as it was passed to a macro, or a keyword that was passed.
            _ if text.starts_with('\'') && !name.chars().take(2).any(|c| c == '\'') => {
                return Expression::Unknown;
            }
            _ => return Expression::Other,
        }
    }
    let (word, mut rest) = split_word(text);
    if matches!(word, "loop" | "while" | "for") {
        return Expression::Loop;
    }
    while let Some(segment) = rest.strip_prefix("::") {
        rest = split_word(skip_blanks(segment)).1;
    }
    let is_name = !matches!(word, "if" | "match" | "return" | "break") && rest != text;
    let is_call = is_name && rest.starts_with('!') && !rest.starts_with("!=");
    // A derive macro's code has the position of its name in the list.
    let is_derived =
        is_name && word.starts_with(char::is_uppercase) && rest.starts_with([',', ')']);
    match is_call || is_derived || text.starts_with('#') {
        true => Expression::Unknown,
        false => Expression::Other,
    }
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
    use super::{classify, from};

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
        assert_eq!(from(text, 2, 10), Some("loop"));
        assert!(from(text, 1, 1).is_some_and(|rest| rest.starts_with('a')));
        assert_eq!(from(text, 3, 1), None);
        assert_eq!(from(text, 2, 0), None);
    }
}
