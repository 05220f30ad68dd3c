//! Recognises the loops that can be unrolled.
//!
//! ```text
//! preheader:  br %header                              the entry
//! header:     %k = phi [ %first, .. ], [ %next, .. ]  the counter, among the variables
//!             ..
//!             br %in_bounds, %last, %elsewhere        a check, of which there may be none, one or two
//! last:       ..
//!             %next = add %k, %step
//!             %again = icmp ult %next, %limit         or `icmp ne`
//!             br %again, %header, %exit               the latch
//! ```

use std::collections::HashSet;

use crate::analysis::cfg::Cfg;
use crate::analysis::expr::Relation;
use crate::analysis::ranges::facts::Claim;
use crate::error::Result;
use crate::llvm::{Attribute, Block, Branch, Module, Opcode, Phi, Value};
use crate::optimize::read_only;

const MOST_BLOCKS: usize = 3;

/// A loop that loads, has one path through it, and goes on until a counter comes to a limit.
///
/// Any branch that leaves it early counts as a check, whether or not that leads to a panic.
pub(super) struct SimpleLoop<'ctx> {
    /// The jump into it.
    pub entry: Value<'ctx>,
    pub header: Block<'ctx>,
    /// The branch at its end.
    pub latch: Branch<'ctx>,
    /// Where the latch leaves to.
    pub exit: Block<'ctx>,
    pub variables: Vec<Variable<'ctx>>,
    /// Its instructions in order, the checks' branches among them, but without the phis and the latch.
    pub body: Vec<Value<'ctx>>,
    /// What holds if the first check passes.
    pub first_check: Option<Claim<'ctx>>,
    /// The variable that the latch tests.
    pub counter: Variable<'ctx>,
    /// What each iteration adds to the counter. It is made before the loop, and so is the limit.
    pub step: Value<'ctx>,
    pub limit: Value<'ctx>,
    /// Whether it goes on while the counter is below the limit. Else it does while they differ.
    pub runs_while_below: bool,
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
    fn of(cfg: &Cfg<'ctx>, phi: Value<'ctx>) -> Option<Self> {
        let mut incoming = <[_; 2]>::try_from(cfg.incoming(phi)).ok()?;
        incoming.sort_by_key(|&(_, from)| from);
        let [(first, _), (next, _)] = incoming;
        Some(Self {
            phi: phi.as_phi()?,
            first,
            next,
        })
    }
}

impl<'ctx> SimpleLoop<'ctx> {
    /// Brings a function's loops into LLVM's canonical form, and gives the simple ones in order.
    ///
    /// After `lcssa`, what a loop makes is used outside it only by its exits' phis. A copy need only add to those.
    pub(super) fn all(module: &Module<'ctx>, function: Value<'ctx>) -> Result<Vec<Self>> {
        module.run_on(function, "loop-simplify,lcssa")?;
        let cfg = Cfg::of(function);
        let headers = 0..cfg.blocks.len();
        Ok(headers
            .filter_map(|header| Self::at(&cfg, header))
            .collect())
    }

    fn at(cfg: &Cfg<'ctx>, header: usize) -> Option<Self> {
        let &[preheader, last] = &cfg.blocks[header].predecessors[..] else {
            return None;
        };
        let is_loop = preheader < header && header <= last;
        if !is_loop || cfg.blocks[preheader].successors.len() != 1 {
            return None;
        }
        let blocks = only_path(cfg, header, last)?;
        let latch = cfg.branch(last)?;
        let repeats_if = cfg.blocks[last].successors[0] == header;
        let test = Relation::of(latch.condition(), repeats_if)?;
        if !test.is_below() && !test.is_unequal() {
            return None;
        }

        let mut body = Vec::new();
        for &block in &blocks {
            body.extend(cfg.blocks[block].terminator.block().instructions());
        }
        body.pop();
        let phis = body.extract_if(.., |instruction| instruction.is(Opcode::Phi));
        let variables: Vec<_> = phis
            .map(|phi| Variable::of(cfg, phi))
            .collect::<Option<_>>()?;
        let counter = *variables
            .iter()
            .find(|variable| variable.next == test.left)?;

        let found = Self {
            entry: cfg.blocks[preheader].terminator,
            header: latch.successor(repeats_if),
            latch,
            exit: latch.successor(!repeats_if),
            variables,
            body,
            first_check: blocks
                .get(1)
                .and_then(|&second| claim_on_edge(cfg, header, second)),
            counter,
            step: counter.next.step_from(counter.phi.value())?,
            limit: test.right,
            runs_while_below: test.is_below(),
        };
        let is_simple = !found.defines(found.step)
            && !found.defines(found.limit)
            && found.body.iter().any(|each| each.is(Opcode::Load))
            && found.body.iter().copied().all(may_be_copied);
        is_simple.then_some(found)
    }

    /// Whether a value is made in the loop.
    pub(super) fn defines(&self, value: Value<'ctx>) -> bool {
        self.body.contains(&value)
            || self
                .variables
                .iter()
                .any(|variable| variable.phi.value() == value)
    }

    pub(super) fn contains(&self, block: Block<'ctx>) -> bool {
        block == self.latch.instruction().block()
            || self.body.iter().any(|each| each.block() == block)
    }

    pub(super) fn has_checks(&self) -> bool {
        self.first_check.is_some()
    }

    pub(super) fn stores(&self) -> bool {
        self.body.iter().any(|each| each.is(Opcode::Store))
    }

    /// The starts of the read-only buffers that it loads from.
    pub(super) fn read_only_buffers(&self) -> HashSet<Value<'ctx>> {
        let loads = self.body.iter().filter(|each| read_only::is_marked(**each));
        loads.map(|load| load.operand(0).before_offsets()).collect()
    }

    /// The number of iterations, if that is a constant. It may be an estimate, since only speed depends on it.
    pub(super) fn constant_iterations(&self) -> Option<u64> {
        let first = self.counter.first.integer()?;
        let step = self.step.integer()?;
        let limit = self.limit.integer()?;
        if first >= limit {
            // LLVM's loops that count down do so by one.
            return Some(first - limit);
        }
        (step != 0).then(|| (limit - first).div_ceil(step))
    }
}

/// The blocks from `header` to `last`, if they are few and each is reached only by a branch of the one before.
fn only_path(cfg: &Cfg<'_>, header: usize, last: usize) -> Option<Vec<usize>> {
    let mut blocks = vec![last];
    while blocks[0] != header {
        let &[predecessor] = &cfg.blocks[blocks[0]].predecessors[..] else {
            return None;
        };
        if blocks.len() == MOST_BLOCKS || cfg.branch(predecessor).is_none() {
            return None;
        }
        blocks.insert(0, predecessor);
    }
    Some(blocks)
}

/// What holds if the branch that ends `from` goes to `to`.
fn claim_on_edge<'ctx>(cfg: &Cfg<'ctx>, from: usize, to: usize) -> Option<Claim<'ctx>> {
    Some(Claim {
        condition: cfg.condition(from)?,
        truth: cfg.blocks[from].successors[0] == to,
    })
}

/// Lanes in the copy would not meet those in the loop itself at a convergent call. A real call is slow anyway.
fn may_be_copied(instruction: Value<'_>) -> bool {
    let callee = instruction.callee();
    callee.is_none_or(|callee| {
        callee.is_declaration() && !callee.has_attribute(Attribute::Convergent)
    })
}
