//! How a kernel talks to the host: panics, printing, hostcalls, replies, and the heap.
//!
//! [`wire`] and [`text`] are the formats, which the host and the build use too.

#[cfg(not(gpu))]
pub mod core_layout;
#[cfg(gpu)]
pub(crate) mod heap;
mod hostcall;
#[cfg(gpu)]
pub(crate) mod numbers;
#[cfg(gpu)]
pub mod print;
mod reply;
mod ring;
pub mod text;
pub(crate) mod waiting;
mod wave;
pub mod wire;

pub use hostcall::Hostcall;
pub use reply::Reply;
pub(crate) use waiting::end_if_failed;
pub use waiting::spin_until;

use crate::abi::Header;
use crate::atomic::{Atomic, AtomicValue, Ordered, Ordering, Scope};
use crate::marker;

marker::markers! {
    safe fn global_pointer(address: u64) -> *mut u8;
    /// Tells the build that the host must serve the ring of each kernel that can get here.
    safe fn needs_ring();
    /// Tells the build that the host must give a heap to each kernel that can get here.
    #[cfg(gpu)]
    safe fn needs_heap();
}

/// A pointer that the compiler knows to be neither to the stack nor to LDS.
#[inline(always)]
pub(crate) fn global<T>(address: u64) -> *mut T {
    global_pointer(address).cast()
}

/// The running launch's context.
#[inline(always)]
fn context() -> &'static wire::Context {
    context_of(Header::current())
}

/// The context of the running launch, whose header this is.
#[inline(always)]
pub(crate) fn context_of(header: &Header) -> &wire::Context {
    // SAFETY: the host keeps the context until the launch ends, and meanwhile changes none of its
    // plain fields.
    unsafe { &*global(header.context) }
}

/// A word that the host reads or writes while the kernel runs. Only loads and stores may be used
/// on it: anything else needs PCIe atomics.
///
/// # Safety
///
/// `word` must be aligned and in an outcome, a mailbox or the ring.
#[inline(always)]
pub(crate) unsafe fn shared_with_host<T: AtomicValue>(word: *mut T) -> Ordered<'static, T> {
    // SAFETY: those outlive the launch, and both sides access such words atomically.
    unsafe { Atomic::from_ptr(word) }.with(Ordering::Relaxed, Scope::System)
}
