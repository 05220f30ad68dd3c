//! The layout of a kernel's argument block.

use super::kind::Kind;
use super::{Fingerprint, Header, Param};

/// The most parameters that the host can pass to a kernel.
pub const MAX_PARAMS: usize = 16;

/// The largest argument block, header included, that both HIP and CUDA take.
pub const MAX_BLOCK_BYTES: usize = 4096;

/// The alignment of an argument block. A value that asks for more gets this much.
pub const BLOCK_ALIGN: usize = 16;

/// The tuple of the parameters that the host passes to a kernel.
pub trait Signature {
    /// The parameters, borrowing for `'a`.
    type At<'a>;
    /// Where each parameter starts in the argument block, and then where the last one ends.
    const OFFSETS: &'static [usize];
    /// The size of the argument block, header included: a multiple of 8.
    const BYTES: usize = Self::OFFSETS[Self::OFFSETS.len() - 1].next_multiple_of(8);
    /// The digest of the parameters' types and places.
    const FINGERPRINT: Fingerprint;
    /// Whether only an `unsafe fn` kernel may have these parameters.
    const NEEDS_UNSAFE: bool;

    /// Makes the parameters, which borrow `launch`.
    ///
    /// # Safety
    ///
    /// Call it once in each work-item, on the launch's argument block, with a local as `launch`.
    unsafe fn read(launch: &(), block: *const u8) -> Self::At<'_>;
}

/// Lays out values of these sizes and alignments after the header. `N` is their number plus one.
const fn offsets<const N: usize>(layouts: &[(usize, usize)]) -> [usize; N] {
    let mut offsets = [size_of::<Header>(); N];
    let mut i = 0;
    while i < layouts.len() {
        let (size, align) = layouts[i];
        offsets[i] = offsets[i].next_multiple_of(if align < BLOCK_ALIGN {
            align
        } else {
            BLOCK_ALIGN
        });
        offsets[i + 1] = offsets[i] + size;
        i += 1;
    }
    offsets
}

type Raw<P> = <<P as Param>::Kind as Kind>::Raw;

/// # Safety
///
/// As for [`Param::from_raw`]; `at` must be the parameter's place in the argument block.
#[inline(always)]
unsafe fn read_param<'a, P: Param>(at: *const u8) -> P::At<'a> {
    let at = at.cast::<Raw<P>>();
    // SAFETY: `offsets` aligns each parameter up to `BLOCK_ALIGN`; the caller vouches for the rest.
    unsafe {
        let raw = if align_of::<Raw<P>>() <= BLOCK_ALIGN {
            at.read()
        } else {
            at.read_unaligned()
        };
        P::Kind::announce(&raw);
        P::from_raw(raw)
    }
}

macro_rules! signature {
    ($count:literal: $($P:ident $i:literal)*) => {
        impl<$($P: Param),*> Signature for ($($P,)*) {
            type At<'a> = ($($P::At<'a>,)*);
            const OFFSETS: &'static [usize] =
                &offsets::<{ $count + 1 }>(&[$((size_of::<Raw<$P>>(), align_of::<Raw<$P>>())),*]);
            const FINGERPRINT: Fingerprint =
                Fingerprint::new("parameters")$(.and($P::FINGERPRINT).number(Self::OFFSETS[$i]))*;
            const NEEDS_UNSAFE: bool = false $(|| $P::NEEDS_UNSAFE)*;

            #[inline(always)]
            #[allow(clippy::unused_unit, unused_variables, reason = "the empty tuple")]
            unsafe fn read(_: &(), block: *const u8) -> Self::At<'_> {
                ($(
                    // SAFETY: the offset is inside the block, for which the caller vouches.
                    unsafe { read_param::<$P>(block.add(const { Self::OFFSETS[$i] })) },
                )*)
            }
        }
    };
}

signature!(0:);
signature!(1: A 0);
signature!(2: A 0 B 1);
signature!(3: A 0 B 1 C 2);
signature!(4: A 0 B 1 C 2 D 3);
signature!(5: A 0 B 1 C 2 D 3 E 4);
signature!(6: A 0 B 1 C 2 D 3 E 4 F 5);
signature!(7: A 0 B 1 C 2 D 3 E 4 F 5 G 6);
signature!(8: A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7);
signature!(9: A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7 I 8);
signature!(10: A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7 I 8 J 9);
signature!(11: A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7 I 8 J 9 K 10);
signature!(12: A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7 I 8 J 9 K 10 L 11);
signature!(13: A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7 I 8 J 9 K 10 L 11 M 12);
signature!(14: A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7 I 8 J 9 K 10 L 11 M 12 N 13);
signature!(15: A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7 I 8 J 9 K 10 L 11 M 12 N 13 O 14);
signature!(16: A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7 I 8 J 9 K 10 L 11 M 12 N 13 O 14 P 15);

/// What a kernel declares about its workgroups.
pub trait WorkgroupSize: 'static {
    /// The size on each axis that every launch must have, if the kernel declares one.
    const SIZE: Option<[u32; 3]>;
    /// The most work-items that a workgroup can have.
    const ITEMS: usize;
}

/// In the type of a kernel's handle, says that it declares no `workgroup_size`. See [`FixedSize`].
#[derive(Debug)]
pub struct AnySize;

/// In the type of a kernel's handle, says that it declares `workgroup_size = [X, Y, Z]`.
///
/// ```
/// use rockernel::prelude::*;
/// use rockernel::{FixedSize, Kernel};
/// # rockernel::__module_without_kernels!();
///
/// #[kernel(workgroup_size = [16, 8])]
/// fn clear(out: Scatter<u32>) {
///     out.set(workitem::global_index(), 0);
/// }
///
/// fn main() {
///     let handle: Kernel<(Scatter<u32>,), FixedSize<16, 8, 1>> = clear();
///     assert!(handle.name().ends_with("::clear"));
/// }
/// ```
#[derive(Debug)]
pub struct FixedSize<const X: usize, const Y: usize, const Z: usize>;

impl WorkgroupSize for AnySize {
    const SIZE: Option<[u32; 3]> = None;
    const ITEMS: usize = super::MAX_WORKGROUP_ITEMS as usize;
}

impl<const X: usize, const Y: usize, const Z: usize> WorkgroupSize for FixedSize<X, Y, Z> {
    const SIZE: Option<[u32; 3]> = Some([X as u32, Y as u32, Z as u32]);
    const ITEMS: usize = X.saturating_mul(Y).saturating_mul(Z);
}

/// The digest that a kernel's two builds must agree on. `is_unsafe` says that it is an `unsafe fn`.
pub const fn fingerprint<P: Signature, W: WorkgroupSize>(is_unsafe: bool) -> Fingerprint {
    let digest = P::FINGERPRINT
        .number(super::VERSION as usize)
        .number(is_unsafe as usize);
    match W::SIZE {
        Some([x, y, z]) => digest
            .number(x as usize)
            .number(y as usize)
            .number(z as usize),
        None => digest,
    }
}

/// Names a type with its elided lifetimes made `'static`: `<fn(&'static ()) -> T as Returns>::Output`.
pub trait Returns {
    /// The function's return type.
    type Output;
}

impl<T> Returns for fn(&'static ()) -> T {
    type Output = T;
}
