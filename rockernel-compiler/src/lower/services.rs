//! Records what each kernel needs from the host, so that a launch sets up nothing else.

use rockernel_device::abi::{KernelRecord, uses};

use crate::analysis::reach::Reach;
use crate::kernel::Kernel;
use crate::llvm::{Module, Value};
use crate::marker::Marker;

/// The markers by which the device library says that it needs a service.
const NEEDS: [(Marker, u32); 3] = [
    (Marker::NeedsRing, uses::RING),
    (Marker::NeedsHeap, uses::HEAP),
    (Marker::NeedsGridBarrier, uses::GRID_BARRIER),
];

pub(crate) fn record(module: &Module<'_>, kernels: &mut [Kernel]) {
    let anywhere = needs(module.functions().into_iter());
    for kernel in kernels {
        let Some(reach) = module.function(&kernel.listing.symbol).map(Reach::from) else {
            continue;
        };
        let has_statics = reach
            .globals()
            .any(|global| is_mutable_static(module, global));
        kernel.listing.uses |= if has_statics { uses::STATICS } else { 0 };
        // Only through these can a pointer, to a function or to the heap, pass from one launch to another.
        let passes_pointers = kernel.options & KernelRecord::UNSAFE != 0 || has_statics;
        let mut callees = reach
            .globals()
            .flat_map(Value::instructions)
            .filter_map(Value::callee);
        let calls_anything = passes_pointers
            && callees.any(|callee| !callee.is_function() && !callee.is_inline_assembly());
        let needed = if calls_anything {
            // A launch that may never reach the grid's barrier is not refused for it.
            anywhere & !uses::GRID_BARRIER | needs(reach.globals())
        } else {
            needs(reach.globals())
        };
        let lasting = passes_pointers && needed & uses::HEAP != 0;
        kernel.listing.uses |= needed | if lasting { uses::LASTING_HEAP } else { 0 };
    }
    for (marker, _) in NEEDS {
        module
            .marker_calls(marker)
            .into_iter()
            .for_each(Value::erase);
    }
}

fn needs<'ctx>(globals: impl Iterator<Item = Value<'ctx>>) -> u32 {
    let need = |marker: Marker| NEEDS.iter().find(|(known, _)| *known == marker);
    globals
        .filter_map(Value::as_marker)
        .filter_map(need)
        .fold(0, |all, (_, bit)| all | bit)
}

fn is_mutable_static<'ctx>(module: &Module<'ctx>, global: Value<'ctx>) -> bool {
    global.is_variable() && !global.is_read_only() && module.lds_variable(global).is_none()
}
