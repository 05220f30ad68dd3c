//! Keeps LLVM from moving iterations out of the loops that hold wave operations.
//!
//! If it peeled off the last iteration, all lanes would run theirs together, however many each had run before. The
//! same goes for the remainder of a loop that is unrolled with a trip count known only at run time. LLVM 23 unrolls a
//! convergent loop so if it finds that count uniform, and wrongly finds so of the counter of an earlier loop that lanes
//! have left at different times. So the loop gets a hint against each:
//!
//! ```text
//! br i1 %again, label %header, label %end   →   br i1 %again, label %header, label %end, !llvm.loop !0
//!                                               !0 = distinct !{!0, !1, !2}
//!                                               !1 = !{!"llvm.loop.peeled.count", i32 1000}
//!                                               !2 = !{!"llvm.loop.unroll.runtime.disable"}
//! ```
//!
//! They replace any hints that the loop had. Other loops are left alone.

use super::operations::Operations;
use crate::analysis::cfg::Cfg;
use crate::analysis::loops::Loop;
use crate::llvm::{MetadataKind, Module};

/// More iterations than LLVM peels off one loop.
const ALL_PEELED: u64 = 1000;

pub(crate) fn forbid(module: &Module<'_>) {
    let operations = Operations::all(module);
    for function in operations.holders(module) {
        let cfg = Cfg::of(function);
        for cycle in Loop::all(&cfg) {
            if operations.are_in(&cfg, &cycle) {
                add_hints(module, &cfg, &cycle);
            }
        }
    }
}

fn add_hints<'ctx>(module: &Module<'ctx>, cfg: &Cfg<'ctx>, cycle: &Loop) {
    let context = module.context;
    let count = context.integer_type(32).constant(ALL_PEELED);
    let hints = context.loop_hints(&[
        context.node(Some("llvm.loop.peeled.count"), &[count]),
        context.node(Some("llvm.loop.unroll.runtime.disable"), &[]),
    ]);
    for &latch in &cycle.latches {
        let branch = cfg.blocks[latch].terminator;
        branch.set_metadata(MetadataKind::Loop, hints);
    }
}
