//! Which failures a wait must report.

use std::collections::VecDeque;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{AcqRel, Acquire};
use std::sync::{Arc, OnceLock};

use super::Queue;
use crate::faults::Faults;
use crate::gpu::Gpu;
use crate::talk::{Channel, Replay};
use crate::{Error, Result};

/// The most edges to one ledger. A wait for older work may leave a failure to a later wait.
const MAX_EDGES: usize = 64;

/// Where the failures of one stream or graph are found. A graph's tickets are the numbers of its replays.
#[derive(Default)]
pub(crate) struct Ledger {
    pub faults: Arc<Faults>,
    channel: OnceLock<Channel>,
    /// The commands up to this ticket have ended, and left nothing to report.
    settled: AtomicU64,
}

impl Ledger {
    #[inline]
    pub fn channel(&self, gpu: &'static Gpu) -> Result<&Channel> {
        if let Some(channel) = self.channel.get() {
            return Ok(channel);
        }
        let channel = Channel::new(gpu)?;
        Ok(self.channel.get_or_init(|| channel))
    }

    /// Readies a graph's channel, if it has one, for a replay on `queue`.
    pub fn replay(&self, queue: &Arc<Queue>) -> Result<Option<Replay>> {
        let replay = self.channel.get().map(|channel| channel.replay(queue));
        replay.transpose()
    }

    /// Writes out what kernels have printed, for a wait that fails without getting as far as [`Ledger::take`].
    pub fn flush(&self) {
        self.channel.get().inspect(|channel| channel.flush());
    }

    /// Whether the commands up to `ticket`, which have ended, left no failure.
    pub fn is_clean(&self, ticket: u64) -> bool {
        let channel = self.channel.get();
        channel.is_none_or(|channel| channel.is_clean(ticket)) && self.faults.is_empty()
    }

    /// Takes the failure of a command up to `ticket`.
    pub fn take(&self, ticket: u64) -> Result<()> {
        let fault = self.faults.take();
        let panic = self.channel.get().map_or(Ok(()), |channel| {
            if let Some(Error::Fault { .. }) = fault {
                channel.note_fault();
            }
            channel.finish(ticket)
        });
        fault.map_or(panic, Err)
    }

    #[inline]
    pub fn settled(&self) -> u64 {
        self.settled.load(Acquire)
    }

    pub fn settle(&self, ticket: u64) {
        self.settled.fetch_max(ticket, AcqRel);
    }
}

/// From the ticket `since` on, a stream follows another's commands up to `upto`.
#[derive(Clone, Copy)]
struct Edge {
    since: u64,
    upto: u64,
}

/// A ledger that waits for one stream cover.
struct Covered {
    ledger: Arc<Ledger>,
    /// The first and the latest ones, in order. It is never empty.
    edges: VecDeque<Edge>,
    /// The last ticket that followed the ledger up to its latest edge.
    until: u64,
}

impl Covered {
    fn upto(&self) -> u64 {
        self.edges.back().map_or(0, |edge| edge.upto)
    }
}

/// The other ledgers that a wait for one stream covers.
#[derive(Default)]
pub(super) struct Covers(Vec<Covered>);

impl Covers {
    pub fn add(&mut self, since: u64, ledger: &Arc<Ledger>, upto: u64) {
        self.0.retain(|known| known.ledger.settled() < known.upto());
        let edge = Edge { since, upto };
        match self
            .0
            .iter_mut()
            .find(|known| Arc::ptr_eq(&known.ledger, ledger))
        {
            Some(known) if upto < known.upto() => {}
            Some(known) => {
                known.until = since;
                if upto > known.upto() {
                    known.edges.push_back(edge);
                }
                if known.edges.len() > MAX_EDGES {
                    known.edges.remove(1);
                }
            }
            None => self.0.push(Covered {
                ledger: ledger.clone(),
                edges: [edge].into(),
                until: since,
            }),
        }
    }

    /// What has ended once `ticket` has.
    pub fn at(&self, ticket: u64) -> Vec<(Arc<Ledger>, u64)> {
        let covered = |Covered { ledger, edges, .. }: &Covered| {
            let edge = edges.iter().rfind(|edge| edge.since <= ticket)?;
            (ledger.settled() < edge.upto).then(|| (ledger.clone(), edge.upto))
        };
        self.0.iter().filter_map(covered).collect()
    }

    /// Forgets what a wait for `ticket` has found clean.
    pub fn settle(&mut self, ticket: u64) {
        self.0.retain(|known| known.until > ticket);
    }
}
