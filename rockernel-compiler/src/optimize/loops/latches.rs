//! Gives each loop one back edge.
//!
//! A `continue` in a `while` is a second one. LLVM makes an inner loop of such an edge, and then each lane that has got
//! past it waits until all others have.
//!
//! ```text
//! header:  br %skips, %header, %rest          header:  br %skips, %latch, %rest
//! rest:    br %header                   =>    rest:    br %latch
//!                                             latch:   br %header
//! ```
//!
//! The pass runs while the variables are still in stack slots. It leaves alone a loop whose header has phis.

use crate::analysis::cfg::Cfg;
use crate::analysis::loops::Loop;
use crate::llvm::{Builder, Module};

pub(crate) fn join(module: &Module<'_>) {
    for function in module.definitions() {
        let cfg = Cfg::of(function);
        for cycle in Loop::all(&cfg) {
            let header = cfg.blocks[cycle.header].terminator.block();
            if cycle.latches.len() < 2 || !header.phis().is_empty() {
                continue;
            }
            let builder = Builder::before(cfg.blocks[cycle.latches[0]].terminator);
            builder.move_to_new_block();
            builder.jump(header);
            for &latch in &cycle.latches {
                let branch = cfg.blocks[latch].terminator;
                for (index, successor) in branch.successors().into_iter().enumerate() {
                    if successor == header {
                        branch.set_successor(index, builder.block());
                    }
                }
            }
        }
    }
}
