//! Finds the files of a package that the GPU never compiles.
//!
//! ```text
//! #[cfg(test)] mod tests;   // tests.rs, and the files of its own modules
//! #![cfg(test)]             // the file that starts with this, and those of its modules
//! ```
//!
//! A file that nothing names may be a root or come from a macro, so it counts as compiled.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Component, Path, PathBuf};

use super::outline::{Element, Scope, Token, split, starts_with, text_at};
use super::switch::Switch;

/// A `mod name;` or an `include!` that names a file.
struct Mention<'a> {
    from: &'a Path,
    is_on_gpu: bool,
}

struct Walk<'a> {
    switch: &'a Switch<'a>,
    files: &'a BTreeMap<PathBuf, Vec<Token>>,
    mentions: BTreeMap<&'a Path, Vec<Mention<'a>>>,
}

/// Those of the files that are only reached through code that the GPU lacks.
pub(super) fn absent_files<'a>(
    switch: &'a Switch<'a>,
    files: &'a BTreeMap<PathBuf, Vec<Token>>,
) -> BTreeSet<&'a Path> {
    let mut walk = Walk {
        switch,
        files,
        mentions: BTreeMap::new(),
    };
    for (file, tokens) in files {
        walk.visit(file, &split(tokens, Scope::Module), Path::new(""), true);
    }
    let mut absent = BTreeSet::new();
    loop {
        let before = absent.len();
        for (file, mentions) in &walk.mentions {
            let mut mentions = mentions.iter();
            if mentions.all(|each| !each.is_on_gpu || absent.contains(each.from)) {
                absent.insert(*file);
            }
        }
        if absent.len() == before {
            return absent;
        }
    }
}

impl<'a> Walk<'a> {
    /// `inline` has a folder for each `mod name { }` around the elements.
    fn visit(&mut self, from: &'a Path, elements: &[Element<'_>], inline: &Path, is_on_gpu: bool) {
        let is_on_gpu = is_on_gpu && !self.switch.gpu_lacks_scope(elements);
        for element in elements {
            let is_on_gpu = is_on_gpu && !self.switch.gpu_lacks(element);
            for file in self.files_named(from, element, inline) {
                let mentions = self.mentions.entry(file).or_default();
                mentions.push(Mention { from, is_on_gpu });
            }
            let mut inline = inline.to_owned();
            if element.keyword() == "mod" {
                let paths = path_attributes(element);
                inline.push(paths.first().copied().unwrap_or(module_name(element)));
            }
            self.visit(from, &element.children(), &inline, is_on_gpu);
        }
    }

    /// The files that an element may bring in.
    fn files_named(&self, from: &Path, element: &Element<'_>, inline: &Path) -> Vec<&'a Path> {
        let mut found = Vec::new();
        for call in element.tokens.windows(3) {
            if starts_with(call, &["include", "!"]) {
                let path = text_at(&call[2].inner, 0).trim_matches('"');
                found.extend(self.file_at(&from.with_file_name(path)));
            }
        }
        let is_declaration = element.tokens.last().is_some_and(|end| end.text == ";");
        if element.keyword() != "mod" || !is_declaration {
            return found;
        }
        for path in path_attributes(element) {
            found.extend(if inline.as_os_str().is_empty() {
                self.file_at(&from.with_file_name(path))
            } else {
                self.module_file(from, &inline.join(path))
            });
        }
        let mut attributes = element.attributes.iter();
        if !attributes.any(|each| starts_with(each, &["path"])) {
            let stem = inline.join(module_name(element));
            let paths = [stem.with_extension("rs"), stem.join("mod.rs")];
            found.extend(paths.iter().find_map(|path| self.module_file(from, path)));
        }
        found
    }

    /// The modules of `a.rs` are in `a/`, but those of a root, a `mod.rs` or a file with a `#[path]` are beside it.
    fn module_file(&self, from: &Path, path: &Path) -> Option<&'a Path> {
        self.file_at(&from.with_extension("").join(path))
            .or_else(|| self.file_at(&from.parent()?.join(path)))
    }

    fn file_at(&self, path: &Path) -> Option<&'a Path> {
        let mut plain = PathBuf::new();
        for part in path.components() {
            if part != Component::ParentDir || !plain.pop() {
                plain.push(part);
            }
        }
        Some(self.files.get_key_value(&plain)?.0)
    }
}

fn module_name<'a>(module: &Element<'a>) -> &'a str {
    module.name().trim_start_matches("r#")
}

/// The values of its `#[path]` attributes, with those in a `cfg_attr`.
fn path_attributes<'a>(module: &Element<'a>) -> Vec<&'a str> {
    let mut paths = Vec::new();
    let mut pending = module.attributes.clone();
    while let Some(attribute) = pending.pop() {
        if starts_with(attribute, &["path", "="]) {
            paths.push(text_at(attribute, 2).trim_matches('"'));
        } else if starts_with(attribute, &["cfg_attr", "("]) {
            pending.extend(attribute[1].inner.split(|token| token.text == ","));
        }
    }
    paths
}
