//! Builds the GPU kernels of a rockernel crate. Its build script is one line:
//!
//! ```no_run
//! rockernel_build::kernels();
//! ```
//!
//! This crate is cargo's side of the build: it runs rustc, gives the bitcode to `rockernel-compiler`, links the code
//! with lld and caches it. LLVM and lld come with the Rust toolchain, so it needs neither ROCm nor CUDA.

// The GPU build leaves all this out: see Cargo.toml.
#[cfg(not(rockernel_gpu_build))]
#[path = "."]
mod modules {
    pub(crate) mod bundle;
    pub(crate) mod cache;
    pub(crate) mod driver;
    pub(crate) mod error;
    pub(crate) mod features;
    pub(crate) mod graph;
    pub(crate) mod link;
    pub(crate) mod listing;
    pub(crate) mod manifests;
    pub(crate) mod options;
    pub(crate) mod outer;
    pub(crate) mod package;
    pub(crate) mod plan;
    pub(crate) mod prebuilt;
    pub(crate) mod progress;
    pub(crate) mod recheck;
    pub(crate) mod rustc;
    pub(crate) mod script;
    pub(crate) mod sources;
    pub(crate) mod tool;
    pub(crate) mod variables;
    pub(crate) mod workers;
}
#[cfg(not(rockernel_gpu_build))]
use modules::*;

/// Compiles this crate's `#[kernel]` functions for the GPU, for `rockernel::module!()` to embed.
///
/// The archs come from the first of these that is set:
///
/// 1. `ROCKERNEL_ARCHS`, such as `gfx1100,gfx942:xnack-,sm_80`;
/// 2. `archs = [..]` under `[package.metadata.rockernel]` in Cargo.toml;
/// 3. in a release build the common AMD GPUs and PTX; in a dev build this machine's GPUs, gfx1100 and
///    the arch that `ROCKERNEL_DEVICE` names.
///
/// The kernels get the dependencies, features, `--cfg` flags, overflow checks and debug assertions that the host's
/// build has.
///
/// A published crate that ships its kernels, from `cargo rockernel build-kernels --ship`, uses those if they
/// fit this build, and is else built from source.
/// With `ROCKERNEL_SKIP_BUILD=1`, and on docs.rs, nothing is compiled, and a launch says so.
///
/// If the kernels do not build, it prints why and ends the build script with a failure.
pub fn kernels() {
    // The script also runs for the GPU build that it starts.
    let arch = std::env::var("CARGO_CFG_TARGET_ARCH").unwrap_or_default();
    if cfg!(rockernel_gpu_build) || matches!(arch.as_str(), "amdgpu" | "nvptx64") {
        println!("cargo::rerun-if-changed=Cargo.toml");
    } else {
        #[cfg(not(rockernel_gpu_build))]
        if let Err(error) = script::run() {
            error.exit();
        }
    }
}
