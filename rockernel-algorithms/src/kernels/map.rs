//! The parts of an element-wise kernel, which [`elementwise!`](crate::elementwise) puts together.
//!
//! The host merges what axes it can. A work-item then takes one chunk of `K` neighbours on the last
//! axis, so it divides once for all of them, and not at all if one axis is left.
//!
//! Where the output is one aligned run, and each operand has aligned rows or one value for each row, whole
//! tiles take a shorter way, with more bytes in flight. Only the rest goes chunk by chunk.

use rockernel::prelude::*;

use super::GROUP;
use super::divisor::Divisor;
use super::memory::{Input, chunk_len, recast, set_if_inside, set_team_chunks, zeroed};
use super::unroll::unroll;

/// The most axes that an array has. A walk has one more, for the units of an element.
pub const MAX_RANK: usize = 6;

/// The chunks that a work-item takes in a whole tile.
pub const ROUNDS: usize = 2;

/// Where an operand's elements are.
#[derive(Bits, Clone, Copy)]
#[repr(C)]
pub struct Place {
    /// One of the constants below.
    pub source: usize,
    pub start: usize,
    /// The stride of the last axis.
    pub step: isize,
    /// Those of the other axes, from the last to the first.
    pub strides: [isize; MAX_RANK],
    /// The bytes of a scalar.
    pub value: [u64; 2],
}

impl Place {
    pub const BUFFER: usize = 0;
    pub const OUTPUT: usize = 1;
    pub const SCALAR: usize = 2;
}

/// The order in which work-items take the elements.
#[derive(Bits, Clone, Copy)]
#[repr(C)]
pub struct Walk {
    pub chunks: usize,
    /// How many workgroups, from the first on, take a whole tile.
    pub tiles: usize,
    /// The size of the last axis.
    pub width: usize,
    /// How many other axes there are.
    pub outer_axes: usize,
    /// The chunks in a row, and then the sizes of the other axes but the first, from last to first.
    pub sizes: [Divisor; MAX_RANK],
    pub output: Place,
}

impl Walk {
    /// Whether an operand's elements are one run, in the order in which they are taken. It looks at two axes.
    #[inline(always)]
    pub fn is_flat(&self, place: &Place) -> bool {
        (place.step == 1) & ((self.outer_axes == 0) | (place.strides[0] == self.width as isize))
    }
}

/// All that a kernel with `N` operands is told.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Plan<const N: usize> {
    pub walk: Walk,
    pub places: [Place; N],
}

// SAFETY: both fields are `Bits` made of 64-bit words, so there is no padding.
#[diagnostic::do_not_recommend]
unsafe impl<const N: usize> Bits for Plan<N> {}

/// The length of a chunk for operands whose elements have these sizes.
pub const fn common_chunk_len(mut sizes: &[usize]) -> usize {
    let mut len = usize::MAX;
    while let [size, rest @ ..] = sizes {
        if chunk_len(*size) < len {
            len = chunk_len(*size);
        }
        sizes = rest;
    }
    len
}

/// A workgroup's whole tile, by its first chunk.
pub struct Tile<'a, const K: usize>(usize, &'a Walk);

impl<'a, const K: usize> Tile<'a, K> {
    #[inline(always)]
    pub fn of(walk: &'a Walk) -> Option<Self> {
        let index = workgroup::index();
        (index < walk.tiles).then_some(Self(index * ROUNDS * GROUP, walk))
    }

    #[inline(always)]
    pub fn load<T: Bits, O: Bits>(
        &self,
        place: &Place,
        input: &[T],
        output: Scatter<O>,
    ) -> [[T; K]; ROUNDS] {
        if place.source == Place::SCALAR {
            return [[recast(place.value); K]; ROUNDS];
        }
        let input = Input::either(input, output, place.source == Place::OUTPUT);
        let (&Self(first, walk), me) = (self, workitem::local_index());
        if walk.is_flat(place) {
            return expected(input.team_chunks(place.start + first * K, GROUP, me, input.len()));
        }
        let mut chunks = zeroed::<[[T; K]; ROUNDS]>();
        unroll!(round in ROUNDS {
            let (row, column) = walk.sizes[0].split(first + round * GROUP + me);
            let row = place.start.wrapping_add_signed(row as isize * place.strides[0]);
            [chunks[round]] = match place.step {
                0 => [[input.get_or(row, zeroed()); K]],
                _ => expected(input.team_chunks(row + column * K, 1, 0, input.len())),
            };
        });
        chunks
    }

