//! A Gaussian blur, tiled in shared memory.

use rockernel::prelude::*;

/// How far the blur reaches, in pixels.
pub const RADIUS: usize = 6;
/// The number of weights along each axis.
pub const TAPS: usize = 2 * RADIUS + 1;
/// The side of the square that one workgroup blurs.
pub const TILE: usize = 32;
/// The rows of work-items in a workgroup, which is as wide as a tile.
pub const ROWS: usize = 8;
/// The side of a tile with its border.
const SPAN: usize = TILE + 2 * RADIUS;

/// The shape of a picture whose channels are interleaved.
#[derive(Bits, Clone, Copy, Debug)]
#[repr(C)]
pub struct Shape {
    /// Pixels in a row.
    pub width: usize,
    /// The number of rows.
    pub height: usize,
    /// Samples in a pixel.
    pub channels: usize,
}

impl Shape {
    /// Where a pixel's channel is. Host and GPU both call it.
    pub fn index(self, x: usize, y: usize, channel: usize) -> usize {
        (y * self.width + x) * self.channels + channel
    }
}

/// Blurs one channel of one tile in each workgroup: the grid is `[tiles across, tiles down, channels]`.
#[kernel(workgroup_size = [TILE, ROWS], fuse)]
pub fn blur(
    shape: Shape,
    weights: [f32; TAPS],
    input: &[f32],
    output: Scatter<f32>,
    #[shared] tile: Shared<f32, { SPAN * SPAN }>,
    #[shared] across: Shared<f32, { SPAN * TILE }>,
) {
    let (me, group) = (workitem::local_id(), workgroup::id());
    let (left, top, channel) = (group.x * TILE, group.y * TILE, group.z);

    // Load the tile with its border. Beyond the picture, its edge repeats.
    for i in (workitem::local_index()..SPAN * SPAN).step_by(TILE * ROWS) {
        let x = (left + i % SPAN)
            .saturating_sub(RADIUS)
            .min(shape.width - 1);
        let y = (top + i / SPAN)
            .saturating_sub(RADIUS)
            .min(shape.height - 1);
        tile.set(i, input[shape.index(x, y, channel)]);
    }
    workgroup::barrier();

    // A Gaussian separates: blur along the rows, and then blur that along the columns.
    for row in (me.y..SPAN).step_by(ROWS) {
        let sum = (0..TAPS)
            .map(|tap| weights[tap] * tile.get(row * SPAN + me.x + tap))
            .sum();
        across.set(row * TILE + me.x, sum);
    }
    workgroup::barrier();

    for row in (me.y..TILE).step_by(ROWS) {
        let sum: f32 = (0..TAPS)
            .map(|tap| weights[tap] * across.get((row + tap) * TILE + me.x))
            .sum();
        let (x, y) = (left + me.x, top + row);
        if x < shape.width && y < shape.height {
            output.set(shape.index(x, y, channel), sum);
        }
    }
}
