//! `bench emulator`: the emulator's speed beside native loops, the cost of its checks, and its memory.

use std::hint::black_box;
use std::num::NonZero;
use std::thread;

use anyhow::{Context, Result, ensure};
use rockernel::emulator::{Checks, checking, ignoring};
use rockernel::{Buffer, Device};

use crate::reference::{Reference, TWELVE};
use crate::table::Table;
use crate::timing;

const ARCHS: [&str; 2] = ["gfx1100", "gfx942"];
const BLOCK: usize = 256;
const ITEMS: usize = 1 << 22;
const SIDE: usize = 384;
/// The elements that saxpy and sgemm write, and their work in millions of items and billions of operations.
const OUTPUTS: [usize; 2] = [ITEMS, SIDE * SIDE];
const WORK: [f64; 2] = [ITEMS as f64 / 1e6, (2 * SIDE.pow(3)) as f64 / 1e9];
/// The workgroups of the launches whose memory is compared.
const GRIDS: [usize; 2] = [1 << 8, 1 << 18];

#[derive(clap::Args)]
pub struct Options {
    /// How often each kernel runs
    #[arg(long, default_value_t = 7)]
    rounds: usize,
}

/// The median seconds of saxpy and of sgemm, and what they leave in their outputs.
struct Measured {
    seconds: [f64; 2],
    outputs: [Vec<f32>; 2],
}

/// The reference kernels on an emulated GPU.
struct Rig(Device, Reference);

impl Options {
    pub fn run(self) -> Result<()> {
        let rigs = ARCHS
            .map(Rig::new)
            .into_iter()
            .collect::<Result<Vec<_>>>()?;
        // First, while the process's peak is still that of these launches.
        let memory = rigs[0].memory()?;
        let threads = thread::available_parallelism().map_or(1, NonZero::get);
        // Small integers keep every sum exact, so all results must be equal.
        let x: Vec<_> = (0..ITEMS).map(|index| (index % 13) as f32).collect();

        let checks = "with all checks";
        let mut table = Table::new(["", "saxpy M items/s", checks, "sgemm GFLOP/s", checks]);
        let mut row = |name: String, plain: &Measured, [first, second]: [String; 2]| {
            let [saxpy, sgemm] = [0, 1].map(|kernel| WORK[kernel] / plain.seconds[kernel]);
            table.row([
                name,
                format!("{saxpy:.0}"),
                first,
                format!("{sgemm:.1}"),
                second,
            ]);
        };
        let native = native(&x, threads, self.rounds)?;
        row("native Rust loop".into(), &native, Default::default());
        for (arch, rig) in ARCHS.iter().zip(&rigs) {
            let plain = ignoring(Checks::ALL, || rig.measure(&x, self.rounds))?;
            let checked = checking(Checks::ALL, || rig.measure(&x, self.rounds))?;
            let right = [&plain, &checked]
                .iter()
                .all(|side| side.outputs == native.outputs);
            ensure!(right, "emu:{arch} gave wrong results");
            let ratios = [0, 1].map(|kernel| checked.seconds[kernel] / plain.seconds[kernel]);
            row(
                format!("emu:{arch}"),
                &plain,
                ratios.map(|ratio| format!("{ratio:.1} times slower")),
            );
        }
        let rounds = self.rounds;
        println!(
            "{threads} threads, medians of {rounds}; saxpy of {ITEMS} items, sgemm of side {SIDE}"
        );
        println!("\n{table}\n{memory}");
        Ok(())
    }
}

