//! What a pass needs when it copies blocks.

use std::collections::HashMap;

use crate::llvm::{Block, Builder, Value};

/// The copy of each value that has one.
pub(super) type Copies<'ctx> = HashMap<Value<'ctx>, Value<'ctx>>;

pub(super) fn copy_of<'ctx>(copies: &Copies<'ctx>, value: Value<'ctx>) -> Value<'ctx> {
    *copies.get(&value).unwrap_or(&value)
}

/// Writes a copy of an instruction that uses the copies of its operands, and records it.
pub(super) fn write_copy<'ctx>(
    builder: &Builder<'ctx>,
    copies: &mut Copies<'ctx>,
    instruction: Value<'ctx>,
) -> Value<'ctx> {
    let copy = builder.copy(instruction);
    for (index, operand) in instruction.operands().into_iter().enumerate() {
        copy.set_operand(index, copy_of(copies, operand));
    }
    copies.insert(instruction, copy);
    copy
}

/// Gives each phi of a block, for the predecessor `new`, the copy of what it has for the predecessor `old`.
pub(super) fn add_edge<'ctx>(
    block: Block<'ctx>,
    [old, new]: [Block<'ctx>; 2],
    copies: &Copies<'ctx>,
) {
    for phi in block.phis() {
        let value = phi.value_from(old).expect("a phi has every predecessor");
        phi.add_incoming(copy_of(copies, value), new);
    }
}
