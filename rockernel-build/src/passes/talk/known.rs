//! What memory is known to hold at a call: constants, and what was stored on the stack just before.

use inkwell::targets::TargetData;
use llvm_sys::LLVMOpcode::{self, *};
use llvm_sys::core::*;
use llvm_sys::target::LLVMABISizeOfType;

use crate::ir::{Memory, Unit, Value};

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
pub(super) struct Place<'ctx> {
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

pub(super) struct Known<'a, 'ctx> {
    layout: &'a TargetData,
    /// The latest first. Nothing else writes memory between the earliest and the call.
    writes: Vec<Write<'ctx>>,
}

pub(super) fn layout(unit: &Unit<'_>) -> TargetData {
    TargetData::create(&unit.module.get_data_layout().as_str().to_string_lossy())
}

pub(super) fn opcode(value: Value<'_>) -> Option<LLVMOpcode> {
    // SAFETY: each call gets the kind of value that it takes.
    unsafe {
        if value.is_instruction() {
            Some(LLVMGetInstructionOpcode(value.raw()))
        } else {
            value
                .is_constant_expression()
                .then(|| LLVMGetConstOpcode(value.raw()))
        }
    }
}

/// Whether it is a variable that nothing can write.
pub(super) fn is_read_only(global: Value<'_>) -> bool {
    // SAFETY: just checked to be a variable.
    global.is_variable() && unsafe { LLVMIsGlobalConstant(global.raw()) } != 0
}

/// The instruction that always runs just before this one, if there is only one.
fn previous(instruction: Value<'_>) -> Option<Value<'_>> {
    // SAFETY: an instruction, whose block is used only by the branches to it.
    unsafe {
        Value::from_raw(LLVMGetPreviousInstruction(instruction.raw())).or_else(|| {
            let block = Value::from_raw(LLVMBasicBlockAsValue(LLVMGetInstructionParent(
                instruction.raw(),
            )))?;
            <[_; 1]>::try_from(block.users())
                .ok()
                .map(|[branch]| branch)
        })
    }
}

impl<'a, 'ctx> Known<'a, 'ctx> {
    /// Knows only constants.
    pub fn nothing(layout: &'a TargetData) -> Self {
        Self {
            layout,
            writes: Vec::new(),
        }
    }

    pub fn at(layout: &'a TargetData, call: Value<'ctx>) -> Self {
        let mut known = Self::nothing(layout);
        for instruction in
            std::iter::successors(previous(call), |&later| previous(later)).take(WINDOW)
        {
            let operands = instruction.operands();
            let callee = instruction.callee().map(Value::name).unwrap_or_default();
            let (to, bytes, from) = match opcode(instruction) {
                Some(LLVMStore) => (
                    operands[1],
                    Some(known.size_of(operands[0])),
                    Source::Value(operands[0]),
                ),
                Some(LLVMCall) if callee.starts_with("llvm.memcpy.") => (
                    operands[0],
                    operands[2].integer(),
                    Source::Copy(known.place(operands[1])),
                ),
                Some(LLVMCall) if INERT.iter().any(|inert| callee.starts_with(inert)) => continue,
                Some(LLVMCall | LLVMAtomicRMW | LLVMAtomicCmpXchg) => break,
                _ => continue,
            };
            // A write through any other pointer may hit a stack slot too.
            let to = known.place(to);
            let (Some(bytes), Some(LLVMAlloca)) = (bytes, opcode(to.base)) else {
                break;
            };
            known.writes.push(Write { to, bytes, from });
        }
        known
    }

    fn size_of(&self, value: Value<'ctx>) -> u64 {
        // SAFETY: a live layout, and what can be stored has a size.
        unsafe { LLVMABISizeOfType(self.layout.as_mut_ptr(), LLVMTypeOf(value.raw())) }
    }

    /// Looks through a pointer's casts and constant offsets.
    pub fn place(&self, pointer: Value<'ctx>) -> Place<'ctx> {
        match (opcode(pointer), &pointer.operands()[..]) {
            (Some(LLVMAddrSpaceCast), &[inner]) => self.place(inner),
            (Some(LLVMGetElementPtr), &[inner, index]) if index.is_integer() => {
                // SAFETY: an address computation, whose element has a size, and an integer constant.
                let bytes = unsafe {
                    let element = LLVMABISizeOfType(
                        self.layout.as_mut_ptr(),
                        LLVMGetGEPSourceElementType(pointer.raw()),
                    );
                    element.wrapping_mul(LLVMConstIntGetSExtValue(index.raw()) as u64)
                };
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
        // SAFETY: takes any live value.
        let kind = unsafe { LLVMGetTypeKind(LLVMTypeOf(pointer.raw())) };
        (kind == llvm_sys::LLVMTypeKind::LLVMPointerTypeKind).then(|| self.place(pointer))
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
pub(super) fn bits(value: Value<'_>) -> Option<u64> {
    match opcode(value) {
        Some(LLVMIntToPtr) => value.operands()[0].integer(),
        _ => value.integer(),
    }
}

fn constant(at: Place<'_>) -> Option<Memory<'_>> {
    is_read_only(at.base).then(|| Memory::of(at.base))?
}

/// The bytes from a place in a constant to its end.
pub(super) fn rest(at: Place<'_>) -> Option<Vec<u8>> {
    Some(constant(at)?.bytes().get(at.offset as usize..)?.to_vec())
}

/// `len` bytes of a constant.
pub(super) fn text(at: Place<'_>, len: u64) -> Option<Vec<u8>> {
    // An empty string points at nothing.
    let mut bytes = if len == 0 { Vec::new() } else { rest(at)? };
    bytes.truncate(len as usize);
    (bytes.len() as u64 == len).then_some(bytes)
}
