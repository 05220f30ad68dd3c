//! What building kernels needs from the machine: the compiler, its library source and its linker, and
//! the choice of archs. Build scripts and the command line share it.
//!
//! This crate is internal to rockernel and has no stable API: depend on `rockernel`.

#![forbid(unsafe_code)]

pub mod archs;
mod compiler;
mod error;
mod rust_src;

use std::path::PathBuf;

pub use compiler::{Compiler, LLVM_MAJORS, NEWEST_RUST};
pub use error::{Error, Result};
pub use rust_src::RustSrc;

/// The folder of a kernel crate in which it ships its built kernels.
pub const PREBUILT_FOLDER: &str = "prebuilt";

/// The bundle's name, there and in a build script's `OUT_DIR`.
pub const BUNDLE_FILE: &str = "kernels.bundle";

/// The file beside a bundle that says what it was built from.
pub const ORIGIN_FILE: &str = "origin.toml";

/// The first word of the command line with which `cargo rockernel` runs a kernel crate's build script itself. The
/// script then builds the kernels as its environment says, and runs none of the user's code.
pub const TOOL_BUILD: &str = "rockernel-build (for the tool)";

/// The per-user folder for what set-up downloads: `rockernel` in `XDG_CACHE_HOME`, or in `~/.cache`.
pub fn cache_dir() -> Option<PathBuf> {
    let set = std::env::var_os("XDG_CACHE_HOME")
        .map(PathBuf::from)
        .filter(|path| path.is_absolute());
    Some(
        set.or_else(|| Some(std::env::home_dir()?.join(".cache")))?
            .join("rockernel"),
    )
}
