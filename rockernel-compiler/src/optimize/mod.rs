//! The passes that only make a kernel faster or smaller.

pub(crate) mod fast_entry;
pub(crate) mod float_options;
pub(crate) mod inlining;
pub(crate) mod jump_threading;
pub(crate) mod libm;
pub(crate) mod overflow_checks;
pub(crate) mod prune;
pub(crate) mod read_only;
