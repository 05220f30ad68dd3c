//! `conjugate_gradient [FILE.mtx]`: solves `A x = b` for a symmetric, positive definite matrix in the
//! Matrix Market format, and checks the residual on the host. The exact `x` is all ones.
//!
//! Without an argument, `A` is the Laplacian of a square grid.

mod market;

use std::error::Error;
use std::fs::File;
use std::io::BufReader;
use std::path::PathBuf;
use std::process::ExitCode;

use example_algorithm_kernels::conjugate_gradient::{axpy, precondition};
use example_support::{exit_code, print_line};
use rockernel::Device;
use rockernel_algorithms::{Csr, Current, dot, spmv};

use self::market::Matrix;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// The length of the residual to reach, relative to that of `b`.
const TOLERANCE: f64 = 1e-10;

const MOST_ITERATIONS: usize = 100_000;

fn main() -> ExitCode {
    exit_code(run())
}

fn run() -> Result<()> {
    let paths: Vec<_> = std::env::args_os().skip(1).map(PathBuf::from).collect();
    let matrix = match &paths[..] {
        [] => laplacian(32),
        [path] => (File::open(path).map_err(|error| error.to_string()))
            .and_then(|file| market::read(BufReader::new(file)))
            .map_err(|error| format!("cannot read {}: {error}", path.display()))?,
        _ => return Err("usage: conjugate_gradient [FILE.mtx]".into()),
    };
    let diagonal = diagonal(&matrix)?;
    let b = product(&matrix, &vec![1.0; diagonal.len()]);

    let gpu = Device::auto()?;
    let a = Csr::from_triplets(&gpu, matrix.shape, &matrix.entries)?;
    let (x, iterations) = solve(&gpu, &a, &diagonal, &b)?;

    let squares = product(&matrix, &x)
        .into_iter()
        .zip(&b)
        .map(|(ax, b)| (b - ax).powi(2));
    let residual = (squares.sum::<f64>() / b.iter().map(|b| b * b).sum::<f64>()).sqrt();
    let error = x.iter().map(|x| (x - 1.0).abs()).fold(0.0, f64::max);
    print_line(format_args!(
        "{} unknowns and {} entries on {gpu}",
        x.len(),
        matrix.entries.len()
    ))?;
    print_line(format_args!(
        "{iterations} iterations, relative residual {residual:.1e}, largest error {error:.1e}"
    ))?;
    if residual <= 1000.0 * TOLERANCE {
        Ok(())
    } else {
        Err("the true residual is too large: the matrix is nearly singular, or badly scaled".into())
    }
}

/// Conjugate gradients, preconditioned with the diagonal. Gives `x` and the number of iterations.
fn solve(gpu: &Device, a: &Csr<f64>, diagonal: &[f64], b: &[f64]) -> Result<(Vec<f64>, usize)> {
    let (diagonal, mut residual) = (gpu.upload(diagonal)?, gpu.upload(b)?);
    let zeros = || gpu.zeros::<f64>(b.len());
    let (mut x, mut scaled, mut direction, mut image) = (zeros()?, zeros()?, zeros()?, zeros()?);
    let goal = TOLERANCE.powi(2) * dot(gpu, &residual, &residual)?;
    let mut last_size = 1.0;
    for iteration in 1..=MOST_ITERATIONS {
        precondition(&residual, &diagonal).store(gpu, &mut scaled)?;
        let size = dot(gpu, &residual, &scaled)?;
        axpy(size / last_size, Current, &scaled).store(gpu, &mut direction)?;
        spmv(gpu, 1.0, a, &direction, 0.0, &mut image)?;
        let step = size / dot(gpu, &direction, &image)?;
        if !(step > 0.0 && step.is_finite()) {
            return Err(format!(
                "iteration {iteration} shows that the matrix {NOT_DEFINITE}, or too large for f64"
            )
            .into());
        }
        axpy(step, &direction, Current).store(gpu, &mut x)?;
        axpy(-step, &image, Current).store(gpu, &mut residual)?;
        if dot(gpu, &residual, &residual)? <= goal {
            return Ok((x.to_vec()?, iteration));
        }
        last_size = size;
    }
    Err(
        format!("no solution after {MOST_ITERATIONS} iterations: the matrix is nearly singular")
            .into(),
    )
}

const NOT_DEFINITE: &str = "is not positive definite, as this method needs";

/// The diagonal of a matrix that, as far as its entries show, suits the method.
fn diagonal(Matrix { shape, entries }: &Matrix) -> Result<Vec<f64>> {
    let [rows, columns] = *shape;
    if rows != columns {
        return Err(
            format!("the matrix is {rows} by {columns}; this method needs a square one").into(),
        );
    }
    let value = |place| {
        let found = entries.binary_search_by_key(&place, |&(row, column, _)| (row, column));
        found.map_or(0.0, |index| entries[index].2)
    };
    if let Some((row, column, _)) = entries
        .iter()
        .find(|entry| entry.2 != value((entry.1, entry.0)))
    {
        let (row, column) = (row + 1, column + 1);
        return Err(format!(
            "({row}, {column}) differs from ({column}, {row}); this method needs a symmetric matrix"
        )
        .into());
    }
    let positive = |row| match value((row, row)) {
        value if value > 0.0 => Ok(value),
        value => Err(format!(
            "row {} has {value} on the diagonal, so the matrix {NOT_DEFINITE}",
            row + 1
        )
        .into()),
    };
    (0..rows).map(positive).collect()
}

fn product(matrix: &Matrix, x: &[f64]) -> Vec<f64> {
    let mut y = vec![0.0; matrix.shape[0]];
    for &(row, column, value) in &matrix.entries {
        y[row] += value * x[column];
    }
    y
}

/// Each point of a grid has 4, and -1 for each of its neighbours.
fn laplacian(side: usize) -> Matrix {
    let mut entries = Vec::new();
    for point in 0..side * side {
        entries.push((point, point, 4.0));
        for (is_inside, distance) in [(point % side > 0, 1), (point >= side, side)] {
            if is_inside {
                entries.extend([
                    (point, point - distance, -1.0),
                    (point - distance, point, -1.0),
                ]);
            }
        }
    }
    Matrix::new([side * side; 2], entries)
}
