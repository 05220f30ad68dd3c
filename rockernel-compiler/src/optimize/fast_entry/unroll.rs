//! Unrolls innermost loops that read memory, for which C++ has a pragma and Rust has nothing.
//!
//! LLVM is asked to unroll those with a constant number of turns. For one that strides through a buffer it
//! would first divide by the stride, which costs more than a loop of one turn does. So here a copy of such
//! a loop takes [`TURNS`] at a time, with that many loads in flight, for as long as that many are left.

use std::collections::HashSet;

use rockernel_code_object::Operation;

use super::addresses::Buffer;
use super::copies::{Copies, add_edge, copy_of, write_copy};
use super::speculate_loads::{Check, Stream};
use crate::analysis::cfg::Cfg;
use crate::analysis::expr::{Expr, Relation};
use crate::error::Result;
use crate::llvm::{Attribute, Builder, MetadataKind, Module, Opcode, Predicate, Value};
use crate::optimize::read_only;
use crate::vendor::Vendor;

/// The turns that a copy takes at a time. A loop with a check in it waits for memory twice in a turn, and gets
/// a longer copy too.
const TURNS: u64 = 4;
const CHECKED_TURNS: u64 = 8;
const MOST_BLOCKS: usize = 3;
const MOST_INSTRUCTIONS: usize = 64;

/// The most instructions of a loop that is unrolled wholly, and of one that is unrolled in part.
const WHOLLY: u64 = 1200;
const IN_PART: u64 = 320;

/// A loop without inner branches that goes on until a counter comes to a limit.
struct Loop<'ctx> {
    /// The branch into it, and the one at its end.
    entry: Value<'ctx>,
    latch: Value<'ctx>,
    /// The number of the latch's successor that leaves.
    leaving: usize,
    /// Each phi, with its first value and its next.
    phis: Vec<[Value<'ctx>; 3]>,
    /// With the branches that leave it early.
    body: Vec<Value<'ctx>>,
    /// The condition of the first of those, and its truth value for going on.
    first_check: Option<(Value<'ctx>, bool)>,
    counter: Value<'ctx>,
    first: Value<'ctx>,
    next: Value<'ctx>,
    step: Value<'ctx>,
    limit: Value<'ctx>,
    /// Whether it goes on while the counter is below the limit. Else it does while they differ.
    is_below: bool,
}

pub(super) fn apply<'ctx>(
    module: &Module<'ctx>,
    kernel: Value<'ctx>,
    buffers: &[Buffer],
) -> Result<()> {
    // On AMD the copies of a check would share its panic, and so lose their cheap detours.
    let with_checks = module.vendor == Vendor::Nvidia;
    for found in loops(module, kernel)? {
        if with_checks && found.has_checks() && found.strides() {
            found.unroll(module, kernel, CHECKED_TURNS, buffers);
        }
    }
    let mut read = HashSet::new();
    for found in loops(module, kernel)? {
        let sources = found.sources();
        // Its loads should hit the cache, so there is little latency to hide. On an H100, a copy that
        // stores in bursts pushes out of L2 what is still to be read again.
        let writes_out = found.stores() && !sources.is_empty() && sources.is_subset(&read);
        read.extend(sources);
        match found.turns() {
            _ if found.has_checks() && !with_checks => {}
            Some(turns) if !found.has_checks() => found.ask(turns),
            _ if writes_out && module.vendor == Vendor::Nvidia => {}
            _ if found.strides() => found.unroll(module, kernel, TURNS, buffers),
            _ => {}
        }
    }
    Ok(())
}

/// After `lcssa`, what a loop makes is used outside it only by its exits' phis, which unrolling keeps.
fn loops<'ctx>(module: &Module<'ctx>, kernel: Value<'ctx>) -> Result<Vec<Loop<'ctx>>> {
    module.run_on(kernel, "loop-simplify,lcssa")?;
    let cfg = Cfg::of(kernel);
    Ok(Vec::from_iter(
        (0..cfg.blocks.len()).filter_map(|block| Loop::at(kernel, &cfg, block)),
    ))
}

