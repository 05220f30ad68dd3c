//! `blur IN OUT`: a Gaussian blur of a PNG or JPEG picture, checked against the host.
//!
//! Without arguments it blurs a picture of its own.

mod file;
mod samples;

use std::error::Error;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Instant;

use example_kernels::blur::{RADIUS, ROWS, Shape, TAPS, TILE, blur};
use example_support::{exit_code, print_line, write_file};
use image::RgbImage;
use rockernel::{Device, launch};

use self::file::{Format, Picture};

const SIGMA: f64 = 2.0;

/// How far a sample from 0 to 1 may be from the host's: a quarter of a step of 16 bits.
const TOLERANCE: f64 = 0.25 / 65535.0;

fn main() -> ExitCode {
    exit_code(run())
}

fn run() -> Result<(), Box<dyn Error>> {
    let paths = Vec::from_iter(std::env::args_os().skip(1).map(PathBuf::from));
    let (picture, destination) = match &paths[..] {
        [] => (
            Picture::plain(rings().into()),
            std::env::temp_dir().join("rockernel-blur.png"),
        ),
        [source, destination] => (Picture::read(source)?, destination.clone()),
        _ => return Err("usage: blur IN.png OUT.png".into()),
    };
    let unwritable = |error| format!("cannot write {}: {error}", destination.display());
    let format = Format::for_picture(&picture, &destination).map_err(unwritable)?;
    let colour = picture.pixels.color();
    let shape = Shape {
        width: picture.pixels.width() as usize,
        height: picture.pixels.height() as usize,
        channels: colour.channel_count().into(),
    };
    let samples = samples::premultiplied(&picture.pixels);

    let gpu = Device::auto()?;
    let input = gpu.upload(&samples)?;
    let mut output = gpu.zeros::<f32>(samples.len())?;
    let grid = [
        shape.width.div_ceil(TILE),
        shape.height.div_ceil(TILE),
        shape.channels,
    ];
    let start = Instant::now();
    launch!(blur<<<grid, [TILE, ROWS]>>>(shape, weights().map(|weight| weight as f32), &input, &mut output))?;
    gpu.synchronize()?;
    let time = start.elapsed();
    let blurred = output.to_vec()?;

    let differences = on_host(shape, &samples)
        .into_iter()
        .zip(&blurred)
        .map(|(host, gpu)| (host - f64::from(*gpu)).abs());
    let worst = differences.max_by(f64::total_cmp).unwrap_or(0.0);
    if worst.is_nan() || worst > TOLERANCE {
        return Err(
            format!("the GPU's picture is wrong, by {worst:.1e} of the whole range").into(),
        );
    }
    let bytes = format.encode(&picture, &blurred).map_err(unwritable)?;
    write_file(&destination, &bytes)?;

    let Shape { width, height, .. } = shape;
    print_line(format_args!(
        "blurred {width}x{height} {colour:?} on {gpu}: {time:.2?}, with loading the kernel"
    ))?;
    print_line(format_args!(
        "largest difference from the host's blur: {worst:.1e} of the whole range"
    ))?;
    print_line(format_args!("wrote {}", destination.display()))?;
    Ok(())
}

/// Sharp rings on a checkerboard.
fn rings() -> RgbImage {
    RgbImage::from_fn(500, 300, |x, y| {
        let ring = (f64::from(x) - 250.0).hypot(f64::from(y) - 150.0) as u32 / 12 % 2;
        let square = (x / 25 + y / 25) % 2;
        [255 * ring, x / 2, 255 * square]
            .map(|channel| channel as u8)
            .into()
    })
}

fn weights() -> [f64; TAPS] {
    let bell: [f64; TAPS] =
        std::array::from_fn(|tap| (-0.5 * ((tap as f64 - RADIUS as f64) / SIGMA).powi(2)).exp());
    bell.map(|weight| weight / bell.iter().sum::<f64>())
}

/// The same blur in `f64`, without tiles.
fn on_host(shape: Shape, samples: &[f32]) -> Vec<f64> {
    let weights = weights();
    let along = |values: Vec<f64>, step: usize, len: usize| {
        let blur = |i: usize| {
            let position = i / step % len;
            let neighbour = |tap: usize| (position + tap).saturating_sub(RADIUS).min(len - 1);
            (0..TAPS)
                .map(|tap| weights[tap] * values[i - position * step + neighbour(tap) * step])
                .sum()
        };
        (0..values.len()).map(blur).collect()
    };
    let across = along(
        samples.iter().copied().map(f64::from).collect(),
        shape.channels,
        shape.width,
    );
    along(across, shape.channels * shape.width, shape.height)
}
