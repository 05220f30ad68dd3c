//! Finds the cargo that runs this build, through `/proc`.
//!
//! Cargo tells a build script neither its command line nor its workspace, and both decide what the host compiles.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

/// A running cargo.
pub(crate) struct Process {
    pid: u32,
    /// When it started, in clock ticks since the machine did.
    started: u64,
}

impl Process {
    /// The cargo that builds in `out_dir`.
    pub(crate) fn find(out_dir: &Path) -> Option<Self> {
        let cargo = Path::new(&std::env::var_os("CARGO")?).canonicalize().ok()?;
        let is_cargo = |pid: &u32| file(*pid, "exe").read_link().is_ok_and(|exe| exe == cargo);
        let parent = std::os::unix::process::parent_id();
        let mut ancestors = std::iter::successors(Some(parent), |&pid| status(pid, PARENT));
        if let Some(pid) = ancestors.find(is_cargo) {
            return Self::with_pid(pid);
        }

        // sccache runs rustc from a server of its own. Of the cargos that have this build's lock open, the oldest
        // holds it and the others wait.
        let out_dir = out_dir.canonicalize().ok()?;
        let entries = Path::new("/proc").read_dir().ok()?.flatten();
        let pids = entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok());
        pids.filter(is_cargo)
            .filter(|&pid| has_lock_open(pid, &out_dir))
            .filter_map(Self::with_pid)
            .min_by_key(|process| process.started)
    }

    fn with_pid(pid: u32) -> Option<Self> {
        let started = status(pid, START_TIME)?;
        Some(Self { pid, started })
    }

    /// Tells this run of cargo from any other, even one that had the same number before a reboot.
    pub(crate) fn id(&self) -> String {
        let boot = std::fs::read_to_string("/proc/sys/kernel/random/boot_id").unwrap_or_default();
        format!("{} {} {}", boot.trim(), self.pid, self.started)
    }

    /// Its command line, without the program.
    pub(crate) fn arguments(&self) -> Option<Vec<OsString>> {
        Some(self.list("cmdline")?.into_iter().skip(1).collect())
    }

    /// The environment that it was started with.
    pub(crate) fn environment(&self) -> Option<Vec<(OsString, OsString)>> {
        let variables = self.list("environ")?;
        Some(variables.iter().filter_map(|each| split(each)).collect())
    }

    /// The folder that it works in.
    pub(crate) fn folder(&self) -> Option<PathBuf> {
        file(self.pid, "cwd").read_link().ok()
    }

    fn list(&self, name: &str) -> Option<Vec<OsString>> {
        let bytes = std::fs::read(file(self.pid, name)).ok()?;
        let words = bytes.strip_suffix(&[0])?.split(|&byte| byte == 0);
        Some(words.map(|word| OsStr::from_bytes(word).into()).collect())
    }
}

/// The places of two numbers in `/proc/PID/stat`, counted from the field after the program's name.
const PARENT: usize = 1;
const START_TIME: usize = 19;

fn file(pid: u32, name: &str) -> PathBuf {
    PathBuf::from(format!("/proc/{pid}/{name}"))
}

fn status<T: std::str::FromStr>(pid: u32, field: usize) -> Option<T> {
    let bytes = std::fs::read(file(pid, "stat")).ok()?;
    let text = String::from_utf8_lossy(&bytes);
    let (_, fields) = text.rsplit_once(')')?;
    fields.split_whitespace().nth(field)?.parse().ok()
}

fn has_lock_open(pid: u32, out_dir: &Path) -> bool {
    let descriptors = file(pid, "fd").read_dir().into_iter().flatten().flatten();
    let mut paths = descriptors.filter_map(|entry| entry.path().read_link().ok());
    paths.any(|path| {
        let is_lock = path.ends_with(".cargo-lock") || path.ends_with(".cargo-build-lock");
        is_lock && out_dir.starts_with(path.with_file_name(""))
    })
}

/// Splits `NAME=VALUE`.
fn split(variable: &OsStr) -> Option<(OsString, OsString)> {
    let mut parts = variable.as_bytes().splitn(2, |&byte| byte == b'=');
    let name = OsStr::from_bytes(parts.next()?);
    Some((name.into(), OsStr::from_bytes(parts.next()?).into()))
}
