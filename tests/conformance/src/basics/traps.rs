//! Code that a careless build would get silently wrong.

use basics_kernels::traps::*;
use rockernel::launch;
use test_harness::{Outcome, Test, assert_fails, tests};

use crate::support::{gpu, random, random_floats};

pub fn tests() -> Vec<Test> {
    tests![
        a_panic_without_side_effects_is_not_optimised_away,
        an_index_out_of_range_is_an_error_for_every_kind_of_array,
        identical_kernels_both_exist,
        a_product_and_a_sum_are_rounded_apart,
        the_remainder_of_floats_is_exact,
        slices_can_be_compared,
        a_carry_out_of_an_addition_to_a_sum_is_right,
        a_uniform_carry_ignores_the_lanes_that_do_not_run,
        each_way_into_a_join_brings_its_own_value,
        a_load_stays_above_a_barrier,
        a_select_and_a_branch_can_share_a_comparison,
        narrow_operands_give_the_hosts_results,
        an_array_on_the_stack_is_each_work_items_own,
        a_table_of_pointers_is_relocated,
        the_wave_size_is_that_of_the_arch,
    ]
}

fn a_panic_without_side_effects_is_not_optimised_away() -> Outcome {
    let mut x = [1u32; 200];
    launch!(unwrap_nonzero<<<2, 128>>>(&gpu().upload(&x)?))?;
    gpu().synchronize()?;
    x[70] = 0;
    launch!(unwrap_nonzero<<<2, 128>>>(&gpu().upload(&x)?))?;
    assert_fails(gpu().synchronize(), &["unwrap_nonzero", "panic"]);
    Ok(gpu().synchronize()?)
}

fn an_index_out_of_range_is_an_error_for_every_kind_of_array() -> Outcome {
    let (x, mut out) = (gpu().upload(&[10u32, 20, 30])?, gpu().zeros::<u32>(2)?);
    launch!(gather<<<1, 32>>>(&x, &gpu().upload(&[2, 3])?, &mut out))?;
    assert_fails(out.to_vec(), &["gather", "panic"]);
    for index in [2, 1 << 32, usize::MAX] {
        launch!(put<<<1, 1>>>(index, &mut out))?;
        assert_fails(out.to_vec(), &["put", "panic"]);
    }
    launch!(put_in_lds<<<1, 1>>>(8))?;
    assert_fails(gpu().synchronize(), &["put_in_lds", "panic"]);

    launch!(gather<<<1, 32>>>(&x, &gpu().upload(&[2, 0])?, &mut out))?;
    assert_eq!(out.to_vec()?, [30, 10]);
    Ok(())
}

fn identical_kernels_both_exist() -> Outcome {
    for twin in [twin_a, twin_b] {
        let mut out = gpu().zeros::<u32>(1)?;
        launch!(twin<<<1, 1>>>(&mut out))?;
        assert_eq!(out.to_vec()?, [7]);
    }
    Ok(())
}

fn a_product_and_a_sum_are_rounded_apart() -> Outcome {
    let floats = random_floats(7, 300);
    let x = floats.as_chunks::<3>().0;
    let mut out = gpu().zeros::<f32>(x.len())?;
    launch!(multiply_add<<<1, 128>>>(&gpu().upload(x)?, &mut out))?;
    assert!(
        x.iter().any(|[a, b, c]| a * b + c != a.mul_add(*b, *c)),
        "the inputs would not show fusing"
    );
    assert_eq!(
        out.to_vec()?,
        Vec::from_iter(x.iter().map(|[a, b, c]| a * b + c))
    );
    Ok(())
}

fn the_remainder_of_floats_is_exact() -> Outcome {
    let x = [
        [1e10f32, 3.0],
        [16_777_216.0, 0.1],
        [-5.5, 2.0],
        [3.0e38, 1e-38],
        [0.3, f32::INFINITY],
    ];
    let mut out = gpu().zeros::<f32>(x.len())?;
    launch!(remainder<<<1, 32>>>(&gpu().upload(&x)?, &mut out))?;
    assert_eq!(out.to_vec()?, x.map(|[a, b]| a % b));
    Ok(())
}

fn slices_can_be_compared() -> Outcome {
    let (a, b) = (b"a kernel in plain rust", b"a kernel of plane rust");
    let mut out = gpu().zeros::<i32>(a.len())?;
    launch!(compare<<<1, 32>>>(&gpu().upload(a)?, &gpu().upload(b)?, &mut out))?;
    assert_eq!(
        out.to_vec()?,
        Vec::from_iter((0..a.len()).map(|i| a[i..].cmp(&b[i..]) as i32))
    );
    Ok(())
}

