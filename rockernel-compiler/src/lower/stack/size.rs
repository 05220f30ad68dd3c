//! Finds how much stack each kernel needs on one arch.
//!
//! A kernel that may recurse gets a *limit*, with which each check compares the stack's depth, and a
//! *reserve* for what can run between two checks. Any limit is sound, as long as the reserve follows from it.

use std::collections::{HashMap, HashSet};

use rockernel_code_object::KernelEntry;

use super::frames::{self, Frames};
use crate::analysis::call_graph::CallGraph;
use crate::analysis::reach::demangle;
use crate::error::{Error, Result};
use crate::llvm::{Attribute, Module, Value};
use crate::lower::entry;
use crate::lower::format::size::is_formatting;

/// What a kernel that declares no `stack_size` has for recursion, beyond its first recursive call.
const DEFAULT_RECURSION_BYTES: u64 = 2048;

/// What `core` holds on the stack while it hands the digits of a float to a writer, which may be checked.
const FLOAT_DIGITS_BYTES: u64 = 2048;

/// The module of `core` that makes those digits. A test checks that `core` has it.
const FLOAT_DIGITS_MODULE: &str = "flt2dec";

/// A limit and a reserve that HIP is sure to give. It allows 16 KiB, but a bundle has the largest limit of
/// its archs and the largest reserve, which need not be the same arch's.
const AFFORDABLE_BYTES: u64 = 14 << 10;

/// What a kernel needs, in bytes for each work-item.
#[derive(Debug, Default, PartialEq, Eq)]
struct Stack {
    /// The depth at which a check fails.
    limit: u64,
    /// What the calls can take beyond the limit.
    reserve: u64,
}

/// Sets `stack_bytes` and `stack_reserve`, from the `code` that was generated after [`frames::ask`].
pub(crate) fn record(module: &Module<'_>, code: &[u8], kernels: &mut [KernelEntry]) -> Result<()> {
    let graph = CallGraph::of(module);
    let mut depths = Depths {
        graph: &graph,
        frames: frames::read(module, code)?,
        known: HashMap::new(),
    };
    for entry in kernels {
        let declared = (entry.stack_bytes != 0).then_some(entry.stack_bytes.into());
        // One stack serves all of a kernel's entries.
        let mut stack = Stack::default();
        for kernel in entry::all_of(module, &entry.symbol) {
            let needed = depths.stack_of(kernel, declared)?;
            stack.limit = stack.limit.max(needed.limit);
            stack.reserve = stack.reserve.max(needed.reserve);
        }
        entry.stack_bytes = u32::try_from(stack.limit).unwrap_or(u32::MAX);
        entry.stack_reserve = u32::try_from(stack.reserve).unwrap_or(u32::MAX);
    }
    Ok(())
}

/// The room that a kernel needs if `core::fmt` is among these functions. It calls itself through pointers,
/// and so is checked, but nobody who chooses a `stack_size` thinks of that as recursion.
fn room_to_format(functions: &HashSet<Value<'_>>) -> Option<u64> {
    let paths = functions.iter().map(|function| demangle(&function.name()));
    let needs = paths.filter(|path| is_formatting(path)).map(|path| {
        match path.split("::").any(|name| name == FLOAT_DIGITS_MODULE) {
            true => DEFAULT_RECURSION_BYTES + FLOAT_DIGITS_BYTES,
            false => DEFAULT_RECURSION_BYTES,
        }
    });
    needs.max()
}

/// Adds up the frames along chains of calls.
struct Depths<'a, 'ctx> {
    graph: &'a CallGraph<'ctx>,
    frames: Frames<'ctx>,
    /// The results of [`Self::until_a_check`]. One is `None` while it is being found.
    known: HashMap<Value<'ctx>, Option<u64>>,
}

