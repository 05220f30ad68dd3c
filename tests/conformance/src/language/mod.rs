//! 2D and chunked buffers, ordinary Rust, the stack, statics and other crates.

mod aligned;
mod chunks;
mod crates;
mod formatting;
mod guards;
mod ordinary;
mod planes;
mod stack;
mod statics;
mod tuning;

use std::fmt::Debug;

use rockernel::{Bits, Disjoint, Kernel, Launch};
use test_harness::{Outcome, Test};

use crate::support::gpu;

pub fn tests() -> Vec<Test> {
    [
        planes::tests(),
        chunks::tests(),
        ordinary::tests(),
        stack::tests(),
        statics::tests(),
        aligned::tests(),
        formatting::tests(),
        guards::tests(),
        crates::tests(),
        tuning::tests(),
    ]
    .concat()
}

/// A kernel that computes each output from the input at the same index.
type Mapping<T, U> = Kernel<(&'static [T], Disjoint<'static, U>)>;

/// Runs a mapping, in workgroups that are not whole waves.
fn map<T: Bits, U: Bits>(kernel: Mapping<T, U>, inputs: &[T]) -> rockernel::Result<Vec<U>> {
    let (inputs, mut outputs) = (gpu().upload(inputs)?, gpu().zeros::<U>(inputs.len())?);
    kernel.launch(
        Launch::new(inputs.len().div_ceil(80), 80),
        &inputs,
        &mut outputs,
    )?;
    outputs.to_vec()
}

/// Asserts that the GPU computes what the host does from the same source.
#[track_caller]
fn assert_as_on_the_host<T: Bits + Debug, U: Bits + Debug + PartialEq>(
    kernel: Mapping<T, U>,
    function: fn(T) -> U,
    inputs: impl IntoIterator<Item = T>,
) -> Outcome {
    let inputs: Vec<T> = inputs.into_iter().collect();
    for (got, input) in map(kernel, &inputs)?.into_iter().zip(inputs) {
        assert_eq!(got, function(input), "for {input:?}");
    }
    Ok(())
}
