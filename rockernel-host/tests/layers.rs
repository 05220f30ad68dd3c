//! Each layer of the host names only those below it.

use std::fs;
use std::path::{Path, PathBuf};

/// From the top down.
const LAYERS: [&str; 4] = ["api", "services", "runtime", "backend"];

fn sources(path: &Path) -> Vec<PathBuf> {
    match fs::read_dir(path) {
        Ok(entries) => entries
            .flat_map(|entry| sources(&entry.unwrap().path()))
            .collect(),
        Err(_) => vec![path.into()],
    }
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split(|letter: char| !letter.is_alphanumeric() && letter != '_');
    words.filter(|word| !word.is_empty())
}

/// What a file's code takes from the crate's root: the first name of each path, or each name of a list.
fn imports(file: &Path) -> Vec<String> {
    let text = fs::read_to_string(file).unwrap();
    let code = text
        .lines()
        .filter(|line| !line.trim_start().starts_with("//"));
    let code = code.collect::<Vec<_>>().join("\n");
    let names = code
        .split("crate::")
        .skip(1)
        .flat_map(|path| match path.strip_prefix('{') {
            Some(list) => words(list.split('}').next().unwrap()).collect(),
            None => Vec::from_iter(words(path).next()),
        });
    names.map(String::from).collect()
}

#[test]
fn no_layer_uses_one_above_it() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let lib = fs::read_to_string(root.join("lib.rs")).unwrap();
    // The root exports the handles of the top layer, so their names lead there too.
    let exports = lib.split("pub use api::").skip(1);
    let handles: Vec<_> = exports
        .flat_map(|export| words(export.split(';').next().unwrap()))
        .filter(|name| name.starts_with(char::is_uppercase))
        .collect();
    assert!(handles.contains(&"Buffer"));

    for file in sources(&root)
        .iter()
        .filter(|file| !file.ends_with("lib.rs"))
    {
        let layer = LAYERS
            .iter()
            .position(|layer| file.starts_with(root.join(layer)));
        let above = &LAYERS[..layer.unwrap_or(LAYERS.len())];
        for name in imports(file) {
            let is_handle = !above.is_empty() && handles.contains(&&*name);
            assert!(
                !above.contains(&&*name) && !is_handle,
                "{} uses `{name}`",
                file.display()
            );
        }
    }
}
