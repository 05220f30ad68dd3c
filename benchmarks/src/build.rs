//! `bench build`: what `cargo build` takes for the twelve kernels, beside clang on the reference.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::SystemTime;

use anyhow::{Context, Result, ensure};

use crate::reference::{self, CLANG, output};
use crate::table::Table;
use crate::timing;

const SOURCE: &str = include_str!("../kernels/src/lib.rs");

/// The text that each edit changes, in `stencil`.
const EDITED: &str = "around - 4.0";

#[derive(clap::Args)]
pub struct Options {
    /// The one arch to build
    #[arg(long, default_value = "gfx1100")]
    arch: String,
    /// How often each rebuild runs
    #[arg(long, default_value_t = 5)]
    rounds: usize,
    /// Work in this folder and keep it, so that only the first run is cold
    #[arg(long)]
    folder: Option<PathBuf>,
}

/// A user's kernel crate, with `copies` of the twelve kernels.
struct Project {
    folder: PathBuf,
    target: PathBuf,
    arch: String,
    copies: usize,
    edits: u32,
    /// The empty lines above the kernels.
    gap: usize,
}

impl Options {
    pub fn run(self) -> Result<()> {
        let temporary = tempfile::tempdir()?;
        let folder = std::path::absolute(self.folder.as_deref().unwrap_or(temporary.path()))?;
        let was_cold = !folder.join("target").exists();
        let mut one = Project::new(&folder, &self.arch, 1)?;
        let mut ten = Project::new(&folder, &self.arch, 10)?;
        let mut clang = reference::command(reference::TWELVE, CLANG, &self.arch, &folder)?;

        let cold = one.build()?;
        let sides = timing::interleave::<6>(self.rounds, |side| match side {
            0 => timing::on_host(|| output(&mut clang).map(drop)),
            1 => one.edit_and_build(),
            2 => one.move_and_build(),
            3 => ten.edit_and_build(),
            4 => ten.move_and_build(),
            _ => {
                let (before, seconds) = (one.built()?, one.build()?);
                ensure!(
                    one.built()? == before,
                    "a no-op build compiled the kernels again"
                );
                Ok(seconds)
            }
        })?;
        let [clang, edit, moved, tenfold, tenfold_moved, nothing] = sides.map(|side| side.median());

        let mut table = Table::new(["build", "seconds", "over clang"]);
        let rows = [
            ("clang, on the reference", Some(clang)),
            (
                "cold, with every dependency and `core`",
                was_cold.then_some(cold),
            ),
            ("after editing one of 12 kernels", Some(edit)),
            ("after an edit that moves the lines of all 12", Some(moved)),
            ("after editing one of 120 kernels", Some(tenfold)),
            (
                "after an edit that moves the lines of all 120",
                Some(tenfold_moved),
            ),
            ("no-op, with no GPU compile", Some(nothing)),
        ];
        for (name, seconds) in rows {
            if let Some(seconds) = seconds {
                table.row([
                    name.into(),
                    format!("{seconds:.2}"),
                    format!("{:.1}", seconds / clang),
                ]);
            }
        }
        let cores = std::thread::available_parallelism()?;
        println!("{}, on {cores} cores\n\n{table}", self.arch);
        println!(
            "Ten times the kernels take {:.1} times as long after one edit, and {:.1} times when all move.",
            tenfold / edit,
            tenfold_moved / moved
        );
        Ok(())
    }
}

impl Project {
    fn new(parent: &Path, arch: &str, copies: usize) -> Result<Self> {
        let root = Path::new(env!("CARGO_MANIFEST_DIR"))
            .parent()
            .context("no repository")?;
        let folder = parent.join(format!("kernels{copies}"));
        fs::create_dir_all(folder.join("src"))?;
        let manifest = format!(
            "[package]\nname = \"kernels{copies}\"\nedition = \"2024\"\n\n\
             [dependencies]\nrockernel.path = {:?}\n\n\
             [build-dependencies]\nrockernel-build.path = {:?}\n\n[workspace]\n",
            root.join("rockernel"),
            root.join("rockernel-build"),
        );
        fs::write(folder.join("Cargo.toml"), manifest)?;
        for file in [
            "Cargo.lock",
            "rust-toolchain.toml",
            "benchmarks/kernels/build.rs",
        ]
        .map(Path::new)
        {
            let to = folder.join(file.file_name().unwrap_or_default());
            fs::copy(root.join(file), to).context("this benchmark needs the repository")?;
        }
        let mut project = Self {
            folder,
            target: parent.join("target"),
            arch: arch.into(),
            copies,
            edits: 0,
            gap: 0,
        };
        project.edit()?;
        Ok(project)
    }

    /// Writes the source, with a new constant in one kernel.
    fn edit(&mut self) -> Result<()> {
        let (head, kernels) = SOURCE
            .split_once("rockernel::module!();")
            .context("no `module!`")?;
        ensure!(
            kernels.contains(EDITED),
            "`{EDITED}` is no longer in the kernels"
        );
        self.edits += 1;
        let mut text = format!("{head}rockernel::module!();\n");
        text += &"\n".repeat(self.gap);
        for copy in 0..self.copies {
            let edited = format!("around - {}.5", if copy == 0 { self.edits } else { 0 });
            let kernels = kernels.replace(EDITED, &edited);
            text += &format!("pub mod copy{copy} {{\nuse super::*;{kernels}}}\n");
        }
        Ok(fs::write(self.folder.join("src/lib.rs"), text)?)
    }

    fn edit_and_build(&mut self) -> Result<f64> {
        let before = self.built().ok();
        self.edit()?;
        let seconds = self.build()?;
        ensure!(
            Some(self.built()?) != before,
            "the edit did not rebuild the kernels"
        );
        Ok(seconds)
    }

    /// Every kernel's panics then name other lines, so none is as it was.
    fn move_and_build(&mut self) -> Result<f64> {
        self.gap += 1;
        self.edit_and_build()
    }

    fn build(&self) -> Result<f64> {
        let mut cargo = Command::new(std::env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
        cargo
            .args(["build", "--quiet"])
            .current_dir(&self.folder)
            .env("CARGO_TARGET_DIR", &self.target)
            .env(rockernel_settings::ARCHS, &self.arch);
        timing::on_host(|| output(&mut cargo).map(drop))
    }

    /// When the build script last ran.
    fn built(&self) -> Result<SystemTime> {
        let record = rockernel_toolchain::Compiler::active()?
            .script_record(&self.target, &format!("kernels{}", self.copies));
        let written = fs::metadata(record).and_then(|record| record.modified());
        written.context("the build script left no record")
    }
}
