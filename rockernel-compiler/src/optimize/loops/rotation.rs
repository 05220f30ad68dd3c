//! Rotates the loops that LLVM does not: it copies a loop's first step to before it, and takes the others at its end.
//!
//! `skip` and `step_by` remember whether they have been called, and test that in every iteration. So no counter has a
//! constant step. With the loop rotated, the step in the loop is never the first:
//!
//! ```text
//! loop {                                          x = iter.nth(n)?;
//!     x = if n > 0 { iter.nth(take(n))? }         loop {
//!         else { iter.next()? };            =>        use(x);
//!     use(x);                                         x = iter.next()?;
//! }                                               }
//! ```
//!
//! LLVM would copy the whole body for this, and does only if that is short and has no loop. Nor does it rotate a
//! `while` whose body ends with a check, since it takes that check for the loop's test.
//!
//! A loop stays as it is if it has a convergent call or a hint.

use std::collections::HashMap;

use super::hints;
use crate::analysis::cfg::Cfg;
use crate::analysis::loops::Loop;
use crate::error::Result;
use crate::llvm::{Attribute, Block, Builder, MetadataKind, Module, Opcode, Value};
use crate::optimize::copies::{Copies, declares_scope};

/// The most instructions that are copied for one loop.
const MOST_INSTRUCTIONS: usize = 128;

/// The most instructions up to the end of a `while`'s test, with its phis.
const SHORT_TEST: usize = 24;

const CANONICAL: &str = "loop-simplify,lcssa";

pub(crate) fn rotate(module: &Module<'_>) -> Result<()> {
    for function in module.definitions() {
        let headers = headers_to_rotate(function);
        for &header in &headers {
            module.run_on(function, CANONICAL)?;
            rotate_at(function, header);
        }
        if !headers.is_empty() {
            module.run_on(
                function,
                "instsimplify,simplifycfg,instcombine<no-verify-fixpoint>",
            )?;
        }
    }
    Ok(())
}

fn headers_to_rotate(function: Value<'_>) -> Vec<Block<'_>> {
    let cfg = Cfg::of(function);
    let mut loops = Loop::all(&cfg);
    let no_return = cfg.no_return();
    loops.retain(|cycle| !to_copy(&cfg, &no_return, cycle).is_empty() && may_change(&cfg, cycle));
    Vec::from_iter(loops.iter().map(|cycle| block_at(&cfg, cycle.header)))
}

fn block_at<'ctx>(cfg: &Cfg<'ctx>, number: usize) -> Block<'ctx> {
    cfg.blocks[number].terminator.block()
}

/// The instructions that make a loop worth rotating, if they end up in its step.
fn to_copy<'ctx>(cfg: &Cfg<'ctx>, no_return: &[bool], cycle: &Loop) -> Vec<Value<'ctx>> {
    let mut users = Vec::from_iter(flags(cfg, cycle).into_iter().flat_map(Value::users));
    let tests = users.iter().filter(|user| user.is(Opcode::ICmp));
    users.extend(Vec::from_iter(tests.flat_map(|test| test.users())));
    if let &[latch] = &cycle.latches[..] {
        let exits_of = |block: usize| {
            cfg.blocks[block]
                .successors
                .iter()
                .filter(|&&next| !cycle.contains(next))
        };
        let mut tests = cycle
            .blocks
            .iter()
            .filter(|&&block| exits_of(block).any(|&exit| !no_return[exit]));
        if let Some(&test) = tests.next()
            && exits_of(latch).any(|&exit| no_return[exit])
            && cycle
                .blocks
                .range(..=test)
                .map(|&block| block_at(cfg, block).instructions().len())
                .sum::<usize>()
                <= SHORT_TEST
        {
            users.push(cfg.blocks[test].terminator);
        }
    }
    users
}

/// The integers of a loop that are the same in all iterations but the first.
fn flags<'ctx>(cfg: &Cfg<'ctx>, cycle: &Loop) -> Vec<Value<'ctx>> {
    let &[latch] = &cycle.latches[..] else {
        return Vec::new();
    };
    let mut found = Vec::new();
    for phi in block_at(cfg, cycle.header).phis() {
        let next = phi.value_from(block_at(cfg, latch));
        let made_in = next.and_then(|next| cfg.block_of(next));
        if phi.value().bits().is_some() && made_in.is_none_or(|block| !cycle.contains(block)) {
            found.push(phi.value());
        }
    }
    found
}

fn may_change(cfg: &Cfg<'_>, cycle: &Loop) -> bool {
    let blocks = cycle.blocks.iter().map(|&number| block_at(cfg, number));
    let mut callees = blocks
        .flat_map(Block::instructions)
        .filter_map(Value::callee);
    !hints::is_hinted(cfg.blocks[cycle.latches[0]].terminator)
        && callees
            .all(|callee| callee.is_function() && !callee.has_attribute(Attribute::Convergent))
}

fn loop_with<'ctx>(cfg: &Cfg<'ctx>, header: Block<'ctx>) -> Option<Loop> {
    let mut loops = Loop::all(cfg).into_iter();
    loops.find(|cycle| block_at(cfg, cycle.header) == header)
}

/// `None` if it changes nothing.
fn rotate_at<'ctx>(function: Value<'ctx>, header: Block<'ctx>) -> Option<()> {
    let cfg = Cfg::of(function);
    let start = block_at(&cfg, start_of_body(&cfg, &loop_with(&cfg, header)?)?).first_after_phis();
    // With one edge into the body, the rotated loop has one back edge.
    let into_body = start.split_block();

    let cfg = Cfg::of(function);
    let cycle = loop_with(&cfg, header).expect("a split block keeps its loop");
    let body = cfg.block_of(start).expect("it can be reached");
    let step = Step {
        blocks: Vec::from_iter(
            step_blocks(&cfg, &cycle, body).map(|number| block_at(&cfg, number)),
        ),
        entry: cfg.blocks[cfg.blocks[cycle.header].dominator].terminator,
        latch: block_at(&cfg, cycle.latches[0]),
        into_body,
    };
    step.rotate();
    Some(())
}

