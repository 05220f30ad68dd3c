//! Bounds checks that move to the launch, and indices in 32 bits.

use std::cell::Cell;
use std::cmp::Ordering;

use entries_kernels::indices::{self, Model};
use rockernel::{DeviceKind, Launch, emulator};
use test_harness::{Outcome, Test, tests};

use super::unless_out_of_bounds;
use crate::support::{gpu, random};

pub fn tests() -> Vec<Test> {
    tests![
        an_input_that_is_just_long_enough_passes_and_a_shorter_one_panics,
        a_flat_grid_that_covers_the_output_takes_the_fast_entry,
    ]
}

const LONGEST: usize = 300;

fn input() -> Vec<u32> {
    random(5).take(LONGEST).map(|bits| bits as u32).collect()
}

/// The output, unless an index is beyond `input`, and the least input that gives it.
fn expect(model: Model, input: &[u32], n: usize, len: usize) -> (Option<Vec<u32>>, usize) {
    let needed = Cell::new(0);
    let read = |k: usize| {
        needed.set(needed.get().max(k.saturating_add(1)));
        input.get(k).copied()
    };
    let output = (0..len).map(|i| model(&read, i, n)).collect();
    (output, needed.get().min(input.len()))
}

fn an_input_that_is_just_long_enough_passes_and_a_shorter_one_panics() -> Outcome {
    const LIMIT: usize = 1 << 32;
    let (gpu, host) = (gpu(), input());
    let input = gpu.upload(&host)?;
    // Grids that overshoot the output, fall short of it, and have a second axis.
    let launches = [(70, [2, 1]), (1, [1, 1]), (65, [1, 1]), (70, [1, 2])];
    for (kernel, model) in indices::all() {
        for n in [0, 1, 3, 9, 70, LIMIT - 1, LIMIT + 3, usize::MAX] {
            for (len, grid) in launches {
                let needed = expect(model, &host, n, len).1;
                for have in [needed, needed.saturating_sub(1)] {
                    let mut out = gpu.zeros(len)?;
                    kernel.launch(Launch::new(grid, 64), &input.view(..have)?, n, &mut out)?;
                    assert_eq!(
                        unless_out_of_bounds(out.to_vec())?,
                        expect(model, &host[..have], n, len).0,
                        "{kernel:?} on {have} elements, with n = {n}, {len} outputs and grid {grid:?}"
                    );
                }
            }
        }
    }
    Ok(())
}

/// So the test above does run both entries. Only the emulator can tell them apart.
fn a_flat_grid_that_covers_the_output_takes_the_fast_entry() -> Outcome {
    let gpu = match gpu() {
        gpu if gpu.properties().kind == DeviceKind::Emulator => gpu,
        _ => match rockernel::Device::open("emu:gfx1100") {
            Ok(gpu) => gpu,
            Err(error) => return test_harness::not_run(error.to_string()),
        },
    };
    let (probe, _) = indices::all().next().ok_or("no kernels")?;
    if let Err(rockernel::Error::NoCode { .. }) = probe.attributes(&gpu) {
        return test_harness::not_run(
            "it counts instructions in the emulator, and gfx1100 was not built",
        );
    }
    let is_on = rockernel_settings::are_fast_entries_on();
    let (input, mut out) = (gpu.upload(&input())?, gpu.zeros(70)?);
    for (kernel, _) in indices::all() {
        let n = match kernel.name().rsplit("::").next() {
            Some("scaled") => 3,
            Some("signed") => 0,
            _ => 70,
        };
        let mut executed = |grid: [u32; 2]| -> Outcome<u64> {
            let launch = || kernel.launch(Launch::new(grid, 64), &input, n, &mut out);
            Ok(emulator::profile(&gpu, launch)?[0]
                .total
                .instructions
                .total())
        };
        let (flat, tall) = (executed([2, 1])?, executed([1, 2])?);
        let expected = if is_on {
            Ordering::Less
        } else {
            Ordering::Equal
        };
        assert_eq!(
            flat.cmp(&tall),
            expected,
            "{kernel:?}: {flat} and {tall} instructions"
        );
    }
    Ok(())
}
