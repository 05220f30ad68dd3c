//! Makes one test of `x >= first && x - first < count`, which is how unsigned code says that `x` is in a window.
//!
//! If none of the three has its top bit set, a difference that wraps is never below the count.
//!
//! ```text
//!   br (%x >= %first), %second, %skip                 br true, %second, %skip
//! second:                                     =>    second:
//!   br ((sub nuw %x, %first) < %count), ..            br ((sub %x, %first) < %count), %body, %skip
//! ```
//!
//! The second block must hold only arithmetic, and `skip` must get the same values from both. The count must be a
//! constant or an argument.

use rockernel_code_object::Operation;

use super::Candidate;
use crate::analysis::cfg::Cfg;
use crate::analysis::expr::{Expr, Relation};
use crate::analysis::ranges::Ranges;
use crate::analysis::ranges::launch::Leaf;
use crate::error::Result;
use crate::llvm::{Builder, Module, Predicate, Value};
use crate::optimize::speculation::is_arithmetic;

/// Joins each candidate's pairs of tests.
pub(crate) fn join_range_tests(module: &Module<'_>, candidates: &mut [Candidate]) -> Result<()> {
    for candidate in candidates {
        let function = candidate.function(module)?;
        let cfg = Cfg::of(function);
        let mut windows = Vec::from_iter(
            (0..cfg.blocks.len()).filter_map(|block| Window::ending_at(&cfg, block)),
        );
        if windows.is_empty() {
            continue;
        }
        let mut ranges = candidate.ranges(&cfg);
        windows.retain(|window| window.is_small(&mut ranges));
        // A test that one pair relies on is not taken out for the next.
        let seconds = Vec::from_iter(windows.iter().map(|window| window.second));
        for window in windows
            .iter()
            .filter(|window| !seconds.contains(&window.first))
        {
            window.join(&cfg);
        }
        module.run_on(function, "simplifycfg")?;
    }
    Ok(())
}

/// Two blocks that test `x >= start` and `x - start < count`.
struct Window<'ctx> {
    first: usize,
    second: usize,
    x: Value<'ctx>,
    start: Value<'ctx>,
    count: Value<'ctx>,
    /// Whether the second branch skips if its condition is true.
    skips_if: bool,
}

impl<'ctx> Window<'ctx> {
    fn ending_at(cfg: &Cfg<'ctx>, second: usize) -> Option<Self> {
        let &[first] = &cfg.blocks[second].predecessors[..] else {
            return None;
        };
        let goes_on_if = cfg.blocks[first].successors[0] == second;
        let lower = Relation::of(cfg.condition(first)?, goes_on_if)?;
        let skip = cfg.branch(first)?.successor(!goes_on_if);
        let branch = cfg.branch(second)?;
        let skips_if = branch.successor(true) == skip;
        let upper = Relation::of(branch.condition(), !skips_if)?;
        let Expr::Binary(Operation::Subtract, x, start) = upper.left.expr() else {
            return None;
        };
        let [from_first, from_second] =
            [first, second].map(|block| cfg.blocks[block].terminator.block());
        let mut between = from_second.instructions();
        between.pop();
        let is_window = lower.operation == Operation::Less
            && !lower.holds
            && !lower.signed
            && [lower.left, lower.right] == [x, start]
            && upper.is_below()
            && is_given(upper.right)
            && !between.contains(&upper.right)
            && branch.successor(skips_if) == skip
            && between.into_iter().all(is_arithmetic)
            && skip
                .phis()
                .into_iter()
                .all(|phi| phi.value_from(from_first) == phi.value_from(from_second));
        is_window.then_some(Self {
            first,
            second,
            x,
            start,
            count: upper.right,
            skips_if,
        })
    }

    fn is_small(&self, ranges: &mut Ranges<'_, 'ctx>) -> bool {
        let facts = ranges.facts_in(self.first);
        [self.x, self.start, self.count].into_iter().all(|value| {
            let range = ranges.ask(value, facts);
            value
                .bits()
                .is_some_and(|bits| ranges.terms.is_never_negative(range.term, bits))
        })
    }

    fn join(&self, cfg: &Cfg<'ctx>) {
        let [first, second] =
            [self.first, self.second].map(|block| cfg.branch(block).expect("it is a test"));
        let builder = Builder::before(second.instruction());
        let predicate = if self.skips_if {
            Predicate::Uge
        } else {
            Predicate::Ult
        };
        second.set_condition(builder.compare(
            predicate,
            builder.sub(self.x, self.start),
            without_flags(&builder, self.count),
        ));
        first.set_condition(
            builder
                .context
                .truth(cfg.blocks[self.first].successors[0] == self.second),
        );
    }
}

/// Whether it is a constant or an argument, which is never poison, or a cast of one.
fn is_given(count: Value<'_>) -> bool {
    match count.expr() {
        Expr::Truncate(inner) | Expr::Extend(inner) => is_given(inner),
        _ => count.is_integer() || Leaf::of(count).is_some(),
    }
}

/// Writes a count's casts anew, since their flags may hold only where the first test passes.
fn without_flags<'ctx>(builder: &Builder<'ctx>, count: Value<'ctx>) -> Value<'ctx> {
    match (count.expr(), count.integer_bits()) {
        (Expr::Truncate(inner) | Expr::Extend(inner), Some(bits)) => {
            builder.resize(without_flags(builder, inner), bits, false)
        }
        _ => count,
    }
}
