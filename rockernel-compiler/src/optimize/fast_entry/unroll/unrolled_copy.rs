//! Puts a copy before a loop that takes several iterations at a time.
//!
//! ```text
//! preheader:  %last = %limit - (factor - 1) * %step, or 0
//!             br %first < %last, %copy, %header
//! copy:       the speculated loads of all iterations, if there are any
//!             br their checks all pass, %bodies, %header
//! bodies:     the body, `factor` times
//!             br %next < %last, %copy, %after
//! after:      br %next < %limit, %header, %exit
//! header:     the loop itself
//! ```

use super::simple_loop::SimpleLoop;
use super::speculate_loads::{SpeculatedCheck, SpeculatedLoad};
use super::{Hint, set_hint};
use crate::llvm::{Block, Branch, Builder, MetadataKind, Module, Phi, Predicate, Value};
use crate::optimize::fast_entry::buffers::Buffer;
use crate::optimize::fast_entry::copies::Copies;
use crate::vendor::Vendor;

/// Gives a loop a copy of `factor` iterations. Its counter must have 32 bits, and rise to its limit without wrapping.
pub(super) fn insert<'ctx>(
    module: &Module<'ctx>,
    function: Value<'ctx>,
    original: &SimpleLoop<'ctx>,
    factor: u64,
    buffers: &[Buffer],
) {
    let loads = SpeculatedLoad::all(module, original, buffers);
    let writer = Writer {
        builder: Builder::before(original.entry),
        function,
        original,
        factor,
        check: SpeculatedCheck::of(original, &loads),
        loads,
        has_scopes: original.body.iter().copied().any(declares_scope),
        hint: match module.vendor {
            // For archs with packed floats LLVM would vectorise a maximum, with a strided load for each element.
            Vendor::Amd => Hint::DisableAll,
            Vendor::Nvidia => Hint::Disable,
        },
    };
    writer.write();
}

struct Writer<'a, 'ctx> {
    builder: Builder<'ctx>,
    function: Value<'ctx>,
    original: &'a SimpleLoop<'ctx>,
    factor: u64,
    loads: Vec<SpeculatedLoad<'ctx>>,
    check: Option<SpeculatedCheck<'ctx>>,
    /// Whether the body declares a `noalias` scope.
    has_scopes: bool,
    /// What keeps LLVM from transforming the copy further.
    hint: Hint,
}

