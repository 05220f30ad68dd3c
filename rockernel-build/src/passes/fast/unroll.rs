//! Unrolls innermost loops that read memory, for which C++ has a pragma and Rust has nothing.
//!
//! LLVM is asked to unroll those with a constant number of turns. For one that strides through a buffer it
//! would first divide by the stride, which costs more than a loop of one turn does. So here a copy of such
//! a loop takes [`TURNS`] at a time, with that many loads in flight, for as long as that many are left.

use std::collections::HashSet;

use inkwell::values::AsValueRef;
use llvm_sys::LLVMIntPredicate::LLVMIntULT;
use llvm_sys::LLVMOpcode::{LLVMBr, LLVMLoad, LLVMPHI, LLVMStore};
use llvm_sys::core::*;
use llvm_sys::debuginfo::{LLVMMetadataReplaceAllUsesWith, LLVMTemporaryMDNode};
use rockernel_code_object::Operation;

use super::addresses::Buffer;
use super::copies::{Copies, add_way, copy_of};
use super::streams::{Check, Stream};
use crate::error::Result;
use crate::ir::{Builder, Flow, Relation, Shape, Unit, Value};
use crate::passes::read_only;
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
    leaving: u32,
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
    unit: &Unit<'ctx>,
    kernel: Value<'ctx>,
    buffers: &[Buffer],
) -> Result<()> {
    // On AMD the copies of a check would share its panic, and so lose their cheap detours.
    let with_checks = unit.vendor == Vendor::Nvidia;
    for found in loops(unit, kernel)? {
        if with_checks && found.has_checks() && found.strides(unit) {
            found.unroll(unit, kernel, CHECKED_TURNS, buffers);
        }
    }
    let mut read = HashSet::new();
    for found in loops(unit, kernel)? {
        let sources = found.sources(unit);
        // Its loads should hit the cache, so there is little latency to hide. On an H100, a copy that
        // stores in bursts pushes out of L2 what is still to be read again.
        let writes_out = found.stores() && !sources.is_empty() && sources.is_subset(&read);
        read.extend(sources);
        match found.turns() {
            _ if found.has_checks() && !with_checks => {}
            Some(turns) if !found.has_checks() => found.ask(unit, turns),
            _ if writes_out && unit.vendor == Vendor::Nvidia => {}
            _ if found.strides(unit) => found.unroll(unit, kernel, TURNS, buffers),
            _ => {}
        }
    }
    Ok(())
}

/// After `lcssa`, what a loop makes is used outside it only by its exits' phis, which unrolling keeps.
fn loops<'ctx>(unit: &Unit<'ctx>, kernel: Value<'ctx>) -> Result<Vec<Loop<'ctx>>> {
    unit.run_on(kernel, "loop-simplify,lcssa")?;
    let flow = Flow::of(kernel);
    Ok(Vec::from_iter(
        (0..flow.blocks.len()).filter_map(|block| Loop::at(kernel, &flow, block)),
    ))
}

