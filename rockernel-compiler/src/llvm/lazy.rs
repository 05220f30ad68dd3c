//! A module whose functions are read only when they are linked.

use super::module::new_buffer;
use super::sys::*;
use super::{Linkage, Module, Value};
use crate::error::{Error, Result};

/// Bitcode that may be linked into `destination`.
pub(crate) struct LazyModule<'a, 'ctx> {
    destination: &'a Module<'ctx>,
    /// Its functions have no bodies yet, so no pass may see it.
    source: Module<'ctx>,
}

impl<'a, 'ctx> LazyModule<'a, 'ctx> {
    /// Reads the list of what `bitcode` defines.
    pub(crate) fn open(destination: &'a Module<'ctx>, bitcode: &[u8]) -> Result<Self> {
        let context = destination.context;
        let buffer = new_buffer(context, bitcode, c"library");
        let mut raw = std::ptr::null_mut();
        // SAFETY: a live context and buffer. On success the module is ours, and takes the buffer over.
        if unsafe { LLVMGetBitcodeModuleInContext2(context.raw, buffer, &raw mut raw) } != 0 {
            return Err(Error::internal("reading a crate")(
                "its bitcode is damaged: run `cargo clean`",
            ));
        }
        Ok(Self {
            destination,
            source: destination.adopt(raw),
        })
    }

    /// Whether it defines this name for other modules.
    pub(crate) fn defines(&self, name: &str) -> bool {
        self.find(name).is_some_and(Value::is_exported)
    }

    fn find(&self, name: &str) -> Option<Value<'ctx>> {
        (self.source.function(name))
            .or_else(|| self.source.variable(name))
            .or_else(|| self.source.alias(name))
    }

    /// A name that it and the destination both define, neither of them weakly.
    pub(crate) fn clash(&self) -> Option<String> {
        let mut globals = self.destination.functions();
        globals.extend(self.destination.variables());
        globals.retain(|global| is_strong(*global));
        let mut names = globals.into_iter().map(Value::name);
        names.find(|name| self.find(name).is_some_and(is_strong))
    }

    pub(crate) fn link_whole(self) -> Result<()> {
        self.destination.link_module(self.source)
    }

    /// Links the definitions that the destination lacks, and what those use.
    pub(crate) fn link_what_is_used(self) -> Result<()> {
        for global in self
            .source
            .functions()
            .into_iter()
            .chain(self.source.variables())
        {
            if global.is_exported() && global.linkage() != Some(Linkage::Appending) {
                global.set_linkage(Linkage::LinkOnceOdr);
            }
        }
        self.link_whole()
    }
}

fn is_strong(global: Value<'_>) -> bool {
    global.is_exported() && global.linkage() == Some(Linkage::External)
}
