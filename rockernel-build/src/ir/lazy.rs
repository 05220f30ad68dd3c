//! A module whose functions are read only when they are linked.

use inkwell::memory_buffer::MemoryBuffer;
use inkwell::module::Module;
use llvm_sys::LLVMLinkage::*;
use llvm_sys::bit_reader::LLVMGetBitcodeModuleInContext2;
use llvm_sys::core::*;

use super::{Unit, Value};
use crate::error::{Error, Result};

pub(crate) struct LazyModule<'a, 'ctx> {
    unit: &'a Unit<'ctx>,
    module: Module<'ctx>,
}

impl<'a, 'ctx> LazyModule<'a, 'ctx> {
    /// Reads the list of what `bitcode` defines, to link some of it into `unit`.
    pub(crate) fn open(unit: &'a Unit<'ctx>, bitcode: &[u8]) -> Result<Self> {
        // The module takes the buffer over.
        let buffer = MemoryBuffer::create_from_memory_range_copy(bitcode, "library");
        let buffer = std::mem::ManuallyDrop::new(buffer);
        let mut module = std::ptr::null_mut();
        // SAFETY: a live context and buffer. On success the module is new, and ours.
        unsafe {
            if LLVMGetBitcodeModuleInContext2(
                unit.context.raw(),
                buffer.as_mut_ptr(),
                &raw mut module,
            ) != 0
            {
                return Err(Error::llvm("reading a crate")(
                    "its bitcode is damaged: run `cargo clean`",
                ));
            }
            let module = Module::new(module);
            Ok(Self { unit, module })
        }
    }

    /// Whether it defines this name for other modules.
    pub(crate) fn defines(&self, name: &str) -> bool {
        self.find(name).is_some_and(Value::is_exported)
    }

    fn find(&self, name: &str) -> Option<Value<'ctx>> {
        let (module, start, len) = (self.module.as_mut_ptr(), name.as_ptr().cast(), name.len());
        // SAFETY: a live module, and a string with its length. Each lookup gives null or a global.
        let found = unsafe {
            [
                LLVMGetNamedFunctionWithLength(module, start, len),
                LLVMGetNamedGlobalWithLength(module, start, len),
                LLVMGetNamedGlobalAlias(module, start, len),
            ]
            .map(|global| Value::from_raw(global))
        };
        found.into_iter().flatten().next()
    }

    /// A name that it and the unit both define, neither of them weakly.
    pub(crate) fn clash(&self) -> Option<String> {
        let is_strong = |global: Value<'_>| {
            // SAFETY: only a global is exported.
            global.is_exported() && unsafe { LLVMGetLinkage(global.raw()) } == LLVMExternalLinkage
        };
        let theirs = self
            .unit
            .functions()
            .into_iter()
            .chain(self.unit.variables());
        let mut names = theirs.filter(|&global| is_strong(global)).map(Value::name);
        names.find(|name| self.find(name).is_some_and(is_strong))
    }

    pub(crate) fn link_whole(self) -> Result<()> {
        self.unit.link_module(self.module)
    }

    /// Links the definitions that the unit lacks, and what those use.
    pub(crate) fn link_what_is_used(self) -> Result<()> {
        let functions = self.module.get_functions().map(Value::of);
        for global in functions.chain(self.module.get_globals().map(Value::of)) {
            // SAFETY: a function or a variable of this module.
            unsafe {
                if global.is_exported() && LLVMGetLinkage(global.raw()) != LLVMAppendingLinkage {
                    LLVMSetLinkage(global.raw(), LLVMLinkOnceODRLinkage);
                }
            }
        }
        self.link_whole()
    }
}
