//! Where a kernel's panic comes out of an algorithm, and what it leaves to be read.

use algorithms_kernels::expressions::quotient;
use algorithms_kernels::operators::Checked;
use rockernel::emulator::{Checks, ignoring};
use rockernel::{Buffer, Device};
use rockernel_algorithms::{
    Array, Csr, Sum, argmax, compact, dot, histogram, inclusive_scan, matmul, max, reduce_axis,
    scatter, sort_by_key, sum, transpose, widening_sum,
};
use test_harness::{Outcome, Test, assert_fails, tests};

use crate::support::on_each_device;

pub fn tests() -> Vec<Test> {
    tests![
        a_result_from_spoilt_data_is_an_error_and_no_other_is,
        a_panic_leaves_no_data_of_a_dropped_buffer,
        a_captured_result_is_zeros_until_the_first_replay,
    ]
}

/// Long enough for a reduction to take two passes.
const LEN: usize = 20_000;

/// Ones, from a launch that panicked if `fails`.
fn ones(gpu: &Device, fails: bool) -> Outcome<Buffer<u32>> {
    let mut divisors = vec![1; LEN];
    divisors[LEN / 2] = u32::from(!fails);
    let mut ones = gpu.zeros(LEN)?;
    quotient(1, &gpu.upload(&divisors)?).store(gpu, &mut ones)?;
    Ok(ones)
}

fn a_result_from_spoilt_data_is_an_error_and_no_other_is() -> Outcome {
    type Algorithm = fn(&Device, Buffer<u32>) -> Outcome<usize>;
    let algorithms: [(Algorithm, usize); 11] = [
        (|gpu, x| Ok(sum(gpu, &x)? as usize), LEN),
        (|gpu, x| Ok(widening_sum(gpu, &x)? as usize), LEN),
        (
            |gpu, x| Ok(dot(gpu, &gpu.upload(&[1; LEN])?, &x)? as usize),
            LEN,
        ),
        (|gpu, x| Ok(max(gpu, &x)?.ok_or("none")? as usize), 1),
        (|gpu, x| Ok(argmax(gpu, &x)?.ok_or("none")?), 0),
        (
            |gpu, x| {
                Ok(compact(
                    gpu,
                    &x,
                    &gpu.upload(&[1; LEN])?,
                    &mut gpu.zeros(LEN)?,
                )?)
            },
            LEN,
        ),
        (last_of_scan, LEN),
        (only_count, LEN),
        (scattered_by, 7),
        (sorted_by, 7),
        (entries_in_columns, LEN),
    ];
    on_each_device(|gpu, _| {
        for (algorithm, expected) in algorithms {
            let spoilt = ones(gpu, true)?;
            assert_eq!(algorithm(gpu, ones(gpu, false)?)?, expected);
            assert_fails(algorithm(gpu, spoilt), &["divide by zero"]);
            assert_eq!(algorithm(gpu, ones(gpu, false)?)?, expected);
        }
        Ok(gpu.synchronize()?)
    })
}

fn last_of_scan(gpu: &Device, x: Buffer<u32>) -> Outcome<usize> {
    let mut sums = gpu.zeros(LEN)?;
    inclusive_scan(gpu, &x, Sum, &mut sums)?;
    Ok(sums.to_vec()?[LEN - 1] as usize)
}

fn only_count(gpu: &Device, x: Buffer<u32>) -> Outcome<usize> {
    let mut counts = gpu.zeros(1)?;
    histogram(gpu, &x, 0..=1, &mut counts)?;
    Ok(counts.to_vec()?[0] as usize)
}

fn scattered_by(gpu: &Device, indices: Buffer<u32>) -> Outcome<usize> {
    let mut output = gpu.zeros(2)?;
    scatter(gpu, &gpu.upload(&[[7u8; 3]; LEN])?, &indices, &mut output)?;
    Ok(output.to_vec()?[1][0].into())
}

fn sorted_by(gpu: &Device, mut x: Buffer<u32>) -> Outcome<usize> {
    sort_by_key(gpu, &mut x, |x| quotient(x, 1))?;
    Ok(7 * x.to_vec()?[0] as usize)
}

fn entries_in_columns(gpu: &Device, columns: Buffer<u32>) -> Outcome<usize> {
    let matrix = Csr::new(
        gpu,
        [1, 2],
        gpu.upload(&[0, LEN])?,
        columns,
        gpu.zeros::<f32>(LEN)?,
    )?;
    Ok(matrix.values().len())
}

const SECRET: u32 = 0x5ec2_e75e;

/// Leaves blocks of the results' sizes in the pool, full of a word that no result has.
fn soil_the_pool(gpu: &Device) -> Outcome {
    let sizes = (5..=12).flat_map(|bits| [2 << bits, 3 << bits].repeat(3));
    let blocks = sizes.map(|len| gpu.upload(&vec![SECRET; len]));
    drop(blocks.collect::<Result<Vec<_>, _>>()?);
    Ok(gpu.synchronize()?)
}

fn a_panic_leaves_no_data_of_a_dropped_buffer() -> Outcome {
    on_each_device(|gpu, _| {
        let divisors = gpu.zeros::<u32>(1024)?;
        let huge = Array::new(gpu.upload(&[[u64::MAX; 3]; 4096])?, &[64, 64])?;

        soil_the_pool(gpu)?;
        let quotients = quotient(1, &divisors).eval(gpu)?;
        assert_fails(quotients.to_vec(), &["divide by zero"]);
        assert_eq!(quotients.to_vec()?, [0; 1024]);

        soil_the_pool(gpu)?;
        let sums = ignoring(Checks::UNINITIALISED, || {
            reduce_axis(gpu, &huge, 0, Checked)
        })?;
        assert_fails(sums.to_vec(), &["the sum fits"]);
        assert_eq!(sums.to_vec()?, [[0; 3]; 64]);
        Ok(gpu.synchronize()?)
    })
}

fn a_captured_result_is_zeros_until_the_first_replay() -> Outcome {
    on_each_device(|gpu, _| {
        let matrix = Array::new(gpu.upload(&[1.0f32; 64 * 64])?, &[64, 64])?;
        soil_the_pool(gpu)?;
        let mut results = Vec::new();
        let graph = gpu.capture(|stream| {
            results.push((transpose(stream, &matrix)?, 1.0));
            results.push((matmul(stream, &matrix, &matrix)?, 64.0));
            results.push((reduce_axis(stream, &matrix, 0, Sum)?, 64.0));
            Ok(())
        })?;
        for (array, _) in &results {
            assert_eq!(array.to_vec()?, vec![0.0; array.len()]);
        }
        graph.launch()?;
        for (array, expected) in results {
            assert_eq!(array.to_vec()?, vec![expected; array.len()]);
        }
        Ok(())
    })
}
