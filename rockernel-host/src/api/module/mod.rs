//! GPU code on a device: a kernel crate's, or another compiler's.

mod embedded;
mod explain;
mod fast;
mod foreign;
mod function;
mod loaded;
mod placement;
mod statics;

pub use embedded::{Entry, Module};
pub use foreign::{Arg, ForeignKernel, ForeignModule};
pub(crate) use function::Function;
pub use statics::Static;
