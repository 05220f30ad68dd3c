//! Tells a graph's replays apart.
//!
//! A graph's launches have the same tags at each replay. So a replay that is submitted before a wait
//! has covered the last one gets another mailbox, and a number by which waits name it.

use std::collections::VecDeque;

use super::Panic;
use super::launches::Launches;
use super::mailbox::Mailbox;

/// The most mailboxes of one graph. Further replays share the last, so that a long loop without a wait
/// takes neither more memory nor more commands.
const MAX_MAILBOXES: usize = 16;
/// The ticket that covers all of a replay's launches.
const WHOLE: u64 = u64::MAX;

#[derive(Debug)]
struct Open {
    number: u64,
    mailbox: Mailbox,
    /// Whether several replays have this number, so that a wait for it may cover only some.
    shared: bool,
}

#[derive(Debug)]
pub(super) struct Replays {
    /// Those that no wait has covered, oldest first.
    open: VecDeque<Open>,
    /// Empty mailboxes, the one that was used last at the end.
    spare: Vec<Mailbox>,
    latest: u64,
    /// The address of the mailbox that the context will point at, once the replays so far have run.
    pub installed: u64,
}

impl Replays {
    /// For a context that points at `mailbox`.
    pub fn new(mailbox: &Mailbox) -> Self {
        Self {
            open: VecDeque::new(),
            spare: vec![mailbox.clone()],
            latest: 0,
            installed: mailbox.address(),
        }
    }

    /// The next replay's number and mailbox, or `None` if it should be given a `new` mailbox.
    pub fn begin(&mut self, new: Option<Mailbox>) -> Option<(u64, Mailbox)> {
        if let Some(mailbox) = new.or_else(|| self.spare.pop()) {
            self.latest += 1;
            self.open.push_back(Open {
                number: self.latest,
                mailbox: mailbox.clone(),
                shared: false,
            });
            return Some((self.latest, mailbox));
        }
        let last = self.open.get_mut(MAX_MAILBOXES - 1)?;
        last.shared = true;
        Some((last.number, last.mailbox.clone()))
    }

    fn upto(&self, number: u64) -> impl Iterator<Item = &Mailbox> {
        let covered = self
            .open
            .iter()
            .take_while(move |open| open.number <= number);
        covered.map(|open| &open.mailbox)
    }

    /// Whether no replay up to `number` has left a panic.
    pub fn is_clean(&self, launches: &Launches, number: u64) -> bool {
        self.upto(number)
            .all(|mailbox| mailbox.is_clean(launches, WHOLE))
    }

    /// Takes the panics of the replays up to `number`, which have ended, and gives the first.
    pub fn take(&mut self, launches: &Launches, number: u64) -> Option<Panic> {
        let panics = self
            .upto(number)
            .map(|mailbox| mailbox.take(launches, WHOLE));
        let first = panics.fold(None, Option::or);
        let ended = |open: &mut Open| open.number + u64::from(open.shared) <= number;
        while let Some(open) = self.open.pop_front_if(ended) {
            if open.shared {
                // A wait may have taken a description while the rest was still being written.
                open.mailbox.take_description();
            }
            self.spare.push(open.mailbox);
        }
        first
    }
}
