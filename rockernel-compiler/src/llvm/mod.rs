//! A safe interface to LLVM, over its C interface.
//!
//! This is the only code of the compiler that is `unsafe`, and the only code that knows LLVM's version. The library
//! is [loaded](load) at run time, so one build serves every version in [`Version`].
//!
//! # Handles
//!
//! [`Value`], [`Block`], [`Type`] and their kin are pointers into a [`Context`], and cannot outlive it. Each method
//! checks that its handle is of the kind that LLVM's function takes. One rule is left to the passes, as in C++:
//! **a handle must not be used after what it names is erased.** Running LLVM's passes and linking may erase anything,
//! so a pass finds its values anew after either. Dropping a [`Module`] erases all that it holds.
//! That is why none of these types is public.

#![allow(unsafe_code)]

mod atomic;
mod attribute;
mod block;
mod builder;
mod constant;
mod context;
mod control;
mod debug;
mod diagnostics;
mod global;
mod instruction;
mod lazy;
mod library;
mod machine;
mod metadata;
mod module;
mod opcode;
mod options;
mod process;
mod sys;
#[cfg(test)]
mod tests;
mod types;
mod value;

pub(crate) use atomic::Ordering;
pub(crate) use attribute::Attribute;
pub(crate) use block::Block;
pub(crate) use builder::Builder;
pub(crate) use context::{Context, with_context, with_context_and_option};
pub(crate) use control::{Branch, Phi};
pub(crate) use debug::{DebugScope, Location, ScopeKind};
pub(crate) use diagnostics::on_fatal_error;
pub(crate) use global::Linkage;
pub(crate) use instruction::FastMath;
pub(crate) use lazy::LazyModule;
pub use library::Version;
pub(crate) use library::{load, version};
pub(crate) use machine::Machine;
pub(crate) use metadata::MetadataKind;
pub(crate) use module::Module;
pub(crate) use opcode::{FloatPredicate, Opcode, Predicate};
pub(crate) use options::TemporaryOption;
pub(crate) use process::{exit_at_once, find_bytes, wait_for_hangup};
pub(crate) use types::{Element, Type};
pub(crate) use value::Value;

/// The address spaces that both vendors number alike.
pub(crate) mod address_space {
    /// A pointer that may point into any of the others.
    pub(crate) const GENERIC: u32 = 0;
    pub(crate) const GLOBAL: u32 = 1;
    /// LDS on AMD, and shared memory on NVIDIA.
    pub(crate) const LDS: u32 = 3;
    pub(crate) const CONSTANT: u32 = 4;
    /// A work-item's stack.
    pub(crate) const STACK: u32 = 5;
}
