//! How far a loop is unrolled.

#[cfg(gpu)]
crate::marker::markers! {
    /// The loop around this call is to be unrolled by `factor`, or as far as it can be if that is 0.
    safe fn unroll_loop(factor: u32);
}

#[cfg(not(gpu))]
fn unroll_loop(_factor: u32) {}

/// Asks for the loop around this call to be unrolled wholly, like `#pragma unroll`.
///
/// Call it first in the body of a `for`, `while` or `loop`, or of a closure for `for_each`, `fold` and their kin. It
/// applies to the innermost loop around it once functions are inlined, and does nothing outside a loop or on the host.
/// Of several hints in one loop, the first counts.
///
/// A loop whose number of iterations is not a constant, or that would grow to many thousands of instructions, is
/// unrolled in part or left as it is. That is no error.
///
/// ```
/// use rockernel::hint;
///
/// fn polynomial(coefficients: &[f32; 64], x: f32) -> f32 {
///     let mut sum = 0.0;
///     for coefficient in coefficients {
///         hint::unroll();
///         sum = sum * x + coefficient;
///     }
///     sum
/// }
/// # assert_eq!(polynomial(&[1.0; 64], 1.0), 64.0);
/// ```
#[doc(alias("pragma", "pragma unroll"))]
#[inline(always)]
pub fn unroll() {
    unroll_loop(0);
}

/// Asks for the loop around this call to do `N` iterations at a time, like `#pragma unroll N`.
///
/// It goes where [`unroll`] does. `N` is from 1 to 1024, and need not divide the number of iterations. A loop with a
/// barrier or a wave operation may be left as it is, so that each lane stays in its own iteration.
///
/// ```
/// use rockernel::hint;
///
/// fn sum(values: &[u32]) -> u32 {
///     values.iter().fold(0, |sum, value| {
///         hint::unroll_by::<4>();
///         sum + value
///     })
/// }
/// # assert_eq!(sum(&[1, 2, 3, 4, 5]), 15);
/// ```
///
/// Any other `N` does not compile:
///
/// ```compile_fail,E0080
/// rockernel::hint::unroll_by::<0>();
/// ```
#[doc(alias("unroll_count", "pragma unroll N"))]
#[inline(always)]
pub fn unroll_by<const N: usize>() {
    const {
        assert!(
            N >= 1 && N <= 1024,
            "`unroll_by` takes a factor from 1 to 1024: to unroll a loop wholly, call `unroll()`"
        );
    }
    unroll_loop(N as u32);
}

/// Keeps the loop around this call from being unrolled, like `#pragma nounroll`.
///
/// It goes where [`unroll`] does, and saves code and registers. A local array that the loop's counter indexes then
/// stays in scratch memory.
///
/// ```
/// use rockernel::hint;
///
/// fn cube_root(x: f32, mut guess: f32) -> f32 {
///     for _ in 0..8 {
///         hint::no_unroll();
///         guess = (2.0 * guess + x / (guess * guess)) / 3.0;
///     }
///     guess
/// }
/// # assert!((cube_root(27.0, 4.0) - 3.0).abs() < 1e-5);
/// ```
#[doc(alias("nounroll", "pragma nounroll"))]
#[inline(always)]
pub fn no_unroll() {
    unroll_loop(1);
}
