//! Lengths above 2^32, whose results are known in closed form and are checked at a few places.
//!
//! That takes a real GPU. The emulator goes through the same steps on a few thousand elements.

use algorithms_kernels::expressions::quotient;
use rockernel::{Bits, Buffer, Device};
use rockernel_algorithms::{
    Array, ArrayView, Current, Sum, argmax, compact, exclusive_scan_in_place,
};
use rockernel_algorithms::{Philox, fill_uniform, gemm, gemv, matmul};
use rockernel_algorithms::{
    gather, histogram, reduce_axis, reverse, scatter, sort, sum, transpose,
};
use test_harness::{Outcome, Test, not_run, tests};

use crate::support::{is_real, on_each_device, same};

pub fn tests() -> Vec<Test> {
    tests![
        every_algorithm_reaches_the_far_end,
        products_and_fills_reach_the_far_end
    ]
}

/// Both ends, and the places around where 31 and 32 bits run out, or for a short buffer some others.
fn places(len: usize) -> [usize; 7] {
    let limit = 1 << len.ilog2();
    [
        0,
        1,
        limit / 2 + 5,
        limit - 1,
        limit,
        (limit + len) / 2,
        len - 1,
    ]
}

fn at_places<T: Bits + std::fmt::Debug>(
    buffer: &Buffer<T>,
    what: &str,
    expected: impl Fn(usize) -> T,
) -> Outcome {
    let element = |place| {
        same(
            &buffer.view(place..=place)?.to_vec()?,
            &[expected(place)],
            (what, place),
        )
    };
    places(buffer.len()).into_iter().try_for_each(element)
}

fn every_algorithm_reaches_the_far_end() -> Outcome {
    on_a_large_square(check)
}

fn products_and_fills_reach_the_far_end() -> Outcome {
    // Rows of whole chunks, so that the kernels work on the square itself.
    on_a_large_square(|gpu, rows| check_products(gpu, rows.next_multiple_of(4)))
}

fn on_a_large_square(check: fn(&Device, usize) -> Outcome) -> Outcome {
    on_each_device(|gpu, _| {
        // The pool still holds the last test's buffers.
        gpu.trim()?;
        match is_real(gpu) {
            false => check(gpu, 67),
            true if gpu.memory_usage()?.free < 48_000_000_000 => {
                not_run("it needs a GPU with 48 GB of memory")
            }
            true => check(gpu, 65_539),
        }
    })
}

/// Works on as many elements as a square with this many `rows` has.
fn check(gpu: &Device, rows: usize) -> Outcome {
    let len = rows * rows;
    let marked = places(len)[5];
    let mut words = gpu.alloc::<u32>(len)?;
    words.fill(3)?;
    quotient(3, Current).store(gpu, &mut words)?;
    at_places(&words, "an expression", |_| 1)?;
    assert_eq!(sum(gpu, &words)?, len as u32);
    let mut counts = gpu.zeros(2)?;
    histogram(gpu, &words, 0..=1, &mut counts)?;
    assert_eq!(counts.to_vec()?, [0, len as u64]);

    let (far, mut two) = (gpu.upload(&[marked])?, gpu.upload(&[2])?);
    scatter(gpu, &two, &far, &mut words)?;
    assert_eq!(argmax(gpu, &words)?, Some(marked));
    for (axis, line) in [marked % rows, marked / rows].into_iter().enumerate() {
        let sums = reduce_axis(gpu, &ArrayView::new(&words, &[rows, rows])?, axis, Sum)?;
        let expected = Vec::from_iter((0..rows).map(|i| rows as u32 + u32::from(i == line)));
        same(&sums.to_vec()?, &expected, axis)?;
    }

    // From here on each word is its index, modulo 2^32.
    words.fill(1)?;
    exclusive_scan_in_place(gpu, &mut words, 0, Sum)?;
    at_places(&words, "a scan", |place| place as u32)?;
    gather(gpu, &words, &far, &mut two)?;
    assert_eq!(two.to_vec()?, [marked as u32]);

    let matrix = Array::new(words, &[rows, rows])?;
    let mut other = transpose(gpu, &matrix)?.into_buffer();
    at_places(&other, "a transpose", |place| {
        (place % rows * rows + place / rows) as u32
    })?;
    let (mut words, mut flags) = (matrix.into_buffer(), gpu.alloc(len)?);
    flags.fill(1)?;
    flags.view_mut(1..2)?.fill(0)?;
    assert_eq!(compact(gpu, &words, &flags, &mut other)?, len - 1);
    other.view_mut(len - 1..)?.fill(len as u32)?;
    at_places(&other, "a compaction", |place| {
        (place + place.min(1)) as u32
    })?;
    drop((other, flags));

    reverse(gpu, &mut words)?;
    at_places(&words, "a reversal", |place| (len - 1 - place) as u32)?;

    // Every word occurs once, and those below `twice` once more.
    let twice = len.saturating_sub(1 << 32);
    sort(gpu, &mut words)?;
    at_places(&words, "a sort", |place| if place < 2 * twice { place / 2 } else { place - twice } as u32)
}

fn check_products(gpu: &Device, rows: usize) -> Outcome {
    let mut square = Array::<f32>::alloc(gpu, &[rows, rows])?;
    fill_uniform(gpu, &mut Philox::new(3), &mut square.buffer_mut())?;
    at_places(square.buffer(), "a fill", |place| {
        let mut random = Philox::new(3);
        random.skip(place as u64 / 4);
        random.uniform::<f32>()[place % 4]
    })?;

    let values = Vec::from_iter((0..rows).map(|i| (i % 251) as f32));
    let column = Array::new(gpu.upload(&values)?, &[rows, 1])?;
    gemm(gpu, 1.0, &column, &column.t(), 0.0, &mut square)?;
    at_places(square.buffer(), "an outer product", |place| {
        values[place / rows] * values[place % rows]
    })?;

    let mut last = Array::<f32>::zeros(gpu, &[rows, 1])?;
    last.buffer_mut().view_mut(rows - 1..)?.fill(1.0)?;
    let expected = Vec::from_iter(values.iter().map(|value| value * values[rows - 1]));
    same(
        &matmul(gpu, &square.t(), &last)?.to_vec()?,
        &expected,
        "gemm",
    )?;
    let mut y = gpu.alloc(rows)?;
    gemv(gpu, 1.0, &square, last.buffer(), 0.0, &mut y)?;
    same(&y.to_vec()?, &expected, "gemv")
}
