//! Unrolls loops that read memory, as C++ compilers do by themselves or by a pragma.
//!
//! LLVM is asked to unroll those with a constant number of iterations. It leaves alone any other loop that has a check,
//! so such a loop gets an [unchecked copy](unchecked_copy) where its checks can be decided before it.
//!
//! For a loop that strides through a buffer, LLVM would first divide by the stride, which costs more than a loop of one
//! iteration does. So that loop, and any other with a check, gets an [unrolled copy](unrolled_copy) before it, which
//! has several loads in flight for as long as enough iterations are left:
//!
//! ```text
//! do {                               while k < len - 3 * step {
//!     body(k);                           body(k); body(k + step); body(k + 2 * step); body(k + 3 * step);
//!     k += step;               =>        k += 4 * step;
//! } while k < len;                   }
//!                                    // The loop itself does what is left.
//! ```
//!
//! The counter must have been narrowed to 32 bits, and the loads from read-only buffers must be marked. Only innermost
//! loops get a copy, and on AMD only those without branches get an unrolled one. They must have no convergent call,
//! except for NVIDIA's barrier in a loop whose length is the same for all work-items.

mod body;
mod counted_loop;
mod lookahead;
mod unchecked_copy;
mod unrolled_copy;

use std::collections::{HashMap, HashSet};

use self::counted_loop::CountedLoop;
use super::Candidate;
use crate::error::Result;
use crate::llvm::{Attribute, MetadataKind, Module, Opcode, Predicate, Value};
use crate::optimize::loops::hints;
use crate::optimize::read_only;
use crate::vendor::Vendor;

/// The iterations that a copy takes at a time.
const FACTOR: u64 = 4;

/// A short loop with a check may wait for memory twice in an iteration, so it gets a copy of this many as well.
const LONG_FACTOR: u64 = 8;

/// The most instructions of a loop without checks that AMD unrolls by that factor.
const SHORT_LOOP: u64 = 12;

/// The multiples of a longer step might wrap.
const LONGEST_STEP: u64 = 1 << 16;

/// The most instructions that a loop may grow to, if it is unrolled in part.
const MOST_INSTRUCTIONS_IN_PART: u64 = 320;

/// What LLVM lets a loop grow to on NVIDIA without a hint.
const MOST_INSTRUCTIONS_UNASKED: u64 = 75;

/// The most instructions that a loop may grow to, if LLVM unrolls it wholly.
const MOST_INSTRUCTIONS_WHOLLY: u64 = 1200;

/// Unrolls each candidate's loops.
pub(crate) fn unroll_loops(module: &Module<'_>, candidates: &[Candidate]) -> Result<()> {
    for candidate in candidates {
        let function = candidate.function(module)?;
        add_unchecked_copies(module, function)?;
        let loops = CountedLoop::all(module, function)?;
        ask_llvm_to_unroll(&loops);
        for found in &loops {
            ask_llvm_to_unroll_in_part(found, module.vendor);
        }
        add_copies(module, function, candidate)?;
    }
    Ok(())
}

fn add_unchecked_copies<'ctx>(module: &Module<'ctx>, function: Value<'ctx>) -> Result<()> {
    let mut has_tried = false;
    for found in CountedLoop::all(module, function)? {
        // The checks of a loop that is unrolled wholly are merged.
        let unrolled = found
            .constant_iterations()
            .map(|count| count.saturating_mul(found.size()));
        let stays = unrolled.is_none_or(|size| size > MOST_INSTRUCTIONS_WHOLLY);
        if stays && !found.early_exits.is_empty() && found.can_be_copied() {
            has_tried = true;
            if unchecked_copy::insert(&found) {
                found.latch.instruction().set_mark(MetadataKind::OnlyPanics);
            }
        }
    }
    match has_tried {
        true => module.run_on(function, "simplifycfg,adce"),
        false => Ok(()),
    }
}

fn add_copies<'ctx>(
    module: &Module<'ctx>,
    function: Value<'ctx>,
    candidate: &Candidate,
) -> Result<()> {
    // On AMD the ways from a copy back into the loop cost more instructions than the copy saves.
    let may_copy_checks = module.vendor == Vendor::Nvidia;
    for found in CountedLoop::all(module, function)? {
        let is_short = 2 * found.size() * LONG_FACTOR <= MOST_INSTRUCTIONS_IN_PART;
        if may_copy_checks
            && !found.early_exits.is_empty()
            && is_short
            && found.is_straight()
            && is_worth_copying(&found)
        {
            unrolled_copy::insert(module, &found, LONG_FACTOR, candidate);
        }
    }

    let mut read_before = HashSet::new();
    for found in CountedLoop::all(module, function)? {
        // The loads of a loop that reads its buffers again should hit the cache, so there is little latency to hide.
        // On an H100, a copy that stores in bursts pushes out of L2 what is still to be read again.
        let read = found.read_only_buffers();
        let reads_again = !read.is_empty() && read.is_subset(&read_before);
        let would_evict =
            module.vendor == Vendor::Nvidia && reads_again && found.has(Opcode::Store);
        read_before.extend(read);

        let is_plain = found.early_exits.is_empty() && found.is_straight();
        if (may_copy_checks || is_plain) && !would_evict && is_worth_copying(&found) {
            unrolled_copy::insert(module, &found, FACTOR, candidate);
        }
    }
    Ok(())
}

