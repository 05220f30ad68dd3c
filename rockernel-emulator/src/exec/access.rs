//! Memory instructions: forms each lane's address and checks it.

use std::ops::Range;

use super::transfer::{self, Targets};
use super::wave::{Wave, halves};
use super::{Machine, Stop, Trap};
use crate::alu::{Row, lanes};
use crate::memory::{covers, needed};
use crate::op::{Action, Index, MemoryOp, Transfer};
use crate::{Access, AccessKind, Arch, BadAccess, Cause, Instruction, Space, Stored};

/// Each lane's address, for both halves of a two-address instruction.
pub(super) type Addresses = [[u64; 64]; 2];

/// Addresses that map to host memory in one way.
struct Window {
    range: Range<u64>,
    base: u64,
    stride: u64,
}

/// One transfer of the lanes that address one kind of memory.
#[derive(Clone, Copy)]
pub(super) struct Request<'a> {
    pub space: Space,
    pub lanes: u64,
    pub addresses: &'a [u64; 64],
    pub transfer: &'a Transfer,
    pub cache: u8,
}

fn kind(transfer: &Transfer) -> AccessKind {
    match transfer.action {
        Action::Load { .. } => AccessKind::Read,
        Action::Store { .. } => AccessKind::Write,
        Action::Atomic { .. } => AccessKind::Atomic,
    }
}

static LANE_OFFSETS: Row = {
    let (mut row, mut lane) = (Row::ZERO, 0);
    while lane < 64 {
        row.0[lane] = 4 * lane as u32;
        lane += 1;
    }
    row
};

/// Each active lane's address. Those in LDS and scratch wrap at 32 bits.
#[inline(always)]
fn form_addresses(wave: &Wave, op: &MemoryOp, offset: i32, addresses: &mut [u64; 64]) {
    let narrow = matches!(op.space, Some(Space::Lds | Space::Scratch));
    let keep = if narrow { u32::MAX.into() } else { u64::MAX };
    let base = wave.scalars.read(op.base);
    let base = if op.space == Some(Space::Lds) {
        base & 0xffff
    } else {
        base
    };
    let base = base.wrapping_add_signed(offset.into());
    let row = |index: u16| &wave.vectors[usize::from(index)];
    let (low, high) = match op.index {
        Index::None => (&Row::ZERO, &Row::ZERO),
        Index::Lane => (&LANE_OFFSETS, &Row::ZERO),
        Index::Narrow(index) => (row(index), &Row::ZERO),
        Index::Wide(index) => (row(index), row(index + 1)),
    };
    halves(
        wave.scalars.exec(),
        #[inline(always)]
        |first, _| {
            for (lane, address) in (first..).zip(&mut addresses[first..first + 32]) {
                let index = u64::from(low.0[lane]) | u64::from(high.0[lane]) << 32;
                *address = base.wrapping_add(index) & keep;
            }
        },
    );
}

/// Whether every lane's bytes are within `range`, and if so the OR of their addresses.
#[inline(always)]
fn all_within(request: &Request<'_>, range: &Range<u64>) -> Option<u64> {
    let last = (range.end - range.start).checked_sub(request.transfer.bytes.into())?;
    // An offset is beyond `last` if either it or its distance from `last` is negative.
    let (mut signs, mut low_bits) = (0, 0);
    halves(
        request.lanes,
        #[inline(always)]
        |first, half| {
            for lane in 0..32 {
                let address = request.addresses[first + lane];
                let active = u64::from(u64::from(half) & 1 << lane != 0).wrapping_neg();
                let offset = address.wrapping_sub(range.start);
                signs |= (offset | last.wrapping_sub(offset)) & active;
                low_bits |= address & active;
            }
        },
    );
    (signs.cast_signed() >= 0).then_some(low_bits)
}

/// Sorts flat addresses by aperture, and turns those of LDS and scratch into offsets.
#[inline(never)]
fn split_flat(addresses: &mut [u64; 64], exec: u64) -> [(Space, u64); 3] {
    let (mut lds, mut scratch) = (0, 0);
    for lane in lanes(exec) {
        let aperture = addresses[lane] & !u64::from(u32::MAX);
        match aperture {
            Arch::SHARED_APERTURE => lds |= 1 << lane,
            Arch::PRIVATE_APERTURE => scratch |= 1 << lane,
            _ => continue,
        }
        addresses[lane] -= aperture;
    }
    [
        (Space::Global, exec & !lds & !scratch),
        (Space::Lds, lds),
        (Space::Scratch, scratch),
    ]
}

impl Machine<'_, '_> {
    #[inline(always)]
    pub(super) fn access(
        &mut self,
        wave: &mut Wave,
        op: &MemoryOp,
        instruction: &Instruction,
        addresses: &mut Addresses,
    ) -> Result<(), Stop> {
        let (transfers, exec) = (&op.transfers[..op.count.into()], wave.scalars.exec());
        // Both addresses come first: the first load may overwrite their register.
        for (transfer, addresses) in transfers.iter().zip(&mut *addresses) {
            form_addresses(wave, op, transfer.offset, addresses);
        }
        for (transfer, addresses) in transfers.iter().zip(addresses) {
            let parts: &[_] = match op.space {
                Some(space) => &[(space, exec)],
                None => &split_flat(addresses, exec),
            };
            for &(space, lanes) in parts {
                if lanes != 0 {
                    self.serve(
                        wave,
                        Request {
                            space,
                            lanes,
                            addresses,
                            transfer,
                            cache: op.cache,
                        },
                        instruction,
                    )?;
                }
            }
        }
        Ok(())
    }

