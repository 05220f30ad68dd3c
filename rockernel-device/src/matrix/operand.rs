//! The two factors of a product.
//!
//! Both are held as *lines* that run along the depth: the rows of the left one and the columns of the
//! right one. A word is two neighbours in a line. The order of depths among lanes need not be the
//! hardware's, as long as it is the same for both factors.

use core::marker::PhantomData;

use super::{Cores, Layout, SIDE, Source, cores, require_whole_wave};
use crate::{Bits, bf16, f16, racy, wave};

/// A lane's words. Most archs use only the first two or four.
type Words = [u32; 8];

/// A lane's elements of an accumulator. A wave of 64 uses the first four.
type Sums = [f32; 8];

crate::marker::markers! {
    /// These add the product of two factors to the sums.
    unsafe fn multiply_f16(factors: &[Words; 2], sums: &mut Sums, lane: u32);
    unsafe fn multiply_bf16(factors: &[Words; 2], sums: &mut Sums, lane: u32);
    /// NVIDIA's `ldmatrix`: four blocks of 8×8, for which each lane gives one row's address.
    unsafe fn copy_blocks(row: *const u8, words: &mut Words);
    unsafe fn copy_blocks_transposed(row: *const u8, words: &mut Words);
}

/// What the factors of a product hold: [`f16`](struct@f16) or [`bf16`]. The trait is sealed.
#[diagnostic::on_unimplemented(
    message = "matrix cores do not multiply `{Self}`",
    note = "tiles of `f16` or `bf16` are multiplied into an `f32` accumulator"
)]
#[allow(private_bounds, reason = "sealed, with its items out of reach")]
pub trait Element: Bits + Half {}

pub(super) trait Half {
    /// # Safety
    ///
    /// All lanes of the wave must call it together, each with its own number.
    unsafe fn multiply(factors: [[u32; 8]; 2], sums: [f32; 8], lane: u32) -> [f32; 8];

    fn bits(self) -> u16;
}

macro_rules! elements {
    ($($element:ty => $marker:ident),*) => {$(
        impl Element for $element {}

        impl Half for $element {
            #[inline(always)]
            unsafe fn multiply(factors: [Words; 2], mut sums: Sums, lane: u32) -> Sums {
                // SAFETY: the caller's word.
                unsafe { $marker(&factors, &mut sums, lane) };
                sums
            }

            #[inline(always)]
            fn bits(self) -> u16 {
                self.to_bits()
            }
        }
    )*};
}

elements!(f16 => multiply_f16, bf16 => multiply_bf16);

#[derive(Clone, Copy)]
enum Side {
    Left,
    Right,
}

impl Side {
    /// Turns a place in lines and depths into one in rows and columns, and back.
    #[inline(always)]
    fn orient(self, (line, depth): (usize, usize)) -> (usize, usize) {
        match self {
            Self::Left => (line, depth),
            Self::Right => (depth, line),
        }
    }

    /// The first line and depth of one of NVIDIA's four blocks, in the order that `mma` takes them.
    #[inline(always)]
    fn block(self, block: usize) -> (usize, usize) {
        self.orient((8 * (block % 2), 8 * (block / 2)))
    }

    /// The line and the first depth of this lane's word.
    #[inline(always)]
    fn place(self, word: usize) -> (usize, usize) {
        let lane = wave::lane();
        if cores() == Cores::Nvidia {
            let (line, depth) = self.block(word % 4);
            return (line + lane / 4, depth + 2 * (lane % 4));
        }
        (lane % SIDE, (lane / SIDE * words() + word) % 8 * 2)
    }

    /// Makes each word from the elements at its places.
    #[inline(always)]
    fn gather<T: Element>(self, mut element: impl FnMut((usize, usize)) -> T) -> [u32; 8] {
        let mut all = [0; 8];
        super::each_of_eight(words(), |word| {
            let (line, depth) = self.place(word);
            let (low, high) = (element((line, depth)), element((line, depth + 1)));
            all[word] = u32::from(low.bits()) | u32::from(high.bits()) << 16;
        });
        all
    }

