//! The layout of a box of elements.

use std::ops::Range;

use crate::{Error, Result};

/// Where elements are. Neither their count nor the bytes that they span exceed `isize::MAX`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Shape {
    /// The first element's device address, or in pageable memory its host address. It is aligned
    /// and not null.
    pub address: u64,
    pub element_bytes: usize,
    /// Width, height and depth.
    pub extent: [usize; 3],
    /// The elements from one row, and from one plane, to the next. Neither overlaps the next.
    pub pitch: [usize; 2],
}

impl Shape {
    /// Lays out planes one after the other.
    pub fn new(
        address: u64,
        element_bytes: usize,
        extent: [usize; 3],
        pitch: usize,
    ) -> Result<Self> {
        let [width, height, depth] = extent;
        if pitch < width {
            return Err(Error::Pitch { pitch, width });
        }
        let factors = [pitch, height, depth, element_bytes].map(|factor| factor.max(1));
        match factors.into_iter().try_fold(1, usize::checked_mul) {
            Some(bytes) if isize::try_from(bytes).is_ok() => Ok(Self {
                address,
                element_bytes,
                extent,
                pitch: [pitch, pitch * height],
            }),
            _ => {
                let axes = extent.iter().rposition(|&size| size != 1).unwrap_or(0);
                Err(Error::SizeOverflow {
                    extent: extent[..=axes].to_vec(),
                    element_bytes,
                })
            }
        }
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.extent.iter().product()
    }

    /// The elements from the first to the last, those between rows included.
    #[inline]
    pub fn reach(&self) -> usize {
        match self.extent {
            [width, height, depth] if self.len() != 0 => {
                (depth - 1) * self.pitch[1] + (height - 1) * self.pitch[0] + width
            }
            _ => 0,
        }
    }

    /// The bytes from the first element to the end of the last.
    #[inline]
    pub fn range(&self) -> Range<u64> {
        self.address..self.address + (self.reach() * self.element_bytes) as u64
    }

    #[inline]
    pub fn is_dense(&self) -> bool {
        self.reach() == self.len()
    }

    /// The bytes of each row.
    pub fn rows(&self) -> impl Iterator<Item = Range<u64>> {
        let [width, height, depth] = self.extent;
        let address = |element: usize| self.address + (element * self.element_bytes) as u64;
        (0..height * depth).map(move |row| {
            let first = row / height * self.pitch[1] + row % height * self.pitch[0];
            address(first)..address(first + width)
        })
    }
}