/// The first block that every iteration runs once, and that follows all that is [to be copied](to_copy).
fn start_of_body(cfg: &Cfg<'_>, cycle: &Loop) -> Option<usize> {
    let users = to_copy(cfg, &cfg.no_return(), cycle);
    let is_used_from = |start: usize| {
        users.iter().any(|&user| {
            let block = cfg.block_of(user);
            block.is_some_and(|block| {
                cfg.dominates(start, block) && !(block == start && user.is(Opcode::Phi))
            })
        })
    };
    let mut inner = Loop::all(cfg);
    inner.retain(|other| other.header != cycle.header && cycle.contains(other.header));
    let start = cycle.blocks.iter().copied().find(|&block| {
        cycle.always_runs(cfg, block)
            && !inner.iter().any(|other| other.contains(block))
            && !is_used_from(block)
    })?;
    let size: usize = step_blocks(cfg, cycle, start)
        .map(|number| block_at(cfg, number).instructions().len())
        .sum();
    // A cycle with two entries may lead from the body back into the middle of the step.
    let mut later = step_blocks(cfg, cycle, start).skip(1);
    let is_entered_again = later.any(|block| {
        cfg.blocks[block]
            .predecessors
            .iter()
            .any(|&from| cfg.dominates(start, from))
    });
    (start != cycle.header && size <= MOST_INSTRUCTIONS && !is_entered_again).then_some(start)
}

/// The blocks of a loop that come before its body.
fn step_blocks(cfg: &Cfg<'_>, cycle: &Loop, body: usize) -> impl Iterator<Item = usize> {
    cycle
        .blocks
        .iter()
        .copied()
        .filter(move |&block| !cfg.dominates(body, block))
}

/// The part of a loop that takes the next item.
struct Step<'ctx> {
    /// Each after its dominator, and so the loop's header first.
    blocks: Vec<Block<'ctx>>,
    /// The jump into the loop.
    entry: Value<'ctx>,
    latch: Block<'ctx>,
    /// The only jump from those blocks to the rest of the loop.
    into_body: Value<'ctx>,
}

impl<'ctx> Step<'ctx> {
    fn rotate(&self) {
        let header = self.blocks[0];
        let values = Vec::from_iter(self.blocks.iter().flat_map(|block| block.instructions()));
        // Such a scope holds for one iteration, and the step now shares its iteration with the body before it.
        if values.iter().copied().any(declares_scope) {
            for value in &values {
                value.remove_metadata(MetadataKind::AliasScope);
                value.remove_metadata(MetadataKind::NoAlias);
            }
        }
        let (copies, blocks) = self.write_first_step();
        self.entry.set_successor(0, blocks[&header]);
        for value in values {
            let uses = self.uses_after_step(value, &blocks);
            if !uses.is_empty() {
                let last = self.into_body.block();
                let body = self.into_body.jump_target().expect("it is a jump");
                let either = Builder::before(body.first())
                    .phi(&[(copies.get(value), blocks[&last]), (value, last)]);
                for (user, index) in uses {
                    user.set_operand(index, either);
                }
            }
        }
        for phi in header.phis() {
            phi.value().replace_with(
                phi.value_from(self.latch)
                    .expect("a phi has every predecessor"),
            );
        }
    }

    /// Copies the blocks, with the header's phis at their first values. Gives the copies of the values and blocks.
    fn write_first_step(&self) -> (Copies<'ctx>, HashMap<Block<'ctx>, Block<'ctx>>) {
        let header = self.blocks[0];
        let blocks = HashMap::from_iter(
            self.blocks
                .iter()
                .map(|&block| (block, header.function().new_block())),
        );
        let builder = Builder::before(self.entry);
        let mut copies = Copies::default();
        let mut open_phis = Vec::new();
        for original in self.blocks.iter().flat_map(|block| block.instructions()) {
            builder.move_to_end(blocks[&original.block()]);
            builder.set_location(original.location());
            match original.as_phi() {
                Some(phi) if original.block() == header => {
                    let first = phi.value_from(self.entry.block());
                    copies.insert(original, first.expect("a phi has every predecessor"));
                }
                Some(phi) => {
                    let copy = builder.empty_phi(original.ty());
                    copies.insert(original, copy.value());
                    open_phis.push((phi, copy));
                }
                None => {
                    let copy = copies.write(&builder, original);
                    if original.is_terminator() {
                        copies.connect(original, copy, &blocks);
                    }
                }
            }
        }
        for (phi, copy) in open_phis {
            for (value, from) in phi.incoming() {
                copy.add_incoming(copies.get(value), blocks[&from]);
            }
        }
        (copies, blocks)
    }

    /// The users of one of the step's values in the body or after it, each with the operand's index.
    fn uses_after_step(
        &self,
        value: Value<'ctx>,
        blocks: &HashMap<Block<'ctx>, Block<'ctx>>,
    ) -> Vec<(Value<'ctx>, usize)> {
        let mut uses = Vec::new();
        for user in value.users() {
            let incoming = user.as_phi().map(|phi| phi.incoming());
            for (index, operand) in user.operands().into_iter().enumerate() {
                let place = incoming.as_ref().map_or(user.block(), |all| all[index].1);
                if operand == value && !blocks.contains_key(&place) {
                    uses.push((user, index));
                }
            }
        }
        uses
    }
}
