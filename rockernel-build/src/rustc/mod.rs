//! The first stage: cargo and rustc turn the crate, with `core`, into unoptimised bitcode.

mod command;
mod crates;
mod inputs;
mod seal;
mod sysroot;

use std::collections::BTreeSet;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::Command;

use command::Commands;
pub(crate) use command::{PROFILE, base_profile};
pub(crate) use crates::Rlibs;
pub(crate) use inputs::Inputs;
use rockernel_compiler::Vendor;
use rockernel_toolchain::{Compiler, RustSrc};
use seal::{Seal, State};
use serde::{Deserialize, Serialize};
use sysroot::Sysroot;

use crate::error::{Error, Result};
use crate::graph::{Graph, PackageId, Role};
use crate::outer::OuterBuild;
use crate::package::Package;
use crate::{cache, progress};

/// One line of cargo's JSON output.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Message {
    package_id: String,
    manifest_path: Option<PathBuf>,
    filenames: Vec<PathBuf>,
    out_dir: Option<PathBuf>,
}

/// The package that the inner cargo works on.
#[derive(Clone, Deserialize, Serialize)]
pub(crate) struct Project {
    pub manifest: String,
    pub lock: String,
    /// The dependency of it that is built.
    pub kernels: PackageId,
}

/// How far a project compiles.
pub(crate) struct Checked {
    pub compiled: BTreeSet<Role>,
    /// `None` if all of it does.
    pub error: Option<Error>,
}

/// What a run of cargo has printed.
struct Report {
    messages: Vec<Message>,
    /// `None` if it has succeeded.
    complaint: Option<String>,
}

/// The inner cargo, for one vendor. No other build uses its folders while this exists.
pub(crate) struct InnerCargo<'a> {
    package: &'a Package,
    commands: Commands<'a>,
    folder: PathBuf,
    target_dir: PathBuf,
    sysroot: Sysroot,
    _lock: File,
}

impl<'a> InnerCargo<'a> {
    /// With `keeps_jumps`, the control flow stays as it is written. That takes another build of `core`, so it is for
    /// the rare loop of which neither the usual bitcode nor the source tells where it ends.
    pub(crate) fn open(
        package: &'a Package,
        outer: &'a OuterBuild,
        compiler: &'a Compiler,
        vendor: Vendor,
        keeps_jumps: bool,
    ) -> Result<Self> {
        let folder = compiler.work_dir(package.target_dir());
        let commands = Commands {
            outer,
            compiler,
            vendor,
            keeps_jumps,
            is_cross: package.is_cross(),
        };
        // Cargo does not look into a sysroot, so one that is built otherwise must have another name.
        let recipe = cache::digest((commands.codegen_flags(), base_profile().to_string()));
        let name = format!("sysroots/{}-{:08x}", vendor.triple(), recipe as u32);
        Ok(Self {
            _lock: cache::lock(&folder.join("in-use"))?,
            sysroot: Sysroot::new(folder.join(name), vendor.triple()),
            target_dir: folder.join("target"),
            package,
            commands,
            folder,
        })
    }

    pub(crate) fn vendor(&self) -> Vendor {
        self.commands.vendor
    }

    pub(crate) fn folder(&self) -> &Path {
        &self.folder
    }

    /// What cargo would compile of a manifest under one of its profiles, and the lock file that it ends up with.
    pub(crate) fn resolve(
        &self,
        manifest: &str,
        lock: Option<&str>,
        profile: &str,
    ) -> Result<(Graph, String)> {
        let project = self.write(manifest, lock)?;
        let mut cargo = self.commands.unit_graph(&project, profile);
        let graph = Graph::ask(&mut cargo).map_err(|stderr| self.failure(&stderr))?;
        let lock = project.join("Cargo.lock");
        let lock = std::fs::read_to_string(&lock).map_err(Error::io(&lock))?;
        Ok((graph, lock))
    }

    /// Compiles all of a project that can be. It fails if cargo was stopped for a reason that is not in the code.
    pub(crate) fn check(&self, project: &Project) -> Result<Checked> {
        const ACCIDENTS: [&str; 4] = ["SIGINT", "SIGKILL", "SIGTERM", "No space left on device"];
        let Report {
            messages,
            complaint,
        } = self.compile("check", project)?;
        if let Some(complaint) = &complaint
            && (complaint.is_empty() || ACCIDENTS.iter().any(|words| complaint.contains(words)))
        {
            return Err(self.failure(complaint));
        }
        let compiled = messages.into_iter().filter_map(|message| {
            let mut folders = message.filenames.first()?.iter();
            Some(Role {
                is_build_time: !folders.any(|name| name == self.vendor().triple()),
                id: PackageId(message.package_id),
            })
        });
        Ok(Checked {
            compiled: compiled.collect(),
            error: complaint.map(|complaint| self.failure(&complaint)),
        })
    }

