//! Panics, printing, hostcalls, replies and the heap.

pub mod alone;
pub mod exit;
mod faults;
mod heap;
mod hostcalls;
mod order;
mod panics;
mod printing;
mod text;
mod unwritable;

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
        order::tests(),
        unwritable::tests(),
        exit::tests(),
    ]
    .concat()
}

/// A time limit that only a hang reaches.
const PATIENCE: Duration = Duration::from_secs(60);

/// A size that suits the device under test.
fn scaled(emulated: usize, real: usize) -> usize {
    if on_hardware() { real } else { emulated }
}

/// A line for each number from one to `last`.
fn counted_to(last: u32) -> String {
    (1..=last).map(|number| format!("{number}\n")).collect()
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
