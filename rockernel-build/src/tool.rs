//! Lets `cargo rockernel` build kernels with a crate's build script, but without cargo.
//!
//! Through cargo, other archs or other features of a host dependency would rebuild the host's side too, and the next
//! `cargo build` would undo that. The tool cannot use a compiler of its own either: the project may be on another
//! version of rockernel. So it runs the script that cargo has built, under the name [`TOOL_BUILD`].

use std::os::unix::ffi::OsStrExt;

use rockernel_toolchain::{Compiler, TOOL_BUILD};

use crate::package::Package;
use crate::script;

/// The user's `main` may need more of cargo's environment than the tool gives, so this runs before it.
#[cfg(target_os = "linux")]
#[used]
// SAFETY: the section holds functions of this type, and the C library has set up all that `std` needs by then.
#[unsafe(link_section = ".init_array")]
static BEFORE_MAIN: extern "C" fn() = build_if_asked;

extern "C" fn build_if_asked() {
    if std::env::args_os()
        .next()
        .is_some_and(|name| name == TOOL_BUILD)
    {
        match Package::from_env().and_then(|package| script::write_bundle(&package)) {
            Ok(_) => std::process::exit(0),
            Err(error) => error.exit(),
        }
    }
}

/// Tells the tool where this script is. Without the record it asks cargo, so a failure here costs only time.
pub(crate) fn record_script(package: &Package, toolchain: &Compiler) {
    let path = toolchain.script_record(package.target_dir(), &package.name);
    _ = std::env::current_exe().and_then(|script| {
        std::fs::create_dir_all(path.with_file_name(""))?;
        std::fs::write(
            &path,
            [
                script.as_os_str().as_bytes(),
                package.dir.as_os_str().as_bytes(),
            ]
            .join(&0),
        )
    });
}
