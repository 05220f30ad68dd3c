//! Keeps ptxas from sharing a loop's counter between lanes that are in different iterations.
//!
//! Where some lanes can go round a loop without passing its exit, and the exit's test looks the same in all lanes,
//! ptxas keeps the counter in a uniform register. The lanes part, and each part counts it down for all. A loop with
//! two entries does the same: SemiAnalysisAI/FuzzX m001. An exit that every iteration passes, and that seems to differ
//! between lanes, prevents both. It is never taken, and costs one branch in each iteration:
//!
//! ```text
//! loop {                                    loop {
//!                                               if lanemask_eq == 0 { trap }
//!     if differs_between_lanes {       →        if differs_between_lanes {
//!         if n == 0 { break }                       if n == 0 { break }
//!         n -= 1;                                   n -= 1;
//!     }                                         }
//! }                                         }
//! ```
//!
//! A `for` or `while` loop has an exit that every iteration passes, and is left alone.

use crate::analysis::cfg::Cfg;
use crate::llvm::{Builder, Module, Opcode, Value};

/// A lane's own bit is always set. `exit` would not do, since ptxas leaves it out of the control flow.
const EXIT: &str = "{ .reg .b32 %own; .reg .pred %never; \
                    mov.u32 %own, %lanemask_eq; setp.eq.u32 %never, %own, 0; @%never trap; }";

pub(crate) fn apply(module: &Module<'_>) {
    for function in module.definitions() {
        let cfg = Cfg::of(function);
        let no_return = cfg.no_return();
        for header in 0..cfg.blocks.len() {
            if needs_an_exit(&cfg, header, &no_return) {
                Builder::before(cfg.blocks[header].terminator).assembly(EXIT);
            }
        }
    }
}

/// `no_return` says of each block whether it can only end in a panic. An edge to such a block is not counted as an exit.
fn needs_an_exit(cfg: &Cfg<'_>, header: usize, no_return: &[bool]) -> bool {
    let predecessors = cfg.blocks[header].predecessors.iter().copied();
    let latches = Vec::from_iter(predecessors.filter(|&from| from >= header));
    let has_another_entry = latches.iter().any(|&latch| !cfg.dominates(header, latch));
    if has_another_entry {
        return true;
    }
    let body = cfg.loop_at(header);
    let mut exits = Vec::new();
    for &from in &body {
        let targets = cfg.blocks[from].successors.iter().copied();
        exits.extend(
            targets
                .filter(|&to| !body.contains(&to) && !no_return[to])
                .map(|to| (from, to)),
        );
    }
    if can_all_be_skipped(cfg, &exits, &latches) {
        return true;
    }
    // A branch straight to the kernel's end becomes an `exit`, so the other exits must be enough.
    exits.retain(|&(_, to)| !only_returns(cfg.blocks[to].terminator));
    can_all_be_skipped(cfg, &exits, &latches)
}

/// Whether there are exits, and none of them lies on every path round the loop.
fn can_all_be_skipped(cfg: &Cfg<'_>, exits: &[(usize, usize)], latches: &[usize]) -> bool {
    !exits.is_empty()
        && exits
            .iter()
            .all(|&(from, _)| latches.iter().any(|&latch| !cfg.dominates(from, latch)))
}

/// Whether a block's terminator is a return, and its only instruction.
fn only_returns(terminator: Value<'_>) -> bool {
    terminator.is(Opcode::Ret) && terminator.previous().is_none()
}
