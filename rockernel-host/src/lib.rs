//! Devices, buffers, streams and launches for rockernel.
//!
//! This crate is internal to rockernel and has no stable API: depend on `rockernel`.
//!
//! | Layer | Modules | Job |
//! |---|---|---|
//! | handles | `device`, `memory`, `stream`, `launch`, `module` | the typed API, and every check |
//! | state | `gpu`, `order`, `resource`, `talk` | the pool, ordering, deferred frees, failures |
//! | back ends | `backend` | HIP, CUDA and the emulator, in bytes and handles |

mod backend;
mod device;
#[cfg(feature = "emulator")]
pub mod emulator;
mod error;
mod faults;
mod gpu;
mod launch;
mod memory;
mod module;
mod order;
mod properties;
mod resource;
mod stream;
mod talk;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use device::{DefaultStreamMode, Device};
pub use error::{Error, Result};
pub use launch::{
    Argument, Auto, Count, Dimensions, Kernel, Launch, LiteralBlock, Operand, UnsafeKernel,
};
pub use memory::{
    AsView, AsViewMut, Buffer, Buffer2D, Buffer3D, Download, HostRef, HostRefMut, View, View2D,
    View2DMut, View3D, View3DMut, ViewMut,
};
pub use module::{Arg, Entry, ForeignKernel, ForeignModule, Module, Static};
pub use properties::{Attributes, DeviceKind, MemoryKind, MemoryUsage, Priority, Properties};
use rockernel_device::Bits;
pub use stream::{Completion, Event, External, Graph, Stream};
pub use talk::{CapturedOutput, HostcallHandler, Panic, ReplySlot};

/// Locks a mutex. No state here is left half-changed by a panic, so poison means nothing.
#[inline(always)]
fn lock<T: ?Sized>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
