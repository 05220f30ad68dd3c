//! Asks cargo what one command compiles, and keeps the answer until a file that decides it changes.

use std::path::{Path, PathBuf};
use std::process::Command;

use serde::Deserialize;

use super::{Cargo, Flags, Resolution, config_path, stdout};
use crate::cache::{self, Slot};
use crate::error::{Error, Result};
use crate::graph::Graph;
use crate::manifests;
use crate::package::{self, Package};

pub(super) struct Query<'a> {
    pub package: &'a Package,
    pub cargo: &'a Cargo,
    pub flags: &'a Flags,
    /// The run of `cargo install` that the question is about. Each chooses its versions afresh.
    pub installation: Option<&'a str>,
}

/// What `cargo metadata --no-deps` prints.
#[derive(Deserialize)]
struct Workspace {
    workspace_root: PathBuf,
    packages: Vec<Member>,
}

#[derive(Deserialize)]
struct Member {
    manifest_path: PathBuf,
}

impl Query<'_> {
    pub(super) fn answer(&self) -> Result<Resolution> {
        let Self { package, cargo, .. } = self;
        let folder = package.target_dir().join("rockernel/host");
        std::fs::create_dir_all(&folder).map_err(Error::io(&folder))?;
        let question = (package.id(), &cargo.request, &cargo.folder);
        let path = folder.join(format!("{}-{:016x}", package.name, cache::digest(question)));
        let key = (
            cargo.configuration(),
            self.flags,
            self.installation,
            &package.opt_level,
        );
        let slot = Slot::new(path.clone(), key);
        if let Some(resolution) = slot.get_if_current() {
            return Ok(resolution);
        }
        let workspace = self.workspace().map_err(Error::HostUnknown)?;
        let resolution = self.ask(workspace.workspace_root, &path)?;
        // A member of which nothing is compiled can still turn features on. Cargo then compiles the kernel crate again,
        // so it need not watch these manifests for the script.
        let members = workspace
            .packages
            .into_iter()
            .map(|member| member.manifest_path);
        let compiled = resolution
            .files
            .iter()
            .filter(|file| file.ends_with("Cargo.toml"));
        let manifests = manifests::with_all_related(members.chain(compiled.cloned()));
        slot.put_with_files(&resolution, resolution.files.union(&manifests))?;
        Ok(resolution)
    }

    fn workspace(&self) -> std::result::Result<Workspace, String> {
        let json = stdout(
            self.command("metadata")
                .args(["--no-deps", "--format-version=1"]),
        )?;
        serde_json::from_str(&json).map_err(|error| error.to_string())
    }

    /// Whatever cargo writes goes beside the file of the `slot`.
    fn ask(&self, root: PathBuf, slot: &Path) -> Result<Resolution> {
        let request = &self.cargo.request;
        let configured = self.cargo.configured_lock().filter(|lock| lock.exists());
        let mut lock = configured.unwrap_or_else(|| root.join("Cargo.lock"));

        let mut cargo = self.unit_graph(slot);
        let mut locking = None;
        if self.installation.is_some() {
            // `cargo install` neither reads a lock file without `--locked`, nor writes one.
            let kept = std::fs::read_to_string(&lock)
                .ok()
                .filter(|_| request.is_locked);
            lock = slot.with_added_extension("install").join("Cargo.lock");
            cache::set_file(&lock, kept.as_deref())?;
            cargo
                .arg("-Zlockfile-path")
                .args(config_path("resolver.lockfile-path", &lock));
            // Nor does it look at dev-dependencies. But cargo writes a lock file only if it may look at them.
            cargo.arg("-Zavoid-dev-deps");
            locking = kept.is_none().then(|| self.unit_graph(slot));
        }
        let graph = Graph::ask(&mut cargo).map_err(Error::HostUnknown)?;
        if let Some(mut cargo) = locking {
            // Without a lock file the GPU's versions are chosen anew, and the plan compares them with the host's.
            _ = stdout(
                cargo
                    .arg("-Zlockfile-path")
                    .args(config_path("resolver.lockfile-path", &lock)),
            );
        }

        let mut files = self.cargo.config_files();
        files.extend(graph.local_manifests());
        files.extend([root.join("Cargo.toml"), lock.clone()]);
        Ok(Resolution {
            host_only: package::host_only_in_workspace(&root)?,
            root: Some(root),
            lock: Some(lock),
            profile: graph.profile().to_owned(),
            closure: graph.closure(self.package, self.flags),
            files,
        })
    }

    fn unit_graph(&self, slot: &Path) -> Command {
        let request = &self.cargo.request;
        let mut cargo = self.command(request.subcommand_with_graph().unwrap_or("build"));
        cargo
            .args(["--unit-graph", "-Zunstable-options"])
            .args(&request.choices);
        cargo.args(request.profile.iter().flat_map(|name| ["--profile", name]));
        cargo.arg("--target-dir").arg(slot.with_file_name(""));
        cargo
    }

    fn command(&self, subcommand: &str) -> Command {
        let request = &self.cargo.request;
        let mut cargo = self.cargo.command(subcommand);
        for flag in &request.unstable {
            cargo.arg("-Z").arg(flag);
        }
        if let Some(manifest) = &request.manifest {
            cargo.arg("--manifest-path").arg(manifest);
        }
        cargo
    }
}
