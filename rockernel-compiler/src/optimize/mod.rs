//! The passes that only make a kernel faster or smaller.

pub(crate) mod checks;
mod copies;
pub(crate) mod dual_issue;
pub(crate) mod fast_entry;
pub(crate) mod float_options;
pub(crate) mod inlining;
pub(crate) mod jump_threading;
pub(crate) mod libm;
pub(crate) mod local_arrays;
pub(crate) mod loops;
pub(crate) mod overflow_checks;
pub(crate) mod packed_words;
pub(crate) mod prune;
pub(crate) mod ptx_casts;
pub(crate) mod ptx_differences;
pub(crate) mod ptx_nontemporal;
pub(crate) mod read_only;
pub(crate) mod roots;
pub(crate) mod separate_buffers;
mod speculation;
pub(crate) mod waves_per_eu;
pub(crate) mod wide_division;
