//! Where an array's elements are in its buffer.

use std::ops::{Bound, RangeBounds};

use crate::kernels::map::MAX_RANK;
use crate::{Error, Result};

/// The element at an index is at `start` plus the sum of each coordinate times its stride.
///
/// Every layout comes from a row-major one by the methods here, so it stays inside its buffer, and
/// only [`broadcast`](Self::broadcast) puts two indices on one element.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Layout {
    pub start: usize,
    rank: usize,
    shape: [usize; MAX_RANK],
    strides: [isize; MAX_RANK],
}

impl Layout {
    /// One element, on no axes.
    pub const SCALAR: Self = Self {
        start: 0,
        rank: 0,
        shape: [1; MAX_RANK],
        strides: [0; MAX_RANK],
    };

    /// Consecutive elements on one axis.
    pub fn line(len: usize) -> Self {
        let mut layout = Self::SCALAR;
        (layout.rank, layout.shape[0], layout.strides[0]) = (1, len, 1);
        layout
    }

    pub fn row_major(shape: &[usize]) -> Result<Self> {
        if shape.len() > MAX_RANK {
            return Err(Error::invalid_value(
                format_args!("the shape {shape:?} has more than {MAX_RANK} axes"),
                "merge neighbouring ones",
            ));
        }
        let mut layout = Self::SCALAR;
        layout.rank = shape.len();
        let mut stride = 1isize;
        for (axis, &size) in shape.iter().enumerate().rev() {
            (layout.shape[axis], layout.strides[axis]) = (size, stride);
            let size = isize::try_from(size.max(1)).ok();
            stride = size
                .and_then(|size| size.checked_mul(stride))
                .ok_or_else(|| {
                    Error::invalid_value(
                        format_args!("the shape {shape:?} has more than `isize::MAX` elements"),
                        "check how it was computed",
                    )
                })?;
        }
        Ok(layout)
    }

    /// A row-major layout of exactly `len` elements.
    pub fn covering(len: usize, shape: &[usize]) -> Result<Self> {
        let layout = Self::row_major(shape)?;
        if layout.len() != len {
            let rule = "a buffer needs as many elements as the shape that it is given";
            return Err(Error::shape(&[len], shape, rule));
        }
        Ok(layout)
    }

    pub fn shape(&self) -> &[usize] {
        &self.shape[..self.rank]
    }

    pub fn strides(&self) -> &[isize] {
        &self.strides[..self.rank]
    }

    pub fn len(&self) -> usize {
        self.shape().iter().product()
    }

    /// Whether the elements follow each other in row-major order.
    pub fn is_contiguous(&self) -> bool {
        let mut next = 1;
        let mut axes = self.shape().iter().zip(self.strides()).rev();
        self.len() == 0
            || axes.all(|(&size, &stride)| {
                let fits = size == 1 || stride == next;
                next *= size as isize;
                fits
            })
    }

    /// The size of an axis.
    pub fn size(&self, axis: usize) -> Result<usize> {
        self.shape().get(axis).copied().ok_or_else(|| Error::Axis {
            axis,
            shape: self.shape().to_vec(),
        })
    }

    pub fn slice_axis(mut self, axis: usize, range: impl RangeBounds<usize>) -> Result<Self> {
        let size = self.size(axis)?;
        let start = match range.start_bound() {
            Bound::Included(&start) => start,
            Bound::Excluded(&start) => start.saturating_add(1),
            Bound::Unbounded => 0,
        };
        let end = match range.end_bound() {
            Bound::Included(&end) => end.saturating_add(1),
            Bound::Excluded(&end) => end,
            Bound::Unbounded => size,
        };
        if start > end || end > size {
            return Err(Error::OutOfRange {
                range: start..end,
                axis,
                shape: self.shape().to_vec(),
            });
        }
        self.shape[axis] = end - start;
        self.advance(axis, start);
        Ok(self)
    }

    /// Moves the start along an axis. With no elements there is nothing to start at.
    fn advance(&mut self, axis: usize, by: usize) {
        self.start = match self.len() {
            0 => 0,
            _ => self
                .start
                .wrapping_add_signed(by as isize * self.strides[axis]),
        };
    }

