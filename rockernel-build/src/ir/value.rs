//! Any LLVM value, untyped.
//!
//! inkwell sorts values into typed enums, and panics on a kind that it does not know. The passes walk
//! whatever rustc made, so they use this handle instead.
//!
//! # Safety
//!
//! Like inkwell's handles, a `Value` must not be used after its value is erased, which running LLVM's passes
//! or linking may do. So passes find values anew, by name or attribute, after either. Each method that
//! suits only one kind of value checks the kind first.

use std::ffi::c_char;
use std::marker::PhantomData;

use inkwell::values::AsValueRef;
use llvm_sys::LLVMCallConv::LLVMAMDGPUKERNELCallConv;
use llvm_sys::core::*;
use llvm_sys::prelude::*;
use llvm_sys::{LLVMAttributeFunctionIndex, LLVMLinkage};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Value<'ctx>(LLVMValueRef, PhantomData<&'ctx ()>);

/// Defines a method for each of LLVM's `isa` tests.
macro_rules! kinds {
    ($($method:ident = $test:ident;)*) => {$(
        pub(crate) fn $method(self) -> bool {
            // SAFETY: takes any live value.
            !unsafe { $test(self.0) }.is_null()
        }
    )*};
}

/// Copies a string that LLVM owns.
///
/// # Safety
///
/// `start` must be null, or point at `len` bytes.
pub(super) unsafe fn text(start: *const c_char, len: usize) -> String {
    if start.is_null() {
        return String::new();
    }
    // SAFETY: the caller's word.
    String::from_utf8_lossy(unsafe { std::slice::from_raw_parts(start.cast(), len) }).into_owned()
}

impl<'ctx> Value<'ctx> {
    /// # Safety
    ///
    /// `raw` must be null, or a live value of the context `'ctx`.
    pub(crate) unsafe fn from_raw(raw: LLVMValueRef) -> Option<Self> {
        (!raw.is_null()).then_some(Self(raw, PhantomData))
    }

    /// The same value as one of inkwell's handles.
    pub(crate) fn of(value: impl AsValueRef + 'ctx) -> Self {
        Self(value.as_value_ref(), PhantomData)
    }

    pub(crate) fn raw(self) -> LLVMValueRef {
        self.0
    }

    kinds! {
        is_function = LLVMIsAFunction;
        is_variable = LLVMIsAGlobalVariable;
        is_global = LLVMIsAGlobalValue;
        is_instruction = LLVMIsAInstruction;
        is_call = LLVMIsACallInst;
        is_stack_slot = LLVMIsAAllocaInst;
        is_constant = LLVMIsAConstant;
        is_constant_expression = LLVMIsAConstantExpr;
        is_inline_assembly = LLVMIsAInlineAsm;
        is_integer = LLVMIsAConstantInt;
        is_parameter = LLVMIsAArgument;
        is_user = LLVMIsAUser;
    }

    /// Whether it is a function or variable that the module does not define.
    pub(crate) fn is_declaration(self) -> bool {
        // SAFETY: just checked to be a global.
        self.is_global() && unsafe { LLVMIsDeclaration(self.0) } != 0
    }

    pub(crate) fn is_amd_kernel(self) -> bool {
        // SAFETY: just checked to be a function.
        self.is_function()
            && unsafe { LLVMGetFunctionCallConv(self.0) } == LLVMAMDGPUKERNELCallConv as u32
    }

    pub(crate) fn is_intrinsic(self) -> bool {
        // SAFETY: just checked to be a function.
        self.is_function() && unsafe { LLVMGetIntrinsicID(self.0) } != 0
    }

    pub(crate) fn name(self) -> String {
        let mut len = 0;
        // SAFETY: takes any live value, and gives its name's length.
        unsafe { text(LLVMGetValueName2(self.0, &raw mut len), len) }
    }

    pub(crate) fn set_name(self, name: &str) {
        // SAFETY: takes any live value, and copies the name.
        unsafe { LLVMSetValueName2(self.0, name.as_ptr().cast(), name.len()) }
    }

    /// The value of an integer constant of at most 64 bits.
    pub(crate) fn integer(self) -> Option<u64> {
        // SAFETY: an integer constant.
        self.is_integer()
            .then(|| unsafe { LLVMConstIntGetZExtValue(self.0) })
    }

    /// The same with its sign, and `None` for a wider constant.
    pub(crate) fn small_integer(self) -> Option<i64> {
        // SAFETY: an integer constant that fits.
        (self.is_integer() && self.integer_bits()? <= 64)
            .then(|| unsafe { LLVMConstIntGetSExtValue(self.0) })
    }

