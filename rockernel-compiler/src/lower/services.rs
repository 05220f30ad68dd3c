//! Records what each kernel needs from the host, so that a launch sets up nothing else.
//!
//! ```text
//! define void @kernel() {                        define void @kernel() {      ; its listing has `uses::RING`
//!   call void @__rockernel_needs_ring()     →      ...
//! ```
//!
//! A kernel needs a service if it can reach that service's marker. So the pass runs once LLVM has removed dead code,
//! and once the messages are lowered. It changes nothing in the module but for erasing the markers' calls.

use rockernel_device::abi::{KernelRecord, uses};

use crate::analysis::reach::Reach;
use crate::analysis::static_accesses::is_mutable_static;
use crate::kernel::Kernel;
use crate::llvm::{Module, Value};
use crate::marker::Marker;

/// The markers by which the device library says that it needs a service, each with its bit of [`uses`].
const SERVICES: [(Marker, u32); 3] = [
    (Marker::NeedsRing, uses::RING),
    (Marker::NeedsHeap, uses::HEAP),
    (Marker::NeedsGridBarrier, uses::GRID_BARRIER),
];

pub(crate) fn record(module: &Module<'_>, kernels: &mut [Kernel]) {
    for kernel in kernels {
        if let Some(function) = module.function(&kernel.listing.symbol) {
            let is_unsafe = kernel.options & KernelRecord::UNSAFE != 0;
            kernel.listing.uses |= uses_of(module, &Reach::from(function), is_unsafe);
        }
    }
    for (marker, _) in SERVICES {
        for call in module.marker_calls(marker) {
            call.erase();
        }
    }
}

/// The bits of [`uses`] for a kernel with this reach.
fn uses_of<'ctx>(module: &Module<'ctx>, reach: &Reach<'ctx>, is_unsafe: bool) -> u32 {
    let mut used = services(module, |marker| reach.contains(marker));
    let has_statics = reach
        .globals()
        .any(|global| is_mutable_static(module, global));

    // Only through these can a pointer, to a function or to the heap, pass from one launch to another.
    if is_unsafe || has_statics {
        if calls_through_a_pointer(reach) {
            // The callee may be any function. But a launch that may never reach the grid's barrier is not refused for it.
            used |= services(module, |_| true) & !uses::GRID_BARRIER;
        }
        if used & uses::HEAP != 0 {
            used |= uses::LASTING_HEAP;
        }
    }
    used
}

/// The bits of the services whose markers are in the module and pass a test.
fn services<'ctx>(module: &Module<'ctx>, test: impl Fn(Value<'ctx>) -> bool) -> u32 {
    let mut bits = 0;
    for (marker, bit) in SERVICES {
        if module.marker(marker).is_some_and(&test) {
            bits |= bit;
        }
    }
    bits
}

fn calls_through_a_pointer(reach: &Reach<'_>) -> bool {
    let instructions = reach.globals().flat_map(Value::instructions);
    let mut callees = instructions.filter_map(Value::callee);
    callees.any(|callee| !callee.is_function() && !callee.is_inline_assembly())
}
