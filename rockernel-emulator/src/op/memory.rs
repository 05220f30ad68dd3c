//! Instructions with which each lane loads, stores or updates memory.

use super::{Dest, Scalar};
use crate::{Space, alu};

/// The part of an address that differs between lanes.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Index {
    None,
    Narrow(u16),
    Wide(u16),
    /// Four times the lane's number.
    Lane,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct MemoryOp {
    /// `None` for a flat address, where each lane's aperture decides.
    pub space: Option<Space>,
    pub base: Scalar,
    pub index: Index,
    /// Only a two-address LDS instruction has a `count` of 2.
    pub transfers: [Transfer; 2],
    pub count: u8,
    pub cache: u8,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct BufferOp {
    pub descriptor: u8,
    /// Added to the buffer's address, and not checked against its size.
    pub base: Scalar,
    pub index: Option<u16>,
    pub offset: Option<u16>,
    pub transfer: Transfer,
    pub cache: u8,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Transfer {
    pub offset: i32,
    pub bytes: u8,
    pub action: Action,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Action {
    Load {
        dest: Dest,
        signed: bool,
    },
    Store {
        data: u16,
        shift: u8,
    },
    Atomic {
        operation: &'static alu::atomic::Operation,
        data: [u16; 2],
        dest: Option<u16>,
    },
}
