//! `cargo xtask lint`.

use std::path::Path;

use anyhow::Result;
use cargo_rockernel::run as run_command;
use rockernel_settings as settings;
use rockernel_toolchain::{Compiler, RustSrc};

use crate::workspace;

/// Each GPU target, with a processor for it.
const GPUS: [(&str, &str); 2] = [
    ("amdgcn-amd-amdhsa", "gfx900"),
    ("nvptx64-nvidia-cuda", "sm_70"),
];

/// The crates that are compiled for GPUs. Cargo takes patterns.
const DEVICE_CRATES: [&str; 4] = [
    "rockernel",
    "rockernel-algorithms",
    "rockernel-device",
    "*-kernels",
];

const DENY: [&str; 3] = ["--", "--deny", "warnings"];

pub fn run(compiler: &Compiler) -> Result<()> {
    run_command(workspace::cargo("fmt").args(["--all", "--check"]))?;

    let clippy = || {
        let mut clippy = workspace::cargo("clippy");
        clippy.env(settings::SKIP_BUILD, "1");
        // `link-hip` wants HIP's header, and does not look where Debian puts it.
        if Path::new("/usr/include/hip").exists() {
            clippy.env("HIP_PATH", "/usr");
        }
        clippy
    };
    // Cargo's own list of all targets leaves out tests that only a command of ours runs.
    let everything = [
        "--workspace",
        "--all-targets",
        "--all-features",
        "--keep-going",
        "--test",
        "*",
    ];
    run_command(clippy().args(everything).args(DENY))?;

    for (target, processor) in GPUS {
        let mut clippy = clippy();
        // Some build scripts rerun when `RUSTC_BOOTSTRAP` changes, which would spoil the host's builds.
        clippy.env("CARGO_TARGET_DIR", workspace::target_dir()?.join("lint"));
        RustSrc::find(compiler)?.enable_build_std(compiler, &mut clippy);
        clippy.env(
            "CARGO_ENCODED_RUSTFLAGS",
            format!("-Ctarget-cpu={processor}"),
        );
        clippy
            .args(["--lib", "--target", target])
            .args(DEVICE_CRATES.iter().flat_map(|name| ["--package", name]));
        run_command(clippy.args(DENY))?;
    }
    Ok(())
}
