//! What the host's build compiles: which packages, with which features and checks.
//!
//! That depends on cargo's whole command line, on its configuration and on every manifest of the workspace. So cargo
//! itself is asked, for the graph of units of the command that is running. The answer is kept until one of those
//! changes.

mod cargo;
mod flags;
mod install;
mod process;
mod request;

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

pub(crate) use cargo::{Cargo, is_set_by_cargo, stdout};
pub(crate) use flags::{Checks, Flags};
pub(crate) use process::Process;
use rockernel_settings::internal::KERNEL_PROFILE;
use serde::{Deserialize, Serialize};

use crate::cache::{self, Slot};
use crate::error::{Error, Result};
use crate::graph::{Closure, Graph};
use crate::package::Package;
use crate::rustc::Inputs;

/// Who wants the kernels built.
pub(crate) enum Caller {
    /// Cargo, if it can be found.
    Cargo(Option<Process>),
    /// `cargo rockernel`, with cargo commands of which the first that has the crate's features stands for the host.
    Tool(Vec<Vec<OsString>>),
}

pub(crate) struct OuterBuild {
    pub cargo: Cargo,
    pub flags: Flags,
    pub resolution: Resolution,
}

/// What cargo has said about its build.
#[derive(Default, Deserialize, Hash, Serialize)]
pub(crate) struct Resolution {
    /// The folder of the workspace.
    pub root: Option<PathBuf>,
    pub lock: Option<PathBuf>,
    pub profile: String,
    /// The kernel crate and what it depends on. `None` where cargo cannot tell, as while it verifies a package.
    pub closure: Option<Closure>,
    /// The files that decide all this, some of which do not exist.
    pub files: BTreeSet<PathBuf>,
}

impl OuterBuild {
    /// The folder of the workspace, or else of the package.
    pub(crate) fn root<'a>(&'a self, package: &'a Package) -> &'a Path {
        self.resolution.root.as_ref().unwrap_or(&package.dir)
    }

    pub(crate) fn find(package: &Package, caller: &Caller, inputs: &mut Inputs) -> Result<Self> {
        let flags = Flags::from_env();
        let profile = inputs.setting(KERNEL_PROFILE);
        let (cargo, mut candidates, installation) = candidates(package, caller);
        for candidate in &mut candidates {
            candidate.request.profile = profile.clone().or(candidate.request.profile.take());
        }

        let mut found = None;
        let mut complaint = None;
        for candidate in candidates {
            let query = Query {
                package,
                cargo: &candidate,
                flags: &flags,
                installation: installation.as_deref(),
            };
            match query.answer() {
                Ok(build) => {
                    let Some(closure) = &build.closure else {
                        continue;
                    };
                    let is_same = closure.root().features.iter().eq(&package.features);
                    found = Some((candidate, build));
                    if is_same {
                        break;
                    }
                }
                Err(error) => complaint = Some(error),
            }
        }
        let (cargo, build) = match (found, complaint) {
            (Some(found), _) => found,
            // The package that is being installed has only been guessed at, so a complaint may be about another.
            (None, Some(error)) if installation.is_none() => return Err(error),
            (None, _) => {
                if installation.is_some() {
                    println!(
                        "cargo::warning=the package that is being installed cannot be found, so the kernels' \
                         dependencies get only the features that `{}` asks for. Install it with `--path`",
                        package.name
                    );
                }
                let build = guess(package, &cargo, profile);
                (cargo, build)
            }
        };
        // A file that does not exist would rebuild every time.
        let existing = build.files.iter().filter(|file| file.exists());
        inputs.files.extend(existing.cloned());
        Ok(Self {
            cargo,
            flags,
            resolution: build,
        })
    }
}

/// The outer cargo, the commands that may compile what it does, and its run if that is a `cargo install`.
fn candidates(package: &Package, caller: &Caller) -> (Cargo, Vec<Cargo>, Option<String>) {
    let started = std::env::var_os("PWD").map(PathBuf::from);
    let started = started.filter(|folder| folder.is_absolute() && folder.is_dir());
    let unknown = Cargo::unknown(started.unwrap_or_else(|| package.dir.clone()));
    match caller {
        Caller::Tool(commands) => {
            let here = std::env::current_dir().unwrap_or_else(|_| unknown.folder.clone());
            let parse = |words: &Vec<_>| Cargo::with_arguments(words.clone(), here.clone());
            (unknown, commands.iter().filter_map(parse).collect(), None)
        }
        Caller::Cargo(process) => {
            let Some((process, cargo)) = process.as_ref().and_then(|it| Some((it, Cargo::of(it)?)))
            else {
                return (unknown, Vec::new(), None);
            };
            if cargo.request.subcommand == "install" {
                let builds = install::as_builds(&cargo, package);
                return (cargo, builds, Some(process.id()));
            }
            let has_graph = cargo.request.subcommand_with_graph().is_some();
            let same = Vec::from_iter(has_graph.then(|| cargo.clone()));
            (cargo, same, None)
        }
    }
}