    /// The width of its type, if that is an integer.
    pub(crate) fn integer_bits(self) -> Option<u32> {
        // SAFETY: any value has a type, and only an integer type is asked for its width.
        unsafe {
            let ty = LLVMTypeOf(self.0);
            (LLVMGetTypeKind(ty) == llvm_sys::LLVMTypeKind::LLVMIntegerTypeKind)
                .then(|| LLVMGetIntTypeWidth(ty))
        }
    }

    pub(crate) fn opcode(self) -> Option<llvm_sys::LLVMOpcode> {
        // SAFETY: just checked to be an instruction.
        self.is_instruction()
            .then(|| unsafe { LLVMGetInstructionOpcode(self.0) })
    }

    pub(crate) fn set_operand(self, index: usize, operand: Self) {
        assert!(self.is_instruction() && index < self.operands().len());
        // SAFETY: an instruction that has this operand.
        unsafe { LLVMSetOperand(self.0, index as u32, operand.0) }
    }

    /// A variable's one operand is its initialiser.
    pub(crate) fn operands(self) -> Vec<Self> {
        // SAFETY: a user, and indices below its number of operands.
        unsafe {
            let count = if self.is_user() {
                LLVMGetNumOperands(self.0) as u32
            } else {
                0
            };
            (0..count)
                .filter_map(|index| Self::from_raw(LLVMGetOperand(self.0, index)))
                .collect()
        }
    }

    pub(crate) fn users(self) -> Vec<Self> {
        let live = |used: LLVMUseRef| (!used.is_null()).then_some(used);
        // SAFETY: walks the use list of a live value, which nothing changes meanwhile.
        unsafe {
            let uses = std::iter::successors(live(LLVMGetFirstUse(self.0)), |used| {
                live(LLVMGetNextUse(*used))
            });
            uses.filter_map(|used| Self::from_raw(LLVMGetUser(used)))
                .collect()
        }
    }

    /// The direct calls of a function.
    pub(crate) fn calls(self) -> Vec<Self> {
        let mut calls = self.users();
        calls.retain(|user| user.callee() == Some(self));
        calls.dedup();
        calls
    }

    /// What a call calls: a function, a pointer or inline assembly.
    pub(crate) fn callee(self) -> Option<Self> {
        let call = self.is_call().then_some(self.0)?;
        // SAFETY: just checked to be a call.
        unsafe { Self::from_raw(LLVMGetCalledValue(call)) }
    }

    /// The global at the bottom of a constant's casts and offsets.
    pub(crate) fn base(self) -> Self {
        match self.operands().first() {
            Some(inner) if self.is_constant_expression() => inner.base(),
            _ => self,
        }
    }

    /// The function that an instruction is in.
    pub(crate) fn function(self) -> Option<Self> {
        // SAFETY: an instruction, and a live one is in a block.
        self.is_instruction().then(|| unsafe {
            Self::from_raw(LLVMGetBasicBlockParent(LLVMGetInstructionParent(self.0)))
        })?
    }

    /// The instruction after this one in its block.
    pub(crate) fn next(self) -> Option<Self> {
        let instruction = self.is_instruction().then_some(self.0)?;
        // SAFETY: just checked to be an instruction.
        unsafe { Self::from_raw(LLVMGetNextInstruction(instruction)) }
    }

    /// The instructions of a function.
    pub(crate) fn instructions(self) -> Vec<Self> {
        let mut instructions = Vec::new();
        // SAFETY: walks the blocks of a function, which nothing changes meanwhile.
        unsafe {
            let mut block = if self.is_function() {
                LLVMGetFirstBasicBlock(self.0)
            } else {
                std::ptr::null_mut()
            };
            while !block.is_null() {
                let first = Self::from_raw(LLVMGetFirstInstruction(block));
                instructions.extend(std::iter::successors(first, |last| {
                    Self::from_raw(LLVMGetNextInstruction(last.0))
                }));
                block = LLVMGetNextBasicBlock(block);
            }
        }
        instructions
    }

    /// Makes every user use `other`, which has the same type, and erases this if it is an instruction.
    pub(crate) fn replace_with(self, other: Self) {
        // SAFETY: two live values, and the assertion keeps the IR well typed.
        unsafe {
            assert!(
                LLVMTypeOf(self.0) == LLVMTypeOf(other.0),
                "`{}` changes type",
                self.name()
            );
            LLVMReplaceAllUsesWith(self.0, other.0);
        }
        if self.is_instruction() {
            self.erase();
        }
    }

    /// Erases an instruction or a variable that nothing uses.
    pub(crate) fn erase(self) {
        assert!(self.users().is_empty(), "`{}` is still used", self.name());
        // SAFETY: each call gets the kind that it takes, and nothing refers to the value.
        unsafe {
            if self.is_instruction() {
                LLVMInstructionEraseFromParent(self.0);
            } else if self.is_variable() {
                LLVMDeleteGlobal(self.0);
            }
        }
    }