    /// Loads the tile at `start`, whose lines are the rows of `layout`.
    ///
    /// # Safety
    ///
    /// The tile must be in bounds, and the whole wave be here. If `shared`, it must be in LDS and
    /// [aligned](is_aligned).
    #[inline(always)]
    unsafe fn load<T: Element>(self, start: *const T, layout: Layout, shared: bool) -> [u32; 8] {
        let along_lines = matches!(layout, Layout::RowMajor(_));
        // SAFETY: each place is in the tile. A lane's run of words starts at a multiple of its length,
        // or of 16 bytes, from the start of a line. Elements are only read, and by racy-safe loads.
        unsafe {
            let at = |place| start.add(layout.offset(place));
            if shared && cores() == Cores::Nvidia {
                let ((line, depth), row) = (self.block(wave::lane() / 8), wave::lane() % 8);
                let mut words = Words::default();
                match along_lines {
                    true => copy_blocks(at((line + row, depth)).cast(), &mut words),
                    false => copy_blocks_transposed(at((line, depth + row)).cast(), &mut words),
                }
                return words;
            }
            if !along_lines || !(shared || is_aligned(start, layout)) {
                return self.gather(|place| racy::read(at(place)));
            }
            let run = |word| at(self.place(word)).cast::<u32>();
            let mut all = [0; 8];
            match words() {
                _ if cores() == Cores::Nvidia => {
                    super::each_of_eight(4, |word| all[word] = racy::read(run(word)));
                }
                2 => all[..2].copy_from_slice(&racy::read_wide::<[u32; 2]>(run(0).cast(), 8)),
                4 => all[..4].copy_from_slice(&racy::read_wide::<[u32; 4]>(run(0).cast(), 16)),
                _ => all = racy::read_wide(run(0).cast(), 16),
            }
            all
        }
    }
}

/// The number of words that a lane holds.
#[inline(always)]
fn words() -> usize {
    match cores() {
        // Each group of 16 lanes has a copy of the whole tile.
        Cores::None | Cores::Rdna3 => 8,
        _ => SIDE * SIDE / 2 / wave::size(),
    }
}

/// Whether each contiguous row or column starts at a multiple of 16 bytes.
#[inline(always)]
fn is_aligned<T>(start: *const T, layout: Layout) -> bool {
    start.addr().is_multiple_of(16) && layout.stride().is_multiple_of(8)
}

macro_rules! factor {
    ($(#[$doc:meta])* $name:ident, $lines:expr) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug)]
        pub struct $name<T> {
            pub(super) words: [u32; 8],
            elements: PhantomData<T>,
        }

        impl<T: Element> $name<T> {
            /// Loads the tile whose first element is `source[start]`.
            ///
            /// # Panics
            ///
            /// If the tile is not inside `source`, or a lane of the wave is not here. In shared memory,
            /// also unless `start` and the stride are multiples of 8.
            #[doc(alias("load_matrix_sync", "ldmatrix"))]
            #[inline(always)]
            #[track_caller]
            pub fn load<S: Source<T>>(source: S, start: usize, layout: Layout) -> Self {
                require_whole_wave();
                layout.check(start, source.extent().1);
                assert!(
                    !S::IS_SHARED || (start | layout.stride()).is_multiple_of(8),
                    "in shared memory, a tile's start and stride must be multiples of 8"
                );
                // SAFETY: just checked.
                unsafe { Self::load_unchecked(source, start, layout) }
            }

            /// [`load`](Self::load) without its checks.
            ///
            /// # Safety
            ///
            /// `load` must not panic in its place.
            #[inline(always)]
            pub unsafe fn load_unchecked<S: Source<T>>(source: S, start: usize, layout: Layout) -> Self {
                // SAFETY: the caller's word, and shared memory that holds a tile is aligned to 16 bytes.
                let words = unsafe {
                    Side::$name.load(source.extent().0.add(start), $lines(layout), S::IS_SHARED)
                };
                Self { words, elements: PhantomData }
            }

            /// The tile whose elements are `element(row, column)`: for the ragged edge of a matrix, or
            /// to convert from another type.
            ///
            /// Each lane asks for the elements that it holds, and several may ask for one.
            #[inline(always)]
            pub fn from_fn(mut element: impl FnMut(usize, usize) -> T) -> Self {
                let words = Side::$name.gather(|place| {
                    let (row, column) = Side::$name.orient(place);
                    element(row, column)
                });
                Self { words, elements: PhantomData }
            }
        }
    };
}

factor! {
    /// The left factor of a product. It loads fastest from [`Layout::RowMajor`].
    #[doc(alias = "matrix_a")]
    Left, core::convert::identity
}

factor! {
    /// The right factor of a product. It loads fastest from [`Layout::ColumnMajor`].
    #[doc(alias = "matrix_b")]
    Right, Layout::transposed
}
