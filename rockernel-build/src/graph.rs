//! Reads cargo's graph of units, and finds in it the packages that a kernel crate is made of.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde::{Deserialize, Serialize};

use crate::outer::{self, Checks, Flags};
use crate::package::Package;

/// rockernel's crates that have code on the GPU. That is always compiled as in a release build.
const OURS: [&str; 3] = ["rockernel", "rockernel-algorithms", "rockernel-device"];

/// rockernel's crates that have none. Their many dependencies are nothing to a kernel.
const OURS_ON_THE_HOST: [&str; 3] = ["rockernel-build", "rockernel-host", "rockernel-macros"];

/// A package as cargo names it: `SOURCE#NAME@VERSION`, without `NAME@` if the source's path ends in that name.
#[derive(Clone, Debug, Deserialize, Hash, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub(crate) struct PackageId(pub String);

impl PackageId {
    /// Such as `path+file:///project/kernels` or `git+https://example.com/a?branch=b`.
    pub(crate) fn source(&self) -> &str {
        self.0.rsplit_once('#').map_or("", |(source, _)| source)
    }

    pub(crate) fn name(&self) -> &str {
        let fragment = self.0.rsplit('#').next().unwrap_or_default();
        match fragment.split_once('@') {
            Some((name, _)) => name,
            None => {
                let path = self.source().split('?').next().unwrap_or_default();
                path.rsplit('/').next().unwrap_or_default()
            }
        }
    }

    pub(crate) fn version(&self) -> &str {
        self.0.rsplit(['#', '@']).next().unwrap_or_default()
    }

    /// Its folder, if it is a path dependency or a member.
    pub(crate) fn path(&self) -> Option<PathBuf> {
        Some(decode(self.source().strip_prefix("path+file://")?).into())
    }

    /// Whether a key under `[profile.NAME.package]` means this package: `NAME`, `NAME@1.2`, or either behind a URL.
    pub(crate) fn matches(&self, spec: &str) -> bool {
        let whole = Self(spec.to_owned());
        let (name, version) = match spec.split_once('#') {
            Some(_) if whole.version().starts_with(char::is_numeric) => {
                (whole.name(), whole.version())
            }
            Some((_, name)) => (name, ""),
            None => spec.split_once(['@', ':']).unwrap_or((spec, "")),
        };
        let own = format!("{}.", self.version());
        name == self.name() && (version.is_empty() || own.starts_with(&format!("{version}.")))
    }

    /// Whether it is a published package, of which a vendored copy is one too.
    pub(crate) fn is_from_registry(&self) -> bool {
        is_registry(self.source())
    }

    pub(crate) fn is_ours(&self) -> bool {
        OURS.contains(&self.name())
    }
}

impl fmt::Display for PackageId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let source = decode(self.source());
        write!(formatter, "{} {} ({source})", self.name(), self.version())
    }
}

/// Whether a source, as an id or a lock file names it, is a registry.
pub(crate) fn is_registry(source: &str) -> bool {
    source.starts_with("registry+") || source.starts_with("sparse+")
}

/// A part of a URL, as text.
pub(crate) fn decode(encoded: &str) -> String {
    let decoded = percent_encoding::percent_decode_str(encoded);
    decoded.decode_utf8_lossy().into_owned()
}

/// A package in one role. Cargo gives it other features in each.
#[derive(Clone, Debug, Deserialize, Hash, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub(crate) struct Role {
    pub id: PackageId,
    /// Whether it runs during the build, as or for a procedural macro or a build script.
    pub is_build_time: bool,
}

/// How a package is compiled.
#[derive(Clone, Deserialize, Hash, Serialize)]
pub(crate) struct Compilation {
    pub dir: PathBuf,
    pub features: BTreeSet<String>,
    pub checks: Checks,
    pub has_script: bool,
}

/// A kernel crate, and all that it depends on.
#[derive(Clone, Deserialize, Hash, Serialize)]
pub(crate) struct Closure {
    pub root: Role,
    pub packages: BTreeMap<Role, Compilation>,
}

impl Closure {
    pub(crate) fn root(&self) -> &Compilation {
        &self.packages[&self.root]
    }

    pub(crate) fn dependencies(&self) -> impl Iterator<Item = (&Role, &Compilation)> {
        self.packages.iter().filter(|(role, _)| **role != self.root)
    }
}

/// What `--unit-graph` prints.
#[derive(Deserialize)]
pub(crate) struct Graph {
    units: Vec<Unit>,
    roots: Vec<usize>,
}

#[derive(Deserialize)]
struct Unit {
    pkg_id: PackageId,
    target: Target,
    profile: Profile,
    mode: String,
    features: BTreeSet<String>,
    dependencies: Vec<Edge>,
}

#[derive(Deserialize)]
struct Target {
    kind: Vec<String>,
    src_path: PathBuf,
}

#[derive(Deserialize)]
struct Profile {
    name: String,
    opt_level: String,
    debug_assertions: bool,
    overflow_checks: bool,
}

#[derive(Deserialize)]
struct Edge {
    index: usize,
}

impl Graph {
    /// Runs a cargo command that has `--unit-graph`.
    pub(crate) fn ask(cargo: &mut Command) -> Result<Self, String> {
        serde_json::from_str(&outer::stdout(cargo)?).map_err(|error| error.to_string())
    }

    /// The name of the profile.
    pub(crate) fn profile(&self) -> &str {
        self.first_root().map_or("dev", |unit| &unit.profile.name)
    }

