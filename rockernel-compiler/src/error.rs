//! Why bitcode did not compile.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::workarounds::Remedy;

/// The result of a step of the compiler.
pub type Result<T> = std::result::Result<T, Error>;

/// Why a step of the compiler failed.
#[derive(Clone, Debug, Deserialize, Serialize, thiserror::Error)]
pub enum Error {
    /// A kernel does what no GPU, or not this one, can do. The text names the kernel and the remedy.
    #[error("{0}")]
    Kernel(String),

    /// A wave operation may be inside a loop or after it, for all that the bitcode and the source say. Bitcode that
    /// [has all its jumps](crate::Crates::has_all_jumps) tells.
    #[error("cannot tell which loops are around the wave operation at {place}. {REPORT}")]
    LoopInDoubt {
        /// Its file and line.
        place: String,
    },

    /// The code may be wrong without a switch that this process lacks. A [`Child`](crate::Child) does not return this,
    /// but compiles the code again in a process that has it.
    #[error("the code needs the remedy {0:?}, which only a new process can have. {REPORT}")]
    NeedsRemedy(Remedy),

    /// LLVM cannot be used.
    #[error("cannot use {}: {reason}", path.display())]
    Library {
        /// The library.
        path: PathBuf,
        /// What is wrong with it.
        reason: String,
    },

    /// The options name something that the compiler does not have.
    #[error("`{name}` is no {kind}. Choose from: {known}")]
    UnknownName {
        /// `pass` or `workaround`.
        kind: String,
        /// The name as it was given.
        name: String,
        /// The names that there are.
        known: String,
    },

    /// LLVM refused the code.
    #[error("LLVM gave up: {reason}\n{REPORT}")]
    GaveUp {
        /// LLVM's own words.
        reason: String,
    },

    /// The [child process](crate::Child) ended without an answer.
    #[error("the compiler's process {how}")]
    Died {
        /// What ended it, and what to do about it.
        how: String,
        /// Whether its own code failed, so that the input is to blame.
        is_crash: bool,
    },

    /// The system refused something.
    #[error("cannot {doing}: {reason}")]
    System {
        /// What was tried.
        doing: String,
        /// The system's words.
        reason: String,
    },

    /// Something that cannot happen did.
    #[error("the compiler failed while {doing}: {message}\n{REPORT}")]
    Internal {
        /// The step.
        doing: String,
        /// What went wrong.
        message: String,
    },
}

const REPORT: &str = "This is a fault in rockernel: please report it";

impl Error {
    /// Turns a message into an error that says what the compiler was `doing`.
    pub(crate) fn internal<M: ToString>(doing: &str) -> impl FnOnce(M) -> Self {
        move |message| Self::Internal {
            doing: doing.to_owned(),
            message: message.to_string(),
        }
    }

    /// Turns an I/O error into one that says what was tried.
    pub(crate) fn system(doing: &str) -> impl FnOnce(std::io::Error) -> Self {
        move |error| Self::System {
            doing: doing.to_owned(),
            reason: error.to_string(),
        }
    }
}
