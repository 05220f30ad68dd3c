//! `profile`: runs a program in the emulator, and prints what each launch executed.

use std::ffi::OsString;
use std::io::{ErrorKind, Read, Write};
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};
use rockernel_settings as settings;
use rockernel_toolchain::archs;

/// The cargo subcommands that run a project's programs.
const CARGO: [&str; 5] = ["run", "r", "test", "t", "bench"];

/// The options of `profile`.
#[derive(Debug, clap::Args)]
pub struct Profile {
    /// The GPU to emulate [default: the one that ROCKERNEL_DEVICE names, else gfx1100]
    #[arg(long)]
    arch: Option<String>,
    /// Print a JSON array with an object for each launch; the program's own output goes to stderr
    #[arg(long)]
    json: bool,
    /// `run`, `test` or `bench` with cargo's arguments, or a program with its own [default: run]
    ///
    /// The kernels are those of a release build, unless cargo's arguments have `--profile`.
    #[arg(trailing_var_arg = true)]
    pub command: Vec<OsString>,
}

impl Profile {
    pub(crate) fn run(self) -> Result<()> {
        let device = self.device()?;
        let suffix = if self.json { ".jsonl" } else { ".txt" };
        let mut log = tempfile::NamedTempFile::with_suffix(suffix)
            .context("cannot make a temporary file: check TMPDIR")?;
        let mut command = self.program()?;
        command
            .env(settings::DEVICE, &device)
            .env(settings::PROFILE, log.path());
        if self.json {
            command.stdout(std::io::stderr());
        }
        // What ran before a failure is still of use.
        let outcome = crate::run(&mut command).map_err(|error| {
            match error.downcast_ref().map(std::io::Error::kind) {
                Some(ErrorKind::NotFound) => {
                    error.context("`profile` takes `run`, `test`, `bench` or a program")
                }
                _ => error,
            }
        });

        let (mut profiles, mut out) = (String::new(), std::io::stdout().lock());
        log.read_to_string(&mut profiles)?;
        if self.json {
            writeln!(out, "[{}]", profiles.trim_end().replace('\n', ",\n"))?;
        } else if !profiles.is_empty() {
            writeln!(out, "\n{}", profiles.trim_end())?;
        }
        outcome?;
        ensure!(
            !profiles.is_empty(),
            "no kernel ran on {device}: the program must open its device with `Device::auto`, and \
             wait for its launches"
        );
        Ok(())
    }

    fn device(&self) -> Result<String> {
        let set = settings::value(settings::DEVICE).unwrap_or_default();
        let (arch, device) = match (self.arch.as_deref(), archs::emulated(&set)) {
            (None, Some(arch)) => (arch, set.clone()),
            (chosen, _) => {
                let arch = chosen.unwrap_or(archs::EMULATED[0]);
                (arch, format!("emu:{arch}"))
            }
        };
        // A wrong name fails here, and not after a build.
        crate::check_emulated(arch)?;
        Ok(device)
    }

    fn program(&self) -> Result<Command> {
        let words = match self.command.split_first() {
            Some((first, rest)) if first == "cargo" => rest,
            Some((first, rest)) if !CARGO.iter().any(|name| first == name) => {
                let mut program = Command::new(first);
                program.args(rest);
                return Ok(program);
            }
            Some(_) => &self.command,
            None => &["run".into()][..],
        };
        let for_cargo = words.iter().take_while(|word| *word != "--");
        let names = Vec::from_iter(for_cargo.filter_map(|word| word.to_str()?.split('=').next()));
        if let Some(name) = names
            .iter()
            .find(|name| ["--arch", "--json"].contains(name))
        {
            bail!("`{name}` would go to cargo: put it right after `profile`");
        }
        crate::kernel_crate::set_up_project()?;
        let mut cargo = crate::cargo();
        cargo.args(words);
        if !names.contains(&"--profile") {
            // The host's side stays in the dev profile, which builds sooner and for fewer archs.
            cargo.env(settings::internal::KERNEL_PROFILE, "release");
        }
        Ok(cargo)
    }
}
