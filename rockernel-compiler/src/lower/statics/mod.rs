//! Records the mutable statics that each kernel may read or write, so that the host orders only launches that share one.
//!
//! ```text
//! define void @kernel() {
//!   %step = load i32, ptr @STEP                   →   its listing has `STEP`, read, and `TOTAL`, written
//!   atomicrmw add ptr @TOTAL, i32 %step monotonic
//! ```
//!
//! A kernel also gets the statics that it can reach through a [foreign](Origin::Foreign) pointer: those whose address
//! escapes in any kernel, or is in the initialiser of a mutable static. If it calls such a pointer, it gets those of every
//! function whose address is taken. An address that the host asks for and passes on is the host's to order.
//!
//! The pass runs once LLVM has removed dead code and inlined the markers for loads. It changes nothing in the module.

#[cfg(test)]
mod tests;

use std::collections::HashSet;

use rockernel_code_object::StaticUse;
use rockernel_device::abi::KernelRecord;

use crate::analysis::call_graph::is_address_taken;
use crate::analysis::reach::{Reach, demangle};
use crate::analysis::static_accesses::{Accesses, Origin, Statics};
use crate::kernel::Kernel;
use crate::llvm::{Module, Value};

/// What is found out about one kernel, before the others are known.
struct Findings<'ctx> {
    reach: HashSet<Value<'ctx>>,
    accesses: Accesses<'ctx>,
}

pub(crate) fn record(module: &Module<'_>, kernels: &mut [Kernel]) {
    let statics = Statics::of(module);
    if statics.mutable.is_empty() {
        return;
    }
    let all = Vec::from_iter(kernels.iter().map(|kernel| find(module, &statics, kernel)));
    let published = published(&statics, &all);
    let symbols = symbols(&statics.mutable);

    for (kernel, Findings { reach, accesses }) in kernels.iter_mut().zip(all) {
        let reads_foreign = accesses.read.contains(&Origin::Foreign);
        let writes_foreign = accesses.written.contains(&Origin::Foreign);
        let mut uses = Vec::new();
        for (variable, symbol) in statics.mutable.iter().zip(&symbols) {
            let is_published = published.contains(variable);
            let is_written = accesses.written.contains(&Origin::Address(*variable))
                || (is_published && writes_foreign);
            if is_written || reach.contains(variable) || (is_published && reads_foreign) {
                uses.push(StaticUse {
                    symbol: symbol.clone(),
                    is_written,
                });
            }
        }
        uses.sort_by(|a, b| a.symbol.cmp(&b.symbol));
        kernel.listing.statics = uses;
    }
}

fn find<'ctx>(module: &Module<'ctx>, statics: &Statics<'ctx>, kernel: &Kernel) -> Findings<'ctx> {
    let is_unsafe = kernel.options & KernelRecord::UNSAFE != 0;
    let mut reach = HashSet::new();
    if let Some(function) = module.function(&kernel.listing.symbol) {
        reach.extend(Reach::from(function).globals());
    }
    let mut accesses = Accesses::of(module, statics, &reach, is_unsafe);
    if accesses.calls_foreign {
        for function in module.definitions() {
            if !reach.contains(&function) && is_address_taken(function) {
                reach.extend(Reach::from(function).globals());
            }
        }
        accesses = Accesses::of(module, statics, &reach, is_unsafe);
    }
    Findings { reach, accesses }
}

/// The variables that a foreign pointer may point into.
fn published<'ctx>(statics: &Statics<'ctx>, all: &[Findings<'ctx>]) -> HashSet<Value<'ctx>> {
    let mut pending = Vec::new();
    for &variable in &statics.mutable {
        pending.extend(statics.pointees(variable));
    }
    for origin in all.iter().flat_map(|each| &each.accesses.escaped) {
        if let Origin::Address(variable) = *origin {
            pending.push(variable);
        }
    }
    let mut published = HashSet::new();
    while let Some(variable) = pending.pop() {
        if published.insert(variable) {
            pending.extend(statics.pointees(variable));
        }
    }
    published
}

/// What the bundle calls each static: a `#[global]` by its symbol, and any other by its path, which unlike its mangled
/// name is the same for both vendors. A path that is taken gets a number.
fn symbols(variables: &[Value<'_>]) -> Vec<String> {
    let exported = variables.iter().filter(|variable| variable.is_exported());
    let mut taken = HashSet::<String>::from_iter(exported.map(|variable| variable.name()));
    let mut symbols = Vec::new();
    for (index, variable) in variables.iter().enumerate() {
        let mut symbol = variable.name();
        if !variable.is_exported() {
            symbol = demangle(&symbol);
            while symbol.is_empty() || !taken.insert(symbol.clone()) {
                symbol += &format!("#{index}");
            }
        }
        symbols.push(symbol);
    }
    symbols
}
