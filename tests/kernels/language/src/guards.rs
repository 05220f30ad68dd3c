//! Intrinsics that take vectors, behind each way to spell a test of the arch.

use rockernel::arch::Vector;
use rockernel::prelude::*;

type Pair = Vector<f16, 2>;

arch::intrinsics! {
    fn amd_dot(a: Pair, b: Pair, c: f32, clamp: bool) -> f32 = "llvm.amdgcn.fdot2";
    fn nvidia_fma(a: Pair, b: Pair, c: Pair) -> Pair = "llvm.nvvm.fma.rn.f16x2";
    fn sum(x: Vector<u32, 4>) -> u32 = "llvm.vector.reduce.add.v4i32";
}

/// How many spellings [`guarded`] tries.
pub const SPELLINGS: usize = 9;

/// # Safety
///
/// The arch must have the instruction.
#[inline(always)]
unsafe fn dot(x: Pair) -> Option<f32> {
    // SAFETY: the instruction touches only its operands.
    Some(unsafe { amd_dot(x, x, 0.0, false) })
}

fn after_an_early_return(x: Pair) -> Option<f32> {
    if arch::gfx() != Some(0x942) {
        return None;
    }
    // SAFETY: the instruction touches only its operands.
    Some(unsafe { amd_dot(x, x, 0.0, false) })
}

fn after_let_else(x: Pair) -> Option<f32> {
    let Some(0x942) = arch::gfx() else {
        return None;
    };
    // SAFETY: gfx942 has it.
    unsafe { dot(x) }
}

fn after_a_question_mark(x: Pair) -> Option<f32> {
    arch::gfx().filter(|&gfx| gfx == 0x942)?;
    // SAFETY: gfx942 has it.
    unsafe { dot(x) }
}

fn is_cdna_3() -> bool {
    arch::gfx().is_some_and(|gfx| (0x942..0x950).contains(&gfx))
}

#[inline(never)]
fn is_cdna_3_out_of_line() -> bool {
    arch::gfx() == Some(0x942)
}

fn on_nvidia(x: Pair) -> Option<f32> {
    if arch::sm() < Some(53) {
        return None;
    }
    // SAFETY: the instruction touches only its operands.
    let [low, high] = unsafe { nvidia_fma(x, x, x) }.to_array();
    Some(100.0 * low.to_f32() + high.to_f32())
}

/// Gives `x · x` for each spelling on gfx942, and -1 elsewhere. Then comes a result that only NVIDIA
/// has, and one that every arch has.
#[kernel(workgroup_size = 1)]
pub fn guarded(x: [f16; 2], words: [u32; 4], out: Scatter<f32>) {
    let x = Vector::new(x);
    // SAFETY: each test leaves only gfx942, which has the instruction.
    let results: [_; SPELLINGS] = unsafe {
        [
            after_an_early_return(x),
            after_let_else(x),
            after_a_question_mark(x),
            if matches!(arch::gfx(), Some(0x942..0x950)) {
                dot(x)
            } else {
                None
            },
            if is_cdna_3() { dot(x) } else { None },
            if is_cdna_3_out_of_line() {
                dot(x)
            } else {
                None
            },
            if arch::gfx() < Some(0x942) || arch::gfx() > Some(0x942) {
                None
            } else {
                dot(x)
            },
            if let Some(gfx) = arch::gfx()
                && gfx == 0x942
                && words[0] != 0
            {
                dot(x)
            } else {
                None
            },
            is_cdna_3().then(|| dot(x)).flatten(),
        ]
    };
    for (index, result) in results.into_iter().enumerate() {
        out.set(index, result.unwrap_or(-1.0));
    }
    out.set(SPELLINGS, on_nvidia(x).unwrap_or(-1.0));
    // SAFETY: the intrinsic touches only its operand.
    out.set(SPELLINGS + 1, unsafe { sum(Vector::new(words)) } as f32);
}
