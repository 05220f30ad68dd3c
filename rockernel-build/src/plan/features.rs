//! The features that a dependency has on the host and that the kernel crate does not ask for.
//!
//! Cargo gives a package every feature that anything in the build wants. The GPU gets each of those with which the
//! kernels compile. One that needs `std` stays off, which is harmless only if it does no more than add items.

use std::collections::BTreeSet;
use std::fmt;

use crate::error::{Error, Result};
use crate::graph::{Closure, Role};
use crate::package::Package;
use crate::sources::{self, Effect};

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Feature {
    pub of: Role,
    pub name: String,
}

impl fmt::Display for Feature {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}/{}", self.of.id.name(), self.name)
    }
}

/// Whether a feature's name says that it is about the standard library. `default` usually turns such a one on.
pub(crate) fn suggests_std(feature: &str) -> bool {
    feature == "default" || feature.split(['-', '_']).any(|word| word == "std")
}

/// The features that the host has and the GPU lacks, apart from those that the user keeps to the host.
pub(super) fn missing(host: &Closure, gpu: &Closure, package: &Package) -> BTreeSet<Feature> {
    // Those of rockernel's features that reach the GPU are named after the crate whose types they serve.
    let has_crate = |name: &str| gpu.packages.keys().any(|role| role.id.name() == name);
    let mut missing = BTreeSet::new();
    for (role, compiled) in gpu.dependencies() {
        let on_host = host.packages.get(role).into_iter();
        for name in on_host.flat_map(|other| other.features.difference(&compiled.features)) {
            let feature = Feature {
                of: role.clone(),
                name: name.clone(),
            };
            let is_for_host = package.settings.host_only.contains(&feature.to_string());
            if !is_for_host && (!role.id.is_ours() || has_crate(name)) {
                missing.insert(feature);
            }
        }
    }
    missing
}

/// Adds to `on` as many of the `wanted` features as the kernels compile with.
pub(super) fn admit(
    on: &mut BTreeSet<Feature>,
    wanted: &BTreeSet<Feature>,
    compiles: &mut impl FnMut(&BTreeSet<Feature>) -> Result<bool>,
) -> Result<()> {
    // Each trial takes seconds, so those that are likely to pass are tried together.
    let (doubtful, likely): (Vec<_>, Vec<_>) = wanted
        .iter()
        .cloned()
        .partition(|feature| suggests_std(&feature.name) && !feature.of.is_build_time);
    let mut groups = Vec::from_iter(doubtful.chunks(1));
    groups.push(&likely);
    while let Some(group) = groups.pop() {
        let trial = BTreeSet::from_iter(on.iter().chain(group).cloned());
        if trial == *on || compiles(&trial)? {
            *on = trial;
        } else if group.len() > 1 {
            let (first, second) = group.split_at(group.len() / 2);
            groups.extend([second, first]);
        }
    }
    Ok(())
}

/// Fails if the GPU has other code than the host for want of this feature, or gives a warning if that is `std`.
///
/// Published crates use `std` to choose between two sources of the same functions, so nothing is said about those.
pub(super) fn check_left_off(
    feature: &Feature,
    gpu: &Closure,
    package: &Package,
) -> Result<Option<String>> {
    let is_local = feature.of.id.path().is_some();
    let is_std = suggests_std(&feature.name);
    if is_std && !is_local {
        return Ok(None);
    }
    // A published crate that adds a variant or a field for the host has not changed what the rest computes.
    let harmless = if is_local {
        Effect::AddsItems
    } else {
        Effect::ExtendsItems
    };
    let differs = |code: &str| sources::effect(code, &feature.name) > harmless;
    let Some(file) = sources::find(&gpu.packages[&feature.of].dir, differs) else {
        return Ok(None);
    };
    let error = Error::FeatureLeftOff {
        feature: feature.to_string(),
        file,
        manifest: package.dir.join("Cargo.toml"),
    };
    if is_std {
        Ok(Some(error.to_string()))
    } else {
        Err(error)
    }
}
