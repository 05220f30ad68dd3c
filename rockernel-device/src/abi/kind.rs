//! What a parameter asks of the host.
//!
//! Several parameter types can share a kind: `Disjoint<T>` and `Scatter<T>` both ask for [`Write`].

use core::marker::PhantomData;

use super::{RawPlane, RawSlice};
use crate::{Bits, hint};

/// What the host puts in the argument block for a parameter, and what it promises about it.
pub trait Kind: 'static {
    /// The bytes in the argument block. The type has no padding.
    type Raw: Copy;

    /// Tells the build what the host promises, so that it can optimise by it.
    ///
    /// # Safety
    ///
    /// Call it in a kernel, on what the host passed.
    #[inline(always)]
    unsafe fn announce(_raw: &Self::Raw) {}
}

macro_rules! kinds {
    ($($(#[$doc:meta])* $name:ident<T $(: $bound:path)?> = $raw:ty $(, written = $written:literal)?;)*) => {$(
        $(#[$doc])*
        #[derive(Debug)]
        pub struct $name<T>(PhantomData<fn() -> T>);

        impl<T: 'static $(+ $bound)?> Kind for $name<T> {
            type Raw = $raw;
            $(
                #[inline(always)]
                unsafe fn announce(raw: &$raw) {
                    // SAFETY: the kind promises both.
                    unsafe {
                        let [len, width] = raw.reach();
                        hint::buffer(raw.start.cast(), len, width, size_of::<T>());
                        if !$written {
                            hint::read_only(raw.start.cast());
                        }
                    }
                }
            )?
        }
    )*};
}

kinds! {
    /// A value, copied.
    Value<T: Bits> = T;
    /// Elements that nobody writes during the launch.
    Read<T: Bits> = RawSlice<T>, written = false;
    /// Elements that nothing but this parameter reaches during the launch.
    Write<T: Bits> = RawSlice<T>, written = true;
    /// As [`Write`], in the GPU's own memory: native atomics fail silently on pinned or managed memory.
    Atomics<T: Bits> = RawSlice<T>, written = true;
    /// As [`Read`], in rows.
    Read2D<T: Bits> = RawPlane<T>, written = false;
    /// As [`Write`], in rows.
    Write2D<T: Bits> = RawPlane<T>, written = true;
    /// A `*const T`, about which the host promises nothing.
    ConstPointer<T> = *const T;
    /// A `*mut T`, about which the host promises nothing.
    MutPointer<T> = *mut T;
    /// A cell in the GPU's own memory, which nothing but this parameter reaches.
    Once<T: Bits> = *mut crate::services::wire::ReplyCell<T>;
}

/// The number of a host closure from `In` to `Out`, which lives until the launch ends.
#[derive(Debug)]
pub struct Call<In, Out>(PhantomData<fn(In) -> Out>);

impl<In: Bits, Out: Bits> Kind for Call<In, Out> {
    type Raw = u32;
}

/// A `bool`, as a byte that is zero for `false`.
#[derive(Debug)]
pub struct Flag;

impl Kind for Flag {
    type Raw = u8;
}
