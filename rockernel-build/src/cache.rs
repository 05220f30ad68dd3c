//! Keeps results in OUT_DIR, so that a change of the arch list or of one kernel compiles nothing twice.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::PathBuf;

use crate::error::{Error, Result};
use crate::package::Package;
use crate::workarounds;

/// A file that holds a result, after the key of what it was made from.
pub(crate) struct Slot {
    path: PathBuf,
    key: [u8; 8],
}

/// Stands for an input, and for the passes, which are in the running build script.
pub(crate) fn key(input: impl Hash) -> u64 {
    let passes = std::env::current_exe().and_then(|script| script.metadata()?.modified());
    let mut hasher = DefaultHasher::new();
    (input, passes.ok(), workarounds::skipped()).hash(&mut hasher);
    hasher.finish()
}

impl Slot {
    pub(crate) fn new(package: &Package, name: &str, key: u64) -> Self {
        Self {
            path: package
                .out_dir
                .join(format!("{name}.cached").replace(':', "_")),
            key: key.to_le_bytes(),
        }
    }

    /// Listings are not kept, so a build that wants them finds nothing.
    pub(crate) fn get(&self) -> Option<Vec<u8>> {
        let bytes = std::fs::read(&self.path).ok()?;
        let result = bytes.strip_prefix(&self.key)?;
        crate::listing::folder().is_none().then(|| result.to_vec())
    }

    /// An interrupted build leaves the old result or the new one.
    pub(crate) fn put(&self, result: &[u8]) -> Result<()> {
        let partial = self.path.with_extension("partial");
        std::fs::write(&partial, [&self.key, result].concat()).map_err(Error::io(&partial))?;
        std::fs::rename(&partial, &self.path).map_err(Error::io(&self.path))
    }
}
