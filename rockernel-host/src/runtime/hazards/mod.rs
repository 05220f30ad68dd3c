//! Who last read and wrote each resource, and so what a new command must wait for.

mod crowd;

use std::ops::Range;
use std::sync::Arc;

use self::crowd::Crowd;
use super::access::overlap;
use super::ids::Sequence;
use super::{Access, Queue, Ticket};
use crate::sync::{Guard, Mutex, Rank, per_process, smaller_in_tests};
use crate::{Error, Result};

/// Beyond this many ranges of one resource on one stream, they are tracked as one.
const MAX_RANGES: usize = smaller_in_tests(32, 2);
/// Beyond this many uses that one access must follow, its command stands in for the rest.
const MAX_CONFLICTS: usize = smaller_in_tests(64, 2);
/// Beyond this many uses of one resource, searching them one by one takes too long.
const MAX_RECENT: usize = smaller_in_tests(128, 3);

per_process! {
    /// One lock for all, so that a command enters all of its uses at once, and commands have one order. It is
    /// never held across a driver's call, and nothing with a destructor is dropped under it.
    static TABLE: Mutex<Table> = Mutex::new(
        Rank::Hazards,
        Table {
            entries: Vec::new(),
            vacant: Vec::new(),
            next: 0,
        },
    );
}

struct Table {
    entries: Vec<Entry>,
    vacant: Vec<usize>,
    /// The next [`Sequence`].
    next: u64,
}

/// The history of one resource.
#[derive(Default)]
struct Entry {
    recent: Vec<Use>,
    /// The uses that `recent` had no room for.
    crowd: Option<Box<Crowd>>,
    /// The host's references, and whether each is mutable.
    borrows: Vec<(Range<u64>, bool)>,
}

/// What one stream has done to one range.
struct Use {
    queue: Arc<Queue>,
    range: Range<u64>,
    /// The last command that wrote the range, if any.
    wrote: Ticket,
    /// The last command that used it in any way.
    used: Ticket,
    is_previous_owners: bool,
}

/// A command that must end first.
#[derive(Clone)]
pub(crate) struct Dependency {
    pub queue: Arc<Queue>,
    pub ticket: Ticket,
    /// Whether it has used the memory before the pool handed that out again, and so is unrelated work.
    pub is_previous_owners: bool,
}

/// A resource's place in the table.
#[derive(Debug)]
pub(super) struct Slot(usize);

impl Table {
    #[inline(always)]
    fn entry(&mut self, access: &Access<'_>) -> &mut Entry {
        &mut self.entries[access.resource.slot.0]
    }

    /// Whether a reference of the host's is in the way of `access`.
    fn is_borrowed(&mut self, access: &Access<'_>) -> bool {
        self.entry(access)
            .borrows
            .iter()
            .any(|(range, is_mutable)| {
                (access.mode.is_exclusive() || *is_mutable) && overlap(range, &access.range)
            })
    }

    #[inline(always)]
    fn next_sequence(&mut self) -> Sequence {
        self.next += 1;
        Sequence(self.next)
    }
}

/// A place in program order for something that enters no use.
pub(super) fn next_sequence() -> Sequence {
    TABLE.lock().next_sequence()
}

impl Entry {
    /// The commands that `access` would have to follow.
    fn dependencies(&self, access: &Access<'_>) -> Vec<Dependency> {
        let older = self.crowd.iter().flat_map(|crowd| crowd.candidates(access));
        let uses = self.recent.iter().chain(older);
        uses.filter_map(|earlier| earlier.dependency(access))
            .collect()
    }
}

impl Access<'_> {
    /// The commands that are in its way, unless they have been reviewed.
    pub fn dependencies(&self) -> Vec<Dependency> {
        TABLE.lock().entry(self).dependencies(self)
    }

    /// Whether no command is known to be in the way.
    pub fn is_clear(&self) -> bool {
        self.dependencies().iter().all(Dependency::has_retired)
    }

    /// Notes a reference of the host's, and returns what must end before it is used.
    pub fn borrow(&self) -> Vec<Dependency> {
        let mut table = TABLE.lock();
        let entry = table.entry(self);
        entry.borrows.push(self.as_borrow());
        entry.dependencies(self)
    }

    /// Undoes [`Access::borrow`].
    pub fn give_back(&self) {
        let mut table = TABLE.lock();
        let borrows = &mut table.entry(self).borrows;
        if let Some(at) = borrows
            .iter()
            .position(|borrow| *borrow == self.as_borrow())
        {
            borrows.swap_remove(at);
        }
    }

    fn as_borrow(&self) -> (Range<u64>, bool) {
        (self.range.clone(), self.mode.is_exclusive())
    }
}

