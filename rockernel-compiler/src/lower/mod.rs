//! The passes without which a kernel would not run, or would not do what its source says.

pub(crate) mod aligned_statics;
pub(crate) mod annotate;
pub(crate) mod convergent;
pub(crate) mod entry;
pub(crate) mod format;
pub(crate) mod generated_lines;
pub(crate) mod geometry;
pub(crate) mod hidden_arguments;
pub(crate) mod lds;
pub(crate) mod library;
pub(crate) mod link;
pub(crate) mod math;
pub(crate) mod panic;
pub(crate) mod ptx_atomics;
pub(crate) mod ptx_loops;
pub(crate) mod records;
pub(crate) mod services;
pub(crate) mod stack;
pub(crate) mod statics;
pub(crate) mod tiles;
pub(crate) mod vectors;
pub(crate) mod waves;
