//! Keeps results, so that a change of the arch list or of one kernel compiles nothing twice.
//!
//! All commands share one folder for a kernel crate with given features and checks. Each result has a file, which the
//! next result of that name replaces, so the cache does not grow. A file is a key, a checksum and the result in
//! MessagePack.

use std::fs::File;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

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
    opened: SystemTime,
}

pub(crate) fn digest(input: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    input.hash(&mut hasher);
    hasher.finish()
}

/// Waits until no other build holds the lock at `path`, and holds it until the file is dropped.
pub(crate) fn lock(path: &Path) -> Result<File> {
    std::fs::create_dir_all(path.with_file_name(""))
        .and_then(|()| File::create(path))
        .and_then(|file| file.lock().map(|()| file))
        .map_err(Error::io(path))
}

/// Gives a file this text, or removes it. One that has the text already is left as it is, so that cargo sees no change.
pub(crate) fn set_file(path: &Path, text: Option<&str>) -> Result<()> {
    let result = match text {
        Some(text) if std::fs::read(path).is_ok_and(|old| old == text.as_bytes()) => Ok(()),
        Some(text) => std::fs::create_dir_all(path.with_file_name(""))
            .and_then(|()| std::fs::write(path, text)),
        None if path.exists() => std::fs::remove_file(path),
        None => Ok(()),
    };
    result.map_err(Error::io(path))
}

/// A file's length and age, or `None` if it does not exist.
type Stamp = Option<(u64, SystemTime)>;

fn stamp(path: &Path) -> Stamp {
    let file = path.metadata().ok()?;
    Some((file.len(), file.modified().ok()?))
}

impl Cache {
    /// `variant` stands for the features and checks of the crate's dependencies, and of itself.
    pub(crate) fn open(
        package: &Package,
        compiler: &Compiler,
        options: &Options,
        variant: u64,
    ) -> Result<Self> {
        let id = digest((package.id(), variant)) as u32;
        let name = format!("{}-{id:08x}", package.name);
        let folder = compiler
            .work_dir(package.target_dir())
            .join("cache")
            .join(name);
        std::fs::create_dir_all(&folder).map_err(Error::io(&folder))?;
        let library = compiler.llvm_library()?.metadata();
        let library_written = library.and_then(|file| file.modified()).ok();
        Ok(Self {
            folder,
            compiler: digest((options, library_written)),
            is_write_only: !options.print_after.is_empty(),
        })
    }

    pub(crate) fn slot(&self, name: &str, input: impl Hash) -> Slot {
        let path = self.folder.join(name.replace(':', "_"));
        Slot {
            is_write_only: self.is_write_only,
            ..Slot::new(path, (self.compiler, input))
        }
    }
}

impl Slot {
    /// The file for a result that this version of rockernel makes from `input`.
    pub(crate) fn new(path: PathBuf, input: impl Hash) -> Self {
        let ours = (env!("CARGO_PKG_VERSION"), env!("SOURCES_DIGEST"));
        Self {
            path,
            key: digest((ours, input)).to_le_bytes(),
            is_write_only: false,
            opened: SystemTime::now(),
        }
    }

    /// What [`Self::put_with_files`] has stored, unless one of its files has changed, come or gone.
    pub(crate) fn get_if_current<T: DeserializeOwned>(&self) -> Option<T> {
        let (result, stamps): (T, Vec<(PathBuf, Stamp)>) = self.get()?;
        let is_current = stamps.iter().all(|(path, then)| stamp(path) == *then);
        is_current.then_some(result)
    }

    /// Stores a result that also depends on these files, unless one was edited while the result was made.
    pub(crate) fn put_with_files<'a>(
        &self,
        result: &impl Serialize,
        files: impl IntoIterator<Item = &'a PathBuf>,
    ) -> Result<()> {
        let stamps = Vec::from_iter(files.into_iter().map(|path| (path, stamp(path))));
        let meanwhile = self.opened..SystemTime::now();
        if stamps
            .iter()
            .filter_map(|(_, stamp)| *stamp)
            .any(|(_, time)| meanwhile.contains(&time))
        {
            return Ok(());
        }
        self.put(&(result, stamps))
    }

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
