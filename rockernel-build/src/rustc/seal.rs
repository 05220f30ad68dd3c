//! Notices when a folder of ours has been damaged, and empties it.
//!
//! Cargo trusts a file that it has written for as long as that exists. So after each use a seal beside the folder sums
//! up its files, and a folder that no longer matches its seal is not used again.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use crate::cache;
use crate::error::{Error, Result};

/// What a seal holds while its folder is in use.
const OPEN: &str = "open";

#[derive(Debug, PartialEq)]
pub(super) enum State {
    /// The folder is as its last user left it.
    Intact,
    /// Its last user was interrupted, so nothing is known.
    Open,
    /// It is missing, or something else has changed it.
    Broken,
}

pub(super) struct Seal {
    folder: PathBuf,
    path: PathBuf,
}

/// A sum over the names and lengths of some files, and when the newest was written.
#[derive(Default)]
struct Summary {
    sum: u64,
    newest: i128,
}

impl Seal {
    pub(super) fn of(folder: &Path) -> Self {
        Self {
            folder: folder.to_owned(),
            path: folder.with_added_extension("seal"),
        }
    }

    pub(super) fn state(&self) -> State {
        let text = std::fs::read_to_string(&self.path).unwrap_or_default();
        if text == OPEN {
            return State::Open;
        }
        let (sum, newest) = text.split_once(' ').unwrap_or_default();
        let now = self.summary();
        // A copy of the folder may have its times rounded down.
        if sum.parse() == Ok(now.sum) && newest.parse().is_ok_and(|then: i128| now.newest <= then) {
            State::Intact
        } else {
            State::Broken
        }
    }

    pub(super) fn open(&self) -> Result<()> {
        cache::set_file(&self.path, Some(OPEN))
    }

    pub(super) fn close(&self) -> Result<()> {
        let Summary { sum, newest } = self.summary();
        cache::set_file(&self.path, Some(&format!("{sum} {newest}")))
    }

    fn summary(&self) -> Summary {
        let mut summary = Summary::default();
        summary.add(&self.folder);
        summary
    }
}

impl Summary {
    fn add(&mut self, folder: &Path) {
        for entry in folder.read_dir().into_iter().flatten().flatten() {
            if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                self.add(&entry.path());
            } else if let Ok(file) = entry.metadata() {
                let digest = cache::digest((entry.file_name(), file.len()));
                self.sum = self.sum.wrapping_add(digest);
                let seconds = i128::from(file.mtime());
                let written = seconds * 1_000_000_000 + i128::from(file.mtime_nsec());
                self.newest = self.newest.max(written);
            }
        }
    }
}

/// Removes a folder, if there is one.
pub(super) fn remove(folder: &Path) -> Result<()> {
    match std::fs::remove_dir_all(folder) {
        Err(error) if error.kind() != std::io::ErrorKind::NotFound => Err(Error::io(folder)(error)),
        _ => Ok(()),
    }
}
