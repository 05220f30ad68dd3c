//! LLVM's command-line options, which hold for the whole process.

use std::ffi::CStr;

use super::Version;
use super::sys::LLVMParseCommandLineOptions;

/// The options that every compilation on this version has.
pub(super) fn usual(version: Version) -> impl Iterator<Item = &'static CStr> {
    let own: &[&CStr] = match version {
        Version::Llvm22 => &[],
        Version::Llvm23 => &LLVM_23,
    };
    COMMON.iter().chain(own).copied()
}

const COMMON: [&CStr; 9] = [
    // A work-item has no vector unit, and pairs of iterations only cost registers. On LLVM 23 a guarded division would
    // also become a masked one of vectors, which the back end cannot compile.
    c"-vectorize-loops=false",
    // Otherwise cold functions get a section with no padding at its end, and the emulator then finds the last one's
    // lines without the calls that were inlined.
    c"-profile-guided-section-prefix=0",
    // Otherwise LLVM takes up to 32 KB of LDS for stack slots, out of what a launch may ask for.
    c"-disable-promote-alloca-to-lds",
    // Otherwise an instruction that LLVM makes of two has no line.
    c"-pick-merged-source-locations",
    // Otherwise reading a module verifies it, and ends the process before a pass can name the kernel.
    c"-disable-auto-upgrade-debug-info",
    // Otherwise what only a panic needs is computed before the loop that may panic.
    c"-disable-hoisting-to-hotter-blocks=all",
    // Packing floats in pairs must see through the cast and the `freeze` of each racy load.
    c"-slp-max-look-ahead-depth=3",
    // Otherwise a hint to unroll wholly is obeyed for up to a million iterations, however long each is. With these it
    // is obeyed while the loop grows to no more than so many instructions.
    c"-pragma-unroll-full-max-iterations=0",
    c"-pragma-unroll-threshold=65536",
];

const LLVM_23: [&CStr; 5] = [
    // Otherwise, once `-opt-disable` has switched one pass off, LLVM prints the name of each that it runs.
    c"-opt-bisect-verbose=false",
    // LLVM 22 runs neither of these passes. They rebuild loops with no regard for the iteration that each lane is in.
    // No fault of theirs is known, so they are no workarounds.
    c"-enable-dfa-jump-thread=false",
    c"-enable-loopinterchange=false",
    // Otherwise a sum of products becomes a reduction of vectors, which costs gfx942 up to half as much again.
    c"-slp-vectorize-hor=false",
    // Otherwise 23.1.1 makes a loop of an atomic addition of `f32`. Only tiny operands need one, and they have ours.
    c"-nvptx-allow-ftz-atomics",
];

/// An option that holds for one compilation.
#[derive(Clone, Copy, Debug)]
pub(crate) struct TemporaryOption {
    pub set: &'static CStr,
    pub undo: &'static CStr,
}

/// # Safety
///
/// LLVM's functions must be bound, and no other thread may be in LLVM.
pub(super) unsafe fn set(options: impl IntoIterator<Item = &'static CStr>) {
    let words = [c"rockernel"].into_iter().chain(options);
    let words = Vec::from_iter(words.map(CStr::as_ptr));
    // SAFETY: C strings that are never freed, with their number. The caller keeps other threads out.
    unsafe { LLVMParseCommandLineOptions(words.len() as i32, words.as_ptr(), c"".as_ptr()) };
}

#[cfg(test)]
mod tests {
    use super::usual;
    use crate::llvm::{find_bytes, library};
    use crate::testing::with_module;
    use crate::workarounds::llvm_options;

    /// LLVM says nothing of an option that it does not know, so a renamed one would just stop working.
    #[test]
    fn the_library_has_every_option_by_name() {
        let version = with_module("", "gfx1100", |_| Ok(library::version())).expect("LLVM loads");
        let path = rockernel_toolchain::Compiler::active().and_then(|rustc| rustc.llvm_library());
        let bytes = std::fs::read(path.expect("the toolchain has LLVM")).expect("it can be read");
        for option in usual(version).chain(llvm_options(version)) {
            let option = option.to_string_lossy();
            let name = option[1..].split('=').next().unwrap_or_default();
            let found = find_bytes(&bytes, format!("{name}\0").as_bytes());
            assert!(found.is_some(), "LLVM has no option {name}");
        }
    }
}
