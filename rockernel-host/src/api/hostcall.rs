//! Closures that kernels call.

use std::fmt;
use std::marker::PhantomData;

use rockernel_device::abi::kind;

use super::launch::{Argument, Operand};
use super::memory::{Owner, Span, bytes_of, from_bytes};
use crate::runtime::{Held, Mode, Resource, Shape};
use crate::services::hostcall::Registration;
use crate::{Bits, Device};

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
        _ = self.gpu().drop_some_closures();
        let registration = Registration::new(move |argument: &[u8]| {
            Some(bytes_of(&closure(from_bytes(argument)?)).to_vec())
        });
        let number = registration.number;
        let resource = Resource::object(self.gpu(), Held::Closure(Box::new(registration)));
        HostcallHandler {
            owner: Owner::new(self, resource),
            number,
            signature: PhantomData,
        }
    }
}

impl<In: Bits, Out: Bits> Argument for kind::Call<In, Out> {
    type Host<'a> = &'a HostcallHandler<In, Out>;

    fn lower<'a>(handler: Self::Host<'a>, _: usize) -> (u32, Option<Operand<'a>>) {
        // To the launch it is a byte that is shared, which keeps it alive and orders nothing.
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
        (handler.number, Some(Operand::new(span, Mode::Share)))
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
