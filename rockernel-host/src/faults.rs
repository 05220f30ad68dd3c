//! Failures that wait to be reported.

use std::sync::Mutex;

use crate::{Error, lock};

/// The failure of one stream's work that no wait has returned yet.
#[derive(Debug, Default)]
pub(crate) struct Faults(Mutex<Option<Error>>);

impl Faults {
    /// Adds a failure, unless an earlier one waits: that one is the likely cause, and one wait
    /// should leave the stream clean.
    pub fn push(&self, error: Error) {
        lock(&self.0).get_or_insert(error);
    }

    pub fn take(&self) -> Option<Error> {
        lock(&self.0).take()
    }

    pub fn is_empty(&self) -> bool {
        lock(&self.0).is_none()
    }
}

/// What a caught panic said.
pub(crate) fn panic_message(panic: &(dyn std::any::Any + Send)) -> &str {
    let owned = panic.downcast_ref::<String>().map(String::as_str);
    owned
        .or(panic.downcast_ref().copied())
        .unwrap_or("no message")
}
