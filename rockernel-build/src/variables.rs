//! The environment variables whose values come from cargo or from us, and not from the user.

use std::ffi::OsStr;

/// How the names start of those that describe the package which is being compiled.
const OF_PACKAGE: [&str; 12] = [
    "CARGO_BIN_",
    "CARGO_CFG_",
    "CARGO_CRATE_NAME",
    "CARGO_FEATURE_",
    "CARGO_MAKEFLAGS",
    "CARGO_MANIFEST_",
    "CARGO_PKG_",
    "CARGO_PRIMARY_PACKAGE",
    "CARGO_TARGET_TMPDIR",
    "OUT_DIR",
    "ROCKERNEL_RECHECK_",
    rockernel_settings::internal::BUNDLE,
];

/// Those that cargo sets for a build script, but not for rustc.
pub(crate) const OF_SCRIPT: [&str; 7] = [
    "DEBUG",
    "HOST",
    "NUM_JOBS",
    "OPT_LEVEL",
    "PROFILE",
    "RUSTC_LINKER",
    "TARGET",
];

/// Those that say how cargo and rustc are run. The GPU build has its own values.
pub(crate) const OF_TOOLCHAIN: [&str; 4] = [
    "CARGO",
    "CARGO_ENCODED_RUSTFLAGS",
    "RUSTC",
    "RUSTC_BOOTSTRAP",
];

pub(crate) fn describes_package(name: impl AsRef<OsStr>) -> bool {
    let name = name.as_ref().as_encoded_bytes();
    OF_PACKAGE
        .iter()
        .any(|prefix| name.starts_with(prefix.as_bytes()))
}
