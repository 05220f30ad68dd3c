//! Keeps results, so that a change of the arch list or of one kernel compiles nothing twice.
//!
//! All profiles and commands share one folder for a kernel crate. Each result has a file, which the next result of
//! that name replaces, so the cache does not grow. A file is a key, a checksum and the result in MessagePack.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::PathBuf;

use rockernel_compiler::Options;
use rockernel_toolchain::Compiler;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::error::{Error, Result};
use crate::package::Package;

/// The results of one kernel crate.
pub(crate) struct Cache {
    folder: PathBuf,
    /// Stands for the compiler and its options.
    compiler: u64,
    /// Whether the passes must run anyway, to print their IR.
    is_write_only: bool,
}

/// The file for one result, and the key of what that is made from.
pub(crate) struct Slot {
    path: PathBuf,
    key: [u8; 8],
    is_write_only: bool,
}

pub(crate) fn digest(input: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    input.hash(&mut hasher);
    hasher.finish()
}

impl Cache {
    pub(crate) fn open(package: &Package, compiler: &Compiler, options: &Options) -> Result<Self> {
        let name = format!("{}-{:08x}", package.name, package.id());
        let folder = compiler
            .work_dir(package.target_dir())
            .join("cache")
            .join(name);
        std::fs::create_dir_all(&folder).map_err(Error::io(&folder))?;
        let ours = (env!("CARGO_PKG_VERSION"), env!("SOURCES_DIGEST"));
        let library = compiler.llvm_library()?.metadata();
        let library_written = library.and_then(|file| file.modified()).ok();
        Ok(Self {
            folder,
            compiler: digest((ours, options, library_written)),
            is_write_only: !options.print_after.is_empty(),
        })
    }

    pub(crate) fn slot(&self, name: &str, input: impl Hash) -> Slot {
        Slot {
            path: self.folder.join(name.replace(':', "_")),
            key: digest((self.compiler, input)).to_le_bytes(),
            is_write_only: self.is_write_only,
        }
    }
}

impl Slot {
    /// `None` if the file is missing, damaged, or made from something else.
    pub(crate) fn get<T: DeserializeOwned>(&self) -> Option<T> {
        if self.is_write_only {
            return None;
        }
        let file = std::fs::read(&self.path).ok()?;
        let (checksum, result) = file.strip_prefix(&self.key)?.split_first_chunk()?;
        let is_whole = u64::from_le_bytes(*checksum) == digest(result);
        is_whole.then(|| rmp_serde::from_slice(result).ok())?
    }

    /// A build that is interrupted, or that runs beside this one, leaves the old result or a new one.
    pub(crate) fn put(&self, result: &impl Serialize) -> Result<()> {
        let partial = self
            .path
            .with_added_extension(std::process::id().to_string());
        rmp_serde::to_vec(result)
            .map_err(std::io::Error::other)
            .and_then(|result| {
                std::fs::write(
                    &partial,
                    [&self.key, &digest(&result[..]).to_le_bytes(), &result[..]].concat(),
                )
            })
            .and_then(|()| std::fs::rename(&partial, &self.path))
            .map_err(Error::io(&self.path))
    }
}
