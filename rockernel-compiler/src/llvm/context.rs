//! The owner of all modules, values and types of one compilation.

use std::marker::PhantomData;
use std::sync::{PoisonError, RwLock};

use super::sys::*;
use super::{TemporaryOption, diagnostics, library, options};

/// A context that is live for `'ctx`. Since that lifetime is invariant, handles of two contexts cannot be mixed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Context<'ctx> {
    pub(super) raw: LLVMContextRef,
    brand: Brand<'ctx>,
}

/// Ties a handle to its context.
pub(super) type Brand<'ctx> = PhantomData<fn(&'ctx ()) -> &'ctx ()>;

impl Context<'_> {
    /// # Safety
    ///
    /// `raw` must be the context of this lifetime.
    pub(super) unsafe fn from_raw(raw: LLVMContextRef) -> Self {
        Self {
            raw,
            brand: PhantomData,
        }
    }

    /// Runs `work` while values can be given names. Usually they cannot, since naming each one takes time.
    pub(super) fn with_names<T>(self, work: impl FnOnce() -> T) -> T {
        // SAFETY: a live context.
        unsafe { LLVMContextSetDiscardValueNames(self.raw, 0) };
        let result = work();
        // SAFETY: a live context.
        unsafe { LLVMContextSetDiscardValueNames(self.raw, 1) };
        result
    }
}

/// LLVM's options are the process's. Each thread holds this while it has a context, and for writing to change one.
static OPTIONS: RwLock<()> = RwLock::new(());

/// Runs `work` with a new context. It must not ask for another meanwhile.
pub(crate) fn with_context<T>(work: impl for<'ctx> FnOnce(Context<'ctx>) -> T) -> T {
    let _shared = OPTIONS.read().unwrap_or_else(PoisonError::into_inner);
    run(None, work)
}

/// The same, with an option that other compilations must not see. They wait meanwhile.
pub(crate) fn with_context_and_option<T>(
    option: TemporaryOption,
    work: impl for<'ctx> FnOnce(Context<'ctx>) -> T,
) -> T {
    let _alone = OPTIONS.write().unwrap_or_else(PoisonError::into_inner);
    run(Some(option), work)
}

/// Frees a context and undoes its option, even after a panic.
struct Owner {
    raw: LLVMContextRef,
    option: Option<TemporaryOption>,
}

impl Drop for Owner {
    fn drop(&mut self) {
        // SAFETY: no handle outlives the call of `run`. With an option, its caller still keeps other threads out.
        unsafe {
            LLVMContextDispose(self.raw);
            if let Some(option) = self.option {
                options::set([option.undo]);
            }
        }
    }
}

/// The caller holds [`OPTIONS`], and for writing if there is an option.
fn run<T>(option: Option<TemporaryOption>, work: impl for<'ctx> FnOnce(Context<'ctx>) -> T) -> T {
    library::version();
    // SAFETY: LLVM is loaded, since it has a version. With an option, the lock keeps other threads out.
    let owner = unsafe {
        if let Some(option) = option {
            options::set([option.set]);
        }
        Owner {
            raw: LLVMContextCreate(),
            option,
        }
    };
    // SAFETY: the context lives until `work` has returned, and `work` cannot keep its lifetime.
    let context = unsafe { Context::from_raw(owner.raw) };
    diagnostics::listen(context);
    work(context)
}
