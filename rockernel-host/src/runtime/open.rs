//! Device names, and the choice of a device when none is named.

use std::sync::OnceLock;

use rockernel_settings::forms;

use super::Gpu;
#[cfg(feature = "emulator")]
use crate::backend::emulator;
use crate::backend::{Backend, Probe, cuda, hip};
use crate::sync::{Mutex, Rank};
use crate::{Error, Result};

const SETTING: &str = rockernel_settings::DEVICE;

/// A vendor's library, which is looked for once.
struct Vendor {
    prefix: &'static str,
    probe: fn() -> Result<Probe>,
    open: fn(u32) -> Result<Box<dyn Backend>>,
    found: OnceLock<Result<Probe>>,
}

/// In order of preference.
static VENDORS: [Vendor; 2] = [
    Vendor {
        prefix: "hip",
        probe: hip::probe,
        open: hip::open,
        found: OnceLock::new(),
    },
    Vendor {
        prefix: "cuda",
        probe: cuda::probe,
        open: cuda::open,
        found: OnceLock::new(),
    },
];

impl Vendor {
    fn probe(&self) -> Result<Probe> {
        self.found.get_or_init(self.probe).clone()
    }

    fn open(&self, ordinal: u32) -> Result<&'static Gpu> {
        let (prefix, name) = (self.prefix, format!("{}:{ordinal}", self.prefix));
        match self.probe()? {
            Probe::Found(count) if ordinal < count => once(name.clone(), || {
                #[cfg(feature = "emulator")]
                emulator::warn_if_unused(&name);
                (self.open)(ordinal)
            }),
            Probe::Found(count) => {
                let reason = format!(
                    "the last such GPU is {prefix}:{}; choose one up to that",
                    count - 1
                );
                Err(Error::NoDevice { name, reason })
            }
            Probe::Absent(Error::NoDevice { reason, .. }) => Err(Error::NoDevice { name, reason }),
            Probe::Absent(error) => Err(error),
        }
    }
}

static OPEN: Mutex<Vec<&'static Gpu>> = Mutex::new(Rank::Devices, Vec::new());

/// The devices that are open.
pub(crate) fn all() -> Vec<&'static Gpu> {
    OPEN.lock().clone()
}

/// The device of this name, which is opened if it is not yet.
fn once(name: String, open: impl FnOnce() -> Result<Box<dyn Backend>>) -> Result<&'static Gpu> {
    let mut known = OPEN.lock();
    if known.is_empty() {
        rockernel_settings::mistyped()
            .iter()
            .for_each(|warning| say(warning));
    }
    if let Some(gpu) = known.iter().find(|gpu| gpu.name == name) {
        return Ok(gpu);
    }
    let gpu = Box::leak(Box::new(Gpu::new(name, open()?)));
    known.push(gpu);
    Ok(gpu)
}

/// Writes a line to stderr. That being closed is no reason to fail.
fn say(line: &str) {
    _ = std::io::Write::write_all(
        &mut std::io::stderr(),
        format!("rockernel: {line}\n").as_bytes(),
    );
}

pub(crate) fn open(name: &str) -> Result<&'static Gpu> {
    let refuse = |reason| Error::DeviceName {
        name: name.into(),
        reason,
    };
    let (prefix, rest) = match name.split_once(':') {
        Some((prefix, rest)) => (prefix, Some(rest)),
        None => (name, None),
    };
    match VENDORS.iter().find(|vendor| vendor.prefix == prefix) {
        Some(vendor) => vendor.open(rest.map_or(Ok(0), forms::ordinal).map_err(refuse)?),
        None if prefix == "emu" => emulate(rest.unwrap_or("gfx1100"), refuse),
        None => Err(refuse(format!("there is no back end `{prefix}`"))),
    }
}

#[cfg(feature = "emulator")]
fn emulate(description: &str, refuse: impl Fn(String) -> Error) -> Result<&'static Gpu> {
    let forms::Emulated {
        arch,
        number,
        memory,
    } = forms::emulated(description).map_err(&refuse)?;
    let (arch, (size, bytes)) = (emulator::arch(arch).map_err(&refuse)?, memory.unzip());
    let mut name = format!("emu:{arch}");
    name.extend((number != 0).then(|| format!(":{number}")));
    name.extend(size.map(|size| format!(":{size}")));
    once(name, || emulator::open(arch, number, bytes))
}

#[cfg(not(feature = "emulator"))]
fn emulate(_: &str, _: impl Fn(String) -> Error) -> Result<&'static Gpu> {
    Err(Error::unsupported(
        "this program was built without the emulator",
        "turn on rockernel's cargo feature `emulator`",
    ))
}

/// The device that the setting names, or else the best one.
pub(crate) fn auto() -> Result<&'static Gpu> {
    static BEST: OnceLock<Result<&'static Gpu>> = OnceLock::new();
    match rockernel_settings::value(SETTING) {
        Some(name) => open(&name),
        None => BEST.get_or_init(best).clone(),
    }
}

fn best() -> Result<&'static Gpu> {
    let mut reasons = String::new();
    for vendor in &VENDORS {
        match vendor.probe()? {
            Probe::Found(_) => return vendor.open(0),
            Probe::Absent(reason) => reasons += &format!("\n  {reason}"),
        }
    }
    let gpu = open("emu").map_err(|error| Error::NoDevice {
        name: "any device".into(),
        reason: format!("{reasons}\n  {error}"),
    })?;
    say(&format!(
        "no GPU found, so kernels run in the emulator ({gpu:?}); set {SETTING} to choose a device{reasons}"
    ));
    Ok(gpu)
}

/// The names of the GPUs, and then of the emulator's.
pub(crate) fn list() -> Result<Vec<String>> {
    let mut names = Vec::new();
    for vendor in &VENDORS {
        if let Probe::Found(count) = vendor.probe()? {
            names.extend((0..count).map(|ordinal| format!("{}:{ordinal}", vendor.prefix)));
        }
    }
    #[cfg(feature = "emulator")]
    names.extend(emulator::archs().map(|arch| format!("emu:{arch}")));
    Ok(names)
}
