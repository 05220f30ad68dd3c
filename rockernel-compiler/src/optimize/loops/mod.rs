//! Gives Rust's loops the form that the plain C++ loop has, and the hints that its pragmas give.

pub(crate) mod early_step;
pub(crate) mod hints;
pub(crate) mod inclusive;
pub(crate) mod latches;
pub(crate) mod rotation;
pub(crate) mod steps;
