//! Reads and writes of memory that other work-items may be writing.
//!
//! In Rust a data race is undefined behaviour, so these accesses are not Rust's: the build lowers
//! them to LLVM's plain stores, and plain loads followed by `freeze`. LLVM gives a racing or
//! uninitialised load an undefined value, `freeze` fixes that to some value, and every value is
//! valid for `Bits`. Unlike relaxed atomics, neighbouring accesses still merge into wide ones.

use core::mem::MaybeUninit;

use crate::Bits;

crate::marker::markers! {
    unsafe fn frozen_copy_1(from: *const u8, to: *mut u8);
    unsafe fn frozen_copy_2(from: *const u8, to: *mut u8);
    unsafe fn frozen_copy_4(from: *const u8, to: *mut u8);
    unsafe fn frozen_copy_8(from: *const u8, to: *mut u8);
    unsafe fn frozen_copy_16(from: *const u8, to: *mut u8);
    unsafe fn nontemporal_copy_1(from: *const u8, to: *mut u8);
    unsafe fn nontemporal_copy_2(from: *const u8, to: *mut u8);
    unsafe fn nontemporal_copy_4(from: *const u8, to: *mut u8);
    unsafe fn nontemporal_copy_8(from: *const u8, to: *mut u8);
    unsafe fn nontemporal_copy_16(from: *const u8, to: *mut u8);
}

/// The values of the parameter `NONTEMPORAL`, which tells the caches that the data is used once.
const PLAIN: bool = false;
const ONCE: bool = true;

/// A local that the widest piece can be copied from and to.
#[repr(C, align(16))]
struct Wide<T>(T);

/// Copies a `T` in pieces as wide as `align`.
///
/// # Safety
///
/// Both pointers must be in bounds for a `T` and aligned to `align`, a power of two that divides its size.
#[inline(always)]
unsafe fn copy<T: Bits, const NONTEMPORAL: bool>(from: *const T, to: *mut T, align: usize) {
    let piece = align.min(16);
    // LLVM would take a lone load out of the loop, and it would lose its source line on the way.
    if size_of::<T>() == piece {
        // SAFETY: the one piece is the whole.
        return unsafe { copy_piece::<T, NONTEMPORAL>(from, to, 0, piece) };
    }
    let mut offset = 0;
    while offset < size_of::<T>() {
        // SAFETY: the size is a multiple of the alignment, so each piece is aligned and inside.
        unsafe { copy_piece::<T, NONTEMPORAL>(from, to, offset, piece) };
        offset += piece;
    }
}

/// # Safety
///
/// As for [`copy`], and one of its pieces must be `bytes` bytes at `offset`.
#[inline(always)]
unsafe fn copy_piece<T: Bits, const NONTEMPORAL: bool>(
    from: *const T,
    to: *mut T,
    offset: usize,
    bytes: usize,
) {
    // SAFETY: the caller's word.
    unsafe {
        let (from, to) = (from.cast::<u8>().add(offset), to.cast::<u8>().add(offset));
        if NONTEMPORAL {
            match bytes {
                1 => nontemporal_copy_1(from, to),
                2 => nontemporal_copy_2(from, to),
                4 => nontemporal_copy_4(from, to),
                8 => nontemporal_copy_8(from, to),
                _ => nontemporal_copy_16(from, to),
            }
        } else {
            match bytes {
                1 => frozen_copy_1(from, to),
                2 => frozen_copy_2(from, to),
                4 => frozen_copy_4(from, to),
                8 => frozen_copy_8(from, to),
                _ => frozen_copy_16(from, to),
            }
        }
    }
}

/// Reads a value that may be uninitialised, or that another work-item may be writing.
///
/// # Safety
///
/// `from` must be aligned and in bounds, and no reference may point at it.
#[inline(always)]
pub(crate) unsafe fn read<T: Bits>(from: *const T) -> T {
    let mut value = MaybeUninit::<T>::uninit();
    // SAFETY: the caller vouches for `from`; the copy sets every byte, and any bytes are a `T`.
    unsafe {
        copy::<T, PLAIN>(from, value.as_mut_ptr(), align_of::<T>());
        value.assume_init()
    }
}

/// Writes a value that another work-item may be reading or writing.
///
/// # Safety
///
/// `to` must be aligned and in bounds, and no reference may point at it.
#[inline(always)]
pub(crate) unsafe fn write<T: Bits>(to: *mut T, value: T) {
    // SAFETY: the caller vouches for `to`, and `value` is a local.
    unsafe { copy::<T, PLAIN>(&raw const value, to, align_of::<T>()) }
}

