//! What can be wrong with the machine or the settings.

use std::path::PathBuf;

use crate::{LLVM_MAJORS, NEWEST_RUST};

/// The result of anything in this crate.
pub type Result<T> = std::result::Result<T, Error>;

/// A problem, with its remedy.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message documents its variant")]
pub enum Error {
    #[error("cannot ask `{}` about itself: {reason}. Install Rust with rustup", rustc.display())]
    NoCompiler { rustc: PathBuf, reason: String },

    #[error(
        "rustc {release} is built on LLVM {llvm}, and this rockernel works on LLVM {} to {}. The newest Rust \
         that is known to work is {NEWEST_RUST}: run `rustup override set {NEWEST_RUST}`, or pin that release \
         in rust-toolchain.toml",
        LLVM_MAJORS.start(),
        LLVM_MAJORS.end()
    )]
    UnsupportedLlvm { release: String, llvm: String },

    #[error(
        "rustc {release} has no rust-src, from which `core` is built for the GPU. Run `{rustup}`, or \
         let `cargo rockernel setup` (in a clone of rockernel, `cargo xtask setup`) look further{attempts}"
    )]
    NoRustSrc {
        release: String,
        rustup: String,
        attempts: String,
    },

    #[error(
        "the toolchain has no linker at {}. Install Rust with rustup, whose toolchains include lld",
        .0.display()
    )]
    NoLinker(PathBuf),

    #[error(
        "the toolchain has no libLLVM in {}. Install Rust with rustup on Linux, whose toolchains include it",
        .0.display()
    )]
    NoLlvm(PathBuf),

    #[error("{origin}: {problem}")]
    BadArch {
        origin: String,
        problem: rockernel_code_object::Error,
    },

    #[error(
        "{origin}: `{name}` is not an arch, which looks like `gfx1100`, `gfx942:xnack-` or `sm_80`. \
         `cargo rockernel doctor` or `rocminfo` shows that of your GPU"
    )]
    NotAnArch { origin: String, name: String },

    #[error("{0} names no arch: list some, such as `gfx1100,gfx942,sm_80`, or remove it")]
    NoArchs(String),
}
