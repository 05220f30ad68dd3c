//! Lets `cargo rockernel` build kernels with a crate's build script, but without cargo.
//!
//! Through cargo, other archs or other features of a host dependency would rebuild the host's side too, and the next
//! `cargo build` would undo that. The tool cannot use a compiler of its own either: the project may be on another
//! version of rockernel. So it runs the script that cargo has built, under the name [`TOOL_BUILD`].

use std::os::unix::ffi::OsStrExt;

use rockernel_toolchain::{Compiler, TOOL_BUILD};

use crate::error::Result;
use crate::outer::Caller;
use crate::package::Package;
use crate::recheck::{self, RECHECK};
use crate::script;

/// The user's `main` may need more of cargo's environment than the tool gives, so this runs before it.
#[cfg(target_os = "linux")]
#[used]
// SAFETY: the section holds functions of this type, and the C library has set up all that `std` needs by then.
#[unsafe(link_section = ".init_array")]
static BEFORE_MAIN: extern "C" fn() = build_if_asked;

extern "C" fn build_if_asked() {
    let result = match &Vec::from_iter(std::env::args_os())[..] {
        [name, ..] if name == TOOL_BUILD => build_for_tool(),
        [_, first, _unit, ..] if first == RECHECK => recheck::run(),
        _ => return,
    };
    match result {
        Ok(()) => std::process::exit(0),
        Err(error) => error.exit(),
    }
}

/// The arguments are cargo commands, with a `;` between them.
fn build_for_tool() -> Result<()> {
    let arguments = Vec::from_iter(std::env::args_os().skip(1));
    let commands = arguments.split(|word| word == ";");
    let commands = commands.filter(|words| !words.is_empty());
    let caller = Caller::Tool(commands.map(<[_]>::to_vec).collect());
    script::write_bundle(&Package::from_env()?, &caller).map(drop)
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
