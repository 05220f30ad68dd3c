//! The manifest of the package that the inner cargo works on: an empty library that depends on the kernel crate.
//!
//! Building the kernel crate in its own workspace would write there, and that may be a read-only registry folder. This
//! package is a workspace of its own. It has the outer `[patch]` and `[replace]` tables, and names a dependency for
//! each feature that the host has from elsewhere.

use std::collections::BTreeSet;
use std::path::Path;

use toml::{Table, Value, toml};

use super::trials::Feature;
use crate::error::Result;
use crate::graph::{Closure, PackageId, Role, decode};
use crate::outer::OuterBuild;
use crate::package::{Package, read_toml};
use crate::rustc::{PROFILE, base_profile};

/// The index by which cargo names its default registry, whatever replaces that.
const DEFAULT_REGISTRY: &str = "registry+https://github.com/rust-lang/crates.io-index";

#[derive(Clone)]
pub(super) struct Manifest {
    table: Table,
    /// The profiles in the outer workspace's manifest.
    outer_profiles: Table,
}

impl Manifest {
    pub(super) fn new(package: &Package, outer: &OuterBuild) -> Result<Self> {
        let mut kernels = match &outer.resolution.closure {
            Some(closure) => dependency(&closure.root.id),
            None => by_path(&package.name, &package.dir),
        };
        kernels.insert("features".to_owned(), package.features.clone().into());
        let mut table = toml! {
            cargo-features = ["profile-rustflags"]

            [package]
            name = "rockernel-gpu-build"
            edition = "2024"

            [lib]
            path = "lib.rs"

            [dependencies]
            kernels = kernels

            [build-dependencies]

            [workspace]
        };
        let mut outer_profiles = Table::new();
        if let Some(root) = &outer.resolution.root {
            let mut outer = read_toml(&root.join("Cargo.toml"))?;
            for name in ["patch", "replace"] {
                if let Some(mut overrides) = outer.remove(name) {
                    make_paths_absolute(&mut overrides, root);
                    table.insert(name.to_owned(), overrides);
                }
            }
            if let Some(Value::Table(profiles)) = outer.remove("profile") {
                outer_profiles = profiles;
            }
        }
        if let Some(patches) = package.unpublished() {
            table.insert("patch".to_owned(), patches.into());
        }
        Ok(Self {
            table,
            outer_profiles,
        })
    }

    /// The same, with these features turned on in the kernel crate's dependencies.
    pub(super) fn with_features(&self, features: &BTreeSet<Feature>) -> Self {
        let mut manifest = self.clone();
        // A package can be named only once, so each has one name in both of its roles.
        let ids = BTreeSet::from_iter(features.iter().map(|feature| &feature.of.id));
        for (number, id) in ids.into_iter().enumerate() {
            for (section, is_build_time) in [("dependencies", false), ("build-dependencies", true)]
            {
                let own = features.iter().filter(|feature| {
                    feature.of.id == *id && feature.of.is_build_time == is_build_time
                });
                let names = Vec::from_iter(own.map(|feature| feature.name.clone()));
                if !names.is_empty()
                    && let Some(Value::Table(section)) = manifest.table.get_mut(section)
                {
                    let mut entry = dependency(id);
                    entry.insert("features".to_owned(), names.into());
                    section.insert(format!("shared-{number}"), entry.into());
                }
            }
        }
        manifest
    }

    /// Its text with the outer profiles, from which cargo works out the checks of packages that only the GPU has.
    pub(super) fn for_asking(&self) -> String {
        let mut profiles = self.outer_profiles.clone();
        for (_, profile) in &mut profiles {
            keep_what_decides_checks(profile);
        }
        self.with_profiles(profiles)
    }

    /// Whether the outer manifest has a profile for this package by name.
    pub(super) fn has_override_for(&self, id: &PackageId) -> bool {
        let profiles = self.outer_profiles.values();
        let overrides = profiles.filter_map(|profile| profile.get("package")?.as_table());
        let mut specs = overrides.flat_map(Table::keys);
        specs.any(|spec| id.matches(spec))
    }

