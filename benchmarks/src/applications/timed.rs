//! Times both sides on a GPU.

use anyhow::Result;
use rockernel::Device;
use serde::Serialize;

use super::Options;
use super::sets::SETS;
use crate::gpu::Times;
use crate::table::{geometric_mean, json_list};

#[derive(Serialize)]
struct Row {
    set: &'static str,
    kernel: &'static str,
    #[serde(flatten)]
    times: Times,
}

pub fn run(options: &Options, gpu: &Device) -> Result<()> {
    let stream = gpu.default_stream()?;
    let mut all = Vec::new();
    for set in SETS {
        let mut rows = Vec::new();
        let mut compiler = String::new();
        options.run_set(gpu, set, |reference, kernel, start| {
            compiler.clone_from(&reference.compiler);
            rows.push(Row {
                set: set.name,
                kernel,
                times: Times::of(&stream, options.rounds, start)?,
            });
            Ok(())
        })?;
        if !options.json && !rows.is_empty() {
            let table = Times::table(rows.iter().map(|row| (row.kernel, row.times)));
            let ratios = Vec::from_iter(rows.iter().map(|row| row.times.ratio()));
            println!("{} on {gpu}, beside {compiler}\n\n{table}", set.name);
            println!("Geometric mean: {:.3}\n", geometric_mean(&ratios));
        }
        all.extend(rows);
    }
    if options.json {
        print!("{}", json_list(&all)?);
    }
    Ok(())
}
