//! Global memory in chunks of up to 128 bits, at any length and alignment.
//!
//! Outside `gemm`, the kernels' `unsafe` code is all here. Every access is checked, and goes through a
//! [`Scatter`], so no launch can cause undefined behaviour, whatever its arguments.

use core::mem::MaybeUninit;

use rockernel::__private::abi::{Param, RawSlice};
use rockernel::{Bits, Scatter};

use super::unroll::unroll;

/// What one instruction can load or store.
#[derive(Bits, Clone, Copy)]
#[repr(C, align(16))]
pub(crate) struct Wide([u32; 4]);

/// How many elements of `bytes` each make a chunk.
pub(crate) const fn chunk_len(bytes: usize) -> usize {
    match bytes {
        1 | 2 => 8,
        4 => 4,
        8 => 2,
        _ => 1,
    }
}

#[inline(always)]
pub(crate) fn zeroed<T: Bits>() -> T {
    // SAFETY: any bytes are a `T`.
    unsafe { core::mem::zeroed() }
}

/// The first bytes of `value` as a `U`, with zeros for any that it lacks.
#[inline(always)]
pub(crate) fn recast<T: Bits, U: Bits>(value: T) -> U {
    let mut result = zeroed::<U>();
    let bytes = size_of::<T>().min(size_of::<U>());
    // SAFETY: both have that many bytes and no padding, and any bytes are a `U`.
    unsafe {
        let to = (&raw mut result).cast::<u8>();
        to.copy_from_nonoverlapping((&raw const value).cast(), bytes);
    }
    result
}

/// The bytes of a value from its `index`th 32 bits on, up to four.
#[inline(always)]
fn word_bytes<T: Bits>(value: &mut T, index: usize) -> &mut [u8] {
    // SAFETY: a `T` has no padding, and is valid with any bytes.
    let bytes =
        unsafe { core::slice::from_raw_parts_mut((&raw mut *value).cast(), size_of::<T>()) };
    &mut bytes[4 * index..size_of::<T>().min(4 * index + 4)]
}

/// The `index`th 32 bits of a value. The last are padded with zeros.
#[inline(always)]
pub(crate) fn word<T: Bits>(mut value: T, index: usize) -> u32 {
    let (mut word, bytes) = ([0; 4], word_bytes(&mut value, index));
    word[..bytes.len()].copy_from_slice(bytes);
    u32::from_le_bytes(word)
}

#[inline(always)]
pub(crate) fn set_word<T: Bits>(value: &mut T, index: usize, word: u32) {
    let bytes = word_bytes(value, index);
    bytes.copy_from_slice(&word.to_le_bytes()[..bytes.len()]);
}

/// Elements to read: a kernel's input, or its output where it works in place.
#[derive(Clone, Copy)]
pub(crate) struct Input<'a, T>(Scatter<'a, T>);

