//! Reads from manifests what cargo's graph of units does not show.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use toml::{Table, Value};

use crate::package::read_toml;

/// One line of a table of dependencies.
pub(crate) struct Dependency<'a> {
    /// What the table's name has after `target`, such as `cfg(unix)`.
    pub target: Option<&'a str>,
    /// The name by which the manifest knows it.
    pub key: &'a str,
    entry: &'a Value,
}

impl Dependency<'_> {
    /// The name of the package.
    pub(crate) fn name(&self) -> &str {
        let renamed = self.entry.get("package").and_then(Value::as_str);
        renamed.unwrap_or(self.key)
    }

    /// The features that it asks for, with `default`.
    pub(crate) fn features(&self) -> Vec<&str> {
        let mut features = strings(self.entry.get("features"));
        if self.entry.get("default-features") != Some(&Value::Boolean(false)) {
            features.push("default");
        }
        features
    }

    /// Whether it is in a table for GPUs alone.
    pub(crate) fn is_for_gpu(&self) -> bool {
        let target = self.target.unwrap_or_default();
        let mut names = ["amdgpu", "amdgcn", "nvptx"].into_iter();
        names.any(|name| target.contains(name)) && !target.contains("not(")
    }
}

/// The dependencies of a manifest's library, for any target.
pub(crate) fn dependencies(manifest: &Table) -> Vec<Dependency<'_>> {
    let mut tables = vec![(None, manifest.get("dependencies"))];
    for (target, tables_of_target) in entries(manifest.get("target")) {
        tables.push((Some(target.as_str()), tables_of_target.get("dependencies")));
    }
    let mut all = Vec::new();
    for (target, table) in tables {
        all.extend(entries(table).map(|(key, entry)| Dependency { target, key, entry }));
    }
    all
}

/// The entries of a table that may be missing.
pub(crate) fn entries(table: Option<&Value>) -> impl Iterator<Item = (&String, &Value)> {
    table.and_then(Value::as_table).into_iter().flatten()
}

/// The strings of a list that may be missing.
pub(crate) fn strings(list: Option<&Value>) -> Vec<&str> {
    let items = list.and_then(Value::as_array).into_iter().flatten();
    items.filter_map(Value::as_str).collect()
}

/// These manifests, and all that cargo may read for them: those of path dependencies, and of the workspaces from which
/// they inherit. Some do not exist.
pub(crate) fn with_all_related(manifests: impl IntoIterator<Item = PathBuf>) -> BTreeSet<PathBuf> {
    let mut pending = Vec::from_iter(manifests);
    let mut all = BTreeSet::new();
    while let Some(path) = pending.pop() {
        if !all.insert(path.clone()) {
            continue;
        }
        let manifest = read_toml(&path).unwrap_or_default();
        let folder = path.with_file_name("");
        if !manifest.contains_key("workspace") {
            pending.extend(folder.parent().map(|above| above.join("Cargo.toml")));
        }
        add_named_manifests(&manifest, &folder, &mut pending);
    }
    all
}

fn add_named_manifests(table: &Table, folder: &Path, found: &mut Vec<PathBuf>) {
    for (key, value) in table {
        match value {
            Value::Table(inner) => add_named_manifests(inner, folder, found),
            Value::String(path) if key == "path" || key == "workspace" => {
                found.extend(folder.join(path).join("Cargo.toml").canonicalize());
            }
            _ => {}
        }
    }
}
