//! Unrolled strides, rows, 32-bit addresses, and the checks that stay in a fast entry.

use entries_kernels::indices::mix;
use entries_kernels::shapes::*;
use rockernel::{Error, launch};
use test_harness::{Outcome, Test, tests};

use super::unless_out_of_bounds;
use crate::support::{gpu, random};

pub fn tests() -> Vec<Test> {
    tests![
        an_unrolled_stride_takes_each_element_once_and_in_order,
        rows_are_right_for_any_grid_and_panic_one_column_too_far,
        addresses_are_right_on_both_sides_of_four_gibibytes,
        a_check_on_data_names_its_index_and_its_work_item,
        iterating_over_a_local_array_takes_no_scratch,
    ]
}

fn words(len: usize) -> Vec<u32> {
    random(9).take(len).map(|bits| bits as u32).collect()
}

fn an_unrolled_stride_takes_each_element_once_and_in_order() -> Outcome {
    let (gpu, host) = (gpu(), words(700));
    let (x, mut out) = (gpu.upload(&host)?, gpu.zeros(64)?);
    for len in (0..21).flat_map(|turns| [32 * turns, 32 * turns + 1, 32 * turns + 31]) {
        let hash = |me: usize| {
            let over_grid = (me..len).step_by(64).map(|i| host[i]);
            let over_group = (me % 32..len).step_by(32).map(|i| host[i].wrapping_mul(3));
            over_grid.chain(over_group).fold(1, mix)
        };
        for grid in [[2, 1], [1, 2]] {
            launch!(strides<<<grid, 32>>>(&x.view(..len)?, &mut out))?;
            assert_eq!(
                out.to_vec()?,
                Vec::from_iter((0..64).map(hash)),
                "{len}, {grid:?}"
            );
        }
    }
    Ok(())
}

fn rows_are_right_for_any_grid_and_panic_one_column_too_far() -> Outcome {
    const PITCH: usize = 23;
    let (gpu, host) = (gpu(), words(PITCH * 9));
    let whole = gpu.upload(&host)?;
    // Both axes are covered exactly, with room to spare, or not at all.
    for grid in [
        [2, 2, 1],
        [3, 5, 1],
        [1, 2, 1],
        [2, 1, 1],
        [2, 1, 2],
        [2, 2, 2],
    ] {
        for (right, height) in [(0, 8), (3, 8), (4, 8), (0, 7), (u32::MAX, 8)] {
            let (input, mut out) = (whole.view_pitched(19, height, PITCH)?, gpu.zeros_2d(16, 8)?);
            out.fill(1)?;
            launch!(rows<<<grid, [8, 4]>>>(&input, right, &mut out))?;
            let at = |x: usize, y: usize| (x < 19 && y < height).then(|| host[y * PITCH + x]);
            let element = |i: usize| {
                let above = at(i % 16, (i / 16).wrapping_sub(1)).unwrap_or(7);
                Some(mix(mix(1, above), at(i % 16 + right as usize, i / 16)?))
            };
            let expected: Option<Vec<u32>> = (0..16 * 8).map(element).collect();
            assert_eq!(
                unless_out_of_bounds(out.to_vec())?,
                expected,
                "{grid:?}, {right}, {height}"
            );
        }
    }
    Ok(())
}

/// Only the pages that it touches take memory on the emulator.
fn addresses_are_right_on_both_sides_of_four_gibibytes() -> Outcome {
    const HALF: usize = 1 << 31;
    let gpu = gpu();
    if gpu.memory_usage()?.free < 3 * HALF {
        return test_harness::not_run("the device has less than 6 GiB free");
    }
    rockernel::emulator::ignoring(rockernel::emulator::Checks::ALL, || {
        let (mut x, mut out) = (gpu.alloc::<u16>(HALF + 8)?, gpu.zeros(3)?);
        for len in [HALF / 2 + 2, HALF - (1 << 17), HALF - 1, HALF, HALF + 8] {
            x.view_mut(len - 4..len)?
                .copy_from_slice(&[1, 20, 300, 4000])?;
            launch!(far<<<1, 32>>>(&x.view(..len)?, len - 4, &mut out))?;
            assert_eq!(out.to_vec()?, [21, 320, 4300], "{len}");
            x.view_mut(len - 4..len)?.fill(0)?;
        }
        drop(x);
        Ok(gpu.trim()?)
    })
}

fn a_check_on_data_names_its_index_and_its_work_item() -> Outcome {
    let gpu = gpu();
    let mut host: Vec<u32> = words(100 * 23).iter().map(|word| word % 10).collect();
    let (table, mut out) = (
        gpu.upload(&[0, 1, 4, 9, 16, 25, 36, 49, 64, 81])?,
        gpu.zeros(100)?,
    );
    // Each count takes another way through the loop's unrolled copies, and the last turn ends the buffer.
    for count in [1, 3, 4, 7, 8, 9, 12, 16, 23] {
        let host = &host[..100 * count];
        launch!(gather<<<2, 64>>>(&gpu.upload(host)?, &table, count, &mut out))?;
        let sums = host
            .chunks(count)
            .map(|own| own.iter().map(|index| index * index).sum());
        assert_eq!(out.to_vec()?, sums.collect::<Vec<u32>>(), "{count}");
    }

    host[70 * 23 + 13] = 10;
    launch!(gather<<<2, 64>>>(&gpu.upload(&host)?, &table, 23, &mut out))?;
    let Err(Error::Panic(panic)) = out.to_vec() else {
        return Err("the kernel did not panic".into());
    };
    assert_eq!(
        panic.message,
        "index out of bounds: the len is 10 but the index is 10"
    );
    assert_eq!((panic.workgroup, panic.workitem), ([1, 0, 0], [6, 0, 0]));
    Ok(())
}

fn iterating_over_a_local_array_takes_no_scratch() -> Outcome {
    let gpu = gpu();
    let mut out = gpu.upload(&[[1; 4]; 3])?;
    launch!(local_array<<<1, 32>>>(&mut out))?;
    assert_eq!(out.to_vec()?, [[1; 4], [1, 2, 3, 4], [1, 3, 5, 7]]);
    assert_eq!(local_array().attributes(&gpu)?.scratch_bytes, 0);
    Ok(())
}
