//! Recognises the loops that can be unrolled.
//!
//! ```text
//! preheader:  br %header                              the entry
//! header:     %k = phi [ %first, .. ], [ %next, .. ]  the counter, among the variables
//!             ..                                      any branches, some of which may leave early
//!             %next = add %k, %step
//!             %again = icmp ult %next, %limit         or `slt` or `ne`, and of `%k` or of `%next`
//!             br %again, %header, %exit               the latch
//! ```

use std::collections::HashSet;

use rockernel_code_object::Operation;

use crate::analysis::cfg::Cfg;
use crate::analysis::expr::Relation;
use crate::analysis::loops::Loop;
use crate::analysis::ranges::facts::Claim;
use crate::analysis::ranges::launch::argument_offset;
use crate::error::Result;
use crate::llvm::{Attribute, Block, Branch, MetadataKind, Module, Opcode, Phi, Predicate, Value};
use crate::optimize::read_only;
use crate::optimize::speculation::{is_arithmetic, is_only_a_hint};

/// How many instructions deep a loop's ends are taken apart.
const DEPTH: u32 = 6;

/// A loop that goes on until a counter comes to a limit, unless it is left early.
pub(super) struct CountedLoop<'ctx> {
    /// The jump into it.
    pub entry: Value<'ctx>,
    /// Each after those that lead to it. The header is the first, and the latch's block the last.
    pub blocks: Vec<Block<'ctx>>,
    /// The blocks that run in every iteration that comes to the latch.
    pub always_run: Vec<Block<'ctx>>,
    /// The branch at its end.
    pub latch: Branch<'ctx>,
    /// Where the latch leaves to.
    pub exit: Block<'ctx>,
    /// The other terminators that leave it, such as those of checks, in the blocks' order.
    pub early_exits: Vec<Value<'ctx>>,
    /// Those among them that leave it only for panics.
    checks: Vec<Value<'ctx>>,
    pub variables: Vec<Variable<'ctx>>,
    /// Its instructions, without the header's phis.
    pub body: Vec<Value<'ctx>>,
    /// The variable that the latch tests. It is an integer or a pointer.
    pub counter: Variable<'ctx>,
    /// What each iteration adds to the counter, in bytes for a pointer. It is made before the loop, and so is the
    /// limit.
    pub step: Value<'ctx>,
    pub limit: Value<'ctx>,
    /// How the counter compares with the limit while it goes on: `Ult`, `Slt` or `Ne`.
    pub goes_on_while: Predicate,
    /// Whether that is the counter's next value.
    pub tests_next: bool,
    /// The headers of the loops inside it.
    pub inner_headers: Vec<Block<'ctx>>,
}

/// A phi of a loop.
#[derive(Clone, Copy)]
pub(super) struct Variable<'ctx> {
    pub phi: Phi<'ctx>,
    /// Its value in the first iteration.
    pub first: Value<'ctx>,
    /// Its value in the next iteration.
    pub next: Value<'ctx>,
}

impl<'ctx> Variable<'ctx> {
    fn of(cfg: &Cfg<'ctx>, phi: Phi<'ctx>) -> Option<Self> {
        let mut incoming = <[_; 2]>::try_from(cfg.incoming(phi.value())).ok()?;
        incoming.sort_by_key(|&(_, from)| from);
        let [(first, _), (next, _)] = incoming;
        Some(Self { phi, first, next })
    }

    /// What each iteration adds to it.
    pub(super) fn step(self) -> Option<Value<'ctx>> {
        let phi = self.phi.value();
        match self.next.split_offset() {
            (base, bytes) if base == phi && self.next.is(Opcode::GetElementPtr) => {
                Some(phi.context().integer_type(64).constant(bytes))
            }
            _ => self.next.step_from(phi),
        }
    }
}

impl<'ctx> CountedLoop<'ctx> {
    /// Brings a function's loops into LLVM's canonical form, and gives the counted ones in the order of their headers.
    ///
    /// After `lcssa`, what a loop makes is used outside it only by its exits' phis. A copy need only add to those.
    pub(super) fn all(module: &Module<'ctx>, function: Value<'ctx>) -> Result<Vec<Self>> {
        module.run_on(function, "loop-simplify,lcssa")?;
        let cfg = Cfg::of(function);
        let loops = Loop::all(&cfg);
        let no_return = cfg.no_return();
        Ok(loops
            .iter()
            .rev()
            .filter_map(|cycle| Self::of(&cfg, &no_return, cycle))
            .collect())
    }

