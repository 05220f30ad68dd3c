//! `matmul [N]`: multiplies two N×N matrices in tiles, in `f32` and on matrix cores in `bf16`.
//!
//! The host checks each element of a small product, and a sample of a large one, in `f64`.

use std::error::Error;
use std::process::ExitCode;

use example_kernels::matmul::{LARGE_TILE, SMALL_TILE, product_bf16, product_f32};
use example_support::{exit_code, is_emulated, numbers};
use rockernel::{Device, bf16, launch};

/// About how many elements the host checks.
const CHECKED: usize = 1 << 14;

const USAGE: &str = "usage: matmul [N], with N from 1 to 16384";

fn main() -> ExitCode {
    exit_code(run())
}

fn run() -> Result<(), Box<dyn Error>> {
    let numbers: Vec<usize> = numbers(0).ok_or(USAGE)?;
    let gpu = Device::auto()?;
    let size = match (&numbers[..], is_emulated(&gpu)) {
        ([], true) => 128,
        ([], _) => 4096,
        (&[size @ 1..=16384], _) => size,
        _ => return Err(USAGE.into()),
    };
    println!("{size}×{size} on {gpu}");

    // Zeros fill the matrices up to whole tiles.
    let n = size.next_multiple_of(LARGE_TILE);
    let [a, b] = [1, 2].map(|seed| matrix(size, n, seed));

    let [wide_a, wide_b] = [&a, &b].map(|all| Vec::from_iter(all.iter().map(|x| x.to_f32())));
    let (x, y) = (gpu.upload(&wide_a)?, gpu.upload(&wide_b)?);
    let (mut c, grid) = (gpu.zeros::<[f32; 4]>(n * n / 4)?, [n / SMALL_TILE; 2]);
    let seconds = time(
        &gpu,
        || launch!(product_f32<<<grid, 256>>>(n, &x, &y, &mut c)),
    )?;
    let error = check(n, &wide_a, &wide_b, c.to_vec()?.as_flattened())?;
    report("f32", size, seconds, error);

    let (x, y) = (gpu.upload(&a)?, gpu.upload(&b)?);
    let (mut c, grid) = (gpu.zeros::<f32>(n * n)?, [n / LARGE_TILE; 2]);
    let seconds = time(
        &gpu,
        || launch!(product_bf16<<<grid, 256>>>(n, &x, &y, &mut c)),
    )?;
    let error = check(n, &wide_a, &wide_b, &c.to_vec()?)?;
    report("bf16", size, seconds, error);
    Ok(())
}

/// Scattered numbers between -1 and 1 in `size` rows and columns of `n`.
fn matrix(size: usize, n: usize, seed: u64) -> Vec<bf16> {
    let element = |index: usize| {
        let bits = (index as u64 + (seed << 32)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let bits = (bits ^ bits >> 29).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        match index / n < size && index % n < size {
            true => bf16::from_f32((bits >> 48) as f32 / 32768.0 - 1.0),
            false => bf16::ZERO,
        }
    };
    (0..n * n).map(element).collect()
}

/// The seconds that a launch takes on the device, after one that loads the kernel.
fn time(gpu: &Device, mut launch: impl FnMut() -> rockernel::Result<()>) -> rockernel::Result<f64> {
    let stream = gpu.default_stream()?;
    launch()?;
    let start = stream.record()?;
    launch()?;
    let end = stream.record()?;
    end.synchronize()?;
    Ok(end.elapsed_since(&start)?.as_secs_f64())
}

/// The largest error in `c`, if each is within what rounding can cause.
fn check(n: usize, a: &[f32], b: &[f32], c: &[f32]) -> Result<f64, String> {
    let mut largest = 0.0f64;
    // An odd step visits every place in a tile.
    for index in (0..n * n).step_by((n * n / CHECKED) | 1) {
        let (row, column) = (index / n, index % n);
        let pairs = a[row * n..][..n].iter().zip(&b[column * n..][..n]);
        let terms = pairs.map(|(a, b)| f64::from(*a) * f64::from(*b));
        let (exact, size) = terms.fold((0.0, 0.0), |(sum, size), x| (sum + x, size + x.abs()));
        let error = (f64::from(c[index]) - exact).abs();
        if error.is_nan() || error > n as f64 * f64::from(f32::EPSILON) * size {
            return Err(format!(
                "row {row}, column {column} is {} on the GPU and {exact} on the host",
                c[index]
            ));
        }
        largest = largest.max(error);
    }
    Ok(largest)
}

fn report(name: &str, size: usize, seconds: f64, error: f64) {
    let rate = 2.0 * (size as f64).powi(3) / seconds / 1e9;
    println!(
        "{name:>4}: {:9.3} ms, {rate:10.2} GFLOP/s, largest error {error:.1e}",
        seconds * 1e3
    );
}
