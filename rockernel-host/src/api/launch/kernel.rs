//! The typed handles that `#[kernel]` functions return.

use std::fmt;
use std::marker::PhantomData;
use std::mem::MaybeUninit;

use rockernel_device::abi::kind::Kind;
use rockernel_device::abi::{
    AnySize, BLOCK_ALIGN, Fingerprint, FixedSize, MAX_BLOCK_BYTES, Param, Signature, WorkgroupSize,
    fingerprint,
};

use super::{Argument, Block, Launch, Operands};
use crate::{Attributes, Device, Entry, Result};

/// A kernel whose parameters are the tuple `P`. Calling a `#[kernel]` function gives one.
///
/// Its `launch` takes a [`Launch`] and then an argument for each parameter, and returns at once:
///
/// | Parameter | Argument |
/// |---|---|
/// | `T: Bits`, `bool` | the value |
/// | `&[T]` | `&buffer` or `&view` |
/// | `Disjoint<T>`, `Scatter<T>`, `&[Atomic<T>]` | `&mut buffer` or `&mut view` |
/// | the 2D types | the same, of a 2D buffer or view |
///
/// It fails if the crate has no code for the device, if devices are mixed, or if a size is beyond a
/// limit. A panic in the kernel is returned by a read of what it could write, or by `synchronize`.
///
/// ```
/// let gpu = rockernel::Device::auto()?;
/// let saxpy = kernels::saxpy::saxpy();
/// assert_eq!(saxpy.attributes(&gpu)?.scratch_bytes, 0);
/// assert!(saxpy.occupancy(&gpu, 256, 0)? >= 4);
/// # Ok::<(), rockernel::Error>(())
/// ```
pub struct Kernel<P, W = AnySize> {
    entry: &'static Entry,
    signature: Invariant<(P, W)>,
}

/// As [`Kernel`], for an `unsafe fn`. Its `launch` is `unsafe`, and can take raw pointers.
pub struct UnsafeKernel<P, W = AnySize> {
    entry: &'static Entry,
    signature: Invariant<(P, W)>,
}

type Invariant<T> = PhantomData<fn(T) -> T>;

/// What a kernel declares about its workgroups, if that allows a block of `[X, Y, Z]`.
#[diagnostic::on_unimplemented(
    message = "this kernel cannot be launched with a block of [{X}, {Y}, {Z}]",
    label = "its `workgroup_size` is `{Self}`",
    note = "launch it with the size that it declares, or with `auto`"
)]
pub trait LiteralBlock<const X: usize, const Y: usize, const Z: usize> {}

#[diagnostic::do_not_recommend]
impl<const X: usize, const Y: usize, const Z: usize> LiteralBlock<X, Y, Z> for AnySize {}
#[diagnostic::do_not_recommend]
impl<const X: usize, const Y: usize, const Z: usize> LiteralBlock<X, Y, Z> for FixedSize<X, Y, Z> {}

macro_rules! handle {
    ($name:ident, $is_unsafe:literal) => {
        impl<P, W> $name<P, W> {
            /// What `#[kernel]` expands to.
            ///
            /// # Safety
            ///
            /// Every handle for `entry` must have this type.
            #[doc(hidden)]
            pub const unsafe fn from_entry(entry: &'static Entry) -> Self {
                Self {
                    entry,
                    signature: PhantomData,
                }
            }

            /// What `launch!` calls for a literal block.
            #[doc(hidden)]
            #[inline]
            pub fn __literal_block<const X: usize, const Y: usize, const Z: usize>(self) -> Self
            where
                W: LiteralBlock<X, Y, Z>,
            {
                self
            }

            /// Its path, with any generic arguments.
            pub fn name(self) -> &'static str {
                self.entry.name()
            }
        }

        impl<P: Signature, W: WorkgroupSize> $name<P, W> {
            const FINGERPRINT: Fingerprint = fingerprint::<P, W>($is_unsafe);

            /// What it takes of `device`, in the entry that most launches run: its first fast one, if it has any and
            /// `ROCKERNEL_FAST_ENTRIES` is not 0. The largest workgroup holds for any launch.
            ///
            /// # Errors
            ///
            /// If it cannot be loaded there.
            #[doc(alias = "hipFuncGetAttributes")]
            pub fn attributes(self, device: &Device) -> Result<Attributes> {
                Ok(self
                    .entry
                    .on(device.gpu(), Self::FINGERPRINT)?
                    .usual_attributes)
            }

            /// How many of its workgroups a compute unit of `device` holds at once, each with this
            /// many work-items and bytes of launch-sized LDS. It is zero if they are too large.
            /// It is that of the general entry, which a cooperative launch runs.
            ///
            /// # Errors
            ///
            /// If it cannot be loaded there.
            #[doc(alias = "hipOccupancyMaxActiveBlocksPerMultiprocessor")]
            pub fn occupancy(
                self,
                device: &Device,
                workgroup_size: u32,
                shared_bytes: u32,
            ) -> Result<u32> {
                self.entry
                    .on(device.gpu(), Self::FINGERPRINT)?
                    .occupancy(workgroup_size, shared_bytes)
            }
        }

        impl<P, W> Clone for $name<P, W> {
            fn clone(&self) -> Self {
                *self
            }
        }

        impl<P, W> Copy for $name<P, W> {}

        impl<P, W> fmt::Debug for $name<P, W> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                write!(f, "{}({})", stringify!($name), self.name())
            }
        }
    };
}

