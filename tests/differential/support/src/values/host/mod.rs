//! Runs a kernel of the `values` generator and its twin, and compares what they leave.

mod inputs;
mod lanes;
mod memory;
mod model;
mod report;

pub use std::boxed::Box;

use fastrand::Rng;
pub use lanes::reach;
use lanes::{Geometry, Twin};
use memory::Results;
pub use memory::{Buffers, Memory};
pub use model::{wave, workgroup, workitem};
use rockernel::Launch;

use super::Input;
use crate::{Gpu, Verdict};

/// How often each kernel is launched on each device, with other inputs.
const ROUNDS: usize = 4;

/// About so many work-items make a launch.
const WORK_ITEMS: usize = 512;

/// The workgroups of a kernel that declares no size. Small ones try many uniform values.
const BLOCKS: &[[usize; 2]] = &[
    [3, 1],
    [8, 1],
    [33, 1],
    [64, 1],
    [96, 1],
    [200, 1],
    [256, 1],
    [12, 8],
];
const MOST_WORKGROUPS: usize = 48;

/// A kernel and its twin.
#[derive(Debug)]
pub struct Subject {
    /// Chooses the inputs and the launches.
    pub seed: u64,
    /// The size that the kernel declares.
    pub workgroup_size: Option<[usize; 2]>,
    /// The inputs that a report shows, such as `mine.u16 ours.f32`.
    pub reads: &'static str,
    /// Starts the twin of one work-item.
    pub twin: Twin,
    /// Launches the kernel.
    pub launch: fn(Launch, Input, &mut Buffers) -> rockernel::Result<()>,
}

impl Subject {
    /// Compares the two on each device.
    ///
    /// # Errors
    ///
    /// The first launch that fails, or whose results differ.
    pub fn compare(&self, gpus: &[Gpu]) -> Verdict {
        let mut random = Rng::with_seed(!self.seed);
        for round in 0..ROUNDS {
            let any_block = BLOCKS[random.usize(..BLOCKS.len())];
            let block = self.workgroup_size.unwrap_or(any_block);
            let workgroups = WORK_ITEMS
                .div_ceil(block[0] * block[1])
                .min(MOST_WORKGROUPS);
            let mut geometry = Geometry {
                workgroups,
                block,
                wave_size: 0,
            };
            let memory = Memory::random(&mut random, geometry.work_items());
            // A cooperative launch takes the general entry, and must fit on the device at once.
            let is_general = round == 0 && self.workgroup_size.is_some();
            let launch = Launch::new(workgroups, block).cooperative(is_general);

            let mut expected: Option<Results> = None;
            for gpu in gpus {
                geometry.wave_size = gpu.device.properties().wave_size as usize;
                let wanted = match expected.take() {
                    Some(known) if !known.depend_on_waves => known,
                    _ => lanes::run(self.twin, &memory, geometry),
                };
                let context = format!("{workgroups} workgroups of {block:?}");
                let actual = memory.on_device(gpu, geometry.work_items(), |buffers| {
                    (self.launch)(launch, memory.given, buffers)
                });
                let actual = actual.map_err(|error| gpu.failure(format!("{context}: {error}")))?;
                if let Some(text) =
                    report::difference(&actual, &wanted, &memory, geometry, self.reads)
                {
                    return Err(gpu.failure(format!("{context}: {text}")));
                }
                expected = Some(wanted);
            }
        }
        Ok((ROUNDS * gpus.len()) as u64)
    }
}
