//! Copies one iteration of an innermost loop.

use std::collections::HashMap;

use super::counted_loop::CountedLoop;
use crate::llvm::{Block, Builder, MetadataKind, Value};
use crate::optimize::copies::{Copies, declares_scope};

impl<'ctx> CountedLoop<'ctx> {
    /// Lets `values` stand for its variables, in their order.
    pub(super) fn with_variables(
        &self,
        mut copies: Copies<'ctx>,
        values: &[Value<'ctx>],
    ) -> Copies<'ctx> {
        for (variable, &value) in self.variables.iter().zip(values) {
            copies.insert(variable.phi.value(), value);
        }
        copies
    }

    /// Writes an empty phi for each of its variables.
    pub(super) fn write_variables(&self, builder: &Builder<'ctx>) -> Vec<Value<'ctx>> {
        let types = self
            .variables
            .iter()
            .map(|variable| variable.phi.value().ty());
        Vec::from_iter(types.map(|ty| builder.empty_phi(ty).value()))
    }

    /// Its variables' values after the iteration that `copies` are of.
    pub(super) fn next_values(&self, copies: &Copies<'ctx>) -> Vec<Value<'ctx>> {
        Vec::from_iter(
            self.variables
                .iter()
                .map(|variable| copies.get(variable.next)),
        )
    }

    /// Gives the phis of a copy their first values on the edge from `entry`, and their next on that from `latch`.
    pub(super) fn close_variables(
        &self,
        phis: &[Value<'ctx>],
        entry: Block<'ctx>,
        latch: Block<'ctx>,
        copies: &Copies<'ctx>,
    ) {
        for (variable, phi) in self
            .variables
            .iter()
            .zip(phis.iter().filter_map(|phi| phi.as_phi()))
        {
            phi.add_incoming(variable.first, entry);
            phi.add_incoming(copies.get(variable.next), latch);
        }
    }

    /// Writes its body up to the latch, apart from what `copies` has already. The `passed` exits are known not to
    /// leave.
    pub(super) fn write_body(
        &self,
        builder: &Builder<'ctx>,
        copies: &mut Copies<'ctx>,
        passed: &[Value<'ctx>],
    ) {
        let has_scopes = self.body.iter().copied().any(declares_scope);
        let mut blocks = HashMap::from([(self.header(), builder.block())]);
        blocks.extend(
            self.blocks[1..]
                .iter()
                .map(|&block| (block, self.new_block())),
        );
        for &instruction in &self.body {
            builder.move_to_end(blocks[&instruction.block()]);
            builder.set_location(instruction.location());
            if instruction == self.latch.instruction()
                || copies.has(instruction)
                || declares_scope(instruction)
            {
                continue;
            }
            if let Some(phi) = instruction.as_phi() {
                let incoming = phi
                    .incoming()
                    .into_iter()
                    .map(|(value, from)| (copies.get(value), blocks[&from]));
                copies.insert(instruction, builder.phi(&Vec::from_iter(incoming)));
                continue;
            }
            let copy = copies.write(builder, instruction);
            // A scope that is declared in a loop holds for one iteration, so the copies claim none.
            if has_scopes {
                copy.remove_metadata(MetadataKind::AliasScope);
                copy.remove_metadata(MetadataKind::NoAlias);
            }
            if instruction.is_terminator() {
                copies.connect(instruction, copy, &blocks);
            }
            if passed.contains(&instruction)
                && let Some((branch, stays)) = copy.as_branch().zip(self.claim_to_stay(instruction))
            {
                branch.set_condition(builder.context.truth(stays.truth));
            }
        }
    }

    pub(super) fn new_block(&self) -> Block<'ctx> {
        self.header().function().new_block()
    }
}
