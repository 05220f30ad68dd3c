//! `bench copy`: large copies beside the bare driver's, on the same memory.

use anyhow::{Result, ensure};
use rockernel::{Buffer, Device, Stream};

use crate::bare::{self, Driver, check};
use crate::random::Random;
use crate::table::Table;
use crate::timing;

#[derive(clap::Args)]
pub struct Options {
    /// The size of each copy
    #[arg(long, default_value_t = 256, value_parser = clap::value_parser!(u16).range(1..))]
    mebibytes: u16,
    /// How often each side runs
    #[arg(long, default_value_t = 101)]
    rounds: usize,
}

/// Each direction's name in HIP and in CUDA.
const UP: [&str; 2] = ["hipMemcpyHtoDAsync", "cuMemcpyHtoDAsync_v2"];
const DOWN: [&str; 2] = ["hipMemcpyDtoHAsync", "cuMemcpyDtoHAsync_v2"];
const WITHIN: [&str; 2] = ["hipMemcpyDtoDAsync", "cuMemcpyDtoDAsync_v2"];

struct Rig {
    driver: Driver,
    stream: Stream,
    len: usize,
    rounds: usize,
    table: Table,
}

impl Options {
    pub fn run(self) -> Result<()> {
        let gpu = Device::auto()?;
        let mut rig = Rig {
            driver: Driver::of(&gpu)?,
            stream: gpu.default_stream()?,
            len: usize::from(self.mebibytes) << 18,
            rounds: self.rounds,
            table: Table::new(["copy", "rockernel GB/s", "driver GB/s", "ratio"]),
        };
        let words = Random(1).words(rig.len);
        let (mut pinned, mut back) = (gpu.pinned(rig.len)?, vec![0; rig.len]);
        let (mut first, mut second) = (gpu.zeros(rig.len)?, gpu.zeros(rig.len)?);

        // The words go through every copy in turn.
        // SAFETY: all this memory has `len` words, is on the side that is named, and outlives the calls.
        unsafe {
            let ends = (first.as_mut_ptr(), words.as_ptr());
            rig.compare("pageable to device", UP, ends, || {
                first.copy_from_slice(&words)
            })?;
            rig.buffers("device to pinned", DOWN, &mut pinned, &first)?;
            rig.buffers("pinned to device", UP, &mut second, &pinned)?;
            first.fill(0)?;
            rig.buffers("device to device", WITHIN, &mut first, &second)?;
            let ends = (back.as_mut_ptr(), first.as_ptr());
            rig.compare("device to pageable", DOWN, ends, || {
                first.copy_to_slice(&mut back)
            })?;
        }
        ensure!(back == words, "the copies changed the data");
        println!("{} MiB on {gpu}\n\n{}", self.mebibytes, rig.table);
        Ok(())
    }
}

impl Rig {
    /// # Safety
    ///
    /// As for [`Rig::compare`].
    unsafe fn buffers(
        &mut self,
        name: &str,
        call: [&str; 2],
        to: &mut Buffer<u32>,
        from: &Buffer<u32>,
    ) -> Result<()> {
        let ends = (to.as_mut_ptr(), from.as_ptr());
        // SAFETY: the caller's word.
        unsafe { self.compare(name, call, ends, || to.copy_from(from)) }
    }

    /// Times each side by the host's clock, until its copy is complete.
    ///
    /// # Safety
    ///
    /// `to` and `from` must each have `len` words, of the kind of memory that the call takes.
    unsafe fn compare(
        &mut self,
        name: &str,
        [hip, cuda]: [&str; 2],
        (to, from): (*mut u32, *const u32),
        mut ours: impl FnMut() -> rockernel::Result<()>,
    ) -> Result<()> {
        let (driver, stream, bytes) = (&self.driver, &self.stream, 4 * self.len);
        // SAFETY: these are the functions' types.
        let (copy, wait): (bare::Copy, bare::Synchronize) = unsafe {
            (
                driver.function(hip, cuda)?,
                driver.function("hipStreamSynchronize", "cuStreamSynchronize")?,
            )
        };
        let sides = timing::interleave::<2>(self.rounds, |side| {
            stream.synchronize()?;
            if side == 0 {
                return timing::on_host(|| Ok(ours().and_then(|()| stream.synchronize())?));
            }
            stream.external().run(|raw| {
                // SAFETY: the caller vouches for the memory, which nothing else uses meanwhile.
                timing::on_host(|| unsafe {
                    check(copy(to, from, bytes, raw))?;
                    check(wait(raw))
                })
            })?
        })?;
        let [ours, bare] = sides.map(|side| bytes as f64 / side.median() / 1e9);
        self.table.row([
            name.into(),
            format!("{ours:.1}"),
            format!("{bare:.1}"),
            format!("{:.3}", ours / bare),
        ]);
        Ok(())
    }
}