impl<'ctx> Writer<'_, 'ctx> {
    fn write(&self) {
        let Self {
            builder, original, ..
        } = self;
        let preheader = builder.block();
        let header = self.function.new_block();
        let after = self.function.new_block();
        let last = self.write_entry(header);

        builder.move_to_end(header);
        let types = original
            .variables
            .iter()
            .map(|variable| variable.phi.value().ty());
        let phis = Vec::from_iter(types.map(|ty| builder.empty_phi(ty)));
        let mut values = Vec::from_iter(phis.iter().map(|phi| phi.value()));
        let mut copies = Copies::default();
        self.set_variables(&mut copies, &values);
        let counter = copies.get(original.counter.phi.value());
        for speculated in self.write_speculation(counter, &phis) {
            values = self.write_iteration(&values, &speculated, &mut copies);
        }

        let next = copies.get(original.counter.next);
        let last_block = builder.block();
        let latch = builder.branch(self.is_below(next, last), header, after);
        set_hint(latch.instruction(), self.hint);
        set_hint(original.latch.instruction(), Hint::Disable);
        for ((variable, phi), value) in original.variables.iter().zip(phis).zip(values) {
            phi.add_incoming(variable.first, preheader);
            phi.add_incoming(value, last_block);
            variable.phi.add_incoming(value, after);
        }

        builder.move_to_end(after);
        builder.branch(
            self.is_below(next, original.limit),
            original.header,
            original.exit,
        );
        copies.add_edge(after, original.exit, original.latch.instruction().block());
    }

    /// Replaces the jump into the loop by a choice between it and the copy at `header`.
    ///
    /// Returns the bound below which the counter has `factor` iterations left.
    fn write_entry(&self, header: Block<'ctx>) -> Value<'ctx> {
        let Self {
            builder, original, ..
        } = self;
        // In 64 bits nothing here wraps.
        let step = builder.resize(original.step, 64, false);
        let limit = builder.resize(original.limit, 64, false);
        let reach = builder.mul(step, builder.constant(8, self.factor - 1));
        let reach = builder.select(self.is_below(reach, limit), reach, limit);
        let last = builder.resize(builder.sub(limit, reach), 32, false);

        let mut enters = self.is_below(original.counter.first, last);
        for load in &self.loads {
            enters = builder.and(
                enters,
                load.write_is_in_bounds(builder, self.function, limit),
            );
        }
        builder.branch(enters, header, original.header);
        original.entry.erase();
        last
    }

    /// Writes the speculated loads and checks of all iterations. `counter` is one of the copy's `phis`.
    ///
    /// Returns, for each iteration, the values that its body then need not compute.
    fn write_speculation(&self, mut counter: Value<'ctx>, phis: &[Phi<'ctx>]) -> Vec<Copies<'ctx>> {
        let Self {
            builder, original, ..
        } = self;
        let mut iterations = Vec::new();
        let mut all_pass = None;
        for _ in 0..self.factor {
            let mut speculated = Copies::default();
            for load in &self.loads {
                speculated.insert(load.original, load.write(builder, counter));
            }
            if let Some(check) = &self.check {
                let mut inputs = speculated.clone();
                inputs.insert(original.counter.phi.value(), counter);
                let passes = check.write_passes(builder, inputs);
                all_pass = Some(all_pass.map_or(passes, |earlier| builder.and(earlier, passes)));
                speculated.insert(
                    check.passes.condition,
                    builder.context.truth(check.passes.truth),
                );
            }
            iterations.push(speculated);
            counter = builder.add(counter, original.step);
            counter.set_nuw();
        }

        // If any iteration's check fails, the loop itself finds out which, after doing the iterations before it.
        if let Some(all_pass) = all_pass {
            let bodies = self.function.new_block();
            builder.branch(all_pass, bodies, original.header);
            for (variable, phi) in original.variables.iter().zip(phis) {
                variable.phi.add_incoming(phi.value(), builder.block());
            }
            builder.move_to_end(bodies);
        }
        iterations
    }

    /// Writes the body once, where the loop's variables have `values`. Returns their values in the next iteration.
    fn write_iteration(
        &self,
        values: &[Value<'ctx>],
        speculated: &Copies<'ctx>,
        copies: &mut Copies<'ctx>,
    ) -> Vec<Value<'ctx>> {
        let Self {
            builder, original, ..
        } = self;
        copies.insert_all(speculated);
        self.set_variables(copies, values);
        for &instruction in &original.body {
            if speculated.has(instruction) || (self.has_scopes && declares_scope(instruction)) {
                continue;
            }
            builder.set_location(instruction.location());
            let copy = copies.write(builder, instruction);
            // A scope that is declared in a loop holds for one iteration, so the copies claim none.
            if self.has_scopes {
                copy.remove_metadata(MetadataKind::AliasScope);
                copy.remove_metadata(MetadataKind::NoAlias);
            }
            if let Some(check) = copy.as_branch() {
                self.continue_after(check, instruction.block(), copies);
            }
        }
        Vec::from_iter(
            original
                .variables
                .iter()
                .map(|variable| copies.get(variable.next)),
        )
    }

    /// Connects the copy of the check that ends `block`: to the same place if it fails, and else to a new block.
    fn continue_after(&self, check: Branch<'ctx>, block: Block<'ctx>, copies: &Copies<'ctx>) {
        let passes_if = !self.original.contains(check.successor(false));
        let rest = self.function.new_block();
        copies.add_edge(self.builder.block(), check.successor(!passes_if), block);
        check.set_successor(passes_if, rest);
        self.builder.move_to_end(rest);
    }

    /// Lets `values` stand for the loop's variables, in their order.
    fn set_variables(&self, copies: &mut Copies<'ctx>, values: &[Value<'ctx>]) {
        for (variable, &value) in self.original.variables.iter().zip(values) {
            copies.insert(variable.phi.value(), value);
        }
    }

    fn is_below(&self, a: Value<'ctx>, b: Value<'ctx>) -> Value<'ctx> {
        self.builder.compare(Predicate::Ult, a, b)
    }
}

fn declares_scope(instruction: Value<'_>) -> bool {
    instruction.calls_intrinsic(&["llvm.experimental.noalias.scope.decl"])
}
