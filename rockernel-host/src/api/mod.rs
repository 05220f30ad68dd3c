//! The handles that programs use. They check every argument, and leave the rest to the layers below.

pub(crate) mod device;
#[cfg(feature = "emulator")]
pub mod emulator;
pub(crate) mod hostcall;
pub(crate) mod launch;
pub(crate) mod memory;
pub(crate) mod module;
pub(crate) mod output;
pub(crate) mod reply;
pub(crate) mod stream;
