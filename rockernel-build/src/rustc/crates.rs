//! Takes each crate's bitcode out of its rlib.

use std::fs::File;
use std::hash::{Hash, Hasher};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use object::read::ReadCache;
use object::read::archive::ArchiveFile;
use object::read::elf::ElfFile64;
use object::{Endianness, Object, ObjectSection};
use rockernel_compiler::{Bitcode, Crate, Crates};

use super::{Build, Message};
use crate::error::{Error, Result};

const BITCODE_MAGIC: &[u8] = b"BC\xc0\xde";

/// The standard library's crates. None calls into one before it.
const STANDARD: [&str; 3] = ["alloc", "core", "compiler_builtins"];

/// What rustc made of a kernel crate and its dependencies. It hashes as all that the kernels' code depends on.
pub(crate) struct Rlibs {
    own: Vec<Bitcode>,
    dependencies: Vec<Rlib>,
    /// In the order in which they can be linked.
    standard: Vec<Rlib>,
    build: Build,
}

/// A compiled crate, which hashes as its file's name and age.
#[derive(Hash, PartialEq, Eq, PartialOrd, Ord)]
struct Rlib {
    path: PathBuf,
    modified: SystemTime,
}

impl Hash for Rlibs {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (&self.own, &self.dependencies, &self.standard).hash(state);
        self.build.line_tables.hash(state);
    }
}

impl Rlibs {
    /// Finds the rlibs that a build has made for the GPU.
    pub(super) fn find(messages: &[Message], build: Build) -> Result<Self> {
        let manifest = &build.manifest;
        let (mut own, mut dependencies, mut standard) = (Vec::new(), Vec::new(), Vec::new());
        // Cargo may spell a path otherwise than it was given.
        let real = |path: &Path| path.canonicalize().unwrap_or_else(|_| path.to_owned());
        let folder = real(&build.target_dir.join(build.vendor.triple()));
        for message in messages {
            let is_rlib = |path: &&PathBuf| {
                real(path).starts_with(&folder) && path.extension().is_some_and(|end| end == "rlib")
            };
            let Some(path) = message.filenames.iter().find(is_rlib) else {
                continue;
            };
            let modified = path.metadata().and_then(|file| file.modified());
            let rlib = Rlib {
                path: path.clone(),
                modified: modified.map_err(Error::io(path))?,
            };
            if message.manifest_path.as_deref().map(real) == Some(real(manifest)) {
                own = rlib.modules()?;
            } else if let Some(rank) = STANDARD.iter().position(|name| *name == rlib.name()) {
                standard.push((rank, rlib));
            } else {
                dependencies.push(rlib);
            }
        }
        if own.is_empty() {
            return Err(Error::Manifest {
                path: manifest.to_owned(),
                problem: "the crate gave no library for the GPU: add \"lib\" to its `crate-type`"
                    .into(),
            });
        }
        // Cargo reports crates as they finish, and the kernels must not depend on that order.
        dependencies.sort();
        standard.sort();
        Ok(Self {
            own,
            dependencies,
            standard: standard.into_iter().map(|(_, rlib)| rlib).collect(),
            build,
        })
    }

    /// Reads all their bitcode. `name` is that of the kernel crate.
    pub(crate) fn read(&self, name: &str) -> Result<Crates> {
        Ok(Crates {
            own: Crate {
                name: name.to_owned(),
                modules: self.own.clone(),
            },
            dependencies: self
                .dependencies
                .iter()
                .map(Rlib::read)
                .collect::<Result<_>>()?,
            standard: self
                .standard
                .iter()
                .map(Rlib::read)
                .collect::<Result<_>>()?,
            sources: self.build.workspace.clone(),
            has_all_jumps: self.build.keeps_jumps,
            line_tables: self.build.line_tables,
        })
    }

    /// The same crates, with the control flow as it is written. That takes another build of `core`, so it is for the rare loop of which
    /// neither the usual bitcode nor the source tells where it ends.
    pub(crate) fn with_all_jumps(&self) -> Result<Self> {
        self.build.again_with_all_jumps()
    }
}

impl Rlib {
    /// The crate's name, out of `libNAME-HASH.rlib`.
    fn name(&self) -> &str {
        let stem = self
            .path
            .file_stem()
            .and_then(|stem| stem.to_str())
            .unwrap_or_default();
        let stem = stem.strip_prefix("lib").unwrap_or(stem);
        stem.split_once('-').map_or(stem, |(name, _)| name)
    }

    fn read(&self) -> Result<Crate> {
        Ok(Crate {
            name: self.name().to_owned(),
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
