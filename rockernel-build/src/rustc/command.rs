//! The inner cargo's command lines, and its profile.

use std::path::Path;
use std::process::Command;

use rockernel_compiler::Vendor;
use rockernel_toolchain::Compiler;
use toml::{Table, Value, toml};

use crate::outer::{OuterBuild, config_path};

/// The profile that compiles for the GPU.
pub(crate) const PROFILE: &str = "rockernel";

/// The MIR passes that fold one jump into another. Without them, each loop is entered by a jump of its own.
const SIMPLIFICATIONS: [&str; 5] = [
    "initial",
    "promote-consts",
    "post-analysis",
    "pre-optimizations",
    "final",
];

/// The settings of [`PROFILE`], to which a plan adds each package's checks.
pub(crate) fn base_profile() -> Table {
    toml! {
        inherits = "release"
        opt-level = 3
        // Nothing is linked, but rlibs then hold bitcode and no machine code.
        lto = "fat"
        codegen-units = 1
        panic = "abort"
        debug = "line-tables-only"
        debug-assertions = false
        overflow-checks = false
        incremental = false
        strip = false
    }
}

pub(super) struct Commands<'a> {
    pub outer: &'a OuterBuild,
    pub compiler: &'a Compiler,
    pub vendor: Vendor,
    pub keeps_jumps: bool,
    /// Whether the outer cargo has a `--target`, and so gives no rustflags to build scripts and macros.
    pub is_cross: bool,
}

impl Commands<'_> {
    /// The flags with which every crate is compiled for the GPU, `core` included.
    pub(super) fn codegen_flags(&self) -> Vec<String> {
        let flags = [
            &format!("-Ctarget-cpu={}", self.vendor.baseline()),
            // LLVM must not run before our passes: it would copy barriers, merge identical kernels and bake
            // in the baseline's wave size.
            "-Cno-prepopulate-passes",
            // This MIR pass copies a barrier into both arms of a divergent branch.
            "-Zmir-enable-passes=-JumpThreading",
            // The debug information then has a scope for each expression, which tells what is inside a loop.
            "-Zmaximal-hir-to-mir-coverage",
            // Debug assertions would bring in the checks of `core`'s unsafe functions, and of every raw pointer.
            "-Zub-checks=no",
            // Symbols then spell out their generic arguments, for passes and for error messages.
            "-Csymbol-mangling-version=v0",
            // A denied lint is for the host build to report.
            "--cap-lints=warn",
        ];
        let mut flags = Vec::from(flags.map(String::from));
        if self.keeps_jumps {
            // The inliner and other optimisations simplify on their own.
            flags.push("-Zmir-opt-level=0".to_owned());
            let passes = SIMPLIFICATIONS.iter();
            flags.extend(passes.map(|name| format!("-Zmir-enable-passes=-SimplifyCfg-{name}")));
        }
        flags
    }

    /// Prints the units of a project under one of the user's profiles.
    pub(super) fn unit_graph(&self, project: &Path, profile: &str) -> Command {
        let target_dir = project.join("target");
        let mut cargo = self.cargo("build", project, &target_dir, self.cfgs().collect());
        cargo.args(["--unit-graph", "-Zunstable-options", "--profile", profile]);
        cargo
    }

    /// Checks or builds a project.
    pub(super) fn kernels(
        &self,
        subcommand: &str,
        project: &Path,
        target_dir: &Path,
        sysroot: &Path,
    ) -> Command {
        let mut flags = Vec::from_iter(self.cfgs());
        flags.push(format!("--sysroot={}", sysroot.display()));
        self.compiling(self.cargo(subcommand, project, target_dir, flags))
    }

    /// Builds the standard library.
    pub(super) fn sysroot(&self, project: &Path, target_dir: &Path) -> Command {
        let flags = [
            "-Zforce-unstable-if-unmarked",
            // The profile says these too, but the user's configuration can override a profile for `package."*"`.
            "-Ccodegen-units=1",
            "-Cdebug-assertions=no",
            "-Cdebuginfo=line-tables-only",
            "-Copt-level=3",
            "-Coverflow-checks=no",
        ];
        self.compiling(self.cargo("build", project, target_dir, flags.map(String::from).into()))
    }

    fn compiling(&self, mut cargo: Command) -> Command {
        for name in self.outer.cargo.variables() {
            let bytes = name.as_encoded_bytes();
            if bytes.starts_with(b"CARGO_PROFILE_") || bytes == b"CARGO_INCREMENTAL" {
                cargo.env_remove(name);
            }
        }
        cargo.args(["--profile", PROFILE]);
        cargo.arg("--message-format=json-render-diagnostics");
        cargo
    }

    fn cfgs(&self) -> impl Iterator<Item = String> {
        let values = self.outer.flags.cfgs.iter();
        values.map(|value| format!("--cfg={value}"))
    }

    fn cargo(
        &self,
        subcommand: &str,
        project: &Path,
        target_dir: &Path,
        more_flags: Vec<String>,
    ) -> Command {
        let mut cargo = self.outer.cargo.command(subcommand);
        if self.compiler.is_nightly() {
            cargo.env_remove("RUSTC_BOOTSTRAP");
        }
        // Otherwise a crash of rustc leaves a report among the user's sources.
        cargo.env("RUSTC_ICE", "0");
        cargo.env("CARGO_BUILD_WARNINGS", "warn");
        let flags = [self.codegen_flags(), more_flags].concat();
        cargo.env("CARGO_ENCODED_RUSTFLAGS", flags.join("\x1f"));
        cargo.args(["--target", self.vendor.triple()]);

        // These come after the user's `--config`, and so override it.
        cargo.arg("--manifest-path").arg(project.join("Cargo.toml"));
        cargo.arg("--target-dir").arg(target_dir);
        cargo.args(config_path("build.build-dir", target_dir));
        let lock = project.join("Cargo.lock");
        cargo.args(config_path("resolver.lockfile-path", &lock));

        // Build scripts and macros get the linker that is configured for the host's triple, and flags of their own.
        let mut flags = vec!["--cfg=rockernel_gpu_build".to_owned()];
        if !self.is_cross {
            flags.extend(self.cfgs().chain(self.outer.flags.linking.clone()));
        }
        cargo.args(["-Zhost-config", "-Ztarget-applies-to-host"]);
        cargo.args(["--config", "target-applies-to-host=true"]);
        cargo.args([
            "--config",
            &format!("host.rustflags={}", Value::from(flags)),
        ]);
        cargo
    }
}
