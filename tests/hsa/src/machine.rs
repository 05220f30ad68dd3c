//! The machine that is presented: one CPU, and the GPUs that the environment asks for.

use std::sync::LazyLock;
use std::time::Duration;

use rockernel_code_object::AmdTarget;
use rockernel_emulator::{Arch, Gpu};

use crate::abi::{Result, Status, fatal};
use crate::copy::Engine;
use crate::mapping::AddressSpace;

pub static MACHINE: LazyLock<Machine> = LazyLock::new(Machine::from_environment);

pub struct Machine {
    pub devices: Vec<Device>,
    pub pcie_atomics: bool,
    /// How long the thread that runs signals' handlers lags behind.
    pub handler_delay: Duration,
}

pub struct Device {
    pub agent: Agent,
    pub target: AmdTarget,
    pub gpu: Gpu,
    pub space: AddressSpace,
    /// The engines that copy to the device, and from it.
    pub engines: [Engine; 2],
}

/// `hsa_agent_t`, and also the `hsa_isa_t` of a GPU.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[repr(transparent)]
pub struct Agent(pub u64);

impl Machine {
    fn from_environment() -> Self {
        let names = std::env::var("ROCKERNEL_HSA_GPUS").unwrap_or_else(|_| "gfx1100".into());
        let device = |(name, node): (&str, u64)| {
            let arch: Arch = name.parse().unwrap_or_else(|error| fatal(error));
            let mut target: AmdTarget = name.parse().unwrap_or_else(|error| fatal(error));
            // The modes in which such GPUs are delivered.
            target.sramecc = target.arch.has_sramecc().then_some(true);
            target.xnack = target.arch.has_xnack().then_some(false);
            let gpu = Gpu::new(arch);
            let space = AddressSpace::new(gpu.clone());
            Device {
                agent: Agent(Agent::CPU.0 + node),
                target,
                gpu,
                space,
                engines: Default::default(),
            }
        };
        Self {
            devices: names.split(',').zip(1..).map(device).collect(),
            pcie_atomics: std::env::var_os("ROCKERNEL_HSA_PCIE_ATOMICS").is_none_or(|on| on != "0"),
            handler_delay: handler_delay(),
        }
    }
}

fn handler_delay() -> Duration {
    const NAME: &str = "ROCKERNEL_HSA_HANDLER_DELAY";
    let Ok(text) = std::env::var(NAME) else {
        return Duration::ZERO;
    };
    match text.parse() {
        Ok(milliseconds) => Duration::from_millis(milliseconds),
        Err(_) => fatal(format_args!("{NAME} is `{text}`; give whole milliseconds")),
    }
}

impl Device {
    /// Whether the host can address its memory, which changes how HIP copies and passes arguments.
    /// Data-centre GPUs always allow it and desktops may not, so each way has one GPU.
    pub fn has_large_bar(&self) -> bool {
        !self.target.arch.is_rdna()
    }
}

impl Agent {
    pub const CPU: Self = Self(0x100);

    pub fn all() -> impl Iterator<Item = Self> {
        std::iter::once(Self::CPU).chain(MACHINE.devices.iter().map(|device| device.agent))
    }

    pub fn node(self) -> u32 {
        (self.0 - Self::CPU.0) as u32
    }

    pub fn gpu(self) -> Result<&'static Device> {
        let device = MACHINE.devices.iter().find(|device| device.agent == self);
        device.ok_or(Status::INVALID_AGENT)
    }

    /// `None` for the CPU.
    pub fn device(self) -> Result<Option<&'static Device>> {
        if self == Self::CPU {
            Ok(None)
        } else {
            self.gpu().map(Some)
        }
    }
}

/// The clock of every timestamp, in nanoseconds. HIP compares it with its own, which is this one.
pub fn now() -> u64 {
    let mut time = libc::timespec {
        tv_sec: 0,
        tv_nsec: 0,
    };
    // SAFETY: the pointer is to a live `timespec`.
    unsafe { libc::clock_gettime(libc::CLOCK_MONOTONIC, &raw mut time) };
    time.tv_sec as u64 * 1_000_000_000 + time.tv_nsec as u64
}
