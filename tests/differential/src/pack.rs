//! `fuzz pack`: batches as programs, with a script that runs them all and counts what agreed.

use std::fs::{self, Permissions};
use std::ops::Range;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use anyhow::{Context, Result, anyhow, ensure};
use differential_tests::GENERATORS;
use differential_tests::engine::Worker;
use rockernel_settings::LINE_TABLES;

const NAME: &str = "rockernel-fuzz";

/// NVIDIA's driver compiles a whole batch before its first launch, which must end before the batch's time limit.
const PROGRAMS_IN_A_BATCH: usize = 50;

/// The batches share most of their code, which a window as large as several of them stores once.
const COMPRESSION: &str = "--lzma2=preset=2,dict=64MiB";

#[derive(clap::Args)]
pub struct Pack {
    /// The seeds, of each generator
    #[arg(long, value_name = "FIRST..END", value_parser = crate::seeds)]
    seeds: Range<u64>,
    /// The GPUs to build for
    #[arg(long, value_name = "A,B", default_value = "sm_80")]
    arch: String,
}

impl Pack {
    pub fn run(self) -> Result<()> {
        ensure!(
            self.seeds.end < u64::MAX,
            "a pack needs a last seed: write --seeds FIRST..END"
        );
        let mut worker = Worker::claim()?;
        worker.set(LINE_TABLES, "0");
        let parent = worker.shared_target().join("pack");
        let folder = parent.join(NAME);
        if folder.exists() {
            fs::remove_dir_all(&folder)?;
        }
        fs::create_dir_all(folder.join("batches"))?;

        let mut count = 0;
        for generator in GENERATORS {
            for first in self.seeds.clone().step_by(PROGRAMS_IN_A_BATCH) {
                let seeds = (first..self.seeds.end).take(PROGRAMS_IN_A_BATCH);
                let modules = Vec::from_iter(seeds.map(|seed| generator.module(seed)));
                let name = format!("{}-{first}", generator.name);
                eprintln!("Building {name}");
                worker.optimize(generator.is_optimized(first));
                let program = worker.build(&modules, Some(&self.arch))?;
                let program =
                    program.map_err(|errors| anyhow!("{name} does not build:\n{errors}"))?;
                run(Command::new("strip")
                    .arg(program)
                    .arg("-o")
                    .arg(folder.join("batches").join(name)))?;
                count += modules.len();
            }
        }
        let script = include_str!("pack.sh").replace("KERNELS", &count.to_string());
        fs::write(folder.join("run"), script)?;
        fs::set_permissions(folder.join("run"), Permissions::from_mode(0o755))?;

        let archive = format!("{NAME}.tar.xz");
        run(Command::new("tar")
            .current_dir(&parent)
            .env("XZ_OPT", COMPRESSION)
            .args(["-cJf", &archive, NAME]))?;
        println!(
            "Wrote {count} kernels to {}\nOn the machine with the GPU: tar -xf {archive} && {NAME}/run",
            parent.join(&archive).display()
        );
        Ok(())
    }
}

fn run(command: &mut Command) -> Result<()> {
    let status = command
        .status()
        .with_context(|| format!("cannot run {command:?}"))?;
    ensure!(status.success(), "{command:?} ended with {status}");
    Ok(())
}
