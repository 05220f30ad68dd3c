//! The first stage: cargo and rustc turn the crate, with `core`, into unoptimised bitcode.

mod crates;
mod inputs;
mod shim;

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

pub(crate) use crates::Rlibs;
pub(crate) use inputs::Inputs;
use rockernel_compiler::Vendor;
use rockernel_settings::LINE_TABLES;
use rockernel_toolchain::{Compiler, RustSrc};
use serde::Deserialize;

use crate::error::{Error, Result};
use crate::package::Package;
use crate::progress;
use shim::Shim;

/// One line of cargo's JSON output.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Message {
    package_id: String,
    manifest_path: Option<PathBuf>,
    filenames: Vec<PathBuf>,
    out_dir: Option<PathBuf>,
}

/// The MIR passes that fold one jump into another. Without them, each loop is entered by a jump of its own.
const SIMPLIFICATIONS: [&str; 5] = [
    "initial",
    "promote-consts",
    "post-analysis",
    "pre-optimizations",
    "final",
];

/// One run of the inner cargo, with all that it takes to run it again.
#[derive(Clone)]
struct Build {
    package: String,
    manifest: PathBuf,
    /// The outer workspace, or the package if it has none.
    workspace: PathBuf,
    shim: PathBuf,
    target_dir: PathBuf,
    compiler: Compiler,
    vendor: Vendor,
    line_tables: bool,
    keeps_jumps: bool,
}

pub(crate) fn compile(
    package: &Package,
    compiler: &Compiler,
    vendor: Vendor,
    inputs: &mut Inputs,
) -> Result<Rlibs> {
    let root = compiler.work_dir(package.target_dir());
    let shim = Shim::write(package, &root, inputs)?;
    let build = Build {
        package: package.name.clone(),
        manifest: package.dir.join("Cargo.toml"),
        workspace: package.workspace.as_ref().unwrap_or(&package.dir).clone(),
        shim: shim.dir.clone(),
        target_dir: root.join("target"),
        compiler: compiler.clone(),
        vendor,
        line_tables: inputs.setting(LINE_TABLES).is_none_or(|value| value != "0"),
        keeps_jumps: false,
    };
    if !build.target_dir.join(vendor.triple()).exists() {
        progress::report("Compiling", format_args!("core for {}", vendor.triple()));
    }
    let messages = build.run()?;
    inputs.track(&messages, &root, &compiler.sysroot);
    Rlibs::find(&messages, build)
}

impl Build {
    fn run(&self) -> Result<Vec<Message>> {
        let mut cargo = cargo(self)?;
        cargo.current_dir(&self.workspace);
        cargo
            .arg("--manifest-path")
            .arg(self.shim.join("Cargo.toml"));
        let output = cargo
            .stdin(Stdio::null())
            .output()
            .map_err(Error::io(Path::new(cargo.get_program())))?;
        if !output.status.success() {
            return Err(failure(self, &String::from_utf8_lossy(&output.stderr)));
        }
        let lines = output.stdout.split(|&byte| byte == b'\n');
        Ok(Vec::from_iter(
            lines.filter_map(|line| serde_json::from_slice(line).ok()),
        ))
    }

    /// Compiles the same crates again, in a folder of their own, and leaves their control flow as it is written.
    fn again_with_all_jumps(&self) -> Result<Rlibs> {
        let _shim = Shim::open(self.shim.clone())?;
        let build = Self {
            target_dir: self.target_dir.with_file_name("target-with-jumps"),
            keeps_jumps: true,
            ..self.clone()
        };
        Rlibs::find(&build.run()?, build)
    }
}

/// The inner `cargo build`, up to its manifest.
fn cargo(build: &Build) -> Result<Command> {
    let Build {
        compiler,
        vendor,
        target_dir,
        ..
    } = build;
    let mut cargo = Command::new(std::env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
    // What the outer cargo tells this build script, or was told about the host, is not meant for the GPU.
    const OUTER: [&str; 8] = [
        "CARGO_CFG_",
        "CARGO_FEATURE_",
        "CARGO_PROFILE_",
        "CARGO_BUILD_TARGET",
        "CARGO_INCREMENTAL",
        "RUSTC_WORKSPACE_WRAPPER",
        "RUSTC_LINKER",
        "CLIPPY_",
    ];
    for (name, _) in std::env::vars_os() {
        if OUTER
            .iter()
            .any(|outer| name.as_encoded_bytes().starts_with(outer.as_bytes()))
        {
            cargo.env_remove(name);
        }
    }
    let flags = [
        &format!("-Ctarget-cpu={}", vendor.baseline()),
        // LLVM must not run before our passes: it would copy barriers, merge identical kernels and bake
        // in the baseline's wave size.
        "-Cno-prepopulate-passes",
        // This MIR pass copies a barrier into both arms of a divergent branch.
        "-Zmir-enable-passes=-JumpThreading",
        // The debug information then has a scope for each expression, which tells what is inside a loop.
        "-Zmaximal-hir-to-mir-coverage",
        // Symbols then spell out their generic arguments, for passes and for error messages.
        "-Csymbol-mangling-version=v0",
        // A denied lint is for the host build to report.
        "--cap-lints=warn",
    ];
    let mut flags = Vec::from(flags.map(String::from));
    if build.keeps_jumps {
        // The inliner and other optimisations simplify on their own.
        flags.push("-Zmir-opt-level=0".to_owned());
        flags
            .extend(SIMPLIFICATIONS.map(|name| format!("-Zmir-enable-passes=-SimplifyCfg-{name}")));
    }
    // Otherwise a crash of rustc leaves a report among the user's sources.
    cargo.env("RUSTC_ICE", "0");
    cargo.env("CARGO_ENCODED_RUSTFLAGS", flags.join("\x1f"));
    cargo
        .env("CARGO_TARGET_DIR", target_dir)
        .env("CARGO_BUILD_BUILD_DIR", target_dir);
    cargo.args([
        "build",
        "--quiet",
        "--profile",
        shim::PROFILE,
        "--target",
        vendor.triple(),
    ]);
    cargo.args(["--message-format=json-render-diagnostics", "--color=never"]);
    RustSrc::find(compiler)?.enable_build_std(compiler, &mut cargo);
    cargo.args(["-Zhost-config", "-Ztarget-applies-to-host"]);
    cargo.args([
        "--config",
        r#"host.rustflags=["--cfg=rockernel_gpu_build"]"#,
    ]);
    Ok(cargo)
}

fn failure(build: &Build, stderr: &str) -> Error {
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
        package: build.package.clone(),
        triple: build.vendor.triple(),
        diagnostics,
        hint,
    }
}
