//! What the compiler takes and gives.

use std::fmt;
use std::path::PathBuf;

use rockernel_code_object::{FastEntry, KernelEntry, StaticEntry};
use serde::{Deserialize, Serialize};

use crate::kernel::Kernel;
use crate::listing::checks::Checks;
use crate::optimize::fast_entry::Finished;
use crate::workarounds::Remedy;

/// One LLVM module.
#[derive(Clone, Default, PartialEq, Eq, Hash, Deserialize, Serialize)]
pub struct Bitcode(#[serde(with = "serde_bytes")] pub Vec<u8>);

impl fmt::Debug for Bitcode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Bitcode({} bytes)", self.0.len())
    }
}

/// What rustc made of one crate, with no optimisation by LLVM.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct Crate {
    /// Its name, with which its paths start.
    pub name: String,
    /// Its code.
    pub modules: Vec<Bitcode>,
}

/// A kernel crate, and all that it may call.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct Crates {
    /// The crate whose kernels are compiled.
    pub own: Crate,
    /// Its dependencies, the device library among them.
    pub dependencies: Vec<Crate>,
    /// `alloc`, `core` and `compiler_builtins`, in this order.
    pub standard: Vec<Crate>,
    /// The folder that relative paths in the debug information start from.
    pub sources: PathBuf,
    /// Whether rustc has left the control flow as it is written.
    pub has_all_jumps: bool,
    /// Whether kernels get every [kind](rockernel_code_object::FastKind) of fast entry, and not only the exact one.
    pub is_optimized: bool,
    /// Whether the code is to say which line each instruction comes from.
    pub line_tables: bool,
}

/// A crate's kernels, ready for any arch of one vendor.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Program {
    /// At least one, and for NVIDIA only one.
    pub parts: Vec<Part>,
    /// The statics that the host can reach.
    pub statics: Vec<StaticEntry>,
}

/// Some of a crate's kernels, with all that they use.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct Part {
    /// Stays the same while the part does, whatever happens to the rest of its source file.
    pub digest: u64,
    /// The names of the crate and of this part of it, for the files of [`Options::print_after`](crate::Options).
    pub(crate) label: String,
    pub(crate) bitcode: Bitcode,
    pub(crate) kernels: Vec<Kernel>,
    pub(crate) fast_entries: Vec<Finished>,
    pub(crate) line_tables: bool,
    /// Whether the back end has given up on it once, for a reason that a second attempt can mend.
    pub(crate) has_failed: bool,
}

/// One arch's code for one [`Part`].
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Code {
    /// An object file for AMD, or PTX for NVIDIA.
    #[serde(with = "serde_bytes")]
    pub bytes: Vec<u8>,
    /// The kernels, with what they need on this arch.
    pub kernels: Vec<KernelEntry>,
    /// The fast entries that some of them have.
    pub fast_entries: Vec<FastEntry>,
    /// What a [`Listing`](crate::Listing) of this code is made from.
    pub optimized: Optimized,
}

/// A part as the back end got it.
#[derive(Clone, Debug, Deserialize, Hash, Serialize)]
pub struct Optimized {
    pub(crate) bitcode: Bitcode,
    /// The checks that remain in it.
    pub(crate) checks: Checks,
    /// Whether the back end had to keep spilled scalar registers in memory.
    pub(crate) spills_to_memory: bool,
    pub(crate) remedies: Vec<Remedy>,
}
