//! Refuses what cannot run on a GPU, with an error that names the kernel and the remedy.

pub(crate) mod back_end;
pub(crate) mod intrinsics;
pub(crate) mod lds;
pub(crate) mod reach;
