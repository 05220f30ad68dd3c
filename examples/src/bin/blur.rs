//! `blur IN OUT`: a Gaussian blur of a PNG or JPEG picture, checked against the host.
//!
//! Without arguments it blurs a picture of its own. Each channel is blurred by itself, at 8 bits.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Instant;

use example_kernels::blur::{RADIUS, ROWS, Shape, TAPS, TILE, blur};
use example_support::exit_code;
use image::{
    ColorType, DynamicImage, ImageDecoder, ImageFormat, ImageReader, ImageResult, RgbImage,
};
use rockernel::{Device, launch};

const SIGMA: f64 = 2.0;

fn main() -> ExitCode {
    exit_code(run())
}

fn run() -> Result<(), Box<dyn Error>> {
    let (picture, destination) = match &std::env::args_os()
        .skip(1)
        .map(PathBuf::from)
        .collect::<Vec<_>>()[..]
    {
        [] => (
            rings().into(),
            std::env::temp_dir().join("rockernel-blur.png"),
        ),
        [source, destination] => {
            let unreadable = |error| {
                format!(
                    "cannot read {}: {error}; give a whole PNG or JPEG file",
                    source.display()
                )
            };
            (read(source).map_err(unreadable)?, destination.clone())
        }
        _ => return Err("usage: blur IN.png OUT.png".into()),
    };
    let (width, height) = (picture.width(), picture.height());
    let (colour, pixels) = match picture.color().channel_count() {
        1 => (ColorType::L8, picture.into_luma8().into_raw()),
        2 => (ColorType::La8, picture.into_luma_alpha8().into_raw()),
        3 => (ColorType::Rgb8, picture.into_rgb8().into_raw()),
        _ => (ColorType::Rgba8, picture.into_rgba8().into_raw()),
    };
    let unwritable =
        |why: &dyn std::fmt::Display| format!("cannot write {}: {why}", destination.display());
    match ImageFormat::from_path(&destination) {
        Ok(ImageFormat::Png) => {}
        Ok(ImageFormat::Jpeg) if !colour.has_alpha() => {}
        Ok(ImageFormat::Jpeg) => {
            return Err(unwritable(&"JPEG has no transparency; end the name in .png").into());
        }
        _ => return Err(unwritable(&"end the name in .png or .jpg").into()),
    }
    let shape = Shape {
        width: width as usize,
        height: height as usize,
        channels: colour.channel_count().into(),
    };

    let gpu = Device::auto()?;
    let (input, mut output) = (gpu.upload(&pixels)?, gpu.zeros::<u8>(pixels.len())?);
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
    println!("blurred {width}x{height} {colour:?} on {gpu}: {time:.2?}, with loading the kernel");

    let differences = on_host(shape, &pixels)
        .into_iter()
        .zip(&blurred)
        .map(|(host, gpu)| (host - f64::from(*gpu)).abs());
    let worst = differences.fold(0.0, f64::max);
    println!("largest difference from the host's unrounded blur: {worst:.3} of 255");
    if worst > 1.0 {
        return Err("the GPU's picture is wrong".into());
    }
    image::save_buffer(&destination, &blurred, width, height, colour)
        .map_err(|error| unwritable(&error))?;
    println!("wrote {}", destination.display());
    Ok(())
}

/// Reads a picture, whatever its name says it is, and turns it upright.
fn read(path: &Path) -> ImageResult<DynamicImage> {
    let mut decoder = ImageReader::open(path)?
        .with_guessed_format()?
        .into_decoder()?;
    image::Limits::default().reserve(decoder.total_bytes())?;
    let orientation = decoder.orientation()?;
    let mut picture = DynamicImage::from_decoder(decoder)?;
    picture.apply_orientation(orientation);
    Ok(picture)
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
fn on_host(shape: Shape, pixels: &[u8]) -> Vec<f64> {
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
        pixels.iter().copied().map(f64::from).collect(),
        shape.channels,
        shape.width,
    );
    along(across, shape.channels * shape.width, shape.height)
}
