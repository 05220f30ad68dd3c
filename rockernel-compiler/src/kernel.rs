//! What the passes know of a kernel besides its code.

use rockernel_code_object::KernelEntry;
use serde::{Deserialize, Serialize};

/// How the name of a kernel's Rust entry starts, once its record has been read.
pub(crate) const ENTRY_PREFIX: &str = "__rockernel_entry.";

#[derive(Clone, Debug, Hash, Deserialize, Serialize)]
pub(crate) struct Kernel {
    /// What the bundle says about it.
    pub listing: KernelEntry,
    /// The bits of `KernelRecord::options`.
    pub options: u32,
    /// The bytes of its `Shared` parameters.
    pub shared_bytes: u64,
}

impl Kernel {
    /// The name of the Rust function that takes the argument block. The kernel's symbol calls it.
    pub(crate) fn entry(&self) -> String {
        format!("{ENTRY_PREFIX}{}", self.listing.symbol)
    }
}
