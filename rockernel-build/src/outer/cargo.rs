//! Runs cargo again as the user ran it: in the same folder, and with the same environment and configuration.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use toml::Value;

use super::process::Process;
use super::request::Request;
use crate::package::read_toml;
use crate::{cache, variables};

/// The cargo that builds the host's side.
#[derive(Clone)]
pub(crate) struct Cargo {
    pub folder: PathBuf,
    pub request: Request,
    environment: BTreeMap<OsString, OsString>,
}

impl Cargo {
    /// The one that is running as `process`.
    pub(super) fn of(process: &Process) -> Option<Self> {
        let environment = process.environment()?;
        Self::new(process.arguments()?, process.folder()?, environment)
    }

    /// One with these arguments, and the environment of this process.
    pub(super) fn with_arguments(arguments: Vec<OsString>, folder: PathBuf) -> Option<Self> {
        Self::new(arguments, folder, own_environment())
    }

    /// One of which nothing is known, other than where it was started.
    pub(super) fn unknown(folder: PathBuf) -> Self {
        Self {
            folder,
            request: Request::default(),
            environment: own_environment().into_iter().collect(),
        }
    }

    fn new(
        arguments: Vec<OsString>,
        folder: PathBuf,
        environment: Vec<(OsString, OsString)>,
    ) -> Option<Self> {
        let mut cargo = Self {
            folder,
            request: Request::default(),
            environment: environment.into_iter().collect(),
        };
        let alias = |so_far: &Request, name: &str| cargo.with(so_far.clone()).alias(name);
        cargo.request = Request::parse(arguments, alias).ok()?;
        Some(cargo)
    }

    pub(super) fn with(&self, request: Request) -> Self {
        Self {
            request,
            ..self.clone()
        }
    }

