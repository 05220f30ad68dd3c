//! Builds a crate's kernels by running its build script directly.
//!
//! That shares the cache with `cargo build`, and leaves the host's side of the build as it is. Cargo runs only if the
//! script has yet to be built, or may be out of date.

use std::collections::BTreeSet;
use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::BufReader;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::SystemTime;

use anyhow::{Context, Result, ensure};
use cargo_metadata::{Message, Metadata, Package};
use rockernel_code_object::Target;
use rockernel_settings::{self as settings, internal};
use rockernel_toolchain::{Compiler, TOOL_BUILD, archs};

use crate::progress;

/// What to build of one kernel crate.
pub(crate) struct Build<'a> {
    pub compiler: &'a Compiler,
    pub metadata: &'a Metadata,
    pub package: &'a Package,
    /// All that are on.
    pub features: BTreeSet<String>,
    /// `None` for those in the crate's manifest.
    pub archs: Option<Vec<Target>>,
    pub profile: &'a str,
    /// Whether to leave out the features that the rest of the workspace turns on in the crate's dependencies.
    pub is_alone: bool,
    /// Asks for the listings of each kernel whose path holds this text.
    pub listings: Option<&'a str>,
}

/// The folder that holds a bundle. No other run of the tool writes there while this exists.
pub(crate) struct Built {
    pub folder: PathBuf,
    _lock: File,
}

impl Build<'_> {
    pub(crate) fn run(&self) -> Result<Built> {
        let script = match self.recorded_script() {
            Some(script) => script,
            None => self.script_from_cargo()?,
        };
        let built = self.lock_folder()?;
        let name = self.package.name.as_str();
        let is_dev = matches!(self.profile, "dev" | "test");
        let mut command = Command::new(&script);
        // These are the variables of cargo's that the script reads.
        command
            .arg0(TOOL_BUILD)
            .args(self.host_commands())
            .envs(configured_variables(self.compiler)?)
            .env("CARGO_PKG_NAME", name)
            .env("CARGO_MANIFEST_DIR", self.folder())
            .env(
                "CARGO_CFG_FEATURE",
                Vec::from_iter(self.features.iter().map(String::as_str)).join(","),
            )
            .env("OUT_DIR", &built.folder)
            .env("PROFILE", if is_dev { "debug" } else { "release" })
            .env("PWD", &self.metadata.workspace_root)
            .env_remove(settings::SKIP_BUILD)
            .env_remove(internal::KERNEL_PROFILE)
            .env_remove("DOCS_RS")
            .envs(
                self.archs
                    .as_ref()
                    .map(|targets| (settings::ARCHS, archs::list(targets))),
            )
            .envs(self.listings.map(|text| (internal::LISTINGS, text)))
            .stderr(Stdio::inherit());
        let output = progress::follow(&mut command, |command| {
            command
                .output()
                .with_context(|| format!("cannot run {}", script.display()))
        })?;
        let printed = String::from_utf8_lossy(&output.stdout);
        for warning in printed
            .lines()
            .filter_map(|line| line.strip_prefix("cargo::warning="))
        {
            eprintln!("warning: {name}: {warning}");
        }
        ensure!(
            output.status.success(),
            "the kernels of `{name}` did not build"
        );
        Ok(built)
    }

    /// The cargo commands, with a `;` between them, whose kernels these are: a plain build if that gives the crate the
    /// wanted features, and else one of the crate alone.
    fn host_commands(&self) -> Vec<String> {
        let build = ["build", "--profile", self.profile];
        let mut words = Vec::new();
        if !self.is_alone {
            words.extend(build);
            words.push(";");
        }
        words.extend(build);
        words.extend(["--package", &self.package.id.repr]);
        // Cargo takes features only for a member.
        if self.metadata.workspace_members.contains(&self.package.id) {
            words.extend(self.features.iter().flat_map(|name| ["--features", name]));
        }
        words.into_iter().map(String::from).collect()
    }

    fn folder(&self) -> &Path {
        let manifest = self.package.manifest_path.as_std_path();
        manifest.parent().unwrap_or(manifest)
    }

    /// Where cargo keeps its build scripts and what they write.
    fn build_dir(&self) -> &Path {
        let metadata = self.metadata;
        metadata
            .build_directory
            .as_ref()
            .unwrap_or(&metadata.target_directory)
            .as_std_path()
    }

    fn lock_folder(&self) -> Result<Built> {
        let folder = self
            .build_dir()
            .join("rockernel/tool")
            .join(self.package.name.as_str());
        let lock = std::fs::create_dir_all(&folder)
            .and_then(|()| File::create(folder.join("in-use")))
            .and_then(|file| file.lock().map(|()| file));
        Ok(Built {
            _lock: lock.with_context(|| format!("cannot write to {}", folder.display()))?,
            folder,
        })
    }

    /// The script that last ran, unless cargo might now build another.
    fn recorded_script(&self) -> Option<PathBuf> {
        let path = self
            .compiler
            .script_record(self.build_dir(), &self.package.name);
        let record = std::fs::read(&path).ok()?;
        let mut paths = record
            .split(|&byte| byte == 0)
            .map(OsStr::from_bytes)
            .map(Path::new);
        let script = paths.next().filter(|script| script.is_file())?;
        let is_current = paths.next()? == self.folder()
            && Some(last_change(&path)?) > self.last_change_of_compiler();
        is_current.then(|| script.to_owned())
    }

    /// When the versions of the script's dependencies last changed, or the sources of those that are in a folder.
    fn last_change_of_compiler(&self) -> Option<SystemTime> {
        let root = &self.metadata.workspace_root;
        let mut paths = vec![
            root.join("Cargo.lock"),
            root.join("Cargo.toml"),
            self.package.manifest_path.clone(),
        ];
        for package in &self.metadata.packages {
            if package.source.is_none() && IN_SCRIPT.contains(&package.name.as_str()) {
                paths.push(package.manifest_path.with_file_name("src"));
            }
        }
        paths
            .iter()
            .filter_map(|path| last_change(path.as_std_path()))
            .max()
    }

    /// Has cargo build the script, and run it once without building kernels.
    fn script_from_cargo(&self) -> Result<PathBuf> {
        let package = self.package;
        // Cargo takes features only for a member. The script is the same without them, unless it tests them itself.
        let is_member = self.metadata.workspace_members.contains(&package.id);
        let features = self.features.iter().filter(|_| is_member);
        let mut child = crate::cargo()
            .args(["check", "--lib", "--message-format=json-render-diagnostics"])
            .args(["--package", &package.id.repr])
            .args(features.flat_map(|name| ["--features", name]))
            .env(settings::SKIP_BUILD, "1")
            .stdout(Stdio::piped())
            .spawn()
            .context("cannot run cargo")?;
        let output = child.stdout.take().context("cargo has no output")?;
        let mut script = None;
        let mut builds_kernels = false;
        for message in Message::parse_stream(BufReader::new(output)) {
            match message? {
                Message::CompilerArtifact(built)
                    if built.package_id == package.id && built.target.is_custom_build() =>
                {
                    script = built.filenames.into_iter().next();
                }
                Message::BuildScriptExecuted(run) if run.package_id == package.id => {
                    builds_kernels = run.env.iter().any(|(name, _)| name == internal::BUNDLE);
                }
                _ => {}
            }
        }
        let name = &package.name;
        ensure!(
            child.wait()?.success(),
            "the kernels of `{name}` did not build"
        );
        let script = script.filter(|_| builds_kernels).with_context(|| {
            format!(
                "`{name}` built no kernels: its build.rs must call `rockernel_build::kernels()`"
            )
        })?;
        Ok(script.into())
    }
}