/// [`read`] in wider pieces than the type's alignment allows.
///
/// # Safety
///
/// As for `read`, and `from` must be aligned to `align`, a power of two that divides the size.
#[inline(always)]
pub(crate) unsafe fn read_wide<T: Bits>(from: *const T, align: usize) -> T {
    let mut value = Wide(MaybeUninit::<T>::uninit());
    // SAFETY: as in `read`.
    unsafe {
        copy::<T, PLAIN>(from, value.0.as_mut_ptr(), align);
        value.0.assume_init()
    }
}

/// [`write`] in wider pieces than the type's alignment allows.
///
/// # Safety
///
/// As for `write`, and `to` must be aligned to `align`, a power of two that divides the size.
#[inline(always)]
pub(crate) unsafe fn write_wide<T: Bits>(to: *mut T, value: T, align: usize) {
    let value = Wide(value);
    // SAFETY: as in `write`.
    unsafe { copy::<T, PLAIN>(&raw const value.0, to, align) }
}

/// [`read`] of a value that the caches need not keep.
///
/// # Safety
///
/// `from` must be aligned and in bounds, and no mutable reference may point at it.
#[inline(always)]
pub(crate) unsafe fn read_nontemporal<T: Bits>(from: *const T) -> T {
    let mut value = MaybeUninit::<T>::uninit();
    // SAFETY: as in `read`.
    unsafe {
        copy::<T, ONCE>(from, value.as_mut_ptr(), align_of::<T>());
        value.assume_init()
    }
}

/// [`write`] of a value that the caches need not keep.
///
/// # Safety
///
/// `to` must be aligned and in bounds, and no reference may point at it but one that it was made from.
#[inline(always)]
pub(crate) unsafe fn write_nontemporal<T: Bits>(to: *mut T, value: T) {
    // SAFETY: as in `write`.
    unsafe { copy::<T, ONCE>(&raw const value, to, align_of::<T>()) }
}

/// Panics as indexing a slice does, unless `index < len`.
#[inline(always)]
#[track_caller]
pub(crate) fn check_index(index: usize, len: usize) {
    // SAFETY: a slice of `()` takes no memory, so any length is valid.
    let units = unsafe { core::slice::from_raw_parts(core::ptr::dangling::<()>(), len) };
    units[index]
}

/// Defines `get`, `set` and their kin for a type with a `start` pointer and a `len` method.
macro_rules! accessors {
    () => {
        /// Reads an element. If another work-item writes it meanwhile, the result is some value.
        ///
        /// Like `Cell::get` it gives the value itself, so it stands for a slice's `[index]`, and not for a
        /// slice's `get`.
        ///
        /// # Panics
        ///
        /// If `index` is out of bounds.
        #[inline(always)]
        #[track_caller]
        pub fn get(&self, index: usize) -> T {
            $crate::racy::check_index(index, self.len());
            // SAFETY: just checked.
            unsafe { self.get_unchecked(index) }
        }

        /// Writes an element. If several work-items write it at once, it ends up as some value, which for
        /// an array or a struct can be a mixture of theirs.
        ///
        /// # Panics
        ///
        /// If `index` is out of bounds.
        #[inline(always)]
        #[track_caller]
        pub fn set(&self, index: usize, value: T) {
            $crate::racy::check_index(index, self.len());
            // SAFETY: just checked.
            unsafe { self.set_unchecked(index, value) }
        }

        /// [`get`](Self::get) without the bounds check.
        ///
        /// # Safety
        ///
        /// `index` must be below [`len`](Self::len).
        #[inline(always)]
        pub unsafe fn get_unchecked(&self, index: usize) -> T {
            // SAFETY: in bounds by the caller's word, and this type hands out no references.
            unsafe { $crate::racy::read(self.start.add(index)) }
        }

        /// [`set`](Self::set) without the bounds check.
        ///
        /// # Safety
        ///
        /// `index` must be below [`len`](Self::len).
        #[inline(always)]
        pub unsafe fn set_unchecked(&self, index: usize, value: T) {
            // SAFETY: in bounds by the caller's word, and this type hands out no references.
            unsafe { $crate::racy::write(self.start.add(index), value) }
        }
    };
}
pub(crate) use accessors;

/// Defines `len`, `is_empty` and `as_ptr` for a type with a `start` pointer.
macro_rules! extent {
    (|$this:ident| $len:expr) => {
        /// The number of elements.
        #[inline(always)]
        pub fn len(&self) -> usize {
            let $this = self;
            $len
        }

        /// Whether there are no elements.
        #[inline(always)]
        pub fn is_empty(&self) -> bool {
            self.len() == 0
        }

        /// The address of the first element, never null.
        #[inline(always)]
        pub fn as_ptr(&self) -> *mut T {
            self.start
        }
    };
}
pub(crate) use extent;
