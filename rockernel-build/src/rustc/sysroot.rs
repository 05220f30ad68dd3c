//! Compiles `core`, `alloc` and `compiler_builtins` for a GPU, and lays them out as rustc expects.
//!
//! Cargo's `-Zbuild-std` would load the workspace of the whole standard library for every build, and want its registry
//! packages. These three crates depend only on each other, so they need no network.

use std::path::{Path, PathBuf};

use toml::toml;

use super::seal::{self, Seal, State};
use super::{Message, PROFILE, base_profile};
use crate::error::{Error, Result};

/// The standard library's crates. None calls into one before it.
const CRATES: [&str; 3] = ["alloc", "core", "compiler_builtins"];

pub(super) struct Sysroot {
    pub folder: PathBuf,
    libraries: PathBuf,
}

impl Sysroot {
    pub(super) fn new(folder: PathBuf, triple: &str) -> Self {
        Self {
            libraries: folder.join("lib/rustlib").join(triple).join("lib"),
            folder,
        }
    }

    pub(super) fn is_whole(&self) -> bool {
        Seal::of(&self.folder).state() == State::Intact
    }

    /// Its rlibs, in the order in which they can be linked.
    pub(super) fn rlibs(&self) -> Vec<PathBuf> {
        let entries = self.libraries.read_dir().into_iter().flatten().flatten();
        let files = Vec::from_iter(entries.map(|entry| entry.path()));
        let is_rlib = |file: &&PathBuf| file.extension().is_some_and(|end| end == "rlib");
        let find = |name| {
            let mut rlibs = files.iter().filter(is_rlib);
            rlibs.find(|file| super::crates::name_of(file) == name)
        };
        CRATES.into_iter().filter_map(find).cloned().collect()
    }

    /// Replaces its libraries with those that cargo has reported.
    pub(super) fn install(&self, messages: &[Message]) -> Result<()> {
        seal::remove(&self.folder)?;
        std::fs::create_dir_all(&self.libraries).map_err(Error::io(&self.libraries))?;
        for file in messages.iter().flat_map(|message| &message.filenames) {
            if let Some(name) = file.file_name()
                && CRATES.contains(&super::crates::name_of(file))
            {
                std::fs::rename(file, self.libraries.join(name)).map_err(Error::io(file))?;
            }
        }
        Seal::of(&self.folder).close()
    }
}

/// The manifest of an empty package that depends on these crates, whose source is in `library`.
pub(super) fn manifest(library: &Path) -> String {
    let alloc = library.join("alloc").display().to_string();
    let mut manifest = toml! {
        [package]
        name = "rockernel-sysroot"
        edition = "2024"

        [lib]
        path = "lib.rs"

        [dependencies.alloc]
        path = alloc
        features = ["compiler-builtins-mem"]

        [workspace]
    };
    let profiles = toml::Table::from_iter([(PROFILE.to_owned(), base_profile().into())]);
    manifest.insert("profile".to_owned(), profiles.into());
    manifest.to_string()
}
