//! Which failures have spoilt which bytes of a resource.
//!
//! Marks change as commands are [reviewed](super::review), which can be long after they were submitted. But
//! a read clears them in program order: a command that was submitted before the read returned must still
//! find them. So a read removes nothing, but notes from which place in program order they no longer count. For
//! the failure that it returns, which it clears from the whole resource, that is in its [`Returns`]. For the
//! others, which it clears from its own elements, it is in a [`Claim`] that it puts on each mark there.

use std::collections::BTreeMap;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::{Arc, OnceLock};

use rangemap::RangeMap;

use super::ids::Sequence;
use super::journal::Touch;
use super::returns::{Returns, ReturnsByFailure};
use super::{Access, Failure, Mode, Resource, hazards};
use crate::Result;
use crate::sync::atomic::{AtomicBool, AtomicU64};
use crate::sync::{Mutex, Rank};

/// The most failures on one byte: of more, the oldest and the newest stay.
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
    returns: ReturnsByFailure,
}

#[derive(Clone, Debug)]
struct Mark {
    failure: Arc<Failure>,
    /// The command that last brought it from elsewhere, or had the failure.
    entered: Sequence,
    /// Those of this failure and this resource.
    returns: Arc<Returns>,
    /// Set once a read of these elements has seen the mark.
    claim: Option<Arc<Claim>>,
}

/// At most one mark for each failure, the oldest first.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
struct MarkSet(Vec<Mark>);

/// Says whether a read has cleared one failure from the elements that it read. Each field is a [`Sequence`].
#[derive(Debug)]
struct Claim {
    /// The first read that saw the mark.
    seen_by: Sequence,
    /// The earliest read that has returned another failure, and so cleared this mark for later reads.
    cleared_by: AtomicU64,
    /// When a read first did. That cleared the mark for the commands submitted since.
    cleared_at: AtomicU64,
}

impl PartialEq for Mark {
    fn eq(&self, other: &Self) -> bool {
        self.failure.id == other.failure.id
            && self.entered == other.entered
            && self.claim.as_ref().map(Arc::as_ptr) == other.claim.as_ref().map(Arc::as_ptr)
    }
}

impl Eq for Mark {}

impl Mark {
    /// The mark that the command at `entered` brings into the resource that has these `marks`.
    fn new(marks: &Marks, failure: &Arc<Failure>, entered: Sequence) -> Self {
        Self {
            failure: failure.clone(),
            entered,
            returns: marks.state.lock().returns.of(failure),
            claim: None,
        }
    }

    /// The first read that has seen it, or the end of program order.
    fn seen_by(&self) -> Sequence {
        let claim = self.claim.as_ref();
        claim.map_or(Sequence(u64::MAX), |claim| claim.seen_by)
    }

    /// Whether a read before `read` has seen it, or is to clear it from the whole resource.
    fn is_known_before(&self, read: Sequence) -> bool {
        // Reads do not follow each other, so a later one can have been reviewed first.
        self.seen_by() < read || self.returns.is_expected_between(self.entered, read)
    }

    /// Whether it counts for what happens at `sequence`, where `cleared` picks the claim's field that decides.
    fn counts(&self, sequence: Sequence, cleared: impl Fn(&Claim) -> &AtomicU64) -> bool {
        let is_cleared = |claim: &Arc<Claim>| cleared(claim).load(Relaxed) < sequence.0;
        !self.failure.is_dismissed() && !self.claim.as_ref().is_some_and(is_cleared)
    }

    fn counts_for_command(&self, sequence: Sequence) -> bool {
        self.counts(sequence, |claim| &claim.cleared_at)
            && !self.returns.clears_for_command(self.entered, sequence)
    }

    fn counts_for_read(&self, sequence: Sequence) -> bool {
        self.counts(sequence, |claim| &claim.cleared_by)
            && !self.returns.clears_for_read(self.entered, sequence)
    }
}