fn an_array_on_the_stack_is_each_work_items_own() -> Outcome {
    let picks = Vec::from_iter(random(8).take(100).map(|bits| bits as u8 % 64));
    let mut out = gpu().zeros::<u32>(300)?;
    launch!(stack_array<<<2, 96>>>(&gpu().upload(&picks)?, &mut out))?;
    let count = |i: usize| {
        picks
            .iter()
            .filter(|pick| pick.wrapping_add(i as u8) == picks[0])
            .count() as u32
    };
    assert_eq!(out.to_vec()?, Vec::from_iter((0..300).map(count)));
    Ok(())
}

fn a_table_of_pointers_is_relocated() -> Outcome {
    let mut out = gpu().zeros::<u8>(3)?;
    launch!(last_letters<<<1, 32>>>(&mut out))?;
    assert_eq!(out.to_vec()?, b"een");
    Ok(())
}

fn the_wave_size_is_that_of_the_arch() -> Outcome {
    let mut out = gpu().zeros::<usize>(3)?;
    launch!(wave_size<<<1, 1>>>(&mut out))?;
    let [lanes, gfx, sm] = out.to_vec()?[..] else {
        unreachable!("three numbers")
    };
    let device = gpu().to_string();
    if gfx == 0 {
        assert!(
            lanes == 32 && sm >= 70 && device.contains("cuda"),
            "{lanes} lanes on sm_{sm}: {device}"
        );
    } else {
        assert!(
            sm == 0 && device.contains(&format!("gfx{gfx:x}")),
            "gfx{gfx:x} on {device}"
        );
        assert_eq!(lanes, if gfx < 0x1000 { 64 } else { 32 });
    }
    Ok(())
}

fn a_carry_out_of_an_addition_to_a_sum_is_right() -> Outcome {
    let words: Vec<_> = random(5).take(3 * 64).collect();
    let x: &[[u64; 3]] = words.as_chunks().0;
    let mut out = gpu().zeros(x.len())?;
    launch!(carries<<<1, 64>>>(&gpu().upload(x)?, &mut out))?;
    let expected: Vec<_> = x.iter().copied().map(checked_sums).collect();
    assert_eq!(out.to_vec()?, expected);
    Ok(())
}

fn each_way_into_a_join_brings_its_own_value() -> Outcome {
    let x = Vec::from_iter(0..1280);
    let mut out = gpu().zeros(x.len())?;
    launch!(joins<<<5, 256>>>(&gpu().upload(&x)?, &mut out))?;
    let expected = Vec::from_iter(x.into_iter().map(widened_unless_a_power));
    assert_eq!(out.to_vec()?, expected);
    Ok(())
}

fn a_load_stays_above_a_barrier() -> Outcome {
    let mut out = gpu().zeros(128)?;
    launch!(late_use<<<1, 128>>>(1000, &mut out))?;
    let expected = Vec::from_iter((0..128).map(|me| [me ^ 64, 1000]));
    assert_eq!(out.to_vec()?, expected);
    Ok(())
}

fn a_select_and_a_branch_can_share_a_comparison() -> Outcome {
    for (x, expected) in [(1.0, [200, 0]), (3.0, [30, 1])] {
        let mut out = gpu().zeros(2)?;
        launch!(select_and_branch<<<1, 1>>>(x, 4.0, 10, 20, &mut out))?;
        assert_eq!(out.to_vec()?, expected);
    }
    Ok(())
}

fn narrow_operands_give_the_hosts_results() -> Outcome {
    let words = Vec::from_iter(random(6).take(3 * 4096).map(|bits| bits as u32));
    let mut x = words.as_chunks::<3>().0.to_vec();
    // Division through `f32` goes wrong for the greatest dividends and small divisors.
    x.extend((0..4096).map(|i: u32| [!((i % 16) << 8), i / 16, (i / 16) << 20]));
    let (input, mut out, mut with_dot) = (
        gpu().upload(&x)?,
        gpu().zeros(x.len())?,
        gpu().zeros(x.len())?,
    );
    launch!(narrow<<<32, 256>>>(&input, &mut out))?;
    launch!(narrow_with_dot<<<32, 256>>>(&input, &mut with_dot))?;
    for ((x, out), with_dot) in x.into_iter().zip(out.to_vec()?).zip(with_dot.to_vec()?) {
        let [a, b, _] = x.map(|word| word.to_le_bytes().map(|byte| i64::from(byte as i8)));
        let dot: i64 = a.iter().zip(b).map(|(a, b)| a * b).sum();
        assert_eq!(out, narrow_arithmetic(x), "for {x:x?}");
        assert_eq!(with_dot, [out[4], dot as u64], "for {x:x?}");
    }
    Ok(())
}

fn a_uniform_carry_ignores_the_lanes_that_do_not_run() -> Outcome {
    let mut out = gpu().zeros::<u32>(1)?;
    for (limit, expected) in [(0.0, 30), (2.0, 31)] {
        launch!(uniform_carry<<<1, 1>>>(10, 20, limit, 0, &mut out))?;
        assert_eq!(out.to_vec()?, [expected]);
    }
    Ok(())
}
