//! The first stage: cargo and rustc turn the crate, with `core`, into unoptimised bitcode.

mod command;
mod crates;
mod inputs;
mod seal;
mod sysroot;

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
use crate::graph::{Graph, PackageId};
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
#[derive(Deserialize, Serialize)]
pub(crate) struct Project {
    pub manifest: String,
    pub lock: String,
    /// The dependency of it that is built.
    pub kernels: PackageId,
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
        &mut self,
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

    /// Fails with [`Error::Rustc`] if the kernel crate does not compile.
    pub(crate) fn check(&mut self, project: &Project) -> Result<()> {
        self.compile("check", project).map(drop)
    }

    pub(crate) fn build(&mut self, project: &Project, inputs: &mut Inputs) -> Result<Rlibs> {
        let messages = self.compile("build", project)?;
        inputs.track(&messages, &self.folder, &self.commands.compiler.sysroot);
        let folder = self.target_dir.join(self.vendor().triple());
        let rlibs = Rlibs::find(&messages, &project.kernels, &folder, self.sysroot.rlibs())?;
        rlibs.ok_or_else(|| Error::no_library(&self.package.dir))
    }

    fn compile(&self, subcommand: &str, project: &Project) -> Result<Vec<Message>> {
        let seal = Seal::of(&self.target_dir);
        let state = seal.state();
        if state == State::Broken {
            seal::remove(&self.target_dir)?;
        }
        seal.open()?;
        let mut result = self.try_to_compile(subcommand, project);
        if result.is_err() && state == State::Open {
            // The build that was interrupted may have left half a file.
            seal::remove(&self.target_dir)?;
            result = self.try_to_compile(subcommand, project);
        }
        seal.close()?;
        result
    }

    fn try_to_compile(&self, subcommand: &str, project: &Project) -> Result<Vec<Message>> {
        if !self.sysroot.is_whole() {
            self.make_sysroot()?;
        }
        let folder = self.write(&project.manifest, Some(&project.lock))?;
        let sysroot = &self.sysroot.folder;
        let mut cargo = self
            .commands
            .kernels(subcommand, &folder, &self.target_dir, sysroot);
        self.run(cargo.args(["--lib", "--package", &project.kernels.0]))
    }

    fn make_sysroot(&self) -> Result<()> {
        let compiler = self.commands.compiler;
        let library = RustSrc::find(compiler)?.library(compiler);
        let triple = self.vendor().triple();
        progress::report("Compiling", format_args!("core for {triple}"));
        let target_dir = self.folder.join("sysroots/target");
        seal::remove(&target_dir)?;
        let project = self.write(&sysroot::manifest(&library), None)?;
        let messages = self.run(&mut self.commands.sysroot(&project, &target_dir))?;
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

    fn run(&self, cargo: &mut Command) -> Result<Vec<Message>> {
        let stdout = crate::outer::stdout(cargo).map_err(|stderr| self.failure(&stderr))?;
        let lines = stdout.lines();
        Ok(Vec::from_iter(
            lines.filter_map(|line| serde_json::from_str(line).ok()),
        ))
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
