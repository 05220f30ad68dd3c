//! A module together with the machine that it is compiled for.

use std::ffi::{CStr, CString};
use std::mem::ManuallyDrop;
use std::rc::Rc;

use inkwell::OptimizationLevel;
use inkwell::context::Context;
use inkwell::memory_buffer::MemoryBuffer;
use inkwell::module::Module;
use inkwell::passes::PassBuilderOptions;
use inkwell::targets::{CodeModel, FileType, RelocMode, Target, TargetMachine, TargetTriple};
use llvm_sys::core::*;
use llvm_sys::linker::LLVMLinkModules2;

use super::diagnostics::{self, reported};
use super::{Value, setup};
use crate::error::{Error, Result};
use crate::vendor::Vendor;

pub(crate) struct Unit<'ctx> {
    pub context: &'ctx Context,
    pub module: Module<'ctx>,
    pub vendor: Vendor,
    machine: Rc<TargetMachine>,
}

impl<'ctx> Unit<'ctx> {
    /// Reads bitcode, to compile it for `cpu` with `features`.
    pub(crate) fn load(
        context: &'ctx Context,
        bitcode: &[u8],
        vendor: Vendor,
        cpu: &str,
        features: &str,
    ) -> Result<Self> {
        setup::once();
        diagnostics::listen(context);

        let machine = machine(vendor, cpu, features)?;
        Ok(Self {
            context,
            module: parse(context, bitcode)?,
            vendor,
            machine: Rc::new(machine),
        })
    }

    /// The module must be valid.
    pub(crate) fn copy(&self) -> Self {
        Self {
            // SAFETY: a live module, and the copy is ours.
            module: unsafe { Module::new(LLVMCloneModule(self.module.as_mut_ptr())) },
            machine: Rc::clone(&self.machine),
            ..*self
        }
    }

