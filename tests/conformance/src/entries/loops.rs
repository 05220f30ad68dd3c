//! Loops and accesses that the fast entries reshape give what the host computes.

use entries_kernels::loops::{guarded_slots, in_place, look_up, rounds, strides, where_wanted};
use rockernel::launch;
use test_harness::{Outcome, Test, tests};

use super::unless_out_of_bounds;
use crate::support::gpu;

pub fn tests() -> Vec<Test> {
    tests![
        a_slice_is_strided_from_any_start_by_any_step,
        a_buffer_need_only_hold_what_the_data_asks_for,
        updates_in_place_keep_their_order_within_each_buffer,
        a_guarded_write_to_a_local_array_stays_in_it,
        a_float_of_any_size_becomes_the_hosts_index,
        a_loop_with_barriers_runs_any_number_of_rounds,
    ]
}

fn squares(len: u32) -> Vec<u32> {
    Vec::from_iter((1..=len).map(|number| number * number))
}

fn a_slice_is_strided_from_any_start_by_any_step() -> Outcome {
    let gpu = gpu();
    let mut out = gpu.zeros(40)?;
    for (x_len, y_len) in [(0, 3), (1, 1), (33, 90), (90, 37)] {
        let (x, y) = (squares(x_len), squares(y_len));
        for step in [1, 2, 7, 32, 89, 1 << 31, usize::MAX >> 1] {
            launch!(strides<<<1, 64>>>(&gpu.upload(&x)?, &gpu.upload(&y)?, step, &mut out))?;
            let expected = (0..40).map(|i| {
                let zipped = (i..x.len().min(y.len())).step_by(step);
                [
                    (i..x.len()).step_by(step).map(|k| x[k]).sum(),
                    (i..x.len()).step_by(5).take(step).map(|k| x[k]).sum(),
                    zipped.map(|k| k as u32 * x[k] + y[k]).sum::<u32>(),
                ]
            });
            assert_eq!(
                out.to_vec()?,
                Vec::from_iter(expected),
                "{x_len}, {y_len}, {step}"
            );
        }
    }
    Ok(())
}

fn a_buffer_need_only_hold_what_the_data_asks_for() -> Outcome {
    let gpu = gpu();
    let wanted = gpu.upload(&[1, 0, 1, 0])?;
    for (len, expected) in [
        (6, Some(vec![9, 0, 25, 0])),
        (5, Some(vec![9, 0, 25, 0])),
        (4, None),
    ] {
        let mut out = gpu.zeros(4)?;
        launch!(where_wanted<<<1, 32>>>(&wanted, &gpu.upload(&squares(len))?, 2, &mut out))?;
        assert_eq!(unless_out_of_bounds(out.to_vec())?, expected, "{len}");
    }
    Ok(())
}

fn updates_in_place_keep_their_order_within_each_buffer() -> Outcome {
    let gpu = gpu();
    for (other, expected_a, expected_b) in [(0, [11, 54], [53, 20]), (1, [11, 21], [26, 20])] {
        let (mut a, mut b) = (gpu.upload(&[1, 2])?, gpu.upload(&[10, 20])?);
        launch!(in_place<<<1, 1>>>(&mut a, &mut b, other))?;
        assert_eq!([a.to_vec()?, b.to_vec()?], [expected_a, expected_b]);
    }
    Ok(())
}

fn a_guarded_write_to_a_local_array_stays_in_it() -> Outcome {
    let gpu = gpu();
    let mut out = gpu.zeros(64)?;
    for key in 14..64 {
        let keys = [key, 3, key];
        launch!(guarded_slots<<<1, 64>>>(&gpu.upload(&keys)?, &mut out))?;
        let expected = (0..64).map(|i| i + 2 * (key ^ i) + (3 ^ i));
        assert_eq!(out.to_vec()?, Vec::from_iter(expected), "{key}");
    }
    Ok(())
}

fn a_float_of_any_size_becomes_the_hosts_index() -> Outcome {
    let gpu = gpu();
    let at = [
        0.9,
        2.5,
        3.0,
        -1.0,
        f32::NAN,
        4_294_967_296.0,
        1e30,
        f32::INFINITY,
    ];
    let mut out = gpu.zeros(at.len())?;
    launch!(look_up<<<1, 32>>>(&gpu.upload(&at)?, &gpu.upload(&squares(3))?, &mut out))?;
    let expected = [
        [1, 1],
        [9, 9],
        [0, 9],
        [1, 1],
        [1, 1],
        [0, 9],
        [0, 9],
        [0, 9],
    ];
    assert_eq!(out.to_vec()?, expected);
    Ok(())
}

fn a_loop_with_barriers_runs_any_number_of_rounds() -> Outcome {
    let gpu = gpu();
    let mut out = gpu.zeros(64)?;
    for steps in [0, 1, 3, 4, 5, 8, 11] {
        let rows = squares(64 * steps);
        launch!(rounds<<<1, 64>>>(&gpu.upload(&rows)?, steps, &mut out))?;
        let mut expected = Vec::from_iter(0..64);
        for row in rows.chunks(64) {
            expected.rotate_left(1);
            expected
                .iter_mut()
                .zip(row)
                .for_each(|(value, added)| *value += added);
        }
        assert_eq!(out.to_vec()?, expected, "{steps}");
    }
    Ok(())
}
