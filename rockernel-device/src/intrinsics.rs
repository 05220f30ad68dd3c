//! Declaring LLVM's intrinsics from a crate that enables no unstable feature.

/// Declares LLVM intrinsics as `unsafe` functions.
///
/// Give each its full name, with the types that an overloaded one ends in, and its signature: `bool`
/// for `i1`, Rust's integers and floats for LLVM's, and [`Vector`](crate::arch::Vector) for vectors.
/// Pass a literal where LLVM wants an immediate. Call each only behind a test of
/// [`gfx`](crate::arch::gfx) or [`sm`](crate::arch::sm) that leaves the archs which have it: on any
/// other, the build fails and names the kernel. On the host a call panics.
///
/// ```
/// use rockernel::prelude::*;
///
/// arch::intrinsics! {
///     /// The middle one of three numbers.
///     fn median(a: f32, b: f32, c: f32) -> f32 = "llvm.amdgcn.fmed3.f32";
/// }
///
/// fn limit(x: f32) -> f32 {
///     match arch::gfx() {
///         // SAFETY: the instruction touches only its operands.
///         Some(_) => unsafe { median(x, -1.0, 1.0) },
///         None => x.clamp(-1.0, 1.0),
///     }
/// }
/// ```
#[cfg(not(gpu))]
#[macro_export]
macro_rules! __intrinsics {
    ($($(#[$meta:meta])* $vis:vis fn $name:ident($($arg:ident: $ty:ty),* $(,)?) $(-> $ret:ty)? = $symbol:literal;)*) => {$(
        $(#[$meta])*
        #[allow(clippy::too_many_arguments, clippy::missing_safety_doc)]
        $vis unsafe fn $name($(_: $ty),*) $(-> $ret)? {
            ::core::panic!(::core::concat!("`", $symbol, "` works only on a GPU"))
        }
    )*};
}

/// Declares LLVM intrinsics as `unsafe` functions.
#[cfg(gpu)]
#[macro_export]
#[allow_internal_unstable(link_llvm_intrinsics)]
macro_rules! __intrinsics {
    ($($(#[$meta:meta])* $vis:vis fn $name:ident($($arg:ident: $ty:ty),* $(,)?) $(-> $ret:ty)? = $symbol:literal;)*) => {$(
        $crate::__choose_by_intrinsic! {
            $symbol
            { $crate::__intrinsic! { $(#[$meta])* $symbol $vis fn $name($($arg: $ty),*) $(-> $ret)?; } }
            {
                // rustc refuses the other vendor's intrinsic even where it is never called. The build finds out
                // whether it is, and then names the kernel.
                $(#[$meta])*
                #[inline(always)]
                #[allow(clippy::too_many_arguments, clippy::missing_safety_doc)]
                $vis unsafe fn $name($(_: $ty),*) $(-> $ret)? {
                    unsafe extern "C" {
                        #[link_name = ::core::concat!("__rockernel_foreign.", $symbol)]
                        safe fn missing() -> !;
                    }
                    missing()
                }
            }
        }
    )*};
}

/// Declares one intrinsic that this target can have.
#[cfg(all(gpu, not(vectors_as_arrays)))]
#[doc(hidden)]
#[macro_export]
#[allow_internal_unstable(link_llvm_intrinsics)]
macro_rules! __intrinsic {
    ($(#[$meta:meta])* $symbol:literal $($function:tt)*) => {
        $crate::__extern_llvm! { $(#[$meta])* #[link_name = $symbol] $($function)* }
    };
}

/// The same, where rustc would find that a `Vector` is no vector. The build takes the prefix off.
#[cfg(vectors_as_arrays)]
#[doc(hidden)]
#[macro_export]
macro_rules! __intrinsic {
    ($(#[$meta:meta])* $symbol:literal $($function:tt)*) => {
        $crate::__extern_llvm! {
            $(#[$meta])* #[link_name = ::core::concat!("__rockernel_intrinsic.", $symbol)] $($function)*
        }
    };
}

/// An `extern` block whose functions take their arguments as LLVM's intrinsics do.
#[cfg(abi_unadjusted)]
#[doc(hidden)]
#[macro_export]
#[allow_internal_unstable(abi_unadjusted, link_llvm_intrinsics)]
macro_rules! __extern_llvm {
    ($($item:tt)*) => {
        #[allow(improper_ctypes, clashing_extern_declarations)]
        unsafe extern "unadjusted" { $($item)* }
    };
}

/// An `extern` block whose functions take their arguments as LLVM's intrinsics do.
#[cfg(all(gpu, not(abi_unadjusted)))]
#[doc(hidden)]
#[macro_export]
#[allow_internal_unstable(link_llvm_intrinsics)]
macro_rules! __extern_llvm {
    ($($item:tt)*) => {
        #[allow(improper_ctypes, clashing_extern_declarations)]
        unsafe extern "llvm-intrinsic" { $($item)* }
    };
}

/// LLVM's vector `<N x T>`, for the signatures in [`intrinsics!`](crate::arch::intrinsics).
///
/// `N` is a power of two.
///
/// ```
/// use rockernel::arch::Vector;
///
/// assert_eq!(Vector::new([1.0f32, 2.0]).to_array(), [1.0, 2.0]);
/// ```
// rustc keeps `repr(simd)` types out of foreign signatures, but passes a wrapper of one the same way.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Vector<T: VectorElement, const N: usize>(Packed<T::Primitive, N>);

// For NVIDIA, rustc before 1.100 refuses every foreign call that passes a vector. So there this is an array, and the
// build makes it a vector at each call of an intrinsic.
#[derive(Copy)]
#[cfg_attr(all(gpu, not(vectors_as_arrays)), repr(simd))]
#[cfg_attr(any(not(gpu), vectors_as_arrays), repr(transparent))]
struct Packed<T: Copy, const N: usize>([T; N]);

// A derived one would name the field, which rustc forbids for a vector.
impl<T: Copy, const N: usize> Clone for Packed<T, N> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T: VectorElement, const N: usize> Vector<T, N> {
    /// The vector of these elements.
    #[inline(always)]
    pub fn new(elements: [T; N]) -> Self {
        const {
            assert!(
                N.is_power_of_two(),
                "a `Vector`'s length must be a power of two"
            )
        };
        // SAFETY: a vector of this length is its elements with no padding, and any bits are valid.
        unsafe { core::mem::transmute_copy(&elements) }
    }

    /// The elements.
    #[inline(always)]
    pub fn to_array(self) -> [T; N] {
        // SAFETY: a vector starts with its elements, and any bits are valid.
        unsafe { core::mem::transmute_copy(&self) }
    }
}

impl<T: VectorElement + core::fmt::Debug, const N: usize> core::fmt::Debug for Vector<T, N> {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        self.to_array().fmt(f)
    }
}

/// What a [`Vector`] can hold: an integer of at most 64 bits, `f16`, `f32` or `f64`. The trait is sealed.
pub trait VectorElement: crate::Bits + sealed::Element {}

mod sealed {
    pub trait Element {
        /// The type of the same size that rustc gives LLVM.
        type Primitive: Copy;
    }
}

macro_rules! elements {
    ($($element:ty => $primitive:ty),*) => {$(
        impl VectorElement for $element {}
        impl sealed::Element for $element {
            type Primitive = $primitive;
        }
    )*};
}

elements!(u8 => u8, u16 => u16, u32 => u32, u64 => u64, f32 => f32);
elements!(i8 => i8, i16 => i16, i32 => i32, i64 => i64, f64 => f64);
#[cfg(gpu)]
elements!(crate::f16 => f16);
#[cfg(not(gpu))]
elements!(crate::f16 => u16);
