//! Counts what both sides execute in the emulator, and guards those counts.

use anyhow::{Result, ensure};
use rockernel::Device;

use super::Options;
use super::sets::SETS;
use crate::counts::{self, ARCHS, Figures, Row, image_for};
use crate::suite::Side;
use crate::table::json_list;

/// The figures of the last `--record`.
const RECORD: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/applications.json");

pub fn run(options: &Options) -> Result<()> {
    let mut all = Vec::new();
    for arch in ARCHS {
        let gpu = Device::open(&format!("emu:{arch}"))?;
        let image = image_for(&gpu, application_kernels::BUNDLE)?;
        for set in SETS {
            let mut rows = Vec::new();
            options.run_set(&gpu, set, |reference, kernel, start| {
                rows.push(Row {
                    kernel: kernel.into(),
                    arch: arch.into(),
                    rust: Figures::of(&gpu, image, || start(Side::Rust))?,
                    cpp: Figures::of(&gpu, &reference.image, || start(Side::Cpp))?,
                });
                Ok(())
            })?;
            if !options.json && !rows.is_empty() {
                println!("{} on {arch}\n\n{}", set.name, counts::table(&rows));
                println!("Geometric mean: {:.3}\n", counts::mean(&rows, arch));
            }
            all.extend(rows);
        }
    }

    let json = json_list(&all)?;
    if options.json {
        print!("{json}");
    }
    if options.record {
        return Ok(std::fs::write(RECORD, json)?);
    }
    // The record is that of the fast entries.
    if !rockernel_settings::are_fast_entries_on() {
        return Ok(());
    }
    let recorded: Vec<Row> = serde_json::from_str(include_str!("../../applications.json"))?;
    let faults = String::from_iter(all.iter().flat_map(|row| row.regressions(&recorded)));
    ensure!(
        faults.is_empty(),
        "the kernels got worse:{faults}\nIf that is meant, run this with --record"
    );
    Ok(())
}