    /// The checks of the first package that cargo was asked to build.
    pub(crate) fn checks_of_root(&self, flags: &Flags) -> Checks {
        let checks = self.first_root().map(|unit| unit.checks(flags));
        checks.unwrap_or_default()
    }

    fn first_root(&self) -> Option<&Unit> {
        self.units.get(*self.roots.first()?)
    }

    /// The manifests that the user can edit.
    pub(crate) fn local_manifests(&self) -> BTreeSet<PathBuf> {
        let folders = self.units.iter().filter_map(|unit| unit.pkg_id.path());
        folders.map(|folder| folder.join("Cargo.toml")).collect()
    }

    /// `None` if the build does not compile this package.
    pub(crate) fn closure(&self, package: &Package, flags: &Flags) -> Option<Closure> {
        let all = self.reach(&self.roots, |_| true).into_iter();
        let (start, _) = all
            .filter(|&(index, _)| self.units[index].is_library_of(package))
            .min_by_key(|&(index, is_build_time)| {
                self.units[index].unlikeliness(package, is_build_time)
            })?;

        let mut packages = BTreeMap::new();
        for (index, is_build_time) in self.reach(&[start], Unit::matters_to_kernels) {
            let unit = &self.units[index];
            if unit.is_library() {
                let id = unit.pkg_id.clone();
                packages.insert(Role { id, is_build_time }, self.compilation(unit, flags));
            }
        }
        let root = Role {
            id: self.units[start].pkg_id.clone(),
            is_build_time: false,
        };
        packages
            .contains_key(&root)
            .then_some(Closure { root, packages })
    }

    fn compilation(&self, unit: &Unit, flags: &Flags) -> Compilation {
        let mut needed = unit
            .dependencies
            .iter()
            .filter_map(|edge| self.units.get(edge.index));
        Compilation {
            dir: unit.dir(),
            features: unit.features.clone(),
            checks: if unit.pkg_id.is_ours() {
                Checks::default()
            } else {
                unit.checks(flags)
            },
            has_script: needed.any(|other| other.is("custom-build")),
        }
    }

    /// The units that `starts` lead to through those that are `wanted`, and whether each runs during the build.
    fn reach(&self, starts: &[usize], wanted: impl Fn(&Unit) -> bool) -> BTreeSet<(usize, bool)> {
        let mut reached = BTreeSet::new();
        let mut pending = Vec::from_iter(starts.iter().map(|&index| (index, false)));
        while let Some((index, is_for_build_time)) = pending.pop() {
            let Some(unit) = self.units.get(index).filter(|unit| wanted(unit)) else {
                continue;
            };
            let is_build_time =
                is_for_build_time || unit.is("proc-macro") || unit.is("custom-build");
            if reached.insert((index, is_build_time)) {
                pending.extend(
                    unit.dependencies
                        .iter()
                        .map(|edge| (edge.index, is_build_time)),
                );
            }
        }
        reached
    }
}

impl Unit {
    fn is(&self, kind: &str) -> bool {
        self.target.kind.iter().any(|own| own == kind)
    }

    fn is_library(&self) -> bool {
        let others = ["custom-build", "bin", "test", "bench", "example"];
        !others.iter().any(|kind| self.is(kind))
    }

    fn is_library_of(&self, package: &Package) -> bool {
        self.pkg_id.name() == package.name
            && self.is_library()
            && is_same_file(&self.dir(), &package.dir)
    }

    /// One build can compile a package several times. This is least for the unit that the running script serves.
    fn unlikeliness(&self, package: &Package, is_build_time: bool) -> [bool; 4] {
        let has_other_features = !self.features.iter().eq(&package.features);
        let has_other_profile = Some(&self.profile.opt_level) != package.opt_level.as_ref();
        let is_test_or_doc = !matches!(self.mode.as_str(), "build" | "check");
        [
            has_other_features,
            has_other_profile,
            is_build_time,
            is_test_or_doc,
        ]
    }

    fn matters_to_kernels(&self) -> bool {
        !OURS_ON_THE_HOST.contains(&self.pkg_id.name())
    }

    fn dir(&self) -> PathBuf {
        self.pkg_id.path().unwrap_or_else(|| {
            let source = &self.target.src_path;
            let mut folders = source.ancestors();
            let found = folders.find(|folder| folder.join("Cargo.toml").exists());
            found.unwrap_or(source).to_owned()
        })
    }

    fn checks(&self, flags: &Flags) -> Checks {
        let of_profile = Checks {
            debug_assertions: self.profile.debug_assertions,
            overflow_checks: self.profile.overflow_checks,
        };
        flags.apply(of_profile, self.profile.opt_level != "0")
    }
}

/// Whether two paths lead to one file or folder.
pub(crate) fn is_same_file(one: &Path, other: &Path) -> bool {
    one == other
        || one
            .canonicalize()
            .is_ok_and(|one| Some(one) == other.canonicalize().ok())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_id_gives_the_name_and_version_in_both_of_its_forms() {
        for (id, name) in [
            ("path+file:///a%20b/kernels#1.2.0-rc.1", "kernels"),
            ("path+file:///a%20b/kernels#mine@1.2.0-rc.1", "mine"),
            ("git+ssh://git@example.com/gain?rev=a/b#1.2.0-rc.1", "gain"),
        ] {
            let id = PackageId(id.to_owned());
            assert_eq!((id.name(), id.version()), (name, "1.2.0-rc.1"));
            let is_path = id.path() == Some("/a b/kernels".into());
            assert_eq!(is_path, name != "gain");
        }
    }
}
