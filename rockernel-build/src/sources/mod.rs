//! Looks at a package's files, for what cargo and rustc do not tell.

mod effect;
mod modules;
mod names;
mod outline;
mod switch;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

pub(crate) use effect::Effect;
use effect::Search;
use names::Definitions;
use outline::{Scope, split, tokenize};
pub(crate) use switch::Switch;

/// The files from which a package's library and build script may be made, in order.
pub(crate) fn files(package: &Path) -> Vec<PathBuf> {
    const OTHER_TARGETS: [&str; 6] = [
        "benches",
        "examples",
        "src/bin",
        "src/main.rs",
        "target",
        "tests",
    ];
    let others = OTHER_TARGETS.map(|name| package.join(name));
    let mut found = Vec::new();
    let mut folders = vec![package.to_owned()];
    while let Some(folder) = folders.pop() {
        for entry in folder.read_dir().into_iter().flatten().flatten() {
            let path = entry.path();
            if entry.file_name().as_encoded_bytes().starts_with(b".") || others.contains(&path) {
                continue;
            }
            let marks = ["Cargo.toml", "CACHEDIR.TAG"];
            if path.is_file() {
                found.push(path);
            } else if !path.is_symlink() && !marks.iter().any(|mark| path.join(mark).exists()) {
                folders.push(path);
            }
        }
    }
    found.sort();
    found
}

/// Those of [`files`] that are Rust.
pub(crate) fn rust_files(package: &Path) -> Vec<PathBuf> {
    let mut found = files(package);
    found.retain(|file| file.extension().is_some_and(|end| end == "rs"));
    found
}

/// Whether a file has this word, other than in a line that is a comment.
pub(crate) fn has_word(file: &Path, word: &str) -> bool {
    let text = std::fs::read_to_string(file).unwrap_or_default();
    let code = text
        .lines()
        .filter(|line| !line.trim_start().starts_with("//"));
    code.filter(|line| line.contains(word))
        .flat_map(|line| line.split(|letter: char| !letter.is_alphanumeric() && letter != '_'))
        .any(|other| other == word)
}

/// The first of a package's files on which a switch has more than a `harmless` effect.
pub(crate) fn find(package: &Path, switch: &Switch<'_>, harmless: Effect) -> Option<PathBuf> {
    let mut texts = Vec::new();
    for path in rust_files(package) {
        let text = std::fs::read_to_string(&path).unwrap_or_default();
        texts.push((path.strip_prefix(package).unwrap_or(&path).to_owned(), text));
    }
    let index = effects(&texts, switch)
        .iter()
        .position(|effect| *effect > harmless)?;
    Some(package.join(&texts[index].0))
}

/// The greatest effect of a switch on each of a package's files. It parses each once at most.
fn effects(texts: &[(PathBuf, String)], switch: &Switch<'_>) -> Vec<Effect> {
    let mut files = BTreeMap::new();
    if texts.iter().any(|(_, text)| switch.may_be_tested_in(text)) {
        for (path, text) in texts {
            files.extend(tokenize(text).map(|tokens| (path.clone(), tokens)));
        }
    }
    let absent = modules::absent_files(switch, &files);
    let mut definitions = Definitions::default();
    for (path, tokens) in &files {
        let is_on_gpu = !absent.contains(path.as_path());
        definitions.add(switch, &split(tokens, Scope::Module), is_on_gpu);
    }
    let search = Search {
        switch,
        definitions,
    };
    Vec::from_iter(texts.iter().map(|(path, text)| match files.get(path) {
        _ if switch.is_read_by_script(text) => Effect::Replaces,
        _ if absent.contains(path.as_path()) || !switch.may_be_tested_in(text) => Effect::AddsItems,
        Some(tokens) => search.effect(&split(tokens, Scope::Module), false),
        // Nothing is known of a file that is not made of Rust's tokens.
        None => Effect::Replaces,
    }))
}
