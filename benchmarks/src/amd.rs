//! `bench amd`: counts what both sides execute in the emulator, and what they take of the GPU.

use std::fmt::Write;
use std::path::Path;

use anyhow::{Result, ensure};
use rockernel::Device;

use crate::counts::{ARCHS, Figures, Row, image_for, mean, table};
use crate::reference::{Reference, TWELVE};
use crate::suite::{self, Side, Sizes};
use crate::table::json_list;

/// The most that Rust may execute over C++: in one kernel, and in the geometric mean.
const WORST: f64 = 1.20;
const MEAN: f64 = 1.05;

/// The figures of the last `--record`.
const RECORD: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/amd.json");

#[derive(clap::Args)]
pub struct Options {
    /// Print only a JSON list
    #[arg(long)]
    json: bool,
    /// Keep these figures in benchmarks/amd.json, as those that later runs must not exceed
    #[arg(long)]
    record: bool,
}

impl Options {
    pub fn run(self) -> Result<()> {
        let mut rows = Vec::new();
        for arch in ARCHS {
            let found = measure(arch)?;
            if !self.json {
                println!("{arch}\n\n{}", table(&found));
                println!("Geometric mean: {:.3}\n", mean(&found, arch));
            }
            rows.extend(found);
        }
        let json = json_list(&rows)?;
        if self.json {
            print!("{json}");
        }
        let recorded = match self.record {
            true => std::fs::write(Path::new(RECORD), &json).map(|()| &*json)?,
            false => include_str!("../amd.json"),
        };
        let faults = faults(&rows, &serde_json::from_str::<Vec<Row>>(recorded)?);
        ensure!(
            faults.is_empty(),
            "the kernels got worse:{faults}\nIf a rise over the record is meant, run this with --record"
        );
        Ok(())
    }
}

fn measure(arch: &str) -> Result<Vec<Row>> {
    let gpu = Device::open(&format!("emu:{arch}"))?;
    let reference = Reference::build(&gpu, TWELVE)?;
    let image = image_for(&gpu, reference_kernels::BUNDLE)?;
    let mut rows = Vec::new();
    suite::run(&gpu, &reference, Sizes::SMALL, &[], &mut |name, start| {
        rows.push(Row {
            kernel: name.into(),
            arch: arch.into(),
            rust: Figures::of(&gpu, image, || start(Side::Rust))?,
            cpp: Figures::of(&gpu, &reference.image, || start(Side::Cpp))?,
        });
        Ok(())
    })?;
    Ok(rows)
}

/// A line for each missed target and each regression.
fn faults(rows: &[Row], recorded: &[Row]) -> String {
    let mut lines = String::new();
    for row in rows {
        let Row {
            kernel,
            arch,
            rust,
            cpp,
        } = row;
        lines.extend(row.regressions(recorded));
        let checks = [
            (
                row.ratio() > WORST,
                format!("executes {:.3} times what C++ does", row.ratio()),
            ),
            (
                rust.scratch > 0,
                format!("takes {} bytes of scratch", rust.scratch),
            ),
            (
                rust.occupancy < cpp.occupancy,
                format!(
                    "has an occupancy of {}, and C++ of {}",
                    rust.occupancy, cpp.occupancy
                ),
            ),
        ];
        for (_, fault) in checks.iter().filter(|(is_fault, _)| *is_fault) {
            _ = write!(lines, "\n  {kernel} on {arch} {fault}");
        }
    }
    for arch in ARCHS.into_iter().filter(|arch| mean(rows, arch) > MEAN) {
        _ = write!(
            lines,
            "\n  the geometric mean on {arch} is {:.3}",
            mean(rows, arch)
        );
    }
    lines
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_kind_of_regression_is_a_fault() {
        let recorded: Vec<Row> = serde_json::from_str(include_str!("../amd.json")).unwrap();
        assert_eq!(faults(&recorded, &recorded), "");
        let worse = |change: fn(&mut Row)| {
            let mut rows = recorded.clone();
            change(&mut rows[0]);
            faults(&rows, &recorded)
        };
        assert!(worse(|row| row.rust.executed += row.rust.executed / 20).contains("the record is"));
        assert!(
            worse(|row| row.cpp.executed = row.rust.executed * 3 / 4).contains("what C++ does")
        );
        assert!(worse(|row| row.cpp.executed = 1).contains("geometric mean"));
        assert!(worse(|row| row.rust.scratch = 4).contains("scratch"));
        assert!(worse(|row| row.rust.occupancy -= 1).contains("occupancy"));
    }
}
