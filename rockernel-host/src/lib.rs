//! Devices, buffers, streams and launches for rockernel.
//!
//! This crate is internal to rockernel and has no stable API: depend on `rockernel`.
//!
//! Each layer uses only those below it. "The host" in docs/architecture.md explains how they work together.
//!
//! | Layer | Job |
//! |---|---|
//! | `api` | The typed handles, and every check of their arguments. |
//! | `services` | What a running kernel asks of the host: panics, printing, hostcalls and the heap. |
//! | `runtime` | The order of commands, the lifetime of memory, and which data a failure has spoilt. |
//! | `backend` | HIP, CUDA and the emulator, in bytes and handles. |
//! | `error`, `panic`, `properties`, `sync` | What all of them share. |

mod api;
mod backend;
mod error;
mod panic;
mod properties;
mod runtime;
mod services;
mod sync;

pub use api::device::{DefaultStreamMode, Device};
#[cfg(feature = "emulator")]
pub use api::emulator;
pub use api::hostcall::HostcallHandler;
pub use api::launch::{
    Argument, Auto, Count, Dimensions, Kernel, Launch, LiteralBlock, Operand, UnsafeKernel,
};
pub use api::memory::{
    AsView, AsViewMut, Buffer, Buffer2D, Buffer3D, Download, HostRef, HostRefMut, View, View2D,
    View2DMut, View3D, View3DMut, ViewMut,
};
pub use api::module::{Arg, Entry, ForeignKernel, ForeignModule, Module, Static};
pub use api::output::CapturedOutput;
pub use api::reply::ReplySlot;
pub use api::stream::{Completion, Event, External, Graph, Stream};
pub use error::{Error, Result};
pub use panic::Panic;
pub use properties::{Attributes, DeviceKind, MemoryKind, MemoryUsage, Priority, Properties};
use rockernel_device::Bits;