    fn of(cfg: &Cfg<'ctx>, no_return: &[bool], cycle: &Loop) -> Option<Self> {
        let block_at = |number: usize| cfg.blocks[number].terminator.block();
        let &[preheader, last] = &cfg.blocks[cycle.header].predecessors[..] else {
            return None;
        };
        let latch = cfg.branch(last)?;
        let header = block_at(cycle.header);
        let repeats_if = latch.successor(true) == header;
        let leaves = |number: usize| {
            cfg.blocks[number]
                .successors
                .iter()
                .any(|&next| !cycle.contains(next))
        };
        if cfg.blocks[preheader].successors.len() != 1
            || cycle.blocks.last() != Some(&last)
            || !leaves(last)
        {
            return None;
        }

        let variables: Vec<_> = header
            .phis()
            .into_iter()
            .map(|phi| Variable::of(cfg, phi))
            .collect::<Option<_>>()?;
        let (goes_on_while, sides) = test_of(latch.condition(), repeats_if)?;
        let (counter, tested, limit) = sides.into_iter().find_map(|[tested, limit]| {
            let mut counters = variables.iter();
            let counter =
                counters.find(|each| each.next == tested || each.phi.value() == tested)?;
            Some((*counter, tested, limit))
        })?;

        let numbers = || cycle.blocks.iter().copied();
        let blocks = Vec::from_iter(numbers().map(block_at));
        let instructions = blocks.iter().flat_map(|block| block.instructions());
        let is_inner_header = |&number: &usize| {
            number != cycle.header
                && cfg.blocks[number]
                    .predecessors
                    .iter()
                    .any(|&from| from >= number)
        };
        let found = Self {
            entry: cfg.blocks[preheader].terminator,
            always_run: numbers()
                .filter(|&number| cycle.always_runs(cfg, number))
                .map(block_at)
                .collect(),
            latch,
            exit: latch.successor(!repeats_if),
            early_exits: numbers()
                .filter(|&number| number != last && leaves(number))
                .map(|number| cfg.blocks[number].terminator)
                .collect(),
            checks: numbers()
                .filter(|&number| number != last && leaves(number))
                .filter(|&number| {
                    cfg.blocks[number]
                        .successors
                        .iter()
                        .all(|&next| cycle.contains(next) || no_return[next])
                })
                .map(|number| cfg.blocks[number].terminator)
                .collect(),
            body: instructions.skip(variables.len()).collect(),
            variables,
            counter,
            step: counter.step()?,
            limit,
            goes_on_while,
            tests_next: tested == counter.next,
            inner_headers: numbers().filter(is_inner_header).map(block_at).collect(),
            blocks,
        };
        let is_cold = latch.instruction().has_metadata(MetadataKind::OnlyPanics);
        (!is_cold && !found.defines(found.step) && !found.defines(found.limit)).then_some(found)
    }

