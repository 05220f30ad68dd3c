//! An input in rows.

use core::marker::PhantomData;
use core::ops::Index;

use crate::Bits;
use crate::abi::{Fingerprint, Param, RawPlane, RawSlice, kind};

/// Rows of elements that nobody writes during the launch. The host passes a 2D buffer or view.
///
/// Index it with `(x, y)`: the column, then the row. Each is checked by itself, so a step off the end of
/// a row never lands in the next one.
///
/// ```
/// use rockernel::Slice2D;
///
/// let image = Slice2D::new(&[1, 2, 3, 4, 5, 6], 3, 2);
/// assert_eq!(image[(2, 0)], 3);
/// assert_eq!(image.get((3, 0)), None);
/// assert_eq!(image.row(1), [4, 5, 6]);
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Slice2D<'a, T> {
    plane: RawPlane<T>,
    elements: PhantomData<&'a [T]>,
}

impl<'a, T> Slice2D<'a, T> {
    /// The first `width * height` of `elements`, as rows.
    ///
    /// # Panics
    ///
    /// If there are fewer elements, or a side is 2³² or more.
    #[inline(always)]
    #[track_caller]
    pub fn new(elements: &'a [T], width: usize, height: usize) -> Self {
        let elements = RawSlice {
            start: elements.as_ptr().cast_mut(),
            len: elements.len(),
        };
        Self {
            plane: RawPlane::over(elements, width, height),
            elements: PhantomData,
        }
    }

    super::shape!(*const T);

    /// The element at `(x, y)`, if that is inside. As with a slice, `[(x, y)]` is the form that panics.
    #[inline(always)]
    pub fn get(&self, at: (usize, usize)) -> Option<&'a T> {
        // SAFETY: only reached for a position inside.
        self.plane
            .contains(at)
            .then(|| unsafe { &*crate::hint::some(self.plane.element(at)) })
    }

    /// The element at `(x, y)`, without the bounds check.
    ///
    /// # Safety
    ///
    /// `x` must be below the width, and `y` below the height.
    #[inline(always)]
    pub unsafe fn get_unchecked(&self, at: (usize, usize)) -> &'a T {
        // SAFETY: inside by the caller's word, and nobody writes the elements for `'a`.
        unsafe { &*self.plane.element(at) }
    }

    /// Row `y`.
    ///
    /// # Panics
    ///
    /// If `y` is out of bounds.
    #[inline(always)]
    #[track_caller]
    pub fn row(&self, y: usize) -> &'a [T] {
        let row = self.plane.row(y);
        // SAFETY: a row of the plane, and nobody writes the elements for `'a`.
        unsafe { core::slice::from_raw_parts(row.start, row.len) }
    }
}

impl<T> Index<(usize, usize)> for Slice2D<'_, T> {
    type Output = T;

    #[inline(always)]
    #[track_caller]
    fn index(&self, at: (usize, usize)) -> &T {
        self.plane.check(at);
        // SAFETY: just checked.
        unsafe { self.get_unchecked(at) }
    }
}

// SAFETY: `kind::Read2D` promises what shared references to the elements need.
#[diagnostic::do_not_recommend]
unsafe impl<T: Bits> Param for Slice2D<'_, T> {
    type Kind = kind::Read2D<T>;
    type At<'a> = Slice2D<'a, T>;
    const FINGERPRINT: Fingerprint = Fingerprint::new("slice 2d").and(T::LAYOUT);

    #[inline(always)]
    unsafe fn from_raw<'a>(plane: RawPlane<T>) -> Slice2D<'a, T> {
        Slice2D {
            plane,
            elements: PhantomData,
        }
    }
}
