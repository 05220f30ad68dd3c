//! What memory is known to hold at a call: constants, and what was stored on the stack just before.

use crate::analysis::initializer::Memory;
use crate::llvm::{Module, Opcode, Value};

/// How many instructions before a call are looked at.
const WINDOW: usize = 400;

/// The starts of the names of functions that write nothing, and that stand between a message and its use.
const INERT: [&str; 4] = [
    "llvm.lifetime.",
    "llvm.assume",
    "llvm.experimental.noalias.",
    "__rockernel_header",
];

/// A pointer, as a value and a constant offset from it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Place<'ctx> {
    pub base: Value<'ctx>,
    pub offset: u64,
}

impl Place<'_> {
    pub fn plus(self, bytes: u64) -> Self {
        Self {
            offset: self.offset.wrapping_add(bytes),
            ..self
        }
    }
}

enum Source<'ctx> {
    Value(Value<'ctx>),
    Copy(Place<'ctx>),
}

struct Write<'ctx> {
    to: Place<'ctx>,
    bytes: u64,
    from: Source<'ctx>,
}

pub(crate) struct Known<'a, 'ctx> {
    module: &'a Module<'ctx>,
    /// The latest first. Nothing else writes memory between the earliest and the call.
    writes: Vec<Write<'ctx>>,
}

/// The instruction that always runs just before this one, if there is only one.
fn previous(instruction: Value<'_>) -> Option<Value<'_>> {
    instruction
        .previous()
        .or_else(|| match instruction.block().incoming_branches()[..] {
            [branch] => Some(branch),
            _ => None,
        })
}

impl<'a, 'ctx> Known<'a, 'ctx> {
    /// Knows only constants.
    pub fn nothing(module: &'a Module<'ctx>) -> Self {
        Self {
            module,
            writes: Vec::new(),
        }
    }

    pub fn at(module: &'a Module<'ctx>, call: Value<'ctx>) -> Self {
        let mut known = Self::nothing(module);
        for instruction in
            std::iter::successors(previous(call), |&later| previous(later)).take(WINDOW)
        {
            let operands = instruction.operands();
            let callee = instruction.callee().map(Value::name).unwrap_or_default();
            let (to, bytes, from) = match instruction.operator() {
                Some(Opcode::Store) => (
                    operands[1],
                    Some(known.size_of(operands[0])),
                    Source::Value(operands[0]),
                ),
                Some(Opcode::Call) if callee.starts_with("llvm.memcpy.") => (
                    operands[0],
                    operands[2].integer(),
                    Source::Copy(known.place(operands[1])),
                ),
                Some(Opcode::Call) if INERT.iter().any(|inert| callee.starts_with(inert)) => {
                    continue;
                }
                Some(Opcode::Call | Opcode::AtomicRMW | Opcode::AtomicCmpXchg) => break,
                _ => continue,
            };
            // A write through any other pointer may hit a stack slot too.
            let to = known.place(to);
            let (Some(bytes), Some(Opcode::Alloca)) = (bytes, to.base.operator()) else {
                break;
            };
            known.writes.push(Write { to, bytes, from });
        }
        known
    }

    fn size_of(&self, value: Value<'ctx>) -> u64 {
        self.module.size_of(value.ty())
    }

    /// Looks through a pointer's casts and constant offsets.
    pub fn place(&self, pointer: Value<'ctx>) -> Place<'ctx> {
        match (pointer.operator(), &pointer.operands()[..]) {
            (Some(Opcode::AddrSpaceCast), &[inner]) => self.place(inner),
            (Some(Opcode::GetElementPtr), &[inner, index]) if index.is_integer() => {
                let element = self.module.size_of(pointer.source_element_type());
                let bytes = element.wrapping_mul(index.signed_integer().unwrap_or(0) as u64);
                self.place(inner).plus(bytes)
            }
            _ => Place {
                base: pointer,
                offset: 0,
            },
        }
    }

    /// The 8-byte value that was stored at a place, or else the place whose older contents it has.
    fn trace(&self, mut at: Place<'ctx>) -> Option<Source<'ctx>> {
        for Write { to, bytes, from } in &self.writes {
            if to.base != at.base
                || at.offset.saturating_add(8) <= to.offset
                || to.offset.saturating_add(*bytes) <= at.offset
            {
                continue;
            }
            let inside = at
                .offset
                .checked_sub(to.offset)
                .filter(|inside| inside + 8 <= *bytes)?;
            match from {
                Source::Value(value) => return (*bytes == 8).then_some(Source::Value(*value)),
                Source::Copy(source) => at = source.plus(inside),
            }
        }
        Some(Source::Copy(at))
    }

    pub fn pointer(&self, at: Place<'ctx>) -> Option<Place<'ctx>> {
        let pointer = match self.trace(at)? {
            Source::Value(value) => value,
            Source::Copy(at) => constant(at)?.address(at.offset as usize)?,
        };
        pointer.ty().address_space().map(|_| self.place(pointer))
    }

    pub fn integer(&self, at: Place<'ctx>) -> Option<u64> {
        match self.trace(at)? {
            Source::Value(value) => bits(value),
            Source::Copy(at) => {
                let memory = constant(at)?;
                memory
                    .u64(at.offset as usize)
                    .filter(|_| memory.address(at.offset as usize).is_none())
            }
        }
    }

    /// The constant text of the `&str` at a place.
    pub fn string(&self, at: Place<'ctx>) -> Option<Vec<u8>> {
        text(self.pointer(at)?, self.integer(at.plus(8))?)
    }
}

/// The value of an integer constant, also of one that was cast to a pointer.
pub(crate) fn bits(value: Value<'_>) -> Option<u64> {
    match value.operator() {
        Some(Opcode::IntToPtr) => value.operand(0).integer(),
        _ => value.integer(),
    }
}

fn constant(at: Place<'_>) -> Option<Memory<'_>> {
    at.base.is_read_only().then(|| Memory::of(at.base))?
}

/// The bytes from a place in a constant to its end.
pub(crate) fn rest(at: Place<'_>) -> Option<Vec<u8>> {
    Some(constant(at)?.bytes().get(at.offset as usize..)?.to_vec())
}

/// `len` bytes of a constant.
pub(crate) fn text(at: Place<'_>, len: u64) -> Option<Vec<u8>> {
    // An empty string points at nothing.
    let mut bytes = if len == 0 { Vec::new() } else { rest(at)? };
    bytes.truncate(len as usize);
    (bytes.len() as u64 == len).then_some(bytes)
}
