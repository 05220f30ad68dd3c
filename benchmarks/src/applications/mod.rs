//! `bench applications`: first drafts beside C++, by time on a GPU and else by instructions in the emulator.

mod answers;
mod counted;
mod rig;
mod sets;
mod timed;

use anyhow::{Context, Result, ensure};
use rockernel::{Device, DeviceKind};

use self::rig::Case;
use self::sets::{SETS, Set};
use crate::reference::Reference;
use crate::suite::Measure;

#[derive(clap::Args)]
pub struct Options {
    /// The sets or kernels to measure [default: all]
    names: Vec<String>,
    /// Print only a JSON list
    #[arg(long)]
    json: bool,
    /// Count instructions in the emulator, even where there is a GPU
    #[arg(long)]
    count: bool,
    /// Keep the counts in benchmarks/applications.json, as those that later runs must not exceed
    #[arg(long, conflicts_with = "names")]
    record: bool,
    /// How often each side is timed
    #[arg(long, default_value_t = 21)]
    rounds: usize,
}

impl Options {
    pub fn run(self) -> Result<()> {
        let mut known = Vec::from_iter(SETS.iter().map(|set| set.name));
        for (_, cases) in SETS.iter().flat_map(|set| set.files) {
            known.extend(cases.iter().map(|case| case.name));
        }
        for name in &self.names {
            let is_known = known.contains(&name.as_str());
            ensure!(
                is_known,
                "there is no set or kernel `{name}`: {}",
                known.join(", ")
            );
        }
        if self.count || self.record {
            return counted::run(&self);
        }
        let gpu = Device::auto()?;
        match gpu.properties().kind {
            DeviceKind::Emulator => counted::run(&self),
            _ => timed::run(&self, &gpu),
        }
    }

    fn wants(&self, set: &Set, case: &Case) -> bool {
        let mut names = self.names.iter();
        self.names.is_empty() || names.any(|name| name == set.name || name == case.name)
    }

    /// Runs each case of a set that was asked for. `measure` also gets the C++ that its twin is in.
    fn run_set(
        &self,
        gpu: &Device,
        set: &Set,
        mut measure: impl FnMut(&Reference, &'static str, crate::suite::Start<'_>) -> Result<()>,
    ) -> Result<()> {
        for (source, cases) in set.files {
            let wanted = Vec::from_iter(cases.iter().filter(|case| self.wants(set, case)));
            if wanted.is_empty() {
                continue;
            }
            let reference = Reference::build(gpu, *source)?;
            for case in wanted {
                let measure: Measure<'_> = &mut |name, start| measure(&reference, name, start);
                case.run(gpu, &reference, measure).context(case.name)?;
            }
        }
        Ok(())
    }
}
