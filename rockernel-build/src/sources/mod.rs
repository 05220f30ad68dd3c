//! Looks at a package's files, for what cargo and rustc do not tell.

mod effect;
mod outline;

use std::path::{Path, PathBuf};

pub(crate) use effect::{Effect, Switch};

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
    let mut paths = rust_files(package);
    let texts = paths.iter().map(std::fs::read_to_string);
    let texts = Vec::from_iter(texts.map(Result::unwrap_or_default));
    let index = texts
        .iter()
        .position(|text| switch.effect(text, &texts) > harmless)?;
    Some(paths.swap_remove(index))
}
