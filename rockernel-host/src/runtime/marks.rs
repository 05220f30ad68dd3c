//! Which failures have spoilt which bytes of a resource.
//!
//! Marks change as commands are [reviewed](super::review), which can be long after they were submitted. But
//! a read clears them in program order: a command that was submitted before the read returned must still
//! find them. So a read removes nothing. It puts a [`Claim`] on each mark that it sees, and when it returns a
//! failure it writes into those claims from which place in program order they no longer count.

use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::{Arc, OnceLock};

use rangemap::RangeMap;

use super::ids::{FailureId, Sequence};
use super::journal::Touch;
use super::{Access, Failure, Mode, Resource, hazards};
use crate::Result;
use crate::sync::atomic::{AtomicBool, AtomicU64};
use crate::sync::{Mutex, Rank};

/// The most failures on one byte: of more, the oldest and the newest stay. A resource keeps as many wide claims.
const MAX_MARKS: usize = 64;

/// The marks on one resource. They outlive it for as long as a command that used it awaits review.
#[derive(Debug)]
pub(super) struct Marks {
    is_empty: AtomicBool,
    /// Whether the host has no way to read or overwrite the resource.
    is_private: AtomicBool,
    state: Mutex<State>,
}

#[derive(Debug, Default)]
struct State {
    ranges: RangeMap<u64, MarkSet>,
    /// The latest claims on a failure all over the resource. A command that came before such a read, and
    /// writes other elements, may be reviewed after it. The marks that it brings belong to the claim too.
    wide_claims: VecDeque<(FailureId, Arc<Claim>)>,
}

#[derive(Clone, Debug)]
struct Mark {
    failure: Arc<Failure>,
    /// Set once a read of this resource has seen the mark.
    claim: Option<Arc<Claim>>,
}

/// At most one mark for each failure, the oldest first.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
struct MarkSet(Vec<Mark>);

/// Says whether a read of a resource has cleared one failure from it. Each field is a [`Sequence`].
#[derive(Debug)]
struct Claim {
    /// The first read that saw the mark.
    seen_by: Sequence,
    /// The earliest read that has returned a failure, and so cleared this mark for later reads.
    cleared_by: AtomicU64,
    /// When a read first did. That cleared the mark for the commands submitted since.
    cleared_at: AtomicU64,
}

impl PartialEq for Mark {
    fn eq(&self, other: &Self) -> bool {
        self.failure.id == other.failure.id
            && self.claim.as_ref().map(Arc::as_ptr) == other.claim.as_ref().map(Arc::as_ptr)
    }
}

impl Eq for Mark {}

impl Mark {
    fn new(failure: &Arc<Failure>) -> Self {
        Self {
            failure: failure.clone(),
            claim: None,
        }
    }

    /// Whether it counts for what happens at `sequence`, where `cleared` picks the claim's field that decides.
    fn counts(&self, sequence: Sequence, cleared: impl Fn(&Claim) -> &AtomicU64) -> bool {
        let is_cleared = |claim: &Arc<Claim>| cleared(claim).load(Relaxed) < sequence.0;
        !self.failure.is_dismissed() && !self.claim.as_ref().is_some_and(is_cleared)
    }

    fn counts_for_command(&self, sequence: Sequence) -> bool {
        self.counts(sequence, |claim| &claim.cleared_at)
    }

    fn counts_for_read(&self, sequence: Sequence) -> bool {
        self.counts(sequence, |claim| &claim.cleared_by)
    }
}

impl MarkSet {
    fn add(&mut self, mark: Mark) {
        let marks = &mut self.0;
        match marks.binary_search_by_key(&mark.failure.id, |known| known.failure.id) {
            // No read has seen the new one, so no read has cleared it.
            Ok(at) if mark.claim.is_none() => marks[at] = mark,
            Ok(_) => {}
            Err(at) => marks.insert(at, mark),
        }
        if marks.len() > MAX_MARKS {
            marks.remove(MAX_MARKS - 1);
        }
    }
}