/// The same two computations as plain loops, with an equal part for each thread.
fn native(x: &[f32], threads: usize, rounds: usize) -> Result<Measured> {
    let saxpy = |first: usize, y: &mut [f32]| {
        y.iter_mut()
            .zip(&x[first..])
            .for_each(|(y, x)| *y += 2.0 * x);
    };
    let sgemm = |first: usize, c: &mut [f32]| {
        for (row, a) in c.chunks_mut(SIDE).zip(x[first..].chunks(SIDE)) {
            row.fill(0.0);
            for (a, b) in a.iter().zip(x.chunks(SIDE)) {
                row.iter_mut().zip(b).for_each(|(c, b)| *c += a * b);
            }
        }
    };
    let mut outputs = OUTPUTS.map(|len| vec![0.0; len]);
    let times = timing::interleave::<2>(rounds, |kernel| {
        let out = black_box(&mut outputs[kernel]);
        let part = out.len().div_ceil(threads).next_multiple_of(SIDE);
        timing::on_host(|| {
            thread::scope(|scope| {
                for (index, chunk) in out.chunks_mut(part).enumerate() {
                    scope.spawn(move || match kernel {
                        0 => saxpy(index * part, chunk),
                        _ => sgemm(index * part, chunk),
                    });
                }
            });
            Ok(())
        })
    })?;
    let seconds = times.map(|samples| samples.median());
    Ok(Measured { seconds, outputs })
}

impl Rig {
    fn new(arch: &str) -> Result<Self> {
        let gpu = Device::open(&format!("emu:{arch}"))?;
        let reference = Reference::build(&gpu, TWELVE)?;
        Ok(Self(gpu, reference))
    }

    fn saxpy(&self, groups: usize, x: &Buffer<f32>, y: &mut Buffer<f32>) -> Result<()> {
        let (kernel, len) = (self.1.kernel("saxpy")?, x.len().min(y.len()));
        let words = [2f32.into(), x.into(), (&*y).into(), len.into()];
        // SAFETY: the kernel stays below `len` in both buffers, and has ended before this returns.
        unsafe { kernel.launch([groups as u32, 1, 1], [BLOCK as u32, 1, 1], &words) }?;
        Ok(self.0.synchronize()?)
    }

    fn sgemm(&self, x: &Buffer<f32>, c: &mut Buffer<f32>) -> Result<()> {
        assert!(x.len().min(c.len()) >= SIDE * SIDE);
        let (kernel, side) = (self.1.kernel("sgemm")?, SIDE as u32);
        let words = [x.into(), x.into(), (&*c).into(), side.into()];
        // SAFETY: each buffer holds a matrix of this side, and a workgroup computes 64 by 64 of it. The
        // kernel has ended before this returns.
        unsafe { kernel.launch([side / 64, side / 64, 1], [BLOCK as u32, 1, 1], &words) }?;
        Ok(self.0.synchronize()?)
    }

    fn measure(&self, x: &[f32], rounds: usize) -> Result<Measured> {
        let x = self.0.upload(x)?;
        let (mut y, mut c) = (self.0.zeros(OUTPUTS[0])?, self.0.zeros(OUTPUTS[1])?);
        self.0.synchronize()?;
        let times = timing::interleave::<2>(rounds, |kernel| {
            timing::on_host(|| match kernel {
                0 => self.saxpy(ITEMS / BLOCK, &x, &mut y),
                _ => self.sgemm(&x, &mut c),
            })
        })?;
        Ok(Measured {
            seconds: times.map(|samples| samples.median()),
            outputs: [y.to_vec()?, c.to_vec()?],
        })
    }

    /// The process's peak memory after a small grid and after a large one, on the same buffers.
    fn memory(&self) -> Result<String> {
        let (x, mut y) = (self.0.zeros(BLOCK)?, self.0.zeros(BLOCK)?);
        let mut peaks = Vec::new();
        for groups in GRIDS {
            self.saxpy(groups, &x, &mut y)?;
            let status = std::fs::read_to_string("/proc/self/status")?;
            let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:"));
            let peak = peak.context("the system does not report peak memory")?;
            peaks.push(format!("{} after {groups} workgroups", peak.trim()));
        }
        Ok(format!("Peak memory: {}", peaks.join(", ")))
    }
}
