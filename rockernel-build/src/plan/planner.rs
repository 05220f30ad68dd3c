//! Makes a plan: tries the host's features, and refuses a build whose code would differ from the host's.

use std::collections::BTreeSet;
use std::path::PathBuf;

use super::Plan;
use super::manifest::Manifest;
use super::trials::{self, Feature};
use crate::error::{Error, Result};
use crate::features::HostFeatures;
use crate::graph::{Closure, PackageId};
use crate::outer::OuterBuild;
use crate::package::Package;
use crate::rustc::{Checked, InnerCargo, Project};
use crate::{manifests, sources};

pub(super) struct Planner<'a> {
    package: &'a Package,
    outer: &'a OuterBuild,
    inner: &'a InnerCargo<'a>,
    manifest: Manifest,
    features: HostFeatures,
    /// The features that have failed for want of `std`. rustc can take a minute to list the errors of one.
    refused: BTreeSet<Feature>,
    /// The outer lock file.
    lock: Option<String>,
    /// The files whose text has decided something.
    files: BTreeSet<PathBuf>,
}

/// The inner project with some features, and what it compiles.
struct Attempt {
    project: Project,
    closure: Closure,
}

impl<'a> Planner<'a> {
    pub(super) fn new(
        package: &'a Package,
        outer: &'a OuterBuild,
        inner: &'a InnerCargo<'a>,
    ) -> Result<Self> {
        let lock = outer.resolution.lock.as_ref();
        Ok(Self {
            manifest: Manifest::new(package, outer)?,
            features: HostFeatures::new(package, outer),
            refused: BTreeSet::new(),
            lock: lock.and_then(|lock| std::fs::read_to_string(lock).ok()),
            files: BTreeSet::from([package.dir.join("build.rs")]),
            package,
            outer,
            inner,
        })
    }

    pub(super) fn plan(mut self) -> Result<Plan> {
        let mut on = BTreeSet::new();
        let mut best = self.resolve(&on)?;
        let mut bare = None;
        if !self.missing(&best.closure).is_empty() {
            let mut checked = self.inner.check(&best.project)?;
            bare = checked.error.is_none().then(|| best.project.clone());
            // A feature can bring in more packages, and can make another feature compile.
            loop {
                let count = on.len();
                let groups = trials::groups(&self.missing(&best.closure), &self.features);
                trials::admit(&mut on, groups, |trial| {
                    self.improve(trial, &mut best, &mut checked)
                })?;
                if on.len() == count {
                    break;
                }
            }
            // An error in the user's code must not be blamed on a feature that is off.
            checked.error.map_or(Ok(()), Err)?;
        }
        for feature in self.missing(&best.closure) {
            self.check_left_off(&feature, &best.closure)?;
        }

        // The manifests of the host's packages have decided the host's build, on which the plan depends anyway.
        let host = self.outer.resolution.closure.as_ref();
        let roles = best.closure.packages.keys();
        let only_on_gpu =
            roles.filter(|role| host.is_none_or(|host| !host.packages.contains_key(role)));
        let manifests = only_on_gpu.filter_map(|role| Some(role.id.path()?.join("Cargo.toml")));
        self.files.extend(manifests::with_all_related(manifests));
        on.retain(|feature| !feature.of.id.is_ours());
        // A macro with `std` on may expand to code that needs it. Its other features are not worth a mention.
        on.retain(|feature| {
            !feature.of.is_build_time || self.features.needs_std(&feature.to_string())
        });
        Ok(Plan {
            project: best.project,
            closure: best.closure,
            admitted: on.iter().map(Feature::to_string).collect(),
            bare,
            warnings: self.mistyped_features(),
            files: self.files,
        })
    }

    /// The features that the GPU should get from the host and lacks.
    fn missing(&self, gpu: &Closure) -> BTreeSet<Feature> {
        let host = self.outer.resolution.closure.as_ref();
        let mut missing = host
            .map(|host| trials::missing(host, gpu))
            .unwrap_or_default();
        missing.retain(|feature| !self.features.is_host_only(&feature.to_string()));
        missing
    }

    /// Makes these features the `best` if they break nothing, and says whether it did.
    fn improve(
        &mut self,
        trial: &BTreeSet<Feature>,
        best: &mut Attempt,
        checked: &mut Checked,
    ) -> Result<bool> {
        let attempt = self.resolve(trial)?;
        let gained = &trials::features_of(&attempt.closure) - &trials::features_of(&best.closure);
        if !gained.is_disjoint(&self.refused)
            || gained
                .iter()
                .any(|feature| self.features.is_host_only(&feature.to_string()))
        {
            return Ok(false);
        }
        let result = self.inner.check(&attempt.project)?;
        // The kernels may need several features before they compile. Until then it is enough to get no less far.
        let is_no_worse = checked.error.is_some()
            && result.compiled.is_superset(&checked.compiled)
            && trial
                .iter()
                .all(|feature| result.compiled.contains(&feature.of));
        if result.error.is_none() || is_no_worse {
            *best = attempt;
            *checked = result;
            return Ok(true);
        }
        let added = Vec::from_iter(trial.intersection(&gained));
        if let [feature] = added[..]
            && checked.error.is_none()
            && self.features.needs_std(&feature.to_string())
        {
            self.refused.insert(feature.clone());
        }
        if attempt
            .closure
            .dependencies()
            .all(|(role, _)| result.compiled.contains(role))
        {
            // It is the kernel crate that fails, so an edit there may let the feature in.
            self.files.extend(sources::rust_files(&self.package.dir));
        }
        Ok(false)
    }

