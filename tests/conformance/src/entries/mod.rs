//! A kernel's entries: launches on each side of every condition give what the host computes.

mod huge_grids;
mod indices;
mod loops;
mod reports;
mod shapes;

use rockernel::Error;
use test_harness::Test;

pub fn tests() -> Vec<Test> {
    [
        huge_grids::tests(),
        indices::tests(),
        loops::tests(),
        reports::tests(),
        shapes::tests(),
    ]
    .concat()
}

/// `None` for a panic at an index.
fn unless_out_of_bounds<T>(result: rockernel::Result<T>) -> rockernel::Result<Option<T>> {
    match result {
        Err(Error::Panic(panic)) if panic.message.contains("index") => Ok(None),
        other => other.map(Some),
    }
}
