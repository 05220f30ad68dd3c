//! A device's state, which every handle shares and which lasts as long as the process.

use std::fmt;
use std::sync::OnceLock;

use super::cleanup::Lists;
use super::pool::Pool;
use super::thread::{self, Waiter};
use crate::backend::{Backend, Capabilities, Pattern, RawStream, Transfer};
use crate::sync::{Mutex, Rank};
use crate::{Error, Priority, Properties, Result};

/// An open device.
pub(crate) struct Gpu {
    /// What opens it, such as `hip:0`.
    pub name: String,
    pub backend: Box<dyn Backend>,
    pub properties: Properties,
    pub capabilities: Capabilities,
    pub(super) lists: Lists,
    pub(super) pool: Mutex<Pool>,
    /// A stream for the runtime's own small transfers.
    transfers: Mutex<Option<RawStream>>,
}

impl Gpu {
    pub(super) fn new(name: String, backend: Box<dyn Backend>) -> Self {
        Self {
            name,
            properties: backend.properties().clone(),
            capabilities: backend.capabilities(),
            backend,
            lists: Lists::new(),
            pool: Mutex::new(Rank::Pool, Pool::default()),
            transfers: Mutex::new(Rank::Transfers, None),
        }
    }

    /// Whether events and memory of either device mean something to the other.
    pub fn shares_driver_with(&self, other: &Self) -> bool {
        self.properties.kind == other.properties.kind
    }

    #[inline]
    pub(super) fn address(&self) -> usize {
        std::ptr::from_ref(self).addr()
    }

    /// Runs code that this device is waiting for, and that would hang if it waited in turn.
    pub fn while_waited_for<R>(&self, work: impl FnOnce() -> R) -> R {
        thread::keeping_waiting(Waiter::Device(self.address()), work)
    }

    /// Runs code that holds one of this device's streams, and that would hang if it submitted to that.
    pub fn while_submitting<R>(&self, work: impl FnOnce() -> R) -> R {
        thread::keeping_waiting(Waiter::Stream(self.address()), work)
    }

    /// Checks that this thread may call the driver. Everything that can block starts here.
    #[inline]
    pub fn enter(&self) -> Result<()> {
        match thread::waiter() {
            Waiter::Nobody => Ok(()),
            Waiter::Device(other) | Waiter::Stream(other) if other != self.address() => Ok(()),
            _ => Err(self.would_deadlock()),
        }
    }

    #[cold]
    fn would_deadlock(&self) -> Error {
        Error::WouldDeadlock {
            device: self.name.clone(),
        }
    }

    /// Checks that `other` is this device.
    #[inline]
    pub fn require_same(&self, other: &Self) -> Result<()> {
        if std::ptr::eq(self, other) {
            Ok(())
        } else {
            Err(self.mixed_with(other))
        }
    }

    #[cold]
    pub fn mixed_with(&self, other: &Self) -> Error {
        Error::MixedDevices {
            first: self.name.clone(),
            second: other.name.clone(),
        }
    }

    /// Runs a command on a stream that follows no other, and waits for it.
    pub fn now(&self, command: impl FnOnce(RawStream) -> Result<()>) -> Result<()> {
        self.enter()?;
        let mut transfers = self.transfers.lock();
        let stream = match *transfers {
            Some(stream) => stream,
            None => *transfers.insert(self.backend.create_stream(Priority::High)?),
        };
        command(stream)?;
        // SAFETY: the stream is never destroyed.
        unsafe { self.backend.wait_stream(stream) }
    }

    /// Writes device memory that no command is using.
    pub fn write_now(&self, address: u64, bytes: &[u8]) -> Result<()> {
        let from = bytes.as_ptr().expose_provenance() as u64;
        let transfer = Transfer::row((address, false), (from, true), bytes.len());
        // SAFETY: `now` waits for the copy while `bytes` is borrowed.
        self.now(|stream| unsafe { self.backend.copy(stream, &transfer) })
    }

    /// Reads device memory that no command is writing.
    pub fn read_now(&self, address: u64, bytes: &mut [u8]) -> Result<()> {
        let to = bytes.as_mut_ptr().expose_provenance() as u64;
        let transfer = Transfer::row((to, true), (address, false), bytes.len());
        // SAFETY: `now` waits for the copy while `bytes` is borrowed.
        self.now(|stream| unsafe { self.backend.copy(stream, &transfer) })
    }

    /// Zeroes device memory that no command is using.
    pub fn zero_now(&self, address: u64, bytes: usize) -> Result<()> {
        // SAFETY: the stream is live, and the memory is the caller's.
        self.now(|stream| unsafe { self.backend.fill(stream, address, Pattern::Byte(0), bytes) })
    }
}

impl fmt::Debug for Gpu {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)
    }
}

/// A value for each device, made on first use and found again without a lock.
pub(crate) struct PerGpu<T>(OnceLock<Box<(&'static Gpu, T, Self)>>);

impl<T> PerGpu<T> {
    pub const fn new() -> Self {
        Self(OnceLock::new())
    }

    #[inline]
    pub fn get(&self, gpu: &Gpu) -> Option<&T> {
        let mut node = self.0.get()?;
        while !std::ptr::eq(node.0, gpu) {
            node = node.2.0.get()?;
        }
        Some(&node.1)
    }

    /// Stores `value`, unless the device has one already.
    pub fn insert(&self, gpu: &'static Gpu, value: T) -> &T {
        let (mut list, mut new) = (self, Some(Box::new((gpu, value, Self::new()))));
        loop {
            let node = list
                .0
                .get_or_init(|| new.take().expect("the loop ends once it is stored"));
            if std::ptr::eq(node.0, gpu) {
                return &node.1;
            }
            list = &node.2;
        }
    }
}
