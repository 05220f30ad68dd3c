//! Says which of the host's features the GPU may lack.
//!
//! Cargo gives a package every feature that anything in the build wants. One that needs `std` cannot be on for the
//! GPU, which is harmless only if it does no more than add items. A feature is written `PACKAGE/FEATURE` here.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use toml::Table;

use crate::graph::{Closure, Compilation, PackageId};
use crate::manifests::{self, entries, strings};
use crate::outer::OuterBuild;
use crate::package::{Package, read_toml};
use crate::sources::{self, Effect, Switch};

/// The features of the packages that the host compiles for a kernel crate.
#[derive(Default)]
pub(crate) struct HostFeatures {
    /// What each feature turns on directly.
    turns_on: BTreeMap<String, Vec<String>>,
    /// Those that the `std` of a package from a registry turns on.
    under_std: BTreeSet<String>,
    /// Those that the user keeps to the host.
    host_only: BTreeSet<String>,
}

pub(crate) fn qualified(id: &PackageId, feature: &str) -> String {
    format!("{}/{feature}", id.name())
}

/// Whether a feature is `std`, or one of its other names, such as `use-std` and `extern_crate_std`.
fn is_std(feature: &str) -> bool {
    let mut words = feature.rsplit(['/', '-', '_']);
    words.next() == Some("std") && words.next() != Some("no")
}

impl HostFeatures {
    pub(crate) fn new(package: &Package, outer: &OuterBuild) -> Self {
        let mut features = Self::default();
        let mut published_std = Vec::new();
        for (role, compilation) in outer
            .resolution
            .closure
            .iter()
            .flat_map(Closure::dependencies)
        {
            let manifest = read_toml(&compilation.dir.join("Cargo.toml")).unwrap_or_default();
            features.read(&role.id, &manifest);
            let names =
                entries(manifest.get("features")).map(|(name, _)| qualified(&role.id, name));
            published_std.extend(names.filter(|name| role.id.is_from_registry() && is_std(name)));
        }
        features.under_std = features.reach(published_std);
        features.host_only = features.reach(chosen_for_the_host(&package.manifest));
        features
            .host_only
            .extend(package.settings.host_only.iter().cloned());
        features
            .host_only
            .extend(outer.resolution.host_only.iter().cloned());
        features
    }

    fn read(&mut self, id: &PackageId, manifest: &Table) {
        let dependencies = manifests::dependencies(manifest);
        // An optional dependency is a feature too.
        for dependency in &dependencies {
            self.turns_on
                .entry(qualified(id, dependency.key))
                .or_default();
        }
        for (name, list) in entries(manifest.get("features")) {
            let others = self.turns_on.entry(qualified(id, name)).or_default();
            for other in strings(Some(list)) {
                let Some((key, feature)) = other.split_once('/') else {
                    others.push(qualified(id, other));
                    continue;
                };
                others.push(qualified(id, key));
                let named = dependencies
                    .iter()
                    .filter(|each| each.key == key.trim_end_matches('?'));
                others.extend(named.map(|each| format!("{}/{feature}", each.name())));
            }
        }
    }

    /// These features, and all that they turn on.
    fn reach(&self, mut pending: Vec<String>) -> BTreeSet<String> {
        let mut reached = BTreeSet::new();
        while let Some(feature) = pending.pop() {
            if reached.insert(feature.clone()) {
                pending.extend(self.turns_on.get(&feature).into_iter().flatten().cloned());
            }
        }
        reached
    }

    pub(crate) fn is_host_only(&self, feature: &str) -> bool {
        self.host_only.contains(feature)
    }

    /// How many features are on because of this one.
    pub(crate) fn count_implied(&self, feature: &str) -> usize {
        self.reach(vec![feature.to_owned()]).len()
    }

    /// Whether a feature is `std` or turns that on.
    pub(crate) fn needs_std(&self, feature: &str) -> bool {
        self.reach(vec![feature.to_owned()])
            .iter()
            .any(|each| is_std(each))
    }

    /// Whether the host compiles a feature's package, and that has no such feature.
    pub(crate) fn is_mistyped(&self, feature: &str, host: &Closure) -> bool {
        let package = feature.split('/').next();
        !self.turns_on.contains_key(feature)
            && host
                .dependencies()
                .any(|(role, _)| Some(role.id.name()) == package)
    }

    /// A file of a package whose code is not the host's without this feature, on a GPU that has `gpu_features`.
    pub(crate) fn file_that_differs(
        &self,
        id: &PackageId,
        feature: &str,
        host: &Compilation,
        gpu_features: &BTreeSet<String>,
    ) -> Option<PathBuf> {
        let mut harmless = Effect::AddsItems;
        if id.is_from_registry() {
            // Published crates use `std` to choose between two sources of the same functions.
            let name = qualified(id, feature);
            if self.needs_std(&name) || self.under_std.contains(&name) {
                return None;
            }
            // One that adds a variant or a field for the host has not changed what the rest computes.
            harmless = Effect::ExtendsItems;
        }
        let switch = Switch {
            feature: Some(feature),
            host_features: &host.features,
            gpu_features,
        };
        sources::find(&host.dir, &switch, harmless)
    }
}

/// Where a kernel crate has a package in a table for GPUs, what it asks of that in the tables for other targets.
fn chosen_for_the_host(manifest: &Table) -> Vec<String> {
    let (for_gpu, others): (Vec<_>, Vec<_>) = manifests::dependencies(manifest)
        .into_iter()
        .partition(manifests::Dependency::is_for_gpu);
    let mut features = Vec::new();
    for dependency in others.iter().filter(|each| each.target.is_some()) {
        let name = dependency.name();
        if for_gpu.iter().any(|each| each.name() == name) {
            features.extend(
                dependency
                    .features()
                    .iter()
                    .map(|feature| format!("{name}/{feature}")),
            );
        }
    }
    features
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn std_is_followed_through_features_and_renamed_dependencies() {
        let manifest = "dependencies.inner.package = 'deep'
            features = { threads = ['files'], files = ['inner?/use_std'], std-big = [], no-std = [] }";
        let mut features = HostFeatures::default();
        let id = PackageId("path+file:///gain#1.0.0".to_owned());
        features.read(&id, &manifest.parse().expect("valid TOML"));
        assert!(features.needs_std("gain/threads"));
        assert!(!features.needs_std("gain/std-big"));
        assert!(!features.needs_std("gain/no-std"));
    }
}
