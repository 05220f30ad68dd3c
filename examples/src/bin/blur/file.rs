//! PNG and JPEG files.
//!
//! What says how the colours look is carried over. The rest of a file's metadata is not, since EXIF can
//! hold a sharp copy of the picture.

use std::error::Error;
use std::io::Cursor;
use std::path::Path;

use image::codecs::jpeg::JpegEncoder;
use image::{ColorType, DynamicImage, ImageDecoder, ImageEncoder, ImageFormat, ImageReader};
use zune_jpeg::zune_core::bytestream::ZCursor;
use zune_jpeg::zune_core::options::DecoderOptions;

use crate::samples;

type Result<T, E = Box<dyn Error>> = std::result::Result<T, E>;

const JPEG_QUALITY: u8 = 95;

/// An upright picture.
pub struct Picture {
    pub pixels: DynamicImage,
    /// Its ICC profile.
    profile: Option<Vec<u8>>,
    /// The header of a PNG, which has other ways to describe colours.
    header: png::Info<'static>,
}

impl Picture {
    /// A picture in sRGB.
    pub fn plain(pixels: DynamicImage) -> Self {
        Self {
            pixels,
            profile: None,
            header: png::Info::default(),
        }
    }

    /// Reads a file, whatever its name says it is.
    pub fn read(path: &Path) -> Result<Self, String> {
        Self::decode(path).map_err(|error| {
            let reason = error.to_string();
            format!(
                "cannot read {}: {}; give a whole PNG or JPEG file of one picture",
                path.display(),
                reason.trim_end()
            )
        })
    }

    fn decode(path: &Path) -> Result<Self> {
        let bytes = std::fs::read(path)?;
        let format = image::guess_format(&bytes)?;
        let mut decoder = ImageReader::with_format(Cursor::new(&bytes), format).into_decoder()?;
        image::Limits::default().reserve(decoder.total_bytes())?;
        let header = if format == ImageFormat::Png {
            whole_png_header(&bytes)?
        } else {
            check_jpeg(&bytes)?;
            png::Info::default()
        };

        // A CMYK picture is decoded as RGB, which its profile does not describe.
        let space = if decoder.color_type().has_color() {
            b"RGB "
        } else {
            b"GRAY"
        };
        let profile = decoder
            .icc_profile()?
            .filter(|profile| profile.get(16..20) == Some(space));
        let orientation = decoder.orientation()?;
        let mut pixels = DynamicImage::from_decoder(decoder)?;
        pixels.apply_orientation(orientation);
        Ok(Self {
            pixels,
            profile,
            header,
        })
    }

    /// Whether it has no profile, and a PNG's header says that its colours are other than sRGB's.
    fn needs_png_header(&self) -> bool {
        let header = &self.header;
        let gamma = header.gamma().map(png::ScaledFloat::into_value);
        let has_other_gamma = gamma.is_some_and(|gamma| (gamma - 1.0 / 2.2).abs() > 0.01);
        let has_other_primaries = header.chromaticities().is_some_and(|primaries| {
            let red = primaries.red.0.into_value();
            let green = primaries.green.1.into_value();
            (red - 0.64).abs() > 0.01 || (green - 0.6).abs() > 0.01
        });
        let codes = header.coding_independent_code_points;
        let has_other_codes =
            codes.is_some_and(|codes| (codes.color_primaries, codes.transfer_function) != (1, 13));
        self.profile.is_none() && (has_other_gamma || has_other_primaries || has_other_codes)
    }
}

/// Reads a PNG to its last chunk, where `image` stops after the first frame's pixels.
fn whole_png_header(bytes: &[u8]) -> Result<png::Info<'static>> {
    let mut reader = png::Decoder::new(Cursor::new(bytes)).read_info()?;
    reader.finish()?;
    if reader.info().is_animated() {
        return Err("it is animated".into());
    }
    Ok(reader.info().clone())
}

