//! What holds for all of a compiler's work.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::pipeline::pass_names;
use crate::workarounds::Workaround;

/// Which LLVM to use, and what a contributor wants to see or leave out.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Deserialize, Serialize)]
pub struct Options {
    /// The path of libLLVM.
    pub library: PathBuf,
    /// The names of workarounds to leave out. The code may then be wrong.
    pub skipped_workarounds: Vec<String>,
    /// The names of passes to leave out. The code may then be wrong, or not compile.
    pub skipped_passes: Vec<String>,
    /// The names of passes after which the IR is written to a file in [`Self::print_folder`].
    pub print_after: Vec<String>,
    /// Where those files go.
    pub print_folder: PathBuf,
    /// Whether LLVM's verifier runs after every pass, and not only after the last.
    pub verify_each: bool,
}

impl Options {
    /// The usual options, for the libLLVM at this path.
    pub fn new(library: impl Into<PathBuf>) -> Self {
        Self {
            library: library.into(),
            ..Self::default()
        }
    }

    /// Checks the names, without loading LLVM.
    ///
    /// # Errors
    ///
    /// If one is not that of a pass or of a workaround.
    pub fn check(&self) -> Result<()> {
        let passes = Vec::from_iter(pass_names());
        check_names("pass", &self.skipped_passes, &passes)?;
        check_names("pass", &self.print_after, &passes)?;
        let workarounds = Vec::from_iter(Workaround::ALL.iter().map(|each| each.name()));
        check_names("workaround", &self.skipped_workarounds, &workarounds)
    }
}

pub(crate) fn check_names(kind: &str, given: &[String], known: &[&str]) -> Result<()> {
    match given.iter().find(|name| !known.contains(&name.as_str())) {
        None => Ok(()),
        Some(name) => Err(Error::UnknownName {
            kind: kind.to_owned(),
            name: name.clone(),
            known: known.join(", "),
        }),
    }
}
