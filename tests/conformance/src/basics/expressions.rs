//! Expressions that LLVM's back ends have computed wrongly, on every pair of their types' edge values.

use std::fmt::Debug;

use basics_kernels::expressions as kernels;
use rockernel::{Bits, Buffer, f16, launch};
use test_harness::{Outcome, Test, tests};

use crate::support::{gpu, random};

/// A type with values at which arithmetic tends to go wrong.
trait Edges: Bits + Debug {
    fn edges() -> Vec<Self>;
}

macro_rules! integer_edges {
    ($($ty:ty)*) => {$(
        impl Edges for $ty {
            fn edges() -> Vec<Self> {
                let small = [0, 1, 2, 3, 0x100, -1, -2, -3, -16, -256].map(|value: i64| value as Self);
                let ends = [Self::MIN, Self::MIN + 1, Self::MAX - 1, Self::MAX];
                let noise = random(Self::BITS.into()).take(18).map(|bits| bits as Self);
                small.into_iter().chain(ends).chain(noise).collect()
            }
        }
    )*};
}

integer_edges!(i8 u8 i16 i32 u32 i64);

macro_rules! float_edges {
    ($($ty:ty = $from:expr;)*) => {$(
        impl Edges for $ty {
            fn edges() -> Vec<Self> {
                let positive = [0.0, 1e-40, 1e-7, 0.3, 1.0, 2.0, 65504.0, 1e38, f32::INFINITY];
                positive.into_iter().flat_map(|value| [value, -value]).map($from).collect()
            }
        }
    )*};
}

float_edges! {
    f16 = f16::from_f32;
    f32 = f32::from;
    f64 = f64::from;
}

impl<T: Edges, const N: usize> Edges for [T; N] {
    /// Each edge in the first place, with the same one in the others and then with the same neighbour.
    fn edges() -> Vec<Self> {
        let edges = T::edges();
        let with_step = |first: usize, step: usize| {
            std::array::from_fn(|k| edges[(first + step * k.min(1)) % edges.len()])
        };
        let steps = [0, 1, edges.len() - 1];
        Vec::from_iter((0..edges.len()).flat_map(|first| steps.map(|step| with_step(first, step))))
    }
}

/// Compares as text, which tells the two zeros apart and makes all NaNs alike.
fn compare<A: Edges, B: Edges, Out: Bits + Debug>(
    host: fn(A, B) -> Out,
    launch: impl Fn(&Buffer<A>, &Buffer<B>, &mut Buffer<Out>) -> rockernel::Result<()>,
) -> Outcome {
    let pairs = A::edges()
        .into_iter()
        .flat_map(|a| B::edges().into_iter().map(move |b| (a, b)));
    let (a, b): (Vec<A>, Vec<B>) = pairs.unzip();
    let mut out = gpu().zeros(a.len())?;
    launch(&gpu().upload(&a)?, &gpu().upload(&b)?, &mut out)?;
    for ((a, b), got) in a.into_iter().zip(b).zip(out.to_vec()?) {
        assert_eq!(
            format!("{got:?}"),
            format!("{:?}", host(a, b)),
            "of {a:?} and {b:?}"
        );
    }
    Ok(())
}

fn negation_changes_only_the_sign_of_a_nan() -> Outcome {
    let mut x = gpu().upload(&[[0x7f80_0001, 0xffc0_1234].map(f32::from_bits)])?;
    launch!(kernels::negate_pairs<<<1, 1>>>(&mut x))?;
    assert_eq!(x.to_vec()?[0].map(f32::to_bits), [0xff80_0001, 0x7fc0_1234]);
    Ok(())
}

fn a_byte_that_is_compared_with_128_stays_unsigned() -> Outcome {
    let mut out = gpu().zeros(64)?;
    launch!(kernels::look_up_by_key<<<1, 64>>>(&mut out))?;
    let expected = (0..64).map(|i| kernels::look_up_twice(i as u32 % 3, i * 7));
    assert_eq!(out.to_vec()?, Vec::from_iter(expected));
    Ok(())
}

macro_rules! as_on_the_host {
    ($($name:ident)*) => {
        $(fn $name() -> Outcome {
            compare(kernels::$name::host, |a, b, out| {
                launch!(kernels::$name::each<<<a.len().div_ceil(64), 64>>>(a, b, out))
            })
        })*

        pub fn tests() -> Vec<Test> {
            tests![
                $($name,)*
                negation_changes_only_the_sign_of_a_nan,
                a_byte_that_is_compared_with_128_stays_unsigned,
            ]
        }
    };
}

as_on_the_host! {
    divide_words divide_shifted_longs divide_bytes divide_samples divide_nibbles divide_longs divide_pairs
    divide_three_bytes

    pack_shifted pack_extended pack_long pack_quotient pack_halves widen_upper_byte subtract_upper_byte
    upper_half_of_a_shift byte_of_a_shift

    divide_by_difference divide_by_sum multiply_scaled_sum multiply_fused_sum multiply_half_difference
    multiply_double_difference multiply_differences narrow_product narrow_negated_product narrow_products
    widen_factors add_a_tiny_constant subtract_a_bfloat

    leading_zeros_of_a_byte leading_zeros_of_a_half pair_with_negative_zero index_by_two_sizes
    negative_zero_before_a_half negative_zero_in_a_pair

    low_word_of_a_double low_byte_of_a_double low_halves_of_floats low_byte_of_a_half signed_low_word_of_a_double
    double_of_a_word

    widened_unless_negative widened_unless_positive widened_if_negative narrowed_unless_negative
    zero_if_widened_is_negative positive_or_negative_zero bits_of_a_settled_root widened_multiple
    larger_then_widened smaller_then_narrowed floor_unless_negative ceiling_unless_negative

    large_integer_through_half large_integer_times_half zero_added_around_a_maximum top_byte_twice
    extended_bytes_as_floats zero_added_before_a_maximum zero_added_before_a_half_minimum zero_added_before_a_choice

    scaled_mean_of_nothing scaled_double_mean_of_nothing scaled_half_mean_of_nothing

    subtract_from_a_late_zero subtract_a_double_from_a_late_zero subtract_from_a_late_zero_in_a_pair

    or_a_chosen_mask or_a_complement

    select_unless_equal clamp_a_magnitude fraction negate_medians
}
