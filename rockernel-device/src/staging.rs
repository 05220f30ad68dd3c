//! Moving chunks into and out of LDS, up to 128 bits at a time and in the background where the arch can.

use crate::{Bits, Shared, SharedSlice, arch, racy};

crate::marker::markers! {
    /// NVIDIA's `cp.async`, of 4, 8 or 16 bytes.
    unsafe fn copy_async(from: *const u8, to: *mut u8, bytes: u32);
}

arch::intrinsics! {
    fn is_global(pointer: *const u8) -> bool = "llvm.nvvm.isspacep.global";
    fn commit_group() = "llvm.nvvm.cp.async.commit.group";
    fn wait_group(pending: u32) = "llvm.nvvm.cp.async.wait.group";
}

#[inline(always)]
fn has_async_copies() -> bool {
    arch::sm() >= Some(80)
}

/// Makes one batch of the copies that this work-item has started since the last batch, even of none.
///
/// See [`Shared::copy_async`].
#[doc(alias = "__pipeline_commit")]
#[inline(always)]
pub fn commit_copies() {
    if has_async_copies() {
        // SAFETY: the instruction only counts.
        unsafe { commit_group() }
    }
}

/// Waits until all of this work-item's batches of copies have arrived, but for the newest `PENDING`.
///
/// See [`Shared::copy_async`].
#[doc(alias = "__pipeline_wait_prior")]
#[inline(always)]
pub fn wait_for_copies<const PENDING: u32>() {
    if has_async_copies() {
        // SAFETY: the instruction only waits.
        unsafe { wait_group(PENDING) }
    }
}

/// Where chunk `index` is among `len` elements of LDS, and its alignment.
#[inline(always)]
#[track_caller]
fn locate<T, const K: usize>(start: *mut T, len: usize, index: usize) -> (*mut [T; K], usize) {
    const { assert!(K > 0, "a chunk needs at least one element") };
    racy::check_index(index, len / K);
    // The build aligns an array in LDS to 16 bytes, or to its size rounded up to a power of two.
    let align = 1 << (size_of::<[T; K]>() | 16).trailing_zeros();
    // SAFETY: just checked.
    (unsafe { start.cast::<[T; K]>().add(index) }, align)
}

macro_rules! chunk_accessors {
    () => {
        /// Reads the `K` elements from `index * K` on, in loads of up to 128 bits.
        ///
        /// ```
        /// use rockernel::prelude::*;
        ///
        /// fn sum_of_four(tile: Shared<f32, 1024>) -> f32 {
        ///     tile.get_chunk::<4>(workitem::local_index()).iter().sum()
        /// }
        /// ```
        ///
        /// # Panics
        ///
        /// If they are not all in bounds.
        #[inline(always)]
        #[track_caller]
        pub fn get_chunk<const K: usize>(&self, index: usize) -> [T; K] {
            let (chunk, align) = locate(self.as_ptr(), self.len(), index);
            // SAFETY: in bounds and so aligned, and this type hands out no references.
            unsafe { racy::read_wide(chunk, align) }
        }

        /// Writes the `K` elements from `index * K` on, in stores of up to 128 bits.
        ///
        /// # Panics
        ///
        /// If they are not all in bounds.
        #[inline(always)]
        #[track_caller]
        pub fn set_chunk<const K: usize>(&self, index: usize, values: [T; K]) {
            let (chunk, align) = locate(self.as_ptr(), self.len(), index);
            // SAFETY: in bounds and so aligned, and this type hands out no references.
            unsafe { racy::write_wide(chunk, values, align) }
        }

        /// Starts a [`set_chunk`](Self::set_chunk) from global memory, which may go on in the background.
        ///
        /// The elements hold some value until this work-item has called
        /// [`commit_copies`](crate::workitem::commit_copies) and then
        /// [`wait_for_copies`](crate::workitem::wait_for_copies). Others also need a barrier after that.
        ///
        /// From sm_80 the copy takes no registers, if a chunk is a multiple of 4 bytes and `source` is
        /// aligned as those of [`Chunks`](crate::Chunks) are. Elsewhere it is a load and a store.
        ///
        /// ```
        /// use rockernel::prelude::*;
        ///
        /// fn stage(input: Chunks<f32, 4>, tile: Shared<f32, 1024>) {
        ///     tile.copy_async(workitem::local_index(), &input[workitem::global_index()]);
        ///     workitem::commit_copies();
        ///     // Other work goes here.
        ///     workitem::wait_for_copies::<0>();
        ///     workgroup::barrier();
        /// }
        /// ```
        ///
        /// # Panics
        ///
        /// If the elements are not all in bounds.
        #[doc(alias("memcpy_async", "cp.async"))]
        #[inline(always)]
        #[track_caller]
        pub fn copy_async<const K: usize>(&self, index: usize, source: &[T; K]) {
            let (chunk, align) = locate(self.as_ptr(), self.len(), index);
            // SAFETY: in bounds and so aligned, and this type hands out no references.
            unsafe { start_copy(source, chunk, align) }
        }
    };
}

impl<T: Bits, const N: usize> Shared<'_, T, N> {
    chunk_accessors!();
}

impl<T: Bits> SharedSlice<'_, T> {
    chunk_accessors!();
}

/// # Safety
///
/// `to` must be in LDS, and otherwise as for [`racy::write_wide`].
#[inline(always)]
unsafe fn start_copy<T: Bits>(source: &T, to: *mut T, align: usize) {
    let from = (&raw const *source).cast::<u8>();
    // SAFETY: each piece is inside both values and aligned. A copy that outlasts the borrow reads
    // global memory, which stays mapped during the launch, and gives a racy cell some value.
    unsafe {
        if has_async_copies() && align >= 4 && from.addr() & (align - 1) == 0 && is_global(from) {
            for piece in 0..size_of::<T>() / align {
                let offset = piece * align;
                copy_async(from.add(offset), to.cast::<u8>().add(offset), align as u32);
            }
        } else {
            racy::write_wide(to, *source, align);
        }
    }
}
