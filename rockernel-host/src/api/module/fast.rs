//! One of a kernel's fast entries, and whether a launch may take it.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicU64, fence};

use rockernel_code_object::{Conditions, Step};

use crate::backend::RawFunction;

/// An entry for the launches that meet its conditions.
#[derive(Debug)]
pub(crate) struct Fast {
    pub raw: RawFunction,
    /// On NVIDIA it depends on the entry's registers.
    pub max_workgroup_size: u32,
    conditions: Conditions,
    /// Most launches have the sizes of the one before, so its verdict is kept. This is a sequence lock, which
    /// costs a reader no atomic update: the flags below, and above them the number of changes.
    state: AtomicU64,
    words: Vec<Word>,
}

const WRITING: u64 = 1;
const KNOWN: u64 = 2;
const HOLDS: u64 = 4;
const CHANGE: u64 = 8;

/// A word of the block that the conditions read.
#[derive(Debug)]
struct Word {
    index: usize,
    /// The bits that they read.
    mask: u64,
    /// Those bits in the last launch.
    last: AtomicU64,
}

impl Word {
    #[inline]
    fn of(&self, arguments: &[u8]) -> Option<u64> {
        Some(u64::from_le_bytes(*arguments.as_chunks().0.get(self.index)?) & self.mask)
    }
}

impl Fast {
    pub fn new(raw: RawFunction, max_workgroup_size: u32, conditions: Conditions) -> Self {
        let mut masks = std::collections::BTreeMap::<usize, u64>::new();
        for step in conditions.steps() {
            if let Step::Argument { offset, bytes } = *step {
                for byte in (usize::from(offset)..).take(bytes.into()) {
                    *masks.entry(byte / 8).or_default() |= 0xff << (8 * (byte % 8));
                }
            }
        }
        let word = |(index, mask)| Word {
            index,
            mask,
            last: AtomicU64::new(0),
        };
        Self {
            raw,
            max_workgroup_size,
            conditions,
            state: AtomicU64::new(0),
            words: masks.into_iter().map(word).collect(),
        }
    }

    /// Whether an argument block meets the conditions.
    #[inline(always)]
    pub fn suits(&self, arguments: &[u8]) -> bool {
        let state = self.state.load(Acquire);
        let is_same = |word: &Word| word.of(arguments) == Some(word.last.load(Relaxed));
        if state & KNOWN != 0 && self.words.iter().all(is_same) {
            fence(Acquire);
            if self.state.load(Relaxed) == state {
                return state & HOLDS != 0;
            }
        }
        self.decide(arguments, state)
    }

    #[inline(never)]
    fn decide(&self, arguments: &[u8], state: u64) -> bool {
        let holds = self.conditions.hold(arguments);
        let next = (state / CHANGE + 1) * CHANGE;
        // Another thread's launch is not worth waiting for.
        if state & WRITING == 0
            && self
                .state
                .compare_exchange(state, next | WRITING, Acquire, Relaxed)
                .is_ok()
        {
            fence(Release);
            let keep = |word: &Word| {
                word.of(arguments)
                    .map(|bits| word.last.store(bits, Relaxed))
            };
            let known = self.words.iter().try_for_each(keep).map_or(0, |()| KNOWN);
            self.state
                .store(next | known | if holds { HOLDS } else { 0 }, Release);
        }
        holds
    }
}

#[cfg(test)]
mod tests {
    use rockernel_code_object::Operation;

    use super::*;

    #[test]
    fn threads_with_different_sizes_never_get_each_others_verdict() {
        let word = |offset| Step::Argument { offset, bytes: 8 };
        let less = Step::Apply {
            operation: Operation::Less,
            bits: 64,
            operands: [0, 1],
        };
        let conditions = Conditions::new(vec![word(0), word(8), less, Step::Require(2)]);
        let conditions = conditions.expect("well-formed steps");
        let fast = &Fast::new(RawFunction::default(), 1, conditions);
        std::thread::scope(|scope| {
            for seed in 0..4u64 {
                scope.spawn(move || {
                    for round in 0..100_000 {
                        let [a, b] = [(round / 3 + seed) % 2, (round / 5 + seed / 2) % 2];
                        let block = [a, b].map(u64::to_le_bytes);
                        assert_eq!(fast.suits(block.as_flattened()), a < b);
                    }
                });
            }
        });
        assert!(!fast.suits(&[0; 8]), "a short block meets no conditions");
    }
}
