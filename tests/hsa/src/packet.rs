//! Executes one AQL packet.

use std::time::Duration;

use rockernel_emulator::{Control, Error, FaultKind};

use crate::abi::{Result, Status};
use crate::machine::{Device, now};
use crate::mapping::memory_fault;
use crate::signal::{Condition, Handle};
use crate::system::write_receipt;

const VENDOR: u8 = 0;
pub const INVALID: u8 = 1;
const KERNEL_DISPATCH: u8 = 2;
const BARRIER_AND: u8 = 3;
/// A vendor packet's format: a barrier on a signal's value, which only CDNA 2 and later have.
const BARRIER_VALUE: u8 = 2;

pub struct Packet(pub [u64; 8]);

impl Packet {
    pub fn is_kernel(&self) -> bool {
        self.0[0] as u8 == KERNEL_DISPATCH
    }

    pub fn execute(&self, device: &Device, control: Control<'_>) -> Result {
        let Self(words) = self;
        let mut start = now();
        match words[0].to_le_bytes() {
            [KERNEL_DISPATCH, ..] => {
                write_receipt();
                let bytes = std::array::from_fn(|i| words[i / 8].to_le_bytes()[i % 8]);
                device
                    .gpu
                    .dispatch_packet(&bytes, control)
                    .map_err(exception)?;
            }
            [BARRIER_AND, ..] => {
                let signals = words[1..6]
                    .iter()
                    .filter_map(|&handle| Handle(handle).optional());
                signals.for_each(|signal| signal.wait_for_zero());
                start = now();
            }
            [VENDOR, _, BARRIER_VALUE, ..] if device.target.arch.has_unified_vgprs() => {
                let (other, mask) = (words[2] as i64, words[3] as i64);
                let condition = Condition(words[4] as u32);
                if let Some(signal) = Handle(words[1]).optional() {
                    signal.wait(Duration::MAX, |value| condition.holds(value & mask, other));
                }
                start = now();
            }
            _ => return Err(Status::INVALID_PACKET_FORMAT),
        }
        if let Some(signal) = Handle(words[7]).optional() {
            signal.complete(start);
        }
        Ok(())
    }
}

/// What ROCR tells a queue's owner when a kernel fails.
fn exception(error: Error) -> Status {
    let status = match &error {
        Error::Cancelled => return Status::ERROR,
        Error::Access(_) => memory_fault(error),
        Error::Fault(fault) => match fault.kind {
            FaultKind::Access(_) => memory_fault(error),
            FaultKind::UnknownInstruction(_) => Status::ILLEGAL_INSTRUCTION,
            _ => Status::EXCEPTION,
        },
        _ => Status::INCOMPATIBLE_ARGUMENTS,
    };
    eprintln!("HSA stand-in: {error}");
    status
}
