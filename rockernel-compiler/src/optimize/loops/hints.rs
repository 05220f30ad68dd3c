//! Turns each call of `hint::unroll` and its kin into the hint that clang gives a loop with that pragma.
//!
//! ```text
//! body:  call void @__rockernel_unroll_loop(i32 4)        body:  br label %header, !llvm.loop !0
//!        br label %header                            =>   !0 = distinct !{!0, !1, !2}
//!                                                         !1 = !{!"rockernel.hinted"}
//!                                                         !2 = !{!"llvm.loop.unroll.count", i32 4}
//! ```
//!
//! A call is for the innermost loop around it, and a loop takes only its first. Any other call is just removed.
//!
//! The iterators must be inlined, so that a closure is inside its loop. The pass also follows `forbid-peeling`, which
//! would replace these hints, and whose own tell which loops hold wave operations.

use crate::analysis::cfg::Cfg;
use crate::analysis::loops::Loop;
use crate::llvm::{MetadataKind, Module, Value, Version, version};
use crate::marker::Marker;

/// The source has a hint for this loop. LLVM carries this along with its own hints.
const HINTED: &str = "rockernel.hinted";

const ENABLE: &str = "llvm.loop.unroll.enable";

pub(crate) fn attach(module: &Module<'_>) {
    let calls = module.marker_calls(Marker::UnrollLoop);
    for function in module.definitions() {
        if calls.iter().any(|call| call.function() == Some(function)) {
            attach_in(module, function);
        }
    }
    for call in calls {
        call.erase();
    }
}

/// Whether the source has a hint for the loop that this branch closes.
pub(crate) fn is_hinted(latch: Value<'_>) -> bool {
    latch.has_loop_hint(HINTED)
}

/// Whether that hint says by how much to unroll the loop, or forbids it. `hint::unroll` leaves the factor open.
pub(crate) fn has_fixed_factor(latch: Value<'_>) -> bool {
    is_hinted(latch) && !latch.has_loop_hint(ENABLE)
}

fn attach_in<'ctx>(module: &Module<'ctx>, function: Value<'ctx>) {
    let cfg = Cfg::of(function);
    let loops = Loop::all(&cfg);
    let mut calls = module.marker_calls_in(function, Marker::UnrollLoop);
    calls.sort_by_key(|&call| cfg.block_of(call));
    for call in calls {
        if let Some(block) = cfg.block_of(call)
            && let Some(innermost) = loops.iter().find(|cycle| cycle.contains(block))
            && let Some(factor) = call.operand(0).integer()
        {
            add_hint(&cfg, innermost, factor);
        }
    }
}

fn add_hint(cfg: &Cfg<'_>, cycle: &Loop, factor: u64) {
    let first = cfg.blocks[cycle.latches[0]].terminator;
    if is_hinted(first) {
        return;
    }
    let (name, number) = match factor {
        0 => (ENABLE, None),
        1 => ("llvm.loop.unroll.disable", None),
        _ if could_mix_iterations(first) => return,
        _ => ("llvm.loop.unroll.count", Some(factor)),
    };
    first.add_loop_hint(HINTED, None);
    first.add_loop_hint(name, number);

    // LLVM reads a loop's hints only if all its latches have the same node.
    let hints = first.metadata(MetadataKind::Loop).expect("it was just set");
    for &latch in &cycle.latches {
        let branch = cfg.blocks[latch].terminator;
        branch.set_metadata(MetadataKind::Loop, hints);
    }
}

/// Whether a factor could give a loop with wave operations a remainder, in which lanes of different iterations meet.
///
/// A factor overrides the hint by which `forbid-peeling` rules a remainder out.
fn could_mix_iterations(latch: Value<'_>) -> bool {
    let may_give_remainder = match version() {
        // It gives none to any loop with a convergent call.
        Version::Llvm22 => false,
        Version::Llvm23 => true,
    };
    may_give_remainder && latch.has_loop_hint("llvm.loop.unroll.runtime.disable")
}
