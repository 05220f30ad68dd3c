//! Gives a kernel further entries, which do no work that the usual launch does not need.
//!
//! Safe code works for any grid and checks every index. Most launches have a flat grid that covers the data, and
//! buffers that are long enough. So a *fast entry* is a copy of the kernel that assumes such things, with
//! [`Conditions`](rockernel_code_object::Conditions) under which they are true. The host evaluates those at each
//! launch, and if no fast entry suits it starts the *general entry*. All behave the same, panics included. Each
//! [`FastKind`] assumes less than the one before.
//!
//! The first passes run once for a vendor, on a [`Candidate`], and may add to its conditions.
//!
//! | Pass | What it does |
//! |---|---|
//! | [`copy_kernels()`] | Makes the candidates. |
//! | [`flatten_grid()`] | Requires a size of one on the axes that the kernel does not mention. |
//! | [`limit_buffers()`] | Requires buffers that are small enough for 32-bit offsets. |
//! | [`assume_usual()`] | Requires what the device library says is usual, such as a work-item for each element. |
//! | [`count_strides()`] | Gives a counter to a loop that strides while enough elements are left. |
//! | [`count_pointers()`] | Gives any other loop that steps a pointer a counter in its place. |
//! | [`bound_sizes()`] | Requires that the arguments which are sizes fit in 31 bits. |
//! | [`unclamp_skips()`] | Makes a plain sum of a skip that stops at the end. |
//! | [`remove_checks()`] | Removes the checks that the launch alone decides. |
//! | [`estimate_widths()`] | Requires of an estimated entry that its other integers fit in 32 bits. |
//! | [`drop_twins()`] | Drops each candidate that has the conditions of the exact one. |
//! | [`narrow_casts()`] | Casts floats to 32 bits where that gives the same index. |
//! | [`narrow_indices()`] | Computes indices in 32 bits. |
//! | [`join_range_tests()`] | Makes one test of `x >= first && x - first < count`. |
//! | [`unroll_loops()`] | Unrolls loops that read memory. |
//! | [`keep()`] | Makes a [`Finished`] entry of each candidate. |
//!
//! The others run for each arch, after LLVM has optimised the code, and rely only on the conditions that there are.
//!
//! | Pass | What it does |
//! |---|---|
//! | [`shorten_addresses()`] | Computes each address as a buffer's start and a 32-bit offset. |
//! | [`merge_branches()`] | On AMD, makes one branch of a chain of tests. |
//! | [`hoist_loads()`] | On NVIDIA, starts loads before divisions, and before stores to other buffers. |

mod addresses;
mod assume_usual;
mod bound_sizes;
mod buffers;
mod check_reason;
mod copy_kernels;
mod count_pointers;
mod count_strides;
mod describe;
mod drop_twins;
mod estimate_widths;
mod flatten_grid;
mod hoist_loads;
mod join_range_tests;
mod keep;
mod merge_branches;
mod narrow_casts;
mod narrow_indices;
mod remove_checks;
mod unclamp_skips;
mod unroll;

use rockernel_code_object::{FastEntry, FastKind};
use serde::{Deserialize, Serialize};

pub(crate) use self::addresses::shorten_addresses;
pub(crate) use self::assume_usual::assume_usual;
pub(crate) use self::bound_sizes::bound_sizes;
use self::buffers::Buffer;
pub(crate) use self::buffers::limit_buffers;
pub(crate) use self::copy_kernels::copy_kernels;
pub(crate) use self::count_pointers::count_pointers;
pub(crate) use self::count_strides::count_strides;
pub(crate) use self::drop_twins::drop_twins;
pub(crate) use self::estimate_widths::estimate_widths;
pub(crate) use self::flatten_grid::flatten_grid;
pub(crate) use self::hoist_loads::hoist_loads;
pub(crate) use self::join_range_tests::join_range_tests;
pub(crate) use self::keep::keep;
pub(crate) use self::merge_branches::merge_branches;
pub(crate) use self::narrow_casts::narrow_casts;
pub(crate) use self::narrow_indices::narrow_indices;
pub(crate) use self::remove_checks::remove_checks;
pub(crate) use self::unclamp_skips::unclamp_skips;
pub(crate) use self::unroll::unroll_loops;
use crate::analysis::cfg::Cfg;
use crate::analysis::ranges::Ranges;
use crate::analysis::ranges::launch::Launch;
use crate::analysis::ranges::terms::Terms;
use crate::error::Result;
use crate::llvm::{Module, Value};

/// LLVM's passes that fold what the pass before has made constant.
const SIMPLIFY: &str = "early-cse,instcombine<no-verify-fixpoint>,simplifycfg";

/// A copy of a kernel that may become a fast entry.
pub(crate) struct Candidate {
    /// The kernel's name.
    kernel: String,
    /// The copy's symbol.
    symbol: String,
    kind: FastKind,
    launch: Launch,
    /// What it requires of a launch so far.
    terms: Terms,
    /// The buffers whose sizes that limits.
    buffers: Vec<Buffer>,
}

impl Candidate {
    /// Comments for a snapshot.
    pub(crate) fn describe(&self) -> String {
        describe::entry(&self.symbol, &self.terms.conditions(), &self.buffers)
    }

    fn function<'ctx>(&self, module: &Module<'ctx>) -> Result<Value<'ctx>> {
        module.expect_function(&self.symbol)
    }

    /// The ranges of its values. What is required through them becomes one of its conditions.
    fn ranges<'a, 'ctx>(&'a mut self, cfg: &'a Cfg<'ctx>) -> Ranges<'a, 'ctx> {
        Ranges::new(&mut self.terms, cfg, self.launch)
    }
}

/// A fast entry whose conditions are final.
#[derive(Clone, Debug, Hash, Deserialize, Serialize)]
pub(crate) struct Finished {
    /// What the bundle says about it.
    pub listing: FastEntry,
    /// The buffers whose sizes its conditions limit.
    buffers: Vec<Buffer>,
    /// The places in the argument block of the integers that its conditions keep below 2³¹.
    pub small_arguments: Vec<u64>,
}

impl Finished {
    /// Comments for a snapshot.
    pub(crate) fn describe(&self) -> String {
        describe::entry(
            &self.listing.symbol,
            &self.listing.conditions,
            &self.buffers,
        )
    }

    fn function<'ctx>(&self, module: &Module<'ctx>) -> Result<Value<'ctx>> {
        module.expect_function(&self.listing.symbol)
    }
}
