//! Recursion and indirect calls get their stack, and an overflow is an error.
//!
//! The emulator faults on any access beyond a work-item's stack, so there these tests also show that the
//! check comes in time.

use language_kernels::stack::*;
use rockernel::{Error, launch};
use test_harness::{Outcome, Test, assert_fails, assert_mentions, tests};

use super::{Mapping, assert_as_on_the_host, map};
use crate::support::gpu;

pub fn tests() -> Vec<Test> {
    tests![
        recursion_works_without_a_declared_stack,
        every_depth_gives_the_right_answer_or_an_overflow,
        a_declared_stack_allows_deeper_recursion,
        over_aligned_frames_count_in_full,
        saved_registers_count_as_stack,
        one_lane_that_overflows_fails_the_launch_and_the_next_one_works,
        recursion_through_a_pointer_is_checked_too,
        a_large_frame_behind_a_pointer_gets_its_stack,
        so_does_one_that_another_kernel_chose,
        a_stack_beyond_the_devices_limit_is_refused,
        a_function_behind_a_pointer_reaches_lds_and_the_barrier,
    ]
}

const OVERFLOW: [&str; 2] = ["stack overflow", "`stack_size`"];

/// The greatest depth that works. It and those tried on the way give `expected(depth, work-item)`, and the
/// others an overflow.
fn deepest(kernel: Mapping<u32, u32>, expected: fn(u32, u32) -> u32) -> Outcome<u32> {
    let (mut works, mut fails) = (0, 2048);
    while works + 1 < fails {
        let depth = u32::midpoint(works, fails);
        match map(kernel, &[depth; 70]) {
            Ok(got) => {
                assert!(
                    got.into_iter().eq((0..70).map(|i| expected(depth, i))),
                    "at depth {depth}"
                );
                works = depth;
            }
            Err(Error::Panic(panic)) => {
                assert_mentions(panic, &OVERFLOW);
                fails = depth;
            }
            Err(other) => return Err(other.into()),
        }
    }
    Ok(works)
}

fn recursion_works_without_a_declared_stack() -> Outcome {
    let inputs = (0..3).flat_map(|m| (0..5).map(move |n| [m, n]));
    assert_as_on_the_host(map_ackermann(), |[m, n]| ackermann(m, n), inputs)
}

fn every_depth_gives_the_right_answer_or_an_overflow() -> Outcome {
    // The default is 2048 bytes, and each level holds at least 64.
    let depth = deepest(descend_by_default(), descend)?;
    assert!((4..=40).contains(&depth), "{depth}");
    Ok(())
}

fn a_declared_stack_allows_deeper_recursion() -> Outcome {
    let depth = deepest(descend_far(), descend)?;
    let by_default = deepest(descend_by_default(), descend)?;
    assert!(
        (3 * by_default..=10240 / 64).contains(&depth),
        "{depth} and {by_default}"
    );
    Ok(())
}

fn over_aligned_frames_count_in_full() -> Outcome {
    let depth = deepest(descend_aligned(), |depth, _| depth + 1)?;
    assert!((3..=4096 / 256).contains(&depth), "{depth}");
    Ok(())
}

fn saved_registers_count_as_stack() -> Outcome {
    fn hold(depth: u32, cells: &mut [u32]) -> u32 {
        let held = cells[..64].to_vec();
        cells[depth as usize] = depth;
        let below = if depth == 0 {
            0
        } else {
            hold(depth - 1, cells)
        };
        let pairs = held.chunks(4).rev().flat_map(|row| row.chunks(2));
        pairs.fold(below, |mixed, pair| (mixed ^ pair[0]).wrapping_mul(pair[1]))
    }
    let mut words = Vec::from_iter((0..65).map(|i| 2 * i + 3));
    let mut cells = gpu().upload(&words)?;
    launch!(descend_with_registers<<<1, 1>>>(2, &mut cells))?;
    assert_eq!(cells.to_vec()?[64], hold(2, &mut words));
    launch!(descend_with_registers<<<1, 1>>>(1000, &mut cells))?;
    assert_fails(cells.to_vec(), &OVERFLOW);
    Ok(())
}

fn one_lane_that_overflows_fails_the_launch_and_the_next_one_works() -> Outcome {
    let mut depths = [2; 100];
    depths[91] = u32::MAX;
    assert_fails(
        map(descend_by_default(), &depths),
        &[
            "descend_by_default",
            "workgroup 1, work-item 11",
            OVERFLOW[0],
        ],
    );
    assert_eq!(map(descend_by_default(), &[2])?, [descend(2, 0)]);
    Ok(())
}

fn recursion_through_a_pointer_is_checked_too() -> Outcome {
    let mut out = gpu().zeros::<u32>(1)?;
    launch!(count_through_a_pointer<<<1, 1>>>(10, &mut out))?;
    assert_eq!(out.to_vec()?, [10]);
    launch!(count_through_a_pointer<<<1, 1>>>(u32::MAX, &mut out))?;
    assert_fails(out.to_vec(), &OVERFLOW);
    Ok(())
}

fn sums_of_1024_numbers() -> Vec<u32> {
    (0..70).map(|first| 1024 * first + 1023 * 512).collect()
}

fn a_large_frame_behind_a_pointer_gets_its_stack() -> Outcome {
    let mut out = gpu().zeros::<u32>(70)?;
    launch!(call_a_large_frame<<<1, 70>>>(&mut out))?;
    assert_eq!(out.to_vec()?, sums_of_1024_numbers());
    Ok(())
}

fn so_does_one_that_another_kernel_chose() -> Outcome {
    let mut out = gpu().zeros::<u32>(70)?;
    // SAFETY: one work-item writes the static, and the launches are on one stream.
    unsafe {
        launch!(leave_a_large_frame<<<1, 1>>>())?;
        launch!(call_what_was_left<<<1, 70>>>(&mut out))?;
    }
    assert_eq!(out.to_vec()?, sums_of_1024_numbers());
    Ok(())
}

fn a_stack_beyond_the_devices_limit_is_refused() -> Outcome {
    let (limit, outcome) = (
        gpu().properties().max_stack_bytes,
        map(descend_furthest(), &[40]),
    );
    if limit < 20_000 {
        assert_fails(
            outcome,
            &["descend_furthest", &limit.to_string(), "`stack_size`"],
        );
    } else {
        assert_eq!(outcome?, [descend(40, 0)]);
    }
    Ok(())
}

fn a_function_behind_a_pointer_reaches_lds_and_the_barrier() -> Outcome {
    let mut out = gpu().zeros::<usize>(200)?;
    launch!(mirror_through_a_pointer<<<2, 100>>>(&mut out))?;
    assert!(
        out.to_vec()?
            .into_iter()
            .eq((0..100).rev().chain((100..200).rev()))
    );
    Ok(())
}
