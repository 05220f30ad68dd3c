//! What memory is known to hold at a call: constants, and what was stored on the stack just before.
//!
//! ```text
//! store ptr @text, ptr %slot
//! call void @llvm.memcpy(ptr %copy, ptr %slot, i64 16)
//! call void @print(ptr %copy)            ; here the pointer at %copy is known to be @text
//! ```
//!
//! The search goes back only while there is one path, and ends at anything that may write where it cannot follow.

use crate::analysis::initializer::Memory;
use crate::llvm::{Module, Opcode, Value};
use crate::marker::Marker;

/// How many instructions before a call are looked at.
const WINDOW: usize = 400;

/// The size of a pointer, a length and a `u64`.
pub(crate) const WORD_BYTES: u64 = 8;

/// The intrinsics that write nothing, and that stand between a message and its use.
const HINTS: [&str; 3] = [
    "llvm.lifetime.",
    "llvm.assume",
    "llvm.experimental.noalias.",
];

/// A pointer, as a value and a constant offset from it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Place<'ctx> {
    pub base: Value<'ctx>,
    pub offset: u64,
}

impl<'ctx> Place<'ctx> {
    pub(crate) fn start_of(base: Value<'ctx>) -> Self {
        Self { base, offset: 0 }
    }

    /// Looks through a pointer's casts and constant offsets.
    pub(crate) fn of(module: &Module<'ctx>, pointer: Value<'ctx>) -> Self {
        match (pointer.operator(), &pointer.operands()[..]) {
            (Some(Opcode::AddrSpaceCast), &[inner]) => Self::of(module, inner),
            (Some(Opcode::GetElementPtr), &[inner, index]) if index.is_integer() => {
                let stride = module.size_of(pointer.source_element_type());
                let index = index.signed_integer().unwrap_or(0);
                Self::of(module, inner).plus(stride.wrapping_mul(index as u64))
            }
            _ => Self::start_of(pointer),
        }
    }

    pub(crate) fn plus(self, bytes: u64) -> Self {
        Self {
            offset: self.offset.wrapping_add(bytes),
            ..self
        }
    }

    /// The bytes from here to the end, if this is in a constant.
    pub(crate) fn constant_tail(self) -> Option<Vec<u8>> {
        let memory = self.constant_memory()?;
        Some(memory.bytes().get(self.offset as usize..)?.to_vec())
    }

    /// The `len` bytes from here on, if they are in a constant.
    pub(crate) fn constant_bytes(self, len: u64) -> Option<Vec<u8>> {
        // An empty string points at nothing.
        if len == 0 {
            return Some(Vec::new());
        }
        Some(self.constant_tail()?.get(..len as usize)?.to_vec())
    }

    /// The pointer that is here, if this is in a constant.
    pub(crate) fn constant_pointer(self) -> Option<Value<'ctx>> {
        self.constant_memory()?.address(self.offset as usize)
    }

    fn constant_u64(self) -> Option<u64> {
        let memory = self.constant_memory()?;
        match memory.address(self.offset as usize) {
            Some(_) => None,
            None => memory.u64(self.offset as usize),
        }
    }

    fn constant_memory(self) -> Option<Memory<'ctx>> {
        self.base.is_read_only().then(|| Memory::of(self.base))?
    }
}

/// Where some bytes come from.
enum Source<'ctx> {
    Value(Value<'ctx>),
    /// They are what this place held earlier.
    Copy(Place<'ctx>),
}

/// A store or a `memcpy`.
struct Write<'ctx> {
    to: Place<'ctx>,
    bytes: u64,
    from: Source<'ctx>,
}

impl<'ctx> Write<'ctx> {
    fn of(module: &Module<'ctx>, instruction: Value<'ctx>) -> Option<Self> {
        if instruction.is(Opcode::Store) {
            let value = instruction.operand(0);
            Some(Self {
                to: Place::of(module, instruction.operand(1)),
                bytes: module.size_of(value.ty()),
                from: Source::Value(value),
            })
        } else if instruction.calls_intrinsic(&["llvm.memcpy."]) {
            Some(Self {
                to: Place::of(module, instruction.operand(0)),
                bytes: instruction.operand(2).integer()?,
                from: Source::Copy(Place::of(module, instruction.operand(1))),
            })
        } else {
            None
        }
    }