/// Whether a loop is short and loads, can be copied, and would not be unrolled otherwise.
fn is_worth_copying(found: &CountedLoop<'_>) -> bool {
    let step = found.step.signed_integer();
    let has_checks = !found.early_exits.is_empty();
    let is_unequal = found.goes_on_while == Predicate::Ne;
    let can_count = match is_unequal {
        true => {
            step.is_some_and(|step| (1..=LONGEST_STEP).contains(&step.unsigned_abs()))
                && found.step.bits() >= Some(32)
        }
        false => found.limit.bits() == Some(32),
    };
    let has_barriers = meets_at_barriers(found);
    let llvm_unrolls_it = found.constant_iterations().is_some()
        || (!has_checks && !has_barriers && (is_unequal || step == Some(1)));
    let loads = match has_checks {
        true => found.has(Opcode::Load),
        false => found.body.iter().copied().any(read_only::is_marked),
    };
    can_count
        && !llvm_unrolls_it
        && !hints::has_fixed_factor(found.latch.instruction())
        && loads
        // A search may end at once, as a hash table's mostly does, and its loads ahead would then be wasted.
        && !found.is_a_search()
        && found.size() * FACTOR <= MOST_INSTRUCTIONS_IN_PART
        && (has_barriers || found.can_be_copied())
}

/// Asks for each constant loop to be unrolled wholly if it is small, or else by a factor that leaves no remainder.
fn ask_llvm_to_unroll(loops: &[CountedLoop<'_>]) {
    // These are the instructions that unrolling adds to each loop that goes, by its header.
    let mut growth = HashMap::new();
    for found in loops.iter().rev() {
        let inner: Option<u64> = found
            .inner_headers
            .iter()
            .map(|header| growth.get(header).copied())
            .sum();
        let (Some(inner), Some(iterations)) = (inner, found.constant_iterations()) else {
            continue;
        };
        if !found.has(Opcode::Load) || hints::is_hinted(found.latch.instruction()) {
            continue;
        }
        let size = found.size() + inner;
        let latch = found.latch.instruction();
        if iterations.saturating_mul(size) <= MOST_INSTRUCTIONS_WHOLLY {
            latch.add_loop_hint("llvm.loop.unroll.full", None);
            growth.insert(found.header(), iterations.saturating_sub(1) * size);
            continue;
        }
        let fits = |factor: &u64| {
            iterations.is_multiple_of(*factor) && factor * size <= MOST_INSTRUCTIONS_IN_PART
        };
        if let Some(factor) = [8, 4, 2].into_iter().find(fits) {
            latch.add_loop_hint("llvm.loop.unroll.count", Some(factor));
        }
    }
}

/// Asks for a loop that counts by one and has no checks to be unrolled in part, where LLVM would not by itself.
fn ask_llvm_to_unroll_in_part(found: &CountedLoop<'_>, vendor: Vendor) {
    let latch = found.latch.instruction();
    let is_worth_it = match vendor {
        Vendor::Nvidia => found.size() * FACTOR >= MOST_INSTRUCTIONS_UNASKED,
        // Where lanes differ, a wave would run the longest remainder as well as the longest unrolled loop.
        Vendor::Amd => found.is_in_lockstep() && found.is_straight(),
    };
    let factor = match vendor == Vendor::Amd && found.size() <= SHORT_LOOP {
        true => LONG_FACTOR,
        false => FACTOR,
    };
    if is_worth_it
        && found.step.integer() == Some(1)
        && found.constant_iterations().is_none()
        && found.early_exits.is_empty()
        && found.has(Opcode::Load)
        && found.size() * FACTOR <= MOST_INSTRUCTIONS_IN_PART
        && found.can_be_copied()
        && !hints::is_hinted(latch)
    {
        latch.add_loop_hint("llvm.loop.unroll.count", Some(factor));
        // Otherwise LLVM marks the result as unrolled, and NVIDIA's assembler goes no further with it.
        latch.add_loop_hint("llvm.loop.unroll.followup_unrolled", None);
    }
}

/// Whether a loop's only convergent calls are barriers, and all work-items come to each in the same copy.
fn meets_at_barriers(found: &CountedLoop<'_>) -> bool {
    let mut convergent = found
        .callees()
        .filter(|callee| callee.has_attribute(Attribute::Convergent));
    !found.can_be_copied()
        && found.is_innermost()
        && found.is_in_lockstep()
        && convergent.all(|callee| callee.name() == "llvm.nvvm.barrier.cta.sync.all")
}
