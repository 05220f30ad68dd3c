//! Hints and limits for tuning, none of which may change a result.

use language_kernels::tuning::*;
use rockernel::launch;
use test_harness::{Outcome, Test, assert_fails, tests};

use crate::support::{gpu, random, random_floats};

pub fn tests() -> Vec<Test> {
    tests![
        hinted_loops_run_each_iteration_once,
        hinted_loops_keep_their_checks_and_the_lanes_of_each_iteration,
        nontemporal_accesses_move_the_same_data_with_the_same_checks,
        a_kernel_that_is_short_of_registers_keeps_its_values,
    ]
}

fn words(len: usize) -> Vec<u32> {
    random(21).take(len).map(|bits| bits as u32).collect()
}

fn hinted_loops_run_each_iteration_once() -> Outcome {
    let seeds = words(32);
    let mut values = gpu().upload(&seeds)?;
    launch!(constant_loops<<<1, 32>>>(&mut values))?;
    let expected = seeds.into_iter().map(|seed| {
        let value = (0..300).fold(seed, |value, _| value.reverse_bits().wrapping_add(seed));
        let value = (0..300).fold(value, |value, _| value.wrapping_add(value.count_ones()));
        (0..4).fold(value, |value, _| value.wrapping_add(value.leading_zeros()))
    });
    assert_eq!(values.to_vec()?, Vec::from_iter(expected));
    Ok(())
}

fn hash(words: impl Iterator<Item = u32>) -> u32 {
    words.fold(1, |hash, word| hash.wrapping_mul(31) ^ word)
}

fn hinted_loops_keep_their_checks_and_the_lanes_of_each_iteration() -> Outcome {
    let host = words(13);
    let counts = Vec::from_iter((0..32).map(|lane| lane * 5 % 14));
    let x = gpu().upload(&host)?;
    let on_device = gpu().upload(&counts)?;
    let mut out = gpu().zeros(32)?;
    launch!(uneven_loops<<<1, 32>>>(&x, &on_device, &mut out))?;

    let lanes_in = |iteration: u32| -> u32 {
        let lanes = (0..32).filter(|&lane| counts[lane] > iteration);
        lanes.map(|lane| 1 << lane).sum()
    };
    let expected = counts.iter().map(|&count| {
        let elements = hash(host[..count as usize].iter().copied());
        let lanes = hash((0..count).map(lanes_in));
        [elements, lanes, lanes]
    });
    assert_eq!(out.to_vec()?, Vec::from_iter(expected));

    launch!(uneven_loops<<<1, 32>>>(&x.view(..10)?, &on_device, &mut out))?;
    assert_fails(out.to_vec(), &["the len is 10 but the index is 10"]);
    Ok(())
}

fn nontemporal_accesses_move_the_same_data_with_the_same_checks() -> Outcome {
    const LEN: usize = 100;
    let floats = random_floats(22, 4 * LEN);
    let host_bytes = Vec::from_iter(words(LEN).into_iter().map(|word| word as u8));
    let x = gpu().upload(&floats)?;
    let bytes = gpu().upload(&host_bytes)?;
    let start = u64::from(u32::MAX);
    // The first grid has a work-item for each chunk, and the second has to loop.
    for grid in [4, 1] {
        let mut doubled = gpu().zeros::<f32>(4 * LEN)?;
        let mut totals = gpu().upload(&[start; LEN])?;
        launch!(streaming<<<grid, 32>>>(&bytes, &x, &mut doubled, &mut totals))?;
        assert_eq!(
            doubled.to_vec()?,
            Vec::from_iter(floats.iter().map(|x| 2.0 * x))
        );
        let sums = host_bytes.iter().map(|&byte| start + u64::from(byte));
        assert_eq!(totals.to_vec()?, Vec::from_iter(sums));

        launch!(streaming<<<grid, 32>>>(&bytes, &x, &mut doubled, &mut totals.view_mut(..LEN - 1)?))?;
        assert_fails(gpu().synchronize(), &["the len is 99 but the index is 99"]);
    }
    Ok(())
}

fn a_kernel_that_is_short_of_registers_keeps_its_values() -> Outcome {
    let host = words(64 * 72);
    let (host, _) = host.as_chunks::<72>();
    let mut rows = gpu().upload(host)?;
    launch!(crowded<<<1, 64>>>(&mut rows))?;
    assert_eq!(rows.to_vec()?, Vec::from_iter(host.iter().copied().rev()));
    Ok(())
}
