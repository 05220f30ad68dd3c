//! `bench hostcall`: a hostcall's round trip beside a bare mailbox ping, and what floods cost.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use hostcall_kernels as kernels;
use rockernel::{CapturedOutput, Device, launch};

use crate::table::Table;
use crate::timing;

#[derive(clap::Args)]
pub struct Options {
    /// The round trips in each run, one after another
    #[arg(long, default_value_t = 20_000, value_parser = clap::value_parser!(u32).range(1..))]
    trips: u32,
    /// The workgroups of 256 in each flood
    #[arg(long, default_value_t = 1024, value_parser = clap::value_parser!(u16).range(1..))]
    workgroups: u16,
    /// How often each side runs
    #[arg(long, default_value_t = 9)]
    rounds: usize,
}

/// How often each work-item allocates.
const ALLOCATIONS: u32 = 16;
/// How long the host waits for a ping.
const PATIENCE: Duration = Duration::from_secs(30);

impl Options {
    pub fn run(self) -> Result<()> {
        let gpu = Device::auto()?;
        let sides = timing::interleave::<2>(self.rounds, |side| match side {
            0 => calls(&gpu, 1, self.trips),
            _ => pings(&gpu, self.trips),
        })?;
        let [ours, bare] = sides.map(|side| side.median() * 1e6 / f64::from(self.trips));
        let mut trip = Table::new(["round trip", "hostcall µs", "bare ping µs", "ratio"]);
        trip.row([
            "one work-item".into(),
            format!("{ours:.2}"),
            format!("{bare:.2}"),
            format!("{:.2}", ours / bare),
        ]);

        let workgroups = usize::from(self.workgroups);
        let count = workgroups * 256;
        let sides = timing::interleave::<3>(self.rounds, |side| match side {
            0 => calls(&gpu, count, 1),
            1 => lines(&gpu, workgroups),
            _ => {
                let seconds = timed(
                    &gpu,
                    || launch!(kernels::allocate<<<workgroups, 256>>>(ALLOCATIONS)),
                )?;
                Ok(seconds / f64::from(ALLOCATIONS))
            }
        })?;
        let mut floods = Table::new([&format!("from {count} work-items"), "millions a second"]);
        for (name, side) in [
            "hostcalls",
            "printed lines, captured",
            "64 bytes allocated and freed",
        ]
        .into_iter()
        .zip(sides)
        {
            floods.row([
                name.into(),
                format!("{:.2}", count as f64 / side.median() / 1e6),
            ]);
        }
        println!("On {gpu}\n\n{trip}\n{floods}");
        Ok(())
    }
}

/// The seconds from a launch to the end of the wait for it.
fn timed(gpu: &Device, launch: impl FnOnce() -> rockernel::Result<()>) -> Result<f64> {
    gpu.synchronize()?;
    timing::on_host(|| Ok(launch().and_then(|()| gpu.synchronize())?))
}

fn calls(gpu: &Device, count: usize, trips: u32) -> Result<f64> {
    let (next, mut results) = (
        gpu.hostcall_handler(|n: u32| n.wrapping_add(1)),
        gpu.zeros(count)?,
    );
    let (grid, block) = (count.div_ceil(256), count.min(256));
    let seconds = timed(
        gpu,
        || launch!(kernels::call<<<grid, block>>>(trips, &next, &mut results)),
    )?;
    let expected = (0..count as u32).map(|i| i.wrapping_add(trips));
    ensure!(
        results.to_vec()?.into_iter().eq(expected),
        "a hostcall got a wrong answer"
    );
    Ok(seconds)
}

fn lines(gpu: &Device, workgroups: usize) -> Result<f64> {
    let printed = CapturedOutput::start();
    let seconds = timed(gpu, || launch!(kernels::print<<<workgroups, 256>>>()))?;
    ensure!(
        printed.take_stdout().lines().count() == workgroups * 256,
        "lines were lost"
    );
    Ok(seconds)
}

/// This thread does nothing but echo one word.
fn pings(gpu: &Device, trips: u32) -> Result<f64> {
    let mut mailbox = gpu.pinned::<u32>(kernels::PONG + 1)?;
    let host = mailbox.host_mut()?.as_mut_ptr();
    // SAFETY: both words are in the mailbox, which outlives them, and are only accessed atomically.
    let [ping, pong] = [0, kernels::PONG].map(|i| unsafe { AtomicU32::from_ptr(host.add(i)) });
    gpu.synchronize()?;
    timing::on_host(|| {
        // SAFETY: the mailbox is pinned and large enough, and is not dropped while the kernel can run.
        unsafe { launch!(kernels::ping<<<1, 1>>>(trips, mailbox.as_mut_ptr())) }?;
        for trip in 1..=trips {
            // The clock is read rarely, so that it does not slow the echo.
            let mut since = None;
            while !(0..1 << 16).any(|_| ping.load(Relaxed) == trip) {
                if since.get_or_insert_with(Instant::now).elapsed() > PATIENCE {
                    std::mem::forget(mailbox);
                    anyhow::bail!(
                        "no ping came within {PATIENCE:?}: the GPU's stores do not reach the host"
                    );
                }
            }
            pong.store(trip, Relaxed);
        }
        Ok(gpu.synchronize()?)
    })
}