    /// Its text with the profile that compiles these packages for the GPU.
    ///
    /// That inherits from `parent`, which decides what build scripts find in `PROFILE`. So it also inherits the
    /// overrides that cargo's configuration has `configured`, and must use the same key for the same package.
    pub(super) fn for_building(
        &self,
        closure: &Closure,
        root: &Path,
        parent: &str,
        configured: &[String],
    ) -> String {
        let is_users = |role: &Role| !role.is_build_time && !role.id.is_ours();
        let has_mixed_checks = closure.dependencies().any(|(role, compiled)| {
            is_users(role)
                && compiled.checks.overflow_checks != closure.root().checks.overflow_checks
        });
        let mut overrides = Table::new();
        for (role, compiled) in &closure.packages {
            let key = configured.iter().find(|spec| role.id.matches(spec));
            let key = key.unwrap_or(&role.id.0);
            // Macros and build scripts from a registry are the same in every profile, and so are compiled once.
            let is_done = role.is_build_time && overrides.contains_key(key);
            if is_done || (role.is_build_time && role.id.path().is_none()) {
                continue;
            }
            let debug_assertions = compiled.checks.debug_assertions;
            let overflow_checks = compiled.checks.overflow_checks;
            let mut settings = toml! {
                debug-assertions = debug_assertions
                overflow-checks = overflow_checks
            };
            if !role.is_build_time {
                // An inherited override must not change these.
                settings.extend(base_profile().into_iter().filter(|(key, _)| {
                    ["opt-level", "debug", "codegen-units", "incremental"].contains(&key.as_str())
                }));
            }
            let mut flags = Vec::new();
            if role.id.path().is_some_and(|path| path.starts_with(root)) {
                // The paths in panics and diagnostics are then relative to the workspace, as they are on the host.
                flags.push(format!("--remap-path-prefix={}=", root.display()));
            }
            if has_mixed_checks && is_users(role) {
                // A function that rustc inlines into another crate gets that crate's overflow checks.
                flags.push("-Zcross-crate-inline-threshold=never".to_owned());
            }
            settings.insert("rustflags".to_owned(), flags.into());
            overrides.insert(key.clone(), settings.into());
        }
        let mut profile = base_profile();
        profile.insert("package".to_owned(), overrides.into());
        profile.insert("inherits".to_owned(), parent.into());
        self.with_profiles(Table::from_iter([(PROFILE.to_owned(), profile.into())]))
    }

    fn with_profiles(&self, profiles: Table) -> String {
        let mut table = self.table.clone();
        table.insert("profile".to_owned(), profiles.into());
        table.to_string()
    }
}

fn by_path(name: &str, path: &Path) -> Table {
    let path = path.display().to_string();
    toml! {
        package = name
        path = path
        default-features = false
    }
}

/// A dependency on exactly this package, without its default features.
fn dependency(id: &PackageId) -> Table {
    let name = id.name();
    if let Some(path) = id.path() {
        return by_path(name, &path);
    }
    let version = format!("={}", id.version());
    let mut entry = toml! {
        package = name
        version = version
        default-features = false
    };
    if let Some(url) = id.source().strip_prefix("git+") {
        let (repository, reference) = url.split_once('?').unwrap_or((url, ""));
        entry.insert("git".to_owned(), repository.into());
        if let Some((kind, value)) = reference.split_once('=') {
            entry.insert(kind.to_owned(), decode(value).into());
        }
    } else if id.source() != DEFAULT_REGISTRY {
        let index = id.source().trim_start_matches("registry+");
        entry.insert("registry-index".to_owned(), index.into());
    }
    entry
}

fn make_paths_absolute(value: &mut Value, root: &Path) {
    for (key, inner) in value.as_table_mut().into_iter().flatten() {
        match inner {
            Value::String(path) if key == "path" => *path = root.join(&*path).display().to_string(),
            _ => make_paths_absolute(inner, root),
        }
    }
}

/// Other settings of a profile may need unstable features of cargo's.
fn keep_what_decides_checks(profile: &mut Value) {
    const KEPT: [&str; 5] = [
        "inherits",
        "opt-level",
        "debug-assertions",
        "overflow-checks",
        "package",
    ];
    let Some(profile) = profile.as_table_mut() else {
        return;
    };
    profile.retain(|key, _| KEPT.contains(&key));
    let overrides = profile.get_mut("package").and_then(Value::as_table_mut);
    for (_, settings) in overrides.into_iter().flatten() {
        keep_what_decides_checks(settings);
    }
}
