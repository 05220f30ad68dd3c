//! A kernel's code, decoded a block at a time as waves first reach it.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use rockernel_code_object::KernelDescriptor;

use crate::decode::{Target, decode};
use crate::lines::Lines;
use crate::memory::{Memory, Region};
use crate::op::Op;
use crate::{AccessKind, Arch, BadAccess, Cause, Error, Instruction, Result, Space};

/// How many instruction words share a page of the block table.
const PAGE: usize = 256;
/// The most instructions in a block.
const BLOCK: usize = 512;
/// How far from its entry point a kernel's code may lie.
const REACH: u64 = 64 << 20;

/// Instructions that run one after the other. Only the last can branch.
#[derive(Debug)]
pub(crate) struct Block {
    /// The operations that do something, each with the index of its instruction.
    pub ops: Box<[(Op, usize)]>,
    pub instructions: Box<[Instruction]>,
    /// The address after the last.
    pub end: u64,
}

type Page = Box<[OnceLock<Box<Block>>]>;

#[derive(Debug)]
pub(crate) struct Program {
    pub name: String,
    pub descriptor: KernelDescriptor,
    pub target: Target,
    pub entry: u64,
    /// The address of the code object's first byte.
    pub base: u64,
    pub lines: Arc<Lines>,
    /// The first [hazardous](Instruction::is_hazardous) instruction that any launch has reached.
    pub hazard: OnceLock<Instruction>,
    code: Range<u64>,
    pages: Box<[OnceLock<Page>]>,
}

impl Program {
    /// Reads the descriptor at `address`. `code` is where instructions may be, within `region`.
    pub fn new(
        arch: Arch,
        memory: &Memory,
        region: &Region,
        code: &Range<u64>,
        address: u64,
        name: String,
    ) -> Result<Self> {
        let mut bytes = [0; KernelDescriptor::SIZE];
        memory.read(address, &mut bytes).map_err(Error::Access)?;
        let descriptor = KernelDescriptor::parse(&bytes);
        // Firmware that preloads arguments skips the 256 bytes meant for firmware that does not.
        let prologue = 256 * u64::from(descriptor.kernarg_preload_length() != 0);
        let entry = (address + prologue).wrapping_add_signed(descriptor.entry_offset);
        if !code.contains(&entry) {
            let problem =
                format!("the descriptor of `{name}` points outside its code, at {entry:#x}");
            return Err(Error::BadDispatch(problem));
        }
        let known = rockernel_code_object::Arch::from_name(arch.name());
        let known = known.ok_or_else(|| Error::UnknownArch(arch.name().into()))?;
        let target = Target {
            arch,
            wave_size: descriptor.wave_size().max(arch.wave_size()),
            registers: descriptor.allocated_vgprs(known),
            first_accumulator: descriptor.accum_offset(),
        };
        let code = code.start.max(entry.saturating_sub(REACH))..code.end.min(entry + REACH);
        let pages = ((code.end - code.start) as usize).div_ceil(4 * PAGE);
        let pages = (0..pages).map(|_| OnceLock::new()).collect();
        Ok(Self {
            name,
            descriptor,
            target,
            entry,
            base: region.range.start,
            lines: region
                .image
                .as_ref()
                .map_or_else(Arc::default, |image| image.lines.clone()),
            hazard: OnceLock::new(),
            code,
            pages,
        })
    }

    /// How many words of code it can reach.
    pub fn words(&self) -> usize {
        self.pages.len() * PAGE
    }

    /// Which of them is the instruction with this `pc`.
    #[inline]
    pub fn word(&self, pc: u64) -> usize {
        ((self.base + pc - self.code.start) / 4) as usize
    }

    /// The block that starts at `address`.
    #[inline(always)]
    pub fn block(&self, address: u64, memory: &Memory) -> Result<&Block, Box<BadAccess>> {
        let word = (address.wrapping_sub(self.code.start) / 4) as usize;
        let page = self.pages.get(word / PAGE).and_then(OnceLock::get);
        match page.and_then(|page| page[word % PAGE].get()) {
            Some(block) if address.is_multiple_of(4) => Ok(block),
            _ => self.decode_block(address, memory),
        }
    }

    #[cold]
    fn decode_block(&self, start: u64, memory: &Memory) -> Result<&Block, Box<BadAccess>> {
        if !self.code.contains(&start) || !start.is_multiple_of(4) {
            let cause = if self.code.contains(&start) {
                Cause::Misaligned
            } else {
                Cause::OutOfBounds
            };
            let (kind, space) = (AccessKind::Execute, Space::Global);
            return Err(Box::new(BadAccess {
                cause,
                kind,
                space,
                address: start,
                bytes: 4,
                nearest: None,
            }));
        }
        let (mut ops, mut instructions, mut end) = (Vec::new(), Vec::new(), start);
        while end < self.code.end && instructions.len() < BLOCK {
            let mut bytes = [[0; 4]; 3];
            let available = (self.code.end - end).min(12) as usize;
            memory.read(end, &mut bytes.as_flattened_mut()[..available])?;
            let words = bytes.map(u32::from_le_bytes);
            let (op, instruction) = decode(&self.target, end, end - self.base, words);
            if instruction.is_hazardous {
                self.hazard.get_or_init(|| instruction);
            }
            let last = op.ends_block();
            let index = instructions.len();
            match op {
                Op::Nop => {}
                Op::Sequence(steps) => ops.extend(steps.into_iter().map(|op| (op, index))),
                op => ops.push((op, index)),
            }
            end += u64::from(instruction.bytes);
            instructions.push(instruction);
            if last {
                break;
            }
        }
        let block = Box::new(Block {
            ops: ops.into(),
            instructions: instructions.into(),
            end,
        });
        let word = ((start - self.code.start) / 4) as usize;
        let new_page = || (0..PAGE).map(|_| OnceLock::new()).collect();
        Ok(self.pages[word / PAGE].get_or_init(new_page)[word % PAGE].get_or_init(|| block))
    }
}
