//! Whose a source file is, so that a report can name the user's line and not the library's.

use crate::GENERATED_FILE;

/// Who wrote a source file. The most interesting comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Author {
    /// The project that is being built.
    User,
    /// A package that was downloaded.
    Dependency,
    /// `core`, `alloc` and rockernel's device library.
    Toolchain,
}

impl Author {
    /// The author of the file with this path, as rustc names it.
    pub fn of(file: &str) -> Self {
        let is_in = |folders: &[&str]| folders.iter().any(|folder| file.contains(folder));
        let standard = [
            "/rustlib/src/",
            "/library/core/",
            "/library/alloc/",
            "/library/compiler-builtins/",
        ];
        if is_in(&standard) || Self::is_device_library(file) || file.ends_with(GENERATED_FILE) {
            Self::Toolchain
        } else if is_in(&["/registry/src/", "/git/checkouts/"]) {
            Self::Dependency
        } else {
            Self::User
        }
    }

    /// Whether the file is one of rockernel's device library.
    pub fn is_device_library(file: &str) -> bool {
        let mut folders = file.split('/');
        folders.any(|folder| folder.starts_with("rockernel-device"))
    }
}
