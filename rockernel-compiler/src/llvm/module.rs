//! A module, together with the machine that it is compiled for.

use std::ffi::{CStr, CString};
use std::rc::Rc;

use super::diagnostics::{reported, take_message};
use super::sys::*;
use super::{Context, Machine, Type, Value};
use crate::error::{Error, Result};
use crate::vendor::Vendor;

/// `LLVMReturnStatusAction`: the verifier neither prints nor aborts.
const RETURN_STATUS: u32 = 2;

/// A module that frees itself.
pub(crate) struct Module<'ctx> {
    pub(super) raw: LLVMModuleRef,
    pub(super) machine: Rc<Machine<'ctx>>,
    pub context: Context<'ctx>,
    pub vendor: Vendor,
}

impl Drop for Module<'_> {
    fn drop(&mut self) {
        // SAFETY: the module is this one's own, or null once it has been linked into another.
        unsafe { LLVMDisposeModule(self.raw) }
    }
}

impl<'ctx> Module<'ctx> {
    /// Reads bitcode or IR text.
    pub(crate) fn parse(machine: Machine<'ctx>, bytes: &[u8]) -> Result<Self> {
        Ok(Self {
            raw: parse(machine.context, bytes)?,
            context: machine.context,
            vendor: machine.vendor,
            machine: Rc::new(machine),
        })
    }

    /// Reads another module, for the same machine.
    pub(crate) fn parse_another(&self, bytes: &[u8]) -> Result<Self> {
        Ok(self.adopt(parse(self.context, bytes)?))
    }

    /// Takes over a module of this context that LLVM has just made.
    pub(super) fn adopt(&self, raw: LLVMModuleRef) -> Self {
        Self {
            raw,
            machine: Rc::clone(&self.machine),
            ..*self
        }
    }

    /// The module must be valid.
    pub(crate) fn copy(&self) -> Self {
        // SAFETY: a live module.
        self.adopt(unsafe { LLVMCloneModule(self.raw) })
    }

    /// A module with nothing in it, for the same target.
    pub(super) fn empty_twin(&self, name: &CStr) -> Self {
        // SAFETY: a live context and a C string.
        let twin = self
            .adopt(unsafe { LLVMModuleCreateWithNameInContext(name.as_ptr(), self.context.raw) });
        twin.target_like(self);
        twin
    }

    fn target_like(&self, other: &Self) {
        // SAFETY: two live modules. Each setter copies its string.
        unsafe {
            LLVMSetTarget(self.raw, LLVMGetTarget(other.raw));
            LLVMSetDataLayout(self.raw, LLVMGetDataLayoutStr(other.raw));
        }
    }

    /// Gives IR that was written by hand the triple and the data layout of its machine, as rustc's has.
    pub(crate) fn take_target_from_machine(&self) {
        // SAFETY: a live module and machine. The triple and the layout are copied, and then ours to free.
        unsafe {
            let triple = LLVMGetTargetMachineTriple(self.machine.raw);
            LLVMSetTarget(self.raw, triple);
            LLVMDisposeMessage(triple);
            let layout = LLVMCreateTargetDataLayout(self.machine.raw);
            LLVMSetModuleDataLayout(self.raw, layout);
            LLVMDisposeTargetData(layout);
        }
    }

