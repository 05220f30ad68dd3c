//! Keeps a count of zeros in more than 32 bits off gfx8's scalar unit.
//!
//! Where a uniform operand turns out to be in vector registers, LLVM rewrites the scalar instruction as two counts
//! and a saturating addition. On gfx8 it drops the saturation, so zero has 31 leading zeros. The code for an operand
//! that differs between lanes is right, so every operand is made to look like one:
//!
//! ```text
//! %n = call i64 @llvm.ctlz(i64 %x, ..)    →    %y = call i64 asm "", "=v,0"(i64 %x)
//!                                              %n = call i64 @llvm.ctlz(i64 %y, ..)
//! ```
//!
//! Counts in one word are left alone, and so are all on later archs.

use rockernel_code_object::Arch;

use crate::llvm::{Builder, Module};

pub(crate) fn apply(module: &Module<'_>, arch: Arch) {
    if arch.generation() > 8 {
        return;
    }
    for count in module.instructions() {
        if count.calls_intrinsic(&["llvm.ctlz.", "llvm.cttz."]) && count.element().bits() > Some(32)
        {
            let copy = Builder::before(count).divergent_copy(count.operand(0));
            count.set_operand(0, copy);
        }
    }
}