    pub(crate) fn build(&self, project: &Project, inputs: &mut Inputs) -> Result<Rlibs> {
        let messages = self.messages(self.compile("build", project)?)?;
        inputs.track(&messages, &self.folder, &self.commands.compiler.sysroot);
        let folder = self.target_dir.join(self.vendor().triple());
        let rlibs = Rlibs::find(&messages, &project.kernels, &folder, self.sysroot.rlibs())?;
        rlibs.ok_or_else(|| Error::no_library(&self.package.dir))
    }

    fn compile(&self, subcommand: &str, project: &Project) -> Result<Report> {
        let seal = Seal::of(&self.target_dir);
        let state = seal.state();
        if state == State::Broken {
            seal::remove(&self.target_dir)?;
        }
        seal.open()?;
        let mut result = self.try_to_compile(subcommand, project);
        let has_succeeded = result
            .as_ref()
            .is_ok_and(|report| report.complaint.is_none());
        if !has_succeeded && state == State::Open {
            // The build that was interrupted may have left half a file.
            seal::remove(&self.target_dir)?;
            result = self.try_to_compile(subcommand, project);
        }
        seal.close()?;
        result
    }

    fn try_to_compile(&self, subcommand: &str, project: &Project) -> Result<Report> {
        if !self.sysroot.is_whole() {
            self.make_sysroot(&project.lock)?;
        }
        let folder = self.write(&project.manifest, Some(&project.lock))?;
        let sysroot = &self.sysroot.folder;
        let mut cargo = self
            .commands
            .kernels(subcommand, &folder, &self.target_dir, sysroot);
        cargo.args((subcommand == "check").then_some("--keep-going"));
        run(cargo.args(["--lib", "--package", &project.kernels.0]))
    }

    /// It needs no package of the `lock`, but cargo loads any `[patch]` in the user's configuration.
    fn make_sysroot(&self, lock: &str) -> Result<()> {
        let compiler = self.commands.compiler;
        let library = RustSrc::find(compiler)?.library(compiler);
        let triple = self.vendor().triple();
        progress::report("Compiling", format_args!("core for {triple}"));
        let target_dir = self.folder.join("sysroots/target");
        seal::remove(&target_dir)?;
        let project = self.write(&sysroot::manifest(&library), Some(lock))?;
        let messages = self.messages(run(&mut self.commands.sysroot(&project, &target_dir))?)?;
        if self.sysroot.folder.exists() {
            // What was compiled against the damaged one may not fit the new one.
            seal::remove(&self.target_dir.join(triple))?;
        }
        self.sysroot.install(&messages)?;
        seal::remove(&target_dir)
    }

    /// Writes the inner project whole, so that nothing of what was there counts. Gives its folder.
    fn write(&self, manifest: &str, lock: Option<&str>) -> Result<PathBuf> {
        let folder = self.folder.join("project");
        cache::set_file(&folder.join("Cargo.toml"), Some(manifest))?;
        cache::set_file(&folder.join("Cargo.lock"), lock)?;
        // It is also compiled while there is no `core` yet.
        let source = "#![feature(no_core)]\n#![no_core]\n";
        cache::set_file(&folder.join("lib.rs"), Some(source))?;
        Ok(folder)
    }

    /// The messages of a run that must have succeeded.
    fn messages(&self, report: Report) -> Result<Vec<Message>> {
        match report.complaint {
            Some(complaint) => Err(self.failure(&complaint)),
            None => Ok(report.messages),
        }
    }

    fn failure(&self, stderr: &str) -> Error {
        /// Without `std` every use of its prelude is an error, and only the first one matters.
        const NO_STD: [&str; 2] = ["can't find crate for `std`", "unlinked crate `std`"];
        let mut diagnostics = stderr.trim().to_owned();
        let mut hint = "";
        if let Some(first) = stderr
            .split("\n\n")
            .find(|diagnostic| NO_STD.iter().any(|words| diagnostic.contains(words)))
        {
            let culprits = stderr
                .lines()
                .filter(|line| line.starts_with("error: could not compile"));
            diagnostics = format!(
                "{}\n\n{}",
                first.trim(),
                culprits.collect::<Vec<_>>().join("\n")
            );
            hint = "\n\nA GPU has no `std`. A kernel crate and its dependencies must be `#![no_std]`: turn off \
                    their default features, and list what only the host needs under\n\
                    [target.'cfg(not(any(target_arch = \"amdgpu\", target_arch = \"nvptx64\")))'.dependencies]";
        }
        Error::Rustc {
            package: self.package.name.clone(),
            triple: self.vendor().triple(),
            diagnostics,
            hint,
        }
    }
}

fn run(cargo: &mut Command) -> Result<Report> {
    let output = cargo
        .output()
        .map_err(Error::io(cargo.get_program().as_ref()))?;
    let lines = output.stdout.split(|&byte| byte == b'\n');
    Ok(Report {
        messages: Vec::from_iter(lines.filter_map(|line| serde_json::from_slice(line).ok())),
        complaint: (!output.status.success())
            .then(|| String::from_utf8_lossy(&output.stderr).trim().to_owned()),
    })
}
