//! Closures that kernels call.

use std::collections::BTreeMap;
use std::fmt;
use std::marker::PhantomData;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex, Weak};

use rockernel_device::abi::kind;

use crate::faults::panic_message;
use crate::gpu::Gpu;
use crate::launch::{Argument, Operand};
use crate::memory::{Owner, Shape, Span, bytes_of, from_bytes};
use crate::resource::{Held, Resource};
use crate::{Bits, Device, lock};

/// Takes an argument's bytes and gives the result's, or `None` if there are too few.
type Closure = Mutex<dyn FnMut(&[u8]) -> Option<Vec<u8>> + Send>;

/// Every live closure by its number, and the number to try next.
static CLOSURES: Mutex<(BTreeMap<u32, Weak<Closure>>, u32)> = Mutex::new((BTreeMap::new(), 0));

/// A closure that kernels can call, through a [`Hostcall<In, Out>`](rockernel_device::services::Hostcall)
/// parameter. [`Device::hostcall_handler`] makes one.
///
/// Any number of launches may use it at once; their calls take turns. They keep the closure alive,
/// so it may be dropped while they run. The closure is then dropped after them, by a later call that
/// allocates a buffer, makes a handler, or synchronizes or trims the device.
pub struct HostcallHandler<In, Out> {
    owner: Owner,
    number: u32,
    signature: PhantomData<fn(In) -> Out>,
}

/// A closure's entry in [`CLOSURES`], which the device holds until its last launch has ended.
struct Registration {
    number: u32,
    _closure: Arc<Closure>,
}

impl Registration {
    fn new(closure: Arc<Closure>) -> Self {
        let (closures, next) = &mut *lock(&CLOSURES);
        while closures.contains_key(next) {
            *next = next.wrapping_add(1);
        }
        closures.insert(*next, Arc::downgrade(&closure));
        let number = std::mem::replace(next, next.wrapping_add(1));
        Self {
            number,
            _closure: closure,
        }
    }
}

impl Drop for Registration {
    fn drop(&mut self) {
        lock(&CLOSURES).0.remove(&self.number);
    }
}

impl Device {
    /// Lets this device's kernels call `closure`.
    ///
    /// It runs on a thread of rockernel's while the kernel waits, so it cannot use this device:
    /// each attempt gives [`Error::WouldDeadlock`](crate::Error::WouldDeadlock). If it panics, so
    /// does the work-item that called it, with the same message.
    ///
    /// ```
    /// let gpu = rockernel::Device::auto()?;
    /// let names = ["zero", "one", "two"];
    /// // For a kernel's parameter of type `Hostcall<usize, u32>`.
    /// let length = gpu.hostcall_handler(move |i: usize| names[i].len() as u32);
    /// # Ok::<(), rockernel::Error>(())
    /// ```
    #[doc(alias = "rpc")]
    pub fn hostcall_handler<In: Bits, Out: Bits>(
        &self,
        mut closure: impl FnMut(In) -> Out + Send + 'static,
    ) -> HostcallHandler<In, Out> {
        // It fails only where the device may not be used, and then a later call does it.
        _ = self.gpu().drop_closures();
        let registration = Registration::new(Arc::new(Mutex::new(move |argument: &[u8]| {
            Some(bytes_of(&closure(from_bytes(argument)?)).to_vec())
        })));
        let number = registration.number;
        let resource = Resource::object(self.gpu(), Held::Closure(Box::new(registration)));
        HostcallHandler {
            owner: Owner {
                resource,
                device: self.clone(),
            },
            number,
            signature: PhantomData,
        }
    }
}

/// Runs a closure for a kernel of `gpu`. The error says why there is no result.
pub(super) fn call(gpu: &Gpu, number: u32, argument: &[u8]) -> Result<Vec<u8>, String> {
    let closure = lock(&CLOSURES).0.get(&number).and_then(Weak::upgrade);
    let closure = closure.ok_or("its handler no longer exists")?;
    // If the kernel has ended meanwhile, this is the last owner, and the destructor runs here too.
    let run = AssertUnwindSafe(move || lock(&closure)(argument));
    match gpu.while_waited_for(|| catch_unwind(run)) {
        Ok(result) => {
            result.ok_or_else(|| "its argument is of another type than its handler's".into())
        }
        Err(panic) => Err(format!("its handler panicked: {}", panic_message(&*panic))),
    }
}

impl<In: Bits, Out: Bits> Argument for kind::Call<In, Out> {
    type Host<'a> = &'a HostcallHandler<In, Out>;

    fn lower<'a>(handler: Self::Host<'a>, _: usize) -> (u32, Option<Operand<'a>>) {
        // To the launch it is a byte that is read, which keeps it alive and orders nothing.
        let shape = Shape {
            address: 0,
            element_bytes: 1,
            extent: [1; 3],
            pitch: [1; 2],
        };
        let span = Span {
            owner: Some(&handler.owner),
            shape,
        };
        (handler.number, Some(Operand::new(span, false)))
    }
}

impl<In, Out> fmt::Debug for HostcallHandler<In, Out> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (from, to) = (std::any::type_name::<In>(), std::any::type_name::<Out>());
        write!(
            f,
            "HostcallHandler({from} -> {to} on {})",
            self.owner.device.name()
        )
    }
}
