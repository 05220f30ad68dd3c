//! Who last read and wrote each resource.

use std::ops::Range;
use std::sync::{Arc, Mutex};

use super::{Mode, Queue};
use crate::resource::Resource;
use crate::{Error, Result, lock};

/// Beyond this many ranges of one resource on one stream, they are tracked as one.
const MAX_RANGES: usize = 32;

/// A range of a module in which no static lies. See [`Access::baton`].
const BATON: Range<u64> = 0..1;

/// One lock for all, so that a command enters all of its uses at once, and commands have one
/// order. It is never held across a driver call, and nothing with a destructor is dropped under it.
static TABLE: Mutex<Table> = Mutex::new(Table {
    entries: Vec::new(),
    vacant: Vec::new(),
});

struct Table {
    entries: Vec<Entry>,
    vacant: Vec<usize>,
}

#[derive(Default)]
struct Entry {
    uses: Vec<Use>,
    /// The host's references, and whether each is mutable.
    borrows: Vec<(Range<u64>, bool)>,
}

/// What one stream has done to one range.
struct Use {
    queue: Arc<Queue>,
    range: Range<u64>,
    /// The tickets of the last write, or zero, and of the last use of any kind.
    wrote: u64,
    used: u64,
    /// Made by the memory's previous owner.
    inherited: bool,
}

/// What a command does to a resource.
#[derive(Clone)]
pub(crate) struct Access<'a> {
    pub resource: &'a Arc<Resource>,
    pub range: Range<u64>,
    pub write: bool,
}

/// A command that must end first.
#[derive(Clone)]
pub(crate) struct Need {
    pub queue: Arc<Queue>,
    pub ticket: u64,
    /// Whether its results are used. If not, another client's failure is none of our business.
    pub data: bool,
}

/// A resource's place in the table.
#[derive(Debug)]
pub(crate) struct Slot(usize);

impl<'a> Access<'a> {
    pub fn whole(resource: &'a Arc<Resource>, write: bool) -> Self {
        Self {
            resource,
            range: 0..u64::MAX,
            write,
        }
    }

    /// What a launch does to its module. It conflicts with the host's use of a static, and with no
    /// other launch.
    pub fn launch(module: &'a Arc<Resource>) -> Self {
        Self {
            resource: module,
            range: BATON.end..u64::MAX,
            write: false,
        }
    }

    /// What a launch that uses statics also does, if it is on a default stream. Such launches run in
    /// program order when threads share that stream, so they must when each has its own.
    pub fn baton(module: &'a Arc<Resource>) -> Self {
        Self {
            resource: module,
            range: BATON,
            write: true,
        }
    }

    #[inline]
    fn is_baton(&self) -> bool {
        self.range == BATON && self.resource.is_module()
    }

    #[inline]
    fn overlaps(&self, range: &Range<u64>) -> bool {
        self.range.start < range.end && range.start < self.range.end
    }

    /// The ticket of `earlier` that this must follow, if any.
    #[inline]
    fn conflict(&self, earlier: &Use) -> Option<u64> {
        let ticket = if self.write {
            earlier.used
        } else {
            earlier.wrote
        };
        (self.overlaps(&earlier.range) && earlier.queue.ledger.settled() < ticket).then_some(ticket)
    }

    fn need(&self, earlier: &Use, ticket: u64) -> Need {
        let data = !earlier.inherited && !self.resource.is_module();
        Need {
            queue: earlier.queue.clone(),
            ticket,
            data,
        }
    }

    /// Notes a reference of the host's, and returns what must end before it is used.
    pub fn borrow(&self) -> Vec<Need> {
        let entry = &mut lock(&TABLE).entries[self.resource.slot.0];
        entry.borrows.push((self.range.clone(), self.write));
        let need = |earlier| Some(self.need(earlier, self.conflict(earlier)?));
        entry.uses.iter().filter_map(need).collect()
    }

    /// Undoes [`Access::borrow`].
    pub fn give_back(&self) {
        let borrows = &mut lock(&TABLE).entries[self.resource.slot.0].borrows;
        let this = (self.range.clone(), self.write);
        if let Some(at) = borrows.iter().position(|borrow| *borrow == this) {
            borrows.swap_remove(at);
        }
    }

    /// Whether no command is known to be in the way.
    pub fn is_clear(&self) -> bool {
        let pending = |earlier: &Use| {
            self.conflict(earlier)
                .is_some_and(|ticket| !earlier.queue.has_retired(ticket))
        };
        !lock(&TABLE).entries[self.resource.slot.0]
            .uses
            .iter()
            .any(pending)
    }
}

impl Use {
    #[inline]
    fn is_repeated(&self, queue: &Arc<Queue>, access: &Access<'_>) -> bool {
        Arc::ptr_eq(&self.queue, queue) && self.range == access.range
    }

    #[inline]
    fn repeat(&mut self, access: &Access<'_>, ticket: u64) {
        if access.write {
            self.wrote = ticket;
        }
        (self.used, self.inherited) = (ticket, false);
    }
}

