//! Gives each fence the waits that it needs, in a form that LLVM's AMD back end cannot delete.
//!
//! A fence becomes a wait for the wave's earlier accesses. LLVM deletes that wait if it believes that none is in flight,
//! and it is wrong in two ways:
//!
//! - It decides on its first visit to a block, before it has seen what a loop's last iteration left in flight. So a
//!   barrier at the top of a loop does not wait for the LDS store at the bottom.
//! - It does not count CDNA's write-back of the L2 cache, so a flag can reach memory before the data that it releases.
//!
//! A wait that the program asks for is never deleted, and merges with LLVM's own:
//!
//! ```text
//! fence syncscope("workgroup") release        fence syncscope("workgroup") release
//! call @llvm.amdgcn.s.barrier()          →    call @llvm.amdgcn.s.waitcnt(lgkmcnt(0))
//!                                             call @llvm.amdgcn.s.barrier()
//! ```
//!
//! The emulator completes each access at once, so only the machine code shows this fault.

use rockernel_code_object::{Arch, Extent};

use crate::analysis::cfg::Cfg;
use crate::llvm::{Attribute, Builder, Module, Opcode, Ordering, Value};

/// The operands of `s_waitcnt` that wait for LDS alone, and for LDS and vector memory. Their fields differ by generation.
const LDS_ON_GFX8: u64 = 0x007f;
const LDS_ON_GFX9: u64 = 0xc07f;
const ALL_BEFORE_GFX11: u64 = 0x0070;
const ALL_ON_GFX11: u64 = 0x0007;

pub(crate) fn apply(module: &Module<'_>, arch: Arch) {
    let definitions = module
        .functions()
        .into_iter()
        .filter(|each| !each.is_declaration());
    for function in definitions {
        let code = function.instructions();
        let orders = |each: &Value<'_>| {
            each.ordering()
                .is_some_and(|own| own != Ordering::Monotonic)
                && each.extent() != Extent::Wave
        };
        if !code.iter().any(orders) {
            continue;
        }
        let cfg = Cfg::of(function);
        let is_late = cfg.in_or_after_a_loop();
        for (at, instruction) in code.iter().enumerate().filter(|(_, each)| orders(each)) {
            let extent = instruction.extent();
            let writes_back = arch.has_unified_vgprs() && extent == Extent::Device;
            let is_at_risk = cfg
                .block_of(*instruction)
                .is_some_and(|block| is_late[block]);
            // Nothing is in flight there, since the fence before the barrier has waited.
            let follows_a_barrier =
                at > 0 && code[at - 1].calls_intrinsic(&["llvm.amdgcn.s.barrier"]);
            let has_waited = follows_a_barrier && !releases(*instruction);
            if (writes_back || is_at_risk) && !has_waited {
                add_waits(arch, *instruction, extent);
            }
        }
    }
}

fn releases(instruction: Value<'_>) -> bool {
    instruction.ordering() != Some(Ordering::Acquire)
}

fn add_waits<'ctx>(arch: Arch, instruction: Value<'ctx>, extent: Extent) {
    let before = Builder::before(instruction);
    if instruction.opcode() != Some(Opcode::Fence) {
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
    let counters = |operand: u64| {
        builder.intrinsic(
            "llvm.amdgcn.s.waitcnt",
            None,
            &[builder.constant(4, operand)],
        )
    };
    let counter = |name: &str| {
        let name = format!("llvm.amdgcn.s.wait.{name}");
        builder.intrinsic(&name, None, &[builder.constant(2, 0)])
    };
    // RDNA counts stores apart, and before gfx12 no intrinsic waits for them.
    let stores = || builder.assembly("s_waitcnt_vscnt null, 0x0");
    let waits = match (arch.generation(), extent) {
        // A workgroup's waves share one cache there, which keeps their global accesses in order.
        (8, Extent::Workgroup) => vec![counters(LDS_ON_GFX8)],
        (9, Extent::Workgroup) => vec![counters(LDS_ON_GFX9)],
        (..=9, _) => vec![counters(ALL_BEFORE_GFX11)],
        (10, _) => vec![counters(ALL_BEFORE_GFX11), stores()],
        (11, _) => vec![counters(ALL_ON_GFX11), stores()],
        _ => Vec::from(["loadcnt", "storecnt", "dscnt"].map(counter)),
    };
    for wait in waits {
        // Were it a store to the passes on IR, later loads could not be scalar.
        wait.add_attribute(Attribute::OnlyHiddenMemory);
        wait.add_attribute(Attribute::NoUnwind);
    }
}