impl<'ctx> Loop<'ctx> {
    fn at(kernel: Value<'ctx>, cfg: &Cfg<'ctx>, header: usize) -> Option<Self> {
        let (before, last) = match cfg.blocks[header].predecessors[..] {
            [before, last] if before < header && header <= last => (&cfg.blocks[before], last),
            _ => return None,
        };
        let mut blocks = vec![last];
        while blocks[0] != header {
            match cfg.blocks[blocks[0]].predecessors[..] {
                [only] if blocks.len() < MOST_BLOCKS && cfg.condition(only).is_some() => {
                    blocks.insert(0, only)
                }
                _ => return None,
            }
        }
        let stays = cfg.blocks[last].successors[0] == header;
        let test = Relation::of(cfg.condition(last)?, stays)?;
        let (next, limit) = (test.left, test.right);
        let is_inside = |value| {
            cfg.block_of(value)
                .is_some_and(|block| blocks.contains(&block))
        };
        let mut body = kernel.instructions();
        body.retain(|instruction| is_inside(*instruction));
        body.sort_by_key(|instruction| cfg.block_of(*instruction));
        let latch = body.pop()?;
        let phis = body.extract_if(.., |instruction| instruction.is(Opcode::Phi));
        let ends = |phi| {
            let mut incoming = <[_; 2]>::try_from(cfg.incoming(phi)).ok()?;
            incoming.sort_by_key(|&(_, from)| from);
            Some([phi, incoming[0].0, incoming[1].0])
        };
        let phis: Vec<_> = phis.map(ends).collect::<Option<_>>()?;
        let &[counter, first, _] = phis.iter().find(|phi| phi[2] == next)?;
        let step = match next.expr() {
            Expr::Binary(Operation::Add, a, step) | Expr::Binary(Operation::Add, step, a)
                if a == counter =>
            {
                step
            }
            _ => return None,
        };

        let may_repeat = |callee: Value<'_>| {
            callee.is_declaration() && !callee.has_attribute(Attribute::Convergent)
        };
        let is_below = test.operation == Operation::Less;
        let suits = (test.holds, test.signed, before.successors.len()) == (is_below, false, 1)
            && !is_inside(step)
            && !is_inside(limit)
            && body.iter().any(|load| load.is(Opcode::Load))
            && body.iter().filter_map(|call| call.callee()).all(may_repeat);
        suits.then_some(Self {
            entry: before.terminator,
            latch,
            leaving: stays.into(),
            phis,
            body,
            first_check: blocks.get(1).and_then(|&second| {
                Some((
                    cfg.condition(header)?,
                    cfg.blocks[header].successors[0] == second,
                ))
            }),
            counter,
            first,
            next,
            step,
            limit,
            is_below,
        })
    }

    fn is_inside(&self, value: Value<'ctx>) -> bool {
        self.body.contains(&value) || self.phis.iter().any(|phi| phi[0] == value)
    }

    fn has_checks(&self) -> bool {
        self.body.iter().any(|each| each.is(Opcode::Br))
    }

    fn stores(&self) -> bool {
        self.body.iter().any(|each| each.is(Opcode::Store))
    }

    /// The starts of the read-only buffers that it loads from.
    fn sources(&self) -> HashSet<Value<'ctx>> {
        let start = |load: &Value<'ctx>| load.operand(0).before_offsets();
        let is_marked = |load: &&Value<'ctx>| read_only::is_marked(**load);
        self.body.iter().filter(is_marked).map(start).collect()
    }

    /// The number of turns, if that is a constant. Only speed depends on it.
    fn turns(&self) -> Option<u64> {
        let (first, step, limit) = (
            self.first.integer()?,
            self.step.integer()?,
            self.limit.integer()?,
        );
        match first.checked_sub(limit) {
            Some(down) => Some(down),
            None => (step != 0).then(|| (limit - first).div_ceil(step)),
        }
    }

    fn ask(&self, turns: u64) {
        let fits = |count: u64, most| count.saturating_mul(self.body.len() as u64) <= most;
        let part = [8, 4, 2]
            .into_iter()
            .find(|&count| turns.is_multiple_of(count) && fits(count, IN_PART));
        match part {
            _ if turns <= 32 && fits(turns, WHOLLY) => advise(self.latch, "full", None),
            Some(count) => advise(self.latch, "count", Some(count)),
            None => {}
        }
    }

    /// Whether it is short, reads a read-only buffer, and has a 32-bit counter that never wraps. LLVM
    /// itself unrolls one that counts by one, unless it has checks.
    fn strides(&self) -> bool {
        self.is_below
            && (self.next.bits(), self.next.is_sum()) == (Some(32), true)
            && (self.has_checks() || self.step.integer() != Some(1))
            && self.body.len() <= MOST_INSTRUCTIONS
            && self.body.iter().any(|load| read_only::is_marked(*load))
    }

    /// The loads that the first check of a turn would otherwise keep behind that of the turn before.
    fn streams(&self, module: &Module<'ctx>, buffers: &[Buffer]) -> Vec<Stream<'ctx>> {
        let is_inside = |value| self.is_inside(value);
        let goes_on = |each: &&Value<'ctx>| match each.callee() {
            Some(callee) => callee.has_attribute(Attribute::WillReturn),
            None => each.opcode() != Some(Opcode::Br),
        };
        let first = self
            .body
            .iter()
            .take_while(goes_on)
            .filter(|_| self.has_checks());
        first
            .filter_map(|&load| Stream::of(module, load, self.counter, is_inside, buffers))
            .collect()
    }

    fn unroll(self, module: &Module<'ctx>, kernel: Value<'ctx>, turns: u64, buffers: &[Buffer]) {
        let builder = Builder::before(self.entry);
        let declares_scope = |call: &Value<'_>| {
            call.callee()
                .is_some_and(|callee| callee.name().contains("noalias.scope"))
        };
        let has_scopes = self.body.iter().any(declares_scope);
        let streams = self.streams(module, buffers);
        let check = self.first_check.and_then(|(condition, truth)| {
            Check::of(condition, truth, &streams, self.counter, |value| {
                self.is_inside(value)
            })
        });
        let wide = kernel.new_block();
        let after = kernel.new_block();
        let before = self.entry.block();
        let old = self.phis[0][0].block();
        let old_phis = Vec::from_iter(self.phis.iter().filter_map(|phi| phi[0].as_phi()));
        let below = |a, b| builder.compare(Predicate::Ult, a, b);

        // Below `last` the counter has all the turns left. In 64 bits nothing here wraps.
        let step = builder.resize(self.step, 64, false);
        let limit = builder.resize(self.limit, 64, false);
        let reach = builder.mul(step, builder.constant(8, turns - 1));
        let reach = builder.select(below(reach, limit), reach, limit);
        let last = builder.resize(builder.sub(limit, reach), 32, false);
        let mut enters = below(self.first, last);
        for stream in &streams {
            enters = builder.and(enters, stream.is_inside(&builder, kernel, limit));
        }
        builder.branch(enters, wide, old);
        self.entry.erase();

        builder.move_to_end(wide);
        let phis = Vec::from_iter(
            old_phis
                .iter()
                .map(|phi| builder.empty_phi(phi.value().ty())),
        );
        let mut values = Vec::from_iter(phis.iter().map(|phi| phi.value()));
        let own = self.phis.iter().position(|phi| phi[0] == self.counter);
        let mut counter = values[own.expect("the counter is a phi")];
        let mut loaded = Vec::new();
        let mut all = None;
        for _ in 0..turns {
            let mut turn = Copies::from_iter(
                streams
                    .iter()
                    .map(|stream| (stream.load, stream.load(&builder, counter))),
            );
            if let Some(check) = &check {
                let passes = check.passes(&builder, turn.clone(), [self.counter, counter]);
                all = Some(all.map_or(passes, |all| builder.and(all, passes)));
                turn.insert(check.condition, builder.context.truth(check.truth));
            }
            loaded.push(turn);
            counter = builder.add(counter, self.step);
            counter.set_nuw();
        }
        // If any turn's check fails, the loop itself finds out which, after the turns before it.
        if let Some(all) = all {
            let rest = kernel.new_block();
            builder.branch(all, rest, old);
            for (old, phi) in old_phis.iter().zip(&phis) {
                old.add_incoming(phi.value(), wide);
            }
            builder.move_to_end(rest);
        }
        let mut copies = Copies::new();
        for loaded in loaded {
            copies.extend(&loaded);
            let is_needed =
                |each: &&Value<'ctx>| !declares_scope(each) && !loaded.contains_key(each);
            copies.extend(self.phis.iter().map(|phi| phi[0]).zip(values));
            for &instruction in self.body.iter().filter(is_needed) {
                builder.set_location(instruction.location());
                let copy = write_copy(&builder, &mut copies, instruction);
                // A scope that is declared in a loop holds for one turn, so the copies claim none.
                if has_scopes {
                    copy.remove_metadata(MetadataKind::AliasScope);
                    copy.remove_metadata(MetadataKind::NoAlias);
                }
                if let Some(branch) = copy.as_branch() {
                    let mut own = self.body.iter().chain([&self.latch]);
                    let stays_if = !own.any(|each| each.block() == branch.successor(false));
                    let rest = kernel.new_block();
                    add_edge(
                        branch.successor(!stays_if),
                        [instruction.block(), builder.block()],
                        &copies,
                    );
                    branch.set_successor(stays_if, rest);
                    builder.move_to_end(rest);
                }
            }
            values = Vec::from_iter(self.phis.iter().map(|phi| copy_of(&copies, phi[2])));
        }
        let next = copy_of(&copies, self.next);
        let end = builder.block();
        let again = builder.branch(below(next, last), wide, after);
        for latch in [again.instruction(), self.latch] {
            advise(latch, "disable", None);
        }
        for (index, value) in values.into_iter().enumerate() {
            phis[index].add_incoming(self.phis[index][1], before);
            phis[index].add_incoming(value, end);
            old_phis[index].add_incoming(value, after);
        }

        builder.move_to_end(after);
        let exit = self.latch.successors()[self.leaving];
        builder.branch(below(next, self.limit), old, exit);
        add_edge(exit, [self.latch.block(), after], &copies);
    }
}

/// Gives the branch at a loop's end the hint `llvm.loop.unroll.WHAT`.
fn advise(latch: Value<'_>, what: &str, count: Option<u64>) {
    let hint = latch
        .context()
        .loop_hint(&format!("llvm.loop.unroll.{what}"), count);
    latch.set_metadata(MetadataKind::Loop, hint);
}