impl MarkSet {
    fn add(&mut self, mark: Mark) {
        let marks = &mut self.0;
        match marks.binary_search_by_key(&mark.failure.id, |known| known.failure.id) {
            // It stands for both, so a read that clears only the earlier must leave it.
            Ok(at) => {
                let known = &mut marks[at];
                known.entered = known.entered.max(mark.entered);
                if mark.seen_by() > known.seen_by() {
                    known.claim = mark.claim;
                }
            }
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
                found
                    .entry((mark.failure.id, mark.seen_by(), mark.entered))
                    .or_insert_with(|| mark.clone());
            }
        }
        found.into_values().collect()
    }

    /// Replaces the marks on its elements with those that a command leaves.
    fn set(&self, set: MarkSet) {
        if set.0.is_empty() && self.is_unmarked() {
            return;
        }
        let ranges = &mut self.marks.state.lock().ranges;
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
        let bring = |failure| Mark::new(&target.marks, failure, sequence);
        match target.mode {
            Mode::Update | Mode::Overwrite => {
                for (source, found) in &sources {
                    // A read clears the marks of its own buffer alone.
                    let is_own = Arc::ptr_eq(&source.marks, &target.marks);
                    for mark in found {
                        if is_own {
                            set.add(mark.clone());
                        } else {
                            set.add(bring(&mark.failure));
                        }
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
            set.add(bring(own));
        }
        target.set(set);
    }
    let inherited = sources.into_iter().flat_map(|(_, found)| found);
    inherited.map(|mark| mark.failure).collect()
}

/// The marks that the host has met in reading some elements.
#[derive(Debug)]
pub(crate) struct Reading {
    sequence: Sequence,
    /// Every different mark, the one to return first. It must clear them all, however many they are.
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
        if marks.iter().any(|mark| mark.claim.is_none()) {
            claim(touch, sequence);
            marks = touch.find(counts);
        }
        marks.extend(own.map(|own| Mark::new(&touch.marks, own, sequence)));
        // It prefers the oldest failure that no earlier read is to return.
        marks.sort_by_cached_key(|mark| mark.is_known_before(sequence));
        if let Some(first) = marks.first()
            && !first.is_known_before(sequence)
        {
            first.returns.expect(sequence);
        }
        Self { sequence, marks }
    }

    /// The failures that it has met.
    pub(super) fn failures(&self) -> impl Iterator<Item = &Arc<Failure>> {
        self.marks.iter().map(|mark| &mark.failure)
    }

    /// Returns one of those failures, and clears the marks.
    pub fn outcome(&self) -> Result<()> {
        let marks = self.marks.iter();
        let counting: Vec<_> = marks
            .filter(|mark| mark.counts_for_read(self.sequence))
            .collect();
        let Some(chosen) = counting.first() else {
            return Ok(());
        };
        let now = hazards::next_sequence();
        chosen.returns.add(self.sequence, now);
        let others = (counting.iter()).filter(|mark| mark.failure.id != chosen.failure.id);
        for claim in others.filter_map(|mark| mark.claim.as_ref()) {
            claim.cleared_by.fetch_min(self.sequence.0, Relaxed);
            claim.cleared_at.fetch_min(now.0, Relaxed);
        }
        for mark in &counting {
            mark.failure.first_cleared_at.fetch_min(now.0, Relaxed);
        }
        Err(chosen.failure.returned())
    }
}

/// Claims the marks that no read has seen, on the elements that the read at `sequence` touches.
fn claim(touch: &Touch, sequence: Sequence) {
    let mut claims = BTreeMap::new();
    let ranges = &mut touch.marks.state.lock().ranges;
    let is_open = |mark: &Mark| mark.claim.is_none();
    for row in touch.rows() {
        let open: Vec<_> = (ranges.overlapping(&row))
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
            ranges.insert(range.start.max(row.start)..range.end.min(row.end), set);
        }
    }
}
