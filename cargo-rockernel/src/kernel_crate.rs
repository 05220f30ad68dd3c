//! Finds a workspace's kernel crates, and what to build them with.

use std::collections::BTreeSet;

use anyhow::{Context, Result, anyhow, ensure};
use cargo_metadata::{DependencyKind, Metadata, MetadataCommand, Package};
use rockernel_code_object::Target;
use rockernel_settings as settings;
use rockernel_toolchain::{Compiler, archs};

use crate::script::Build;

/// Which kernel crates a command builds, and how.
#[derive(Debug, clap::Args)]
pub(crate) struct Selection {
    /// A kernel crate [default: those of the workspace, apart from any under tests/ or benches/]
    #[arg(short, long, value_name = "NAME")]
    package: Vec<String>,

    /// Take every kernel crate of the workspace
    #[arg(long, conflicts_with = "package")]
    workspace: bool,

    /// Features of the kernel crate to turn on
    #[arg(short = 'F', long, value_name = "A,B")]
    features: Vec<String>,

    /// What to build for, such as gfx1100,gfx942:xnack-,sm_80, in place of ROCKERNEL_ARCHS and the
    /// crate's own list
    #[arg(long, value_name = "A,B")]
    arch: Vec<String>,

    /// The cargo profile whose overflow checks and debug assertions the kernels get
    #[arg(long, value_name = "NAME", default_value = "release")]
    profile: String,
}

/// Sets up the toolchain of the project here. Outside a project, another toolchain is active.
pub(crate) fn set_up_project() -> Result<Compiler> {
    let located = crate::cargo().arg("locate-project").output();
    ensure!(
        located.context("cannot run cargo")?.status.success(),
        "there is no Cargo.toml in this folder or above it: go to your project, or make one with \
         `cargo rockernel new NAME`"
    );
    crate::setup()
}

pub(crate) fn metadata() -> Result<Metadata> {
    // Cargo may have dependencies to download, and shows its progress and its errors itself.
    let metadata = MetadataCommand::new().verbose(true).exec();
    metadata.map_err(|error| match error {
        cargo_metadata::Error::CargoMetadata { .. } => anyhow!("cargo cannot read this project"),
        other => other.into(),
    })
}

/// Those of the `packages` that are `wanted`, or all if none is.
fn prefer(packages: Vec<&Package>, wanted: impl Fn(&Package) -> bool) -> Vec<&Package> {
    let (chosen, others): (Vec<_>, Vec<_>) =
        packages.into_iter().partition(|package| wanted(package));
    if chosen.is_empty() { others } else { chosen }
}

impl Selection {
    pub(crate) fn packages<'a>(&self, metadata: &'a Metadata) -> Result<Vec<&'a Package>> {
        let builds_kernels = |package: &&Package| {
            let mut dependencies = package.dependencies.iter();
            package.source.is_none()
                && dependencies
                    .any(|on| on.name == "rockernel-build" && on.kind == DependencyKind::Build)
        };
        let mut all: Vec<&Package> = metadata.packages.iter().filter(builds_kernels).collect();
        ensure!(
            !all.is_empty(),
            "no crate here has kernels: one that does has `rockernel-build` under [build-dependencies]"
        );
        let names: Vec<&str> = all.iter().map(|package| package.name.as_str()).collect();
        if let Some(name) = self
            .package
            .iter()
            .find(|name| !names.contains(&name.as_str()))
        {
            return Err(crate::unknown(name, "a kernel crate", &names));
        }
        if !self.package.is_empty() {
            all.retain(|package| self.package.contains(&package.name));
            return Ok(all);
        }

        // A path dependency elsewhere, such as a clone's rockernel-algorithms, is not the user's to ship.
        let root = &metadata.workspace_root;
        let own = prefer(all, |package| {
            metadata.workspace_members.contains(&package.id)
                || package.manifest_path.starts_with(root)
        });
        Ok(prefer(own, |package| {
            let is_in = |folder| package.manifest_path.starts_with(root.join(folder));
            self.workspace || !(is_in("tests") || is_in("benches"))
        }))
    }

    /// A build of one crate. It is for `usual` unless the user or the crate has chosen archs.
    pub(crate) fn build<'a>(
        &'a self,
        compiler: &'a Compiler,
        metadata: &'a Metadata,
        package: &'a Package,
        usual: &[Target],
    ) -> Result<Build<'a>> {
        let archs = if !self.arch.is_empty() {
            Some(archs::parse(
                self.arch.iter().map(String::as_str),
                "--arch",
            )?)
        } else if let Some(list) = settings::value(settings::ARCHS) {
            Some(archs::parse([list.as_str()], settings::ARCHS)?)
        } else {
            let has_its_own = package.metadata["rockernel"].get("archs").is_some();
            (!has_its_own).then(|| usual.to_vec())
        };
        Ok(Build {
            compiler,
            metadata,
            package,
            features: self.features(package)?,
            archs,
            profile: &self.profile,
            is_alone: false,
            listings: None,
        })
    }

    /// The crate's default features and those that the user has named, with all that these turn on.
    fn features(&self, package: &Package) -> Result<BTreeSet<String>> {
        let own_prefix = format!("{}/", package.name);
        let lists = self.features.iter().flat_map(|list| list.split([',', ' ']));
        let names = lists.map(|name| name.strip_prefix(&own_prefix).unwrap_or(name));
        let mut pending = Vec::from_iter(names.filter(|name| !name.is_empty()));
        if let Some(name) = pending
            .iter()
            .find(|name| !package.features.contains_key(**name))
        {
            let known = Vec::from_iter(package.features.keys().map(String::as_str));
            ensure!(
                !known.is_empty(),
                "`{}` has no features: leave out `{name}`",
                package.name
            );
            return Err(crate::unknown(
                name,
                &format!("a feature of `{}`", package.name),
                &known,
            ));
        }
        pending.push("default");
        let mut features = BTreeSet::new();
        while let Some(name) = pending.pop() {
            // `dependency/feature` also turns on the feature that has the dependency's name, if there is one.
            let name = name
                .split_once('/')
                .map_or(name, |(dependency, _)| dependency);
            if let Some(implied) = package.features.get(name)
                && features.insert(name.to_owned())
            {
                pending.extend(implied.iter().map(String::as_str));
            }
        }
        Ok(features)
    }
}
