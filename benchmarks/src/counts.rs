//! What one launch executes in the emulator, and what its kernel takes of the GPU.

use anyhow::{Context, Result};
use rockernel::{Device, emulator};
use rockernel_code_object::{Bundle, CodeObject, FastKind, Target};
use serde::{Deserialize, Serialize};

use crate::table::{Table, geometric_mean};

/// How far a count may rise above its record.
const SLACK: f64 = 1.02;

/// The archs on which instructions are counted.
pub const ARCHS: [&str; 2] = ["gfx1100", "gfx942"];

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Figures {
    /// Instructions, each counted once for its wave.
    pub executed: u64,
    pub vgprs: u32,
    /// Bytes for each work-item.
    pub scratch: u32,
    /// Waves on a SIMD.
    pub occupancy: u32,
    /// Loads, stores and atomics in global memory, each counted once for its wave.
    #[serde(skip)]
    pub requests: u64,
    /// Which of a Rust kernel's fast entries ran, if one did.
    #[serde(skip)]
    pub entry: Option<FastKind>,
}

/// The code object in a bundle that an emulated device runs.
pub fn image_for<'a>(gpu: &Device, bundle: &'a [u8]) -> Result<&'a [u8]> {
    let arch = &gpu.properties().arch;
    let bundle = Bundle::parse(bundle)?;
    let image = bundle.image_for(arch.parse()?);
    Ok(image
        .with_context(|| format!("add {arch} to ROCKERNEL_ARCHS"))?
        .bytes)
}

impl Figures {
    /// Those of the one launch that `start` makes, of a kernel in `image`.
    pub fn of(gpu: &Device, image: &[u8], start: impl FnOnce() -> Result<()>) -> Result<Self> {
        let mut started = Ok(());
        let profiles = emulator::profile(gpu, || {
            started = start();
            Ok(())
        })?;
        started?;
        let profile = profiles.first().context("no launch was profiled")?;

        let object = CodeObject::parse(image)?;
        let mut kernels = object.kernels().iter().map(|kernel| &kernel.metadata);
        let metadata = kernels
            .find(|kernel| kernel.name == profile.symbol)
            .context("the kernel is not in the image")?;
        let target: Target = profile.arch.parse()?;
        let arch = target.amd().context("not an AMD arch")?.arch;
        let resources = metadata.resources(profile.block.iter().product(), 0);
        Ok(Self {
            executed: profile.total.instructions.total(),
            vgprs: metadata.vgprs,
            scratch: metadata.scratch_bytes,
            occupancy: arch.occupancy(resources).waves_per_simd,
            requests: profile.total.global().requests,
            entry: FastKind::of_symbol(&profile.symbol),
        })
    }
}

/// Both sides of one kernel on one arch.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Row {
    pub kernel: String,
    pub arch: String,
    pub rust: Figures,
    pub cpp: Figures,
}

impl Row {
    pub fn ratio(&self) -> f64 {
        self.rust.executed as f64 / self.cpp.executed as f64
    }

    /// A line for each way in which Rust's side is worse than in the record.
    pub fn regressions(&self, recorded: &[Self]) -> Vec<String> {
        let Self {
            kernel, arch, rust, ..
        } = self;
        let mut recorded = recorded.iter();
        let Some(old) = recorded.find(|old| (&old.kernel, &old.arch) == (kernel, arch)) else {
            return vec![format!("\n  {kernel} on {arch} is not in the record")];
        };
        let mut lines = Vec::new();
        if rust.executed as f64 > SLACK * old.rust.executed as f64 {
            lines.push(format!(
                "\n  {kernel} on {arch} executes {} instructions, and the record is {}",
                rust.executed, old.rust.executed
            ));
        }
        if rust.scratch > old.rust.scratch {
            lines.push(format!(
                "\n  {kernel} on {arch} takes {} bytes of scratch, and the record is {}",
                rust.scratch, old.rust.scratch
            ));
        }
        lines
    }
}

/// The geometric mean of one arch's ratios.
pub fn mean(rows: &[Row], arch: &str) -> f64 {
    let rows = rows.iter().filter(|row| row.arch == arch);
    geometric_mean(&Vec::from_iter(rows.map(Row::ratio)))
}

/// Where a cell has two figures, Rust's is first.
pub fn table(rows: &[Row]) -> Table {
    let mut table = Table::new([
        "kernel",
        "Rust",
        "C++",
        "ratio",
        "requests",
        "VGPRs",
        "scratch",
        "occupancy",
        "entry",
    ]);
    for row in rows {
        let both =
            |figure: fn(Figures) -> u64| format!("{} / {}", figure(row.rust), figure(row.cpp));
        table.row([
            row.kernel.clone(),
            row.rust.executed.to_string(),
            row.cpp.executed.to_string(),
            format!("{:.3}", row.ratio()),
            both(|side| side.requests),
            both(|side| side.vgprs.into()),
            both(|side| side.scratch.into()),
            both(|side| side.occupancy.into()),
            row.rust.entry.map_or("general", FastKind::name).to_owned(),
        ]);
    }
    table
}