    pub(super) fn header(&self) -> Block<'ctx> {
        self.blocks[0]
    }

    /// Whether a value is made in the loop.
    pub(super) fn defines(&self, value: Value<'ctx>) -> bool {
        value.is_instruction() && self.blocks.contains(&value.block())
    }

    /// What holds if one of its early exits does not leave, if that is a branch which runs in every iteration.
    pub(super) fn claim_to_stay(&self, exit: Value<'ctx>) -> Option<Claim<'ctx>> {
        let branch = exit
            .as_branch()
            .filter(|_| self.always_run.contains(&exit.block()))?;
        Some(Claim {
            condition: branch.condition(),
            truth: self.blocks.contains(&branch.successor(true)),
        })
    }

    /// Whether it is an innermost loop without a convergent call, at which lanes in a copy would not meet those in the
    /// loop itself.
    pub(super) fn can_be_copied(&self) -> bool {
        self.is_innermost()
            && !self
                .callees()
                .any(|callee| callee.has_attribute(Attribute::Convergent))
    }

    /// Whether it has no other loop in it, and calls only intrinsics and markers. A real call is slow anyway.
    pub(super) fn is_innermost(&self) -> bool {
        self.inner_headers.is_empty()
            && self
                .callees()
                .all(|callee| callee.is_function() && callee.is_declaration())
    }

    pub(super) fn callees(&self) -> impl Iterator<Item = Value<'ctx>> {
        self.body.iter().filter_map(|each| each.callee())
    }

    /// Whether all work-items that enter it run the same number of iterations, which the launch's arguments give.
    pub(super) fn is_in_lockstep(&self) -> bool {
        self.early_exits.is_empty()
            && [self.counter.first, self.step, self.limit]
                .into_iter()
                .all(|each| is_made_of_arguments(each, DEPTH))
    }

    /// Whether what it loads can end it without a panic, as a search's finding does.
    pub(super) fn is_a_search(&self) -> bool {
        let exits = self
            .early_exits
            .iter()
            .filter(|exit| !self.checks.contains(exit));
        let mut pending = Vec::from_iter(exits.map(|exit| exit.operand(0)));
        let mut seen = HashSet::new();
        while let Some(value) = pending.pop() {
            if self.defines(value) && seen.insert(value) {
                pending.extend(value.arguments());
            }
        }
        seen.iter().any(|value| value.is(Opcode::Load))
    }

    /// Whether nothing but checks leaves it early.
    pub(super) fn only_checks_leave(&self) -> bool {
        self.checks.len() == self.early_exits.len()
    }

    /// Whether its only branches are those that leave it.
    pub(super) fn is_straight(&self) -> bool {
        self.always_run.len() == self.blocks.len()
    }

    /// About how many instructions one iteration takes.
    pub(super) fn size(&self) -> u64 {
        self.body
            .iter()
            .filter(|&&each| !is_only_a_hint(each))
            .count() as u64
            - 1
    }

    pub(super) fn has(&self, opcode: Opcode) -> bool {
        self.body.iter().any(|each| each.is(opcode))
    }

    /// The starts of the read-only buffers that it loads from.
    pub(super) fn read_only_buffers(&self) -> HashSet<Value<'ctx>> {
        let loads = self.body.iter().filter(|each| read_only::is_marked(**each));
        loads.map(|load| load.operand(0).before_offsets()).collect()
    }

    /// The number of iterations, if that is a constant. It may be an estimate, since only speed depends on it.
    pub(super) fn constant_iterations(&self) -> Option<u64> {
        let step = self.step.signed_integer().filter(|&step| step != 0)?;
        let distance = match (
            self.counter.first.signed_integer(),
            self.limit.signed_integer(),
        ) {
            (Some(first), Some(limit)) => limit.wrapping_sub(first),
            _ => {
                let (start, first) = self.counter.first.split_offset();
                let (same, limit) = self.limit.split_offset();
                (start == same).then(|| limit.wrapping_sub(first).cast_signed())?
            }
        };
        let steps = distance.unsigned_abs().div_ceil(step.unsigned_abs());
        Some(steps + u64::from(!self.tests_next))
    }
}

/// How a latch's test compares where the loop goes on, and which side may be the counter and which the limit.
fn test_of(condition: Value<'_>, repeats_if: bool) -> Option<(Predicate, Vec<[Value<'_>; 2]>)> {
    let predicate = condition.predicate()?;
    let [a, b] = [0, 1].map(|index| condition.operand(index));
    if (if repeats_if {
        predicate
    } else {
        predicate.inverse()
    }) == Predicate::Ne
    {
        return Some((Predicate::Ne, vec![[a, b], [b, a]]));
    }
    let test = Relation::of(condition, repeats_if)?;
    let below = if test.signed {
        Predicate::Slt
    } else {
        Predicate::Ult
    };
    (test.operation == Operation::Less && test.holds)
        .then(|| (below, vec![[test.left, test.right]]))
}

fn is_made_of_arguments(value: Value<'_>, depth: u32) -> bool {
    let is_computed = || {
        (is_arithmetic(value) || value.is_any_of(&[Opcode::UDiv, Opcode::SDiv]))
            && value
                .arguments()
                .into_iter()
                .all(|operand| is_made_of_arguments(operand, depth - 1))
    };
    value.is_integer() || argument_offset(value).is_some() || (depth > 0 && is_computed())
}
