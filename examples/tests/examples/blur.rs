//! The blur, on files of every kind.

use std::fs::File;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;
use std::process::Command;

use image::codecs::jpeg::JpegEncoder;
use image::codecs::png::PngEncoder;
use image::{DynamicImage, ImageBuffer, ImageDecoder, ImageEncoder, ImageReader, Rgba, RgbaImage};
use test_harness::{Outcome, assert_fails, assert_mentions, tools};

const BLUR: &str = env!("CARGO_BIN_EXE_blur");

fn blur(source: &Path, destination: &Path) -> Outcome<String> {
    tools::output(Command::new(BLUR).args([source, destination]))
}

fn noise(width: u32, height: u32) -> DynamicImage {
    RgbaImage::from_fn(width, height, |x, y| {
        (x * 7919 + y * y + 1)
            .wrapping_mul(2_654_435_761)
            .to_le_bytes()
            .into()
    })
    .into()
}

/// Noise whose low bytes differ from its high ones.
fn deep_noise(width: u32, height: u32) -> DynamicImage {
    let mut rng = fastrand::Rng::with_seed(3);
    ImageBuffer::from_fn(width, height, |_, _| Rgba([(); 4].map(|()| rng.u16(..)))).into()
}

fn samples(picture: &DynamicImage) -> Vec<f64> {
    let bytes = picture.as_bytes();
    if picture.color().bytes_per_pixel() == picture.color().channel_count() {
        return bytes.iter().copied().map(f64::from).collect();
    }
    let pairs = bytes.as_chunks().0.iter();
    pairs.map(|&pair| u16::from_ne_bytes(pair).into()).collect()
}

/// A direct two-dimensional Gaussian of sigma 2 and radius 6, with the edges repeated. A pixel's colour counts
/// by its opacity.
fn expected(picture: &DynamicImage) -> Vec<f64> {
    let (width, height) = (i64::from(picture.width()), i64::from(picture.height()));
    let channels = i64::from(picture.color().channel_count());
    let samples = samples(picture);
    let blurred = |i: i64| {
        let (x, y, channel) = (i / channels % width, i / channels / width, i % channels);
        let (mut sum, mut total) = (0.0, 0.0);
        for (dx, dy) in (-6..=6).flat_map(|dx| (-6..=6).map(move |dy| (dx, dy))) {
            let mut weight = (-((dx * dx + dy * dy) as f64) / 8.0).exp();
            let pixel = (y + dy).clamp(0, height - 1) * width + (x + dx).clamp(0, width - 1);
            if picture.color().has_alpha() && channel != channels - 1 {
                weight *= samples[((pixel + 1) * channels - 1) as usize];
            }
            sum += weight * samples[(pixel * channels + channel) as usize];
            total += weight;
        }
        sum / total
    };
    (0..width * height * channels).map(blurred).collect()
}

/// Checks that a file holds the blur of `picture`, in the same kind of pixels.
fn assert_is_blur_of(path: &Path, picture: &DynamicImage) -> Outcome {
    let blurred = image::open(path)?;
    assert_eq!(blurred.color(), picture.color());
    assert_eq!(blurred.width(), picture.width());
    assert_eq!(blurred.height(), picture.height());
    // Beyond the rounding to whole numbers, it allows for that of `f32`.
    for (got, expected) in samples(&blurred).into_iter().zip(expected(picture)) {
        let tolerance = 0.501 + 1e-6 * expected;
        assert!((got - expected).abs() < tolerance, "{got} for {expected}");
    }
    Ok(())
}

#[test]
fn pictures_of_any_size_and_kind_match_a_direct_convolution() -> Outcome {
    let folder = tempfile::tempdir()?;
    let destination = folder.path().join("out.png");
    let pictures: [(DynamicImage, &str); 10] = [
        (noise(1, 1).into_rgb8().into(), "png"),
        (noise(70, 3).into_luma8().into(), "png"),
        (noise(2, 67).into_luma_alpha8().into(), "png"),
        (noise(33, 65), "png"),
        (deep_noise(20, 9).into_luma16().into(), "png"),
        (deep_noise(9, 20).into_luma_alpha16().into(), "png"),
        (deep_noise(33, 5).into_rgb16().into(), "png"),
        (deep_noise(14, 15), "png"),
        (noise(64, 32).into_rgb8().into(), "jpg"),
        (noise(31, 9).into_luma8().into(), "jpg"),
    ];
    for (picture, extension) in pictures {
        let source = folder.path().join("in").with_extension(extension);
        picture.save(&source)?;
        assert_mentions(
            blur(&source, &destination)?,
            &[&format!("{}x{}", picture.width(), picture.height()), " on "],
        );
        assert_is_blur_of(&destination, &image::open(&source)?)?;
    }
    Ok(())
}

