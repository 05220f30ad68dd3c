//! Why an algorithm fails.

use std::fmt;
use std::ops::Range;

/// The result of an algorithm. `?` converts between its error and [`rockernel::Error`], either way.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a call failed. The message names the cause and the remedy.
///
/// `Debug` prints the same message, so that it also shows when `main` returns the error.
#[derive(Clone, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message shows what its fields hold")]
pub enum Error {
    /// An allocation, a launch or a wait failed. That covers a panic in a kernel.
    #[error(transparent)]
    Device(#[from] rockernel::Error),

    /// Two shapes do not fit together. That of a buffer is its length.
    #[error("the shapes {left:?} and {right:?} do not match: {rule}")]
    #[non_exhaustive]
    Shape {
        left: Vec<usize>,
        right: Vec<usize>,
        rule: String,
    },

    /// An array has no such axis.
    #[error("an array of shape {shape:?} has no axis {axis}; axes count from 0")]
    #[non_exhaustive]
    Axis { axis: usize, shape: Vec<usize> },

    /// A range or an index is not inside an axis.
    #[error("the range {range:?} is not within axis {axis} of the shape {shape:?}; narrow it")]
    #[non_exhaustive]
    OutOfRange {
        range: Range<usize>,
        axis: usize,
        shape: Vec<usize>,
    },

    /// An argument has a value that the algorithm cannot work with.
    #[error("{what}; {remedy}")]
    #[non_exhaustive]
    InvalidValue { what: String, remedy: String },
}

impl Error {
    pub(crate) fn shape(left: &[usize], right: &[usize], rule: &'static str) -> Self {
        Self::Shape {
            left: left.to_vec(),
            right: right.to_vec(),
            rule: rule.into(),
        }
    }

    pub(crate) fn invalid_value(what: impl fmt::Display, remedy: &'static str) -> Self {
        Self::InvalidValue {
            what: what.to_string(),
            remedy: remedy.into(),
        }
    }
}

impl From<Error> for rockernel::Error {
    fn from(error: Error) -> Self {
        match error {
            Error::Device(error) => error,
            other => Self::Other(std::sync::Arc::new(other)),
        }
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// Fails with [`Error::Shape`] unless the two are equal.
pub(crate) fn same_shape(left: &[usize], right: &[usize], rule: &'static str) -> Result<()> {
    if left == right {
        Ok(())
    } else {
        Err(Error::shape(left, right, rule))
    }
}