impl Slot {
    /// A slot for memory that `pending` may still use.
    pub fn new(pending: Vec<Need>) -> Self {
        let inherit = |Need { queue, ticket, .. }| Use {
            queue,
            range: 0..u64::MAX,
            wrote: ticket,
            used: ticket,
            inherited: true,
        };
        let entry = Entry {
            uses: pending.into_iter().map(inherit).collect(),
            borrows: Vec::new(),
        };
        let mut table = lock(&TABLE);
        let index = table.vacant.pop().unwrap_or(table.entries.len());
        match table.entries.get_mut(index) {
            Some(vacant) => *vacant = entry,
            None => table.entries.push(entry),
        }
        Self(index)
    }

    /// Gives up the slot, and returns what may still use its resource: one command for each stream.
    pub fn vacate(&mut self) -> Vec<Need> {
        let mut table = lock(&TABLE);
        let entry = std::mem::take(&mut table.entries[self.0]);
        table.vacant.push(self.0);
        drop(table);
        let mut pending = Vec::<Need>::new();
        for Use { queue, used, .. } in entry.uses {
            match pending
                .iter_mut()
                .find(|need| Arc::ptr_eq(&need.queue, &queue))
            {
                Some(need) => need.ticket = need.ticket.max(used),
                None if queue.has_retired(used) => {}
                None => pending.push(Need {
                    queue,
                    ticket: used,
                    data: false,
                }),
            }
        }
        pending
    }
}

/// Enters the accesses of the command `ticket` of `queue`, and returns what it must follow.
///
/// `follows` tells what the stream follows already. `unborrowed` says that the borrow checker has
/// not seen these accesses, so that the host may hold references to their memory.
#[inline(always)]
pub(super) fn enter<'a>(
    queue: &Arc<Queue>,
    ticket: u64,
    accesses: impl Iterator<Item = Option<Access<'a>>> + Clone,
    unborrowed: bool,
    follows: impl Fn(&Queue, u64) -> bool,
) -> Result<Vec<Need>> {
    let mut found = Found::default();
    let mut table = lock(&TABLE);
    if unborrowed {
        let borrowed = |access: Access<'_>| {
            let mut borrows = table.entries[access.resource.slot.0].borrows.iter();
            borrows.any(|(range, write)| (access.write || *write) && access.overlaps(range))
        };
        if accesses.clone().flatten().any(borrowed) {
            return Err(Error::Borrowed);
        }
    }
    for access in accesses {
        let Some(access) = access else { continue };
        if access.range.is_empty() || (access.is_baton() && queue.mode != Mode::Default) {
            continue;
        }
        let uses = &mut table.entries[access.resource.slot.0].uses;
        match &mut uses[..] {
            [only] if only.is_repeated(queue, &access) => only.repeat(&access, ticket),
            _ => found.enter(uses, access, queue, ticket, &follows),
        }
    }
    drop(table);
    Ok(found.needs)
}

/// What a command's accesses meet.
#[derive(Default)]
struct Found {
    needs: Vec<Need>,
    /// To be dropped once the table is unlocked.
    obsolete: Vec<Use>,
}

impl Found {
    /// Enters an access that does more than repeat its resource's only use.
    #[inline(never)]
    fn enter(
        &mut self,
        uses: &mut Vec<Use>,
        access: Access<'_>,
        queue: &Arc<Queue>,
        ticket: u64,
        follows: &impl Fn(&Queue, u64) -> bool,
    ) {
        let wrote = if access.write { ticket } else { 0 };
        let (mut entered, mut own_ranges, mut at) = (false, 0, 0);
        while let Some(earlier) = uses.get_mut(at) {
            let own = Arc::ptr_eq(&earlier.queue, queue);
            if earlier.is_repeated(queue, &access) {
                earlier.repeat(&access, ticket);
                entered = true;
            } else {
                if !own
                    && let Some(ticket) = access.conflict(earlier)
                    && !follows(&earlier.queue, ticket)
                {
                    self.needs.push(access.need(earlier, ticket));
                }
                // Whoever would follow the earlier use will follow this write, which follows it.
                let hidden = access.write
                    && access.range.start <= earlier.range.start
                    && earlier.range.end <= access.range.end;
                if hidden || earlier.queue.ledger.settled() >= earlier.used {
                    self.obsolete.push(uses.swap_remove(at));
                    continue;
                }
                own_ranges += usize::from(own);
            }
            at += 1;
        }
        if !entered {
            let mut new = Use {
                queue: queue.clone(),
                range: access.range,
                wrote,
                used: ticket,
                inherited: false,
            };
            if own_ranges >= MAX_RANGES {
                for earlier in uses.extract_if(.., |earlier| Arc::ptr_eq(&earlier.queue, queue)) {
                    new.range = new.range.start.min(earlier.range.start)
                        ..new.range.end.max(earlier.range.end);
                    new.wrote = new.wrote.max(earlier.wrote);
                    self.obsolete.push(earlier);
                }
            }
            uses.push(new);
        }
    }
}
