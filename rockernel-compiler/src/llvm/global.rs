//! What only functions and variables have.

use std::ffi::CStr;

use super::opcode::numbered;
use super::sys::*;
use super::{Block, Type, Value};

numbered! {
    /// Who can name a global, and what linking does with it. The passes need only these kinds.
    Linkage {
        External = 0,
        /// A copy of a definition that another module has.
        AvailableExternally = 1,
        /// A definition that is linked only if it is used.
        LinkOnceOdr = 3,
        /// A list that linking joins, such as `llvm.used`.
        Appending = 7,
        Internal = 8,
        /// Internal, and left out of the symbol table.
        Private = 9,
    }
}

const DEFAULT_VISIBILITY: u32 = 0;
const PROTECTED_VISIBILITY: u32 = 2;
const NAMED_ADDRESS: u32 = 0;
const UNNAMED_ADDRESS: u32 = 2;
const AMDGPU_KERNEL_CONVENTION: u32 = 91;
const PTX_KERNEL_CONVENTION: u32 = 71;

impl<'ctx> Value<'ctx> {
    /// Whether it is a function or variable that the module does not define.
    pub(crate) fn is_declaration(self) -> bool {
        // SAFETY: only a global is asked.
        self.is_global() && unsafe { LLVMIsDeclaration(self.raw) } != 0
    }

    pub(crate) fn is_amd_kernel(self) -> bool {
        // SAFETY: only a function is asked.
        self.is_function()
            && unsafe { LLVMGetFunctionCallConv(self.raw) } == AMDGPU_KERNEL_CONVENTION
    }

    /// Whether it is a kernel of either vendor.
    pub(crate) fn is_kernel(self) -> bool {
        // SAFETY: only a function is asked.
        let convention = self
            .is_function()
            .then(|| unsafe { LLVMGetFunctionCallConv(self.raw) });
        matches!(
            convention,
            Some(AMDGPU_KERNEL_CONVENTION | PTX_KERNEL_CONVENTION)
        )
    }

    /// Whether it is an intrinsic that this LLVM knows.
    pub(crate) fn is_intrinsic(self) -> bool {
        // SAFETY: only a function is asked.
        self.is_function() && unsafe { LLVMGetIntrinsicID(self.raw) } != 0
    }