    fn overlaps(&self, at: Place<'ctx>, bytes: u64) -> bool {
        self.to.base == at.base
            && self.to.offset < at.offset.saturating_add(bytes)
            && at.offset < self.to.offset.saturating_add(self.bytes)
    }
}

/// The contents of memory just before one call.
pub(crate) struct KnownMemory<'a, 'ctx> {
    pub module: &'a Module<'ctx>,
    /// The latest first. Nothing else writes memory between the earliest and the call.
    writes: Vec<Write<'ctx>>,
}

impl<'a, 'ctx> KnownMemory<'a, 'ctx> {
    pub(crate) fn at(module: &'a Module<'ctx>, call: Value<'ctx>) -> Self {
        let earlier = std::iter::successors(only_previous(call), |&later| only_previous(later));
        let writes = earlier
            .take(WINDOW)
            .filter(|&instruction| may_write(instruction))
            .map_while(|instruction| Write::of(module, instruction))
            // A write through any other pointer may hit a stack slot too.
            .take_while(|write| write.to.base.is_stack_slot())
            .collect();
        Self { module, writes }
    }

    /// Where the pointer at a place points.
    pub(crate) fn pointer(&self, at: Place<'ctx>) -> Option<Place<'ctx>> {
        let pointer = match self.trace(at, WORD_BYTES)? {
            Source::Value(value) => value,
            Source::Copy(origin) => origin.constant_pointer()?,
        };
        let is_pointer = pointer.ty().address_space().is_some();
        is_pointer.then(|| Place::of(self.module, pointer))
    }

    /// The `u64` at a place, if it is constant.
    pub(crate) fn integer(&self, at: Place<'ctx>) -> Option<u64> {
        match self.trace(at, WORD_BYTES)? {
            Source::Value(value) => constant_bits(value),
            Source::Copy(origin) => origin.constant_u64(),
        }
    }

    /// The value that was stored in the byte at a place.
    pub(crate) fn byte(&self, at: Place<'ctx>) -> Option<Value<'ctx>> {
        match self.trace(at, 1)? {
            Source::Value(value) => Some(value),
            Source::Copy(_) => None,
        }
    }

    /// The constant text of the `&str` at a place.
    pub(crate) fn string(&self, at: Place<'ctx>) -> Option<Vec<u8>> {
        let len = self.integer(at.plus(WORD_BYTES))?;
        self.pointer(at)?.constant_bytes(len)
    }

    /// The value of exactly this size that was stored at a place, or else the place whose older contents it has.
    fn trace(&self, mut at: Place<'ctx>, bytes: u64) -> Option<Source<'ctx>> {
        for write in &self.writes {
            if !write.overlaps(at, bytes) {
                continue;
            }
            let start = at.offset.checked_sub(write.to.offset)?;
            match write.from {
                Source::Value(value) if start == 0 && bytes == write.bytes => {
                    return Some(Source::Value(value));
                }
                Source::Copy(source) if start + bytes <= write.bytes => at = source.plus(start),
                _ => return None,
            }
        }
        Some(Source::Copy(at))
    }
}

/// The value of an integer constant, also of one that was cast to a pointer.
pub(crate) fn constant_bits(value: Value<'_>) -> Option<u64> {
    match value.operator() {
        Some(Opcode::IntToPtr) => value.operand(0).integer(),
        _ => value.integer(),
    }
}

/// The instruction that always runs just before this one, if there is only one.
fn only_previous(instruction: Value<'_>) -> Option<Value<'_>> {
    instruction
        .previous()
        .or_else(|| match instruction.block().incoming_branches()[..] {
            [branch] => Some(branch),
            _ => None,
        })
}

fn may_write(instruction: Value<'_>) -> bool {
    match instruction.opcode() {
        Some(Opcode::Store | Opcode::AtomicRMW | Opcode::AtomicCmpXchg) => true,
        Some(Opcode::Call) => {
            !instruction.calls_intrinsic(&HINTS)
                && instruction.called_marker() != Some(Marker::Header)
        }
        _ => false,
    }
}