    pub(crate) fn functions(&self) -> Vec<Value<'ctx>> {
        self.module.get_functions().map(Value::of).collect()
    }

    pub(crate) fn variables(&self) -> Vec<Value<'ctx>> {
        self.module.get_globals().map(Value::of).collect()
    }

    pub(crate) fn function(&self, name: &str) -> Option<Value<'ctx>> {
        self.module.get_function(name).map(Value::of)
    }

    /// The calls of the marker `__rockernel_NAME`.
    pub(crate) fn marker_calls(&self, name: &str) -> Vec<Value<'ctx>> {
        self.function(&format!("__rockernel_{name}"))
            .map(Value::calls)
            .unwrap_or_default()
    }

    /// Runs a pipeline, written as for `opt -passes`.
    pub(crate) fn run(&self, passes: &str) -> Result<()> {
        let options = PassBuilderOptions::create();
        options.set_loop_unrolling(true);
        options.set_loop_vectorization(true);
        options.set_loop_slp_vectorization(true);
        self.module
            .run_passes(passes, &self.machine, options)
            .map_err(Error::llvm(passes))?;
        reported()
    }

    /// Runs a pipeline as if for no machine in particular.
    pub(crate) fn run_generic(&self, passes: &CStr) -> Result<()> {
        let options = PassBuilderOptions::create();
        // SAFETY: a live module and options, and a C string. The machine may be null.
        let error = unsafe {
            llvm_sys::transforms::pass_builder::LLVMRunPasses(
                self.module.as_mut_ptr(),
                passes.as_ptr(),
                std::ptr::null_mut(),
                options.as_mut_ptr(),
            )
        };
        assert!(error.is_null(), "{passes:?} is not a pipeline");
        reported()
    }

    /// Runs a pipeline of function passes on one function.
    pub(crate) fn run_on(&self, function: Value<'ctx>, passes: &str) -> Result<()> {
        assert!(function.is_function());
        let text = CString::new(passes).map_err(Error::llvm(passes))?;
        let options = PassBuilderOptions::create();
        // SAFETY: a function of this module, a C string, and a live machine and options.
        unsafe {
            let error = llvm_sys::transforms::pass_builder::LLVMRunPassesOnFunction(
                function.raw(),
                text.as_ptr(),
                self.machine.as_mut_ptr(),
                options.as_mut_ptr(),
            );
            if !error.is_null() {
                llvm_sys::error::LLVMConsumeError(error);
                return Err(Error::llvm("reading a pipeline")(passes));
            }
        }
        reported()
    }

    /// Links in another module's bitcode or IR text. What it defines as `linkonce_odr` comes only if used.
    pub(crate) fn link(&self, other: &[u8]) -> Result<()> {
        self.link_module(parse(self.context, other)?)
    }

    pub(super) fn link_module(&self, other: Module<'ctx>) -> Result<()> {
        other.set_triple(&self.module.get_triple());
        other.set_data_layout(&self.module.get_data_layout());
        // inkwell's own linking would put its diagnostic handler in place of ours, for good.
        // SAFETY: two live modules of one context. The call frees the second.
        let failed = unsafe {
            LLVMLinkModules2(
                self.module.as_mut_ptr(),
                ManuallyDrop::new(other).as_mut_ptr(),
            )
        };
        reported()?;
        match failed {
            0 => Ok(()),
            _ => Err(Error::llvm("linking modules")("it gave no reason")),
        }
    }

    pub(crate) fn verify(&self) -> Result<()> {
        self.module
            .verify()
            .map_err(Error::llvm("checking the passes' output"))
    }

    pub(crate) fn bitcode(&self) -> Vec<u8> {
        self.module.write_bitcode_to_memory().as_slice().to_vec()
    }

    /// Generates an object file for AMD, and PTX for NVIDIA.
    pub(crate) fn emit(&self) -> Result<Vec<u8>> {
        let kind = match self.vendor {
            Vendor::Amd => FileType::Object,
            Vendor::Nvidia => FileType::Assembly,
        };
        self.generate(&self.module, kind)
    }

    /// Generates the same code as [`Self::emit`], as text.
    pub(crate) fn emit_assembly(&self) -> Result<String> {
        let text = self.generate(&self.module, FileType::Assembly)?;
        String::from_utf8(text).map_err(Error::llvm("printing assembly"))
    }

    /// The same, with the back end's comments.
    pub(crate) fn emit_commented_assembly(&self) -> Result<String> {
        self.machine.set_asm_verbosity(true);
        let text = self.emit_assembly();
        self.machine.set_asm_verbosity(false);
        text
    }

    /// Makes an object file of this unit's assembly. LLVM's C interface has no assembler, so the text becomes the
    /// inline assembly of an empty module. `features` must cover every function in it.
    pub(crate) fn assemble(&self, text: &str, features: &str) -> Result<Vec<u8>> {
        const VERSION: &str = "amdhsa_code_object_version";
        let module = self.context.create_module("assembly");
        module.set_triple(&self.module.get_triple());
        module.set_data_layout(&self.module.get_data_layout());
        // SAFETY: two live modules of one context, and the strings come with their lengths.
        unsafe {
            let key = VERSION.as_ptr().cast();
            let version = LLVMGetModuleFlag(self.module.as_mut_ptr(), key, VERSION.len());
            if !version.is_null() {
                let behaviour = llvm_sys::LLVMModuleFlagBehavior::LLVMModuleFlagBehaviorError;
                LLVMAddModuleFlag(module.as_mut_ptr(), behaviour, key, VERSION.len(), version);
            }
            LLVMSetModuleInlineAsm2(module.as_mut_ptr(), text.as_ptr().cast(), text.len());
        }
        let cpu = self.machine.get_cpu().to_string();
        let object = machine(self.vendor, &cpu, features)?
            .write_to_memory_buffer(&module, FileType::Object)
            .map_err(Error::llvm("assembling"))?;
        reported().map(|()| object.as_slice().to_vec())
    }

    /// What this machine makes of a module's IR, as text with comments.
    pub(crate) fn assembly(&self, ir: &str) -> Result<Vec<u8>> {
        let module = parse(self.context, ir.as_bytes())?;
        self.machine.set_asm_verbosity(true);
        let text = self.generate(&module, FileType::Assembly);
        self.machine.set_asm_verbosity(false);
        text
    }

    fn generate(&self, module: &Module<'_>, kind: FileType) -> Result<Vec<u8>> {
        let code = self
            .machine
            .write_to_memory_buffer(module, kind)
            .map_err(Error::llvm("generating code"))?;
        reported().map(|()| code.as_slice().to_vec())
    }
}

fn machine(vendor: Vendor, cpu: &str, features: &str) -> Result<TargetMachine> {
    let triple = TargetTriple::create(vendor.triple());
    let target =
        Target::from_triple(&triple).map_err(Error::llvm("looking for the GPU's back end"))?;
    target
        .create_target_machine(
            &triple,
            cpu,
            features,
            OptimizationLevel::Aggressive,
            RelocMode::PIC,
            CodeModel::Default,
        )
        .ok_or_else(|| Error::llvm("setting up the back end")(cpu))
}

fn parse<'ctx>(context: &'ctx Context, bytes: &[u8]) -> Result<Module<'ctx>> {
    let buffer = MemoryBuffer::create_from_memory_range_copy(bytes, "kernels");
    // Naming each value that a pass makes takes time, but text cannot be read without names.
    // SAFETY: a live context.
    let discard_names =
        |discard: bool| unsafe { LLVMContextSetDiscardValueNames(context.raw(), discard.into()) };
    discard_names(false);
    let module = context.create_module_from_ir(buffer);
    discard_names(true);
    module.map_err(Error::llvm("reading a module"))
}
