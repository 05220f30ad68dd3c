//! The types that a kernel's parameters can have.

use super::Fingerprint;
use super::kind::{self, Kind};
use crate::Bits;
use crate::atomic::{Atomic, AtomicValue};

/// A type that a kernel can take as a parameter.
///
/// # Safety
///
/// Given what [`Kind`](Self::Kind) promises, safe code must not be able to cause undefined behaviour
/// with the value that each work-item gets from [`from_raw`](Self::from_raw).
#[diagnostic::on_unimplemented(
    message = "a kernel cannot take `{Self}` as a parameter",
    label = "the host has no way to pass this",
    note = "to read a buffer take `&[T]`; to write one take `Disjoint<T>`, `Scatter<T>` or `&[Atomic<T>]`",
    note = "for rows take `Slice2D<T>`, `Disjoint2D<T>` or `Scatter2D<T>`",
    note = "take anything else by value: a number, a `bool`, an array, or a `#[repr(C)]` struct \
        with `#[derive(Bits, Clone, Copy)]`",
    note = "the `T` of a buffer must be `Bits`, and that of an `Atomic` an `i32`, `u32`, `i64`, `u64`, `f32` or `f64`"
)]
pub unsafe trait Param {
    /// What the host passes.
    type Kind: Kind;
    /// This type, borrowing for `'a`.
    type At<'a>;
    /// Tells this type from every other one.
    const FINGERPRINT: Fingerprint;
    /// What the host must check a buffer's address to be a multiple of, beyond its elements' alignment.
    const ADDRESS_ALIGN: usize = 1;
    /// What the host must check a buffer's length, or a plane's width and height, to be multiples of.
    const MULTIPLE: [usize; 2] = [1, 1];
    /// Whether only an `unsafe fn` kernel may take it.
    const NEEDS_UNSAFE: bool = false;

    /// Makes the parameter.
    ///
    /// # Safety
    ///
    /// Call it once in each work-item, on what the host passed, with an `'a` that ends with the kernel.
    unsafe fn from_raw<'a>(raw: <Self::Kind as Kind>::Raw) -> Self::At<'a>;
}

/// Consecutive elements on the device.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct RawSlice<T> {
    /// Aligned and not null, even where there are no elements.
    pub start: *mut T,
    /// The number of elements. Neither it nor the size in bytes exceeds `isize::MAX`.
    pub len: usize,
}

impl<T> RawSlice<T> {
    /// How many elements from the start it can reach, and how many are in a row.
    #[inline(always)]
    pub(super) fn reach(&self) -> [usize; 2] {
        [self.len; 2]
    }

    /// The length, with its bound known to the optimiser.
    #[inline(always)]
    pub(crate) fn len(&self) -> usize {
        // SAFETY: the host keeps to the bound that the field states.
        unsafe {
            core::hint::assert_unchecked(self.len <= isize::MAX as usize / size_of::<T>().max(1))
        };
        self.len
    }
}

/// Rows of elements on the device.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct RawPlane<T> {
    /// Aligned and not null, even where there are no elements.
    pub start: *mut T,
    /// The elements in a row.
    pub width: u32,
    /// The number of rows.
    pub height: u32,
    /// The elements from the start of one row to the start of the next: at least `width`.
    pub pitch: u32,
    /// Zero.
    pub reserved: u32,
}

impl<T> RawPlane<T> {
    /// At least as many elements as it can reach from the start, and how many are in a row.
    #[inline(always)]
    pub(super) fn reach(&self) -> [usize; 2] {
        [
            self.pitch as usize * self.height as usize,
            self.width as usize,
        ]
    }
}

// SAFETY: any bytes are a `T`.
#[diagnostic::do_not_recommend]
unsafe impl<T: Bits> Param for T {
    type Kind = kind::Value<T>;
    type At<'a> = T;
    const FINGERPRINT: Fingerprint = Fingerprint::new("value").and(T::LAYOUT);

    #[inline(always)]
    unsafe fn from_raw<'a>(raw: T) -> Self::At<'a> {
        raw
    }
}

// SAFETY: any byte gives a valid `bool`.
#[diagnostic::do_not_recommend]
unsafe impl Param for bool {
    type Kind = kind::Flag;
    type At<'a> = bool;
    const FINGERPRINT: Fingerprint = Fingerprint::new("bool");

    #[inline(always)]
    unsafe fn from_raw<'a>(raw: u8) -> Self::At<'a> {
        raw != 0
    }
}

// SAFETY: `kind::Read` promises what a shared slice needs.
#[diagnostic::do_not_recommend]
unsafe impl<T: Bits> Param for &[T] {
    type Kind = kind::Read<T>;
    type At<'a> = &'a [T];
    const FINGERPRINT: Fingerprint = Fingerprint::new("slice").and(T::LAYOUT);

    #[inline(always)]
    unsafe fn from_raw<'a>(raw: RawSlice<T>) -> Self::At<'a> {
        // SAFETY: the elements are initialised, and nobody writes them while the kernel runs.
        unsafe { core::slice::from_raw_parts(raw.start, raw.len()) }
    }
}

// SAFETY: nothing else reaches the elements, and this reaches them only atomically.
#[diagnostic::do_not_recommend]
unsafe impl<T: AtomicValue> Param for &[Atomic<T>] {
    type Kind = kind::Atomics<T>;
    type At<'a> = &'a [Atomic<T>];
    const FINGERPRINT: Fingerprint = Fingerprint::new("atomics").and(T::LAYOUT);

    #[inline(always)]
    unsafe fn from_raw<'a>(raw: RawSlice<T>) -> Self::At<'a> {
        // SAFETY: `Atomic<T>` has the layout of `T`, and the elements outlive the kernel.
        unsafe { core::slice::from_raw_parts(raw.start.cast(), raw.len()) }
    }
}

macro_rules! pointers {
    ($($pointer:ty = $kind:ident),*) => {$(
        // SAFETY: safe code can do nothing with a raw pointer.
        #[diagnostic::do_not_recommend]
        unsafe impl<T: 'static> Param for $pointer {
            type Kind = kind::$kind<T>;
            type At<'a> = $pointer;
            const FINGERPRINT: Fingerprint = Fingerprint::of::<T>(stringify!($kind));
            const NEEDS_UNSAFE: bool = true;

            #[inline(always)]
            unsafe fn from_raw<'a>(raw: $pointer) -> Self::At<'a> {
                raw
            }
        }
    )*};
}

pointers!(*const T = ConstPointer, *mut T = MutPointer);