/// # Safety
///
/// `start` must be aligned, and the elements live for `'a`. The result may be written only if they are
/// those of a `Scatter`.
#[inline(always)]
unsafe fn scatter<'a, T: Bits>(start: *mut T, len: usize) -> Scatter<'a, T> {
    // SAFETY: a `Scatter` is nothing but these two, and can be copied freely.
    unsafe { <Scatter<'a, T>>::from_raw(RawSlice { start, len }) }
}

/// The width of the accesses that move a chunk, and so the alignment that it needs.
const fn piece<T, const K: usize>() -> usize {
    1 << (size_of::<[T; K]>() | 16).trailing_zeros()
}

/// Copies a chunk.
///
/// # Safety
///
/// Both must be in bounds and aligned to [`piece`]; `to` must be a local or belong to a `Scatter`.
#[inline(always)]
unsafe fn copy<T: Bits, const K: usize>(from: *mut T, to: *mut T) {
    macro_rules! by {
        ($piece:ty) => {{
            let count = size_of::<[T; K]>() / size_of::<$piece>();
            let mut index = 0;
            while index < count {
                // SAFETY: the caller's word; the pieces make up the chunk exactly.
                unsafe {
                    let piece = scatter::<$piece>(from.cast(), count).get_unchecked(index);
                    scatter::<$piece>(to.cast(), count).set_unchecked(index, piece);
                }
                index += 1;
            }
        }};
    }
    match const { piece::<T, K>() } {
        1 => by!(u8),
        2 => by!(u16),
        4 => by!(u32),
        8 => by!(u64),
        _ => by!(Wide),
    }
}

/// A chunk in registers.
#[repr(C, align(16))]
struct Aligned<T, const K: usize>([T; K]);

/// Where a member's first chunk is, if a team takes `U` rounds of a chunk each from element `start` on.
/// There is no result, for any member, unless all chunks are aligned and end by `end`.
#[inline(always)]
fn first_chunk<T: Bits, const K: usize, const U: usize>(
    memory: Scatter<T>,
    (start, end): (usize, usize),
    (team, member): (usize, usize),
) -> Option<*mut T> {
    const { assert!(U > 0) };
    assert!((1..=1024).contains(&team));
    let (reach, end) = (U * team * K, end.min(memory.len()));
    let first = memory.as_ptr().wrapping_add(start);
    let aligned = first.addr().is_multiple_of(piece::<T, K>());
    let fits = (reach <= end) & (start <= end.wrapping_sub(reach)) & aligned;
    // SAFETY: the first round is inside.
    fits.then(|| unsafe { first.add(member.min(team - 1) * K) })
}

impl<'a, T: Bits> Input<'a, T> {
    #[inline(always)]
    pub(crate) fn new(elements: &'a [T]) -> Self {
        // SAFETY: an `Input` only reads.
        Self(unsafe { scatter(elements.as_ptr().cast_mut(), elements.len()) })
    }

    /// `output` if `in_place`, and if its elements are laid out as `T`s; else `input`.
    #[inline(always)]
    pub(crate) fn either<O: Bits>(input: &'a [T], output: Scatter<'a, O>, in_place: bool) -> Self {
        if in_place && size_of::<T>() == size_of::<O>() && align_of::<T>() == align_of::<O>() {
            // SAFETY: the same elements, and any bytes are a `T`.
            Self(unsafe { scatter(output.as_ptr().cast(), output.len()) })
        } else {
            Self::new(input)
        }
    }

    #[inline(always)]
    pub(crate) fn len(self) -> usize {
        self.0.len()
    }

    /// An element, or `filler` beyond the end.
    #[inline(always)]
    pub(crate) fn get_or(self, index: usize, filler: T) -> T {
        if index < self.len() {
            self.0.get(index)
        } else {
            filler
        }
    }

    /// One member's chunks, where a `team` of work-items reads `U` rounds of a chunk each from element
    /// `start` on. Either all get theirs, or none does: if they are not aligned, or do not end by `end`.
    #[inline(always)]
    pub(crate) fn team_chunks<const K: usize, const U: usize>(
        self,
        start: usize,
        team: usize,
        member: usize,
        end: usize,
    ) -> Option<[[T; K]; U]> {
        let first = first_chunk::<T, K, U>(self.0, (start, end), (team, member))?;
        let mut chunks = zeroed::<[[T; K]; U]>();
        unroll!(u in U {
            let mut chunk = MaybeUninit::<Aligned<T, K>>::uninit();
            // SAFETY: every round has been checked, and the copy sets all of the chunk's elements.
            chunks[u] = unsafe {
                copy::<T, K>(first.add(u * team * K), chunk.as_mut_ptr().cast());
                chunk.assume_init().0
            };
        });
        Some(chunks)
    }
}

/// `N` elements, `step` apart from `first` on. One check covers all, so that the loads overlap.
#[inline(always)]
pub(crate) fn strided<T: Bits, const N: usize>(
    elements: &[T],
    (first, step): (usize, isize),
) -> [T; N] {
    let index = |i: usize| first.wrapping_add_signed(step.wrapping_mul(i as isize));
    let is_short = N == 1 || step.unsigned_abs() <= isize::MAX as usize / N;
    assert!(is_short & (first < elements.len()) & (index(N - 1) < elements.len()));
    let mut values = zeroed::<[T; N]>();
    // SAFETY: both ends are inside, and too close for the way between them to wrap around.
    unroll!(i in N { values[i] = unsafe { Input::new(elements).0.get_unchecked(index(i)) } });
    values
}

/// Writes an element, unless it is beyond the end.
#[inline(always)]
pub(crate) fn set_if_inside<T: Bits>(to: Scatter<T>, index: usize, value: T) {
    if index < to.len() {
        to.set(index, value);
    }
}

/// Writes chunks where [`Input::team_chunks`] would read them, and says whether it could.
#[inline(always)]
pub(crate) fn set_team_chunks<T: Bits, const K: usize, const U: usize>(
    to: Scatter<T>,
    start: usize,
    team: usize,
    member: usize,
    chunks: &[[T; K]; U],
) -> bool {
    let Some(first) = first_chunk::<T, K, U>(to, (start, to.len()), (team, member)) else {
        return false;
    };
    unroll!(u in U {
        let mut chunk = Aligned(chunks[u]);
        // SAFETY: every round has been checked, and is in a `Scatter`.
        unsafe { copy::<T, K>((&raw mut chunk).cast(), first.add(u * team * K)) };
    });
    true
}

/// Up to 2^32 - 1 elements, whose 32-bit indices take half the instructions to check.
#[derive(Clone, Copy)]
pub(crate) struct Window<'a, T>(Scatter<'a, T>, u32);

impl<'a, T: Bits> Window<'a, T> {
    /// The elements from `start` on.
    #[inline(always)]
    pub(crate) fn new(memory: Scatter<'a, T>, start: usize) -> Self {
        let start = start.min(memory.len());
        let len = (memory.len() - start).min(u32::MAX as usize);
        // SAFETY: a part of the same elements.
        let elements = unsafe { scatter(memory.as_ptr().add(start), len) };
        Self(elements, len as u32)
    }

    /// Writes an element, unless it is beyond the end.
    #[inline(always)]
    pub(crate) fn set(self, index: u32, value: T) {
        if index < self.1 {
            // SAFETY: just checked.
            unsafe { self.0.set_unchecked(index as usize, value) }
        }
    }

    /// Writes an element, or with no branch the last one in place of any beyond it.
    #[inline(always)]
    pub(crate) fn set_clamped(self, index: u32, value: T) {
        if let Some(last) = self.1.checked_sub(1) {
            // SAFETY: at most the last index.
            unsafe { self.0.set_unchecked(index.min(last) as usize, value) }
        }
    }
}

impl<T: Bits> Input<'_, T> {
    /// `U` chunks of `K` elements, `step` elements apart from `first` on, with `filler` beyond the end.
    /// It loads one element at a time, and so needs no alignment.
    #[inline(always)]
    pub(crate) fn padded<const K: usize, const U: usize>(
        self,
        first: usize,
        step: usize,
        filler: T,
    ) -> [[T; K]; U] {
        let (Window(elements, len), mut chunks) = (Window::new(self.0, first), [[filler; K]; U]);
        unroll!(u in U {
            unroll!(k in K {
                let index = (u * step + k) as u32;
                if index < len {
                    // SAFETY: just checked.
                    chunks[u][k] = unsafe { elements.get_unchecked(index as usize) };
                }
            });
        });
        chunks
    }
}
