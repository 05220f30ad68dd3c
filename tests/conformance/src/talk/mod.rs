//! Panics, printing, hostcalls, replies and the heap.

mod alone;
mod faults;
mod heap;
mod hostcalls;
mod panics;
mod printing;
mod text;

use std::time::Duration;

use rockernel::{Error, Panic};
use test_harness::Test;

use crate::support::on_hardware;

pub fn tests() -> Vec<Test> {
    [
        panics::tests(),
        printing::tests(),
        text::tests(),
        hostcalls::tests(),
        heap::tests(),
        faults::tests(),
    ]
    .concat()
}

/// A time limit that only a hang reaches.
const PATIENCE: Duration = Duration::from_secs(60);

/// A size that suits the device under test.
fn scaled(emulated: usize, real: usize) -> usize {
    if on_hardware() { real } else { emulated }
}

/// The panic that a wait must have returned.
#[track_caller]
fn panic_of<T>(outcome: rockernel::Result<T>) -> Panic {
    match outcome {
        Err(Error::Panic(panic)) => *panic,
        Err(other) => panic!("expected a kernel's panic, not: {other}"),
        Ok(_) => panic!("expected a kernel's panic, but the wait succeeded"),
    }
}
