//! What the kernel is being compiled for.
//!
//! rustc runs once for all AMD archs, so `cfg` cannot tell them apart. These functions can: each is
//! a constant in the compiled kernel, and the branch that is not taken is removed before code is
//! generated, so it may hold intrinsics that the arch lacks. [`wave::size`](crate::wave::size) is such a
//! constant too.
//!
//! ```
//! use rockernel::prelude::*;
//!
//! fn tile_side() -> usize {
//!     match arch::gfx() {
//!         Some(0x942 | 0x950) => 64,
//!         _ => 32,
//!     }
//! }
//! ```

#[doc(inline)]
pub use crate::__intrinsics as intrinsics;
pub use crate::intrinsics::{Vector, VectorElement};

mod marker {
    crate::marker::markers! {
        pub(super) safe fn arch_version() -> u32;
    }
}

/// The AMD arch, as the hexadecimal digits of its name: `0x90a` for gfx90a, `0x1100` for gfx1100.
/// `None` on NVIDIA.
#[inline(always)]
pub fn gfx() -> Option<u32> {
    (!cfg!(target_arch = "nvptx64")).then_some(marker::arch_version())
}

/// The NVIDIA compute capability that the PTX is for: `80` for sm_80. `None` on AMD.
#[inline(always)]
pub fn sm() -> Option<u32> {
    cfg!(target_arch = "nvptx64").then_some(marker::arch_version())
}
