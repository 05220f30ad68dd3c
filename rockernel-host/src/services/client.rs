//! What belongs to one opening of a device, and what every wait ends with.

use std::io::Write;
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use super::spool::{self, Spool};
use super::{exit, heap};
use crate::runtime::{Inbox, failure};
use crate::{Error, Result};

/// One thread's opening of a device, which its handle's clones and their streams share.
#[derive(Debug)]
pub(crate) struct Client {
    /// The failures that a wait for the device can return.
    pub inbox: Arc<Inbox>,
    /// Each has its own, so that the test runner shows what a test's kernels print with that test.
    pub(super) spool: Arc<Spool>,
    heap_bytes: AtomicUsize,
}

impl Client {
    pub fn new() -> Arc<Self> {
        Arc::new(Self {
            inbox: Arc::default(),
            spool: Arc::default(),
            heap_bytes: AtomicUsize::new(heap::DEFAULT_BYTES),
        })
    }

    pub fn heap_bytes(&self) -> usize {
        self.heap_bytes.load(Relaxed)
    }

    /// Sets the size of the heap for later launches, rounded up.
    pub fn set_heap_bytes(&self, bytes: usize) {
        let rounded = bytes.max(1).next_multiple_of(heap::WORD_BYTES);
        self.heap_bytes.store(rounded, Relaxed);
    }
}

/// Ends a wait that has had this outcome so far: writes out what kernels have printed, and fails if the lines of
/// these clients could not be written.
pub(crate) fn finish_wait(clients: &[&Client], outcome: Result<()>) -> Result<()> {
    for client in clients {
        client.spool.flush();
    }
    spool::await_all();
    print_abandoned_failures();
    if let Err(Error::Fault { .. } | Error::Driver { .. }) = outcome {
        exit::note_returned_fault();
    }
    outcome?;
    clients
        .iter()
        .try_for_each(|client| client.spool.take_error())
}

/// Prints the failures that nothing can return any more. The caller must hold no lock.
pub(crate) fn print_abandoned_failures() {
    if let Some(text) = failure::take_abandoned() {
        // There is nowhere else to report a closed standard error.
        _ = std::io::stderr().write_all(text.as_bytes());
    }
}