handle!(Kernel, false);
handle!(UnsafeKernel, true);

impl Block {
    /// A block that is zeroed for as far as `P` reaches.
    #[inline]
    fn zeroed<P: Signature>(block: &mut MaybeUninit<Self>) -> &mut Self {
        const {
            assert!(
                P::BYTES <= MAX_BLOCK_BYTES,
                "a kernel's arguments can take at most 4032 bytes"
            )
        };
        // SAFETY: a block's bytes may be uninitialised.
        let block = unsafe { block.assume_init_mut() };
        block.0[..P::BYTES.next_multiple_of(BLOCK_ALIGN)].fill(MaybeUninit::new(0));
        block
    }

    /// Stores an argument at `offset`, and gives the buffer behind it.
    #[inline(always)]
    fn put<'a, P: Param<Kind: Argument>>(
        &mut self,
        offset: usize,
        host: Host<'a, P>,
        launch: &Launch<'_>,
    ) -> Result<Option<super::Operand<'a>>> {
        const { assert!(P::ADDRESS_ALIGN.is_power_of_two()) };
        let (mut raw, operand) = P::Kind::lower(host, P::ADDRESS_ALIGN);
        if let Some(stream) = launch.stream
            && stream.queue().is_capturing()
        {
            P::Kind::for_replays(&mut raw, stream)?;
        }
        let place = &mut self.0[offset..][..size_of_val(&raw)];
        // SAFETY: the place is as large as the value, which has no padding.
        unsafe {
            place
                .as_mut_ptr()
                .cast::<<P::Kind as Kind>::Raw>()
                .write_unaligned(raw)
        };
        Ok(operand)
    }
}

/// What a launch takes for the parameter `P`.
type Host<'a, P> = <<P as Param>::Kind as Argument>::Host<'a>;

macro_rules! launch {
    ($(#[$doc:meta])* $name:ident [$($unsafe:tt)?] $($P:ident $value:ident $index:literal)*) => {
        impl<$($P: Param<Kind: Argument>,)* W: WorkgroupSize> $name<($($P,)*), W> {
            $(#[$doc])*
            #[inline]
            #[allow(clippy::too_many_arguments, reason = "one for each of the kernel's parameters")]
            pub $($unsafe)? fn launch(self, launch: Launch<'_>, $($value: Host<'_, $P>),*) -> Result<()> {
                let mut block = MaybeUninit::uninit();
                let block = Block::zeroed::<($($P,)*)>(&mut block);
                let _offsets = <($($P,)*) as Signature>::OFFSETS;
                let operands = &mut Operands::default();
                $(if let Some(operand) = block.put::<$P>(_offsets[$index], $value, &launch)? {
                    operands.add($index, operand, $P::MULTIPLE);
                })*
                // SAFETY: the block and the operands were made by the fingerprint's signature.
                unsafe { super::embedded(self.entry, Self::FINGERPRINT, &launch, block, operands) }
            }
        }
    };
}

/// Gives both handles a `launch` for each leading part of the list.
macro_rules! arities {
    ([$($done:tt)*] $($P:ident $value:ident $index:literal $($rest:tt)*)?) => {
        launch! {
            /// Starts the kernel, and does not wait for it.
            ///
            /// # Errors
            ///
            /// See [`Kernel`].
            Kernel [] $($done)*
        }
        launch! {
            /// Starts the kernel, and does not wait for it.
            ///
            /// # Errors
            ///
            /// See [`Kernel`].
            ///
            /// # Safety
            ///
            /// Whatever the kernel asks. Memory behind raw pointers is neither kept alive nor
            /// ordered against other streams.
            UnsafeKernel [unsafe] $($done)*
        }
        arities!(@next [$($done)*] $($P $value $index $($rest)*)?);
    };
    (@next $done:tt) => {};
    (@next [$($done:tt)*] $P:ident $value:ident $index:literal $($rest:tt)*) => {
        arities!([$($done)* $P $value $index] $($rest)*);
    };
}

arities!([] A a 0 B b 1 C c 2 D d 3 E e 4 F f 5 G g 6 H h 7 I i 8 J j 9 K k 10 L l 11 M m 12 N n 13 O o 14 P p 15);
