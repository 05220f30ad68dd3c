//! What can be found out about a module without changing it.
//!
//! LLVM has most of these too, but its C interface gives none of them. A result holds only until the IR changes.

pub(crate) mod call_graph;
pub(crate) mod cfg;
pub(crate) mod control_dependence;
pub(crate) mod expr;
pub(crate) mod initializer;
pub(crate) mod loops;
pub(crate) mod ranges;
pub(crate) mod reach;
pub(crate) mod slots;
pub(crate) mod source;
pub(crate) mod static_accesses;
pub(crate) mod store_forwarding;
pub(crate) mod uniformity;
