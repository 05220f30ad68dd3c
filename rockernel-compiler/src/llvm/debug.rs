//! Debug information: where in the source an instruction comes from.
//!
//! LLVM's C interface has no getters for some of this, so those methods read a node's operands by their position.

use std::path::{Path, PathBuf};

use super::diagnostics::{copy_text, take_message};
use super::sys::*;
use super::{Context, Value};

/// A line and a column in a scope, and the call through which that was inlined.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Location<'ctx> {
    pub(super) raw: LLVMMetadataRef,
    context: Context<'ctx>,
}

/// A function, or a block inside one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct DebugScope<'ctx> {
    raw: LLVMMetadataRef,
    context: Context<'ctx>,
}

/// What a [`DebugScope`] stands for.
#[derive(Clone, Copy)]
pub(crate) enum ScopeKind<'ctx> {
    Function,
    /// A lexical block in this parent.
    Block(DebugScope<'ctx>),
    /// The same as this parent, but in another file.
    OtherFile(DebugScope<'ctx>),
}

/// The numbers of `LLVMMetadataKind`.
const SUBPROGRAM: u32 = 17;
const LEXICAL_BLOCK_FILE: u32 = 19;

/// The positions of operands: in any scope, in a function's, and in a file.
const FILE: usize = 0;
const PARENT: usize = 1;
const NAME: usize = 2;
const SYMBOL: usize = 3;
const FILE_NAME: usize = 0;
const FOLDER: usize = 1;
const CHECKSUM: usize = 2;

impl<'ctx> Value<'ctx> {
    /// Where an instruction comes from, if that is known.
    pub(crate) fn location(self) -> Option<Location<'ctx>> {
        assert!(self.is_instruction());
        // SAFETY: an instruction.
        Location::new_or_null(
            unsafe { LLVMInstructionGetDebugLoc(self.raw) },
            self.context(),
        )
    }

    pub(crate) fn set_location(self, location: Option<Location<'ctx>>) {
        assert!(self.is_instruction());
        // SAFETY: an instruction, and null stands for no location.
        unsafe { LLVMInstructionSetDebugLoc(self.raw, Location::raw_or_null(location)) };
    }

    /// The scope of a function's whole body, if it has debug information.
    pub(crate) fn subprogram(self) -> Option<DebugScope<'ctx>> {
        assert!(self.is_function());
        // SAFETY: a function.
        let raw = unsafe { LLVMGetSubprogram(self.raw) };
        let context = self.context();
        (!raw.is_null()).then_some(DebugScope { raw, context })
    }
}

impl<'ctx> Location<'ctx> {
    pub(crate) fn new(
        line: u32,
        column: u32,
        scope: DebugScope<'ctx>,
        inlined_at: Option<Self>,
    ) -> Self {
        let context = scope.context;
        let call = Self::raw_or_null(inlined_at);
        // SAFETY: a live context, a scope, and null or a location.
        let raw =
            unsafe { LLVMDIBuilderCreateDebugLocation(context.raw, line, column, scope.raw, call) };
        Self { raw, context }
    }

    fn new_or_null(raw: LLVMMetadataRef, context: Context<'ctx>) -> Option<Self> {
        (!raw.is_null()).then_some(Self { raw, context })
    }

    pub(super) fn raw_or_null(location: Option<Self>) -> LLVMMetadataRef {
        location.map_or(std::ptr::null_mut(), |location| location.raw)
    }

    /// It is 0 for code that stands for no line.
    pub(crate) fn line(self) -> u32 {
        // SAFETY: a location.
        unsafe { LLVMDILocationGetLine(self.raw) }
    }

    pub(crate) fn scope(self) -> DebugScope<'ctx> {
        DebugScope {
            // SAFETY: a location, and each has a scope.
            raw: unsafe { LLVMDILocationGetScope(self.raw) },
            context: self.context,
        }
    }

    /// The call through which its function was inlined.
    pub(crate) fn inlined_at(self) -> Option<Self> {
        // SAFETY: a location.
        Self::new_or_null(
            unsafe { LLVMDILocationGetInlinedAt(self.raw) },
            self.context,
        )
    }
}

