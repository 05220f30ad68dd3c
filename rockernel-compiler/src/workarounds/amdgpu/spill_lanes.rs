//! Finds code in which spilled scalar registers may overwrite each other.
//!
//! LLVM spills scalar registers to the lanes of a vector register, and takes another once that is full. LLVM 22 believes
//! that such a register holds nothing before its first spill, even inside a loop, where it holds what the last iteration
//! spilled. So it may give two of them the same register:
//!
//! ```text
//! .Loop:                                                ; =>This Inner Loop Header
//!     ; implicit-def: $vgpr68 : SGPR spill to VGPR lane
//!     v_writelane_b32 v68, s4, 0                        ; overwrites what the next read needs
//!     ..
//!     ; implicit-def: $vgpr68 : SGPR spill to VGPR lane
//!     v_readlane_b32 s6, v68, 0
//! ```
//!
//! The only switch sends every spill to memory, which is slow. So that is kept for the rare module in which this is found.

use std::collections::HashSet;

use rockernel_code_object::{AmdTarget, Target};

use super::finished_code::has_word_pair;
use crate::error::Result;
use crate::llvm::TemporaryOption;
use crate::workarounds::Workaround;

/// The option that sends spills to memory, and the one that undoes it.
pub(crate) const TO_MEMORY: TemporaryOption = TemporaryOption {
    set: c"-amdgpu-spill-sgpr-to-vgpr=0",
    undo: c"-amdgpu-spill-sgpr-to-vgpr=1",
};

/// What follows a register's name in the comment that begins its use for spills.
const BEGINS: &str = " : SGPR spill to VGPR lane";

/// The upper half of the first word of `v_writelane_b32`.
const V_WRITELANE_BEFORE_GFX10: u32 = 0xd28a;
const V_WRITELANE_FROM_GFX10: u32 = 0xd761;

/// The operand that stands for the constant 0. Those for 1 to 64 follow it.
const INLINE_ZERO: u32 = 128;

/// Whether the code of an object file has to be made again, with [`TO_MEMORY`].
///
/// `assembly` compiles the same code to text with comments, which is rarely needed.
pub(crate) fn may_be_wrong(
    object: &[u8],
    target: Target,
    assembly: impl FnOnce() -> Result<String>,
) -> Result<bool> {
    match target.amd().filter(|_| Workaround::SpillLanes.is_on()) {
        Some(target) if may_fill_a_register(object, target)? => Ok(may_overlap(&assembly()?)),
        _ => Ok(false),
    }
}

/// Whether an object file writes one of the last lanes of a register, as any function with two of them does.
fn may_fill_a_register(object: &[u8], target: AmdTarget) -> Result<bool> {
    let v_writelane = match target.arch.generation() {
        ..10 => V_WRITELANE_BEFORE_GFX10,
        _ => V_WRITELANE_FROM_GFX10,
    };
    let last_lanes = INLINE_ZERO + target.wave_size() - 8..INLINE_ZERO + target.wave_size();
    // A constant that looks like the instruction costs only a closer look.
    has_word_pair(object, |first, second| {
        // The lane is the second source, which has bits 9 to 17 of the second word.
        let lane = second >> 9 & 0x1ff;
        first >> 16 == v_writelane && last_lanes.contains(&lane)
    })
}

/// Whether spills may overwrite each other in any function of assembly with comments.
fn may_overlap(assembly: &str) -> bool {
    assembly.split("\n.Lfunc_end").any(may_overlap_in_function)
}

/// Whether a function begins to use one register twice, and begins any in a loop.
fn may_overlap_in_function(function: &str) -> bool {
    let mut begun = HashSet::new();
    let mut is_shared = false;
    let mut begins_in_a_loop = false;
    let mut in_a_loop = false;
    for line in function.lines() {
        // The comments at the start of a block say whether it is in a loop.
        if line.starts_with(".LBB") || line.starts_with("; %bb.") {
            in_a_loop = false;
        }
        let comment = line
            .split_once(';')
            .map_or("", |(_, comment)| comment.trim());
        in_a_loop |= comment.contains("in Loop:") || comment.contains("Loop Header");
        if let Some(register) = comment.strip_suffix(BEGINS) {
            is_shared |= !begun.insert(register);
            begins_in_a_loop |= in_a_loop;
        }
    }
    is_shared && begins_in_a_loop
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::with_module;

    /// A kernel whose loop keeps `values` scalar registers alive across code that needs all of them.
    fn spilling(values: usize) -> String {
        let made = (0..values).map(|k| format!("%v{k} = call i32 asm sideeffect \"\", \"=s\"()\n"));
        let used =
            (0..values).map(|k| format!("call void asm sideeffect \"\", \"s\"(i32 %v{k})\n"));
        let all = Vec::from_iter((4..96).map(|k| format!("~{{s{k}}}"))).join(",");
        let made = String::from_iter(made);
        let used = String::from_iter(used);
        format!(
            "target triple = \"amdgcn-amd-amdhsa\"
             define amdgpu_kernel void @kernel() {{
               br label %again
             again:
               {made}
               call void asm sideeffect \"\", \"{all}\"()
               {used}
               %done = call i32 asm sideeffect \"\", \"=s\"()
               %stop = icmp eq i32 %done, 0
               br i1 %stop, label %end, label %again
             end:
               ret void
             }}"
        )
    }

    #[test]
    fn a_full_register_is_seen_in_each_generations_code() -> Result<()> {
        for name in ["gfx803", "gfx942", "gfx1030", "gfx1100", "gfx1201"] {
            let target = name
                .parse()
                .ok()
                .and_then(Target::amd)
                .expect("an AMD arch");
            for (values, fills) in [(20, false), (90, true)] {
                let object = with_module(&spilling(values), name, |module| module.emit())?;
                assert_eq!(may_fill_a_register(&object, target)?, fills, "{name}");
            }
        }
        Ok(())
    }

    #[test]
    fn only_a_register_that_is_shared_in_a_loop_counts() -> Result<()> {
        let assembly = with_module(&spilling(90), "gfx942", |module| {
            module.emit_commented_assembly()
        })?;
        let beginnings = Vec::from_iter(assembly.lines().filter(|line| line.ends_with(BEGINS)));
        assert_eq!(beginnings.len(), 2, "{assembly}");
        assert!(!may_overlap(&assembly));
        // A version that does not need the workaround begins both registers before the loop.
        let shared = assembly.replace(beginnings[1], beginnings[0]);
        assert_eq!(may_overlap(&shared), Workaround::SpillLanes.is_on());
        Ok(())
    }
}
