//! The types that an atomic cell can hold, and the relaxed operations on each.

use crate::Bits;

/// A type that an [`Atomic`](super::Atomic) can hold: `i32`, `u32`, `i64`, `u64`, `f32` or `f64`. The trait
/// is sealed.
#[diagnostic::on_unimplemented(
    message = "GPUs have no atomic `{Self}`",
    note = "an `Atomic` holds an `i32`, `u32`, `i64`, `u64`, `f32` or `f64`"
)]
#[allow(private_bounds, reason = "sealed, with its items out of reach")]
pub trait AtomicValue: Bits + Relaxed {}

/// An integer that an [`Atomic`](super::Atomic) can hold. The trait is sealed.
#[allow(private_bounds, reason = "sealed, with its items out of reach")]
pub trait AtomicInteger: AtomicValue + RelaxedBitwise {}

/// Relaxed operations at a scope. Each needs an aligned cell that only atomics access.
pub(super) trait Relaxed: Sized {
    const LOAD: unsafe fn(*mut Self, u32) -> Self;
    const STORE: unsafe fn(*mut Self, Self, u32);
    const COMPARE_EXCHANGE: unsafe fn(*mut Self, Self, Self, u32) -> Result<Self, Self>;
    const SWAP: Update<Self>;
    const ADD: Update<Self>;
    const SUB: Update<Self>;
    const MINIMUM: Update<Self>;
    const MAXIMUM: Update<Self>;
}

/// The part of [`Relaxed`] that only integers have.
pub(super) trait RelaxedBitwise: Sized {
    const AND: Update<Self>;
    const OR: Update<Self>;
    const XOR: Update<Self>;
}

/// Takes the cell, the operand and the scope, and returns what the cell held.
pub(super) type Update<T> = unsafe fn(*mut T, T, u32) -> T;

/// Declares the marker `__rockernel_atomic_OPERATION_TYPE`, and evaluates to a function that calls it.
macro_rules! operation {
    ($name:literal, $ty:ident, ($($arg:ident),*) $(-> $ret:ty)?) => {{
        #[cfg(gpu)]
        #[inline(always)]
        unsafe fn call(cell: *mut $ty, $($arg: $ty,)* scope: u32) $(-> $ret)? {
            unsafe extern "C" {
                #[link_name = concat!("__rockernel_atomic_", $name, "_", stringify!($ty))]
                fn marker(cell: *mut $ty, $($arg: $ty,)* scope: u32) $(-> $ret)?;
            }
            // SAFETY: the caller passes an aligned cell that only atomics access.
            unsafe { marker(cell, $($arg,)* scope) }
        }
        #[cfg(not(gpu))]
        unsafe fn call(_: *mut $ty, $($arg: $ty,)* _: u32) $(-> $ret)? {
            let _ = ($($arg,)*);
            crate::marker::called_on_host()
        }
        call
    }};
    ($name:literal, $ty:ident) => {
        operation!($name, $ty, (value) -> $ty)
    };
}

macro_rules! values {
    ($($ty:ident),*) => {$(
        impl AtomicValue for $ty {}

        impl Relaxed for $ty {
            const LOAD: unsafe fn(*mut $ty, u32) -> $ty = operation!("load", $ty, () -> $ty);
            const STORE: unsafe fn(*mut $ty, $ty, u32) = operation!("store", $ty, (value));
            const COMPARE_EXCHANGE: unsafe fn(*mut $ty, $ty, $ty, u32) -> Result<$ty, $ty> =
                |cell, current, new, scope| {
                    let exchange = operation!("cas", $ty, (current, new) -> $ty);
                    // SAFETY: the caller passes an aligned cell that only atomics access.
                    let held = unsafe { exchange(cell, current, new, scope) };
                    if held.to_ne_bytes() == current.to_ne_bytes() { Ok(held) } else { Err(held) }
                };
            const SWAP: Update<$ty> = operation!("swap", $ty);
            const ADD: Update<$ty> = operation!("add", $ty);
            const SUB: Update<$ty> = operation!("sub", $ty);
            const MINIMUM: Update<$ty> = operation!("min", $ty);
            const MAXIMUM: Update<$ty> = operation!("max", $ty);
        }
    )*};
}

macro_rules! integers {
    ($($ty:ident),*) => {$(
        impl AtomicInteger for $ty {}

        impl RelaxedBitwise for $ty {
            const AND: Update<$ty> = operation!("and", $ty);
            const OR: Update<$ty> = operation!("or", $ty);
            const XOR: Update<$ty> = operation!("xor", $ty);
        }
    )*};
}

values!(i32, u32, i64, u64, f32, f64);
integers!(i32, u32, i64, u64);
