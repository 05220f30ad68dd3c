//! Gives Rust's loops the form that the plain C++ loop has.

pub(crate) mod inclusive;
pub(crate) mod latches;
pub(crate) mod steps;
