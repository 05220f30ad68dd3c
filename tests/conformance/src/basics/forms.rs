//! Code for which LLVM would choose an instruction form that the hardware runs otherwise than LLVM believes.
//! The toolchain tests look for those forms in the code of the archs that are not emulated.

use basics_kernels::forms::*;
use rockernel::{f16, launch};
use test_harness::{Outcome, Test, tests};

use crate::support::{gpu, random, random_floats};

pub fn tests() -> Vec<Test> {
    tests![
        a_neighbours_value_can_be_the_second_operand,
        a_uniform_zero_has_64_zeros,
        an_outer_product_is_whole,
        a_constant_pair_may_end_in_zero,
        a_dot_product_adds_a_negated_sum,
        operations_that_are_issued_in_pairs_give_the_hosts_results,
        a_barrier_at_the_top_of_a_loop_sees_the_last_store,
        fused_products_of_halves_are_exact_on_small_integers,
    ]
}

/// RDNA 3's dot product can be off in its last bits, even on small integers.
fn assert_near(got: &[f32], expected: &[f32]) {
    let is_near = |(got, expected): (&f32, &f32)| (got - expected).abs() < 1e-4;
    assert!(
        got.iter().zip(expected).all(is_near),
        "{got:?}, not {expected:?}"
    );
}

fn a_neighbours_value_can_be_the_second_operand() -> Outcome {
    let x = Vec::from_iter(random(1).take(64).map(|bits| bits as u32));
    let mut out = gpu().zeros(64)?;
    launch!(with_neighbour<<<1, 64>>>(&gpu().upload(&x)?, &mut out))?;
    for (i, got) in out.to_vec()?.into_iter().enumerate() {
        let other = x[i ^ 1];
        let expected = [
            x[i].wrapping_sub(other),
            x[i].wrapping_shl(other ^ 1),
            x[i].wrapping_shr(other ^ 2),
            (x[i] as i32).wrapping_shr(other ^ 3) as u32,
        ];
        assert_eq!(got, expected, "lane {i}");
    }
    Ok(())
}

fn a_uniform_zero_has_64_zeros() -> Outcome {
    for x in [0.0, 1.0, 5e-324] {
        let mut out = gpu().zeros(2)?;
        launch!(count_zeros<<<1, 1>>>(&gpu().upload(&[x, 1.0, 1.0])?, &mut out))?;
        let bits = f64::to_bits(x);
        assert_eq!(out.to_vec()?, [bits.leading_zeros(), bits.trailing_zeros()]);
    }
    Ok(())
}

fn an_outer_product_is_whole() -> Outcome {
    let mut c = gpu().upload(&[[1.0f32; 4]])?;
    launch!(outer_product<<<1, 1>>>(&gpu().upload(&[[2.0, 3.0]])?, &gpu().upload(&[[5.0, 7.0]])?, &mut c))?;
    assert_eq!(c.to_vec()?, [[11.0, 16.0, 15.0, 22.0]]);
    Ok(())
}

fn a_constant_pair_may_end_in_zero() -> Outcome {
    let x = [[1.0, 2.0], [4.0, 8.0], [16.0, 32.0]].map(|pair| pair.map(f16::from_f32));
    let mut y = gpu().zeros(1)?;
    launch!(filter<<<1, 1>>>(&gpu().upload(&x)?, &mut y))?;
    assert_near(&y.to_vec()?[0], &[2.75, 11.0]);
    Ok(())
}

fn a_dot_product_adds_a_negated_sum() -> Outcome {
    let x = [[1.0, 2.0].map(f16::from_f32); 2];
    let mut y = gpu().upload(&[3.0, -3.0])?;
    launch!(dot_minus_sum<<<1, 2>>>(&gpu().upload(&x)?, &mut y))?;
    assert_near(&y.to_vec()?, &[2.0, 8.0]);
    Ok(())
}

fn operations_that_are_issued_in_pairs_give_the_hosts_results() -> Outcome {
    let floats = random_floats(2, 8 * 64);
    let (rows, _) = floats.as_chunks::<8>();
    let mut x = gpu().upload(rows)?;
    launch!(dual_issue<<<1, 64>>>(&mut x))?;
    assert_eq!(x.to_vec()?, Vec::from_iter(rows.iter().copied().map(mixed)));
    Ok(())
}

fn a_barrier_at_the_top_of_a_loop_sees_the_last_store() -> Outcome {
    let mut tile = Vec::from_iter(0..128u32);
    for round in 0..9 {
        tile = Vec::from_iter((0..128).map(|me| tile[me ^ 64].wrapping_mul(round | 3)));
    }
    let mut out = gpu().zeros(128)?;
    launch!(relax<<<1, 128>>>(9, &mut out))?;
    assert_eq!(out.to_vec()?, tile);
    Ok(())
}

fn fused_products_of_halves_are_exact_on_small_integers() -> Outcome {
    let a = gpu().upload(&[[3.0, 8.0].map(f16::from_f32)])?;
    let b = gpu().upload(&[[8.0, 4.0].map(f16::from_f32)])?;
    let mut sums = gpu().upload(&[-1.0])?;
    launch!(fused_halves<<<1, 1>>>(&a, &b, &mut sums))?;
    assert_eq!(sums.to_vec()?, [55.0]);
    Ok(())
}
