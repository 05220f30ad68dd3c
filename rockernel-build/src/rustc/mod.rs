//! The first stage: cargo and rustc turn the crate, with `core`, into unoptimised bitcode.

mod crates;
mod inputs;
mod shim;

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

pub(crate) use crates::Bitcode;
pub(crate) use inputs::Inputs;
use rockernel_settings::LINE_TABLES;
use rockernel_toolchain::{Compiler, RustSrc};
use serde::Deserialize;

use crate::error::{Error, Result};
use crate::package::Package;
use crate::vendor::Vendor;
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

pub(crate) fn compile(
    package: &Package,
    compiler: &Compiler,
    vendor: Vendor,
    inputs: &mut Inputs,
) -> Result<Bitcode> {
    // Not the outer target directory, whose lock the outer cargo holds. Not OUT_DIR either, so that all
    // crates and profiles share one build of `core`.
    let root = package.target_dir().join("rockernel").join(compiler.id());
    let shim = Shim::write(package, &root, inputs)?;
    let target_dir = root.join("target");

    let mut cargo = cargo(compiler, vendor, &target_dir)?;
    cargo.current_dir(package.workspace.as_ref().unwrap_or(&package.dir));
    cargo
        .arg("--manifest-path")
        .arg(shim.dir.join("Cargo.toml"));
    let output = cargo
        .stdin(Stdio::null())
        .output()
        .map_err(Error::io(Path::new(cargo.get_program())))?;
    if !output.status.success() {
        return Err(failure(
            package,
            vendor,
            &String::from_utf8_lossy(&output.stderr),
        ));
    }

    let lines = output.stdout.split(|&byte| byte == b'\n');
    let messages: Vec<Message> = lines
        .filter_map(|line| serde_json::from_slice(line).ok())
        .collect();
    inputs.track(&messages, &root, &compiler.sysroot);
    Bitcode::find(
        &messages,
        &target_dir.join(vendor.triple()),
        &package.dir.join("Cargo.toml"),
        inputs.setting(LINE_TABLES).is_none_or(|value| value != "0"),
    )
}

/// The inner `cargo build`, up to its manifest.
fn cargo(compiler: &Compiler, vendor: Vendor, target_dir: &Path) -> Result<Command> {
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
        // Symbols then spell out their generic arguments, for passes and for error messages.
        "-Csymbol-mangling-version=v0",
        // A denied lint is for the host build to report.
        "--cap-lints=warn",
    ];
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

fn failure(package: &Package, vendor: Vendor, stderr: &str) -> Error {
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
        package: package.name.clone(),
        triple: vendor.triple(),
        diagnostics,
        hint,
    }
}
