//! Calls from a kernel to a closure on the host.

use core::marker::PhantomData;
use core::mem::MaybeUninit;

use super::ring;
use super::wire::{self, DATA_WORDS, Envelope, Purpose};
use crate::Bits;
use crate::abi::{Fingerprint, Param, kind};

/// A closure on the host that a kernel can call. The host passes `&HostcallHandler<In, Out>`.
///
/// Any work-items may call it at once, also from divergent code, and each gets its own answer. A
/// call takes microseconds, and the host answers one at a time. To pass several values, use an
/// array or a struct.
///
/// ```
/// use rockernel::prelude::*;
///
/// fn look_up(keys: &[u32], database: Hostcall<u32, f32>, values: Disjoint<f32>) {
///     for (i, value) in values {
///         *value = database.call(keys[i]);
///     }
/// }
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Hostcall<'a, In, Out> {
    handler: u32,
    launch: PhantomData<&'a fn(In) -> Out>,
}

/// A value as at least one whole word.
#[repr(C)]
union Words<T: Bits> {
    value: T,
    first: u32,
}

impl<In: Bits, Out: Bits> Hostcall<'_, In, Out> {
    /// Runs the closure on the host, and waits for its result.
    ///
    /// It is not a fence: the closure sees its argument, and no other memory of the kernel.
    ///
    /// # Panics
    ///
    /// If the closure panics.
    #[inline(always)]
    #[track_caller]
    pub fn call(&self, input: In) -> Out {
        let mut argument = MaybeUninit::<Words<In>>::zeroed();
        let mut result = MaybeUninit::<Words<Out>>::zeroed();
        // SAFETY: each union is aligned for words and for its value, and starts with that value. Its
        // size is a multiple of four, and all its bytes are initialised.
        let (sent, received) = unsafe {
            argument.as_mut_ptr().cast::<In>().write(input);
            (
                core::slice::from_raw_parts(argument.as_ptr().cast(), size_of::<In>().div_ceil(4)),
                core::slice::from_raw_parts_mut(
                    result.as_mut_ptr().cast(),
                    size_of::<Out>().div_ceil(4).max(1),
                ),
            )
        };
        if converse(self.handler, sent, received).is_none() {
            panic!("{}", wire::REFUSED);
        }
        // SAFETY: any bytes are an `Out`.
        unsafe { result.as_ptr().cast::<Out>().read() }
    }
}

/// Sends the argument and fetches the result, each in as many packets as it takes.
#[inline(always)]
fn converse(handler: u32, mut argument: &[u32], result: &mut [u32]) -> Option<()> {
    let mut envelope = Envelope {
        purpose: Purpose::Part,
        bytes: size_of::<[u32; DATA_WORDS]>() as u32,
        follows: None,
        detail: handler,
    };
    while let Some((part, rest @ [_, ..])) = argument.split_first_chunk::<DATA_WORDS>() {
        // SAFETY: the part has `DATA_WORDS`.
        envelope.follows = Some(unsafe { ring::exchange(envelope, part, &mut []) }?);
        argument = rest;
    }
    let (first, mut rest) = result.split_at_mut(result.len().min(DATA_WORDS));
    (envelope.purpose, envelope.bytes) = (Purpose::Call, size_of_val(argument) as u32);
    // SAFETY: both are cut to `DATA_WORDS`.
    envelope.follows = Some(unsafe { ring::exchange(envelope, argument, first) }?);
    (envelope.purpose, envelope.bytes) = (Purpose::Fetch, 0);
    while !rest.is_empty() {
        let part;
        (part, rest) = rest.split_at_mut(rest.len().min(DATA_WORDS));
        // SAFETY: the part has at most `DATA_WORDS`.
        envelope.follows = Some(unsafe { ring::exchange(envelope, &[], part) }?);
    }
    Some(())
}

// SAFETY: the handler's number is only sent back to the host, which checks it.
#[diagnostic::do_not_recommend]
unsafe impl<In: Bits, Out: Bits> Param for Hostcall<'_, In, Out> {
    type Kind = kind::Call<In, Out>;
    type At<'a> = Hostcall<'a, In, Out>;
    const FINGERPRINT: Fingerprint = Fingerprint::new("hostcall")
        .and(In::LAYOUT)
        .and(Out::LAYOUT);

    #[inline(always)]
    unsafe fn from_raw<'a>(handler: u32) -> Hostcall<'a, In, Out> {
        Hostcall {
            handler,
            launch: PhantomData,
        }
    }
}
