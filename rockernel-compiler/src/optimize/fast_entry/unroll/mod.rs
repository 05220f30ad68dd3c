//! Unrolls innermost loops that read memory, for which C++ has a pragma and Rust has nothing.
//!
//! LLVM is asked to unroll those with a constant number of iterations. For one that strides through a buffer it would
//! first divide by the stride, which costs more than a loop of one iteration does. So such a loop gets an
//! [unrolled copy](unrolled_copy) before it, which has several loads in flight for as long as enough are left:
//!
//! ```text
//! do {                               while k < len - 3 * step {
//!     body(k);                           body(k); body(k + step); body(k + 2 * step); body(k + 3 * step);
//!     k += step;               =>        k += 4 * step;
//! } while k < len;                   }
//!                                    // The loop itself does what is left.
//! ```
//!
//! The counter must have been narrowed to 32 bits, and the loads from read-only buffers must be marked. Loops with
//! inner branches or convergent calls are left alone, and on AMD so are loops with checks.

mod simple_loop;
mod speculate_loads;
mod unrolled_copy;

use std::collections::HashSet;

use self::simple_loop::SimpleLoop;
use super::Candidate;
use super::buffers::Buffer;
use crate::error::Result;
use crate::llvm::{MetadataKind, Module, Value};
use crate::optimize::read_only;
use crate::vendor::Vendor;

/// The iterations that a copy takes at a time.
const FACTOR: u64 = 4;

/// A loop with a check waits for memory twice in an iteration, so it gets a copy of this many as well.
const FACTOR_WITH_CHECKS: u64 = 8;

/// The most instructions in a loop that gets a copy.
const MOST_TO_COPY: usize = 64;

/// The most iterations of a loop that LLVM is asked to unroll wholly.
const MOST_ITERATIONS_WHOLLY: u64 = 32;

/// The most instructions that a loop may grow to, if LLVM unrolls it wholly.
const MOST_INSTRUCTIONS_WHOLLY: u64 = 1200;

/// The same, if LLVM unrolls it in part.
const MOST_INSTRUCTIONS_IN_PART: u64 = 320;

/// Unrolls each candidate's loops.
pub(crate) fn unroll_loops(module: &Module<'_>, candidates: &[Candidate]) -> Result<()> {
    for candidate in candidates {
        unroll_in(module, candidate.function(module)?, &candidate.buffers)?;
    }
    Ok(())
}

fn unroll_in<'ctx>(module: &Module<'ctx>, function: Value<'ctx>, buffers: &[Buffer]) -> Result<()> {
    // On AMD the copies of a check would share its panic exit, and so could not become uniform branches.
    let may_copy_checks = module.vendor == Vendor::Nvidia;
    for found in SimpleLoop::all(module, function)? {
        if may_copy_checks && found.has_checks() && is_worth_copying(&found) {
            unrolled_copy::insert(module, function, &found, FACTOR_WITH_CHECKS, buffers);
        }
    }

    let mut read_before = HashSet::new();
    for found in SimpleLoop::all(module, function)? {
        // The loads of a loop that reads its buffers again should hit the cache, so there is little latency to hide.
        // On an H100, a copy that stores in bursts pushes out of L2 what is still to be read again.
        let read = found.read_only_buffers();
        let reads_again = !read.is_empty() && read.is_subset(&read_before);
        let would_evict = module.vendor == Vendor::Nvidia && reads_again && found.stores();
        read_before.extend(read);

        let has_checks = found.has_checks();
        if !has_checks && let Some(iterations) = found.constant_iterations() {
            ask_llvm_to_unroll(&found, iterations);
        } else if (may_copy_checks || !has_checks) && !would_evict && is_worth_copying(&found) {
            unrolled_copy::insert(module, function, &found, FACTOR, buffers);
        }
    }
    Ok(())
}

/// Whether a loop is short, reads a read-only buffer, and has a 32-bit counter that rises and never wraps.
fn is_worth_copying(found: &SimpleLoop<'_>) -> bool {
    let next = found.counter.next;
    let llvm_unrolls_it = found.step.integer() == Some(1) && !found.has_checks();
    found.runs_while_below
        && next.bits() == Some(32)
        && next.is_sum()
        && !llvm_unrolls_it
        && found.body.len() <= MOST_TO_COPY
        && found.body.iter().copied().any(read_only::is_marked)
}

/// Asks for a loop to be unrolled wholly if it is small, or else by a factor that leaves no remainder.
fn ask_llvm_to_unroll(found: &SimpleLoop<'_>, iterations: u64) {
    let size = found.body.len() as u64;
    let latch = found.latch.instruction();
    if iterations <= MOST_ITERATIONS_WHOLLY && iterations * size <= MOST_INSTRUCTIONS_WHOLLY {
        set_hint(latch, Hint::Full);
        return;
    }
    for factor in [8, 4, 2] {
        if iterations.is_multiple_of(factor) && factor * size <= MOST_INSTRUCTIONS_IN_PART {
            set_hint(latch, Hint::Count(factor));
            return;
        }
    }
}

/// What LLVM is to do with a loop.
#[derive(Clone, Copy)]
enum Hint {
    Full,
    Count(u64),
    /// It is not to unroll the loop. On NVIDIA, nor is the assembler.
    Disable,
    /// It is neither to unroll the loop nor to vectorise it.
    DisableAll,
}

/// `latch` is the branch at the loop's end. It loses any hint that it had.
fn set_hint(latch: Value<'_>, hint: Hint) {
    let context = latch.context();
    let node = match hint {
        Hint::Full => context.loop_hint("llvm.loop.unroll.full", None),
        Hint::Count(factor) => context.loop_hint("llvm.loop.unroll.count", Some(factor)),
        Hint::Disable => context.loop_hint("llvm.loop.unroll.disable", None),
        Hint::DisableAll => context.loop_hint("llvm.loop.disable_nonforced", None),
    };
    latch.set_metadata(MetadataKind::Loop, node);
}
