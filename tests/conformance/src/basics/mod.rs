//! Parameters, launches, barriers and atomics.

mod atomics;
mod barriers;
mod expressions;
mod forms;
mod geometry;
mod limits;
mod parameters;
mod traps;
mod uniformity;

use test_harness::Test;

pub fn tests() -> Vec<Test> {
    [
        parameters::tests(),
        geometry::tests(),
        limits::tests(),
        barriers::tests(),
        atomics::tests(),
        traps::tests(),
        expressions::tests(),
        uniformity::tests(),
        forms::tests(),
    ]
    .concat()
}
