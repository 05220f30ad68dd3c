//! The part of the HIP and CUDA back ends that is the same code.
//!
//! HIP mirrors the CUDA driver call for call, so the two differ only in names and in what
//! [`Vendor`] lists.

pub(crate) mod api;
mod device;
pub(crate) mod gate;
mod vendor;

pub(crate) use device::Driver;
pub(crate) use vendor::{Vendor, text};