/// A PNG of 30 by 1 pixels of a palette: opaque red on the left, and transparent black on the right.
fn half_red(path: &Path, adjust: impl FnOnce(&mut png::Encoder<'_, File>)) -> Outcome {
    let mut encoder = png::Encoder::new(File::create(path)?, 30, 1);
    encoder.set_color(png::ColorType::Indexed);
    encoder.set_palette(&[255, 0, 0, 0, 0, 0]);
    adjust(&mut encoder);
    let mut writer = encoder.write_header()?;
    writer.write_image_data([[0; 15], [1; 15]].as_flattened())?;
    Ok(writer.finish()?)
}

#[test]
fn an_edge_fades_out_and_keeps_its_colour() -> Outcome {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("edge.png");
    half_red(&path, |encoder| encoder.set_trns(&[255, 0]))?;
    blur(&path, &path)?;
    let blurred = image::open(&path)?.into_rgba8();
    assert!((50..205).contains(&blurred[(15, 0)][3]));
    for pixel in blurred.pixels().filter(|pixel| pixel[3] > 0) {
        assert_eq!(pixel.0[..3], [255, 0, 0]);
    }
    Ok(())
}

#[test]
fn an_opaque_picture_of_any_kind_can_become_a_jpeg() -> Outcome {
    let folder = tempfile::tempdir()?;
    let source = folder.path().join("in.png");
    let destination = folder.path().join("out.JPEG");
    let grey = DynamicImage::from(RgbaImage::from_pixel(9, 9, Rgba([90, 90, 90, 255])));
    let pictures: [DynamicImage; 4] = [
        grey.to_rgba8().into(),
        grey.to_luma_alpha8().into(),
        grey.to_rgba16().into(),
        grey.to_luma16().into(),
    ];
    for picture in pictures {
        picture.save(&source)?;
        blur(&source, &destination)?;
        let blurred = image::open(&destination)?;
        assert_eq!(blurred.color().has_color(), picture.color().has_color());
        assert!(blurred.as_bytes().iter().all(|byte| byte.abs_diff(90) <= 1));
    }
    Ok(())
}

/// Encodes a picture with a colour profile, and with an EXIF block that says to turn it to the right.
fn encode_turned(
    picture: &DynamicImage,
    profile: &[u8],
    mut encoder: impl ImageEncoder,
) -> Outcome {
    let exif = b"MM\0\x2a\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0\x06\0\0\0\0\0\0";
    encoder.set_exif_metadata(exif.into())?;
    encoder.set_icc_profile(profile.into())?;
    Ok(picture.write_with_encoder(encoder)?)
}

#[test]
fn the_colour_profile_stays_and_the_picture_is_turned_upright() -> Outcome {
    let folder = tempfile::tempdir()?;
    let path = |name: &str| folder.path().join(name);
    let picture = DynamicImage::from(noise(20, 7).into_rgb8());
    // It is too long for one segment of a JPEG. Only its colour space is filled in.
    let mut profile = noise(150, 150).into_bytes();
    profile[16..20].copy_from_slice(b"RGB ");
    encode_turned(
        &picture,
        &profile,
        PngEncoder::new(File::create(path("in.png"))?),
    )?;
    encode_turned(
        &picture,
        &profile,
        JpegEncoder::new(File::create(path("in.jpg"))?),
    )?;
    for source in ["in.png", "in.jpg"] {
        for destination in ["out.png", "out.jpg"] {
            blur(&path(source), &path(destination))?;
            let mut decoder = ImageReader::open(path(destination))?.into_decoder()?;
            assert!(
                decoder.icc_profile()?.as_ref() == Some(&profile),
                "{source} to {destination}"
            );
            assert_eq!(
                (decoder.dimensions(), decoder.exif_metadata()?),
                ((7, 20), None)
            );
        }
        assert_is_blur_of(&path("out.png"), &image::open(path(source))?.rotate90())?;
    }
    Ok(())
}

#[test]
fn a_pngs_gamma_stays_or_the_picture_is_refused() -> Outcome {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("linear.png");
    let linear = png::ScaledFloat::new(1.0);
    half_red(&path, |encoder| encoder.set_source_gamma(linear))?;
    blur(&path, &path)?;
    let decoder = png::Decoder::new(std::io::BufReader::new(File::open(&path)?));
    assert_eq!(decoder.read_info()?.info().gamma(), Some(linear));
    assert_fails(blur(&path, &path.with_extension("jpg")), &["gamma", ".png"]);
    Ok(())
}

#[test]
fn a_file_that_would_lose_a_part_is_refused_and_left_alone() -> Outcome {
    let folder = tempfile::tempdir()?;
    for name in ["cut.jpg", "cut.png"] {
        let path = folder.path().join(name);
        noise(64, 64).into_rgb8().save(&path)?;
        let whole = std::fs::read(&path)?;
        let half = &whole[..whole.len() / 2];
        let with_an_end = [half, &whole[whole.len() - 2..]].concat();
        for cut in [&whole[..200], half, &with_an_end, &whole[..whole.len() - 5]] {
            std::fs::write(&path, cut)?;
            assert_fails(blur(&path, &path), &["error: cannot read", name, "whole"]);
            assert_eq!(std::fs::read(&path)?, cut);
        }
    }
    let path = folder.path().join("film.png");
    let mut encoder = png::Encoder::new(File::create(&path)?, 1, 1);
    encoder.set_animated(2, 0)?;
    let mut writer = encoder.write_header()?;
    writer.write_image_data(&[0])?;
    writer.write_image_data(&[255])?;
    writer.finish()?;
    assert_fails(blur(&path, &path), &["error: cannot read", "animated"]);
    Ok(())
}

#[test]
fn a_whole_jpeg_may_have_spare_bytes() -> Outcome {
    let folder = tempfile::tempdir()?;
    let source = folder.path().join("in.jpg");
    let destination = folder.path().join("out.png");
    noise(20, 20).into_rgb8().save(&source)?;
    let picture = image::open(&source)?;
    let plain = std::fs::read(&source)?;
    // The signature and the JFIF header take 20 bytes.
    let (start, rest) = plain.split_at(20);
    std::fs::write(&source, [start, &[0; 8], rest, b"a trailer"].concat())?;
    blur(&source, &destination)?;
    assert_is_blur_of(&destination, &picture)
}

#[test]
fn a_full_disk_is_an_error_and_leaves_the_old_file() -> Outcome {
    let folder = tempfile::tempdir()?;
    let source = folder.path().join("in.png");
    noise(40, 40).into_rgb8().save(&source)?;
    for name in ["full.png", "full.jpg"] {
        let destination = folder.path().join(name);
        symlink("/dev/full", &destination)?;
        assert_fails(
            blur(&source, &destination),
            &["error: cannot write", "No space"],
        );
    }

    // A limit on the size of files makes a write fail halfway, as a full disk does.
    let before = std::fs::read(&source)?;
    let mut limited = Command::new("sh");
    limited.args([
        "-c",
        r#"trap "" XFSZ; ulimit -f 1; exec "$0" "$1" "$1""#,
        BLUR,
    ]);
    assert_fails(
        tools::output(limited.arg(&source)),
        &["error: cannot write", "too large"],
    );
    assert_eq!(std::fs::read(&source)?, before);
    assert_eq!(folder.path().read_dir()?.count(), 3);
    Ok(())
}

#[test]
fn a_file_that_is_replaced_keeps_its_link_and_its_permissions() -> Outcome {
    let folder = tempfile::tempdir()?;
    let file = folder.path().join("file.png");
    let link = folder.path().join("link.png");
    let picture = DynamicImage::from(noise(9, 9).into_rgb8());
    picture.save(&file)?;
    std::fs::set_permissions(&file, PermissionsExt::from_mode(0o640))?;
    symlink(&file, &link)?;
    blur(&link, &link)?;
    assert!(link.is_symlink());
    assert_eq!(file.metadata()?.permissions().mode() & 0o777, 0o640);
    assert_is_blur_of(&file, &picture)
}

#[test]
fn a_file_with_two_names_gets_the_picture_under_both() -> Outcome {
    let folder = tempfile::tempdir()?;
    let file = folder.path().join("file.png");
    let link = folder.path().join("link.png");
    let picture = DynamicImage::from(noise(9, 9).into_rgb8());
    picture.save(&file)?;
    std::fs::hard_link(&file, &link)?;
    blur(&link, &link)?;
    assert_is_blur_of(&file, &picture)
}

#[test]
fn a_closed_standard_output_is_an_error_that_costs_no_picture() -> Outcome {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("picture.png");
    let picture = noise(9, 9);
    picture.save(&path)?;
    let (_, closed) = std::io::pipe()?;
    let output = Command::new(BLUR)
        .args([&path, &path])
        .stdout(closed)
        .output()?;
    assert_eq!(output.status.code(), Some(1));
    assert_mentions(
        String::from_utf8(output.stderr)?,
        &["error: cannot write to standard output"],
    );
    assert_is_blur_of(&path, &picture)
}

#[test]
fn a_file_that_cannot_be_read_or_written_is_named_with_the_remedy() -> Outcome {
    let folder = tempfile::tempdir()?;
    let path = |name: &str| folder.path().join(name);
    noise(40, 40).save(path("good.png"))?;
    std::fs::write(path("half.png"), &std::fs::read(path("good.png"))?[..500])?;
    std::fs::write(path("text.png"), "not a picture")?;
    for name in ["missing.png", "half.png", "text.png"] {
        assert_fails(
            blur(&path(name), &path("out.png")),
            &["error: cannot read", name, "PNG or JPEG"],
        );
    }
    for (name, remedy) in [
        ("out.jpg", "transparency"),
        ("out.txt", ".png or .jpg"),
        ("nowhere/out.png", "No such"),
    ] {
        assert_fails(
            blur(&path("good.png"), &path(name)),
            &["error: cannot write", remedy],
        );
    }
    assert!(!path("out.png").exists());
    Ok(())
}
