//! Where what kernels print goes.

use std::cell::RefCell;
use std::sync::{Arc, Weak};

use super::Client;
use super::spool::{self, Spool, StandardStream};
use crate::sync::{Mutex, Rank};

thread_local! {
    /// This thread's captures, the innermost last.
    static CAPTURES: RefCell<Vec<Weak<Captured>>> = const { RefCell::new(Vec::new()) };
}

/// The text that has been printed to each [`StandardStream`].
#[derive(Debug)]
pub(crate) struct Captured(Mutex<[String; 2]>);

impl Captured {
    /// Takes the output of the calling thread's launches, for as long as the result lives.
    pub fn start() -> Arc<Self> {
        let captured = Arc::new(Self(Mutex::new(Rank::Spool, Default::default())));
        CAPTURES.with_borrow_mut(|captures| {
            captures.retain(|capture| capture.strong_count() > 0);
            captures.push(Arc::downgrade(&captured));
        });
        captured
    }

    pub fn take(&self, stream: StandardStream) -> String {
        std::mem::take(&mut self.0.lock()[stream as usize])
    }
}

/// Where one launch's output goes: to a capture while that lives, else to the process's streams.
#[derive(Clone, Debug)]
pub(super) struct Destination {
    capture: Weak<Captured>,
    spool: Arc<Spool>,
}

impl Destination {
    /// For a launch from the calling thread.
    pub fn current(client: &Client) -> Self {
        let newest = CAPTURES.try_with(|captures| {
            let captures = captures.borrow();
            captures
                .iter()
                .rfind(|capture| capture.strong_count() > 0)
                .cloned()
        });
        Self {
            capture: newest.ok().flatten().unwrap_or_default(),
            spool: client.spool.clone(),
        }
    }

    /// It never waits. It returns whether [`Destination::make_room`] should be called.
    pub fn write(&self, stream: StandardStream, text: &str) -> bool {
        match self.capture.upgrade() {
            Some(captured) => {
                captured.0.lock()[stream as usize].push_str(text);
                false
            }
            None => self.spool.push(stream, text),
        }
    }

    /// Writes out the text that is on its way.
    pub fn make_room(&self) {
        self.spool.flush();
    }

    /// Waits for the text that is on its way out by another route, which this one's could overtake.
    pub fn await_others(&self) {
        spool::await_all_but(Some(&self.spool));
    }
}