impl<'ctx> DebugScope<'ctx> {
    pub(crate) fn kind(self) -> ScopeKind<'ctx> {
        let parent = || Self {
            raw: self
                .operand(self.raw, PARENT)
                .expect("a block has a parent"),
            ..self
        };
        // SAFETY: takes any metadata.
        match unsafe { LLVMGetMetadataKind(self.raw) } {
            SUBPROGRAM => ScopeKind::Function,
            LEXICAL_BLOCK_FILE => ScopeKind::OtherFile(parent()),
            _ => ScopeKind::Block(parent()),
        }
    }

    /// The scope of the function that it is written in.
    fn function(self) -> Self {
        match self.kind() {
            ScopeKind::Function => self,
            ScopeKind::Block(parent) | ScopeKind::OtherFile(parent) => parent.function(),
        }
    }

    /// The line on which its function starts.
    pub(crate) fn function_line(self) -> u32 {
        // SAFETY: the scope of a function.
        unsafe { LLVMDISubprogramGetLine(self.function().raw) }
    }

    /// The mangled symbol of its function, if that has one.
    pub(crate) fn function_symbol(self) -> Option<String> {
        self.string(self.function().raw, SYMBOL)
    }

    /// The plain name of its function.
    pub(crate) fn function_name(self) -> Option<String> {
        self.string(self.function().raw, NAME)
    }

    /// The path of its source file, which may be relative.
    pub(crate) fn file(self) -> PathBuf {
        let part = |index| self.string(self.operand(self.raw, FILE)?, index);
        Path::new(&part(FOLDER).unwrap_or_default()).join(part(FILE_NAME).unwrap_or_default())
    }

    /// The checksum of its source file.
    pub(crate) fn file_checksum(self) -> Option<String> {
        self.string(self.operand(self.raw, FILE)?, CHECKSUM)
    }

    /// The line and the column at which it starts. A function has no column, and gets 0.
    pub(crate) fn start(self) -> (usize, usize) {
        // A block's are not operands, so they are read from its text.
        // SAFETY: live metadata, and the text is ours to free.
        let text = unsafe {
            take_message(LLVMPrintValueToString(LLVMMetadataAsValue(
                self.context.raw,
                self.raw,
            )))
        };
        (field(&text, ", line: "), field(&text, ", column: "))
    }

    /// An operand of `node`, which is this scope or a node that it refers to.
    fn operand(self, node: LLVMMetadataRef, index: usize) -> Option<LLVMMetadataRef> {
        // SAFETY: a node of this context, and an index below its number of operands.
        unsafe {
            let node = LLVMMetadataAsValue(self.context.raw, node);
            let exists = index < LLVMGetMDNodeNumOperands(node) as usize;
            let operand = Value::from_raw(exists.then(|| LLVMGetOperand(node, index as u32))?)?;
            Some(LLVMValueAsMetadata(operand.raw))
        }
    }

    /// The same, for an operand that is a string.
    fn string(self, node: LLVMMetadataRef, index: usize) -> Option<String> {
        let operand = self.operand(node, index)?;
        let mut len = 0;
        // SAFETY: live metadata. LLVM gives a string with its length, or null for another kind.
        unsafe {
            let start =
                LLVMGetMDString(LLVMMetadataAsValue(self.context.raw, operand), &raw mut len);
            (!start.is_null()).then(|| copy_text(start, len as usize))
        }
    }
}

/// The number after `label` in printed metadata, which leaves out a field that is 0.
fn field(text: &str, label: &str) -> usize {
    let rest = text.split_once(label).map_or("", |(_, rest)| rest);
    let number = rest.split([',', ')']).next();
    number.and_then(|number| number.parse().ok()).unwrap_or(0)
}
