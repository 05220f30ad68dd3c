//! The atomic cell.
//!
//! Every operation is a relaxed one between fences. LLVM drops the ordering of some atomic
//! instructions on NVIDIA, and keeps that of fences on every target.

use core::cell::UnsafeCell;

use super::value::Update;
use super::{AtomicInteger, AtomicValue, Ordering, Scope, fence};

/// A number that all work-items can update at once.
///
/// A kernel takes `&[Atomic<T>]`, for which the host passes `&mut Buffer<T>`, or keeps them in
/// [`Shared`](crate::Shared) memory. Operations are relaxed and have device scope; [`with`](Self::with)
/// chooses otherwise. Integers wrap on overflow.
///
/// ```
/// use rockernel::prelude::*;
///
/// fn track_largest(values: &[f32], largest: &[Atomic<f32>]) {
///     for i in grid::stride(values.len()) {
///         largest[0].fetch_max(values[i]);
///     }
/// }
/// ```
#[derive(Debug)]
#[repr(transparent)]
pub struct Atomic<T>(UnsafeCell<T>);

// SAFETY: the cell is only accessed atomically.
unsafe impl<T: AtomicValue> Sync for Atomic<T> {}

/// An [`Atomic`] with the ordering and scope that [`Atomic::with`] was given.
///
/// Of the ordering, a load uses only the acquiring half and a store only the releasing half.
#[derive(Clone, Copy, Debug)]
pub struct Ordered<'a, T> {
    cell: &'a Atomic<T>,
    ordering: Ordering,
    scope: Scope,
}

impl<T: AtomicValue> Atomic<T> {
    /// A cell that holds `value`.
    pub const fn new(value: T) -> Self {
        Self(UnsafeCell::new(value))
    }

    /// The cell at an address.
    ///
    /// # Safety
    ///
    /// `cell` must be aligned and live for `'a`, and meanwhile be accessed only atomically. In pinned
    /// or managed memory, only operations at [`Scope::System`] are reliable.
    #[inline(always)]
    pub const unsafe fn from_ptr<'a>(cell: *mut T) -> &'a Self {
        // SAFETY: the types have one layout, and the caller vouches for the rest.
        unsafe { &*cell.cast() }
    }

    /// The address of the value.
    #[inline(always)]
    pub const fn as_ptr(&self) -> *mut T {
        self.0.get()
    }

    /// The same cell, for operations with another ordering and scope.
    #[inline(always)]
    pub fn with(&self, ordering: Ordering, scope: Scope) -> Ordered<'_, T> {
        Ordered {
            cell: self,
            ordering,
            scope,
        }
    }

    #[inline(always)]
    fn ordered(&self) -> Ordered<'_, T> {
        self.with(Ordering::Relaxed, Scope::Device)
    }
}

impl<T: AtomicValue> Ordered<'_, T> {
    #[inline(always)]
    fn ordered(&self) -> &Self {
        self
    }

    /// Runs a relaxed operation between the fences that the ordering asks of it.
    #[inline(always)]
    fn fenced<R>(&self, reads: bool, writes: bool, operation: impl FnOnce(*mut T, u32) -> R) -> R {
        use Ordering::{AcqRel, Acquire, Release, SeqCst};
        match self.ordering {
            SeqCst => fence(SeqCst, self.scope),
            Release | AcqRel if writes => fence(Release, self.scope),
            _ => {}
        }
        let result = operation(self.cell.as_ptr(), self.scope as u32);
        if reads && matches!(self.ordering, Acquire | AcqRel | SeqCst) {
            fence(Acquire, self.scope);
        }
        result
    }

    #[inline(always)]
    fn update(&self, update: Update<T>, value: T) -> T {
        // SAFETY: the address is that of an `Atomic`.
        self.fenced(true, true, |cell, scope| unsafe {
            update(cell, value, scope)
        })
    }
}

/// Defines the operations, which [`Atomic`] and [`Ordered`] have alike.
macro_rules! operations {
    ($cell:ty) => {
        impl<T: AtomicValue> $cell {
            /// Reads the value.
            #[inline(always)]
            pub fn load(&self) -> T {
                // SAFETY: the address is that of an `Atomic`.
                let load = |cell, scope| unsafe { T::LOAD(cell, scope) };
                self.ordered().fenced(true, false, load)
            }

            /// Writes the value.
            #[inline(always)]
            pub fn store(&self, value: T) {
                // SAFETY: the address is that of an `Atomic`.
                let store = |cell, scope| unsafe { T::STORE(cell, value, scope) };
                self.ordered().fenced(false, true, store)
            }

            /// Writes `new` if the cell holds the same bits as `current`, and returns what it held.
            ///
            /// # Errors
            ///
            /// What the cell held, if that was not `current`.
            #[doc(alias = "atomicCAS")]
            #[inline(always)]
            pub fn compare_exchange(&self, current: T, new: T) -> Result<T, T> {
                let exchange = |cell, scope| {
                    // SAFETY: the address is that of an `Atomic`.
                    unsafe { T::COMPARE_EXCHANGE(cell, current, new, scope) }
                };
                self.ordered().fenced(true, true, exchange)
            }

            updates! {
                swap = SWAP, "atomicExch", "Writes `value`";
                fetch_add = ADD, "atomicAdd", "Adds `value`";
                fetch_sub = SUB, "atomicSub", "Subtracts `value`";
                fetch_min = MINIMUM, "atomicMin", "Keeps the smaller value, ignoring a NaN";
                fetch_max = MAXIMUM, "atomicMax", "Keeps the larger value, ignoring a NaN";
            }
        }

        impl<T: AtomicInteger> $cell {
            updates! {
                fetch_and = AND, "atomicAnd", "Clears the bits that are clear in `value`";
                fetch_or = OR, "atomicOr", "Sets the bits that are set in `value`";
                fetch_xor = XOR, "atomicXor", "Flips the bits that are set in `value`";
            }
        }
    };
}

macro_rules! updates {
    ($($method:ident = $update:ident, $alias:literal, $doc:literal;)*) => {$(
        #[doc = concat!($doc, ", and returns what the cell held.")]
        #[doc(alias = $alias)]
        #[inline(always)]
        pub fn $method(&self, value: T) -> T {
            self.ordered().update(T::$update, value)
        }
    )*};
}

operations!(Atomic<T>);
operations!(Ordered<'_, T>);
