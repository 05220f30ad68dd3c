//! What host, build and device code agree on.
//!
//! A launch passes one block of bytes: a [`Header`], then each parameter in its [raw](kind::Kind::Raw)
//! form at the offset that [`Signature`] gives. Host and device each compute a [`Fingerprint`] of
//! the signature, and the host compares the two before the first launch.

mod fingerprint;
mod header;
pub mod kind;
mod param;
mod record;
mod shared;
mod signature;
mod statics;
pub mod symbols;

pub use fingerprint::Fingerprint;
pub use header::Header;
pub use param::{Param, RawPlane, RawSlice};
pub use record::{KERNEL_SECTION, KernelRecord, uses};
pub use shared::{LAUNCH_SIZED, SharedElement, SharedParam, shared};
pub use signature::{
    AnySize, BLOCK_ALIGN, FixedSize, MAX_BLOCK_BYTES, MAX_PARAMS, Returns, Signature,
    WorkgroupSize, fingerprint,
};
pub use statics::{BitsCell, STATIC_SECTION, Static, StaticCell, StaticRecord};

/// The version of everything in this module. A bundle records the one it was built with.
pub const VERSION: u32 = 2;

/// The most work-items in a workgroup, on every GPU.
pub const MAX_WORKGROUP_ITEMS: u32 = 1024;

/// The largest stack that a kernel can declare for a work-item. A device may allow less.
pub const MAX_STACK_BYTES: u32 = 128 << 10;
