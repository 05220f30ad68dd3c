//! What the passes need of LLVM IR, over inkwell and, where that has no way to say it, LLVM's C interface.

mod builder;
mod calls;
mod checksums;
mod constant;
mod flow;
mod graph;
mod library;
mod shape;
mod slots;
mod unit;
mod value;

pub(crate) use builder::Builder;
pub(crate) use calls::{Reach, demangle};
pub(crate) use checksums::source_checksums;
pub(crate) use constant::Memory;
pub(crate) use flow::Flow;
pub(crate) use graph::{CallGraph, is_address_taken};
pub(crate) use library::Library;
pub(crate) use shape::{Relation, Shape};
pub(crate) use unit::{CRASHED, Unit, on_fatal_error, take_warnings};
pub(crate) use value::{Value, attribute_kind};
