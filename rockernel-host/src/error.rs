//! Everything that can go wrong on the host.

use std::fmt;
use std::ops::Range;
use std::time::Duration;

use crate::{MemoryKind, Panic};

/// The result of a call to rockernel.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a call failed. The message names the cause and the remedy.
///
/// `Debug` prints the same message, so that it also shows when `main` returns the error.
///
/// ```
/// let gpu = rockernel::Device::auto()?;
/// let error = gpu.zeros::<u8>(10)?.view(5..20).unwrap_err();
/// assert!(matches!(error, rockernel::Error::OutOfRange { len: 10, .. }));
/// # Ok::<(), rockernel::Error>(())
/// ```
#[derive(Clone, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message shows what its fields hold")]
pub enum Error {
    /// A device's name is not understood.
    #[error(
        "`{name}` does not name a device: {reason}; use `hip:N`, `cuda:N`, `emu:gfx1100` or \
         `emu:gfx942`"
    )]
    #[non_exhaustive]
    DeviceName { name: String, reason: String },

    /// An environment variable's value is not understood.
    #[error("{name} is `{value}`: {reason}")]
    #[non_exhaustive]
    Setting {
        name: &'static str,
        value: String,
        reason: String,
    },

    /// A GPU vendor's library cannot be loaded.
    #[error("cannot load {library}: {reason}; {remedy}")]
    #[non_exhaustive]
    Library {
        library: &'static str,
        reason: String,
        remedy: String,
    },

    /// There is no such GPU.
    #[error("cannot open {name}: {reason}")]
    #[non_exhaustive]
    NoDevice { name: String, reason: String },

    /// The driver refused a call.
    #[error("{call} failed with {name} ({code}); {remedy}")]
    #[non_exhaustive]
    Driver {
        call: &'static str,
        code: i32,
        name: String,
        remedy: String,
    },

    /// The device, its driver or the situation does not allow this.
    #[error("{what}; {remedy}")]
    #[non_exhaustive]
    Unsupported { what: String, remedy: String },

    /// An argument is wrong on any device, in a way that no other variant names.
    #[error("{what}; {remedy}")]
    #[non_exhaustive]
    #[doc(alias = "hipErrorInvalidValue")]
    InvalidValue { what: String, remedy: String },

    /// An allocation failed, even after the pool was emptied.
    #[error(
        "out of {kind} memory on {device}: {requested} bytes requested{}; drop some buffers or \
         work in smaller pieces",
        .free.map(|free| format!(" with {free} free")).unwrap_or_default()
    )]
    #[non_exhaustive]
    OutOfMemory {
        device: String,
        kind: MemoryKind,
        requested: usize,
        free: Option<usize>,
    },

    /// A size does not fit the address space.
    #[error(
        "{extent:?} elements of {element_bytes} bytes overflow the largest possible size; check \
         how the size was computed"
    )]
    #[non_exhaustive]
    SizeOverflow {
        extent: Vec<usize>,
        element_bytes: usize,
    },

    /// A range is not inside a buffer.
    #[error(
        "the range {range:?} is not within the {len} {unit} of the buffer; keep it in 0..{len}"
    )]
    #[non_exhaustive]
    OutOfRange {
        range: Range<usize>,
        len: usize,
        unit: &'static str,
    },

    /// The two sides of a copy differ in size.
    #[error("cannot copy {from:?} elements into {to:?}; take views of equal size")]
    #[non_exhaustive]
    SizeMismatch { from: Vec<usize>, to: Vec<usize> },

    /// The two sides of a copy overlap.
    #[error("the copy from {from:?} to {to:?} overlaps itself; copy through a second buffer")]
    #[non_exhaustive]
    Overlap {
        from: Range<usize>,
        to: Range<usize>,
    },

    /// Rows or planes would overlap.
    #[error("a pitch of {pitch} elements is below the width of {width}; give at least the width")]
    #[non_exhaustive]
    Pitch { pitch: usize, width: usize },

    /// Memory starts at an address that its use does not allow.
    #[error(
        "{what} starts at {address:#x}, which is not a multiple of {alignment}; start it at a \
         multiple of {alignment} bytes"
    )]
    #[non_exhaustive]
    Misaligned {
        what: String,
        address: u64,
        alignment: usize,
    },

    /// Memory is not of the kind that its use needs.
    #[error("{what} cannot be in {kind} memory; {remedy}")]
    #[non_exhaustive]
    WrongMemory {
        what: String,
        kind: MemoryKind,
        remedy: String,
    },

    /// One operation names two devices.
    #[error(
        "one operation uses both {first} and {second}; copy the data to one device first, and use \
         that device's streams"
    )]
    #[non_exhaustive]
    MixedDevices { first: String, second: String },

    /// A graph would use memory to which the host holds a reference.
    #[error("the graph uses memory that the host has borrowed; drop the host's reference first")]
    #[non_exhaustive]
    Borrowed,

    /// A launch's grid, workgroup, LDS or stack is beyond a limit.
    #[error("cannot launch `{kernel}`: {reason}")]
    #[non_exhaustive]
    Launch { kernel: String, reason: String },

    /// A foreign kernel's arguments do not match its metadata.
    #[error("wrong arguments for `{kernel}`: {reason}; pass what its source declares")]
    #[non_exhaustive]
    Arguments { kernel: String, reason: String },

    /// No image suits the GPU.
    #[error("{module} has no code for {target}, only for [{}]; {remedy}", .built.join(", "))]
    #[non_exhaustive]
    NoCode {
        module: String,
        target: String,
        built: Vec<String>,
        remedy: String,
    },

    /// GPU code is corrupt, was not built, or does not match the host's.
    #[error("{reason}")]
    #[non_exhaustive]
    BadCode { reason: String },

    /// A module has no kernel or static of this name.
    #[error("{module} has no {what} `{name}`; it has [{}]", .known.join(", "))]
    #[non_exhaustive]
    NoSymbol {
        module: String,
        what: &'static str,
        name: String,
        known: Vec<String>,
    },

    /// A kernel panicked. The device stays usable.
    #[error("{0}")]
    Panic(Box<Panic>),

    /// A kernel did something that the device does not allow.
    #[error("{report}")]
    #[non_exhaustive]
    Fault { report: String },

    /// A stream's callback panicked.
    #[error("a stream's callback panicked: {message}")]
    #[non_exhaustive]
    Callback { message: String },

    /// What a kernel has printed could not be written.
    #[error(
        "cannot write a kernel's output to {stream}: {source}; send it somewhere that takes it, or \
         capture it with `CapturedOutput`"
    )]
    #[non_exhaustive]
    Output {
        stream: &'static str,
        source: std::sync::Arc<std::io::Error>,
    },

    /// Host code that a device is waiting for tried to use that device.
    #[error(
        "a callback or hostcall handler cannot use {device}, which is waiting for it; hand the \
         work to another thread"
    )]
    #[non_exhaustive]
    WouldDeadlock { device: String },

    /// A wait reached its time limit.
    #[error("the work did not end within {limit:?}; wait again, or look for an endless loop")]
    #[non_exhaustive]
    Timeout { limit: Duration },

    /// The error of a library that is built on rockernel, where a call or a closure returns this type.
    #[error(transparent)]
    Other(std::sync::Arc<dyn std::error::Error + Send + Sync>),
}

impl Error {
    pub(crate) fn unsupported(what: impl fmt::Display, remedy: &'static str) -> Self {
        let (what, remedy) = (what.to_string(), remedy.into());
        Self::Unsupported { what, remedy }
    }

    pub(crate) fn invalid_value(what: impl fmt::Display, remedy: &'static str) -> Self {
        let (what, remedy) = (what.to_string(), remedy.into());
        Self::InvalidValue { what, remedy }
    }

    pub(crate) fn bad_code(reason: impl fmt::Display) -> Self {
        let reason = reason.to_string();
        Self::BadCode { reason }
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
