//! Sends several edges through one new block, where the lanes that take them meet before they go on.
//!
//! ```text
//! a: br x            a: br funnel
//! b: br y     ──▶    b: br funnel
//!                    funnel: br (came from a), x, y
//! ```
//!
//! A value that then no longer dominates its uses goes through a stack slot, which `sroa` removes.

use llvm_sys::LLVMIntPredicate::LLVMIntEQ;
use llvm_sys::LLVMOpcode::LLVMPHI;
use llvm_sys::core::*;
use llvm_sys::prelude::LLVMBasicBlockRef;

use crate::ir::{Builder, Flow, Unit, Value};

/// One successor of a terminator.
#[derive(Clone, Copy)]
pub(super) struct Edge<'ctx> {
    pub terminator: Value<'ctx>,
    pub index: usize,
}

impl<'ctx> Edge<'ctx> {
    /// The edges from a block to those that are `wanted`.
    pub(super) fn from(
        flow: &Flow<'ctx>,
        block: usize,
        wanted: impl Fn(usize) -> bool,
    ) -> Vec<Self> {
        let terminator = flow.blocks[block].terminator;
        let successors = flow.blocks[block].successors.iter().enumerate();
        let chosen = successors.filter(|&(_, &to)| wanted(to));
        Vec::from_iter(chosen.map(|(index, _)| Self { terminator, index }))
    }

    fn target(self) -> LLVMBasicBlockRef {
        // SAFETY: a terminator that has this successor.
        unsafe { LLVMGetSuccessor(self.terminator.raw(), self.index as u32) }
    }
}

/// Returns the new block's terminator, which branches straight to the target of the first edge.
pub(super) fn join<'ctx>(unit: &Unit<'ctx>, edges: &[Edge<'ctx>]) -> Value<'ctx> {
    let function = edges[0].terminator.function().expect("an instruction");
    let mut targets = Vec::new();
    for edge in edges {
        if !targets.contains(&edge.target()) {
            targets.push(edge.target());
            demote_phis(unit, function, edge.target());
        }
    }

    let funnel = Builder::in_new_block(unit, function);
    let mut choices = Vec::new();
    for edge in edges {
        let choice = targets.iter().position(|&target| target == edge.target());
        let way = Builder::in_new_block(unit, function);
        way.branch_to(&funnel);
        // SAFETY: a terminator that has this successor, and a builder in a block that now ends in a branch.
        let branch = unsafe {
            let block = LLVMGetInsertBlock(way.raw());
            LLVMSetSuccessor(edge.terminator.raw(), edge.index as u32, block);
            terminator(block)
        };
        choices.push((way.constant(4, choice.unwrap_or(0) as u64), branch));
    }
    let end = dispatch(&funnel, function, funnel.phi(&choices), &targets);
    restore_dominance(unit, function);
    end
}

/// Writes a chain of branches to the target whose number is `choice`, and returns the first of them.
fn dispatch<'ctx>(
    builder: &Builder<'ctx>,
    function: Value<'ctx>,
    choice: Value<'ctx>,
    targets: &[LLVMBasicBlockRef],
) -> Value<'ctx> {
    let (&last, others) = targets.split_last().expect("an edge");
    let raw = builder.raw();
    // SAFETY: a positioned builder, blocks of its function, and two integers of one type.
    unsafe {
        let first = LLVMGetInsertBlock(raw);
        let context = LLVMGetTypeContext(LLVMTypeOf(choice.raw()));
        for (number, &target) in (0..).zip(others) {
            let number = builder.constant(4, number).raw();
            let is_chosen = LLVMBuildICmp(raw, LLVMIntEQ, choice.raw(), number, c"".as_ptr());
            let next = LLVMAppendBasicBlockInContext(context, function.raw(), c"".as_ptr());
            LLVMBuildCondBr(raw, is_chosen, target, next);
            LLVMPositionBuilderAtEnd(raw, next);
        }
        LLVMBuildBr(raw, last);
        terminator(first)
    }
}

