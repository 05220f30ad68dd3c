//! Works out the inner build that compiles for the GPU what the host compiles.
//!
//! That takes several runs of cargo, so the plan is kept until the host's build or a manifest changes.

mod features;
mod manifest;

use std::collections::BTreeSet;
use std::path::PathBuf;

use features::Feature;
pub(crate) use features::suggests_std;
use manifest::Manifest;
use serde::{Deserialize, Serialize};

use crate::cache::{self, Slot};
use crate::error::{Error, Result};
use crate::graph::{Closure, PackageId};
use crate::outer::OuterBuild;
use crate::package::Package;
use crate::rustc::{InnerCargo, Project};
use crate::sources;

#[derive(Deserialize, Serialize)]
pub(crate) struct Plan {
    pub project: Project,
    /// What the GPU compiles.
    pub closure: Closure,
    pub warnings: Vec<String>,
    /// The files that it depends on, other than those of the host's build.
    files: BTreeSet<PathBuf>,
}

impl Plan {
    pub(crate) fn get(
        package: &Package,
        outer: &OuterBuild,
        inner: &mut InnerCargo<'_>,
    ) -> Result<Self> {
        // Commands for which the host compiles the same packages share a plan.
        let build = &outer.resolution;
        let question = (package.id(), &build.root, &build.profile, &outer.flags);
        let compiled = build.closure.as_ref().map(variant);
        let name = format!(
            "{}-{}-{:016x}",
            package.name,
            inner.vendor().triple(),
            cache::digest((question, compiled))
        );
        let folder = inner.folder().join("plans");
        std::fs::create_dir_all(&folder).map_err(Error::io(&folder))?;
        let cargo = &outer.cargo;
        let configuration = (cargo.settings(), &cargo.request.configs, &cargo.folder);
        let key = (&build.closure, &build.lock, configuration);
        let slot = Slot::new(folder.join(name), key);
        if let Some(plan) = slot.get_if_current() {
            return Ok(plan);
        }
        let plan = Planner::new(package, outer, inner)?.plan()?;
        slot.put_with_files(&plan, plan.files.iter().chain(&build.files))?;
        Ok(plan)
    }
}

/// Stands for the features and checks of a build. It leaves out versions, so that an update replaces old results.
pub(crate) fn variant(closure: &Closure) -> u64 {
    let packages = closure.packages.iter();
    let settings = packages.map(|(role, each)| (role.id.name(), &each.features, each.checks));
    cache::digest(Vec::from_iter(settings))
}

struct Planner<'a, 'b> {
    package: &'a Package,
    outer: &'a OuterBuild,
    inner: &'a mut InnerCargo<'b>,
    manifest: Manifest,
    /// The outer lock file.
    lock: Option<String>,
}

impl<'a, 'b> Planner<'a, 'b> {
    fn new(
        package: &'a Package,
        outer: &'a OuterBuild,
        inner: &'a mut InnerCargo<'b>,
    ) -> Result<Self> {
        let lock = outer.resolution.lock.as_ref();
        Ok(Self {
            manifest: Manifest::new(package, outer)?,
            lock: lock.and_then(|lock| std::fs::read_to_string(lock).ok()),
            package,
            outer,
            inner,
        })
    }

    fn plan(mut self) -> Result<Plan> {
        let mut on = BTreeSet::new();
        let (mut project, mut closure) = self.resolve(&on)?;
        let mut left_off = self.missing(&closure);
        if !left_off.is_empty() {
            // An error in the user's code must not be blamed on a feature.
            self.inner.check(&project)?;
        }
        // A feature can bring in more packages, and can make another feature compile.
        while !left_off.is_empty() {
            let count = on.len();
            features::admit(&mut on, &left_off, &mut |trial| self.compiles(trial))?;
            if on.len() == count {
                break;
            }
            (project, closure) = self.resolve(&on)?;
            left_off = self.missing(&closure);
        }

        let mut warnings = Vec::new();
        let mut files = BTreeSet::new();
        for feature in &left_off {
            warnings.extend(features::check_left_off(feature, &closure, self.package)?);
            files.extend(
                feature
                    .of
                    .id
                    .path()
                    .iter()
                    .flat_map(|dir| sources::files(dir)),
            );
        }
        let folders = closure.packages.keys().filter_map(|role| role.id.path());
        files.extend(folders.map(|folder| folder.join("Cargo.toml")));
        Ok(Plan {
            project,
            closure,
            warnings,
            files,
        })
    }

    fn missing(&self, gpu: &Closure) -> BTreeSet<Feature> {
        let host = self.outer.resolution.closure.as_ref();
        let missing = host.map(|host| features::missing(host, gpu, self.package));
        missing.unwrap_or_default()
    }

    fn compiles(&mut self, features: &BTreeSet<Feature>) -> Result<bool> {
        let (project, _) = self.resolve(features)?;
        match self.inner.check(&project) {
            Err(Error::Rustc { .. }) => Ok(false),
            result => result.map(|()| true),
        }
    }

    /// The inner project with these features, and what that compiles.
    fn resolve(&mut self, features: &BTreeSet<Feature>) -> Result<(Project, Closure)> {
        let Self { package, outer, .. } = *self;
        let manifest = self.manifest.with_features(features);
        let (graph, lock) = self.inner.resolve(
            &manifest.for_asking(),
            self.lock.as_deref(),
            &outer.resolution.profile,
        )?;
        let mut closure = graph
            .closure(package, &outer.flags)
            .ok_or_else(|| Error::no_library(&package.dir))?;

        let root = outer.resolution.root.as_ref().unwrap_or(&package.dir);
        let on_host = outer.resolution.closure.as_ref();
        for (role, compiled) in &mut closure.packages {
            if let Some(same) = on_host.and_then(|on_host| on_host.packages.get(role)) {
                compiled.checks = same.checks;
                continue;
            }
            on_host.map_or(Ok(()), |on_host| check_same_package(&role.id, on_host))?;
            // The inner workspace takes a member of the outer one for a dependency, to which `package."*"` applies.
            let is_member = role.id.path().is_some_and(|path| path.starts_with(root));
            if is_member && !role.id.is_ours() && !manifest.has_override_for(&role.id) {
                compiled.checks = graph.checks_of_root(&outer.flags);
            }
        }
        // Without checks, a dev build shares all its results with a release build.
        let is_dev = !package.is_release && closure.root().checks.any();
        let parent = if is_dev { "dev" } else { "release" };
        let configured = outer.cargo.overridden_packages(parent);
        let project = Project {
            manifest: manifest.for_building(&closure, root, parent, &configured),
            lock,
            kernels: closure.root.id.clone(),
        };
        Ok((project, closure))
    }
}

/// Fails if the host has another package in the place of this one. A manifest may give the GPU a version that is
/// incompatible with the host's, but cargo chooses only one of those that are compatible.
fn check_same_package(id: &PackageId, host: &Closure) -> Result<()> {
    let ids = Vec::from_iter(host.packages.keys().map(|role| &role.id));
    let is_rival = |other: &&&PackageId| {
        other.name() == id.name() && series(other.version()) == series(id.version())
    };
    match ids.iter().find(is_rival) {
        Some(other) if !ids.contains(&id) => Err(Error::PackagesDiffer {
            host: other.to_string(),
            gpu: id.to_string(),
        }),
        _ => Ok(()),
    }
}

/// A version up to its first number that is not zero, which all compatible versions share.
fn series(version: &str) -> Vec<&str> {
    let zeros = version.split('.').take_while(|part| *part == "0").count();
    version.split('.').take(zeros + 1).collect()
}
