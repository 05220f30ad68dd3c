//! Keeps LLVM's AMD back end from combining atomics on an operand that it wrongly takes for uniform.
//!
//! Until control flow is structured, its analysis misses that lanes can leave a loop by different exits. A phi that
//! tells the exits apart then counts as uniform, and a wave's atomics become one, with the first lane's address and
//! value. So an operand that comes from a phi in or after a loop is made to look different in each lane:
//!
//! ```text
//! %found = phi i32 [0, %header], [1, %latch]        %found = phi i32 [0, %header], [1, %latch]
//! atomicrmw add ptr %count, i32 %found         →    %own = call i32 asm "", "=v,0"(i32 %found)
//!                                                   atomicrmw add ptr %count, i32 %own
//! ```
//!
//! The wave's additions to a uniform address are still combined, by summing over the lanes. A function is left alone
//! unless a phi in or after one of its loops joins forward edges.

use std::collections::HashSet;

use crate::analysis::cfg::Cfg;
use crate::llvm::{Builder, Module, Opcode, Value};

pub(crate) fn apply(module: &Module<'_>) {
    for function in module.definitions() {
        let code = function.instructions();
        let atomics = Vec::from_iter(code.iter().filter(|each| each.is(Opcode::AtomicRMW)));
        if atomics.is_empty() {
            continue;
        }
        let doubtful = doubtful_values(&Cfg::of(function), &code);
        for &atomic in atomics {
            // With an address for each lane, nothing is combined, and the value no longer matters.
            let operands = atomic.operands();
            if let Some(index) = operands
                .iter()
                .position(|operand| doubtful.contains(operand))
            {
                let own = Builder::before(atomic).divergent_copy(operands[index]);
                atomic.set_operand(index, own);
            }
        }
    }
}

/// The values of which LLVM's analysis may wrongly say that they are uniform.
fn doubtful_values<'ctx>(cfg: &Cfg<'ctx>, code: &[Value<'ctx>]) -> HashSet<Value<'ctx>> {
    let in_or_after_a_loop = cfg.in_or_after_a_loop();
    let mut waiting = code.to_vec();
    waiting.retain(|each| {
        each.is(Opcode::Phi)
            && cfg
                .block_of(*each)
                .is_some_and(|block| in_or_after_a_loop[block])
    });
    // The fault starts at a phi that joins forward edges. Through a branch's condition it can reach any other phi.
    if !waiting.iter().any(|phi| joins_forward_edges(cfg, *phi)) {
        return HashSet::new();
    }
    let mut doubtful = HashSet::new();
    while let Some(value) = waiting.pop() {
        if doubtful.insert(value) {
            waiting.extend(value.users());
        }
    }
    doubtful
}

/// Whether a phi chooses between at least two edges that are no back edges.
fn joins_forward_edges<'ctx>(cfg: &Cfg<'ctx>, phi: Value<'ctx>) -> bool {
    cfg.block_of(phi).is_some_and(|block| {
        let predecessors = cfg.blocks[block].predecessors.iter();
        predecessors.filter(|&&from| from < block).count() > 1
    })
}
