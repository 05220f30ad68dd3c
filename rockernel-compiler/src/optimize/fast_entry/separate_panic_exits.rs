//! Gives each check of a fast entry one exit of its own, which the pass `uniform-panic-branch` needs.
//!
//! [`merge_panic_exits`] would give all checks one exit, but leaves alone a function that has the attribute
//! [`Attribute::SeparatePanicExits`]. So this pass adds that, and itself merges the calls behind each single check.
//!
//! ```text
//! failed: br %c, %a, %b                    failed: br %c, %a, %b
//! a:      call @panic_site(1)        =>    a, b:   br %exit
//! b:      call @panic_site(2)              exit:   call @panic_site(phi 1, 2)
//! ```
//!
//! An entry with more than a few checks is left alone.

use std::collections::BTreeMap;

use super::Finished;
use crate::analysis::cfg::Cfg;
use crate::error::Result;
use crate::llvm::{Attribute, Module, Value};
use crate::lower::panic::merge_panic_exits;

/// Each exit gets its own copy of the code that reports a panic.
const MOST_EXITS: usize = 4;

/// The calls that can share an exit are those of one routine behind one check.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Exit {
    /// The block that the failed check leads to.
    block: usize,
    routine: String,
}

/// Separates the exits of each fast entry that has few.
pub(crate) fn separate_panic_exits(module: &Module<'_>, entries: &[Finished]) -> Result<()> {
    for entry in entries {
        let function = entry.function(module)?;
        let exits = calls_by_exit(function);
        if exits.len() > MOST_EXITS {
            continue;
        }
        function.add_attribute(Attribute::SeparatePanicExits);
        for (exit, calls) in &exits {
            if calls.len() > 1 {
                let routine = module.expect_function(&exit.routine)?;
                merge_panic_exits::join(routine, &Vec::from_iter(calls));
            }
        }
    }
    Ok(())
}

/// Each call that starts a panic, with the `unreachable` after it.
fn calls_by_exit(function: Value<'_>) -> BTreeMap<Exit, Vec<[Value<'_>; 2]>> {
    let cfg = Cfg::of(function);
    let no_return = cfg.no_return();
    let mut exits = BTreeMap::<_, Vec<_>>::new();
    for &[call, unreachable] in function.instructions().array_windows() {
        if let Some(routine) = call.callee()
            && merge_panic_exits::is_merged(routine)
            && let Some(mut block) = cfg.block_of(call)
        {
            while block != 0 && no_return[cfg.blocks[block].dominator] {
                block = cfg.blocks[block].dominator;
            }
            let exit = Exit {
                block,
                routine: routine.name(),
            };
            exits.entry(exit).or_default().push([call, unreachable]);
        }
    }
    exits
}
