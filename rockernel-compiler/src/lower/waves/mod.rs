//! Gives each wave operation the lanes that the source says take part.
//!
//! LLVM knows only that such an operation is convergent. It has no notion of the loop or the iteration that the
//! source puts it in. These passes supply that, in this order:
//!
//! | Pass | Module | What it does |
//! |---|---|---|
//! | `keep-iterations` | [`iterations`] | Keeps each operation in its iteration, with anchors that LLVM cannot optimise past. |
//! | `mark-wave-markers` | [`markers`] | Tells LLVM what it may assume about the markers for waves and tiles. |
//! | `forbid-peeling` | [`peeling`] | Keeps LLVM from moving an iteration out of its loop. |
//! | `resolve-anchors` | [`anchors`] | Drops the anchors that the inlined kernels do not need, and gives the rest a body. |
//! | `resolve-lanes` | [`lanes`] | Works out each operation's mask from the control flow. |

mod anchors;
mod funnel;
mod inclusive_ranges;
mod iterations;
mod lanes;
mod markers;
mod merges;
mod operations;
mod outline;
mod peeling;
mod returns;
mod scopes;
mod source;

pub(crate) use anchors::resolve as resolve_anchors;
pub(crate) use iterations::keep as keep_iterations;
pub(crate) use lanes::resolve as resolve_lanes;
pub(crate) use markers::mark as mark_markers;
pub(crate) use peeling::forbid as forbid_peeling;

use crate::analysis::cfg::Cfg;
use crate::analysis::control_dependence::ControlDependence;
use crate::analysis::uniformity::Uniformity;
use crate::kernel::Kernel;
use crate::llvm::{Attribute, Value};

/// The passes that [`Analysis`] needs first. They turn stack slots into values, whose uniformity can be known,
/// and give each loop one preheader and one latch.
const CANONICAL: &str = "sroa,loop-simplify";

/// What holds for every marker that stands for a few instructions.
const PLAIN_CALL: [Attribute<'static>; 4] = [
    Attribute::NoUnwind,
    Attribute::WillReturn,
    Attribute::NoFree,
    Attribute::NoCallback,
];

/// What is known of how lanes go through a function. It holds until a branch is added or moved.
struct Analysis<'ctx> {
    cfg: Cfg<'ctx>,
    control: ControlDependence,
    uniformity: Uniformity<'ctx>,
}

impl<'ctx> Analysis<'ctx> {
    /// `kernel` is the kernel that the function is, if it is one.
    fn of(function: Value<'ctx>, kernel: Option<&Kernel>) -> Self {
        let cfg = Cfg::of(function);
        let control = ControlDependence::of(&cfg);
        let arguments = kernel.and(function.first_parameter());
        let uniformity = Uniformity::of(&cfg, &control, &function.instructions(), arguments);
        Self {
            cfg,
            control,
            uniformity,
        }
    }

    /// Whether a block is run by all the lanes that started the function, or by none.
    fn has_all_lanes(&self, block: usize) -> bool {
        self.control.returns[block] && !self.uniformity.is_partial(block)
    }
}

fn kernel_of<'a>(function: Value<'_>, kernels: &'a [Kernel]) -> Option<&'a Kernel> {
    let name = function.name();
    kernels.iter().find(|kernel| kernel.listing.symbol == name)
}
