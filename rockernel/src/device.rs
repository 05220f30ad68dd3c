//! The public items that kernels use.

#[doc(inline)]
pub use rockernel_device::abi::{AnySize, FixedSize};
#[doc(inline)]
pub use rockernel_device::{Atomic, Bits, Disjoint, DisjointIter, Scatter, Xyz};
#[doc(inline)]
pub use rockernel_device::{Chunks, Disjoint2D, DisjointChunks, DisjointTiles, Scatter2D, Slice2D};
#[doc(inline)]
pub use rockernel_device::{Disjoint2DIter, DisjointTilesIter};
#[doc(inline)]
pub use rockernel_device::{Global, GlobalPointer, Shared, SharedSlice};
#[doc(inline)]
pub use rockernel_device::{arch, atomic, clock, grid, hint, wave, workgroup, workitem};
#[doc(inline)]
pub use rockernel_device::{bf16, f16, integer, math, matrix};

#[doc(inline)]
pub use rockernel_device::services::{Hostcall, Reply};
#[cfg(any(target_arch = "amdgpu", target_arch = "nvptx64"))]
pub use rockernel_device::{dbg, eprint, eprintln, print, println};
// Being `std`'s own, these are not ambiguous in host code that imports the prelude.
#[cfg(not(any(target_arch = "amdgpu", target_arch = "nvptx64")))]
#[doc(no_inline)]
pub use std::{dbg, eprint, eprintln, print, println};
