//! The uses of a resource that thousands of streams share, sorted so that a command meets only those in its way.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use super::{MAX_RECENT, Use};
use crate::runtime::{Access, Ticket};

/// A set of uses, which can be searched by range.
#[derive(Default)]
pub(super) struct Crowd {
    uses: BTreeMap<Key, Use>,
    /// A bit for each size class that has had a member.
    classes: u64,
    added: u64,
    /// The number of uses at which the spent ones are next taken out.
    sweep_at: usize,
}

/// Readers stand apart from writers, since a reader need not look at them. Within a size class, a range
/// that overlaps an address starts not far before it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Key {
    has_written: bool,
    /// The logarithm of the range's length, rounded down.
    class: u32,
    start: u64,
    /// Tells equal ranges apart.
    number: u64,
}

impl Crowd {
    pub fn is_empty(&self) -> bool {
        self.uses.is_empty()
    }

    pub fn into_uses(self) -> impl Iterator<Item = Use> {
        self.uses.into_values()
    }

    /// Adds uses. Each time that their number has doubled, it moves the spent ones to `obsolete`.
    pub fn extend(&mut self, uses: impl Iterator<Item = Use>, obsolete: &mut Vec<Use>) {
        if self.uses.len() >= self.sweep_at {
            let spent = self.uses.extract_if(.., |_, earlier| earlier.is_spent());
            obsolete.extend(spent.map(|(_, earlier)| earlier));
            self.sweep_at = MAX_RECENT.max(2 * self.uses.len());
        }
        for new in uses {
            let key = Key {
                has_written: new.wrote != Ticket::NONE,
                class: (new.range.end - new.range.start).ilog2(),
                start: new.range.start,
                number: self.added,
            };
            self.added += 1;
            self.classes |= 1 << key.class;
            self.uses.insert(key, new);
        }
    }

    /// The uses that may conflict with `access`.
    pub fn candidates(&self, access: &Access<'_>) -> impl Iterator<Item = &Use> {
        let found = searches(self.classes, access).flat_map(|keys| self.uses.range(keys));
        found.map(|(_, earlier)| earlier)
    }

    /// Shows each of the [candidates](Self::candidates) to `test`, and moves those that pass to `removed`.
    pub fn remove_candidates_if(
        &mut self,
        access: &Access<'_>,
        mut test: impl FnMut(&Use) -> bool,
        removed: &mut Vec<Use>,
    ) {
        for keys in searches(self.classes, access) {
            let passed = self.uses.extract_if(keys, |_, earlier| test(earlier));
            removed.extend(passed.map(|(_, earlier)| earlier));
        }
    }
}

/// The keys of the uses in these size classes that may conflict with `access`.
fn searches(classes: u64, access: &Access<'_>) -> impl Iterator<Item = RangeInclusive<Key>> {
    let kinds: &[bool] = if access.mode.is_exclusive() {
        &[true, false]
    } else {
        &[true]
    };
    let range = access.range.clone();
    let present = (0..u64::BITS).filter(move |class| classes >> class & 1 != 0);
    present.flat_map(move |class| {
        let longest = u64::MAX >> (u64::BITS - 1 - class);
        kinds.iter().map(move |&has_written| {
            let first = Key {
                has_written,
                class,
                start: range.start.saturating_sub(longest),
                number: 0,
            };
            first..=Key {
                start: range.end,
                ..first
            }
        })
    })
}
