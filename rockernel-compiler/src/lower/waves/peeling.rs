//! Keeps LLVM from peeling the loops that hold wave operations.
//!
//! If it moved the last iteration behind a loop, all lanes would run theirs together, however many each had run
//! before. So the loop gets a hint which says that it has been peeled too often already:
//!
//! ```text
//! br i1 %again, label %header, label %end   →   br i1 %again, label %header, label %end, !llvm.loop !0
//!                                               !0 = distinct !{!0, !{!"llvm.loop.peeled.count", i32 1000}}
//! ```
//!
//! Other loops are left alone, and so is a latch that has hints already.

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
                mark_as_peeled(module, &cfg, &cycle);
            }
        }
    }
}

fn mark_as_peeled<'ctx>(module: &Module<'ctx>, cfg: &Cfg<'ctx>, cycle: &Loop) {
    let hint = module
        .context
        .loop_hint("llvm.loop.peeled.count", Some(ALL_PEELED));
    for &latch in &cycle.latches {
        let branch = cfg.blocks[latch].terminator;
        if !branch.has_metadata(MetadataKind::Loop) {
            branch.set_metadata(MetadataKind::Loop, hint);
        }
    }
}
