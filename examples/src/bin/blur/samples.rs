//! Between a file's pixels and the samples that are blurred.
//!
//! A sample runs from 0 to 1, and colours are multiplied by their pixel's opacity. Otherwise the colour of a
//! transparent pixel, which nobody sees and which is often black, would spread to its neighbours.

use image::{ColorType, DynamicImage};

/// Whether a sample of this kind of pixel has 16 bits, and not 8.
pub fn is_deep(colour: ColorType) -> bool {
    colour.bytes_per_pixel() > colour.channel_count()
}

/// The samples of a picture, with their colours as they are stored.
fn straight(picture: &DynamicImage) -> Vec<f32> {
    let bytes = picture.as_bytes();
    if is_deep(picture.color()) {
        let pairs = bytes.as_chunks().0.iter();
        pairs
            .map(|&pair| f32::from(u16::from_ne_bytes(pair)) / 65535.0)
            .collect()
    } else {
        bytes.iter().map(|&byte| f32::from(byte) / 255.0).collect()
    }
}

pub fn is_opaque(picture: &DynamicImage) -> bool {
    let channels = picture.color().channel_count().into();
    !picture.color().has_alpha()
        || straight(picture)
            .chunks(channels)
            .all(|pixel| pixel.last() == Some(&1.0))
}

pub fn premultiplied(picture: &DynamicImage) -> Vec<f32> {
    let mut samples = straight(picture);
    if picture.color().has_alpha() {
        for pixel in samples.chunks_mut(picture.color().channel_count().into()) {
            if let [colours @ .., opacity] = pixel {
                colours.iter_mut().for_each(|colour| *colour *= *opacity);
            }
        }
    }
    samples
}

/// The bytes for premultiplied samples of pixels of the kind `from`. They are of the kind `to`, which may
/// have fewer bits or lack the opacity. Samples of 16 bits have their high byte first, as in a PNG.
pub fn to_bytes(samples: &[f32], from: ColorType, to: ColorType) -> Vec<u8> {
    let mut bytes = Vec::new();
    for pixel in samples.chunks(from.channel_count().into()) {
        let (colours, opacity) = match pixel {
            [colours @ .., opacity] if from.has_alpha() => (colours, *opacity),
            _ => (pixel, 1.0),
        };
        // Where nothing is visible this gives NaN, which the casts below turn into zero.
        let colours = colours.iter().map(|colour| colour / opacity);
        for sample in colours.chain(to.has_alpha().then_some(opacity)) {
            if is_deep(to) {
                bytes.extend(((sample * 65535.0).round() as u16).to_be_bytes());
            } else {
                bytes.push((sample * 255.0).round() as u8);
            }
        }
    }
    bytes
}
