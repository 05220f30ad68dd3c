//! Looks at a package's Rust files as text, for what cargo and rustc do not tell.

use std::path::{Path, PathBuf};

/// The Rust files from which a package's library and build script may be made, in order.
pub(crate) fn files(package: &Path) -> Vec<PathBuf> {
    let mut found = Vec::new();
    let mut folders = vec![package.to_owned()];
    let others = ["tests", "benches", "examples", "target"].map(|name| package.join(name));
    while let Some(folder) = folders.pop() {
        for entry in folder.read_dir().into_iter().flatten().flatten() {
            let path = entry.path();
            if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                let marks = ["Cargo.toml", "CACHEDIR.TAG"];
                let is_foreign = marks.iter().any(|mark| path.join(mark).exists());
                let is_hidden = entry.file_name().as_encoded_bytes().starts_with(b".");
                if !is_foreign && !is_hidden && !others.contains(&path) {
                    folders.push(path);
                }
            } else if path.extension().is_some_and(|end| end == "rs") {
                found.push(path);
            }
        }
    }
    found.sort();
    found
}

/// The first of a package's files whose code passes a test. The test gets it without comment lines and spaces.
pub(crate) fn find(package: &Path, test: impl Fn(&str) -> bool) -> Option<PathBuf> {
    files(package).into_iter().find(|file| {
        let text = std::fs::read_to_string(file).unwrap_or_default();
        test(&squeeze(&text))
    })
}

fn squeeze(text: &str) -> String {
    let lines = text.lines().map(str::trim_start);
    let code = lines.filter(|line| !line.starts_with("//"));
    code.flat_map(str::split_whitespace).collect()
}

/// What a feature does to some code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Effect {
    /// It adds whole items at most. Code that compiles without them means the same with them.
    AddsItems,
    /// It adds a statement, a field or the like to an item.
    ExtendsItems,
    /// There is code for when it is off.
    Replaces,
}

/// The greatest effect of a feature on code that [`find`] has given.
pub(crate) fn effect(code: &str, feature: &str) -> Effect {
    let variable = format!(
        "\"CARGO_FEATURE_{}\"",
        feature.to_uppercase().replace('-', "_")
    );
    if code.contains(&variable) {
        return Effect::Replaces;
    }
    let test = format!("feature=\"{feature}\"");
    let places = code.match_indices(&test).map(|(at, _)| code.split_at(at));
    let effects = places.map(|(before, after)| effect_at(before, after));
    effects.max().unwrap_or(Effect::AddsItems)
}

fn effect_at(before: &str, after: &str) -> Effect {
    const ITEMS: [&str; 16] = [
        "#",
        "async",
        "const",
        "enum",
        "extern",
        "fn",
        "impl",
        "macro_rules",
        "mod",
        "pub",
        "static",
        "struct",
        "trait",
        "type",
        "unsafe",
        "use",
    ];
    let (attribute, following) = after.split_once(")]").unwrap_or((after, ""));
    let mut is_negated = false;
    for opening in open_parentheses(before) {
        if opening.ends_with("not") {
            is_negated = !is_negated;
        } else if opening.ends_with("cfg!") || opening.ends_with("if#[cfg") {
            return Effect::Replaces;
        } else if opening.ends_with("cfg_attr") {
            let matters = attribute.contains("path=") || attribute.contains("repr(");
            return if matters {
                Effect::Replaces
            } else {
                Effect::AddsItems
            };
        } else if opening.ends_with("cfg") {
            let is_item = ITEMS.iter().any(|word| following.starts_with(word));
            return match (is_negated, is_item || opening.ends_with("doc(cfg")) {
                (true, _) => Effect::Replaces,
                (false, false) => Effect::ExtendsItems,
                (false, true) => Effect::AddsItems,
            };
        }
    }
    Effect::AddsItems
}

/// For each parenthesis that is still open at the end of `code`, from the inside out, the code before it.
fn open_parentheses(code: &str) -> impl Iterator<Item = &str> {
    let mut depth = 0;
    code.rmatch_indices(['(', ')'])
        .filter_map(move |(at, sign)| {
            depth += if sign == ")" { 1 } else { -1 };
            let is_open = depth < 0;
            depth = depth.max(0);
            is_open.then(|| &code[..at])
        })
}

#[cfg(test)]
mod tests {
    use super::Effect::*;
    use super::*;

    #[test]
    fn code_for_the_absence_of_a_feature_is_told_from_added_items() {
        for (text, expected) in [
            (r#"#[cfg(feature = "io")] pub mod io;"#, AddsItems),
            (r#"#![cfg_attr(not(feature = "io"), no_std)]"#, AddsItems),
            (
                r#"#[cfg(all(not(unix), feature = "io"))] fn f() {}"#,
                AddsItems,
            ),
            (r#"#[cfg(not(feature = "other"))] fn f() {}"#, AddsItems),
            (r#"/// #[cfg(not(feature = "io"))]"#, AddsItems),
            (r#"#[cfg(feature = "io")] { x += 1; }"#, ExtendsItems),
            (
                r#"#[cfg(not(any(unix, feature = "io")))] fn f() {}"#,
                Replaces,
            ),
            (
                r#"const N: u32 = if cfg!(feature = "io") { 2 } else { 1 };"#,
                Replaces,
            ),
            (
                r#"#[cfg_attr(feature = "io", path = "io.rs")] mod a;"#,
                Replaces,
            ),
            (r#"env::var("CARGO_FEATURE_IO")"#, Replaces),
        ] {
            assert_eq!(effect(&squeeze(text), "io"), expected, "{text}");
        }
    }
}
