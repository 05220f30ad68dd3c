//! Makes a stack overflow an error, and sizes the stack so that nothing else can overflow it.
//!
//! AMD GPUs do not check the stack: a work-item that outgrows its own writes into another's. So:
//!
//! 1. [`checks`] starts each function that may recurse with a comparison of the stack's depth and the
//!    launch's limit. Every cycle of calls then has one, and the calls between two checks are finite.
//! 2. [`frames`] reads each frame's size once an arch's code is generated.
//! 3. [`size`] finds the most stack that those calls can take. The host asks the driver for the limit
//!    and that reserve together.

pub(crate) mod checks;
pub(crate) mod frames;
pub(crate) mod size;