    /// A subcommand, which may use unstable options.
    pub(crate) fn command(&self, subcommand: &str) -> Command {
        let mut cargo = Command::new(std::env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
        cargo.current_dir(&self.folder).stdin(Stdio::null());
        // A program that `cargo run` has started passes on what cargo said about its package.
        let inherited = self.environment.iter();
        cargo
            .env_clear()
            .envs(inherited.filter(|(name, _)| !variables::describes_package(name)));
        for name in ["RUSTC", "CARGO_MAKEFLAGS"] {
            cargo.envs(std::env::var_os(name).map(|value| (name, value)));
        }
        // This counts where there is no jobserver, as under `module!`.
        cargo.envs(std::env::var_os("NUM_JOBS").map(|jobs| ("CARGO_BUILD_JOBS", jobs)));
        // Clippy sets this one, and has nothing to say about our own packages.
        cargo.env_remove("RUSTC_WORKSPACE_WRAPPER");
        cargo.env("RUSTC_BOOTSTRAP", "1");
        cargo.args([subcommand, "--quiet", "--color=never"]);
        for config in &self.request.configs {
            cargo.arg("--config").arg(config);
        }
        if self.request.is_offline {
            cargo.arg("--offline");
        }
        cargo
    }

    /// The names of the variables that it was started with.
    pub(crate) fn variables(&self) -> impl Iterator<Item = &OsString> {
        self.environment.keys()
    }

    /// Stands for where its configuration comes from: its variables, its `--config` and the files that exist.
    pub(crate) fn configuration(&self) -> u64 {
        let settings = self.environment.iter().filter(|(name, _)| is_setting(name));
        let mut files = self.config_files();
        files.retain(|file| file.exists());
        // A relative path in `--config` starts at the folder.
        let options = self
            .request
            .configs
            .iter()
            .map(|value| (&self.folder, value));
        cache::digest((Vec::from_iter(settings), files, Vec::from_iter(options)))
    }

    pub(super) fn home(&self) -> PathBuf {
        match self.environment.get(OsStr::new("CARGO_HOME")) {
            Some(home) => self.folder.join(home),
            None => std::env::home_dir().unwrap_or_default().join(".cargo"),
        }
    }

    /// Every file that would configure it, whether or not it exists.
    pub(super) fn config_files(&self) -> BTreeSet<PathBuf> {
        let folders = self.folder.ancestors().map(|each| each.join(".cargo"));
        let usual = folders
            .chain([self.home()])
            .flat_map(|folder| [folder.join("config.toml"), folder.join("config")]);
        let named = self.request.configs.iter();
        let named = named.map(|value| self.folder.join(value));
        let mut pending = Vec::from_iter(usual.chain(named.filter(|path| path.is_file())));
        let mut files = BTreeSet::new();
        while let Some(file) = pending.pop() {
            if files.insert(file.clone()) {
                pending.extend(included_by(&file));
            }
        }
        files
    }

    /// Where its configuration puts the lock file, if it does.
    pub(super) fn configured_lock(&self) -> Option<PathBuf> {
        let line = self.config("resolver.lockfile-path", "--show-origin")?;
        let table: toml::Table = line.parse().ok()?;
        let path = table.get("resolver")?.get("lockfile-path")?.as_str()?;
        // A relative path in a file starts at the folder that holds `.cargo`.
        let origin = Path::new(line.rsplit_once("\" # ")?.1.trim());
        let base = origin.ancestors().nth(2).filter(|_| origin.is_absolute());
        Some(base.unwrap_or(&self.folder).join(path))
    }

    /// The packages for which its configuration, as opposed to a manifest, overrides a profile.
    pub(crate) fn overridden_packages(&self, profile: &str) -> Vec<String> {
        let key = format!("profile.{profile}.package");
        let json = self.config(&key, "--format=json-value").unwrap_or_default();
        let table: serde_json::Map<_, _> = serde_json::from_str(&json).unwrap_or_default();
        table.into_iter().map(|(spec, _)| spec).collect()
    }

    fn alias(&self, name: &str) -> Option<Vec<OsString>> {
        let json = self.config(&format!("alias.{name}"), "--format=json-value")?;
        let words: Vec<String> = match serde_json::from_str::<String>(&json) {
            Ok(line) => line.split_whitespace().map(String::from).collect(),
            Err(_) => serde_json::from_str(&json).ok()?,
        };
        Some(words.into_iter().map(OsString::from).collect())
    }

    fn config(&self, key: &str, form: &str) -> Option<String> {
        let mut cargo = self.command("config");
        stdout(cargo.args(["-Zunstable-options", "get", key, form])).ok()
    }
}

/// Whether a variable can change what cargo compiles.
fn is_setting(name: &OsStr) -> bool {
    let name = name.to_string_lossy();
    let is_for_output = name.starts_with("CARGO_TERM_") || name.starts_with("CARGO_LOG");
    name == "RUSTUP_TOOLCHAIN"
        || (name.starts_with("CARGO_") && !is_for_output && !variables::describes_package(&*name))
}

/// What a command prints, or its complaint if it fails.
pub(crate) fn stdout(command: &mut Command) -> Result<String, String> {
    let output = command.output().map_err(|error| {
        let program = command.get_program().display();
        format!("cannot run {program}: {error}")
    })?;
    if !output.status.success() {
        return Err(String::from_utf8_lossy(&output.stderr).trim().to_owned());
    }
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

/// This process's environment, without what only a build script is told.
fn own_environment() -> Vec<(OsString, OsString)> {
    Vec::from_iter(
        std::env::vars_os()
            .filter(|(name, _)| variables::OF_SCRIPT.iter().all(|other| name != other)),
    )
}

/// The files that a file of configuration names under `include`.
fn included_by(file: &Path) -> Vec<PathBuf> {
    let config = read_toml(file).unwrap_or_default();
    let entries = config.get("include").and_then(Value::as_array);
    let paths = entries
        .into_iter()
        .flatten()
        .filter_map(|entry| entry.get("path").unwrap_or(entry).as_str());
    Vec::from_iter(paths.map(|path| file.with_file_name("").join(path)))
}