impl Dependency {
    pub fn has_retired(&self) -> bool {
        self.queue.has_retired(self.ticket)
    }
}

impl Use {
    /// The command of this use that `access` must follow, if any.
    #[inline]
    fn conflict(&self, access: &Access<'_>) -> Option<Ticket> {
        let ticket = if access.mode.is_exclusive() {
            self.used
        } else {
            self.wrote
        };
        (overlap(&self.range, &access.range) && !self.queue.has_settled(ticket)).then_some(ticket)
    }

    fn dependency(&self, access: &Access<'_>) -> Option<Dependency> {
        Some(self.as_dependency(self.conflict(access)?))
    }

    fn as_dependency(&self, ticket: Ticket) -> Dependency {
        Dependency {
            queue: self.queue.clone(),
            ticket,
            is_previous_owners: self.is_previous_owners,
        }
    }

    /// Whether no later command has anything to learn from it.
    fn is_spent(&self) -> bool {
        self.queue.has_settled(self.used)
    }

    /// Whether `access` takes its place: whoever would follow this use will follow that write, which follows it.
    fn is_hidden_by(&self, access: &Access<'_>) -> bool {
        access.mode.is_exclusive()
            && access.range.start <= self.range.start
            && self.range.end <= access.range.end
    }

    #[inline]
    fn is_repeated(&self, queue: &Arc<Queue>, access: &Access<'_>) -> bool {
        Arc::ptr_eq(&self.queue, queue) && self.range == access.range
    }

    #[inline]
    fn repeat(&mut self, access: &Access<'_>, ticket: Ticket) {
        if access.mode.is_exclusive() {
            self.wrote = ticket;
        }
        self.used = ticket;
    }
}

impl Slot {
    /// A slot for memory that its previous owner's `pending` commands may still use.
    pub fn new(pending: Vec<Dependency>) -> Self {
        let inherited = pending.into_iter().map(|last| Use {
            queue: last.queue,
            range: 0..u64::MAX,
            wrote: last.ticket,
            used: last.ticket,
            is_previous_owners: last.is_previous_owners,
        });
        let entry = Entry {
            recent: inherited.collect(),
            ..Entry::default()
        };
        let mut table = TABLE.lock();
        let index = table.vacant.pop().unwrap_or(table.entries.len());
        match table.entries.get_mut(index) {
            Some(vacant) => *vacant = entry,
            None => table.entries.push(entry),
        }
        Self(index)
    }

    /// Gives up the slot, and returns what may still use its resource: one command for each stream.
    pub fn vacate(&mut self) -> Vec<Dependency> {
        let mut table = TABLE.lock();
        let entry = std::mem::take(&mut table.entries[self.0]);
        table.vacant.push(self.0);
        drop(table);
        let older = entry.crowd.into_iter().flat_map(|crowd| crowd.into_uses());
        let mut pending: Vec<_> = (entry.recent.into_iter().chain(older))
            .map(|Use { queue, used, .. }| Dependency {
                queue,
                ticket: used,
                is_previous_owners: true,
            })
            .filter(|last| !last.has_retired())
            .collect();
        pending.sort_unstable_by_key(|last| (last.queue.id, std::cmp::Reverse(last.ticket)));
        pending.dedup_by_key(|last| last.queue.id);
        pending
    }
}

/// A command that is entering its accesses.
pub(super) struct Entrant<'a> {
    pub queue: &'a Arc<Queue>,
    pub ticket: Ticket,
    /// Whether the borrow checker has not seen its accesses, so that the host may hold references to their memory.
    pub is_unborrowed: bool,
}

/// What a command's accesses have met.
#[derive(Default)]
struct Found {
    dependencies: Vec<Dependency>,
    /// To be dropped once the table is unlocked.
    obsolete: Vec<Use>,
    /// How many uses the access that is being entered must follow.
    conflicts: usize,
    /// Takes the place of those beyond [`MAX_CONFLICTS`].
    stand_in: Option<Use>,
}