    /// The window of a kind of memory that holds `bytes` bytes at `address`, if any could.
    #[inline(always)]
    fn window(
        &mut self,
        wave: &mut Wave,
        space: Space,
        address: u64,
        bytes: u64,
        kind: AccessKind,
    ) -> Result<Window, Box<BadAccess>> {
        let host = |words: &mut [u64]| words.as_mut_ptr().expose_provenance() as u64;
        Ok(match space {
            Space::Lds => Window {
                range: 0..self.info.lds_bytes.into(),
                base: host(self.lds),
                stride: 0,
            },
            Space::Scratch => {
                let size = u64::from(self.info.scratch_bytes);
                Window {
                    range: 0..size,
                    base: host(&mut wave.scratch),
                    stride: size.next_multiple_of(8),
                }
            }
            Space::Global => {
                self.sees_outside = true;
                wave.unfenced |= kind == AccessKind::Write;
                let region = self.worker.view.find(address, bytes, kind)?;
                let range = match kind {
                    AccessKind::Read => &region.range,
                    AccessKind::Atomic if !region.has_atomics => &(0..0),
                    _ => &region.writable,
                };
                Window {
                    range: range.clone(),
                    base: 0,
                    stride: 0,
                }
            }
        })
    }

    #[inline(always)]
    fn serve(
        &mut self,
        wave: &mut Wave,
        request: Request<'_>,
        instruction: &Instruction,
    ) -> Result<(), Stop> {
        let Request {
            space,
            lanes,
            addresses,
            transfer,
            ..
        } = request;
        let (kind, bytes) = (kind(transfer), u64::from(transfer.bytes));
        if self.observer.is_some() {
            self.report(wave, &request, instruction, false);
        }
        let first = addresses[lanes.trailing_zeros() as usize & 63];
        let window = self.window(wave, space, first, bytes, kind).ok();
        let checked = match &window {
            Some(window) => all_within(&request, &window.range),
            None => None,
        };
        match (window, checked) {
            (Some(Window { base, stride, .. }), Some(misalignment))
                if kind != AccessKind::Atomic || misalignment & (bytes - 1) == 0 =>
            {
                let shared = space == Space::Global;
                let targets = Targets {
                    lanes,
                    addresses,
                    base,
                    stride,
                    misalignment,
                    shared,
                };
                // SAFETY: every lane is within the window, and aligned if it must be. The window
                // is LDS or scratch, whose bases and strides are multiples of 8, or a held region.
                unsafe { transfer::perform(transfer, targets, bytes as usize, &mut wave.vectors) };
            }
            _ => self.serve_each(wave, &request)?,
        }
        if self.observer.is_some() {
            self.report(wave, &request, instruction, true);
        }
        Ok(())
    }

    /// Serves lanes that are in different allocations, or that fault.
    #[inline(never)]
    pub(super) fn serve_each(
        &mut self,
        wave: &mut Wave,
        request: &Request<'_>,
    ) -> Result<(), Stop> {
        let Request {
            space,
            addresses,
            transfer,
            ..
        } = *request;
        let (kind, bytes) = (kind(transfer), u64::from(transfer.bytes));
        for lane in lanes(request.lanes) {
            let address = addresses[lane];
            let refuse = |cause, nearest| {
                Trap::access(
                    BadAccess {
                        cause,
                        kind,
                        space,
                        address,
                        bytes,
                        nearest,
                    },
                    Some(lane),
                )
            };
            let needed = if kind == AccessKind::Read {
                needed(address, bytes, false)
            } else {
                bytes
            };
            let Window {
                range,
                base,
                stride,
            } = self
                .window(wave, space, address, needed, kind)
                .map_err(|bad| refuse(bad.cause, bad.nearest))?;
            if !covers(&range, address, needed) {
                return Err(match space {
                    Space::Global => {
                        let region = self.worker.view.find(address, needed, kind);
                        let writable =
                            region.is_ok_and(|region| covers(&region.writable, address, needed));
                        refuse(
                            if writable {
                                Cause::NoAtomics
                            } else {
                                Cause::ReadOnly
                            },
                            None,
                        )
                    }
                    _ => refuse(Cause::OutOfBounds, Some(range)),
                });
            } else if kind == AccessKind::Atomic && !address.is_multiple_of(bytes) {
                return Err(refuse(Cause::Misaligned, Some(range)));
            }
            let shared = space == Space::Global;
            let targets = Targets {
                lanes: 1 << lane,
                addresses,
                base,
                stride,
                misalignment: address,
                shared,
            };
            let present = bytes.min(range.end - address) as usize;
            // SAFETY: as in `serve`. Only a load can have fewer bytes present than it names.
            unsafe { transfer::perform(transfer, targets, present, &mut wave.vectors) };
        }
        Ok(())
    }

    /// Tells the observer of a request, before it is served and again when it is `done`.
    #[inline(never)]
    pub(super) fn report(
        &mut self,
        wave: &Wave,
        request: &Request<'_>,
        instruction: &Instruction,
        done: bool,
    ) {
        let writes = kind(request.transfer) != AccessKind::Read;
        let Some(observer) = self.observer.as_mut().filter(|_| done || writes) else {
            return;
        };
        let Request {
            space,
            lanes,
            addresses,
            transfer,
            cache,
        } = *request;
        let stored = match transfer.action {
            Action::Store { data, shift } => {
                let rows = &wave.vectors[data.into()..][..transfer.bytes.div_ceil(4).into()];
                Some(Stored {
                    rows,
                    shift,
                    bytes: transfer.bytes,
                })
            }
            _ => None,
        };
        let (kind, bytes) = (kind(transfer), transfer.bytes.into());
        let access = Access {
            space,
            kind,
            scalar: false,
            lanes,
            addresses,
            bytes,
            cache,
            stored,
        };
        match done {
            false => observer.will_write(&wave.step(instruction), &access),
            true => observer.access(&wave.step(instruction), &access),
        }
    }
}
