//! A back end that is set up for one processor.

use std::ffi::CString;

use super::diagnostics::{reported, take_message};
use super::module::take_buffer;
use super::sys::*;
use super::{Context, Module};
use crate::error::{Error, Result};
use crate::vendor::Vendor;

/// The numbers of `LLVMCodeGenLevelAggressive`, `LLVMRelocPIC` and `LLVMCodeModelDefault`.
const AGGRESSIVE: u32 = 3;
const POSITION_INDEPENDENT: u32 = 2;
const DEFAULT_CODE_MODEL: u32 = 0;

/// What a back end writes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Output {
    Assembly,
    CommentedAssembly,
    Object,
}

/// LLVM's target machine.
pub(crate) struct Machine<'ctx> {
    pub(super) raw: LLVMTargetMachineRef,
    pub(super) context: Context<'ctx>,
    pub(super) vendor: Vendor,
    pub(super) cpu: String,
}

impl<'ctx> Machine<'ctx> {
    /// `features` are written as for `llc -mattr`.
    pub(crate) fn new(
        context: Context<'ctx>,
        vendor: Vendor,
        cpu: &str,
        features: &str,
    ) -> Result<Self> {
        const STEP: &str = "setting up the GPU's back end";
        let triple = CString::new(vendor.triple()).map_err(Error::internal(STEP))?;
        let cpu_name = CString::new(cpu).map_err(Error::internal(STEP))?;
        let features = CString::new(features).map_err(Error::internal(STEP))?;
        let mut target = std::ptr::null_mut();
        let mut message = std::ptr::null_mut();
        // SAFETY: C strings. On a failure the message is ours to free, and otherwise the target is set.
        let raw = unsafe {
            if LLVMGetTargetFromTriple(triple.as_ptr(), &raw mut target, &raw mut message) != 0 {
                return Err(Error::internal(STEP)(take_message(message)));
            }
            LLVMCreateTargetMachine(
                target,
                triple.as_ptr(),
                cpu_name.as_ptr(),
                features.as_ptr(),
                AGGRESSIVE,
                POSITION_INDEPENDENT,
                DEFAULT_CODE_MODEL,
            )
        };
        if raw.is_null() {
            return Err(Error::internal(STEP)(cpu));
        }
        Ok(Self {
            raw,
            context,
            vendor,
            cpu: cpu.to_owned(),
        })
    }

    /// The machine for the work that all of a vendor's archs share.
    pub(crate) fn baseline(context: Context<'ctx>, vendor: Vendor) -> Result<Self> {
        Self::new(context, vendor, vendor.baseline(), "")
    }

    /// Generates code. The back end's own passes change the module meanwhile.
    pub(super) fn generate(&self, module: &Module<'ctx>, output: Output) -> Result<Vec<u8>> {
        let file_type = u32::from(output == Output::Object);
        let mut message = std::ptr::null_mut();
        let mut buffer = std::ptr::null_mut();
        // SAFETY: a live machine and module. On a failure the message is ours to free, and otherwise the buffer is.
        let code = unsafe {
            LLVMSetTargetMachineAsmVerbosity(
                self.raw,
                (output == Output::CommentedAssembly).into(),
            );
            if LLVMTargetMachineEmitToMemoryBuffer(
                self.raw,
                module.raw,
                file_type,
                &raw mut message,
                &raw mut buffer,
            ) != 0
            {
                return Err(Error::internal("generating code")(take_message(message)));
            }
            take_buffer(buffer)
        };
        reported().map(|()| code)
    }
}

impl Drop for Machine<'_> {
    fn drop(&mut self) {
        // SAFETY: the machine is this one's own.
        unsafe { LLVMDisposeTargetMachine(self.raw) }
    }
}

/// The module flag that says which version of AMD's code objects to write.
const CODE_OBJECT_VERSION: &str = "amdhsa_code_object_version";

/// `LLVMModuleFlagBehaviorError`: linking fails if two modules differ in the flag.
const MUST_AGREE: u32 = 0;

impl Module<'_> {
    /// Generates an object file for AMD, and PTX for NVIDIA.
    pub(crate) fn emit(&self) -> Result<Vec<u8>> {
        let output = match self.vendor {
            Vendor::Amd => Output::Object,
            Vendor::Nvidia => Output::Assembly,
        };
        self.machine.generate(self, output)
    }

    /// Generates the same code as [`Self::emit`], as text.
    pub(crate) fn emit_assembly(&self) -> Result<String> {
        self.emit_text(Output::Assembly)
    }

    /// The same, with the back end's comments.
    pub(crate) fn emit_commented_assembly(&self) -> Result<String> {
        self.emit_text(Output::CommentedAssembly)
    }

    fn emit_text(&self, output: Output) -> Result<String> {
        let text = self.machine.generate(self, output)?;
        String::from_utf8(text).map_err(Error::internal("printing assembly"))
    }

    /// Chooses the version of AMD's code objects: 500 for v5.
    pub(crate) fn set_code_object_version(&self, version: u32) {
        let version = self.context.integer_type(32).constant(version.into());
        let key = CODE_OBJECT_VERSION;
        // SAFETY: a live module, a string with its length, and a constant.
        unsafe {
            LLVMAddModuleFlag(
                self.raw,
                MUST_AGREE,
                key.as_ptr().cast(),
                key.len(),
                LLVMValueAsMetadata(version.raw),
            )
        };
    }

    /// Makes an object file of this module's assembly. `features` must cover every function in it.
    ///
    /// LLVM's C interface has no assembler, so the text becomes the inline assembly of an empty module.
    pub(crate) fn assemble(&self, text: &str, features: &str) -> Result<Vec<u8>> {
        let machine = Machine::new(self.context, self.vendor, &self.machine.cpu, features)?;
        let carrier = self.empty_twin(c"assembly");
        let key = CODE_OBJECT_VERSION;
        // SAFETY: two live modules of one context, and a string with its length.
        unsafe {
            let version = LLVMGetModuleFlag(self.raw, key.as_ptr().cast(), key.len());
            if !version.is_null() {
                LLVMAddModuleFlag(
                    carrier.raw,
                    MUST_AGREE,
                    key.as_ptr().cast(),
                    key.len(),
                    version,
                );
            }
        }
        carrier.append_assembly(text);
        machine.generate(&carrier, Output::Object)
    }
}
