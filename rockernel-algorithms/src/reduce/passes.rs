//! Cuts a reduction into launches.

use rockernel::{AsView, Bits, FixedSize, Kernel, Scatter, Stream, View, ViewMut};

use crate::Result;
use crate::kernels::GROUP;
use crate::kernels::divisor::Divisor;
use crate::kernels::memory::chunk_len;
use crate::kernels::order::Order;
use crate::kernels::reduce::{LOADS, Plan};
use crate::stream::workgroups;

/// A kernel that reduces elements of type `E` to results of type `S`.
pub type Reducer<E, S> =
    Kernel<(Plan, &'static [E], &'static [E], Scatter<'static, S>), FixedSize<GROUP, 1, 1>>;

/// Rows from this length on get a workgroup each.
const LONG_ROW: usize = 128;

/// How many workgroups, or else work-items, fill any GPU. These do not come from the device, so that
/// GPUs of one kind give the same sums, whatever their size.
const WORKGROUPS: usize = 4096;
const WORK_ITEMS: usize = 1 << 18;

/// The fewest and the most elements that a work-item adds in a row. The error of a float sum grows with it.
const RUN: [usize; 2] = [16, 1024];

/// Whose operator a reduction has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    /// This crate's, whose kernels write every result.
    BuiltIn,
    /// A program's own. It may panic and leave results unwritten, so those must start as zeros.
    Program,
}

/// A reduction of the middle axis of the shape `[outer, len, inner]`.
#[derive(Clone, Copy, Debug)]
pub struct Reduction<'a> {
    pub(crate) stream: &'a Stream,
    pub(crate) shape: [usize; 3],
    pub(crate) origin: Origin,
}

impl Reduction<'_> {
    /// Runs an operator's one kernel.
    ///
    /// # Errors
    ///
    /// If an allocation or a launch fails.
    pub fn run<T: Bits>(
        self,
        kernel: Reducer<T, T>,
        input: View<'_, T>,
        output: ViewMut<'_, T>,
    ) -> Result<()> {
        self.passes((kernel, kernel), Order::UNSIGNED, [input; 2], output)
    }

    /// Runs `first` on the inputs, and then `rest` on its results until each line has one.
    pub(crate) fn passes<E: Bits, S: Bits>(
        self,
        (first, rest): (Reducer<E, S>, Reducer<S, S>),
        order: Order,
        [x, y]: [View<'_, E>; 2],
        mut output: ViewMut<'_, S>,
    ) -> Result<()> {
        if output.is_empty() {
            return Ok(());
        }
        let [outer, len, inner] = self.shape;
        let by_workgroup = inner == 1 && len >= LONG_ROW;
        let part_len = if by_workgroup {
            let tile = GROUP * LOADS * chunk_len(size_of::<E>());
            let shortest = if len <= 4 * tile { len } else { tile };
            let even = len.div_ceil(WORKGROUPS.div_ceil(outer));
            even.clamp(shortest, RUN[1] * tile).next_multiple_of(tile)
        } else {
            len.div_ceil(WORK_ITEMS.div_ceil(outer * inner))
                .clamp(RUN[0], RUN[1])
        };
        let parts = len.div_ceil(part_len).max(1);
        let plan = Plan {
            len,
            inner: Divisor::new(inner),
            parts: Divisor::new(parts),
            part_len,
            by_workgroup: by_workgroup.into(),
            order,
        };
        let results = outer * parts * inner;
        let launch = workgroups(
            self.stream,
            results.div_ceil(if by_workgroup { 1 } else { GROUP }),
        );
        if parts == 1 {
            return Ok(first.launch(launch, plan, &x, &y, &mut output)?);
        }
        let mut partial = match self.origin {
            // SAFETY: the first pass writes each of its results.
            Origin::BuiltIn => unsafe { self.stream.alloc_uninit(results) }?,
            Origin::Program => self.stream.alloc(results)?,
        };
        first.launch(launch, plan, &x, &y, &mut partial)?;
        let shape = [outer, parts, inner];
        Self { shape, ..self }.passes((rest, rest), order, [partial.as_view(); 2], output)
    }
}
