//! Finds as many of the host's features as the kernels compile with.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::fmt;

use crate::error::Result;
use crate::features::{HostFeatures, qualified};
use crate::graph::{Closure, Role};

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Feature {
    pub of: Role,
    pub name: String,
}

impl fmt::Display for Feature {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&qualified(&self.of.id, &self.name))
    }
}

/// The features that are on in a kernel crate's dependencies.
pub(super) fn features_of(closure: &Closure) -> BTreeSet<Feature> {
    let mut features = BTreeSet::new();
    for (role, compilation) in closure.dependencies() {
        features.extend(compilation.features.iter().map(|name| Feature {
            of: role.clone(),
            name: name.clone(),
        }));
    }
    features
}

/// The features that the host has and the GPU lacks, in the packages that both have.
pub(super) fn missing(host: &Closure, gpu: &Closure) -> BTreeSet<Feature> {
    let mut missing = &features_of(host) - &features_of(gpu);
    missing.retain(|feature| gpu.packages.contains_key(&feature.of));
    // Those of rockernel's features that reach the GPU are named after the crate whose types they serve.
    missing.retain(|feature| {
        !feature.of.id.is_ours()
            || gpu
                .packages
                .keys()
                .any(|role| role.id.name() == feature.name)
    });
    missing
}

/// The `wanted` features in groups, to be tried from the last. Each trial takes seconds, so those that are likely to
/// pass are one group.
pub(super) fn groups(wanted: &BTreeSet<Feature>, features: &HostFeatures) -> Vec<Vec<Feature>> {
    let (mut doubtful, likely): (Vec<_>, Vec<_>) = wanted
        .iter()
        .cloned()
        .partition(|feature| !feature.of.is_build_time && features.needs_std(&feature.to_string()));
    // One that fails spares the trials of all that turn it on, so it comes before those.
    doubtful.sort_by_cached_key(|feature| Reverse(features.count_implied(&feature.to_string())));
    let mut groups = Vec::from_iter(doubtful.into_iter().map(|feature| vec![feature]));
    groups.push(likely);
    groups
}

/// Adds to `on` each group that `passes`, and what passes of the others.
pub(super) fn admit(
    on: &mut BTreeSet<Feature>,
    mut groups: Vec<Vec<Feature>>,
    mut passes: impl FnMut(&BTreeSet<Feature>) -> Result<bool>,
) -> Result<()> {
    while let Some(mut group) = groups.pop() {
        let trial = BTreeSet::from_iter(on.iter().chain(&group).cloned());
        if trial == *on || passes(&trial)? {
            *on = trial;
        } else if group.iter().any(|feature| feature.of != group[0].of) {
            // A large package is then not compiled with one part of its features after another.
            let packages = group.chunk_by(|one, other| one.of == other.of);
            groups.extend(packages.map(<[_]>::to_vec));
        } else if group.len() > 1 {
            let second = group.split_off(group.len() / 2);
            groups.extend([second, group]);
        }
    }
    Ok(())
}
