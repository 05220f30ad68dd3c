//! The host runtime: devices, memory, streams, graphs, statics and foreign code.

mod capturing;
mod cooperative;
mod copies;
mod devices;
mod events;
mod failures;
mod foreign;
mod graphs;
mod growth;
mod interop;
mod kernels;
mod memory;
mod model;
mod ordering;
mod pool;
mod reports;
mod statics;
mod streams;
pub mod support;
mod zeroing;

use test_harness::Test;

pub fn tests() -> Vec<Test> {
    [
        devices::tests(),
        memory::tests(),
        copies::tests(),
        pool::tests(),
        zeroing::tests(),
        streams::tests(),
        ordering::tests(),
        events::tests(),
        graphs::tests(),
        capturing::tests(),
        failures::tests(),
        reports::tests(),
        statics::tests(),
        kernels::tests(),
        cooperative::tests(),
        foreign::tests(),
        interop::tests(),
        model::tests(),
        growth::tests(),
    ]
    .concat()
}
