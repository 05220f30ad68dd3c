//! What the bundle says about a requirement that stands for a check.

use rockernel_code_object::{Purpose, Reason};

use crate::analysis::cfg::Cfg;
use crate::analysis::expr::Relation;
use crate::analysis::ranges::facts::Claim;
use crate::analysis::source::{is_worth_naming, line_of};
use crate::lower::panic::read_sites::{Site, sites_of};
use crate::marker::Routine;

/// How the messages of `core` and of the device library start for an index.
const OUT_OF_BOUNDS: &str = "index out of bounds";

/// The reason to require `part`, one of the claims that make up `passes`, the check at the end of `block`.
pub(super) fn reason_for<'ctx>(
    cfg: &Cfg<'ctx>,
    block: usize,
    passes: Claim<'ctx>,
    part: Claim<'ctx>,
) -> Reason {
    let node = &cfg.blocks[block];
    let sites = sites_in(cfg, node.successors[usize::from(passes.truth)]);
    let is_index = !sites.is_empty()
        && sites
            .iter()
            .all(|site| site.message.starts_with(OUT_OF_BOUNDS));
    let purpose = match Relation::of(part.condition, part.truth) {
        Some(relation) if !relation.signed && is_index => Purpose::Index,
        Some(relation) if !relation.signed => Purpose::Comparison,
        _ => Purpose::Check,
    };

    // The panic's own line is the best, since it survives what LLVM does to the comparison's.
    let place = match &sites[..] {
        [only] if is_worth_naming(&only.place) => Some(only.place.clone()),
        _ => line_of(part.condition).or_else(|| line_of(node.terminator)),
    };
    Reason { purpose, place }
}

/// The sites of the panic in a block.
fn sites_in(cfg: &Cfg<'_>, block: usize) -> Vec<Site> {
    for call in cfg.blocks[block].terminator.block().instructions() {
        if call.callee().and_then(|callee| callee.as_routine()) == Some(Routine::PanicSite) {
            return sites_of(&call.arguments());
        }
    }
    Vec::new()
}
