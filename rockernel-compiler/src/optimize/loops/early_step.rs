//! Moves a loop's last arithmetic before its test, where only checks leave it elsewhere.
//!
//! A fold over a slice tests at its end, and `enumerate` counts after that. LLVM would rotate such a loop, which puts
//! its first check, and the loads for it, at its end. It is then no counted loop, and is not unrolled.
//!
//! ```text
//! body:   br %done, %exit, %latch             body:   %next = add %k, 1
//! latch:  %next = add %k, 1             =>            br %done, %exit, %latch
//!         br %header                          latch:  br %header
//! ```

use crate::analysis::cfg::Cfg;
use crate::analysis::loops::Loop;
use crate::llvm::{Builder, Module};
use crate::optimize::speculation::is_arithmetic;

pub(crate) fn step_before_test(module: &Module<'_>) {
    for function in module.definitions() {
        let cfg = Cfg::of(function);
        let no_return = cfg.no_return();
        for cycle in Loop::all(&cfg) {
            move_step(&cfg, &no_return, &cycle);
        }
    }
}

/// `None` if it changes nothing.
fn move_step(cfg: &Cfg<'_>, no_return: &[bool], cycle: &Loop) -> Option<()> {
    let &[latch] = &cycle.latches[..] else {
        return None;
    };
    let &[test] = &cfg.blocks[latch].predecessors[..] else {
        return None;
    };
    let mut step = cfg.blocks[latch].terminator.block().instructions();
    step.pop()?.jump_target()?;
    let ends_the_loop = |block: &usize| {
        let mut successors = cfg.blocks[*block].successors.iter();
        successors.any(|&next| !cycle.contains(next) && !no_return[next])
    };
    let is_only_end = cycle
        .blocks
        .iter()
        .copied()
        .filter(ends_the_loop)
        .eq([test]);
    // A loop that tests at its start must be rotated, and LLVM does so only if its latch is no exit.
    if test == cycle.header || !is_only_end || !step.iter().copied().all(is_arithmetic) {
        return None;
    }
    let builder = Builder::before(cfg.blocks[test].terminator);
    for instruction in step {
        builder.set_location(instruction.location());
        builder.move_here(instruction);
    }
    Some(())
}
