//! Finds the size of each function's frame.
//!
//! AMD's back end defines a symbol for each function, `NAME.private_seg_size`: the bytes of its frame, plus
//! the largest such symbol among its direct callees. It keeps those of internal functions out of the object
//! file with the prefix `.L`, and LLVM 23 those of all functions. So the module asks for a copy of each:
//!
//! ```text
//! module asm ".set \"inner.private_seg_size.copy\", \".Linner.private_seg_size\""
//! ```
//!
//! PTX has only stack slots. What the driver's compiler adds to them is for the host to allow for.

use std::collections::{HashMap, HashSet};

use object::{Object, ObjectSymbol, SymbolSection};

use crate::analysis::reach::demangle;
use crate::error::{Error, Result};
use crate::llvm::{self, Linkage, Module, Value};
use crate::vendor::Vendor;

/// The alignment of a frame, and the least that one is counted as.
const FRAME_ALIGN: u64 = 16;

/// What ends the name of the copy of a function's symbol.
const COPY_SUFFIX: &str = ".copy";

/// The resource that is a function's frame and those of its callees.
const DEPTH: &str = "private_seg_size";

/// What starts the name of a symbol that the assembler keeps out of the object file.
const TEMPORARY_PREFIX: &str = ".L";

const STEP: &str = "reading the size of a stack frame";

/// The bytes that a call of each function takes, without the calls that it makes.
pub(super) type Frames<'ctx> = HashMap<Value<'ctx>, u64>;

/// Has the object file tell what [`read`] needs.
pub(crate) fn ask(module: &Module<'_>) {
    for function in module.definitions() {
        // The symbols of a function with no name, or a private one, are spelt by rules of their own.
        if function.name().is_empty() {
            function.set_name("unnamed");
        }
        if function.linkage() == Some(Linkage::Private) {
            function.set_exported(false);
        }
        ask_for(module, function, DEPTH);
    }
}

/// Has the object file tell how much a function uses of one of the resources that the back end counts.
pub(crate) fn ask_for<'ctx>(module: &Module<'ctx>, function: Value<'ctx>, resource: &str) {
    let name = function.name().replace('\\', "\\\\").replace('"', "\\\"");
    let is_hidden = !function.is_exported() || llvm::version().hides_all_resource_symbols();
    let prefix = if is_hidden { TEMPORARY_PREFIX } else { "" };
    module.append_assembly(&format!(
        ".set \"{name}.{resource}{COPY_SUFFIX}\", \"{prefix}{name}.{resource}\"\n"
    ));
}

/// What an object file tells of the resources that were [asked for](ask_for).
pub(crate) struct Resources<'a>(HashMap<&'a str, u64>);

impl<'a> Resources<'a> {
    pub(crate) fn read(code: &'a [u8]) -> Result<Self> {
        let object = object::read::elf::ElfFile64::<object::LittleEndian>::parse(code);
        let object = object.map_err(Error::internal(STEP))?;
        let mut by_name = HashMap::new();
        for symbol in object.symbols() {
            if symbol.section() == SymbolSection::Absolute
                && let Some(name) = symbol
                    .name()
                    .ok()
                    .and_then(|name| name.strip_suffix(COPY_SUFFIX))
            {
                by_name.insert(name, symbol.address());
            }
        }
        Ok(Self(by_name))
    }

    /// One that is missing is an error, since a guess could be too small.
    pub(crate) fn get(&self, function: Value<'_>, resource: &str) -> Result<u64> {
        let name = function.name();
        let found = self.0.get(format!("{name}.{resource}").as_str());
        found.copied().ok_or_else(|| {
            Error::internal(STEP)(format!("the back end gave none for `{}`", demangle(&name)))
        })
    }
}

/// The frame of every function of `module`, from the `code` that was generated for it after [`ask`].
pub(super) fn read<'ctx>(module: &Module<'ctx>, code: &[u8]) -> Result<Frames<'ctx>> {
    let depths = match module.vendor {
        Vendor::Amd => Some(depths(module, code)?),
        Vendor::Nvidia => None,
    };
    let mut frames = Frames::new();
    for function in module.definitions() {
        let bytes = match &depths {
            Some(depths) => own_share(function, depths),
            None => slot_bytes(module, function),
        };
        frames.insert(function, bytes.max(1).next_multiple_of(FRAME_ALIGN));
    }
    Ok(frames)
}

/// The value of each function's symbol.
fn depths<'ctx>(module: &Module<'ctx>, code: &[u8]) -> Result<HashMap<Value<'ctx>, u64>> {
    let resources = Resources::read(code)?;
    let functions = module.definitions().into_iter();
    functions
        .map(|function| Ok((function, resources.get(function, DEPTH)?)))
        .collect()
}

/// Takes the deepest callee's share off a function's symbol.
///
/// The back end breaks a cycle by leaving out a callee whose symbol already counts the caller's. That
/// callee's symbol is then no smaller than the caller's, so every callee with a smaller one was counted.
fn own_share<'ctx>(function: Value<'ctx>, depths: &HashMap<Value<'ctx>, u64>) -> u64 {
    let total = depths[&function];
    if total == 0 {
        return 0;
    }
    let counted = direct_callees(function).filter_map(|callee| {
        let depth = *depths.get(&callee)?;
        // Two symbols are equal if this frame is empty, or if the callee's is and it counts this one.
        let is_counted = depth < total || (depth == total && !leads_to(callee, function));
        is_counted.then_some(depth)
    });
    total - counted.max().unwrap_or(0)
}

