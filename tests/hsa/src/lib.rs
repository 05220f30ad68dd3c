//! A stand-in for `libhsa-runtime64.so.1` whose GPUs are rockernel's emulator.
//!
//! Preloaded, it lets AMD's unmodified `libamdhip64` run with no GPU. It refuses what ROCR
//! refuses, and a kernel or a copy that reaches memory it was not given ends the process, as on
//! real hardware. `cargo xtask test-hip` sets it up.
//!
//! | Variable | Meaning |
//! |---|---|
//! | `ROCKERNEL_HSA_GPUS` | the GPUs, such as `gfx942,gfx942`; one gfx1100 by default |
//! | `ROCKERNEL_HSA_PCIE_ATOMICS` | `0` presents a machine without PCIe atomics |
//! | `ROCKERNEL_HSA_HANDLER_DELAY` | milliseconds for which signals' handlers are held back, as on a busy machine |
//! | `ROCKERNEL_HSA_RECEIPT` | a file that gets the path of `libamdhip64` at the first dispatch |
//!
//! Only C calls the exported functions, and under the contract in AMD's `hsa.h`. That is what
//! their references, and the pointers inside [`abi::Out`] and [`abi::List`], rely on.

#![cfg(all(target_os = "linux", target_arch = "x86_64"))]

mod abi;
mod agent;
mod copy;
mod handler;
mod heap;
mod loader;
mod machine;
mod mapping;
mod memory;
mod packet;
mod pool;
mod queue;
mod signal;
mod system;
mod unsupported;
