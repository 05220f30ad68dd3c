//! Float math, half floats and integer instructions.

mod accuracy;
mod big;
mod cases;
mod casts;
mod halves;
mod integers;
mod measure;
mod nvidia;
mod options;
mod precise;
mod random;
mod search;

const BLOCK: usize = 128;

fn groups(items: usize) -> usize {
    items.div_ceil(BLOCK)
}

pub fn tests() -> Vec<test_harness::Test> {
    [
        accuracy::tests(),
        casts::tests(),
        halves::tests(),
        integers::tests(),
        nvidia::tests(),
        options::tests(),
    ]
    .concat()
}