impl Default for Marks {
    fn default() -> Self {
        Self {
            is_empty: AtomicBool::new(true),
            is_private: AtomicBool::new(false),
            state: Mutex::new(Rank::Marks, State::default()),
        }
    }
}

impl Resource {
    /// Notes that only kernels can reach it. Nothing could clear its marks then, and every later launch would
    /// fail for good. So they end when a read clears the same failure from any other resource.
    pub fn make_private(&self) {
        self.marks.is_private.store(true, Relaxed);
    }
}

impl Touch {
    /// The marks on its elements that count for the command at `sequence`.
    fn find_for_command(&self, sequence: Sequence) -> Vec<Mark> {
        let is_private = self.marks.is_private.load(Relaxed);
        self.find(|mark| {
            let has_ended = is_private && mark.failure.first_cleared_at.load(Relaxed) < sequence.0;
            mark.counts_for_command(sequence) && !has_ended
        })
    }

    #[inline]
    fn is_unmarked(&self) -> bool {
        self.marks.is_empty.load(Acquire)
    }

    /// The different marks on its elements that pass a test, the oldest failure's first.
    fn find(&self, counts: impl Fn(&Mark) -> bool) -> Vec<Mark> {
        if self.is_unmarked() {
            return Vec::new();
        }
        let mut found = BTreeMap::new();
        let ranges = &self.marks.state.lock().ranges;
        for row in self.rows() {
            let marks = ranges.overlapping(row).flat_map(|(_, set)| &set.0);
            for mark in marks.filter(|mark| counts(mark)) {
                let seen_by = mark.claim.as_ref().map(|claim| claim.seen_by);
                found
                    .entry((mark.failure.id, seen_by))
                    .or_insert_with(|| mark.clone());
            }
        }
        found.into_values().collect()
    }

    /// Replaces the marks on its elements with those that the command at `sequence` leaves.
    fn set(&self, mut set: MarkSet, sequence: Sequence) {
        if set.0.is_empty() && self.is_unmarked() {
            return;
        }
        let State {
            ranges,
            wide_claims,
        } = &mut *self.marks.state.lock();
        for mark in set.0.iter_mut().filter(|mark| mark.claim.is_none()) {
            let mut claims = wide_claims.iter().rev();
            let later =
                claims.find(|(id, claim)| *id == mark.failure.id && claim.seen_by > sequence);
            mark.claim = later.map(|(_, claim)| claim.clone());
        }
        for row in self.rows() {
            if set.0.is_empty() {
                ranges.remove(row);
            } else {
                ranges.insert(row, set.clone());
            }
        }
        self.marks.is_empty.store(ranges.is_empty(), Release);
    }
}

/// Marks what a command wrote with its own failure and with those on what it read, and returns the latter.
#[inline]
pub(super) fn spread(
    touches: &[Touch],
    sequence: Sequence,
    own: Option<&Arc<Failure>>,
) -> Vec<Arc<Failure>> {
    if own.is_none() && touches.iter().all(Touch::is_unmarked) {
        return Vec::new();
    }
    let read = touches
        .iter()
        .filter(|touch| matches!(touch.mode, Mode::Read | Mode::Update));
    let sources: Vec<_> = read
        .map(|touch| (touch, touch.find_for_command(sequence)))
        .collect();
    for target in touches {
        let mut set = MarkSet::default();
        match target.mode {
            Mode::Update | Mode::Overwrite => {
                for (source, found) in &sources {
                    // A read clears the marks of its own buffer alone.
                    let is_own = Arc::ptr_eq(&source.marks, &target.marks);
                    for mark in found {
                        let claim = mark.claim.clone().filter(|_| is_own);
                        let failure = mark.failure.clone();
                        set.add(Mark { failure, claim });
                    }
                }
            }
            Mode::Scribble if own.is_some() => {
                for mark in target.find_for_command(sequence) {
                    set.add(mark);
                }
            }
            _ => continue,
        }
        if let Some(own) = own {
            set.add(Mark::new(own));
        }
        target.set(set, sequence);
    }
    let inherited = sources.into_iter().flat_map(|(_, found)| found);
    inherited.map(|mark| mark.failure).collect()
}

