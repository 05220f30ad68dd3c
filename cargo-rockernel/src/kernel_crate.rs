//! Finds a workspace's kernel crates, and has cargo run their build scripts.

use std::io::BufReader;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, anyhow, ensure};
use cargo_metadata::{DependencyKind, Message, Metadata, MetadataCommand, Package};
use rockernel_code_object::Target;
use rockernel_settings::{self as settings, internal};
use rockernel_toolchain::{Compiler, archs};

use crate::progress;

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

    /// The cargo command that runs a crate's build script, for [`build`]. It builds for `usual` unless
    /// the user or the crate has chosen archs.
    pub(crate) fn cargo(&self, package: &Package, usual: &[Target]) -> Result<Command> {
        let mut cargo = crate::cargo();
        cargo.args(["check", "--lib", "--message-format=json-render-diagnostics"]);
        cargo.args(["--package", &package.id.repr]);
        cargo.args(self.features.iter().flat_map(|list| ["--features", list]));
        cargo.env_remove(settings::SKIP_BUILD).env_remove("DOCS_RS");

        let targets = if !self.arch.is_empty() {
            archs::parse(self.arch.iter().map(String::as_str), "--arch")?
        } else if let Some(list) = settings::value(settings::ARCHS) {
            archs::parse([list.as_str()], settings::ARCHS)?
        } else if package.metadata["rockernel"].get("archs").is_some() {
            return Ok(cargo);
        } else {
            usual.to_vec()
        };
        cargo.env(settings::ARCHS, archs::list(&targets));
        Ok(cargo)
    }
}

/// Builds a crate's kernels, and returns the folder that holds its bundle.
pub(crate) fn build(package: &Package, cargo: &mut Command) -> Result<PathBuf> {
    let name = &package.name;
    progress::follow(cargo, |cargo| {
        let mut child = cargo
            .stdout(Stdio::piped())
            .spawn()
            .context("cannot run cargo")?;
        let output = child.stdout.take().context("cargo has no output")?;
        let mut folder = None;
        for message in Message::parse_stream(BufReader::new(output)) {
            if let Message::BuildScriptExecuted(script) = message?
                && script.package_id == package.id
                && script.env.iter().any(|(name, _)| name == internal::BUNDLE)
            {
                folder = Some(script.out_dir.into());
            }
        }
        ensure!(
            child.wait()?.success(),
            "the kernels of `{name}` did not build"
        );
        folder.with_context(|| {
            format!(
                "`{name}` built no kernels: its build.rs must call `rockernel_build::kernels()`"
            )
        })
    })
}
