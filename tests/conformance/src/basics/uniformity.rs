//! Code that LLVM's AMD back end has got wrong for what it believed, or knew, to be the same in all lanes.

use basics_kernels::uniformity::*;
use rockernel::launch;
use test_harness::{Outcome, Test, tests};

use crate::support::{gpu, random};

pub fn tests() -> Vec<Test> {
    tests![
        each_lane_loads_from_its_own_masked_index,
        a_masked_index_is_really_broadcast,
        a_masked_index_is_checked_in_each_lane,
        a_called_function_swaps_its_arrays,
        a_recursive_function_chooses_an_array_by_workgroup,
        float_atomics_round_once_for_each_lane,
        small_float_atomics_are_each_lost_on_a_large_total,
        float_atomics_in_lds_round_once_for_each_lane,
        each_lane_leaves_a_loop_with_its_own_carry,
        a_vote_after_a_loop_is_taken,
        an_atomic_knows_which_exit_each_lane_took,
        a_uniform_load_may_have_three_words,
        a_select_and_a_branch_test_one_loaded_byte,
    ]
}

fn rows(len: u32) -> Vec<u32> {
    (0..len).map(|i| i % 4).collect()
}

fn each_lane_loads_from_its_own_masked_index() -> Outcome {
    let table = gpu().upload(&Vec::from_iter(0..128))?;
    let mut out = gpu().zeros(128)?;
    launch!(masked_load<<<1, 128>>>(&gpu().upload(&rows(128))?, &table, &mut out))?;
    assert_eq!(
        out.to_vec()?,
        Vec::from_iter((0..128).map(|i| i & (i % 4 * 64)))
    );
    Ok(())
}

fn a_masked_index_is_really_broadcast() -> Outcome {
    let mut out = gpu().zeros(128)?;
    launch!(masked_broadcast<<<1, 128>>>(&gpu().upload(&rows(128))?, &mut out))?;
    // The first lane of every wave has the row 0.
    assert_eq!(out.to_vec()?, [0; 128]);
    Ok(())
}

fn a_masked_index_is_checked_in_each_lane() -> Outcome {
    let mut whole = gpu().zeros::<u32>(256)?;
    launch!(masked_store<<<1, 256>>>(&gpu().upload(&rows(256))?, &mut whole.view_mut(..130)?))?;
    let whole = whole.to_vec()?;
    assert_eq!(
        Vec::from_iter((0..256).filter(|&i| whole[i] != 0)),
        [0, 64, 128]
    );
    Ok(())
}

fn a_called_function_swaps_its_arrays() -> Outcome {
    let mut out = gpu().zeros(3)?;
    launch!(swap_buffers<<<1, 64>>>(5, &mut out))?;
    assert_eq!(out.to_vec()?, [0, 1, 2].map(|i| Swapping.run(i, 5)));
    Ok(())
}

fn a_recursive_function_chooses_an_array_by_workgroup() -> Outcome {
    let mut out = gpu().zeros(100)?;
    launch!(choose_by_group<<<2, 50>>>(1, &mut out))?;
    assert_eq!(
        out.to_vec()?,
        Vec::from_iter((0..100).map(|i| descend(1, &|| i / 50, i)))
    );
    Ok(())
}

/// All lanes add the same, so every order gives one sum.
fn float_atomics_round_once_for_each_lane() -> Outcome {
    // The second total comes back from near the least `f32`, though 64 steps at once would overflow.
    for (step, start) in [(0.1f32, 0.0f32), (1e37, 3.3e38)] {
        let mut narrow = gpu().upload(&[-start, start])?;
        let mut wide = gpu().zeros(1)?;
        launch!(add_to_totals<<<1, 64>>>(step, &mut narrow, &mut wide))?;
        let total = (0..64).fold(-start, |sum, _| sum + step);
        assert_eq!(narrow.to_vec()?, [total, -total]);
        assert_eq!(
            wide.to_vec()?,
            [(0..64).fold(0.0, |sum, _| sum + f64::from(step) / 3.0)]
        );
    }
    Ok(())
}

/// Each step is under half of the total's last place, in whatever order they come.
fn small_float_atomics_are_each_lost_on_a_large_total() -> Outcome {
    let steps = Vec::from_iter((0..64).map(|i| 1.0 + i as f32 / 64.0));
    let mut total = gpu().upload(&[1e8f32])?;
    launch!(add_each_to_total<<<1, 64>>>(&gpu().upload(&steps)?, &mut total))?;
    assert_eq!(
        total.to_vec()?,
        [steps.iter().fold(1e8, |sum, step| sum + step)]
    );
    Ok(())
}

fn float_atomics_in_lds_round_once_for_each_lane() -> Outcome {
    let mut out = gpu().zeros(1)?;
    launch!(add_in_lds<<<1, 64>>>(0.1, &mut out))?;
    assert_eq!(out.to_vec()?, [(0..64).fold(0.0f32, |sum, _| sum + 0.1)]);
    Ok(())
}

fn each_lane_leaves_a_loop_with_its_own_carry() -> Outcome {
    let x = Vec::from_iter(random(1).zip(random(2)).take(256).map(|(a, b)| [a, b >> 2]));
    let mut out = gpu().zeros(x.len())?;
    launch!(carries_after_loops<<<2, 128>>>(&gpu().upload(&x)?, &mut out))?;
    assert_eq!(
        out.to_vec()?,
        Vec::from_iter(x.into_iter().map(carry_after_a_loop))
    );
    Ok(())
}

fn a_vote_after_a_loop_is_taken() -> Outcome {
    let mut out = gpu().zeros(64)?;
    launch!(vote_after_a_loop<<<1, 64>>>(&gpu().upload(&rows(64))?, 0, &mut out))?;
    // The first lane of every wave leaves after round 0, which is even.
    assert_eq!(out.to_vec()?, [3; 64]);
    Ok(())
}

fn an_atomic_knows_which_exit_each_lane_took() -> Outcome {
    let starts = gpu().upload(&Vec::from_iter(0..64))?;
    let ended: u32 = (0..64).map(|start| ends_in_time(start, 8)).sum();
    let mut total = gpu().zeros(1)?;
    let mut counts = gpu().zeros(2)?;
    launch!(add_by_exit<<<1, 64>>>(&starts, 8, &mut total))?;
    launch!(count_by_exit<<<1, 64>>>(&starts, 8, &mut counts))?;
    assert_eq!(
        [total.to_vec()?, counts.to_vec()?].concat(),
        [ended, 64 - ended, ended]
    );
    Ok(())
}

fn a_uniform_load_may_have_three_words() -> Outcome {
    let mut out = gpu().zeros(2)?;
    launch!(load_three_words<<<2, 1>>>(&gpu().upload(&[[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]])?, &mut out))?;
    assert_eq!(out.to_vec()?, [[2.0, 3.0, 4.0], [5.0, 6.0, 7.0]]);
    Ok(())
}

fn a_select_and_a_branch_test_one_loaded_byte() -> Outcome {
    let divisors = [0u8, 3, 128, 0];
    let mut out = gpu().zeros(256)?;
    launch!(remainders_by_group<<<4, 64>>>(&gpu().upload(&divisors)?, &mut out))?;
    let expected = (0..256).map(|i| {
        [0u8, 128, 0, 128].map(|dividend| dividend.checked_rem(divisors[i / 64]).unwrap_or(4))
    });
    assert_eq!(out.to_vec()?, Vec::from_iter(expected));
    Ok(())
}
