//! What the host's build compiles: which packages, with which features and checks.
//!
//! That depends on cargo's whole command line, on its configuration and on every manifest of the workspace. So cargo
//! itself is asked, for the graph of units of the command that is running. The answer is kept until one of those
//! changes.

mod cargo;
mod flags;
mod install;
mod process;
mod query;
mod request;

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

pub(crate) use cargo::{Cargo, stdout};
pub(crate) use flags::{Checks, Flags};
pub(crate) use process::Process;
use query::Query;
use rockernel_settings::internal::KERNEL_PROFILE;
use serde::{Deserialize, Serialize};

use crate::cache;
use crate::error::{Error, Result};
use crate::graph::Closure;
use crate::package::{Package, host_only_in_workspace};
use crate::rustc::Inputs;

/// Who wants the kernels built.
pub(crate) enum Caller {
    /// Cargo, if it can be found.
    Cargo(Option<Process>),
    /// `cargo rockernel`, with cargo commands of which the first that has the crate's features stands for the host.
    Tool(Vec<Vec<OsString>>),
}

/// The build that compiles the kernel crate for the host.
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
    /// The workspace's `host-only-features`.
    pub host_only: Vec<String>,
    /// The files that decide all this, some of which do not exist.
    pub files: BTreeSet<PathBuf>,
}

impl OuterBuild {
    /// The folder of the workspace, or else of the package.
    pub(crate) fn root<'a>(&'a self, package: &'a Package) -> &'a Path {
        self.resolution.root.as_ref().unwrap_or(&package.dir)
    }

    pub(crate) fn find(package: &Package, caller: &Caller, inputs: &mut Inputs) -> Result<Self> {
        let profile = inputs.setting(KERNEL_PROFILE);
        let mut candidates = Candidates::of(package, caller);
        for candidate in candidates.groups.iter_mut().flatten() {
            candidate.request.profile = profile.clone().or(candidate.request.profile.take());
        }
        let outer = match candidates.choose(package)? {
            Some(outer) => outer,
            None if candidates.installation.is_some() => {
                return Err(Error::InstalledUnknown(package.name.clone()));
            }
            None => {
                if !matches!(
                    candidates.caller.request.subcommand.as_str(),
                    "package" | "publish"
                ) {
                    inputs.warn(format!(
                        "cargo's command cannot be read, so the kernels' dependencies get only the features that `{}` \
                         asks for",
                        package.name
                    ));
                }
                Self::guess(package, candidates.caller, profile)?
            }
        };
        inputs.watch_existing(&outer.resolution.files);
        Ok(outer)
    }

    /// The build of a cargo that cannot be asked. Its lock file is above where it was started, or else above the
    /// package.
    fn guess(package: &Package, cargo: Cargo, profile: Option<String>) -> Result<Self> {
        let usual = if package.is_release { "release" } else { "dev" };
        let mut resolution = Resolution {
            profile: profile.unwrap_or_else(|| usual.to_owned()),
            files: cargo.config_files(),
            ..Resolution::default()
        };
        let mut folders = cargo.folder.ancestors().chain(package.dir.ancestors());
        if let Some(root) = folders.find(|folder| has_in_its_lock(folder, package)) {
            resolution
                .files
                .extend([root.join("Cargo.toml"), root.join("Cargo.lock")]);
            resolution.host_only = host_only_in_workspace(root)?;
            resolution.lock = Some(root.join("Cargo.lock"));
            resolution.root = Some(root.to_owned());
        }
        Ok(Self {
            cargo,
            flags: Flags::from_env(),
            resolution,
        })
    }

    /// Whether it gives the kernel crate the features that the running script is for.
    fn has_features_of(&self, package: &Package) -> bool {
        let closure = self.resolution.closure.as_ref();
        closure.is_some_and(|closure| closure.root().features.iter().eq(&package.features))
    }
}

fn has_in_its_lock(root: &Path, package: &Package) -> bool {
    let listing = format!("name = \"{}\"", package.name);
    let lock = std::fs::read_to_string(root.join("Cargo.lock")).unwrap_or_default();
    root.join("Cargo.toml").exists() && lock.lines().any(|line| line == listing)
}

/// The commands that may compile what the caller does.
struct Candidates {
    caller: Cargo,
    /// In each group the likeliest is first. Only an installation has several groups.
    groups: Vec<Vec<Cargo>>,
    /// The id of the caller's run, if that is a `cargo install`.
    installation: Option<String>,
}

impl Candidates {
    fn of(package: &Package, caller: &Caller) -> Self {
        let started = std::env::var_os("PWD").map(PathBuf::from);
        let started = started.filter(|folder| folder.is_absolute() && folder.is_dir());
        let mut candidates = Self {
            caller: Cargo::unknown(started.unwrap_or_else(|| package.dir.clone())),
            groups: Vec::new(),
            installation: None,
        };
        if let Caller::Tool(commands) = caller {
            let here = std::env::current_dir().unwrap_or_else(|_| candidates.caller.folder.clone());
            let commands = commands.iter().cloned();
            let parsed = commands.filter_map(|words| Cargo::with_arguments(words, here.clone()));
            candidates.groups.push(parsed.collect());
        } else if let Caller::Cargo(Some(process)) = caller
            && let Some(cargo) = Cargo::of(process)
        {
            if cargo.request.subcommand == "install" {
                candidates.groups = install::as_builds(&cargo, package);
                candidates.installation = Some(process.id());
            } else if cargo.request.subcommand_with_graph().is_some() {
                candidates.groups.push(vec![cargo.clone()]);
            }
            candidates.caller = cargo;
        }
        candidates
    }

    /// The one that compiles the package. A complaint of cargo's counts only if none does, as it may be about another.
    fn choose(&self, package: &Package) -> Result<Option<OuterBuild>> {
        let mut found = Vec::new();
        let mut complaint = None;
        for group in &self.groups {
            let mut best = None;
            for cargo in group {
                match self.ask(cargo, package) {
                    Ok(outer) if outer.has_features_of(package) => {
                        best = Some(outer);
                        break;
                    }
                    Ok(outer) if outer.resolution.closure.is_some() => best = Some(outer),
                    Ok(_) => {}
                    Err(error) => complaint = Some(error),
                }
            }
            found.extend(best);
        }
        if found.iter().any(|outer| outer.has_features_of(package)) {
            found.retain(|outer| outer.has_features_of(package));
        }
        let Some(chosen) = found.pop() else {
            return complaint.map_or(Ok(None), Err);
        };
        let code = cache::digest(&chosen.resolution.closure);
        match found
            .iter()
            .find(|other| cache::digest(&other.resolution.closure) != code)
        {
            Some(other) => Err(Error::InstalledDiffer {
                package: package.name.clone(),
                first: other.root(package).to_owned(),
                second: chosen.root(package).to_owned(),
            }),
            None => Ok(Some(chosen)),
        }
    }

    fn ask(&self, cargo: &Cargo, package: &Package) -> Result<OuterBuild> {
        let flags = Flags::from_env();
        let query = Query {
            package,
            cargo,
            flags: &flags,
            installation: self.installation.as_deref(),
        };
        Ok(OuterBuild {
            resolution: query.answer()?,
            cargo: cargo.clone(),
            flags,
        })
    }
}

/// The arguments that set a key of cargo's configuration to a path.
pub(crate) fn config_path(key: &str, path: &Path) -> [String; 2] {
    let value = toml::Value::from(path.display().to_string());
    ["--config".to_owned(), format!("{key}={value}")]
}
