//! The IR and the assembly of a part, for people to read.

pub(crate) mod checks;
mod scratch;

use std::collections::HashSet;
use std::path::Path;

use rockernel_code_object::Target;
use serde::{Deserialize, Serialize};

use self::checks::Checks;
pub use self::checks::{Check, Frequency};
pub use self::scratch::{Cause, Scratch};
use crate::analysis::call_graph::CallGraph;
use crate::analysis::reach::demangle;
use crate::error::Result;
use crate::llvm::{MetadataKind, Module, Value};
use crate::lower::format::size::is_formatting;
use crate::vendor::Vendor;
use crate::workarounds;

/// One part's code as text, with the source lines that it comes from.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Listing {
    /// The optimised LLVM IR.
    pub ir: String,
    /// AMD's assembly, or PTX.
    pub assembly: String,
    /// What may make each entry slow.
    pub remarks: Vec<Remarks>,
}

/// What an entry and the functions that it calls pay for, by source line.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Remarks {
    /// The entry's symbol.
    pub symbol: String,
    /// The checks that remain.
    pub checks: Vec<Check>,
    /// What is not in registers.
    pub scratch: Vec<Scratch>,
}

/// `module` is optimised, and still has its line tables.
pub(crate) fn of(module: &Module<'_>, checks: &Checks, target: Target) -> Result<Listing> {
    name_kept_blocks(module);
    let ir = String::from_iter(module.print().lines().map(with_whole_path));
    let assembly = module
        .parse_another(ir.as_bytes())?
        .emit_commented_assembly()?;
    Ok(Listing {
        assembly: workarounds::mend_assembly(&assembly, target)?,
        ir,
        remarks: remarks(module, checks)?,
    })
}

/// IR text can hold the address only of a block with a name, and a block that `structurizer-phi` keeps may have lost its own.
fn name_kept_blocks(module: &Module<'_>) {
    let mut jumps = module.instructions();
    jumps.retain(|jump| jump.has_metadata(MetadataKind::KeptBlock));
    for (number, block) in jumps.into_iter().filter_map(Value::jump_target).enumerate() {
        block.set_name(&format!("edge.{number}"));
    }
}

/// The remarks on each entry. This changes the module.
fn remarks(module: &Module<'_>, checks: &Checks) -> Result<Vec<Remarks>> {
    if module.vendor == Vendor::Amd {
        // The back end starts with this pass, which takes small arrays out of scratch memory however they are indexed.
        module.run("function(amdgpu-promote-alloca)")?;
    }
    let graph = CallGraph::of(module);
    let mut all = Vec::new();
    for entry in module
        .definitions()
        .into_iter()
        .filter(|function| function.is_kernel())
    {
        let mut own_checks = Vec::new();
        let mut scratch = Vec::new();
        for function in functions_of(&graph, entry) {
            own_checks.extend(checks.get(&function.name()).into_iter().flatten().cloned());
            scratch.extend(scratch::find(module, &graph, function));
        }
        scratch.sort();
        // Calls on one line share their memory, while each variable has its own.
        scratch.dedup_by(|a, b| a == b && a.bytes.is_none());
        all.push(Remarks {
            symbol: entry.name(),
            checks: checks::each_once(own_checks),
            scratch,
        });
    }
    Ok(all)
}

/// An entry, and what it calls without going through the library's code.
fn functions_of<'ctx>(graph: &CallGraph<'ctx>, entry: Value<'ctx>) -> HashSet<Value<'ctx>> {
    let mut found = HashSet::from([entry]);
    let mut pending = vec![entry];
    while let Some(caller) = pending.pop() {
        let callees = graph.callees(caller).iter();
        pending.extend(callees.filter(|&&callee| !is_library(callee) && found.insert(callee)));
    }
    found
}

/// Whether a function is a routine or formats values. A user can avoid calling it, but cannot change what it does.
fn is_library(function: Value<'_>) -> bool {
    function.own_symbol().is_some() || is_formatting(&demangle(&function.name()))
}

/// Moves a `DIFile`'s directory into its name, which is all that the assembly's comments give.
fn with_whole_path(line: &str) -> String {
    match line.splitn(5, '"').collect::<Vec<_>>()[..] {
        [start, file, between, folder, end] if start.ends_with("!DIFile(filename: ") => {
            let path = Path::new(folder).join(file);
            format!("{start}\"{}\"{between}\"\"{end}\n", path.display())
        }
        _ => format!("{line}\n"),
    }
}
