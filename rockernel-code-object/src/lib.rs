//! AMD code objects, GPU targets and rockernel's bundle format.
//!
//! This crate is internal to rockernel and has no stable API: depend on `rockernel`.
//!
//! | Type | What it reads |
//! |---|---|
//! | [`Target`] | `gfx942:sramecc+:xnack-`, `sm_80` |
//! | [`CodeObject`] | an AMDGPU ELF file: segments, symbols, kernel descriptors, metadata |
//! | [`Bundle`] | a kernel crate's images for every target, as embedded in a program |
//! | [`OffloadBundle`] | what `hipcc --genco` writes |
//! | [`Ptx`] | the entry points of PTX text |
//!
//! No reader trusts its input: each states its limits, and answers bad bytes with an [`Error`].

#![forbid(unsafe_code)]

mod annotation;
mod author;
mod bundle;
mod conditions;
mod cursor;
mod elf;
mod error;
mod offload;
mod placement;
mod ptx;
mod target;

pub use annotation::{Annotation, Atomicity, Extent, GENERATED_FILE};
pub use author::Author;
pub use bundle::{Bundle, FastEntry, FastKind, Image, KernelEntry, StaticEntry, StaticUse};
pub use conditions::{
    Comparison, Conditions, Interval, Operation, Printable, Purpose, Reason, SourceLine, Step,
    Unmet,
};
pub use elf::{
    Argument, CodeObject, Kernel, KernelDescriptor, Metadata, Relocation, RelocationKind, Segment,
    Symbol, SymbolKind,
};
pub use error::{Error, Format, Result};
pub use offload::{OffloadBundle, OffloadEntry};
pub use placement::{LOADER_ALIGN, Placement};
pub use ptx::{Ptx, PtxEntry, PtxParameter};
pub use target::{AmdTarget, Arch, EMULATED, Family, Limiter, Occupancy, Resources, Target};