    /// Its functions, defined or declared.
    pub(crate) fn functions(&self) -> Vec<Value<'ctx>> {
        // SAFETY: walks the functions of a live module, which nothing changes meanwhile.
        unsafe {
            let first = Value::from_raw(LLVMGetFirstFunction(self.raw));
            std::iter::successors(first, |last| Value::from_raw(LLVMGetNextFunction(last.raw)))
                .collect()
        }
    }

    /// The functions that it defines.
    pub(crate) fn definitions(&self) -> Vec<Value<'ctx>> {
        let mut functions = self.functions();
        functions.retain(|function| !function.is_declaration());
        functions
    }

    /// The instructions of all its functions.
    pub(crate) fn instructions(&self) -> Vec<Value<'ctx>> {
        let mut instructions = Vec::new();
        for block in self.functions().into_iter().flat_map(Value::blocks) {
            block.append_instructions(&mut instructions);
        }
        instructions
    }

    pub(crate) fn variables(&self) -> Vec<Value<'ctx>> {
        // SAFETY: walks the variables of a live module, which nothing changes meanwhile.
        unsafe {
            let first = Value::from_raw(LLVMGetFirstGlobal(self.raw));
            std::iter::successors(first, |last| Value::from_raw(LLVMGetNextGlobal(last.raw)))
                .collect()
        }
    }

    pub(crate) fn function(&self, name: &str) -> Option<Value<'ctx>> {
        // SAFETY: a live module, and a string with its length.
        unsafe {
            Value::from_raw(LLVMGetNamedFunctionWithLength(
                self.raw,
                name.as_ptr().cast(),
                name.len(),
            ))
        }
    }

    pub(crate) fn variable(&self, name: &str) -> Option<Value<'ctx>> {
        // SAFETY: a live module, and a string with its length.
        unsafe {
            Value::from_raw(LLVMGetNamedGlobalWithLength(
                self.raw,
                name.as_ptr().cast(),
                name.len(),
            ))
        }
    }

    pub(super) fn alias(&self, name: &str) -> Option<Value<'ctx>> {
        // SAFETY: a live module, and a string with its length.
        unsafe {
            Value::from_raw(LLVMGetNamedGlobalAlias(
                self.raw,
                name.as_ptr().cast(),
                name.len(),
            ))
        }
    }

    /// Declares a function. LLVM adds a number to a name that is taken.
    pub(crate) fn add_function(&self, name: &str, signature: Type<'ctx>) -> Value<'ctx> {
        assert!(signature.is_function());
        let name = c_string(name);
        // SAFETY: a live module, a C string and a function's type.
        unsafe { Value::made(LLVMAddFunction(self.raw, name.as_ptr(), signature.raw)) }
    }

    /// The function with this name, which is declared if there is none.
    pub(crate) fn function_or_declare(&self, name: &str, signature: Type<'ctx>) -> Value<'ctx> {
        (self.function(name)).unwrap_or_else(|| self.add_function(name, signature))
    }

    /// Declares a variable in an address space.
    pub(crate) fn declare_variable(&self, name: &str, ty: Type<'ctx>, space: u32) -> Value<'ctx> {
        assert!(ty.is_sized());
        let name = c_string(name);
        // SAFETY: a live module, a type that has a size, and a C string.
        unsafe {
            Value::made(LLVMAddGlobalInAddressSpace(
                self.raw,
                ty.raw,
                name.as_ptr(),
                space,
            ))
        }
    }

    /// Defines an exported variable in an address space.
    pub(crate) fn add_variable(&self, name: &str, initial: Value<'ctx>, space: u32) -> Value<'ctx> {
        assert!(initial.is_constant());
        let variable = self.declare_variable(name, initial.ty(), space);
        // SAFETY: a variable, and a constant of its type.
        unsafe { LLVMSetInitializer(variable.raw, initial.raw) };
        variable
    }

    /// The bytes from one value of a type to the next in an array.
    pub(crate) fn size_of(&self, ty: Type<'ctx>) -> u64 {
        assert!(ty.is_sized());
        // SAFETY: a live module, and a type that has a size.
        unsafe { LLVMABISizeOfType(LLVMGetModuleDataLayout(self.raw), ty.raw) }
    }

    /// Where a field starts in a struct.
    pub(crate) fn offset_of(&self, ty: Type<'ctx>, field: usize) -> u64 {
        assert!(ty.is_sized() && field < ty.fields().len());
        // SAFETY: a live module, and a struct that has this field.
        unsafe { LLVMOffsetOfElement(LLVMGetModuleDataLayout(self.raw), ty.raw, field as u32) }
    }

    /// Adds to the assembly that stands outside any function.
    pub(crate) fn append_assembly(&self, text: &str) {
        // SAFETY: a live module, and a string with its length.
        unsafe { LLVMAppendModuleInlineAsm(self.raw, text.as_ptr().cast(), text.len()) }
    }

    pub(crate) fn strip_debug_info(&self) {
        // SAFETY: a live module.
        unsafe { LLVMStripModuleDebugInfo(self.raw) };
    }

    /// Runs LLVM's passes, written as for `opt -passes`.
    pub(crate) fn run(&self, passes: &str) -> Result<()> {
        // SAFETY: a live module and machine, and `run_passes` gives a C string and live options.
        run_passes(passes, |passes, options| unsafe {
            LLVMPassBuilderOptionsSetLoopUnrolling(options, 1);
            LLVMPassBuilderOptionsSetSLPVectorization(options, 1);
            LLVMRunPasses(self.raw, passes.as_ptr(), self.machine.raw, options)
        })
    }

    /// Runs LLVM's passes as if for no machine in particular.
    pub(crate) fn run_generic(&self, passes: &str) -> Result<()> {
        // SAFETY: a live module, the machine may be null, and `run_passes` gives a C string and live options.
        run_passes(passes, |passes, options| unsafe {
            LLVMRunPasses(self.raw, passes.as_ptr(), std::ptr::null_mut(), options)
        })
    }

    /// Runs LLVM's function passes on one function.
    pub(crate) fn run_on(&self, function: Value<'ctx>, passes: &str) -> Result<()> {
        assert!(function.is_function() && !function.is_declaration());
        // SAFETY: a definition, a live machine, and `run_passes` gives a C string and live options.
        run_passes(passes, |passes, options| unsafe {
            LLVMRunPassesOnFunction(function.raw, passes.as_ptr(), self.machine.raw, options)
        })
    }

    /// Links in another module's bitcode or IR text. What it defines as `linkonce_odr` comes only if used.
    pub(crate) fn link(&self, other: &[u8]) -> Result<()> {
        self.link_module(self.parse_another(other)?)
    }

    pub(super) fn link_module(&self, mut other: Self) -> Result<()> {
        other.target_like(self);
        // SAFETY: two live modules of one context. The call frees the second, so its handle lets go of it.
        let failed = unsafe {
            LLVMLinkModules2(
                self.raw,
                std::mem::replace(&mut other.raw, std::ptr::null_mut()),
            )
        };
        reported()?;
        match failed {
            0 => Ok(()),
            _ => Err(Error::internal("linking modules")("LLVM gave no reason")),
        }
    }

    /// What LLVM's verifier finds wrong with it, if anything.
    pub(crate) fn faults(&self) -> Option<String> {
        let mut message = std::ptr::null_mut();
        // SAFETY: a live module, and the message is ours to free.
        unsafe {
            let is_broken = LLVMVerifyModule(self.raw, RETURN_STATUS, &raw mut message) != 0;
            Some(take_message(message)).filter(|_| is_broken)
        }
    }

    pub(crate) fn bitcode(&self) -> Vec<u8> {
        // SAFETY: a live module, and the buffer is ours.
        unsafe { take_buffer(LLVMWriteBitcodeToMemoryBuffer(self.raw)) }
    }

    /// Its IR, as text.
    pub(crate) fn print(&self) -> String {
        // SAFETY: a live module, and the text is ours to free.
        unsafe { take_message(LLVMPrintModuleToString(self.raw)) }
    }
}

/// A symbol or a list of passes, neither of which can hold a zero byte.
fn c_string(text: &str) -> CString {
    CString::new(text).expect("a name has no zero byte")
}

/// Gives `run` the list of passes and new options, and reads the error that it returns.
fn run_passes(
    passes: &str,
    run: impl FnOnce(&CStr, LLVMPassBuilderOptionsRef) -> LLVMErrorRef,
) -> Result<()> {
    // SAFETY: the options are ours, and freed after their last use. An error and its message are ours too.
    unsafe {
        let options = LLVMCreatePassBuilderOptions();
        let error = run(&c_string(passes), options);
        LLVMDisposePassBuilderOptions(options);
        if !error.is_null() {
            let message = LLVMGetErrorMessage(error);
            let reason = CStr::from_ptr(message).to_string_lossy().into_owned();
            LLVMDisposeErrorMessage(message);
            return Err(Error::internal(&format!("running `{passes}`"))(reason));
        }
    }
    reported()
}

/// A copy of `bytes` that LLVM can read. It ends in a zero byte, as text must.
pub(super) fn new_buffer(_loaded: Context<'_>, bytes: &[u8], name: &CStr) -> LLVMMemoryBufferRef {
    // SAFETY: the bytes come with their number, and the name is a C string.
    unsafe {
        LLVMCreateMemoryBufferWithMemoryRangeCopy(bytes.as_ptr().cast(), bytes.len(), name.as_ptr())
    }
}

/// Copies and frees a buffer.
///
/// # Safety
///
/// The buffer must be live, and ours.
pub(super) unsafe fn take_buffer(buffer: LLVMMemoryBufferRef) -> Vec<u8> {
    // SAFETY: the caller's word, and LLVM gives the buffer's start and length.
    unsafe {
        let bytes = std::slice::from_raw_parts(
            LLVMGetBufferStart(buffer).cast(),
            LLVMGetBufferSize(buffer),
        )
        .to_vec();
        LLVMDisposeMemoryBuffer(buffer);
        bytes
    }
}

fn parse(context: Context<'_>, bytes: &[u8]) -> Result<LLVMModuleRef> {
    let buffer = new_buffer(context, bytes, c"kernels");
    let mut module = std::ptr::null_mut();
    let mut message = std::ptr::null_mut();
    // Text cannot be read without names.
    // SAFETY: a live context, and a buffer that is ours to free. On a failure the message is ours too.
    context.with_names(|| unsafe {
        let failed = LLVMParseIRInContext2(context.raw, buffer, &raw mut module, &raw mut message);
        LLVMDisposeMemoryBuffer(buffer);
        match failed {
            0 => Ok(module),
            _ => Err(Error::internal("reading a module")(take_message(message))),
        }
    })
}