    pub fn step_axis(mut self, axis: usize, step: isize) -> Result<Self> {
        let size = self.size(axis)?;
        if step == 0 {
            return Err(Error::invalid_value(
                "a step cannot be zero",
                "repeat elements with `broadcast`",
            ));
        }
        if step < 0 {
            self.advance(axis, size.saturating_sub(1));
        }
        self.shape[axis] = size.div_ceil(step.unsigned_abs());
        if self.shape[axis] > 1 {
            self.strides[axis] *= step;
        }
        Ok(self)
    }

    pub fn index_axis(self, axis: usize, index: usize) -> Result<Self> {
        let mut layout = self.slice_axis(axis, index..=index)?;
        layout.shape[axis..].rotate_left(1);
        layout.strides[axis..].rotate_left(1);
        layout.rank -= 1;
        Ok(layout)
    }

    pub fn insert_axis(mut self, axis: usize) -> Result<Self> {
        if axis != self.rank {
            self.size(axis)?;
        }
        let mut shape = self.shape().to_vec();
        shape.insert(axis, 1);
        let Self { rank, shape, .. } = Self::row_major(&shape)?;
        self.strides[axis..].rotate_right(1);
        self.strides[axis] = 0;
        Ok(Self {
            rank,
            shape,
            ..self
        })
    }

    pub fn permuted_axes(self, axes: &[usize]) -> Result<Self> {
        if axes.len() != self.rank || !(0..self.rank).all(|axis| axes.contains(&axis)) {
            return Err(Error::invalid_value(
                format_args!(
                    "{axes:?} is no order of the axes of the shape {:?}",
                    self.shape()
                ),
                "name each axis once",
            ));
        }
        let mut layout = self;
        for (to, &from) in axes.iter().enumerate() {
            (layout.shape[to], layout.strides[to]) = (self.shape[from], self.strides[from]);
        }
        Ok(layout)
    }

    pub fn transposed(mut self) -> Self {
        self.shape[..self.rank].reverse();
        self.strides[..self.rank].reverse();
        self
    }

    pub fn reshape(self, shape: &[usize]) -> Result<Self> {
        let layout = Self::row_major(shape)?;
        if layout.len() != self.len() {
            let rule = "reshaping keeps the number of elements";
            return Err(Error::shape(self.shape(), shape, rule));
        }
        if !self.is_contiguous() {
            return Err(Error::invalid_value(
                "a view whose elements are not in row-major order cannot be reshaped",
                "copy it first, with `to_array`",
            ));
        }
        Ok(Self {
            start: self.start,
            ..layout
        })
    }

    pub fn broadcast(self, shape: &[usize]) -> Result<Self> {
        let mismatch = || {
            let rule = "the first must broadcast to the second: counting from the last axis, each of \
                        its sizes is the same or 1";
            Error::shape(self.shape(), shape, rule)
        };
        let mut layout = Self::row_major(shape)?;
        let added = shape.len().checked_sub(self.rank).ok_or_else(mismatch)?;
        layout.strides = [0; MAX_RANK];
        for (axis, &size) in self.shape().iter().enumerate() {
            if size == shape[added + axis] {
                layout.strides[added + axis] = self.strides[axis];
            } else if size != 1 {
                return Err(mismatch());
            }
        }
        layout.start = if layout.len() == 0 { 0 } else { self.start };
        Ok(layout)
    }
}

/// The smallest shape that both broadcast to.
pub(crate) fn common_shape(left: &[usize], right: &[usize]) -> Result<Vec<usize>> {
    let size = |shape: &[usize], back| shape.iter().copied().nth_back(back).unwrap_or(1);
    let sizes = (0..left.len().max(right.len())).rev();
    sizes
        .map(|back| match (size(left, back), size(right, back)) {
            (1, size) | (size, 1) => Ok(size),
            (size, other) if size == other => Ok(size),
            _ => {
                let rule = "to broadcast, counting from the last axis, sizes must be the same or 1";
                Err(Error::shape(left, right, rule))
            }
        })
        .collect()
}
