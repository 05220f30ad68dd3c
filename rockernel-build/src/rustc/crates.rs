//! Takes each crate's bitcode out of its rlib.

use std::fs::File;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use object::read::ReadCache;
use object::read::archive::ArchiveFile;
use object::read::elf::ElfFile64;
use object::{Endianness, Object, ObjectSection};
use rockernel_compiler::{Bitcode, Crate, Crates};

use super::Message;
use crate::error::{Error, Result};
use crate::graph::PackageId;

const BITCODE_MAGIC: &[u8] = b"BC\xc0\xde";

/// What rustc made of a kernel crate and its dependencies. It hashes as all that the kernels' code depends on.
#[derive(Hash)]
pub(crate) struct Rlibs {
    own: Vec<Bitcode>,
    dependencies: Vec<Rlib>,
    /// In the order in which they can be linked.
    standard: Vec<Rlib>,
}

/// A compiled crate, which hashes as its file's name and age.
#[derive(Hash, PartialEq, Eq, PartialOrd, Ord)]
struct Rlib {
    path: PathBuf,
    modified: SystemTime,
}

impl Rlibs {
    /// Finds the rlibs that a build has made in `folder`, which is the GPU's. `None` if `kernels` has none.
    pub(super) fn find(
        messages: &[Message],
        kernels: &PackageId,
        folder: &Path,
        standard: Vec<PathBuf>,
    ) -> Result<Option<Self>> {
        let mut own = Vec::new();
        let mut dependencies = Vec::new();
        // Cargo may spell a path otherwise than it was given.
        let real = |path: &Path| path.canonicalize().unwrap_or_else(|_| path.to_owned());
        let folder = real(folder);
        for message in messages {
            let is_rlib = |path: &&PathBuf| {
                path.extension().is_some_and(|end| end == "rlib") && real(path).starts_with(&folder)
            };
            let Some(path) = message.filenames.iter().find(is_rlib) else {
                continue;
            };
            let rlib = Rlib::at(path.clone())?;
            if message.package_id == kernels.0 {
                own = rlib.modules()?;
            } else {
                dependencies.push(rlib);
            }
        }
        // Cargo reports crates as they finish, and the kernels must not depend on that order.
        dependencies.sort();
        let standard = standard.into_iter().map(Rlib::at).collect::<Result<_>>()?;
        Ok((!own.is_empty()).then_some(Self {
            own,
            dependencies,
            standard,
        }))
    }

    /// Reads all their bitcode. `name` is that of the kernel crate.
    pub(crate) fn read(&self, name: &str) -> Result<Crates> {
        let read_all = |rlibs: &[Rlib]| rlibs.iter().map(Rlib::read).collect::<Result<_>>();
        Ok(Crates {
            own: Crate {
                name: name.to_owned(),
                modules: self.own.clone(),
            },
            dependencies: read_all(&self.dependencies)?,
            standard: read_all(&self.standard)?,
            ..Crates::default()
        })
    }
}

/// A crate's name, out of `libNAME-HASH.rlib`.
pub(super) fn name_of(file: &Path) -> &str {
    let stem = file.file_stem().and_then(|stem| stem.to_str());
    let stem = stem.unwrap_or_default();
    let stem = stem.strip_prefix("lib").unwrap_or(stem);
    stem.split_once('-').map_or(stem, |(name, _)| name)
}

impl Rlib {
    fn at(path: PathBuf) -> Result<Self> {
        let modified = path.metadata().and_then(|file| file.modified());
        Ok(Self {
            modified: modified.map_err(Error::io(&path))?,
            path,
        })
    }

    fn read(&self) -> Result<Crate> {
        Ok(Crate {
            name: name_of(&self.path).to_owned(),
            modules: self.modules()?,
        })
    }

    /// Its bitcode. The crate's metadata is most of the file, and is not read.
    fn modules(&self) -> Result<Vec<Bitcode>> {
        let corrupt = |error: object::Error| Error::io(&self.path)(std::io::Error::other(error));
        let file = File::open(&self.path).map_err(Error::io(&self.path))?;
        let file_bytes = file.metadata().map_err(Error::io(&self.path))?.len();
        let headers = ReadCache::new(&file);
        let mut modules = Vec::new();
        for member in ArchiveFile::parse(&headers).map_err(corrupt)?.members() {
            let member = member.map_err(corrupt)?;
            if member.name().ends_with(b".o") {
                let (start, len) = member.file_range();
                let mut bytes = vec![0; len.min(file_bytes) as usize];
                file.read_exact_at(&mut bytes, start)
                    .map_err(Error::io(&self.path))?;
                if bytes.starts_with(BITCODE_MAGIC) {
                    modules.push(Bitcode(bytes));
                } else if let Ok(object) = ElfFile64::<Endianness>::parse(&*bytes)
                    && let Some(section) = object.section_by_name(".llvmbc")
                {
                    // For AMD, `compiler_builtins` is machine code with its bitcode inside.
                    modules.push(Bitcode(section.data().map_err(corrupt)?.to_vec()));
                }
            }
        }
        Ok(modules)
    }
}
