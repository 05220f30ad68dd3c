//! `bench launch`: what `launch!` costs the host, beside the bare driver's launch.

use anyhow::{Result, bail, ensure};
use rockernel::{Device, launch};

use crate::reference::{Kernel, Reference, TWELVE, Word};
use crate::table::Table;
use crate::timing;

#[derive(clap::Args)]
pub struct Options {
    /// How many batches each side launches
    #[arg(long, default_value_t = 301)]
    rounds: usize,
}

/// Few enough that the driver's queue never fills, and the host never waits for the device.
const BATCH: usize = 200;
const LEN: usize = 256;

impl Options {
    /// Both sides launch one workgroup of `triad`, which has three buffers.
    pub fn run(self) -> Result<()> {
        let gpu = Device::auto()?;
        let (reference, stream) = (Reference::build(&gpu, TWELVE)?, gpu.default_stream()?);
        let Kernel::Bare(_, bare) = reference.kernel("triad")? else {
            bail!("{gpu} has no driver to compare with: run this on a machine with a GPU");
        };
        let (b, c) = (gpu.upload(&[1.0; LEN])?, gpu.upload(&[2.0; LEN])?);
        let (mut ours, theirs) = (gpu.zeros::<f64>(LEN)?, gpu.zeros::<f64>(LEN)?);
        let words: [Word; 5] = [
            3.0f64.into(),
            (&b).into(),
            (&c).into(),
            (&theirs).into(),
            LEN.into(),
        ];
        let places = words.each_ref().map(Word::place);

        let sides = timing::interleave::<2>(self.rounds, |side| {
            let seconds = if side == 0 {
                let mut one =
                    || launch!(reference_kernels::triad<<<1, 256>>>(3.0, &b, &c, &mut ours));
                timing::on_host(|| Ok((0..BATCH).try_for_each(|_| one())?))
            } else {
                stream.external().run(|raw| {
                    // SAFETY: the buffers have `LEN` elements, and outlive the wait below.
                    let one = |_| unsafe { bare.launch(raw, [1, 1, 1], [256, 1, 1], &places) };
                    timing::on_host(|| (0..BATCH).try_for_each(one))
                })?
            };
            stream.synchronize()?;
            seconds
        })?;
        for side in [ours, theirs] {
            ensure!(side.to_vec()? == [7.0; LEN], "a side gave a wrong answer");
        }
        let [ours, bare] = sides.map(|side| 1e6 * side.median() / BATCH as f64);
        let mut table = Table::new(["call", "launch! µs", "driver µs", "ratio"]);
        table.row([
            "launch with three buffers".into(),
            format!("{ours:.3}"),
            format!("{bare:.3}"),
            format!("{:.3}", ours / bare),
        ]);
        println!("{gpu}\n\n{table}");
        Ok(())
    }
}
