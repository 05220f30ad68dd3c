//! Records what each kernel needs from the host, so that a launch sets up nothing else.

use rockernel_device::abi::{KernelRecord, uses};

use super::known::is_read_only;
use crate::ir::{Reach, Unit, Value};
use crate::passes::Kernel;

/// The markers by which the device library says that it needs a service.
const NEEDS: [(&str, u32); 3] = [
    ("needs_ring", uses::RING),
    ("needs_heap", uses::HEAP),
    ("needs_grid_barrier", uses::GRID_BARRIER),
];

pub(in crate::passes) fn record(unit: &Unit<'_>, kernels: &mut [Kernel]) {
    let anywhere = needs(unit.functions().into_iter());
    for kernel in kernels {
        let Some(reach) = unit.function(&kernel.listing.symbol).map(Reach::from) else {
            continue;
        };
        let has_statics = reach
            .globals()
            .any(|global| is_mutable_static(unit, global));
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
        unit.marker_calls(marker).into_iter().for_each(Value::erase);
    }
}

fn needs<'ctx>(globals: impl Iterator<Item = Value<'ctx>>) -> u32 {
    let need = |name: String| {
        let marker = name.strip_prefix("__rockernel_")?;
        NEEDS.iter().find(|(known, _)| *known == marker)
    };
    globals
        .map(Value::name)
        .filter_map(need)
        .fold(0, |all, (_, bit)| all | bit)
}

fn is_mutable_static<'ctx>(unit: &Unit<'ctx>, global: Value<'ctx>) -> bool {
    global.is_variable() && !is_read_only(global) && unit.lds_variable(global).is_none()
}