impl Entrant<'_> {
    /// Enters the accesses. Returns the command's place in program order, and what it must follow. Most accesses
    /// repeat their resource's only use, and if all do, there is no such list.
    #[inline(always)]
    pub fn enter(&self, accesses: &[Access<'_>]) -> Result<(Sequence, Option<Vec<Dependency>>)> {
        let mut table = TABLE.lock();
        if self.is_unborrowed && accesses.iter().any(|access| table.is_borrowed(access)) {
            return Err(Error::Borrowed);
        }
        let sequence = table.next_sequence();
        for (index, access) in accesses.iter().enumerate() {
            let entry = table.entry(access);
            match &mut entry.recent[..] {
                [only] if entry.crowd.is_none() && only.is_repeated(self.queue, access) => {
                    only.repeat(access, self.ticket);
                }
                _ => return Ok((sequence, Some(self.enter_rest(table, &accesses[index..])))),
            }
        }
        Ok((sequence, None))
    }

    #[inline(never)]
    fn enter_rest(&self, mut table: Guard<'_, Table>, accesses: &[Access<'_>]) -> Vec<Dependency> {
        let mut found = Found::default();
        for access in accesses.iter().filter(|access| !access.range.is_empty()) {
            self.enter_among_others(table.entry(access), access, &mut found);
        }
        drop(table);
        found.dependencies
    }

    fn enter_among_others(&self, entry: &mut Entry, access: &Access<'_>, found: &mut Found) {
        let mut obsolete = std::mem::take(&mut found.obsolete);
        found.conflicts = 0;
        if let Some(crowd) = &mut entry.crowd {
            let is_obsolete = |earlier: &Use| self.meet(earlier, access, found);
            crowd.remove_candidates_if(access, is_obsolete, &mut obsolete);
            entry.crowd.take_if(|crowd| crowd.is_empty());
        }
        let mut is_entered = false;
        let mut own_ranges = 0;
        obsolete.extend(entry.recent.extract_if(.., |earlier| {
            if earlier.is_repeated(self.queue, access) {
                earlier.repeat(access, self.ticket);
                is_entered = true;
                return false;
            }
            let is_obsolete = self.meet(earlier, access, found);
            own_ranges += usize::from(!is_obsolete && self.owns(earlier));
            is_obsolete
        }));
        found.obsolete = obsolete;
        entry.recent.extend(found.stand_in.take());
        if is_entered {
            return;
        }

        let mut new = Use {
            queue: self.queue.clone(),
            range: access.range.clone(),
            wrote: Ticket::NONE,
            used: self.ticket,
            is_previous_owners: false,
        };
        new.repeat(access, self.ticket);
        if own_ranges >= MAX_RANGES {
            for earlier in entry.recent.extract_if(.., |earlier| self.owns(earlier)) {
                new.range.start = new.range.start.min(earlier.range.start);
                new.range.end = new.range.end.max(earlier.range.end);
                new.wrote = new.wrote.max(earlier.wrote);
                found.obsolete.push(earlier);
            }
        }
        if entry.recent.len() >= MAX_RECENT {
            let crowd = entry.crowd.get_or_insert_default();
            crowd.extend(entry.recent.drain(..), &mut found.obsolete);
        }
        entry.recent.push(new);
    }

    fn owns(&self, earlier: &Use) -> bool {
        Arc::ptr_eq(&earlier.queue, self.queue)
    }

    /// Notes whether `access` must follow an earlier use, and returns whether that can then be forgotten.
    fn meet(&self, earlier: &Use, access: &Access<'_>, found: &mut Found) -> bool {
        let is_hidden = earlier.is_hidden_by(access);
        if !self.owns(earlier)
            && let Some(ticket) = earlier.conflict(access)
        {
            found.conflicts += 1;
            if found.conflicts > MAX_CONFLICTS && !is_hidden {
                self.stand_in_for(earlier, found);
                return true;
            }
            found.dependencies.push(earlier.as_dependency(ticket));
        }
        is_hidden || earlier.is_spent()
    }

    /// Follows all of an earlier use, so that later commands can follow this one in its place. Otherwise each of
    /// many streams would follow each of many others.
    fn stand_in_for(&self, earlier: &Use, found: &mut Found) {
        found.dependencies.push(earlier.as_dependency(earlier.used));
        let own = found.stand_in.get_or_insert_with(|| Use {
            queue: self.queue.clone(),
            range: earlier.range.clone(),
            wrote: Ticket::NONE,
            used: self.ticket,
            is_previous_owners: true,
        });
        own.range.start = own.range.start.min(earlier.range.start);
        own.range.end = own.range.end.max(earlier.range.end);
        own.is_previous_owners &= earlier.is_previous_owners;
        if earlier.wrote != Ticket::NONE {
            own.wrote = self.ticket;
        }
    }
}