/// `image` fills in grey for what a JPEG lacks. Its decoder has a strict mode, which refuses such a file.
fn check_jpeg(bytes: &[u8]) -> Result<()> {
    let options = DecoderOptions::default()
        .set_strict_mode(false)
        .set_max_width(usize::MAX)
        .set_max_height(usize::MAX);
    let mut decoder = zune_jpeg::JpegDecoder::new_with_options(ZCursor::new(bytes), options);
    // Some cameras leave padding between the headers, which does no harm.
    decoder.decode_headers()?;
    decoder.set_options(options.set_strict_mode(true));
    decoder.decode()?;
    Ok(())
}

#[derive(Clone, Copy)]
pub enum Format {
    Png,
    Jpeg,
}

impl Format {
    /// The format that a file's name asks for, if it can hold the picture.
    pub fn for_picture(picture: &Picture, path: &Path) -> Result<Self> {
        match ImageFormat::from_path(path) {
            Ok(ImageFormat::Png) => Ok(Self::Png),
            Ok(ImageFormat::Jpeg) if !samples::is_opaque(&picture.pixels) => {
                Err("JPEG has no transparency; end the name in .png".into())
            }
            Ok(ImageFormat::Jpeg) if picture.needs_png_header() => Err(
                "JPEG cannot hold this picture's gamma or primaries; end the name in .png".into(),
            ),
            Ok(ImageFormat::Jpeg) => Ok(Self::Jpeg),
            _ => Err("end the name in .png or .jpg".into()),
        }
    }

    /// A file of a picture like `original`, with these premultiplied samples.
    pub fn encode(self, original: &Picture, samples: &[f32]) -> Result<Vec<u8>> {
        match self {
            Self::Png => encode_png(original, samples),
            Self::Jpeg => encode_jpeg(original, samples),
        }
    }
}

fn encode_png(original: &Picture, samples: &[f32]) -> Result<Vec<u8>> {
    let Picture {
        pixels,
        profile,
        header,
    } = original;
    let colour = pixels.color();
    let mut info = png::Info::with_size(pixels.width(), pixels.height());
    info.color_type = match colour.channel_count() {
        1 => png::ColorType::Grayscale,
        2 => png::ColorType::GrayscaleAlpha,
        3 => png::ColorType::Rgb,
        _ => png::ColorType::Rgba,
    };
    if samples::is_deep(colour) {
        info.bit_depth = png::BitDepth::Sixteen;
    }
    info.icc_profile = profile.as_deref().map(Into::into);
    info.srgb = header.srgb.filter(|_| profile.is_none());
    info.source_gamma = header.gamma();
    info.source_chromaticities = header.chromaticities();

    let mut bytes = Vec::new();
    let mut writer = png::Encoder::with_info(&mut bytes, info)?.write_header()?;
    if let Some(codes) = header.coding_independent_code_points {
        let chunk = [
            codes.color_primaries,
            codes.transfer_function,
            codes.matrix_coefficients,
            codes.is_video_full_range_image.into(),
        ];
        writer.write_chunk(png::chunk::cICP, &chunk)?;
    }
    writer.write_image_data(&samples::to_bytes(samples, colour, colour))?;
    writer.finish()?;
    Ok(bytes)
}

fn encode_jpeg(original: &Picture, samples: &[f32]) -> Result<Vec<u8>> {
    let pixels = &original.pixels;
    let colour = if pixels.color().has_color() {
        ColorType::Rgb8
    } else {
        ColorType::L8
    };
    let mut bytes = Vec::new();
    let mut encoder = JpegEncoder::new_with_quality(&mut bytes, JPEG_QUALITY);
    if let Some(profile) = &original.profile {
        encoder.set_icc_profile(profile.clone())?;
    }
    let data = samples::to_bytes(samples, pixels.color(), colour);
    encoder.write_image(&data, pixels.width(), pixels.height(), colour.into())?;
    Ok(bytes)
}
