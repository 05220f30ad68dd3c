//! Choosing and launching the kernel of a product.

use rockernel::matrix::Element;
use rockernel::{Bits, DeviceKind, Launch, Listed, Stream, View, ViewMut};

use super::chunks::{self, is_by_rows};
use crate::kernels::divisor::Divisor;
use crate::kernels::gemm::{Plan, cores, plain};
use crate::kernels::memory::Wide;
use crate::kernels::scalar::{Scalar, Stored};
use crate::stream::workgroups;
use crate::{ArrayView, ArrayViewMut, Result};

/// `c = alpha × a × b + beta × c`, for shapes that match and a `c` that is not empty.
#[allow(missing_debug_implementations, reason = "users cannot name it")]
pub struct Product<'a, T, C, S> {
    pub(super) stream: &'a Stream,
    pub(super) scale: [S; 2],
    pub(super) a: ArrayView<'a, T>,
    pub(super) b: ArrayView<'a, T>,
    pub(super) c: ArrayViewMut<'a, C>,
}

/// The rows of squares in a band.
const BAND: usize = 8;

impl<'a, T: Bits, C: Bits, S: Scalar> Product<'a, T, C, S> {
    /// The squares down and across the result.
    fn squares(&self, size: [usize; 2]) -> [usize; 2] {
        [0, 1].map(|axis| self.c.shape()[axis].div_ceil(size[axis]))
    }

    /// Large squares are faster, if there are enough to keep every compute unit busy.
    fn keeps_busy(&self, size: [usize; 2]) -> bool {
        let [down, across] = self.squares(size);
        down * across >= self.stream.device().properties().compute_units as usize
    }

    fn plan(&self, size: [usize; 2], depth: usize) -> (Plan, Launch<'a>) {
        let [down, across] = self.squares(size);
        let bands = down.div_ceil(BAND);
        let band = down.div_ceil(bands);
        let plan = Plan {
            band: Divisor::new(band),
            across: Divisor::new(across),
            down,
            steps: self.a.shape()[1].div_ceil(depth).max(1),
        };
        (plan, workgroups(self.stream, bands * band * across))
    }

    fn in_chunks(
        self,
        [a, b]: [ArrayView<'_, T>; 2],
        work: impl FnOnce(
            &View<'_, Wide, 2>,
            &View<'_, Wide, 2>,
            &mut ViewMut<'_, Wide, 2>,
        ) -> rockernel::Result<()>,
    ) -> Result<()> {
        let (stream, reads) = (self.stream, self.scale[1] != S::ZERO);
        chunks::read(stream, a, |a| {
            chunks::read(stream, b, |b| {
                chunks::write(stream, self.c, reads, |mut c| Ok(work(&a, &b, &mut c)?))
            })
        })
    }
}

impl<T: Scalar + Stored<T>> Product<'_, T, T, T> {
    pub(super) fn plain<const K: usize, const R: usize>(self) -> Result<()>
    where
        plain::MultiplyInstance<T, K, R>: Listed,
    {
        let (plan, launch) = self.plan([plain::TEAM * R * K; 2], plain::BLOCK / (plain::TEAM * R));
        let (scale, factors) = (self.scale, [self.a.t(), self.b]);
        self.in_chunks(factors, |a, b, c| {
            plain::multiply::<T, K, R>().launch(launch, plan, scale, a, b, c)
        })
    }
}

impl Product<'_, f32, f32, f32> {
    pub(super) fn single(self) -> Result<()> {
        match self.keeps_busy([plain::TEAM * 2 * 4; 2]) {
            true => self.plain::<4, 2>(),
            false => self.plain::<4, 1>(),
        }
    }
}

impl<T: Element + Stored<f32>, C: Bits> Product<'_, T, C, f32> {
    pub(super) fn on_cores(self) -> Result<()>
    where
        cores::MultiplyInstance<T>: Listed,
        cores::MultiplyDeepInstance<T, 0>: Listed,
        cores::MultiplyDeepInstance<T, 1>: Listed,
        cores::MultiplyTallInstance<T>: Listed,
    {
        let gpu = self.stream.device().properties();
        let [deep_bytes, tall_bytes] =
            [cores::lds_len(cores::DEEP), cores::TALL_LDS_LEN].map(|len| len * size_of::<T>());
        let fits = |bytes| gpu.kind == DeviceKind::Cuda && gpu.max_shared_bytes as usize >= bytes;
        let (deep, two_squares) = (fits(deep_bytes), [2 * cores::SIDE, cores::SIDE]);
        let transposed = !(deep && is_by_rows(self.b));
        let tall = transposed
            && fits(tall_bytes)
            && self.c.shape()[0] > cores::SIDE
            && self.keeps_busy(two_squares);
        let ((plan, launch), bytes) = match (tall, deep) {
            (true, _) => (self.plan(two_squares, cores::DEEP), tall_bytes),
            (_, true) => (self.plan([cores::SIDE; 2], cores::DEEP), deep_bytes),
            _ => (self.plan([cores::SIDE; 2], cores::DEPTH), 0),
        };
        let launch = launch.shared(bytes);
        let job = cores::Job {
            plan,
            scale: self.scale,
            full_precision: (size_of::<C>() == size_of::<f32>()).into(),
        };
        let factors = [self.a, if transposed { self.b.t() } else { self.b }];
        self.in_chunks(factors, |a, b, c| match (tall, deep, transposed) {
            (true, ..) => cores::multiply_tall::<T>().launch(launch, job, a, b, c),
            (_, true, false) => cores::multiply_deep::<T, 0>().launch(launch, job, a, b, c),
            (_, true, true) => cores::multiply_deep::<T, 1>().launch(launch, job, a, b, c),
            _ => cores::multiply::<T>().launch(launch, job, a, b, c),
        })
    }
}