    /// Fails if the GPU has other code than the host for want of this feature.
    fn check_left_off(&mut self, feature: &Feature, gpu: &Closure) -> Result<()> {
        let Feature { of, name } = feature;
        let Some(host) = &self.outer.resolution.closure else {
            return Ok(());
        };
        self.files
            .extend(of.id.path().iter().flat_map(|dir| sources::rust_files(dir)));
        let gpu_features = &gpu.packages[of].features;
        let Some(file) =
            self.features
                .file_that_differs(&of.id, name, &host.packages[of], gpu_features)
        else {
            return Ok(());
        };
        let (section, folder) = if self.package.is_fetched() {
            ("workspace", self.outer.root(self.package))
        } else {
            ("package", self.package.dir.as_path())
        };
        Err(Error::FeatureLeftOff {
            feature: feature.to_string(),
            file,
            section,
            manifest: folder.join("Cargo.toml"),
        })
    }

    fn mistyped_features(&self) -> Vec<String> {
        let Some(host) = &self.outer.resolution.closure else {
            return Vec::new();
        };
        let listed = self.package.settings.host_only.iter();
        let listed = listed.chain(&self.outer.resolution.host_only);
        let mistyped = listed.filter(|name| self.features.is_mistyped(name, host));
        Vec::from_iter(
            mistyped.map(|name| {
                format!("`host-only-features` has `{name}`, but there is no such feature")
            }),
        )
    }

    fn resolve(&self, features: &BTreeSet<Feature>) -> Result<Attempt> {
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

        let root = outer.root(package);
        let host = outer.resolution.closure.as_ref();
        for (role, compilation) in &mut closure.packages {
            if let Some(same) = host.and_then(|host| host.packages.get(role)) {
                compilation.checks = same.checks;
                continue;
            }
            host.map_or(Ok(()), |host| self.check_same_package(&role.id, host))?;
            // The inner workspace takes a member of the outer one for a dependency, to which `package."*"` applies.
            let is_member = role.id.path().is_some_and(|path| path.starts_with(root));
            if is_member && !role.id.is_ours() && !manifest.has_override_for(&role.id) {
                compilation.checks = graph.checks_of_root(&outer.flags);
            }
        }
        let parent = self.parent_profile(&closure);
        let configured = outer.cargo.overridden_packages(parent);
        let project = Project {
            manifest: manifest.for_building(&closure, root, parent, &configured),
            lock,
            kernels: closure.root.id.clone(),
        };
        Ok(Attempt { project, closure })
    }

    /// A dev build shares all its results with a release build, unless it has checks or a script may read `PROFILE`.
    fn parent_profile(&self, closure: &Closure) -> &'static str {
        let mut dependencies = closure.dependencies();
        let can_differ = closure.root().checks.any()
            || dependencies
                .any(|(role, each)| each.has_script && !role.is_build_time && !role.id.is_ours())
            || sources::has_word(&self.package.dir.join("build.rs"), "PROFILE");
        if can_differ && !self.package.is_release {
            "dev"
        } else {
            "release"
        }
    }

    /// Fails if the host has another package in the place of this one, unless the kernel crate chooses it for the GPU.
    /// A manifest may give the GPU a version that is incompatible with the host's, but cargo chooses only one of those
    /// that are compatible.
    fn check_same_package(&self, id: &PackageId, host: &Closure) -> Result<()> {
        let own = manifests::dependencies(&self.package.manifest);
        let is_chosen = own
            .iter()
            .any(|each| each.is_for_gpu() && each.name() == id.name());
        let mut rivals = Vec::from_iter(host.packages.keys().map(|role| &role.id));
        rivals.retain(|other| {
            other.name() == id.name() && series(other.version()) == series(id.version())
        });
        match rivals.first() {
            Some(other) if !is_chosen && !rivals.contains(&id) => Err(Error::PackagesDiffer {
                host: other.to_string(),
                gpu: id.to_string(),
            }),
            _ => Ok(()),
        }
    }
}

/// A version up to its first number that is not zero, which all compatible versions share.
fn series(version: &str) -> Vec<&str> {
    let zeros = version.split('.').take_while(|part| *part == "0").count();
    version.split('.').take(zeros + 1).collect()
}
