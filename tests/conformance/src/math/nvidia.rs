//! Code that LLVM's NVPTX back end or NVIDIA's driver has computed wrongly, and some that both back ends have,
//! against the same Rust on the host.

use std::fmt::Debug;

use math_kernels::nvidia as kernels;
use rockernel::{Bits, Buffer, DeviceKind, launch};
use test_harness::{Outcome, Test, tests};

use super::{BLOCK, groups};
use crate::support::gpu;

const SHORTS: [i16; 7] = [i16::MIN, i16::MIN + 1, -1, 0, 1, 2, i16::MAX];
const WORDS: [i32; 8] = [i32::MIN, -41, -1, 0, 1, 26, 0x1031_076e, i32::MAX];
const LONGS: [u64; 9] = [0, 1, 31, 32, 63, 64, 1 << 32, (1 << 63) + 5, u64::MAX];
const FLOATS: [f32; 9] = [
    -f32::NAN,
    -2.0,
    -0.0,
    0.0,
    0.25,
    1.0,
    3.0,
    f32::INFINITY,
    f32::NAN,
];
const DOUBLES: [f64; 6] = [-f64::NAN, -2.0, -0.0, 0.0, 3.0, f64::NAN];

/// Tries every triple of `edges`. It compares as text, which tells the two zeros apart and makes all NaNs alike.
fn compare<In: Bits + Debug, Out: Bits + Debug>(
    edges: &[In],
    host: fn([In; 3]) -> Out,
    launch: impl Fn(&Buffer<[In; 3]>, &mut Buffer<Out>) -> rockernel::Result<()>,
) -> Outcome {
    let count = edges.len();
    let triples =
        (0..count.pow(3)).map(|n| [n, n / count, n / count / count].map(|k| edges[k % count]));
    let triples = Vec::from_iter(triples);
    let mut out = gpu().zeros(triples.len())?;
    launch(&gpu().upload(&triples)?, &mut out)?;
    for (triple, got) in triples.into_iter().zip(out.to_vec()?) {
        assert_eq!(
            format!("{got:?}"),
            format!("{:?}", host(triple)),
            "of {triple:?}"
        );
    }
    Ok(())
}

macro_rules! as_on_the_host {
    ($($edges:ident: $($name:ident)*;)*) => {
        $($(fn $name() -> Outcome {
            compare(&$edges, kernels::$name::host, |x, out| {
                launch!(kernels::$name::each<<<groups(x.len()), BLOCK>>>(x, out))
            })
        })*)*

        fn expressions() -> Vec<Test> {
            tests![$($($name),*),*]
        }
    };
}

as_on_the_host! {
    SHORTS: widen_negated widen_absolute compare_negated saturate_negated negate_repeatedly;
    WORDS: greatest_with_negated least_with_negated signed_then_unsigned until_the_sixth_zero
        minus_one_if_both;
    LONGS: shift_left_or_zero shift_right_or_zero shift_word_or_zero;
    FLOATS: equal_then_same_bits at_most_one_then_positive saturate_from_minus_zero
        negative_part positive_part chosen_negated_bits;
    DOUBLES: wide_negative_part negated_bits exponent_of_absolute;
}

fn a_signed_offset_wraps_before_it_is_added() -> Outcome {
    // An offset that does not wrap reaches the next table.
    let tables: [[u32; 256]; 3] =
        [0, 1000, 2000].map(|start| std::array::from_fn(|k| start + k as u32));
    let offsets = Vec::from_iter(i8::MIN..=i8::MAX);
    let mut out = gpu().zeros(offsets.len())?;
    // One workgroup has to loop, and takes other code than enough of them.
    for workgroups in [groups(offsets.len()), 1] {
        launch!(kernels::wrapping_offsets<<<workgroups, BLOCK>>>(&gpu().upload(&tables)?, &gpu().upload(&offsets)?, &mut out))?;
        for (&offset, got) in offsets.iter().zip(out.to_vec()?) {
            assert_eq!(
                got,
                kernels::around_the_middle(&tables[1], offset),
                "at {offset}"
            );
        }
    }
    Ok(())
}

fn distant_elements_are_both_read() -> Outcome {
    let table = Vec::from_iter((0..1 << 16).map(|k| 3 * k));
    let table = gpu().upload(table.as_chunks::<{ 1 << 16 }>().0)?;
    let places = gpu().upload(&Vec::from_iter((0..16_384).step_by(64)))?;
    let mut out = gpu().zeros(256)?;
    for workgroups in [groups(256), 1] {
        launch!(kernels::distant_elements<<<workgroups, BLOCK>>>(&table, &places, &mut out))?;
        assert_eq!(out.to_vec()?, [3 * 16_384; 256]);
    }
    Ok(())
}

/// Some of AMD's GPUs flush subnormals here, as the manual says, so they get only the other numbers.
fn atomic_additions_of_tiny_floats_are_exact() -> Outcome {
    let limit = 2f32.powi(-101);
    let mut sizes = vec![0.0, 1.0, limit, limit.next_down(), f32::MIN_POSITIVE];
    if gpu().properties().kind == DeviceKind::Cuda {
        sizes.extend([f32::MIN_POSITIVE.next_down(), f32::from_bits(1)]);
    }
    let least = sizes[sizes.len() - 1];
    let edges = Vec::from_iter(sizes.into_iter().flat_map(|size| [size, -size]));
    let starts = Vec::from_iter(edges.iter().flat_map(|&start| vec![start; edges.len()]));
    let steps = edges.repeat(edges.len());
    let mut totals = gpu().upload(&starts)?;
    let mut before = gpu().zeros(starts.len())?;
    launch!(kernels::add_steps<<<groups(steps.len()), BLOCK>>>(&gpu().upload(&steps)?, &mut totals, &mut before))?;
    let sums = Vec::from_iter(starts.iter().zip(&steps).map(|(start, step)| start + step));
    assert_eq!(format!("{:?}", totals.to_vec()?), format!("{sums:?}"));
    assert_eq!(format!("{:?}", before.to_vec()?), format!("{starts:?}"));

    let mut totals = gpu().zeros(2)?;
    launch!(kernels::share_totals<<<4, 64>>>(least, &mut totals))?;
    assert_eq!(totals.to_vec()?, [256.0 * least, -256.0 * least]);
    Ok(())
}

fn a_compiler_fence_builds_and_changes_nothing() -> Outcome {
    let mut out = gpu().upload(&[1, 2])?;
    launch!(kernels::fence_the_compiler<<<1, 2>>>(&mut out))?;
    assert_eq!(out.to_vec()?, [6, 9]);
    Ok(())
}

pub fn tests() -> Vec<Test> {
    let others = tests![
        a_signed_offset_wraps_before_it_is_added,
        distant_elements_are_both_read,
        atomic_additions_of_tiny_floats_are_exact,
        a_compiler_fence_builds_and_changes_nothing,
    ];
    [expressions(), others].concat()
}
