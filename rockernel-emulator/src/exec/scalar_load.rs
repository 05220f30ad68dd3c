//! Loads into scalar registers.

use super::buffer::Descriptor;
use super::wave::Wave;
use super::{Machine, Stop, Trap};
use crate::memory::{needed, raw};
use crate::op::ScalarLoad;
use crate::{Access, AccessKind, BadAccess, Cause, Instruction, Space, Step};

impl Machine<'_, '_> {
    #[inline(never)]
    pub(super) fn scalar_load(
        &mut self,
        wave: &mut Wave,
        load: &ScalarLoad,
        instruction: &Instruction,
    ) -> Result<(), Stop> {
        let scalars = &wave.scalars;
        let offset =
            u64::from(scalars.read(load.index) as u32).wrapping_add_signed(load.offset.into());
        let (mut base, mut bytes) = (scalars.pair(load.base), 4 * u64::from(load.words));
        if load.buffer {
            let buffer = Descriptor::read(scalars, load.base);
            (base, bytes) = (
                buffer.base,
                bytes.min(buffer.bytes().saturating_sub(offset) & !3),
            );
        }
        let mut words = [[0; 4]; 16];
        if bytes != 0 {
            let into = &mut words.as_flattened_mut()[..bytes as usize];
            self.read_uniform(
                base.wrapping_add(offset),
                into,
                load.cache,
                &wave.step(instruction),
            )?;
        }
        let registers = &mut wave.scalars.registers[load.dest.into()..][..load.words.into()];
        for (register, word) in registers.iter_mut().zip(words) {
            *register = u32::from_le_bytes(word);
        }
        Ok(())
    }

    fn read_uniform(
        &mut self,
        address: u64,
        into: &mut [u8],
        cache: u8,
        step: &Step<'_>,
    ) -> Result<(), Stop> {
        let (space, kind, bytes) = (Space::Global, AccessKind::Read, into.len() as u64);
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
                None,
            )
        };
        self.sees_outside = true;
        let region = self
            .worker
            .view
            .find(address, needed(address, bytes, true), kind);
        let range = region
            .map_err(|bad| refuse(bad.cause, bad.nearest))?
            .range
            .clone();
        if !address.is_multiple_of(4) {
            return Err(refuse(Cause::Misaligned, Some(range)));
        }
        let present = bytes.min(range.end - address);
        // SAFETY: the view holds the region, which has this many bytes from the address on.
        unsafe { raw::read(address, &mut into[..present as usize]) };
        if let Some(observer) = &mut self.observer {
            let (addresses, bytes) = (&[address], present as u32);
            let access = Access {
                space,
                kind,
                scalar: true,
                lanes: 1,
                addresses,
                bytes,
                cache,
                stored: None,
            };
            observer.access(step, &access);
        }
        Ok(())
    }
}
