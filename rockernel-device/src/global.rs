//! Cells for statics that kernels and the host both reach.

use core::cell::UnsafeCell;

use crate::{Bits, racy};

/// A value in the GPU's memory that every work-item, and the host, can read and write.
///
/// It is to a `#[global]` static what [`Scatter`](crate::Scatter) is to a buffer: it hands out values,
/// never references, so a race gives some value. [`get`](Self::get) and [`set`](Self::set) are for kernels,
/// and panic on the host, which calls the static's `read` and `write`.
///
/// ```
/// use rockernel::prelude::*;
///
/// fn weigh(weights: &[Global<f32>; 4], x: f32, class: usize) -> f32 {
///     weights[class].get() * x
/// }
/// ```
#[doc(alias("__device__", "__constant__"))]
#[derive(Debug)]
#[repr(transparent)]
pub struct Global<T>(UnsafeCell<T>);

// SAFETY: every access is one that may race.
unsafe impl<T: Bits> Sync for Global<T> {}

impl<T: Bits> Global<T> {
    /// A cell that holds `value` when its module loads.
    pub const fn new(value: T) -> Self {
        Self(UnsafeCell::new(value))
    }

    /// Reads the value.
    #[inline(always)]
    pub fn get(&self) -> T {
        // SAFETY: the cell is live, and hands out no reference to its value.
        unsafe { racy::read(self.0.get()) }
    }

    /// Writes the value.
    #[inline(always)]
    pub fn set(&self, value: T) {
        // SAFETY: the cell is live, and hands out no reference to its value.
        unsafe { racy::write(self.0.get(), value) }
    }
}

/// A pointer that kernels read and that the host can replace, under `unsafe`, between launches.
///
/// `P` is eight bytes of address: a function pointer, a reference, a raw pointer or an `Option` of the
/// first two. A function can have up to six arguments, none of which borrows.
///
/// ```
/// use rockernel::GlobalPointer;
///
/// static CALLBACK: GlobalPointer<fn(f32) -> f32> = GlobalPointer::new(|x| x + 1.0);
/// assert_eq!(CALLBACK.get()(1.0), 2.0);
/// ```
#[derive(Debug)]
#[repr(transparent)]
pub struct GlobalPointer<P>(UnsafeCell<P>);

// SAFETY: nothing writes the cell while a kernel runs, and the pointer may be shared.
unsafe impl<P: Address> Sync for GlobalPointer<P> {}

impl<P: Address> GlobalPointer<P> {
    /// A cell that holds `pointer` when its module loads.
    pub const fn new(pointer: P) -> Self {
        Self(UnsafeCell::new(pointer))
    }

    /// Reads the pointer.
    #[inline(always)]
    pub fn get(&self) -> P {
        // SAFETY: the host writes the cell only between launches, and only a valid `P`.
        unsafe { self.0.get().read() }
    }
}

/// An eight-byte address that may be shared between work-items.
#[diagnostic::on_unimplemented(
    message = "a `GlobalPointer` cannot hold a `{Self}`",
    note = "it holds a raw pointer, a `&'static T`, a function pointer of up to six arguments \
        without lifetimes, or an `Option` of those two"
)]
pub trait Address: Copy + 'static {}

impl<T: 'static> Address for *const T {}
impl<T: 'static> Address for *mut T {}
impl<T: Sync> Address for &'static T {}
impl<T: Sync> Address for Option<&'static T> {}

macro_rules! functions {
    ($(($($A:ident),*))*) => {$(
        impl<R: 'static, $($A: 'static),*> Address for fn($($A),*) -> R {}
        impl<R: 'static, $($A: 'static),*> Address for Option<fn($($A),*) -> R> {}
        impl<R: 'static, $($A: 'static),*> Address for unsafe fn($($A),*) -> R {}
        impl<R: 'static, $($A: 'static),*> Address for Option<unsafe fn($($A),*) -> R> {}
    )*};
}

functions!(()(A)(A, B)(A, B, C)(A, B, C, D)(A, B, C, D, E)(
    A, B, C, D, E, F
));