    /// Whether it is a definition that other modules can use.
    pub(crate) fn is_exported(self) -> bool {
        use LLVMLinkage::*;
        // SAFETY: only called once `is_global` holds.
        let linkage = || unsafe { LLVMGetLinkage(self.0) };
        self.is_global()
            && !self.is_declaration()
            && !matches!(
                linkage(),
                LLVMInternalLinkage | LLVMPrivateLinkage | LLVMAvailableExternallyLinkage
            )
    }

    /// Says whether a definition is visible outside the module. One that is not goes when it is unused.
    pub(crate) fn set_exported(self, exported: bool) {
        assert!(self.is_global());
        let linkage = if exported {
            LLVMLinkage::LLVMExternalLinkage
        } else {
            LLVMLinkage::LLVMInternalLinkage
        };
        // SAFETY: asserted above to be a global.
        unsafe {
            LLVMSetLinkage(self.0, linkage);
            LLVMSetVisibility(self.0, llvm_sys::LLVMVisibility::LLVMDefaultVisibility);
        }
    }

    /// The link section of a global.
    pub(crate) fn section(self) -> String {
        // SAFETY: a global, whose section is null or a C string.
        unsafe {
            let section = if self.is_global() {
                LLVMGetSection(self.0)
            } else {
                std::ptr::null()
            };
            text(
                section,
                if section.is_null() {
                    0
                } else {
                    libc::strlen(section)
                },
            )
        }
    }

    /// Gives a function or a call an attribute: one of LLVM's, such as `convergent`, or `key=value`.
    pub(crate) fn add_attribute(self, attribute: &str) {
        let (key, value) = attribute.split_once('=').unwrap_or((attribute, ""));
        // SAFETY: the strings come with their lengths, and each call gets the kind of value that it takes.
        unsafe {
            let context = LLVMGetTypeContext(LLVMTypeOf(self.0));
            let attribute = match attribute_kind(key) {
                Some(kind) => LLVMCreateEnumAttribute(context, kind, value.parse().unwrap_or(0)),
                None => LLVMCreateStringAttribute(
                    context,
                    key.as_ptr().cast(),
                    key.len() as u32,
                    value.as_ptr().cast(),
                    value.len() as u32,
                ),
            };
            if self.is_function() {
                LLVMAddAttributeAtIndex(self.0, LLVMAttributeFunctionIndex, attribute);
            } else if self.is_call() {
                LLVMAddCallSiteAttribute(self.0, LLVMAttributeFunctionIndex, attribute);
            }
        }
    }

    pub(crate) fn remove_attribute(self, key: &str) {
        let (at, start, len) = (
            LLVMAttributeFunctionIndex,
            key.as_ptr().cast(),
            key.len() as u32,
        );
        // SAFETY: the string comes with its length, and each call gets the kind of value that it takes.
        unsafe {
            match attribute_kind(key) {
                Some(kind) if self.is_function() => {
                    LLVMRemoveEnumAttributeAtIndex(self.0, at, kind)
                }
                Some(kind) if self.is_call() => LLVMRemoveCallSiteEnumAttribute(self.0, at, kind),
                None if self.is_function() => {
                    LLVMRemoveStringAttributeAtIndex(self.0, at, start, len)
                }
                None if self.is_call() => LLVMRemoveCallSiteStringAttribute(self.0, at, start, len),
                _ => {}
            }
        }
    }

    /// Whether it is a function with this attribute.
    pub(crate) fn has_attribute(self, key: &str) -> bool {
        let at = LLVMAttributeFunctionIndex;
        // SAFETY: a function, and the string comes with its length.
        self.is_function()
            && !unsafe {
                match attribute_kind(key) {
                    Some(kind) => LLVMGetEnumAttributeAtIndex(self.0, at, kind),
                    None => LLVMGetStringAttributeAtIndex(
                        self.0,
                        at,
                        key.as_ptr().cast(),
                        key.len() as u32,
                    ),
                }
            }
            .is_null()
    }

    /// Makes LLVM inline a function wherever it can, whatever the source asked for.
    pub(crate) fn force_inline(self) {
        for place in self.calls().into_iter().chain([self]) {
            place.remove_attribute("noinline");
        }
        self.add_attribute("alwaysinline");
    }
}

/// The attribute `memory(none)`.
pub(crate) const NO_MEMORY: &str = "memory=0";

/// The attribute `memory(inaccessiblemem: readwrite)`.
pub(crate) const ONLY_HIDDEN_MEMORY: &str = "memory=12";

pub(crate) fn attribute_kind(name: &str) -> Option<u32> {
    // SAFETY: the string comes with its length.
    let kind = unsafe { LLVMGetEnumAttributeKindForName(name.as_ptr().cast(), name.len()) };
    (kind != 0).then_some(kind)
}
