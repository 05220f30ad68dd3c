//! Arrays and parallel algorithms for GPUs, written in [`rockernel`].
//!
//! A function's first argument says where it runs: on a [`Stream`](rockernel::Stream), or on a
//! [`Device`](rockernel::Device)'s default one. Like a launch it only queues work, unless it returns
//! a value to the host. Its output comes last, except in [`copy`], which has the order of
//! [`Stream::copy`](rockernel::Stream::copy).
//!
//! ```
//! use rockernel_algorithms::{Array, sum, transpose};
//!
//! let gpu = rockernel::Device::auto()?;
//! let matrix = Array::new(gpu.upload(&[1, 2, 3, 4, 5, 6])?, &[2, 3])?;
//! assert_eq!(transpose(&gpu, &matrix)?.to_vec()?, [1, 4, 2, 5, 3, 6]);
//! assert_eq!(sum(&gpu, &matrix.index_axis(0, 1)?)?, 15);
//! # Ok::<(), rockernel_algorithms::Error>(())
//! ```
//!
//! The common types work as they are. For your own, a kernel crate defines functions with
//! [`elementwise!`] and builds the kernels of an [`Operator`] with [`instantiate!`].

#![cfg_attr(not(host), no_std)]

rockernel::module!();

mod kernels;
mod macros;
mod operator;
mod random;

pub use operator::{Max, Min, Operator, Sum};
pub use random::{Normal, Philox, Uniform};

// The GPU build leaves the rest out. A macro for the attribute would hide the files from rustfmt.
#[cfg(host)]
mod array;
#[cfg(host)]
mod error;
#[cfg(host)]
mod expression;
#[cfg(host)]
mod gemm;
#[cfg(host)]
mod gemv;
#[cfg(host)]
mod histogram;
#[cfg(host)]
mod moves;
#[cfg(host)]
mod number;
#[cfg(host)]
mod real;
#[cfg(host)]
mod reduce;
#[cfg(host)]
mod scan;
#[cfg(host)]
mod sort;
#[cfg(host)]
mod sparse;
#[cfg(host)]
mod stream;
#[cfg(host)]
mod units;
#[cfg(host)]
mod walk;

#[cfg(host)]
pub use self::{
    array::{Array, ArrayView, ArrayViewMut, AsArray, AsArrayMut},
    error::{Error, Result},
    expression::{Current, Expression, Operand},
    gemm::{Factor, gemm, matmul},
    gemv::gemv,
    histogram::{Sample, histogram},
    moves::{IndexType, copy, gather, reverse, scatter, transpose},
    number::Number,
    random::fill::{fill_normal, fill_uniform},
    real::Real,
    reduce::widening::{Integer, widening_sum, widening_sum_axis},
    reduce::{Reduce, argmax, argmin, dot, max, min, reduce, sum},
    reduce::{argmax_axis, argmin_axis, dot_axis, reduce_axis},
    scan::{Scan, compact, exclusive_scan, inclusive_scan},
    scan::{exclusive_scan_in_place, inclusive_scan_in_place},
    sort::{sort, sort_by_key, sort_descending, sort_pairs, sort_pairs_descending},
    sparse::{Csr, spmv},
    stream::AsStream,
};

/// What the macros expand to. Nothing here is stable.
#[doc(hidden)]
pub mod __private {
    pub use crate::kernels::{GROUP, WAVES, fold::Plain, lookback::LEVELS, map, reduce, scan};
    #[cfg(host)]
    pub use crate::{reduce::Reduction, scan::Scanning};
}
