//! What a pass needs when it copies instructions and edges.

use std::collections::HashMap;

use crate::llvm::{Block, Builder, Value};

/// The copy of each value that has one.
#[derive(Clone, Default)]
pub(super) struct Copies<'ctx>(HashMap<Value<'ctx>, Value<'ctx>>);

impl<'ctx> Copies<'ctx> {
    /// A value's copy, or else the value itself.
    pub(super) fn get(&self, value: Value<'ctx>) -> Value<'ctx> {
        *self.0.get(&value).unwrap_or(&value)
    }

    pub(super) fn has(&self, value: Value<'ctx>) -> bool {
        self.0.contains_key(&value)
    }

    pub(super) fn insert(&mut self, value: Value<'ctx>, copy: Value<'ctx>) {
        self.0.insert(value, copy);
    }

    /// Writes a copy of an instruction that uses the copies of its operands, and records it.
    pub(super) fn write(
        &mut self,
        builder: &Builder<'ctx>,
        instruction: Value<'ctx>,
    ) -> Value<'ctx> {
        let copy = builder.copy(instruction);
        for (index, operand) in instruction.operands().into_iter().enumerate() {
            copy.set_operand(index, self.get(operand));
        }
        self.insert(instruction, copy);
        copy
    }

    /// Leads the copy of a terminator to the copies in `blocks`, and to the same places as before otherwise.
    pub(super) fn connect(
        &self,
        terminator: Value<'ctx>,
        copy: Value<'ctx>,
        blocks: &HashMap<Block<'ctx>, Block<'ctx>>,
    ) {
        for (index, successor) in terminator.successors().into_iter().enumerate() {
            match blocks.get(&successor) {
                Some(&block) => copy.set_successor(index, block),
                None => self.add_edge(copy.block(), successor, terminator.block()),
            }
        }
    }

    /// Tells the phis of `to` about a new edge from `from`, on which each takes the copy of its value from `like`.
    pub(super) fn add_edge(&self, from: Block<'ctx>, to: Block<'ctx>, like: Block<'ctx>) {
        for phi in to.phis() {
            let value = phi.value_from(like).expect("a phi has every predecessor");
            phi.add_incoming(self.get(value), from);
        }
    }
}

/// Whether it starts a scope in which some accesses do not alias others. In a loop that holds for one iteration.
pub(super) fn declares_scope(instruction: Value<'_>) -> bool {
    instruction.calls_intrinsic(&["llvm.experimental.noalias.scope.decl"])
}