/// The marks that the host has met in reading some elements.
#[derive(Debug)]
pub(crate) struct Reading {
    sequence: Sequence,
    /// Every different mark, the oldest failure's first. It must clear them all, however many they are.
    marks: Vec<Mark>,
}

/// Where the review of a copy to the host leaves its [`Reading`].
pub(crate) type Receipt = OnceLock<Reading>;

impl Reading {
    /// For elements that the host reads in place. The commands that write them must have been reviewed.
    pub fn in_place(access: &Access<'_>) -> Self {
        Self::new(&Touch::new(access), hazards::next_sequence(), None)
    }

    /// For the read at `sequence`, which may have a failure of its `own`.
    pub(super) fn new(touch: &Touch, sequence: Sequence, own: Option<&Arc<Failure>>) -> Self {
        let counts = |mark: &Mark| mark.counts_for_read(sequence);
        let mut marks = touch.find(counts);
        if let Some(oldest) = marks.iter().find(|mark| mark.claim.is_none()) {
            claim(touch, &oldest.failure, sequence);
            marks = touch.find(counts);
        }
        marks.extend(own.map(Mark::new));
        Self { sequence, marks }
    }

    /// The failures that it has met.
    pub(super) fn failures(&self) -> impl Iterator<Item = &Arc<Failure>> {
        self.marks.iter().map(|mark| &mark.failure)
    }

    /// Returns one of those failures, and clears the marks. It prefers one that no earlier read is to return.
    pub fn outcome(&self) -> Result<()> {
        let marks = self.marks.iter();
        let counting: Vec<_> = marks
            .filter(|mark| mark.counts_for_read(self.sequence))
            .collect();
        let is_new = |mark: &&&Mark| {
            let claim = mark.claim.as_ref();
            // Reads do not follow each other, so a later one can have been reviewed first.
            claim.is_none_or(|claim| claim.seen_by >= self.sequence)
        };
        let Some(chosen) = counting.iter().find(is_new).or(counting.first()) else {
            return Ok(());
        };
        let now = hazards::next_sequence();
        for claim in counting.iter().filter_map(|mark| mark.claim.as_ref()) {
            claim.cleared_by.fetch_min(self.sequence.0, Relaxed);
            claim.cleared_at.fetch_min(now.0, Relaxed);
        }
        for mark in &counting {
            mark.failure.first_cleared_at.fetch_min(now.0, Relaxed);
        }
        Err(chosen.failure.returned())
    }
}

/// Claims the marks on the elements that a read touches, and those of the failure that it is going to return
/// all over the resource.
fn claim(touch: &Touch, returned: &Failure, sequence: Sequence) {
    let mut claims = BTreeMap::new();
    let State {
        ranges,
        wide_claims,
    } = &mut *touch.marks.state.lock();
    let mut claim_in = |part: Range<u64>, is_wanted: &dyn Fn(&Mark) -> bool| {
        let is_open = |mark: &Mark| mark.claim.is_none() && is_wanted(mark);
        let open: Vec<_> = (ranges.overlapping(&part))
            .filter(|(_, set)| set.0.iter().any(is_open))
            .map(|(range, set)| (range.clone(), set.clone()))
            .collect();
        for (range, mut set) in open {
            for mark in set.0.iter_mut().filter(|mark| is_open(mark)) {
                let claim = claims.entry(mark.failure.id).or_insert_with(|| {
                    Arc::new(Claim {
                        seen_by: sequence,
                        cleared_by: AtomicU64::new(u64::MAX),
                        cleared_at: AtomicU64::new(u64::MAX),
                    })
                });
                mark.claim = Some(claim.clone());
            }
            ranges.insert(range.start.max(part.start)..range.end.min(part.end), set);
        }
    };
    for row in touch.rows() {
        claim_in(row, &|_| true);
    }
    claim_in(0..u64::MAX, &|mark| mark.failure.id == returned.id);
    if wide_claims.len() == MAX_MARKS {
        wide_claims.pop_front();
    }
    wide_claims.extend(claims.remove_entry(&returned.id));
}