    /// The signature of a function, or the type of what a variable holds.
    pub(crate) fn value_type(self) -> Type<'ctx> {
        assert!(self.is_global());
        // SAFETY: a global.
        unsafe { Type::from_raw(LLVMGlobalGetValueType(self.raw)) }
    }

    /// The linkage of a global, if that is one of the known kinds.
    pub(crate) fn linkage(self) -> Option<Linkage> {
        let global = self.is_global().then_some(self.raw)?;
        // SAFETY: a global.
        Linkage::from_number(unsafe { LLVMGetLinkage(global) })
    }

    pub(crate) fn set_linkage(self, linkage: Linkage) {
        assert!(self.is_global());
        // SAFETY: a global.
        unsafe { LLVMSetLinkage(self.raw, linkage as u32) };
    }

    /// Whether it is a definition that other modules can use.
    pub(crate) fn is_exported(self) -> bool {
        let is_local = matches!(
            self.linkage(),
            Some(Linkage::Internal | Linkage::Private | Linkage::AvailableExternally)
        );
        self.is_global() && !self.is_declaration() && !is_local
    }

    /// Says whether a definition is visible outside the module. One that is not goes when it is unused.
    pub(crate) fn set_exported(self, is_exported: bool) {
        self.set_linkage(match is_exported {
            true => Linkage::External,
            false => Linkage::Internal,
        });
        // SAFETY: a global, since it has a linkage.
        unsafe { LLVMSetVisibility(self.raw, DEFAULT_VISIBILITY) };
    }

    /// Gives an exported global the visibility with which a GPU's loader finds it.
    pub(crate) fn set_protected(self) {
        assert!(self.is_global());
        // SAFETY: a global.
        unsafe { LLVMSetVisibility(self.raw, PROTECTED_VISIBILITY) };
    }

    /// Gives a global the linkage and the visibility of another.
    pub(crate) fn link_like(self, other: Self) {
        assert!(self.is_global() && other.is_global());
        // SAFETY: two globals.
        unsafe {
            LLVMSetLinkage(self.raw, LLVMGetLinkage(other.raw));
            LLVMSetVisibility(self.raw, LLVMGetVisibility(other.raw));
        }
    }

    /// The link section of a global. It is empty if there is none.
    pub(crate) fn section(self) -> String {
        assert!(self.is_global());
        // SAFETY: a global, whose section is null or a C string.
        unsafe {
            match LLVMGetSection(self.raw) {
                section if section.is_null() => String::new(),
                section => CStr::from_ptr(section).to_string_lossy().into_owned(),
            }
        }
    }

    /// Whether it is a variable that nothing can write.
    pub(crate) fn is_read_only(self) -> bool {
        // SAFETY: only a variable is asked.
        self.is_variable() && unsafe { LLVMIsGlobalConstant(self.raw) } != 0
    }

    /// Whether it is a variable whose address means nothing, so that it may be merged or copied.
    pub(crate) fn has_unnamed_address(self) -> bool {
        // SAFETY: only a variable is asked.
        self.is_variable() && unsafe { LLVMGetUnnamedAddress(self.raw) } == UNNAMED_ADDRESS
    }

    /// The initial value of a variable that the module defines.
    pub(crate) fn initializer(self) -> Option<Self> {
        let variable = self.is_variable().then_some(self.raw)?;
        // SAFETY: a variable.
        unsafe { Self::from_raw(LLVMGetInitializer(variable)) }
    }

    /// Makes a variable a constant whose address means nothing.
    pub(crate) fn make_anonymous_constant(self) {
        assert!(self.is_variable());
        // SAFETY: a variable.
        unsafe {
            LLVMSetGlobalConstant(self.raw, 1);
            LLVMSetUnnamedAddress(self.raw, UNNAMED_ADDRESS);
        }
    }

    /// Puts a variable in writable memory, and keeps LLVM from assuming that it holds its initial value.
    pub(crate) fn let_the_host_write(self) {
        assert!(self.is_variable());
        // SAFETY: a variable.
        unsafe {
            LLVMSetGlobalConstant(self.raw, 0);
            LLVMSetExternallyInitialized(self.raw, 1);
            LLVMSetUnnamedAddress(self.raw, NAMED_ADDRESS);
        }
    }

    /// The direct calls of a function.
    pub(crate) fn calls(self) -> Vec<Self> {
        let mut calls = self.users();
        calls.retain(|user| user.callee() == Some(self));
        calls.dedup();
        calls
    }

    pub(crate) fn parameters(self) -> Vec<Self> {
        assert!(self.is_function());
        // SAFETY: a function, and indices below its number of parameters.
        unsafe {
            let indices = 0..LLVMCountParams(self.raw);
            Vec::from_iter(indices.map(|index| Self::made(LLVMGetParam(self.raw, index))))
        }
    }

    /// The first parameter, if it is a function that has one.
    pub(crate) fn first_parameter(self) -> Option<Self> {
        let function = self.is_function().then_some(self.raw)?;
        // SAFETY: a function.
        unsafe { Self::from_raw(LLVMGetFirstParam(function)) }
    }

    /// The blocks of a function, with its entry first. Any other value has none.
    pub(crate) fn blocks(self) -> Vec<Block<'ctx>> {
        let mut blocks = Vec::new();
        if !self.is_function() {
            return blocks;
        }
        // SAFETY: walks the blocks of a function, which nothing changes meanwhile.
        unsafe {
            let mut next = Block::from_raw(LLVMGetFirstBasicBlock(self.raw));
            while let Some(block) = next {
                blocks.push(block);
                next = Block::from_raw(LLVMGetNextBasicBlock(block.raw));
            }
        }
        blocks
    }

    /// The block in which a function that the module defines starts.
    pub(crate) fn entry_block(self) -> Block<'ctx> {
        assert!(self.is_function());
        // SAFETY: a function.
        unsafe { Block::from_raw(LLVMGetFirstBasicBlock(self.raw)) }.expect("a definition")
    }

    /// Adds an empty block at the end of a function.
    pub(crate) fn new_block(self) -> Block<'ctx> {
        assert!(self.is_function());
        // SAFETY: a function and its context.
        let block = unsafe {
            Block::from_raw(LLVMAppendBasicBlockInContext(
                self.context().raw,
                self.raw,
                c"".as_ptr(),
            ))
        };
        block.expect("LLVM makes a block")
    }

    /// The instructions of a function, block by block. Any other value has none.
    pub(crate) fn instructions(self) -> Vec<Self> {
        let mut instructions = Vec::new();
        for block in self.blocks() {
            block.append_instructions(&mut instructions);
        }
        instructions
    }
}