    /// Writes `element(round, k)` for each element.
    #[inline(always)]
    pub fn store<O: Bits>(
        &self,
        place: &Place,
        output: Scatter<O>,
        element: impl Fn(usize, usize) -> O,
    ) {
        let mut chunks = zeroed::<[[O; K]; ROUNDS]>();
        unroll!(round in ROUNDS {
            unroll!(k in K { chunks[round][k] = element(round, k) });
        });
        let stored = set_team_chunks(
            output,
            place.start + self.0 * K,
            GROUP,
            workitem::local_index(),
            &chunks,
        );
        expected(stored.then_some(()));
    }
}

/// The result of an access that the host has checked. `expect` would bring formatting code.
#[inline(always)]
fn expected<T>(access: Option<T>) -> T {
    match access {
        Some(result) => result,
        None => panic!("a whole tile is misaligned or out of bounds"),
    }
}

/// A work-item's share, where there is no whole tile.
pub struct Chunk<const K: usize> {
    /// Where it starts on the last axis.
    column: usize,
    /// How many of its elements exist.
    len: u32,
    outer_axes: usize,
    coordinates: [usize; MAX_RANK],
}

impl<const K: usize> Chunk<K> {
    #[inline(always)]
    pub fn of(walk: &Walk) -> Option<Self> {
        let index = workitem::global_index() + walk.tiles * (ROUNDS - 1) * GROUP;
        if index >= walk.chunks {
            return None;
        }
        let (mut column, mut coordinates) = (index, [0; MAX_RANK]);
        if walk.outer_axes != 0 {
            (coordinates[0], column) = walk.sizes[0].split(index);
        }
        if walk.outer_axes > 1 {
            unroll!(axis in MAX_RANK {
                if axis != 0 && axis < walk.outer_axes {
                    let size = walk.sizes[axis];
                    (coordinates[axis], coordinates[axis - 1]) = size.split(coordinates[axis - 1]);
                }
            });
        }
        Some(Self {
            column: column * K,
            len: (walk.width - column * K).min(K) as u32,
            outer_axes: walk.outer_axes,
            coordinates,
        })
    }

    /// The index of an operand's first element in the chunk.
    #[inline(always)]
    fn first(&self, place: &Place) -> usize {
        let mut offset = self.column as isize * place.step;
        offset += self.coordinates[0] as isize * place.strides[0];
        if self.outer_axes > 1 {
            unroll!(axis in MAX_RANK {
                if axis != 0 {
                    offset += self.coordinates[axis] as isize * place.strides[axis];
                }
            });
        }
        place.start.wrapping_add_signed(offset)
    }

    #[inline(always)]
    fn is_dense(&self, place: &Place) -> bool {
        (place.step == 1) & (self.len == K as u32)
    }

    #[inline(always)]
    pub fn load<T: Bits, O: Bits>(&self, place: &Place, input: &[T], output: Scatter<O>) -> [T; K] {
        if place.source == Place::SCALAR {
            return [recast(place.value); K];
        }
        let input = Input::either(input, output, place.source == Place::OUTPUT);
        let first = self.first(place);
        if self.is_dense(place)
            && let Some([chunk]) = input.team_chunks(first, 1, 0, input.len())
        {
            return chunk;
        }
        let mut chunk = zeroed::<[T; K]>();
        unroll!(k in K {
            if (k as u32) < self.len {
                let index = first.wrapping_add_signed(k as isize * place.step);
                chunk[k] = input.get_or(index, zeroed());
            }
        });
        chunk
    }

    /// Writes `element(k)` for each `k` that exists. It is called for no other, since it may panic.
    #[inline(always)]
    pub fn store<O: Bits>(&self, place: &Place, output: Scatter<O>, element: impl Fn(usize) -> O) {
        let mut chunk = zeroed::<[O; K]>();
        unroll!(k in K {
            if (k as u32) < self.len {
                chunk[k] = element(k);
            }
        });
        let first = self.first(place);
        if self.is_dense(place) && set_team_chunks(output, first, 1, 0, &[chunk]) {
            return;
        }
        unroll!(k in K {
            if (k as u32) < self.len {
                let index = first.wrapping_add_signed(k as isize * place.step);
                set_if_inside(output, index, chunk[k]);
            }
        });
    }
}
