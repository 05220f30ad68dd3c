//! GPU kernels in plain, safe Rust.
//!
//! Write a kernel as a Rust function, build it with cargo for AMD and NVIDIA GPUs, and test it in an
//! emulator where there is no GPU. Building needs neither ROCm, CUDA nor a system LLVM.
//!
//! # Example
//!
//! Kernels live in a `#![no_std]` library of their own. Its `build.rs` is
//! `fn main() { rockernel_build::kernels(); }`, and its root has [`rockernel::module!();`](module!), which
//! embeds what that builds. The application depends on that library, here called `kernels`.
//!
//! ```no_run
//! # rockernel::__module_without_kernels!();
//! # mod kernels {
//! // kernels/src/lib.rs
//! use rockernel::prelude::*;
//!
//! #[kernel]
//! pub fn saxpy(a: f32, x: &[f32], y: Disjoint<f32>) {
//!     for (i, y) in y {
//!         *y += a * x[i];
//!     }
//! }
//! # }
//!
//! // src/main.rs
//! use rockernel::{Device, launch};
//!
//! fn main() -> rockernel::Result<()> {
//!     let gpu = Device::auto()?; // an AMD GPU, else an NVIDIA GPU, else the emulator
//!     let x = gpu.upload(&[1.0f32; 1000])?;
//!     let mut y = gpu.zeros::<f32>(1000)?;
//!     launch!(kernels::saxpy<<<y.len().div_ceil(256), 256>>>(2.0, &x, &mut y))?;
//!     assert_eq!(y.to_vec()?, [2.0; 1000]); // waits, and returns a kernel's panic as an error
//!     Ok(())
//! }
//! ```
//!
//! A *work-item* is HIP's thread, a *workgroup* its block, a *wave* its warp, and *LDS* its shared memory.
//! The search box also knows HIP's names, such as `threadIdx` and `hipMalloc`.
//!
//! # In a kernel
//!
//! | To | Use |
//! |---|---|
//! | Declare kernels and their types | [`#[kernel]`](macro@kernel), [`Bits`](trait@Bits), the [`prelude`] |
//! | Read a buffer | `&[T]`, [`Chunks`], [`Slice2D`] |
//! | Write each work-item's own elements | [`Disjoint`], [`DisjointChunks`], [`Disjoint2D`], [`DisjointTiles`] |
//! | Write anywhere | [`Scatter`], [`Scatter2D`], [`Atomic`] |
//! | Share memory in a workgroup | [`Shared`], [`SharedSlice`] |
//! | Keep a value between launches | [`#[global]`](macro@global), [`Global`] |
//! | Find its place, and work with others | [`workitem`], [`wave`], [`workgroup`], [`grid`] |
//! | Compute | [`math`], [`integer`], [`matrix`], [`f16`](struct@f16), [`bf16`] |
//! | Tune loops and caching | [`hint`] |
//! | Talk to the host | `panic!`, `println!`, [`Hostcall`], [`Reply`] |
//!
//! # On the host
//!
//! | To | Use |
//! |---|---|
//! | Open a GPU | [`Device`] |
//! | Hold memory | [`Buffer`], [`Buffer2D`], [`Buffer3D`], [`View`], [`ViewMut`] |
//! | Start a kernel | [`launch!`], [`Launch`], [`Kernel`] |
//! | Overlap, time and replay work | [`Stream`], [`Event`], [`Graph`] |
//! | Run HIP C++ or PTX, or call another library | [`ForeignModule`], [`External`] |
//!
//! Launches and copies are queued, and those that share memory run in program order. Anything can be dropped
//! at any time: it is freed after the work that uses it. A kernel's panic is the error of a read of what
//! it could write, or of what was computed from that, and of `synchronize`.
//!
//! # Safety
//!
//! A kernel's parameter types say who may write what, and the borrow checker holds each launch to that.
//! Indices are checked, and a panic is an [`Error`] on the host. A race through a [`Scatter`] or [`Shared`]
//! gives some value. A kernel can still hang, or give wrong numbers. The manual's `docs/safety.md` has the
//! argument and its limits.
//!
//! # Features
//!
//! | Feature | Does |
//! |---|---|
//! | `emulator` (default) | Runs AMD code objects on the CPU. |
//! | `link-hip` | Links to libamdhip64 when building, instead of looking for it when running. |
//! | `glam`, `half`, `num-complex` | Each makes that crate's types [`Bits`](trait@Bits). |

#![no_std]

#[cfg(not(any(target_arch = "amdgpu", target_arch = "nvptx64")))]
extern crate std;

mod device;
#[cfg(not(any(target_arch = "amdgpu", target_arch = "nvptx64")))]
mod host;
#[cfg(not(any(target_arch = "amdgpu", target_arch = "nvptx64")))]
mod listed;
mod macros;
pub mod prelude;

pub use device::*;
#[cfg(not(any(target_arch = "amdgpu", target_arch = "nvptx64")))]
pub use host::*;
#[cfg(not(any(target_arch = "amdgpu", target_arch = "nvptx64")))]
pub use listed::Listed;
pub use macros::*;

/// What the macros expand to. Nothing here is stable.
#[doc(hidden)]
pub mod __private {
    pub use rockernel_device::abi;
    #[cfg(not(any(target_arch = "amdgpu", target_arch = "nvptx64")))]
    pub use rockernel_host::{Argument, Entry, Module, Operand};
}
