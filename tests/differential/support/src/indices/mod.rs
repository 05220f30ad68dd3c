//! What the kernels of the generator `indices` are built from, and how they are checked.
//!
//! A kernel is a thin frame around a function `body`. The host calls the same function, as the kernel's *twin*,
//! with plain slices for memory and a model of the launch for [`place`].

use core::ops::Index;

use rockernel::prelude::*;

crate::on_host! {
    mod buffers;
    mod compare;
    mod inputs;
    mod model;
    mod twin;

    pub use buffers::Views;
    pub use compare::{Subject, compare};
    pub use twin::{Frame, Memory};
}

/// Where the work-item is, and the loops that share a range out.
pub mod place {
    #[cfg(any(target_arch = "amdgpu", target_arch = "nvptx64"))]
    pub use rockernel::prelude::{grid, workgroup, workitem};

    crate::on_host! {
        pub use super::model::{grid, workgroup, workitem};
    }
}

/// The elements of a kernel's LDS array of fixed size.
pub const TILE: usize = 40;

/// An array whose length the compiler knows.
pub static TABLE: [u16; 24] = [
    2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37, 41, 43, 47, 53, 59, 61, 67, 71, 73, 79, 83, 89,
];

/// A kernel's scalar arguments.
#[derive(Bits, Clone, Copy, Debug)]
#[repr(C)]
#[allow(missing_docs, reason = "the fields with one letter mean nothing")]
pub struct Scalars {
    pub a: usize,
    pub b: usize,
    pub c: isize,
    /// Values are asserted to be below this. It is like a length, but needs no memory, and so can be huge.
    pub ceiling: u64,
    /// Values are asserted to be at least this.
    pub floor: i64,
    /// Values are asserted to be at most this.
    pub top: u32,
    pub d: u32,
    pub e: i32,
    pub f: u16,
    pub g: i16,
    pub k: u8,
    pub l: i8,
    pub m: u16,
    /// Each bit that is set makes one part of the body run.
    pub parts: u32,
}

/// Adds a value to a hash that depends on every bit of every value, and on their order.
#[inline(always)]
pub fn mix(hash: u64, value: u64) -> u64 {
    (hash ^ (hash >> 31)).wrapping_mul(3).wrapping_add(value)
}

/// A call that stays one, and whose result is small if its arguments are.
#[inline(never)]
pub fn not_inlined(a: u64, b: u64) -> u64 {
    a.wrapping_add(b % 4)
}

/// Starts an iteration of a loop. The twin gives up on inputs with which it would run too many.
#[inline(always)]
pub fn tick() {
    #[cfg(not(any(target_arch = "amdgpu", target_arch = "nvptx64")))]
    model::spend_fuel();
}

/// What a kernel stores for a hash. The lowest bit says whether the fast entry is running.
#[inline(always)]
pub fn with_entry(hash: u64) -> u64 {
    (hash << 1) | u64::from(is_fast_entry())
}

#[cfg(any(target_arch = "amdgpu", target_arch = "nvptx64"))]
#[inline(always)]
fn is_fast_entry() -> bool {
    unsafe extern "C" {
        /// The build makes this `condition` in a fast entry, and false in a general one.
        safe fn __rockernel_usually(condition: bool) -> bool;
    }
    __rockernel_usually(true)
}

#[cfg(not(any(target_arch = "amdgpu", target_arch = "nvptx64")))]
fn is_fast_entry() -> bool {
    false
}

/// Memory that all work-items can write.
pub trait Cells: Copy {
    /// Writes an element and reads it back. The value depends only on the index, so races change nothing.
    fn touch(self, index: usize) -> u32;
}

/// What [`Cells::touch`] writes.
#[inline(always)]
fn stamp(index: usize) -> u32 {
    index as u32 ^ 0xabc0_0000
}

macro_rules! cells {
    ($($ty:ty),*) => {$(
        impl Cells for $ty {
            #[inline(always)]
            #[track_caller]
            fn touch(self, index: usize) -> u32 {
                self.set(index, stamp(index));
                self.get(index)
            }
        }
    )*};
}

cells!(
    Scatter<'_, u32>,
    SharedSlice<'_, u32>,
    Shared<'_, u32, TILE>
);

/// Rows of elements, indexed by `(x, y)`.
pub trait Plane: Copy + Index<(usize, usize), Output = u16> {
    /// One row.
    fn row(&self, y: usize) -> &[u16];

    /// One element, if there is one at this position.
    fn get(&self, at: (usize, usize)) -> Option<&u16>;
}

impl Plane for Slice2D<'_, u16> {
    #[inline(always)]
    #[track_caller]
    fn row(&self, y: usize) -> &[u16] {
        Slice2D::row(self, y)
    }

    #[inline(always)]
    fn get(&self, at: (usize, usize)) -> Option<&u16> {
        Slice2D::get(self, at)
    }
}
