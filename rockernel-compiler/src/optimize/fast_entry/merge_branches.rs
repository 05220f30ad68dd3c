//! Makes one branch of a chain of cheap tests that all skip to the same place, as `a || b || c` gives.
//!
//! On AMD each branch narrows the mask of lanes, and waits for the arguments that its test loads.
//!
//! ```text
//!   br %a, %second, %skip                  %b = icmp ..
//! second:                            =>    %both = select %a, %b, false
//!   %b = icmp ..                           br %both, %body, %skip
//!   br %b, %body, %skip
//! ```
//!
//! The second block must be short and free of effects, and `skip` must have no phis. Branches to a panic stay.

use super::Finished;
use crate::analysis::cfg::Cfg;
use crate::error::Result;
use crate::llvm::{Branch, Builder, Module, Opcode, Value};
use crate::optimize::speculation::is_speculatable;

/// The most instructions that the lanes which have failed one test run for the next.
const MOST_INSTRUCTIONS: usize = 12;

/// These do not count, since the back end moves them to where they are used.
const FREE: [Opcode; 5] = [
    Opcode::ZExt,
    Opcode::Trunc,
    Opcode::GetElementPtr,
    Opcode::AddrSpaceCast,
    Opcode::Load,
];

/// Merges the chains in each fast entry.
pub(crate) fn merge_branches(module: &Module<'_>, entries: &[Finished]) -> Result<()> {
    for entry in entries {
        let function = entry.function(module)?;
        let cfg = Cfg::of(function);
        let no_return = cfg.no_return();
        let mut has_merged = false;
        // Later tests come first, so that a whole chain moves up to its first branch.
        for block in (0..cfg.blocks.len()).rev() {
            if let Some(pair) = Pair::ending_at(&cfg, &no_return, block) {
                pair.merge();
                has_merged = true;
            }
        }
        if has_merged {
            module.run_on(function, "simplifycfg")?;
        }
    }
    Ok(())
}

/// Two branches that skip to the same block, of which the second is reached only through the first.
struct Pair<'ctx> {
    first: Branch<'ctx>,
    /// The value of the first condition that leads to the second branch.
    first_goes_on_if: bool,
    second: Branch<'ctx>,
    /// The value of the second condition that does not skip.
    second_goes_on_if: bool,
    /// The other instructions of the second branch's block.
    between: Vec<Value<'ctx>>,
}

impl<'ctx> Pair<'ctx> {
    /// The pair whose second branch ends a block, if there is one that is worth merging.
    fn ending_at(cfg: &Cfg<'ctx>, no_return: &[bool], block: usize) -> Option<Self> {
        let &[predecessor] = &cfg.blocks[block].predecessors[..] else {
            return None;
        };
        let first = cfg.branch(predecessor)?;
        let second = cfg.branch(block)?;
        let first_goes_on_if = cfg.blocks[predecessor].successors[0] == block;
        let skip = cfg.blocks[predecessor].successors[usize::from(first_goes_on_if)];
        let skip_block = first.successor(!first_goes_on_if);
        if !cfg.blocks[block].successors.contains(&skip)
            || no_return[skip]
            || skip_block.first().is(Opcode::Phi)
        {
            return None;
        }

        let mut between = second.instruction().block().instructions();
        between.pop();
        let cost = between.iter().filter(|each| !each.is_any_of(&FREE)).count();
        let is_cheap = cost <= MOST_INSTRUCTIONS && between.iter().copied().all(is_speculatable);
        is_cheap.then(|| Self {
            first,
            first_goes_on_if,
            second,
            second_goes_on_if: second.successor(false) == skip_block,
            between,
        })
    }

    /// Lets the first branch make both tests, and makes the second constant. No edge changes.
    fn merge(self) {
        let builder = Builder::before(self.first.instruction());
        for instruction in self.between {
            builder.move_here(instruction);
        }
        let second_test = match self.second_goes_on_if == self.first_goes_on_if {
            true => self.second.condition(),
            false => builder.not(self.second.condition()),
        };
        // The second test may be poison where the first skips. A `select` does not pass that on, as an `and` would.
        let skips = builder.context.truth(!self.first_goes_on_if);
        let merged = match self.first_goes_on_if {
            true => builder.select(self.first.condition(), second_test, skips),
            false => builder.select(self.first.condition(), skips, second_test),
        };
        self.first.set_condition(merged);
        self.second
            .set_condition(builder.context.truth(self.second_goes_on_if));
    }
}
