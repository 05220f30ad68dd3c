//! The environment variables that steer the emulator. They are read once, as the first one opens.

use std::fs::{File, OpenOptions};
use std::io::Write;
use std::path::PathBuf;
use std::sync::LazyLock;
use std::time::Duration;

use rockernel_emulator::{Checks, Profile};
use rockernel_settings::{CHECK, PROFILE, SEED, TIME_LIMIT, forms};

use crate::sync::{Mutex, Rank};
use crate::{Error, Result};

pub(super) struct Settings {
    pub checks: Checks,
    pub seed: Option<u64>,
    pub time_limit: Option<Duration>,
    pub log: Option<Log>,
}

/// A file to which each launch's profile is added.
pub(super) struct Log {
    path: PathBuf,
    is_json: bool,
    file: Mutex<File>,
}

fn refuse(name: &'static str, value: &str, reason: impl ToString) -> Error {
    Error::Setting {
        name,
        value: value.into(),
        reason: reason.to_string(),
    }
}

/// Parses a variable, unless it is unset or empty.
fn parse<T, E: ToString>(
    name: &'static str,
    parse: impl FnOnce(&str) -> Result<T, E>,
) -> Result<Option<T>> {
    let parse = |text: String| parse(&text).map_err(|why| refuse(name, &text, why));
    rockernel_settings::value(name).map(parse).transpose()
}

impl Settings {
    pub fn get() -> Result<&'static Self> {
        static SETTINGS: LazyLock<Result<Settings>> = LazyLock::new(Settings::read);
        SETTINGS.as_ref().map_err(Error::clone)
    }

    fn read() -> Result<Self> {
        Ok(Self {
            checks: parse(CHECK, str::parse::<Checks>)?.unwrap_or_default(),
            seed: parse(SEED, forms::seed)?,
            time_limit: parse(TIME_LIMIT, forms::time_limit)?,
            log: rockernel_settings::path(PROFILE)
                .map(Log::open)
                .transpose()?,
        })
    }
}

impl Log {
    fn open(path: PathBuf) -> Result<Self> {
        let is_json = forms::profile_is_json(&path);
        let is_json = is_json.map_err(|why| refuse(PROFILE, &path.to_string_lossy(), why))?;
        let file = OpenOptions::new().create(true).append(true).open(&path);
        let file = file.map_err(|error| unwritable(&path, error))?;
        Ok(Self {
            path,
            is_json,
            file: Mutex::new(Rank::Backend, file),
        })
    }

    /// Writes a profile in one piece, since other processes may share the file.
    pub fn add(&self, profile: &Profile) -> Result<()> {
        let text = match self.is_json {
            true => profile.to_json() + "\n",
            false => format!("{profile}\n"),
        };
        let written = self.file.lock().write_all(text.as_bytes());
        written.map_err(|error| unwritable(&self.path, error))
    }
}

fn unwritable(path: &std::path::Path, error: std::io::Error) -> Error {
    let reason = format!("{error}; name a file that can be written");
    refuse(PROFILE, &path.to_string_lossy(), reason)
}

/// Keeps a run on a real GPU from passing for a checked one.
pub(crate) fn warn_if_unused(device: &str) {
    let checks = parse(CHECK, str::parse::<Checks>);
    if !matches!(checks, Ok(None | Some(Checks::NONE))) {
        // A closed stderr is no reason to fail.
        _ = writeln!(
            std::io::stderr(),
            "rockernel: {CHECK} does nothing on {device}; set ROCKERNEL_DEVICE=emu:gfx1100 to check \
             kernels"
        );
    }
}
