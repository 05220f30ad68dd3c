//! Runs cargo again as the user ran it: in the same folder, and with the same environment and configuration.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use rockernel_settings::internal::BUNDLE;
use toml::Value;

use super::process::Process;
use super::request::Request;
use crate::package::read_toml;

/// How the names start of the variables that cargo sets for a build script or for rustc.
const SET_BY_CARGO: [&str; 10] = [
    "CARGO_BIN_",
    "CARGO_CFG_",
    "CARGO_CRATE_NAME",
    "CARGO_FEATURE_",
    "CARGO_MAKEFLAGS",
    "CARGO_MANIFEST_",
    "CARGO_PKG_",
    "CARGO_PRIMARY_PACKAGE",
    "CARGO_TARGET_TMPDIR",
    "OUT_DIR",
];

pub(crate) fn is_set_by_cargo(name: &OsStr) -> bool {
    let name = name.as_encoded_bytes();
    let mut prefixes = SET_BY_CARGO.iter();
    prefixes.any(|prefix| name.starts_with(prefix.as_bytes()))
}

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
            .envs(inherited.filter(|(name, _)| !is_set_by_cargo(name) && *name != BUNDLE));
        for name in ["RUSTC", "CARGO_MAKEFLAGS"] {
            cargo.envs(std::env::var_os(name).map(|value| (name, value)));
        }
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

    /// Those of its variables that configure it.
    pub(crate) fn settings(&self) -> Vec<(&OsString, &OsString)> {
        let is_setting = |name: &OsStr| {
            let bytes = name.as_encoded_bytes();
            let is_cargos = bytes.starts_with(b"CARGO_") || bytes.starts_with(b"RUSTUP_TOOLCHAIN");
            is_cargos && !is_set_by_cargo(name)
        };
        Vec::from_iter(self.environment.iter().filter(|(name, _)| is_setting(name)))
    }

    /// Every file that would configure it, whether or not it exists.
    pub(super) fn config_files(&self) -> BTreeSet<PathBuf> {
        let home = match self.environment.get(OsStr::new("CARGO_HOME")) {
            Some(home) => Some(self.folder.join(home)),
            None => std::env::home_dir().map(|home| home.join(".cargo")),
        };
        let folders = self.folder.ancestors().map(|each| each.join(".cargo"));
        let usual = folders
            .chain(home)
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
    const FOR_SCRIPTS: [&str; 7] = [
        "DEBUG",
        "HOST",
        "NUM_JOBS",
        "OPT_LEVEL",
        "PROFILE",
        "RUSTC_LINKER",
        "TARGET",
    ];
    let is_inherited = |name: &OsString| FOR_SCRIPTS.iter().all(|other| name != other);
    Vec::from_iter(std::env::vars_os().filter(|(name, _)| is_inherited(name)))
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
