//! What the passes need of LLVM IR, over inkwell and, where that has no way to say it, LLVM's C interface.

pub(crate) mod atomics;
mod builder;
mod calls;
mod checksums;
mod constant;
mod diagnostics;
mod floats;
mod flow;
mod graph;
mod lazy;
mod numbers;
mod opaque;
mod setup;
mod shape;
mod slots;
mod split;
mod unit;
mod value;

pub(crate) use builder::Builder;
pub(crate) use calls::{Reach, demangle};
pub(crate) use checksums::source_checksums;
pub(crate) use constant::Memory;
pub(crate) use diagnostics::{CRASHED, on_fatal_error};
pub(crate) use flow::Flow;
pub(crate) use graph::{CallGraph, is_address_taken};
pub(crate) use lazy::LazyModule;
pub(crate) use numbers::Element;
pub(crate) use setup::{with_option, with_usual_options};
pub(crate) use shape::{Relation, Shape};
pub(crate) use slots::LDS;
pub(crate) use unit::Unit;
pub(crate) use value::{NO_MEMORY, ONLY_HIDDEN_MEMORY, Value, attribute_kind};