/// The build of a cargo that cannot be asked. Its lock file is above where it was started, or else above the package.
fn guess(package: &Package, cargo: &Cargo, profile: Option<String>) -> Resolution {
    let listing = format!("name = \"{}\"", package.name);
    let lists_it = |root: &&Path| {
        let lock = std::fs::read_to_string(root.join("Cargo.lock"));
        root.join("Cargo.toml").exists()
            && lock.is_ok_and(|lock| lock.lines().any(|line| line == listing))
    };
    // An installation has nothing to do with the folder where it was started.
    let is_from_here = cargo.request.subcommand != "install";
    let started = cargo.folder.ancestors().filter(|_| is_from_here);
    let mut folders = started.chain(package.dir.ancestors());
    let root = folders.find(lists_it).map(Path::to_owned);
    let lock = root.as_ref().map(|root| root.join("Cargo.lock"));
    let mut files = cargo.config_files();
    files.extend(root.as_ref().map(|root| root.join("Cargo.toml")));
    files.extend(lock.clone());
    let usual = if package.is_release { "release" } else { "dev" };
    Resolution {
        root,
        lock,
        profile: profile.unwrap_or_else(|| usual.to_owned()),
        closure: None,
        files,
    }
}

/// One question to cargo.
struct Query<'a> {
    package: &'a Package,
    cargo: &'a Cargo,
    flags: &'a Flags,
    /// The run of `cargo install` that the question is about. Each chooses its versions afresh.
    installation: Option<&'a str>,
}

impl Query<'_> {
    fn answer(&self) -> Result<Resolution> {
        let Self { package, cargo, .. } = self;
        let folder = package.target_dir().join("rockernel/host");
        std::fs::create_dir_all(&folder).map_err(Error::io(&folder))?;
        let question = (package.id(), &cargo.request, &cargo.folder);
        let name = format!("{}-{:016x}", package.name, cache::digest(question));
        let key = (cargo.settings(), self.flags, self.installation);
        let slot = Slot::new(folder.join(&name), (key, &package.opt_level));
        if let Some(build) = slot.get_if_current() {
            return Ok(build);
        }
        let build = self.ask(&folder, &name)?;
        slot.put_with_files(&build, &build.files)?;
        Ok(build)
    }

    fn ask(&self, folder: &Path, name: &str) -> Result<Resolution> {
        let request = &self.cargo.request;
        let mut locate = self.command("locate-project");
        locate.args(["--workspace", "--message-format=plain"]);
        let manifest = PathBuf::from(stdout(&mut locate).map_err(Error::HostUnknown)?.trim_end());
        let root = manifest.parent().unwrap_or(&manifest).to_owned();
        let configured = self.cargo.configured_lock().filter(|lock| lock.exists());
        let mut lock = configured.unwrap_or_else(|| root.join("Cargo.lock"));

        let mut cargo = self.command(request.subcommand_with_graph().unwrap_or("build"));
        cargo.args(["--unit-graph", "-Zunstable-options"]);
        cargo.args(&request.choices).arg("--target-dir").arg(folder);
        cargo.args(request.profile.iter().flat_map(|name| ["--profile", name]));
        if self.installation.is_some() {
            // `cargo install` neither reads a lock file without `--locked`, nor writes one.
            let own = folder.join(format!("{name}.install/Cargo.lock"));
            let kept = Some(&lock).filter(|_| request.is_locked);
            let text = kept.and_then(|lock| std::fs::read_to_string(lock).ok());
            cache::set_file(&own, text.as_deref())?;
            cargo.arg("-Zlockfile-path");
            cargo.args(config_path("resolver.lockfile-path", &own));
            lock = own;
        }
        let graph = Graph::ask(&mut cargo).map_err(Error::HostUnknown)?;

        let closure = graph.closure(self.package, self.flags);
        let mut files = self.cargo.config_files();
        files.extend(graph.local_manifests());
        files.extend([manifest, lock.clone()]);
        Ok(Resolution {
            root: Some(root),
            lock: Some(lock),
            profile: graph.profile().to_owned(),
            closure,
            files,
        })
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

/// The arguments that set a key of cargo's configuration to a path.
pub(crate) fn config_path(key: &str, path: &Path) -> [String; 2] {
    let value = toml::Value::from(path.display().to_string());
    ["--config".to_owned(), format!("{key}={value}")]
}
