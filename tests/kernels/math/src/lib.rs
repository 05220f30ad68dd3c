//! Kernels for the tests of float math, half floats and integer instructions.

#![no_std]
#![allow(missing_docs, reason = "the tests say what each kernel is for")]

pub mod casts;
mod function;
pub mod halves;
pub mod integers;
pub mod nvidia;
pub mod options;
pub mod search;

use core::ops::Rem;

pub use function::{Function, apply};
use rockernel::math::fast;
use rockernel::prelude::*;

rockernel::module!();

#[kernel(workgroup_size = 128, instances(f32, f64))]
pub fn evaluate<T>(function: u32, x: &[T], y: &[T], out: Disjoint<T>)
where
    T: Float + Rem<Output = T> + From<i8>,
{
    for (i, out) in out {
        *out = apply(function, x[i], y[i]);
    }
}

/// The `fast` module's version of a [`Function`].
#[kernel]
pub fn approximate(function: u32, x: &[f32], y: &[f32], out: Disjoint<f32>) {
    macro_rules! choose {
        ($($name:ident $arguments:tt),*) => {
            match function {
                $(_ if function == Function::$name as u32 => fast::$name $arguments,)*
                _ => f32::NAN,
            }
        };
    }
    for (i, out) in out {
        let (x, y) = (x[i], y[i]);
        *out = choose!(
            recip(x),
            div(x, y),
            sqrt(x),
            rsqrt(x),
            exp2(x),
            exp(x),
            log2(x),
            ln(x),
            log10(x),
            powf(x, y),
            sin(x),
            cos(x),
            tan(x),
            tanh(x)
        );
    }
}

/// Powers with a variable exponent, then with the constants 5 and -2.
#[kernel]
pub fn integer_powers(x: &[f32], n: &[i32], out: Disjoint<[f32; 3]>) {
    for (i, out) in out {
        *out = [x[i].powi(n[i]), x[i].powi(5), x[i].powi(-2)];
    }
}

/// Calls C's math library, as some `no_std` crates do.
#[kernel]
pub fn c_library(x: &[f64], out: Disjoint<[f64; 4]>) {
    unsafe extern "C" {
        safe fn fmodf(x: f32, y: f32) -> f32;
        safe fn sinf(x: f32) -> f32;
        safe fn log(x: f64) -> f64;
        safe fn floor(x: f64) -> f64;
    }
    for (i, out) in out {
        let x = x[i];
        *out = [
            fmodf(x as f32, 3.0).into(),
            sinf(x as f32).into(),
            log(x),
            floor(x),
        ];
    }
}
