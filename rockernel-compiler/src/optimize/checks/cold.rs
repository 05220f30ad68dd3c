//! Moves what only the reports need to where a check has failed.

use std::collections::HashSet;

use super::FlatCheck;
use crate::analysis::cfg::Cfg;
use crate::llvm::{Builder, Value};
use crate::optimize::copies::Copies;
use crate::optimize::speculation::is_speculatable;

/// The instructions of a function that serve only as arguments of reports.
pub(super) struct Cold<'ctx>(HashSet<Value<'ctx>>);

impl<'ctx> Cold<'ctx> {
    pub(super) fn of(function: Value<'ctx>) -> Self {
        let cfg = Cfg::of(function);
        let mut cold = HashSet::new();
        // In this order each instruction comes after its users, other than phis.
        for node in cfg.blocks.iter().rev() {
            for instruction in node.terminator.block().instructions().into_iter().rev() {
                let is_cold_user = |user: Value<'ctx>| match FlatCheck::of(user) {
                    Some(check) => check.passes() != instruction,
                    None => cold.contains(&user),
                };
                if is_speculatable(instruction) && instruction.users().into_iter().all(is_cold_user)
                {
                    cold.insert(instruction);
                }
            }
        }
        Self(cold)
    }

    /// Writes the arguments of a check's report anew.
    pub(super) fn write_report(
        &self,
        builder: &Builder<'ctx>,
        check: FlatCheck<'ctx>,
    ) -> Vec<Value<'ctx>> {
        let mut copies = Copies::default();
        let arguments = check.report().into_iter();
        Vec::from_iter(arguments.map(|value| self.write(builder, value, &mut copies)))
    }

    fn write(
        &self,
        builder: &Builder<'ctx>,
        value: Value<'ctx>,
        copies: &mut Copies<'ctx>,
    ) -> Value<'ctx> {
        if self.0.contains(&value) && !copies.has(value) {
            for operand in value.operands() {
                self.write(builder, operand, copies);
            }
            copies.write(builder, value);
        }
        copies.get(value)
    }
}
