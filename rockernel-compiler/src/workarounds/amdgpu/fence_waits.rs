//! Gives each fence the waits that it needs, in a form that LLVM's AMD back end cannot delete.
//!
//! A fence becomes a wait for the wave's earlier accesses. LLVM deletes that wait if it believes that none is in flight,
//! and it is wrong in two ways:
//!
//! - It decides on its first visit to a block, before it has seen what a loop's last iteration left in flight. So a
//!   barrier at the top of a loop does not wait for the LDS store at the bottom.
//! - LLVM 22 does not count CDNA's write-back of the L2 cache, so a flag can reach memory before the data it releases.
//!
//! A wait that the program asks for is never deleted, and merges with LLVM's own:
//!
//! ```text
//! fence syncscope("workgroup") release        fence syncscope("workgroup") release
//! call @llvm.amdgcn.s.barrier()          →    call @llvm.amdgcn.s.waitcnt(lgkmcnt(0))
//!                                             call @llvm.amdgcn.s.barrier()
//! ```
//!
//! Other fences are left alone, and so are those that order only a wave's own accesses.
//! The emulator completes each access at once, so only the machine code shows this fault.

use rockernel_code_object::{Arch, Extent};

use crate::analysis::cfg::Cfg;
use crate::llvm::{Attribute, Builder, Module, Opcode, Ordering, Value};

/// The operands of `s_waitcnt` that wait for LDS alone, and for LDS and vector memory. Their fields differ by generation.
const LDS_ON_GFX8: u64 = 0x007f;
const LDS_ON_GFX9: u64 = 0xc07f;
const ALL_BEFORE_GFX11: u64 = 0x0070;
const ALL_ON_GFX11: u64 = 0x0007;

/// From gfx12 on, each counter has an instruction of its own.
const GFX12_WAITS: [&str; 3] = [
    "llvm.amdgcn.s.wait.loadcnt",
    "llvm.amdgcn.s.wait.storecnt",
    "llvm.amdgcn.s.wait.dscnt",
];

pub(crate) fn apply(module: &Module<'_>, arch: Arch) {
    for function in module.definitions() {
        let mut ordering = function.instructions();
        ordering.retain(|each| orders_between_waves(*each));
        if ordering.is_empty() {
            continue;
        }
        let cfg = Cfg::of(function);
        let in_or_after_a_loop = cfg.in_or_after_a_loop();
        for instruction in ordering {
            let extent = instruction.extent();
            let writes_back = arch.has_unified_vgprs() && extent == Extent::Device;
            let follows_a_back_edge = cfg
                .block_of(instruction)
                .is_some_and(|block| in_or_after_a_loop[block]);
            if (writes_back || follows_a_back_edge) && !acquires_after_a_barrier(instruction) {
                add_waits(arch, instruction, extent);
            }
        }
    }
}

/// Whether it is a fence, or an atomic that acquires or releases, for more than its own wave.
fn orders_between_waves(instruction: Value<'_>) -> bool {
    let ordering = instruction.ordering();
    ordering.is_some_and(|own| own != Ordering::Monotonic) && instruction.extent() != Extent::Wave
}

/// Nothing is in flight at such an instruction, since the fence before the barrier has waited.
fn acquires_after_a_barrier(instruction: Value<'_>) -> bool {
    let previous = instruction.previous();
    !releases(instruction)
        && previous.is_some_and(|call| call.calls_intrinsic(&["llvm.amdgcn.s.barrier"]))
}

/// Whether an instruction that orders accesses does more than acquire.
fn releases(instruction: Value<'_>) -> bool {
    instruction.ordering() != Some(Ordering::Acquire)
}

fn add_waits<'ctx>(arch: Arch, instruction: Value<'ctx>, extent: Extent) {
    let before = Builder::before(instruction);
    if !instruction.is(Opcode::Fence) {
        // No wait fits between an atomic operation and its own release, so it gets another release first. What it
        // acquires is safe: that wait is for the operation itself, which is always in flight.
        if releases(instruction) {
            before.fence(Ordering::Release, instruction);
            wait(&before, arch, extent);
        }
        return;
    }
    // A fence that acquires empties the caches after its wait, and one that releases writes them back before it.
    if instruction.ordering() != Some(Ordering::Release) {
        wait(&before, arch, extent);
    }
    if releases(instruction) {
        wait(&Builder::after(instruction), arch, extent);
    }
}

/// Waits for all that a fence of this extent orders.
fn wait<'ctx>(builder: &Builder<'ctx>, arch: Arch, extent: Extent) {
    let waits = match (arch.generation(), extent) {
        // A workgroup's waves share one cache there, which keeps their global accesses in order.
        (8, Extent::Workgroup) => vec![waitcnt(builder, LDS_ON_GFX8)],
        (9, Extent::Workgroup) => vec![waitcnt(builder, LDS_ON_GFX9)],
        (..=9, _) => vec![waitcnt(builder, ALL_BEFORE_GFX11)],
        (10, _) => vec![waitcnt(builder, ALL_BEFORE_GFX11), wait_for_stores(builder)],
        (11, _) => vec![waitcnt(builder, ALL_ON_GFX11), wait_for_stores(builder)],
        _ => Vec::from(
            GFX12_WAITS.map(|name| builder.intrinsic(name, None, &[builder.constant(2, 0)])),
        ),
    };
    for wait in waits {
        // If the passes on IR took the wait for a store, later loads could not be scalar.
        wait.add_attribute(Attribute::OnlyHiddenMemory);
        wait.add_attribute(Attribute::NoUnwind);
    }
}

fn waitcnt<'ctx>(builder: &Builder<'ctx>, operand: u64) -> Value<'ctx> {
    builder.intrinsic(
        "llvm.amdgcn.s.waitcnt",
        None,
        &[builder.constant(4, operand)],
    )
}

/// RDNA counts stores apart, and before gfx12 no intrinsic waits for them.
fn wait_for_stores<'ctx>(builder: &Builder<'ctx>) -> Value<'ctx> {
    builder.assembly("s_waitcnt_vscnt null, 0x0")
}
