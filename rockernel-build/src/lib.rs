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
mod bundle;
#[cfg(not(rockernel_gpu_build))]
mod cache;
#[cfg(not(rockernel_gpu_build))]
mod driver;
#[cfg(not(rockernel_gpu_build))]
mod error;
#[cfg(not(rockernel_gpu_build))]
mod graph;
#[cfg(not(rockernel_gpu_build))]
mod host;
#[cfg(not(rockernel_gpu_build))]
mod link;
#[cfg(not(rockernel_gpu_build))]
mod listing;
#[cfg(not(rockernel_gpu_build))]
mod options;
#[cfg(not(rockernel_gpu_build))]
mod package;
#[cfg(not(rockernel_gpu_build))]
mod plan;
#[cfg(not(rockernel_gpu_build))]
mod prebuilt;
#[cfg(not(rockernel_gpu_build))]
mod progress;
#[cfg(not(rockernel_gpu_build))]
mod recheck;
#[cfg(not(rockernel_gpu_build))]
mod rustc;
#[cfg(not(rockernel_gpu_build))]
mod script;
#[cfg(not(rockernel_gpu_build))]
mod sources;
#[cfg(not(rockernel_gpu_build))]
mod tool;
#[cfg(not(rockernel_gpu_build))]
mod workers;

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