fn direct_callees(function: Value<'_>) -> impl Iterator<Item = Value<'_>> {
    let callees = function
        .instructions()
        .into_iter()
        .filter_map(Value::callee);
    callees.filter(|callee| callee.is_function())
}

/// Whether `start` is `goal`, or comes to it by direct calls.
fn leads_to<'ctx>(start: Value<'ctx>, goal: Value<'ctx>) -> bool {
    let mut found = HashSet::from([start]);
    let mut pending = vec![start];
    while let Some(caller) = pending.pop() {
        pending.extend(direct_callees(caller).filter(|&callee| found.insert(callee)));
    }
    found.contains(&goal)
}

/// The bytes of a function's stack slots, with the padding that their alignment may need.
fn slot_bytes<'ctx>(module: &Module<'ctx>, function: Value<'ctx>) -> u64 {
    let slots = module.stack_slots(function);
    let padded = slots
        .iter()
        .map(|slot| slot.bytes.next_multiple_of(slot.align));
    // A function with an over-aligned slot first rounds the stack pointer to that alignment.
    let aligns = slots.iter().map(|slot| slot.align);
    let rounding = aligns.filter(|&align| align > FRAME_ALIGN).max();
    padded.sum::<u64>() + rounding.unwrap_or(0)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::with_module;
    use crate::workarounds;

    /// The code for gfx1100 goes through assembly text, and that for gfx942 does not.
    const ARCHS: [&str; 2] = ["gfx942", "gfx1100"];

    /// A frame has this much beside its array, at most, for saved registers and padding.
    const SLACK: u64 = 64;

    /// A function with an array of so many bytes, which calls each of `callees`.
    fn function(head: &str, name: &str, bytes: u64, callees: &[&str]) -> String {
        let calls = callees
            .iter()
            .map(|callee| format!("call void {callee}(ptr %pointer)\n"));
        format!(
            "define {head} void @{name}(ptr %pointer) noinline {{
               %slot = alloca [{bytes} x i8], addrspace(5)
               {}
               store volatile i8 0, ptr addrspace(5) %slot
               ret void
             }}\n",
            String::from_iter(calls)
        )
    }

    fn source(functions: &[String]) -> String {
        functions.concat()
            + "!llvm.module.flags = !{!0}
               !0 = !{i32 1, !\"amdhsa_code_object_version\", i32 500}"
    }

    /// Checks that each named function's frame holds its own array and no other.
    fn assert_frames(functions: &[String], arrays: &[(&str, u64)]) -> Result<()> {
        for arch in ARCHS {
            with_module(&source(functions), arch, |module| {
                module.take_target_from_machine();
                ask(module);
                let code = workarounds::emit(module, arch.parse().expect("an arch"))?;
                let frames = read(module, &code)?;
                for &(name, array) in arrays {
                    let bytes = frames[&module.expect_function(name)?];
                    let expected = array..array + SLACK;
                    assert!(expected.contains(&bytes), "{arch}, {name}: {bytes}");
                }
                // A GPU's loader refuses a code object with an undefined symbol.
                let object = object::read::elf::ElfFile64::<object::LittleEndian>::parse(&*code);
                for symbol in object.expect("an object file").symbols() {
                    assert!(!symbol.is_undefined(), "{arch}: {:?}", symbol.name());
                }
                Ok(())
            })?;
        }
        Ok(())
    }

    #[test]
    fn a_frame_counts_none_of_its_callees_even_in_a_cycle() -> Result<()> {
        let functions = [
            function("internal", "leaf", 4000, &[]),
            function("internal", "ping", 1000, &["@pong", "@leaf"]),
            function("internal", "pong", 2000, &["@ping", "@leaf"]),
            function("private", "itself", 3000, &["@itself", "@ping"]),
            function("amdgpu_kernel", "kernel", 500, &["@itself"]),
        ];
        let arrays = [
            ("leaf", 4000),
            ("ping", 1000),
            ("pong", 2000),
            ("itself", 3000),
            ("kernel", 500),
        ];
        assert_frames(&functions, &arrays)
    }

    #[test]
    fn a_call_through_a_pointer_changes_no_frame() -> Result<()> {
        let functions = [
            function("protected", "exported", 4000, &[]),
            function("internal", "both", 1000, &["%pointer", "@exported"]),
            function("amdgpu_kernel", "kernel", 500, &["%pointer", "@both"]),
        ];
        let arrays = [("exported", 4000), ("both", 1000), ("kernel", 500)];
        assert_frames(&functions, &arrays)
    }

    #[test]
    fn a_frame_that_the_object_does_not_give_is_an_error() -> Result<()> {
        let functions = [function("amdgpu_kernel", "kernel", 500, &[])];
        with_module(&source(&functions), "gfx942", |module| {
            module.take_target_from_machine();
            let error = read(module, &module.emit()?).unwrap_err().to_string();
            assert!(error.contains("gave none for `kernel`"), "{error}");
            Ok(())
        })
    }
}
