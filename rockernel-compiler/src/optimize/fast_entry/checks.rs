//! Moves checks from the kernel to its launch.

use rockernel_code_object::Operation;

use crate::analysis::ranges::Ranges;
use crate::analysis::ranges::facts::{Context, conjuncts};
use crate::analysis::ranges::terms::Range;
use crate::llvm::Value;

/// Removes each branch to a panic that a condition on the launch can rule out. Returns how many.
///
/// Earlier blocks come first, so a check that is gone is no longer a fact about later ones.
pub(super) fn remove(ranges: &mut Ranges<'_, '_>) -> usize {
    let (cfg, mut removed) = (ranges.cfg, 0);
    for (index, block) in cfg.blocks.iter().enumerate() {
        let Some(branch) = cfg.branch(index) else {
            continue;
        };
        let condition = branch.condition();
        let passes = match [0, 1].map(|way| ranges.no_return[block.successors[way]]) {
            [false, true] => true,
            [true, false] => false,
            _ => continue,
        };
        let context = ranges.in_block(index);
        let parts = conjuncts(condition, passes).into_iter();
        let safe: Option<Vec<Range>> = parts
            .map(|(part, truth)| cannot_fail(ranges, part, truth, context))
            .collect();
        if safe.is_some_and(|safe| safe.into_iter().all(|safe| ranges.terms.require(safe))) {
            let always = condition.with_value(passes.into());
            branch.set_condition(always);
            removed += 1;
        }
    }
    removed
}

/// What is 1 if a check passes whenever it is reached. `None` if launches that pass might not meet that.
fn cannot_fail<'ctx>(
    ranges: &mut Ranges<'_, 'ctx>,
    condition: Value<'ctx>,
    truth: bool,
    context: Context,
) -> Option<Range> {
    let passes = ranges.ask_whether(condition, truth, context);
    if ranges.terms.bounds(passes).single() == Some(1) {
        return Some(passes);
    } else if !passes.known {
        return None;
    }
    let guards = ranges.facts.of(context);
    let guards =
        guards.filter(|(number, fact)| !fact.is_check && passes.facts >> (number % 64) & 1 == 0);
    let guards: Vec<_> = guards.map(|(_, fact)| *fact).collect();
    let mut safe = passes;
    for guard in guards {
        let avoided = ranges.ask_whether(guard.condition, !guard.truth, guard.before);
        if avoided.known && avoided.varies == 0 {
            // As in `if has_bias { bias[i] }`, where `bias` may otherwise be empty.
            safe = ranges.apply(Operation::Max, 1, safe, avoided);
        } else if avoided.known && avoided.varies & !passes.varies == 0 {
            // It limits the same indices in a way that the ranges do not capture.
            return None;
        }
    }
    Some(safe)
}