/// What cargo's configuration adds to a build script's environment: `[env]`, rustflags and the number of jobs.
fn configured_variables(compiler: &Compiler) -> Result<Vec<(String, OsString)>> {
    let config = cargo_config2::Config::load().context("cannot read cargo's configuration")?;
    let mut variables = Vec::new();
    if let Some(flags) = config.rustflags(compiler.host.as_str())? {
        variables.push(("CARGO_ENCODED_RUSTFLAGS".to_owned(), flags.encode()?.into()));
    }
    for (name, setting) in config.env {
        if setting.force || std::env::var_os(&name).is_none() {
            variables.push((name, setting.value));
        }
    }
    if let Some(jobs) = config.build.jobs {
        // A negative number counts back from that of the cores.
        let cores = std::thread::available_parallelism()?.get();
        let jobs = usize::try_from(jobs)
            .unwrap_or_else(|_| cores.saturating_add_signed(jobs as isize).max(1));
        variables.push(("NUM_JOBS".to_owned(), jobs.to_string().into()));
    }
    Ok(variables)
}

/// Our crates that a build script is made of.
const IN_SCRIPT: [&str; 6] = [
    "rockernel-build",
    "rockernel-code-object",
    "rockernel-compiler",
    "rockernel-device",
    "rockernel-settings",
    "rockernel-toolchain",
];

/// When a file was last written, or anything in a folder.
fn last_change(path: &Path) -> Option<SystemTime> {
    let own = path.metadata().and_then(|file| file.modified()).ok();
    let entries = path.read_dir().into_iter().flatten().flatten();
    entries
        .filter_map(|entry| last_change(&entry.path()))
        .chain(own)
        .max()
}