impl<'ctx> Depths<'_, 'ctx> {
    /// `declared` is the kernel's `stack_size`, if it has one.
    fn stack_of(&mut self, kernel: Value<'ctx>, declared: Option<u64>) -> Result<Stack> {
        let below = self.graph.below(kernel);
        let before_checks = self.until_a_check(kernel)?;
        let Some(between_checks) = self.between_checks(&below)? else {
            // The code object itself says what direct calls need.
            let mut callers = below.iter().chain([&kernel]);
            let is_indirect = callers.any(|&caller| self.graph.calls_through_a_pointer(caller));
            return Ok(Stack {
                limit: 0,
                reserve: if is_indirect { before_checks } else { 0 },
            });
        };
        let limit = match room_to_format(&below) {
            None => declared.unwrap_or(before_checks + DEFAULT_RECURSION_BYTES),
            Some(room) => {
                let least = declared.unwrap_or(self.frames[&kernel] + DEFAULT_RECURSION_BYTES);
                // Few messages go as deep as the call graph allows, so less room beats a refusal.
                let affordable = AFFORDABLE_BYTES.saturating_sub(between_checks);
                least.max(affordable.min(before_checks + room))
            }
        };
        Ok(Stack {
            limit,
            // The calls before the first check may pass the limit too.
            reserve: between_checks.max(before_checks.saturating_sub(limit)),
        })
    }

    /// The most stack that is taken from a check in one of these functions to the next check, if any has one.
    fn between_checks(&mut self, functions: &HashSet<Value<'ctx>>) -> Result<Option<u64>> {
        let mut most = None;
        for &function in functions {
            if function.has_attribute(Attribute::ChecksStack) {
                // The check may have measured at the very start of its own frame.
                let depth = self.frames[&function] + self.deepest(self.graph.callees(function))?;
                most = most.max(Some(depth));
            }
        }
        Ok(most)
    }

    /// The most stack that a call of `function` takes before a check has passed.
    fn until_a_check(&mut self, function: Value<'ctx>) -> Result<u64> {
        match self.known.get(&function) {
            Some(&Some(depth)) => return Ok(depth),
            Some(None) => {
                let problem = format!("`{}` recurses unchecked", demangle(&function.name()));
                return Err(Error::internal("sizing the stack")(problem));
            }
            None => self.known.insert(function, None),
        };
        let mut callees = self.graph.callees(function).to_vec();
        if function.has_attribute(Attribute::ChecksStack) {
            // A check that fails runs only what the device library has for a constant message.
            callees.retain(|&callee| {
                callee.own_symbol().is_some() && self.graph.callees(callee).is_empty()
            });
        }
        let depth = self.frames[&function] + self.deepest(&callees)?;
        self.known.insert(function, Some(depth));
        Ok(depth)
    }

    /// The most that a call of any of these functions takes before a check has passed.
    fn deepest(&mut self, functions: &[Value<'ctx>]) -> Result<u64> {
        let mut most = 0;
        for &function in functions {
            most = most.max(self.until_a_check(function)?);
        }
        Ok(most)
    }
}

#[cfg(test)]
mod tests {
    use std::path::Path;
    use std::process::Command;

    use super::*;
    use crate::testing::with_module;

    /// On NVIDIA a frame is the function's stack slots, so each size here is exact.
    const CALLS: &str = r#"
        @table = constant ptr @leaf

        define void @leaf() {
          %slot = alloca [256 x i8]
          ret void
        }
        define void @walk(i32 %n) "rockernel-checks-stack" {
          %slot = alloca [1024 x i8]
          call void @walk(i32 %n)
          call void @leaf()
          ret void
        }
        define void @unchecked() {
          call void @unchecked()
          ret void
        }
        define void @direct() {
          call void @leaf()
          ret void
        }
        define void @indirect(ptr %callee) {
          %slot = alloca [64 x i8]
          call void %callee()
          ret void
        }
        define void @recursing() {
          %slot = alloca [4096 x i8]
          call void @walk(i32 0)
          ret void
        }"#;

    fn stack_of(symbol: &str, stack_bytes: u32) -> Result<Stack> {
        let mut kernels = [KernelEntry {
            symbol: symbol.to_owned(),
            stack_bytes,
            ..KernelEntry::default()
        }];
        with_module(CALLS, "sm_80", |module| record(module, &[], &mut kernels))?;
        Ok(Stack {
            limit: kernels[0].stack_bytes.into(),
            reserve: kernels[0].stack_reserve.into(),
        })
    }

    #[test]
    fn without_recursion_only_a_call_through_a_pointer_needs_a_reserve() -> Result<()> {
        assert_eq!(stack_of("direct", 0)?, Stack::default());
        let expected = Stack {
            limit: 0,
            reserve: 64 + 256,
        };
        assert_eq!(stack_of("indirect", 0)?, expected);
        Ok(())
    }

    #[test]
    fn the_reserve_holds_a_frame_that_passes_its_check_and_one_that_fails() -> Result<()> {
        let expected = Stack {
            limit: 4096 + 1024 + DEFAULT_RECURSION_BYTES,
            reserve: 1024 + 1024,
        };
        assert_eq!(stack_of("recursing", 0)?, expected);
        Ok(())
    }

    #[test]
    fn a_small_limit_leaves_room_to_reach_the_first_check() -> Result<()> {
        let expected = Stack {
            limit: 100,
            reserve: 4096 + 1024 - 100,
        };
        assert_eq!(stack_of("recursing", 100)?, expected);
        Ok(())
    }

    #[test]
    fn a_cycle_without_a_check_is_an_error() {
        let error = stack_of("unchecked", 0).unwrap_err().to_string();
        assert!(error.contains("`unchecked` recurses unchecked"), "{error}");
    }

    fn has_folder(parent: &Path, name: &str) -> bool {
        let mut entries = parent.read_dir().into_iter().flatten().flatten();
        entries.any(|entry| entry.file_name() == name || has_folder(&entry.path(), name))
    }

    #[test]
    fn core_makes_the_digits_of_a_float_in_the_module_that_is_looked_for() {
        let rustc = Command::new("rustc").args(["--print", "sysroot"]).output();
        let sysroot = String::from_utf8(rustc.expect("rustc runs").stdout).expect("a path");
        let numbers = Path::new(sysroot.trim()).join("lib/rustlib/src/rust/library/core/src/num");
        assert!(has_folder(&numbers, FLOAT_DIGITS_MODULE), "{numbers:?}");
    }
}
