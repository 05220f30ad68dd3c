//! `path_tracer [OUT.png [WIDTH [SAMPLES]]]`: glass, metal and matte balls on a chequered floor.
//!
//! The host traces some of the pixels too, with the same function, and compares.

use std::error::Error;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Instant;

use example_kernels::path_tracer::{Camera, Material, Sphere, pixel, render};
use example_support::{exit_code, is_emulated, numbers, print_line, write_file};
use glam::{Mat3, UVec2, Vec2, Vec3};
use image::codecs::png::PngEncoder;
use image::{ExtendedColorType, ImageEncoder, ImageFormat};
use rockernel::{Device, launch};

const USAGE: &str =
    "usage: path_tracer [OUT.png [WIDTH [SAMPLES]]], with a width and samples of 1 to 8192";

/// How many pixels the host traces.
const CHECKED: u32 = 50;

fn main() -> ExitCode {
    exit_code(run())
}

fn run() -> Result<(), Box<dyn Error>> {
    let temporary = || std::env::temp_dir().join("rockernel-path-tracer.png");
    let destination = std::env::args_os()
        .nth(1)
        .map_or_else(temporary, PathBuf::from);
    let numbers: Vec<u32> = numbers(1).ok_or(USAGE)?;
    if numbers.len() > 2
        || !numbers.iter().all(|number| (1..=8192).contains(number))
        || ImageFormat::from_path(&destination).ok() != Some(ImageFormat::Png)
    {
        return Err(USAGE.into());
    }

    let gpu = Device::auto()?;
    let usual = if is_emulated(&gpu) {
        [160, 4]
    } else {
        [1280, 512]
    };
    let [width, samples] = [0, 1].map(|i| *numbers.get(i).unwrap_or(&usual[i]));
    let height = (width * 9).div_ceil(16);
    let (camera, spheres) = (camera(UVec2::new(width, height)), scene());

    let mut picture = gpu.zeros_2d::<[u8; 3]>(width as usize, height as usize)?;
    let (scene, start) = (gpu.upload(&spheres)?, Instant::now());
    launch!(render<<<[width.div_ceil(8), height.div_ceil(8)], [8, 8]>>>(camera, samples, &scene, &mut picture))?;
    let picture = picture.to_vec()?;
    let time = start.elapsed();

    // A rounding can send a path elsewhere, so a few pixels may differ by much.
    let agrees = |i: &u32| {
        let at = UVec2::new(i * 7 % CHECKED * width, i * height) / CHECKED;
        let (ours, theirs) = (
            pixel(at, camera, samples, &spheres),
            picture[(at.y * width + at.x) as usize],
        );
        ours.into_iter()
            .zip(theirs)
            .all(|(a, b)| a.abs_diff(b) <= 2)
    };
    let agreed = (0..CHECKED).filter(agrees).count() as u32;
    let agreement = format!("{agreed} of {CHECKED} pixels agree with the host");
    if agreed < CHECKED * 4 / 5 {
        return Err(format!("the GPU's picture is wrong: only {agreement}").into());
    }

    let mut bytes = Vec::new();
    let encoder = PngEncoder::new(&mut bytes);
    encoder.write_image(
        picture.as_flattened(),
        width,
        height,
        ExtendedColorType::Rgb8,
    )?;
    write_file(&destination, &bytes)?;
    print_line(format_args!(
        "traced {width}x{height} pixels, {samples} paths each, on {gpu}: {time:.2?}, with loading the kernel"
    ))?;
    print_line(agreement)?;
    print_line(format_args!("wrote {}", destination.display()))?;
    Ok(())
}

fn camera(size: UVec2) -> Camera {
    let (eye, size) = (Vec3::new(0.0, 2.0, 9.0), size.as_vec2());
    let ahead = (Vec3::new(0.0, 0.8, 0.0) - eye).normalize();
    let right = ahead.cross(Vec3::Y).normalize() * 0.9 / size.x;
    let down = ahead.cross(right);
    let corner = ahead - 0.5 * (size.x * right + size.y * down);
    Camera {
        eye,
        lens: Mat3::from_cols(right, down, corner),
    }
}

fn scene() -> Vec<Sphere> {
    let balls = [
        ([-2.3, 0.0], 1.0, [0.8, 0.08, 0.06], Material::Matte),
        ([0.0, 0.5], 1.0, [1.0, 1.0, 1.0], Material::Glass(1.5)),
        ([2.3, 0.0], 1.0, [0.9, 0.9, 0.9], Material::Metal(0.0)),
        ([-1.2, 2.6], 0.35, [0.9, 0.65, 0.2], Material::Metal(0.25)),
        ([1.1, 2.9], 0.35, [0.08, 0.2, 0.8], Material::Matte),
        ([2.7, 2.2], 0.35, [0.6, 1.0, 0.7], Material::Glass(1.5)),
        ([-1.6, -4.0], 0.6, [0.1, 0.6, 0.15], Material::Matte),
    ];
    balls
        .map(|(place, radius, colour, material)| {
            Sphere::resting(Vec2::from(place), radius, colour.into(), material)
        })
        .into()
}
