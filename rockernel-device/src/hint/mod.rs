//! Hints for tuning a kernel: how to unroll a loop, and which data the caches need not keep.
//!
//! None of them changes a result, and all of them work on the host too. The compiler unrolls loops by itself, so
//! measure before and after.

mod assumptions;
mod nontemporal;
mod unroll;

pub(crate) use assumptions::{
    buffer, implied, implied_grid, implied_group, read_only, some, usually,
};
pub use nontemporal::{load_nontemporal, store_nontemporal};
pub use unroll::{no_unroll, unroll, unroll_by};
