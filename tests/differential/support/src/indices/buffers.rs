//! A kernel's memory. Each view lies inside a larger buffer, so that an access beyond it shows and harms nothing.

use rockernel::{Buffer, Device, Launch, View, ViewMut};

use super::inputs::{Inputs, Room};
use super::{Scalars, Subject};

/// What is in memory that the kernel has not written. It is even, as the twin's outputs are.
pub const CANARY: u32 = 0x5ca1_ab1e;

/// The elements before and after the longest view of a buffer.
pub const MARGIN: usize = 32;

/// The elements from one row of `p` to the next.
pub const PITCH: usize = Room::Width.most() as usize + 7;

/// The most elements of `out`.
const OUTPUTS: usize = 1024;

/// What the read-only buffers hold, with their margins.
pub struct Contents {
    x: Vec<u32>,
    y: Vec<u8>,
    p: Vec<u16>,
}

impl Contents {
    pub fn new() -> Self {
        let mut random = fastrand::Rng::with_seed(0);
        let indices = |most: u64| 0..most as usize + 2 * MARGIN;
        Self {
            x: indices(Room::X.most()).map(|_| random.u32(..)).collect(),
            // These are small, since kernels use them as indices.
            y: indices(Room::Y.most()).map(|_| random.u8(..24)).collect(),
            p: indices((Room::Height.most() + 1) * PITCH as u64)
                .map(|_| random.u16(..))
                .collect(),
        }
    }

    pub fn x(&self, inputs: &Inputs) -> &[u32] {
        &self.x[MARGIN..][..inputs.len(Room::X)]
    }

    pub fn y(&self, inputs: &Inputs) -> &[u8] {
        &self.y[MARGIN..][..inputs.len(Room::Y)]
    }

    pub fn rows(&self, inputs: &Inputs) -> &[[u16; PITCH]] {
        &self.p[MARGIN..].as_chunks().0[..inputs.len(Room::Height)]
    }
}

/// A launch and its arguments.
#[derive(Debug)]
#[allow(missing_docs, reason = "the names are those of the parameters")]
pub struct Views<'a> {
    pub launch: Launch<'a>,
    pub s: Scalars,
    pub x: View<'a, u32>,
    pub y: View<'a, u8>,
    pub p: View<'a, u16, 2>,
    pub w: ViewMut<'a, u32>,
    pub out: ViewMut<'a, u64>,
    /// The width and height of `out`, for a kernel that takes it as rows.
    pub outputs: [usize; 2],
}

/// What a launch did.
pub struct Outcome {
    pub panic: Option<Box<rockernel::Panic>>,
    /// The whole buffers, with their margins.
    pub out: Vec<u64>,
    pub w: Vec<u32>,
}

/// The buffers on one device.
pub struct Buffers {
    device: Device,
    x: Buffer<u32>,
    y: Buffer<u8>,
    p: Buffer<u16>,
    w: Buffer<u32>,
    out: Buffer<u64>,
}

impl Buffers {
    pub fn new(device: &Device, contents: &Contents) -> rockernel::Result<Self> {
        Ok(Self {
            device: device.clone(),
            x: device.upload(&contents.x)?,
            y: device.upload(&contents.y)?,
            p: device.upload(&contents.p)?,
            w: device.zeros(Room::W.most() as usize + 2 * MARGIN)?,
            out: device.zeros(OUTPUTS + 2 * MARGIN)?,
        })
    }

    pub fn launch(&mut self, subject: &Subject, inputs: &Inputs) -> rockernel::Result<Outcome> {
        self.w.fill(CANARY)?;
        self.out.fill(CANARY.into())?;
        let inside = |len: usize| MARGIN..MARGIN + len;
        let plane = self.p.view(MARGIN..)?;
        (subject.launch)(Views {
            launch: Launch::new(inputs.grid, inputs.block).shared(4 * inputs.len(Room::Lds)),
            s: inputs.scalars(),
            x: self.x.view(inside(inputs.len(Room::X)))?,
            y: self.y.view(inside(inputs.len(Room::Y)))?,
            p: plane.view_pitched(inputs.len(Room::Width), inputs.len(Room::Height), PITCH)?,
            w: self.w.view_mut(inside(inputs.len(Room::W)))?,
            out: self.out.view_mut(inside(inputs.outputs.iter().product()))?,
            outputs: inputs.outputs,
        })?;
        let panic = match self.device.synchronize() {
            Ok(()) => None,
            Err(rockernel::Error::Panic(panic)) => Some(panic),
            Err(error) => return Err(error),
        };
        Ok(Outcome {
            panic,
            out: self.out.to_vec()?,
            w: self.w.to_vec()?,
        })
    }
}
