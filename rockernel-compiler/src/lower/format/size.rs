//! Compiles formatting code for size.
//!
//! It is never hot, and a GPU's inliner would copy `core::fmt` into every `Debug` method: tens of kilobytes each. The
//! same goes for the allocator and every `Vec::push`.
//!
//! ```text
//! define i1 @"core::fmt::write"(..)     →    define i1 @"core::fmt::write"(..) minsize optsize noinline
//! ```
//!
//! The pass must run before anything is inlined. It leaves alone what is `#[inline(always)]`, and the functions that
//! make a message, which can be read only once they are inlined.

use rockernel_code_object::Target;
use rockernel_device::abi::symbols::{ALLOCATOR, PRINT_BUFFER};

use super::debug_text;
use super::paths::{self, TraitMethod};
use crate::analysis::reach::demangle;
use crate::llvm::{Attribute, Module, Value};
use crate::marker::Routine;

/// A function of at most this many instructions, before optimisation, is left for LLVM to inline.
const TINY: usize = 24;

/// The vector registers of a function that is never hot.
const COLD_REGISTERS: u32 = 64;

/// Also saves the [texts of `core`'s errors](debug_text), while their methods are as rustc wrote them.
pub(crate) fn shrink(module: &Module<'_>) {
    for function in module.definitions() {
        let path = demangle(&function.name());
        if is_allocator(&path) {
            function.add_attribute(Attribute::NoInline);
        } else if is_formatting(&path) {
            debug_text::save(module, function, &path);
            compile_for_size(function);
        }
    }
}

fn compile_for_size(function: Value<'_>) {
    if function.has_attribute(Attribute::AlwaysInline) {
        return;
    }
    function.add_attribute(Attribute::OptSize);
    function.add_attribute(Attribute::MinSize);
    if function.instructions().len() > TINY && !function.has_attribute(Attribute::NoReturn) {
        function.add_attribute(Attribute::NoInline);
    }
}

/// Limits the vector registers of AMD functions that are never hot.
///
/// A kernel takes as many as its greediest callee, even one that only a panic reaches.
///
/// ```text
/// define void @report() cold     →    define void @report() cold "amdgpu-num-vgpr"="64"
/// ```
pub(crate) fn limit_registers(module: &Module<'_>, target: Target) {
    let Some(target) = target.amd() else {
        return;
    };
    for function in module.definitions() {
        let is_cold =
            function.has_attribute(Attribute::MinSize) || function.has_attribute(Attribute::Cold);
        // A kernel that always panics counts as cold too, but nothing refers to a kernel.
        if !is_cold || function.users().is_empty() {
            continue;
        }
        if target.arch.has_unified_vgprs() {
            // LLVM doubles the number here, and would set half aside for accumulators.
            function.add_attribute(Attribute::AmdgpuNumVgpr(COLD_REGISTERS / 2));
            function.add_attribute(Attribute::AmdgpuNoAgprs);
        } else {
            function.add_attribute(Attribute::AmdgpuNumVgpr(COLD_REGISTERS));
        }
    }
}

fn is_allocator(path: &str) -> bool {
    paths::method_of(ALLOCATOR, path).is_some_and(|method| ALLOCATOR.methods.contains(&method))
}

/// Whether the function of this path is part of `core::fmt`, or of what runs a message through it.
pub(crate) fn is_formatting(path: &str) -> bool {
    let owner = path.trim_start_matches('<');
    if makes_message(owner) {
        return false;
    }
    owner.starts_with("core::fmt::")
        || makes_float_digits(owner)
        || TraitMethod::parse(path).is_some()
        || paths::method_of(PRINT_BUFFER, path).is_some()
        || matches!(
            Routine::named(paths::without_suffix(path)),
            Some(Routine::PrintText | Routine::PrintFormatted | Routine::FormatNumber)
        )
}

/// If these moved, the toolchain test `a_print_of_scalars_needs_no_indirect_call` would tell whether it matters.
fn makes_message(owner: &str) -> bool {
    owner.starts_with("core::fmt::Arguments>") || owner.starts_with("core::fmt::rt::")
}

/// Inlined into one frame, the digits of a float and their big integers would take 12 KB of stack.
///
/// The test `core_still_has_the_modules_for_float_digits` fails if these modules move.
fn makes_float_digits(owner: &str) -> bool {
    let Some(inner) = owner.strip_prefix("core::num") else {
        return false;
    };
    inner.contains("::flt2dec::") || inner.contains("::bignum::")
}

#[cfg(test)]
mod tests {
    use object::{Object, ObjectSymbol};

    use super::*;

    #[test]
    fn core_still_has_the_modules_for_float_digits() {
        // This links `core`'s code for floats into the test itself.
        assert_eq!(format!("{:.1}", std::hint::black_box(0.75f64)), "0.8");
        let program = std::fs::read(std::env::current_exe().unwrap()).unwrap();
        let program = object::File::parse(&*program).unwrap();
        let names = program.symbols().filter_map(|symbol| symbol.name().ok());
        let mut paths = Vec::from_iter(
            names
                .filter(|name| name.contains("4core3num"))
                .map(demangle),
        );
        paths.retain(|path| makes_float_digits(path.trim_start_matches('<')));
        for module in ["::flt2dec::", "::bignum::"] {
            assert!(paths.iter().any(|path| path.contains(module)), "{module}");
        }
    }

    #[test]
    fn the_device_librarys_types_are_known_in_any_module() {
        for module in ["a", "b::c"] {
            assert!(is_allocator(&format!(
                "<rockernel_device::{module}::Bitmap>::claim"
            )));
            assert!(is_formatting(&format!(
                "<rockernel_device::{module}::Line>::flush"
            )));
        }
        assert!(!is_allocator("<rockernel_device_too::a::Bitmap>::claim"));
    }
}
