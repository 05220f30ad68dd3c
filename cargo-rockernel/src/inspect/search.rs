//! Guesses from the source which crate has a kernel, so that the others need not be built.

use std::path::Path;

use cargo_metadata::Package;

use super::{last_name, without_generics};

/// Whether a crate defines a function with the kernel's name, and has the module or the name that the path starts with.
pub(super) fn may_have(package: &Package, kernel: &str) -> bool {
    let Some(library) = package
        .targets
        .iter()
        .find(|target| target.is_lib() || target.is_rlib())
    else {
        return false;
    };
    let folder = library.src_path.with_file_name("").into_std_path_buf();
    let starts_here = match without_generics(kernel).split_once("::") {
        Some((first, _)) => first == library.name || declares(&folder, "mod", first),
        None => true,
    };
    starts_here && declares(&folder, "fn", last_name(kernel))
}

/// Whether this Rust file, or one in this folder, has the keyword and then the name.
fn declares(path: &Path, keyword: &str, name: &str) -> bool {
    if let Ok(entries) = path.read_dir() {
        let mut files = entries
            .flatten()
            .filter(|entry| entry.file_type().is_ok_and(|kind| !kind.is_symlink()));
        return files.any(|entry| declares(&entry.path(), keyword, name));
    }
    if path.extension().is_none_or(|extension| extension != "rs") {
        return false;
    }
    let text = std::fs::read_to_string(path).unwrap_or_default();
    let words = text.split(|letter: char| !letter.is_alphanumeric() && letter != '_');
    let words = Vec::from_iter(words.filter(|word| !word.is_empty()));
    words.array_windows().any(|pair| *pair == [keyword, name])
}