impl<'ctx> Loop<'ctx> {
    fn at(kernel: Value<'ctx>, flow: &Flow<'ctx>, header: usize) -> Option<Self> {
        let (before, last) = match flow.blocks[header].predecessors[..] {
            [before, last] if before < header && header <= last => (&flow.blocks[before], last),
            _ => return None,
        };
        let mut blocks = vec![last];
        while blocks[0] != header {
            match flow.blocks[blocks[0]].predecessors[..] {
                [only] if blocks.len() < MOST_BLOCKS && flow.condition(only).is_some() => {
                    blocks.insert(0, only)
                }
                _ => return None,
            }
        }
        let stays = flow.blocks[last].successors[0] == header;
        let test = Relation::of(flow.condition(last)?, stays)?;
        let (next, limit) = (test.left, test.right);
        let is_inside = |value| {
            flow.block_of(value)
                .is_some_and(|block| blocks.contains(&block))
        };
        let mut body = kernel.instructions();
        body.retain(|instruction| is_inside(*instruction));
        body.sort_by_key(|instruction| flow.block_of(*instruction));
        let latch = body.pop()?;
        let phis = body.extract_if(.., |instruction| instruction.opcode() == Some(LLVMPHI));
        let ends = |phi| {
            let mut incoming = <[_; 2]>::try_from(flow.incoming(phi)).ok()?;
            incoming.sort_by_key(|&(_, from)| from);
            Some([phi, incoming[0].0, incoming[1].0])
        };
        let phis: Vec<_> = phis.map(ends).collect::<Option<_>>()?;
        let &[counter, first, _] = phis.iter().find(|phi| phi[2] == next)?;
        let step = match next.shape() {
            Shape::Binary(Operation::Add, a, step) | Shape::Binary(Operation::Add, step, a)
                if a == counter =>
            {
                step
            }
            _ => return None,
        };

        let may_repeat =
            |callee: Value<'_>| callee.is_declaration() && !callee.has_attribute("convergent");
        let is_below = test.operation == Operation::Less;
        let suits = (test.holds, test.signed, before.successors.len()) == (is_below, false, 1)
            && !is_inside(step)
            && !is_inside(limit)
            && body.iter().any(|load| load.opcode() == Some(LLVMLoad))
            && body.iter().filter_map(|call| call.callee()).all(may_repeat);
        suits.then_some(Self {
            entry: before.terminator,
            latch,
            leaving: stays.into(),
            phis,
            body,
            first_check: blocks.get(1).and_then(|&second| {
                Some((
                    flow.condition(header)?,
                    flow.blocks[header].successors[0] == second,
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
        self.body.iter().any(|each| each.opcode() == Some(LLVMBr))
    }

    fn stores(&self) -> bool {
        self.body
            .iter()
            .any(|each| each.opcode() == Some(LLVMStore))
    }

    /// The starts of the read-only buffers that it loads from.
    fn sources(&self, unit: &Unit<'ctx>) -> HashSet<Value<'ctx>> {
        let start = |load: &Value<'ctx>| load.operands()[0].before_offsets();
        let is_marked = |load: &&Value<'ctx>| read_only::is_marked(unit, **load);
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

    fn ask(&self, unit: &Unit<'ctx>, turns: u64) {
        let fits = |count: u64, most| count.saturating_mul(self.body.len() as u64) <= most;
        let part = [8, 4, 2]
            .into_iter()
            .find(|&count| turns.is_multiple_of(count) && fits(count, IN_PART));
        match part {
            _ if turns <= 32 && fits(turns, WHOLLY) => advise(unit, self.latch, "full", None),
            Some(count) => advise(unit, self.latch, "count", Some(count)),
            None => {}
        }
    }

    /// Whether it is short, reads a read-only buffer, and has a 32-bit counter that never wraps. LLVM
    /// itself unrolls one that counts by one, unless it has checks.
    fn strides(&self, unit: &Unit<'ctx>) -> bool {
        self.is_below
            && (self.next.bits(), self.next.is_sum()) == (Some(32), true)
            && (self.has_checks() || self.step.integer() != Some(1))
            && self.body.len() <= MOST_INSTRUCTIONS
            && self
                .body
                .iter()
                .any(|load| read_only::is_marked(unit, *load))
    }

    /// The loads that the first check of a turn would otherwise keep behind that of the turn before.
    fn streams(&self, unit: &Unit<'ctx>, buffers: &[Buffer]) -> Vec<Stream<'ctx>> {
        let is_inside = |value| self.is_inside(value);
        let goes_on = |each: &&Value<'ctx>| match each.callee() {
            Some(callee) => callee.has_attribute("willreturn"),
            None => each.opcode() != Some(LLVMBr),
        };
        let first = self
            .body
            .iter()
            .take_while(goes_on)
            .filter(|_| self.has_checks());
        first
            .filter_map(|&load| Stream::of(unit, load, self.counter, is_inside, buffers))
            .collect()
    }

    fn unroll(self, unit: &Unit<'ctx>, kernel: Value<'ctx>, turns: u64, buffers: &[Buffer]) {
        let (builder, name) = (Builder::before(unit, self.entry), c"".as_ptr());
        let declares_scope = |call: &Value<'_>| {
            call.callee()
                .is_some_and(|callee| callee.name().contains("noalias.scope"))
        };
        let has_scopes = self.body.iter().any(declares_scope);
        let streams = self.streams(unit, buffers);
        let check = self.first_check.and_then(|(condition, truth)| {
            Check::of(condition, truth, &streams, self.counter, |value| {
                self.is_inside(value)
            })
        });
        // SAFETY: the instructions that `at` found. Each copy uses the copies before it, and each block
        // that gains a predecessor gains a value for it in every phi.
        unsafe {
            let (raw, context) = (builder.raw(), unit.context.raw());
            let new_block = || LLVMAppendBasicBlockInContext(context, kernel.raw(), name);
            let (wide, mut after) = (new_block(), new_block());
            let block = |instruction: Value<'_>| LLVMGetInstructionParent(instruction.raw());
            let (mut before, old) = (block(self.entry), block(self.phis[0][0]));
            let below = |a, b| LLVMBuildICmp(raw, LLVMIntULT, a, b, name);

            // Below `last` the counter has all the turns left. In 64 bits nothing here wraps.
            let long = unit.context.i64_type();
            let [step, limit] = [self.step, self.limit].map(|value| {
                LLVMBuildZExt(raw, value.raw(), LLVMInt64TypeInContext(context), name)
            });
            let reach = LLVMBuildMul(
                raw,
                step,
                long.const_int(turns - 1, false).as_value_ref(),
                name,
            );
            let reach = LLVMBuildSelect(raw, below(reach, limit), reach, limit, name);
            let last = LLVMBuildSub(raw, limit, reach, name);
            let last = LLVMBuildTrunc(raw, last, LLVMInt32TypeInContext(context), name);
            let mut enters = below(self.first.raw(), last);
            for stream in &streams {
                enters = LLVMBuildAnd(raw, enters, stream.is_inside(&builder, kernel, limit), name);
            }
            LLVMBuildCondBr(raw, enters, wide, old);
            self.entry.erase();

            LLVMPositionBuilderAtEnd(raw, wide);
            let new_phi =
                |&[phi, ..]: &[Value<'_>; 3]| LLVMBuildPhi(raw, LLVMTypeOf(phi.raw()), name);
            let phis: Vec<_> = self.phis.iter().map(new_phi).collect();
            let (mut values, mut copies) = (phis.clone(), Copies::new());
            let own = self.phis.iter().position(|phi| phi[0] == self.counter);
            let mut counter = phis[own.expect("the counter is a phi")];
            let (mut loaded, mut all) = (Vec::new(), None);
            for _ in 0..turns {
                let load = |stream: &Stream<'ctx>| {
                    (stream.load.raw(), stream.load(unit, &builder, counter))
                };
                let mut turn = Copies::from_iter(streams.iter().map(load));
                if let Some(check) = &check {
                    let passes =
                        check.passes(&builder, turn.clone(), [self.counter.raw(), counter]);
                    all = Some(all.map_or(passes, |all| LLVMBuildAnd(raw, all, passes, name)));
                    turn.insert(
                        check.condition.raw(),
                        check.condition.with_value(check.truth.into()).raw(),
                    );
                }
                loaded.push(turn);
                counter = LLVMBuildNUWAdd(raw, counter, self.step.raw(), name);
            }
            // If any turn's check fails, the loop itself finds out which, after the turns before it.
            if let Some(all) = all {
                let rest = new_block();
                LLVMBuildCondBr(raw, all, rest, old);
                for ([old, ..], mut phi) in self.phis.iter().zip(phis.clone()) {
                    LLVMAddIncoming(old.raw(), &raw mut phi, &mut { wide }, 1);
                }
                LLVMPositionBuilderAtEnd(raw, rest);
            }
            for loaded in loaded {
                copies.extend(&loaded);
                let is_needed =
                    |each: &&Value<'_>| !declares_scope(each) && !loaded.contains_key(&each.raw());
                copies.extend(self.phis.iter().map(|phi| phi[0].raw()).zip(values));
                for instruction in self.body.iter().filter(is_needed) {
                    let copy = LLVMInstructionClone(instruction.raw());
                    // A scope that is declared in a loop holds for one turn, so the copies claim none.
                    for kind in ["alias.scope", "noalias"].iter().filter(|_| has_scopes) {
                        LLVMSetMetadata(copy, unit.context.get_kind_id(kind), std::ptr::null_mut());
                    }
                    for (operand, index) in instruction.operands().into_iter().zip(0..) {
                        LLVMSetOperand(copy, index, copy_of(&copies, operand.raw()));
                    }
                    // Inserting gives it the builder's place in the source.
                    LLVMSetCurrentDebugLocation2(
                        raw,
                        llvm_sys::debuginfo::LLVMInstructionGetDebugLoc(copy),
                    );
                    LLVMInsertIntoBuilder(raw, copy);
                    copies.insert(instruction.raw(), copy);
                    if instruction.opcode() == Some(LLVMBr) {
                        let is_inside = |to| {
                            self.body
                                .iter()
                                .chain([&self.latch])
                                .any(|each| block(*each) == to)
                        };
                        let (stays, rest) =
                            (u32::from(is_inside(LLVMGetSuccessor(copy, 1))), new_block());
                        let from = [block(*instruction), LLVMGetInsertBlock(raw)];
                        add_way(LLVMGetSuccessor(copy, 1 - stays), from, &copies);
                        LLVMSetSuccessor(copy, stays, rest);
                        LLVMPositionBuilderAtEnd(raw, rest);
                    }
                }
                values = Vec::from_iter(self.phis.iter().map(|phi| copy_of(&copies, phi[2].raw())));
            }
            let (next, mut end) = (copy_of(&copies, self.next.raw()), LLVMGetInsertBlock(raw));
            let again = Value::from_raw(LLVMBuildCondBr(raw, below(next, last), wide, after));
            for latch in again.into_iter().chain([self.latch]) {
                advise(unit, latch, "disable", None);
            }
            for (([old, first, _], phi), mut value) in self.phis.iter().zip(phis).zip(values) {
                LLVMAddIncoming(phi, &mut first.raw(), &raw mut before, 1);
                LLVMAddIncoming(phi, &raw mut value, &raw mut end, 1);
                LLVMAddIncoming(old.raw(), &raw mut value, &raw mut after, 1);
            }

            LLVMPositionBuilderAtEnd(raw, after);
            let exit = LLVMGetSuccessor(self.latch.raw(), self.leaving);
            LLVMBuildCondBr(raw, below(next, self.limit.raw()), old, exit);
            add_way(exit, [block(self.latch), after], &copies);
        }
    }
}

/// Gives the branch at a loop's end the hint `llvm.loop.unroll.WHAT`.
fn advise<'ctx>(unit: &Unit<'ctx>, latch: Value<'ctx>, what: &str, count: Option<u64>) {
    assert!(latch.is_instruction());
    let mut hint = vec![
        unit.context
            .metadata_string(&format!("llvm.loop.unroll.{what}"))
            .into(),
    ];
    if let Some(count) = count {
        hint.push(unit.context.i32_type().const_int(count, false).into());
    }
    let (hint, context, latch) = (
        unit.context.metadata_node(&hint),
        unit.context.raw(),
        latch.raw(),
    );
    // SAFETY: an instruction. A loop's node must start with itself, which the placeholder becomes.
    unsafe {
        let itself = LLVMTemporaryMDNode(context, std::ptr::null_mut(), 0);
        let mut parts = [itself, LLVMValueAsMetadata(hint.as_value_ref())];
        let node = LLVMMDNodeInContext2(context, parts.as_mut_ptr(), parts.len());
        LLVMMetadataReplaceAllUsesWith(itself, node);
        LLVMSetMetadata(
            latch,
            unit.context.get_kind_id("llvm.loop"),
            LLVMMetadataAsValue(context, node),
        );
    }
}
