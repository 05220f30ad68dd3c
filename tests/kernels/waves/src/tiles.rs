//! Matrix tiles, and chunks of LDS.

use rockernel::matrix::Layout::{ColumnMajor, RowMajor};
use rockernel::matrix::{Accumulator, Element, Layout, Left, Right};
use rockernel::prelude::*;

/// Where a tile is.
#[derive(Bits, Clone, Copy, Debug)]
#[repr(C)]
pub struct Place {
    pub start: usize,
    pub stride: usize,
    /// 0 or 1.
    pub column_major: usize,
}

impl Place {
    #[inline(always)]
    fn layout(self) -> Layout {
        match self.column_major {
            0 => RowMajor(self.stride),
            _ => ColumnMajor(self.stride),
        }
    }
}

/// Adds the product of two tiles in `factors` to one in `sums`, with the first wave.
#[kernel(workgroup_size = 64, instances(f16, bf16))]
pub fn product_from_global<T: Element>(at: [Place; 3], factors: &[T], sums: Scatter<f32>) {
    if wave::index() == 0 {
        let mut sum = Accumulator::load(sums, at[2].start, at[2].layout());
        sum.add_product(
            Left::load(factors, at[0].start, at[0].layout()),
            Right::load(factors, at[1].start, at[1].layout()),
        );
        sum.store(sums, at[2].start, at[2].layout());
    }
}

/// The same for factors that go through LDS. Each wave stores the product, one after the other.
#[kernel(workgroup_size = 64)]
pub fn product_from_shared(
    at: [Place; 2],
    factors: Chunks<bf16, 8>,
    sums: Scatter<f32>,
    #[shared] staged: Shared<bf16, 1024>,
) {
    for chunk in [workitem::local_index(), workitem::local_index() + 64] {
        staged.copy_async(chunk, &factors[chunk]);
    }
    workitem::commit_copies();
    workitem::wait_for_copies::<0>();
    workgroup::barrier();
    let mut sum = Accumulator::zero();
    sum.add_product(
        Left::load(staged, at[0].start, at[0].layout()),
        Right::load(staged, at[1].start, at[1].layout()),
    );
    sum.store(sums, 256 * wave::index(), RowMajor(16));
}

/// Builds all three tiles from formulas, and adds each element of the result to its cell.
#[kernel]
pub fn product_of_formulas(lanes: usize, cells: &[Atomic<f32>]) {
    let left = Left::from_fn(|row, column| f16::from_f32((3 * row + column) as f32));
    let right = Right::from_fn(|row, column| f16::from_f32(row as f32 - (column * column) as f32));
    let mut sum = Accumulator::from_fn(|row, column| (100 * row + column) as f32);
    if workitem::local_index() < lanes {
        sum.add_product(left, right);
        let changed = sum.map(|row, _, sum| 2.0 * sum + row as f32);
        changed.for_each(|row, column, sum| _ = cells[16 * row + column].fetch_add(sum));
    }
}

#[inline(never)]
fn add_ones(x: &[f32], sum: &mut Accumulator) {
    let one = f16::from_f32(x[wave::lane()]);
    sum.add_product(Left::from_fn(|_, _| one), Right::from_fn(|_, _| one));
}

/// Makes its products in a function, which has a check of its own.
#[kernel(workgroup_size = 64)]
pub fn product_in_a_function(x: &[f32], out: Scatter<f32>) {
    let mut sum = Accumulator::zero();
    add_ones(x, &mut sum);
    add_ones(x, &mut sum);
    if wave::index() == 0 {
        sum.store(out, 0, RowMajor(16));
    }
}

/// Each wave computes 32×32 of `a × bᵀ`, for 32 rows of `a` and of `b`, while the next step's part arrives.
#[kernel(workgroup_size = 64, instances(f16, bf16))]
pub fn pipelined<T: Element>(
    steps: usize,
    a: Chunks<T, 8>,
    b: Chunks<T, 8>,
    c: Scatter<f32>,
    #[shared] stages: Shared<T, 2048>,
) {
    let me = workitem::local_index();
    let fetch = |step: usize| {
        if step < steps {
            let from = (me / 2 * steps + step) * 2 + me % 2;
            stages.copy_async(step % 2 * 128 + me, &a[from]);
            stages.copy_async(step % 2 * 128 + 64 + me, &b[from]);
        }
        workitem::commit_copies();
    };
    let mut sums = [[Accumulator::zero(); 2]; 2];
    fetch(0);
    for step in 0..steps {
        fetch(step + 1);
        workitem::wait_for_copies::<1>();
        workgroup::barrier();
        let stage = step % 2 * 1024;
        for (i, sums) in sums.iter_mut().enumerate() {
            let left = Left::load(stages, stage + 256 * i, RowMajor(16));
            for (j, sum) in sums.iter_mut().enumerate() {
                sum.add_product(
                    left,
                    Right::load(stages, stage + 512 + 256 * j, ColumnMajor(16)),
                );
            }
        }
        workgroup::barrier();
    }
    for (i, sums) in sums.iter().enumerate() {
        for (j, sum) in sums.iter().enumerate() {
            sum.store(c, 1024 * wave::index() + 512 * i + 16 * j, RowMajor(32));
        }
    }
}

/// Fills LDS with chunks of `K` bytes, from global memory at any offset, from a local and by a plain
/// store. Then reads the chunks back in reverse.
#[kernel(workgroup_size = 32, instances(3, 4, 8, 48))]
pub fn chunks<const K: usize>(
    offset: usize,
    bytes: &[u8],
    out: Scatter<[u8; K]>,
    #[shared] staged: SharedSlice<u8>,
) {
    let me = workitem::local_index();
    staged.copy_async(me, &bytes[offset..].as_chunks::<K>().0[me]);
    staged.copy_async(32 + me, &[me as u8; K]);
    staged.set_chunk(64 + me, [!me as u8; K]);
    workitem::commit_copies();
    workitem::wait_for_copies::<0>();
    workgroup::barrier();
    for chunk in grid::stride(out.len()) {
        out.set(chunk, staged.get_chunk(out.len() - 1 - chunk));
    }
}
