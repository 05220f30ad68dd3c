//! A module together with the machine that it is compiled for.

use std::cell::RefCell;
use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::rc::Rc;
use std::sync::Once;

use inkwell::OptimizationLevel;
use inkwell::context::Context;
use inkwell::memory_buffer::MemoryBuffer;
use inkwell::module::Module;
use inkwell::passes::PassBuilderOptions;
use inkwell::targets::{
    CodeModel, FileType, InitializationConfig, RelocMode, Target, TargetMachine, TargetTriple,
};
use llvm_sys::LLVMDiagnosticSeverity;
use llvm_sys::core::*;
use llvm_sys::prelude::LLVMDiagnosticInfoRef;

use super::Value;
use crate::error::{Error, Result};
use crate::rustc::Vendor;

/// How the reason for a crash starts.
pub(crate) const CRASHED: &str = "the back end crashed";

/// Turns LLVM's reason for giving up into an error.
type Explain = Box<dyn Fn(&str) -> Error>;

thread_local! {
    /// The errors that LLVM has reported on this thread and then gone on from.
    static REPORTED: RefCell<Vec<String>> = const { RefCell::new(Vec::new()) };
    static WARNINGS: RefCell<Vec<String>> = const { RefCell::new(Vec::new()) };
    static EXPLAIN: RefCell<Option<Explain>> = const { RefCell::new(None) };
}

/// Sets how this thread explains an error of LLVM's, which for some errors has to end the process.
pub(crate) fn on_fatal_error(explain: impl Fn(&str) -> Error + 'static) {
    EXPLAIN.set(Some(Box::new(explain)));
}

/// The warnings that LLVM has given on this thread since the last call.
pub(crate) fn take_warnings() -> Vec<String> {
    WARNINGS.take()
}

fn explain(reason: &str) -> Error {
    EXPLAIN.with_borrow(|explain| match explain {
        Some(explain) => explain(reason),
        None => Error::llvm("optimising the kernels")(reason),
    })
}

extern "C" fn fatal(reason: *const c_char) {
    // SAFETY: LLVM passes a C string.
    explain(&unsafe { CStr::from_ptr(reason) }.to_string_lossy()).exit();
}

/// A release build of LLVM has no assertions, and crashes on some input that it cannot compile.
extern "C" fn crashed(signal: c_int) {
    // SAFETY: sets a timer. It ends the process if the crash left a lock taken that explaining needs.
    unsafe { libc::alarm(5) };
    explain(&format!("{CRASHED} with signal {signal}")).exit();
}

extern "C" fn report(diagnostic: LLVMDiagnosticInfoRef, _: *mut c_void) {
    // SAFETY: LLVM passes a live diagnostic, and its description is a C string for us to free.
    unsafe {
        let kept = match LLVMGetDiagInfoSeverity(diagnostic) {
            LLVMDiagnosticSeverity::LLVMDSError => &REPORTED,
            LLVMDiagnosticSeverity::LLVMDSWarning => &WARNINGS,
            _ => return,
        };
        let description = LLVMGetDiagInfoDescription(diagnostic);
        kept.with_borrow_mut(|all| {
            all.push(CStr::from_ptr(description).to_string_lossy().into_owned())
        });
        LLVMDisposeMessage(description);
    }
}

fn initialise() {
    // LLVM makes and frees many small things, and glibc would grow and trim its heap a few pages at a time.
    #[cfg(target_env = "gnu")]
    // SAFETY: sets two of the allocator's thresholds.
    unsafe {
        libc::mallopt(libc::M_TOP_PAD, 16 << 20);
        libc::mallopt(libc::M_MMAP_THRESHOLD, 16 << 20);
    }
    Target::initialize_amd_gpu(&InitializationConfig::default());
    Target::initialize_nvptx(&InitializationConfig::default());
    // Otherwise LLVM takes up to 32 KB of LDS for stack slots, out of what a launch may ask for.
    let no_lds = c"-disable-promote-alloca-to-lds";
    // Otherwise an instruction that LLVM makes of two has no line.
    let keep_lines = c"-pick-merged-source-locations";
    // Otherwise reading a module verifies it, and ends the process before a pass can name the kernel.
    let no_check = c"-disable-auto-upgrade-debug-info";
    // Otherwise what only a panic needs is computed before the loop that may panic.
    let stay_cold = c"-disable-hoisting-to-hotter-blocks=all";
    // Packing floats in pairs must see through the cast and the `freeze` of each racy load.
    let look_ahead = c"-slp-max-look-ahead-depth=3";
    let options = [
        c"rockernel",
        no_lds,
        keep_lines,
        no_check,
        stay_cold,
        look_ahead,
    ]
    .map(CStr::as_ptr);
    // SAFETY: C strings that are never freed, and `Once` keeps other threads out of LLVM meanwhile.
    unsafe {
        llvm_sys::support::LLVMParseCommandLineOptions(
            options.len() as i32,
            options.as_ptr(),
            c"".as_ptr(),
        );
        llvm_sys::error_handling::LLVMInstallFatalErrorHandler(Some(fatal));
    }
    for signal in [libc::SIGSEGV, libc::SIGILL, libc::SIGTRAP, libc::SIGABRT] {
        // SAFETY: zeros are an action with no flags and an empty mask, and the handler never returns.
        unsafe {
            let mut action: libc::sigaction = std::mem::zeroed();
            action.sa_sigaction = crashed as extern "C" fn(c_int) as usize;
            action.sa_flags = libc::SA_RESETHAND;
            libc::sigaction(signal, &raw const action, std::ptr::null_mut());
        }
    }
}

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
        static INITIALISE: Once = Once::new();
        INITIALISE.call_once(initialise);
        // SAFETY: a live context, and the handler uses no data pointer.
        unsafe {
            LLVMContextSetDiagnosticHandler(context.raw(), Some(report), std::ptr::null_mut())
        };

        let triple = TargetTriple::create(vendor.triple());
        let target =
            Target::from_triple(&triple).map_err(Error::llvm("looking for the GPU's back end"))?;
        let machine = target
            .create_target_machine(
                &triple,
                cpu,
                features,
                OptimizationLevel::Aggressive,
                RelocMode::PIC,
                CodeModel::Default,
            )
            .ok_or_else(|| Error::llvm("setting up the back end")(cpu))?;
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
        self.module
            .link_in_module(other)
            .map_err(Error::llvm("linking modules"))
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

fn reported() -> Result<()> {
    REPORTED
        .take()
        .first()
        .map_or(Ok(()), |reason| Err(explain(reason)))
}
