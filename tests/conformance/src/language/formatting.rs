//! `core::fmt` gives the host's text for floats, on the stack that a kernel has anyway.

use language_kernels::formatting::*;
use rockernel::{Kernel, Launch, Scatter};
use test_harness::{Outcome, Test, assert_fails, tests};

use super::map;
use crate::support::gpu;

pub fn tests() -> Vec<Test> {
    tests![
        floats_are_formatted_as_on_the_host,
        a_declared_stack_of_any_size_leaves_room_to_format,
        a_kernel_beside_those_that_format_floats_launches,
    ]
}

/// Between them they take `core`'s quick method, and the one with big integers that it falls back on.
const DOUBLES: [f64; 10] = [
    1.5,
    -0.0,
    0.1,
    -123_456.789,
    f64::NAN,
    f64::NEG_INFINITY,
    f64::MAX,
    5e-324,
    1e23,
    2.109_808_898_695_963e16,
];

fn assert_texts<T: Number>(
    kernel: Kernel<(&'static [T], Scatter<'static, u8>)>,
    values: &[T],
) -> Outcome {
    let mut bytes = gpu().zeros::<u8>(TEXT_BYTES * STYLES * values.len())?;
    kernel.launch(Launch::new(1, 64), &gpu().upload(values)?, &mut bytes)?;
    for (index, text) in bytes.to_vec()?.chunks(TEXT_BYTES).enumerate() {
        let mut expected = String::new();
        write_number(&mut expected, index % STYLES, values[index / STYLES])?;
        assert_eq!(str::from_utf8(text)?.trim_end_matches('\0'), expected);
    }
    Ok(())
}

fn floats_are_formatted_as_on_the_host() -> Outcome {
    assert_texts(format::<f64>(), &DOUBLES)?;
    assert_texts(format::<f32>(), &[1.5, -0.1, 16_777_216.0, f32::MAX, 1e-45])
}

fn a_declared_stack_of_any_size_leaves_room_to_format() -> Outcome {
    assert_texts(format_with_a_small_stack(), &DOUBLES)?;
    assert_texts(format_with_a_large_stack(), &DOUBLES)
}

fn a_kernel_beside_those_that_format_floats_launches() -> Outcome {
    assert_eq!(map(square_root(), &[9.0])?, [3.0]);
    assert_fails(
        map(square_root(), &[-1.5]),
        &["Sample { place: (1, Some([-1.5])) } is negative"],
    );
    Ok(())
}
