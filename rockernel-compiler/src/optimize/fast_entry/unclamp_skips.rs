//! Makes a plain sum of a skip that stops at the end, as `nth` of zipped slices has it.
//!
//! ```text
//! %skipped = umin(%len - %i, %n)
//! %next = add %i, %skipped                 =>    %next = add %i, %n
//! br (%next < %len), %body, %exit                br (%next < %len), %body, %exit      ; in `body`, %skipped is %n
//! ```
//!
//! The sum must not wrap. Any other minimum is also replaced where a test has said which operand it is.

use rockernel_code_object::Operation;

use super::{Candidate, SIMPLIFY};
use crate::analysis::cfg::Cfg;
use crate::analysis::expr::{Expr, Relation};
use crate::analysis::ranges::Ranges;
use crate::error::Result;
use crate::llvm::{Builder, Module, Predicate, Value};

/// A branch that goes to the block `then`, which has no other way in, if `left < right`.
struct Test<'ctx> {
    block: usize,
    then: usize,
    left: Value<'ctx>,
    right: Value<'ctx>,
}

/// `start + minimum`, where that is the lesser of `count` and of what lies between `start` and a test's right side.
struct Skip<'ctx> {
    start: Value<'ctx>,
    minimum: Value<'ctx>,
    count: Value<'ctx>,
}

/// Changes each candidate's skips.
pub(crate) fn unclamp_skips(module: &Module<'_>, candidates: &mut [Candidate]) -> Result<()> {
    for candidate in candidates {
        let function = candidate.function(module)?;
        let cfg = Cfg::of(function);
        let tests =
            Vec::from_iter((0..cfg.blocks.len()).filter_map(|then| Test::before(&cfg, then)));
        let mut skips = Vec::from_iter(tests.iter().filter_map(|test| Some((test, test.skip()?))));
        if skips.is_empty() {
            continue;
        }
        let mut ranges = candidate.ranges(&cfg);
        skips.retain(|(test, skip)| skip.never_wraps(&mut ranges, test.block));
        for (test, skip) in skips {
            skip.unclamp(&cfg, test);
        }
        for test in &tests {
            test.replace_minimum(&cfg);
        }
        // `core` steps through what the minimum has left over in a loop, which now has no iteration.
        module.run_on(function, &format!("{SIMPLIFY},loop(loop-deletion),{SIMPLIFY},loop(loop-rotate),{SIMPLIFY},loop-simplify"))?;
    }
    Ok(())
}

impl<'ctx> Test<'ctx> {
    fn before(cfg: &Cfg<'ctx>, then: usize) -> Option<Self> {
        let &[block] = &cfg.blocks[then].predecessors[..] else {
            return None;
        };
        let relation = Relation::of(
            cfg.condition(block)?,
            cfg.blocks[block].successors[0] == then,
        )?;
        let Relation { left, right, .. } = relation;
        relation.is_below().then_some(Self {
            block,
            then,
            left,
            right,
        })
    }

    fn skip(&self) -> Option<Skip<'ctx>> {
        let Expr::Binary(Operation::Add, a, b) = self.left.expr() else {
            return None;
        };
        [(a, b), (b, a)].into_iter().find_map(|(start, minimum)| {
            let Expr::Binary(Operation::Min, x, y) = minimum.expr() else {
                return None;
            };
            let is_room = |room: Value<'ctx>| {
                matches!(room.expr(), Expr::Binary(Operation::Subtract, end, from) if end == self.right && from == start)
            };
            let (_, count) = [(x, y), (y, x)].into_iter().find(|&(room, _)| is_room(room))?;
            Some(Skip { start, minimum, count })
        })
    }

    fn replace_minimum(&self, cfg: &Cfg<'ctx>) {
        let Some(made) = [self.left, self.right]
            .into_iter()
            .find(|side| side.is_instruction())
        else {
            return;
        };
        for minimum in made.users() {
            if let Expr::Binary(Operation::Min, a, b) = minimum.expr()
                && [[a, b], [b, a]].contains(&[self.left, self.right])
            {
                self.replace(cfg, minimum, self.left);
            }
        }
    }

    /// Replaces a value wherever the test has passed.
    fn replace(&self, cfg: &Cfg<'ctx>, old: Value<'ctx>, new: Value<'ctx>) {
        for user in old.users() {
            let incoming = user.as_phi().map(|phi| phi.incoming());
            for (index, operand) in user.operands().into_iter().enumerate() {
                let place = incoming
                    .as_ref()
                    .map_or(user, |all| all[index].1.terminator());
                if operand == old
                    && cfg
                        .block_of(place)
                        .is_some_and(|block| cfg.dominates(self.then, block))
                {
                    user.set_operand(index, new);
                }
            }
        }
    }
}

impl<'ctx> Skip<'ctx> {
    fn never_wraps(&self, ranges: &mut Ranges<'_, 'ctx>, block: usize) -> bool {
        let facts = ranges.facts_in(block);
        [self.start, self.count].into_iter().all(|operand| {
            let range = ranges.ask(operand, facts);
            operand
                .bits()
                .is_some_and(|bits| ranges.terms.is_never_negative(range.term, bits))
        })
    }

    /// If the minimum is not the count, the old sum is the end itself and the new one is no less.
    fn unclamp(&self, cfg: &Cfg<'ctx>, test: &Test<'ctx>) {
        let branch = cfg.branch(test.block).expect("a test is a branch");
        let builder = Builder::before(branch.instruction());
        let sum = builder.add(self.start, self.count);
        sum.set_nuw();
        let predicate = match cfg.blocks[test.block].successors[0] == test.then {
            true => Predicate::Ult,
            false => Predicate::Uge,
        };
        branch.set_condition(builder.compare(predicate, sum, test.right));
        test.replace(cfg, test.left, sum);
        test.replace(cfg, self.minimum, self.count);
    }
}