/// Replaces a block's phis by loads, so that it does not matter which blocks lead to it.
fn demote_phis<'ctx>(unit: &Unit<'ctx>, function: Value<'ctx>, block: LLVMBasicBlockRef) {
    // SAFETY: a live block, which is not empty.
    while let Some(phi) = unsafe { Value::from_raw(LLVMGetFirstInstruction(block)) }
        && phi.opcode() == Some(LLVMPHI)
    {
        let slot = slot_for(unit, function, phi);
        for (index, value) in phi.operands().into_iter().enumerate() {
            Builder::before(unit, place_of_use(phi, index)).store(slot, value);
        }
        // A later phi's store may be of this phi, so the load comes before anything else in the block.
        phi.replace_with(load(unit, first_after_phis(phi), slot, phi));
    }
}

/// Passes each value through a stack slot to those of its uses that it does not dominate.
fn restore_dominance<'ctx>(unit: &Unit<'ctx>, function: Value<'ctx>) {
    let flow = Flow::of(function);
    for value in function.instructions() {
        let Some(home) = flow.block_of(value) else {
            continue;
        };
        let mut slot = None;
        for user in value.users() {
            for (index, operand) in user.operands().into_iter().enumerate() {
                let place = place_of_use(user, index);
                let block = flow.block_of(place);
                if operand != value || block.is_none_or(|block| flow.dominates(home, block)) {
                    continue;
                }
                let slot = *slot.get_or_insert_with(|| slot_for(unit, function, value));
                user.set_operand(index, load(unit, place, slot, value));
            }
        }
        if let Some(slot) = slot {
            Builder::before(unit, first_after_phis(next(value))).store(slot, value);
        }
    }
}

/// The instruction before which an operand must be known. For a phi that is in the block that it comes from.
fn place_of_use(user: Value<'_>, index: usize) -> Value<'_> {
    match user.opcode() {
        // SAFETY: a phi that has this operand, in a well-formed function.
        Some(LLVMPHI) => unsafe { terminator(LLVMGetIncomingBlock(user.raw(), index as u32)) },
        _ => user,
    }
}

/// A stack slot for values of the type of `value`.
pub(super) fn slot_for<'ctx>(
    unit: &Unit<'ctx>,
    function: Value<'ctx>,
    value: Value<'ctx>,
) -> Value<'ctx> {
    // SAFETY: a definition, whose entry block is not empty, and a value that has a size.
    let slot = unsafe {
        let first = LLVMGetFirstInstruction(LLVMGetEntryBasicBlock(function.raw()));
        let builder = Builder::before(unit, Value::from_raw(first).expect("a terminator"));
        let ty = LLVMTypeOf(value.raw());
        Value::from_raw(LLVMBuildAlloca(builder.raw(), ty, c"".as_ptr()))
    };
    slot.expect("LLVM makes a value")
}

/// Loads a value of the type of `like`.
pub(super) fn load<'ctx>(
    unit: &Unit<'ctx>,
    before: Value<'ctx>,
    slot: Value<'ctx>,
    like: Value<'ctx>,
) -> Value<'ctx> {
    let builder = Builder::before(unit, before);
    // SAFETY: a positioned builder and a pointer.
    let loaded = unsafe {
        let ty = LLVMTypeOf(like.raw());
        Value::from_raw(LLVMBuildLoad2(builder.raw(), ty, slot.raw(), c"".as_ptr()))
    };
    loaded.expect("LLVM makes a value")
}

/// # Safety
///
/// `block` must be a live block that ends in a terminator.
unsafe fn terminator<'ctx>(block: LLVMBasicBlockRef) -> Value<'ctx> {
    // SAFETY: the caller's word.
    unsafe { Value::from_raw(LLVMGetBasicBlockTerminator(block)) }.expect("a terminator")
}

/// The instruction after one that is no terminator.
pub(super) fn next(instruction: Value<'_>) -> Value<'_> {
    assert!(instruction.is_instruction());
    // SAFETY: asserted above to be an instruction.
    unsafe { Value::from_raw(LLVMGetNextInstruction(instruction.raw())) }.expect("a terminator")
}

fn first_after_phis(mut instruction: Value<'_>) -> Value<'_> {
    while instruction.opcode() == Some(LLVMPHI) {
        instruction = next(instruction);
    }
    instruction
}
